"""The balls that a linear algorithm is projected on: their default radii, and what they alone guarantee."""

from typing import Any

import numpy as np

from algorithms.base.linalg import spectral_norm
from algorithms.model.evaluation import PolicyEvaluation
from algorithms.model.model import Radii
from algorithms.updates.run import Run


def default_radii(run: Run, edition: str | None = None) -> Radii:
    """Radii that hold θ*, the first iterates and every w*(θ), in place of those that the run lacks.

    Parameters
    ----------
    run : Run
        Of a linear algorithm.
    edition : str, optional
        A paper's radii may depend on it. These do not.

    Returns
    -------
    Radii
        R_θ = 2·max(‖θ*‖, ‖θ_0‖), or 1 if that is 0, and R_w = max(‖C⁻¹A‖·(R_θ + ‖θ*‖), ‖w_0‖).

    Examples
    --------
    >>> from algorithms import TD, Polynomial, from_arrays
    >>> default_radii(Run(TD(from_arrays([[1]], [1], gamma=0.5)), Polynomial(0.1), steps=10))
    Radii(theta=4.0, w=inf)
    """
    model, given = run.model, run.radii
    solution, theta0, w0 = (
        float(np.linalg.norm(each)) / model.scale for each in (model.theta_star, model.theta0, model.w0)
    )
    theta = given.theta if given.theta < np.inf else 2 * max(solution, theta0) or 1.0
    if given.w < np.inf or "w" not in model.blocks:
        return Radii(theta, given.w)
    return Radii(theta, max(model.remembered(slope_of_w_star) * (theta + solution), w0))


def slope_of_w_star(model: PolicyEvaluation) -> float:
    """‖C⁻¹A‖."""
    return spectral_norm(model.C_inv_A)


def largest_error(radius: Any, norm_theta_star: Any) -> Any:
    """The largest ‖θ − θ*‖² on the ball, for numbers or for symbols."""
    return (radius + norm_theta_star) ** 2
