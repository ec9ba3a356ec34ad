"""The formulas of a constant or a theorem, written out as text and as LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import sympy

from algorithms.base.numbers import Number, above, constant_text, premise
from bounds.analysis.paper import Paper
from bounds.core.constant import Absent, Constant, Formula, Iterated, dependencies
from bounds.core.editions import Edition, Source
from bounds.core.functions import Special
from bounds.core.notation import UpToAFactor, as_flowing, as_latex, as_text, from_latex, letter
from bounds.core.sheet import Part, Passage
from bounds.core.theorem import Claim, Theorem

LONG_LINE = 116  # characters of LaTeX


@dataclass(frozen=True)
class Statement:
    """`latex` is None where there are only words. `credit` says whose the formula is, if there is one.

    `lines` is the same LaTeX with a term on each line, and `flowing` is the same for TeX to break.
    """

    label: str
    text: str
    latex: str | None = None
    credit: str | None = None
    lines: tuple[str, ...] = field(default=(), repr=False)
    flowing: str | None = field(default=None, repr=False)
    source: Source | None = field(default=None, repr=False)
    editions: Sequence[Edition] = field(default=(), repr=False)


def _related(
    label: str,
    left: str,
    relation: str,
    terms: Sequence[sympy.Expr],
    source: Source,
    order: tuple[Constant, ...] = (),
) -> Statement:
    """That `left`, which is LaTeX, stands in a relation to the sum of the terms."""
    start, parts = f"{left} {relation} ", [as_latex(each, order) for each in terms]
    return Statement(
        label,
        from_latex(start) + " + ".join(as_text(each, order) for each in terms),
        start + " + ".join(parts),
        str(source),
        (start + parts[0], *(f"{{}} + {each}" for each in parts[1:])),
        start + " + ".join(as_flowing(each, order) for each in terms),
        source,
    )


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


def value_text(value: Number, digits: int, is_bound: bool) -> str:
    """An upper bound stays one in print, and a count is written in full."""
    if isinstance(value, int):
        return premise(value)
    return above(value, digits) if is_bound else constant_text(value, digits)


def statements_of(subject: Constant | Theorem, paper: Paper) -> list[Statement]:
    if isinstance(subject, Theorem):
        lacking = [Statement(edition, reason) for edition, reason in subject.lacks.items()]
        return [*(claim_statement(claim, subject, paper) for claim in subject.claims), *lacking]
    return [formula_statement(subject, *each, paper) for each in _by_formula(subject).items()]


def _by_formula(constant: Constant) -> dict[Formula, list[Edition]]:
    """The sharp edition has no formula for what is built on a constant that it lacks."""
    editions: dict[Formula, list[Edition]] = {}
    below = (each.formula(Edition.SHARP) for each in dependencies(constant, Edition.SHARP))
    lacking = min((each for each in below if isinstance(each, Absent)), key=str, default=None)
    for edition, formula in constant.definition.formulas.items():
        editions.setdefault(lacking if lacking and edition is Edition.SHARP else formula, []).append(edition)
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


def right_side(constant: Constant, formula: sympy.Expr | Iterated) -> tuple[str, str]:
    """As text, and as flowing LaTeX."""
    if not isinstance(formula, Iterated):
        return as_text(formula, constant.definition.order), as_flowing(formula, constant.definition.order)
    recursion, state = formula.recursion, formula.state
    parts = state, formula.steps, recursion.next[state], recursion.start[state]
    words = "{} after {} steps of {}, starting from {}"
    typeset = r"{} \mbox{{ after }} {} \mbox{{ steps of }} {}, \allowbreak \mbox{{ starting from }} {}"
    return words.format(*map(as_text, parts)), typeset.format(*map(as_flowing, parts))


def formula_statement(
    constant: Constant, formula: Formula, editions: list[Edition], paper: Paper
) -> Statement:
    about, label = constant.definition, _label(editions, paper)
    if isinstance(formula, Absent):
        return Statement(label, formula.reason, editions=editions)
    source = about.credit(editions[0], paper.authors)
    if isinstance(formula, Iterated):
        words, typeset = right_side(constant, formula)
        found = Statement(label, f"{words}.", None, str(source), (), f"{about.latex} = {typeset}", source)
    else:
        found = _related(label, about.latex, "=", [formula], source, about.order)
    return replace(found, editions=editions)


def part_statements(part: Part, place: str, paper: Paper) -> list[Statement]:
    """An inequality of a lemma: once, or once for each edition that its right side has."""
    label = ", ".join(filter(None, [part.display, part.when, "as an order only" * part.is_order]))

    def stated(right: Formula, label: str, source: Source) -> Statement:
        if isinstance(right, Absent):
            return Statement(label, right.reason)
        if part.is_order:
            return _related(label, part.left, "=", [UpToAFactor(right)], source)
        found = _related(label, part.left, r"\le", [right], source)
        first, *others = map(latex, sympy.Add.make_args(right))
        lines = (part.left, rf"\le {first}", *(f"{{}} + {each}" for each in others))
        return replace(found, lines=lines) if len(latex(right)) > LONG_LINE else found

    if not (isinstance(part.right, Constant) and part.right.definition.is_unnamed):
        return [stated(part.right, label or "statement", Source(place, paper.authors))]
    return [
        stated(
            formula,
            ", ".join(filter(None, [_label(editions, paper), label])),
            part.right.definition.credit(editions[0], paper.authors),
        )
        for formula, editions in _by_formula(part.right).items()
    ]


def claim_statement(claim: Claim, theorem: Theorem, paper: Paper) -> Statement:
    quantity, terms = paper.quantity_of(theorem, claim.quantity), list(claim.terms.values())
    if claim.remainder is not None:
        terms.append(UpToAFactor(claim.remainder.formula(claim.editions[0])))
    label = f"{claim.source}, {_label(claim.editions, paper)}" if paper.has_editions else claim.source
    if claim.case is not sympy.true:
        label += f", if {as_text(claim.case)}"
    elif len(theorem.claims_on(claim.quantity, claim.editions[0])) > 1:
        label += ", otherwise"
    label += "".join(
        f", with {as_text(value)} for {letter(symbol)} on the right" for symbol, value in claim.at.items()
    )
    label += "".join(f"; it needs {assumption.statement}" for assumption in claim.assumptions)
    source = theorem.credit_of(claim, paper.authors, is_repaired=paper.has_editions)
    found = _related(label, quantity.latex, r"\le", terms, source)
    return replace(found, text=f"{quantity.label} ≤ {' + '.join(map(as_text, terms))}")
