"""The yardstick of a plan. It is the covariance of a limiting normal law, and so no bound."""

from functools import partial

from algorithms.tuning.noise import yardstick_terms
from algorithms.updates.linear import LinearAlgorithm
from bounds.analysis.paper import THIS_PROJECT, Paper
from bounds.core.sheet import Sheet

sheet = Sheet("yardstick")
PLACE = "docs/planning.md"

section = sheet.section("The yardstick")
[goal] = section.standard("goal", PLACE)
own = section.given(
    "K_own",
    r"K_{\mathrm{own}}",
    "tr(A⁻¹E[ξξᵀ]A⁻ᵀ), where ξ is the TD update at θ*. With i.i.d. samples it is all of K.",
    PLACE,
    degree=2,
)
later = section.given(
    "K_later",
    r"K_{\mathrm{later}}",
    "tr(A⁻¹E[ξ·h(s′)ᵀ]A⁻ᵀ), where h(s′) is the expected sum of all the later updates.",
    PLACE,
    sign="real",
    degree=2,
)
K = section.constant(
    "K_LSTD",
    "K",
    "tr(A⁻¹ΣA⁻ᵀ), where Σ is the long-run covariance of the TD update at θ*. LSTD's error tends to K/t.",
    PLACE,
    own + 2 * later,
    is_bound=False,
    degree=2,
)
section.constant(
    "yardstick", r"T_{\mathrm{LSTD}}", "About the steps that LSTD needs.", PLACE, K / goal, is_bound=False
)


def _measured(term: int, model: LinearAlgorithm) -> float:
    return model.remembered(yardstick_terms, "error")[term] * model.scale**2


YARDSTICK = Paper(
    name="yardstick",
    authors=THIS_PROJECT,
    algorithms=(LinearAlgorithm,),
    sheet=sheet,
    theorems=(),
    measurements={own: partial(_measured, 0), later: partial(_measured, 1)},
)
