"""The practical plan beside what is proved, as a table and as curves."""

import math
from itertools import cycle
from typing import TYPE_CHECKING

from algorithms.base.numbers import counted, text
from algorithms.certificate.guarantee import rounded_up
from algorithms.model.model import Radii
from bounds.core.editions import Credit
from bounds.media.document import Document, Paragraph, Table
from bounds.questions.bound import NO_GUARANTEE
from bounds.questions.guarantees import TheoremPlan
from bounds.questions.plan import Plan
from bounds.questions.request import Panels
from bounds.show.views import bound
from bounds.show.views.common import caveat, closing, number, opening, radii_in_words, title_of
from bounds.show.views.simulate import of_one_run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def document(result: Plan) -> Document:
    label, tone = result.study.quantity.label, "warning" if result.steps is None else "good"
    goal = f"{of_one_run(label) if result.confidence else label} ≤ {text(result.goal)}{_of_the_runs(result)}"
    return [
        *opening(result, stepsizes=False, radii=False),
        Paragraph(str(result.found.reason), tone, f"To reach {goal}:"),  # type: ignore[arg-type]
        *_table(result),
        Paragraph(f"The starting error is {text(result.starting_error)}."),
        *_markov(result),
        *_theorems(result),
        *_certificate(result),
        *map(Paragraph, result.notes),
        *_credit(result),
        *caveat(result, "All this is about the theorem alone: the practical plan has no balls."),
        *closing(result),
    ]


def _of_the_runs(result: Plan) -> str:
    return f" in {text(100 * result.confidence)}% of the runs" if result.confidence else ""


def _table(result: Plan) -> Document:
    plans = [
        (f"Practice ({result.method})", result, result.error),
        ("Markov's inequality", result.markov, None),
    ]
    plans += [(_name(each), each, each.bound) for each in result.guarantees]  # type: ignore[misc]
    rows = [
        [
            name,
            number(plan.steps, 3),
            *(number(each, 3) for each in (plan.alpha, plan.beta)),
            number(error or plan.error),
        ]
        for name, plan, error in plans
        if plan and plan.steps is not None
    ]
    return [Table(["By", "Steps", "alpha", "beta", "Error"], "lrrrr", rows)] if rows else []


def _name(plan: TheoremPlan) -> str:
    return plan.method.name + ("" if plan.method.paper.has_editions else f", {plan.method.paper.authors}")


def _markov(result: Plan) -> Document:
    if not (result.confidence and (result.markov or result.guarantees)):
        return []
    sentence = (
        f"By Markov's inequality, a mean of {text(result.goal * (1 - result.confidence))} proves the goal"
        f"{_of_the_runs(result)}. The proved plans reach that mean, and their error is a mean."
    )
    if markov := result.markov:
        if markov.share_at_plan is not None:
            sentence += f" At the practical plan it proves the goal in {int(100 * markov.share_at_plan)}%."
        if markov.reason:
            sentence += f" The exact error gives no such plan. {markov.reason}"
    return [Paragraph(sentence)]


def _theorems(result: Plan) -> Document:
    sentences = []
    if result.guarantees and result.steps:
        times = text(result.guarantees[0].steps / result.steps, 2)
        sentences.append(f"The best theorem asks for {times} times as many steps as practice.")
    for each in result.guarantees:
        if each.error and each.beta:
            sentences.append(
                f"{each.method.theorem.title} runs in blocks with β/α = {text(each.beta / each.alpha, 3)}, "
                "and the table has the first block's stepsizes."
            )
    if result.run.average_from is None and (
        averaged := [each for each in result.guarantees if each.averaged]
    ):
        titles = " and ".join(each.method.theorem.title for each in averaged)
        sentences.append(f"The error of {titles} is that of the mean of the iterates.")
    sentences += [NO_GUARANTEE] * any(not each.guaranteed for each in result.guarantees)
    if result.guarantee is None:
        sentences.append(next(iter(result.no_guarantee.values())))
    return [Paragraph(" ".join(sentences))] if sentences else []


def _certificate(result: Plan) -> Document:
    if (found := result.certificate) is None:
        return []
    if found.bound is None:
        return [Paragraph(found.reason, "warning", "Not certified.")]
    radii = radii_in_words(Radii(found.r_theta or math.inf, found.r_w or math.inf))
    sentence = (
        f"With the practical plan's stepsizes and projection on the {radii}, the certificate proves "
        f"{result.study.quantity.label} ≤ {text(rounded_up(found.bound, 4))} "
        f"after {counted(result.steps, 'step')}."
    )
    return [Paragraph(sentence, "good", "Proved.")]


def _credit(result: Plan) -> Document:
    credits = [
        each.credit.titled(each.method.theorem.title) if each.edition else each.credit
        for each in result.guarantees
    ]
    return bound.credit(Credit.joined([*credits, result.certificate and result.certificate.credit]))


def figure(result: Plan, ax: Panels = None) -> "Figure":
    """Each plan's curve, down to the goal."""
    from bounds.media.figures import COLOURS, HEADROOM, against_steps, drawable, new_figure

    title = f"Reaching {text(result.goal)}{_of_the_runs(result)} with {title_of(result)}"
    drawing, (axes,) = new_figure(title, ax=ax)
    last, colours = 10, cycle(COLOURS[name] for name in ("corrected", "sharp", "printed", "recursion"))
    if curve := result.curve:
        last, colour = curve.steps[-1], COLOURS[result.method]
        what = f"{text(100 * result.confidence)}% quantile" if result.confidence else "mean"
        label = f"{result.method} {what}, at the plan of {counted(result.steps, 'step')}"
        axes.plot(drawable(curve.steps), drawable(curve.values), color=colour, lw=2, label=label)
    for plan, curve in zip(result.guarantees, result.guaranteed_curves, strict=True):
        last = max(last, 10 * curve.steps[-1])
        known = [(count, value) for count, value in zip(curve.steps, curve.values, strict=True) if value]
        steps, values = (drawable([each[k] for each in known]) for k in (0, 1))
        label = _name(plan) + ("" if plan.guaranteed else " (no guarantee)")
        axes.plot(steps, values, "o--" if plan.error else "--", ms=4, color=next(colours), label=label)
    axes.axhline(result.goal, color=COLOURS["certified"], ls=":", label="goal")
    if result.confidence and result.guarantees:
        mean = result.goal * (1 - result.confidence)
        axes.axhline(mean, color=COLOURS["trivial"], ls=":", label="the mean that a theorem must reach")
    if result.starting_error:
        axes.axhline(result.starting_error, color=COLOURS["start"], ls="-.", lw=1, label="starting error")
    latex = result.study.quantity.latex
    against_steps(axes, of_one_run(latex) if result.confidence else latex, last)
    # A bound that begins far above the start comes in by the top, and does not flatten the rest.
    if axes.get_ylim()[1] > (top := HEADROOM * max(result.starting_error, result.goal)):
        axes.set_ylim(max(axes.get_ylim()[0], min(result.goal, result.error or result.goal) / HEADROOM), top)
    return drawing
