"""From the winner of a search by simulation to a plan that has been confirmed apart from that search.

The exact error confirms a mean where it is affordable. Otherwise fresh runs go to a horizon that is fixed in
advance, and an upper confidence bound is read backwards from there to the first step at which it fails.
Testing in a fixed order spends the risk only once, however many steps are read. Each further attempt has half
the risk of the last, so all of them together keep within 1 − `CERTAINTY`.
"""

import math
from contextlib import suppress
from dataclasses import replace

from algorithms import moments
from algorithms.base.arrays import Floats
from algorithms.base.errors import ConditioningError, InputError
from algorithms.base.progress import Progress, silent
from algorithms.planning.floors import floor_above, local_minimum_above
from algorithms.planning.goal import CERTAINTY, Goal
from algorithms.planning.results import PracticalPlan
from algorithms.planning.search import DIVERGED, FIRST_HORIZON, Pair, Search
from algorithms.stepsizes import Polynomial, Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

BUDGET = 30.0  # seconds of one core, by the cost formulas
EXACT_SHARE = 0.2  # of the budget, for one exact curve
SHRINKING = (1, 0.85, 0.7, 0.45, 0.2)  # of the winner's stepsizes, at each attempt
MARKS_PER_OCTAVE = 24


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
        The share of the runs that must be at or below the goal. By default their mean must be.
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
    goal, schedule = Goal(quantity, error, confidence), schedule or Polynomial(0, 0)
    Run(model, schedule, (average_from or 0) + 1, average_from=average_from)
    if quantity not in model.quantities:
        raise InputError(f"The quantity must be one of {', '.join(model.quantities)} for {model.title}.")
    alpha, beta = schedule.first
    is_open = isinstance(schedule, Polynomial)
    free = is_open and not alpha, is_open and not beta and "w" in model.blocks
    search = Search(model, goal, schedule, free, average_from, seed, jobs, budget, progress or silent)
    if ruled_out := floor_above(model, goal) or _limit_above(search):
        floor, reason = ruled_out
        plan = PracticalPlan(method="exact", reason=reason, floor=floor)
    else:
        search.run()
        plan = _confirmed(search) if search.best.steps < math.inf else _given_up(search)
    search.progress(1000, 1000)
    if plan.steps is None:
        plan = replace(plan, alpha=alpha or None, beta=beta or None)
    return replace(plan, candidates=len(search.tried))


def _limit_above(search: Search) -> tuple[float | None, str] | None:
    """Given constant stepsizes may have an exact limit, which spares a hopeless search."""
    if any(search.free) or not search.schedule.is_constant:
        return None
    found, goal = _exact(search, search.schedule, [search.first_step + 1]), search.goal
    if found and found.stable is False:
        return None, "With these stepsizes, the iteration is not stable in mean square."
    if found and (limit := found.limits.get(goal.quantity, 0)) > goal.level:
        return (
            limit,
            f"With these stepsizes the error settles at {limit:.4g}, so {goal.level:g} is out of reach.",
        )
    return None


def _confirmed(search: Search) -> PracticalPlan:
    """A winner that fails was lucky, and is tried again with smaller stepsizes and a longer run."""
    winner, expected, plans = search.leader, search.best.steps, list[PracticalPlan]()
    for attempt, shrinking in enumerate(SHRINKING):
        pair = search.moved(winner, shrinking, shrinking)
        horizon = max(FIRST_HORIZON, math.ceil(expected * 2.6 / shrinking ** (1 if any(search.free) else 2)))
        marks = search.marks(horizon, MARKS_PER_OCTAVE)
        if exact := _exact(search, search.schedule_of(pair), marks):
            plan = _by_exact_error(search.goal, marks, exact)
        else:
            plan = _by_fresh_runs(search, pair, marks, attempt)
        if plan:
            plans.append(replace(plan, alpha=pair[0], beta=pair[1] or None))
        if plans and (not any(search.free) or min(map(_steps, plans)) <= 1.15 * expected / shrinking + 1):
            break
        if search.spent > 1.5 * search.budget:
            break
    if plans:
        return min(plans, key=_steps)
    reason = (
        f"In the search, {_stepsizes(winner)} reached the goal after about {math.ceil(expected):,} steps, "
        f"but {'the exact error' if exact else 'fresh runs'} did not confirm that it stays there."
    )
    return PracticalPlan(reason=reason, closest=_closest(search))


