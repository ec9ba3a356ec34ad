"""Theorem 2: constant stepsizes. The error falls geometrically to a floor. ℓ(y) is max{y, y ln(1/y)}."""

from sympy import log, sqrt

from bounds.core.assumption import Assumption
from bounds.core.constant import Absent
from bounds.core.editions import EVERY_EDITION, Edition, Origin
from bounds.core.functions import Decay, DecayRate, Growth, Max, Min, ceiling, ell
from bounds.core.theorem import Claim, Theorem
from bounds.tdc import constants as c
from bounds.tdc import symbols as s
from bounds.tdc.symbols import R_theta, R_w, alpha, beta, gamma, rho_max, sheet, t, theta_bar, w_bar

divides_by_z0 = Assumption(
    "z_0 ≠ 0, since the printed T divides by it", s.norm_z0 > 0, editions=(Edition.PRINTED,)
)

section = sheet.section("Theorem 2", requires=(s.constant_stepsizes,))
eta = section.define("eta", "Ratio of the stepsizes.", "(54)", formula=alpha / beta, is_bound=False)
C5 = section.define(
    "C5",
    "Bias and variance of the tracking error, per unit of ℓ(β).",
    "(59)",
    formula=(2 * c.kappa * c.Lambda + 16 * R_w * (c.K_f2 + c.K_g2) + 3 * c.V_z + 3 * c.q**2 * c.K_r1**2)
    / w_bar,
    printed=(2 * c.kappa * c.Lambda + 16 * R_w * (c.K_f2 + c.K_g2) + 3 * c.V_z + 3 * c.K_r1**2) / w_bar,
    sharp=2 * c.kappa * Max(c.Lambda / w_bar, c.Z_z)
    + (4 * c.Z_z + 3 * c.V_z + 3 * c.q**2 * c.K_r1**2) / w_bar,
    order=(c.kappa, c.Lambda, R_w, c.Z_z, c.V_z, c.q),
)
C6 = section.define(
    "C6",
    "What the drift of θ adds to the tracking error, per unit of η.",
    "(60)",
    formula=4 * R_w * c.K_d / w_bar,
    printed=2 * R_w * c.K_d / w_bar,
    sharp=2 * c.R_z * c.K_d / w_bar,
)
C2 = section.define(
    "C2",
    "Bias and variance of the error, per unit of ℓ(α).",
    "(67)",
    formula=2 * c.kappa * Max(c.L_f1theta * c.K / theta_bar, c.Z_theta)
    + (4 * c.Z_theta + 2 * c.V_theta) / theta_bar,
    printed=2 * c.kappa * c.L_f1theta * c.K / theta_bar + (4 * c.Z_theta + 2 * c.V_theta) / theta_bar,
    order=(c.kappa, c.L_f1theta, c.Z_theta),
)
C3 = section.define(
    "C3",
    "Coefficient of ℓ(β) under the square root in (70).",
    "(68)",
    formula=32 * (gamma * rho_max * R_theta / theta_bar) ** 2 * C5,
    sharp=8 * (c.N_B * c.R_e / theta_bar) ** 2 * C5,
)
C4 = section.define(
    "C4",
    "Coefficient of η under the square root in (70).",
    "(69)",
    formula=16 * (gamma * rho_max * R_theta / theta_bar) ** 2 * C6,
    sharp=4 * (c.N_B * c.R_e / theta_bar) ** 2 * C6,
)
T = section.define(
    "T",
    "Burn-in: the steps until the first tracking error has decayed to C5·ℓ(β).",
    "before (61)",
    formula=ceiling(log(Max(1, s.norm_z0**2 / (C5 * ell(beta)))) / DecayRate(w_bar * beta)),
    printed=ceiling(log(C5 * ell(beta) / s.norm_z0**2) / DecayRate(w_bar * beta)),
    requires=(s.fast_contracts, divides_by_z0),
    sign="real",
    integer=True,
)
C1 = section.define(
    "C1",
    "What the burn-in adds to the first error.",
    "after (70)",
    formula=8 * gamma * rho_max * R_theta * R_w / theta_bar * Growth(theta_bar * alpha, T + 1),
    sharp=2 * c.N_B * c.R_e * c.R_z / theta_bar * Growth(theta_bar * alpha, T + 1),
    requires=(s.slow_contracts,),
    sign="real",
)

error = {
    "start": Decay(theta_bar * alpha, t) * (s.norm_e0**2 + C1),
    "bias and variance": C2 * ell(alpha),
    "tracking": sqrt(C3 * ell(beta) + C4 * eta),
}
tracking = {
    "start": Decay(w_bar * beta, t) * s.norm_z0**2,
    "bias and variance": C5 * ell(beta),
    "drift": C6 * eta,
}

floors = sheet.section(
    "Theorem 2: the floor",
    requires=(s.constant_stepsizes, s.slow_contracts, s.fast_contracts),
    listed=False,
    origin=Origin.OURS,
)
u_z = floors.define(
    "u_z",
    "Weight of the drift: the limit Y of the tracking error has Y ≤ C5·ℓ(β) + 2·u_z·√Y.",
    "(11)",
    formula=eta * c.K_r1 / w_bar,
)
u_theta = floors.define(
    "u_theta",
    "Weight of tracking: the limit X of the error has X ≤ C2·ℓ(α) + 2·u_θ·√X.",
    "(19)",
    formula=c.N_B * (u_z + sqrt(u_z**2 + C5 * ell(beta))) / theta_bar,
)
floor_70 = floors.constant(
    "floor_70",
    r"X_\infty",
    "Limit of the bound as t grows.",
    "(70)",
    formula=error["bias and variance"] + error["tracking"],
    degree=2,
    origin=Origin.NAMED,
)
floor_refined = floors.constant(
    "floor_refined",
    r"X_\infty^{\mathrm{ref}}",
    "Bound on the error's limit, of order ℓ(α) + ℓ(β) + η²: the better one at small stepsizes.",
    "(19)",
    formula=(u_theta + sqrt(u_theta**2 + C2 * ell(alpha))) ** 2,
    printed=Absent("The paper has no refined floor."),
    degree=2,
)
floor_best = floors.constant(
    "floor_best",
    r"X_\infty^{\min}",
    "The smaller of the two bounds on the error's limit.",
    "(70)",
    formula=Min(floor_70, floor_refined),
    degree=2,
)

theorem_2 = Theorem(
    "2",
    "Theorem 2",
    "Constant stepsizes. The error falls geometrically to a floor, which shrinks with α, β and α/β.",
    "Appendix B",
    claims=(
        Claim("error", "(70)", error, EVERY_EDITION, related=(floor_70, floor_refined, floor_best)),
        Claim("tracking", "(58) to (60)", tracking, EVERY_EDITION),
    ),
    assumptions=(*s.two_time_scale, s.constant_stepsizes, s.slow_contracts, s.fast_contracts),
)
