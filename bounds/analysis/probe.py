"""The algorithm's own functions, read at many pairs of a transition and an iterate at once.

Slopes come from the complex step, ∇f(θ)·u = Im f(θ + ihu)/h. Nothing is subtracted in it, so a slope keeps
its digits beside a huge reward or inside a tiny ball. Everything here is in the model's coordinates.

A sum of terms of size s that cancel is known only to a few ε·s, however small the sum is. Readings carry
their s through sums and products, which tells a real excess from a rounding error, even over a claim of 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import takewhile
from typing import Any, Generic, Self, TypeVar

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.linalg import Factor, dot, length, unit
from algorithms.mdp.distances import Distance
from algorithms.mdp.mixing import UNDERFLOW
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run
from bounds.analysis.measuring import Mixing

PRECISION = 1e-13  # some hundreds of ε, for long sums and for the solves behind w*(θ)


@dataclass(frozen=True)
class Rounded:
    """`value` is [point, feature] or [point, 1]. `terms` is one size for each point, or one for all."""

    value: Floats
    terms: Floats | float

    @classmethod
    def of(cls, value: Floats) -> "Rounded":
        """A value in which nothing has cancelled."""
        return cls(value, length(value))

    @property
    def error(self) -> Floats:
        return PRECISION * self.terms + np.zeros_like(self.value[..., :1])

    def __add__(self, other: "Rounded") -> "Rounded":
        return Rounded(self.value + other.value, self.terms + other.terms)

    def __sub__(self, other: "Rounded") -> "Rounded":
        return Rounded(self.value - other.value, self.terms + other.terms)

    def __mul__(self, factor: Floats | float) -> "Rounded":
        return Rounded(self.value * factor, self.terms * np.abs(factor))

    def __matmul__(self, other: "Rounded") -> "Rounded":
        """The inner product at each point."""
        terms = self.terms * (length(other.value) + other.error) + other.terms * length(self.value)
        return Rounded(dot(self.value, other.value), terms)

    def __abs__(self) -> "Rounded":
        return Rounded(length(self.value), self.terms)

    def beside(self, other: "Rounded") -> "Rounded":
        """The two vectors as one."""
        return Rounded(np.concatenate([self.value, other.value], axis=-1), self.terms + other.terms)


def imaginary(vectors: Floats) -> Any:
    """i times the vectors, for the complex step. The algorithm's functions take them as they take reals."""
    return 1j * vectors


COMPLEX_STEP = 1e-20
STRAIGHT = 1e-6  # over this share of a bend, the slope at the midpoint gives a difference to 1e-13

P = TypeVar("P", bound="Probe")
Hint = Callable[[Ints], Floats]  # a vector for each of some transitions, or one for all


class Ball(IntEnum):
    """What a lemma may range over besides the transition."""

    THETA = 0
    W = 1
    DIRECTION = 2  # the unit vector along which a slope is taken
    OTHER_THETA = 3  # for a slope in θ with z held: z may come from another iterate


class TooCostlyError(Exception):
    """The points that could be the maximum are too many to read."""


