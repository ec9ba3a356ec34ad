"""The map of stepsizes as its best point, and as a heat map of the error."""

from typing import TYPE_CHECKING

import numpy as np

from bounds.core.numbers import counted, text
from bounds.questions.stepsize_map import StepsizeMap
from bounds.show.document import Document, Paragraph
from bounds.show.views.common import closing, opening, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def document(result: StepsizeMap) -> Document:
    grid = (
        f"The grid has alpha from {text(result.alphas[0], 2)} to {text(result.alphas[-1], 2)} and beta from "
        f"{text(result.betas[0], 2)} to {text(result.betas[-1], 2)}. Of its {result.stable.size} points, "
        f"{result.stable.sum()} are stable in mean square."
    )
    blocks: Document = [*opening(result, stepsizes=False, radii=False), Paragraph(grid)]
    if best := result.best:
        sentence = (
            f"alpha = {text(best.alpha, 3)} and beta = {text(best.beta, 3)} give plain TDC an error of "
            f"{text(best.error)} after {counted(result.steps, 'step')}."
        )
        blocks.append(Paragraph(sentence, "good", "Best point:"))
    return blocks + closing(result)


def figure(result: StepsizeMap) -> "Figure":
    from matplotlib.colors import LogNorm
    from matplotlib.patches import Patch

    from bounds.show.figures import LEGEND_BELOW, new_figure

    drawing, (axes,) = new_figure(
        f"Plain {title_of(result)}, after {counted(result.steps, 'step')}", height=5.6
    )
    error = np.ma.masked_where(~result.stable | ~np.isfinite(result.error), result.error).T
    positive = error.compressed()[error.compressed() > 0]
    low, high = (positive.min(), np.quantile(positive, 0.95)) if positive.size else (0.1, 1)
    edges = [_edges(result.alphas), _edges(result.betas)]
    mesh = axes.pcolormesh(
        *edges, np.ma.maximum(error, low), norm=LogNorm(low, max(high, 2 * low)), cmap="viridis"
    )
    drawing.colorbar(mesh, label=f"${result.study.quantity.latex}$", extend="max")
    axes.set(
        xscale="log",
        yscale="log",
        xlabel=r"slow stepsize $\alpha$",
        ylabel=r"fast stepsize $\beta$",
        facecolor="#dddddd",
    )
    axes.grid(False)
    alpha, beta = result.study.stepsizes
    axes.plot(
        alpha,
        beta,
        "o",
        mfc="white",
        mec="black",
        ms=8,
        label=f"given: α = {text(alpha, 3)}, β = {text(beta, 3)}",
    )
    if best := result.best:
        label = f"best: α = {text(best.alpha, 3)}, β = {text(best.beta, 3)}, error {text(best.error, 3)}"
        axes.plot(best.alpha, best.beta, "*", mfc="#E69F00", mec="black", ms=15, label=label)
    unstable = Patch(color="#dddddd", label="unstable in mean square")
    axes.legend(handles=[*axes.get_legend_handles_labels()[0], unstable], **LEGEND_BELOW)
    return drawing


def _edges(centres: np.ndarray) -> np.ndarray:
    half_step = np.sqrt(centres[1] / centres[0])
    return np.append(centres / half_step, centres[-1] * half_step)
