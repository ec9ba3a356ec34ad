from bounds.questions.explain import Entry, Explanation
from bounds.show.document import Bullets, Document, Heading, Math, Paragraph, Table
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
        label = f"{formula.label[0].upper()}{formula.label[1:]}:"
        if formula.latex:
            blocks += [Paragraph(label, "quiet"), Math(formula.text, formula.lines)]
        else:
            blocks.append(Paragraph(f"{label} {formula.text}", "quiet"))
    if glosses := glosses_of(entry.subject):
        blocks.append(Paragraph(f"Here {'; '.join(glosses)}.", "quiet"))
    return blocks
