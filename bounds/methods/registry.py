"""The algorithms and the papers by name: those that come with the package, and any that a user adds.

Each is imported when first used, since building a paper's formulas takes time.
"""

import logging
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from algorithms.base.errors import InputError
from algorithms.updates.algorithm import Algorithm
from bounds.settings import did_you_mean

if TYPE_CHECKING:
    from bounds.analysis.paper import Paper

T = TypeVar("T")


class Registry(Generic[T]):
    """An installed package adds to it through the entry points of `group`."""

    def __init__(self, option: str, group: str, built_in: dict[str, str]) -> None:
        self.option, self.group, self.built_in = option, group, tuple(built_in)
        self.entries: dict[str, T | EntryPoint] = {
            name: EntryPoint(name, place, group) for name, place in built_in.items()
        }

    def add(self, name: str, entry: T) -> None:
        if name.lower() in self.built_in:
            raise InputError(f"The name {name} belongs to a built-in {self.option}. Choose another.")
        self.entries[name.lower()] = entry

    def portable(self, entry: Any) -> Any:
        """What another process finds it by: the name of a built-in one, and otherwise the object."""
        name = entry.name
        return name if name in self.built_in and self[name] is entry else entry

    def names(self) -> list[str]:
        for point in entry_points(group=self.group):
            self.entries.setdefault(point.name.lower(), point)
        return list(self.entries)

    def __getitem__(self, name: str) -> T:
        if name not in self.entries and name not in (names := self.names()):
            hint = did_you_mean(name, names)
            raise InputError(f"--{self.option} must be one of {', '.join(names)}, not {name!r}. {hint}")
        entry: Any = self.entries[name]
        # Once `importlib_metadata` is imported, as dask does, entry points are of its class.
        if getattr(entry, "group", None) != self.group:
            return entry
        try:
            return entry.load()
        except Exception as error:
            if name in self.built_in:
                raise
            raise InputError(
                f"The {self.option} {name} is a plug-in that cannot be loaded from {entry.value}: {error}. "
                f"Repair or uninstall the package {entry.dist.name if entry.dist else 'that lists it'}."
            ) from error


ALGORITHMS: Registry[type[Algorithm]] = Registry(
    "algorithm",
    "tdbounds.algorithms",
    {
        "tdc": "algorithms.tdc:TDC",
        "td": "algorithms.td:TD",
        "tdc-weighted": "algorithms.tdc_weighted:WeightedTDC",
        "gtd2": "algorithms.gtd2:GTD2",
        "tdrc": "algorithms.tdrc:TDRC",
        "greedy-gq": "algorithms.greedy_gq:GreedyGQ",
    },
)
PAPERS: Registry["Paper"] = Registry(
    "paper",
    "tdbounds.papers",
    {
        "xu-zou-liang": "bounds.tdc.paper:XU_ZOU_LIANG",
        "wang-zou": "bounds.greedy_gq.paper:WANG_ZOU",
        "bhandari-russo-singal": "bounds.papers.bhandari_russo_singal:BHANDARI_RUSSO_SINGAL",
        "srikant-ying": "bounds.papers.srikant_ying:SRIKANT_YING",
        "certificate": "bounds.papers.certificate:CERTIFICATE",
        "yardstick": "bounds.papers.yardstick:YARDSTICK",
    },
)


def register(entry: T) -> T:
    """Make an algorithm or a paper of your own known by its name, for the rest of this process.

    Parameters
    ----------
    entry : subclass of LinearAlgorithm, or Paper
        Its `name` becomes a value of `algorithm` or of `paper`.

    Returns
    -------
    subclass of LinearAlgorithm, or Paper
        The same object, so that this can decorate a class.

    Examples
    --------
    >>> import algorithms, bounds
    >>> @register
    ... class Halved(algorithms.TD):
    ...     def theta_direction(self, x, theta, w):
    ...         return super().theta_direction(x, theta, w) / 2
    >>> bounds.Study("coin", algorithm="halved").model.title
    'Halved'
    """
    if isinstance(entry, type):
        algorithm = find_algorithm(entry)
        ALGORITHMS.add(algorithm.name, algorithm)
    else:
        paper = _as_paper(entry)
        PAPERS.add(paper.name, paper)
    return entry


def find_algorithm(given: Any) -> type[Algorithm]:
    """From a name, or the class itself."""
    found = ALGORITHMS[given.lower()] if isinstance(given, str) else given
    if not (isinstance(found, type) and issubclass(found, Algorithm)):
        raise InputError(f"An algorithm is a name or a subclass of LinearAlgorithm, not {found!r}.")
    return found


def find_paper(given: Any, algorithm: type[Algorithm] | None = None) -> "Paper":
    """From a name or the record itself, and else the algorithm's default. It must cover the algorithm."""
    if given is None and algorithm:
        own = {ALGORITHMS["tdc"]: "xu-zou-liang", ALGORITHMS["greedy-gq"]: "wang-zou"}
        given = own.get(algorithm, "srikant-ying")
    paper = _as_paper(PAPERS[given.lower()] if isinstance(given, str) else given)
    if algorithm and not paper.covers(algorithm):
        raise InputError(f"--paper {paper.name} is about {paper.subject}, not {algorithm.title}.")
    return paper


def every_paper() -> dict[str, "Paper"]:
    """By name. A plug-in that cannot be loaded is left out, with a note."""
    found = {}
    for name in PAPERS.names():
        try:
            found[name] = find_paper(name)
        except InputError as reason:
            _note_once(f"{reason} It is left out.")
    return found


@cache
def _note_once(note: str) -> None:
    logging.getLogger("tdbounds").warning(note)


def papers(paper: Any = None, algorithm: Any = None) -> list["Paper"]:
    """Every paper, or only the one that these two options choose."""
    if paper is None and algorithm is None:
        return list(every_paper().values())
    return [find_paper(paper, None if algorithm is None else find_algorithm(algorithm))]


def _as_paper(found: Any) -> "Paper":
    from bounds.analysis.paper import Paper  # loads sympy

    if not isinstance(found, Paper):
        raise InputError(f"A paper is a name or a Paper, not {found!r}.")
    return found
