"""The exact mean squared error of plain TDC, by the cheaper of stepping and squaring."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats
from algorithms.errors import LimitError
from algorithms.moments import cost
from algorithms.moments.arithmetic import arithmetic_for
from algorithms.moments.leaping import leap_through
from algorithms.moments.limit import find_limit
from algorithms.moments.links import Errors, at_rest
from algorithms.moments.recursion import Recursion
from algorithms.progress import Progress, silent
from algorithms.stepsizes import Schedule, marks_up_to
from algorithms.tdc import TDC


@dataclass(frozen=True, eq=False)
class Moments:
    """At each of `steps`: E‖θ − θ*‖², its two parts, and E‖w − w*(θ)‖², in the user's coordinates.

    `stable` is None unless the stepsizes are constant and the problem is small enough to tell. The limits
    are None unless it is True. `diverged_at` is the first mark at which the moments have left float64, and
    the curves end before it.
    """

    steps: list[int]
    mean: Floats
    squared_bias: Floats
    variance: Floats
    tracking: Floats
    stable: bool | None
    limit: float | None
    tracking_limit: float | None
    diverged_at: int | None
    notes: tuple[str, ...]


def exact_error(
    model: TDC,
    schedule: Schedule,
    steps: int,
    *,
    marks: Iterable[int] | None = None,
    progress: Progress | None = None,
) -> Moments:
    """The error of TDC without projection at the marks and at `steps`, free of sampling noise."""
    marks = marks_up_to(steps, marks)
    if math.isinf(cost.estimated_seconds(model, schedule, steps)):
        raise LimitError(f"{_why_refused(model, schedule, steps)} `simulate` estimates the same error.")
    leaps = cost.leaping_seconds(model, schedule, steps) < cost.stepping_seconds(model, steps)
    schedule, progress, units = schedule.times(model.scale**2), progress or silent, model.scale**-2
    has_limit = schedule.is_constant and cost.unknowns(model) <= cost.MAX_UNKNOWNS

    with arithmetic_for(model):
        recursion = Recursion(model) if has_limit or leaps else None
        if at_rest(model):
            curve = [Errors(0.0, 0.0, 0.0)] * len(marks)
        elif recursion and leaps:
            curve = leap_through(recursion, schedule, marks, progress)
        else:
            from algorithms.moments.stepping import step_through  # loads numba

            curve = step_through(model, schedule, marks, progress)

        stable = limit = None
        if recursion and has_limit:
            (alpha,), (beta,) = schedule.at(np.zeros(1, dtype=np.int64))
            limit = find_limit(recursion, alpha, beta)
            stable = limit is not None

    diverged_at = marks[len(curve)] if len(curve) < len(marks) else None
    squared_bias, variance, tracking = units * np.reshape(curve, (-1, 3)).T
    return Moments(
        steps=marks[: len(curve)],
        mean=squared_bias + variance,
        squared_bias=squared_bias,
        variance=variance,
        tracking=tracking,
        stable=stable,
        limit=units * limit.error if limit else None,
        tracking_limit=units * limit.tracking if limit else None,
        diverged_at=diverged_at,
        notes=tuple(_notes(model, schedule, stable, diverged_at)),
    )


def _notes(model: TDC, schedule: Schedule, stable: bool | None, diverged_at: int | None) -> Iterable[str]:
    if not schedule.is_constant:
        yield "Stability and the limit are found for constant stepsizes only."
    elif stable is None:
        yield (
            f"Stability and the limit are not found: {cost.describe_size(model)}, and they can be solved "
            f"for up to {cost.MAX_UNKNOWNS:,}."
        )
    elif not stable:
        yield (
            "The iteration is not stable in mean square at these stepsizes, so there is no limit. Rare runs "
            "can carry the growth, and a simulation may then miss it."
        )
    elif model.chain.period > 1:
        yield (
            f"The chain has period {model.chain.period}, so the error ends in a cycle, and the limit is that "
            "cycle's maximum."
        )
    if diverged_at is not None:
        yield f"The moments are beyond the range of float64 by step {diverged_at:,}, so the curve ends early."


def _why_refused(model: TDC, schedule: Schedule, steps: int) -> str:
    if steps > cost.MAX_STEPS:
        return cost.TOO_MANY_STEPS
    if math.isinf(cost.stepping_seconds(model, 0)):
        return f"The exact error needs too much memory: {cost.describe_size(model)}."
    if cost.unknowns(model) > cost.MAX_UNKNOWNS:
        cause = f"{cost.describe_size(model)}, and above {cost.MAX_UNKNOWNS:,} every step has to be taken"
    elif math.isinf(cost.leaping_seconds(model, schedule, steps)):
        cause = "with decaying stepsizes every step has to be taken"
    else:
        cause = f"{cost.describe_size(model)}, and each block of the schedule needs its own matrix of them"
    within_reach = (cost.MAX_SECONDS - cost.LOADING_SECONDS) / cost.seconds_per_step(model)
    return (
        f"The exact error at {steps:.3g} steps would take more than the limit of {cost.MAX_SECONDS // 60} "
        f"minutes: {cause}. About {within_reach:.2g} steps are within reach."
    )
