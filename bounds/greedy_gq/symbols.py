"""What the analysis of Greedy-GQ starts from: the symbols that are given or measured, and the hypotheses.

The bound counts the steps after a run leaves the balls as zero. If even the noise-free flow leaves them, the
bound is true and has no meaning, so that case is treated as a failed hypothesis.
"""

from functools import partial

from sympy import Eq, Gt

from bounds.core.assumption import Assumption, inside, mixes
from bounds.core.editions import Edition, Origin
from bounds.core.functions import PowerSum
from bounds.core.sheet import Sheet

sheet = Sheet("greedy-gq")

problem = sheet.section("The problem")
[gamma] = problem.standard("gamma", "(39)")
[r_max] = problem.standard("r_max", "(43)")
n_A = problem.given(
    "n_A", r"|\mathcal{A}|", "Most actions available in one state.", "Lemma 2", sign="positive", integer=True
)
sigma = problem.given(
    "sigma",
    r"\sigma",
    "Inverse temperature of the softmax policy.",
    "(120)",
    sign="positive",
    aliases=("softmax",),
)
lambda_ = problem.given(
    "lambda", r"\lambda", "Smallest eigenvalue of C = E[φφᵀ].", "start of Appendix A", role="lambda"
)
m, rho = problem.standard("m rho", "(75)")

run = sheet.section("The run")
R = run.given(
    "R_theta", "R", "Radius of the θ-ball. Nothing keeps θ inside it.", "start of Appendix A", role="R_theta"
)
R_w = run.given(
    "R_w",
    r"R_\omega",
    "Radius of the ω-ball. The paper takes it to be R.",
    "the start of Appendix A",
    origin=Origin.OURS,
    role="R_w",
)
alpha = run.given("alpha", r"\alpha", "Slow stepsize, or the first one.", "(66)", role="alpha")
beta = run.given("beta", r"\beta", "Fast stepsize, or the first one.", "(67)", role="beta")
[alpha_decay] = run.standard("alpha_decay", "Lemma 6", origin=Origin.OURS)
[beta_decay] = run.standard("beta_decay", "Lemma 8", origin=Origin.OURS)
T = run.given("T", "T", "The horizon: the output is one of θ_0 to θ_T.", "(57)", role="steps")
J0 = run.given("J0", r"J(\theta_0)", "The objective at the start.", "(57)")

details = sheet.section("Norms and other measurements", listed=False)
[norm_theta0] = details.standard("norm_theta0", "(66)")
norm_w0 = details.given("norm_w0", r"\|\omega_0\|", "Length of the first ω.", "(67)", role="norm_w0")
norm_z0 = details.given("norm_z0", r"\|z_0\|", "First tracking error, z = ω − ω*(θ).", "(91)", role="norm_z0")
duration = details.constant(
    "duration",
    r"\textstyle\sum\alpha_t",
    "Sum of the slow stepsizes: how long the run follows the noise-free flow.",
    "(99)",
    formula=alpha * PowerSum(T + 1, alpha_decay),
    degree=2,
    origin=Origin.OURS,
)
ON_THE_FLOW = "on the noise-free flow θ′ = −∇J/2, during the run."
_flow = partial(details.given, place="(59)", degree=1, measured_at=(duration,), origin=Origin.OURS)
flow_theta = _flow("flow_theta", r"\max_{\mathrm{flow}}\|\theta\|", f"Largest ‖θ‖ {ON_THE_FLOW}")
flow_w = _flow("flow_w", r"\max_{\mathrm{flow}}\|\omega^*\|", f"Largest ‖ω*(θ)‖ {ON_THE_FLOW}")

balls = sheet.section("The largest values on the balls", listed=False, origin=Origin.OURS)
_gradient = partial(balls.given, place="(40)", degree=-2, measured_at=(R,))
trivial_error = _gradient("trivial_error", r"\bar X", "Upper bound on ‖∇J‖² over the θ-ball.", is_bound=True)
found_error = _gradient("found_error", r"X_{\mathrm{found}}", "Largest ‖∇J‖² that a search finds there.")
_w_star = partial(balls.given, place="(55)", degree=1, measured_at=(R,))
max_w_star = _w_star("max_w_star", r"\bar W", "Upper bound on ‖ω*(θ)‖ over the θ-ball.", is_bound=True)
found_w_star = _w_star("found_w_star", r"W_{\mathrm{found}}", "Largest ‖ω*(θ)‖ that a search finds there.")
trivial_tracking, found_tracking = (
    balls.constant(
        name, latex, meaning, "Lemma 5", (R_w + largest) ** 2, degree=2, is_bound=largest is max_w_star
    )
    for name, latex, meaning, largest in (
        ("trivial_tracking", r"\bar Z", "Upper bound on ‖z‖² over the two balls.", max_w_star),
        ("found_tracking", r"Z_{\mathrm{found}}", "Largest ‖z‖² that a search finds there.", found_w_star),
    )
)

LEAVES = "So the runs leave the ball, and the bound would count their later steps as zero. Raise "
common = (
    Assumption("a nonsingular C", Gt(lambda_, 0, evaluate=False)),
    mixes(rho),
    inside("the first θ inside its ball", norm_theta0, R, "--r-theta"),
    inside("the first w inside its ball", norm_w0, R_w, "--r-w"),
    Assumption("a θ-ball that holds the noise-free flow", flow_theta <= R, LEAVES + "--r-theta.", degree=1),
    Assumption("an ω-ball that holds ω*(θ) along that flow", flow_w <= R_w, LEAVES + "--r-w.", degree=1),
)

ratio_never_rises = Assumption(
    "a ratio α_t/β_t that never rises",
    alpha_decay >= beta_decay,
    "Raise --alpha-decay, or lower --beta-decay.",
)
no_decay = Eq(alpha_decay, 0) & Eq(beta_decay, 0)
lemma_4 = Assumption(
    "constant stepsizes, as the printed Lemma 4 does",
    no_decay,
    "The corrected and sharp editions cover decay.",
    editions=(Edition.PRINTED,),
)
