"""What each theorem asks for, to bring its bound down to a goal."""

from dataclasses import dataclass, field, replace
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, counted, precise, text
from algorithms.updates.run import Run
from bounds.core.editions import Credit
from bounds.methods.inverse import Guarantee, Trial, fewest_steps, with_best_stepsizes, with_own_schedule
from bounds.methods.method import declines
from bounds.methods.theorem import TheoremBound
from bounds.questions.bound import NO_GUARANTEE, Bound, bound_of
from bounds.questions.result import stepsizes_in_words
from bounds.study import Study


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
    def method(self) -> TheoremBound:
        return self.study.method

    @property
    def run(self) -> Run:
        """Default radii may follow the horizon, so they are this plan's own."""
        return self.method.run_of(self.study.recipe, self.study.model)


def theorem_plans(
    study: Study, goal: float, own: TheoremPlan | None
) -> tuple[list[TheoremPlan], dict[str, str]]:
    """Best first, and why each other theorem has none. `own` is that of the study's theorem."""
    plans, reasons, asked = [own] if own else [], {}, study.method
    for other in study.under_each_theorem():
        paper, theorem = other.method.paper, other.method.theorem
        if (paper, theorem) == (asked.paper, asked.theorem):
            continue
        try:
            if Trial(other.method, other.model, other.recipe, other.quantity.name).is_summarised:
                continue
            found, reason = theorem_plan(bound_of(other), goal)
        except InputError as refusal:
            found, reason = None, str(refusal)
        if found is None:
            reasons[f"{theorem.title} of {paper.authors}"] = reason
        elif found not in plans:  # the study's own may be a recursion, with this theorem's plan
            plans.append(found)
    return sorted(plans, key=lambda plan: plan.steps), reasons


def theorem_plan(now: Bound, goal: float) -> tuple[TheoremPlan | None, str]:
    """The plan of the bound's own theorem, and a sentence that gives it or says why there is none."""
    study, asked = now.study, now.study.method.theorem
    if now.claim is None or now.is_withheld:
        return None, now.reason
    trial = Trial(study.method, study.model, study.recipe, now.quantity)
    if asked.own_schedule:
        return _by_own_schedule(now, trial, goal)
    if study.recipe.blocks:
        return None, f"{asked.title} is not solved for a plan under given blocks."

    def level(_: Trial) -> Number:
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
    never = f"{title} never gets there with these stepsizes"
    if (trial.recipe.alpha or trial.recipe.beta or trial.follows_the_horizon) and (
        other := with_best_stepsizes(trial, level)
    ):
        return None, f"{never}: it asks for {phrase(other)}.{warning}"
    if now.bound is None:
        return None, now.reason
    # A long run may leave the balls.
    in_the_end = declines(trial.method, trial.endless.run, now.quantity)
    return None, f"{never}. {in_the_end.reason}" if in_the_end else f"{never}."


def _by_own_schedule(now: Bound, trial: Trial, goal: float) -> tuple[TheoremPlan | None, str]:
    title = trial.method.theorem.title
    if solved := with_own_schedule(replace(trial, method=replace(trial.method, goal=goal)), goal):
        trial, found = solved
        plan = TheoremPlan.found_by(now.study, trial.method, found)
        return plan, f"{title} asks for {phrase(found)} in its first block."
    return None, now.reason if now.bound is None else f"{title} never brings its bound down to {text(goal)}."


def phrase(found: Any) -> str:
    return f"{counted(found.steps, 'step')} with {stepsizes_in_words(found.alpha, found.beta)}"
