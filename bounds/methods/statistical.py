"""What independent runs guarantee, with a stated confidence, whatever the law of their error.

For 0 ≤ X ≤ F, the product of (F − X_i)/(F − E X) over N runs has mean 1. By Markov's inequality it is below
1/δ with probability 1 − δ, which bounds E X. No sample bounds the mean without such a cap F.
"""

import math
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.numbers import ceiling
from algorithms.simulation import SimulationResult
from algorithms.tuning import goal
from algorithms.updates.run import Run

ROUNDING = 1e-9  # relative: a projected run may lie just outside its ball
SPARE_RUNS = 1.1  # since the mean that they are reckoned from is itself a sample's


@dataclass(frozen=True)
class QuantileBound:
    """With this confidence, at least this share of all runs end at or below `value`."""

    share: float
    confidence: float
    value: float

    @classmethod
    def of(cls, values: Floats, share: float, confidence: float) -> "QuantileBound | None":
        """None if the runs are too few."""
        [value] = goal.quantile_bound(values[None], share, 1 - confidence)
        return cls(share, confidence, float(value)) if value < math.inf else None

    @staticmethod
    def fewest_runs(share: float, confidence: float) -> int:
        return math.ceil(math.log1p(-confidence) / math.log(share))


@dataclass(frozen=True)
class MeanBound:
    """With this confidence, the mean over all runs is at most `value`, since no run can exceed `cap`.

    About `runs_for_twice` runs would bring it within twice the sample's mean. That is None if it is there
    already, or if no number would.
    """

    confidence: float
    value: float
    cap: float
    runs_for_twice: int | None = None

    @classmethod
    def of(cls, values: Floats, cap: float, confidence: float) -> "MeanBound":
        if not values.max() < cap:
            return cls(confidence, cap, cap)
        log_room, log_risk = float(np.log1p(-values / cap).mean()), math.log1p(-confidence)
        value = -cap * math.expm1(log_room + log_risk / len(values)) * (1 + ROUNDING)
        twice = 2 * float(values.mean())
        gap = log_room - math.log1p(-twice / cap) if twice < min(value, cap) else 0.0
        runs = int(ceiling(math.ceil(SPARE_RUNS * -log_risk / gap), 2)) if gap > 1e-15 else None
        return cls(confidence, min(value, cap), cap, runs)


def cap_of(run: Run, quantity: str, found: SimulationResult) -> float | None:
    """A proved upper bound on each run's last value, if the balls give one."""
    model, radii = run.model, np.array(run.radii)
    if run.radii.theta == math.inf:
        return None
    if model.is_linear:
        # No projection has acted on the first iterates.
        if run.steps == 0 or run.average_from == 0:
            radii = np.maximum(radii, np.linalg.norm([model.theta0, model.w0], axis=1) / model.scale)
        cap = model.largest_value(quantity, radii)
    else:
        from bounds.greedy_gq.measure import largest_value  # loads sympy

        cap = largest_value(run, quantity) * found.overshoot.get(quantity, 1)
    return cap * (1 + ROUNDING) if cap < math.inf else None
