"""How many samples? What the algorithm needs in practice, beside what can be proved."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle
from typing import Any, Unpack

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, above, counted, plain, precise, text
from algorithms.planning.goal import CERTAINTY, Goal
from algorithms.planning.results import PracticalPlan
from bounds.core.editions import Credit
from bounds.media.document import Document, Paragraph, Table, aside, number
from bounds.media.figures import COLOURS, HEADROOM, Figure, Panels, against_steps, drawable, new_figure
from bounds.methods.exact import ExactError
from bounds.methods.method import About, Declined, Estimate, Kind, attempt
from bounds.methods.practical import practical_plan
from bounds.options import PlanOptions, command
from bounds.questions.bound import NO_GUARANTEE, bound_of
from bounds.questions.certify import Certified, attempt_proof
from bounds.questions.guarantees import TheoremPlan, phrase, theorem_plan, theorem_plans
from bounds.questions.result import Answer
from bounds.questions.simulate import of_one_run
from bounds.study import Study

LONGEST_PROOF = 6  # seconds of one core, for the exact error and for the certificate at the plan


@dataclass(frozen=True)
class Markov:
    """What Markov's inequality proves from the exact mean: P(X > goal) ≤ E X / goal.

    At least `share_at_plan` of the runs are below the goal at the practical plan. For the share that was
    asked for, the mean must be at most `mean`, which takes `steps`, `alpha` and `beta`.
    """

    share_at_plan: float | None
    mean: float
    steps: int | None
    alpha: float | None
    beta: float | None
    error: float | None
    reason: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Answer):
    """With `steps`, `alpha` and `beta` the plain algorithm reaches `goal`. Without a plan `steps` is None.

    `error` is the mean there, or the quantile if a `confidence` was asked for. `method` says whether it is
    "exact" or "simulated". A simulated one comes from `runs` fresh runs, and its `upper_bound`, which holds
    with the probability `certainty`, is below the goal. It was read up to `checked_to`, or for ever if None.
    Without a plan, `floor` is a value that cannot be passed, or `closest` is where the search gave up.

    `guarantees` has what each theorem asks for, best first, and `no_guarantee` why the others have no plan.
    `guarantee` is the plan of the theorem that `bound` would use, with `guaranteed_steps`, and `ratio` is how
    many times more those are. `certificate` is what `certify` proves for the practical plan.
    """

    question = "plan"
    goal: float
    confidence: float | None
    starting_error: float
    steps: int | None
    alpha: float | None
    beta: float | None
    error: float | None
    method: str
    upper_bound: float | None
    certainty: float | None
    runs: int | None
    checked_to: int | None
    floor: float | None
    closest: dict[str, float | None] | None
    markov: Markov | None
    guaranteed_steps: int | None
    guarantee: TheoremPlan | None
    guarantees: list[TheoremPlan]
    no_guarantee: dict[str, str]
    ratio: Number | None
    certificate: Certified | None
    reason: str
    notes: list[str]
    credit: Credit | None
    found: PracticalPlan = field(repr=False)

    @property
    def settings(self) -> dict[str, Any]:
        """What was left open stays open, since choosing it is the plan's job."""
        recipe = self.study.recipe
        return self.study.record(self.question, recipe.radii) | {"alpha": recipe.alpha, "beta": recipe.beta}

    @cached_property
    def curve(self) -> Estimate | None:
        """The error at the plan's stepsizes, as far as it was read or to ten times its steps."""
        found = self.found
        if found.curve is not None:
            kind = Kind.EXACT if self.method == "exact" else Kind.SAMPLED
            return Estimate(kind, About.PLAIN, found.marks, found.curve.tolist(), self.method)
        if not self.steps:
            return None
        run = replace(_at_plan(self.study, found).run(), steps=10 * self.steps)
        return ExactError().estimate(run, self.study.quantity.name)

    @cached_property
    def guaranteed_curves(self) -> list[Estimate]:
        """Each of the `guarantees`' bounds, at its own stepsizes."""
        return [each.method.estimate(each.run, self.study.quantity.name) for each in self.guarantees]

    def document(self) -> Document:
        label, tone = self.study.quantity.label, "warning" if self.steps is None else "good"
        goal = f"{of_one_run(label) if self.confidence else label} ≤ {text(self.goal)}{_of_the_runs(self)}"
        return [
            *self.opening(stepsizes=False, radii=False),
            Paragraph(str(self.found.reason), tone, f"To reach {goal}:"),  # type: ignore[arg-type]
            *_table(self),
            Paragraph(f"The starting error is {text(self.starting_error)}."),
            *_markov_in_words(self),
            *_theorems(self),
            *_certificate(self),
            *map(Paragraph, self.notes),
            *_credit(self),
            *self.warning("All this is about the theorem alone: the practical plan has no balls."),
            *self.closing(),
        ]

    def figure(self, ax: Panels = None) -> Figure:
        """Each plan's curve, down to the goal."""
        title = f"Reaching {text(self.goal)}{_of_the_runs(self)} with {self.title}"
        drawing, (axes,) = new_figure(title, ax=ax)
        last, colours = 10, cycle(COLOURS[name] for name in ("corrected", "sharp", "printed", "recursion"))
        if curve := self.curve:
            last, colour = curve.steps[-1], COLOURS[self.method]
            what = f"{text(100 * self.confidence)}% quantile" if self.confidence else "mean"
            label = f"{self.method} {what}, at the plan of {counted(self.steps, 'step')}"
            axes.plot(drawable(curve.steps), drawable(curve.values), color=colour, lw=2, label=label)
        for plan, curve in zip(self.guarantees, self.guaranteed_curves, strict=True):
            last = max(last, 10 * curve.steps[-1])
            known = [(count, value) for count, value in zip(curve.steps, curve.values, strict=True) if value]
            steps, values = (drawable([each[k] for each in known]) for k in (0, 1))
            label = _name(plan) + ("" if plan.guaranteed else " (no guarantee)")
            axes.plot(steps, values, "o--" if plan.error else "--", ms=4, color=next(colours), label=label)
        axes.axhline(self.goal, color=COLOURS["certified"], ls=":", label="goal")
        if self.confidence and self.guarantees:
            mean = self.goal * (1 - self.confidence)
            axes.axhline(mean, color=COLOURS["trivial"], ls=":", label="the mean that a theorem must reach")
        if self.starting_error:
            axes.axhline(self.starting_error, color=COLOURS["start"], ls="-.", lw=1, label="starting error")
        latex = self.study.quantity.latex
        against_steps(axes, of_one_run(latex) if self.confidence else latex, last)
        # A bound that begins far above the start comes in by the top, and does not flatten the rest.
        if axes.get_ylim()[1] > (top := HEADROOM * max(self.starting_error, self.goal)):
            axes.set_ylim(max(axes.get_ylim()[0], min(self.goal, self.error or self.goal) / HEADROOM), top)
        return drawing


