"""How many samples? What the algorithm needs in practice, beside what can be proved."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle
from typing import Any, Unpack

from algorithms import moments, planning
from algorithms.base.errors import ConditioningError, InputError
from algorithms.base.numbers import Number, above, counted, plain, precise, premise, text
from algorithms.model.model import UNBOUNDED
from algorithms.moments.cost import MAX_GIVEN_UNKNOWNS, MAX_SEARCH_UNKNOWNS, MAX_STEPS, Size
from algorithms.planning import PracticalPlan
from algorithms.stepsizes import Polynomial
from algorithms.tuning.goal import CERTAINTY
from bounds.core.editions import Credit
from bounds.media.document import Document, Paragraph, Table, aside
from bounds.media.figures import COLOURS, HEADROOM, Figure, Panels, against_steps, drawable, new_figure
from bounds.media.progress import progress_bar
from bounds.media.records import Key
from bounds.methods.exact import ExactError
from bounds.methods.method import About, Declined, Estimate, Kind, attempt
from bounds.options import PlanOptions, command
from bounds.questions.bound import NO_GUARANTEE
from bounds.questions.certify import Certified, attempt_proof
from bounds.questions.guarantees import TheoremPlan, Theorems, phrase, theorem_plans
from bounds.questions.result import Answer, about_the_share, stepsizes_in_words
from bounds.questions.simulate import of_one_run
from bounds.study import Study

LONGEST_PROOF = 6  # seconds of one core, for the exact error and for the certificate at the plan
ONLY_THE_THEOREM = "All this is about the theorem alone: the practical plan has no balls."
LARGEST_SEARCHED, LARGEST_READ = 600, 1_500  # moments; beyond these a search by simulation is the quicker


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
    """With `steps`, `alpha` and `beta` the plain algorithm reaches `goal`. Without a plan `steps` is None.

    With the `method` "exact", `error` is the exact mean there. With "simulated" the plan is for the share
    `confidence` of the runs, and `error` is that quantile of `runs` fresh ones. Its `upper_bound` holds with
    the probability `certainty`. The goal was checked up to `checked_to`, or for ever if that is None.
    Without a plan, `floor` is a value that cannot be passed, or `closest` is where the search gave up.

    `guarantees` has what each theorem asks for, best first, and `no_guarantee` why the others have no plan.
    `guarantee` is the plan of the theorem that `bound` would use, with `guaranteed_steps`, and `ratio` is how
    many times more those are. `certificate` is what `certify` proves for the practical plan.
    """

    question = "plan"
    goal: float
    markov: Markov | None
    certificate: Certified | None
    notes: list[str]
    found: PracticalPlan = field(repr=False)
    theorems: Theorems = field(repr=False)
    steps, runs, checked_to = Key[int | None](), Key[int | None](), Key[int | None]()
    alpha, beta, error = Key[float | None](), Key[float | None](), Key[float | None]()
    confidence, upper_bound, floor = Key[float | None](), Key[float | None](), Key[float | None]()
    method, closest = Key[str](), Key[dict[str, float | None] | None]()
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
            _in_words(self),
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

    @cached_property
    def curve(self) -> Estimate | None:
        """The error at the plan's stepsizes, as far as it was read or to ten times its steps."""
        found = self.found
        if found.curve is not None:
            kind = Kind.EXACT if self.method == "exact" else Kind.SAMPLED
            return Estimate(kind, About.PLAIN, found.marks, found.curve.tolist(), self.method)
        if not self.steps:
            return None
        run = replace(self.run.plain, schedule=Polynomial(found.alpha or 0, found.beta or 0))
        return ExactError().estimate(
            replace(run, steps=min(10 * self.steps, MAX_STEPS)), self.study.quantity.name
        )

    @property
    def _of_the_runs(self) -> str:
        return f" in {text(100 * self.confidence)}% of the runs" if self.confidence else ""

    def document(self) -> Document:
        label, proof, ours = self.study.quantity.label, self.certificate, self.theorems.credit
        goal = f"To reach {of_one_run(label) if self.confidence else label} ≤ {premise(self.goal)}"
        return [
            *self.opening(stepsizes=False, radii=False),
            *(Paragraph(each, "warning") for each in about_the_share(self.study, self.confidence)),
            Paragraph(
                _in_words(self), "warning" if self.steps is None else "good", f"{goal}{self._of_the_runs}:"
            ),
            *_table(self),
            Paragraph(" ".join(_remarks(self))),
            *([_proof_in_words(proof)] if proof else []),
            *map(Paragraph, self.notes),
            *aside(Credit.joined([ours, proof.credit if proof else None])),
            *(self.warning(ONLY_THE_THEOREM) if self.guarantees else []),
            *self.closing(),
        ]

    def figure(self, ax: Panels = None) -> Figure:
        """Each plan's curve, down to the goal."""
        title = f"Reaching {text(self.goal)}{self._of_the_runs} with {self.title}"
        drawing, (axes,) = new_figure(title, ax=ax)
        last, colours = 10, cycle(COLOURS[name] for name in ("corrected", "sharp", "printed", "recursion"))
        if curve := self.curve:
            last, colour = curve.steps[-1], COLOURS[self.method]
            what = f"{text(100 * self.confidence)}% quantile" if self.confidence else "mean"
            label = f"{self.method} {what}, at the plan of {counted(self.steps, 'step')}"
            axes.plot(drawable(curve.steps), drawable(curve.values), color=colour, lw=2, label=label)
        for plan in self.guarantees:
            curve = plan.method.estimate(plan.run, self.study.quantity.name)
            last = max(last, 10 * curve.steps[-1])
            known = [(count, value) for count, value in zip(curve.steps, curve.values, strict=True) if value]
            steps, values = (drawable([each[k] for each in known]) for k in (0, 1))
            label = plan.label + " (no guarantee)" * (not plan.guaranteed)
            axes.plot(steps, values, "o--" if plan.error else "--", ms=4, color=next(colours), label=label)
        axes.axhline(self.goal, color=COLOURS["certified"], ls=":", label="goal")
        if self.guarantees and (mean := _mean_for(self.study)) < self.goal:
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

    Returns
    -------
    Plan
        The `steps`, `alpha` and `beta`, beside the theorems' `guarantees` and the `certificate`.

    Examples
    --------
    >>> plan("coin", error=0.1, alpha=0.01, beta=0.1).error < 0.1
    True
    """
    asked, notes = Study.for_command("plan", problem, options), list[str]()
    if (level := asked.settings.error) is None:
        raise InputError("plan needs the error to reach: give --error EPS.")
    study = asked.but(
        error=_mean_for(asked), steps=max(asked.recipe.steps, 2 * (asked.recipe.average_from or 0))
    )
    theorems = theorem_plans(study)
    run = theorems.own.run if theorems.own else study.method.run_of(study.recipe, study.model)
    plain_options = dict.fromkeys(["paper", "theorem", "edition", "error", "r_theta", "r_w"])
    study = study.but(average_from=run.average_from, **plain_options)
    found, certificate, markov = _practical(study, level, study.settings.confidence), None, None
    if not found.candidates and (study.sampling.seed or study.sampling.jobs):
        notes.append("Nothing was simulated, so the seed and the cores changed nothing.")
    if found.steps and study.model.is_linear:
        planned = study.but(steps=found.steps, alpha=found.alpha, beta=found.beta)
        exact = attempt(ExactError(), planned.run(), study.quantity.name, LONGEST_PROOF, [found.steps])
        proof = attempt_proof(planned, planned.run(), exact, LONGEST_PROOF)
        certificate = None if isinstance(proof, Declined) else proof
        notes += [f"The plan is not certified. {proof.reason}"] if isinstance(proof, Declined) else []
        if study.settings.confidence and isinstance(exact, Estimate):
            markov = _markov(study, exact.values[-1], level, _mean_for(asked))
    return Plan(asked, run, level, markov, certificate, notes + theorems.left_out, found, theorems)


def _mean_for(study: Study) -> float:
    """By Markov's inequality, a mean this low leaves the share that was asked for below the goal."""
    return float(precise(study.settings.error) * (1 - precise(study.settings.confidence or 0)))


