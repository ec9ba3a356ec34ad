"""How a constant or a theorem is derived from the inputs, as a graph with whatever values are known."""

from contextlib import suppress
from dataclasses import dataclass, field

from sympy import Expr

from algorithms.base.numbers import Number
from bounds.analysis.statements import right_side, value_text
from bounds.calculator.calculation import Calculation
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Absent, Constant
from bounds.core.editions import Source
from bounds.core.notation import as_flowing, as_text, letter
from bounds.core.theorem import Theorem


@dataclass(frozen=True)
class Node:
    """`parts` names what its formula reads. `kind` is theorem, constant, input, worst case or what-if.

    `latex` is its letter, and `flowing` its formula, in LaTeX.
    """

    name: str
    letter: str
    kind: str
    source: str
    formula: str | None
    value: Number | None
    parts: list[str]
    latex: str = field(repr=False)
    flowing: str | None = field(repr=False)
    cited: Source = field(repr=False)
    is_bound: bool = field(repr=False)

    @property
    def relation(self) -> str:
        """To its formula, and to its value."""
        return "≤" if self.kind == "theorem" else "="

    def shown(self, digits: int) -> str | None:
        return None if self.value is None else value_text(self.value, digits, self.is_bound)

    @property
    def note(self) -> str:
        """Where its value comes from."""
        return self.source if self.kind in ("constant", "theorem") else self.kind


def derivation_of(calculation: Calculation) -> list[Node]:
    """The subject comes first."""
    subject, nodes = calculation.subject, {}

    def visit(constant: Constant) -> None:
        if constant.name not in nodes:
            nodes[constant.name], parts = _constant_node(calculation, constant)
            for each in parts:
                visit(each)

    if isinstance(subject, Theorem):
        nodes[subject.title] = _theorem_node(calculation, subject)
    for root in calculation.roots:
        visit(root)
    return list(nodes.values())


def _theorem_node(calculation: Calculation, theorem: Theorem) -> Node:
    claim, title, value = calculation.claim, theorem.title, None
    with suppress(NotApplicableError):
        value = calculation.for_user(calculation.value_at(calculation.values))
    words, flowing = (" + ".join(map(write, claim.terms.values())) for write in (as_text, as_flowing))
    parts = [each.name for each in calculation.roots]
    left, source = calculation.paper.quantity_of(theorem, claim.quantity).latex, Source(claim.source)
    return Node(title, title, "theorem", claim.source, words, value, parts, left, flowing, source, True)


def _constant_node(calculation: Calculation, constant: Constant) -> tuple[Node, list[Constant]]:
    about, formula, value = constant.definition, calculation.values.formula(constant), None
    is_open = not (calculation.inputs.set or calculation.measure)
    if not is_open:
        with suppress(NotApplicableError):
            is_moved = constant in calculation.claim.at
            value = (calculation.values if is_moved else calculation.shifted).for_user(constant)
    is_input = constant.formula(calculation.edition) is None or constant in calculation.inputs.set
    kind = "input" if is_input else "constant"
    if constant in calculation.what_if:
        kind = "what-if"
    elif constant in calculation.worst_cases and value is not None:
        kind = "worst case"
    words, flowing, parts = None, None, []
    if isinstance(formula, Absent):
        words = formula.reason
    elif formula is not None and kind != "input":
        (words, flowing), parts = right_side(constant, formula), calculation.parts_of(constant)
        if is_open and isinstance(formula, Expr):  # no default prunes it
            parts = sorted(formula.free_symbols, key=lambda each: each.definition.rank)
    source, names = about.source_in(calculation.edition), [each.name for each in parts]
    heading = constant.name, letter(constant), kind, str(source)
    return Node(*heading, words, value, names, about.latex, flowing, source, about.is_bound), parts
