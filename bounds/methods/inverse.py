"""The inverse questions: at what horizon, and with what stepsizes, does a bound come down to a level?

Every answer is checked by evaluating the bound afresh, on the run that a user would get by typing it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from math import isqrt
from typing import Any

from algorithms.base.numbers import Number, mp, precise
from algorithms.stepsizes import rounded
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run
from bounds.core.assumption import NotApplicableError
from bounds.core.iteration import QUICK_STEPS
from bounds.core.values import Values
from bounds.methods.recipe import Recipe
from bounds.methods.simulation import most_runs_leave
from bounds.methods.theorem import TheoremBound
from bounds.methods.trivial import TrivialBound
from bounds.options import MAX_STEPS

FLOOR_SHARE = 0.95  # of the level, for the limit of the bound; the decaying start gets the rest
RUNGS_PER_DECADE = 20
DECADES = 250
MOST_HALVINGS = 100
DIGITS = 2  # of a stepsize that is proposed
STEP_DIGITS = 3  # of a number of steps


@dataclass(frozen=True)
class Guarantee:
    """Settings under which a theorem's bound is `bound`. What the run does not have is None."""

    theorem: str
    steps: int
    alpha: float
    beta: float | None
    r_theta: float | None
    r_w: float | None
    bound: Number

    @classmethod
    def of(cls, method: TheoremBound, run: Run, bound: Number) -> "Guarantee":
        alpha, beta = run.schedule.first
        r_theta, r_w = (radius if radius < math.inf else None for radius in run.radii)
        return cls(method.theorem.name, run.steps, alpha, beta or None, r_theta, r_w, bound)


@dataclass(frozen=True, eq=False)
class Inversion:
    """A theorem's bound on one quantity, under one choice of the steps and the stepsizes."""

    method: TheoremBound
    model: Algorithm
    recipe: Recipe
    quantity: str

    def but(self, **choices: Any) -> "Inversion":
        return replace(self, recipe=replace(self.recipe, **choices))

    @cached_property
    def run(self) -> Run:
        return self.method.run_of(self.recipe, self.model)

    @cached_property
    def values(self) -> Values:
        return self.method.values(self.run)

    @property
    def is_iterated(self) -> bool:
        return self.method.is_iterated(self.run, self.quantity, self.values)

    @property
    def follows_the_horizon(self) -> bool:
        """Whether the default stepsizes change with the steps."""
        longer = self.but(steps=2 * self.recipe.steps + 2)
        return self._without_radii.schedule.first != longer._without_radii.schedule.first

    @property
    def endless(self) -> "Inversion":
        """With the default radii of a run that is as long as any."""
        return self.but(steps=MAX_STEPS)

    @property
    def is_summarised(self) -> bool:
        return self.summarised.method.theorem is not self.method.theorem

    @property
    def summarised(self) -> "Inversion":
        """A recursion reaches only so far. This is the trial under the theorem that sums it up."""
        choose = self.method.paper.default_theorem
        if not (self.is_iterated and choose):
            return self
        unblocked = self.but(blocks=None)
        return replace(unblocked, method=replace(self.method, theorem=choose(unblocked.recipe.schedule)))

    def bound(self, **choices: Any) -> Number:
        """At these radii. It is infinite where there is none, or where it would take long to iterate."""
        other = self.but(**choices)._without_radii
        values = self.values.given(self.method.analysis(other).numbers("steps", "alpha", "beta"))
        if other.steps > QUICK_STEPS and self.method.is_iterated(self.run, self.quantity, values):
            return mp.inf
        value = self.method.value(self.run, self.quantity, values)
        return mp.inf if value is None else precise(value)

    @property
    def _without_radii(self) -> Run:
        return self.method.prescribed(self.recipe, self.model).run_on(self.model)


Level = Callable[[Inversion], Number]  # it may depend on the radii


