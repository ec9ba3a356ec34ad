"""What the run loop needs of an algorithm, and the state of a batch of its runs.

Norms are rarely computed. No feature is longer than 1, so a step's coefficients bound its length. Each run
keeps its margin, a lower bound on the distance to the ball's edge, takes every step's bound off it, and
computes the norm only when none is left. That changes nothing, so the iterates are the plain update's.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.compiling import inlined
from algorithms.base.sparse import Sparse, times
from algorithms.base.vectors import Vector, aligned, all_positive, load, store
from algorithms.model.model import Radii
from algorithms.simulation.layout import Rows, norm
from algorithms.simulation.sampling import AliasTables, Fields, Group
from algorithms.simulation.span import sparsest_features
from algorithms.stepsizes import Schedule
from algorithms.updates.run import Run

OVERFLOW = 1e100  # a longer θ or w has diverged; squared errors stay within float64 up to here
NEVER = np.iinfo(np.int64).max
THETA, W = 0, 1

EDGE_FIELDS: Fields = {
    "theta_margin": "f8",
    "w_margin": "f8",
    "met_edge_at": "i8",
    "overflowed_at": "i8",
    "projections": "i8",
}


@dataclass(eq=False)
class Batch:
    """Some runs under one schedule, after `step` updates. It holds all that is needed to go on, anywhere.

    Runs come in groups of eight. `weights` is [which, group, ...], with θ and w first, each laid out as
    `Rows` says. `scales` are the factors that a linear algorithm has not yet applied to them.
    """

    schedule: Schedule
    runs: int
    groups: np.ndarray
    weights: Floats
    scales: Floats = field(default_factory=lambda: np.array([1.0, 1.0, 0.0]))
    step: int = 0
    stops_made: int = 0
    readings: list[tuple[str, Floats]] = field(default_factory=list)

    @property
    def overflowed_at(self) -> int:
        return int(self.by_run(self.groups["overflowed_at"]).min())

    def by_run(self, values: np.ndarray) -> np.ndarray:
        """From [group, run, ...] to [run, ...], without the last group's spare runs."""
        return values.reshape(-1, *values.shape[2:])[: self.runs]

    def curve(self, name: str, count: int) -> Floats:
        """[mark, run]: the first readings of that name."""
        values = [self.by_run(reading) for label, reading in self.readings if label == name]
        return np.reshape(values[:count], (count, self.runs))

    def copy(self) -> "Batch":
        groups, weights = aligned(self.groups), aligned(self.weights)
        return replace(
            self, groups=groups, weights=weights, scales=self.scales.copy(), readings=list(self.readings)
        )


class Learner:
    """An algorithm on a model, in the model's coordinates. It is sent to workers, so it keeps only tables."""

    defaults: tuple[str, ...]  # the curves that are read unless others are asked for
    fields = EDGE_FIELDS

    def __init__(self, run: Run, curves: tuple[str, ...], marks: list[int]) -> None:
        model, radii = run.model, run.scaled_radii
        self.curves = curves
        self.sampler = AliasTables.of(model.chain)
        self.n_actions = int(model.chain.available.sum(axis=1).max())
        features, self.span = sparsest_features(model)
        self.to_model = None if self.span.basis is None else Sparse.of(self.span.basis.T)
        self.rows = Rows.of(features, spare=self.n_actions)
        # Groups in lockstep: enough to hide the memory's latency, few enough to stay in the cache.
        self.block = 8 if self.rows.columns else 4
        self.radii = Radii(float(radii.theta), float(radii.w))
        self.initial = np.array([model.theta0, model.w0])
        self.stops = marks  # the numbers of updates after which `read` is called

    def begin(self, schedule: Schedule, seed: int, runs: range) -> Batch:
        groups = self.sampler.groups(seed, runs, self.fields)
        groups["met_edge_at"] = groups["overflowed_at"] = NEVER
        weights = self.rows.for_groups(self.span.stored(self.initial), len(groups))
        return Batch(schedule, len(runs), groups, weights)

    def update(self, batch: Batch, alphas: Floats, betas: Floats) -> None:
        """One update of every run for each pair of stepsizes, from `batch.step` on."""
        raise NotImplementedError

    def measure(self, batch: Batch) -> dict[str, Floats]:
        """[group, run]: errors of the iterates as they stand, in the user's units."""
        raise NotImplementedError

    def read(self, batch: Batch) -> dict[str, Floats]:
        """[group, run]: the next value of those curves that have one at this stop."""
        return self.measure(batch)

    def output(self, batch: Batch) -> Floats:
        """[group, feature, run]: the θ that the algorithm returns."""
        raise NotImplementedError

    def further_results(self, batches: list[Batch]) -> dict[str, Any]:
        """The fields of a `SimulationResult` that only this algorithm has, once its runs are complete."""
        return {}

    def in_model(self, weights: Floats) -> Floats:
        """From stored weights to the model's, as [group, feature, run]."""
        stored = self.rows.by_feature(weights, self.span.dimension)
        return stored if self.to_model is None else times(self.to_model, stored)


@inlined
def has_margin_after(group: Group, theta_step: Vector, w_step: Vector) -> bool:
    """Take steps of these lengths off the margins. Whether every run has some left."""
    store(group.theta_margin, 0, load(group.theta_margin, 0) - theta_step)
    store(group.w_margin, 0, load(group.w_margin, 0) - w_step)
    return has_margin(group)


@inlined
def has_margin(group: Group) -> bool:
    return all_positive(load(group.theta_margin, 0)) & all_positive(load(group.w_margin, 0))


@inlined
def check_norm(
    rows: Rows,
    group: Group,
    margins: Floats,
    weights: Floats,
    scale: float,
    radius: float,
    run: int,
    step: int,
) -> float:
    """If a run's θ or w has no margin left, renew it from the norm, and note an overflow or a step outside.

    Gives the factor that projects on the ball.
    """
    if margins[run] > 0 or group.overflowed_at[run] != NEVER:
        return 1.0
    length = scale * norm(rows, weights, run)
    margins[run] = 0.99 * (min(radius, OVERFLOW) - length)  # a little is held back, for rounding
    if not length <= OVERFLOW:
        group.overflowed_at[run] = step
    if length > radius:
        group.met_edge_at[run] = min(group.met_edge_at[run], step)
        return radius / length
    return 1.0
