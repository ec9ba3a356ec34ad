"""A plan for any algorithm and schedule: a guess or a simulation proposes it, and it is then confirmed."""

import math
from dataclasses import replace
from itertools import count

from algorithms.base.arrays import Floats
from algorithms.base.errors import ConditioningError, InputError
from algorithms.base.numbers import counted, text
from algorithms.base.progress import Progress, silent
from algorithms.greedy_gq import GreedyGQ
from algorithms.planning.confirming import PracticalPlan, confirmed, final_limit
from algorithms.planning.sampling import Guesser, Outcome, Sampler
from algorithms.stepsizes import Polynomial, Schedule
from algorithms.tuning.goal import USUAL_SHARE, Goal, floor_above, rounding_of
from algorithms.tuning.noise import Guess, yardstick
from algorithms.tuning.search import Family
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run

BUDGET = 30.0  # seconds of one core, by the cost formulas
FIRST_HORIZON, MOST_SEARCHES = 64, 3
BORNE_OUT = 1.25  # the factor within which a guess at the steps is trusted


def simulated_plan(
    model: Algorithm,
    error: float,
    *,
    quantity: str = "error",
    confidence: float | None = None,
    schedule: Schedule | None = None,
    average_from: int | None = None,
    shape: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    budget: float = BUDGET,
    progress: Progress | None = None,
) -> PracticalPlan:
    """Search for the stepsizes with which a plain algorithm reaches an error soonest, on any problem.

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
    shape : {"blocks", "decay", "averaged"}, optional
        Tune the number of halving blocks too, or the offset of a decay as 1/t, or where an average begins.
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
    goal = Goal(quantity, error, confidence)
    family = Family.of(model, schedule or Polynomial(0, 0), average_from, shape)
    Run(model, family.kept, (average_from or 0) + 1, average_from=average_from)
    if quantity not in model.quantities:
        raise InputError(f"The quantity must be one of {', '.join(model.quantities)} for {model.title}.")
    sampler = Sampler(model, goal, family, seed, jobs, budget, progress or silent)
    try:
        plan = _ruled_out(sampler) or _guessed(sampler) or _searched(sampler)
    except ConditioningError:  # so the exact error cannot be had after all
        sampler.goal = replace(goal, share=USUAL_SHARE)
        plan = _searched(sampler)
    sampler.progress(1000, 1000)
    if plan.steps is None:
        plan = replace(plan, **family.stepsizes(), confidence=sampler.goal.share)
    return replace(plan, candidates=len(sampler.tried), seconds=sampler.spent)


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
    if goal.share or sampler.family.point(1) or schedule.decays or not sampler.affords_exact((), 1):
        return None
    floor = float(final_limit(sampler.family.run(model, (), 1), goal).lower)
    plan = PracticalPlan(method="exact", **vars(goal.verdict(floor, "these stepsizes", is_given=True)))
    return plan if floor > goal.level else None


def _guessed(sampler: Sampler) -> PracticalPlan | None:
    """It spares the simulation if the exact error bears it out. Otherwise the shorter plan is kept."""
    model, goal = sampler.model, sampler.goal
    if goal.share or not Guess.is_quick(model):
        return None
    guesser, is_far = Guesser(**vars(sampler)), model.starting_value(goal.quantity) > 4 * goal.level
    best = guesser.best(FIRST_HORIZON, is_far * (yardstick(model, goal.quantity) or 0) / goal.level)
    sampler.spent = guesser.spent
    if not (best and best.steps < math.inf and (plan := confirmed(sampler, best, count()))):
        return None
    if abs(math.log1p(steps := plan.steps or 0) - math.log1p(best.steps)) <= math.log(BORNE_OUT):
        return plan
    other = _searched(sampler)
    return plan if other.steps is None or other.confidence or other.steps >= steps else other


def _searched(sampler: Sampler) -> PracticalPlan:
    """A winner that is not confirmed may have caught a passing dip, which a longer search sees through."""
    best: Outcome | None = None
    attempts = count()
    for _ in range(MOST_SEARCHES):
        found = sampler.best(16 * best.horizon if best else FIRST_HORIZON)
        best = found or best
        if not found or found.steps == math.inf:
            break
        if plan := confirmed(sampler, found, attempts):
            return plan
    return _given_up(sampler, best)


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
