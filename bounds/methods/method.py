"""What every method owes, and the one way to try one within an allowance of seconds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, ceiling, text
from algorithms.updates.run import Run


class Kind(StrEnum):
    UPPER_BOUND = "upper bound"
    EXACT = "exact"
    SAMPLED = "sampled"
    NO_GUARANTEE = "no guarantee"

    def rounded(self, value: Number, digits: int = 4) -> Number:
        """For print. What is claimed as a bound goes up, and anything else is left to go to the nearest."""
        return ceiling(value, digits) if self in (Kind.UPPER_BOUND, Kind.NO_GUARANTEE) else value


class About(StrEnum):
    """What happens at the edge of a ball, in the algorithm that an estimate is about."""

    PLAIN = "plain"  # there is no ball
    PROJECTED = "projected"
    STOPPED = "stopped"  # the later steps count as zero

    @classmethod
    def of(cls, run: Run) -> "About":
        return cls.PLAIN if run.is_plain else cls.PROJECTED if run.model.projects else cls.STOPPED


@dataclass(frozen=True, eq=False)
class Estimate:
    """A curve, in the user's coordinates. A value is None where the method is silent, or has overflowed.

    `note` says in a few words what the figure is. `detail` is the engine's own record.
    """

    kind: Kind
    about: About
    steps: Sequence[int]
    values: Sequence[Number | None]
    note: str
    detail: Any = field(default=None, repr=False)


def padded(values: Any, steps: Sequence[int]) -> list[float | None]:
    """A curve that may have ended early, with one value for each step."""
    return [*map(float, values), *[None] * (len(steps) - len(values))]


class Cause(StrEnum):
    UNSUPPORTED = "unsupported"  # its own command would refuse too
    TOO_COSTLY = "too costly"


class Declined(NamedTuple):
    """Why a method gave no estimate."""

    cause: Cause
    reason: str
    gist: str = ""  # the reason without this run's figures, if it has any


class Method(ABC):
    command: ClassVar[str]  # which runs it however long that takes, up to its limits

    def require(self, run: Run, quantity: str) -> None:  # noqa: B027
        """Raise, cheaply, the `InputError` that tells why there can be no estimate."""

    def cost(self, run: Run, quantity: str) -> float:
        """Rough seconds of one core, from sizes alone, so that every machine makes the same choices."""
        return 0.0

    @abstractmethod
    def estimate(self, run: Run, quantity: str, marks: Sequence[int] | None = None) -> Estimate:
        """For a run that meets its requirements, at these steps or at the run's own marks."""


def declines(method: Method, run: Run, quantity: str, seconds: float = math.inf) -> Declined | None:
    """Why an attempt with so many seconds of one core would not begin."""
    try:
        method.require(run, quantity)
        cost = method.cost(run, quantity)
    except InputError as refusal:
        return Declined(Cause.UNSUPPORTED, str(refusal))
    if cost <= seconds:
        return None
    time = f"{cost:.0f} s" if cost < 3600 else f"{text(cost / 3600, 2)} hours of one core"
    return Declined(Cause.TOO_COSTLY, f"It would take about {time}, and `{method.command}` will do it.")


def attempt(
    method: Method, run: Run, quantity: str, seconds: float, marks: Sequence[int] | None = None
) -> Estimate | Declined:
    """The method's estimate, if it has one within so many seconds of one core."""
    try:
        return declines(method, run, quantity, seconds) or method.estimate(run, quantity, marks)
    except InputError as refusal:
        return Declined(Cause.UNSUPPORTED, str(refusal))
