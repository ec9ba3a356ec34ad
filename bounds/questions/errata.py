"""The papers' slips and unstated hypotheses, what is used instead, and the counterexamples, computed."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from algorithms.base.errors import InputError
from bounds.analysis.paper import Paper
from bounds.analysis.statements import Statement, statements_of
from bounds.core.editions import MODEL_WRITTEN, Edition
from bounds.core.erratum import Counterexample, Discrepancy, Erratum, Status, steady_text
from bounds.core.theorem import Theorem
from bounds.media.document import Bullets, Code, Document, Heading, Paragraph, Table, Tone
from bounds.media.records import Key
from bounds.methods.registry import papers
from bounds.questions.explain import labelled
from bounds.questions.result import Typeset
from bounds.settings import did_you_mean

CAVEATS = (
    "The papers' rates stand, given the hypotheses made explicit here. For Greedy-GQ that is the rate of an "
    "average in which the steps after a run leaves a ball count as zero.",
    "These errata matter once a bound is evaluated as a number. A counterexample breaks the statement that "
    "it names, and seldom the theorem built on it.",
    f"Each repair is this project's, and not the authors'. {MODEL_WRITTEN}",
    "Only the supplements were read, so a main text may state a hypothesis that is missed here. Some of the "
    "Greedy-GQ slips may be faults of the copy that was read.",
)
IN_FULL = "`tdbounds errata KEY` shows one in full."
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


@dataclass(frozen=True, eq=False)
class Report:
    """An erratum, with its formulas written out and its counterexamples run. `proofs` is a page of docs/."""

    found: Erratum = field(repr=False)
    paper: Paper = field(repr=False)
    counterexamples: list[Counterexample]
    key, title, where, status = Key[str](), Key[str](), Key[str](), Key[Status]()
    printed, right, shows = Key[str](), Key[str](), Key[str | None]()

    @Key
    def algorithm(self) -> str:
        return self.paper.algorithms[0].name

    @Key
    def formulas(self) -> list[Statement]:
        """The sharp edition is the repair of what is loose, and beside the point elsewhere."""
        every = [each for constant in self.found.formulas for each in statements_of(constant, self.paper)]
        return [each for each in every if each.editions != [Edition.SHARP] or self.status is Status.LOOSE]

    @Key
    def affects(self) -> list[str]:
        return [each.title if isinstance(each, Theorem) else each.name for each in self.found.affects]

    @Key
    def proofs(self) -> str:
        return f"docs/proofs-{self.algorithm}.md"


@dataclass(frozen=True, eq=False, repr=False)
class Errata(Typeset):
    """`key` and `algorithm` are what was asked for."""

    question = "errata"
    key: str | None
    algorithm: str | None
    errata: list[Report]
    caveats: tuple[str, ...]

    def document(self) -> Document:
        if not self.errata:
            return [Paragraph("This paper is shown as published, and no errata are kept for it.")]
        trust: Document = [Heading("How far to trust this", 3), Bullets(self.caveats)]
        if self.key:
            [report] = self.errata
            proofs = Paragraph(f"The proofs of the repairs are in {report.proofs}. {SYMBOLS}", "quiet")
            return [*_in_full(report), proofs, *trust]
        statuses = Counter(each.status for each in self.errata)
        counts = ", ".join(f"{status} {count}" for status, count in statuses.items())
        summary = f"There are {len(self.errata)}. By status: {counts}."
        blocks: Document = [Heading("Errata", 1), Paragraph(f"{summary} {IN_FULL}")]
        for reports in _by_paper(self):
            blocks += _paper(reports[0])
            for status, group in groupby(reports, lambda report: report.status):
                blocks.append(_status(status))
                if status is Status.UNSAFE:
                    blocks += [block for report in group for block in _in_brief(report)]
                else:
                    blocks.append(Table(["Key", ""], "kl", [[each.key, _located(each)] for each in group]))
        return [*blocks, Paragraph(f"{FROM_ZERO} {LEFT_OUT}", "quiet"), *trust]


def errata(key: str | None = None, algorithm: str | type | None = None, *, paper: Any = None) -> Errata:
    """List the papers' errors, and run their counterexamples.

    Parameters
    ----------
    key : str, optional
        Only this erratum.
    algorithm, paper : optional
        Only those of this paper, or of this algorithm's default one.

    Returns
    -------
    Errata

    Examples
    --------
    >>> errata("missing-radius").errata[0].where
    'Lemma 12'
    """
    chosen = papers(paper, algorithm)
    about = None if paper is None and algorithm is None else chosen[0].algorithms[0].name
    found = [(paper, each) for paper in chosen for each in paper.errata]
    if key is not None:
        wanted = str(key).lower().replace("_", "-")
        known = {each.key: paper for paper in (*papers(), *chosen) for each in paper.errata}
        if wanted not in known:
            hint = did_you_mean(wanted, known)
            raise InputError(f"No erratum is called {key!r}. {hint} `tdbounds errata` lists them all.")
        if known[wanted] not in chosen:
            raise InputError(
                f"The erratum {wanted} is about {known[wanted].algorithms[0].name}, not {about}."
            )
        key, found = wanted, [(paper, each) for paper, each in found if each.key == wanted]
    reports = [Report(each, paper, each.counterexamples()) for paper, each in found]
    return Errata(key, about, reports, CAVEATS if found else ())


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
