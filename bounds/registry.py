"""The algorithms by name. Each is imported when first used, since building a paper's formulas takes time."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from algorithms.errors import InputError

if TYPE_CHECKING:
    from bounds.core.paper import Algorithm, Paper

ALGORITHMS = {
    "tdc": "bounds.tdc.paper:XuZouLiang",
    "greedy-gq": "bounds.greedy_gq.paper:WangZou",
    "td": "bounds.tdc.paper:PlainTD",
}


def algorithm_named(name: str) -> "Algorithm":
    return resolve_name(ALGORITHMS[name])()


def papers(algorithm: str | None = None) -> dict[str, "Paper"]:
    """Every paper, or only the one about this algorithm."""
    from bounds.core.paper import Paper

    every = {name: found for name in ALGORITHMS if isinstance(found := algorithm_named(name), Paper)}
    if algorithm is None:
        return every
    if (name := str(algorithm).lower()) not in every:
        raise InputError(f"--algorithm must be one of {', '.join(every)}, not {algorithm!r}.")
    return {name: every[name]}
