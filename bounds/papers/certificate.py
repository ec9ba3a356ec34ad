"""A matrix P_s for each state makes V = eᵀP_s·e, with e = (θ − θ*, w, 1), satisfy for every state and every e

    E[V′^p | s, e] ≤ V^p + p·V^(p−1)·(g·V + c).

Then V seldom reaches the level at which projection could act, so the projected algorithm's error is at most
the plain one's plus a remainder. The formulas are those that `certify` itself evaluates.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from sympy import Eq, Piecewise

from algorithms.base.errors import InputError
from algorithms.base.numbers import Range
from algorithms.certificate import certify
from algorithms.certificate import theorem as formulas
from algorithms.model.model import Radii
from algorithms.stepsizes import Polynomial
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from bounds.analysis.balls import default_radii
from bounds.analysis.measuring import Analysis
from bounds.analysis.paper import THIS_PROJECT, Paper
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant
from bounds.core.functions import Min
from bounds.core.sheet import Sheet
from bounds.core.theorem import Claim, Theorem

if TYPE_CHECKING:
    from algorithms.certificate import Certification

sheet = Sheet("certificate")
PLACE = "docs/certificate.md"

run = sheet.section("The run")
T, alpha, beta, R_theta = run.standard("steps alpha beta R_theta", PLACE)
R_w = run.given(
    "R_w",
    "R_w",
    "Radius of the ball that w is projected on. Without w it is inf, and any κ_w will do.",
    PLACE,
    role="R_w",
    domain=Range(0, float("inf")),
)
details = sheet.section("Norms", listed=False)
norm_theta_star, norm_theta0, norm_w0 = details.standard("norm_theta_star norm_theta0 norm_w0", PLACE)
sheet.worst_cases[norm_theta_star] = None  # at R_θ the theorem says nothing

found = sheet.section("What the search finds, and the check confirms")
p, g, c, v_0, kappa_theta, kappa_w, exact = (
    found.given(name, latex, meaning, PLACE, measured_at=(T, alpha, beta), **more)
    for name, latex, meaning, more in (
        (
            "p",
            "p",
            "The power of V that is controlled.",
            {"sign": "positive", "domain": Range(1, float("inf"), "()")},
        ),
        ("g", "g", "Relative growth of V in a step.", {"sign": "real"}),
        ("c", "c", "What the noise adds to V in a step.", {}),
        ("v_0", "v_0", "Size of the first V: (E V^p)^(1/p).", {}),
        (
            "kappa_theta",
            r"\kappa_\theta",
            "How far θ can be for a given V: ‖θ − θ*‖² ≤ κ_θ·V.",
            {"sign": "positive", "degree": 2},
        ),
        (
            "kappa_w",
            r"\kappa_w",
            "How far w can be for a given V: ‖w‖² ≤ κ_w·V.",
            {"sign": "positive", "degree": 2},
        ),
        (
            "exact",
            r"X_{\mathrm{exact}}",
            "The exact E‖θ_T − θ*‖² without projection, rounded up by its accuracy.",
            {"degree": 2},
        ),
    )
)

beyond_solution = Assumption(
    "a θ-ball that reaches beyond θ*", norm_theta_star < R_theta, "Raise --r-theta.", degree=1
)
section = sheet.section("The certificate")
L = section.constant(
    "L",
    "L",
    "The size that V can attain in T steps: it reaches a level r with probability at most (L/r)^p.",
    PLACE,
    Piecewise(
        (formulas.moment_bound(v_0, 0, c, T), Eq(g, 0)),
        (formulas.moment_bound(v_0, g, c, T), g > 0),
        (formulas.contracting_level(v_0, p, g, c, T, Min), True),
    ),
)
r = section.constant(
    "r",
    "r",
    "The level of V below which both iterates are inside their balls.",
    PLACE,
    formulas.exit_level(R_theta, norm_theta_star, kappa_theta, R_w, kappa_w, Min),
    requires=(beyond_solution,),
)
q = section.constant(
    "q",
    "q",
    "Upper bound on the probability that projection ever acts.",
    PLACE,
    formulas.exit_probability(L, r, p, Min),
)

certificate = Theorem(
    "certificate",
    "The certificate",
    "Projection almost never acts, so a projected linear algorithm's error is at most the exact error of the "
    "plain one, plus a remainder. It needs no mixing. Without w, the level r has only its first part.",
    PLACE,
    [
        Claim(
            "error",
            "the moment certificate",
            {
                "exact": exact,
                "projection": formulas.remainder(formulas.ball_bound(R_theta, norm_theta_star), q),
            },
            related=(q,),
        )
    ],
    (
        Assumption("p·g ≥ −1", p * g >= -1),
        beyond_solution,
        Assumption("the first θ inside its ball", norm_theta0 <= R_theta, "Raise --r-theta.", degree=1),
        Assumption("the first w inside its ball", norm_w0 <= R_w, "Raise --r-w.", degree=1),
    ),
)


def _certified(model: LinearAlgorithm, steps: float, alpha: float, beta: float) -> "Certification | str":
    """With its smallest radii, or why there is none. The stepsizes are the model's."""
    run = Run(model, Polynomial(alpha, beta).times(model.scale**-2), int(steps))
    try:
        found = certify(run, suggest_stepsizes=False)
    except InputError as reason:
        return str(reason)
    return found if found.certified else found.reason


def _measured(symbol: Constant, model: LinearAlgorithm, *run: float) -> float:
    found = model.remembered(_certified, *run)
    if isinstance(found, str):
        raise NotApplicableError(found)
    block = found.measured[0]
    values = block._asdict() | {
        "kappa_w": block.kappa_w or block.kappa_theta,  # without w its ball is unbounded, and any will do
        "exact": found.arrays["upper"],
    }
    return values[symbol.name] * model.scale**symbol.definition.degree


def _smallest_radii(run: Run, edition: str) -> Radii:
    numbers = Analysis(sheet, {}, run).numbers("steps", "alpha", "beta")
    found = run.model.remembered(_certified, *map(float, numbers.values()))
    if isinstance(found, str):
        return default_radii(run)
    smallest = found.r_theta, found.r_w or np.inf
    return Radii(*(given if given < np.inf else own for given, own in zip(run.radii, smallest, strict=True)))


CERTIFICATE = Paper(
    name="certificate",
    authors=THIS_PROJECT,
    algorithms=(LinearAlgorithm,),
    sheet=sheet,
    theorems=(certificate,),
    measurements={symbol: partial(_measured, symbol) for symbol in found.constants},
    radii=_smallest_radii,
)
