"""A constant or a theorem on named inputs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import sympy

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp, plain, precise, text
from bounds.analysis.statements import Statement, claim_statement, formula_statement, value_text
from bounds.calculator.calculation import Calculation, in_symbols
from bounds.calculator.inputs import FEATURE_SCALE, MIXING_TIME, RUN_ROLES
from bounds.calculator.request import SheetRequest
from bounds.core.assumption import Finding, MissingInputError, NotApplicableError
from bounds.core.constant import Constant
from bounds.core.notation import as_flowing, as_text, letter
from bounds.core.theorem import Theorem
from bounds.media import latex
from bounds.media.document import Document, Heading, Math, Notation, Paragraph, Table, aside
from bounds.media.figures import (
    COLOURS,
    LEGEND_BELOW,
    Axes,
    Figure,
    Panels,
    decades,
    exponent,
    new_figure,
    typeset,
)
from bounds.methods.theorem import TheoremBound
from bounds.options import CalculatorOptions, command
from bounds.questions.result import Result

DIGITS = 6
MOST_LINES = 6
EVERYWHERE = "At every point that has a value"
HOLDS = {True: "yes", False: "NO", None: "assumed"}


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
class Evaluated(Result):
    """`value` is a number, an array if an input is one, or a sympy expression if an input is a symbol.

    Where there is none, `reason` says why. Of the `inputs`, those in `set` were given, those in `assumed`
    took their worst case, and those in `defaults` the usual choice. Any others come from the `problem`.
    `what_if` names the constants whose formulas were overruled, and `unused` what was set to no purpose.
    `guaranteed` says whether the value is a theorem's proved bound, given its `assumptions`.
    """

    question = "evaluate"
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

    @property
    def caveat(self) -> str | None:
        return " ".join(self.warnings) or None

    def headline(self) -> Document:
        """The title, the value, and what must be said with it."""
        blocks: Document = [Heading(self.title, 1)]
        notes = [*self.warnings, *[f"It does not use {', '.join(self.unused)}."] * bool(self.unused)]
        if self.value is None:
            blocks.append(Paragraph(self.reason or "", "warning", "No value."))
        else:
            value = f"{'≤' if self.quantity else '='} {_shown(self.value, self.subject.is_bound)}"
            lead = f"{'What if: ' * bool(self.what_if)}{self.subject.letter} {value}"
            blocks.append(Paragraph("", "warning" if self.what_if else "plain", lead))
            notes = [self.reason, *notes] if self.reason else notes
        blocks += [Paragraph(" ".join(notes), "warning")] if notes else []
        choices = " or ".join(f"--paper {each}" for each in self.other_papers)
        return blocks + aside(choices and f"The name has another meaning with {choices}.")

    def document(self) -> Document:
        blocks, labels = self.headline(), self.labels
        blocks += aside(f"{'' if self.quantity else self.subject.meaning} {self.credit or ''}".strip())
        if formula := self.formula:
            blocks.append(Math(formula.text, formula.lines) if formula.latex else Paragraph(formula.text))
        parts = [
            [name, _shown(size, labels[name].is_bound), Notation(labels[name].meaning)]
            for name, size in self.parts.items()
            if name not in self.inputs
        ]
        inputs = [
            [name, _shown(size, labels[name].is_bound), Notation(labels[name].provenance)]
            for name, size in self.inputs.items()
        ]
        hypotheses = [[HOLDS[each.holds], Notation(each.statement), each.values] for each in self.assumptions]
        tables = [
            Table(["Term", "Value", "Share"], f"k{_side(self.terms)}r", _term_rows(self)),
            Table(["Constant", "Value", ""], "krl", parts),
            Table(["Input", "Value", "From"], f"k{_side(self.inputs)}l", inputs),
            Table(["Holds", "It needs", "Here"], "kll", hypotheses),
        ]
        return [*blocks, *(each for each in tables if each.rows)]

    def latex(self) -> str:
        """The formula with its value, and a table of the inputs. It needs amsmath and amssymb."""
        lines = [latex.AMS_PACKAGES, latex.comment(f"{self.title}. {self.credit or ''}")]
        if self.formula and self.formula.flowing:
            lines.append(latex.display(self.formula.flowing))
        if self.value is None:
            lines.append(latex.comment(f"It has no value. {self.reason}"))
        else:
            sides = (
                self.subject.latex,
                r"\le" if self.quantity else "=",
                _math(self.value, self.subject.is_bound),
            )
            lines.append(latex.display(" ".join(sides)))
        if rows := [
            [
                f"${self.labels[name].latex}$",
                f"${_math(size, self.labels[name].is_bound)}$",
                self.labels[name].origin,
            ]
            for name, size in self.inputs.items()
        ]:
            lines.append(latex.table(["Input", "Value", "Origin"], f"l{_side(self.inputs)}l", rows))
        lines += [
            latex.comment(f"Assumed: {each.statement}.") for each in self.assumptions if each.holds is None
        ]
        return "\n".join([*lines, *map(latex.paragraph, self.warnings)])

    def figure(self, ax: Panels = None) -> Figure:
        if self.value is None:
            raise InputError(f"There is no value to draw. {self.reason}")
        if isinstance(self.value, sympy.Expr):
            raise InputError("A value in symbols has no figure. Give an array in place of the symbol.")
        drawing, (axes,) = new_figure(self.title, ax=ax)
        if isinstance(self.value, np.ndarray):
            _draw_arrays(axes, self)
        else:
            _draw_sizes(axes, self)
        return drawing


@command
def evaluate(
    name: Any, set: Any = None, *, problem: Any = None, **options: Unpack[CalculatorOptions]
) -> Evaluated:
    """Compute any constant or theorem from named inputs.

    Parameters
    ----------
    name : str, Constant or Theorem
        Such as "C5", "theorem2" or "Lemma 19".
    set : mapping
        From names, or the paper's symbols, to numbers, arrays or sympy expressions.
        To set a constant that has a formula asks what if. `mixing_time` stands for 1/(1 − ρ). An option
        such as `alpha` sets the input that it names.
    problem : optional
        Whatever `algorithms.load` takes. The inputs that are not set are measured on it.

    Returns
    -------
    Evaluated
        The `value`, the `inputs` that it took, and which of them were `assumed` to be at their worst.

    Examples
    --------
    >>> evaluate("K_g1", {"gamma": 0.9, "rho_max": 2, "R_w": 10}).value
    36.0
    """
    return evaluation_of(SheetRequest(name, set, problem, **options))


def evaluation_of(request: SheetRequest) -> Evaluated:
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
    result = Evaluated(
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


def _described(result: Evaluated, calculation: Calculation) -> Evaluated:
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
        return "what-if" if constant in calculation.what_if else "set", calculation.inputs.formulas.get(
            constant
        )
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


def _along(result: Evaluated, first: Calculation, points: list[dict[Constant, Number]]) -> Evaluated:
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


def _shown(value: Any, is_bound: bool = False) -> str:
    if isinstance(value, sympy.Expr):
        return as_text(value)
    if not isinstance(value, np.ndarray):
        return value_text(value, DIGITS, is_bound)
    known = [each for each in value.flat if each == each]
    span = f", {text(min(known))} to {value_text(max(known), 4, is_bound)}" if known else ""
    return f"{'×'.join(map(str, value.shape))} values{span}"


def _math(value: Any, is_bound: bool = False) -> str:
    if isinstance(value, sympy.Expr):
        return as_flowing(value)
    return rf"\mbox{{{value.size} values}}" if np.ndim(value) else latex.math(value_text(value, 4, is_bound))


def _side(values: dict[str, Any]) -> str:
    """Of a column of values. An expression has to wrap, and a number must not."""
    return "l" if any(len(_shown(each)) > 24 for each in values.values()) else "r"


def _term_rows(result: Evaluated) -> list[list[str]]:
    is_number = not isinstance(result.value, np.ndarray | sympy.Expr)
    whole = (
        result.value if is_number and result.value and min(result.terms.values(), default=0) >= 0 else None
    )
    return [
        [name, _shown(size, is_bound=True), f"{float(precise(size) / whole):.1%}" if whole else ""]
        for name, size in result.terms.items()
    ]


def _draw_sizes(axes: Axes, result: Evaluated) -> None:
    """The value beside its terms or, for a constant, beside what its formula reads."""
    parts = result.terms or {result.labels[name].typeset: size for name, size in result.parts.items()}
    sizes = {"bound" if result.quantity else result.subject.letter: result.value, **parts}
    top = max((exponent(abs(size)) for size in sizes.values() if size), default=0)
    places = [max(exponent(abs(size)), top - 30) if size else top - 30 for size in sizes.values()]
    left = np.floor(min((each for each in places if each > top - 30), default=top)) - 1
    colours = [COLOURS["theorem"], *[COLOURS["simulated"]] * len(parts)]
    bars = axes.barh(list(sizes), [max(each - left, 0) for each in places], 0.6, left, color=colours)
    axes.bar_label(bars, [value_text(size, 4, result.subject.is_bound) for size in sizes.values()], padding=4)
    axes.set(xlabel="absolute value", xlim=(left, top + 0.2 * (top - left)), ylim=(len(sizes) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    decades(axes)


def _draw_arrays(axes: Axes, result: Evaluated) -> None:
    value = result.value
    given = [name for name, label in result.labels.items() if label.origin in ("set", "what-if")]
    varied = {
        name: np.broadcast_to(result.inputs[name], value.shape).astype(float)
        for name in given
        if np.size(result.inputs[name]) > 1
    }
    if not varied or value.ndim > 2 or (value.ndim == 2 and len(varied) != 2):
        raise InputError(
            "A figure needs arrays along one axis, or two arrays that make a grid, of inputs that are used."
        )
    names, sizes = sorted(varied, key=lambda name: -len(np.unique(varied[name]))), _as_floats(value)
    along = varied[names[0]]
    label = "bound on " * bool(result.quantity) + result.subject.typeset
    axes.set(xlabel=result.labels[names[0]].typeset, xscale=_scale(along))
    if value.ndim == 2 and len(np.unique(varied[names[1]])) > MOST_LINES:
        mesh = axes.pcolormesh(along, varied[names[1]], sizes, norm=_scale(sizes), shading="gouraud")
        axes.figure.colorbar(mesh, ax=axes, label=label)
        axes.set(ylabel=result.labels[names[1]].typeset, yscale=_scale(varied[names[1]]))
        return
    axes.set(ylabel=label, yscale=_scale(sizes))
    if value.ndim == 2:
        for level in np.unique(other := varied[names[1]]):
            words = f"{result.labels[names[1]].typeset} = {text(level)}"
            axes.plot(along[other == level], sizes[other == level], label=words)
    else:
        axes.plot(
            along, sizes, color=COLOURS["theorem"], lw=2, label="bound" if len(result.terms) > 1 else None
        )
        limits = axes.get_ylim()  # a term that vanishes would flatten the rest
        for name, term in result.terms.items() if len(result.terms) > 1 else ():
            axes.plot(along, _as_floats(term), ":", label=name)
        axes.set_ylim(limits[0] / (100 if result.terms and axes.get_yscale() == "log" else 1), limits[1])
    if axes.get_legend_handles_labels()[0]:
        axes.legend(**LEGEND_BELOW)


def _as_floats(values: Any) -> Any:
    """What no axis can show becomes a gap."""
    return np.array([float(each) if abs(each) < 1e150 else np.nan for each in values.flat]).reshape(
        values.shape
    )


def _scale(values: Any) -> str:
    known = values[np.isfinite(values)]
    return "log" if known.size and known.min() > 0 and known.max() > 20 * known.min() else "linear"
