"""What the supplement states under each number: Lemmas 1 to 21, and the steps that errata are about.

O_i is the transition at step i. A right side that has no name is a constant too, so that `explain` and an
erratum show the very formula that is evaluated. No bound is built from those, so they stand on a sheet apart.
"""

from sympy import Add, Eq, Expr, Piecewise, Rational, exp, log

from algorithms.base.numbers import Range
from bounds.core.assumption import Assumption
from bounds.core.constant import Absent, Constant
from bounds.core.editions import Origin
from bounds.core.functions import PowerSum, ceiling, floor
from bounds.core.sheet import Part, Passage, Sheet
from bounds.core.theorem import Claim
from bounds.tdc import constants as c
from bounds.tdc import displays as d
from bounds.tdc import symbols as s
from bounds.tdc.recursion import i
from bounds.tdc.symbols import R_w, alpha, beta, nu, sheet, sigma, t, theta_bar
from bounds.tdc.theorem1 import epsilon, epsilon_prime, h
from bounds.tdc.theorem2 import T, tracking

apart = Sheet(sheet.paper)
NOT_SHARPENED = Absent("The sums behind the displays have no sharp edition.")


def _side(number: int, meaning: str, formula: Expr, printed: Expr, *requires: Assumption) -> Constant:
    name, place = f"right side of Lemma {number}", f"Lemma {number}"
    return apart.section(name, requires).unnamed(name, meaning, place, formula, printed, NOT_SHARPENED)


first = apart.section("Lemma 1")
p = first.given("p_1", "p", "Rate of the discount.", "Lemma 1", sign="negative", aliases=("p",))
q = first.given(
    "q_1", "q", "Decay of the terms.", "Lemma 1", sign="positive", domain=Range(0, 1, "()"), aliases=("q",)
)
i_p = first.define(
    "i_p",
    "Turning point of the sequence that D_p bounds. The paper takes any index above its reciprocal.",
    "Lemma 1",
    formula=(-2 * q / p) ** (1 / (1 - q)),
    printed=(-p / (2 * q)) ** (1 / (1 - q)),
)
D_p = first.define(
    "D_p",
    "Weight of the early steps in the sum.",
    "Lemma 1",
    formula=exp(-p / 2),
    printed=exp(-p * PowerSum(floor(i_p) + 1, q) / 2),
    origin=Origin.TIGHTENED,
)
lemma_1 = first.unnamed(
    "right side of Lemma 1",
    "Bound on a discounted sum of squared stepsizes.",
    "Lemma 1",
    -2 * exp(-p / 2) / p * (D_p * exp(p * PowerSum(t + 1, q) / 2) + (1 + t) ** -q),
)

_long_enough = (s.decaying_stepsizes, *d.display_18.assumptions)


def _fast_noise(number: int, size: Expr, late: Expr, step: Expr, printed_discount: Expr) -> Constant:
    terms = d.noise_terms(size, late, step).values()
    printed = d.printed_noise_terms(late, step, printed_discount).values()
    return _side(number, "Bound on the discounted bias.", Add(*terms), Add(*printed), *_long_enough)


lemma_5 = _fast_noise(5, c.R_z * c.K_f2, 8 * R_w * c.K_f2, c.K_r3, 1 / d.E_beta)
lemma_9 = _fast_noise(9, 4 * R_w * c.K_g2, 8 * R_w * c.K_g2, c.L_g2z * c.K_r2, d.E_beta)
_drift = d.display_18.terms["drift"] / 2
lemma_10 = _side(10, "Bound on the discounted drift.", _drift, _drift, s.decaying_stepsizes)

