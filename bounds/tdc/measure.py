"""From a problem to the symbols of the TDC analysis."""

import numpy as np

from algorithms.base.linalg import farthest_point, spectral_norm
from algorithms.tdc import TDC
from bounds.analysis.balls import slope_of_w_star
from bounds.analysis.measuring import Measurements
from bounds.tdc import symbols as s
from bounds.tdc import theorem3
from bounds.tdc.joint import contracting_ratios, largest_joint_eigenvalue
from bounds.tdc.sharp import Maxima


def _largest_w_star(model: TDC, radius: float) -> float:
    return float(np.linalg.norm(model.w_star(farthest_point(model.C_inv_A, model.C_inv_b, radius))))


MEASUREMENTS: Measurements = {
    s.rho_max: lambda model: model.ratio.max(),
    s.lambda_theta: lambda model: -2 * model.slowest_rate,
    s.norm_A: lambda model: spectral_norm(model.A),
    s.norm_CA: slope_of_w_star,
    s.norm_Cb: lambda model: np.linalg.norm(model.C_inv_b),
    s.max_w_star: _largest_w_star,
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
