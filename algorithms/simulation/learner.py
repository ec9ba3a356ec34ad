"""What the run loop needs of an algorithm, and the state of a batch of its runs.

Norms are rarely computed. No feature is longer than 1, so a step's coefficients bound its length. Each run
keeps its `room`, a lower bound on the distance to the ball's edge, takes every step's bound off it, and
looks at the norm only when none is left. Looking changes nothing, so the iterates are the plain update's.
"""

from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np

from algorithms.arrays import Floats
from algorithms.model import Model, Radii
from algorithms.simulation.compiling import inlined
from algorithms.simulation.matrices import Rows
from algorithms.simulation.sampling import Sampler
from algorithms.simulation.vectors import aligned, as_vectors
from algorithms.stepsizes import Schedule

BLOCK = 64  # runs in lockstep: enough to hide the memory's latency, few enough to stay in the cache
OVERFLOW = 1e100  # a longer θ or w has diverged; squared errors stay within float64 up to here
NEVER = np.iinfo(np.int64).max

LEDGER = [
    ("theta_room", "f8"),
    ("w_room", "f8"),
    ("met_edge_at", "i8"),
    ("overflowed_at", "i8"),
    ("projections", "i8"),
]

ModelType = TypeVar("ModelType", bound=Model)


@dataclass(eq=False)
class Batch:
    """Some runs under one schedule, after `step` updates. It holds all that is needed to go on, anywhere.

    `ledger` has a record for each run, and `weights` is [which, run, vector, lane], θ and w first.
    """

    schedule: Schedule
    ledger: np.ndarray
    weights: Floats
    step: int = 0
    stops_made: int = 0
    readings: list[tuple[str, Floats]] = field(default_factory=list)

    @property
    def overflowed_at(self) -> int:
        return int(self.ledger["overflowed_at"].min())

    def curve(self, name: str, count: int) -> Floats:
        """[mark, run]: the first readings of that name."""
        values = [reading for label, reading in self.readings if label == name]
        return np.reshape(values[:count], (count, len(self.ledger)))

    def copy(self) -> "Batch":
        return replace(self, ledger=self.ledger.copy(), weights=aligned(self.weights), readings=[])


class Learner(Generic[ModelType]):
    """An algorithm on a model, in the model's coordinates. It is sent to workers, so it keeps only tables."""

    curves: tuple[str, ...]
    fields = LEDGER
    output = 0  # which of the weights is the result

    def __init__(self, model: ModelType, radii: Radii, marks: list[int]) -> None:
        self.sampler = Sampler.of(model.chain)
        self.rows = Rows.of(model.rows)
        self.gamma, self.scale = float(model.gamma), model.scale
        self.radii = Radii(float(radii.theta), float(radii.w))
        self.initial = as_vectors(np.array([model.theta0, model.w0]))
        self.stops = marks  # the numbers of updates after which `read` is called

    def begin(self, schedule: Schedule, seed: int, runs: range) -> Batch:
        ledger = self.sampler.walkers(seed, runs, self.fields)
        ledger["met_edge_at"] = ledger["overflowed_at"] = NEVER
        return Batch(schedule, ledger, aligned(np.repeat(self.initial[:, None], len(runs), axis=1)))

    def update(self, batch: Batch, alphas: Floats, betas: Floats) -> None:
        """One update of every run for each pair of stepsizes, from `batch.step` on."""
        raise NotImplementedError

    def measure(self, batch: Batch) -> Floats:
        """[quantity, run]: squared errors of the iterates as they stand."""
        raise NotImplementedError

    def read(self, batch: Batch) -> dict[str, Floats]:
        """Each run's next value of some curves, in the user's coordinates, and of its "projections"."""
        raise NotImplementedError


@inlined
def room(length: float, radius: float) -> float:
    """A little is held back, for rounding."""
    return 0.99 * (min(radius, OVERFLOW) - length)
