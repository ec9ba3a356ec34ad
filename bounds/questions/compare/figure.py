"""A comparison as a panel of curves for each problem."""

import math
from itertools import product
from typing import Any

from bounds.media.document import printable
from bounds.media.figures import (
    YARDSTICK,
    Axes,
    Figure,
    Panels,
    Upper,
    against_steps,
    draw_band,
    drawable,
    fit_scale,
    own_panels,
)
from bounds.methods.method import Kind, padded
from bounds.questions.compare.series import Curves, Series, in_words, quantities_in

STYLES: dict[str, dict[str, Any]] = {
    "simulated": {"ls": "-", "lw": 1.3},
    "exact": {"ls": (0, (4, 2)), "lw": 1.3},
    "certified": {"ls": ":", "lw": 1.3},
    "bound": {"ls": "-.", "lw": 1},
}
EDITION_MARKS = {"printed": "x", "corrected": "o", "sharp": "^"}  # on a bound, where the edition varies
PANELS_ACROSS = 3


def panels_of(result: Curves, ax: Panels = None) -> Figure:
    """A colour for each run and a line style for each method. Several quantities have a panel each."""
    import matplotlib
    from matplotlib.lines import Line2D

    from bounds.media.canvas import CYCLE, Drawing

    quantities = result.settings["quantity"]
    panels: dict[tuple[str, str], list[Series]] = {key: [] for key in product(quantities, result.changes)}
    for each in result.series:
        panels[each.labels.get("quantity", quantities[0]), each.labels["problem"]].append(each)
    drawn = [each for each in result.series if each.estimate and any(each.estimate.values)]
    names = list(dict.fromkeys(_name(result, each) for each in drawn))
    many = matplotlib.colormaps["turbo"]
    palette: list[Any] = (
        CYCLE if len(names) <= len(CYCLE) else [many(0.05 + 0.9 * k / len(names)) for k in range(len(names))]
    )
    colours = dict(zip(names, palette, strict=False))

    keys = [Line2D([], [], color=colour, lw=2.5, label=name) for name, colour in colours.items()]
    styles = {_method_name(each): _style(each) for each in reversed(drawn)}
    keys += [Line2D([], [], color="black", label=name, **style) for name, style in styles.items()]
    keys += [Line2D([], [], **YARDSTICK)] * any(map(_yardstick, panels.values()))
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


def _yardstick(series: list[Series]) -> float | None:
    """The K of a panel, unless its runs have several, as under both kinds of sampling."""
    found = [each.outcome.K for each in series if each.outcome.K]
    return found[0] if found and math.isclose(min(found), max(found), rel_tol=1e-3) else None


def _name(result: Curves, series: Series) -> str:
    """Of the run, in the legend."""
    left_out = {"problem", "edition", "quantity"}
    labels = {name: value for name, value in series.labels.items() if name not in left_out}
    if len(result.settings["algorithm"]) == 1 and len(labels) > 1:
        del labels["algorithm"]
    return printable(in_words(labels))


def _method_name(series: Series) -> str:
    edition = series.labels.get("edition")
    is_printed = bool(series.estimate and series.estimate.kind is Kind.NO_GUARANTEE)
    return (f"{edition} bound" if edition else series.method) + " (no guarantee)" * is_printed


def _style(series: Series) -> dict[str, Any]:
    mark = EDITION_MARKS.get(series.labels.get("edition", ""))
    return STYLES[series.method] | ({"marker": mark, "markevery": 5, "ms": 4} if mark else {})


def _draw_panel(axes: Axes, result: Curves, series: list[Series], colours: dict[str, Any]) -> None:
    truths, bounds = [], []
    for each in series:
        if not ((found := each.estimate) and any(found.values)):
            continue
        name, steps, values = _name(result, each), drawable(found.steps), drawable(found.values)
        (line,) = axes.plot(steps, values, color=colours[name], **_style(each))
        if each.method == "simulated":
            draw_band(axes, line, drawable(padded(each.outcome.stderrs, found.steps)))
        if each.method in ("simulated", "exact"):
            truths.append(line)
        else:
            last = next(value for value in reversed(found.values) if value)
            bounds.append(Upper(f"{_method_name(each)}, {name}", line, last))
    label = r"\ \mathrm{or}\ ".join(each.latex for each in quantities_in(series))
    against_steps(axes, label or r"\mathrm{error}", result.steps, _yardstick(series))
    if legend := axes.get_legend():  # the figure has one for all its panels
        legend.remove()
    fit_scale(axes, truths, bounds)
