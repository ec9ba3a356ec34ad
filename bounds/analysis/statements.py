"""The formulas of a constant or a theorem, written out as text and as LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import sympy

from bounds.analysis.paper import Paper
from bounds.core.constant import Absent, Constant, Formula, Iterated
from bounds.core.editions import Edition
from bounds.core.functions import Special
from bounds.core.notation import as_latex, as_text, from_latex, letter
from bounds.core.sheet import Part, Passage
from bounds.core.theorem import Claim, Theorem


@dataclass(frozen=True)
class Statement:
    """`latex` is None where there are only words. `lines` is the same LaTeX, broken for a narrow page.

    `credit` says whose the formula is, and is None where an edition has no formula.
    """

    label: str
    text: str
    latex: str | None = None
    lines: tuple[str, ...] = field(default=(), repr=False)
    credit: str | None = None


def latex(expression: sympy.Basic) -> str:
    r"""Write an expression in the papers' notation.

    Parameters
    ----------
    expression : sympy expression
        In a paper's symbols, or any others.

    Returns
    -------
    str

    Examples
    --------
    >>> from bounds.tdc.constants import K
    >>> latex(K.equation())
    'K = K_{f_1} + K_{g_1}'
    """
    return as_latex(expression)


def statements_of(subject: Constant | Theorem, paper: Paper) -> list[Statement]:
    if isinstance(subject, Theorem):
        lacking = [Statement(edition, reason) for edition, reason in subject.lacks.items()]
        return [*(claim_statement(claim, subject, paper) for claim in subject.claims), *lacking]
    return [
        formula_statement(subject, formula, names, paper) for formula, names in _by_formula(subject).items()
    ]


def _by_formula(constant: Constant) -> dict[Formula, list[Edition]]:
    editions: dict[Formula, list[Edition]] = {}
    for edition, formula in constant.definition.formulas.items():
        editions.setdefault(formula, []).append(edition)
    return editions


def inputs_of(subject: Constant | Theorem) -> list[Constant]:
    if isinstance(subject, Theorem):
        found = {symbol for claim in subject.claims for symbol in claim.expression.free_symbols}
    else:
        found = {symbol for edition in Edition for symbol in subject.inputs(edition)}
    return sorted(found, key=lambda constant: constant.name.lower() + constant.name)


def glosses_of(subject: Constant | Theorem | Passage) -> list[str]:
    """What the special functions in the subject's formulas mean."""
    if isinstance(subject, Passage):
        sides = [part.right for part in subject.parts if isinstance(part.right, Constant)]
        return sorted({gloss for each in (*sides, *subject.defines) for gloss in glosses_of(each)})
    if isinstance(subject, Theorem):
        formulas = [claim.expression for claim in subject.claims]
    else:
        formulas = [each for each in subject.definition.formulas.values() if isinstance(each, sympy.Expr)]
    return sorted({used.gloss for formula in formulas for used in formula.atoms(Special)} - {""})


def _label(editions: Sequence[Edition], paper: Paper) -> str:
    if not paper.has_editions:
        return "formula"
    return "every edition" if len(editions) == len(Edition) else " and ".join(editions)


def formula_text(constant: Constant, formula: sympy.Expr | Iterated) -> str:
    if isinstance(formula, Iterated):
        recursion, state = formula.recursion, formula.state
        parts = state, formula.steps, recursion.next[state], recursion.start[state]
        return "{} after {} steps of {}, starting from {}".format(*map(as_text, parts))
    return as_text(formula, constant.definition.order)


def formula_statement(
    constant: Constant, formula: Formula, editions: list[Edition], paper: Paper
) -> Statement:
    label, credit = _label(editions, paper), str(constant.definition.credit(editions[0], paper.authors))
    if isinstance(formula, Absent):
        return Statement(label, formula.reason)
    if isinstance(formula, Iterated):
        return Statement(label, f"{formula_text(constant, formula)}.", credit=credit)
    written = f"{latex(constant)} = {as_latex(formula, constant.definition.order)}"
    return Statement(
        label, f"{letter(constant)} = {formula_text(constant, formula)}", written, (written,), credit
    )


def part_statements(part: Part, place: str, paper: Paper) -> list[Statement]:
    """An inequality of a lemma: once, or once for each edition that its right side has."""
    label = ", ".join(filter(None, [part.display, part.when, "as an order only" * part.is_order]))

    def stated(right: sympy.Expr, label: str, credit: str) -> Statement:
        texts = (f"= O({as_text(right)})", rf"= O\left({latex(right)}\right)")
        words, typeset = texts if part.is_order else (f"≤ {as_text(right)}", rf"\le {latex(right)}")
        terms = sympy.Add.make_args(right)
        lines = (f"{part.left} {typeset}",)
        if len(typeset) > 120 and not part.is_order:
            lines = (part.left, rf"\le {latex(terms[0])}", *(f"{{}} + {latex(each)}" for each in terms[1:]))  # type: ignore[assignment]
        return Statement(
            label or "statement", f"{from_latex(part.left)} {words}", f"{part.left} {typeset}", lines, credit
        )

    if not (isinstance(part.right, Constant) and part.right.definition.is_unnamed):
        return [stated(part.right, label, f"{paper.authors}, {place}")]
    found = []
    for formula, editions in _by_formula(part.right).items():
        named = ", ".join(filter(None, [_label(editions, paper), label]))
        credit = str(part.right.definition.credit(editions[0], paper.authors))
        found.append(
            Statement(named, formula.reason)
            if isinstance(formula, Absent)
            else stated(formula, named, credit)
        )
    return found


def claim_statement(claim: Claim, theorem: Theorem, paper: Paper) -> Statement:
    quantity = paper.quantities[claim.quantity]
    quantity = quantity.of_the_average() if theorem.is_of_average else quantity
    texts, parts = (
        [as_text(term) for term in claim.terms.values()],
        [latex(term) for term in claim.terms.values()],
    )
    if claim.remainder is not None:
        order = claim.remainder.formula(claim.editions[0])
        texts.append(f"O({as_text(order)})")
        parts.append(rf"O\left({latex(order)}\right)")
    label = f"{claim.source}, {_label(claim.editions, paper)}" if paper.has_editions else claim.source
    if claim.case is not sympy.true:
        label += f", if {as_text(claim.case)}"
    elif len(theorem.claims_on(claim.quantity, claim.editions[0])) > 1:
        label += ", otherwise"
    label += "".join(
        f", with {as_text(value)} for {letter(symbol)} on the right" for symbol, value in claim.at.items()
    )
    label += "".join(f"; it needs {assumption.statement}" for assumption in claim.assumptions)
    lines = (rf"{quantity.latex} \le {parts[0]}", *(f"{{}} + {part}" for part in parts[1:]))
    return Statement(
        label,
        f"{quantity.label} ≤ {' + '.join(texts)}",
        rf"{quantity.latex} \le {' + '.join(parts)}",
        lines,
        str(theorem.credit_of(claim, paper.authors, is_repaired=paper.has_editions)),
    )
