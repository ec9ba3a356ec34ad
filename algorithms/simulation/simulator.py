"""From a request in the user's coordinates to a `Simulation`."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from itertools import pairwise
from time import perf_counter
from typing import Generic

import numpy as np

from algorithms.errors import InputError
from algorithms.limits import require_at_most
from algorithms.model import UNBOUNDED, Model, Radii
from algorithms.simulation.cost import MAX_KEPT, require_within_limits
from algorithms.simulation.learner import NEVER, Batch, Learner, ModelType
from algorithms.simulation.results import Curve, Simulation
from algorithms.simulation.running import Progress, count_workers, run
from algorithms.simulation.vectors import LANES, vectors_for
from algorithms.stepsizes import Schedule, log_spaced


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
        require_within_limits(steps, runs * len(schedules))
        _require_valid(schedules, radii, seed)
        marks = _marks(int(steps), marks)
        kept = len(schedules) * runs * (model.coordinates.basis.shape[0] + len(marks))
        require_at_most(kept, MAX_KEPT, "numbers to keep, runs × (features + marks)")

        learner = self._learner(model, radii.times(model.scale), marks)
        workers = count_workers(jobs)
        groups = [
            [learner.begin(schedule.times(model.scale**2), seed, part) for part in _parts(runs, workers)]
            for schedule in schedules
        ]
        _compile(learner, groups[0][0])
        began = perf_counter()
        run(learner, groups, min(workers, len(groups) * len(groups[0])), progress)
        seconds = perf_counter() - began
        return [_summarise(model, learner, marks, group, seconds) for group in groups]


def _require_valid(schedules: Sequence[Schedule], radii: Radii, seed: int) -> None:
    for schedule in schedules:
        numbers = np.hstack(astuple(schedule), dtype=float, casting="unsafe")
        if not (np.isfinite(numbers) & (numbers >= 0)).all():
            raise InputError(f"Stepsizes and their decays must be finite and not negative: {schedule}.")
    if not (radii.theta >= 0 and radii.w >= 0):
        raise InputError(f"Radii must be 0 or more, not {radii.theta} and {radii.w}.")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}.")


def _marks(steps: int, given: Iterable[int] | None) -> list[int]:
    marks = log_spaced(steps) if given is None else sorted({steps, *map(int, given)})
    if marks[0] < 0 or marks[-1] > steps:
        raise InputError(f"marks must lie between 0 and steps, which is {steps}.")
    return marks


def _parts(runs: int, workers: int) -> list[range]:
    """A share for each worker, in whole vectors of runs where there are enough."""
    unit, units = (LANES, vectors_for(runs)) if runs >= LANES * workers else (1, runs)
    edges = sorted({min(runs, unit * (units * part // workers)) for part in range(workers + 1)})
    return [range(low, high) for low, high in pairwise(edges)]


def _compile(learner: Learner, batch: Batch) -> None:
    """Call each kernel before the clock starts."""
    trial = batch.copy()
    learner.update(trial, np.zeros(0), np.zeros(0))
    learner.measure(trial)


def _summarise(
    model: Model, learner: Learner, marks: list[int], group: list[Batch], seconds: float
) -> Simulation:
    ledger = np.concatenate([batch.ledger for batch in group])
    diverged_at = min(batch.overflowed_at for batch in group)
    count = sum(mark < diverged_at for mark in marks)
    values = {
        name: np.hstack([batch.curve(name, count) for batch in group])
        for name in (*learner.curves, "projections")
    }
    finite = np.all([np.isfinite(curve).all(axis=1) for curve in values.values()], axis=0)
    if not finite.all():  # a reading can overflow before the iterates do
        count = int(finite.argmin())
        diverged_at = marks[count]
    projections = values.pop("projections")
    outputs = np.concatenate([batch.weights[learner.output] for batch in group])
    outputs = outputs.reshape(len(ledger), -1)[:, : model.dimension]
    return Simulation(
        steps=marks[:count],
        curves={name: Curve.of(curve[:count]) for name, curve in values.items()},
        edge_share=float(np.mean(ledger["met_edge_at"] <= min(diverged_at, NEVER - 1))),
        projected_step_share=float(projections[count - 1].mean() / max(marks[count - 1], 1))
        if count
        else 0.0,
        runs=len(ledger),
        seconds=seconds,
        diverged_at=None if diverged_at == NEVER else diverged_at,
        theta=model.coordinates.to_user(outputs.T).T if diverged_at == NEVER else None,
    )
