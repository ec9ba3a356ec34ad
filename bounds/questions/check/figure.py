"""A check as curves against the steps, beside the ladder of its last values."""

from algorithms.base.numbers import counted
from bounds.media.figures import (
    COLOURS,
    Axes,
    Figure,
    Panels,
    Upper,
    against_steps,
    decades,
    exponent,
    fit_scale,
    new_figure,
)
from bounds.questions.bound import draw_bound
from bounds.questions.certify import draw_certified, draw_exact
from bounds.questions.check.findings import Findings
from bounds.questions.simulate import draw_mean


def curves_and_ladder(result: Findings, title: str, ax: Panels = None) -> Figure:
    """One Axes of the user's gets the curves alone."""
    drawing, (curves, *beside) = new_figure(title, [6.6] if hasattr(ax, "xaxis") else [6.6, 4.4], ax=ax)
    _draw_curves(curves, result)
    for rungs in beside:
        _draw_ladder(rungs, result)
    return drawing


def _draw_curves(axes: Axes, result: Findings) -> None:
    bounds = draw_bound(axes, result.bound)
    if found := result.certificate:
        bounds += [Upper("certified bound", line, found.bound) for line in draw_certified(axes, found)]
    simulations = {"simulated": result.simulation, "plain": result.plain_simulation}
    truths = [draw_mean(axes, each, rung) for rung, each in simulations.items() if each]
    if result.exact:
        truths += draw_exact(axes, result.exact.steps, result.exact.mean, result.run.model.title)
    against_steps(axes, result.study.quantity.latex, result.bound.steps)
    fit_scale(axes, truths, bounds)


def _draw_ladder(axes: Axes, result: Findings) -> None:
    places = {rung.name: exponent(rung.value) for rung in result.ladder if rung.value and rung.value > 0}
    low, high = min(places.values(), default=0), max(places.values(), default=0)
    span = max(high - low, 1)
    left, backing = low - 0.08 * span, {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for row, rung in enumerate(result.ladder):
        place, colour = places.get(rung.name, left), COLOURS.get(rung.name, "black")
        if rung.name in places:
            axes.plot([left, place], [row, row], "-o", color=colour, lw=2, markevery=[1])
        label = "none" if rung.value is None else rung.shown(3)
        axes.annotate(
            label,
            (place, row),
            (7, 0),
            textcoords="offset points",
            va="center",
            fontsize="small",
            bbox=backing,
        )
    if "trivial" in places:
        axes.axvline(places["trivial"], color=COLOURS["trivial"], ls="--", lw=0.8, zorder=1)
    names = ["printed\n(no guarantee)" if rung.name == "printed" else rung.name for rung in result.ladder]
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(left, low + 1.3 * span), ylim=(len(result.ladder) - 0.4, -0.6))
    axes.set_xlabel(f"value after {counted(result.bound.steps, 'step')}")
    axes.grid(axis="y", visible=False)
    decades(axes)