class Domain(ABC, Generic[P]):
    """One problem's transitions and balls, and what the audit must know of the algorithm to explore them."""

    covariance: Factor  # E[φφᵀ]
    gain: float  # size of the terms of w*(θ), per unit of ‖θ‖
    bend: float  # the functions of θ are nearly affine over distances below 1/bend
    cost: float  # of reading the updates at one point, roughly in nanoseconds
    cost_of_means: float  # and of reading w*(θ) and the other means there
    search_budget = 2e9  # for one lemma, in the same units

    def __init__(self, run: Run, mixing: Mixing, seed: int) -> None:
        self.run, self.mixing, self.seed = run, mixing, seed
        self.model: Algorithm = run.model
        self.radii = run.scaled_radii
        self.alpha, self.beta = run.scaled_schedule.first
        self.stepsize_ratio = self.alpha / self.beta
        self.n_transitions = len(self.model.chain.state)
        self.w_star_at_zero = self.model.w_star(np.zeros(self.model.dimension))
        # Of each quantity so far, and whether it is exact.
        self.maximisers: dict[Hashable, tuple[P, bool]] = {}
        self.samples: dict[Hashable, P] = {}  # by the balls that they range over

    @abstractmethod
    def at(self, o: Ints, theta: Floats, w: Floats, direction: Floats, other_theta: Floats) -> P: ...

    @abstractmethod
    def hints(self, ball: Ball, random: np.random.Generator) -> Sequence[Hint]:
        """Directions in a ball that matter to a transition. In many dimensions no random one does."""

    @property
    def leads(self) -> list[P]:
        """Where a search starts: at the extreme rewards, and where other quantities peak."""
        reward = self.model.chain.reward
        extremes = self.probe(np.array([reward.argmin(), reward.argmax()]), {})
        return [extremes, *(best for best, _ in self.maximisers.values())]

    @cached_property
    def distances(self) -> list[Distance]:
        """To twice the lags from which the envelope was found, or until float64 runs out."""
        last, rho = 2 * self.mixing.curve[-1].lag, self.mixing.envelope.rho

        def is_read(point: Distance) -> bool:
            underflows = point.lag > 0 and min(rho**point.lag, point.to_stationary) < UNDERFLOW
            return point.lag <= last and not underflows

        return list(takewhile(is_read, self.mixing.walk))

    def onto_ridge(self, probe: P, random: np.random.Generator) -> P:
        """Nearby points at which the functions bend most. A search would step over a narrow ridge."""
        return probe

    def probe(self, o: Ints, vectors: dict[Ball, Floats]) -> P:
        """A vector that is not given is zero, and one vector may serve all the transitions."""
        shape = (len(o), self.model.dimension)
        return self.at(o, *(np.broadcast_to(vectors.get(ball, 0.0), shape) for ball in Ball))

    def radius(self, ball: Ball) -> float:
        return {Ball.W: self.radii.w, Ball.DIRECTION: 1.0}.get(ball, self.radii.theta)

    def contains(self, theta: Floats, w: Floats) -> Bools:
        return (length(theta) <= self.radii.theta) & (length(w) <= self.radii.w)


@dataclass(frozen=True, eq=False)
class Probe:
    """Transitions `o`, each with its own iterate. A paper's subclass adds what is particular to it."""

    domain: Domain
    o: Ints
    theta: Floats
    w: Floats
    direction: Floats
    other_theta: Floats

    @property
    def vectors(self) -> dict[Ball, Floats]:
        return dict(zip(Ball, (self.theta, self.w, self.direction, self.other_theta), strict=True))

    def only(self, index: int) -> Self:
        return type(self)(self.domain, self.o[[index]], *(each[[index]] for each in self.vectors.values()))

    @property
    def weight(self) -> Floats | float:
        """By how much the transition's own functions can magnify a term."""
        return 1.0

    @property
    def slope_terms(self) -> Floats | float:
        return self.weight * (2 + self.domain.gain)

    @cached_property
    def w_star(self) -> Rounded:
        terms = self.domain.gain * length(self.theta) + length(self.domain.w_star_at_zero)
        return Rounded(self.domain.model.w_star(self.theta), terms)

    @cached_property
    def z(self) -> Rounded:
        return Rounded.of(self.w) - self.w_star

    @cached_property
    def updates(self) -> tuple[Rounded, Rounded]:
        """f₁ + g₁ and f₂ + g₂."""
        return self._directions(Rounded.of(self.w))

    @cached_property
    def f(self) -> tuple[Rounded, Rounded]:
        return self._directions(self.w_star)

    @cached_property
    def g(self) -> tuple[Rounded, Rounded]:
        return self.response(self.z)

    def response(self, z: Rounded) -> tuple[Rounded, Rounded]:
        """What adding z to w adds to the two updates, which are affine in w."""
        slow, fast = self.domain.model.directions(self.o, self.theta, imaginary(z.value))
        discount = self.domain.model.chain.discount[self.o, None]
        return Rounded(slow.imag, discount * self.weight * z.terms), Rounded(fast.imag, z.terms)

    def f_at(self, theta: Floats) -> Floats:
        """f₁ and f₂ at another θ, which may be complex, as [part, point, feature]."""
        model = self.domain.model
        return np.stack(model.directions(self.o, theta, model.w_star(theta)))

    def centred_g2(self, z: Rounded) -> Rounded:
        """g₂ less its mean. The matrix is symmetric, so this is half the gradient of ζ_g2."""
        return self.response(z)[1] + Rounded(z.value @ self.domain.covariance, z.terms)

    @property
    def zeta_f2(self) -> Rounded:
        return self.f[1] @ self.z

    @property
    def zeta_g2(self) -> Rounded:
        return self.centred_g2(self.z) @ self.z

    def slope(self, function: Callable[[Floats], Floats]) -> Floats:
        """The derivative of a function of θ along the direction."""
        return function(self.theta + imaginary(COMPLEX_STEP * unit(self.direction))).imag / COMPLEX_STEP

    @property
    def f2_slope(self) -> Rounded:
        return Rounded(self.slope(self.f_at)[1], self.slope_terms)

    @cached_property
    def step(self) -> "Step":
        return Step(self)

    def _directions(self, w: Rounded) -> tuple[Rounded, Rounded]:
        model = self.domain.model
        terms = self.weight * (model.r_max + 2 * length(self.theta) + w.terms)
        slow, fast = model.directions(self.o, self.theta, w.value)
        return Rounded(slow, terms), Rounded(fast, terms)


