"""The audit as tables of claims and witnesses, and as a figure of attained over claimed."""

import math
from typing import TYPE_CHECKING

from algorithms.base.numbers import text
from bounds.analysis.lemma import FoundBy, Witness
from bounds.analysis.statements import latex
from bounds.media.document import Bullets, Document, Heading, Paragraph, Table
from bounds.questions.audit import Audit, LemmaFinding, PathFinding
from bounds.questions.request import Panels
from bounds.show.views.common import by_reason, caveat, closing, number, opening, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ENTRIES_SHOWN = 3  # of a vector; a longer one is shown by its length
METHODS = {FoundBy.EXACT: "exact maximum", FoundBy.SEARCH: "found by search"}
LEGEND = (
    "Ratio is attained over claimed. An exact value is the maximum over all transitions and both balls. A "
    "search gives a value that is attained, perhaps not the largest: it can refute a claim, and cannot "
    "prove one."
)


def document(result: Audit) -> Document:
    return [*opening(result), *caveat(result), *findings(result, level=2), *closing(result)]


def findings(result: Audit, level: int = 3) -> Document:
    """The verdict and the tables, under headings of this level."""
    if result.holds is None:
        authors = result.study.method.paper.authors
        return [Paragraph(f"There is nothing to audit: no lemmas of {authors} are kept here.")]
    rows = [
        [
            each.name,
            each.quantity,
            text(each.claimed),
            text(each.attained),
            number(each.ratio, 3),
            each.method + ("" if each.holds else " FAILS"),
        ]
        for each in result.lemmas
    ]
    legend = LEGEND
    if result.feature_scale != 1:
        legend += f" Values belong to the features divided by {text(result.feature_scale)}."
    return [
        *_verdict(result),
        Heading("Lemmas", level),
        Table(["", "Bounds", "Claimed", "Attained", "Ratio", "Method"], "klrrrk", rows),
        Paragraph(legend, "quiet"),
        *_blurred(result),
        Heading("Where each value is attained", level),
        Table(
            ["", "Transition or state", "Iterate"],
            "kll",
            [
                [each.name, _place(each.witness), _iterate(each.witness)]
                for each in result.lemmas
                if each.attained
            ],
        ),
        Paragraph(_about_witnesses(result), "quiet"),
        Heading("One-step inequalities, along simulated paths", level),
        Bullets([_along_paths(each) for each in result.paths]),
        *by_reason("Left out", result.unavailable, level),
    ]


def figure(result: Audit, ax: Panels = None) -> "Figure":
    from bounds.media.figures import COLOURS, LEGEND_ABOVE, decades, exponent, new_figure

    lemmas, sheet = result.lemmas, result.study.method.paper.sheet
    title = f"Audit of {title_of(result)}" + (f", {result.edition} edition" if result.edition else "")
    drawing, (axes,) = new_figure(title, height=1.8 + 0.22 * len(lemmas), ax=ax)
    axes.axvline(0, color=COLOURS["trivial"], linewidth=1)
    for row, each in enumerate(lemmas):
        colour = COLOURS["simulated" if each.holds else "corrected"]
        if not each.ratio:
            note = f"  attains {text(each.attained)} of {text(each.claimed)}  "
            axes.text(0, row, note, color=colour, ha="right", va="center", fontsize="small")
            continue
        face = colour if each.method is FoundBy.EXACT else "white"
        axes.plot([0, exponent(each.ratio)], [row, row], color=colour, linewidth=1, alpha=0.5)
        axes.plot(exponent(each.ratio), row, "o", color=colour, markerfacecolor=face)
    for method in sorted({each.method for each in lemmas}):
        face = COLOURS["simulated"] if method is FoundBy.EXACT else "white"
        axes.plot([], [], "o", color=COLOURS["simulated"], markerfacecolor=face, label=METHODS[method])
    if not all(each.holds for each in lemmas):
        axes.plot([], [], color=COLOURS["corrected"], label="claim fails")
    axes.set_yticks(range(len(lemmas)), [f"${latex(sheet[each.name])}$" for each in lemmas])
    axes.set(xlabel="attained / claimed", ylim=(len(lemmas), -1))
    decades(axes)
    if lemmas:
        axes.legend(**LEGEND_ABOVE)
    return drawing