def _steps(plan: PracticalPlan) -> int:
    return plan.steps or 0


def _exact(search: Search, schedule: Schedule, marks: list[int]) -> moments.Moments | None:
    """None where it says nothing of the goal, or costs too much."""
    model, average_from = search.model, search.average_from
    if search.goal.share is None and isinstance(model, LinearAlgorithm):
        seconds = moments.estimated_seconds(model, schedule, marks[-1], average_from=average_from)
        if seconds <= EXACT_SHARE * search.budget:
            search.spent += seconds
            with suppress(ConditioningError):
                return moments.exact_error(model, schedule, marks[-1], average_from=average_from, marks=marks)
    return None


def _by_exact_error(goal: Goal, marks: list[int], exact: moments.Moments) -> PracticalPlan | None:
    limit, curve = exact.limits.get(goal.quantity), exact.curves[goal.quantity]
    if exact.diverged_at is not None or exact.stable is False or (limit or 0) > goal.level:
        return None
    plan = _read(goal, marks, curve, curve * (1 + exact.accuracy))
    return plan and replace(plan, method="exact", limit=limit)


def _by_fresh_runs(search: Search, pair: Pair, marks: list[int], attempt: int) -> PracticalPlan | None:
    goal, runs = search.goal, search.confirming_runs(marks[-1])
    (values,) = search.sample([pair], marks, runs, search.seed + 1 + attempt)
    if values is None:
        return None
    upper = goal.upper_bound(values, (1 - CERTAINTY) / 2 ** (1 + attempt))
    if not (plan := _read(goal, marks, goal.estimate(values), upper)):
        return None
    return replace(plan, runs=runs, upper_bound=float(upper[goal.first_for_good(upper)]), upper_curve=upper)


def _read(goal: Goal, marks: list[int], curve: Floats, upper: Floats) -> PracticalPlan | None:
    first = goal.first_for_good(upper)
    if first == len(marks) or 2 * marks[first] > marks[-1]:
        return None
    return PracticalPlan(
        marks[first], error=float(curve[first]), checked_to=marks[-1], marks=marks, curve=curve
    )


def _given_up(search: Search) -> PracticalPlan:
    if not search.scores:
        return PracticalPlan(reason="Even the shortest search by simulation is beyond the budget.")
    if search.best == DIVERGED:
        which = f"All {len(search.tried)} choices of stepsizes" if any(search.free) else "These stepsizes"
        return PracticalPlan(reason=f"{which} diverge{'d' * any(search.free)}, in simulation or in the mean.")
    reason = (
        f"The search by simulation gave up at {search.horizon:,} steps. The least error by then was about "
        f"{search.best.late_error:.3g}, with {_stepsizes(search.leader)}. "
    )
    if floor := local_minimum_above(search.model, search.goal):
        reason += f"Descent on J from θ_0 ends at a local minimum of {floor:.4g}, which is above the goal."
    else:
        reason += "A larger budget takes it further."
    return PracticalPlan(reason=reason, floor=floor, closest=_closest(search))


def _closest(search: Search) -> dict[str, float | None]:
    alpha, beta = search.leader
    return {"steps": search.horizon, "alpha": alpha, "beta": beta or None, "error": search.best.late_error}


def _stepsizes(pair: Pair) -> str:
    return " and ".join(
        f"{name} = {size:g}" for name, size in zip(("alpha", "beta"), pair, strict=True) if size
    )
