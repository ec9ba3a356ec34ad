"""A theorem's bound on one problem, and whether it says anything."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Unpack

from algorithms.base.errors import SeveralClassesError
from algorithms.base.numbers import Number, above, counted, precise, text
from algorithms.updates.run import Run
from bounds.analysis.statements import as_text
from bounds.core.assumption import Finding, NotApplicableError
from bounds.core.editions import Credit
from bounds.core.iteration import QUICK_STEPS
from bounds.core.theorem import Claim
from bounds.core.values import Values
from bounds.media.document import Document, Heading, Notation, Paragraph, Table, Tone, aside, number
from bounds.media.figures import COLOURS, Axes, Figure, Panels, Upper, against_steps, drawable, new_figure
from bounds.media.records import Key
from bounds.methods.inverse import Guarantee, Inversion, informative_level, nearest_informative
from bounds.methods.simulation import most_runs_leave
from bounds.methods.trivial import TrivialBound
from bounds.options import BoundOptions, step_count
from bounds.questions.result import Answer, stepsizes_in_words
from bounds.settings import command, read
from bounds.study import Study

NO_GUARANTEE = "The printed constants contain errors, so this is no guarantee."


class Verdict(StrEnum):
    INFORMATIVE = "informative"  # the bound is below the trivial one
    VACUOUS = "vacuous"
    NOT_APPLICABLE = "not-applicable"
    VIOLATED = "violated"  # only `check` can find this


TONES: dict[Verdict, Tone] = {
    Verdict.INFORMATIVE: "good",
    Verdict.VACUOUS: "warning",
    Verdict.NOT_APPLICABLE: "warning",
    Verdict.VIOLATED: "bad",
}


@dataclass(frozen=True, eq=False, repr=False)
class Bound(Answer):
    """`bound` is the theorem's own value after `steps` steps, even above `trivial`, and `terms` add up to it.

    Where `trivial` is not the maximum, `attained` is the largest value that a search finds on the balls.
    `starting_error` is the same quantity before the first step. `informative_from` holds settings under
    which a vacuous bound would say something. `claim.expression` is the bound in sympy, and `values`
    evaluates any expression in the paper's symbols on this problem.
    """

    question = "bound"
    paper, theorem = Key[str]("study.paper.name"), Key[str]("study.theorem.name")
    edition, quantity = Key[str | None]("study.method.named_edition"), Key[str]("study.quantity.name")
    steps: int
    verdict: Verdict = Verdict.NOT_APPLICABLE
    reason: str = ""
    bound: Number | None = None
    trivial: Number | None = None
    attained: Number | None = None
    starting_error: Number | None = None
    guaranteed: bool = False
    credit: Credit | None = None
    terms: dict[str, Number] = field(default_factory=dict)
    largest_term: str | None = None
    related: dict[str, Number] = field(default_factory=dict)
    assumptions: list[Finding] = field(default_factory=list)
    informative_from: Guarantee | None = None
    remedy: str | None = field(default=None, repr=False)
    gist: str = field(default="", repr=False)  # why there is no bound, without this run's figures

    @cached_property
    def values(self) -> Values | None:
        return self.study.method.values(self.run) if self.run else None

    @property
    def claim(self) -> Claim | None:
        try:
            return self.study.method.claim(self.run, self.quantity, self.values) if self.values else None
        except NotApplicableError:
            return None

    def curve(self, steps: Iterable[int | float]) -> list[Number | None]:
        """The bound after other numbers of steps of the same run; None where the theorem is silent."""
        marks, method = [read("steps", each, step_count) for each in steps], self.study.method
        if self.claim is None or self.is_withheld or (self.bound is None and method.theorem.own_schedule):
            return [None] * len(marks)
        return list(method.estimate(self.run, self.quantity, marks).values)

    @cached_property
    def marks(self) -> list[int]:
        """The steps at which it is drawn."""
        if not self.run:
            return []
        return (self.run if self.bound is None else self.study.method.scheduled(self.run)).marks

    @cached_property
    def along(self) -> list[Number | None]:
        """The bound at `marks`."""
        return self.curve(self.marks)

    @cached_property
    def terms_along(self) -> dict[str, list[Number | None]]:
        """Each term at `marks`, where the bound has the form that it has at the horizon."""
        method, run, claim = self.study.method, self.run, self.claim
        if self.bound is None:
            return {}
        rows = [
            method.terms(run, self.quantity, values)
            if values and bound is not None and method.claim(run, self.quantity, values) is claim
            else {}
            for values, bound in zip(method.values_along(run, self.marks), self.along, strict=True)
        ]
        return {name: [row.get(name) for row in rows] for name in self.terms}

    def is_capped(self, value: Number | None) -> bool:
        """Whether a theorem's value is merely the trivial bound, at which a recursion is held."""
        return bool(value and self.trivial and abs(precise(value) / self.trivial - 1) < 1e-9)

    @property
    def is_judged_by_search(self) -> bool:
        """Whether it is below `trivial`, so that the verdict turns on what a search has `attained`."""
        return self.attained is not None and self.bound is not None and self.bound < self.trivial

    def to_beat(self, digits: int = 4) -> str:
        """The figure that the verdict turns on, in words."""
        if self.is_judged_by_search:
            return f"{text(self.attained, digits)}, the most that a search finds in the balls"
        if self.trivial is None:
            return f"the starting error, {text(self.starting_error, digits)}"
        reason = TrivialBound(self.study.method.paper).reason(self.run)
        return f"the {above(self.trivial, digits)} that {reason}"

    @property
    def is_withheld(self) -> bool:
        """Whether it says nothing of this run at any step, though no assumption fails."""
        return (
            self.bound is None
            and self.claim is not None
            and not self.terms
            and all(each.holds for each in self.assumptions)
        )

    def document(self) -> Document:
        # Only the reason for no bound can name a user's states.
        reason = self.reason if self.verdict == Verdict.NOT_APPLICABLE else Notation(self.reason)
        return [
            *self.opening(),
            Paragraph(reason, TONES[self.verdict], f"Verdict: {self.verdict}."),
            *aside(self.credit),
            *self.warning("`check` estimates q."),
            *terms(self),
            *assumptions(self),
            *self.closing(),
        ]

    def figure(self, ax: Panels = None) -> Figure:
        drawing, (axes,) = new_figure(f"{self.title}: {self.verdict}", ax=ax)
        draw_bound(axes, self)
        if len(self.terms) > 1 and self.bound:
            for name, curve in self.terms_along.items():
                sizes = drawable(curve)
                negligible = sizes < min(self.bound, self.trivial or self.starting_error or math.inf) * 1e-4
                sizes[negligible] = math.nan  # or it would flatten the rest
                axes.plot(drawable(self.marks), sizes, ":", label=name)
        against_steps(axes, self.study.quantity.latex, self.steps)
        return drawing


