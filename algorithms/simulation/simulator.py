"""From a request in the user's coordinates to a `SimulationResult`.

Batches of runs take turns on joblib's workers until all have finished.
A turn lasts a fixed time and hands back the batch's state. So progress, Ctrl-C and a divergence all take
effect between turns, on threads and on a cluster alike, and workers share nothing.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil
from time import perf_counter

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import ThreadingBackend, get_active_backend

from algorithms.base.errors import InputError
from algorithms.base.limits import require_at_most
from algorithms.base.progress import Progress
from algorithms.base.vectors import LANES, vectors_for
from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.simulation.cost import MAX_KEPT, require_within_limits
from algorithms.simulation.greedy_gq import GreedyGQLearner
from algorithms.simulation.learner import NEVER, Batch, Learner
from algorithms.simulation.linear import LinearLearner
from algorithms.simulation.results import Curve, SimulationResult
from algorithms.stepsizes import Schedule, marks_up_to
from algorithms.td import TD
from algorithms.tdc import TDC
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

LARGEST_BATCH = 1024  # runs; it keeps one reading of a batch brief


class Simulator:
    """The type of `simulate`: call it for one schedule, or `sweep` for several.

    Parameters
    ----------
    summary : str
        The first line of its help.
    algorithm_of : callable
        From the model that it is given to the one that it runs.
    """

    def __init__(self, summary: str, algorithm_of: Callable[[Algorithm], Algorithm]) -> None:
        self._algorithm_of = algorithm_of
        self.__doc__ = summary + "\n" + (Simulator.__call__.__doc__ or "").partition("\n")[2]

    def __call__(
        self,
        model: Algorithm,
        schedule: Schedule,
        steps: int,
        *,
        radii: Radii = UNBOUNDED,
        average_from: int | None = None,
        quantities: Iterable[str] | None = None,
        runs: int = 64,
        seed: int = 0,
        marks: Iterable[int] | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> SimulationResult:
        """Simulate independent runs.

        Parameters
        ----------
        model : Algorithm
            The algorithm on its problem, such as `TDC(problem)`.
        schedule : Polynomial or Blockwise
            The stepsizes. These, the radii and the results are in the coordinates of your own features.
        steps : int
            The number of updates in a run.
        radii : Radii
            The balls that a linear algorithm is projected on. Greedy-GQ is never projected, but its curves
            count as zero once a run has left them.
        average_from : int, optional
            With N, the output and every curve but "tracking" are those of the mean of θ_N, …, θ_(t−1) at
            each step t > N. It is for linear algorithms.
        quantities : list of str, optional
            The curves, from `model.quantities`. By default they are "error", "tracking" if there is a w,
            and "pointwise-tracking" for Greedy-GQ.
        runs : int
            The number of runs.
        seed : int
            With a run's index, it fixes the transitions that the run sees.
        marks : list of int, optional
            The steps at which the curves are read, besides `steps`. By default there are ten a decade.
        jobs : int, optional
            The number of workers, as joblib's `n_jobs`. By default it is what `joblib.parallel_config` has
            set, or else one for each core.
        progress : callable, optional
            Called from the calling thread as `progress(done, total)`, which count updates.

        Returns
        -------
        SimulationResult
            The curves, and each run's output.

        Examples
        --------
        With one state, a reward of 1 and α = 1/2, the distance to θ* = 1 halves at each step.

        >>> from algorithms import TD, Polynomial, from_arrays
        >>> model = TD(from_arrays([[1]], [1], gamma=0))
        >>> simulate(model, Polynomial(0.5, 0), steps=2).curves["error"].mean
        array([0.25  , 0.0625])
        """
        return self.sweep(
            model,
            [schedule],
            steps,
            radii=radii,
            average_from=average_from,
            quantities=quantities,
            runs=runs,
            seed=seed,
            marks=marks,
            jobs=jobs,
            progress=progress,
        )[0]

    def sweep(
        self,
        model: Algorithm,
        schedules: Sequence[Schedule],
        steps: int,
        *,
        radii: Radii = UNBOUNDED,
        average_from: int | None = None,
        quantities: Iterable[str] | None = None,
        runs: int = 64,
        seed: int = 0,
        marks: Iterable[int] | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> list[SimulationResult]:
        """Simulate several schedules on the same transitions, which sharpens comparisons.

        Parameters
        ----------
        model : Algorithm
            The algorithm on its problem.
        schedules : list of Polynomial or Blockwise
            They share the workers, and one that diverges does not stop the others.
        steps, radii, average_from, quantities, runs, seed, marks, jobs, progress
            As for `simulate`. The limits on runs and updates apply to the whole sweep.

        Returns
        -------
        list of SimulationResult
            What a call gives for each schedule.

        Examples
        --------
        >>> from algorithms import TD, Polynomial, from_arrays
        >>> model = TD(from_arrays([[1]], [1], gamma=0))
        >>> results = simulate.sweep(model, [Polynomial(0.5, 0), Polynomial(1, 0)], steps=2)
        >>> [float(result.theta.mean()) for result in results]
        [0.75, 1.0]
        """
        if not schedules:
            raise InputError("A sweep needs at least one schedule.")
        if seed < 0:
            raise InputError(f"seed must be 0 or more, not {seed}.")
        require_within_limits(steps, runs)
        require_within_limits(steps, runs * len(schedules))
        marks, workers = marks_up_to(steps, marks), count_workers(jobs)
        model = self._algorithm_of(model)
        requests = [Run(model, schedule, int(steps), radii, average_from) for schedule in schedules]
        kept = len(schedules) * runs * (model.coordinates.basis.shape[0] + len(marks))
        require_at_most(kept, MAX_KEPT, "numbers to keep, runs × (features + marks)")

        kind: type[Learner] = GreedyGQLearner if model.system is None else LinearLearner
        learner = kind(requests[0], _curves(model, quantities, kind.defaults), marks)
        parts = _parts(runs, workers)
        sweep = [[learner.begin(each.scaled_schedule, seed, part) for part in parts] for each in requests]
        _compile(learner, learner.begin(requests[0].scaled_schedule, seed, range(1)))
        began = perf_counter()
        run_batches(learner, sweep, min(workers, len(sweep) * len(parts)), progress)
        seconds = perf_counter() - began
        return [_summarise(model, learner, marks, batches, seconds) for batches in sweep]


def _one_of(model: Algorithm, *kinds: type[Algorithm]) -> Algorithm:
    if not isinstance(model, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise InputError(f"This simulates a {wanted} on its problem, but was given {type(model).__name__}.")
    return model


def _td_on_the_problem(model: Algorithm) -> Algorithm:
    return model if isinstance(model, TD) else TD(_one_of(model, LinearAlgorithm).problem)


simulate = Simulator(
    "Simulate the model's own algorithm.", lambda model: _one_of(model, LinearAlgorithm, GreedyGQ)
)
simulate_tdc = Simulator("Simulate a `TDC` model.", lambda model: _one_of(model, TDC))
simulate_td = Simulator("Simulate TD(0) on the problem of any linear model.", _td_on_the_problem)
simulate_greedy_gq = Simulator("Simulate a `GreedyGQ` model.", lambda model: _one_of(model, GreedyGQ))


def _curves(model: Algorithm, quantities: Iterable[str] | None, defaults: tuple[str, ...]) -> tuple[str, ...]:
    if quantities is None:
        return tuple(filter(model.defines, defaults))
    names = (quantities,) if isinstance(quantities, str) else tuple(dict.fromkeys(quantities))
    if not names or not set(names) <= set(model.quantities):
        raise InputError(
            f"quantities must be some of {', '.join(model.quantities)} for {model.title}, not {list(names)}."
        )
    return names


def _parts(runs: int, workers: int) -> list[range]:
    """Batches of whole groups, as many for each worker."""
    groups = vectors_for(runs)
    count = min(groups, workers * ceil(runs / (workers * LARGEST_BATCH)))
    edges = [min(runs, LANES * (groups * part // count)) for part in range(count + 1)]
    return [range(low, high) for low, high in pairwise(edges)]


def _compile(learner: Learner, batch: Batch) -> None:
    """Call each kernel before the clock starts."""
    learner.update(batch, np.zeros(0), np.zeros(0))
    learner.measure(batch)


def _summarise(
    model: Algorithm, learner: Learner, marks: list[int], batches: list[Batch], seconds: float
) -> SimulationResult:
    def column(name: str) -> np.ndarray:
        return np.concatenate([batch.by_run(batch.groups[name]) for batch in batches])

    diverged_at = int(column("overflowed_at").min())
    count = bisect_left(marks, diverged_at)
    values = {name: np.hstack([batch.curve(name, count) for batch in batches]) for name in learner.curves}
    finite = np.all([np.isfinite(curve).all(axis=1) for curve in values.values()], axis=0)
    if not finite.all():  # a reading can overflow before the iterates do
        count = int(finite.argmin())
        diverged_at = marks[count]
    theta = None
    if diverged_at == NEVER:
        theta = model.user_theta(np.vstack([b.by_run(learner.output(b).swapaxes(1, 2)) for b in batches]))
    updates = sum(batch.step * batch.runs for batch in batches)
    return SimulationResult(
        steps=marks[:count],
        curves={name: Curve.of(curve[:count]) for name, curve in values.items()},
        edge_share=float(np.mean(column("met_edge_at") <= min(diverged_at, NEVER - 1))),
        projected_step_share=int(column("projections").sum()) / max(updates, 1),
        runs=sum(batch.runs for batch in batches),
        seconds=seconds,
        diverged_at=None if diverged_at == NEVER else diverged_at,
        theta=theta,
        **({} if theta is None else learner.further_results(batches)),
    )


LOCAL_TURN = 0.25  # seconds
REMOTE_TURN = 3.0  # longer, since the tables travel with each turn
KERNEL_CALL = 0.01  # seconds; Python sees Ctrl-C only between calls
MOST_STEPSIZES = 2**14  # computed at once


def count_workers(jobs: int | None) -> int:
    """`jobs` is joblib's n_jobs, but where neither it nor `parallel_config` gives one, all cores are used."""
    if jobs is None:
        jobs = get_active_backend()[1]
    if jobs == 0:
        raise InputError("jobs must not be 0. Leave it out to use every core.")
    return get_active_backend(prefer="threads")[0].effective_n_jobs(-1 if jobs is None else jobs)


