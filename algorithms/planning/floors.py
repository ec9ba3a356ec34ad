"""What rules a goal out before any search, and the scale on which stepsizes are searched."""

import numpy as np

from algorithms.greedy_gq import GreedyGQ
from algorithms.planning.goal import Goal
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm

LARGEST_SCREENED = 400  # the length of e, beyond which eigenvalues cost more than a simulation


def floor_above(model: Algorithm, goal: Goal) -> tuple[float, str] | None:
    """A value above the goal that a linear algorithm cannot stay below, and a sentence that says so."""
    if not isinstance(model, LinearAlgorithm):
        return None
    readout, field = model.system.readout(goal.quantity), model.system.mean_field[:-1]
    on_iterates, offset = readout[:, :-1], readout[:, -1]
    name, verdict = goal.quantity.upper() if goal.quantity.startswith("ms") else "error", "is out of reach"
    least = _squared_residual(on_iterates, -offset) if offset @ offset > goal.level else 0.0
    if least > goal.level:
        return (
            least,
            f"No θ gives an {name} below {least:.4g} with these features, so {goal.level:g} {verdict}.",
        )
    settled = float(np.sum((offset - on_iterates @ np.linalg.lstsq(field[:, :-1], field[:, -1])[0]) ** 2))
    if settled > goal.level:
        return settled, (
            f"As its stepsizes vanish, {model.title} settles at an {name} of {settled:.4g}, so "
            f"{goal.level:g} {verdict}."
        )
    return None


def _squared_residual(matrix: np.ndarray, right: np.ndarray) -> float:
    columns = matrix / np.maximum(np.linalg.norm(matrix, axis=0), np.finfo(float).tiny)
    return float(np.sum((columns @ np.linalg.lstsq(columns, right)[0] - right) ** 2))


def local_minimum_above(model: Algorithm, goal: Goal) -> float | None:
    """Where descent on Greedy-GQ's J ends, if that is above a goal for J. Another minimum may be lower."""
    if not (isinstance(model, GreedyGQ) and goal.quantity == "mspbe"):
        return None
    from scipy.optimize import minimize  # slow to load, and seldom needed

    found = minimize(model.objective, model.theta0, jac=model.gradient, method="L-BFGS-B", tol=1e-14)
    return float(found.fun) if found.success and found.fun > goal.level else None


def mean_diverges(model: Algorithm, alpha: float, beta: float) -> bool:
    """Whether the mean update leads away from θ* at this β/α. A run can dip below a goal first."""
    if not isinstance(model, LinearAlgorithm) or model.system.size > LARGEST_SCREENED:
        return False
    return model.remembered(_has_growing_direction, float(f"{beta / alpha:.2g}"))


def _has_growing_direction(model: LinearAlgorithm, ratio: float) -> bool:
    field = model.system.stepsizes(1, ratio)[:, None] * model.system.mean_field
    return bool(np.linalg.eigvals(field[:-1, :-1]).real.max() > 1e-9 * np.abs(field).max())


def overshooting_stepsize(model: Algorithm) -> float:
    """2/E‖φ‖², at which the update in a typical state overshoots by as much as it corrects."""
    return 2 / abs(float(np.trace(model.C))) / model.scale**2
