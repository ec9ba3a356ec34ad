"""From lists of problems and of options' values to every combination of them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, product
from os import PathLike
from typing import Any, NamedTuple

from algorithms.base.errors import InputError, LimitError
from algorithms.base.options import one_of
from algorithms.stepsizes import Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.quantities import OF_CONTROL, OF_EVALUATION
from bounds.methods.recipe import NO_DECAY, read_schedule
from bounds.methods.registry import find_algorithm, find_paper
from bounds.options import OPTIONS, SHORTHANDS, TAKEN_BY, split
from bounds.settings import Settings, flag_of, read, with_shorthands
from bounds.study import OVERRIDES, Study, foreign_options

MAX_COMBINATIONS = 2_000
SWEPT = [name for name, option in TAKEN_BY["compare"].items() if option.swept and not option.repeats]
STEPSIZES = ("alpha", "beta", "alpha_decay", "beta_decay", "offset", "blocks")
COLUMNS = ("problem", "method", "value", "stderr", "kind", "about", "note", "reason")  # beside the options


class Case(NamedTuple):
    """One combination. `labels` has its problem, its algorithm and the options that vary.

    `study` is the reason if the options do not go together. The bound is asked of `paper`, in each edition.
    """

    labels: dict[str, Any]
    study: Study | str
    paper: Any
    editions: list[str | None]


class Combinations:
    """`lists` has the values of each option that takes several, and of each parameter that was given."""

    def __init__(self, problems: Any, options: Mapping[str, Any]) -> None:
        given = dict(options)
        self.lists = {name: _values(name, given.pop(name, None)) for name in SWEPT}
        parameters = Settings(parameters=given.pop("parameters", None)).parameters or {}
        with_shorthands(parameters, {name: options.get(name) for name in SHORTHANDS})
        self.parameters = {name: self._values_of_parameter(name, each) for name, each in parameters.items()}
        self.lists |= self.parameters
        self.schedules = _schedules(schedule := given.pop("schedule", None), self.lists)
        self.sources = _listed(problems.values() if isinstance(problems, Mapping) else problems)
        size = len(self.sources) * len(self.schedules) * math.prod(map(len, self.lists.values()))
        if size > MAX_COMBINATIONS:
            raise LimitError(f"That makes {size:,} combinations, where the limit is {MAX_COMBINATIONS:,}.")
        self.common = Settings(**given)
        if self.common.paper is not None and find_paper(self.common.paper).is_ours:
            raise InputError("The certificate is always compared. --paper chooses the theorem beside it.")
        self._require_used()
        self.varied = [name for name, values in self.lists.items() if name != "algorithm" and len(values) > 1]
        self.varied += ["schedule"] * (schedule is not None)

        overrides = {name: getattr(self.common, name) for name in OVERRIDES}
        studies = [Study(source, **overrides) for source in self.sources]
        named = dict(zip(problems, studies, strict=True)) if isinstance(problems, Mapping) else studies
        self.bases: dict[str, Study] = _named(named, "problem", lambda study: study.problem.name)

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords with which `compare` gives the same table."""
        own = {name: values for name, values in self.parameters.items() if name not in SHORTHANDS}
        return {name: self.lists.get(name, getattr(self.common, name)) for name in TAKEN_BY["compare"]} | {
            "problems": [str(each) if isinstance(each, str | PathLike) else None for each in self.sources],
            "algorithm": [each.name for each in self.lists["algorithm"]],
            "parameters": own or None,
            "paper": getattr(self.common.paper, "name", self.common.paper),
            "schedule": self.schedules if "schedule" in self.varied else None,
        }

    @property
    def shared(self) -> dict[str, Any]:
        """What was given one value, and shapes the runs."""
        words = {"algorithm", "edition", "quantity", *self.varied}
        shared = {
            name: values[0]
            for name, values in self.lists.items()
            if name not in words and self._is_chosen(name)
        }
        return shared | {name: getattr(self.common, name) for name in ("average_from", "r_theta", "r_w")}

    def cases(self) -> Iterator[Case]:
        single = {name: getattr(self.common, name) for name in TAKEN_BY["compare"]}
        single = {name: value for name, value in single.items() if name not in (*OVERRIDES, "paper")}
        for (problem, base), algorithm in product(self.bases.items(), self.lists["algorithm"]):
            unused = self._unused(algorithm)
            own: dict[str, list[Any]] = {
                name: [None] if name in unused else values for name, values in self.lists.items()
            }
            own["algorithm"], editions = [algorithm], own.pop("edition")
            for values, (label, schedule) in product(product(*own.values()), self.schedules.items()):
                chosen = dict(zip(own, values, strict=True)) | {"schedule": label}
                labels = {"problem": problem, "algorithm": algorithm.name}
                labels |= {name: chosen.get(name) for name in self.varied}
                options = {
                    name: None if name in unused else chosen.get(name, value)
                    for name, value in single.items()
                }
                options["sampling"] = options["sampling"] or self._papers_sampling
                parameters = {name: chosen[name] for name in chosen.keys() - OPTIONS.keys() - unused}
                try:
                    # Each study hands its model on to the next.
                    base = base.but(**options | {"schedule": schedule, "parameters": parameters})
                    base.run().starting_error(base.quantity.name)  # refuses one that the problem lacks
                except InputError as reason:
                    yield Case(labels, str(reason), self.common.paper, editions)
                else:
                    yield Case(labels, base, self.common.paper, editions)

    @property
    def _papers_sampling(self) -> str | None:
        """The only one that a chosen paper covers."""
        paper = self.common.paper and find_paper(self.common.paper)
        return (
            "iid" if paper and not any("markov" in paper.samplings(each) for each in paper.theorems) else None
        )

    def _values_of_parameter(self, name: str, given: Any) -> list[float]:
        declared = [
            each
            for algorithm in self.lists["algorithm"]
            for each in algorithm.parameters
            if each.name == name
        ]
        if not declared:
            raise InputError(f"No algorithm here has a parameter {name}.")
        if name in (*COLUMNS, *OPTIONS) and name not in SHORTHANDS:
            raise InputError(f"The parameter {name} has the name of an option or a column. Give it another.")
        return _distinct(name, map(declared[0].read, split(given)))

    def _is_chosen(self, name: str) -> bool:
        return name not in OPTIONS or self.lists[name] != [OPTIONS[name].default]

    def _require_used(self) -> None:
        algorithms = self.lists["algorithm"]
        if self._is_chosen("offset") and not any(self.lists["alpha_decay"] + self.lists["beta_decay"]):
            raise InputError(NO_DECAY)
        chosen = {*filter(self._is_chosen, self.lists), *self.common.chosen()}
        if idle := chosen.intersection(*map(self._unused, algorithms)):
            raise InputError(
                f"{flag_of(min(idle))} does not apply to {' or '.join(each.title for each in algorithms)}."
            )

    def _unused(self, algorithm: type[Algorithm]) -> set[str]:
        """What is left out of its runs. Blocks or an average that it cannot do would make them other runs."""
        paper = self.common.paper
        unused = foreign_options(algorithm) - {"blocks", "average_from"}
        unused |= self.parameters.keys() - {each.name for each in algorithm.parameters}
        return unused | (
            set() if find_paper(paper, None if paper else algorithm).has_editions else {"edition"}
        )


