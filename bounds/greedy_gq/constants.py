"""The constants of Lemmas 2 to 11. Each holds for every transition, ‖θ‖ ≤ R and ‖ω‖ ≤ R_ω.

θ moves along f₁ + g₁ and ω along f₂ + g₂, as in (68). The noise terms are ζ = ⟨∇J, ∇J/2 + f₁⟩,
ζ_f2 = ⟨z, f₂⟩ and ζ_g2 = zᵀ(C − φφᵀ)z. Δ, L, Φ, H, W, L_ω, g, Z, G, U, B_g and k_g name expressions that the
paper writes out in full.
"""

from sympy import Eq, Expr, Piecewise, log, sqrt

from bounds.core.editions import Origin
from bounds.core.functions import Max, Min, MixingTime
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.symbols import R, R_w, T, alpha, beta, gamma, lambda_, m, n_A, r_max, rho, sheet, sigma

softmax = sheet.section("The softmax policy")
k1 = softmax.define(
    "k1",
    "Lipschitz constant of the policy: ‖∇π_θ(a|s)‖ ≤ k1.",
    "Lemma 11",
    formula=2 * sigma,
    sharp=sigma / 2,
)
k2 = softmax.define(
    "k2",
    "Smoothness of the policy: ‖∇²π_θ(a|s)‖ ≤ k2.",
    "Lemma 11",
    formula=8 * sigma**2,
    sharp=2 * sigma**2 / (3 * sqrt(3)),
)
v = sheet.section("The softmax policy, for the sharp edition", listed=False).define(
    "v",
    "Bound on the variance of ln π_θ(a|s) under π_θ.",
    "(120)",
    formula=Piecewise((0, Eq(n_A, 1)), (Min(sigma**2 * R**2, 1 + log(Max(1, n_A - 1)) ** 2 / 4), True)),
    origin=Origin.OURS,
)
Phi = softmax.named(
    "Phi",
    "Upper bound on the gradient of the next value: ‖φ̂‖ ≤ Φ.",
    "(52)",
    formula=1 + n_A * R * k1,
    sharp=sqrt(1 + v),
)
H = softmax.named(
    "H", "Lipschitz constant of φ̂ in θ.", "(51)", formula=n_A * (2 * k1 + k2 * R), sharp=sigma * (2 + sqrt(v))
)

objective = sheet.section("The objective")
Delta = objective.named(
    "Delta", "Upper bound on the TD error: |δ| ≤ Δ.", "(43)", formula=r_max + (1 + gamma) * R, order=(r_max,)
)
L = objective.named("L", "Lipschitz constant of δ in θ.", "(47)", formula=1 + gamma * Phi)
W = objective.named(
    "W",
    "Upper bound on the ideal ω: ‖ω*(θ)‖ ≤ W.",
    "(55)",
    formula=Delta / lambda_,
    sharp=Delta / sqrt(lambda_),
)
L_omega = objective.named(
    "L_omega", "Lipschitz constant of ω*(θ).", "(56)", formula=L / lambda_, sharp=L / sqrt(lambda_)
)
g = objective.named(
    "g",
    "Upper bound on the gradient: ‖∇J‖ ≤ g.",
    "(40), (43) and (44)",
    formula=2 * L * Delta / lambda_,
    printed=2 * gamma * Phi * Delta / lambda_,
    sharp=2 * L * Delta,
)
K = objective.define(
    "K",
    "Smoothness of the objective: ∇J is K-Lipschitz.",
    "Lemma 2",
    formula=2 * (L**2 + gamma * H * Delta) / lambda_,
    printed=2 * gamma * (Phi * L + H * Delta) / lambda_,
    sharp=2 * (L**2 + gamma * H * Delta),
    order=(Phi, L),
)

updates = sheet.section("Sizes of the updates")
Z = updates.named(
    "Z", "Upper bound on the tracking error: ‖z‖ ≤ Z.", "Lemma 5", formula=R_w + W, printed=2 * R
)
c_f1 = updates.define(
    "c_f1",
    "Upper bound on the slow update at the ideal ω: ‖f₁‖ ≤ c_f1.",
    "Lemma 5",
    formula=Delta + gamma * Phi * W,
)
c_g1 = updates.define(
    "c_g1", "What tracking adds to the slow update: ‖g₁‖ ≤ c_g1.", "Lemma 5", formula=gamma * Phi * Z
)
c_f2 = updates.define(
    "c_f2", "Upper bound on the fast update at the ideal ω: ‖f₂‖ ≤ c_f2.", "Lemma 5", formula=Delta + W
)
c_g2 = updates.define("c_g2", "What tracking adds to the fast update: ‖g₂‖ ≤ c_g2.", "Lemma 5", formula=Z)
G = updates.named(
    "G",
    "Upper bound on the slow update: ‖f₁ + g₁‖ ≤ G.",
    "(74)",
    formula=c_f1 + c_g1,
    sharp=Delta + gamma * Phi * R_w,
)
U = updates.named(
    "U", "Upper bound on the fast update: ‖f₂ + g₂‖ ≤ U.", "(82)", formula=c_f2 + c_g2, sharp=Delta + R_w
)
k3 = updates.define(
    "k3", "Lipschitz constant of f₁ in θ.", "Lemma 3", formula=L + gamma * H * W + gamma * Phi * L_omega
)

