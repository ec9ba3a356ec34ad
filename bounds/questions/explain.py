"""What a constant, a theorem or a lemma means, how it is defined, and where it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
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
from bounds.calculator.derivation import Node, derivation_of
from bounds.calculator.names import Subject, claims_citing, constants_of, find, named_in
from bounds.calculator.request import SheetRequest
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant
from bounds.core.editions import COQ_CHECKED, MODEL_WRITTEN, Origin, Source
from bounds.core.erratum import Erratum
from bounds.core.notation import letter
from bounds.core.sheet import Passage, cited_in
from bounds.core.theorem import Theorem
from bounds.media import latex
from bounds.media.document import Bullets, Code, Document, Heading, Math, Paragraph, Table, aside
from bounds.media.figures import Figure, Panels
from bounds.media.records import Key
from bounds.methods.registry import find_paper
from bounds.questions.derivation import draw, tree_latex, tree_text
from bounds.questions.result import Typeset

NOT_THE_PAPERS = "What is marked as this project's is not in any of the papers."


@dataclass(frozen=True, eq=False)
class Explained:
    """One paper's use of a name. `subject` is the sympy constant, the theorem or the passage.

    `source` is a place in the paper, or says that the subject is this project's. `credit` says it in full.
    A lemma or a display has the constants that it `defines`, each with its formulas. `tree` is the
    derivation, if that was asked for, with the subject first.
    """

    subject: Subject = field(repr=False)
    record: Paper = field(repr=False)
    name: str
    meaning: str
    source: str
    origin: Origin
    credit: str
    formulas: list[Statement]
    inputs: dict[str, str]
    assumptions: list[str]
    cited: Source = field(repr=False)
    linked_errata: list[Erratum] = field(repr=False)
    defines: dict[str, list[Statement]] = field(default_factory=dict)
    tree: list[Node] | None = None
    paper = Key[str]("record.name")

    @Key
    def algorithm(self) -> str:
        return self.record.algorithms[0].name

    @Key
    def errata(self) -> list[str]:
        return [each.key for each in self.linked_errata]

    def __reduce__(self) -> tuple[Any, ...]:
        """A paper holds functions, so another process looks it up again."""
        return _entry_called, (self.subject.name, type(self.subject), self.paper, self.tree)


def _entry_called(name: str, kind: type, paper: str, tree: list[Node] | None) -> Explained:
    record, subject = next(pair for pair in find(name, [find_paper(paper)]) if isinstance(pair[1], kind))
    return replace(entry_for(subject, record), tree=tree)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Typeset):
    """One entry for each paper that uses the name. `proof` says how far to trust what is this project's.

    `edition` is that of the derivations, and `warnings` are about their values.
    """

    question = "explain"
    entries: list[Explained]
    proof: str | None
    edition: str | None = None
    warnings: list[str] = field(default_factory=list)
    graph: list[Node] = field(default_factory=list, repr=False)  # of the first entry, for the figure
    files: Sequence[str | None] = field(default=(), repr=False)

    @property
    def caveat(self) -> str | None:
        return " ".join(self.warnings) or None

    def latex(self) -> str:
        """The formulas, each under a comment that says which it is, and whose."""
        lines = [latex.AMS_PACKAGES]
        for entry in self.entries:
            lines.append(latex.comment(f"{entry.name}, for {entry.record.subject}. {entry.credit}"))
            if not entry.formulas and isinstance(entry.subject, Constant):
                lines += [latex.comment("given or measured"), latex.display(entry.subject.definition.latex)]
            is_in_tree = entry.tree and not isinstance(entry.subject, Passage)
            for each in () if is_in_tree else chain(entry.formulas, *entry.defines.values()):
                lines.append(latex.comment(f"{each.label}: {each.credit or each.text}"))
                lines += [latex.display(each.flowing)] if each.flowing else []
            if entry.tree:
                lines += [latex.comment(f"Derivation{self._in_edition(entry)}"), *tree_latex(entry.tree)]
        lines += map(latex.paragraph, self.warnings)
        return "\n".join([*lines, latex.comment(self.proof)] if self.proof else lines)

    def _in_edition(self, entry: Explained) -> str:
        return f", in the {self.edition} edition" if entry.record.has_editions else ""

    def document(self) -> Document:
        blocks: Document = []
        for entry in self.entries:
            blocks += [Heading(f"{entry.name}, for {entry.record.subject}", 3), *definition(entry)]
            for defined in entry.subject.defines if isinstance(entry.subject, Passage) else ():
                blocks.append(Paragraph(defined.definition.meaning, lead=f"{defined}."))
                for formula in entry.defines[defined.name]:
                    blocks += labelled(_credited(formula, entry))
            if entry.tree:
                blocks += [
                    Paragraph("", lead=f"Derivation{self._in_edition(entry)}"),
                    Code(tree_text(entry.tree)),
                ]
            elif entry.inputs:
                letters = {each.name: letter(each) for each in constants_of(entry.record)}
                rows = [[name, letters.get(name, ""), meaning] for name, meaning in entry.inputs.items()]
                blocks.append(Table(["Input", "", ""], "kkl", rows))
            if entry.errata:
                links = [
                    f"{each.title} [{each.where}]: `tdbounds errata {each.key}`"
                    for each in entry.linked_errata
                ]
                blocks += [Paragraph("", lead="Errata"), Bullets(links)]
        return [*blocks, *(Paragraph(each, "warning") for each in self.warnings), *aside(self.proof)]

    def figure(self, ax: Panels = None) -> Figure:
        entry = self.entries[0]
        if len(self.graph) < 2:
            reason = self.caveat if not self.graph and self.caveat else "It is not derived from anything."
            raise InputError(f"{entry.name} has no figure. {reason}")
        return draw(self.graph, f"{entry.name}, for {entry.record.subject}{self._in_edition(entry)}", ax)


def explain(
    name: Any,
    algorithm: str | type | None = None,
    *,
    paper: Any = None,
    tree: bool = False,
    set: Any = None,
    problem: Any = None,
    edition: str | None = None,
    quantity: str | None = None,
) -> Explanation:
    """Show a constant's, a theorem's or a lemma's meaning, formula, source and inputs.

    Parameters
    ----------
    name : str, Constant or Theorem
        Such as "K_f1", "τ_β", "theorem2", "Lemma 19" or "(70)".
    algorithm, paper : optional
        Look only in this paper, or in this algorithm's default one.
    tree : bool
        Give the whole derivation, down to the inputs. Each of the options below implies it.
    set, problem : optional
        Where the derivation's values come from, as for `evaluate`. Any inputs may be left out.
    edition, quantity : optional
        Whose formulas the derivation follows, and which of a theorem's bounds.

    Returns
    -------
    Explanation
        One of its `entries` for each paper that uses the name. Its `plot` draws the first one's derivation.

    Examples
    --------
    >>> explain("K_f1").entries[0].source
    'Lemma 12'
    >>> explain("K", "tdc", tree=True).entries[0].tree[0].parts
    ['K_f1', 'K_g1']
    """
    request = SheetRequest(
        name, set, problem, algorithm=algorithm, paper=paper, edition=edition, quantity=quantity
    )
    # Values belong to one paper. Without them, every paper that uses the name is shown.
    has_values = bool(request.pairs) or problem is not None
    found = [request.chosen] if has_values else request.found
    request.require_edition(*(each for each, _ in found))
    return _explanation_of(request, found, tree or has_values or bool(edition or quantity))


def _explanation_of(request: SheetRequest, found: list[tuple[Paper, Subject]], has_tree: bool) -> Explanation:
    entries, graph, edition, warnings = [], list[Node](), None, list[str]()
    for place, (paper, subject) in enumerate(found):
        nodes: dict[str, Node] = {}
        for calculation in request.calculations(paper, subject) if has_tree or place == 0 else ():
            if calculation.inputs.arrays or calculation.inputs.symbols:
                raise InputError("A derivation shows numbers, so it takes no arrays or symbols.")
            try:
                nodes |= {node.name: node for node in derivation_of(calculation)}
                warnings += calculation.warnings
            except NotApplicableError as reason:
                warnings.append(str(reason))
            edition = calculation.edition if paper.has_editions else edition
        graph = graph if place else list(nodes.values())
        entries.append(replace(entry_for(subject, paper), tree=list(nodes.values()) if has_tree else None))
    ours = [paper for paper, each in found if _rests_on_our_proof(each, paper)]
    proofs = dict.fromkeys(COQ_CHECKED if paper.is_ours else MODEL_WRITTEN for paper in ours)
    if len(proofs) > 1:
        proofs = dict.fromkeys([COQ_CHECKED, "The repairs of the papers are another matter.", MODEL_WRITTEN])
    proof = " ".join([NOT_THE_PAPERS, *proofs]) if proofs else None
    return Explanation(
        entries, proof, edition, list(dict.fromkeys(warnings)) * has_tree, graph, request.files
    )


def entry_for(subject: Subject, paper: Paper) -> Explained:
    if isinstance(subject, Passage):
        return _passage_entry(subject, paper)
    about, authors = subject if isinstance(subject, Theorem) else subject.definition, paper.authors
    cited = Source(about.place, authors, built=about.origin is Origin.OURS)
    credit = f"Source: {cited}." + " The name is this project's." * (about.origin is Origin.NAMED)
    if isinstance(subject, Theorem):
        name, assumptions = subject.title, subject.assumptions
        if paper.has_editions:
            credit = subject.credits(authors)
    else:
        name, assumptions = subject.name, subject.definition.requires
    errata = [erratum for erratum in paper.errata if subject in (*erratum.affects, *erratum.formulas)]
    return Explained(
        subject,
        paper,
        name,
        about.meaning,
        about.source,
        about.origin,
        credit,
        statements_of(subject, paper),
        {each.name: each.definition.meaning for each in inputs_of(subject)},
        [assumption.statement for assumption in assumptions],
        cited,
        errata,
    )


def _passage_entry(passage: Passage, paper: Paper) -> Explained:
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
    cited = Source(passage.name, paper.authors)
    needs = [each for side in sides for each in side.definition.requires]
    needs += [each for theorem, _ in claims for each in theorem.assumptions]
    return Explained(
        passage,
        paper,
        passage.name,
        passage.meaning,
        passage.name,
        Origin.PAPER,
        f"Source: {cited}.",
        formulas,
        {
            each.name: each.definition.meaning
            for each in sorted(named - own, key=lambda each: each.definition.rank)
        },
        list(dict.fromkeys(each.statement for each in needs)),
        cited,
        errata,
        {each.name: statements_of(each, paper) for each in passage.defines},
    )


def _rests_on_our_proof(subject: Subject, paper: Paper) -> bool:
    if isinstance(subject, Theorem):
        return paper.has_editions or paper.is_ours
    if isinstance(subject, Passage):
        shown = [each for each in named_in(subject) if each in subject.defines or each.definition.is_unnamed]
        shown += [] if subject.parts else [theorem for theorem, _ in claims_citing(subject.name, paper)]  # type: ignore[misc]
        return any(_rests_on_our_proof(each, paper) for each in shown)
    is_certificate = paper.is_ours and bool(paper.theorems)
    return is_certificate or any(map(subject.definition.is_ours, subject.definition.formulas))


def labelled(formula: Statement) -> Document:
    label = f"{formula.label[0].upper()}{formula.label[1:]}:"
    if formula.latex:
        return [Paragraph(label, "quiet"), Math(formula.text, formula.lines)]
    return [Paragraph(f"{label} {formula.text}", "quiet")]


def definition(entry: Explained) -> Document:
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


def _credited(formula: Statement, entry: Explained) -> Statement:
    """With its credit, where the entry's own does not cover it."""
    is_news = formula.source not in (None, entry.cited) and not isinstance(entry.subject, Theorem)
    return replace(formula, label=f"{formula.label}, {formula.source}") if is_news else formula
