"""The stepsizes and the steps that the plain algorithm really needs: by the exact error, or by simulation."""

from dataclasses import replace

from algorithms.planning.floors import floor_above
from algorithms.planning.goal import Goal
from algorithms.planning.results import PracticalPlan

from algorithms import moments, planning
from algorithms.base.errors import ConditioningError
from algorithms.moments.cost import MAX_GIVEN_UNKNOWNS, MAX_SEARCH_UNKNOWNS, Size
from algorithms.stepsizes import Polynomial, Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from bounds.media.progress import progress_bar
from bounds.methods.recipe import Recipe
from bounds.methods.simulation import Sampling

# In moments. Beyond these a search by simulation is the quicker.
LARGEST_SEARCHED, LARGEST_READ = 600, 1_500


def practical_plan(
    model: Algorithm, recipe: Recipe, goal: Goal, sampling: Sampling, budget: float
) -> PracticalPlan:
    """The recipe's stepsizes are kept where it has them."""
    is_given = bool(recipe.alpha and (recipe.beta or "w" not in model.blocks))
    is_simple = goal.share is None and recipe.average_from is None and not recipe.blocks
    if not (isinstance(model, LinearAlgorithm) and is_simple and recipe.schedule.is_constant):
        return _by_simulation(model, recipe, goal, sampling, budget)
    size = Size.of(model.system)
    if size.unknowns <= (LARGEST_READ if is_given else LARGEST_SEARCHED):
        return _by_exact_error(model, recipe, goal)
    plan = _by_simulation(model, recipe, goal, sampling, budget)
    # The exact error takes no longer for a distant goal, so it may reach one that a simulation cannot.
    if plan.closest and size.unknowns <= (MAX_GIVEN_UNKNOWNS if is_given else MAX_SEARCH_UNKNOWNS):
        return _by_exact_error(model, recipe, goal)
    return plan


def _by_exact_error(model: LinearAlgorithm, recipe: Recipe, goal: Goal) -> PracticalPlan:
    plan = PracticalPlan(alpha=recipe.alpha, beta=recipe.beta, method="exact")
    if ruled_out := floor_above(model, goal):
        return replace(plan, floor=ruled_out[0], reason=ruled_out[1])
    try:
        with progress_bar("plan") as progress:
            found = moments.best_plan(
                model,
                goal.level,
                quantity=goal.quantity,
                alpha=recipe.alpha,
                beta=recipe.beta,
                progress=progress,
            )
    except ConditioningError as reason:
        return replace(plan, reason=str(reason))
    is_floor = found.steps is None and (found.limit or 0) > goal.level
    return replace(plan, **vars(found), floor=found.limit if is_floor else None)


def _by_simulation(
    model: Algorithm, recipe: Recipe, goal: Goal, sampling: Sampling, budget: float
) -> PracticalPlan:
    kept: Schedule = Polynomial(recipe.alpha or 0, recipe.beta or 0, recipe.alpha_decay, recipe.beta_decay)
    with progress_bar("plan") as progress:
        return planning.simulated_plan(
            model,
            goal.level,
            quantity=goal.quantity,
            confidence=goal.share,
            schedule=recipe.schedule if recipe.blocks else kept,
            average_from=recipe.average_from,
            seed=sampling.seed,
            jobs=sampling.jobs,
            budget=budget,
            progress=progress,
        )
