"""Theorem 1 in closed form: α_t = c_α/(1+t)^σ and β_t = c_β/(1+t)^ν, with 0 < ν < σ ≤ 1.

The paper ends in O(·). These explicit bounds are this project's. They follow from the recursion by Young's
inequality on its square roots, and by restarting it from the trivial bound part of the way to the horizon.
Their rate is log t/t^ν + t^(−2(σ−ν)), without the paper's losses ε and ε′.
"""

from sympy import Add, Expr, Piecewise, Rational, exp, log, sqrt
from sympy.logic.boolalg import Boolean

from bounds.core.assumption import Assumption
from bounds.core.editions import Edition, Origin
from bounds.core.functions import FloatSum, Min, floor
from bounds.core.theorem import Claim, Theorem
from bounds.tdc import constants as c
from bounds.tdc import symbols as s
from bounds.tdc.constants import alpha_at, beta_at, tau
from bounds.tdc.symbols import alpha, beta, nu, sheet, sigma, t, theta_bar, w_bar


def tracking_terms(n: Expr) -> dict[str, Expr]:
    """A bound on E‖z_k‖² for ⌊n/2⌋ ≤ k ≤ n, from a restart at ⌊n/4⌋."""
    half, quarter, lag = floor(n / 2), floor(n / 4), tau(beta_at(n))
    # α/β as one power: S_z is summed in float64, where the square of α alone can underflow.
    U = (c.K_r1 * alpha / beta * (1 + quarter) ** (nu - sigma)) ** 2
    return {
        "start": c.R_z**2 * exp(-w_bar * (half - quarter) * beta_at(half) / 2),
        "drift": 4 * U / w_bar**2,
        "bias": (8 * c.Z_z * beta_at(n) + 4 * c.Lambda * lag * beta_at(quarter - lag)) / w_bar,
        "variance": 6 * beta_at(quarter) * (c.V_z + U) / w_bar,
    }


def tracking_settled(n: Expr) -> Boolean:
    return (floor(n / 4) >= tau(beta_at(n))) & (w_bar * beta_at(floor(n / 4)) <= 1)


def tracking_bound(n: Expr) -> Expr:
    return Piecewise((Add(*tracking_terms(n).values()), tracking_settled(n)), (c.R_z**2, True))


def error_terms(restart: Expr, first: Expr, tracking: Expr) -> dict[str, Expr]:
    """A bound on E‖θ_k − θ*‖² for first ≤ k ≤ t, where `tracking` bounds E‖z‖² from the restart on."""
    bias = 2 * c.Z_theta * alpha_at(t) + c.L_f1theta * c.K * c.tau_alpha * alpha_at(restart - c.tau_alpha)
    return {
        "start": c.R_e**2 * exp(-theta_bar * (first - restart) * alpha_at(first) / 2),
        "tracking": 4 * (c.N_B / theta_bar) ** 2 * tracking,
        "bias": 4 * bias / theta_bar,
        "variance": 4 * alpha_at(restart) * c.V_theta / theta_bar,
    }


def error_settled(restart: Expr) -> Boolean:
    return (restart >= c.tau_alpha) & (theta_bar * alpha_at(restart) <= 1)


section = sheet.section(
    "Theorem 1: the closed forms", requires=(s.decaying_stepsizes,), listed=False, origin=Origin.OURS
)
k = section.given(
    "k", "k", "Number of times that the horizon is halved.", "Theorem 1", local=True, integer=True
)
Y_bar = section.constant(
    "Y_bar",
    r"\bar Y",
    "Bound on E‖z‖² over the second half of the run.",
    "Step 3 of Theorem 1",
    formula=tracking_bound(t),
)
Q = section.define(
    "Q",
    "For σ = 1: all that the start, the bias and the variance add to t·E‖θ_t − θ*‖².",
    "(26) and Lemma 19",
    formula=c.R_e**2
    + 2 * alpha * c.tau_alpha * c.Z_theta
    + alpha**2 * (4 * c.Z_theta + 2 * (c.L_f1theta * c.K * c.tau_alpha + c.V_theta) * (1 + log(t))),
)
_horizon = floor(t / 2**k)
_stretch = (sqrt(_horizon) - sqrt(floor(t / 2 ** (k + 1)))) * sqrt(Min(c.R_z**2, tracking_bound(_horizon)))
S_z = section.define(
    "S_z",
    "For σ = 1: what the tracking error adds to the root of t·E‖θ_t − θ*‖².",
    "Lemma 21",
    # A term past the last is 0, and guards against rounding.
    formula=2 * alpha * c.N_B * FloatSum(_stretch, (k, 0, floor(log(t) / log(2)) + 1)),
)

