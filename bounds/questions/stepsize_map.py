"""The error of a plain algorithm over a grid of constant stepsizes."""

from dataclasses import asdict, dataclass, field
from typing import Any, Unpack

import numpy as np

from algorithms import moments, planning
from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError
from algorithms.base.numbers import above, counted, text
from algorithms.moments.cost import Size, seconds_per_visit
from algorithms.planning.survey import least_seconds
from algorithms.tuning.goal import CERTAINTY, rounding_of
from algorithms.tuning.grid import FEWEST_POINTS
from algorithms.updates.run import Run
from bounds.media.document import Document, Paragraph
from bounds.media.figures import LEGEND_BELOW, Axes, Figure, Panels, drawable, new_figure
from bounds.media.progress import progress_bar
from bounds.media.records import Key
from bounds.methods.recipe import read_schedule
from bounds.options import MapOptions
from bounds.questions.result import Answer, about_the_share, stepsizes_in_words
from bounds.questions.simulate import of_one_run
from bounds.settings import command
from bounds.study import Study

LONGEST_EXACT = 20  # seconds of one core
UNSTABLE = "#dddddd"


@dataclass(frozen=True, eq=False, repr=False)
class ErrorMap(Answer):
    """`error` and `stable` are [alpha, beta], or [alpha] without w. `best` is the best stable point.

    `method` is "exact" or "simulated". In a simulation a point is stable if its `runs` did not blow up, and
    `stderr` has their standard errors. The best point's error is exact, unless `confidence` is set: it then
    bounds the error of that share of the runs.
    """

    question = "map"
    found: moments.StepsizeMap = field(repr=False)
    method: str
    runs: int | None
    steps, alphas, betas = Key[int](), Key[Floats](), Key[Floats | None]()
    error, stable, best = Key[Floats](), Key[Bools](), Key[moments.MapPoint | None]()
    stderr, confidence = Key[Floats | None](), Key[float | None]()
    quantity = Key[str](lambda self: self.study.quantity.name)

    def document(self) -> Document:
        blocks = self.opening(stepsizes=False, radii=False)
        blocks += [Paragraph(each, "warning") for each in about_the_share(self.study, self.confidence)]
        if best := self.best:
            label, share = self.study.quantity.label, self.confidence
            has = f"the exact error {label} = {text(best.error)}"
            if share:
                has = f"{of_one_run(label)} ≤ {above(best.error)} in {share:.0%} of the runs"
                has += f", with {CERTAINTY:.0%} confidence"
            system = self.run.model.system
            if system and best.error <= rounding_of(system, self.quantity, 1e-12) ** 2:
                has = "an error at the level of float64's rounding"
            sentence = (
                f"After {counted(self.steps, 'step')} with {stepsizes_in_words(best.alpha, best.beta)}, "
                f"plain {self.run.model.title} has {has}."
            )
            blocks.append(Paragraph(sentence, "good", "Best point found:"))
        axes = {"alpha": self.alphas} | ({} if self.betas is None else {"beta": self.betas})
        ranges = " and ".join(
            f"{name} from {text(at[0], 2)} to {text(at[-1], 2)}" for name, at in axes.items()
        )
        calm = "are stable in mean square. Nothing was simulated, so --runs and --seed play no part"
        if self.runs:
            calm = f"did not blow up in {counted(self.runs, 'simulated run')}, whose means the map shows"
        elif not {"runs", "seed"} & self.study.settings.chosen().keys():
            calm = "are stable in mean square"
        grid = f"The grid has {ranges}. Of its {self.stable.size} points, {self.stable.sum()} {calm}."
        return [*blocks, Paragraph(grid), *self.closing()]

    def figure(self, ax: Panels = None) -> Figure:
        from matplotlib.patches import Patch

        how = f"mean of {counted(self.runs, 'run')}" if self.runs else "exact"
        drawing, (axes,) = new_figure(
            f"Plain {self.title}, after {counted(self.steps, 'step')} ({how})",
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
            share = self.confidence
            value = (
                f"{share:.0%} of runs ≤ {above(best.error, 3)}" if share else f"error {text(best.error, 3)}"
            )
            label = f"best: {_letters(best.alpha, best.beta)}, {value}"
            axes.plot(
                best.alpha, best.beta or best.error, "*", mfc="#E69F00", mec="black", ms=15, label=label
            )
        unstable = Patch(color=UNSTABLE, label="blew up" if self.runs else "unstable in mean square")
        axes.legend(handles=[*axes.get_legend_handles_labels()[0], unstable], **LEGEND_BELOW)
        return drawing


@command
def stepsize_map(problem: Any, **options: Unpack[MapOptions]) -> ErrorMap:
    """Map the error at the horizon over constant stepsizes: exactly if that is quick, and else by simulation.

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
    run, sampling = study.run(), study.sampling
    shared: dict[str, Any] = {"quantity": study.quantity.name, "average_from": run.average_from}
    with progress_bar("map") as progress:
        shared |= {"around": run.schedule.first, "progress": progress}
        if _is_best_done_exactly(run, sampling.runs):
            exact = moments.stepsize_map(run.model, run.steps, jobs=sampling.jobs, **shared)
            return ErrorMap(study, run, exact, "exact", None)
        found = planning.simulated_map(run.model, run.steps, **asdict(sampling), **shared)
    return ErrorMap(study, run, found, "simulated", sampling.runs)


def _is_best_done_exactly(run: Run, runs: int) -> bool:
    if not run.model.is_linear:
        return False
    size = Size.of(run.system, run.average_from is not None)
    seconds = FEWEST_POINTS**run.system.blocks * seconds_per_visit(size, run.steps)
    return seconds <= LONGEST_EXACT or seconds <= least_seconds(run.model, run.steps, runs)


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
