"""A value with its formula, inputs and hypotheses; and as bars, curves or a map."""

from typing import TYPE_CHECKING, Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.numbers import constant_text, precise, text
from bounds.core.notation import as_text
from bounds.media.document import Document, Heading, Math, Notation, Paragraph, Table
from bounds.questions.evaluate import Evaluation, Label
from bounds.questions.request import Panels
from bounds.show.views.derivation import typeset

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DIGITS = 6
MOST_LINES = 6
HOLDS = {True: "yes", False: "NO", None: "assumed"}


def title_of(result: Evaluation) -> str:
    edition = f", {result.edition} edition" if result.edition else ""
    return f"{result.title}{edition}" + (f", on {result.problem}" if result.problem else "")


def shown(value: Any) -> str:
    if hasattr(value, "free_symbols"):
        return as_text(value)
    if not isinstance(value, np.ndarray):
        return constant_text(value, DIGITS)
    known = [each for each in value.flat if each == each]
    span = f", {text(min(known))} to {text(max(known))}" if known else ""
    return f"{'×'.join(map(str, value.shape))} values{span}"


def headline(result: Evaluation) -> Document:
    """The value, and what must be said with it."""
    if result.value is None:
        blocks: Document = [Paragraph(result.reason or "", "warning", "No value.")]
    else:
        relation = "≤" if result.quantity else "="
        lead = f"{'What if: ' * bool(result.what_if)}{result.subject.letter} {relation} {shown(result.value)}"
        blocks = [Paragraph("", "warning" if result.what_if else "plain", lead)]
    notes = (
        [result.reason, *result.warnings]
        if result.reason and result.value is not None
        else [*result.warnings]
    )
    if result.unused:
        notes.append(f"It does not use {', '.join(result.unused)}.")
    blocks += [Paragraph(" ".join(notes), "warning")] if notes else []
    if result.other_papers:
        choices = " or ".join(f"--paper {each}" for each in result.other_papers)
        blocks.append(Paragraph(f"The name has another meaning with {choices}.", "quiet"))
    return blocks


def document(result: Evaluation) -> Document:
    blocks = [Heading(title_of(result), 1), *headline(result)]
    about = "" if result.quantity else result.subject.meaning
    if about := f"{about} {result.credit or ''}".strip():
        blocks.append(Paragraph(about, "quiet"))
    if formula := result.formula:
        blocks.append(Math(formula.text, formula.lines) if formula.latex else Paragraph(formula.text))
    if result.terms:
        blocks.append(Table(["Term", "Value", "Share"], _aligned("k{}r", result.terms), _term_rows(result)))
    if parts := {name: size for name, size in result.parts.items() if name not in result.inputs}:
        rows = [[name, shown(size), Notation(result.labels[name].meaning)] for name, size in parts.items()]
        blocks.append(Table(["Constant", "Value", ""], "krl", rows))
    if result.inputs:
        rows = [
            [name, shown(size), Notation(result.labels[name].origin)] for name, size in result.inputs.items()
        ]
        blocks.append(Table(["Input", "Value", "From"], _aligned("k{}l", result.inputs), rows))
    if result.assumptions:
        rows = [
            [
                HOLDS[each.holds],
                Notation(each.statement),
                "" if each.holds is None else each.witness.removesuffix("."),
            ]
            for each in result.assumptions
        ]
        blocks.append(Table(["Holds", "It needs", "Here"], "kll", rows))
    return blocks


def _aligned(columns: str, values: dict[str, Any]) -> str:
    """An expression has to wrap, and a number must not."""
    return columns.format("l" if any(len(shown(each)) > 24 for each in values.values()) else "r")


def _term_rows(result: Evaluation) -> list[list[str]]:
    is_number = not isinstance(result.value, np.ndarray) and not hasattr(result.value, "free_symbols")
    whole = result.value if is_number and result.value and min(result.terms.values()) >= 0 else None
    return [
        [name, shown(size), f"{float(precise(size) / whole):.1%}" if whole else ""]
        for name, size in result.terms.items()
    ]


def figure(result: Evaluation, ax: Panels = None) -> "Figure":
    from bounds.media.figures import new_figure

    if result.value is None:
        raise InputError(f"There is no value to draw. {result.reason}")
    if hasattr(result.value, "free_symbols"):
        raise InputError("A value in symbols has no figure. Give an array in place of the symbol.")
    drawing, (axes,) = new_figure(title_of(result), ax=ax)
    if isinstance(result.value, np.ndarray):
        _draw_arrays(axes, result)
    else:
        _draw_sizes(axes, result)
    return drawing


def _draw_sizes(axes: "Axes", result: Evaluation) -> None:
    """The value beside its terms or, for a constant, beside what its formula reads."""
    from bounds.media.figures import COLOURS, decades, exponent

    parts = result.terms or {_typeset(result.labels[name]): size for name, size in result.parts.items()}
    sizes = {"bound" if result.quantity else result.subject.letter: result.value, **parts}
    top = max((exponent(abs(size)) for size in sizes.values() if size), default=0)
    places = [max(exponent(abs(size)), top - 30) if size else top - 30 for size in sizes.values()]
    left = np.floor(min((each for each in places if each > top - 30), default=top)) - 1
    colours = [COLOURS["theorem"], *[COLOURS["simulated"]] * len(parts)]
    bars = axes.barh(list(sizes), [max(each - left, 0) for each in places], 0.6, left, color=colours)
    axes.bar_label(bars, [text(size) for size in sizes.values()], padding=4)
    axes.set(xlabel="absolute value", xlim=(left, top + 0.2 * (top - left)), ylim=(len(sizes) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    decades(axes)


def _draw_arrays(axes: "Axes", result: Evaluation) -> None:
    from bounds.media.figures import COLOURS, LEGEND_BELOW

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
    label = "bound on " * bool(result.quantity) + _typeset(result.subject)
    axes.set(xlabel=_typeset(result.labels[names[0]]), xscale=_scale(along))
    if value.ndim == 2 and len(np.unique(varied[names[1]])) > MOST_LINES:
        mesh = axes.pcolormesh(along, varied[names[1]], sizes, norm=_scale(sizes), shading="gouraud")
        axes.figure.colorbar(mesh, ax=axes, label=label)
        axes.set(ylabel=_typeset(result.labels[names[1]]), yscale=_scale(varied[names[1]]))
        return
    axes.set(ylabel=label, yscale=_scale(sizes))
    if value.ndim == 2:
        for level in np.unique(other := varied[names[1]]):
            words = f"{_typeset(result.labels[names[1]])} = {text(level)}"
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


def _typeset(label: Label) -> str:
    return typeset(label.latex, label.letter)
