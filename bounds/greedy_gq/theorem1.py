"""This project's stopped and explicit form of Theorem 1, and its order for α = T^(−a) and β = T^(−b).

The best exponents, those of Corollary 1, are derived: each term of the order falls as a power of T that is
linear in (a, b), so making the slowest as fast as possible is a linear programme.
"""

from functools import partial
from typing import NamedTuple

import sympy
from sympy import Expr, log
from sympy.solvers.simplex import lpmax

from bounds.core.constant import Constant
from bounds.core.editions import Edition, Origin
from bounds.core.functions import Min
from bounds.core.iteration import QUICK_STEPS
from bounds.core.theorem import Claim, Theorem
from bounds.greedy_gq import averaged, recursion
from bounds.greedy_gq.constants import tau_beta
from bounds.greedy_gq.recursion import wide_enough
from bounds.greedy_gq.symbols import T, beta, common, lambda_, lemma_4, no_decay, ratio_never_rises, sheet

PRINTED = (Edition.PRINTED,)
too_long_to_iterate = no_decay & (T > QUICK_STEPS) & (T > tau_beta) & (2 * beta * lambda_ <= 1)

stopped = partial(Claim, assumptions=(ratio_never_rises,))
assembled = partial(Claim, editions=PRINTED, assumptions=(lemma_4,))
at_one_step = partial(Claim, "pointwise-tracking")

theorem_1 = Theorem(
    "1",
    "Theorem 1",
    "X bounds the average of E‖∇J(θ_t)‖², weighted by α_t, in which the steps after a run leaves a ball "
    "count as zero. For the runs that stay inside, that gives X/(1 − q), where q is the probability of "
    "leaving, which the theorem does not bound. It does not say that J is small, or that the policy is good. "
    "The paper takes the iterates to be bounded, and gives an order.",
    "Appendices A and B",
    claims=(
        stopped("error", "stopped form of (99)", averaged.descent | averaged.from_tracking()),
        assembled("error", "assembly of (99)", averaged.printed_descent | averaged.from_tracking()),
        stopped("tracking", "stopped average of (90)", averaged.tracking),
        assembled("tracking", "average of (104) and (105)", averaged.printed_tracking),
        at_one_step("stopped sum of (90)", recursion.summed, case=too_long_to_iterate, at=wide_enough),
        at_one_step("stopped iteration of (90)", {"recursion": recursion.y_T}, at=wide_enough),
        at_one_step("(92), summed", recursion.printed_summed, PRINTED, case=too_long_to_iterate),
        at_one_step("(92)", {"recursion": recursion.y_T}, PRINTED),
    ),
    assumptions=common,
    origin=Origin.OURS,
)

section = sheet.section("Orders, which hold up to unknown factors", listed=False)
a = section.given("a", "a", "Exponent of the slow stepsize: α = T^(−a).", "before (103)", local=True)
b = section.given("b", "b", "Exponent of the fast stepsize: β = T^(−b).", "before (103)", local=True)
order = section.define(
    "order",
    "Order of the bound on ‖∇J‖², for fixed radii and 0 < b < a < 1.",
    "(118)",
    formula=T ** (a - 1) + log(T) * T**-b + T ** (b - a),
    printed=T ** (a - 1) + log(T) * T ** -Min(a - b, b),
    sharp=T ** (a - 1) + log(T) * T**-b + T ** (2 * (b - a)),
    origin=Origin.TIGHTENED,
)


def rates_of(order: Expr) -> list[Expr]:
    """The powers of 1/T in an order. Logarithms do not count, and a minimum counts as each of its parts."""
    powers = (-term.subs(log(T), 1).as_base_exp()[1] for term in sympy.Add.make_args(order))
    return [rate for power in powers for rate in (power.args if isinstance(power, sympy.Min) else [power])]


class Exponents(NamedTuple):
    a: Expr
    b: Expr
    rate: Expr


def best_exponents(order: Expr) -> Exponents:
    slowest = sympy.Dummy()
    rate, point = lpmax(slowest, [*(slowest <= each for each in rates_of(order)), b <= a, a <= 1])
    return Exponents(point[a], point[b], rate)


BEST = {edition: best_exponents(order.formula(edition)) for edition in Edition}

corollary = sheet.section("Corollary 1")


def _best(part: str, meaning: str) -> Constant:
    formulas = (getattr(BEST[each], part) for each in (Edition.CORRECTED, Edition.PRINTED, Edition.SHARP))
    latex = rf"\mathrm{{{part}}}_{{*}}"
    return corollary.constant(f"{part}_best", latex, meaning, "Corollary 1", *formulas, is_bound=False)


a_best = _best("a", "Best exponent for α = T^(−a).")
b_best = _best("b", "Best exponent for β = T^(−b).")
rate_best = _best("rate", "With those, the bound falls as T^(−rate), up to a logarithm.")
