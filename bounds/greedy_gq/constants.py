"""The constants of Lemmas 2 to 11. Each holds for every transition, ‖θ‖ ≤ R and ‖ω‖ ≤ R_ω.

θ moves along f₁ + g₁ and ω along f₂ + g₂, as in (68). The noise terms are ζ = ⟨∇J, ∇J/2 + f₁⟩,
ζ_f2 = ⟨z, f₂⟩ and ζ_g2 = zᵀ(C − φφᵀ)z. Δ, L, Φ, H, W, L_ω, g, Z, G, U, B_g and k_g name expressions that the
paper writes out in full.
"""

from sympy import Eq, Expr, Piecewise, log, sqrt

from bounds.core.editions import Origin
from bounds.core.functions import Max, Min, MixingTime
from bounds.greedy_gq.symbols import (
    R,
    R_w,
    T,
    alpha,
    alpha_decay,
    beta,
    beta_decay,
    gamma,
    lambda_,
    m,
    n_A,
    r_max,
    rho,
    sheet,
    sigma,
)

softmax = sheet.section("The softmax policy")
k1 = softmax.constant(
    "k1",
    "k_1",
    "Lipschitz constant of the policy: ‖∇π_θ(a|s)‖ ≤ k1.",
    "Lemma 11",
    formula=2 * sigma,
    sharp=sigma / 2,
)
k2 = softmax.constant(
    "k2",
    "k_2",
    "Smoothness of the policy: ‖∇²π_θ(a|s)‖ ≤ k2.",
    "Lemma 11",
    formula=8 * sigma**2,
    sharp=2 * sigma**2 / (3 * sqrt(3)),
)
v = sheet.section("The softmax policy, for the sharp edition", listed=False).constant(
    "v",
    "v",
    "Bound on the variance of ln π_θ(a|s) under π_θ.",
    "(120)",
    formula=Piecewise((0, Eq(n_A, 1)), (Min(sigma**2 * R**2, 1 + log(Max(1, n_A - 1)) ** 2 / 4), True)),
    origin=Origin.OURS,
)
Phi = softmax.constant(
    "Phi",
    r"\Phi",
    "Upper bound on the gradient of the next value: ‖φ̂‖ ≤ Φ.",
    "(52)",
    formula=1 + n_A * R * k1,
    sharp=sqrt(1 + v),
    origin=Origin.NAMED,
)
H = softmax.constant(
    "H",
    "H",
    "Lipschitz constant of φ̂ in θ.",
    "(51)",
    formula=n_A * (2 * k1 + k2 * R),
    sharp=sigma * (2 + sqrt(v)),
    origin=Origin.NAMED,
)

objective = sheet.section("The objective")
Delta = objective.constant(
    "Delta",
    r"\Delta",
    "Upper bound on the TD error: |δ| ≤ Δ.",
    "(43)",
    formula=r_max + (1 + gamma) * R,
    order=(r_max,),
    origin=Origin.NAMED,
)
L = objective.constant(
    "L", "L", "Lipschitz constant of δ in θ.", "(47)", formula=1 + gamma * Phi, origin=Origin.NAMED
)
W = objective.constant(
    "W",
    "W",
    "Upper bound on the ideal ω: ‖ω*(θ)‖ ≤ W.",
    "(55)",
    formula=Delta / lambda_,
    sharp=Delta / sqrt(lambda_),
    origin=Origin.NAMED,
)
L_omega = objective.constant(
    "L_omega",
    r"L_\omega",
    "Lipschitz constant of ω*(θ).",
    "(56)",
    formula=L / lambda_,
    sharp=L / sqrt(lambda_),
    origin=Origin.NAMED,
)
g = objective.constant(
    "g",
    "g",
    "Upper bound on the gradient: ‖∇J‖ ≤ g.",
    "(40), (43) and (44)",
    formula=2 * L * Delta / lambda_,
    printed=2 * gamma * Phi * Delta / lambda_,
    sharp=2 * L * Delta,
    origin=Origin.NAMED,
)
K = objective.constant(
    "K",
    "K",
    "Smoothness of the objective: ∇J is K-Lipschitz.",
    "Lemma 2",
    formula=2 * (L**2 + gamma * H * Delta) / lambda_,
    printed=2 * gamma * (Phi * L + H * Delta) / lambda_,
    sharp=2 * (L**2 + gamma * H * Delta),
    order=(Phi, L),
)

