"""A plan, in words and as a figure."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

from algorithms.base.numbers import Number, above, counted, plain, precise, premise, text
from algorithms.model.model import UNBOUNDED
from algorithms.planning import PracticalPlan
from algorithms.tuning.goal import CERTAINTY
from bounds.core.editions import Credit
from bounds.media.document import Code, Document, Paragraph, Table, aside, by_reason
from bounds.media.figures import COLOURS, HEADROOM, Figure, Panels, against_steps, drawable, new_figure
from bounds.media.records import Key
from bounds.questions.bound import NO_GUARANTEE
from bounds.questions.certify import Certified
from bounds.questions.plan.guarantees import TheoremPlan, Theorems
from bounds.questions.plan.ranking import Row
from bounds.questions.result import Answer, about_the_share
from bounds.questions.simulate import of_one_run
from bounds.study import Study

ONLY_THE_THEOREM = "All this is about the theorem alone: the practical plan has no balls."
FARTHEST_DRAWN = 10**6  # times the longest practical plan; a theorem beyond that is only named


@dataclass(frozen=True)
class Markov:
    """What Markov's inequality proves from the exact mean: P(X > goal) ≤ E X / goal.

    At least `share_at_plan` of the runs are below the goal at the practical plan. For the share that was
    asked for, the mean must be at most `mean`, which takes `steps`, `alpha` and `beta`.
    """

    share_at_plan: float | None
    mean: float
    found: PracticalPlan = field(repr=False)
    steps, reason = Key[int | None](), Key[str | None]()
    alpha, beta, error = Key[float | None](), Key[float | None](), Key[float | None]()


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Answer):
    """`ranking` has a row for each algorithm and schedule that reaches `goal`, best first.

    A row has `algorithm`, `schedule`, `steps`, `error`, `method`, `confidence`, `checked_to`, and the
    `options` and the `command` that repeat it. The best has a `certificate`. `no_plan` says why others are
    missing, and `yardstick` is K/ε.

    With `steps`, `alpha` and `beta` the first algorithm reaches the goal under constant stepsizes, or under
    the schedule that the options fix. Without such a plan `steps` is None.
    With the `method` "exact", `error` is the exact mean there. With "simulated" the plan is for the share
    `confidence` of the runs, and `error` is that quantile of `runs` fresh ones. Its `upper_bound` holds with
    the probability `certainty`. The goal was checked up to `checked_to`, or for ever if that is None.
    Without a plan, `floor` is a value that cannot be passed, or `closest` is where the search gave up.

    `guarantees` has what each theorem asks for, best first, and `no_guarantee` why the others have no plan.
    `guarantee` is the plan of the theorem that `bound` would use, with `guaranteed_steps`, and `ratio` is how
    many times more those are. `certificate` is what `certify` proves for that plan, with up to 3% more steps.
    """

    question = "plan"
    goal: float
    ranking: list[Row]
    no_plan: dict[str, str]
    yardstick: float | None
    markov: Markov | None
    notes: list[str]
    found: PracticalPlan = field(repr=False)
    row: Row | None = field(repr=False)
    theorems: Theorems = field(repr=False)
    steps, runs, checked_to = Key[int | None](), Key[int | None](), Key[int | None]()
    alpha, beta, error = Key[float | None](), Key[float | None](), Key[float | None]()
    confidence, upper_bound, floor = Key[float | None](), Key[float | None](), Key[float | None]()
    method, closest = Key[str](), Key[dict[str, float | None] | None]()
    certificate = Key[Certified | None](lambda self: self.row and self.row.certificate)
    certainty = Key[float | None](lambda self: CERTAINTY if self.runs else None)
    starting_error = Key[float](lambda self: self.run.starting_error(self.study.quantity.name))
    guarantee = Key[TheoremPlan | None](lambda self: self.theorems.own)
    guarantees = Key[list[TheoremPlan]](lambda self: self.theorems.plans)
    no_guarantee = Key[dict[str, str]](lambda self: self.theorems.reasons)
    guaranteed_steps = Key[int | None](lambda self: self.guarantee and self.guarantee.steps)
    credit = Key[Credit | None](lambda self: self.guarantee and self.guarantee.credit)

    @Key
    def ratio(self) -> Number | None:
        return plain(precise(self.guarantee.steps) / self.steps) if self.guarantee and self.steps else None

    @Key
    def reason(self) -> str:
        sentences = [
            self.run.model.coordinates.caveat,
            *about_the_share(self.study, self.confidence),
            _in_words(self, self.row),
        ]
        if self.guarantees and (best := self.guarantees[0]) is not self.guarantee:
            sentences += [
                f"{best.method.full_title} gives the best guarantee, {counted(best.steps, 'step')}."
            ]
        times = [f"That is {text(self.ratio, 2)} times as many as in practice."] if self.ratio else []
        return " ".join([*sentences, self.theorems.sentence, *times]).lstrip()

    @property
    def settings(self) -> dict[str, Any]:
        """What was left open stays open, since choosing it is the plan's job."""
        recipe = self.study.recipe
        return self.study.record(self.question, recipe.radii) | {"alpha": recipe.alpha, "beta": recipe.beta}

    @property
    def _share(self) -> float | None:
        """That of the best plan, if it is not for the mean."""
        return self.ranking[0].confidence if self.ranking else self.confidence

    @property
    def _of_the_runs(self) -> str:
        return f" in {text(100 * self._share)}% of the runs" if self._share else ""

    def document(self) -> Document:
        label, best = self.study.quantity.label, self.ranking[0] if self.ranking else None
        goal = f"To reach {of_one_run(label) if self._share else label} ≤ {premise(self.goal)}"
        answer, proofs = _in_words(self, best or self.row), _proofs(self)
        return [
            *self.opening(stepsizes=False, radii=False),
            *(Paragraph(each, "warning") for each in about_the_share((best or self).study, self._share)),
            Paragraph(answer, "good" if best or self.row else "warning", f"{goal}{self._of_the_runs}:"),
            *([Code(best.command)] if best else []),
            *(_proof_in_words(proof, whose) for whose, proof in proofs.items()),
            *_ranking_table(self),
            Paragraph(" ".join(_about_practice(self))),
            *by_reason("No plan was found", self.no_plan, 3),
            *_proved_table(self),
            *(Paragraph(" ".join(each)) for each in ([*_about_theorems(self)], self.notes) if each),
            *aside(Credit.joined([*(proof.credit for proof in proofs.values()), self.theorems.credit])),
            *(self.warning(ONLY_THE_THEOREM) if self.guarantees else []),
            *self.closing(),
        ]

    def figure(self, ax: Panels = None) -> Figure:
        """Each plan's curve, down to the goal."""
        title = f"Reaching {text(self.goal)}{self._of_the_runs} on {self.study.problem.name}"
        drawing, (axes,) = new_figure(title, ax=ax)
        last, colours = 10, cycle(COLOURS[name] for name in ("corrected", "sharp", "printed", "recursion"))
        longest = max((row.steps for row in self.ranking), default=0)
        for row in self.ranking:
            if curve := row.curve:
                last = max(last, min(curve.steps[-1], 10 * longest))
                label = f"{row.study.algorithm.title}, {row.schedule}: {counted(row.steps, 'step')}"
                axes.plot(drawable(curve.steps), drawable(curve.values), lw=2, label=label)
        for plan in self.guarantees:
            label = plan.label + " (no guarantee)" * (not plan.guaranteed)
            if plan.steps > FARTHEST_DRAWN * longest > 0:
                axes.plot([], [], " ", label=f"{label}: {above(plan.steps, 2)} steps →")
                continue
            curve = plan.method.estimate(plan.run, self.study.quantity.name)
            last = max(last, 10 * curve.steps[-1])
            known = [(count, value) for count, value in zip(curve.steps, curve.values, strict=True) if value]
            steps, values = (drawable([each[k] for each in known]) for k in (0, 1))
            axes.plot(steps, values, "o--" if plan.error else "--", ms=4, color=next(colours), label=label)
        axes.axhline(self.goal, color="black", ls=":", label="goal")
        if self.guarantees and (mean := mean_for(self.study)) < self.goal:
            axes.axhline(mean, color=COLOURS["trivial"], ls=":", label="the mean that a theorem must reach")
        if self.starting_error:
            axes.axhline(self.starting_error, color=COLOURS["start"], ls="-.", lw=1, label="starting error")
        latex, K = self.study.quantity.latex, None if self._share else self.goal * (self.yardstick or 0)
        against_steps(axes, of_one_run(latex) if self._share else latex, last, K)
        # A bound that begins far above the start comes in by the top, and does not flatten the rest.
        low, top = axes.get_ylim()
        axes.set_ylim(
            max(low, self.goal / HEADROOM), min(top, HEADROOM * max(self.starting_error, self.goal))
        )
        return drawing


