"""Theorem 3: blocks of constant stepsizes with β = ξα, each of which halves the error.

It treats x = (θ, w) as one iterate, with the mean matrix G = [[A, B], [ξA, ξC]]. The proof needs G + Gᵀ to
be negative definite. That fails on most problems, even where G is stable.
"""

from functools import partial

from sympy import Expr, log, sqrt

from algorithms.base.numbers import text
from algorithms.stepsizes import Blockwise
from bounds.core.assumption import Assumption, MissingInputError, NotApplicableError
from bounds.core.constant import Absent
from bounds.core.editions import VALID_EDITIONS, Edition, Origin
from bounds.core.functions import DecayRate, InverseEll, Max, Sum, ceiling
from bounds.core.theorem import Claim, OwnSchedule, Theorem
from bounds.core.values import Values
from bounds.tdc import symbols as s
from bounds.tdc.constants import kappa, trivial_error
from bounds.tdc.symbols import R_theta, R_w, alpha, beta, gamma, r_max, rho_max, sheet

NOT_GIVEN = "The paper says only that C_G and C_g exist, so its Theorem 3 has no value."
NOT_SHARPENED = "Theorem 3 has no sharp edition."

section = sheet.section("Theorem 3", requires=(s.constant_stepsizes,))
working = sheet.section("Theorem 3: the schedule", requires=(s.constant_stepsizes,), listed=False)

xi = section.named("xi", "Ratio β/α, which Appendix C calls η.", "(71)", formula=beta / alpha, is_bound=False)
lambda_G = working.given(
    "lambda_G",
    r"\lambda_{\max}(G + G^\top)",
    "With G = [[A, B], [ξA, ξC]].",
    "(71)",
    sign="real",
    measured_at=(xi,),
    origin=Origin.OURS,
)
lambda_G_printed = working.given(
    "lambda_G_printed",
    r"\lambda_{\max}(\tilde G + \tilde G^\top)",
    "With the printed G = [[A, B], [ξA, ξB]].",
    "(71)",
    sign="real",
    measured_at=(xi,),
    origin=Origin.NAMED,
)
xi_low = working.given("xi_low", r"\xi_{-}", "λ_x < 0 only for ξ above this.", "(72)", origin=Origin.OURS)
xi_high = working.given("xi_high", r"\xi_{+}", "λ_x < 0 only for ξ below this.", "(72)", origin=Origin.OURS)
lambda_x = section.define(
    "lambda_x",
    "Largest eigenvalue of G + Gᵀ. Theorem 3 needs it to be negative.",
    "after (72)",
    formula=lambda_G,
    printed=lambda_G_printed,
    restates=True,
    sign="real",
    is_bound=False,
)


def _ratios_that_work(values: Values) -> str:
    try:
        return (
            f"It holds for {text(values[xi_low])} < beta/alpha < {text(values[xi_high])}, and no other ratio."
        )
    except MissingInputError:
        return ""
    except NotApplicableError as reason:
        return str(reason)


contraction = Assumption(
    "λ_x < 0, so that θ and w contract together", lambda_x < 0, _ratios_that_work, editions=VALID_EDITIONS
)

R_x = section.named(
    "R_x", "Largest ‖x‖ on the two balls.", "item (b) of Appendix C", formula=sqrt(R_theta**2 + R_w**2)
)
C_G = section.define(
    "C_G",
    "Upper bound on the joint matrix: ‖G_t‖ ≤ C_G.",
    "item (a) of Appendix C",
    formula=sqrt((1 + xi**2) * (1 + gamma) ** 2 * rho_max**2 + gamma**2 * rho_max**2 + xi**2),
    printed=Absent(NOT_GIVEN),
    sharp=Absent(NOT_SHARPENED),
)
C_g = section.define(
    "C_g",
    "Upper bound on the joint offset: ‖g_t‖ ≤ C_g.",
    "item (a) of Appendix C",
    formula=sqrt(1 + xi**2) * rho_max * r_max,
    printed=Absent(NOT_GIVEN),
    sharp=Absent(NOT_SHARPENED),
)
K_h = section.define(
    "K_h",
    "Upper bound on the joint update: ‖G_t x + g_t‖ ≤ K_h.",
    "item (b) of Appendix C",
    formula=C_G * R_x + C_g,
    order=(C_G,),
)
L_h = section.define(
    "L_h",
    "Lipschitz constant of the joint noise ζ_h.",
    "item (d) of Appendix C",
    formula=4 * C_G * R_x + 2 * K_h,
    order=(C_G,),
)
C7 = section.define(
    "C7",
    "Floor of a block, per unit of ℓ(α).",
    "(75)",
    formula=2 * kappa * Max(L_h * K_h / abs(lambda_x), 4 * R_x * K_h)
    + (16 * K_h * R_x + K_h**2) / abs(lambda_x),
    printed=(2 * kappa * L_h * K_h + 16 * K_h * R_x + K_h**2) / abs(lambda_x),
    requires=(contraction,),
    order=(kappa, L_h, K_h),
)

