"""Many runs side by side, with every method's figures for each, as one tidy table."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number
from algorithms.updates.quantities import Quantity
from algorithms.updates.run import Run
from bounds.core.editions import Credit
from bounds.methods.comparing import LONGEST, Outcome, estimate_all
from bounds.methods.simulation import Sampling
from bounds.questions.bound import NO_GUARANTEE, bound_of
from bounds.questions.certify import CREDIT
from bounds.questions.request import Path, Request, TablePresenter
from bounds.questions.result import Result, to_json

if TYPE_CHECKING:
    import pandas

METHODS = ("bound", "certified", "exact", "simulated")


class Case(NamedTuple):
    """One combination. `labels` has its problem, its algorithm and the options that vary.

    `study` is the reason if the options do not go together. The bound is asked of `paper`, in each edition.
    """

    labels: dict[str, Any]
    study: Request | str
    paper: Any
    editions: list[str | None]


@dataclass(frozen=True, eq=False)
class Series:
    """One method's curve for one case. `reason` says why it is missing, or ends early."""

    labels: dict[str, Any]
    method: str
    quantity: Quantity | None
    steps: Sequence[int]
    values: Sequence[Number | None]
    stderrs: Sequence[float | None]
    kind: str | None = None
    about: str | None = None
    note: str | None = None
    reason: str | None = None

    @property
    def has_diverged(self) -> bool:
        return self.kind is not None and self.reason is not None

    def rows(self) -> Iterator[dict[str, Any]]:
        """One for each step that has a value, and one for the last step in any case."""
        words = {name: getattr(self, name) for name in ("kind", "about", "note")}
        for steps, value, stderr in zip(self.steps, self.values, self.stderrs, strict=True):
            if value is not None or steps == self.steps[-1]:
                figures = {"method": self.method, "steps": steps, "value": value, "stderr": stderr}
                yield self.labels | figures | words | {"reason": self.reason if value is None else None}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """`rows` has a dictionary for each problem, algorithm, choice of the `varied` options, method and step.

    `changes` says what was done to each problem, `credits` whose the bounds are, and `settings` holds the
    keywords with which `compare` gives the same table.
    """

    question = "compare"
    presenter: TablePresenter = field(repr=False)
    steps: int
    varied: list[str]
    settings: dict[str, Any]
    changes: dict[str, list[str]]
    credits: list[Credit]
    series: list[Series] = field(repr=False)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [row for each in self.series for row in each.rows()]

    @property
    def caveat(self) -> str | None:
        if not any(each.about == "stopped" for each in self.series):
            return None
        return (
            "Where a figure is about stopped runs, as Greedy-GQ's bounds are, the steps after a run leaves "
            "the balls count as zero. Nothing enforces the radii, and the theorem does not bound the chance "
            "of leaving."
        )

    def to_json(self) -> dict[str, Any]:
        return {"rows": to_json(self.rows), **super().to_json(), "caveat": self.caveat}

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a table. It needs pandas.

        Returns
        -------
        pandas.DataFrame
            A missing figure is NaN, and a bound beyond float64 is inf.

        Examples
        --------
        >>> import bounds
        >>> table = bounds.compare("coin", algorithm=["td", "tdc"], steps=100).to_pandas()
        >>> table.query("method == 'exact' and steps == 100").algorithm.tolist()
        ['td', 'tdc']
        """
        import pandas

        return pandas.DataFrame(self.rows).astype({"value": float, "stderr": float})

    def to_csv(self, path: Path) -> None:
        """Write the rows as a .csv file. Text that looks like a spreadsheet's formula gets a leading '."""
        self.presenter.csv(self, path)

    def latex(self) -> str:
        """The figures at the last step, as a table for a paper."""
        return self.presenter.latex(self)


def series_of(cases: list[Case], steps: int, sampling: Sampling) -> tuple[list[Series], list[Credit]]:
    """Each method on each case, and whose results the bounds are."""
    requests = [_request(case) for case in cases]
    estimates = iter(estimate_all([each for each in requests if not isinstance(each, str)], sampling))
    series, credits = list[Series](), list[Credit]()
    for case, request in zip(cases, requests, strict=True):
        quantity = None if isinstance(case.study, str) else case.study.quantity
        if isinstance(request, str):
            bounds = dict.fromkeys(case.editions, Outcome(reason=request))
            others = dict.fromkeys(METHODS[1:], Outcome(reason=request))
        else:
            bounds = {edition: _bound(case, edition, request[0], credits) for edition in case.editions}
            others = next(estimates)
        for edition, outcome in bounds.items():
            labels = case.labels | ({"edition": edition} if "edition" in case.labels else {})
            series.append(_series(labels, "bound", quantity, steps, outcome))
        series += [_series(case.labels, method, quantity, steps, others[method]) for method in METHODS[1:]]
    credits += [CREDIT] * any(each.method == "certified" and each.kind for each in series)
    return series, list(dict.fromkeys(credits))


def changes_of(cases: list[Case]) -> dict[str, list[str]]:
    """What was done to each problem, for any of the algorithms."""
    changes: dict[str, dict[str, None]] = {case.labels["problem"]: {} for case in cases}
    for labels, study, *_ in cases:
        if not isinstance(study, str):
            with suppress(InputError):
                changes[labels["problem"]] |= dict.fromkeys(study.model.changes)
    return {problem: list(sentences) for problem, sentences in changes.items()}


def _request(case: Case) -> tuple[Run, str] | str:
    if isinstance(case.study, str):
        return case.study
    try:
        run = case.study.run()
        run.model.starting_value(case.study.quantity.name)  # refuses one that the problem does not define
    except InputError as reason:
        return str(reason)
    return run, case.study.quantity.name


def _bound(case: Case, edition: str | None, run: Run, credits: list[Credit]) -> Outcome:
    try:
        study = cast(Request, case.study).but(paper=case.paper, edition=edition)
        method, quantity = study.method, study.quantity.name
        own, title = method.run_of(study.recipe, study.model), method.theorem.title
        if own.plain != run.plain:
            return Outcome(reason=f"{title} is about other stepsizes, or about the mean of the iterates.")
        if method.cost(own, quantity) > LONGEST:
            return Outcome(reason=f"{title} would take more than {LONGEST} s. `bound` will do it.")
        if (found := bound_of(study)).bound is None:
            return Outcome(reason=found.reason)
        estimate = method.estimate(found.run, quantity)
    except InputError as reason:
        return Outcome(reason=str(reason))
    credit = method.credit.titled(title) if method.paper.has_editions else method.credit
    credits.append(credit if found.guaranteed else Credit(f"{credit} {NO_GUARANTEE}"))
    return Outcome(replace(estimate, note=f"{method.paper.authors}, {estimate.note}"))


def _series(
    labels: dict[str, Any], method: str, quantity: Quantity | None, steps: int, outcome: Outcome
) -> Series:
    if (found := outcome.estimate) is None:
        return Series(labels, method, quantity, [steps], [None], [None], reason=outcome.reason)
    stderrs = [*outcome.stderr, *[None] * (len(found.steps) - len(outcome.stderr))]
    words = found.kind.value, found.about.value, found.note, outcome.reason
    return Series(labels, method, quantity, found.steps, found.values, stderrs, *words)