orders = sheet.section(
    "Theorem 1: orders, which hold up to unknown factors", requires=(s.decaying_stepsizes,), listed=False
)
epsilon = orders.define(
    "epsilon",
    "A value for the paper's loss in the exponent of h. Any number in (0, σ − ν] will do.",
    "Lemma 11",
    formula=(sigma - nu) / 100,
    origin=Origin.OURS,
)
epsilon_prime = orders.define(
    "epsilon_prime",
    "A value for the paper's loss in the exponent of the rate. Any number in (0, 1/2] will do.",
    "Lemma 18",
    formula=Rational(1, 100),
    origin=Origin.OURS,
)
h = orders.constant(
    "h",
    r"h(\sigma, \nu)",
    "Order of what the drift of θ adds to E‖z_t‖².",
    "Step 3 of Theorem 1",
    formula=Piecewise((t**-nu, sigma > 3 * nu / 2), (t ** -(2 * (sigma - nu) - epsilon), True)),
)
order = orders.define(
    "order",
    "Order of E‖θ_t − θ*‖².",
    "(25) and (28)",
    formula=log(t) / t**nu + t ** (-2 * (sigma - nu)),
    printed=(log(t) / t**nu + h) ** (1 - epsilon_prime),
    origin=Origin.TIGHTENED,
)
rate = sheet.section("Theorem 1: the rate", requires=(s.decaying_stepsizes,)).define(
    "rate",
    "The error falls as t^(−rate), up to a logarithm.",
    "Step 3 of Theorem 1",
    formula=Min(nu, 2 * (sigma - nu)),
    origin=Origin.OURS,
    is_bound=False,
)

settled = Assumption(
    "⌊t/2⌋ ≥ τ_α, and |λ_θ|·α ≤ 1 by step ⌊t/2⌋",
    error_settled(floor(t / 2)),
    "Raise --steps, or use the recursion.",
)
theorem_1 = Theorem(
    "1",
    "Theorem 1",
    "Decaying stepsizes, in closed forms with every constant explicit, where the paper gives an order. The "
    "error falls at the rate min{ν, 2(σ − ν)}, which is best at σ = 1 and ν = 2/3.",
    "Appendix A",
    claims=(
        Claim(
            "error",
            "closed form of (25)",
            error_terms(floor(t / 2), t, Y_bar),
            case=sigma < 1,
            assumptions=(settled,),
            related=(rate,),
        ),
        Claim(
            "error",
            "closed form of (28)",
            {"start, bias and variance": Q / t, "tracking": S_z * (2 * sqrt(Q) + S_z) / t},
            case=sigma >= 1,
            assumptions=(s.large_c_alpha, Assumption("at least one step", t >= 1)),
            related=(rate,),
        ),
        Claim(
            "tracking", "closed form of (18)", tracking_terms(t), case=tracking_settled(t), related=(rate,)
        ),
        Claim("tracking", "the radii, while the horizon is too short for (18)", {"projection": c.R_z**2}),
    ),
    assumptions=(*s.two_time_scale, s.decaying_stepsizes),
    lacks={Edition.PRINTED: "The paper prints no closed form of Theorem 1. Try --theorem 1-displays."},
    origin=Origin.OURS,
)