@command
def bound(problem: Any, **options: Unpack[BoundOptions]) -> Bound:
    """Evaluate a theorem's bound term by term, beside the trivial bound and the starting error.

    Returns
    -------
    Bound
        The `bound`, its `terms` and the `verdict`.

    Examples
    --------
    >>> bound("coin").verdict.value
    'vacuous'
    """
    return with_remedy(bound_of(Study.for_command("bound", problem, options)))


def bound_of(study: Study) -> Bound:
    method, quantity = study.method, study.quantity.name
    result = Bound(study, None, study.recipe.steps)  # type: ignore[arg-type]
    try:
        run = method.run_of(study.recipe, study.model)
        values = method.values(run)
        result = replace(
            result,
            run=run,
            trivial=TrivialBound(method.paper).value(run, quantity),
            attained=TrivialBound(method.paper).attained(run, quantity),
            starting_error=run.starting_error(quantity),
        )
        method.require_covered(run)
        claim = method.claim(run, quantity, values)
        for assumption in method.theorem.assumptions_of(claim, method.edition):
            result.assumptions.append(finding := claim.read_at(values).check(assumption))
            if not finding.holds:
                raise NotApplicableError(finding)
        result = _judged(result, claim, values)
    except NotApplicableError as reason:
        return withdrawn(result, str(reason), reason.cause)
    except SeveralClassesError as reason:
        return withdrawn(result, str(reason))
    left = result.verdict == Verdict.INFORMATIVE and most_runs_leave(run)
    return withdrawn(result, left) if left else result