def _values(name: str, given: Any) -> list[Any]:
    """Each as the option reads it."""
    values = [getattr(Settings(**{name: each}), name) for each in split(given)]
    if name == "quantity":
        values = [read(name, each, one_of(OF_EVALUATION | OF_CONTROL)) for each in values]
    return _distinct(flag_of(name), map(find_algorithm, values) if name == "algorithm" else values)


def _distinct(name: str, values: Iterable[Any]) -> list[Any]:
    if distinct := list(dict.fromkeys(values)):
        return distinct
    raise InputError(f"{name} needs at least one value.")


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _named(given: Any, noun: str, name_of: Callable[[Any], str]) -> dict[str, Any]:
    """Those that would share a name are numbered."""
    pairs = (
        given.items() if isinstance(given, Mapping) else [(name_of(each), each) for each in _listed(given)]
    )
    named: dict[str, Any] = {}
    for name, each in pairs:
        numbered = chain([str(name)], (f"{name} ({number})" for number in count(2)))
        named[next(label for label in numbered if label not in named)] = each
    if not named:
        raise InputError(f"compare needs at least one {noun}.")
    return named


def _schedules(given: Any, lists: dict[str, list[Any]]) -> dict[str, Schedule | None]:
    if given is None:
        return {"": None}
    if clash := [name for name in STEPSIZES if lists[name] != [OPTIONS[name].default]]:
        raise InputError(f"The schedule sets the stepsizes, so {clash[0]} cannot be given too.")
    named = _named(given, "schedule", lambda each: read_schedule(each).words)
    return {name: read_schedule(each) for name, each in named.items()}
