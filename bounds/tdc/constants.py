"""The constants of Lemmas 2 to 15. Each holds for every transition, ‖θ‖ ≤ R_θ and ‖w‖ ≤ R_w.

θ moves along f₁ + g₁ and w along f₂ + g₂, where g₁ = B_t z and g₂ = C_t z. The noise terms are
ζ_f1 = ⟨f₁ − f̄₁, θ − θ*⟩, ζ_f2 = ⟨f₂, z⟩ and ζ_g2 = ⟨(C_t − C)z, z⟩.
"""

from sympy import Expr, log

from bounds.analysis.balls import largest_error
from bounds.core.editions import Origin
from bounds.core.functions import Max, Min, MixingTime
from bounds.tdc import symbols as s
from bounds.tdc.symbols import R_theta, R_w, alpha, beta, gamma, lambda_cm, m, nu, r_max, rho_max, sigma, t

sizes = s.sheet.section("Sizes of the errors and of the updates")
R_e = sizes.named(
    "R_e",
    "Upper bound on the error: ‖θ − θ*‖ ≤ R_e.",
    "Lemma 14",
    formula=2 * R_theta,
    sharp=R_theta + s.norm_theta_star,
)
R_z = sizes.named(
    "R_z",
    "Upper bound on the tracking error: ‖z‖ ≤ R_z.",
    "Lemma 13",
    formula=2 * R_w,
    sharp=R_w + Min(R_w, s.norm_CA * R_theta + s.norm_Cb),
)
N_B = sizes.named(
    "N_B",
    "How strongly the tracking error moves θ: ‖B_t‖ ≤ N_B.",
    "Lemma 13",
    formula=gamma * rho_max,
    sharp=s.max_B,
)
K_f1 = sizes.define(
    "K_f1",
    "Upper bound on the slow update at the ideal w: ‖f₁‖ ≤ K_f1.",
    "Lemma 12",
    formula=((1 + gamma) * rho_max * R_theta + rho_max * r_max) * (1 + gamma * rho_max / lambda_cm),
    printed=((1 + gamma) * rho_max + rho_max * r_max) * (1 + gamma * rho_max / lambda_cm),
    sharp=s.max_f1,
    order=(gamma, rho_max),
)
K_g1 = sizes.define(
    "K_g1",
    "What tracking adds to the slow update: ‖g₁‖ ≤ K_g1.",
    "Lemma 13",
    formula=2 * gamma * rho_max * R_w,
    sharp=N_B * R_z,
)
K_f2 = sizes.define(
    "K_f2",
    "Upper bound on the fast update at the ideal w: ‖f₂‖ ≤ K_f2.",
    "Lemma 2",
    formula=((1 + gamma) * rho_max * R_theta + rho_max * r_max) * (1 + 1 / lambda_cm),
    sharp=s.max_f2,
    order=(gamma, rho_max),
)
K_g2 = sizes.define(
    "K_g2",
    "What tracking adds to the fast update: ‖g₂‖ ≤ K_g2.",
    "Lemma 6",
    formula=2 * R_w,
    sharp=R_z * s.max_C,
)
K = sizes.named("K", "Upper bound on the slow update: ‖f₁ + g₁‖ ≤ K.", "Lemma 4", formula=K_f1 + K_g1)
V_theta = sizes.named(
    "V_theta", "Variance of the slow update: ‖f₁‖² + ‖g₁‖² ≤ V_θ.", "(20)", formula=K_f1**2 + K_g1**2
)
V_z = sizes.named(
    "V_z", "Variance of the fast update: ‖f₂‖² + ‖g₂‖² ≤ V_z.", "(12)", formula=K_f2**2 + K_g2**2
)

