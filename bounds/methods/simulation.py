"""The mean of many seeded runs of the real algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass

from algorithms import simulation
from algorithms.base.numbers import counted, text
from algorithms.updates.run import Run
from bounds.media.progress import progress_bar
from bounds.methods.method import About, Estimate, Kind, Method, padded

PILOT_STEPS, PILOT_SECONDS = 100_000, 0.5


@dataclass(frozen=True)
class Sampling(Method):
    """Its `detail` is the `SimulationResult`, which has the chosen quantity beside the usual ones."""

    runs: int = 64
    seed: int = 0
    jobs: int | None = None
    command = "simulate"

    def require(self, run: Run, quantity: str) -> None:
        simulation.require_within_limits(run.steps, self.runs)

    def cost(self, run: Run, quantity: str) -> float:
        return simulation.estimated_seconds(run.model, run.steps, self.runs)

    def estimate(self, run: Run, quantity: str, marks: Sequence[int] | None = None) -> Estimate:
        marks = run.marks if marks is None else marks
        wanted = (quantity, *filter(run.model.defines, ("error", "tracking", "pointwise-tracking")))
        quantities = [each for each in run.model.quantities if each in wanted]
        [found] = self.sweep([run], quantities, marks, "simulation")
        curve, about = found.curves[quantity], About.of(run)
        spread = "" if curve.stderr is None or not found.steps else f", ± {text(curve.stderr[-1], 2)}"
        note = f"mean of {counted(found.runs, f'{about} run')}{spread}"
        return Estimate(Kind.SAMPLED, about, marks, padded(curve.mean, marks), note, found)

    def sweep(
        self, runs: Sequence[Run], quantities: list[str], marks: Sequence[int], label: str
    ) -> "list[simulation.SimulationResult]":
        """For runs that differ only in their schedules. `label` is that of the progress bar."""
        first = runs[0]
        with progress_bar(label) as progress:
            return simulation.simulate.sweep(
                first.model,
                [run.schedule for run in runs],
                first.steps,
                radii=first.radii,
                average_from=first.average_from,
                quantities=quantities,
                marks=marks,
                progress=progress,
                **vars(self),
            )


def most_runs_leave(run: Run, found: "simulation.SimulationResult | None" = None) -> str | None:
    """Why a bound that stops counting at a ball's edge says nothing of this run, if a simulation shows that.

    Without one, a short simulation is made of the run's beginning.
    """
    if About.of(run) is not About.STOPPED:
        return None
    steps = run.steps
    if found is None:
        seconds = simulation.estimated_seconds(run.model, PILOT_STEPS, Sampling.runs)
        steps = min(steps, int(PILOT_STEPS * min(1, PILOT_SECONDS / seconds)))
        found = simulation.simulate(run.model, run.schedule, steps, radii=run.radii, marks=[])
    if found.edge_share <= 0.5:
        return None
    return (
        f"In a simulation {round(found.edge_share * found.runs)} of {counted(found.runs, 'run')} left the "
        f"balls within {counted(steps, 'step')}, and the bound counts their later steps as zero. Lower the "
        "stepsizes, or raise --r-theta and --r-w."
    )
