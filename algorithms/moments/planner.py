"""The constant stepsizes that bring the exact error below a level soonest, and keep it there.

Larger stepsizes forget the start sooner and end at a higher limit, so the best ones have a limit a little
under the level, or lie somewhat short of instability. That edge is found for a range of ratios β/α, where
each trial is one linear solve, and the search starts from there. It reads each curve coarsely or, where
curves are dear, only guesses it. The winner is read in full, and a guess is kept if that bears it out.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.progress import Progress, silent
from algorithms.moments import cost
from algorithms.moments.cost import arithmetic, require_plan
from algorithms.moments.curve import Moments, exact_error
from algorithms.moments.formulation import Formulation
from algorithms.moments.trials import COARSE, FINE, MOST_OCTAVES, Trials
from algorithms.stepsizes import Polynomial
from algorithms.tuning.goal import Goal, StepsizePlan, floor_above, settled_value
from algorithms.tuning.search import Family, Point, largest_stepsize, moved, search
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

SEARCH_SECONDS = 4.0  # by the cost formula; the search stops there, once it has had its fewest curves
FEWEST_CURVES, MOST_CURVES = 40, 320
DEAR_UNKNOWNS = 200  # from here on, guesses are tried first
MOST_GUESSES, GUESS_TOLERANCE = 32, 0.1  # the second is for the logarithm of the steps
MOST_VERIFIED, TIE = 4, 4e-4  # the second is for the logarithm of the steps
FACTORS = (1.5, 1.2, 1.08, 1.03, 1.01)
RATIOS, STEEP_RATIOS = 4.0 ** np.arange(-3, 5), 4.0 ** np.arange(5, 13)  # β/α; the second if none is stable
AIMED_SHARE, HIGH_SHARE = 0.85, 0.92  # of the level, for the limit of a start
UNFELT = 1e-3  # of the level, for an envelope, which overstates rounding a hundredfold
BARELY_BELOW = 1 - 1e-9  # a limit nearer to the level than this cannot be told from it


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
    for name, value in {"alpha": alpha, "beta": beta}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be positive and finite, but is {value}.")
    goal, system = Goal(quantity, error), Run(model, Polynomial(0, 0), 0).system
    if beta is not None and system.blocks == 1:
        raise InputError(f"{model.title} has no w, so it takes no beta.")
    size, family = cost.Size.of(system), Family.of(model, Polynomial(alpha or 0, beta or 0))
    require_plan(size, searching=bool(family.free))
    if ruled_out := floor_above(system, goal):
        return StepsizePlan(None, alpha, beta, floor=ruled_out[0], reason=ruled_out[1])
    with arithmetic():
        scores = _Scores(Trials(Formulation.of(model, [quantity])), family, goal, progress or silent)
        plan = scores.guessed_plan() if size.unknowns >= DEAR_UNKNOWNS and family.free else None
        plan = plan or scores.read_plan() or scores.refusal()
    scores.progress(100, 100)
    return plan


@dataclass(eq=False)
class _Scores:
    """A score is log(1 + steps), and then the limit of a point out of reach, which leads the search back."""

    trials: Trials
    family: Family
    goal: Goal
    progress: Progress
    limits: dict[Point, float] = field(default_factory=dict)
    scores: dict[Point, tuple[float, float]] = field(default_factory=dict)
    seconds: float = 0.0
    is_too_fine: bool = False

    def guessed_plan(self) -> StepsizePlan | None:
        self._explore(RATIOS[1::2], guessing=True)
        point, (guess, _) = min(self.scores.items(), key=lambda each: each[1])
        self.scores = {}
        plan = self._verified(point) if 0 < guess < math.inf else None
        return plan if plan and abs(math.log1p(plan.steps or 0) - guess) < GUESS_TOLERANCE else None

    def read_plan(self) -> StepsizePlan | None:
        """A coarse reading can miss a narrow bump, so the best points are read again until none can win."""
        self._explore(RATIOS, guessing=False)
        plans = list[StepsizePlan]()
        for point in sorted(self.scores, key=self.scores.__getitem__)[:MOST_VERIFIED]:
            to_beat = min((math.log1p(plan.steps or 0) - 0.01 for plan in plans), default=math.inf)
            if self.scores[point][0] < to_beat and (plan := self._verified(point)):
                plans.append(plan)
        return min(plans, key=lambda plan: plan.steps or 0, default=None)

    def refusal(self) -> StepsizePlan:
        family, level, best = self.family, self.goal.level, min(self.limits, key=self._limit)
        lowest, sure = self._limit(best), self._exact(best, 0).limit_envelopes.get(self.goal.quantity)
        tried = " and ".join(filter(None, [family.in_words(), "the stepsizes tried" * bool(family.free)]))
        plan = self.goal.verdict(lowest, tried, is_given=not family.free)
        if self.is_too_fine or (sure and sure.is_rounding and sure.lower <= level <= sure.upper):
            plan = StepsizePlan(reason=self.goal.too_fine)
        elif lowest < level * BARELY_BELOW:
            reason = f"With {tried}, the error needs more than {cost.MAX_STEPS:.0e} steps to settle."
            plan = StepsizePlan(limit=lowest, reason=reason)
        return replace(plan, **family.stepsizes())

    def _explore(self, ratios: np.ndarray, guessing: bool) -> None:
        """From each start, best first, while the budget lasts: an oscillating curve has many valleys."""
        score, starts = partial(self._scored, guessing=guessing), self._starts(ratios)
        for rank, (start, (steps, _)) in enumerate(search(score, starts, factors=()).items()):
            if rank == 0 or steps < min(self.scores.values())[0] + math.log(2.5):
                search(score, [start], FACTORS)

    def _starts(self, ratios: np.ndarray) -> list[Point]:
        family, model = self.family, self.trials.formulation.model
        top, settled = 2 * largest_stepsize(model), settled_value(model.system, self.goal.quantity)
        base = settled if settled < self.goal.level else 0.0  # small stepsizes add to this in proportion
        if len(family.free) < 2:
            # Along one stepsize the limit need not be monotone, so a coarse grid joins the edge.
            lowest = min(top, *filter(None, family.stepsizes().values()), math.inf) / 1e4
            sizes = [*np.geomspace(top, lowest, 16), lowest * 1e-4]
            return sorted({self._edge(family.point(top), base), *map(family.point, sizes)})
        # At this β/α, w stays put while θ reaches the level. TDC is then TD(0), which can be the fastest.
        start = max(model.starting_value(self.goal.quantity), self.goal.level)
        still = 1e-3 * math.sqrt((self.goal.level - base) / start)
        starts = [self._edge(family.point(top, ratio), base) for ratio in (still, *ratios)]
        if all(math.isinf(self._limit(start)) for start in starts):
            return [self._edge(family.point(top, ratio), base) for ratio in STEEP_RATIOS]
        return starts

    def _edge(self, point: Point, base: float) -> Point:
        """Shrink the point until its limit is a little under the level."""
        for trial in range(24):
            share = (self._limit(point) - base) / (self.goal.level - base)
            if share <= HIGH_SHARE:
                break
            # The limit is about proportional to small stepsizes, but has a pole at instability.
            is_near_pole = math.isinf(share) or trial < 4
            point = moved(point, 0.5 ** (1 + trial // 8) if is_near_pole else max(AIMED_SHARE / share, 1e-3))
        return point

    def _limit(self, point: Point) -> float:
        if point not in self.limits:
            self.limits[point] = float(self.trials.long_run(self.family.at(point)).limits[0])
            self.seconds += self.trials.size.seconds_per_matrix
        return self.limits[point]

    def _scored(self, points: list[Point], guessing: bool) -> Iterator[tuple[float, float]]:
        for point in points:
            count = len(self.scores)
            done = max(count / MOST_CURVES, min(count / FEWEST_CURVES, self.seconds / SEARCH_SECONDS))
            if (done := count / MOST_GUESSES if guessing else done) >= 1:
                return
            self.progress(int(100 * done), 100)
            if point not in self.scores:
                # Tiny gains are ties, or a β that plays no part would shrink for ever.
                steps = TIE * float(np.round(math.log1p(self._steps(point, guessing)) / TIE))
                self.scores[point] = steps, self._limit(point) if math.isinf(steps) else 0
            yield self.scores[point]

    def _steps(self, point: Point, guessing: bool) -> float:
        schedule, level, limit = self.family.at(point), self.goal.level, self._limit(point)
        if limit >= level * BARELY_BELOW:
            return math.inf
        if guessing:
            return self.trials.guessed_hitting_time(schedule, level - limit)
        found = self.trials.hitting_time(schedule, level, COARSE)
        self.seconds += (found.octaves if found else MOST_OCTAVES) * self.trials.size.seconds_per_squaring
        return found.crossing if found else math.inf

    def _verified(self, point: Point) -> StepsizePlan | None:
        """`exact_error` repeats the reading. If its envelope is wide, the level is lowered by that."""
        quantity, level, allowed = self.goal.quantity, self.goal.level, self.goal.level * (1 + UNFELT)
        for _ in range(2):
            if not (found := self.trials.hitting_time(self.family.at(point), level, FINE)):
                return None
            exact = self._exact(point, found.steps)
            if not exact.limits:
                self.trials.formulation.require_accurate(math.inf, "the limit of the error")
            (error,), (upper,) = exact.curves[quantity].tolist(), exact.envelopes[quantity].upper
            highest = max(upper, exact.limit_envelopes[quantity].upper)
            if highest <= allowed and error * BARELY_BELOW <= self.goal.level:
                stepsizes = self.family.stepsizes(point)
                return StepsizePlan(found.steps, **stepsizes, error=error, limit=exact.limits[quantity])
            if (level := level - 1.5 * abs(upper - found.error)) <= max(self._limit(point), level / 2):
                break
        self.is_too_fine = True
        return None

    def _exact(self, point: Point, steps: int) -> Moments:
        return exact_error(self.trials.formulation.model, self.family.at(point), steps, marks=[])
