"""A simulation as a table of means and as a curve, with what happened at the balls' edges."""

import re
from typing import TYPE_CHECKING

from algorithms.base.numbers import counted, text
from algorithms.model.model import UNBOUNDED
from bounds.media.document import Document, Heading, Notation, Paragraph, Table
from bounds.questions.request import Panels
from bounds.questions.simulate import CONFIDENCE, Simulation
from bounds.show.views.common import caveat, closing, labels_of, opening, table_rows, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D


def document(result: Simulation) -> Document:
    labels = labels_of(result)
    columns = ["Steps", *(name for key in result.curves for name in (labels[key], "±"))]
    rows = [
        [
            text(result.steps[row]),
            *(
                cell
                for curve in result.curves.values()
                for cell in (
                    text(curve.mean[row]),
                    "–" if curve.stderr is None else text(curve.stderr[row], 2),
                )
            ),
        ]
        for row in table_rows(result.steps)
    ]
    method = (
        f"Means of {counted(result.runs, 'run')} of the {result.about} algorithm, and their standard errors. "
        f"They took {result.seconds:.2f} s."
    )
    return [
        *opening(result),
        Table(columns, "r" * len(columns), rows),
        Paragraph(method, "quiet"),
        *_quantiles(result),
        *remarks(result),
        *closing(result),
    ]


def _quantiles(result: Simulation) -> Document:
    if result.runs == 1 or not result.steps:
        return []
    curves = result.quantiles
    rows = [
        [text(result.steps[row]), *(text(curve[row]) for curve in curves.values())]
        for row in table_rows(result.steps)
    ]
    return [
        Heading(Notation(f"Quantiles of {of_one_run(result.study.quantity.label)} over the runs")),
        Table(["Steps", *(f"{share:.0%}" for share in curves)], "r" * (1 + len(curves)), rows),
    ]


def of_one_run(label: str) -> str:
    """A quantity's label or its LaTeX, without the expectation."""
    return re.sub(r"\bE ?(?=‖|\w+\()|\\mathbb\{E\}", "", label, count=1)


def remarks(result: Simulation) -> Document:
    """Divergence, and what happened at the edges of the balls."""
    blocks: Document = []
    if result.diverged_at is not None:
        overflow = f"A run's weights blew up at step {result.diverged_at:,}, so the curve ends before it."
        blocks.append(Paragraph(overflow, "bad", "Diverged."))
    if result.caveat:
        blocks += leaving(result)
    elif result.radii != UNBOUNDED:
        often = (
            f", on {text(100 * result.projected_step_share, 2)}% of all steps" if result.edge_share else ""
        )
        blocks.append(Paragraph(f"Projection acted in {_met_an_edge(result)}{often}."))
    return blocks


def leaving(result: Simulation) -> Document:
    most = f"q is at most {text(result.edge_bound, 2)}, with {CONFIDENCE:.0%} confidence"
    return caveat(result, f"Here {_met_an_edge(result)} left, so {most}.")


def _met_an_edge(result: Simulation) -> str:
    return f"{round(result.edge_share * result.runs)} of {counted(result.runs, 'run')}"


def figure(result: Simulation, ax: Panels = None) -> "Figure":
    from bounds.media.figures import COLOURS, against_steps, drawable, new_figure

    ending = "" if result.diverged_at is None else f": diverged at step {result.diverged_at:,}"
    drawing, (axes,) = new_figure(title_of(result) + ending, ax=ax)
    draw(axes, result)
    for share, label in ((0.05, "5% and 95% quantiles of the runs"), (0.95, None)) if result.runs > 1 else ():
        curve = drawable(result.quantile(share))
        axes.plot(drawable(result.steps), curve, ":", color=COLOURS["simulated"], lw=1, label=label)
    against_steps(axes, result.study.quantity.latex, max(result.steps, default=1))
    return drawing


def draw(axes: "Axes", result: Simulation, rung: str = "simulated") -> "Line2D":
    from bounds.media.figures import COLOURS, drawable

    steps, mean, colour = drawable(result.steps), drawable(result.mean), COLOURS[rung]
    band = "" if result.stderr is None else ", ± 2 standard errors"
    (line,) = axes.plot(
        steps, mean, color=colour, lw=2, label=f"mean of {counted(result.runs, f'{result.about} run')}{band}"
    )
    if result.stderr is not None:
        low = (mean - 2 * result.stderr).clip(min=mean / 10)
        axes.fill_between(steps, low, mean + 2 * result.stderr, color=colour, alpha=0.2, lw=0)
    return line
