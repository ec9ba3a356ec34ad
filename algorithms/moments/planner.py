"""The constant stepsizes that bring the exact error below a level soonest, and keep it there.

Larger stepsizes forget the start sooner and end at a higher limit, so the best ones have a limit a little
under the level, or lie somewhat short of instability. The search finds that edge for a range of ratios β/α,
where each trial is one linear solve, and polishes the best few by the simplex method of Nelder and Mead.
It is a local search: the plan is verified, but a shorter one may exist.

Where curves are dear, it first searches on guessed hitting times. That plan is kept if the exact error
bears the guess out.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.progress import Progress, silent
from algorithms.moments import cost
from algorithms.moments.cost import arithmetic_for, require_plan
from algorithms.moments.formulation import Formulation
from algorithms.moments.hitting_guess import guessed_hitting_time
from algorithms.moments.hitting_time import COARSE, FINE, MOST_OCTAVES, HittingTime
from algorithms.moments.trials import Pair, Trials
from algorithms.stepsizes import Polynomial, rounded
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

SEARCH_SECONDS = 5.0  # by the cost formula; the search stops there, once it has had its fewest curves
FEWEST_CURVES, MOST_CURVES = 40, 400
DEAR_UNKNOWNS = 200  # from here on, guesses are tried first
MOST_GUESSES, GUESS_TOLERANCE = 32, 0.1  # the second is for the logarithm of the steps
MOST_DIPS, MOST_VERIFIED = 3, 4
RATIOS = 4.0 ** np.arange(-3, 5)  # β/α
STEEP_RATIOS = 4.0 ** np.arange(5, 13)  # for when none of those is stable
LOW_SHARE, AIMED_SHARE, HIGH_SHARE = 0.6, 0.85, 0.92  # of the level, for the limit of a first guess
BARELY_BELOW = 1 - 1e-9  # a limit nearer to the level than this cannot be told from it
SMALLEST_ALPHA = 1e-30
# Scores of pairs that fail. They exceed the logarithm of any number of steps.
OUT_OF_REACH, UNSTABLE = 1e3, 1e4


@dataclass(frozen=True)
class StepsizePlan:
    """From `steps` on, the error stays at or below the one asked for. `error` is its value at `steps`.

    Without a plan `steps` and `error` are None, `reason` says why, and a stepsize is None unless given.
    `limit` is then the lowest one met, if any stepsizes were stable. Without w, `beta` is None.
    """

    steps: int | None
    alpha: float | None
    beta: float | None
    error: float | None
    limit: float | None
    reason: str | None = None


def best_plan(
    model: LinearAlgorithm,
    error: float,
    *,
    quantity: str = "error",
    alpha: float | None = None,
    beta: float | None = None,
    progress: Progress | None = None,
) -> StepsizePlan:
    """Find constant stepsizes, and the fewest steps after which the exact error stays at or below a goal.

    Parameters
    ----------
    model : LinearAlgorithm
        The algorithm on its problem.
    error : float
        The goal.
    quantity : str
        One of `model.quantities`.
    alpha, beta : float, optional
        A stepsize that is given is kept.
    progress : callable, optional
        It is called with the work done and the work in all.

    Returns
    -------
    StepsizePlan
        The plan, or the reason that there is none.

    Examples
    --------
    >>> from algorithms import TD, from_arrays
    >>> best_plan(TD(from_arrays([[1]], [1], gamma=0)), 0.02, alpha=0.5).steps
    3
    """
    for name, value in {"error": error, "alpha": alpha, "beta": beta}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be positive and finite, but is {value}.")
    system = Run(model, Polynomial(0, 0), 0).system
    if beta is not None and system.blocks == 1:
        raise InputError(f"{model.title} has no w, so it takes no beta.")
    size = cost.Size.of(system)
    require_plan(size, searching=None in (alpha, beta)[: system.blocks])
    system.readout(quantity)
    with arithmetic_for(size):
        trials = Trials(Formulation.of(model, [quantity]))
        if (least := trials.least_value) > error:
            reason = f"No θ gives an {quantity} below {least:.4g}, so {error:g} is out of reach."
            return StepsizePlan(None, alpha, beta, None, None, reason)
        search = _Search(trials, error, alpha, beta, progress or silent)
        plan = None
        if size.unknowns >= DEAR_UNKNOWNS and search.free.any():
            plan = _Guessing(trials, error, alpha, beta, search.progress).plan_borne_out()
        if plan is None:
            search.explore()
            plan = search.verified_plan()
    search.progress(100, 100)
    return plan


class _Search:
    """Stepsizes are the user's here, so that the rounded stepsizes are the ones tried."""

    ratios, most_verified = RATIOS, MOST_VERIFIED

    def __init__(
        self, trials: Trials, level: float, alpha: float | None, beta: float | None, progress: Progress
    ) -> None:
        self.trials, self.level, self.progress = trials, level, progress
        self.alpha, self.beta, self.size = alpha, beta, cost.Size.of(trials.formulation.system)
        self.free, self.top = np.array([alpha is None, beta is None and trials.has_w]), trials.largest_useful
        # Small stepsizes add to this in proportion.
        self.base = trials.settled_value if trials.settled_value < level else 0.0
        # At this β/α, w stays put while θ reaches the level. TDC is then TD(0), which can be the fastest.
        start = float(np.sum((trials.readout @ trials.formulation.transitions.first) ** 2))
        self.least_ratio = 1e-3 * math.sqrt((level - self.base) / max(start, level))
        self.limits: dict[Pair, float] = {}
        self.scores: dict[Pair, float] = {}
        self.curves, self.seconds = 0, 0.0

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

    def verified_plan(self) -> StepsizePlan:
        """A coarse reading can miss a narrow bump, so the best pairs are read again until none can win."""
        best: tuple[HittingTime, Pair] | None = None
        for pair in sorted(self.scores, key=self._score)[: self.most_verified]:
            to_beat = math.log1p(best[0].crossing) - 1e-9 if best else OUT_OF_REACH
            if self._score(pair) >= to_beat:
                break
            found = self.trials.hitting_time(pair, self.level, FINE)
            if found and (best is None or found.crossing < best[0].crossing):
                best = found, pair
        if best is None:
            if self.trials.formulation.is_ill_conditioned:
                for pair in self.limits:
                    self.trials.require_sure_verdict(pair, self.trials.long_run(pair))
                lowest = min(self.limits, key=self._limit)
                self.trials.require_accurate_limit(lowest, self.trials.long_run(lowest))
            return self._refusal()
        found, pair = best
        self.trials.require_accurate_limit(pair, self.trials.long_run(pair))
        again = self.trials.error_at(pair, found.steps)
        self.trials.require_accurate_error(pair, found.steps, again)
        self.trials.formulation.require_accurate(abs(again - found.error) / self.level, "the planned error")
        beta = pair[1] if self.trials.has_w else None
        return StepsizePlan(found.steps, pair[0], beta, found.error, self._limit(pair))

    def _first_guesses(self) -> list[Pair]:
        if self.free.all():
            ratios = (self.least_ratio, *self.ratios)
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
            """As a share of the room between the base and the level."""
            return (self._limit(self._pair(alpha * size, beta * size)) - self.base) / (self.level - self.base)

        size = too_large = 1.0
        for trial in range(24):
            if (limit := limit_at(size)) <= HIGH_SHARE:
                break
            # The limit is about proportional to small stepsizes, but has a pole at instability.
            if math.isinf(limit) or size > 1 / 16:
                too_large, size = size, size / 2 ** (1 + trial // 8)
            else:
                too_large, size = size, size * max(AIMED_SHARE / limit, 1e-3)
        for _ in range(5):
            if limit_at(size) >= LOW_SHARE or math.isinf(limit_at(too_large)):
                break
            middle = math.sqrt(size * too_large)
            if limit_at(middle) < HIGH_SHARE:
                size = middle
            else:
                too_large = middle
        return self._pair(alpha * size, beta * size)

    @property
    def _share_done(self) -> float:
        return max(self.curves / MOST_CURVES, min(self.curves / FEWEST_CURVES, self.seconds / SEARCH_SECONDS))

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
        if not self.trials.has_w:
            return alpha, alpha
        return alpha, self.beta or rounded(max(beta, self.least_ratio * alpha))

    def _limit(self, pair: Pair) -> float:
        if pair not in self.limits:
            self.limits[pair] = float(self.trials.long_run(pair).limits[0])
            self.seconds += self.size.seconds_per_matrix
            self.progress(min(int(100 * self._share_done), 99), 100)
        return self.limits[pair]

    def _score(self, pair: Pair) -> float:
        """log(1 + steps). A pair out of reach scores by its limit, which leads the simplex back."""
        if pair not in self.scores:
            limit = self._limit(pair)
            if limit >= self.level * BARELY_BELOW:
                self.scores[pair] = min(OUT_OF_REACH + 1 + math.log(limit) - math.log(self.level), UNSTABLE)
            else:
                steps = self._steps(pair)
                self.scores[pair] = OUT_OF_REACH if steps is None else math.log1p(steps)
                self.curves += 1
        return self.scores[pair]

    def _steps(self, pair: Pair) -> float | None:
        found = self.trials.hitting_time(pair, self.level, COARSE)
        self.seconds += (found.octaves if found else MOST_OCTAVES) * self.size.seconds_per_squaring
        return found.crossing if found else None

    def _refusal(self) -> StepsizePlan:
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
        return StepsizePlan(None, self.alpha, self.beta, None, None if math.isinf(lowest) else lowest, reason)


class _Guessing(_Search):
    """A shorter search, in which each trial costs only the solve for its limit."""

    ratios, most_verified = RATIOS[1::2], 1

    def plan_borne_out(self) -> StepsizePlan | None:
        self.explore()
        guess = min(self.scores.values())
        if not 0 < guess < OUT_OF_REACH:
            return None
        plan = self.verified_plan()
        return plan if plan.steps and abs(math.log1p(plan.steps) - guess) < GUESS_TOLERANCE else None

    @property
    def _share_done(self) -> float:
        return len(self.scores) / MOST_GUESSES

    def _steps(self, pair: Pair) -> float | None:
        return guessed_hitting_time(self.trials, pair, self.level - self._limit(pair))
