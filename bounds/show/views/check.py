"""A check as its verdict and slack ladder, with the parts of the other views that bear on them."""

from typing import TYPE_CHECKING

from algorithms.base.numbers import counted, precise, text
from algorithms.certificate.guarantee import rounded_up
from bounds.core.editions import Credit
from bounds.media.document import Block, Document, Heading, Notation, Paragraph, Table
from bounds.questions.check import Check, Rung
from bounds.questions.request import Panels
from bounds.show.views import bound, certify, simulate, summary
from bounds.show.views.common import caveat, changes_made, closing, number, settings_in_words, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


RUNGS = {
    "printed": "with the paper's constants, which err: no guarantee",
    "corrected": "with this project's repair of those constants",
    "sharp": "with smaller constants; these are still far from tight",
    "recursion": "by iterating the proof's steps",
}


def document(result: Check) -> Document:
    if result.details:
        return [
            *summary_of(result),
            *ladder(result),
            *remarks(result),
            *bound.terms(result.bound),
            *bound.assumptions(result.bound),
            *closing(result),
        ]
    editions = [rung for rung in result.ladder if rung.name in RUNGS and rung.value is not None]
    rows = [[rung.name, number(rung.value), _explained(rung, result)] for rung in editions]
    failed = any(not each.holds for each in result.bound.assumptions)
    # What reading did to the problem may surprise its author. What the model does to it is routine.
    surprises = changes_made(result.study.problem.changes)
    return [
        *summary_of(result, table=[Table(["", "", ""], "krl", rows)] if rows else []),
        *(bound.assumptions(result.bound) if failed else []),
        *surprises,
        Paragraph(f"{summary.trust(result)} --details, or details=True, shows more.".strip(), "quiet"),
    ]


def summary_of(result: Check, table: Document | None = None) -> Document:
    heading = Heading(
        f"{title_of(result)}: {settings_in_words(result, radii=False)}, "
        f"{counted(result.bound.steps, 'step')}",
        1,
    )
    notes = [Paragraph(" ".join(result.notes))] if result.notes else []
    return [heading, *summary.findings(result), *(table or []), *_leaving(result), *notes]


def ladder(result: Check) -> Document:
    if not result.ladder:
        return []
    values = {rung.name: rung.value for rung in result.ladder}
    measure = "plain" if "plain" in values else "simulated"
    truth = values.get(measure)
    rows = [
        [
            rung.name,
            number(rounded_up(rung.value, 4) if rung.value and rung.name == "certified" else rung.value),
            *([number(rung.value and precise(rung.value) / truth, 2)] if truth else []),
            _explained(rung, result),
        ]
        for rung in result.ladder
    ]
    columns = ["", "Value", *([f"× {measure}"] if truth else []), ""]
    return [
        Heading(Notation(f"{result.study.quantity.label} after {counted(result.bound.steps, 'step')}")),
        Table(columns, "krrl" if truth else "krl", rows),
    ]


def remarks(result: Check) -> Document:
    """What the summary leaves out, in full sentences."""
    found, blocks = result.certificate, list[Block]()
    if found and found.certified:
        blocks.append(Paragraph(Notation(found.reason), lead="The certificate."))
    if result.bound.bound is not None:
        blocks.append(Paragraph(Notation(result.bound.reason), lead="The theorem."))
    if result.simulation and result.run.model.projects:
        blocks += simulate.remarks(result.simulation)
    whose = result.bound.credit.whose if result.bound.credit else ""
    return blocks + bound.credit(Credit(whose, is_ours=bool(summary.trust(result))))


def _explained(rung: Rung, result: Check) -> str:
    if rung.name not in RUNGS or rung.value is None:
        return rung.note
    is_capped = result.bound.trivial and abs(precise(rung.value) / result.bound.trivial - 1) < 1e-9
    return RUNGS[rung.name].partition(";")[0] + ": only the trivial bound" if is_capped else RUNGS[rung.name]


def _leaving(result: Check) -> Document:
    if result.run is None or result.run.model.projects:
        return []
    simulated = result.simulation
    if simulated and simulated.caveat:
        return simulate.leaving(simulated)
    return caveat(result, "No simulation estimates q here.")


def figure(result: Check, ax: Panels = None, titled: bool = True) -> "Figure":
    from matplotlib.axes import Axes

    from bounds.media.figures import new_figure

    title = f"{title_of(result)}: the theorem is {result.verdict.replace('-', ' ')}" if titled else ""
    drawing, (curves, *beside) = new_figure(title, [6.6] if isinstance(ax, Axes) else [6.6, 4.4], ax=ax)
    _draw_curves(curves, result)
    for rungs in beside:
        _draw_ladder(rungs, result)
    return drawing


def _draw_curves(axes: "Axes", result: Check) -> None:
    from bounds.media.figures import Upper, against_steps, fit_scale

    bounds = bound.draw(axes, result.bound)
    if found := result.certificate:
        bounds += [Upper("certified bound", line, found.bound) for line in certify.draw(axes, found)]
    simulations = {"simulated": result.simulation, "plain": result.plain_simulation}
    truths = [simulate.draw(axes, each, rung) for rung, each in simulations.items() if each]
    if result.exact:
        truths += certify.draw_exact(axes, result.exact.steps, result.exact.mean, result.run.model.title)
    against_steps(axes, result.study.quantity.latex, result.bound.steps)
    fit_scale(axes, truths, bounds)


def _draw_ladder(axes: "Axes", result: Check) -> None:
    from bounds.media.figures import COLOURS, decades, exponent

    places = {rung.name: exponent(rung.value) for rung in result.ladder if rung.value and rung.value > 0}
    low, high = min(places.values(), default=0), max(places.values(), default=0)
    span = max(high - low, 1)
    left, backing = low - 0.08 * span, {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for row, rung in enumerate(result.ladder):
        place, colour = places.get(rung.name, left), COLOURS.get(rung.name, "black")
        if rung.name in places:
            axes.plot([left, place], [row, row], "-o", color=colour, lw=2, markevery=[1])
        label = "none" if rung.value is None else text(rung.value, 3)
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
