"""Every method on every case of a comparison, shared among the workers. One that fails stops no other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from algorithms.base.errors import InputError
from algorithms.base.files import unwinding
from algorithms.base.numbers import counted
from algorithms.simulation.simulator import count_workers
from algorithms.tuning.noise import yardstick
from algorithms.updates.run import Run
from bounds.core.editions import Credit
from bounds.methods.certificate import CertifiedBound, attempt_certificate
from bounds.methods.exact import ExactError
from bounds.methods.method import About, Cause, Declined, Estimate, Kind, attempt, declines, padded
from bounds.methods.simulation import Sampling
from bounds.questions.bound import NO_GUARANTEE, bound_of
from bounds.questions.certify import CREDIT
from bounds.questions.compare.cases import Case
from bounds.questions.compare.series import METHODS, Reading, Series
from bounds.study import Study

LONGEST = 10  # seconds of one core, for one exact error, certificate or recursion
WORTH_PROCESSES = 5  # seconds in all


def series_of(cases: list[Case], sampling: Sampling) -> tuple[list[Series], list[Credit]]:
    """Each method on each case, and whose results the bounds are."""
    studies = [case.study for case in cases if isinstance(case.study, Study)]
    estimates = iter(_estimate_all([(each.run(), each.quantity.name) for each in studies], sampling))
    series, credits = list[Series](), list[Credit]()
    for labels, study, paper, editions in cases:
        if isinstance(study, Study):
            bounds = {edition: _bound(study, paper, edition, credits) for edition in editions}
            quantity, others = study.quantity, next(estimates)
        else:
            bounds = dict.fromkeys(editions, _refused(study))
            quantity, others = None, dict.fromkeys(METHODS[1:], _refused(study))
        for edition, outcome in bounds.items():
            with_edition = labels | {"edition": edition} if "edition" in labels else labels
            series.append(Series(with_edition, "bound", quantity, outcome))
        series += [Series(labels, method, quantity, others[method]) for method in METHODS[1:]]
    credits += [CREDIT] * any(each.method == "certified" and each.estimate for each in series)
    return series, list(dict.fromkeys(credits))


def _refused(reason: object, gist: str = "") -> Reading:
    return Reading(Declined(Cause.UNSUPPORTED, str(reason), gist))


def _bound(case: Study, paper: Any, edition: str | None, credits: list[Credit]) -> Reading:
    try:
        study = case.but(paper=paper, edition=edition, sampling=case.draws)
        method, quantity = study.method, study.quantity.name
        own, title = method.run_of(study.recipe, study.model), method.theorem.title
        if own.plain != case.run().plain:
            return _refused(f"{title} is about other stepsizes, or about the mean of the iterates.")
        if (why := declines(method, own, quantity, LONGEST)) and why.cause is Cause.TOO_COSTLY:
            return Reading(why)
        if (found := bound_of(study)).bound is None:
            return _refused(found.reason, found.gist)
        estimate = method.estimate(found.run, quantity)
    except InputError as reason:
        return _refused(reason)
    credit = method.credit.titled(title) if method.paper.has_editions else method.credit
    credits.append(credit if found.guaranteed else Credit(f"{credit} {NO_GUARANTEE}"))
    capped = [
        steps for steps, value in zip(estimate.steps, estimate.values, strict=True) if found.is_capped(value)
    ]
    return Reading(replace(estimate, note=f"{method.paper.authors}, {estimate.note}"), capped=capped)


def _estimate_all(requests: Sequence[tuple[Run, str]], sampling: Sampling) -> list[dict[str, Reading]]:
    """For each run and quantity, each method's outcome by name."""
    quantities: dict[Run, list[str]] = defaultdict(list)
    for run, quantity in requests:
        quantities[run].append(quantity)
    # Much of this work holds Python's lock, so long work is worth the start of other processes.
    seconds = sum(_seconds(run, names) for run, names in quantities.items())
    workers = min(count_workers(sampling.jobs), len(quantities)) or 1
    parallel = Parallel(workers, prefer="processes" if seconds > WORTH_PROCESSES else "threads")
    # The limit is the process's, so threads that set it and put it back must all find the same one.
    with unwinding(), threadpool_limits(1, user_api="blas"):
        found = parallel(delayed(_computed)(run, names) for run, names in quantities.items())
    computed = dict(zip(quantities, found, strict=True))

    sweeps: dict[tuple, list[Run]] = defaultdict(list)
    for run, names in quantities.items():
        sweeps[run.model, run.steps, run.radii, run.average_from, *names].append(run)
    for runs in sweeps.values():
        for run, quantity, outcome in _simulated(runs, quantities[runs[0]], sampling):
            computed[run][quantity]["simulated"] = outcome
    return [computed[run][quantity] for run, quantity in requests]


def _seconds(run: Run, quantities: list[str]) -> float:
    asked = [(ExactError(), quantities[0]), *((CertifiedBound(), each) for each in quantities)]
    return sum(method.cost(run, each) for method, each in asked if not declines(method, run, each, LONGEST))


def _computed(run: Run, quantities: list[str]) -> dict[str, dict[str, Reading]]:
    """The moments give every quantity at once."""
    first, outcomes = attempt(ExactError(), run, quantities[0], LONGEST), {}
    for quantity in quantities:
        exact = Reading(first)
        if isinstance(first, Estimate):
            moments = first.detail
            curve = replace(first, values=padded(moments.curves[quantity], first.steps), detail=None)
            K = yardstick(run.model, quantity)
            exact = Reading(curve, (), moments.diverged_at, is_unstable=moments.stable is False, K=K)
        certified = Reading(proof := attempt_certificate(run, quantity, first, LONGEST))
        if isinstance(proof, Estimate):
            found = proof.detail
            certified = Reading(replace(proof, detail=None)) if found.certified else _refused(found.reason)
        outcomes[quantity] = {"certified": certified, "exact": exact}
    return outcomes


def _simulated(
    runs: list[Run], quantities: list[str], sampling: Sampling
) -> Iterator[tuple[Run, str, Reading]]:
    """The runs differ only in their schedules. The seed alone fixes the transitions, for any algorithm."""
    first, marks = runs[0], sorted({mark for run in runs for mark in run.marks})
    try:
        results = sampling.sweep(runs, quantities, marks, f"{first.model.title} runs")
    except InputError as reason:
        yield from ((run, quantity, _refused(reason)) for run in runs for quantity in quantities)
        return
    about = About.of(first)
    note = f"mean of {counted(sampling.runs, f'{about} run')}"
    for run, found in zip(runs, results, strict=True):
        for quantity, curve in found.curves.items():
            estimate = Estimate(Kind.SAMPLED, about, marks, padded(curve.mean, marks), note)
            stderrs = [] if curve.stderr is None else curve.stderr.tolist()
            yield run, quantity, Reading(estimate, stderrs, found.diverged_at)
