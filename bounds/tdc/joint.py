"""λ_x, the largest eigenvalue of G + Gᵀ, as a function of the ratio ξ = β/α.

G is affine in ξ, so λ_x is convex in it, and the ratios with λ_x < 0 form one interval or none.
"""

import numpy as np

from algorithms.arrays import Floats
from algorithms.linalg import largest_eigenvalue
from algorithms.tdc import TDC
from bounds.core.constant import NotApplicableError

LOG_RATIOS = (-20.0, 30.0)  # the range of ln ξ that is searched


def largest_joint_eigenvalue(model: TDC, ratio: float, lower_right: Floats) -> float:
    """The printed G has B at the lower right, and the true one has C."""
    G = np.block([[model.A, model.B], [ratio * model.A, ratio * lower_right]])
    return largest_eigenvalue(G + G.T)


def contracting_ratios(model: TDC) -> tuple[float, float]:
    if largest_eigenvalue(model.A + model.A.T) >= 0:
        raise NotApplicableError("No ratio beta/alpha gives that, since A + Aᵀ is not negative definite.")
    from scipy import optimize  # slow to import, and seldom needed

    def lambda_x(log_ratio: float) -> float:
        return largest_joint_eigenvalue(model, np.exp(log_ratio), model.C)

    best = optimize.minimize_scalar(lambda_x, bounds=LOG_RATIOS, options={"xatol": 1e-4})
    if best.fun >= 0:
        raise NotApplicableError(f"No ratio beta/alpha gives that: the least λ_x is {best.fun:.4g}.")
    low, high = (optimize.brentq(lambda_x, best.x, end) if lambda_x(end) > 0 else end for end in LOG_RATIOS)
    return float(np.exp(low)), float(np.exp(high))
