"""From the winner of a search to a plan that has been confirmed apart from that search.

Only the exact error confirms a mean. A share of the runs is confirmed on fresh ones. They go to a horizon
that is fixed in advance, and the bound on their quantile is read backwards from there to the first step at
which it fails. Testing in a fixed order spends the risk only once, however many steps are read. Each further
attempt has half the risk of the last, so all of them together keep within 1 − `CERTAINTY`.

An error can dip below the goal and then diverge. So a linear algorithm's mean update must be stable under all
the later stepsizes. For a mean, those at the horizon and in each later block must also be stable in mean
square, with a limit below the goal. For a share, a few runs go on much further, and must not have grown.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import numpy as np

from algorithms import moments
from algorithms.base.arrays import Floats
from algorithms.base.errors import ConditioningError
from algorithms.planning.sampling import OVERRUN, Outcome, Sampler, exact_seconds, marks_for
from algorithms.stepsizes import Blockwise, Polynomial
from algorithms.tuning.goal import (
    CERTAINTY,
    USUAL_SHARE,
    Goal,
    StepsizePlan,
    mean_diverges,
    quantile,
    quantile_bound,
)
from algorithms.tuning.search import moved
from algorithms.updates.run import Run

SHRINKING = (1, 0.85, 0.7, 0.45, 0.2)  # of the winner's stepsizes, at each attempt
MARKS_PER_OCTAVE = 36
MOST_REFITS, SNUG = 3, 1.02  # of blocks to the steps that they need, and how many more they may fill
UNSTABLE = moments.ErrorEnvelope(np.array(np.inf), np.array(np.inf), np.array(False))
FEW_RUNS, FEW_SECONDS = 16, 0.02  # for the runs that go on past the horizon


@dataclass(frozen=True, eq=False)
class PracticalPlan(StepsizePlan):
    """The goal is met at every step read from `steps` to `checked_to`, which is twice as far or more.

    With the `method` "exact", `error` is the exact mean at `steps`. With "simulated" it is the quantile of
    `runs` fresh runs, for the share `confidence`, and it is `upper_bound` that is below the goal. `curve` and
    `upper_curve` are the two at `marks`. `candidates` counts the stepsizes that were simulated. `run` is the
    run that was confirmed, `seed` that of the fresh runs, and `seconds` the budget that was spent.

    Without a plan, `closest` has the `steps`, `alpha`, `beta` and `error` at which the search gave up.
    """

    method: str = "simulated"
    confidence: float | None = None
    upper_bound: float | None = None
    runs: int | None = None
    checked_to: int | None = None
    candidates: int = 0
    closest: dict[str, float | None] | None = None
    run: Run | None = field(default=None, repr=False)
    seed: int | None = field(default=None, repr=False)
    seconds: float = field(default=0.0, repr=False)
    marks: list[int] = field(default_factory=list, repr=False)
    curve: Floats | None = field(default=None, repr=False)
    upper_curve: Floats | None = field(default=None, repr=False)


def confirmed(sampler: Sampler, best: Outcome, attempts: Iterator[int]) -> PracticalPlan | None:
    """A winner that fails may have been lucky, and is tried again with smaller stepsizes and a longer run."""
    plans, family = list[PracticalPlan](), sampler.family
    for shrinking in SHRINKING:
        point, expected = moved(best.point, shrinking), best.steps / shrinking ** (1 if family.free else 2)
        confirm, room = (_refitted, SNUG) if family.shape == "blocks" else (_checked, 1)
        run = family.run(sampler.model, point, math.ceil(room * expected))
        if plan := confirm(sampler, run, best.horizon, attempts):
            plans.append(replace(plan, **family.stepsizes(point)))
        is_enough = any(not family.free or (plan.steps or 0) <= 1.15 * expected + 1 for plan in plans)
        if is_enough or sampler.spent > 1.5 * sampler.budget:
            break
    return min(plans, key=lambda plan: plan.steps or 0, default=None)


def _refitted(sampler: Sampler, run: Run, horizon: int, attempts: Iterator[int]) -> PracticalPlan | None:
    """A user's blocks fill the run, so the plan must be for the very steps that these fill."""
    kept, blocks = None, run.schedule.blocks
    for _ in range(MOST_REFITS):
        if not (plan := _checked(sampler, run, horizon, attempts)):
            break
        needed = plan.steps or 0
        if needed <= run.steps:
            kept = _from_step(plan, run.steps)
        steps = max(math.ceil(needed * SNUG), 2**blocks - 1)
        if (kept and (kept.steps or 0) <= SNUG * steps) or sampler.spent > sampler.budget:
            break
        run = replace(run, schedule=Blockwise.halving(*run.schedule.first, blocks, steps), steps=steps)
    return kept


