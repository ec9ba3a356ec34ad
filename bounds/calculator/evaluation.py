"""A calculation's value, with the inputs and the hypotheses that it rests on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp, plain
from bounds.analysis.statements import Statement, claim_statement, formula_statement
from bounds.calculator.calculation import Calculation, in_symbols
from bounds.calculator.inputs import FEATURE_SCALE, MIXING_TIME, RUN_ROLES
from bounds.calculator.request import SheetRequest
from bounds.core.assumption import Finding, MissingInputError, NotApplicableError
from bounds.core.constant import Constant
from bounds.core.notation import as_text, letter
from bounds.core.theorem import Theorem
from bounds.media.figures import typeset
from bounds.methods.theorem import TheoremBound

EVERYWHERE = "At every point that has a value"


@dataclass(frozen=True)
class Label:
    """How a name is shown. `origin` says where its value came from, and `formula` from what expression."""

    letter: str
    latex: str
    meaning: str
    origin: str = ""
    formula: str = ""
    source: str = ""
    is_bound: bool = False

    @classmethod
    def of(cls, constant: Constant, origin: str = "", formula: sympy.Expr | None = None) -> "Label":
        about, words = constant.definition, "" if formula is None else as_text(formula)
        return cls(letter(constant), about.latex, about.meaning, origin, words, about.source, about.is_bound)

    @property
    def provenance(self) -> str:
        return f"{self.origin}: {self.formula}" if self.formula else self.origin

    @property
    def typeset(self) -> str:
        """For a figure."""
        return typeset(self.latex, self.letter)


MIXING = Label("1/(1 − ρ)", r"1/(1 - \rho)", "Mixing time.", "set")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What an `Evaluated` holds, which says what each field means. It is plain data, so it can be pickled."""

    name: str
    paper: str
    edition: str | None
    quantity: str | None
    problem: str | None
    value: Any = None
    reason: str | None = None
    guaranteed: bool = False
    terms: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)
    set: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    defaults: list[str] = field(default_factory=list)
    what_if: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    assumptions: list[Finding] = field(default_factory=list)
    formula: Statement | None = None
    credit: str | None = None
    warnings: list[str] = field(default_factory=list)
    other_papers: list[str] = field(default_factory=list)
    title: str = field(default="", repr=False)
    subject: Label = field(default=Label("", "", ""), repr=False)
    labels: dict[str, Label] = field(default_factory=dict, repr=False)
    parts: dict[str, Number] = field(default_factory=dict, repr=False)  # what a constant's formula reads
    files: Sequence[str | None] = field(default=(), repr=False)


def evaluation_of(request: SheetRequest) -> Evaluation:
    calculation = request.calculation
    subject, paper, inputs = calculation.subject, calculation.paper, calculation.inputs
    if inputs.arrays and inputs.symbols:
        raise InputError(
            "Give either arrays or symbols. sympy.lambdify turns a result in symbols into a function."
        )
    points = inputs.points()
    first = calculation.at(points[0]) if inputs.arrays else calculation
    if isinstance(subject, Theorem):
        quantity = paper.quantity_of(subject, calculation.quantity)
        label = Label(quantity.label, quantity.latex, subject.meaning, is_bound=True)
    else:
        label = Label.of(subject)
    edition = calculation.edition if paper.has_editions else None
    problem = request.study.problem.name if request.study else None
    result = Evaluation(
        calculation.name,
        paper.name,
        edition,
        calculation.quantity or None,
        problem,
        set=[each.name for each in inputs.set],
        other_papers=request.other_papers,
        title=calculation.title + f", {edition} edition" * bool(edition) + f", on {problem}" * bool(problem),
        subject=label,
        files=request.files,
    )
    try:
        first.require_inputs()
        result = _described(result, first)
        if inputs.arrays:
            return _along(result, first, points)
        if failed := [each for each in result.assumptions if each.holds is False]:
            raise NotApplicableError(str(failed[0]))
        with suppress(NotApplicableError):  # a claim that is only an order still has terms
            result = replace(result, terms=_terms(first), parts=_parts(first))
        return replace(result, value=_value(first), guaranteed=first.is_proved)
    except NotApplicableError as reason:
        return replace(result, reason=str(reason))


def _value(calculation: Calculation) -> Any:
    try:
        return calculation.for_user(calculation.value_at(calculation.values))
    except MissingInputError:
        return in_symbols(calculation, calculation.claim.expression, calculation.degree)


def _size(calculation: Calculation, constant: Constant) -> Any:
    try:
        return calculation.values.for_user(constant)
    except MissingInputError:
        return calculation.inputs.symbols.get(constant) or in_symbols(
            calculation, constant, constant.definition.degree
        )


def _terms(calculation: Calculation) -> dict[str, Any]:
    terms = {}
    for name, term in calculation.claim.terms.items() if isinstance(calculation.subject, Theorem) else ():
        try:
            terms[name] = calculation.for_user(calculation.shifted[term])
        except MissingInputError:
            terms[name] = in_symbols(calculation, term, calculation.degree)
    return terms


def _parts(calculation: Calculation) -> dict[str, Number]:
    subject = calculation.subject
    parts = calculation.parts_of(subject) if isinstance(subject, Constant) else calculation.roots
    found = {}
    for each in parts:
        with suppress(NotApplicableError):
            found[each.name] = calculation.shifted.for_user(each)
    return found


