"""The exact error of a linear algorithm without projection."""

from collections.abc import Sequence

from algorithms import moments
from algorithms.updates.run import Run
from bounds.media.progress import progress_bar
from bounds.methods.method import About, Estimate, Kind, Method, padded


class ExactError(Method):
    """Its `detail` is the `Moments`."""

    command = "exact"

    def require(self, run: Run, quantity: str) -> None:
        moments.require_within_reach(run)
        run.system.readout(quantity)  # refuses one that the problem does not define

    def cost(self, run: Run, quantity: str) -> float:
        return moments.estimated_seconds(run.model, run.schedule, run.steps, average_from=run.average_from)

    def estimate(self, run: Run, quantity: str, marks: Sequence[int] | None = None) -> Estimate:
        marks = run.marks if marks is None else marks
        with progress_bar("exact error") as progress:
            found = moments.exact_error(
                run.model,
                run.schedule,
                run.steps,
                average_from=run.average_from,
                marks=marks,
                progress=progress,
            )
        note = f"plain {run.model.title}, without projection"
        return Estimate(Kind.EXACT, About.PLAIN, marks, padded(found.curves[quantity], marks), note, found)
