"""The constant stepsizes that bring the exact error below a level soonest, and keep it there.

Larger stepsizes forget the start sooner and end at a higher limit, so the best ones have a limit a little
under the level, or lie somewhat short of instability. The search finds that edge for a range of ratios β/α,
where each trial is one linear solve, and polishes the best few by the simplex method of Nelder and Mead.
It is a local search: the plan is verified, but a shorter one may exist.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from algorithms.arrays import Floats
from algorithms.errors import InputError, LimitError
from algorithms.moments import cost
from algorithms.moments.arithmetic import arithmetic_for
from algorithms.moments.limit import find_limit
from algorithms.moments.links import first_offset
from algorithms.moments.recursion import Recursion
from algorithms.moments.settling import GLANCE, MOST_OCTAVES, THOROUGH, Scrutiny, Settling, settling
from algorithms.progress import Progress, silent
from algorithms.stepsizes import rounded
from algorithms.tdc import TDC

MAX_SEARCH_UNKNOWNS = 1_500
MAX_GIVEN_UNKNOWNS = 3_200  # with both stepsizes given; some thirty powers of L are held at once
SEARCH_SECONDS = 5.0  # by the cost formula; the search stops there, once it has had its fewest glances
FEWEST_GLANCES, MOST_GLANCES = 40, 400
MOST_DIPS, MOST_VERIFIED = 3, 4
RATIOS = 4.0 ** np.arange(-3, 5)  # β/α
STEEP_RATIOS = 4.0 ** np.arange(5, 13)  # for when none of those is stable
LOW_SHARE, AIMED_SHARE, HIGH_SHARE = 0.6, 0.85, 0.92  # of the level, for the limit of a first guess
BARELY_BELOW = 1 - 1e-9  # a limit nearer to the level than this cannot be told from it
SMALLEST_ALPHA = 1e-30
# Scores of pairs that fail. They exceed the logarithm of any number of steps.
OUT_OF_REACH, UNSTABLE = 1e3, 1e4

Pair = tuple[float, float]


@dataclass(frozen=True)
class Plan:
    """From `steps` on, the error stays at or below the one asked for. `error` is its value at `steps`.

    Without a plan `steps` and `error` are None, `reason` says why, and a stepsize is None unless given.
    `limit` is then the lowest one met, if any stepsizes were stable.
    """

    steps: int | None
    alpha: float | None
    beta: float | None
    error: float | None
    limit: float | None
    reason: str | None = None


def best_plan(
    model: TDC,
    error: float,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    progress: Progress | None = None,
) -> Plan:
    """The fewest steps found after which E‖θ − θ*‖² stays at or below `error`. A given stepsize is kept."""
    for name, value in {"error": error, "alpha": alpha, "beta": beta}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be positive and finite, but is {value}.")
    most = MAX_SEARCH_UNKNOWNS if alpha is None or beta is None else MAX_GIVEN_UNKNOWNS
    if cost.unknowns(model) > most:
        raise LimitError(
            f"Planning by the exact error is too costly: {cost.describe_size(model)}, where the limit is "
            f"{most:,}. `simulate` estimates the error of given stepsizes."
        )
    with arithmetic_for(model):
        search = _Search(model, error, alpha, beta, progress or silent)
        search.explore()
        plan = search.verified_plan()
    search.progress(100, 100)
    return plan


def largest_useful_stepsize(model: TDC) -> float:
    """Twice the β at which w overshoots in a typical state, in the user's coordinates."""
    return 4 / float(-np.trace(model.C)) / model.scale**2


