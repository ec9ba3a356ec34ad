"""The error of a plain algorithm over a grid of constant stepsizes."""

from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np

from algorithms import moments, planning
from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError
from algorithms.base.numbers import counted, text
from algorithms.moments.cost import Size
from algorithms.moments.grid import FEWEST_POINTS
from algorithms.moments.cost import seconds_per_visit
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from bounds.media.document import Document, Paragraph
from bounds.media.figures import LEGEND_BELOW, Axes, Figure, Panels, drawable, new_figure
from bounds.media.progress import progress_bar
from bounds.methods.recipe import read_schedule
from bounds.options import MapOptions, command
from bounds.questions.result import Answer, stepsizes_in_words
from bounds.study import Study

LONGEST_EXACT = 20  # seconds of one core


@dataclass(frozen=True, eq=False, repr=False)
class ErrorMap(Answer):
    """`error` and `stable` are [alpha, beta], or [alpha] without w. `best` is the best stable point.

    `method` is "exact" or "simulated". In a simulation a point is stable if its `runs` did not blow up, and
    `stderr` has their standard errors.
    """

    question = "map"
    quantity: str
    steps: int
    alphas: Floats
    betas: Floats | None
    error: Floats
    stable: Bools
    best: moments.MapPoint | None
    method: str
    stderr: Floats | None = None
    runs: int | None = None

    def document(self) -> Document:
        axes = {"alpha": self.alphas, "beta": self.betas}
        ranges = [
            f"{name} from {text(axis[0], 2)} to {text(axis[-1], 2)}"
            for name, axis in axes.items()
            if axis is not None
        ]
        grid = (
            f"The grid has {' and '.join(ranges)}. Of its {self.stable.size} points, {self.stable.sum()} "
            + (
                f"did not blow up in a simulation of {counted(self.runs, 'run')}. "
                "All saw the same transitions, and the best point's error is from fresh ones."
                if self.runs
                else "are stable in mean square. The errors are exact."
            )
        )
        blocks: Document = [*self.opening(stepsizes=False, radii=False), Paragraph(grid)]
        if best := self.best:
            sentence = (
                f"With {stepsizes_in_words(best.alpha, best.beta)}, plain {self.run.model.title} has "
                f"{self.study.quantity.label} = {text(best.error)} after {counted(self.steps, 'step')}."
            )
            blocks.append(Paragraph(sentence, "good", "Best point:"))
        return blocks + self.closing()

    def figure(self, ax: Panels = None) -> Figure:
        from matplotlib.patches import Patch

        drawing, (axes,) = new_figure(
            f"Plain {self.title}, after {counted(self.steps, 'step')} ({self.method})",
            height=5.6,
            ax=ax,
        )
        error = np.ma.masked_where(~self.stable | ~np.isfinite(self.error), self.error)
        alpha, beta = self.settings["alpha"], self.settings["beta"]
        if self.betas is None:
            _draw_line(axes, self, error)
            axes.axvline(alpha, color="black", ls=":", lw=1, label=f"given: {_letters(alpha, beta)}")
        else:
            _draw_heat(axes, self, self.betas, error.T)
            axes.plot(
                alpha, beta, "o", mfc="white", mec="black", ms=8, label=f"given: {_letters(alpha, beta)}"
            )
        if best := self.best:
            label = f"best: {_letters(best.alpha, best.beta)}, error {text(best.error, 3)}"
            axes.plot(
                best.alpha, best.beta or best.error, "*", mfc="#E69F00", mec="black", ms=15, label=label
            )
        unstable = Patch(color=UNSTABLE, label="blew up" if self.runs else "unstable in mean square")
        axes.legend(handles=[*axes.get_legend_handles_labels()[0], unstable], **LEGEND_BELOW)
        return drawing


@command
def stepsize_map(problem: Any, **options: Unpack[MapOptions]) -> ErrorMap:
    """Map the error at the horizon over constant stepsizes: exactly if that is quick, and else by simulation.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.

    Returns
    -------
    ErrorMap
        The `error` and `stable` at each point, and the `best` one.

    Examples
    --------
    >>> stepsize_map("coin", algorithm="td", steps=100).best.error < 0.05
    True
    """
    if (schedule := options.get("schedule")) is not None and not read_schedule(schedule).is_constant:
        raise InputError("A map is over constant stepsizes, so its schedule must be constant.")
    study = Study.for_command("map", problem, options)
    return map_of(study, study.run())


def map_of(study: Study, run: Run) -> ErrorMap:
    quantity, (alpha, beta), sampling = study.quantity.name, run.schedule.first, study.sampling
    shared: dict[str, Any] = {"quantity": quantity, "average_from": run.average_from}
    with progress_bar("map") as progress:
        shared |= {"around": (alpha, beta or None), "progress": progress}
        if _is_best_done_exactly(run, sampling.runs):
            found = moments.stepsize_map(run.model, run.steps, jobs=sampling.jobs, **shared)
            how: tuple[Any, ...] = ("exact",)
        else:
            found = planning.simulated_map(run.model, run.steps, **asdict(sampling), **shared)
            how = "simulated", found.stderr, sampling.runs
    grid = found.alphas, found.betas, found.error, found.stable
    return ErrorMap(study, run, quantity, found.steps, *grid, found.best, *how)


def _is_best_done_exactly(run: Run, runs: int) -> bool:
    if not isinstance(run.model, LinearAlgorithm):
        return False
    size = Size.of(run.system, run.average_from is not None)
    seconds = FEWEST_POINTS**run.system.blocks * seconds_per_visit(size, run.steps)
    if seconds <= LONGEST_EXACT:
        return True
    from algorithms.planning.survey import least_seconds  # loads numba

    return seconds <= least_seconds(run.model, run.steps, runs)


UNSTABLE = "#dddddd"


def _draw_line(axes: Axes, result: ErrorMap, error: np.ma.MaskedArray) -> None:
    edges = _edges(result.alphas)
    for cell in np.flatnonzero(~result.stable):
        axes.axvspan(edges[cell], edges[cell + 1], color=UNSTABLE, lw=0)
    axes.plot(result.alphas, drawable(error.filled(0)), "o-", ms=3)
    axes.set(xscale="log", xlabel=r"stepsize $\alpha$", ylabel=f"${result.study.quantity.latex}$")
    axes.set(xlim=edges[[0, -1]], yscale="log" if error.filled(0).any() else "linear")


def _draw_heat(axes: Axes, result: ErrorMap, betas: np.ndarray, error: np.ma.MaskedArray) -> None:
    from matplotlib.colors import LogNorm

    positive = error.compressed()[error.compressed() > 0]
    low, high = (positive.min(), np.quantile(positive, 0.95)) if positive.size else (0.1, 1)
    colours = LogNorm(low, max(high, 2 * low))
    mesh = axes.pcolormesh(
        _edges(result.alphas), _edges(betas), np.ma.maximum(error, low), norm=colours, cmap="viridis"
    )
    axes.figure.colorbar(mesh, ax=axes, label=f"${result.study.quantity.latex}$", extend="max")
    axes.set(xscale="log", yscale="log", facecolor=UNSTABLE)
    axes.set(xlabel=r"slow stepsize $\alpha$", ylabel=r"fast stepsize $\beta$")
    axes.grid(False)


def _letters(alpha: float, beta: float | None) -> str:
    return f"α = {text(alpha, 3)}" + (f", β = {text(beta, 3)}" if beta else "")


def _edges(centres: np.ndarray) -> np.ndarray:
    half_step = np.sqrt(centres[1] / centres[0])
    return np.append(centres / half_step, centres[-1] * half_step)
