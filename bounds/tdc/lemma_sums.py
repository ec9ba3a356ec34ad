"""The right sides of the lemmas that bound a sum, and the constants that only those lemmas define.

No theorem is built from them, so they stand on a sheet apart. Displays (18), (25) and (28) add them up.
"""

from sympy import Add, Eq, Expr, Piecewise, Rational, exp, log

from algorithms.base.numbers import Range
from bounds.core.assumption import Assumption
from bounds.core.constant import Absent, Constant, Sheet
from bounds.core.editions import Origin
from bounds.core.functions import ceiling, floor
from bounds.core.special import PowerSum
from bounds.core.theorem import Claim
from bounds.tdc import constants as c
from bounds.tdc import display_constants as d
from bounds.tdc import displays
from bounds.tdc.hypotheses import decaying_stepsizes, sigma_below_one, slow_contracts
from bounds.tdc.symbols import R_w, alpha, nu, sheet, sigma, t, theta_bar
from bounds.tdc.theorem1 import epsilon

apart = Sheet(sheet.paper)
NOT_SHARPENED = Absent("The sums behind the displays have no sharp edition.")


def _side(number: int, meaning: str, formula: Expr, printed: Expr, *requires: Assumption) -> Constant:
    name = f"right side of Lemma {number}"
    return apart.section(name, requires).constant(
        name, rf"\text{{{name}}}", meaning, f"Lemma {number}", formula, printed, NOT_SHARPENED
    )


first = apart.section("Lemma 1")
p = first.given("p_1", "p", "Rate of the discount.", "Lemma 1", sign="negative", aliases=("p",))
q = first.given(
    "q_1", "q", "Decay of the terms.", "Lemma 1", sign="positive", domain=Range(0, 1, "()"), aliases=("q",)
)
i_p = first.constant(
    "i_p",
    "i_p",
    "Turning point of the sequence that D_p bounds. The paper takes any index above its reciprocal.",
    "Lemma 1",
    formula=(-2 * q / p) ** (1 / (1 - q)),
    printed=(-p / (2 * q)) ** (1 / (1 - q)),
)
D_p = first.constant(
    "D_p",
    "D_p",
    "Weight of the early steps in the sum.",
    "Lemma 1",
    formula=exp(-p / 2),
    printed=exp(-p * PowerSum(floor(i_p) + 1, q) / 2),
    origin=Origin.TIGHTENED,
)
lemma_1 = first.constant(
    "right side of Lemma 1",
    r"\text{right side of Lemma 1}",
    "Bound on a discounted sum of squared stepsizes.",
    "Lemma 1",
    formula=-2 * exp(-p / 2) / p * (D_p * exp(p * PowerSum(t + 1, q) / 2) + (1 + t) ** -q),
)

_long_enough = (decaying_stepsizes, *displays.display_18.assumptions)


def _fast_noise(number: int, size: Expr, late: Expr, step: Expr, printed_discount: Expr) -> Constant:
    terms = displays.noise_terms(size, late, step)
    printed = displays.printed_noise_terms(late, step, printed_discount)
    return _side(number, "Bound on the discounted bias.", Add(*terms), Add(*printed), *_long_enough)


lemma_5 = _fast_noise(5, c.R_z * c.K_f2, 8 * R_w * c.K_f2, c.K_r3, 1 / d.E_beta)
lemma_9 = _fast_noise(9, 4 * R_w * c.K_g2, 8 * R_w * c.K_g2, c.L_g2z * c.K_r2, d.E_beta)
_drift = displays.display_18.terms["drift"] / 2
lemma_10 = _side(10, "Bound on the discounted drift.", _drift, _drift, decaying_stepsizes)

eleventh = apart.section("Lemma 11", (decaying_stepsizes,))
_power = Rational(3, 2) * (sigma - nu)
i_d = eleventh.constant(
    "i_d", "i_d", "Turning point of the sequence that D bounds.", "Lemma 11", d.turning_point(_power)
)
D = eleventh.constant(
    "D",
    "D",
    "Weight of the early steps in the drift, after one round of substitution.",
    "Lemma 11",
    d.largest_up_to(i_d, _power),
)
N = eleventh.constant(
    "N_11",
    "N",
    "Rounds of substitution that reach the order h(σ, ν).",
    "Lemma 11",
    Piecewise(
        (0, sigma >= 2 * nu),
        (ceiling(-log(2 - nu / (sigma - nu)) / log(2)), sigma > 3 * nu / 2),
        (ceiling(log((sigma - nu) / epsilon) / log(2)), True),
    ),
    integer=True,
    aliases=("N",),
)


def _bias_of(display: Claim, factor: Expr) -> Expr:
    return Add(*(factor * display.terms[name] for name in displays.NOISE))


# Display (25) has twice the sum of Lemma 16, but prints its own D4 for the lemma's.
lemma_16 = _side(
    16,
    "Bound on the discounted bias.",
    _bias_of(displays.display_25, Rational(1, 2)),
    _bias_of(displays.printed_25, Rational(1, 2)).xreplace({d.D4: d.D4_prime}),
    *_long_enough,
    sigma_below_one,
    slow_contracts,
)
_harmonic = Assumption("α_t = 1/(|λ_θ|·(1 + t))", Eq(sigma, 1) & Eq(theta_bar * alpha, 1))
lemma_19 = _side(
    19,
    "Bound on the sum of the bias.",
    _bias_of(displays.display_28, (1 + t) / (2 * alpha)).xreplace({alpha: 1 / theta_bar}),
    _bias_of(displays.printed_28, (1 + t) / (2 * alpha)).xreplace({alpha: 1 / theta_bar}),
    _harmonic,
)

_powers = apart.section("Lemmas 17 and 20")
x, y = (
    _powers.given(f"{name}_17", name, f"Exponent in the order of {of}.", "Lemma 17", domain=Range(0, 1, "(]"))
    for name, of in (("x", "E‖z_t‖²"), ("y", "E‖θ_t − θ*‖²"))
)