goal = working.given(
    "goal",
    r"\epsilon",
    "The error to reach: --error, or else 1% of the trivial bound.",
    "end of Appendix C",
    measured_at=(trivial_error,),
    role="goal",
)
epsilon_0 = working.define(
    "epsilon_0",
    "The first joint error. The paper uses ε_0 without defining it.",
    "the end of Appendix C",
    formula=s.norm_e0**2 + s.norm_w0**2,
    degree=2,
    origin=Origin.OURS,
)
n = working.given(
    "n", "n", "Number of a block, from 1.", "(73)", local=True, integer=True, origin=Origin.NAMED
)
n_blocks = working.constant(
    "n_blocks",
    "S",
    "Number of blocks.",
    "end of Appendix C",
    formula=ceiling(log(Max(1, epsilon_0 / goal)) / log(2)),
    integer=True,
)


def _length(stepsize: Expr) -> Expr:
    return ceiling(log(4) / DecayRate(abs(lambda_x) * stepsize))


# |λ_x|·α_n < 1 follows from ε_0 ≤ 4·R_x² and |λ_x| ≤ min{4, 2·C_G}.
alpha_n = working.named(
    "alpha_n",
    "Slow stepsize of block n: its floor is a quarter of the bound that it starts from.",
    "after (75)",
    formula=InverseEll(epsilon_0 / 2 ** (n - 1) / (4 * C7)),
    degree=2,
    is_bound=False,
)
T_n = working.named(
    "T_n",
    "Length of block n: the error that it starts from decays to a quarter.",
    "after (75)",
    formula=_length(alpha_n),
    integer=True,
)
samples = working.named(
    "samples",
    "Steps in all the blocks.",
    "end of Appendix C",
    formula=Sum(_length(alpha_n.formula()), (n, 1, n_blocks)),
    integer=True,
)


def _schedule(values: Values) -> Blockwise:
    blocks = [values.given({n: number + 1}) for number in range(int(values[n_blocks]))]
    return Blockwise(
        tuple(int(block[T_n]) for block in blocks),
        tuple(float(block.for_user(alpha_n)) for block in blocks),
        tuple(float(block.for_user(xi * alpha_n, 2)) for block in blocks),
    )


_claim = partial(Claim, editions=(Edition.CORRECTED,), related=(goal, n_blocks, samples))
_halved = epsilon_0 / 2**n_blocks

theorem_3 = Theorem(
    "3",
    "Theorem 3",
    "Blocks of constant stepsizes, with the ratio beta/alpha, chosen to reach --error. Each block halves "
    "E(‖θ − θ*‖² + ‖w‖²). Its premise λ_x < 0 fails on most problems.",
    "Appendix C",
    claims=(
        _claim("error", "(74)", {"halved start": _halved}),
        _claim(
            "tracking",
            "(74), with z = w + C⁻¹A(θ − θ*)",
            {"halved start": (1 + s.norm_CA**2) * _halved},
            origin=Origin.OURS,
        ),
    ),
    assumptions=(*s.common, s.constant_stepsizes, contraction),
    lacks={Edition.PRINTED: NOT_GIVEN, Edition.SHARP: NOT_SHARPENED},
    own_schedule=OwnSchedule(n_blocks, samples, _schedule),
)
