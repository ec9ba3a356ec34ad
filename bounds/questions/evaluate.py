"""A constant or a theorem on named inputs, as tables, as LaTeX and as a figure."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import sympy

from algorithms.base.errors import InputError
from algorithms.base.numbers import precise, text
from bounds.analysis.statements import value_text
from bounds.calculator.evaluation import Evaluation, evaluation_of
from bounds.calculator.request import SheetRequest
from bounds.core.notation import as_flowing, as_text
from bounds.media import latex
from bounds.media.document import Document, Heading, Math, Notation, Paragraph, Table, aside
from bounds.media.figures import COLOURS, LEGEND_BELOW, Axes, Figure, Panels, decades, exponent, new_figure
from bounds.options import CalculatorOptions
from bounds.questions.result import Result
from bounds.settings import command

DIGITS = 6
MOST_LINES = 6
HOLDS = {True: "yes", False: "NO", None: "assumed"}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluated(Evaluation, Result):
    """`value` is a number, an array if an input is one, or a sympy expression if an input is a symbol.

    Where there is none, `reason` says why. Of the `inputs`, those in `set` were given, those in `assumed`
    took their worst case, and those in `defaults` the usual choice. Any others come from the `problem`.
    `what_if` names the constants whose formulas were overruled, and `unused` what was set to no purpose.
    `guaranteed` says whether the value is a theorem's proved bound, given its `assumptions`.
    """

    question = "evaluate"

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
            relation, value = r"\le" if self.quantity else "=", _math(self.value, self.subject.is_bound)
            lines.append(latex.display(f"{self.subject.latex} {relation} {value}"))
        rows = []
        for name, size in self.inputs.items():
            label = self.labels[name]
            rows.append([f"${label.latex}$", f"${_math(size, label.is_bound)}$", label.origin])
        if rows:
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
    return Evaluated(**vars(evaluation_of(SheetRequest(name, set, problem, **options))))


def _shown(value: Any, is_bound: bool = False) -> str:
    if isinstance(value, sympy.Expr):
        return as_text(value)
    if not isinstance(value, np.ndarray):
        return value_text(value, DIGITS, is_bound)
    known = [each for each in value.flat if each == each]
    ends = [value_text(end(known), 4, is_bound) for end in (min, max) if known]
    return f"{'×'.join(map(str, value.shape))} values" + f", {' to '.join(ends)}" * bool(ends)


def _math(value: Any, is_bound: bool = False) -> str:
    if isinstance(value, sympy.Expr):
        return as_flowing(value)
    return rf"\mbox{{{value.size} values}}" if np.ndim(value) else latex.math(value_text(value, 4, is_bound))


def _side(values: dict[str, Any]) -> str:
    """Of a column of values. An expression has to wrap, and a number must not."""
    return "l" if any(len(_shown(each)) > 24 for each in values.values()) else "r"


def _term_rows(result: Evaluated) -> list[list[str]]:
    is_number = not isinstance(result.value, np.ndarray | sympy.Expr)
    whole = result.value if is_number and result.value and min(result.terms.values(), default=0) >= 0 else 0
    return [
        [name, _shown(size, is_bound=True), f"{float(precise(size) / whole):.1%}" if whole else ""]
        for name, size in result.terms.items()
    ]


def _draw_sizes(axes: Axes, result: Evaluated) -> None:
    """The value beside its terms or, for a constant, beside what its formula reads."""
    parts = result.terms or {result.labels[name].typeset: size for name, size in result.parts.items()}
    sizes = {"bound" if result.quantity else result.subject.letter: result.value, **parts}
    are_bounds = {each.typeset: each.is_bound for each in result.labels.values()}
    shown = [
        value_text(size, 4, are_bounds.get(name, result.subject.is_bound)) for name, size in sizes.items()
    ]
    top = max((exponent(abs(size)) for size in sizes.values() if size), default=0)
    places = [max(exponent(abs(size)), top - 30) if size else top - 30 for size in sizes.values()]
    left = np.floor(min((each for each in places if each > top - 30), default=top)) - 1
    colours = [COLOURS["theorem"], *[COLOURS["simulated"]] * len(parts)]
    bars = axes.barh(list(sizes), [max(each - left, 0) for each in places], 0.6, left, color=colours)
    axes.bar_label(bars, shown, padding=4)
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
    return np.where(abs(values) < 1e150, values, np.nan).astype(float)


def _scale(values: Any) -> str:
    known = values[np.isfinite(values)]
    return "log" if known.size and known.min() > 0 and known.max() > 20 * known.min() else "linear"