def _verdict(result: Audit) -> Document:
    if result.holds:
        total, exact = len(result.lemmas), sum(each.method is FoundBy.EXACT for each in result.lemmas)
        counts = f"{exact} by an exact maximum and {total - exact} by search" if exact else "all by search"
        summary = f"{total} claims of the {result.edition} edition were checked: {counts}."
        if any(each.holds is None for each in result.paths):
            summary += " A one-step inequality could not be checked at these stepsizes."
        if result.edition == "printed":
            summary += " Other problems refute this edition: see `tdbounds errata`."
        return [Paragraph(summary, "good", "No violation found.")]
    failures = [_failure(each) for each in result.lemmas if not each.holds]
    failures += [
        f"The {each.name} step, {each.source}, fails on a path." for each in result.paths if each.violations
    ]
    summary = f"This problem refutes the {result.edition} edition."
    if result.edition == "printed":
        summary += " `tdbounds errata` gives the repairs."
    return [Paragraph(summary, "bad", "Violated."), Bullets(failures)]


def _failure(lemma: LemmaFinding) -> str:
    # Enough digits to tell the two apart.
    digits = next((n for n in range(4, 17) if text(lemma.attained, n) != text(lemma.claimed, n)), 17)
    return (
        f"{lemma.name}, {lemma.source}: {lemma.quantity} reaches {text(lemma.attained, digits)}, "
        f"against a claim of {text(lemma.claimed, digits)}."
    )


def _blurred(result: Audit) -> Document:
    blurred = [each for each in result.lemmas if each.holds and each.rounding > each.claimed / 1000]
    sizes = ", ".join(f"{each.name} ({text(each.rounding, 1)})" for each in blurred)
    warning = f"An excess below the rounding error would be missed for {sizes}."
    return [Paragraph(warning, "quiet")] if blurred else []


def _along_paths(finding: PathFinding) -> str:
    resolved = finding.steps - finding.unresolved
    if not finding.steps:
        outcome = "Not checked: every path leaves the balls at its first step."
    elif not resolved:
        outcome = "Not checked: float64 cannot resolve these steps."
    elif finding.holds:
        outcome = f"Holds at all {resolved:,} steps checked."
    else:
        outcome = f"FAILS at {finding.violations:,} of {resolved:,} steps."
    if finding.ratio is not None and math.isfinite(finding.ratio):
        outcome += f" Largest ratio of left side to right side: {text(finding.ratio, 3)}."
    return f"{finding.name.capitalize()}, {finding.source}. {outcome}\n{finding.statement}"


def _about_witnesses(result: Audit) -> str:
    other = any(each.witness.other_theta for each in result.lemmas)
    return (
        "Iterates are in your own coordinates. "
        + ("Where θ″ is given, z is w − w*(θ″). " if other else "")
        + "`tdbounds audit --json` has them in full, with the direction of each slope."
    )


def _place(witness: Witness) -> str:
    if witness.state is None:
        return witness.transition or ""
    return f"state {witness.state}" + ("" if witness.lag is None else f", t = {witness.lag:,}")


def _iterate(witness: Witness) -> str:
    named = (("θ", witness.theta), ("w", witness.w), ("θ″", witness.other_theta))
    return ", ".join(_vector(name, vector) for name, vector in named if vector is not None)


def _vector(name: str, vector: list[float]) -> str:
    if len(vector) > ENTRIES_SHOWN:
        return f"‖{name}‖ = {text(math.hypot(*vector), 3)}"
    entries = ", ".join(text(each, 3) for each in vector)
    return f"{name} = {entries}" if len(vector) == 1 else f"{name} = ({entries})"
