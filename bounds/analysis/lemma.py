"""The claims that the audit tests, and how large their quantities really get.

A lemma claims that some quantity never exceeds a constant. Its value comes from reading the algorithm's own
functions at a point of the domain, so it is attained. It is also the maximum where every point that could be
one was read. Elsewhere a search found it.

A one-step inequality has the form `remainder ≤ allowance`, and is checked at each step of some paths. The
remainder is what a step adds to an error beyond the contraction and the noise, and is measured. The allowance
is what the paper's constants grant for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from typing import Any, Generic

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import project, unit
from algorithms.base.numbers import Number
from algorithms.mdp import mixing
from algorithms.mdp.chain import Chain
from bounds.analysis.probe import PRECISION, Ball, Domain, P, Probe, Rounded, TooCostlyError
from bounds.analysis.random_search import RandomSearch
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant
from bounds.core.values import Values

SAMPLED = 96  # points, for a quick reading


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

    def claimed(self, values: Values) -> Number:
        for assumption in self.requires:
            if finding := values.failure(assumption):
                raise NotApplicableError(finding)
        return values[self.constant]

    @abstractmethod
    def attain(self, domain: Domain) -> Attained:
        """Raises `NotApplicableError` if the domain has no point that the claim is about."""

    def least(self, domain: Domain, thorough: bool) -> float:
        """A value that the quantity surely reaches. Unless it is `thorough`, only a sample may be read."""
        found = self.attain(domain)
        return max(0.0, found.value - found.rounding)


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

    def least(self, domain: Domain, thorough: bool) -> float:
        if thorough:
            return super().least(domain, thorough)
        if (balls := tuple(self.over.balls)) not in domain.samples:
            if (every := tuple(Ball)) not in domain.samples:
                domain.samples[every] = RandomSearch(domain, every, self._assured).spread(SAMPLED)
            sample = domain.samples[every]
            domain.samples[balls] = domain.probe(sample.o, {ball: sample.vectors[ball] for ball in balls})
        return max(0.0, float(self._assured(domain.samples[balls]).max() * self.factor(domain)))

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


ROUNDING_PER_STEP = 1e-15  # relative, since the rows of P sum to 1 only in theory


@dataclass(frozen=True, eq=False)
class AboutMixing(Lemma):
    """A claim about Δ_t = max_s TV(P^t(s, ·), μ). Lags never end, so reading some of them is a search.

    `read` takes t, Δ_t and the envelope to the quantity, which rises with the distance.
    """

    read: Callable[[int, float, mixing.Envelope], float]

    def attain(self, domain: Domain) -> Attained:
        return max(self._at_each_lag(domain), key=lambda each: each.value - each.rounding)

    def _at_each_lag(self, domain: Domain) -> Iterator[Attained]:
        chain, envelope = domain.model.chain, domain.mixing.envelope
        before = 0.0
        for point in domain.distances:
            lag, distance = point.lag, point.to_stationary
            # A product rounds relative to the distance that went into it.
            least = max(0.0, distance * (1 - ROUNDING_PER_STEP * lag) - PRECISION * before - point.slack)
            value, before = self.read(lag, distance, envelope), distance
            witness = Witness(state=chain.state_name(point.state), lag=lag)
            yield Attained(value, value - self.read(lag, least, envelope), FoundBy.SEARCH, witness)


def envelope_holds(domain: type[Domain], m: Constant) -> Lemma:
    """Δ_t ≤ m·ρ^t."""
    return AboutMixing(domain, m, "TV(t)/ρ^t", lambda lag, distance, envelope: distance / envelope.rho**lag)


PATHS = 32  # the first starts where the problem does, and the others all over the balls
SHORTEST, LONGEST = 4, 100
BUDGET = 2e9  # in the units of `Domain.cost`


@dataclass(frozen=True, eq=False)
class Steps(Generic[P]):
    """Steps of the algorithm, from all paths together. The stepsizes are [step, 1]."""

    path: Ints
    time: Ints
    alpha: Floats
    beta: Floats
    before: P
    after: P


@dataclass(frozen=True, eq=False)
class Inequality:
    domain: type[Domain]
    name: str
    source: str
    statement: str
    sides: Callable[[Steps, Values], tuple[Rounded, Floats]]  # the remainder and the allowance


@np.errstate(all="ignore")  # a path that has left the balls may overflow
def walk(domain: Domain[P], longest: int = LONGEST) -> Steps[P]:
    """Paths under the run's stepsizes. Without projection, a path ends before it leaves a ball."""
    model, radii, random = domain.model, domain.radii, np.random.default_rng(domain.seed)
    count = int(np.clip(BUDGET / PATHS / (domain.cost + domain.cost_of_means), SHORTEST, longest))
    alphas, betas = domain.run.scaled_schedule.at(np.arange(count))
    transitions = _sample(model.chain, count, random)

    def spread(first: Floats, radius: float) -> Floats:
        draws = unit(random.standard_normal((PATHS - 1, model.dimension)))
        return np.vstack([first, draws * radius * np.linspace(0.99, 0.1, PATHS - 1)[:, None]])

    theta, w = np.empty((2, count + 1, PATHS, model.dimension))
    theta[0], w[0] = spread(model.theta0, radii.theta), spread(model.w0, radii.w)
    for t, o in enumerate(transitions):
        slow, fast = model.directions(o, theta[t], w[t])
        theta[t + 1], w[t + 1] = theta[t] + alphas[t] * slow, w[t] + betas[t] * fast
        if model.projects:
            theta[t + 1], w[t + 1] = project(theta[t + 1], radii.theta), project(w[t + 1], radii.w)
    covered = model.projects | domain.contains(theta[1:], w[1:])[..., 0]
    time, path = np.nonzero(np.logical_and.accumulate(covered))

    def probe(when: Ints) -> P:
        return domain.probe(transitions[time, path], {Ball.THETA: theta[when, path], Ball.W: w[when, path]})

    return Steps(path, time, alphas[time, None], betas[time, None], probe(time), probe(time + 1))


def _sample(chain: Chain, count: int, random: np.random.Generator) -> Ints:
    """[step, path]. The simulator's sampler would take longer to load than the whole audit takes."""
    first = np.searchsorted(chain.state, np.arange(chain.n_states + 1))
    cumulative = np.concatenate([[0], np.cumsum(chain.probability)])
    restarts = random.choice(chain.n_states, (count + 1, PATHS), p=chain.start)
    state, transitions = restarts[-1], np.empty((count, PATHS), np.int64)
    for t, draw in enumerate(random.random((count, PATHS))):
        o = np.searchsorted(cumulative, cumulative[first[state]] + draw, side="right") - 1
        o = transitions[t] = np.minimum(o, first[state + 1] - 1)
        state = np.where(chain.terminated[o], restarts[t], chain.next_state[o])
    return transitions
