"""The constants as one table for each section, and as a figure of their sizes."""

from typing import TYPE_CHECKING

from algorithms.base.numbers import constant_text, text
from bounds.analysis.statements import latex
from bounds.core.constant import Constant
from bounds.media.document import Document, Heading, Math, Notation, Paragraph, Table
from bounds.questions.bound import NO_GUARANTEE
from bounds.questions.constants import Approximation, Constants
from bounds.questions.request import Panels
from bounds.show.views.common import by_reason, caveat, closing, number, opening, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DIGITS = 6
WEIGHTS_SHOWN = 12


def document(result: Constants) -> Document:
    blocks = [*opening(result), *caveat(result), *tables(result)]
    if result.approximation:
        blocks += [Heading("The solution"), solution(result.approximation)]
    return blocks + closing(result)


def tables(result: Constants, typeset: bool = False) -> Document:
    """One table for each section. Typeset, it has the formulas and the sources too."""
    blocks: Document = []
    if result.edition == "printed":
        blocks.append(Paragraph(NO_GUARANTEE, "warning", "Printed edition."))
    elif result.printed:
        blocks.append(
            Paragraph("The paper's printed value, which is no guarantee, is shown where it differs.", "quiet")
        )
    level = 3 if typeset else 2  # the report puts them under a heading of its own
    for section in result.study.method.paper.sheet.sections:
        constants = [each for each in section.constants if each.name in result.constants]
        if constants:
            blocks += [Heading(section.title, level), _table(result, constants, typeset)]
    return blocks + by_reason("Without a value here", result.unavailable, level)


def _table(result: Constants, constants: list[Constant], typeset: bool) -> Table:
    edition = result.study.method.edition
    differs = any(each.name in result.printed for each in constants)
    columns = [("", "k"), ((result.edition or "value").capitalize(), "r")]
    if differs:
        columns.append(("Printed", "r"))
    columns.append(("", "l"))
    if typeset:
        has_formulas = any(each.formula(edition) is not None for each in constants)
        columns += [("Formula" if has_formulas else "", "l"), ("Source", "l")]
    rows = []
    for each in constants:
        name = Math(each.name, (latex(each),)) if typeset else each.name
        row = [name, constant_text(result.constants[each.name], DIGITS)]
        if differs:
            row.append(number(result.printed[each.name], DIGITS) if each.name in result.printed else "")
        row.append(Notation(each.definition.meaning))
        if typeset:
            formula, source = each.formula(edition), str(each.definition.source_in(edition))
            row += ["" if formula is None else Math(str(formula), (latex(formula),)), source]
        rows.append(row)
    names, aligns = zip(*columns, strict=True)
    return Table(names, "".join(aligns), rows)


def solution(found: Approximation) -> Paragraph:
    weights = [text(each, DIGITS) for each in found.theta_star[:WEIGHTS_SHOWN]]
    if len(found.theta_star) > WEIGHTS_SHOWN:
        weights.append(f"and {len(found.theta_star) - WEIGHTS_SHOWN} more")
    true = (
        "has no finite true value"
        if found.start_value is None
        else f"is truly {text(found.start_value, DIGITS)}"
    )
    return Paragraph(
        f"θ* = ({', '.join(weights)}). The target policy's value at the start {true}, and θ* gives "
        f"{text(found.start_approximation, DIGITS)}."
    )


def figure(result: Constants, ax: Panels = None) -> "Figure":
    from bounds.media.figures import COLOURS, LEGEND_ABOVE, decades, exponent, new_figure

    sheet = result.study.method.paper.sheet
    names = [name for name, value in result.constants.items() if value and sheet[name].formula() is not None]
    drawing, (axes,) = new_figure(f"Constants for {title_of(result)}", height=1.6 + 0.22 * len(names), ax=ax)
    for edition, values, marker in (
        (result.edition or "theorem", result.constants, "o"),
        ("printed", result.printed, "x"),
    ):
        points = [(exponent(abs(value)), row) for row, value in enumerate(map(values.get, names)) if value]
        if points:
            label = {"printed": "printed (no guarantee)", "theorem": "value"}.get(edition, edition)
            axes.plot(*zip(*points, strict=True), marker, color=COLOURS[edition], label=label)
    axes.set_yticks(range(len(names)), [f"${latex(sheet[name])}$" for name in names])
    axes.set(xlabel="absolute value", ylim=(len(names), -1))
    decades(axes)
    if result.edition:
        axes.legend(**LEGEND_ABOVE)
    return drawing
