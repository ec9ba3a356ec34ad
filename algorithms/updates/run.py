"""One algorithm on one problem, with its stepsizes, its length and its balls: what every method estimates."""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from algorithms.base.errors import InputError
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.stepsizes import Schedule, log_spaced
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.system import LinearSystem

A = TypeVar("A", bound=Algorithm, covariant=True)


@dataclass(frozen=True)
class Run(Generic[A]):
    """A run, in the coordinates of your own features.

    Parameters
    ----------
    model : Algorithm
        The algorithm on its problem, such as `TDC(problem)`.
    schedule : Polynomial or Blockwise
        The stepsizes.
    steps : int
        The number of updates.
    radii : Radii
        The balls that a linear algorithm is projected on, or at whose edge Greedy-GQ counts as stopped.
    average_from : int, optional
        With N, the estimate at step t > N is the mean of θ_N, …, θ_(t−1). Otherwise it is θ_t.

    Examples
    --------
    >>> from algorithms import TDC, Polynomial, load
    >>> run = Run(TDC(load("theta-2theta")), Polynomial(0.01, 0.1), steps=1000)
    >>> run.scaled_schedule.alpha  # the features were halved
    0.04
    """

    model: A
    schedule: Schedule
    steps: int
    radii: Radii = UNBOUNDED
    average_from: int | None = None

    def __post_init__(self) -> None:
        if self.steps < 0:
            raise InputError(f"steps must be 0 or more, not {self.steps}.")
        self._require_valid_stepsizes()
        if not (self.radii.theta >= 0 and self.radii.w >= 0):
            raise InputError(f"Radii must be 0 or more, not {self.radii.theta} and {self.radii.w}.")
        if "w" not in self.model.blocks and self.radii.w < np.inf:
            raise InputError(f"{self.model.title} has no w, so it takes a radius for θ alone.")
        if self.average_from is not None:
            if not self.model.is_linear:
                raise InputError(f"Iterates are averaged for linear algorithms only, not {self.model.title}.")
            if not 0 <= self.average_from < self.steps:
                raise InputError(
                    f"Averaging must begin before the run ends, at a step from 0 to {self.steps - 1:,}, "
                    f"not {self.average_from:,}."
                )

    @property
    def system(self) -> LinearSystem:
        if self.model.system is None:
            raise InputError(f"{self.model.title} is not linear, so only `simulate` gives its error.")
        return self.model.system

    @property
    def sampling(self) -> str:
        """Either "markov" or "iid". It is the model's, which `Algorithm.sampled` sets."""
        return self.model.chain.sampling

    @property
    def scaled_schedule(self) -> Schedule:
        """The stepsizes in the model's coordinates."""
        return self.schedule.times(self.model.scale**2)

    @property
    def scaled_radii(self) -> Radii:
        """The radii in the model's coordinates."""
        return self.radii.times(self.model.scale)

    def starting_error(self, quantity: str) -> float:
        """Before the first step, which is also the error of an algorithm that never moves."""
        return self.model.remembered(type(self.model).starting_value, quantity)

    @property
    def is_plain(self) -> bool:
        """Whether both balls are unbounded."""
        return self.radii == UNBOUNDED

    @property
    def plain(self) -> "Run[A]":
        """The same run with no balls."""
        return replace(self, radii=UNBOUNDED)

    @property
    def marks(self) -> list[int]:
        """The step counts at which curves are read: log-spaced, and at the end of each block."""
        decades = len(str(self.steps))
        per_decade = 10 if decades <= 15 else 4 if decades <= 60 else 1
        ends = self.schedule.switches
        return sorted({*log_spaced(self.steps, per_decade), *(end for end in ends if end < self.steps)})

    def _require_valid_stepsizes(self) -> None:
        schedule = self.schedule
        if not 0 < schedule.offset < np.inf:
            raise InputError(f"The offset of a decay must be positive and finite, not {schedule.offset}.")
        with np.errstate(all="ignore"):
            sizes = np.array(
                schedule.at(np.array([0, *schedule.switches, min(self.steps, 1e300)], dtype=float))
            )
        if not (np.isfinite(sizes) & (sizes >= 0)).all():
            raise InputError(f"Stepsizes must be finite and not negative: {schedule}.")