updates = sheet.section("Sizes of the updates")
Z = updates.constant(
    "Z",
    "Z",
    "Upper bound on the tracking error: ‖z‖ ≤ Z.",
    "Lemma 5",
    formula=R_w + W,
    printed=2 * R,
    origin=Origin.NAMED,
)
c_f1 = updates.constant(
    "c_f1",
    "c_{f_1}",
    "Upper bound on the slow update at the ideal ω: ‖f₁‖ ≤ c_f1.",
    "Lemma 5",
    formula=Delta + gamma * Phi * W,
)
c_g1 = updates.constant(
    "c_g1",
    "c_{g_1}",
    "What tracking adds to the slow update: ‖g₁‖ ≤ c_g1.",
    "Lemma 5",
    formula=gamma * Phi * Z,
)
c_f2 = updates.constant(
    "c_f2",
    "c_{f_2}",
    "Upper bound on the fast update at the ideal ω: ‖f₂‖ ≤ c_f2.",
    "Lemma 5",
    formula=Delta + W,
)
c_g2 = updates.constant(
    "c_g2", "c_{g_2}", "What tracking adds to the fast update: ‖g₂‖ ≤ c_g2.", "Lemma 5", formula=Z
)
G = updates.constant(
    "G",
    "G",
    "Upper bound on the slow update: ‖f₁ + g₁‖ ≤ G.",
    "(74)",
    formula=c_f1 + c_g1,
    sharp=Delta + gamma * Phi * R_w,
    origin=Origin.NAMED,
)
U = updates.constant(
    "U",
    "U",
    "Upper bound on the fast update: ‖f₂ + g₂‖ ≤ U.",
    "(82)",
    formula=c_f2 + c_g2,
    sharp=Delta + R_w,
    origin=Origin.NAMED,
)
k3 = updates.constant(
    "k3",
    "k_3",
    "Lipschitz constant of f₁ in θ.",
    "Lemma 3",
    formula=L + gamma * H * W + gamma * Phi * L_omega,
)

noise = sheet.section("Sizes and slopes of the noise")
k_zeta = noise.constant(
    "k_zeta",
    r"k_\zeta",
    "Twice the largest slow noise: 2|ζ| ≤ k_ζ.",
    "Lemma 6",
    formula=2 * g * (g / 2 + c_f1),
)
c_zeta = noise.constant(
    "c_zeta",
    r"c_\zeta",
    "Lipschitz constant of ζ in θ.",
    "(73)",
    formula=g * (K / 2 + k3) + K * (g / 2 + c_f1),
    order=(k3,),
)
k_f2 = noise.constant(
    "k_f2", "k_{f_2}", "Lipschitz constant of ζ_f2 in θ.", "Lemma 7", formula=Z * (L + L_omega)
)
k_f2_prime = noise.constant(
    "k_f2_prime", "k'_{f_2}", "Lipschitz constant of ζ_f2 in z.", "Lemma 7", formula=c_f2
)
B_g = noise.constant(
    "B_g",
    "B_g",
    "Upper bound on the noise of g₂: |ζ_g2| ≤ B_g.",
    "Lemma 7",
    formula=2 * Z**2,
    sharp=Z**2,
    origin=Origin.NAMED,
)
k_g = noise.constant(
    "k_g",
    "k_g",
    "Lipschitz constant of ζ_g2 in z.",
    "Lemma 7",
    formula=4 * Z,
    sharp=2 * Z,
    origin=Origin.NAMED,
)
B_z = noise.constant(
    "B_z",
    "B_z",
    "Upper bound on the fast noise: |ζ_f2 + ζ_g2| ≤ B_z.",
    "Lemma 7",
    formula=Z * c_f2 + B_g,
    origin=Origin.OURS,
)


def alpha_at(step: Expr) -> Expr:
    return alpha / (1 + step) ** alpha_decay


def beta_at(step: Expr) -> Expr:
    return beta / (1 + step) ** beta_decay


def z_step(slow: Expr, fast: Expr) -> Expr:
    """How far a step with these stepsizes can move z: (82)."""
    return U * fast + L_omega * G * slow


def noise_step(slow: Expr, fast: Expr) -> Expr:
    """How far it can move ζ_f2 + ζ_g2."""
    return (k_f2_prime + k_g) * z_step(slow, fast) + k_f2 * G * slow


bias = sheet.section("The bias")
a_f2 = bias.constant(
    "a_f2",
    "a_{f_2}",
    "A step moves ζ_f2 by at most a_f2.",
    "Lemma 8",
    formula=k_f2_prime * z_step(alpha, beta) + k_f2 * G * alpha,
    order=(k_f2_prime, U, k_f2),
)
b_f2 = bias.constant(
    "b_f2",
    "b_{f_2}",
    "A step moves ζ_f2 by at most β_t·b_f2, if α_t ≤ β_t.",
    "Lemma 8",
    formula=k_f2_prime * z_step(1, 1) + k_f2 * G,
    order=(k_f2_prime, U, k_f2),
)
a_g2 = bias.constant(
    "a_g2",
    "a_{g_2}",
    "A step moves ζ_g2 by at most a_g2.",
    "Lemma 9",
    formula=k_g * z_step(alpha, beta),
    printed=8 * R * U * beta + L_omega * G * alpha,
    order=(k_g, R, U),
)
b_g2 = bias.constant("b_g2", "b_{g_2}", "Twice the largest noise of g₂.", "Lemma 9", formula=2 * B_g)
b_g2_prime = bias.constant(
    "b_g2_prime",
    "b'_{g_2}",
    "A step moves ζ_g2 by at most β_t·b′_g2, if α_t ≤ β_t.",
    "Lemma 9",
    formula=k_g * z_step(1, 1),
    printed=a_g2,
)
tau_alpha = bias.constant(
    "tau_alpha",
    r"\tau_\alpha",
    "Steps to mix to the level of the slow stepsize: the least i with m·ρ^i ≤ α_T.",
    "Lemma 6",
    formula=MixingTime(alpha_at(T), m, rho),
    integer=True,
)
tau_beta = bias.constant(
    "tau_beta",
    r"\tau_\beta",
    "Steps to mix to the level of the fast stepsize: the least i with m·ρ^i ≤ β_T.",
    "Lemma 8",
    formula=MixingTime(beta_at(T), m, rho),
    integer=True,
)
