"""A lemma claims that some quantity never exceeds a constant. Here is how large the quantity really gets.

The value always comes from reading the algorithm's own functions at a point of the domain, so it is
attained. It is also the maximum where every point that could be one was read. Elsewhere a search found it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.linalg import unit
from bounds.analysis.probe import Ball, Domain, Probe
from bounds.analysis.random_search import RandomSearch
from bounds.analysis.rounded import Rounded
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant


class FoundBy(StrEnum):
    EXACT = "exact"  # the maximum, up to rounding
    SEARCH = "search"  # a lower bound on it


class Over(Flag):
    """What a lemma's quantity depends on."""

    TRANSITION = auto()
    STATE = auto()
    THETA = auto()
    W = auto()
    DIRECTION = auto()
    OTHER_THETA = auto()

    @property
    def balls(self) -> list[Ball]:
        return [ball for ball in Ball if Over[ball.name] in self]


class TooCostlyError(Exception):
    """The points that could be the maximum are too many to read."""


@dataclass(frozen=True)
class Witness:
    """Where a value is attained, in the user's labels and coordinates. What plays no part is None.

    A slope is taken along `direction`. If `other_theta` is given, z is w − w*(other_theta).
    """

    transition: str | None = None
    state: str | None = None
    lag: int | None = None
    theta: list[float] | None = None
    w: list[float] | None = None
    direction: list[float] | None = None
    other_theta: list[float] | None = None


@dataclass(frozen=True)
class Attained:
    """`value` is within `rounding` of the truth, and is 0 if it cannot be told from 0."""

    value: float
    rounding: float
    method: FoundBy
    witness: Witness


@dataclass(frozen=True, eq=False)
class Lemma(ABC):
    """The claim that `quantity` is at most `constant`, wherever that has a value and `requires` holds."""

    domain: type[Domain]
    constant: Constant
    quantity: str
    requires: Sequence[Assumption] = field(default=(), kw_only=True)

    @abstractmethod
    def attain(self, domain: Domain) -> Attained:
        """Raises `NotApplicableError` if the domain has no point that the claim is about."""


@dataclass(frozen=True, eq=False)
class Pointwise(Lemma):
    """A claim about every transition and iterate: the length of what `read` gives, times `factor`.

    `read` gives NaN where nothing is claimed. `candidates` lists points among which the maximum lies. A
    `local` quantity needs no mean, and is cheap.
    """

    over: Over
    read: Callable[[Any], Rounded]
    candidates: Callable[[Any], Iterable[Probe]] | None = None
    factor: Callable[[Domain], float] = field(default=lambda _: 1.0)
    local: bool = False

    def attain(self, domain: Domain) -> Attained:
        with np.errstate(all="ignore"):  # a point at which float64 overflows is passed over
            if self.read not in domain.maximisers:
                domain.maximisers[self.read] = self._maximiser(domain)
            point, exact = domain.maximisers[self.read]
            reading = abs(self.read(point)) * self.factor(domain)
        value, rounding = reading.value.item(), reading.error.item()
        if not np.isfinite(value + rounding):
            raise NotApplicableError("Every step that was tried leaves the balls, or overflows float64.")
        method = FoundBy.EXACT if exact else FoundBy.SEARCH
        return Attained(value if value > rounding else 0.0, rounding, method, self._witness(point))

    def _maximiser(self, domain: Domain) -> tuple[Probe, bool]:
        best, highest, exact = [], -np.inf, self.candidates is not None
        try:
            for batch in self.candidates(domain) if self.candidates else ():
                assured = self._assured(batch)
                exact &= bool(np.isfinite(assured).all())
                if assured.max() > highest:
                    best, highest = [batch.only(int(assured.argmax()))], assured.max()
        except TooCostlyError:
            exact = False
        if exact:
            return best[0], True
        cost = domain.cost + (0 if self.local else domain.cost_of_means)
        search = RandomSearch(domain, self.over.balls, self._assured)
        return search.maximiser([*best, *domain.leads], domain.search_budget / cost), False

    def _assured(self, probe: Probe) -> Floats:
        """What the quantity is at least, so that no search climbs a hill of rounding errors."""
        reading = abs(self.read(probe))
        least = (reading.value - reading.error)[:, 0]
        return np.where(np.isfinite(least), least, -np.inf)

    def _witness(self, point: Probe) -> Witness:
        model, o = point.domain.model, int(point.o[0])
        chain = model.chain
        parts: dict[str, Any] = {}
        for ball in self.over.balls:
            vector = model.coordinates.to_user(point.vectors[ball][0])
            vector = unit(vector) if ball is Ball.DIRECTION else vector
            parts[ball.name.lower()] = (vector + 0).tolist()  # adding 0 turns −0 into 0
        if Over.TRANSITION in self.over:
            parts["transition"] = chain.name_transition(o)
        if Over.STATE in self.over:
            parts["state"] = chain.state_name(chain.state[o])
        return Witness(**parts)