eleventh = apart.section("Lemma 11", (s.decaying_stepsizes,))
_power = Rational(3, 2) * (sigma - nu)
i_d = eleventh.define(
    "i_d", "Turning point of the sequence that D bounds.", "Lemma 11", d.turning_point(_power)
)
D = eleventh.define(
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
    return Add(*(factor * display.terms[name] for name in ("early bias", "mixing", "bias")))


# Display (25) has twice the sum of Lemma 16, but prints its own D4 for the lemma's.
lemma_16 = _side(
    16,
    "Bound on the discounted bias.",
    _bias_of(d.display_25, Rational(1, 2)),
    _bias_of(d.printed_25, Rational(1, 2)).xreplace({d.D4: d.D4_prime}),
    *_long_enough,
    s.sigma_below_one,
    s.slow_contracts,
)
_harmonic = Assumption("α_t = 1/(|λ_θ|·(1 + t))", Eq(sigma, 1) & Eq(theta_bar * alpha, 1))
lemma_19 = _side(
    19,
    "Bound on the sum of the bias.",
    _bias_of(d.display_28, (1 + t) / (2 * alpha)).xreplace({alpha: 1 / theta_bar}),
    _bias_of(d.printed_28, (1 + t) / (2 * alpha)).xreplace({alpha: 1 / theta_bar}),
    _harmonic,
)

_powers = apart.section("Lemmas 17 and 20")
x, y = (
    _powers.given(f"{name}_17", name, f"Exponent in the order of {of}.", "Lemma 17", domain=Range(0, 1, "(]"))
    for name, of in (("x", "E‖z_t‖²"), ("y", "E‖θ_t − θ*‖²"))
)

steps = apart.section("Steps of the proofs")


def _term(name: str, printed: Claim, corrected: Claim) -> Constant:
    place, formulas = corrected.source, (corrected.terms[name], printed.terms[name])
    return steps.unnamed(f"{name} term of {place}", "A term of a display.", place, *formulas)


bias_18 = _term("bias", d.printed_18, d.display_18)
drift_18 = _term("drift", d.printed_18, d.display_18)
variance_18 = _term("variance", d.printed_18, d.display_18)
bias_25 = _term("bias", d.printed_25, d.display_25)
bias_28 = _term("bias", d.printed_28, d.display_28)

rounds = steps.constant(
    "N_18",
    "N",
    "Rounds of substitution that reach the exponent 1 − ε′.",
    "Lemma 18",
    formula=ceiling(log(1 / epsilon_prime) / log(2)),
    printed=ceiling(log(1 / (1 - epsilon_prime)) / log(2)),
    integer=True,
    aliases=("N",),
)

_after_burn_in = 2 * tracking["bias and variance"] + tracking["drift"]
tracking_62 = steps.unnamed(
    "right side of (62)",
    "Bound on E‖z_t‖² for t > 0.",
    "(62)",
    Piecewise((c.R_z**2, t < T), (_after_burn_in, True)),
    printed=_after_burn_in,
)
first_slow_noise = steps.unnamed(
    "right side of (65) at step 0",
    "Bound on the first E ζ_f1.",
    "(65)",
    c.Z_theta,
    printed=alpha * (2 * c.Z_theta + c.L_f1theta * c.K * c.tau_alpha),
)
first_fast_noise = steps.unnamed(
    "right side of (55) at step 0",
    "Bound on the first E ζ_f2.",
    "(55)",
    c.R_z * c.K_f2,
    printed=beta * (8 * R_w * c.K_f2 + c.K_r3 * c.tau_beta),
)

FAST = r"\sum_{i=0}^{t} e^{\lambda_w \sum_{k=i+1}^{t} \beta_k} "
SLOW = r"\sum_{i=0}^{t} e^{\lambda_\theta \sum_{k=i+1}^{t} \alpha_k} \alpha_i "
MEAN = r"\frac{1}{1 + t} \sum_{i=0}^{t} "
ZETA_F1, ZETA_F2, ZETA_G2 = (
    rf"\mathbb{{E}}\,\zeta_{{{name}}}({iterates}, O_i)"
    for name, iterates in (("f_1", r"\theta_i"), ("f_2", r"\theta_i, z_i"), ("g_2", "z_i"))
)
DRIFT = r"\mathbb{E}\langle C^{-1}A(\theta_{i+1} - \theta_i), z_i \rangle"
COUPLING = r"\mathbb{E}\langle B_i z_i, \theta_i - \theta^* \rangle"

THETA, Z = "for ‖θ‖ ≤ R_θ", "for ‖z‖ ≤ 2·R_w"
BOTH = "for ‖θ‖ ≤ R_θ and ‖z‖ ≤ 2·R_w"
FEEDBACK = "if E‖z_t‖² and E‖θ_t − θ*‖² have the same order, with the exponents x and y"
_rate = log(t) / t**nu + h


def _bias(left: str, late: Expr, step: Expr, is_slow: bool = False) -> tuple[Part, Part]:
    """Mixing leaves `late` times the stepsize of a noise term, and a step moves it by `step` times it."""
    first, at, lag, name = (
        (alpha, c.alpha_at, c.tau_alpha, "τ_α") if is_slow else (beta, c.beta_at, c.tau_beta, "τ_β")
    )
    return (
        Part(left, first * step * lag, f"for i ≤ {name}, from a stationary start"),
        Part(left, late * at(t) + step * lag * at(i - lag), f"for {name} < i ≤ t"),
    )


def _slope(left: str, right: Expr, when: str) -> Part:
    return Part(rf"\|\nabla_{left}\|", right, when)


_fed_back = _rate ** ((x + y) / 2)
_settled = _rate ** (1 - epsilon_prime)

PASSAGES = (
    Passage(
        "Lemma 1",
        "A discounted sum of squared stepsizes is of the order of the last stepsize.",
        [
            Part(
                r"\sum_{i=0}^{t} e^{p \sum_{k=i+1}^{t} (1 + k)^{-q}} (1 + i)^{-2q}",
                lemma_1,
                "for p < 0 and 0 < q < 1",
            )
        ],
        (D_p, i_p),
    ),
    Passage(
        "Lemma 2",
        "The fast update at the ideal w is bounded.",
        [Part(r"\|f_2(\theta, O_i)\|", c.K_f2, THETA)],
    ),
    Passage(
        "Lemma 3",
        "The noise ζ_f2 = ⟨f₂, z⟩ is bounded, and Lipschitz in θ and in z.",
        [
            Part(r"|\zeta_{f_2}(\theta, z, O_i)|", 4 * R_w * c.K_f2, BOTH),
            _slope(r"\theta\,\zeta_{f_2}", c.L_f2theta, BOTH),
            _slope(r"z\,\zeta_{f_2}", c.L_f2z, BOTH),
        ],
    ),
    Passage(
        "Lemma 4",
        "The bias of ζ_f2 is of the order of a stepsize times the mixing time.",
        _bias(ZETA_F2, 8 * R_w * c.K_f2, c.K_r3),
        (c.K_r2, c.K_r3),
        "(29)",
    ),
    Passage(
        "Lemma 5",
        "The bias of ζ_f2, summed with the discount of the fast iterate.",
        [Part(rf"{FAST}\beta_i {ZETA_F2}", lemma_5)],
        (d.D1, d.i_d1),
        "(30) to (38)",
    ),
    Passage(
        "Lemma 6",
        "What the tracking error adds to the fast update is bounded.",
        [Part(r"\|g_2(z, O_i)\|", c.K_g2, Z)],
    ),
    Passage(
        "Lemma 7",
        "The noise ζ_g2 = ⟨(C_i − C)z, z⟩ is bounded, and Lipschitz in z.",
        [Part(r"|\zeta_{g_2}(z, O_i)|", 4 * R_w * c.K_g2, Z), _slope(r"z\,\zeta_{g_2}", c.L_g2z, Z)],
    ),
    Passage(
        "Lemma 8",
        "The bias of ζ_g2 is of the order of a stepsize times the mixing time.",
        _bias(ZETA_G2, 8 * R_w * c.K_g2, c.L_g2z * c.K_r2),
    ),
    Passage(
        "Lemma 9",
        "The bias of ζ_g2, summed with the discount of the fast iterate.",
        [Part(rf"{FAST}\beta_i {ZETA_G2}", lemma_9)],
        (d.D1, d.i_d1),
    ),
    Passage(
        "Lemma 10",
        "The drift of w*(θ), summed with the discount of the fast iterate.",
        [Part(FAST + DRIFT, lemma_10)],
        (d.D2, d.i_d2),
        "(39) to (41)",
    ),
    Passage(
        "Lemma 11",
        "Substituting the tracking bound into the drift, N times over, improves the order of Lemma 10.",
        [Part(FAST + DRIFT, h, "if (18) holds", is_order=True)],
        (D, i_d, N, epsilon),
        "(42) to (47)",
    ),
    Passage(
        "Lemma 12",
        "The slow update at the ideal w is bounded.",
        [Part(r"\|f_1(\theta, O_i)\|", c.K_f1, THETA)],
    ),
    Passage(
        "Lemma 13",
        "What the tracking error adds to the slow update is bounded.",
        [Part(r"\|g_1(z, O_i)\|", c.K_g1, Z)],
    ),
    Passage(
        "Lemma 14",
        "The noise ζ_f1 = ⟨f₁ − f̄₁, θ − θ*⟩ is bounded, and Lipschitz in θ.",
        [
            Part(r"|\zeta_{f_1}(\theta, O_i)|", c.Z_theta, THETA),
            _slope(r"\theta\,\zeta_{f_1}", c.L_f1theta, THETA),
        ],
    ),
    Passage(
        "Lemma 15",
        "The bias of ζ_f1 is of the order of a stepsize times the mixing time.",
        _bias(ZETA_F1, 2 * c.Z_theta, c.L_f1theta * c.K, is_slow=True),
    ),
    Passage(
        "Lemma 16",
        "The bias of ζ_f1, summed with the discount of the slow iterate.",
        [Part(SLOW + ZETA_F1, lemma_16)],
        (d.D4_prime, d.i_alpha),
        "(48) to (51)",
    ),
    Passage(
        "Lemma 17",
        "For σ < 1, the tracking error's effect on θ has the mean of the orders of the two errors.",
        [Part(SLOW + COUPLING, _fed_back, FEEDBACK, is_order=True)],
    ),
    Passage(
        "Lemma 18",
        "For σ < 1, N rounds of Lemma 17 bring that effect almost to the order of the tracking error.",
        [Part(SLOW + COUPLING, _settled, "for any ε′ in (0, 1/2]", is_order=True)],
        (rounds, epsilon_prime),
        "(52) and (53)",
    ),
    Passage(
        "Lemma 19",
        "For σ = 1, the sum of the bias of ζ_f1 grows as the mixing time times a logarithm.",
        [Part(rf"\sum_{{i=0}}^{{t}} {ZETA_F1}", lemma_19)],
    ),
    Passage(
        "Lemma 20",
        "For σ = 1, the tracking error's effect on θ has the mean of the orders of the two errors.",
        [Part(MEAN + COUPLING, _fed_back, FEEDBACK, is_order=True)],
    ),
    Passage(
        "Lemma 21",
        "For σ = 1, rounds of Lemma 20 bring that effect almost to the order of the tracking error.",
        [Part(MEAN + COUPLING, _settled, "for any ε′ in (0, 1/2]", is_order=True)],
        (epsilon_prime,),
    ),
)
