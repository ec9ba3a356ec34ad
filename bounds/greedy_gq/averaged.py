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
from bounds.greedy_gq import constants as c
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.constants import noise_step
from bounds.greedy_gq.symbols import R, T, alpha, beta, gamma, lambda_, m, rho, sheet

weights = sheet.section("Averages of the stepsizes", listed=False, origin=Origin.OURS)
N = weights.define(
    "N",
    "Effective number of steps: Σ α_t/α_0, which is T + 1 for constant stepsizes.",
    "(99)",
    formula=PowerSum(T + 1, s.alpha_decay),
    is_bound=False,
)


def _average(name: str, latex: str, alpha_power: int, beta_power: int) -> Constant:
    decay = (1 + alpha_power) * s.alpha_decay + beta_power * s.beta_decay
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
    variance = c.c_f2**2 + c.c_g2**2 + 2 * c.L_omega**2 * (c.c_f1**2 + c.c_g1**2)
    return 4 * R * c.L_omega * c.G * slow + 3 * fast**2 * variance + 2 * fast * bias


def printed_early_bias(last_fast: Expr) -> Expr:
    return 4 * R * c.c_f2 * last_fast + (c.a_f2 + c.a_g2) * c.tau_beta


def printed_late_bias(last_fast: Expr, earlier_fast: Expr) -> Expr:
    return (4 * R * c.c_f2 + c.b_g2) * last_fast + (c.b_f2 + c.b_g2_prime) * c.tau_beta * earlier_fast


summable = (s.lemma_4, s.ratio_never_rises)
section = sheet.section("Theorem 1", requires=summable, origin=Origin.OURS)
working = sheet.section(
    "Theorem 1: the parts of the tracking bound", requires=summable, listed=False, origin=Origin.OURS
)
ONLY_PRINTED = Absent("Only the printed bound unrolls (92).")

F_early = working.named(
    "F_early",
    "What the printed (105) adds to E‖z‖² at each step up to τ_β.",
    "(105)",
    formula=ONLY_PRINTED,
    printed=printed_forcing(alpha, beta, printed_early_bias(beta)),
)
F_late = working.named(
    "F_late",
    "What the printed (104) adds to E‖z‖² at each later step.",
    "(104)",
    formula=ONLY_PRINTED,
    printed=printed_forcing(alpha, beta, printed_late_bias(beta, beta)),
)
_late_weight = SummedGeometric(2 * lambda_ * beta, Max(0, T - c.tau_beta))
_early_weight = SummedGeometric(2 * lambda_ * beta, T + 1) - _late_weight
printed_tracking = {
    "start": s.norm_z0**2 * Geometric(2 * lambda_ * beta, T + 1) / (T + 1),
    "steps up to the mixing time": F_early * _early_weight / (T + 1),
    "later steps": F_late * _late_weight / (T + 1),
}

e_z = section.define(
    "e_z",
    "Average bias of the fast noise ζ_f2 + ζ_g2.",
    "Lemmas 8 and 9",
    formula=_bias(c.B_z, noise_step(avg_alpha, avg_beta), c.tau_beta),
    printed=Absent("The printed bound keeps this bias inside (104) and (105)."),
)
_speed = c.L_omega * c.G  # of ω*(θ), per unit of α
tracking = {
    "start": s.norm_z0**2 / (2 * beta * N * lambda_),
    # avg(s²/β), with s the step of z in (82)
    "variance": (c.U**2 * avg_beta + 2 * c.U * _speed * avg_alpha + _speed**2 * avg_alpha_ratio)
    / (2 * lambda_),
    "bias": e_z / lambda_,
}
Y0 = working.define(
    "Y0",
    "What the start, the variance and the bias add to the average tracking error.",
    "(90)",
    formula=sum(tracking.values()),
)
p = working.constant(
    "p",
    r"\tilde p",
    "Root mean square speed of ω*(θ), relative to the fast contraction.",
    "Lemma 10",
    formula=_speed * sqrt(avg_ratio_squared) / lambda_,
)
_crude_drift = c.Z * _speed * avg_ratio / lambda_
tracking["drift"] = Y_drift = working.define(
    "Y_drift",
    "What the drift of θ adds to the average tracking error. Keeping ‖z‖ in Lemma 10 squares α/β.",
    "Lemma 10",
    formula=_crude_drift,
    sharp=Min(_crude_drift, p * (p / 2 + sqrt(p**2 / 4 + Y0))),
)
Y = section.define(
    "Y",
    "Bound on the average of E‖z_t‖², in which the steps after an exit count as zero.",
    "(107)",
    formula=Y0 + Y_drift,
    printed=sum(printed_tracking.values()),
    degree=2,
)

e_zeta = section.define(
    "e_zeta",
    "Average bias of the slow noise ζ.",
    "(100)",
    formula=_bias(c.k_zeta / 2, c.c_zeta * c.G * avg_alpha, c.tau_alpha),
    printed=c.c_zeta * c.G * alpha * c.tau_alpha + c.k_zeta * alpha * Max(0, T - c.tau_alpha) / N,
)
descent = {"start": 2 * s.J0 / (alpha * N), "bias": 2 * e_zeta, "variance": c.K * c.G**2 * avg_alpha}
printed_descent = {**descent, "variance": 2 * alpha * c.G}
Q = section.define(
    "Q",
    "What the start, the bias and the variance add to the average of E‖∇J‖².",
    "(99)",
    formula=sum(descent.values()),
    printed=sum(printed_descent.values()),
)


def _root(tracking: Expr) -> Expr:
    return gamma * c.Phi * sqrt(tracking) + sqrt(gamma**2 * c.Phi**2 * tracking + Q)


X = section.define(
    "X",
    "Bound on the average of E‖∇J(θ_t)‖², in which the steps after an exit count as zero. It is the root "
    "of X = Q + 2γΦ√(XY).",
    "(109)",
    formula=_root(Y) ** 2,
    degree=-2,
)


def from_tracking(tracking: Expr = Y) -> dict[str, Expr]:
    """X − Q, for a bound on the average tracking error."""
    return {"tracking": 2 * gamma * c.Phi * sqrt(tracking) * _root(tracking)}
