"""What a constant or a theorem means, with its formulas, inputs and errata."""

from bounds.questions.explain import Entry, Explanation
from bounds.show.document import Bullets, Document, Heading, Paragraph, Table
from bounds.show.views.common import labelled
from bounds.statements import glosses_of


def document(result: Explanation) -> Document:
    blocks: Document = []
    for entry in result.entries:
        blocks += [Heading(f"{entry.name}, for {entry.paper.title}", 3), *definition(entry)]
        if entry.inputs:
            blocks.append(Table(["Input", ""], "kl", list(entry.inputs.items())))
        if entry.errata:
            links = [
                f"{each.title} ({each.where}): `tdbounds errata {each.key}`" for each in entry.linked_errata
            ]
            blocks += [Paragraph("", lead="Errata"), Bullets(links)]
    return blocks


def definition(entry: Entry) -> Document:
    blocks: Document = [Paragraph(f"{entry.meaning} Source: {entry.paper.authors}, {entry.source}.")]
    if entry.assumptions:
        blocks.append(Paragraph(f"It needs {'; '.join(entry.assumptions)}."))
    if not entry.formulas:
        blocks.append(Paragraph("It has no formula: it is given, or measured on the problem.", "quiet"))
    for formula in entry.formulas:
        blocks += labelled(formula)
    if glosses := glosses_of(entry.subject):
        blocks.append(Paragraph(f"Here {'; '.join(glosses)}.", "quiet"))
    return blocks
