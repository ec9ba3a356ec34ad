"""From the winner of a search by simulation to a plan that has been confirmed apart from that search.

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
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from algorithms import moments
from algorithms.base.arrays import Floats
from algorithms.base.errors import ConditioningError, InputError
from algorithms.base.numbers import counted, text
from algorithms.base.progress import Progress, silent
from algorithms.greedy_gq import GreedyGQ
from algorithms.planning.sampling import OVERRUN, Outcome, Sampler, exact_seconds
from algorithms.stepsizes import Polynomial, Schedule
from algorithms.tuning.goal import (
    CERTAINTY,
    USUAL_SHARE,
    Goal,
    StepsizePlan,
    floor_above,
    mean_diverges,
    quantile,
    quantile_bound,
    rounding_of,
)
from algorithms.tuning.search import Family, moved
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run

BUDGET = 30.0  # seconds of one core, by the cost formulas
FIRST_HORIZON, MOST_SEARCHES = 64, 3
SHRINKING = (1, 0.85, 0.7, 0.45, 0.2)  # of the winner's stepsizes, at each attempt
MARKS_PER_OCTAVE = 24
UNSTABLE = moments.ErrorEnvelope(np.array(np.inf), np.array(np.inf), np.array(False))
FEW_RUNS, FEW_SECONDS = 16, 0.02  # for the runs that go on past the horizon


@dataclass(frozen=True, eq=False)
class PracticalPlan(StepsizePlan):
    """The goal is met at every step read from `steps` to `checked_to`, which is twice as far or more.

    With the `method` "exact", `error` is the exact mean at `steps`. With "simulated" it is the quantile of
    `runs` fresh runs, for the share `confidence`, and it is `upper_bound` that is below the goal. `curve` and
    `upper_curve` are the two at `marks`. `candidates` counts the stepsizes that were simulated.

    Without a plan, `closest` has the `steps`, `alpha`, `beta` and `error` at which the search gave up.
    """

    method: str = "simulated"
    confidence: float | None = None
    upper_bound: float | None = None
    runs: int | None = None
    checked_to: int | None = None
    candidates: int = 0
    closest: dict[str, float | None] | None = None
    marks: list[int] = field(default_factory=list, repr=False)
    curve: Floats | None = field(default=None, repr=False)
    upper_curve: Floats | None = field(default=None, repr=False)


def simulated_plan(
    model: Algorithm,
    error: float,
    *,
    quantity: str = "error",
    confidence: float | None = None,
    schedule: Schedule | None = None,
    average_from: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    budget: float = BUDGET,
    progress: Progress | None = None,
) -> PracticalPlan:
    """Search by simulation for the stepsizes with which a plain algorithm reaches an error soonest.

    Parameters
    ----------
    model : Algorithm
        The algorithm on its problem. It need not be linear.
    error : float
        The goal.
    quantity : str
        One of `model.quantities`.
    confidence : float, optional
        The share of the runs that must be at or below the goal. By default their mean must be, or 95% of
        them where the exact error cannot confirm a mean.
    schedule : Polynomial or Blockwise, optional
        What is to be kept. A first stepsize of 0 in a `Polynomial` is searched for. By default the stepsizes
        are constant, and both are searched for.
    average_from, seed, jobs, progress : optional
        As for `simulate`. The search uses `seed`, and the confirmation the seeds that follow it.
    budget : float
        Roughly the most seconds of one core to spend, by a formula in the problem's size.

    Returns
    -------
    PracticalPlan
        The plan and how it was confirmed, or how far the search got.

    Examples
    --------
    The error after t steps is 4⁻ᵗ.

    >>> from algorithms import TD, from_arrays
    >>> simulated_plan(TD(from_arrays([[1]], [1], gamma=0)), 0.02, schedule=Polynomial(0.5)).steps
    3
    """
    goal, family = Goal(quantity, error, confidence), Family.of(model, schedule or Polynomial(0, 0))
    Run(model, family.kept, (average_from or 0) + 1, average_from=average_from)
    if quantity not in model.quantities:
        raise InputError(f"The quantity must be one of {', '.join(model.quantities)} for {model.title}.")
    sampler = Sampler(model, goal, family, average_from, seed, jobs, budget, progress or silent)
    try:
        plan = _ruled_out(sampler) or _searched(sampler)
    except ConditioningError:  # so the exact error cannot be had after all
        sampler.goal = replace(goal, share=USUAL_SHARE)
        plan = _searched(sampler)
    sampler.progress(1000, 1000)
    given = family.stepsizes() if plan.steps is None else {}
    return replace(plan, **given, confidence=sampler.goal.share, candidates=len(sampler.tried))


def _ruled_out(sampler: Sampler) -> PracticalPlan | None:
    """By a floor, or by the exact limit of given stepsizes, which spares a hopeless search."""
    model, goal, schedule = sampler.model, sampler.goal, sampler.family.kept
    if not model.system:
        return None
    decays = (schedule.alpha_decay, schedule.beta_decay)[: len(model.blocks)]
    if found := floor_above(model.system, goal, vanishing=all(0 < decay <= 1 for decay in decays)):
        return PracticalPlan(method="exact", floor=found[0], reason=found[1])
    if goal.level < rounding_of(model.system, goal.quantity, 1e-12) ** 2:
        return PracticalPlan(reason=goal.too_fine)
    if goal.share or sampler.family.free or schedule.decays or not sampler.affords_exact((), 1):
        return None
    floor = float(_limit(_exact(sampler, _frozen(schedule, 0)[-1]), goal).lower)
    plan = PracticalPlan(method="exact", **vars(goal.verdict(floor, "these stepsizes", is_given=True)))
    return plan if floor > goal.level else None


def _searched(sampler: Sampler) -> PracticalPlan:
    """A winner that is not confirmed may have caught a passing dip, which a longer search sees through."""
    best: Outcome | None = None
    attempts = count()
    for _ in range(MOST_SEARCHES):
        found = sampler.best(16 * best.horizon if best else FIRST_HORIZON)
        best = found or best
        if not found or found.steps == math.inf:
            break
        if plan := _confirmed(sampler, found, attempts):
            return plan
    return _given_up(sampler, best)


def _confirmed(sampler: Sampler, best: Outcome, attempts: Iterator[int]) -> PracticalPlan | None:
    """A winner that fails may have been lucky, and is tried again with smaller stepsizes and a longer run."""
    plans, family = list[PracticalPlan](), sampler.family
    for shrinking in SHRINKING:
        point, expected = moved(best.point, shrinking), best.steps / shrinking ** (1 if family.free else 2)
        schedule, horizon = family.at(point), max(best.horizon, math.ceil(OVERRUN * expected))
        confirm = partial(_by_fresh_runs, attempt=next(attempts)) if sampler.goal.share else _by_exact_error
        is_stable = not mean_diverges(sampler.model, schedule, horizon)
        if is_stable and (plan := confirm(sampler, schedule, sampler.marks(horizon, MARKS_PER_OCTAVE))):
            plans.append(replace(plan, **family.stepsizes(point)))
        is_enough = any(not family.free or (plan.steps or 0) <= 1.15 * expected + 1 for plan in plans)
        if is_enough or sampler.spent > 1.5 * sampler.budget:
            break
    return min(plans, key=lambda plan: plan.steps or 0, default=None)


def _by_exact_error(sampler: Sampler, schedule: Schedule, marks: list[int]) -> PracticalPlan | None:
    goal = sampler.goal
    seconds = partial(exact_seconds, sampler.model, schedule, average_from=sampler.average_from)
    cost = seconds(marks[-1])
    # Further octaves are read while they cost next to nothing.
    marks = marks + [far for k in range(1, 11) if seconds(far := marks[-1] << k) <= 1.05 * cost + 0.01]
    sampler.spent += cost
    exact = _exact(sampler, schedule, marks)
    later = (
        [exact] if schedule.is_constant else (_exact(sampler, each) for each in _frozen(schedule, marks[-1]))
    )
    if any(_limit(each, goal).upper > goal.level for each in later):
        return None
    plan = _read(goal, marks, exact.curves[goal.quantity], exact.envelopes[goal.quantity].upper)
    return plan and replace(plan, method="exact", limit=exact.limits.get(goal.quantity))


def _exact(sampler: Sampler, schedule: Schedule, marks: list[int] | None = None) -> moments.Moments:
    model: Any = sampler.model
    marks = marks or [sampler.first_step]
    return moments.exact_error(model, schedule, marks[-1], average_from=sampler.average_from, marks=marks)


def _frozen(schedule: Schedule, step: int) -> list[Schedule]:
    """The stepsizes of this step and of each later block, as if they stayed."""
    steps = np.array([step, *(switch for switch in schedule.switches if switch > step)], dtype=float)
    return [Polynomial(*pair) for pair in np.transpose(schedule.at(steps)).tolist()]


def _limit(exact: moments.Moments, goal: Goal) -> moments.ErrorEnvelope:
    if exact.stable is not False and not exact.limits:
        raise ConditioningError(" ".join(exact.notes))
    return exact.limit_envelopes.get(goal.quantity, UNSTABLE)


def _by_fresh_runs(
    sampler: Sampler, schedule: Schedule, marks: list[int], attempt: int
) -> PracticalPlan | None:
    goal, horizon, seed = sampler.goal, marks[-1], sampler.seed + 1 + attempt
    runs, share = sampler.confirming_runs(horizon), goal.share or USUAL_SHARE
    (values,) = sampler.sample([schedule], marks, runs, seed)
    if values is None:
        return None
    upper = quantile_bound(values, share, (1 - CERTAINTY) / 2 ** (1 + attempt))
    if not (plan := _read(goal, marks, quantile(values, share), upper)):
        return None
    further = max(runs / FEW_RUNS / 8, FEW_SECONDS / sampler.seconds(horizon, FEW_RUNS), 2)
    blocks = _frozen(schedule, horizon) if schedule.switches else []  # each from the start, so it may be slow
    later = sampler.sample([schedule, *blocks], [int(further * horizon)], FEW_RUNS, seed)
    ceilings = np.maximum(goal.level, [values[-1].max(), *[values.max()] * len(blocks)])
    if any(late is None or np.median(late) > ceiling for late, ceiling in zip(later, ceilings, strict=True)):
        return None
    return replace(plan, runs=runs, upper_bound=float(upper[goal.first_for_good(upper)]), upper_curve=upper)


def _read(goal: Goal, marks: list[int], curve: Floats, upper: Floats) -> PracticalPlan | None:
    """`upper` must be below the level for the second half of the run at least."""
    first = goal.first_for_good(upper)
    if len(upper) < len(marks) or first == len(marks) or 2 * marks[first] > marks[-1]:
        return None
    error = float(curve[first])
    return PracticalPlan(marks[first], error=error, checked_to=marks[-1], marks=marks, curve=curve)


def _given_up(sampler: Sampler, best: Outcome | None) -> PracticalPlan:
    if not best:
        return PracticalPlan(reason="Even the shortest search by simulation is beyond the budget.")
    family, model, goal, error = sampler.family, sampler.model, sampler.goal, best.late_error
    if math.isinf(error):
        which = "All the stepsizes tried" if family.free else "These stepsizes"
        return PracticalPlan(reason=f"{which} diverged, in simulation or in the mean update.")
    reason = (
        f"The search by simulation gave up at {counted(best.horizon, 'step')}. Its least error by then was "
        f"about {text(error, 3)}, with {family.in_words(best.point)}."
    )
    floor = _local_minimum(model) if isinstance(model, GreedyGQ) and goal.quantity == "mspbe" else 0
    if is_floor := goal.level < floor <= 1.01 * error:
        reason += f" Descent on J from θ_0 ends at a local minimum of {text(floor)}."
    elif best.steps < math.inf:
        reason += f" {'Fresh runs' if goal.share else 'The exact error'} did not confirm that it stays there."
    elif family.kept.alpha_decay > 1:
        reason += " With a decay above 1 the stepsizes have a finite sum, so θ stops short of the solution."
    closest = {"steps": best.horizon, **family.stepsizes(best.point), "error": error}
    return PracticalPlan(reason=reason, floor=floor if is_floor else None, closest=closest)


def _local_minimum(model: GreedyGQ) -> float:
    """Where descent on J from θ_0 ends. It is 0 if J all but vanishes there, or if it does not end."""
    from scipy.optimize import minimize  # slow to load, and seldom needed

    unit = math.sqrt(model.objective(model.theta0)) or 1  # of θ and of √J, so that the tolerance has none

    def scaled(theta: Floats) -> tuple[Floats, Floats]:
        return model.objective(unit * theta) / unit**2, model.gradient(unit * theta) / unit

    found = minimize(scaled, model.theta0 / unit, jac=True, method="L-BFGS-B", tol=1e-15)
    return float(found.fun) * unit**2 if found.jac @ found.jac < 1e-10 * found.fun > 1e-20 else 0.0
