"""From a problem to the symbols of the TDC analysis."""

from functools import cache, lru_cache

import numpy as np

from algorithms.linalg import farthest_point, spectral_norm
from algorithms.tdc import TDC
from bounds.core.numbers import precise
from bounds.core.values import Measurements
from bounds.settings import Settings
from bounds.tdc import symbols as s
from bounds.tdc import theorem3
from bounds.tdc.constants import trivial_error
from bounds.tdc.joint import contracting_ratios, largest_joint_eigenvalue
from bounds.tdc.sharp import Maxima


class Costly:
    """The measurements worth remembering, since every edition and every horizon asks for them anew."""

    def __init__(self, model: TDC) -> None:
        self.maxima = cache(lambda: Maxima(model))
        self.ratios = cache(lambda: contracting_ratios(model))
        self.norm_A = cache(lambda: spectral_norm(model.A))
        self.norm_CA = cache(lambda: spectral_norm(model.C_inv_A))
        self.max_w_star = cache(
            lambda radius: np.linalg.norm(model.w_star(farthest_point(model.C_inv_A, model.C_inv_b, radius)))
        )


costly = lru_cache(maxsize=1)(Costly)


def measure(model: TDC, settings: Settings) -> Measurements:
    known = costly(model)
    maxima = known.maxima
    goal = settings.error and precise(settings.error) * precise(model.scale) ** 2
    return {
        s.rho_max: lambda _: model.ratio.max(),
        s.lambda_cm: lambda _: model.regression.smallest_eigenvalue,
        s.lambda_theta: lambda _: -2 * model.slowest_rate,
        s.blocks: lambda _: settings.blocks or 1,
        s.span: lambda _: settings.steps,
        s.norm_theta_star: lambda _: np.linalg.norm(model.theta_star),
        s.norm_e0: lambda _: np.linalg.norm(model.theta0 - model.theta_star),
        s.norm_A: lambda _: known.norm_A(),
        s.norm_CA: lambda _: known.norm_CA(),
        s.norm_Cb: lambda _: np.linalg.norm(model.C_inv_b),
        s.max_w_star: lambda values: known.max_w_star(float(values[s.R_theta])),
        s.max_B: lambda _: maxima().norms.B.max(),
        s.max_C: lambda _: maxima().C(),
        s.max_M2: lambda _: maxima().norms.M2.max(),
        s.N_C: lambda _: maxima().centred_C,
        s.N_M: lambda _: maxima().centred_M1,
        s.max_f1: lambda values: maxima().f1(float(values[s.R_theta])),
        s.max_f2: lambda values: maxima().f2(float(values[s.R_theta])),
        s.K_c: lambda values: maxima().centred_f1(float(values[s.R_theta])),
        theorem3.lambda_G: lambda values: largest_joint_eigenvalue(
            model, float(values[theorem3.xi]), model.C
        ),
        theorem3.lambda_G_printed: lambda values: largest_joint_eigenvalue(
            model, float(values[theorem3.xi]), model.B
        ),
        theorem3.xi_low: lambda _: known.ratios()[0],
        theorem3.xi_high: lambda _: known.ratios()[1],
        theorem3.goal: lambda values: goal or values[trivial_error] / 100,
    }
