"""The moment certificate: a proved bound on a projected linear algorithm, close to its true error."""

from collections.abc import Sequence
from dataclasses import dataclass

from algorithms import certificate, moments
from algorithms.base.errors import InputError
from algorithms.base.numbers import text
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from bounds.media.progress import progress_bar
from bounds.methods.method import About, Estimate, Kind, Method, Support


@dataclass(frozen=True, eq=False)
class CertifiedBound(Method):
    """Its `detail` is the `Certification`. A run with no radii gets the smallest that keep within `slack`.

    `exact` is the run's exact error, if that is known, and the bound is then read at its steps.
    """

    slack: float = 0.1
    exact: "moments.Moments | None" = None
    suggests_stepsizes: bool = False
    name = "certified"

    def supports(self, run: Run, quantity: str) -> Support:
        if not isinstance(run.model, LinearAlgorithm):
            return Support(f"{run.model.title} is not linear.")
        if quantity == "tracking":
            return Support("It bounds the errors of θ, and not the tracking error.")
        try:
            certificate.require_within_reach(run)
        except InputError as reason:
            return Support(str(reason))
        return Support()

    def cost(self, run: Run, quantity: str) -> float:
        known = moments.estimated_seconds(run.model, run.schedule, run.steps, average_from=run.average_from)
        return certificate.estimated_seconds(run) - (known if self.exact else 0.0)

    def estimate(self, run: Run, quantity: str, marks: Sequence[int] | None = None) -> Estimate:
        with progress_bar("certificate") as progress:
            found = certificate.certify(
                run,
                quantity=quantity,
                slack=self.slack,
                exact=self.exact,
                suggest_stepsizes=self.suggests_stepsizes,
                progress=progress,
            )
        marks = run.marks if marks is None else marks
        curve = dict(zip(found.steps, found.curve.tolist(), strict=True)) if found.curve is not None else {}
        radii = " and ".join(
            text(radius) for radius in (found.r_theta, found.r_w) if radius and radius < float("inf")
        )
        note = (
            f"proved, for its own {'radii' if ' and ' in radii else 'radius'} {radii}"
            if curve
            else "none was found"
        )
        return Estimate(
            Kind.UPPER_BOUND, About.PROJECTED, marks, [curve.get(mark) for mark in marks], note, found
        )