def _practical(study: Study, level: float, share: float | None) -> PracticalPlan:
    """By the exact error where that is the quicker, or where a simulation gives no plan for the mean."""
    model: Any = study.model
    recipe, sampling = study.recipe, study.sampling
    is_given = recipe.alpha and (recipe.beta or "w" not in model.blocks)
    is_simple = not (share or recipe.blocks or recipe.schedule.decays) and recipe.average_from is None
    unknowns = Size.of(model.system).unknowns if model.system and is_simple else math.inf
    with progress_bar("plan") as progress:
        shared: dict[str, Any] = {"quantity": study.quantity.name, "progress": progress}
        if unknowns > (LARGEST_READ if is_given else LARGEST_SEARCHED):
            decay = recipe.alpha_decay, recipe.beta_decay, recipe.offset
            kept = Polynomial(recipe.alpha or 0, recipe.beta or 0, *decay)
            how: dict[str, Any] = {
                "schedule": recipe.schedule if recipe.blocks else kept,
                "average_from": recipe.average_from,
            }
            how |= {"seed": sampling.seed, "jobs": sampling.jobs, "budget": study.settings.budget}
            found = planning.simulated_plan(model, level, confidence=share, **how, **shared)
            is_final = not (found.closest or found.confidence)
            if is_final or unknowns > (MAX_GIVEN_UNKNOWNS if is_given else MAX_SEARCH_UNKNOWNS):
                return found
        try:
            exact = moments.best_plan(model, level, alpha=recipe.alpha, beta=recipe.beta, **shared)
        except ConditioningError as reason:
            exact = moments.StepsizePlan(None, recipe.alpha, recipe.beta, reason=str(reason))
    return PracticalPlan(**vars(exact), method="exact")