def informative_level(method: TheoremBound, run: Run, quantity: str) -> Number:
    """Just under the largest value on the balls, so that a bound capped there does not pass by rounding.

    Where a search has to find that value, a bound must beat what it found. A plain algorithm has no balls,
    and the starting error takes their place.
    """
    trivial = TrivialBound(method.paper)
    if (level := trivial.attained(run, quantity)) is None:
        level = trivial.value(run, quantity)
    return precise(run.starting_error(quantity) if level is None else level) * (1 - 1e-9)


def nearest_informative(trial: Inversion) -> Guarantee | None:
    """A longer run if that is enough, and else smaller stepsizes."""
    recipe = trial.recipe
    if trial.method.theorem.own_schedule:
        return None
    if not recipe.blocks and (found := fewest_steps(trial, _informative, recipe.steps)):
        return found
    trial = trial.summarised
    found = with_best_stepsizes(trial, _informative, start=recipe.steps)
    if found and trial.run.schedule.is_constant:
        return (
            fewest_steps(trial.but(alpha=found.alpha, beta=found.beta), _after_progress, found.steps) or found
        )
    return found


def _informative(trial: Inversion) -> Number:
    return informative_level(trial.method, trial.run, trial.quantity)


def _after_progress(trial: Inversion) -> Number:
    """Informative, and halfway down to the limit: tiny stepsizes must not pass by leaving θ in place."""
    first, last = (trial.bound(steps=each) for each in (_first_step(trial), MAX_STEPS))
    return min(_informative(trial), (first + last) / 2)


def fewest_steps(trial: Inversion, level: Level, start: int = 0) -> Guarantee | None:
    """Default stepsizes and radii follow the horizon, as they do when a user changes --steps."""
    start = max(start, _first_step(trial))
    for attempt in range(8):
        steps = _fewest_at_these_radii(trial, level, start)
        if steps is None and (endless := trial.endless).run.radii != trial.run.radii:
            steps = _fewest_at_these_radii(endless, level, start)
        if steps is None:
            return None
        # The radii at this horizon may spoil the answer. The next search then starts further out.
        trial, start = trial.but(steps=steps), min(steps * 2**attempt, MAX_STEPS)
        if trial.bound() <= level(trial):
            bound = trial.method.value(trial.run, trial.quantity, trial.values)
            return None if most_runs_leave(trial.run) else Guarantee.of(trial.method, trial.run, bound)
    return None


def with_best_stepsizes(
    trial: Inversion, level: Level, *, alpha: float | None = None, beta: float | None = None, start: int = 0
) -> Guarantee | None:
    """The largest constant α whose limit is below the level, at the best β. A given stepsize is kept."""
    if trial.method.theorem.prescribes:
        return fewest_steps(trial.but(alpha=alpha, beta=beta), level, start)
    if not trial.run.schedule.is_constant:
        return fewest_steps(trial, level, start)
    endless, unit = trial.endless, trial.model.scale**-2
    goal = FLOOR_SHARE * level(replace(trial, recipe=replace(trial.recipe, radii=endless.run.radii)))

    def limit(alpha: float, beta: float | None) -> Number:
        return endless.bound(alpha=alpha, beta=beta)

    @cache
    def stepsizes(rung: int) -> tuple[float, float | None]:
        slow = alpha or rounded(unit * 10 ** (-rung / RUNGS_PER_DECADE), DIGITS)
        if beta or "w" not in trial.model.blocks:
            return slow, beta
        fast = _minimiser(partial(limit, slow), min(slow, unit / 4), unit / 2.1)
        if limit(slow, fast) == mp.inf:  # a theorem of one time scale allows only a β near α
            fast = _minimiser(partial(limit, slow), slow / 30, slow * 100)
        return slow, rounded(fast, DIGITS)

    rung = least(lambda rung: limit(*stepsizes(rung)) <= goal, 0, 0 if alpha else RUNGS_PER_DECADE * DECADES)
    if rung is None:
        return None
    slow, fast = stepsizes(rung)
    return fewest_steps(trial.but(alpha=slow, beta=fast), level, start)


