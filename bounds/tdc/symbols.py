"""What the analysis of TDC starts from: the symbols that are given or measured, and the hypotheses on them.

‖φ‖ ≤ 1 and coverage are secured before any symbol is measured.
"""

import math
from functools import partial

from sympy import Eq, Gt, Lt

from algorithms.base.numbers import Range
from bounds.core.assumption import Assumption, inside, mixes
from bounds.core.editions import Origin
from bounds.core.sheet import Sheet

sheet = Sheet("tdc")

problem = sheet.section("The problem")
gamma, r_max = problem.standard("gamma r_max", "Lemma 2")
rho_max = problem.given(
    "rho_max",
    r"\rho_{\max}",
    "Largest importance ratio.",
    "Lemma 2",
    domain=Range(1, math.inf, "[)"),
    sign="positive",
)
lambda_cm = problem.given(
    "lambda_cm", r"\lambda_{cm}", "Smallest eigenvalue of −C = E[φφᵀ].", "Lemma 2", role="lambda"
)
lambda_w = problem.define(
    "lambda_w",
    "Largest eigenvalue of 2C: the contraction of the fast iterate.",
    "before (11)",
    formula=-2 * lambda_cm,
    sign="negative",
    is_bound=False,
)
lambda_theta = problem.given(
    "lambda_theta",
    r"\lambda_\theta",
    "Largest eigenvalue of 2AᵀC⁻¹A: the contraction of the slow iterate.",
    "after (19)",
    sign="negative",
)
[m] = problem.standard("m", "Lemma 4")
rho = problem.given("rho", r"\rho", "Mixing rate; never an importance ratio.", "Lemma 4", role="rho")

run = sheet.section("The run")
[R_theta] = run.standard("R_theta", "(9)")
[R_w] = run.standard("R_w", "(10)")
alpha = run.given(
    "alpha",
    r"\alpha",
    "Slow stepsize, or the first one: c_α in Theorem 1.",
    "(9)",
    role="alpha",
    aliases=("c_alpha",),
)
beta = run.given(
    "beta",
    r"\beta",
    "Fast stepsize, or the first one: c_β in Theorem 1.",
    "(10)",
    role="beta",
    aliases=("c_beta",),
)
sigma = run.given(
    "sigma", r"\sigma", "Decay of the slow stepsize: α_t = c_α/(1+t)^σ.", "Lemma 10", role="alpha_decay"
)
nu = run.given("nu", r"\nu", "Decay of the fast stepsize: β_t = c_β/(1+t)^ν.", "Lemma 10", role="beta_decay")
t = run.given("t", "t", "Number of steps.", "(9)", role="steps")

details = sheet.section("Norms and other measurements", listed=False)
blocks = details.given(
    "blocks",
    "N",
    "Number of blocks that halve the stepsizes: --blocks.",
    "Appendix C",
    origin=Origin.OURS,
    role="blocks",
)
[span] = details.standard("span", "Appendix C", origin=Origin.OURS)
[norm_theta_star] = details.standard("norm_theta_star", "Lemma 14")
[norm_theta0] = details.standard("norm_theta0", "(9)")
[norm_w0] = details.standard("norm_w0", "(10)")
[norm_e0] = details.standard("norm_e0", "(20)")
[norm_z0] = details.standard("norm_z0", "(12)")
norm_A = details.given("norm_A", r"\|A\|", "Spectral norm of A.", "before (11)")
norm_CA = details.given("norm_CA", r"\|C^{-1}A\|", "Spectral norm of C⁻¹A, the slope of w*(θ).", "(29)")
norm_Cb = details.given("norm_Cb", r"\|C^{-1}b\|", "Length of C⁻¹b = −w*(0).", "(10)", degree=1)
max_w_star = details.given(
    "max_w_star",
    r"\max\|w^*\|",
    "Largest ‖w*(θ)‖ on the θ-ball.",
    "Step 2 of Theorem 1",
    degree=1,
    measured_at=(R_theta,),
    origin=Origin.OURS,
)
w_bar = details.constant(
    "w_bar",
    r"{|\lambda_w|}",
    "Size of λ_w: the rate at which the fast iterate contracts.",
    "(11)",
    formula=-lambda_w,
    sign="positive",
    is_bound=False,
)
theta_bar = details.constant(
    "theta_bar",
    r"{|\lambda_\theta|}",
    "Size of λ_θ: the rate at which the slow iterate contracts.",
    "(19)",
    formula=-lambda_theta,
    restates=True,
    sign="positive",
    is_bound=False,
)

