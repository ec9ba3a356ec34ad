"""The bounds on the stepsize-weighted averages of ‖∇J‖² and ‖z‖², stopped where a run leaves a ball.

The steps after an exit count as zero. For the runs that stay inside that gives X/(1 − q) and Y/(1 − q), where
q is the probability of leaving. The paper has no exit, and ends in O(·), so these bounds are this project's.

The corrected and sharp bounds sum (90) and (59) with the weights α_t, and solve the quadratic that (109) to
(118) approach by substitution. The printed one assembles the paper's own displays, and repairs nothing.
avg(f) is Σ α_t f_t / Σ α_t over t = 0, …, T; it does nothing to constant stepsizes.
"""

from sympy import Expr, sqrt

from bounds.core.constant import Absent, Constant
from bounds.core.editions import Origin
from bounds.core.functions import Geometric, Max, Min, PowerSum, SummedGeometric
from bounds.greedy_gq.constants import (
    B_z,
    G,
    K,
    L_omega,
    Phi,
    U,
    Z,
    a_f2,
    a_g2,
    b_f2,
    b_g2,
    b_g2_prime,
    c_f1,
    c_f2,
    c_g1,
    c_g2,
    c_zeta,
    k_zeta,
    noise_step,
    tau_alpha,
    tau_beta,
)
from bounds.greedy_gq.symbols import (
    J0,
    R,
    T,
    alpha,
    alpha_decay,
    beta,
    beta_decay,
    gamma,
    lambda_,
    lemma_4,
    m,
    norm_z0,
    ratio_never_rises,
    rho,
    sheet,
)

weights = sheet.section("Averages of the stepsizes", listed=False, origin=Origin.OURS)
N = weights.constant(
    "N",
    "N",
    "Effective number of steps: Σ α_t/α_0, which is T + 1 for constant stepsizes.",
    "(99)",
    formula=PowerSum(T + 1, alpha_decay),
    is_bound=False,
)


def _average(name: str, latex: str, alpha_power: int, beta_power: int) -> Constant:
    decay = (1 + alpha_power) * alpha_decay + beta_power * beta_decay
    return weights.constant(
        f"avg_{name}",
        rf"\operatorname{{avg}}({latex})",
        "Average over the run, with the weights α_t.",
        "(99)",
        formula=alpha**alpha_power * beta**beta_power * PowerSum(T + 1, decay) / N,
    )


avg_alpha = _average("alpha", r"\alpha", 1, 0)
avg_beta = _average("beta", r"\beta", 0, 1)
avg_ratio = _average("ratio", r"\alpha/\beta", 1, -1)
avg_ratio_squared = _average("ratio_squared", r"\alpha^2/\beta^2", 2, -2)
avg_alpha_ratio = _average("alpha_ratio", r"\alpha^2/\beta", 2, -1)


def _bias(size: Expr, step: Expr, lag: Expr) -> Expr:
    """The average of a noise term of mean zero, given its size and how far a step moves it."""
    return 2 * size * m * rho**lag + lag * step + (2 * lag + 1) * size / N


def printed_forcing(slow: Expr, fast: Expr, bias: Expr) -> Expr:
    """What (92) to (98) add to E‖z‖² at a step."""
    variance = c_f2**2 + c_g2**2 + 2 * L_omega**2 * (c_f1**2 + c_g1**2)
    return 4 * R * L_omega * G * slow + 3 * fast**2 * variance + 2 * fast * bias


def printed_early_bias(last_fast: Expr) -> Expr:
    return 4 * R * c_f2 * last_fast + (a_f2 + a_g2) * tau_beta


def printed_late_bias(last_fast: Expr, earlier_fast: Expr) -> Expr:
    return (4 * R * c_f2 + b_g2) * last_fast + (b_f2 + b_g2_prime) * tau_beta * earlier_fast


summable = (lemma_4, ratio_never_rises)
section = sheet.section("Theorem 1", requires=summable, origin=Origin.OURS)
working = sheet.section(
    "Theorem 1: the parts of the tracking bound", requires=summable, listed=False, origin=Origin.OURS
)
ONLY_PRINTED = Absent("Only the printed bound unrolls (92).")

