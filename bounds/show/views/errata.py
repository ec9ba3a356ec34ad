"""The errata as a list, one in full, or the page of the manual."""

from itertools import groupby

from bounds.core.erratum import Counterexample, Discrepancy, Status, steady_text
from bounds.media.document import Bullets, Code, Document, Heading, Paragraph, Table, Tone
from bounds.questions.errata import Errata, Report
from bounds.show.views.explain import labelled

TONES: dict[Status, Tone] = {Status.UNSAFE: "bad", Status.UNPROVED: "warning", Status.UNSTATED: "warning"}
EXAMPLES = {
    Status.UNSAFE: "Counterexample.",
    Status.UNPROVED: "Counterexample to an inferred step.",
    Status.UNSTATED: "Without the hypothesis.",
}
FROM_ZERO = "An iterate starts at zero unless its setting says otherwise."
SYMBOLS = (
    "`tdbounds explain NAME` defines each constant. Where the stepsizes decay, α and β in a formula are the "
    "first ones, c_α and c_β."
)
LEFT_OUT = (
    "Slips that change no number, such as a wrong index, a missing expectation sign or an unbalanced "
    "bracket, are left out."
)


def document(result: Errata) -> Document:
    if not result.errata:
        return [Paragraph("This paper is shown as published, and no errata are kept for it.")]
    if result.key:
        [report] = result.errata
        proofs = Paragraph(f"The proofs of the repairs are in {report.proofs}. {SYMBOLS}", "quiet")
        return [*_in_full(report), proofs, Heading("How far to trust this", 3), Bullets(result.caveats)]
    blocks: Document = [Heading("Errata", 1), Bullets(result.caveats)]
    for reports in _by_paper(result):
        blocks += _paper(reports[0])
        for status, group in groupby(reports, lambda report: report.status):
            blocks.append(_status(status))
            if status is Status.UNSAFE:
                blocks += [block for report in group for block in _in_brief(report)]
            else:
                blocks.append(Table(["Key", ""], "kl", [[each.key, _located(each)] for each in group]))
    return [*blocks, Paragraph(f"`tdbounds errata KEY` shows one in full. {FROM_ZERO} {LEFT_OUT}", "quiet")]


def page(result: Errata) -> Document:
    """docs/errata.md."""
    blocks: Document = [
        Heading("Errata", 1),
        Paragraph(
            "Where the two papers have a slip, leave a hypothesis unstated or give more away than they must, "
            f"and what the corrected and sharp editions use instead. {LEFT_OUT}"
        ),
        Bullets(result.caveats),
        Table(["Status", "Meaning"], "kl", [[status, status.meaning] for status in Status]),
        Paragraph(
            "This page is generated from the objects that the command prints. Each counterexample is "
            "computed when asked for, and none is sampled: the claims come from the formulas shown, and the "
            f"true values from the algorithms' own updates or from sums taken term by term. {FROM_ZERO}"
        ),
        Paragraph(SYMBOLS),
        Code("tdbounds errata\ntdbounds errata missing-radius\ntdbounds errata --algorithm greedy-gq --json"),
    ]
    for reports in _by_paper(result):
        index = [[each.key, each.status, each.title, each.where] for each in reports]
        blocks += [*_paper(reports[0]), Table(["Key", "Status", "Erratum", "Where"], "kkll", index)]
        blocks += [block for report in reports for block in _in_full(report)]
    return blocks


def _by_paper(result: Errata) -> list[list[Report]]:
    return [list(group) for _, group in groupby(result.errata, lambda report: report.algorithm)]


def _paper(report: Report) -> Document:
    source = f"The supplement of {report.paper.reference}. The proofs of the repairs are in {report.proofs}."
    return [Heading(report.paper.subject), Paragraph(source, "quiet")]


def _status(status: Status) -> Paragraph:
    return Paragraph(status.meaning, TONES.get(status, "plain"), f"{status.capitalize()}.")


def _located(report: Report) -> str:
    return f"{report.title} [{report.where}]"


def _in_brief(report: Report) -> Document:
    examples = [
        "\n".join([each.setting, *map(_sentence, each.comparisons), *filter(None, [each.remark])])
        for each in report.counterexamples
    ]
    return [Heading(f"{report.key}: {_located(report)}", 3), Bullets(examples), *_shown(report)]


def _shown(report: Report) -> Document:
    return [Paragraph(report.shows, lead="What this shows.")] if report.shows else []


def _in_full(report: Report) -> Document:
    is_wrong = report.status in (Status.UNSAFE, Status.UNPROVED)
    blocks: Document = [
        Heading(report.key, 3),
        Paragraph(f"{report.paper.authors}, {report.where}.", lead=f"{report.title}."),
        _status(report.status),
        Paragraph(report.printed, lead="Printed."),
        Paragraph(report.right, lead="Right." if is_wrong else "Here."),
    ]
    for formula in report.formulas:
        blocks += labelled(formula)
    blocks += [block for each in report.counterexamples for block in _counterexample(each, report.status)]
    return [*blocks, *_shown(report), Paragraph("; ".join(report.affects) + ".", lead="Affects.")]


def _counterexample(example: Counterexample, status: Status) -> Document:
    side = "claim" if status is Status.UNSAFE else "formula"  # elsewhere the paper makes no such claim
    rows = [[each.quantity, steady_text(each.true), *_claims(each)] for each in example.comparisons]
    return [
        Paragraph(example.setting, lead=EXAMPLES.get(status, "Example.")),
        Table(["Quantity", "True", f"Printed {side}", f"Corrected {side}"], "lrrr", rows),
        *([Paragraph(example.remark)] if example.remark else []),
    ]


def _sentence(comparison: Discrepancy) -> str:
    printed, corrected = _claims(comparison)
    claims = f"printed {printed}" + ("" if comparison.corrected is None else f", corrected {corrected}")
    return f"  {comparison.quantity}: true {steady_text(comparison.true)}, {claims}"


def _claims(comparison: Discrepancy) -> list[str]:
    return [
        "–" if claimed is None else f"{comparison.relation} {steady_text(claimed)}"
        for claimed in (comparison.printed, comparison.corrected)
    ]