# The sharp edition measures these over every transition o. There f₁ = M1_o θ + v1_o and f₂ = M2_o θ + v2_o,
# and a bar marks the mean.
maxima = sheet.section("Maxima over the transitions, for the sharp edition", listed=False, origin=Origin.OURS)
max_B = maxima.given("max_B", r"\max_o\|B_o\|", "Largest ‖B_o‖.", "Lemma 13")
max_C = maxima.given("max_C", r"\max_o\|C_o\|", "Largest ‖C_o‖.", "Lemma 6")
max_M2 = maxima.given("max_M2", r"\max_o\|M_{2,o}\|", "Largest slope of f₂ in θ.", "Lemma 3")
N_C = maxima.given("N_C", "N_C", "At least the largest ‖C_o − C‖.", "Lemma 7")
N_M = maxima.given("N_M", "N_M", "At least the largest ‖M1_o − M̄1‖, the slope of f₁ − f̄₁.", "Lemma 14")
_on_ball = partial(maxima.given, measured_at=(R_theta,))
max_f1 = _on_ball(
    "max_f1", r"\hat K_{f_1}", "Largest ‖M1_o‖·R_θ + ‖v1_o‖, where f₁ = M1_o θ + v1_o.", "Lemma 12"
)
max_f2 = _on_ball(
    "max_f2", r"\hat K_{f_2}", "Largest ‖M2_o‖·R_θ + ‖v2_o‖, where f₂ = M2_o θ + v2_o.", "Lemma 2"
)
K_c = _on_ball(
    "K_c", "K_c", "At least the largest ‖M1_o − M̄1‖·R_θ + ‖v1_o − v̄1‖, which bounds ‖f₁ − f̄₁‖.", "Lemma 14"
)

ideal_w_inside = inside("w*(θ) inside the w-ball for every θ in the θ-ball", max_w_star, R_w, "--r-w")
common = (
    Assumption("a nonsingular C", Gt(lambda_cm, 0, evaluate=False)),
    Assumption("a nonsingular A", Lt(lambda_theta, 0, evaluate=False)),
    mixes(rho),
    inside("θ* inside the θ-ball", norm_theta_star, R_theta, "--r-theta"),
    inside("the first θ inside its ball", norm_theta0, R_theta, "--r-theta"),
    inside("the first w inside its ball", norm_w0, R_w, "--r-w"),
)
two_time_scale = (*common, ideal_w_inside)

no_blocks = Assumption("stepsizes without blocks", Eq(blocks, 1), "The recursion covers blocks.")
ratio_never_rises = Assumption(
    "a ratio α_t/β_t that never rises", sigma >= nu, "The recursion covers any stepsizes."
)
constant_stepsizes = Assumption(
    "constant stepsizes",
    Eq(sigma, 0) & Eq(nu, 0) & Eq(blocks, 1),
    "Theorem 1 covers decay, and the recursion covers any stepsizes.",
)
decaying_stepsizes = Assumption(
    "stepsizes that decay, with 0 < ν < σ ≤ 1",
    (nu > 0) & (nu < sigma) & (sigma <= 1),
    "Set --alpha-decay and --beta-decay, or use the recursion, which covers any stepsizes.",
)
sigma_below_one = Assumption("σ < 1", sigma < 1)
slow_contracts = Assumption("|λ_θ|·α < 1", theta_bar * alpha < 1, "Lower --alpha, or use the recursion.")
fast_contracts = Assumption("|λ_w|·β < 1", w_bar * beta < 1, "Lower --beta, or use the recursion.")
large_c_alpha = Assumption(
    "|λ_θ|·c_α ≥ 1 when σ = 1",
    theta_bar * alpha >= 1,
    lambda values: (
        f"Raise --alpha to {values.for_user(1 / theta_bar, 2) * (1 + 6e-15):.15g}, or use the recursion."
    ),
)
