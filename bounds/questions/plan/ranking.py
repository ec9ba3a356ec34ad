"""The runs that reach a goal: the best that is found for each algorithm and kind of schedule."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from algorithms import moments, planning
from algorithms.base.errors import ConditioningError, InputError
from algorithms.base.numbers import premise
from algorithms.base.progress import Progress
from algorithms.moments.cost import MAX_GIVEN_UNKNOWNS, MAX_SEARCH_UNKNOWNS, MAX_STEPS, Size
from algorithms.planning import PracticalPlan
from algorithms.stepsizes import Polynomial, rounded
from algorithms.updates.run import Run
from bounds.media.progress import progress_bar
from bounds.media.records import Key, keys_of
from bounds.methods.exact import ExactError
from bounds.methods.method import About, Declined, Estimate, Kind, attempt
from bounds.options import SCHEDULES
from bounds.questions.certify import Certified, attempt_proof
from bounds.study import Study

LARGEST_SEARCHED, LARGEST_READ = 600, 1_500  # moments; beyond these the general search is the quicker
LONGEST_PROOF = 10  # seconds of one core, for the exact error and for the certificate of a plan
MORE_PERCENT = 3  # of the steps, which leave the certificate room under the goal
GROWTHS = (10, 1000)  # of the radii, for a goal so small that the usual remainder would pass it


@dataclass(frozen=True, eq=False)
class Row:
    """A confirmed plan. `exact` repeats it with the keywords `options`, or `simulate` if it is for a share.

    `error` is the mean after `steps`, or the quantile for the share `confidence` of the runs. The goal was
    checked from there to `checked_to`, or for ever if that is None.
    """

    schedule: str
    found: PracticalPlan = field(repr=False)
    study: Study = field(repr=False)
    certificate: Certified | None = None
    algorithm = Key[str]("study.algorithm.name")
    steps, error, method = Key[int](), Key[float](), Key[str]()
    confidence, upper_bound, checked_to = Key[float | None](), Key[float | None](), Key[int | None]()

    @classmethod
    def of(cls, study: Study, schedule: str, found: PracticalPlan) -> "Row":
        run: Any = found.run
        chosen = {"steps": run.steps, "alpha": found.alpha, "beta": found.beta}
        chosen |= {"average_from": run.average_from, "confidence": None}
        chosen |= {name: getattr(run.schedule, name) for name in ("alpha_decay", "beta_decay", "offset")}
        if schedule == "blocks" and not study.settings.schedule:
            chosen["blocks"] = run.schedule.blocks
        if found.runs:
            chosen |= {"runs": found.runs, "seed": found.seed, "share": found.confidence}
        return cls(schedule, found, study.but(**chosen))

    @Key
    def options(self) -> dict[str, Any]:
        settings = self.study.settings
        return {"algorithm": settings.algorithm, "steps": self.steps} | self.study.keywords(self._question)

    @Key
    def command(self) -> str:
        return self.study.command_line(self._question)

    @property
    def _question(self) -> str:
        return "exact" if self.method == "exact" else "simulate"

    @property
    def words(self) -> str:
        since = self.study.recipe.average_from
        return self.study.schedule.words + ("" if since is None else f", averaged from step {premise(since)}")

    @cached_property
    def curve(self) -> Estimate | None:
        """As far as it was read, or to ten times the steps."""
        found, run = self.found, self.study.run()
        if found.curve is not None:
            kind = Kind.EXACT if self.method == "exact" else Kind.SAMPLED
            return Estimate(kind, About.PLAIN, found.marks, found.curve.tolist(), self.method)
        longer = replace(run, steps=min(10 * self.steps, MAX_STEPS))
        return ExactError().estimate(longer, self.study.quantity.name) if self.steps else None

    def to_json(self) -> dict[str, Any]:
        keys = keys_of(self)
        return keys | {"options": keys["options"] | {"algorithm": self.algorithm}}


@dataclass(frozen=True)
class Ranking:
    """`own` is the first study's plan under the schedule that its options fix, and `own_row` its row.

    `missing` says why each other schedule has no row.
    """

    own: PracticalPlan
    own_row: Row | None
    rows: list[Row]
    missing: dict[str, str]
    has_simulated: bool


def ranked(studies: list[Study], level: float) -> Ranking:
    """The first search may take the whole budget, and the others share what it leaves."""
    first, settings = studies[0], studies[0].settings
    wanted = [(study, schedule) for study in studies for schedule in _schedules(study)]
    searches = list(dict.fromkeys([(first, _fixed_schedule(first)), *wanted]))
    left, plans, rows, missing = settings.budget, list[PracticalPlan](), dict[Any, Row](), dict[str, str]()
    with progress_bar("plan") as progress:
        for done, (study, schedule) in enumerate(searches):
            shape, budget = schedule if schedule != _fixed_schedule(study) else None, left
            budget /= len(searches) - done if done else 1

            def report(part: int, whole: int, done: int = done) -> None:
                progress(done * whole + part, len(searches) * whole)

            plans.append(found := practical(study, level, settings.confidence, report, shape, budget))
            left = max(left - found.seconds, 0)
            if found.steps is not None:
                rows[study, schedule] = Row.of(study, schedule, found)
            elif done and found.reason != plans[0].reason:
                missing[f"{study.algorithm.title}, {schedule}"] = str(found.reason)
    # A plan for a share of the runs leaves their mean unconfirmed, so it cannot beat a plan for the mean.
    best_first = sorted(
        filter(None, map(rows.get, wanted)), key=lambda row: (bool(row.confidence), row.steps)
    )
    has_simulated = any(each.candidates or each.runs for each in plans)
    return Ranking(plans[0], rows.get(searches[0]), best_first, missing, has_simulated)


def _fixed_schedule(study: Study) -> str:
    recipe = study.recipe
    if recipe.average_from is not None:
        return "averaged"
    return "blocks" if recipe.blocks else "decay" if recipe.schedule.decays else "constant"


def _schedules(study: Study) -> Iterator[str]:
    fixed, named, recipe = _fixed_schedule(study), study.settings.schedules, study.recipe
    if named and fixed != "constant" and named != (fixed,):
        raise InputError(f"The other options already fix the schedule, so --schedules can only be {fixed}.")
    is_fixed = fixed != "constant" or recipe.alpha or recipe.beta
    for each in named or ([fixed] if is_fixed else SCHEDULES):
        if each in ("blocks", "averaged") and not study.algorithm.is_linear:
            if named:
                raise InputError(f"--schedules can only be constant or decay for {study.algorithm.title}.")
        elif named or is_fixed or each != "averaged" or study.quantity.name != "tracking":
            yield each


def practical(
    study: Study, level: float, share: float | None, progress: Progress, shape: str | None, budget: float
) -> PracticalPlan:
    """By the exact error alone where that is the quicker, or where the general search confirms no mean."""
    model: Any = study.model
    recipe, sampling = study.recipe, study.sampling
    is_given = recipe.alpha and (recipe.beta or "w" not in model.blocks)
    is_simple = not (share or shape) and _fixed_schedule(study) == "constant"
    unknowns, seconds = Size.of(model.system).unknowns if model.system and is_simple else math.inf, 0.0
    shared: dict[str, Any] = {"quantity": study.quantity.name, "progress": progress}
    if unknowns > (LARGEST_READ if is_given else LARGEST_SEARCHED):
        decay = recipe.alpha_decay, recipe.beta_decay, recipe.offset
        kept = recipe.schedule if recipe.blocks else Polynomial(recipe.alpha or 0, recipe.beta or 0, *decay)
        how: dict[str, Any] = {"schedule": kept, "average_from": recipe.average_from, "shape": shape}
        how |= {"seed": sampling.seed, "jobs": sampling.jobs, "budget": budget}
        found = planning.simulated_plan(model, level, confidence=share, **how, **shared)
        is_final, seconds = not (found.closest or found.confidence), found.seconds
        if is_final or unknowns > (MAX_GIVEN_UNKNOWNS if is_given else MAX_SEARCH_UNKNOWNS):
            return found
    try:
        exact = moments.best_plan(model, level, alpha=recipe.alpha, beta=recipe.beta, **shared)
    except ConditioningError as reason:
        exact = moments.StepsizePlan(None, recipe.alpha, recipe.beta, reason=str(reason))
    run = Run(model, Polynomial(exact.alpha or 0, exact.beta or 0), exact.steps or 0)
    return PracticalPlan(**vars(exact), method="exact", run=run, seconds=seconds)


def proof_of(row: Row, goal: float) -> Certified | Declined:
    """A few more steps bring the mean a little under the goal, and the certificate may use that room."""
    for steps in dict.fromkeys([row.steps + row.steps * MORE_PERCENT // 100, row.steps]):
        study = row.study.but(steps=steps, **dict.fromkeys(["runs", "seed", "jobs", "share"]))
        exact = attempt(ExactError(), study.run(), study.quantity.name, LONGEST_PROOF, [steps])
        if isinstance(exact, Declined) or (mean := exact.values[-1]) is None:
            break
        if mean < goal:
            room = rounded(0.9 * (goal - mean) / mean, 2) if mean else math.inf
            study = study.but(slack=min(study.settings.slack, max(room, 1e-9)))
            break
    proof = least = attempt_proof(study, study.run(), exact, LONGEST_PROOF)
    for growth in GROWTHS:
        if isinstance(least, Certified) and isinstance(proof, Certified) and proof.bound:
            if proof.bound <= goal or (proof.exact or 0) >= goal:
                break
            radii = {"r_theta": least.r_theta, "r_w": least.r_w}
            wider = study.but(**{name: size and rounded(growth * size) for name, size in radii.items()})
            proof = attempt_proof(wider, wider.run(), exact, LONGEST_PROOF)
    return proof if isinstance(proof, Certified) and proof.bound else least