def withdrawn(result: Bound, reason: str, gist: str = "") -> Bound:
    """The result with no number, for a run that the bound says nothing about."""
    kept = {name: getattr(result, name) for name in ("trivial", "attained", "starting_error", "assumptions")}
    lead = f"{result.study.method.theorem.title} gives no bound here."
    kept |= {"reason": f"{lead} {reason}", "gist": f"{lead} {gist or reason}"}
    return Bound(result.study, result.run, result.steps, **kept)


def with_remedy(result: Bound) -> Bound:
    """Say what would make a vacuous bound informative."""
    if result.verdict != Verdict.VACUOUS:
        return result
    study = result.study
    trial = Inversion(study.method, study.model, study.recipe, result.quantity)
    if found := nearest_informative(trial):
        remedy = _remedy_in_words(found, trial)
    else:
        reach = (
            f" up to {QUICK_STEPS:,} steps, as far as it is iterated unasked," if trial.is_iterated else ""
        )
        remedy = f"No horizon{reach} makes it informative with these stepsizes."
    return replace(result, informative_from=found, remedy=remedy, reason=f"{result.reason} {remedy}")


def _remedy_in_words(found: Guarantee, trial: Inversion) -> str:
    def has_these_stepsizes(run: Run) -> bool:
        return not trial.recipe.blocks and run.schedule.first == (found.alpha, found.beta or 0)

    theorem = trial.method.theorem
    subject = "It" if found.theorem == theorem.name else trial.summarised.method.theorem.title
    stepsizes, steps = stepsizes_in_words(found.alpha, found.beta), counted(found.steps, "step")
    noun = "stepsizes" if found.beta else "stepsize"
    if has_these_stepsizes(trial.run):
        return f"{subject} becomes informative at {steps}."
    if has_these_stepsizes(trial.but(steps=found.steps, blocks=None).run):
        return f"{subject} becomes informative at {steps}, with the default {noun} there, {stepsizes}."
    return f"{subject} becomes informative with the {noun} {stepsizes}, after {steps}."


def _judged(result: Bound, claim: Claim, values: Values) -> Bound:
    method, run, quantity = result.study.method, result.run, result.quantity
    terms, related = method.terms(run, quantity, values), {}
    for constant in claim.related:
        with suppress(NotApplicableError):
            related[constant.name] = claim.read_at(values).for_user(constant)
    result = replace(result, terms=terms, largest_term=max(terms, key=terms.__getitem__), related=related)
    if claim.remainder is not None:
        remainder = as_text(claim.remainder.formula(values.edition))
        return replace(
            result,
            reason=f"The printed {claim.source} is not a number: to its terms it adds O({remainder}), "
            f"whose constant the paper does not give. {NO_GUARANTEE}",
        )

    value, own = method.value(run, quantity, values), method.theorem.own_schedule
    informative = precise(value) <= informative_level(method, run, quantity)
    result = replace(
        result,
        steps=int(values[own.steps]) if own else result.steps,
        verdict=Verdict.INFORMATIVE if informative else Verdict.VACUOUS,
        bound=value,
        guaranteed=method.is_guarantee,
        credit=method.credit,
    )
    return replace(result, reason=_in_words(result))


