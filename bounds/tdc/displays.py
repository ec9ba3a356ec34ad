"""Theorem 1 as the paper displays it: (18) for z, (25) for θ with σ < 1, and (28) for θ with σ = 1.

The displays bound step t + 1. The paper leaves the tracking term Γ of (25) and (28) as O(·), and without Γ
they are not bounds. The corrected ones take Γ from the recursion, or from the closed forms where the
horizon is too long to iterate.

Each D is the maximum of a sequence that falls and then rises. The paper takes it up to the turning point,
the index i_d. The maximum over any range is at one of its ends, so the corrected D's need no index.
"""

from dataclasses import replace

from sympy import Add, Expr, Piecewise, S, exp, log, sqrt

from bounds.core.assumption import Assumption
from bounds.core.constant import Absent, Constant, Iterated, Recursion
from bounds.core.editions import Edition, Origin
from bounds.core.functions import Max, Min, PowerSum, floor
from bounds.core.theorem import Claim, Theorem
from bounds.tdc import constants as c
from bounds.tdc import symbols as s
from bounds.tdc.constants import alpha_at, beta_at
from bounds.tdc.recursion import X_i, Y_i, alpha_i, errors, i
from bounds.tdc.symbols import R_theta, R_w, alpha, beta, gamma, nu, rho_max, sigma, t, theta_bar, w_bar
from bounds.tdc.theorem1 import Q, S_z, Y_bar, error_settled, error_terms, order, tracking_bound


def S_alpha(last: Expr) -> Expr:
    """α_0 + … + α_⌊last⌋."""
    return alpha * PowerSum(floor(last) + 1, sigma)


def S_beta(last: Expr) -> Expr:
    return beta * PowerSum(floor(last) + 1, nu)


def turning_point(power: Expr) -> Expr:
    """Where the sequence exp(|λ_w|·(β_0 + … + β_i)/2)/(1 + i)^power starts to rise."""
    return (2 * power / (w_bar * beta)) ** (1 / (1 - nu))


def largest_up_to(index: Expr, power: Expr) -> Expr:
    """That sequence's maximum up to an index."""
    return Max(exp(w_bar * beta / 2), exp(w_bar * S_beta(index) / 2) * (1 + floor(index)) ** -power)


fast = s.sheet.section("Display (18)", requires=(s.decaying_stepsizes,))
i_d1 = fast.define(
    "i_d1", "Turning point of the sequence that D1 bounds.", "Lemma 5", formula=turning_point(nu)
)
i_d2 = fast.define(
    "i_d2", "Turning point of the sequence that D2 bounds.", "Lemma 10", formula=turning_point(sigma - nu)
)
i_d3 = fast.define(
    "i_d3",
    "Turning point of the sequence that D3 bounds.",
    "after (18)",
    formula=i_d1,
    printed=(w_bar * beta / (2 * nu)) ** (1 / (1 - nu)),
)
D1 = fast.define(
    "D1",
    "Weight of the early steps in the fast bias.",
    "Lemma 5",
    formula=beta * exp(w_bar * S_beta(c.tau_beta + 1) / 2),
    printed=beta * exp(w_bar * S_beta(i_d1) / 2),
)
D2 = fast.define(
    "D2",
    "Weight of the early steps in the drift.",
    "Lemma 10",
    formula=exp(w_bar * beta / 2),
    printed=largest_up_to(i_d2, sigma - nu),
    origin=Origin.TIGHTENED,
)
D3 = fast.define(
    "D3",
    "Weight of the early steps in the fast variance.",
    "after (18)",
    formula=exp(w_bar * beta / 2),
    printed=exp(w_bar * beta * S_beta(i_d3) / 2),
)

slow = s.sheet.section("Display (25)", requires=(s.decaying_stepsizes, s.sigma_below_one))
i_alpha = slow.define(
    "i_alpha",
    "Turning point of the sequence that D4′ bounds. The paper leaves i_α undefined, and it is read as the "
    "i_d4 of Lemma 16.",
    "Lemma 16",
    formula=(2 * sigma / (theta_bar * alpha)) ** (1 / (1 - sigma)),
)
i_d4 = slow.define(
    "i_d4",
    "Turning point of the sequence that D4 bounds.",
    "after (25)",
    formula=i_alpha,
    printed=(theta_bar * alpha / (2 * sigma)) ** (1 / (1 - sigma)),
)
D4 = slow.define(
    "D4",
    "Weight of the early steps in the slow variance. The printed (25) has it in the bias too.",
    "after (25)",
    formula=exp(theta_bar * alpha / 2),
    printed=exp(theta_bar * alpha * S_alpha(i_d4) / 2),
)
D4_prime = slow.named(
    "D4_prime",
    "Weight of the early steps in the slow bias; Lemma 16 calls it D4.",
    "Lemma 16",
    formula=alpha * exp(theta_bar * S_alpha(c.tau_alpha + 1) / 2),
    printed=alpha * exp(theta_bar * S_alpha(i_alpha) / 2),
)


