"""A bound as its verdict, terms and assumptions, and as curves against the steps."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from algorithms.base.numbers import Number, precise, text
from bounds.media.document import Document, Heading, Notation, Paragraph, Table, Tone
from bounds.methods.theorem import TheoremBound
from bounds.questions.bound import Bound, Verdict
from bounds.questions.request import Panels
from bounds.show.views.common import caveat, closing, number, opening, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bounds.media.figures import Upper

TONES: dict[Verdict, Tone] = {
    Verdict.INFORMATIVE: "good",
    Verdict.VACUOUS: "warning",
    Verdict.NOT_APPLICABLE: "warning",
    Verdict.VIOLATED: "bad",
}


def document(result: Bound) -> Document:
    return [
        *opening(result),
        verdict(result.verdict, result.reason),
        *credit(result.credit),
        *caveat(result, "`check` estimates q."),
        *terms(result),
        *assumptions(result),
        *closing(result),
    ]


def verdict(word: Verdict, reason: str) -> Paragraph:
    # Only the reason for no bound can name a user's states.
    sentence = reason if word == Verdict.NOT_APPLICABLE else Notation(reason)
    return Paragraph(sentence, TONES[word], f"Verdict: {word}.")


def credit(sentences: str | None) -> Document:
    return [Paragraph(sentences, "quiet")] if sentences else []


def terms(result: Bound) -> Document:
    if not result.claim or not result.terms:
        return []
    whole = result.bound if result.bound and min(result.terms.values()) >= 0 else None
    rows = [
        [name, text(value), f"{float(precise(value) / whole):.1%}" if whole else ""]
        for name, value in result.terms.items()
    ]
    beside = {"bound": result.bound, "trivial bound": result.trivial, "starting error": result.starting_error}
    rows += [
        [name, number(value), ""] for name, value in beside.items() if value is not None or name == "bound"
    ]
    blocks: Document = [
        Heading(f"{result.study.method.name}: {result.claim.source}"),
        Table(["Term", "Value", "Share"], "krr", rows),
    ]
    if result.related:
        sheet = result.study.method.paper.sheet
        related = [
            [text(value), Notation(sheet[name].definition.meaning)] for name, value in result.related.items()
        ]
        blocks.append(Table(["", ""], "rl", related))
    return blocks


def assumptions(result: Bound) -> Document:
    rows = [
        ["yes" if each.holds else "NO", Notation(each.statement), each.witness.removesuffix(".")]
        for each in result.assumptions
    ]
    return (
        [Heading("Assumptions"), Table(["Holds", "The theorem needs", "Here"], "kll", rows)] if rows else []
    )


def figure(result: Bound, ax: Panels = None) -> "Figure":
    from bounds.media.figures import against_steps, drawable, new_figure

    drawing, (axes,) = new_figure(f"{title_of(result)}: {result.verdict}", ax=ax)
    draw(axes, result)
    if len(result.terms) > 1 and result.bound:
        for name, curve in result.terms_along.items():
            sizes = drawable(curve)
            negligible = sizes < min(result.bound, result.trivial or result.starting_error or math.inf) * 1e-4
            sizes[negligible] = math.nan  # or it would flatten the rest
            axes.plot(drawable(result.marks), sizes, ":", label=name)
    against_steps(axes, result.study.quantity.latex, result.steps)
    return drawing


def draw_curve(
    axes: "Axes", steps: Sequence[int], curve: Sequence[Number | None], method: TheoremBound
) -> list["Upper"]:
    from bounds.media.figures import COLOURS, Upper, drawable

    known = [(count, value) for count, value in zip(steps, curve, strict=True) if value is not None]
    if not known:
        return []
    label = method.name + ("" if method.is_guarantee else " (no guarantee)")
    counts, values = zip(*known, strict=True)
    shape = "o" if method.theorem.own_schedule or len(known) == 1 else "-"
    colour = COLOURS[method.edition]
    (line,) = axes.plot(drawable(counts), drawable(values), shape, color=colour, lw=2, label=label)
    return [Upper(label, line, values[-1])]


def draw(axes: "Axes", result: Bound) -> list["Upper"]:
    """The theorem's bound and the trivial one, which it returns, and the starting error."""
    from bounds.media.figures import COLOURS, Upper, drawable

    bounds = draw_curve(axes, result.marks, result.along, result.study.method)
    ends = [1.0, float(max(result.steps, 10))]
    if result.trivial:
        level = drawable([result.trivial] * 2)
        (line,) = axes.plot(ends, level, "--", color=COLOURS["trivial"], label="trivial bound")
        bounds.append(Upper("trivial bound", line, result.trivial))
    if result.starting_error:
        level = drawable([result.starting_error] * 2)
        axes.plot(ends, level, "-.", color=COLOURS["start"], lw=1, label="starting error")
    return bounds
