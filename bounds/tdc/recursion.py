"""The one-step inequalities (11) and (19), iterated as they stand. The iteration is this project's.

Both maps increase in X and in Y, so by induction E‖θ_i − θ*‖² ≤ X_i and E‖z_i‖² ≤ Y_i. This holds for any
deterministic positive stepsizes, and for any lags. Theorems 1 and 2 sum it with lags fixed by the horizon.
"""

from sympy import Expr, sqrt

from bounds.core.constant import Absent, Iterated, Recursion
from bounds.core.editions import Edition, Origin
from bounds.core.functions import Max, Min, RecentStepsizes, Stepsize
from bounds.core.theorem import Claim, Theorem
from bounds.tdc import constants as c
from bounds.tdc import symbols as s
from bounds.tdc.constants import tau
from bounds.tdc.symbols import alpha, beta, m, nu, rho, sheet, sigma, t, theta_bar, w_bar

NOT_PRINTED = "The paper prints no explicit recursion."

section = sheet.section("The recursion", listed=False, origin=Origin.OURS)
i = section.given("i", "i", "Index of a step.", "(12)", local=True, integer=True, origin=Origin.PAPER)
X_i = section.given("X_i", "X_i", "Bound on E‖θ_i − θ*‖².", "(19)", local=True)
Y_i = section.given("Y_i", "Y_i", "Bound on E‖z_i‖².", "(11)", local=True)

alpha_i = Stepsize(i, alpha, sigma, s.blocks, s.span)
beta_i = Stepsize(i, beta, nu, s.blocks, s.span)


def recent(stepsize: Expr, lag: Expr) -> Expr:
    return RecentStepsizes(lag, *stepsize.args)


lag_theta = section.constant(
    "lag_theta",
    r"j_\theta",
    "How far back the slow bias is traced.",
    "Lemma 15",
    formula=Min(i, tau(alpha_i)),
)
lag_z = section.constant(
    "lag_z", "j_z", "How far back the fast bias is traced.", "Lemmas 4 and 8", formula=Min(i, tau(beta_i))
)
e_theta = section.define(
    "e_theta",
    "Bias of the slow noise: E ζ_f1 ≤ e_θ at step i.",
    "Lemma 15",
    formula=Min(
        c.Z_theta, 2 * c.Z_theta * m * rho**lag_theta + c.L_f1theta * c.K * recent(alpha_i, lag_theta)
    ),
)
e_z = section.define(
    "e_z",
    "Bias of the fast noise: E(ζ_f2 + ζ_g2) ≤ e_z at step i.",
    "Lemmas 4 and 8",
    formula=Min(
        c.Z_z,
        2 * c.Z_z * m * rho**lag_z
        + (c.L_f2theta * c.K + (c.L_f2z + c.L_g2z) * c.K_r1) * recent(alpha_i, lag_z)
        + (c.L_f2z + c.L_g2z) * (c.K_f2 + c.K_g2) * recent(beta_i, lag_z),
    ),
)
Y_next = section.constant(
    "Y_next",
    "Y_{i+1}",
    "One step of the bound on the tracking error.",
    "(11)",
    formula=Min(
        c.R_z**2,
        Max(0, 1 - w_bar * beta_i) * Y_i
        + 2 * beta_i * e_z
        + 2 * alpha_i * c.K_r1 * sqrt(Y_i)
        + 3 * beta_i**2 * c.V_z
        + 3 * alpha_i**2 * c.K_r1**2,
    ),
)
X_next = section.constant(
    "X_next",
    "X_{i+1}",
    "One step of the bound on the error.",
    "(19)",
    formula=Min(
        c.trivial_error,
        Max(0, 1 - theta_bar * alpha_i) * X_i
        + 2 * alpha_i * e_theta
        + 2 * alpha_i * c.N_B * sqrt(X_i * Y_i)
        + 2 * alpha_i**2 * c.V_theta,
    ),
)

errors = Recursion(i, start={X_i: s.norm_e0**2, Y_i: s.norm_z0**2}, next={X_i: X_next, Y_i: Y_next})

X_t = section.define(
    "X_t",
    "The recursion's bound on E‖θ_t − θ*‖².",
    "(19)",
    formula=Iterated(errors, X_i, t),
    printed=Absent(NOT_PRINTED),
)
Y_t = section.define(
    "Y_t",
    "The recursion's bound on E‖z_t‖².",
    "(11)",
    formula=Iterated(errors, Y_i, t),
    printed=Absent(NOT_PRINTED),
)

recursion = Theorem(
    "recursion",
    "The recursion",
    "The one-step inequalities, iterated numerically. It covers any stepsizes, and is usually the tightest "
    "bound. Its bound on the error never exceeds what projection guarantees.",
    "(11) and (19)",
    claims=(
        Claim("error", "iteration of (19)", {"recursion": X_t}),
        Claim("tracking", "iteration of (11)", {"recursion": Y_t}),
    ),
    assumptions=s.two_time_scale,
    lacks={Edition.PRINTED: NOT_PRINTED},
    is_on_ladder=True,
    origin=Origin.OURS,
)
