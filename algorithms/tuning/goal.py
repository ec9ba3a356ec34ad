"""What a plan must reach, what a sample of runs says of that, and the floor that rules it out.

Of n independent runs, the number below the p-quantile is binomial. So the k-th smallest run is at or above
that quantile with probability P(Binomial(n, p) < k) or more, whatever the law of the error. No sample bounds
the mean of an unbounded error, since runs too rare to be met can carry it. Samples are [step, run].
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.numbers import below, text
from algorithms.stepsizes import Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.system import LinearSystem

CERTAINTY = 0.95  # with which fresh runs confirm a plan
USUAL_SHARE = 0.95  # of the runs, where their mean cannot be confirmed
LARGEST_SHARE = 0.999
LARGEST_SCREENED = 400  # the length of e, beyond which eigenvalues cost more than a simulation


@dataclass(frozen=True)
class Goal:
    """The mean of a quantity, or else that `share` of the runs, must be at or below the level."""

    quantity: str
    level: float
    share: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.level < math.inf:
            raise InputError(f"error must be positive and finite, but is {self.level}.")
        if self.share is not None and not 0 < self.share <= LARGEST_SHARE:
            raise InputError(f"confidence must be above 0 and at most {LARGEST_SHARE}, not {self.share}.")

    @property
    def too_fine(self) -> str:
        return f"{text(self.level)} is at the level of float64's rounding, where no plan can be confirmed."

    def verdict(self, limit: float, stepsizes: str, is_given: bool) -> "StepsizePlan":
        """On a limit above the level. Only given stepsizes put that out of reach: a search may miss."""
        if math.isinf(limit):
            return StepsizePlan(reason=f"With {stepsizes}, the iteration is not stable in mean square.")
        so = f", so {self.level:g} is out of reach" if is_given else " or more, so no plan was found"
        reason = f"With {stepsizes}, the error settles at {limit:.4g}{so}."
        return StepsizePlan(limit=limit, reason=reason, floor=limit if is_given else None)

    def first_for_good(self, curve: Floats) -> int:
        """The index from which a curve is at or below the level. It is past the end if that is above."""
        return int(np.flatnonzero(~(curve <= self.level)).max(initial=-1)) + 1

    def crossing(self, steps: Floats | list[int], curve: Floats) -> float:
        """Where it comes down for good, between two of its steps, or inf."""
        after = self.first_for_good(curve)
        if after in (0, len(curve)):
            return math.inf if after else steps[0]
        share = (curve[after - 1] - self.level) / (curve[after - 1] - curve[after])
        return float(steps[after - 1] + share * (steps[after] - steps[after - 1]))


@dataclass(frozen=True)
class StepsizePlan:
    """From `steps` on, the error stays at or below the one asked for. `error` is its value at `steps`.

    `limit` is where it ends, if that is known. Without w, `beta` is None.

    Without a plan `steps` and `error` are None, `reason` says why, and a stepsize is None unless given.
    `floor` is then a value that the error cannot stay below, if one is known, and `limit` the lowest one met.
    """

    steps: int | None = None
    alpha: float | None = None
    beta: float | None = None
    error: float | None = None
    limit: float | None = None
    reason: str | None = None
    floor: float | None = None


def quantile(values: Floats, share: float) -> Floats:
    """At each step, the least value that this share of the runs do not exceed."""
    return np.quantile(values, share, axis=1, method="inverted_cdf") if len(values) else np.zeros(0)


def confident_rank(runs: int, share: float, risk: float) -> int:
    """The least k for which the k-th smallest run is below the quantile with probability `risk` at most.

    It is `runs` + 1 if they are too few.
    """
    return int(np.searchsorted(special.bdtr(np.arange(runs + 1), runs, share), 1 - risk)) + 1


def quantile_bound(values: Floats, share: float, risk: float) -> Floats:
    """At each step, it is below the true quantile with probability `risk` at most."""
    rank = confident_rank(values.shape[1], share, risk)
    return np.sort(values)[:, rank - 1] if rank <= values.shape[1] else np.full(len(values), np.inf)


def floor_above(system: LinearSystem, goal: Goal, vanishing: bool = False) -> tuple[float, str] | None:
    """A value above the goal that the error cannot stay below, and a sentence that says so.

    The value at the fixed point is one only under stepsizes that are `vanishing`. Others scatter the runs
    about it, and Markov noise moves even their mean, which may bring either nearer to the best fit.
    """
    readout, verdict = system.readout(goal.quantity), f"so {text(goal.level)} is out of reach."
    noun = goal.quantity.upper() if goal.quantity.startswith("ms") else "error"
    sure, offset = (math.sqrt(goal.level) + rounding_of(system, goal.quantity, 1e-9)) ** 2, readout[:, -1]
    if offset @ offset > sure:
        columns = readout[:, :-1] / np.maximum(np.linalg.norm(readout[:, :-1], axis=0), np.finfo(float).tiny)
        if (least := float(np.sum((columns @ np.linalg.lstsq(columns, offset)[0] - offset) ** 2))) > sure:
            shown = below(least * (1 + 1e-12))
            return least, f"No θ gives an {noun} below {shown} with these features, {verdict}"
    if vanishing and (settled := settled_value(system, goal.quantity)) > sure:
        return settled, f"As the stepsizes vanish, the {noun} settles at {text(settled)} at best, {verdict}"
    return None


def rounding_of(system: LinearSystem, quantity: str, relative: float) -> float:
    """How far the quantity's square root can move, if θ* is off by this share of each entry."""
    terms = np.abs(system.readout(quantity)[:, :-1]) @ np.abs(system.centre).ravel()
    return relative * float(np.linalg.norm(terms))


def settled_value(system: LinearSystem, quantity: str) -> float:
    """The quantity where the mean update has its fixed point."""
    field, drift = system.mean_field[:-1, :-1], system.mean_field[:-1, -1]
    # Most algorithms settle at θ*, and an ill-conditioned solve would magnify the rounding of their drift.
    terms = np.abs(system.centre).max() + np.abs(system.chain.reward).max()
    point = 0 * drift if np.abs(drift).max() <= 1e-10 * terms else np.linalg.lstsq(field, -drift)[0]
    return float(np.sum((system.readout(quantity) @ np.append(point, 1)) ** 2))


def mean_diverges(model: Algorithm, schedule: Schedule, after: float) -> bool:
    """Whether the mean update leads away from θ* at a ratio β/α that the schedule has after this step."""
    if not model.system or model.system.size > LARGEST_SCREENED or schedule.alpha_decay > 1:
        return False
    alphas, betas = schedule.at(np.array([min(after, 1e30), 1e30]))
    low, high = sorted(np.clip(betas / alphas, 1e-9, 1e6)) if "w" in model.blocks else (1, 1)
    ratios = {low, high, *(4.0**k for k in range(-10, 10) if low < 4.0**k < high)}
    return any(model.remembered(_has_growing_direction, float(f"{ratio:.2g}")) for ratio in ratios)


def _has_growing_direction(model: LinearAlgorithm, ratio: float) -> bool:
    field = (model.system.stepsizes(1, ratio)[:, None] * model.system.mean_field)[:-1, :-1]
    return bool(np.linalg.eigvals(field).real.max() > 1e-12 * np.abs(field).max())