@command
def plan(problem: Any, **options: Unpack[PlanOptions]) -> Plan:
    """Find the stepsizes and the fewest steps that reach an error and stay below it.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.

    Returns
    -------
    Plan
        The `steps`, `alpha` and `beta`, beside the theorems' `guarantees` and the `certificate`.

    Examples
    --------
    >>> plan("coin", error=0.1, alpha=0.01, beta=0.1).error < 0.1
    True
    """
    study = Study.for_command("plan", problem, options)
    if study.settings.error is None:
        raise InputError("plan needs the error to reach: give --error EPS.")
    return plan_of(study, study.settings.error, study.settings.confidence, study.settings.budget)


def plan_of(asked: Study, level: float, confidence: float | None, budget: float) -> Plan:
    goal, notes = Goal(asked.quantity.name, level, confidence), list[str]()
    # By Markov's inequality, a mean this low leaves the share that was asked for below the level.
    mean = float(precise(level) * (1 - precise(confidence or 0)))
    study = asked.but(error=mean, steps=max(asked.recipe.steps, 2 * (asked.recipe.average_from or 0)))
    now = bound_of(study)
    own, by_theorem = theorem_plan(now, mean)
    guarantees, no_guarantee = theorem_plans(study, mean, own)
    if not own:
        no_guarantee = {
            f"{study.method.theorem.title} of {study.method.paper.authors}": by_theorem
        } | no_guarantee

    recipe = replace(study.recipe, average_from=now.run.average_from if study.has_model else None)
    found = practical_plan(study.model, recipe, goal, study.sampling, budget)
    if not found.candidates and (study.sampling.seed or study.sampling.jobs):
        notes.append("Nothing was simulated, so the seed and the cores changed nothing.")
    exact, certificate = (
        _proved(_at_plan(study, found, recipe.average_from), notes) if found.steps else (None, None)
    )
    markov = None
    if confidence and exact:
        proved = practical_plan(study.model, recipe, Goal(goal.quantity, mean), study.sampling, budget)
        markov = _markov(exact, level, mean, proved)

    ratio = plain(precise(own.steps) / found.steps) if own and found.steps else None
    sentences = [_in_words(study, goal, found)]
    if guarantees and guarantees[0] is not own:
        best = guarantees[0]
        sentences.append(f"{best.method.full_title} gives the best guarantee, {counted(best.steps, 'step')}.")
    sentences += [by_theorem, *([f"That is {text(ratio, 2)} times as many as in practice."] if ratio else [])]
    return Plan(
        asked,
        own.run if own else now.run,
        goal=level,
        confidence=confidence,
        starting_error=now.run.starting_error(goal.quantity),
        **{
            name: getattr(found, name)
            for name in ("steps", "alpha", "beta", "error", "method", "upper_bound")
        },
        **{name: getattr(found, name) for name in ("runs", "checked_to", "floor", "closest")},
        certainty=CERTAINTY if found.runs else None,
        markov=markov,
        guaranteed_steps=own.steps if own else None,
        guarantee=own,
        guarantees=guarantees,
        no_guarantee=no_guarantee,
        ratio=ratio,
        certificate=certificate,
        reason=" ".join(sentences),
        notes=notes,
        credit=own.credit if own else None,
        found=replace(found, reason=sentences[0]),
    )