def run_batches(learner: Learner, sweep: list[list[Batch]], workers: int, progress: Progress | None) -> None:
    """Bring each schedule's batches to the last stop, or to the first step at which one of them overflows."""
    backend = get_active_backend(prefer="threads")[0]
    local = workers == 1 or isinstance(backend, ThreadingBackend)
    return_as = "generator" if backend.supports_return_generator else "list"
    seconds = LOCAL_TURN if local else REMOTE_TURN
    done, total = 0, learner.stops[-1] * sum(batch.runs for batches in sweep for batch in batches)
    horizons = [NEVER] * len(sweep)
    with Parallel(workers, prefer="threads", return_as=return_as, batch_size=1, max_nbytes=None) as parallel:
        while waiting := [
            (s, b)
            for s, batches in enumerate(sweep)
            for b, batch in enumerate(batches)
            if not _has_finished(learner, batch, horizons[s])
        ]:
            turns = parallel(
                delayed(_take_turn)(learner, replace(sweep[s][b], readings=[]), horizons[s], seconds)
                for s, b in waiting
            )
            try:
                for after, (s, b) in zip(turns, waiting, strict=True):
                    before, sweep[s][b] = sweep[s][b], after
                    after.readings = before.readings + after.readings
                    horizons[s] = min(horizons[s], after.overflowed_at)
                    done += (after.step - before.step) * after.runs
                    if progress:
                        progress(done, total)
            except BaseException as interruption:
                if return_as == "generator":
                    turns.throw(interruption)  # joblib cancels what is left, without a warning
                raise


@np.errstate(over="ignore", invalid="ignore")  # readings that overflow are dropped
def _take_turn(learner: Learner, batch: Batch, horizon: int, seconds: float) -> Batch:
    batch, deadline, stride = batch.copy(), perf_counter() + seconds, 1
    while not _has_finished(learner, batch, horizon):
        began, stop = perf_counter(), learner.stops[batch.stops_made]
        if count := min(stride, stop - batch.step):
            alphas, betas = batch.schedule.at(np.arange(batch.step, batch.step + count))
            learner.update(batch, np.asarray(alphas, float), np.asarray(betas, float))
            batch.step += count
            affordable = int(count * KERNEL_CALL / (perf_counter() - began))
            stride = max(1, min(affordable, MOST_STEPSIZES))
        if batch.step == stop:
            batch.readings += learner.read(batch).items()
            batch.stops_made += 1
        if perf_counter() > deadline:
            break
    return batch


def _has_finished(learner: Learner, batch: Batch, horizon: int) -> bool:
    return batch.stops_made == len(learner.stops) or batch.step >= min(horizon, batch.overflowed_at)
