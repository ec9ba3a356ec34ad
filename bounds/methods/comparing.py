"""The certificate, the exact error and the simulation of many runs, shared among the workers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from algorithms import simulation
from algorithms.base.errors import InputError
from algorithms.base.numbers import counted, text
from algorithms.simulation.running import count_workers
from algorithms.updates.run import Run
from bounds.media.progress import progress_bar
from bounds.methods.certificate import CertifiedBound
from bounds.methods.exact import ExactError
from bounds.methods.method import About, Estimate, Kind, Method
from bounds.methods.simulation import Sampling

LONGEST = 10  # seconds of one core, for one exact error, certificate or recursion
WORTH_PROCESSES = 5  # seconds in all
UNSTABLE = "unstable in mean square"


class Outcome(NamedTuple):
    """A method's curve and any standard errors. `reason` says why it has none, or ends early."""

    estimate: Estimate | None = None
    reason: str | None = None
    stderr: Sequence[float] = ()


def estimate_all(requests: Sequence[tuple[Run, str]], sampling: Sampling) -> list[dict[str, Outcome]]:
    """For each run and quantity, each method's outcome by name. One that fails stops no other."""
    quantities: dict[Run, list[str]] = defaultdict(list)
    for run, quantity in requests:
        quantities[run].append(quantity)
    # Much of this work holds Python's lock, so long work is worth the start of other processes.
    seconds = sum(_seconds(run, names) for run, names in quantities.items())
    workers = min(count_workers(sampling.jobs), len(quantities)) or 1
    parallel = Parallel(workers, prefer="processes" if seconds > WORTH_PROCESSES else "threads")
    # The limit is the process's, so threads that set it and put it back must all find the same one.
    with threadpool_limits(1, user_api="blas"):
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
    costs = (method.cost(run, quantity) for method, quantity in asked if method.supports(run, quantity))
    return sum(cost for cost in costs if cost <= LONGEST)


def _computed(run: Run, quantities: list[str]) -> dict[str, dict[str, Outcome]]:
    """The moments give every quantity at once."""
    first, outcomes = _attempt(ExactError(), run, quantities[0], "exact"), {}
    moments = first.estimate.detail if first.estimate else None
    for quantity in quantities:
        exact, certified = first, _attempt(CertifiedBound(exact=moments), run, quantity, "certify")
        if first.estimate and moments:
            found = first.estimate
            curve = Estimate.ending_early(
                found.kind, found.about, found.steps, moments.curves[quantity], found.note, None
            )
            exact = Outcome(curve, _ending(moments.diverged_at))
            if moments.stable is False:
                exact = Outcome(replace(curve, note=f"{curve.note}; {UNSTABLE}"), exact.reason)
        if proof := certified.estimate:
            certified = (
                Outcome(replace(proof, detail=None))
                if proof.detail.certified
                else Outcome(None, proof.detail.reason)
            )
        outcomes[quantity] = {"certified": certified, "exact": exact}
    return outcomes


def _attempt(method: Method, run: Run, quantity: str, command: str) -> Outcome:
    try:
        if reason := method.supports(run, quantity).reason:
            return Outcome(reason=reason)
        if LONGEST < method.cost(run, quantity):
            return Outcome(reason=f"It would take more than {LONGEST} s. Ask `{command}` for it.")
        return Outcome(method.estimate(run, quantity))
    except InputError as refusal:
        return Outcome(reason=str(refusal))


def _simulated(
    runs: list[Run], quantities: list[str], sampling: Sampling
) -> Iterator[tuple[Run, str, Outcome]]:
    """The runs differ only in their schedules. The seed alone fixes the transitions, for any algorithm."""
    first, marks = runs[0], sorted({mark for run in runs for mark in run.marks})
    try:
        with progress_bar(f"{first.model.title} runs") as progress:
            results = simulation.simulate.sweep(
                first.model,
                [run.schedule for run in runs],
                first.steps,
                radii=first.radii,
                average_from=first.average_from,
                quantities=quantities,
                runs=sampling.runs,
                seed=sampling.seed,
                marks=marks,
                jobs=sampling.jobs,
                progress=progress,
            )
    except InputError as reason:
        yield from ((run, quantity, Outcome(reason=str(reason))) for run in runs for quantity in quantities)
        return
    about = About.of(first)
    note = f"mean of {counted(sampling.runs, f'{about} run')}"
    for run, found in zip(runs, results, strict=True):
        for quantity, curve in found.curves.items():
            estimate = Estimate.ending_early(Kind.SAMPLED, about, marks, curve.mean, note, None)
            stderr = [] if curve.stderr is None else curve.stderr.tolist()
            yield run, quantity, Outcome(estimate, _ending(found.diverged_at), stderr)


def _ending(diverged_at: int | None) -> str | None:
    return None if diverged_at is None else f"It diverged, and overflowed by step {text(diverged_at)}."