class Step:
    """What one step with the first stepsizes changes, per unit of β.

    The iterates before and after are never subtracted: at a stepsize of 1e-30 they are the same floats.
    """

    def __init__(self, start: Probe) -> None:
        self.start, domain = start, start.domain
        slow, fast = start.updates
        if domain.model.projects:
            slow = _projected(start.theta, slow, domain.alpha, domain.radii.theta)
            fast = _projected(start.w, fast, domain.beta, domain.radii.w)
        self.covered: Bools = domain.model.projects | domain.contains(
            start.theta + domain.alpha * slow.value, start.w + domain.beta * fast.value
        )
        self._slow, self._ratio = slow, domain.stepsize_ratio
        self.drift = self._change(domain.model.w_star, start.w_star.terms)  # of w*(θ), per unit of α
        self.z = fast - self.drift * self._ratio
        self._middle_z = start.z + self.z * (domain.beta / 2)

    @property
    def zeta_f2(self) -> Rounded:
        start = self.start
        f2 = self._change(lambda theta: start.f_at(theta)[1], start.f[1].terms) * self._ratio
        return f2 @ self._middle_z + (start.f[1] + f2 * (start.domain.beta / 2)) @ self.z

    @property
    def zeta_g2(self) -> Rounded:
        return self.start.centred_g2(self._middle_z) @ self.z * 2

    def within_balls(self, change: Rounded) -> Rounded:
        """The size of a change, or NaN where the step leaves a ball."""
        return abs(change) * np.where(self.covered, 1, np.nan)

    def _change(self, function: Callable[[Floats], Floats], terms: Floats | float) -> Rounded:
        start, slow, alpha = self.start, self._slow, self.start.domain.alpha
        middle = replace(start, theta=start.theta + alpha / 2 * slow.value, direction=slow.value)
        short = Rounded(middle.slope(function) * length(slow.value), middle.slope_terms * slow.terms)
        curved = start.domain.bend * alpha * length(slow.value) > STRAIGHT
        if not curved.any():
            return short
        long = (function(start.theta + alpha * slow.value) - function(start.theta)) / alpha
        return Rounded(np.where(curved, long, short.value), short.terms + np.where(curved, terms / alpha, 0))


def _projected(x: Floats, update: Rounded, stepsize: float, radius: float) -> Rounded:
    """(Π(x + stepsize·update) − x)/stepsize, arranged so that a short step keeps its digits."""
    x, move = x / radius, update.value / radius
    arrival = length(x + stepsize * move)
    room = np.maximum(1 - dot(x, x), 0)
    # (arrival² − 1)/stepsize, divided by arrival + 1
    beyond = dot(move, (2 * x + stepsize * move) / (arrival + 1)) - room / stepsize / (arrival + 1)
    pulled_back = Rounded.of(radius * x * np.maximum(beyond, 0))
    return (update - pulled_back) * (1 / np.maximum(arrival, 1))
