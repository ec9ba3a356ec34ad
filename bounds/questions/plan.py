"""How many samples? What the algorithm needs in practice, beside what can be proved."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, counted, plain, precise, text
from algorithms.planning.goal import CERTAINTY, Goal
from algorithms.planning.results import PracticalPlan
from bounds.core.editions import Credit
from bounds.methods.certificate import CertifiedBound
from bounds.methods.exact import ExactError
from bounds.methods.method import About, Estimate, Kind
from bounds.methods.practical import practical_plan
from bounds.methods.trivial import StartingError
from bounds.questions.bound import bound_of
from bounds.questions.certify import Certified, certified_from
from bounds.questions.guarantees import TheoremPlan, phrase, theorem_plan, theorem_plans
from bounds.questions.request import Request
from bounds.questions.result import Answer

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


def plan_of(asked: Request, level: float, confidence: float | None, budget: float) -> Plan:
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
        starting_error=StartingError().value(now.run, goal.quantity),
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


def _at_plan(study: Request, found: PracticalPlan, average_from: int | None = None) -> Request:
    """The plain run that the plan recommends."""
    cleared = dict.fromkeys(["paper", "theorem", "edition", "error", "r_theta", "r_w"])
    return study.but(
        steps=found.steps, alpha=found.alpha, beta=found.beta, average_from=average_from, **cleared
    )


def _proved(study: Request, notes: list[str]) -> tuple[Estimate | None, Certified | None]:
    """The exact error and the certificate of a run, where there are any and they are quick."""
    run, quantity, exact = study.run(), study.quantity.name, None
    try:
        if ExactError().supports(run, quantity) and ExactError().cost(run, quantity) <= LONGEST_PROOF:
            exact = ExactError().estimate(run, quantity, [run.steps])
        prover = CertifiedBound(exact=exact.detail if exact else None)
        reason = prover.supports(run, quantity).reason
        if exact and not reason and prover.cost(run, quantity) <= LONGEST_PROOF:
            return exact, certified_from(study, run, prover.estimate(run, quantity, [run.steps]), exact)
        reason = reason or f"It would take long, and `{study.command_line('certify')}` will do it."
    except InputError as refusal:
        reason = str(refusal)
    notes.append(f"The plan is not certified. {reason}")
    return exact, None


def _markov(exact: Estimate, level: float, mean: float, proved: PracticalPlan) -> Markov:
    share = None if exact.values[-1] is None else max(0.0, 1 - exact.values[-1] / level)
    if proved.steps is None or proved.method != "exact":
        reason = proved.reason or "The exact error is too costly for so long a run."
        return Markov(share, mean, None, None, None, None, reason)
    return Markov(share, mean, proved.steps, proved.alpha, proved.beta, proved.error, None)


def _in_words(study: Request, goal: Goal, found: PracticalPlan) -> str:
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
