"""What a constant or a theorem means, with its formulas, inputs and errata."""

from dataclasses import replace
from typing import TYPE_CHECKING

from algorithms.base.errors import InputError
from bounds.analysis.statements import Statement, glosses_of
from bounds.calculator.names import constants_of
from bounds.core.constant import Constant
from bounds.core.notation import letter
from bounds.core.theorem import Theorem
from bounds.media.document import Bullets, Code, Document, Heading, Math, Paragraph, Table
from bounds.questions.explain import Entry, Explanation
from bounds.questions.request import Panels
from bounds.show.views.derivation import draw, tree_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def document(result: Explanation) -> Document:
    blocks: Document = []
    for entry in result.entries:
        blocks += [Heading(f"{entry.name}, for {entry.record.subject}", 3), *definition(entry)]
        for name, formulas in entry.defines.items():
            meaning = next(each.definition.meaning for each in entry.subject.defines if each.name == name)  # type: ignore[union-attr]
            blocks.append(Paragraph(meaning, lead=f"{name}."))
            blocks += [block for each in formulas for block in labelled(_credited(each, entry))]
        if entry.tree:
            edition = f", in the {result.edition} edition" if entry.record.has_editions else ""
            blocks += [Paragraph("", lead=f"Derivation{edition}"), Code(tree_text(entry.tree))]
        elif entry.inputs:
            letters = {each.name: letter(each) for each in constants_of(entry.record)}
            rows = [[name, letters.get(name, ""), meaning] for name, meaning in entry.inputs.items()]
            blocks.append(Table(["Input", "", ""], "kkl", rows))
        if entry.errata:
            links = [
                f"{each.title} ({each.where}): `tdbounds errata {each.key}`" for each in entry.linked_errata
            ]
            blocks += [Paragraph("", lead="Errata"), Bullets(links)]
    blocks += [Paragraph(each, "warning") for each in result.warnings]
    if result.proof:
        blocks.append(Paragraph(result.proof, "quiet"))
    return blocks


def labelled(formula: Statement) -> Document:
    label = f"{formula.label[0].upper()}{formula.label[1:]}:"
    if formula.latex:
        return [Paragraph(label, "quiet"), Math(formula.text, formula.lines)]
    return [Paragraph(f"{label} {formula.text}", "quiet")]


def definition(entry: Entry) -> Document:
    blocks: Document = [Paragraph(f"{entry.meaning} {entry.credit}")]
    if entry.assumptions:
        blocks.append(Paragraph(f"It needs {'; '.join(entry.assumptions)}."))
    if not entry.formulas and isinstance(entry.subject, Constant):
        blocks.append(Paragraph("It has no formula: it is given, or measured on the problem.", "quiet"))
    for formula in entry.formulas:
        blocks += labelled(_credited(formula, entry))
    if glosses := glosses_of(entry.subject):
        blocks.append(Paragraph(f"Here {'; '.join(glosses)}.", "quiet"))
    return blocks


def _credited(formula: Statement, entry: Entry) -> Statement:
    """With its credit, where the entry's own does not cover it."""
    is_news = formula.credit and formula.credit not in entry.credit and not isinstance(entry.subject, Theorem)
    return replace(formula, label=f"{formula.label}, {formula.credit}") if is_news else formula


def figure(result: Explanation, ax: Panels = None) -> "Figure":
    entry = result.entries[0]
    if len(result.graph) < 2:
        reason = result.caveat if not result.graph and result.caveat else "It is not derived from anything."
        raise InputError(f"{entry.name} has no figure. {reason}")
    edition = f", in the {result.edition} edition" if entry.record.has_editions else ""
    return draw(result.graph, f"{entry.name}, for {entry.record.subject}{edition}", ax)
