"""What a constant, a theorem or a lemma means, how it is defined, and where it comes from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from algorithms.base.errors import InputError
from bounds.analysis.paper import Paper
from bounds.analysis.statements import (
    Statement,
    claim_statement,
    glosses_of,
    inputs_of,
    part_statements,
    statements_of,
)
from bounds.calculator.calculation import Calculation
from bounds.calculator.derivation import Node, derivation_of
from bounds.calculator.names import Subject, claims_citing, constants_of, find, named_in
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant
from bounds.core.editions import MODEL_WRITTEN, Edition, Origin, Source
from bounds.core.erratum import Erratum
from bounds.core.notation import letter
from bounds.core.sheet import Passage, cited_in
from bounds.core.theorem import Theorem
from bounds.media import latex as latex_writers
from bounds.media.document import Bullets, Code, Document, Heading, Math, Paragraph, Table
from bounds.media.figures import Figure, Panels
from bounds.methods.registry import find_paper
from bounds.questions.derivation import draw, tree_text
from bounds.questions.result import Typeset

OUR_PROOF = f"What is marked as this project's is not in any of the papers. {MODEL_WRITTEN}"


@dataclass(frozen=True, eq=False)
class Entry:
    """One paper's use of a name. `subject` is the sympy constant, the theorem or the passage.

    `source` is a place in the paper, or says that the subject is this project's. `credit` says it in full.
    A lemma or a display has the constants that it `defines`, each with its formulas. `tree` is the
    derivation, if that was asked for, with the subject first.
    """

    paper: str
    algorithm: str
    name: str
    meaning: str
    source: str
    origin: Origin
    credit: str
    formulas: list[Statement]
    inputs: dict[str, str]
    assumptions: list[str]
    errata: list[str]
    subject: Subject = field(repr=False)
    record: Paper = field(repr=False)
    linked_errata: list[Erratum] = field(repr=False)
    defines: dict[str, list[Statement]] = field(default_factory=dict)
    tree: list[Node] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A paper holds functions, so another process looks it up again."""
        return _entry_called, (self.subject.name, type(self.subject), self.paper, self.tree)


def _entry_called(name: str, kind: type, paper: str, tree: list[Node] | None) -> Entry:
    record, subject = next(pair for pair in find(name, [find_paper(paper)]) if isinstance(pair[1], kind))
    return replace(entry_for(subject, record), tree=tree)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Typeset):
    """One entry for each paper that uses the name. `proof` says how far to trust what is this project's.

    `edition` is that of the derivations, and `warnings` are about their values.
    """

    question = "explain"
    entries: list[Entry]
    proof: str | None
    edition: str | None = None
    warnings: list[str] = field(default_factory=list)
    graph: list[Node] = field(default_factory=list, repr=False)  # of the first entry, for the figure

    @property
    def caveat(self) -> str | None:
        return " ".join(self.warnings) or None

    def latex(self) -> str:
        """The formulas, each under a comment that says which it is, and whose."""
        return latex_writers.formulas(self)

    def document(self) -> Document:
        blocks: Document = []
        for entry in self.entries:
            blocks += [Heading(f"{entry.name}, for {entry.record.subject}", 3), *definition(entry)]
            for name, formulas in entry.defines.items():
                meaning = next(each.definition.meaning for each in entry.subject.defines if each.name == name)  # type: ignore[union-attr]
                blocks.append(Paragraph(meaning, lead=f"{name}."))
                blocks += [block for each in formulas for block in labelled(_credited(each, entry))]
            if entry.tree:
                edition = f", in the {self.edition} edition" if entry.record.has_editions else ""
                blocks += [Paragraph("", lead=f"Derivation{edition}"), Code(tree_text(entry.tree))]
            elif entry.inputs:
                letters = {each.name: letter(each) for each in constants_of(entry.record)}
                rows = [[name, letters.get(name, ""), meaning] for name, meaning in entry.inputs.items()]
                blocks.append(Table(["Input", "", ""], "kkl", rows))
            if entry.errata:
                links = [
                    f"{each.title} ({each.where}): `tdbounds errata {each.key}`"
                    for each in entry.linked_errata
                ]
                blocks += [Paragraph("", lead="Errata"), Bullets(links)]
        blocks += [Paragraph(each, "warning") for each in self.warnings]
        if self.proof:
            blocks.append(Paragraph(self.proof, "quiet"))
        return blocks

    def figure(self, ax: Panels = None) -> Figure:
        entry = self.entries[0]
        if len(self.graph) < 2:
            reason = self.caveat if not self.graph and self.caveat else "It is not derived from anything."
            raise InputError(f"{entry.name} has no figure. {reason}")
        edition = f", in the {self.edition} edition" if entry.record.has_editions else ""
        return draw(self.graph, f"{entry.name}, for {entry.record.subject}{edition}", ax)