class _Search:
    """Stepsizes and errors are the user's here, so that the rounded stepsizes are the ones tried."""

    def __init__(
        self, model: TDC, level: float, alpha: float | None, beta: float | None, progress: Progress
    ) -> None:
        self.recursion, self.level, self.progress = Recursion(model), level, progress
        self.alpha, self.beta = alpha, beta
        self.free = np.array([alpha is None, beta is None])
        self.factor, self.top = model.scale**2, largest_useful_stepsize(model)
        # At this β/α, w stays put while θ reaches the level. TDC is then TD(0), which can be the fastest.
        distance = float(np.linalg.norm(first_offset(model))) / model.scale
        self.least_ratio = 1e-3 * math.sqrt(level) / max(distance, math.sqrt(level))
        self.limits: dict[Pair, float] = {}
        self.scores: dict[Pair, float] = {}
        self.glances, self.seconds = 0, 0.0

    def explore(self) -> None:
        guesses = self._first_guesses()
        scores = [math.inf, *map(self._score, guesses), math.inf]
        dips = [guess for k, guess in enumerate(guesses) if scores[k] > scores[k + 1] <= scores[k + 2]]
        for guess in sorted(dips, key=self._score)[:MOST_DIPS]:
            if self._score(guess) < min(self.scores.values()) + math.log(2):
                self._polish(guess)
        # A simplex can collapse against the edge, or a step in the score, short of the best.
        self._polish(min(self.scores, key=self._score))
        # An oscillating curve has narrow valleys, which any trials that are left go to finding.
        for guess in sorted(guesses, key=self._score):
            self._polish(guess)

    def verified_plan(self) -> Plan:
        """A glance can miss a narrow bump, so the best pairs are read again until none can do better."""
        best: tuple[Settling, Pair] | None = None
        for pair in sorted(self.scores, key=self._score)[:MOST_VERIFIED]:
            to_beat = math.log1p(best[0].crossing) - 1e-9 if best else OUT_OF_REACH
            if self._score(pair) >= to_beat:
                break
            found = self._settling(pair, THOROUGH)
            if found and (best is None or found.crossing < best[0].crossing):
                best = found, pair
        if best is None:
            return self._refusal()
        found, pair = best
        return Plan(found.steps, *pair, found.error / self.factor, self._limit(pair))

    def _first_guesses(self) -> list[Pair]:
        if self.free.all():
            ratios = (self.least_ratio, *RATIOS)
            guesses = [self._edge(self.top / max(1, ratio), self.top * min(1, ratio)) for ratio in ratios]
            if all(math.isinf(self._limit(guess)) for guess in guesses):
                guesses = [self._edge(self.top / ratio, self.top) for ratio in STEEP_RATIOS]
            return guesses
        edge = self._edge(self.top, self.top)
        if not self.free.any():
            return [edge]
        # Along one stepsize alone the limit need not be monotone, so a coarse grid joins the edge.
        lowest = min(self.top, self.alpha or self.beta or self.top) / 1e4
        grid = np.geomspace(self.top, lowest, 16)
        still = [self._pair(0, 0)] if self.alpha else []
        return sorted({edge, *still, *(self._pair(stepsize, stepsize) for stepsize in grid)})

    def _edge(self, alpha: float, beta: float) -> Pair:
        """Shrink the free stepsizes together until the limit is a little under the level."""

        def limit_at(size: float) -> float:
            return self._limit(self._pair(alpha * size, beta * size))

        size = too_large = 1.0
        for trial in range(24):
            if (limit := limit_at(size)) <= HIGH_SHARE * self.level:
                break
            # The limit is about proportional to small stepsizes, but has a pole at instability.
            if math.isinf(limit) or size > 1 / 16:
                too_large, size = size, size / 2 ** (1 + trial // 8)
            else:
                too_large, size = size, size * max(AIMED_SHARE * self.level / limit, 1e-3)
        for _ in range(5):
            if limit_at(size) >= LOW_SHARE * self.level or math.isinf(limit_at(too_large)):
                break
            middle = math.sqrt(size * too_large)
            if limit_at(middle) < HIGH_SHARE * self.level:
                size = middle
            else:
                too_large = middle
        return self._pair(alpha * size, beta * size)

    @property
    def _share_done(self) -> float:
        return max(
            self.glances / MOST_GLANCES, min(self.glances / FEWEST_GLANCES, self.seconds / SEARCH_SECONDS)
        )

    @property
    def _finished(self) -> bool:
        return not self.free.any() or self._share_done >= 1 or min(self.scores.values()) == 0

    def _polish(self, guess: Pair) -> None:
        if self._finished or self._score(guess) == UNSTABLE:
            return

        def score(logs: Floats) -> float:
            stepsizes = np.array(guess)
            stepsizes[self.free] = np.exp(logs)
            return self._score(self._pair(*stepsizes))

        def stop_when_spent(_: Floats) -> None:
            if self._finished:
                raise StopIteration

        start = np.log(guess)[self.free]
        moves = np.array([[0, 0], [-0.25, -0.25], [-0.2, 0.5]] if self.free.all() else [[0], [-0.3]])
        options = {"initial_simplex": start + moves, "xatol": 0.02, "fatol": 2e-3, "maxfev": 150}
        optimize.minimize(score, start, method="Nelder-Mead", callback=stop_when_spent, options=options)

    def _pair(self, alpha: float, beta: float) -> Pair:
        """The given stepsizes, and the free ones to three digits."""
        alpha = self.alpha or rounded(max(alpha, SMALLEST_ALPHA))
        return alpha, self.beta or rounded(max(beta, self.least_ratio * alpha))

    def _limit(self, pair: Pair) -> float:
        if pair not in self.limits:
            limit = find_limit(self.recursion, pair[0] * self.factor, pair[1] * self.factor)
            self.limits[pair] = limit.error / self.factor if limit else math.inf
            self.seconds += cost.seconds_per_matrix(self.recursion.model)
            self.progress(min(int(100 * self._share_done), 99), 100)
        return self.limits[pair]

    def _score(self, pair: Pair) -> float:
        """log(1 + steps). A pair out of reach scores by its limit, which leads the simplex back."""
        if pair not in self.scores:
            limit = self._limit(pair)
            if limit >= self.level * BARELY_BELOW:
                self.scores[pair] = min(OUT_OF_REACH + 1 + math.log(limit) - math.log(self.level), UNSTABLE)
            else:
                found = self._settling(pair, GLANCE)
                self.scores[pair] = math.log1p(found.crossing) if found else OUT_OF_REACH
                self.glances += 1
                octaves = found.octaves if found else MOST_OCTAVES
                self.seconds += octaves * cost.seconds_per_squaring(self.recursion.model)
        return self.scores[pair]

    def _settling(self, pair: Pair, scrutiny: Scrutiny) -> Settling | None:
        alpha, beta = (stepsize * self.factor for stepsize in pair)
        return settling(self.recursion, alpha, beta, self.level * self.factor, scrutiny)

    def _refusal(self) -> Plan:
        lowest = min(self.limits.values())
        given = " and ".join(
            f"{name} = {value:g}" for name, value in (("alpha", self.alpha), ("beta", self.beta)) if value
        )
        setting = f"With {given}" if given else "With the stepsizes tried"
        if given and self.free.any():
            setting += f" and every {'beta' if self.alpha else 'alpha'} tried"
        if math.isinf(lowest):
            reason = f"{setting}, the iteration is not stable in mean square."
        elif lowest >= self.level * BARELY_BELOW:
            settles = "no lower than" if self.free.any() else "at"
            reason = (
                f"{setting}, the error settles {settles} {lowest:.4g}, so {self.level:g} is out of reach."
            )
        else:
            reason = f"{setting}, the error needs more than {cost.MAX_STEPS:.0e} steps to settle."
        return Plan(None, self.alpha, self.beta, None, None if math.isinf(lowest) else lowest, reason)
