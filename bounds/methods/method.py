"""What every method owes: whether it applies to a run, what it would cost, and its estimate."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from algorithms.base.numbers import Number
from algorithms.updates.run import Run


class Kind(StrEnum):
    UPPER_BOUND = "upper bound"
    EXACT = "exact"
    SAMPLED = "sampled"
    NO_GUARANTEE = "no guarantee"


class About(StrEnum):
    """What happens at the edge of a ball, in the algorithm that an estimate is about."""

    PLAIN = "plain"  # there is no ball
    PROJECTED = "projected"
    STOPPED = "stopped"  # the later steps count as zero

    @classmethod
    def of(cls, run: Run) -> "About":
        return cls.PLAIN if run.is_plain else cls.PROJECTED if run.model.projects else cls.STOPPED


@dataclass(frozen=True)
class Support:
    """True, unless there is a `reason` why a method does not apply."""

    reason: str | None = None

    def __bool__(self) -> bool:
        return self.reason is None


@dataclass(frozen=True, eq=False)
class Estimate:
    """A curve, in the user's coordinates. A value is None where the method is silent, or has overflowed.

    `note` says in a few words what the figure is. `detail` is whatever else the method found.
    """

    kind: Kind
    about: About
    steps: Sequence[int]
    values: Sequence[Number | None]
    note: str
    detail: Any = field(default=None, repr=False)

    @classmethod
    def ending_early(
        cls, kind: Kind, about: About, steps: Sequence[int], values: Any, note: str, detail: Any
    ) -> "Estimate":
        """From a curve that may have fewer values than there are steps."""
        return cls(
            kind, about, steps, [*map(float, values), *[None] * (len(steps) - len(values))], note, detail
        )


class Method(ABC):
    @property
    @abstractmethod
    def name(self) -> str: ...

    def supports(self, run: Run, quantity: str) -> Support:
        return Support()

    def cost(self, run: Run, quantity: str) -> float:
        """Rough seconds of one core, from sizes alone, so that every machine makes the same choices."""
        return 0.0

    @abstractmethod
    def estimate(self, run: Run, quantity: str, marks: Sequence[int] | None = None) -> Estimate:
        """For a run that it supports, at these steps or at the run's own marks."""
