"""The exact error as a table and as curves, with its stability and limit."""

from typing import TYPE_CHECKING

import numpy as np

from algorithms.base.numbers import text
from bounds.media.document import Document, Paragraph, Table
from bounds.questions.exact import Exact
from bounds.questions.request import Panels
from bounds.show.views.common import closing, labels_of, opening, table_rows, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def document(result: Exact) -> Document:
    labels = labels_of(result)
    curves = {
        labels["error"]: result.curves["error"],
        "Squared bias": result.squared_bias,
        "Variance": result.variance,
    }
    other = "tracking" if result.quantity == "error" else result.quantity
    if other in result.curves:
        curves[labels[other]] = result.curves[other]
    rows = [
        [text(result.steps[row]), *(text(curve[row], 6) for curve in curves.values())]
        for row in table_rows(result.steps)
    ]
    return [
        *opening(result),
        Table(["Steps", *curves], "r" * (1 + len(curves)), rows),
        Paragraph(
            f"These are exact, and are those of plain {result.run.model.title}, which does not project.",
            "quiet",
        ),
        *remarks(result),
        *closing(result),
    ]


def remarks(result: Exact) -> Document:
    blocks: Document = []
    if result.limit is not None:
        limit = f"The limit of {result.study.quantity.label} is {text(result.limit, 6)}."
        blocks.append(Paragraph(limit, "good", "Stable in mean square."))
    elif result.stable is False:
        blocks.append(
            Paragraph(
                f"With these stepsizes the error of plain {result.run.model.title} has no limit.",
                "bad",
                "Unstable in mean square.",
            )
        )
    return blocks + [Paragraph(note) for note in result.notes]


def figure(result: Exact, ax: Panels = None) -> "Figure":
    from bounds.media.figures import COLOURS, against_steps, drawable, new_figure

    drawing, (axes,) = new_figure(
        f"Exact error of plain {title_of(result)}" + (": unstable" if result.stable is False else ""), ax=ax
    )
    steps, mean = drawable(result.steps), drawable(result.mean)
    axes.plot(steps, mean, color=COLOURS["exact"], lw=2, label="exact")
    if result.quantity == "error":
        for label, curve in (
            ("squared bias", result.squared_bias),
            ("variance", result.variance),
            ("tracking error", result.tracking),
        ):
            if curve is None:
                continue
            visible = np.where(curve > 1e-6 * result.mean, curve, 0)  # or it would flatten the rest
            axes.plot(steps, drawable(visible), "--", label=label)
    if result.limit:
        axes.axhline(result.limit, color=COLOURS["trivial"], ls=":", label="limit")
    against_steps(axes, result.study.quantity.latex, max(result.steps, default=1))
    return drawing
