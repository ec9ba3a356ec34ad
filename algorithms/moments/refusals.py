"""The limits of the exact error, the planner and the map, tested on sizes alone."""

import math
from dataclasses import replace

import numpy as np

from algorithms.base.errors import InputError, LimitError
from algorithms.mdp.chain import Chain
from algorithms.mdp.policies import behaviour_policy
from algorithms.mdp.problem import Problem
from algorithms.model.features import least_dimension
from algorithms.moments import cost
from algorithms.moments.cost import Size
from algorithms.updates.linear import LinearAlgorithm

MAX_SEARCH_UNKNOWNS = 1_500
MAX_GIVEN_UNKNOWNS = 3_200  # with every stepsize given; some thirty powers of L are held at once
MAX_MAP_SECONDS = 300
INSTEAD = "`simulate` estimates the same error."


def require_within_limits(
    algorithm: type[LinearAlgorithm], problem: Problem, job: str, *, steps: int = 0
) -> None:
    """Refuse a problem that is too large, before its model is built.

    What passes can still be refused later, for its stepsizes or its averaging.

    Parameters
    ----------
    algorithm : type
        A linear algorithm, such as `TDC`.
    problem : Problem
        It is not solved, and its chain's stationary law is not found.
    job : {"exact", "plan", "map"}
        `exact_error`, `best_plan` or `stepsize_map`.
    steps : int
        The horizon of the curve or the map, if it is known.

    Returns
    -------
    None
        It raises `LimitError` where no request of this kind would be taken.

    Examples
    --------
    >>> from algorithms import TDC, load
    >>> require_within_limits(TDC, load("garnet:40,4,5,12"), "exact", steps=10**5)
    """
    if job not in ("exact", "plan", "map"):
        raise InputError(f"The job must be exact, plan or map, not {job!r}.")
    size = _least_size(algorithm, problem)
    if job == "plan":
        require_plan(size, searching=False)
    elif job == "map":
        require_map(size, steps, visits=1)
    else:
        require_steps(steps)
        seconds = min(size.stepping_seconds(steps), size.jumping_seconds([steps]))
        require_curve(size, steps, 0 if size.has_matrix else seconds)


def require_steps(steps: int) -> None:
    if steps > cost.MAX_STEPS:
        raise LimitError(f"The exact error is computed for up to {cost.MAX_STEPS:.0e} steps. {INSTEAD}")


def require_curve(size: Size, steps: int, seconds: float) -> None:
    if size.entries > cost.MAX_ENTRIES:
        raise LimitError(f"The exact error needs too much memory: {size}. {INSTEAD}")
    if seconds <= cost.MAX_SECONDS:
        return
    if size.can_solve and steps > cost.MAX_JUMPED_STEPS:
        raise LimitError(
            f"Beyond {cost.MAX_JUMPED_STEPS:.0e} steps the exact error needs stepsizes that do not decay, "
            f"few blocks, and at most {cost.MAX_UNKNOWNS:,} moments; {size}. {INSTEAD}"
        )
    within_reach = (cost.MAX_SECONDS - cost.LOADING_SECONDS) / size.seconds_per_step
    raise LimitError(
        f"The exact error at {steps:.3g} steps would take more than the limit of {cost.MAX_SECONDS // 60} "
        f"minutes: {size}. About {within_reach:.2g} steps are within reach. {INSTEAD}"
    )


def require_plan(size: Size, searching: bool) -> None:
    if size.unknowns > (MAX_SEARCH_UNKNOWNS if searching else MAX_GIVEN_UNKNOWNS):
        raise LimitError(
            f"Planning by the exact error is too costly: {size}, where the limit is {MAX_SEARCH_UNKNOWNS:,}, "
            f"or {MAX_GIVEN_UNKNOWNS:,} with the stepsizes given. {INSTEAD}"
        )


def seconds_per_visit(size: Size, steps: int) -> float:
    """For one point of a map."""
    seconds = 1.5 * size.seconds_per_matrix + cost.squarings(steps) * size.seconds_per_squaring
    return seconds if size.has_matrix else math.inf


def require_map(size: Size, steps: int, visits: int) -> None:
    require_steps(steps)
    if visits * seconds_per_visit(size, steps) > MAX_MAP_SECONDS:
        raise LimitError(
            f"The map would take more than the limit of {MAX_MAP_SECONDS // 60} minutes: {size}. {INSTEAD}"
        )


def _least_size(algorithm: type[LinearAlgorithm], problem: Problem) -> Size:
    """No larger than the model's, and the same unless the features are many and dependent."""
    # A behaviour that explores reaches what the uniform one does, and finding it could take long.
    if isinstance(problem.behaviour, str) and float(problem.behaviour.partition(":")[2] or 0) > 0:
        problem = replace(problem, behaviour="uniform")
    chain = Chain.of(problem.mdp, behaviour_policy(problem))
    features, tabular = problem.features, isinstance(problem.features, str) and problem.features == "tabular"
    dimension = least_dimension(features, chain.states)
    active = 1.0 if tabular else float(dimension)
    if not isinstance(features, str):
        active = min(active, np.count_nonzero(features[chain.states]) / chain.n_states)
    return Size(chain.n_states, dimension, len(algorithm.blocks), cost.count_pairs(chain), active)