noise = sheet.section("Sizes and slopes of the noise")
k_zeta = noise.define(
    "k_zeta", "Twice the largest slow noise: 2|ζ| ≤ k_ζ.", "Lemma 6", formula=2 * g * (g / 2 + c_f1)
)
c_zeta = noise.define(
    "c_zeta",
    "Lipschitz constant of ζ in θ.",
    "(73)",
    formula=g * (K / 2 + k3) + K * (g / 2 + c_f1),
    order=(k3,),
)
k_f2 = noise.define("k_f2", "Lipschitz constant of ζ_f2 in θ.", "Lemma 7", formula=Z * (L + L_omega))
k_f2_prime = noise.define("k_f2_prime", "Lipschitz constant of ζ_f2 in z.", "Lemma 7", formula=c_f2)
B_g = noise.named(
    "B_g", "Upper bound on the noise of g₂: |ζ_g2| ≤ B_g.", "Lemma 7", formula=2 * Z**2, sharp=Z**2
)
k_g = noise.named("k_g", "Lipschitz constant of ζ_g2 in z.", "Lemma 7", formula=4 * Z, sharp=2 * Z)
B_z = noise.define(
    "B_z",
    "Upper bound on the fast noise: |ζ_f2 + ζ_g2| ≤ B_z.",
    "Lemma 7",
    formula=Z * c_f2 + B_g,
    origin=Origin.OURS,
)


def alpha_at(step: Expr) -> Expr:
    return alpha / (1 + step) ** s.alpha_decay


def beta_at(step: Expr) -> Expr:
    return beta / (1 + step) ** s.beta_decay


def z_step(slow: Expr, fast: Expr) -> Expr:
    """How far a step with these stepsizes can move z: (82)."""
    return U * fast + L_omega * G * slow


def noise_step(slow: Expr, fast: Expr) -> Expr:
    """How far it can move ζ_f2 + ζ_g2."""
    return (k_f2_prime + k_g) * z_step(slow, fast) + k_f2 * G * slow


bias = sheet.section("The bias")
a_f2 = bias.define(
    "a_f2",
    "A step moves ζ_f2 by at most a_f2.",
    "Lemma 8",
    formula=k_f2_prime * z_step(alpha, beta) + k_f2 * G * alpha,
    order=(k_f2_prime, U, k_f2),
)
b_f2 = bias.define(
    "b_f2",
    "A step moves ζ_f2 by at most β_t·b_f2, if α_t ≤ β_t.",
    "Lemma 8",
    formula=k_f2_prime * z_step(1, 1) + k_f2 * G,
    order=(k_f2_prime, U, k_f2),
)
a_g2 = bias.define(
    "a_g2",
    "A step moves ζ_g2 by at most a_g2.",
    "Lemma 9",
    formula=k_g * z_step(alpha, beta),
    printed=8 * R * U * beta + L_omega * G * alpha,
    order=(k_g, R, U),
)
b_g2 = bias.define("b_g2", "Twice the largest noise of g₂.", "Lemma 9", formula=2 * B_g)
b_g2_prime = bias.define(
    "b_g2_prime",
    "A step moves ζ_g2 by at most β_t·b′_g2, if α_t ≤ β_t.",
    "Lemma 9",
    formula=k_g * z_step(1, 1),
    printed=a_g2,
)
tau_alpha = bias.define(
    "tau_alpha",
    "Steps to mix to the level of the slow stepsize: the least i with m·ρ^i ≤ α_T.",
    "Lemma 6",
    formula=MixingTime(alpha_at(T), m, rho),
    integer=True,
)
tau_beta = bias.define(
    "tau_beta",
    "Steps to mix to the level of the fast stepsize: the least i with m·ρ^i ≤ β_T.",
    "Lemma 8",
    formula=MixingTime(beta_at(T), m, rho),
    integer=True,
)
