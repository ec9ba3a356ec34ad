"""Every constant of the algorithm's paper, on one problem."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Unpack, cast

import numpy as np

from algorithms.base.numbers import Number, text
from algorithms.model.evaluation import PolicyEvaluation
from bounds.analysis.statements import value_text
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant
from bounds.core.editions import MODEL_WRITTEN, Edition
from bounds.core.notation import as_latex
from bounds.core.values import Values
from bounds.media import latex
from bounds.media.document import Document, Heading, Math, Notation, Paragraph, Table, by_reason, number
from bounds.media.figures import COLOURS, LEGEND_ABOVE, Figure, Panels, decades, exponent, new_figure
from bounds.media.records import Key, to_json
from bounds.options import ConstantsOptions
from bounds.questions.bound import NO_GUARANTEE
from bounds.questions.result import Answer
from bounds.settings import command
from bounds.study import Study

DIGITS = 6
WEIGHTS_SHOWN = 12


@dataclass(frozen=True)
class Approximation:
    """What a policy evaluation converges to, beside the truth. All in the user's coordinates."""

    theta_star: list[float]
    start_value: float | None
    start_approximation: float
    states: list[str]
    true_values: list[float | None]
    approximate_values: list[float]

    @classmethod
    def of(cls, model: PolicyEvaluation) -> "Approximation":
        chain, true, approximate = model.chain, model.true_values, model.features @ model.theta_star
        start_value = chain.start[chain.start > 0] @ true[chain.start > 0]
        return cls(
            theta_star=model.coordinates.to_user(model.theta_star).tolist(),
            start_value=None if np.isnan(start_value) else float(start_value),
            start_approximation=float(chain.start @ approximate),
            states=[chain.mdp.state_name(state) for state in chain.states],
            true_values=[None if np.isnan(value) else value for value in true.tolist()],
            approximate_values=approximate.tolist(),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Constants(Answer):
    """`printed` holds the paper's own values where they differ, and None where it has none.

    `unavailable` says why each of the other constants has no value here. The features were divided by
    `feature_scale`: radii and stepsizes are the user's, and the rest belong to the scaled problem.
    """

    question = "constants"
    edition = Key[str | None]("study.method.named_edition")
    constants: dict[str, Number]
    printed: dict[str, Number | None]
    unavailable: dict[str, str]
    feature_scale = Key[float](lambda self: self.study.paper.analysis(self.run).scale)
    approximation: Approximation | None = field(repr=False)

    @property
    def values(self) -> Values:
        return self.study.method.values(self.run)

    @property
    def theta_star(self) -> list[float] | None:
        return self.approximation.theta_star if self.approximation else None

    @property
    def start_value(self) -> float | None:
        return self.approximation.start_value if self.approximation else None

    def __getitem__(self, name: str) -> Number:
        if name in self.unavailable:
            raise NotApplicableError(f"{name} has no value here. {self.unavailable[name]}")
        return self.constants[name]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | to_json(self.approximation or {})

    def latex(self) -> str:
        """A table for a paper, in two halves side by side. It needs no package."""
        sheet, rows = self.study.method.paper.sheet, []
        head = ["", (self.edition or "value").capitalize(), *["Printed"] * bool(self.printed)]
        for name, value in self.constants.items():
            about, printed = sheet[name].definition, self.printed.get(name)
            beside = latex.number(None if printed is None else text(printed)) if name in self.printed else ""
            rows.append(
                [f"${about.latex}$", latex.number(value_text(value, 4, about.is_bound)), beside][: len(head)]
            )
        half = (len(rows) + 1) // 2
        halves = [
            [*left, rf"\qquad {first}", *right]
            for left, (first, *right) in zip_longest(rows[:half], rows[half:], fillvalue=[""] * len(head))
        ]
        table = latex.table(head * 2, "lrr"[: len(head)] * 2, halves, latex.escaped(_caption(self)))
        return f"{latex.NO_PACKAGE}\n{table}"

    def document(self) -> Document:
        blocks = [*self.opening(), *tables(self), *self.warning()]
        if self.approximation:
            blocks += [Heading("The solution"), solution(self.approximation)]
        return blocks + self.closing()

    def figure(self, ax: Panels = None) -> Figure:
        sheet = self.study.method.paper.sheet
        names = [
            name for name, value in self.constants.items() if value and sheet[name].formula() is not None
        ]
        drawing, (axes,) = new_figure(f"Constants for {self.title}", height=1.6 + 0.22 * len(names), ax=ax)
        for edition, values, marker in (
            (self.edition or "theorem", self.constants, "o"),
            ("printed", self.printed, "x"),
        ):
            points = [
                (exponent(abs(value)), row) for row, value in enumerate(map(values.get, names)) if value
            ]
            if points:
                label = {"printed": "printed (no guarantee)", "theorem": "value"}.get(edition, edition)
                axes.plot(*zip(*points, strict=True), marker, color=COLOURS[edition], label=label)
        axes.set_yticks(range(len(names)), [f"${as_latex(sheet[name])}$" for name in names])
        axes.set(xlabel="absolute value", ylim=(len(names), -1))
        decades(axes)
        if self.edition:
            axes.legend(**LEGEND_ABOVE)
        return drawing


@command
def constants(problem: Any, **options: Unpack[ConstantsOptions]) -> Constants:
    """Compute every constant of a paper, with the printed value beside it where that differs.

    Returns
    -------
    Constants
        It can be indexed by a constant's name.

    Examples
    --------
    >>> round(constants("coin")["K_f1"], 4)
    4.8889
    """
    return constants_of(Study.for_command("constants", problem, options))


def constants_of(study: Study) -> Constants:
    method, paper, model = study.method, study.method.paper, study.model
    run = method.run_of(study.recipe, model)
    # One theorem may need less of the radii than the lemmas do.
    values, as_printed = method.values(run, *paper.theorems), method.analysis(run).values(Edition.PRINTED)
    found, printed, unavailable = {}, {}, {}
    for section in paper.sheet.sections:
        for constant in section.constants if section.listed else ():
            try:
                found[constant.name] = values.for_user(constant)
            except NotApplicableError as reason:
                unavailable[constant.name] = str(reason)
                continue
            if (other := _value_or_none(as_printed, constant)) != found[constant.name]:
                printed[constant.name] = other
    approximation = None if model.is_control else Approximation.of(cast(PolicyEvaluation, model))
    return Constants(study, run, found, printed, unavailable, approximation)


def _value_or_none(values: Values, constant: Constant) -> Number | None:
    try:
        return values.for_user(constant)
    except NotApplicableError:
        return None


def _caption(result: Constants) -> str:
    authors, is_printed = result.study.method.paper.authors, result.edition == "printed"
    sentences = [f"Constants for {result.title}, from the"]
    if result.edition is None or is_printed:
        sentences.append(f"formulas of {authors}{' and what tdbounds builds on them' * is_printed}.")
    else:
        sentences.append(f"analysis of {authors} as tdbounds repairs and extends it. {MODEL_WRITTEN}")
    if result.printed:
        sentences.append("Printed values are shown where they differ.")
    if result.printed or is_printed:
        sentences.append("Printed values are no guarantee.")
    if (scale := result.feature_scale) != 1:
        sentences.append(f"All but radii and stepsizes are for the features divided by {text(scale)}.")
    if result.caveat:
        sentences.append(
            "The constants hold within the radii, and a bound on an average counts the steps after a run "
            "leaves them as zero."
        )
    return " ".join(sentences)


def tables(result: Constants, typeset: bool = False) -> Document:
    """One table for each section. Typeset, it has the formulas and the sources too."""
    blocks: Document = []
    if result.edition == "printed":
        blocks.append(Paragraph(NO_GUARANTEE, "warning", "Printed edition."))
    elif result.printed:
        blocks.append(
            Paragraph("The paper's printed value, which is no guarantee, is shown where it differs.", "quiet")
        )
    level = 3 if typeset else 2  # the report puts them under a heading of its own
    for section in result.study.method.paper.sheet.sections:
        constants = [each for each in section.constants if each.name in result.constants]
        if constants:
            blocks += [Heading(section.title, level), _table(result, constants, typeset)]
    return blocks + by_reason("Without a value here", result.unavailable, level)


def _table(result: Constants, constants: list[Constant], typeset: bool) -> Table:
    edition = result.study.method.edition
    differs = any(each.name in result.printed for each in constants)
    head = ["", (result.edition or "value").capitalize(), *["Printed"] * differs, ""]
    align = "krrl" if differs else "krl"
    if typeset:
        has_formulas = any(each.formula(edition) is not None for each in constants)
        head, align = [*head, "Formula" * has_formulas, "Source"], align + "ll"
    rows = []
    for each in constants:
        name = Math(each.name, (as_latex(each),)) if typeset else each.name
        row = [name, value_text(result.constants[each.name], DIGITS, each.definition.is_bound)]
        if differs:
            row.append(number(result.printed[each.name], DIGITS) if each.name in result.printed else "")
        row.append(Notation(each.definition.meaning))
        if typeset:
            formula, source = each.formula(edition), str(each.definition.source_in(edition))
            row += ["" if formula is None else Math(str(formula), (as_latex(formula),)), source]
        rows.append(row)
    return Table(head, align, rows)


def solution(found: Approximation) -> Paragraph:
    weights = [text(each, DIGITS) for each in found.theta_star[:WEIGHTS_SHOWN]]
    if len(found.theta_star) > WEIGHTS_SHOWN:
        weights.append(f"and {len(found.theta_star) - WEIGHTS_SHOWN} more")
    true = (
        "has no finite true value"
        if found.start_value is None
        else f"is truly {text(found.start_value, DIGITS)}"
    )
    return Paragraph(
        f"θ* = ({', '.join(weights)}). The target policy's value at the start {true}, and θ* gives "
        f"{text(found.start_approximation, DIGITS)}."
    )
