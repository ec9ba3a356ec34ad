"""What each theorem asks for, to bring its bound down to a goal."""

from dataclasses import dataclass, field, replace
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, counted, precise, text
from algorithms.updates.run import Run
from bounds.core.editions import Credit
from bounds.methods.inverse import Guarantee, Inversion, fewest_steps, with_best_stepsizes, with_own_schedule
from bounds.methods.method import declines
from bounds.methods.theorem import TheoremBound
from bounds.questions.bound import NO_GUARANTEE, Bound, bound_of
from bounds.questions.result import stepsizes_in_words
from bounds.study import Study

LONGEST = 10  # seconds of one core, for a theorem that was not asked for by name
RATIOS_TRIED = (1, 30, 300)  # roughly, by the number of stepsizes that are left open


@dataclass(frozen=True)
class TheoremPlan(Guarantee):
    """A guarantee, with all that `bound` needs to give it again.

    `error` is the one to ask of a theorem that chooses its own blocks, and `alpha` and `beta` are then those
    of the first. `averaged` says that the bound is on the mean of all the iterates.
    """

    paper: str
    edition: str | None
    title: str
    error: float | None
    averaged: bool
    guaranteed: bool
    credit: Credit
    study: Study = field(repr=False, compare=False)

    @classmethod
    def found_by(cls, study: Study, method: TheoremBound, found: Guarantee) -> "TheoremPlan":
        paper, theorem = method.paper, method.theorem
        error = method.goal if theorem.own_schedule else None
        sizes: dict[str, Any] = {"alpha": found.alpha, "beta": found.beta}
        sizes |= {} if theorem.own_schedule else {"steps": found.steps}
        return cls(
            **vars(found),
            paper=paper.name,
            edition=method.edition.value if paper.has_editions else None,
            title=f"{theorem.title} of {paper.authors}",
            error=error,
            averaged=theorem.is_of_average,
            guaranteed=method.is_guarantee,
            credit=method.credit,
            study=study.but(theorem=theorem.name, error=error, schedule=None, **sizes),
        )

    @property
    def label(self) -> str:
        """For its row of a table."""
        whose = self.edition or self.method.paper.authors
        return (
            f"{self.method.theorem.title}, {whose}"
            + ", in blocks" * bool(self.error)
            + ", mean of the iterates" * self.averaged
        )

    @property
    def method(self) -> TheoremBound:
        return self.study.method

    @property
    def run(self) -> Run:
        """Default radii may follow the horizon, so they are this plan's own."""
        return self.method.run_of(self.study.recipe, self.study.model)


@dataclass
class Theorems:
    """`plans` is best first, and `reasons` says why each other theorem has none.

    `own` is the plan of the theorem that `bound` would use, and `sentence` gives it or says why it has none.
    """

    own: TheoremPlan | None
    sentence: str
    plans: list[TheoremPlan]
    reasons: dict[str, str]
    left_out: list[str]

    @property
    def credit(self) -> Credit | None:
        """For a table of the plans. Each plan has its own, with its source."""
        ours = "A corrected or sharp theorem is this project's result, and `bound` names its source."
        return Credit(ours, is_ours=True) if any(plan.credit.is_ours for plan in self.plans) else None


def theorem_plans(study: Study) -> Theorems:
    """For the study's `error`."""
    found, own = Theorems(None, "", [], {}, []), (study.paper, study.theorem)
    is_named = study.settings.paper or study.settings.theorem
    for each in [
        study,
        *(other for other in study.under_each_theorem() if (other.paper, other.theorem) != own),
    ]:
        title, plan = f"{each.theorem.title} of {each.paper.authors}", None
        try:
            if not is_named and _is_too_slow(each):
                asking = f"--paper {each.paper.name}"
                found.left_out += [reason := f"{title} is left out as too slow here. {asking} asks for it."]
            elif (
                each is study
                or not Inversion(each.method, each.model, each.recipe, each.quantity.name).is_summarised
            ):
                plan, reason = _theorem_plan(bound_of(each), each.settings.error)
            else:
                continue
        except InputError as refusal:
            if each is study:
                raise
            reason = str(refusal)
        if each is study:
            found.own, found.sentence = plan, reason
        if plan is None:
            found.reasons[title] = reason
        elif plan not in found.plans:  # the study's own may be a recursion, with this theorem's plan
            found.plans.append(plan)
    found.plans.sort(key=lambda plan: plan.steps)
    return found


def _is_too_slow(study: Study) -> bool:
    model, recipe, seconds = study.model, study.recipe, study.paper.seconds_per_ratio
    if not seconds:
        return False
    ratios = RATIOS_TRIED[(recipe.alpha, recipe.beta).count(None)] if "w" in model.blocks else 1
    return ratios * seconds(model) > LONGEST


def _theorem_plan(now: Bound, goal: float) -> tuple[TheoremPlan | None, str]:
    """The plan of the bound's own theorem, and a sentence that gives it or says why there is none."""
    study, asked = now.study, now.study.method.theorem
    if now.claim is None or now.is_withheld:
        return None, now.reason
    trial = Inversion(study.method, study.model, study.recipe, now.quantity)
    if asked.own_schedule:
        return _by_own_schedule(now, trial, goal)
    if study.recipe.blocks:
        return None, f"{asked.title} is not solved for a plan under given blocks."

    def level(_: Inversion) -> Number:
        return precise(goal)

    trial = trial.summarised
    if trial.follows_the_horizon:
        found = fewest_steps(trial, level)
    else:
        found = with_best_stepsizes(trial, level, alpha=trial.recipe.alpha, beta=trial.recipe.beta)
    title, warning = trial.method.theorem.title, "" if trial.method.is_guarantee else f" {NO_GUARANTEE}"
    if trial.method.theorem is not asked:
        title = f"{asked.title} is not solved for a plan. {title}, which sums it up,"
    if found:
        return TheoremPlan.found_by(study, trial.method, found), f"{title} asks for {phrase(found)}.{warning}"
    is_given = trial.recipe.alpha or trial.recipe.beta or trial.follows_the_horizon
    if is_given and (other := with_best_stepsizes(trial, level)):
        return None, f"{title} never gets there with these stepsizes: it asks for {phrase(other)}.{warning}"
    # Where the theorem applies at some stepsizes, a reason that advises others would mislead.
    if now.bound is None and not with_best_stepsizes(trial, lambda _: precise(1e300)):
        return None, now.reason
    never = f"{title} never gets there with {'these stepsizes' if is_given else 'the stepsizes tried'}."
    # A long run may leave the balls.
    in_the_end = now.bound and declines(trial.method, trial.endless.run, now.quantity)
    return None, f"{never} {in_the_end.reason}" if in_the_end else never


def _by_own_schedule(now: Bound, trial: Inversion, goal: float) -> tuple[TheoremPlan | None, str]:
    title = trial.method.theorem.title
    if solved := with_own_schedule(replace(trial, method=replace(trial.method, goal=goal)), goal):
        trial, found = solved
        plan = TheoremPlan.found_by(now.study, trial.method, found)
        return plan, f"{title} asks for {phrase(found)} in its first block."
    return None, now.reason if now.bound is None else f"{title} never brings its bound down to {text(goal)}."


def phrase(found: Any) -> str:
    return f"{counted(found.steps, 'step')} with {stepsizes_in_words(found.alpha, found.beta)}"