def _checked(sampler: Sampler, run: Run, horizon: int, attempts: Iterator[int]) -> PracticalPlan | None:
    """The goal must be met over the second half of the horizon at least."""
    goal, horizon = sampler.goal, max(horizon, math.ceil(OVERRUN * run.steps))
    marks = sorted({run.steps, *marks_for(horizon, run.average_from, MARKS_PER_OCTAVE)})
    if mean_diverges(sampler.model, run.schedule, horizon):
        return None
    run = replace(run, steps=horizon)
    plan = (
        _by_fresh_runs(sampler, run, marks, next(attempts))
        if goal.share
        else _by_exact_error(sampler, run, marks)
    )
    if not plan or plan.upper_curve is None or len(plan.upper_curve) < len(plan.marks):
        return None
    first, last = goal.first_for_good(plan.upper_curve), plan.marks[-1]
    if first == len(plan.marks) or 2 * plan.marks[first] > last:
        return None
    return _from_step(replace(plan, run=run, checked_to=last, confidence=goal.share), plan.marks[first])


def _from_step(plan: Any, steps: int) -> PracticalPlan:
    at, run = plan.marks.index(steps), replace(plan.run, steps=steps)
    upper_bound = float(plan.upper_curve[at]) if plan.runs else None
    return replace(plan, steps=steps, run=run, error=float(plan.curve[at]), upper_bound=upper_bound)


def _by_exact_error(sampler: Sampler, run: Run, marks: list[int]) -> PracticalPlan | None:
    goal, cost = sampler.goal, exact_seconds(run)
    # Further octaves are read while they cost next to nothing.
    further = (replace(run, steps=run.steps << k) for k in range(1, 11))
    marks = marks + [
        far.steps for far in takewhile(lambda far: exact_seconds(far) <= 1.05 * cost + 0.01, further)
    ]
    sampler.spent += cost
    exact = _exact(run, marks)
    later = [exact] if run.schedule.is_constant else map(_exact, _frozen(run, marks[-1]))
    if any(_limit(each, goal).upper > goal.level for each in later):
        return None
    curve, upper = exact.curves[goal.quantity], exact.envelopes[goal.quantity].upper
    limit = exact.limits.get(goal.quantity)
    return PracticalPlan(method="exact", limit=limit, marks=marks, curve=curve, upper_curve=upper)


def _exact(run: Run[Any], marks: list[int] | None = None) -> moments.Moments:
    marks = marks or [run.steps]
    how: dict[str, Any] = {"average_from": run.average_from, "marks": marks, "quickest": True}
    return moments.exact_error(run.model, run.schedule, marks[-1], **how)


def _frozen(run: Run, step: int) -> list[Run]:
    """The shortest runs with the stepsizes of this step and of each later block, as if they stayed."""
    steps = np.array([step, *(switch for switch in run.schedule.switches if switch > step)], dtype=float)
    shortest = replace(run, steps=0 if run.average_from is None else run.average_from + 1)
    return [
        replace(shortest, schedule=Polynomial(*pair))
        for pair in np.transpose(run.schedule.at(steps)).tolist()
    ]


def final_limit(run: Run, goal: Goal) -> moments.ErrorEnvelope:
    """Under the stepsizes of the last block."""
    return _limit(_exact(_frozen(run, 0)[-1]), goal)


def _limit(exact: moments.Moments, goal: Goal) -> moments.ErrorEnvelope:
    if exact.stable is not False and not exact.limits:
        raise ConditioningError(" ".join(exact.notes))
    return exact.limit_envelopes.get(goal.quantity, UNSTABLE)


def _by_fresh_runs(sampler: Sampler, run: Run, marks: list[int], attempt: int) -> PracticalPlan | None:
    goal, horizon, seed = sampler.goal, run.steps, sampler.seed + 1 + attempt
    runs, share = sampler.confirming_runs(horizon), goal.share or USUAL_SHARE
    (values,) = sampler.sample([run], marks, runs, seed)
    if values is None:
        return None
    upper = quantile_bound(values, share, (1 - CERTAINTY) / 2 ** (1 + attempt))
    if upper[-1] > goal.level:
        return None
    further = max(runs / FEW_RUNS / 8, FEW_SECONDS / sampler.seconds(horizon, FEW_RUNS), 2)
    blocks = _frozen(run, horizon) if run.schedule.switches else []  # each from the start, so it may be slow
    later = sampler.sample([run, *blocks], [int(further * horizon)], FEW_RUNS, seed)
    ceilings = np.maximum(goal.level, [values[-1].max(), *[values.max()] * len(blocks)])
    if any(late is None or np.median(late) > ceiling for late, ceiling in zip(later, ceilings, strict=True)):
        return None
    return PracticalPlan(runs=runs, seed=seed, marks=marks, curve=quantile(values, share), upper_curve=upper)
