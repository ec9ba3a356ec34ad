"""The exact mean squared error of a linear algorithm without projection."""

from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.numbers import above, below, counted, premise, text
from algorithms.moments import ErrorEnvelope, Moments, require_within_limits
from algorithms.tuning.noise import yardstick
from bounds.media.document import Document, Paragraph, curve_table
from bounds.media.figures import COLOURS, Figure, Panels, against_steps, drawable, new_figure
from bounds.media.records import Key
from bounds.methods.exact import ExactError
from bounds.options import ExactOptions
from bounds.questions.result import Answer
from bounds.settings import command
from bounds.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Exact(Answer):
    """`mean` and `limit` are those of the chosen quantity, and `curves` has every one.

    The error in θ is `squared_bias` plus `variance`. `stable` is about the mean square, and is None unless
    the stepsizes are constant. `accuracy` estimates the relative error of the computation. The true values of
    `mean` lie from `lower` to `upper`, which also allow for the absolute floor that rounding leaves. `K` is
    that of the yardstick K/t, or None.
    """

    question = "exact"
    quantity: str
    found: Moments = field(repr=False)
    steps, curves, diverged_at = Key[list[int]](), Key[dict[str, Floats]](), Key[int | None]()
    squared_bias, variance, tracking = Key[Floats](), Key[Floats](), Key[Floats | None]()
    stable, accuracy, notes = Key[bool | None](), Key[float](), Key[tuple[str, ...]]()

    @Key
    def mean(self) -> Floats:
        return self.curves[self.quantity]

    @Key
    def lower(self) -> Floats:
        return self.found.envelopes[self.quantity].lower

    @Key
    def upper(self) -> Floats:
        return self.found.envelopes[self.quantity].upper

    @Key
    def limit(self) -> float | None:
        return self.found.limits.get(self.quantity)

    @Key
    def K(self) -> float | None:
        return yardstick(self.run.model, self.quantity)

    def document(self) -> Document:
        labels, other = self.labels, "tracking" if self.quantity == "error" else self.quantity
        curves = {labels["error"]: self.curves["error"], "Squared bias": self.squared_bias}
        curves |= {"Variance": self.variance} | (
            {labels[other]: self.curves[other]} if other in self.curves else {}
        )
        table = curve_table(self.steps, [(heading, curve, 6) for heading, curve in curves.items()])
        return [*self.opening(), *_answer(self), table, *_rounding(self, "error", other), *self.closing()]

    def figure(self, ax: Panels = None) -> Figure:
        drawing, (axes,) = new_figure(
            f"Exact error of plain {self.title}" + (": unstable" if self.stable is False else ""), ax=ax
        )
        steps, mean = drawable(self.steps), drawable(self.mean)
        axes.plot(steps, mean, color=COLOURS["exact"], lw=2, label="exact")
        if self.quantity == "error":
            for label, curve in (
                ("squared bias", self.squared_bias),
                ("variance", self.variance),
                ("tracking error", self.tracking),
            ):
                if curve is None:
                    continue
                visible = np.where(curve > 1e-6 * self.mean, curve, 0)  # or it would flatten the rest
                axes.plot(steps, drawable(visible), "--", label=label)
        if (is_rounding := self.found.envelopes[self.quantity].is_rounding).any():
            blurred = drawable(np.where(is_rounding, self.mean, 0))
            axes.plot(steps, blurred, "x", color=COLOURS["trivial"], label="at the level of rounding")
        if self.limit and not self.found.limit_envelopes[self.quantity].is_rounding:
            axes.axhline(self.limit, color=COLOURS["trivial"], ls=":", label="limit")
        against_steps(axes, self.study.quantity.latex, max(self.steps, default=1), self.K)
        return drawing


@command
def exact(problem: Any, **options: Unpack[ExactOptions]) -> Exact:
    """Compute a plain linear algorithm's error with no sampling noise, and its limit.

    Returns
    -------
    Exact
        The `mean` at each of `steps`. With constant stepsizes also `stable` and `limit`.

    Examples
    --------
    >>> round(exact("random-walk").limit, 7)
    0.0008606
    """
    study = Study.for_command("exact", problem, options)
    require_exact(study)
    run, quantity = study.run().plain, study.quantity.name
    run.system.readout(quantity)  # refuses one that the problem does not define
    return Exact(study, run, quantity, ExactError().estimate(run, quantity).detail)


def require_exact(study: Study) -> None:
    """Refuse what the exact error cannot do, before the model is built."""
    if not study.algorithm.is_linear:
        raise InputError(f"{study.algorithm.title} is not linear, so only `simulate` gives its error.")
    require_within_limits(study.algorithm, study.problem, "exact", sampling=study.draws)


def _answer(result: Exact) -> Document:
    blocks: Document = []
    if result.diverged_at is None:
        value = _value(result.mean[-1], result.found.envelopes[result.quantity], -1)
        sentence = (
            f"After {counted(result.run.steps, 'step')} without projection, the "
            f"{result.study.quantity.meaning} is {value}. It has no sampling noise."
        )
        blocks.append(Paragraph(sentence))
    if result.limit is not None:
        value = _value(result.limit, result.found.limit_envelopes[result.quantity], ())
        limit = f"The limit of {result.study.quantity.label} is {value}."
        blocks.append(Paragraph(limit, "good", "Stable in mean square."))
    elif result.stable is False:
        blocks.append(
            Paragraph(
                f"With these stepsizes the error of plain {result.run.model.title} has no limit.",
                "bad",
                "Unstable in mean square.",
            )
        )
    return blocks + [Paragraph(note) for note in result.notes]


def _value(value: float, envelope: ErrorEnvelope, at: int | tuple[()]) -> str:
    lower, upper, is_rounding = (each[at] for each in envelope)
    if is_rounding:
        return f"at the level of rounding, between {below(lower, 2)} and {above(upper, 2)}"
    return text(value, 6)


def _rounding(result: Exact, *shown: str) -> Document:
    """Which of the table's values are not exact."""
    blocks: Document = []
    for name, envelope in result.found.envelopes.items():
        steps = [
            step for step, is_rounding in zip(result.steps, envelope.is_rounding, strict=True) if is_rounding
        ]
        if name in shown and steps:
            where = f"From step {premise(steps[0])} to" if len(steps) > 1 else "At"
            sentence = f"{where} step {premise(steps[-1])}, {result.labels[name]} is at the level of rounding"
            blocks.append(Paragraph(f"{sentence}, and is not exact.", "warning"))
    return blocks
