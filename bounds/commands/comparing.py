"""The command that runs every combination of some problems, algorithms and stepsizes."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, product
from os import PathLike
from typing import TYPE_CHECKING, Any

from algorithms.base.errors import InputError, LimitError
from algorithms.stepsizes import Blockwise, Schedule
from bounds.schedules import read_schedule
from bounds.settings import LISTS, OVERRIDES, Settings, checking_keywords
from bounds.words import Numeric, flag_of, one_of, read

if TYPE_CHECKING:
    from algorithms.updates.algorithm import Algorithm
    from bounds.questions.compare import Case, Comparison
    from bounds.study import Study

MAX_COMBINATIONS = 2_000
STEPSIZES = ("alpha", "beta", "alpha_decay", "beta_decay", "blocks")


@checking_keywords
def compare(
    problems: Any,
    *,
    algorithm: Any = "tdc",
    gamma: Numeric | None = None,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    softmax: Any = None,
    regularisation: Any = None,
    paper: Any = None,
    edition: Any = None,
    quantity: Any = "error",
    steps: Numeric = 100_000,
    alpha: Any = None,
    beta: Any = None,
    alpha_decay: Any = 0,
    beta_decay: Any = 0,
    blocks: Any = None,
    schedule: Any = None,
    average_from: Numeric | None = None,
    r_theta: Numeric | None = None,
    r_w: Numeric | None = None,
    runs: Numeric = 64,
    seed: int = 0,
    jobs: int | None = None,
) -> "Comparison":
    """Run every combination, and give its bound, its certificate, its exact error and its simulation.

    An option that an algorithm does not have, such as `beta` for TD(0), is left out of that algorithm's runs.

    Parameters
    ----------
    problems : problem, list of problems, or dict from names to problems
        Each is whatever `algorithms.load` takes.
    algorithm, softmax, regularisation, edition, quantity : one value or a list, optional
        As for `check`. Text with commas is a list too.
    alpha, beta, alpha_decay, beta_decay, blocks : one value or a list, optional
        The stepsizes: α_t = alpha/(1+t)^alpha_decay, or halved in blocks.
    schedule : Polynomial, Blockwise, a list of them, or a dict from names to them, optional
        In place of the options that set the stepsizes.
    gamma, start, terminal, terminal_reward, behaviour, target, features : optional
        In place of every problem's own, in the problem file's words.
    paper : optional
        Whose theorem gives the bounds. By default it is each algorithm's own.
    steps, average_from, r_theta, r_w : optional
        The length of the runs, the step from which the iterates are averaged, and the radii of the balls.
    runs, seed, jobs : optional
        The number of simulated runs, their seed, and the cores to use.

    Returns
    -------
    Comparison
        Its `rows` are a tidy table. It has `to_pandas`, `to_csv`, `latex` and `plot`.

    Examples
    --------
    >>> found = compare("coin", algorithm="td", alpha=[0.1, 0.01], steps=100)
    >>> [row["alpha"] for row in found.rows if row["method"] == "exact" and row["steps"] == 100]
    [0.1, 0.01]
    """
    given = {name: value for name, value in locals().items() if name not in ("problems", "schedule")}
    from bounds.methods.registry import find_paper
    from bounds.methods.simulation import Sampling
    from bounds.questions.compare import Comparison, changes_of, series_of
    from bounds.show.tables import Tables
    from bounds.study import Study

    lists = {name: _values(name, given.pop(name)) for name in LISTS}
    sources, schedules = (
        _listed(problems.values() if isinstance(problems, Mapping) else problems),
        _schedules(schedule, lists),
    )
    if (size := len(sources) * len(schedules) * math.prod(map(len, lists.values()))) > MAX_COMBINATIONS:
        raise LimitError(f"That makes {size:,} combinations, where the limit is {MAX_COMBINATIONS:,}.")
    common = Settings.read(**given)
    if paper is not None and find_paper(common.paper).name == "certificate":
        raise InputError("The certificate is always compared. --paper chooses the theorem beside it.")
    _require_used(lists, common)

    overrides = {name: given.pop(name) for name in OVERRIDES}
    studies = [Study(source, **overrides) for source in sources]
    named = dict(zip(problems, studies, strict=True)) if isinstance(problems, Mapping) else studies
    bases = _named(named, "problem", lambda study: study.problem.name)
    varied = [name for name in LISTS[1:] if len(lists[name]) > 1] + ["schedule"] * (schedule is not None)
    cases = [
        case for name, base in bases.items() for case in _cases(name, base, lists, schedules, given, varied)
    ]
    series, credits = series_of(cases, common.steps, Sampling(common.runs, common.seed, common.jobs))

    settings = {name: getattr(common, name) for name in (*overrides, *given)} | overrides | lists
    settings |= {
        "problems": [str(each) if isinstance(each, str | PathLike) else None for each in sources],
        "algorithm": [each.name for each in lists["algorithm"]],
        "paper": getattr(paper, "name", paper),
        "schedule": None if schedule is None else schedules,
    }
    return Comparison(Tables(), common.steps, varied, settings, changes_of(cases), credits, series)


def _values(name: str, given: Any) -> list[Any]:
    """Each as the option reads it, and none twice."""
    from algorithms.updates.quantities import OF_CONTROL, OF_EVALUATION
    from bounds.methods.registry import find_algorithm

    if isinstance(given, str):
        given = [word.strip() for word in given.split(",")]
    values = [getattr(Settings.read(**{name: each}), name) for each in _listed(given)]
    if not values:
        raise InputError(f"{flag_of(name)} needs at least one value.")
    if name == "quantity":
        values = [read(name, each, one_of(OF_EVALUATION | OF_CONTROL)) for each in values]
    return list(dict.fromkeys(map(find_algorithm, values) if name == "algorithm" else values))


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
    if clash := [name for name in STEPSIZES if any(lists[name])]:
        raise InputError(f"The schedule sets the stepsizes, so {clash[0]} cannot be given too.")
    named = _named(given, "schedule", lambda each: _name_of_schedule(read_schedule(each)))
    return {name: read_schedule(each) for name, each in named.items()}


def _name_of_schedule(schedule: Schedule) -> str:
    alpha, beta = schedule.first
    if isinstance(schedule, Blockwise):
        return f"{len(schedule.lengths)} blocks from {alpha:g}" + f", {beta:g}" * bool(beta)
    sizes = (alpha, schedule.alpha_decay), (beta, schedule.beta_decay)
    return ", ".join(f"{size:g}" + f"/(1+t)^{decay:g}" * bool(decay) for size, decay in sizes if size)


def _require_used(lists: dict[str, list[Any]], common: Settings) -> None:
    chosen = {name for name in LISTS if any(each != getattr(Settings, name) for each in lists[name])}
    idle = set.intersection(*(_unused(each, common.paper) for each in lists["algorithm"]))
    if idle := idle & (chosen | common.chosen().keys()):
        titles = " or ".join(each.title for each in lists["algorithm"])
        raise InputError(f"{flag_of(min(idle))} does not apply to {titles}.")


def _cases(
    problem: str,
    base: "Study",
    lists: dict[str, list[Any]],
    schedules: dict[str, Schedule | None],
    common: dict[str, Any],
    varied: list[str],
) -> Iterator["Case"]:
    from bounds.questions.compare import Case

    common = dict(common)
    paper = common.pop("paper")
    for algorithm in lists["algorithm"]:
        unused = _unused(algorithm, paper)
        own: dict[str, list[Any]] = {
            name: [None] if name in unused else values for name, values in lists.items()
        }
        own["algorithm"], editions = [algorithm], own.pop("edition")
        shared = {name: None if name in unused else value for name, value in common.items()}
        for values, (label, schedule) in product(product(*own.values()), schedules.items()):
            options = dict(zip(own, values, strict=True))
            labels = {"problem": problem, "algorithm": algorithm.name}
            labels |= {name: label if name == "schedule" else options.get(name) for name in varied}
            try:
                base = base.but(**shared | options, schedule=schedule)  # it hands its model on
            except InputError as reason:
                yield Case(labels, str(reason), paper, editions)
            else:
                yield Case(labels, base, paper, editions)


def _unused(algorithm: type["Algorithm"], paper: Any) -> set[str]:
    """What is left out of its runs. Blocks or an average that it cannot do would make them other runs."""
    from bounds.methods.registry import find_paper
    from bounds.study import foreign_options

    has_editions = find_paper(paper, None if paper else algorithm).has_editions
    return foreign_options(algorithm) - {"blocks", "average_from"} | (set() if has_editions else {"edition"})