def _markov(study: Study, at_plan: float | None, level: float, mean: float) -> Markov:
    proved = _practical(study, mean, None)
    if proved.confidence:
        proved = PracticalPlan(reason="The exact error cannot be had for so long a run.")
    return Markov(None if at_plan is None else max(0.0, 1 - at_plan / level), mean, proved)


def _in_words(result: Plan) -> str:
    found, study = result.found, result.study
    scope = "Your radii apply to the theorems alone, and the practical plan has no balls. " * (
        study.recipe.radii != UNBOUNDED
    )
    if found.steps is None:
        return f"{scope}{found.reason}"
    first = " at first" * (not study.recipe.schedule.is_constant)
    does = f"gets there after {phrase(found)}" if found.steps else "starts there, and stays with"
    does += "" if found.steps else f" {stepsizes_in_words(found.alpha, found.beta)}"
    until = f"at every step read from there to step {premise(found.checked_to or 0)}"
    if found.runs:
        how = (
            f"On {counted(found.runs, 'fresh run')}, a bound on that quantile is below the goal {until}, "
            f"with {CERTAINTY:.0%} confidence. The mean may be far larger."
        )
    else:
        how = f"The exact error is below the goal {until if found.checked_to else 'from there on, for ever'}."
    return f"Plain {study.algorithm.title} {does}{first}. {how} {scope}".rstrip()


def _table(result: Plan) -> Document:
    markov, rows = result.markov, list[list[str]]()
    plans: list[tuple[str, Any, Any]] = [(f"Practice ({result.method})", result, text)]
    plans += [
        ("Markov's inequality", markov, text),
        *((each.label, each, above) for each in result.guarantees),
    ]
    for name, plan, shown in plans:
        if plan and plan.steps is not None:
            sizes = (premise(each) if each else "–" for each in (plan.alpha, plan.beta))
            error = shown(plan.bound if isinstance(plan, TheoremPlan) else plan.error)
            rows.append(
                [name, text(plan.steps) if plan.steps < 10**7 else above(plan.steps, 3), *sizes, error]
            )
    return [Table(["By", "Steps", "alpha", "beta", "Error"], "lrrrr", rows)] if rows else []


def _remarks(result: Plan) -> Iterator[str]:
    study, markov, alpha, beta = result.study, result.markov, result.alpha, result.beta
    yield f"The starting error is {text(result.starting_error)}."
    if result.steps and alpha and beta and beta < alpha / 100 and study.algorithm.name.startswith("td"):
        yield "With β so far below α, w hardly moves: the plan is close to plain TD(0)."
    if study.quantity.name.endswith("tracking") and not study.recipe.alpha:
        yield "Tracking is easiest where θ hardly moves. Give --alpha to plan for a θ that learns."
    if any(each.error for each in result.guarantees):
        yield "A theorem that runs in blocks begins with the stepsizes shown."
    if result.confidence and (result.guarantees or (markov and markov.steps)):
        yield "Only the practical plan is for a quantile: the others' errors are means."
    if study.settings.confidence and (markov or result.guarantees):
        yield f"By Markov's inequality, a mean of {text(_mean_for(study))} proves the goal."
    if markov and markov.share_at_plan:
        yield f"The practical plan's exact mean proves it in {int(100 * markov.share_at_plan)}% of the runs."
    if markov and markov.reason:
        yield f"There is no exact plan for that mean. {markov.reason}"
    if any(not each.guaranteed for each in result.guarantees):
        yield NO_GUARANTEE
    if result.guarantee is None and result.theorems.sentence not in result.notes:
        yield result.theorems.sentence


def _proof_in_words(proof: Certified) -> Paragraph:
    if proof.bound is None:
        return Paragraph(proof.reason, "warning", "Not certified.")
    sentence = (
        f"With the practical plan's stepsizes and projection on {proof.balls}, the certificate proves "
        f"{proof.study.quantity.label} ≤ {above(proof.bound)} after {counted(proof.run.steps, 'step')}."
    )
    return Paragraph(sentence, "good", "Proved.")
