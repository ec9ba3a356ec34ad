"""How a constant or a theorem is derived from the inputs, as a graph with whatever values are known."""

from contextlib import suppress
from dataclasses import dataclass, field

from sympy import Expr

from algorithms.base.numbers import Number
from bounds.analysis.statements import formula_text
from bounds.calculator.calculation import Calculation
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Absent, Constant
from bounds.core.editions import Source
from bounds.core.notation import as_text, letter
from bounds.core.theorem import Theorem


@dataclass(frozen=True)
class Node:
    """`parts` names what its formula reads. `kind` is theorem, constant, input, worst case or what-if."""

    name: str
    letter: str
    kind: str
    source: str
    formula: str | None
    value: Number | None
    parts: list[str]
    latex: str = field(repr=False)
    cited: Source = field(repr=False)


def derivation_of(calculation: Calculation) -> list[Node]:
    """The subject comes first."""
    subject, nodes = calculation.subject, {}
    is_open = not (calculation.inputs.set or calculation.measure)

    def visit(constant: Constant) -> None:
        if constant.name in nodes:
            return
        formula, value = calculation.values.formula(constant), None
        is_input = constant.formula(calculation.edition) is None or constant in calculation.inputs.set
        if not is_open:
            with suppress(NotApplicableError):
                is_moved = constant in calculation.claim.at
                value = (calculation.values if is_moved else calculation.shifted).for_user(constant)
        kind = "input" if is_input else "constant"
        if constant in calculation.what_if:
            kind = "what-if"
        elif constant in calculation.worst_cases and value is not None:
            kind = "worst case"
        written, parts = None, []
        if isinstance(formula, Absent):
            written = formula.reason
        elif formula is not None and kind != "input":
            written, parts = formula_text(constant, formula), calculation.parts_of(constant)
        if is_open and kind != "input" and isinstance(formula, Expr):  # no default prunes it
            parts = sorted(formula.free_symbols, key=lambda each: each.definition.rank)
        source = constant.definition.source_in(calculation.edition)
        names = [each.name for each in parts]
        nodes[constant.name] = Node(
            constant.name,
            letter(constant),
            kind,
            str(source),
            written,
            value,
            names,
            constant.definition.latex,
            source,
        )
        for each in parts:
            visit(each)

    if isinstance(subject, Theorem):
        claim, value = calculation.claim, None
        with suppress(NotApplicableError):
            value = calculation.for_user(calculation.value_at(calculation.values))
        formula = " + ".join(map(as_text, claim.terms.values()))
        parts = [each.name for each in calculation.roots]
        nodes[subject.title] = Node(
            subject.title,
            subject.title,
            "theorem",
            claim.source,
            formula,
            value,
            parts,
            "",
            Source(claim.source),
        )
    for root in calculation.roots:
        visit(root)
    return list(nodes.values())