def _in_words(result: Bound) -> str:
    method, run, bound = result.study.method, result.run, precise(result.bound)
    title, level = method.theorem.title, result.starting_error if result.trivial is None else result.trivial
    level = result.attained if result.is_judged_by_search else level
    digits = next((n for n in range(4, 10) if above(bound, n) != above(level, n)), 4)
    says = f"{result.study.quantity.label} ≤ {above(bound, digits)} after {counted(result.steps, 'step')}"
    if not run.model.projects:
        says += ", with the steps after a run leaves the balls counted as zero"
    start, to_beat = f"the starting error, {text(result.starting_error, digits)}", result.to_beat(digits)

    if bound < 0:
        sentences = [f"{title} claims {says}, which is impossible: a squared error is never negative."]
    elif result.verdict == Verdict.VACUOUS:
        ratio = bound / level if level else 1
        size = f"{text(ratio, 2)} times" if ratio >= 1.5 else "no less than"
        sentences = [f"{title} gives only {says}. That tells you nothing: it is {size} {to_beat}."]
        sentences += [f"The starting error is {text(result.starting_error)}."] * (to_beat != start)
    else:
        verb, learns = "guarantees" if result.guaranteed else "claims", bound < result.starting_error
        also = "" if to_beat == start else f", {'and' if learns else 'but not'} below {start}"
        sentences = [f"{title} {verb} {says}. That is below {to_beat}{also}."]
        sentences += ["So it does not show that anything is learned."] * (not learns)
    if len(result.terms) > 1:
        sentences.append(f"Its largest term is “{result.largest_term}”.")
    return " ".join(sentences if result.guaranteed else [*sentences, NO_GUARANTEE])


def terms(result: Bound) -> Document:
    if not result.claim or not result.terms:
        return []
    whole = result.bound if result.bound and min(result.terms.values()) >= 0 else None
    rows = [
        [name, above(value), f"{float(precise(value) / whole):.1%}" if whole else ""]
        for name, value in result.terms.items()
    ]
    rows += [["bound", "–" if result.bound is None else above(result.bound), ""]]
    rows += [] if result.trivial is None else [["trivial bound", above(result.trivial), ""]]
    rows += [["starting error", number(result.starting_error), ""]]
    blocks: Document = [
        Heading(f"{result.study.method.name}: {result.claim.source}"),
        Table(["Term", "Value", "Share"], "krr", rows),
    ]
    if result.related:
        sheet = result.study.method.paper.sheet
        related = [
            [above(value), Notation(sheet[name].definition.meaning)] for name, value in result.related.items()
        ]
        blocks.append(Table(["", ""], "rl", related))
    return blocks


def assumptions(result: Bound) -> Document:
    rows = [
        ["yes" if each.holds else "NO", Notation(each.statement), each.witness.removesuffix(".")]
        for each in result.assumptions
    ]
    return (
        [Heading("Assumptions"), Table(["Holds", "The theorem needs", "Here"], "kll", rows)] if rows else []
    )


def draw_bound(axes: Axes, result: Bound) -> list[Upper]:
    """The theorem's bound and the trivial one, which it returns, and the starting error."""
    method, bounds, ends = result.study.method, [], [1.0, float(max(result.steps, 10))]
    if known := [pair for pair in zip(result.marks, result.along, strict=True) if pair[1] is not None]:
        counts, values = zip(*known, strict=True)
        label = method.name + ("" if method.is_guarantee else " (no guarantee)")
        shape = "o" if method.theorem.own_schedule or len(known) == 1 else "-"
        colour = COLOURS[method.edition]
        (line,) = axes.plot(drawable(counts), drawable(values), shape, color=colour, lw=2, label=label)
        bounds.append(Upper(label, line, values[-1]))
    if result.trivial:
        level = drawable([result.trivial] * 2)
        (line,) = axes.plot(ends, level, "--", color=COLOURS["trivial"], label="trivial bound")
        bounds.append(Upper("trivial bound", line, result.trivial))
    if result.starting_error:
        level = drawable([result.starting_error] * 2)
        axes.plot(ends, level, "-.", color=COLOURS["start"], lw=1, label="starting error")
    return bounds
