"""The tracking step (90), iterated as it stands and then averaged. The iteration is this project's.

y_t bounds E[‖z_t‖²; no exit by step t]. The proof follows a twin of the algorithm that projects on both
balls. That needs ω*(θ) inside the ω-ball, so R_ω is first raised to Δ/√λ where it is smaller. Widening the
ω-ball only puts off the exit, so a bound for the wider ball holds for the run's own.

y_t is at least what the stopped average counts at step t. So the mean of y_0, …, y_T with the weights α_t
bounds that average, and it can stand for Y in X = Q + 2γΦ√(XY).
"""

from functools import partial

from sympy import Piecewise, S, exp, sqrt

from bounds.core.constant import Absent, Iterated, Recursion
from bounds.core.editions import Edition, Origin
from bounds.core.functions import Decay, Geometric, Max, Min
from bounds.core.theorem import Claim, Theorem
from bounds.greedy_gq import averaged
from bounds.greedy_gq import constants as c
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.averaged import F_early, F_late, printed_early_bias, printed_forcing, printed_late_bias
from bounds.greedy_gq.constants import alpha_at, beta_at, noise_step, z_step
from bounds.greedy_gq.symbols import R_w, T, alpha, beta, lambda_, m, rho, sheet

section = sheet.section("The tracking error at one step", listed=False, origin=Origin.OURS)
t = section.given("t", "t", "Index of a step.", "(90)", local=True, integer=True, origin=Origin.PAPER)
y_t = section.given("y_t", "y_t", "Bound on E[‖z_t‖²; no exit by step t].", "(90)", local=True)
j = section.define("j", "How far back the bias is traced.", "Lemma 8", formula=Min(t, c.tau_beta))
Z_t = section.define("Z_t", "Bound on E‖z_t‖.", "Lemma 10", formula=c.Z, sharp=sqrt(y_t))
y_next = section.constant(
    "y_next",
    "y_{t+1}",
    "One step of the bound.",
    "(90) and (92)",
    formula=Min(
        c.Z**2,
        Max(0, 1 - 2 * beta_at(t) * lambda_) * y_t
        + 2 * beta_at(t) * (2 * c.B_z * m * rho**j + j * noise_step(alpha_at(t - j), beta_at(t - j)))
        + 2 * c.L_omega * c.G * alpha_at(t) * Z_t
        + z_step(alpha_at(t), beta_at(t)) ** 2,
    ),
    printed=exp(-2 * lambda_ * beta_at(t)) * y_t
    + printed_forcing(
        alpha_at(t),
        beta_at(t),
        Piecewise(
            (printed_early_bias(beta_at(T)), t <= c.tau_beta),
            (printed_late_bias(beta_at(T), beta_at(t - j)), True),
        ),
    ),
)
tracking_errors = Recursion(t, {y_t: s.norm_z0**2}, {y_t: y_next})
y_T = section.define("y_T", "The bound at the horizon.", "(91)", formula=Iterated(tracking_errors, y_t, T))

# With constant stepsizes the map stops changing at τ_β. It is concave, and its slope at the fixed point is at
# most 1 − βλ, so it can be summed for horizons that are too long to iterate.
_still = (
    2 * c.B_z * m * rho**c.tau_beta
    + c.tau_beta * noise_step(alpha, beta)
    + z_step(alpha, beta) ** 2 / (2 * beta)
) / lambda_
_speed = c.L_omega * c.G * alpha / (beta * lambda_)
y_limit = section.constant(
    "y_limit",
    r"y_\infty",
    "Fixed point of the step, for constant stepsizes.",
    "(90)",
    formula=_still + c.Z * _speed,
    printed=Absent("The printed recursion is linear, and is summed exactly."),
    sharp=(_speed / 2 + sqrt(_speed**2 / 4 + _still)) ** 2,
)
summed = {"start": c.Z**2 * Decay(beta * lambda_, T - c.tau_beta), "floor": y_limit}

_rate, _late_steps = 2 * lambda_ * beta, T - c.tau_beta - 1
printed_summed = {
    "start": s.norm_z0**2 * exp(-_rate * T),
    "steps up to the mixing time": F_early * Geometric(_rate, c.tau_beta + 1) * exp(-_rate * _late_steps),
    "later steps": F_late * Geometric(_rate, _late_steps),
}

wide_enough = {R_w: Max(R_w, c.Delta / sqrt(lambda_))}

NOT_PRINTED = "The paper iterates only (92): see --theorem 1 --quantity pointwise-tracking."

section = sheet.section("The recursion", listed=False, origin=Origin.OURS)
total_t = section.given("total_t", "u_t", "Σ (α_i/α_0)·y_i over the steps before t.", "(99)", local=True)
with_total = Recursion(
    t,
    {**tracking_errors.start, total_t: S.Zero},
    {**tracking_errors.next, total_t: total_t + y_t / (1 + t) ** s.alpha_decay},
)
total = section.constant(
    "total",
    "u",
    "Σ (α_t/α_0)·y_t over the whole run.",
    "(99)",
    formula=Iterated(with_total, total_t, T + 1),
    printed=Absent(NOT_PRINTED),
)
_tracking = Min(total / averaged.N, averaged.Y)
_error = averaged.descent | averaged.from_tracking(_tracking)
_average = partial(Claim, assumptions=(s.ratio_never_rises,), at=wide_enough)

recursion = Theorem(
    "recursion",
    "The recursion",
    "The one-step inequality for the tracking error, iterated numerically, in place of its summed form Y "
    "wherever it is smaller. As in Theorem 1, the steps after a run leaves a ball count as zero.",
    "(90) and (59)",
    claims=(
        _average("error", "stopped form of (99), with (90) iterated", _error),
        _average("tracking", "stopped average of (90), iterated", {"recursion": _tracking}),
        Claim("pointwise-tracking", "stopped iteration of (90)", {"recursion": y_T}, at=wide_enough),
    ),
    assumptions=s.common,
    lacks={Edition.PRINTED: NOT_PRINTED},
    is_on_ladder=True,
    origin=Origin.OURS,
)
