"""A comparison as a table of the last step for each problem, and as a panel of curves for each."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from algorithms.base.numbers import counted, text
from bounds.core.editions import Credit
from bounds.media.document import Bullets, Document, Heading, Paragraph, Table, printable
from bounds.methods.comparing import UNSTABLE
from bounds.methods.method import Kind
from bounds.questions.compare import METHODS, Comparison, Series
from bounds.questions.request import Panels
from bounds.show.views.common import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SYMBOLS = {
    "alpha": "α",
    "beta": "β",
    "alpha_decay": "α decay",
    "beta_decay": "β decay",
    "regularisation": "κ",
}
STYLES: dict[str, dict[str, Any]] = {
    "simulated": {"ls": "-", "lw": 1.3},
    "exact": {"ls": (0, (4, 2)), "lw": 1.3},
    "certified": {"ls": ":", "lw": 1.3},
    "bound": {"ls": "-.", "lw": 1},
}
EDITION_MARKS = {"printed": "x", "corrected": "o", "sharp": "^"}  # on a bound, where the edition varies
PANELS_ACROSS = 3


class Line(NamedTuple):
    """One run under one edition, with each method's series."""

    labels: dict[str, Any]
    series: dict[str, Series]


def last_steps(result: Comparison) -> list[Line]:
    others = {(_run_of(each), each.method): each for each in result.series}
    return [
        Line(each.labels, {method: others[_run_of(each), method] for method in METHODS} | {"bound": each})
        for each in result.series
        if each.method == "bound"
    ]


def methods_shown(series: Sequence[Series]) -> list[str]:
    """Those that have a figure somewhere, or diverged."""
    known = {each.method for each in series if each.values[-1] is not None or each.has_diverged}
    return [method for method in METHODS if method in known]


def quantity_latex(series: Iterable[Series]) -> list[str]:
    return list(dict.fromkeys(each.quantity.latex for each in series if each.quantity and each.kind))


def document(result: Comparison) -> Document:
    labels = dict.fromkeys(each.quantity.label for each in result.series if each.quantity and each.kind)
    blocks: Document = [
        Heading(f"{' or '.join(labels) or 'The error'} after {counted(result.steps, 'step')}", 1),
        *([Paragraph(shared, "quiet")] if (shared := _shared_settings(result)) else []),
    ]
    names, methods, lines = ["algorithm", *result.varied], methods_shown(result.series), last_steps(result)
    head = [SYMBOLS.get(name, name.capitalize()) for name in (*names, *methods)] + ["±"] * (
        "simulated" in methods
    )
    reasons: dict[str, int] = {}
    for problem in result.changes:
        rows = [
            [*(_word(line.labels[name]) for name in names), *_figures(line, methods, reasons)]
            for line in lines
            if line.labels["problem"] == problem
        ]
        align = "".join("l" if name == "schedule" else "k" for name in names).ljust(len(head), "r")
        blocks += [Heading(problem), Table(head, align, rows)]
    missing = dict.fromkeys(
        (each.method, _without_figures(each.reason)) for each in result.series if each.method not in methods
    )
    notes = [f"[{mark}] {reason}" for reason, mark in reasons.items()]
    notes += [f"{method.capitalize()}: {reason}" for method, reason in missing]
    return [*blocks, *([Bullets(notes)] if notes else []), *_remarks(result, methods)]


def _shared_settings(result: Comparison) -> str:
    settings = result.settings
    shared = {
        name: settings[name][0] for name in (*SYMBOLS, "softmax", "blocks") if name not in result.varied
    }
    shared |= {name: settings[name] for name in ("average_from", "r_theta", "r_w")}
    return _in_words(
        {name: value for name, value in shared.items() if value or (value == 0 and "decay" not in name)}
    )


def _figures(line: Line, methods: list[str], reasons: dict[str, int]) -> list[str]:
    cells = []
    for series in map(line.series.__getitem__, methods):
        if series.values[-1] is None:
            # Runs that break one assumption share a note. The rows have the figures by which each does.
            mark = reasons.setdefault(_without_figures(series.reason), len(reasons) + 1)
            cells.append("∞ " * series.has_diverged + f"[{mark}]")
        else:
            cells.append(text(series.values[-1], 3 if series.method == "bound" else 4))
            if UNSTABLE in str(series.note):
                cells[-1] += f" [{reasons.setdefault(f'It is {UNSTABLE}.', len(reasons) + 1)}]"
    return cells + [number(line.series["simulated"].stderrs[-1], 2)] * ("simulated" in methods)


def _without_figures(reason: str | None) -> str:
    return re.sub(r" Here [^=]{1,80} = .*?\.(?= |$)", "", str(reason))


def _remarks(result: Comparison, methods: list[str]) -> Document:
    about = {each.about for each in result.series if each.method == "simulated" and each.about}
    runs = counted(result.settings["runs"], f"{' or '.join(sorted(about))} run")
    sentences = {
        "bound": "A bound is about the radii of its theorem, if that has any.",
        "certified": "A certificate is about projection, on radii of its own unless you gave them.",
        "exact": "The exact error is that of the plain algorithm.",
        "simulated": f"A simulation is the mean of {runs}, on the same transitions for each row.",
    }
    paragraphs = (" ".join(map(sentences.__getitem__, methods)), Credit.joined(result.credits))
    blocks: Document = [Paragraph(each, "quiet") for each in paragraphs if each]
    blocks += [Paragraph(result.caveat, "warning", "Radii.")] if result.caveat else []
    changed: dict[str, list[str]] = {}
    for problem, changes in result.changes.items():
        for change in changes:
            changed.setdefault(change, []).append(problem)
    lines = [f"{', '.join(problems)}: {change}" for change, problems in changed.items()]
    return blocks + ([Heading("Changes made to the problems"), Bullets(lines)] if lines else [])