def mean_for(study: Study) -> float:
    """By Markov's inequality, a mean this low leaves the share that was asked for below the goal."""
    return float(precise(study.settings.error) * (1 - precise(study.settings.confidence or 0)))


def _in_words(result: Plan, row: Row | None) -> str:
    scope = "Your radii apply to the theorems alone, and the practical plan has no balls. " * (
        result.study.recipe.radii != UNBOUNDED
    )
    if row is None:
        return f"{scope}{result.found.reason}"
    does = f"gets there after {counted(row.steps, 'step')}" if row.steps else "starts there, and stays"
    until = f"at every step read from there to step {premise(row.checked_to or 0)}"
    if row.found.runs:
        how = (
            f"On {counted(row.found.runs, 'fresh run')}, a bound on that quantile is below the goal {until}, "
            f"with {CERTAINTY:.0%} confidence. The mean may be far larger."
        )
    else:
        how = f"The exact error is below the goal {until if row.checked_to else 'from there on, for ever'}."
    return f"Plain {row.study.algorithm.title} {does} with {row.words}. {how} {scope}".rstrip()


def _count(steps: int) -> str:
    return text(steps) if steps < 10**9 else above(steps, 3)


def _ranking_table(result: Plan) -> Document:
    is_mixed, rows = len({row.algorithm for row in result.ranking}) > 1, []
    for row in result.ranking:
        name = f"{row.study.algorithm.title}, " * is_mixed + row.schedule
        share = f", for {row.confidence:.0%} of the runs" if row.confidence != result._share else ""
        until = "for ever" if row.checked_to is None else premise(row.checked_to)
        rows.append([name, _count(row.steps), until, row.words + share])
    return [Table(["Schedule", "Steps", "Checked to", "Stepsizes"], "krrl", rows)] if rows[1:] else []


