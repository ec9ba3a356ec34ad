"""The map of stepsizes as its best point, and as a heat map of the error."""

from typing import TYPE_CHECKING

import numpy as np

from algorithms.base.numbers import counted, text
from bounds.media.document import Document, Paragraph
from bounds.questions.request import Panels
from bounds.questions.result import stepsizes_in_words
from bounds.questions.stepsize_map import ErrorMap
from bounds.show.views.common import closing, opening, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNSTABLE = "#dddddd"


def document(result: ErrorMap) -> Document:
    axes = {"alpha": result.alphas, "beta": result.betas}
    ranges = [
        f"{name} from {text(axis[0], 2)} to {text(axis[-1], 2)}"
        for name, axis in axes.items()
        if axis is not None
    ]
    grid = (
        f"The grid has {' and '.join(ranges)}. Of its {result.stable.size} points, {result.stable.sum()} "
        + (
            f"did not blow up in a simulation of {counted(result.runs, 'run')}. "
            "All saw the same transitions, and the best point's error is from fresh ones."
            if result.runs
            else "are stable in mean square. The errors are exact."
        )
    )
    blocks: Document = [*opening(result, stepsizes=False, radii=False), Paragraph(grid)]
    if best := result.best:
        sentence = (
            f"With {stepsizes_in_words(best.alpha, best.beta)}, plain {result.run.model.title} has "
            f"{result.study.quantity.label} = {text(best.error)} after {counted(result.steps, 'step')}."
        )
        blocks.append(Paragraph(sentence, "good", "Best point:"))
    return blocks + closing(result)


def figure(result: ErrorMap, ax: Panels = None) -> "Figure":
    from matplotlib.patches import Patch

    from bounds.media.figures import LEGEND_BELOW, new_figure

    drawing, (axes,) = new_figure(
        f"Plain {title_of(result)}, after {counted(result.steps, 'step')} ({result.method})",
        height=5.6,
        ax=ax,
    )
    error = np.ma.masked_where(~result.stable | ~np.isfinite(result.error), result.error)
    alpha, beta = result.settings["alpha"], result.settings["beta"]
    if result.betas is None:
        _draw_line(axes, result, error)
        axes.axvline(alpha, color="black", ls=":", lw=1, label=f"given: {_letters(alpha, beta)}")
    else:
        _draw_heat(axes, result, result.betas, error.T)
        axes.plot(alpha, beta, "o", mfc="white", mec="black", ms=8, label=f"given: {_letters(alpha, beta)}")
    if best := result.best:
        label = f"best: {_letters(best.alpha, best.beta)}, error {text(best.error, 3)}"
        axes.plot(best.alpha, best.beta or best.error, "*", mfc="#E69F00", mec="black", ms=15, label=label)
    unstable = Patch(color=UNSTABLE, label="blew up" if result.runs else "unstable in mean square")
    axes.legend(handles=[*axes.get_legend_handles_labels()[0], unstable], **LEGEND_BELOW)
    return drawing


def _draw_line(axes: "Axes", result: ErrorMap, error: np.ma.MaskedArray) -> None:
    from bounds.media.figures import drawable

    edges = _edges(result.alphas)
    for cell in np.flatnonzero(~result.stable):
        axes.axvspan(edges[cell], edges[cell + 1], color=UNSTABLE, lw=0)
    axes.plot(result.alphas, drawable(error.filled(0)), "o-", ms=3)
    axes.set(xscale="log", xlabel=r"stepsize $\alpha$", ylabel=f"${result.study.quantity.latex}$")
    axes.set(xlim=edges[[0, -1]], yscale="log" if error.filled(0).any() else "linear")


def _draw_heat(axes: "Axes", result: ErrorMap, betas: np.ndarray, error: np.ma.MaskedArray) -> None:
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