def _word(value: Any) -> str:
    return value if isinstance(value, str) else number(value)


def _in_words(labels: dict[str, Any]) -> str:
    return ", ".join(
        value if isinstance(value, str) else f"{SYMBOLS.get(name, name.replace('_', ' '))} = {text(value)}"
        for name, value in labels.items()
        if value is not None
    )


def _run_of(series: Series) -> tuple[Any, ...]:
    return tuple(value for name, value in series.labels.items() if name != "edition")


def figure(result: Comparison, ax: Panels = None) -> "Figure":
    """A colour for each run and a line style for each method. Several quantities have a panel each."""
    import matplotlib
    from matplotlib.lines import Line2D

    from bounds.media.figures import CYCLE, Drawing, own_panels

    quantities = result.settings["quantity"]
    panels: dict[tuple[str, str], list[Series]] = {key: [] for key in product(quantities, result.changes)}
    for each in result.series:
        panels[each.labels.get("quantity", quantities[0]), each.labels["problem"]].append(each)
    drawn = [each for each in result.series if any(each.values)]
    names = list(dict.fromkeys(_name(result, each) for each in drawn))
    many = matplotlib.colormaps["turbo"]
    palette: list[Any] = (
        CYCLE if len(names) <= len(CYCLE) else [many(0.05 + 0.9 * k / len(names)) for k in range(len(names))]
    )
    colours = dict(zip(names, palette, strict=False))

    keys = [Line2D([], [], color=colour, lw=2.5, label=name) for name, colour in colours.items()]
    styles = {_method_name(each): _style(each) for each in reversed(drawn)}
    keys += [Line2D([], [], color="black", label=name, **style) for name, style in styles.items()]
    keys = keys or [Line2D([], [], ls="", label="No run has a figure.")]
    across = 2 if len(panels) == 4 else min(len(panels), PANELS_ACROSS)
    down, width = math.ceil(len(panels) / across), max(4.2 * across, 6.5)
    columns = max(1, min(len(keys), int(width / (0.7 + 0.075 * max(map(len, [*names, *styles, ""]))))))
    if ax is None:
        height = 3.6 * down + 0.22 * math.ceil(len(keys) / columns) + 0.2
        drawing: Figure = Drawing(figsize=(width, height), layout="constrained")
        grid = [drawing.add_subplot(down, across, k + 1) for k in range(len(panels))]
    else:
        drawing, grid = own_panels(ax, len(panels))
    for axes, ((_, problem), series) in zip(grid, panels.items(), strict=True):
        _draw_panel(axes, result, series, colours)
        axes.set_title(printable(problem if len(problem) <= 45 else f"{problem[:44]}…"), parse_math=False)
    labels = [str(each.get_label()) for each in keys]
    if ax is None:
        legend = drawing.legend(keys, labels, loc="outside upper center", ncols=columns)
    else:
        legend = grid[0].legend(keys, labels)
    for label in legend.get_texts():
        label.set_parse_math(False)
    return drawing


def _name(result: Comparison, series: Series) -> str:
    """Of the run, in the legend."""
    left_out = {"problem", "edition", "quantity"}
    labels = {name: value for name, value in series.labels.items() if name not in left_out}
    if len(result.settings["algorithm"]) == 1 and len(labels) > 1:
        del labels["algorithm"]
    return printable(_in_words(labels))


def _method_name(series: Series) -> str:
    edition = series.labels.get("edition")
    return (f"{edition} bound" if edition else series.method) + " (no guarantee)" * (
        series.kind == Kind.NO_GUARANTEE
    )


def _style(series: Series) -> dict[str, Any]:
    mark = EDITION_MARKS.get(series.labels.get("edition", ""))
    return STYLES[series.method] | ({"marker": mark, "markevery": 5, "ms": 4} if mark else {})


def _draw_panel(axes: "Axes", result: Comparison, series: list[Series], colours: dict[str, Any]) -> None:
    from bounds.media.figures import Upper, against_steps, drawable, fit_scale

    truths, bounds = [], []
    for each in (each for each in series if any(each.values)):
        name, steps, values = _name(result, each), drawable(each.steps), drawable(each.values)
        (line,) = axes.plot(steps, values, color=colours[name], **_style(each))
        if each.method == "simulated":
            spread = 2 * drawable(each.stderrs)
            low = (values - spread).clip(min=values / 10)
            axes.fill_between(steps, low, values + spread, color=colours[name], alpha=0.15, lw=0)
        if each.method in ("simulated", "exact"):
            truths.append(line)
        else:
            last = next(value for value in reversed(each.values) if value)
            bounds.append(Upper(f"{_method_name(each)}, {name}", line, last))
    against_steps(axes, r"\ \mathrm{or}\ ".join(quantity_latex(series)) or r"\mathrm{error}", result.steps)
    fit_scale(axes, truths, bounds)
