"""A certificate as what it proves, and as its bound over the exact error."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from algorithms.base.arrays import Floats
from algorithms.base.numbers import text
from algorithms.certificate.guarantee import rounded_up
from bounds.media.document import Document, Notation, Paragraph, Table
from bounds.questions.certify import Certified
from bounds.questions.request import Panels
from bounds.show.views.common import closing, number, opening, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D


def document(result: Certified) -> Document:
    rows = [
        ("Proved bound", result.bound, "with projection"),
        ("Exact error", result.exact, "without projection"),
        ("Starting error", result.starting_error, "before the first step"),
        ("Radius for θ", result.r_theta, ""),
        ("Radius for w", result.r_w, ""),
        ("Exit probability", result.exit_probability, "at most this share of runs is ever projected"),
        ("Order p", result.p, "moments up to order 2p are controlled"),
    ]
    table = [
        [name, number(rounded_up(value, 4) if name in ("Proved bound", "Exit probability") else value), note]
        for name, value, note in rows
        if value is not None and value < float("inf")
    ]
    return [
        *opening(result),
        lead(result),
        Table(["", "", ""], "krl", table),
        *([Paragraph(result.credit, "quiet")] if result.credit else []),
        *closing(result),
    ]


def lead(result: Certified) -> Paragraph:
    if result.bound is None:
        return Paragraph(result.reason, "warning", "Not certified.")
    more = " The bound is not below the starting error." if result.bound >= result.starting_error else ""
    return Paragraph(Notation(result.reason + more), "good", "Proved.")


def figure(result: Certified, ax: Panels = None) -> "Figure":
    from bounds.media.figures import COLOURS, against_steps, new_figure

    drawing, (axes,) = new_figure(
        f"{title_of(result)}: {'certified' if result.certified else 'not certified'}", ax=ax
    )
    draw(axes, result)
    draw_exact(axes, result.steps, result.exact_curve, result.run.model.title)
    if result.starting_error:
        axes.axhline(result.starting_error, color=COLOURS["start"], ls="-.", lw=1, label="starting error")
    against_steps(axes, result.study.quantity.latex, result.run.steps)
    return drawing


def draw(axes: "Axes", result: Certified) -> list["Line2D"]:
    from bounds.media.figures import COLOURS, drawable

    if result.curve is None:
        return []
    label = f"certified bound, with radius {text(result.r_theta)} for θ"
    steps, curve = drawable(result.steps), drawable(result.curve)
    return axes.plot(steps, curve, color=COLOURS["certified"], lw=5, alpha=0.45, label=label)


def draw_exact(axes: "Axes", steps: Sequence[int], curve: Floats, algorithm: str) -> list["Line2D"]:
    """Thin and dashed, so that the certified bound shows around it."""
    from bounds.media.figures import COLOURS, drawable

    style: dict[str, Any] = {"color": COLOURS["exact"], "lw": 1, "ls": (0, (4, 2))}
    return axes.plot(drawable(steps), drawable(curve), label=f"exact, plain {algorithm}", **style)
