"""From a request in the user's coordinates to a `Simulation`."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import ceil
from time import perf_counter
from typing import Generic

import numpy as np

from algorithms.errors import InputError
from algorithms.limits import require_at_most
from algorithms.model import UNBOUNDED, Model, Radii
from algorithms.progress import Progress
from algorithms.simulation.cost import MAX_KEPT, require_within_limits
from algorithms.simulation.learner import NEVER, Batch, Learner, ModelType
from algorithms.simulation.results import Curve, Simulation
from algorithms.simulation.running import count_workers, run
from algorithms.simulation.vectors import LANES, vectors_for
from algorithms.stepsizes import Schedule, marks_up_to

LARGEST_BATCH = 1024  # runs; it keeps one reading of a batch brief


class Simulator(Generic[ModelType]):
    """Simulates one algorithm: call it for one schedule, or `sweep` for several."""

    def __init__(self, learner: type[Learner[ModelType]]) -> None:
        self._learner = learner
        self.__doc__ = learner.__doc__

    def __call__(
        self,
        model: ModelType,
        schedule: Schedule,
        steps: int,
        *,
        radii: Radii = UNBOUNDED,
        runs: int = 64,
        seed: int = 0,
        marks: Iterable[int] | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Simulation:
        """Independent runs, read at `marks` and at `steps`. The marks are log-spaced by default.

        `jobs` is the number of joblib's workers, all by default. `progress(done, total)` counts updates,
        and is called from the calling thread.
        """
        return self.sweep(
            model,
            [schedule],
            steps,
            radii=radii,
            runs=runs,
            seed=seed,
            marks=marks,
            jobs=jobs,
            progress=progress,
        )[0]

    def sweep(
        self,
        model: ModelType,
        schedules: Sequence[Schedule],
        steps: int,
        *,
        radii: Radii = UNBOUNDED,
        runs: int = 64,
        seed: int = 0,
        marks: Iterable[int] | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> list[Simulation]:
        """What a call gives for each schedule. All see the same transitions, which sharpens comparisons."""
        require_within_limits(steps, runs)
        require_within_limits(steps, runs * max(len(schedules), 1))  # the limits are on the whole sweep
        marks = marks_up_to(steps, marks)
        _require_valid(schedules, marks, radii, seed, jobs)
        kept = len(schedules) * runs * (model.coordinates.basis.shape[0] + len(marks))
        require_at_most(kept, MAX_KEPT, "numbers to keep, runs × (features + marks)")

        learner = self._learner(model, radii.times(model.scale), marks)
        workers = count_workers(jobs)
        parts = _parts(runs, workers)
        sweep = [
            [learner.begin(schedule.times(model.scale**2), seed, part) for part in parts]
            for schedule in schedules
        ]
        _compile(learner, learner.begin(schedules[0], seed, range(1)))
        began = perf_counter()
        run(learner, sweep, min(workers, len(sweep) * len(parts)), progress)
        seconds = perf_counter() - began
        return [_summarise(model, learner, marks, batches, seconds) for batches in sweep]


def _require_valid(
    schedules: Sequence[Schedule], marks: list[int], radii: Radii, seed: int, jobs: int | None
) -> None:
    if not schedules:
        raise InputError("A sweep needs at least one schedule.")
    for schedule in schedules:
        with np.errstate(all="ignore"):
            sizes = np.array(schedule.at(np.array([0, *marks])))
        if not (np.isfinite(sizes) & (sizes >= 0)).all():
            raise InputError(f"Stepsizes must be finite and not negative: {schedule}.")
    if not (radii.theta >= 0 and radii.w >= 0):
        raise InputError(f"Radii must be 0 or more, not {radii.theta} and {radii.w}.")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}.")
    if jobs == 0:
        raise InputError("jobs must not be 0. Leave it out to use every core.")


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
    model: Model, learner: Learner, marks: list[int], batches: list[Batch], seconds: float
) -> Simulation:
    def column(name: str) -> np.ndarray:
        return np.concatenate([batch.by_run(batch.groups[name]) for batch in batches])

    diverged_at = int(column("overflowed_at").min())
    count = bisect_left(marks, diverged_at)
    values = {name: np.hstack([batch.curve(name, count) for batch in batches]) for name in learner.curves}
    finite = np.all([np.isfinite(curve).all(axis=1) for curve in values.values()], axis=0)
    if not finite.all():  # a reading can overflow before the iterates do
        count = int(finite.argmin())
        diverged_at = marks[count]
    outputs = np.hstack([batch.iterates(learner.output) for batch in batches])[: model.dimension]
    updates = sum(batch.step * batch.runs for batch in batches)
    return Simulation(
        steps=marks[:count],
        curves={name: Curve.of(curve[:count]) for name, curve in values.items()},
        edge_share=float(np.mean(column("met_edge_at") <= min(diverged_at, NEVER - 1))),
        projected_step_share=int(column("projections").sum()) / max(updates, 1),
        runs=outputs.shape[1],
        seconds=seconds,
        diverged_at=None if diverged_at == NEVER else diverged_at,
        theta=model.coordinates.to_user(outputs).T if diverged_at == NEVER else None,
    )
