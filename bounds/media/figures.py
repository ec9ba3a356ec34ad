"""What all figures share. matplotlib is loaded only when one is made."""

import textwrap
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, above, below, counted, mp, precise
from bounds.media.document import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure
    from matplotlib.lines import Line2D as Line2D
else:
    Axes = Figure = Line2D = Any

Panels: TypeAlias = Axes | Sequence[Axes] | None  # a user's own axes, to draw on

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = {
    "printed": "#CC79A7",
    "corrected": "#D55E00",
    "theorem": "#D55E00",
    "sharp": "#E69F00",
    "recursion": "#8C6D31",
    "certified": "#009E73",
    "trivial": "#666666",
    "start": "#999999",
    "simulated": "#0072B2",
    "plain": "#56B4E9",
    "exact": "#000000",
}
YARDSTICK: dict[str, Any] = {"color": "#999999", "lw": 1, "ls": (0, (8, 3)), "label": "yardstick K/t"}
LEGEND_ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3}
LEGEND_BELOW: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15), "ncols": 2}


def new_figure(
    title: str, widths: Sequence[float] = (7.5,), height: float = 4.8, ax: Panels = None
) -> tuple[Figure, list[Axes]]:
    """Panels side by side, or the user's. The title may hold a user's text, so it is never mathematics."""
    from bounds.media.canvas import Drawing

    heading = "\n".join(textwrap.wrap(printable(title), int(11 * sum(widths)), max_lines=3))
    if ax is not None:
        figure, panels = own_panels(ax, len(widths))
        panels[0].set_title(panels[0].get_title() or heading, parse_math=False, wrap=True)
        return figure, panels
    figure = Drawing(figsize=(sum(widths), height), layout="constrained")
    if title:
        figure.suptitle(heading, parse_math=False, fontsize="medium", fontweight="bold")
    return figure, list(figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0])


def own_panels(ax: Panels, needed: int) -> tuple[Figure, list[Axes]]:
    """The axes that a user gave, and the figure that holds them."""
    panels = list(np.ravel(np.asarray(ax, dtype=object)))
    if len(panels) != needed or not all(hasattr(each, "xaxis") for each in panels):
        raise InputError(f"This figure has {counted(needed, 'panel')}. Give `ax` a matplotlib Axes for each.")
    return panels[0].figure.figure, panels


def footnote(figure: Figure, note: str) -> None:
    """Below everything else, in a strip that the layout leaves free."""
    lines = textwrap.wrap(note, int(15 * figure.get_figwidth()))
    strip = (0.08 + 0.15 * len(lines)) / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, strip, 1, 1 - strip))
    figure.text(0.5, 0.01, "\n".join(lines), ha="center", va="bottom", fontsize=8, color=COLOURS["trivial"])


def drawable(values: Sequence[Number | None] | Floats) -> Floats:
    """What a logarithmic axis can show. The rest becomes a gap."""
    return np.array(
        [float(each) if each is not None and 1e-150 < each < 1e150 else np.nan for each in values]
    )


def against_steps(axes: Axes, quantity_latex: str, last: int, K: float | None = None) -> None:
    """Finish a panel of curves, with the yardstick if there is a K."""
    if not any(np.isfinite(line.get_xydata()).all(axis=1).any() for line in axes.lines):
        axes.set_ylim(0.1, 10)
        axes.text(0.5, 0.5, "There is no positive value to draw.", ha="center", transform=axes.transAxes)
    axes.set_xlim(1, min(max(float(last), 10), 1e150))
    axes.set(xscale="log", yscale="log", xlabel="steps", ylabel=f"${quantity_latex}$")
    if K:
        steps = np.array(axes.get_xlim())
        axes.set_ylim(axes.get_ylim())  # the line does not set the scale
        axes.plot(steps, K / steps, **YARDSTICK)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(**LEGEND_BELOW)


def draw_band(axes: Axes, mean: Line2D, stderr: Floats) -> None:
    """Two standard errors on each side of a curve."""
    steps, values = np.transpose(mean.get_xydata())
    low = (values - 2 * stderr).clip(min=values / 10)
    axes.fill_between(steps, low, values + 2 * stderr, color=mean.get_color(), alpha=0.18, lw=0)


def exponent(value: Number) -> float:
    """log₁₀, so that numbers beyond float64 have a place on an axis of `decades`."""
    return float(mp.log10(precise(value)))


def decades(axes: Axes) -> None:
    """Label a linear x axis of exponents as powers of ten."""
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, np.floor(high) - 1), high)
    axes.locator_params("x", nbins=7, integer=True)
    axes.xaxis.set_major_formatter(lambda power, _: f"$10^{{{power:z.0f}}}$")


def label_ticks(axes: Axes, labels: Sequence[str]) -> None:
    """Users' labels along the x axis, as text."""
    short = [each if len(each) <= 16 else each[:15] + "…" for each in map(printable, labels)]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if sum(map(len, short)) > 60 else {}
    axes.set_xticks(range(len(short)), short, parse_math=False, **slant)


HEADROOM = 1e3  # a bound that stays this far above the rest is off the scale
DEPTH = 1e-12  # of the top: an error that vanishes is followed no further
MOST_NAMED = 6


class Upper(NamedTuple):
    """A bound's line, and its last value, which may be beyond float64."""

    name: str
    line: Line2D
    last: Number


def fit_scale(axes: Axes, truths: Sequence[Line2D], bounds: Sequence[Upper]) -> None:
    """Fit a logarithmic y axis to the true errors, and to the bounds that come near them."""
    curves = [each for line in truths if (each := _finite(line)).size]
    if not curves:
        return
    # A curve that blows up leaves by the top, and does not set the scale either.
    usual = max(each[0] for each in curves)
    top = max(min(each.max(), HEADROOM * usual) for each in curves)
    reach, off = HEADROOM * top, []
    for bound in bounds:
        near = _finite(bound.line)
        if near.size and near[-1] <= reach:
            top = max(top, near[near <= reach].max())
            curves.append(near)  # a printed bound can lie below the truth
        else:
            off.append(bound)
    low = max(min(each.min() for each in curves), DEPTH * top) / 2
    lines = [(f"↑ {each.name}: {above(each.last, 2)}", each.line.get_color()) for each in off]
    if len(lines) > MOST_NAMED:
        least = min(each.last for each in off[MOST_NAMED - 1 :])
        lines[MOST_NAMED - 1 :] = [
            (f"↑ {len(off) - MOST_NAMED + 1} more bounds: {below(least, 2)} or above", "black")
        ]
    for bound in off:
        bound.line.set_visible(False)
    axes.set_ylim(low, 2 * top * (2 * top / low) ** (0.075 * len(lines)))
    for row, (label, colour) in enumerate(lines):
        axes.annotate(
            label,
            (1, 1),
            (-2, -2 - 10 * row),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="right",
            va="top",
            fontsize=8,
            color=colour,
            parse_math=False,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.8},
        ).set_in_layout(False)


def _finite(line: Line2D) -> np.ndarray:
    values = np.asarray(line.get_ydata(), dtype=float)
    return values[np.isfinite(values)]


@cache
def typeset(latex: str, letter: str) -> str:
    """For matplotlib, which knows only part of LaTeX."""
    from matplotlib.mathtext import MathTextParser

    try:
        MathTextParser("path").parse(f"${latex}$")
    except ValueError:
        return letter
    return f"${latex}$"
