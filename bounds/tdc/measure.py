"""The measured symbols of the TDC analysis: their values on a problem, and their worst cases without one.

λ_x is the largest eigenvalue of G + Gᵀ. G is affine in the ratio ξ = β/α, so λ_x is convex in it, and the
ratios with λ_x < 0 form one interval or none.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg
from sympy import Expr, S

from algorithms.base.arrays import Floats
from algorithms.base.linalg import farthest_point, largest_eigenvalue, spectral_norm
from algorithms.tdc import TDC
from bounds.analysis.balls import slope_of_w_star
from bounds.analysis.measuring import Measurements
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant
from bounds.tdc import symbols as s
from bounds.tdc import theorem3
from bounds.tdc.constants import N_B, K_f1, K_f2
from bounds.tdc.sharp import Maxima

LOG_RATIOS = (-20.0, 30.0)  # the range of ln ξ that is searched
VECTORS = 24  # added to the subspace at a time
TOLERANCE = 1e-5  # relative, for a figure that is shown to four digits


def largest_joint_eigenvalue(model: TDC, ratio: float, lower_right: Floats) -> float:
    """The printed G has B at the lower right, and the true one has C."""
    return largest_eigenvalue(_symmetrised(model, 1, ratio, lower_right))


def contracting_ratios(model: TDC) -> tuple[float, float]:
    if largest_eigenvalue(model.A + model.A.T) >= 0:
        raise NotApplicableError("No ratio beta/alpha gives that, since A + Aᵀ is not negative definite.")
    from scipy import optimize  # slow to import, and seldom needed

    floor = _Floor(model)
    best, least = floor.settle(
        lambda: optimize.minimize_scalar(floor, bounds=LOG_RATIOS, options={"xatol": 1e-4}).x
    )
    if least >= 0:
        raise NotApplicableError(f"No ratio beta/alpha gives that: the least λ_x is {least:.4g}.")

    def root(end: float) -> float:
        if floor(best) >= 0:
            raise NotApplicableError("At the best ratio beta/alpha, λ_x is within rounding of 0.")
        return optimize.brentq(floor, best, end) if floor(end) > 0 else end

    low, high = (floor.settle(partial(root, end))[0] for end in LOG_RATIOS)
    return float(np.exp(low)), float(np.exp(high))


class _Floor:
    """λ_x as a function of ln ξ, within a subspace: cheap, never above λ_x, and equal to it where refined.

    Searches run on it, so that the whole matrix is decomposed only at their answers.
    """

    def __init__(self, model: TDC) -> None:
        self._parts = [_symmetrised(model, 1, 0, model.C), _symmetrised(model, 0, 1, model.C)]
        self._basis = np.zeros((2 * model.dimension, 0))
        self._refine(0.0)

    def __call__(self, log_ratio: float) -> float:
        return largest_eigenvalue(self._within[0] + np.exp(log_ratio) * self._within[1])

    def settle(self, search: Callable[[], float]) -> tuple[float, float]:
        """Repeat a search until the floor meets λ_x at its answer. Returns both."""
        while True:
            answer = search()
            below, was_whole = self(answer), self._basis.shape[1] == len(self._basis)
            value, rounding = self._refine(answer)
            if was_whole or value - below <= TOLERANCE * abs(value) + rounding:
                return answer, value

    def _refine(self, log_ratio: float) -> tuple[float, float]:
        """Add the leading eigenvectors there. Returns λ_x, and how far rounding may have moved it."""
        matrix = self._parts[0] + np.exp(log_ratio) * self._parts[1]
        size = len(matrix)
        values, vectors = linalg.eigh(matrix, subset_by_index=[max(0, size - VECTORS), size - 1])
        self._basis = np.linalg.qr(np.hstack([self._basis, vectors]))[0]
        self._within = [self._basis.T @ part @ self._basis for part in self._parts]
        return float(values[-1]), size * 1e-15 * float(np.linalg.norm(matrix, 1))


def _symmetrised(model: TDC, slow: float, fast: float, lower_right: Floats) -> Floats:
    G = np.block([[slow * model.A, slow * model.B], [fast * model.A, fast * lower_right]])
    return G + G.T


def farthest_theta(model: TDC, radius: float) -> Floats:
    """Where on the ball ‖w*(θ)‖ is largest."""
    return farthest_point(model.C_inv_A, model.C_inv_b, radius)


MEASUREMENTS: Measurements = {
    s.rho_max: lambda model: model.ratio.max(),
    s.lambda_theta: lambda model: -2 * model.slowest_rate,
    s.norm_A: lambda model: spectral_norm(model.A),
    s.norm_CA: slope_of_w_star,
    s.norm_Cb: lambda model: np.linalg.norm(model.C_inv_b),
    s.max_w_star: lambda model, radius: np.linalg.norm(
        model.w_star(model.remembered(farthest_theta, radius))
    ),
    s.max_B: lambda model: model.remembered(Maxima).norms.B.max(),
    s.max_C: lambda model: model.remembered(Maxima).C(),
    s.max_M2: lambda model: model.remembered(Maxima).norms.M2.max(),
    s.N_C: lambda model: model.remembered(Maxima).centred_C(),
    s.N_M: lambda model: model.remembered(Maxima).centred_M1(),
    s.max_f1: lambda model, radius: model.remembered(Maxima).f1(radius),
    s.max_f2: lambda model, radius: model.remembered(Maxima).f2(radius),
    s.K_c: lambda model, radius: model.remembered(Maxima).centred_f1(radius),
    theorem3.lambda_G: lambda model, ratio: largest_joint_eigenvalue(model, ratio, model.C),
    theorem3.lambda_G_printed: lambda model, ratio: largest_joint_eigenvalue(model, ratio, model.B),
    theorem3.xi_low: lambda model: model.remembered(contracting_ratios)[0],
    theorem3.xi_high: lambda model: model.remembered(contracting_ratios)[1],
    theorem3.goal: lambda _, trivial_error: trivial_error / 100,
}

# The worst cases follow from ‖φ‖ ≤ 1 and the hypotheses on the radii.
_slope = (1 + s.gamma) * s.rho_max  # of ‖A_t‖

WORST_CASES: dict[Constant, Expr | None] = {
    s.norm_A: _slope,
    s.norm_CA: s.norm_A / s.lambda_cm,
    s.norm_Cb: s.rho_max * s.r_max / s.lambda_cm,
    s.norm_z0: 2 * s.R_w,
    s.max_w_star: s.R_w,
    # The corrected constants bound the maxima that the sharp edition measures.
    s.max_B: N_B.formula(),
    s.max_C: S.One,
    s.max_M2: _slope * (1 + 1 / s.lambda_cm),
    s.N_C: S.One,  # C_o and C both lie between −I and 0
    s.N_M: 2 * _slope * (1 + N_B.formula() / s.lambda_cm),
    s.max_f1: K_f1.formula(),
    s.max_f2: K_f2.formula(),
    s.K_c: 2 * K_f1.equation().rhs,
}