def with_own_schedule(trial: Inversion, goal: float) -> tuple[Inversion, Guarantee] | None:
    """For a theorem that chooses its blocks from β/α and an error in θ. The trial has those that it needs.

    The ratio is the one that takes the fewest steps, unless both stepsizes were given.
    """
    own, sheet = trial.method.theorem.own_schedule, trial.method.paper.sheet
    if own is None:
        return None
    alpha = trial.recipe.stepsizes[0]

    def aiming_at(error: float, trial: Inversion) -> Inversion:
        return replace(trial, method=replace(trial.method, goal=error))

    def steps_at(ratio: float) -> Number:
        values = trial.values.given(trial.method.analysis(at(ratio)._without_radii).numbers("alpha", "beta"))
        return mp.inf if trial.method.value(trial.run, "error", values) is None else values[own.steps]

    def at(ratio: float) -> Inversion:
        return trial.but(alpha=alpha, beta=alpha * rounded(ratio, DIGITS + 1))

    if "w" in trial.model.blocks and not (trial.recipe.alpha and trial.recipe.beta):
        try:
            low, high = (float(trial.values[sheet[name]]) for name in ("xi_low", "xi_high"))
        except (KeyError, NotApplicableError):  # no ratio suits it, or it does not say which do
            low, high = 1e-3, 1e3
        trial = at(_minimiser(steps_at, max(low, 1e-9), min(high, 1e9)))
    # Each block halves the bound, so another quantity needs the error in θ to be halved some more times.
    halvings = least(lambda count: aiming_at(goal / 2**count, trial).bound() <= goal, 0, MOST_HALVINGS)
    if halvings is None:
        return None
    trial = aiming_at(goal / 2**halvings, trial)
    bound = trial.method.value(trial.run, trial.quantity, trial.values)
    return trial, Guarantee.of(trial.method, trial.method.scheduled(trial.run), bound)


def _first_step(trial: Inversion) -> int:
    """An average needs an iterate."""
    return 0 if trial.run.average_from is None else trial.run.average_from + 1


def _fewest_at_these_radii(trial: Inversion, level: Level, start: int) -> int | None:
    goal = level(trial)

    def reaches(steps: int) -> bool:
        return trial.bound(steps=steps) <= goal

    # The solver's long strides would pass over the last horizons that a recursion is iterated to.
    if start < QUICK_STEPS and trial.is_iterated:
        return least(reaches, start, QUICK_STEPS) or least(reaches, start, MAX_STEPS)
    return least(reaches, start, MAX_STEPS)


def _minimiser(function: Callable[[float], Number], low: float, high: float) -> float:
    """Golden-section search in the logarithm. It only compares values, which may be beyond float64."""
    share = (math.sqrt(5) - 1) / 2
    near, far = math.log(low), math.log(high)
    inner = near + share * (far - near)
    best = function(math.exp(inner))
    while abs(far - near) > 0.05:
        trial = far + share * (near - far)
        if (value := function(math.exp(trial))) < best:
            far, inner, best = inner, trial, value
        else:
            near, far = far, trial
    return math.exp(inner)


def least(holds: Callable[[int], bool], start: int, limit: int) -> int | None:
    """The first whole number from `start` to `limit` at which the condition holds, to three digits.

    Whatever is returned has been tested, so it is right even where the condition is not monotone; then it
    may not be the first. None means that the condition held at no number tried, `limit` included.
    """
    if holds(start):
        return start
    low, factor = start, 10
    while not holds(high := min(limit, _rounded_up(max(low, 1) * factor))):
        if high >= limit:
            return None
        low, factor = high, min(factor**2, 10**16)
    while low < (middle := _between(low, high)) < high:
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _between(low: int, high: int) -> int:
    """A round number near the geometric mean; `high` if there is none below it."""
    middle = _rounded_up(max(isqrt(low * high), low + 1))
    return middle if middle < high else _rounded_up(low + 1)


def _rounded_up(number: int) -> int:
    unit = 10 ** max(0, len(str(number)) - STEP_DIGITS)
    return -(-number // unit) * unit