def _factors(first: Constant, power: Constant, rate: Constant, lag: Constant, source: str) -> list[Constant]:
    """H, J, E and F, which are the same on each time scale."""
    requires = (s.decaying_stepsizes,) if first is beta else (s.decaying_stepsizes, s.sigma_below_one)
    section = s.sheet.section(f"Factors of display {source}", requires, listed=False)
    speed = rate * first / (1 - power)

    def factor(letter: str, meaning: str, formula: Expr, printed: Expr | None = None) -> None:
        section.named(f"{letter}_{first}", meaning, source, formula, printed=printed)

    factor(
        "H",
        "Bound on the sum of the stepsizes, discounted at half the rate.",
        2 * exp(rate * first / 2) / rate,
    )
    factor("J", "Bound on the sum of the discounted stepsizes.", exp(rate * first) / rate)
    factor(
        "E", "Root of the discount from the start to step t.", exp(-speed * ((1 + t) ** (1 - power) - 1) / 2)
    )
    factor(
        "F",
        "Discount from the mixing time to step t.",
        exp(-speed * ((2 + t) ** (1 - power) - (2 + lag) ** (1 - power))),
        printed=exp(-speed * ((1 + t) ** power - (1 + lag) ** power)),
    )
    return section.constants


H_beta, J_beta, E_beta, F_beta = _factors(beta, nu, w_bar, c.tau_beta, "(18)")
H_alpha, J_alpha, E_alpha, F_alpha = _factors(alpha, sigma, theta_bar, c.tau_alpha, "(25)")

PRINTED, CORRECTED = (Edition.PRINTED,), (Edition.CORRECTED,)
ITERATED_STEPS = 10**5  # few enough that a whole curve of the bound stays quick
ONLY_AN_ORDER = Absent("The paper gives Γ only as O(·).")

section = s.sheet.section(
    "The tracking term of displays (25) and (28)", (s.decaying_stepsizes,), listed=False, origin=Origin.OURS
)
Gamma_i = section.given("Gamma_i", r"\Gamma_i", "The tracking term after i steps.", "(23)", local=True)
Gamma_next = section.constant(
    "Gamma_next",
    r"\Gamma_{i+1}",
    "One step of the tracking term.",
    "(23)",
    # Any smaller |λ_θ| is valid too, and (28) takes 1/c_α.
    formula=(1 - Min(theta_bar, 1 / alpha) * alpha_i) * Gamma_i + 2 * c.N_B * alpha_i * sqrt(X_i * Y_i),
)
with_tracking_term = Recursion(i, {**errors.start, Gamma_i: S.Zero}, {**errors.next, Gamma_i: Gamma_next})
Gamma_iterated = section.constant(
    "Gamma_iterated",
    r"\Gamma_{\mathrm{rec}}",
    "Γ, with the recursion's bounds on both errors.",
    "(23)",
    formula=Iterated(with_tracking_term, Gamma_i, t + 1),
    printed=ONLY_AN_ORDER,
)
Y_late = section.constant(
    "Y_late",
    r"\hat Y",
    "Bound on E‖z‖² over the last three quarters of the run.",
    "Step 3 of Theorem 1",
    formula=Min(c.R_z**2, Max(Y_bar, tracking_bound(floor(t / 2)))),
)
X_late = section.constant(
    "X_late",
    r"\hat X",
    "For σ < 1: bound on E‖θ − θ*‖² over the second half of the run.",
    "Lemma 18",
    formula=Piecewise(
        (
            Min(c.trivial_error, Add(*error_terms(floor(t / 4), floor(t / 2), Y_late).values())),
            error_settled(floor(t / 4)),
        ),
        (c.trivial_error, True),
    ),
)
_first_half = sqrt(c.trivial_error) * c.R_z * exp(-theta_bar * t * alpha_at(t) / 2)
Gamma_closed = section.constant(
    "Gamma_closed",
    r"\Gamma_{\mathrm{cl}}",
    "Γ, with the closed forms' bounds on both errors.",
    "Lemmas 18 and 21",
    formula=Piecewise(
        (2 * c.N_B / theta_bar * (_first_half + sqrt(X_late * Min(Y_late, Y_bar))), sigma < 1),
        (2 * (alpha * c.N_B * s.norm_e0 * s.norm_z0 + S_z * (sqrt(Q) + S_z)) / (1 + t), True),
    ),
    printed=ONLY_AN_ORDER,
)
Gamma = section.define(
    "Gamma",
    "What the tracking error adds to the error: 2·N_B·Σ α_i √(X_i Y_i) Π (1 − min{|λ_θ|, 1/c_α}·α_k).",
    "(23)",
    formula=Piecewise((Gamma_iterated, t < ITERATED_STEPS), (Gamma_closed, True)),
    printed=ONLY_AN_ORDER,
)


def _if_before(lag: Expr, turning_point: Expr) -> Expr:
    return Piecewise((1, lag + 1 < turning_point), (0, True))


def noise_terms(size: Expr, late: Expr, step: Expr) -> dict[str, Expr]:
    """Lemmas 5 and 9. A step moves the noise by β_t·step, and mixing leaves β_t·late of it."""
    return {
        "early bias": size * J_beta * F_beta,
        "mixing": late * J_beta * beta_at(t),
        "bias": step * c.tau_beta * H_beta * (E_beta * D1 + beta_at(t - c.tau_beta)),
    }


