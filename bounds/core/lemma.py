"""A lemma claims that some quantity never exceeds a constant. Here is how large the quantity really gets.

The value always comes from reading the algorithm's own functions at a point of the domain, so it is
attained. It is also the maximum where every point that could be one was read. Elsewhere a search found it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, StrEnum, auto
from itertools import takewhile
from typing import Any

import numpy as np

from algorithms import mixing
from algorithms.arrays import Floats, Ints
from bounds.core.assumption import Assumption
from bounds.core.constant import Constant, NotApplicableError
from bounds.core.probe import Ball, Domain, Probe
from bounds.core.rounded import PRECISION, Rounded, unit
from bounds.core.search import Effort, maximise_over_cases

SEARCH_BUDGET = 1e9  # for one lemma, in the units of `Domain.cost`


class Method(StrEnum):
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
    method: Method
    witness: Witness
    probe: Probe | None = None


@dataclass(frozen=True, eq=False)
class Lemma(ABC):
    """The claim that `quantity` is at most `constant`, under the constant's assumptions and `requires`."""

    domain: type[Domain]
    constant: Constant
    quantity: str

    @abstractmethod
    def attain(self, domain: Domain, leads: Sequence[Probe] = ()) -> Attained:
        """`leads` are points where other quantities peak, from which a search may start."""

    @property
    def assumptions(self) -> Sequence[Assumption]:
        return ()


@dataclass(frozen=True, eq=False)
class Pointwise(Lemma):
    """A claim about every transition and iterate. `read` gives the quantity, or NaN where nothing is claimed.

    `peaks` lists points among which the maximum lies. A `local` quantity needs no mean, and is cheap.
    """

    over: Over
    read: Callable[[Any], Rounded]
    peaks: Callable[[Any], Iterable[Probe]] | None = None
    local: bool = False
    requires: Sequence[Assumption] = ()

    @property
    def assumptions(self) -> Sequence[Assumption]:
        return self.requires

    def attain(self, domain: Domain, leads: Sequence[Probe] = ()) -> Attained:
        best: list[Probe] = []
        method = Method.EXACT if self.peaks else Method.SEARCH
        with np.errstate(all="ignore"):  # a point at which float64 overflows is passed over
            try:
                for batch in self.peaks(domain) if self.peaks else ():
                    assured = self._assured(batch)
                    best.append(batch.only(int(assured.argmax())))
                    if np.isinf(assured).any():
                        method = Method.SEARCH
            except TooCostlyError:
                method = Method.SEARCH
            peak = self._highest(domain, best) if best else None
            if peak is None or method is Method.SEARCH:
                peak = self._search(domain, [*leads, *[peak] * (peak is not None)])
            if np.isinf(self._assured(peak)).any():
                raise NotApplicableError("Every step that was tried leaves the balls, or overflows float64.")
            reading = abs(self.read(peak))
        value, rounding = reading.value.item(), reading.error.item()
        return Attained(value if value > rounding else 0.0, rounding, method, self._witness(peak), peak)

    def _assured(self, probe: Probe) -> Floats:
        """What the quantity is at least, so that no search climbs a hill of rounding errors."""
        reading = abs(self.read(probe))
        least = (reading.value - reading.error)[:, 0]
        return np.where(np.isfinite(least), least, -np.inf)

    def _highest(self, domain: Domain, points: Sequence[Probe]) -> Probe:
        together = domain.probe(
            np.concatenate([each.o for each in points]),
            {ball: np.concatenate([each.vectors[ball] for each in points]) for ball in Ball},
        )
        return together.only(int(self._assured(together).argmax()))

    def _search(self, domain: Domain, leads: Sequence[Any]) -> Probe:
        balls = self.over.balls

        def probe(o: Ints, points: Floats) -> Probe:
            return domain.probe(o, {ball: points[:, index] for index, ball in enumerate(balls)})

        o, point = maximise_over_cases(
            lambda o, points: self._assured(probe(o, points)),
            domain.n_transitions,
            [domain.radius(ball) for ball in balls],
            domain.model.dimension,
            hints=domain.hints,
            starts=[(each.o[0], np.concatenate([each.vectors[ball] for ball in balls])) for each in leads],
            finest=1 / max(1, 10 * domain.bend * domain.radii.theta),
            effort=Effort.within(SEARCH_BUDGET / (domain.cost + domain.cost_of_means * (not self.local))),
            seed=domain.seed,
        )
        return probe(np.array([o]), point[None])

    def _witness(self, peak: Probe) -> Witness:
        model, o = peak.domain.model, int(peak.o[0])
        chain, parts = model.chain, dict[str, Any]()
        for ball in self.over.balls:
            vector = model.coordinates.to_user(peak.vectors[ball][0])
            parts[ball.name.lower()] = (0 + (unit(vector) if ball is Ball.DIRECTION else vector)).tolist()
        if Over.TRANSITION in self.over:
            parts["transition"] = chain.name_transition(o)
        if Over.STATE in self.over:
            parts["state"] = chain.mdp.state_name(chain.states[chain.state[o]])
        return Witness(**parts)


@dataclass(frozen=True, eq=False)
class Mixing(Lemma):
    """The claim Δ_t ≤ m·ρ^t. Lags never end, so this is a search: well past those that gave the envelope."""

    quantity: str = "TV(Pᵗ(s, ·), μ)/ρᵗ"

    def attain(self, domain: Domain, leads: Sequence[Probe] = ()) -> Attained:
        return max(self._at_each_lag(domain), key=lambda each: each.value - each.rounding)

    def _at_each_lag(self, domain: Domain) -> Iterator[Attained]:
        study, chain = domain.study, domain.model.chain
        last, before = 2 * study.mixing_curve()[-1].lag, 0.0
        for point in takewhile(lambda point: point.lag <= last, mixing.distances(chain)):
            decay = study.envelope.rho**point.lag
            if min(decay, point.to_stationary) < mixing.UNDERFLOW and point.lag:
                return
            # Each product rounds relative to the distance that went into it, and the errors add up.
            rounding = PRECISION * before + np.finfo(float).eps * 4 * point.lag * point.to_stationary
            witness = Witness(state=chain.mdp.state_name(chain.states[point.state]), lag=point.lag)
            yield Attained(point.to_stationary / decay, float(rounding / decay), Method.SEARCH, witness)
            before = point.to_stationary
