"""The moment certificate: a proved bound on a projected linear algorithm, close to its true error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from algorithms import certificate, moments
from algorithms.updates.run import Run
from bounds.media.progress import progress_bar
from bounds.methods.exact import ExactError
from bounds.methods.method import About, Cause, Declined, Estimate, Kind, Method, attempt, declines


@dataclass(frozen=True, eq=False)
class CertifiedBound(Method):
    """Its `detail` is the `Certification`. A run with no radii gets the smallest that keep within `slack`.

    `exact` is the run's exact error, if that is known, and the bound is then read at its steps.
    """

    slack: float = 0.1
    exact: "moments.Moments | None" = None
    suggests_stepsizes: bool = False
    rigorous: bool = False
    command = "certify"

    def require(self, run: Run, quantity: str) -> None:
        certificate.require_within_reach(run)
        if self.rigorous:
            from algorithms.certificate.rigorous import require_enclosable  # python-flint is optional

            require_enclosable(run, quantity)
        if not self.exact:
            ExactError().require(run, quantity)

    def cost(self, run: Run, quantity: str) -> float:
        return certificate.estimated_seconds(run) - (ExactError().cost(run, quantity) if self.exact else 0.0)

    def estimate(self, run: Run, quantity: str, marks: Sequence[int] | None = None) -> Estimate:
        with progress_bar("certificate") as progress:
            found = certificate.certify(
                run,
                quantity=quantity,
                slack=self.slack,
                exact=self.exact,
                suggest_stepsizes=self.suggests_stepsizes,
                rigorous=self.rigorous,
                progress=progress,
            )
        marks = run.marks if marks is None else marks
        curve = dict(zip(found.steps, found.curve.tolist(), strict=True)) if found.curve is not None else {}
        note = f"proved for projection on {run.model.balls(found.radii)}" if curve else "none was found"
        return Estimate(
            Kind.UPPER_BOUND, About.PROJECTED, marks, [curve.get(mark) for mark in marks], note, found
        )


def attempt_certificate(
    run: Run, quantity: str, exact: Estimate | Declined, seconds: float, slack: float = 0.1
) -> Estimate | Declined:
    """It builds on an attempt at the run's exact error, and is declined where that was."""
    if isinstance(exact, Declined):
        return (
            declines(CertifiedBound(), run, quantity, 0 if exact.cause is Cause.TOO_COSTLY else math.inf)
            or exact
        )
    return attempt(CertifiedBound(slack, exact.detail), run, quantity, seconds, exact.steps)