noise = s.sheet.section("Sizes and slopes of the noise")
Z_theta = noise.named(
    "Z_theta",
    "Upper bound on the slow noise: |ζ_f1| ≤ Z_θ.",
    "Lemma 14",
    formula=4 * R_theta * K_f1,
    sharp=R_e * s.K_c,
)
Z_z = noise.named(
    "Z_z",
    "Upper bound on the fast noise: |ζ_f2 + ζ_g2| ≤ Z_z.",
    "Lemmas 3 and 7",
    formula=2 * R_w * K_f2 + 4 * R_w * K_g2,
    sharp=R_z * K_f2 + R_z**2 * s.N_C,
)
L_f1theta = noise.define(
    "L_f1theta",
    "Lipschitz constant of ζ_f1 in θ.",
    "Lemma 14",
    formula=4 * R_theta * (1 + gamma) * rho_max * (1 + gamma * rho_max / lambda_cm) + 2 * K_f1,
    sharp=R_e * s.N_M + s.K_c,
    order=(R_theta, R_e),
)
L_f2theta = noise.define(
    "L_f2theta",
    "Lipschitz constant of ζ_f2 in θ.",
    "Lemma 3",
    formula=2 * R_w * (1 + gamma) * rho_max * (1 + 1 / lambda_cm),
    sharp=R_z * s.max_M2,
    order=(R_w, R_z, gamma, rho_max),
)
L_f2z = noise.define("L_f2z", "Lipschitz constant of ζ_f2 in z.", "Lemma 3", formula=2 * K_f2, sharp=K_f2)
L_g2z = noise.define(
    "L_g2z", "Lipschitz constant of ζ_g2 in z.", "Lemma 7", formula=4 * R_w + 2 * K_g2, sharp=2 * R_z * s.N_C
)

drift = s.sheet.section("How far one step moves things")
q = drift.named(
    "q",
    "Bound on the ratio of the stepsizes: α_t ≤ q·β_t.",
    "Lemma 4",
    formula=Max(1, alpha / beta),
    requires=(s.ratio_never_rises,),
)
K_r1 = drift.define(
    "K_r1",
    "Drift of the ideal w: a step moves w*(θ) by at most α_t·K_r1.",
    "before (11)",
    formula=s.norm_A * K / lambda_cm,
    sharp=s.norm_CA * K,
)
K_d = drift.named(
    "K_d",
    "The same drift, with ‖A‖ bounded by (1+γ)ρ_max.",
    "(29) and Lemma 10",
    formula=(1 + gamma) * rho_max * K / lambda_cm,
    sharp=K_r1,
)
K_r2 = drift.define("K_r2", "A step moves z by at most β_t·K_r2.", "(29)", formula=K_f2 + K_g2 + q * K_d)
K_r3 = drift.define(
    "K_r3",
    "A step moves ζ_f2 by at most β_t·K_r3.",
    "Lemma 4",
    formula=q * L_f2theta * K + L_f2z * K_r2,
    order=(q, L_f2theta),
)
Lambda = drift.named(
    "Lambda", "A step moves ζ_f2 + ζ_g2 by at most β_t·Λ.", "(18)", formula=K_r3 + L_g2z * K_r2, order=(K_r3,)
)


def alpha_at(step: Expr) -> Expr:
    return alpha / (1 + step) ** sigma


def beta_at(step: Expr) -> Expr:
    return beta / (1 + step) ** nu


def tau(level: Expr) -> Expr:
    """The first lag at which the chain has mixed to this level."""
    return MixingTime(level, m, s.rho)


lags = s.sheet.section("Mixing times")
tau_alpha = lags.define(
    "tau_alpha",
    "Steps to mix to the level of the slow stepsize: the least i with m·ρ^i ≤ α_t.",
    "after (25)",
    formula=tau(alpha_at(t)),
    requires=(s.no_blocks,),
    integer=True,
)
tau_beta = lags.define(
    "tau_beta",
    "Steps to mix to the level of the fast stepsize: the least i with m·ρ^i ≤ β_t.",
    "after (18)",
    formula=tau(beta_at(t)),
    requires=(s.no_blocks,),
    integer=True,
)
kappa = lags.named(
    "kappa",
    "Mixing time per unit of logarithm: τ(y) ≤ κ·max{1, ln(1/y)}.",
    "(59)",
    formula=(Max(0, log(m / s.rho)) + 1) / log(1 / s.rho),
    printed=(log(m / s.rho) + 1) / log(1 / s.rho),
    sign="real",
)

trivial = s.sheet.section("What projection alone guarantees", listed=False, origin=Origin.OURS)
trivial_error = trivial.constant(
    "trivial_error",
    r"\bar X",
    "Largest ‖θ − θ*‖² on the θ-ball.",
    "(9)",
    formula=largest_error(R_theta, s.norm_theta_star),
    degree=2,
)
trivial_tracking = trivial.constant(
    "trivial_tracking",
    r"\bar Z",
    "Largest ‖z‖² on the two balls.",
    "(10)",
    formula=(R_w + s.max_w_star) ** 2,
    degree=2,
)