def _at_plan(study: Study, found: PracticalPlan, average_from: int | None = None) -> Study:
    """The plain run that the plan recommends."""
    cleared = dict.fromkeys(["paper", "theorem", "edition", "error", "r_theta", "r_w"])
    return study.but(
        steps=found.steps, alpha=found.alpha, beta=found.beta, average_from=average_from, **cleared
    )


def _proved(study: Study, notes: list[str]) -> tuple[Estimate | None, Certified | None]:
    """The exact error and the certificate of a run, where there are any and they are quick."""
    run = study.run()
    exact = attempt(ExactError(), run, study.quantity.name, LONGEST_PROOF, [run.steps])
    proof = attempt_proof(study, run, exact, LONGEST_PROOF)
    if isinstance(proof, Declined):
        notes.append(f"The plan is not certified. {proof.reason}")
    return exact if isinstance(exact, Estimate) else None, proof if isinstance(proof, Certified) else None


def _markov(exact: Estimate, level: float, mean: float, proved: PracticalPlan) -> Markov:
    share = None if exact.values[-1] is None else max(0.0, 1 - exact.values[-1] / level)
    if proved.steps is None or proved.method != "exact":
        reason = proved.reason or "The exact error is too costly for so long a run."
        return Markov(share, mean, None, None, None, None, reason)
    return Markov(share, mean, proved.steps, proved.alpha, proved.beta, proved.error, None)


def _in_words(study: Study, goal: Goal, found: PracticalPlan) -> str:
    if found.steps is None:
        return str(found.reason)
    title, until = study.algorithm.title, f"at every step read from there to {text(found.checked_to or 0)}"
    first = " at first" * (not study.recipe.schedule.is_constant)
    sentences = [f"Plain {title} gets there after {phrase(found)}{first}."]
    if not found.candidates:
        sentences.append("This was found by the exact error, which stays below the goal for ever.")
    elif found.method == "exact":
        limit = "" if found.limit is None else f", and ends at {text(found.limit)}"
        sentences.append(
            f"This was found by simulation and confirmed by the exact error, which is below the goal "
            f"{until}{limit}."
        )
    else:
        what = f"{text(100 * goal.share)}% quantile, from order statistics," if goal.share else "mean"
        sentences.append(
            f"This was found by simulation and confirmed on {counted(found.runs, 'fresh run')}: an upper "
            f"bound on their {what} is below the goal {until}, with {CERTAINTY:.0%} confidence."
        )
    if (
        found.alpha
        and found.beta
        and found.beta < found.alpha / 100
        and study.algorithm.name.startswith("td")
    ):
        sentences.append("With β so far below α, w hardly moves: the best plan is close to plain TD(0).")
    if goal.quantity.endswith("tracking") and not study.recipe.alpha:
        sentences.append(
            "Tracking is easiest where θ hardly moves. Give --alpha to plan for a θ that learns."
        )
    return " ".join(sentences)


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


def _markov_in_words(result: Plan) -> Document:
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
    radii = found.balls
    sentence = (
        f"With the practical plan's stepsizes and projection on {radii}, the certificate proves "
        f"{result.study.quantity.label} ≤ {above(found.bound)} "
        f"after {counted(result.steps, 'step')}."
    )
    return [Paragraph(sentence, "good", "Proved.")]


def _credit(result: Plan) -> Document:
    credits = [
        each.credit.titled(each.method.theorem.title) if each.edition else each.credit
        for each in result.guarantees
    ]
    return aside(Credit.joined([*credits, result.certificate and result.certificate.credit]))
