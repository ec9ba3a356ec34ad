"""Matrices P_s(t) make V_t = eᵀP_s(t)·e, with e = (θ − θ*, w, 1), satisfy in every state and for every e

    E[V_(t+1)^p | s, e] ≤ V_t^p + a·h^p,

where a and h belong to the panel of steps that holds t. V is at least 1 outside the balls, and seldom reaches
1, so the projected algorithm's error is at most the plain one's plus a remainder.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.numbers import Range
from algorithms.certificate import certify
from algorithms.model.model import Radii
from algorithms.stepsizes import Polynomial
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from bounds.analysis.balls import default_radii, largest_error
from bounds.analysis.measuring import Analysis
from bounds.analysis.paper import THIS_PROJECT, Paper
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant
from bounds.core.sheet import Sheet
from bounds.core.theorem import Claim, Theorem

if TYPE_CHECKING:
    from algorithms.certificate import Certification

sheet = Sheet("certificate")
PLACE = "docs/certificate.md"

run = sheet.section("The run")
ROLES = "steps", "alpha", "beta", "alpha_decay", "beta_decay"
*schedule, R_theta = run.standard(" ".join([*ROLES, "R_theta"]), PLACE)
R_w = run.given(
    "R_w",
    "R_w",
    "Radius of the ball that w is projected on. Without w it is inf.",
    PLACE,
    role="R_w",
    domain=Range(0, float("inf")),
)
details = sheet.section("Norms", listed=False)
[norm_theta_star] = details.standard("norm_theta_star", PLACE)
sheet.worst_cases[norm_theta_star] = None  # the θ-ball need not hold θ*

found = sheet.section("What the search finds, and the check confirms")
with_balls = (*schedule, R_theta, R_w)
q_start = found.given(
    "q_start",
    r"q_{\mathrm{start}}",
    "E V_0^p, the p-th moment of V before the first step.",
    PLACE,
    measured_at=with_balls,
)
q_noise = found.given(
    "q_noise",
    r"q_{\mathrm{noise}}",
    "The most that the steps add to that moment: the sum of n·a·h^p over the panels, each of n steps.",
    PLACE,
    measured_at=with_balls,
)
exact = found.given(
    "exact",
    r"X_{\mathrm{exact}}",
    "The exact E‖θ_T − θ*‖² without projection, rounded up by its accuracy.",
    PLACE,
    measured_at=with_balls,
    degree=2,
)

section = sheet.section("The certificate")
q = section.constant(
    "q", "q", "Upper bound on the probability that projection ever acts.", PLACE, q_start + q_noise
)
f_max = largest_error(R_theta, norm_theta_star)

certificate = Theorem(
    "certificate",
    "The certificate",
    "Projection almost never acts, so a projected linear algorithm's error is at most the exact error of the "
    "plain one, plus a remainder. It needs no mixing, and `certify` proves it for any schedule.",
    PLACE,
    [Claim("error", "the moment certificate", {"exact": exact, "projection": f_max * q}, related=(q,))],
    (Assumption("q < 1", q < 1, "Raise --r-theta and --r-w."),),
)


def _certified(model: LinearAlgorithm, steps: float, *numbers: float) -> "Certification | str":
    """Or why there is none. The numbers are the model's: the schedule's, and then any radii."""
    schedule, radii = (
        Polynomial(*numbers[:4]).times(model.scale**-2),
        Radii(*numbers[4:]).times(1 / model.scale),
    )
    try:
        found = certify(Run(model, schedule, int(steps), radii), suggest_stepsizes=False)
    except InputError as reason:
        return str(reason)
    return found if found.certified else found.reason


def _measured(symbol: Constant, model: LinearAlgorithm, *numbers: float) -> float:
    """The certificate that gave the default radii serves for them."""
    found, radii = model.remembered(_certified, *numbers[:-2]), numbers[-2:]
    if isinstance(found, str) or not np.allclose(found.radii.times(model.scale), radii, rtol=1e-13, atol=0):
        found = model.remembered(_certified, *numbers)
    if isinstance(found, str):
        raise NotApplicableError(found)
    return found.arrays["upper"] * model.scale**2 if symbol is exact else getattr(found.measured, symbol.name)


def _smallest_radii(run: Run, edition: str) -> Radii:
    found = run.model.remembered(_certified, *map(float, Analysis(sheet, {}, run).numbers(*ROLES).values()))
    if isinstance(found, str):
        return default_radii(run)
    return Radii(
        *(given if given < np.inf else own for given, own in zip(run.radii, found.radii, strict=True))
    )


CERTIFICATE = Paper(
    name="certificate",
    authors=THIS_PROJECT,
    algorithms=(LinearAlgorithm,),
    sheet=sheet,
    theorems=(certificate,),
    measurements={symbol: partial(_measured, symbol) for symbol in found.constants},
    radii=_smallest_radii,
)
