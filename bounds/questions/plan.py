"""How many samples? What the exact error needs, beside what the theorem asks for."""

from dataclasses import dataclass, field
from typing import Any

from algorithms import moments
from algorithms.errors import InputError, LimitError
from bounds.core.constant import Edition
from bounds.core.numbers import Number, plain, precise, text
from bounds.guarantee import Guarantee, fewest_steps, level_of, summarised, with_best_stepsizes
from bounds.progress import progress_bar
from bounds.questions.bound import NO_GUARANTEE, bound_of
from bounds.questions.result import Answer
from bounds.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Answer):
    """`steps`, `alpha` and `beta` reach `goal`, with the exact `error`. They are None where no plan is found.

    An algorithm that has no exact error takes the theorem's plan. `guaranteed_steps` is what the theorem
    asks for, under the stepsizes in `guarantee`, and `ratio` is how many times more that is.
    """

    goal: float
    steps: int | None
    alpha: float | None
    beta: float | None
    error: float | None
    guaranteed_steps: int | None
    guarantee: Guarantee | None
    ratio: Number | None
    reason: str
    exact: moments.Plan | None = field(repr=False)


def plan(problem: Any, **options: Any) -> Plan:
    """The stepsizes and the fewest steps found that reach `error` and stay below it."""
    study = Study(problem, **options)
    goal = study.settings.error
    if goal is None:
        raise InputError("plan needs the error to reach: give --error EPS.")
    if study.settings.blocks:
        raise InputError("plan does not take --blocks. Theorem 3 plans blocks of its own: --theorem 3.")
    guarantee, theorem_says = _by_theorem(study, goal)
    guaranteed_steps = guarantee.steps if guarantee else None
    if not study.algorithm.has_exact_error:
        stepsizes = (guarantee.alpha, guarantee.beta) if guarantee else (None, None)
        return Plan(
            study,
            goal,
            guaranteed_steps,
            *stepsizes,
            None,
            guaranteed_steps,
            guarantee,
            None,
            theorem_says,
            None,
        )

    found, exact_says = _by_exact_error(study, goal)
    ratio = plain(precise(guarantee.steps) / found.steps) if guarantee and found.steps else None
    reason = f"{exact_says} {theorem_says}" + (f" That is {text(ratio, 2)} times as many." if ratio else "")
    return Plan(
        study,
        goal,
        found.steps,
        found.alpha,
        found.beta,
        found.error,
        guaranteed_steps,
        guarantee,
        ratio,
        reason,
        found,
    )


def _by_exact_error(study: Study, goal: float) -> tuple[moments.Plan, str]:
    settings = study.settings
    nothing = moments.Plan(None, settings.alpha, settings.beta, None, None)
    if not study.schedule.is_constant or settings.quantity != "error":
        return nothing, "The exact error plans only the error in θ, under constant stepsizes."
    try:
        with progress_bar("plan") as progress:
            found = moments.best_plan(
                study.linear_model, goal, alpha=settings.alpha, beta=settings.beta, progress=progress
            )
    except LimitError as reason:
        return nothing, str(reason)
    if found.steps is None:
        return found, str(found.reason)
    return found, f"Plain TDC reaches {text(goal)}, and stays below it, after {_phrase(found)}."


def _by_theorem(study: Study, goal: float) -> tuple[Guarantee | None, str]:
    settings, level, now = study.settings, level_of(goal), bound_of(study)
    if now.claim is None or (now.bound is None and study.theorem.own_schedule):
        return None, now.reason
    if study.theorem.own_schedule:
        return _blockwise(study, now.steps, now.bound)

    study = summarised(study)
    if study.stepsizes != study.but(steps=settings.steps + 2).stepsizes or not study.schedule.is_constant:
        found = fewest_steps(study, level)  # the schedule is already tied to the horizon
    else:
        found = with_best_stepsizes(study, level, alpha=settings.alpha, beta=settings.beta)
    title, warning = study.theorem.title, f" {NO_GUARANTEE}" if settings.edition == Edition.PRINTED else ""
    if found:
        return found, f"{title} asks for {_phrase(found)}.{warning}"
    if other := with_best_stepsizes(study, level):
        return (
            None,
            f"{title} never gets there with the given stepsizes: it asks for {_phrase(other)}.{warning}",
        )
    return None, now.reason if now.bound is None else f"{title} never gets there with these stepsizes."


def _blockwise(study: Study, steps: int, value: Number) -> tuple[Guarantee | None, str]:
    if value > study.settings.error:
        return (
            None,
            f"{study.theorem.title} plans for the error in θ, and bounds this quantity by {text(value)}.",
        )
    alphas, betas = study.run().schedule.at(0)
    found = Guarantee(study.theorem.name, steps, float(alphas), float(betas), value)
    return found, f"{study.theorem.title} asks for {_phrase(found)} in its first block."


def _phrase(found: Guarantee | moments.Plan) -> str:
    return f"{text(found.steps)} steps with alpha = {text(found.alpha)} and beta = {text(found.beta)}"