def _about_practice(result: Plan) -> Iterator[str]:
    study = result.study
    if result.yardstick:
        yield (
            f"The yardstick K/ε is {counted(round(result.yardstick), 'step')}, which is about what LSTD "
            "needs for this mean error, and is no lower bound."
        )
    yield f"The starting error is {text(result.starting_error)}."
    if result.ranking and result.steps is None:
        yield f"{study.algorithm.title} has no plan with constant stepsizes. {result.found.reason}"
    for row in result.ranking[:1]:
        alpha, beta = row.study.stepsizes
        if row.steps and 0 < beta < alpha / 100 and row.algorithm.startswith("td"):
            yield "With β so far below α, w hardly moves: the plan is close to plain TD(0)."
    if study.quantity.name.endswith("tracking") and not study.recipe.alpha:
        yield "Tracking is easiest where θ hardly moves. Give --alpha to plan for a θ that learns."


def _proved_table(result: Plan) -> Document:
    """One line for each, however many steps it asks for."""
    plans: list[tuple[str, Any]] = [(each.label, each) for each in result.guarantees]
    rows = [
        [name, _count(plan.steps), *(premise(each) if each else "–" for each in (plan.alpha, plan.beta))]
        for name, plan in [("Markov's inequality", result.markov), *plans]
        if plan and plan.steps is not None
    ]
    return [Table(["Asked for by", "Steps", "First α", "First β"], "lrrr", rows)] if rows else []


def _about_theorems(result: Plan) -> Iterator[str]:
    study, markov = result.study, result.markov
    if result._share and (result.guarantees or (markov and markov.steps)):
        yield "Only the practical plans are for a quantile: the others' errors are means."
    if study.settings.confidence and (markov or result.guarantees):
        yield f"By Markov's inequality, a mean of {text(mean_for(study))} proves the goal."
    if markov and markov.share_at_plan and result.row:
        share = int(100 * markov.share_at_plan)
        yield f"The {result.row.schedule} plan's exact mean proves it in {share}% of the runs."
    if markov and markov.reason:
        yield f"There is no exact plan for that mean. {markov.reason}"
    if any(not each.guaranteed for each in result.guarantees):
        yield NO_GUARANTEE
    if result.guarantee is None and result.theorems.sentence not in result.notes:
        yield result.theorems.sentence


def _proofs(result: Plan) -> dict[str, Certified]:
    """The best plan's and, if that proves nothing, that of the plan in `steps`."""
    best, own = next(iter(result.ranking), None), result.row
    proofs = {"that schedule": best.certificate} if best and best.certificate else {}
    if own and own.certificate and own.certificate.bound and not any(each.bound for each in proofs.values()):
        proofs[f"the {own.schedule} plan's stepsizes"] = own.certificate
    return proofs


def _proof_in_words(proof: Certified, whose: str) -> Paragraph:
    if proof.bound is None:
        return Paragraph(proof.reason, "warning", "Not certified.")
    sentence = (
        f"With {whose} and projection on {proof.balls}, the certificate proves "
        f"{proof.study.quantity.label} ≤ {above(proof.bound)} after {counted(proof.run.steps, 'step')}."
    )
    return Paragraph(sentence, "good", "Proved.")