def _described(result: Evaluation, calculation: Calculation) -> Evaluation:
    """With its inputs, hypotheses and formula."""
    inputs, given = calculation.inputs, calculation.inputs.set
    shown = [each for each in calculation.relevant if each in calculation.leaves or each in given]
    sizes, labels = {}, {each.name: Label.of(each) for each in calculation.used}
    for each in sorted(shown, key=lambda each: each.definition.rank):
        with suppress(NotApplicableError):  # the reason for no value will say why
            sizes[each.name] = (
                _floats(inputs.arrays[each]) if each in inputs.arrays else _size(calculation, each)
            )
            labels[each.name] = Label.of(each, *_origin(calculation, each))
    if inputs.mixing_time is not None and (rho := calculation.paper.sheet.roles["rho"]) in shown:
        time = inputs.mixing_time
        sizes[MIXING_TIME] = time if isinstance(time, sympy.Expr) else _floats(time)
        labels[MIXING_TIME] = MIXING
        labels[rho.name] = Label.of(rho, "from the mixing time")
    if calculation.values.scale != 1:
        sizes[FEATURE_SCALE] = calculation.values.scale
        origin = "measured" if calculation.measure else "set"
        labels[FEATURE_SCALE] = Label("", r"\mathrm{scale}", "What the features were divided by.", origin)

    subject, paper, edition = calculation.subject, calculation.paper, calculation.edition
    formula: Statement | None
    credit: str
    if isinstance(subject, Theorem):
        formula = claim_statement(calculation.claim, subject, paper)
        credit = TheoremBound(paper, subject, edition).credit
    else:
        own = None if subject in given else subject.formula(edition)
        formula = None if own is None else formula_statement(subject, own, [edition], paper)
        credit = f"Source: {subject.definition.credit(edition, paper.authors)}."
    return replace(
        result,
        inputs=sizes,
        labels=labels,
        assumed=[each.name for each in calculation.used if each in calculation.worst_cases],
        defaults=[each.name for each in calculation.used if each in calculation.defaults],
        what_if=[each.name for each in calculation.what_if],
        unused=[
            each.name
            for each in given
            if each not in calculation.relevant and not _shapes_run(calculation, each)
        ],
        assumptions=calculation.hypotheses,
        formula=formula,
        credit=None if calculation.what_if else credit,
        warnings=calculation.warnings,
    )


def _origin(calculation: Calculation, constant: Constant) -> tuple[str, sympy.Expr | None]:
    """Where an input's value came from, and from what expression, if any."""
    if constant in calculation.inputs.set:
        origin = "what-if" if constant in calculation.what_if else "set"
        return origin, calculation.inputs.formulas.get(constant)
    if constant in calculation.worst_cases:
        return "worst case", calculation.worst_cases[constant]
    if (usual := calculation.defaults.get(constant)) is not None:
        return "default", None if usual.is_number else usual
    return "the run's" if constant.definition.role in RUN_ROLES else "measured", None


def _shapes_run(calculation: Calculation, constant: Constant) -> bool:
    """On a problem, R_θ reaches a value through the default R_w, and through what is measured on its ball."""
    is_of_the_run = calculation.measure and constant.definition.role in RUN_ROLES
    if not is_of_the_run or constant in calculation.inputs.arrays:
        return False
    numbers = {each: size for each, size in calculation.inputs.numbers.items() if each != constant}
    without = replace(calculation, inputs=replace(calculation.inputs, numbers=numbers))
    try:
        return any(without.values[each] != calculation.values[each] for each in calculation.leaves)
    except (NotApplicableError, InputError):
        return True


def _along(result: Evaluation, first: Calculation, points: list[dict[Constant, Number]]) -> Evaluation:
    """At every point of the arrays. A point that has no value gives nan."""
    shape, rows, reasons = first.inputs.shape, list[dict[Any, Number]](), list[str]()
    followers = [
        each for each in first.leaves if each.name in result.inputs and each not in first.inputs.arrays
    ]
    hypotheses = dict(zip(first.assumptions, first.hypotheses, strict=True))
    for point in points:
        calculation, row = first.at(point), dict[Any, Number]()
        rows.append(row)
        try:
            row |= {each: calculation.values.for_user(each) for each in followers}
            row[None] = calculation.for_user(first.value_at(calculation.values))
            row |= _terms(calculation)
        except MissingInputError:
            calculation.require_inputs()
            raise
        except NotApplicableError as reason:
            if reason.cause not in reasons:  # the first point at which each one fails
                with suppress(NotApplicableError):
                    pairs = zip(calculation.assumptions, calculation.hypotheses, strict=True)
                    hypotheses |= {each: found for each, found in pairs if found.holds is False}
            reasons.append(reason.cause)

    def column(key: Any) -> Any:
        return _floats(np.array([row.get(key, np.nan) for row in rows], dtype=object).reshape(shape))

    moved = {each.name: column(each) for each in followers if len({row.get(each) for row in rows}) > 1}
    names = dict.fromkeys(key for row in rows for key in row if isinstance(key, str))
    return replace(
        result,
        value=column(None),
        terms={name: column(name) for name in names},
        inputs=result.inputs | moved,
        assumptions=[
            replace(each, witness=f"{EVERYWHERE}.", values=EVERYWHERE) if each.holds else each
            for each in hypotheses.values()
        ],
        reason=f"{len(reasons)} of {len(rows)} points have no value. {reasons[0]}" if reasons else None,
        guaranteed=first.is_proved and len(reasons) < len(rows),
    )


def _floats(numbers: Any) -> Any:
    """An array keeps mpmath's numbers only if float64 cannot hold one of them."""
    with np.errstate(invalid="ignore"):  # for the nan of a point with no value
        found = np.frompyfunc(lambda each: plain(each) if mp.isfinite(each) else float(each), 1, 1)(numbers)
    is_plain = isinstance(found, np.ndarray) and all(isinstance(each, float) for each in found.flat)
    return found.astype(float) if is_plain else found