F_early = working.constant(
    "F_early",
    r"F_{\mathrm{early}}",
    "What the printed (105) adds to E‖z‖² at each step up to τ_β.",
    "(105)",
    formula=ONLY_PRINTED,
    printed=printed_forcing(alpha, beta, printed_early_bias(beta)),
    origin=Origin.NAMED,
)
F_late = working.constant(
    "F_late",
    r"F_{\mathrm{late}}",
    "What the printed (104) adds to E‖z‖² at each later step.",
    "(104)",
    formula=ONLY_PRINTED,
    printed=printed_forcing(alpha, beta, printed_late_bias(beta, beta)),
    origin=Origin.NAMED,
)
_late_weight = SummedGeometric(2 * lambda_ * beta, Max(0, T - tau_beta))
printed_tracking = {
    "start": norm_z0**2 * Geometric(2 * lambda_ * beta, T + 1) / (T + 1),
    "steps up to the mixing time": F_early
    * (SummedGeometric(2 * lambda_ * beta, T + 1) - _late_weight)
    / (T + 1),
    "later steps": F_late * _late_weight / (T + 1),
}

e_z = section.constant(
    "e_z",
    "e_z",
    "Average bias of the fast noise ζ_f2 + ζ_g2.",
    "Lemmas 8 and 9",
    formula=_bias(B_z, noise_step(avg_alpha, avg_beta), tau_beta),
    printed=Absent("The printed bound keeps this bias inside (104) and (105)."),
)
tracking = {
    "start": norm_z0**2 / (2 * beta * N * lambda_),
    # avg(s²/β), with s the step of z in (82)
    "variance": (U**2 * avg_beta + 2 * U * L_omega * G * avg_alpha + (L_omega * G) ** 2 * avg_alpha_ratio)
    / (2 * lambda_),
    "bias": e_z / lambda_,
}
Y0 = working.constant(
    "Y0",
    "Y_0",
    "What the start, the variance and the bias add to the average tracking error.",
    "(90)",
    formula=sum(tracking.values()),
)
p = working.constant(
    "p",
    r"\tilde p",
    "Root mean square speed of ω*(θ), relative to the fast contraction.",
    "Lemma 10",
    formula=L_omega * G * sqrt(avg_ratio_squared) / lambda_,
)
_crude_drift = Z * L_omega * G * avg_ratio / lambda_
tracking["drift"] = Y_drift = working.constant(
    "Y_drift",
    r"Y_{\mathrm{drift}}",
    "What the drift of θ adds to the average tracking error. Keeping ‖z‖ in Lemma 10 squares α/β.",
    "Lemma 10",
    formula=_crude_drift,
    sharp=Min(_crude_drift, p * (p / 2 + sqrt(p**2 / 4 + Y0))),
)
Y = section.constant(
    "Y",
    "Y",
    "Bound on the average of E‖z_t‖², in which the steps after an exit count as zero.",
    "(107)",
    formula=Y0 + Y_drift,
    printed=sum(printed_tracking.values()),
    degree=2,
)

e_zeta = section.constant(
    "e_zeta",
    r"e_\zeta",
    "Average bias of the slow noise ζ.",
    "(100)",
    formula=_bias(k_zeta / 2, c_zeta * G * avg_alpha, tau_alpha),
    printed=c_zeta * G * alpha * tau_alpha + k_zeta * alpha * Max(0, T - tau_alpha) / N,
)
descent = {"start": 2 * J0 / (alpha * N), "bias": 2 * e_zeta, "variance": K * G**2 * avg_alpha}
printed_descent = {**descent, "variance": 2 * alpha * G}
Q = section.constant(
    "Q",
    "Q",
    "What the start, the bias and the variance add to the average of E‖∇J‖².",
    "(99)",
    formula=sum(descent.values()),
    printed=sum(printed_descent.values()),
)


def _root(tracking: Expr) -> Expr:
    return gamma * Phi * sqrt(tracking) + sqrt(gamma**2 * Phi**2 * tracking + Q)


X = section.constant(
    "X",
    "X",
    "Bound on the average of E‖∇J(θ_t)‖², in which the steps after an exit count as zero. It is the root "
    "of X = Q + 2γΦ√(XY).",
    "(109)",
    formula=_root(Y) ** 2,
    degree=-2,
)


def from_tracking(tracking: Expr = Y) -> dict[str, Expr]:
    """X − Q, for a bound on the average tracking error."""
    return {"tracking": 2 * gamma * Phi * sqrt(tracking) * _root(tracking)}