def printed_noise_terms(late: Expr, step: Expr, discount: Expr) -> dict[str, Expr]:
    """They need a stationary start, and drop D1 where the mixing time is past the turning point."""
    terms = noise_terms(beta * step * c.tau_beta, late, step)
    return terms | {"bias": terms["bias"].xreplace({E_beta: discount * _if_before(c.tau_beta, i_d1)})}


def _slow_bias(early: Expr) -> Expr:
    return 2 * c.L_f1theta * c.K * c.tau_alpha * H_alpha * (early + alpha_at(t - c.tau_alpha))


one_step_earlier = {t: Max(t - 1, 0)}

_drift_sum = H_beta * (E_beta * D2 + (1 + t) ** (nu - sigma))
display_18 = Claim(
    "tracking",
    "(18)",
    {
        "start": E_beta**2 * s.norm_z0**2,
        **noise_terms(2 * c.Z_z, 4 * c.Z_z, 2 * c.Lambda),
        "drift": 4 * alpha / beta * R_w * c.K_d * _drift_sum,
        "variance": 3 * (c.V_z + c.q**2 * c.K_r1**2) * H_beta * (beta * E_beta * D3 + beta_at(t)),
    },
    CORRECTED,
    assumptions=(
        s.fast_contracts,
        Assumption("more steps than both mixing times", t > Max(c.tau_alpha, c.tau_beta), "Raise --steps."),
    ),
    at=one_step_earlier,
)
printed_18 = replace(
    display_18,
    editions=PRINTED,
    terms={
        **display_18.terms,
        **printed_noise_terms(4 * c.Z_z, 2 * c.Lambda, E_beta),
        "drift": 4 * alpha * (1 + gamma) * rho_max / (beta * s.lambda_cm) * R_theta * R_w * _drift_sum,
        "variance": 3 * c.q**2 * (c.V_z + c.K_r1**2) * beta * H_beta * (E_beta * D3 + beta_at(t)),
    },
)

display_25 = Claim(
    "error",
    "(25)",
    {
        "start": E_alpha**2 * s.norm_e0**2,
        "early bias": 2 * c.Z_theta * J_alpha * F_alpha,
        "mixing": 4 * c.Z_theta * J_alpha * alpha_at(t),
        "bias": _slow_bias(E_alpha * D4_prime),
        "variance": 2 * c.V_theta * H_alpha * (alpha * E_alpha * D4 + alpha_at(t)),
        "tracking": Gamma,
    },
    CORRECTED,
    case=sigma < 1,
    assumptions=(*display_18.assumptions, s.slow_contracts),
    at=one_step_earlier,
)
printed_25 = replace(
    display_25,
    editions=PRINTED,
    terms={
        "start": display_25.terms["start"],
        "early bias": 2 * alpha * c.L_f1theta * c.K * c.tau_alpha * J_alpha * F_alpha,
        "mixing": display_25.terms["mixing"],
        # (25) defines its own D4, although this term comes from Lemma 16, which defines another.
        "bias": _slow_bias(E_alpha * D4 * _if_before(c.tau_alpha, i_alpha)),
        "variance": 2 * c.V_theta * alpha * H_alpha * (E_alpha * D4 + alpha_at(t)),
    },
    remainder=order,
)

# The paper sets c_α = 1/|λ_θ| and writes (28) in λ_θ. Written in c_α, it covers every larger c_α too.
display_28 = Claim(
    "error",
    "(28)",
    {
        "early bias": 2 * alpha * c.Z_theta * (1 + c.tau_alpha) / (1 + t),
        "mixing": 4 * alpha**2 * c.Z_theta / (1 + t),
        "bias": 2 * alpha**2 * c.L_f1theta * c.K * c.tau_alpha * log(1 + t) / (1 + t),
        "variance": 2 * alpha**2 * c.V_theta * (1 + log(1 + t)) / (1 + t),
        "tracking": Gamma,
    },
    CORRECTED,
    case=sigma >= 1,
    assumptions=(*display_18.assumptions, s.large_c_alpha),
    at=one_step_earlier,
)
printed_28 = replace(
    display_28,
    editions=PRINTED,
    terms={
        "early bias": 4 * alpha**2 * c.L_f1theta * c.K * c.tau_alpha**2 / (1 + t),
        "mixing": display_28.terms["mixing"],
        "bias": 2 * alpha * c.L_f1theta * c.K * c.tau_alpha * log(1 + t) / (1 + t),
        "variance": display_28.terms["variance"],
    },
    remainder=order,
)

theorem_1_displays = Theorem(
    "1-displays",
    "The displayed Theorem 1",
    "Decaying stepsizes, in the form that the paper derives, for comparison with it. The explicit "
    "tracking term Γ is this project's.",
    "(18), (25) and (28)",
    claims=(display_25, display_28, display_18, printed_25, printed_28, printed_18),
    assumptions=(*s.two_time_scale, s.decaying_stepsizes),
    lacks={Edition.SHARP: "The displays have no sharp edition. The closed forms, --theorem 1, have one."},
)