def explanation_of(
    found: Sequence[tuple[Paper, Subject]],
    calculations: Callable[[Paper, Subject], list[Calculation]],
    has_tree: bool,
) -> Explanation:
    """`calculations` gives those of a subject: one, or one for each constant of a lemma."""
    entries, graph, edition, warnings = [], list[Node](), None, list[str]()
    for place, (paper, subject) in enumerate(found):
        nodes: dict[str, Node] = {}
        for calculation in calculations(paper, subject) if has_tree or place == 0 else ():
            try:
                nodes |= {node.name: node for node in derivation_of(calculation)}
                warnings += calculation.warnings if has_tree else []
            except NotApplicableError as reason:
                warnings += [str(reason)] * has_tree
            edition = calculation.edition if paper.has_editions else edition
        graph = graph if place else list(nodes.values())
        entries.append(replace(entry_for(subject, paper), tree=list(nodes.values()) if has_tree else None))
    proof = OUR_PROOF if any(_rests_on_our_proof(each, paper) for paper, each in found) else None
    return Explanation(entries, proof, edition, list(dict.fromkeys(warnings)), graph)


def entry_for(subject: Subject, paper: Paper) -> Entry:
    if isinstance(subject, Passage):
        return _passage_entry(subject, paper)
    about = subject if isinstance(subject, Theorem) else subject.definition
    if isinstance(subject, Theorem):
        name, assumptions = subject.title, subject.assumptions
    else:
        name, assumptions = subject.name, subject.definition.requires
    errata = [erratum for erratum in paper.errata if subject in (*erratum.affects, *erratum.formulas)]
    return Entry(
        paper.name,
        paper.algorithms[0].name,
        name,
        about.meaning,
        about.source,
        about.origin,
        _credit(subject, paper),
        statements_of(subject, paper),
        {each.name: each.definition.meaning for each in inputs_of(subject)},
        [assumption.statement for assumption in assumptions],
        [erratum.key for erratum in errata],
        subject,
        paper,
        errata,
    )


def _passage_entry(passage: Passage, paper: Paper) -> Entry:
    claims = [] if passage.parts else claims_citing(passage.name, paper)
    formulas = [each for part in passage.parts for each in part_statements(part, passage.name, paper)]
    formulas += [claim_statement(claim, theorem, paper) for theorem, claim in claims]
    sides = [each for each in named_in(passage) if each.definition.is_unnamed]
    named = {each for part in passage.parts for each in part.right.free_symbols}
    named.update(*(inputs_of(each) for each in (*sides, *(() if claims else passage.defines))))
    named.update(*(claim.expression.free_symbols for _, claim in claims))
    numbers = {passage.name, *(part.display for part in passage.parts), *cited_in(passage.proof)}
    own = {*passage.defines, *sides}
    errata = [
        each
        for each in paper.errata
        if numbers & cited_in(each.where)
        or own.intersection((*each.affects, *each.formulas))
        or any(theorem in each.affects and claim.source == passage.name for theorem, claim in claims)
        or passage.name in cited_in(each.title)
    ]
    needs = [each for side in sides for each in side.definition.requires]
    needs += [each for theorem, _ in claims for each in theorem.assumptions]
    return Entry(
        paper.name,
        paper.algorithms[0].name,
        passage.name,
        passage.meaning,
        passage.name,
        Origin.PAPER,
        f"Source: {paper.authors}, {passage.name}.",
        formulas,
        {
            each.name: each.definition.meaning
            for each in sorted(named - own, key=lambda each: each.definition.rank)
        },
        list(dict.fromkeys(each.statement for each in needs)),
        [erratum.key for erratum in errata],
        passage,
        paper,
        errata,
        {each.name: statements_of(each, paper) for each in passage.defines},
    )


def _credit(subject: Constant | Theorem, paper: Paper) -> str:
    authors = paper.authors
    if isinstance(subject, Theorem) and not paper.has_editions:
        return f"Source: {Source(subject.place, authors, subject.origin is Origin.OURS)}."
    if isinstance(subject, Theorem):
        return " ".join(subject.credit(each, authors) for each in Edition if each not in subject.lacks)
    about = subject.definition
    named = " The name is this project's." if about.origin is Origin.NAMED else ""
    return f"Source: {about.credit(Edition.PRINTED, authors)}.{named}"


def _rests_on_our_proof(subject: Subject, paper: Paper) -> bool:
    if isinstance(subject, Theorem):
        return paper.has_editions or paper.is_ours
    if isinstance(subject, Passage):
        shown = [each for each in named_in(subject) if each in subject.defines or each.definition.is_unnamed]
        shown += [] if subject.parts else [theorem for theorem, _ in claims_citing(subject.name, paper)]  # type: ignore[misc]
        return any(_rests_on_our_proof(each, paper) for each in shown)
    return paper.is_ours or any(map(subject.definition.is_ours, subject.definition.formulas))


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
