"""What a certification says in words."""

from algorithms.certificate.certification import SmallerStepsizes
from algorithms.certificate.guarantee import rounded_up
from algorithms.model.model import Radii
from algorithms.moments import Moments
from algorithms.stepsizes import Blockwise
from algorithms.updates.run import Run

NAMES = {"error": "mean squared error", "msve": "mean value error (MSVE)", "mspbe": "mean MSPBE"}
WITHIN_SPAN = " within the features' span"
UNSTABLE = "The plain algorithm is unstable in mean square here, so longer runs need ever larger balls."


def proved(run: Run, quantity: str, radii: Radii, bound: float, exact: float, q: float) -> str:
    estimate = "" if run.average_from is None else " of the averaged iterates"
    span = WITHIN_SPAN * run.model.starts_outside_span
    larger = "A larger ball is" if radii.w == float("inf") else "Larger balls in the same proportion are"
    return (
        f"{run.model.title} projected on {_balls(radii)}{span} has a {NAMES[quantity]}{estimate} of at most "
        f"{_up(bound)} after {run.steps:,} steps. Without projection it is {exact:.4g}, and projection "
        f"acts in a run with probability at most {_up(q, 2)}. {larger} covered too."
    )


def floor_acts(floor: float) -> str:
    return (
        f"The exact error is so small that a share of it would need absurd radii, so the bound may exceed it "
        f"by {floor:.2g} instead."
    )


def radii_too_small(radii: Radii, centre_norm: float) -> str:
    cause = (
        f"the θ-ball does not reach beyond θ*, whose length is {centre_norm:.4g}"
        if radii.theta <= centre_norm
        else "the certificate cannot rule out that projection acts (q = 1)"
    )
    return f"Nothing is proved for {_balls(radii)}: {cause}."


def would_suffice(radii: Radii) -> str:
    return f"The bound is within the slack of the exact error for {_balls(radii)}."


def low_order(p: float) -> str:
    return (
        f"The radii that this needs are huge, because the certificate controls the iterates' moments only up "
        f"to order 2p = {2 * p:.3g}. Single steps are large at these stepsizes, so heavy tails cannot be "
        "ruled out."
    )


def none_found(run: Run, exact: Moments) -> str:
    if exact.diverged_at is not None:
        cause = f"the plain algorithm's error is beyond the range of float64 by step {exact.diverged_at:,}"
    elif exact.stable is False:
        cause = (
            "the plain algorithm is unstable in mean square at these stepsizes, so its error grows for ever"
        )
    elif exact.stable:
        cause = (
            "the plain algorithm is stable in mean square, but no higher moment could be controlled, which "
            "points to heavy tails at these stepsizes"
        )
    else:
        cause = "the plain algorithm may be unstable in mean square at these stepsizes, or have heavy tails"
    return f"No certificate was found for {run.model.title}: {cause}."


def rejected(run: Run) -> str:
    return (
        f"No certificate was found for {run.model.title}: the best candidate is too close to the rounding of "
        f"float64 to prove anything over {run.steps:.3g} steps. Fewer steps, or features that are further "
        "from dependent, leave more room."
    )


def smaller_stepsizes(run: Run, found: SmallerStepsizes | None, largest_divisor: int) -> str:
    if not found:
        return f"Stepsizes up to {largest_divisor:,} times smaller gave no good certificate."
    schedule = found.schedule
    if isinstance(schedule, Blockwise):
        named = f"every stepsize divided by {found.divisor}"
    else:
        named = f"α = {schedule.alpha:.6g}" + f" and β = {schedule.beta:.6g}" * ("w" in run.model.blocks)
    radii = Radii(found.r_theta, found.r_w or float("inf"))
    return f"With {named}, a certificate proves the bound {_up(found.bound)} for {_balls(radii)}."


def _balls(radii: Radii) -> str:
    return f"‖θ‖ ≤ {radii.theta:.10g}" + f" and ‖w‖ ≤ {radii.w:.10g}" * (radii.w < float("inf"))


def _up(number: float, digits: int = 4) -> str:
    return f"{rounded_up(number, digits):.{digits}g}"
