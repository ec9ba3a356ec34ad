"""How many samples? What the algorithm needs in practice, beside what can be proved."""

from dataclasses import replace
from typing import Any, Unpack

from algorithms.base.errors import InputError
from algorithms.planning import PracticalPlan
from algorithms.tuning.noise import yardstick
from bounds.media.progress import progress_bar
from bounds.methods.exact import ExactError
from bounds.methods.method import Declined, Estimate, attempt
from bounds.methods.registry import find_algorithm
from bounds.options import PlanOptions, split
from bounds.questions.plan.guarantees import theorem_plans
from bounds.questions.plan.ranking import LONGEST_PROOF, Row, practical, proof_of, ranked
from bounds.questions.plan.result import Markov, Plan, mean_for
from bounds.settings import Settings, command
from bounds.study import Study, foreign_options


@command
def plan(problem: Any, **options: Unpack[PlanOptions]) -> Plan:
    """Find the schedule, the stepsizes and the fewest steps that reach an error and stay below it.

    `algorithm` and `schedules` take a list, or text with commas.

    Returns
    -------
    Plan
        The `ranking`, best first, beside the `yardstick` and the theorems' `guarantees`.

    Examples
    --------
    >>> plan("coin", error=0.1, alpha=0.01, beta=0.1).error < 0.1
    True
    """
    asked, *others = _studies(problem, options)
    if (level := asked.settings.error) is None:
        raise InputError("plan needs the error to reach: give --error EPS.")
    steps = max(asked.recipe.steps, 2 * (asked.recipe.average_from or 0))
    study = asked.but(error=mean_for(asked), steps=steps)
    theorems = theorem_plans(study)
    run = theorems.own.run if theorems.own else study.method.run_of(study.recipe, study.model)
    plain_options = dict.fromkeys(["paper", "theorem", "edition", "error", "r_theta", "r_w"])
    plain_options |= {"average_from": run.average_from, "steps": steps}
    plain_options |= {"sampling": "iid"} if run.sampling == "iid" else {}
    studies = [each.but(**plain_options) for each in (study, *others)]
    found, notes = ranked(studies, level), list[str]()
    if not found.has_simulated and (study.sampling.seed or study.sampling.jobs):
        notes.append("Nothing was simulated, so the seed and the cores changed nothing.")
    proved = dict[Any, Row]()
    for row in dict.fromkeys([*found.rows[:1], found.own_row]):
        if not (row and row.steps and row.study.model.is_linear):
            continue
        if isinstance(proof := proof_of(row, level), Declined):
            notes.append(f"The {row.schedule} plan is not certified. {proof.reason}")
        else:
            proved[row] = replace(row, certificate=proof)
    rows, own = [proved.get(row, row) for row in found.rows], proved.get(found.own_row, found.own_row)
    markov = _markov(studies[0], own, level, mean_for(asked)) if study.settings.confidence and own else None
    K = yardstick(study.model, study.quantity.name)
    figures = level, rows, found.missing, K and K / level, markov, notes + theorems.left_out
    return Plan(asked, run, *figures, found.own, own, theorems)


def _studies(problem: Any, options: Any) -> list[Study]:
    """One for each algorithm, without the options that are for the others. The first has the theorems."""
    named = dict.fromkeys(split(options.get("algorithm") or "tdc"))
    kinds = [find_algorithm(each) for each in named]
    given = Settings(**{name: each for name, each in options.items() if name != "algorithm"})
    parameters, studies = given.parameters or {}, list[Study]()
    unused = [
        foreign_options(kind) | parameters.keys() - {each.name for each in kind.parameters} for kind in kinds
    ]
    for name, kind in dict(zip(named, unused, strict=True)).items():
        spared = kind - set.intersection(*unused) - {"average_from"}  # what none of them uses is refused
        own = {key: None if key in spared else each for key, each in options.items()} | {"algorithm": name}
        own["parameters"] = {key: each for key, each in parameters.items() if key not in spared}
        theirs = dict.fromkeys(["paper", "theorem", "edition"])
        studies.append(studies[0].but(**own | theirs) if studies else Study.for_command("plan", problem, own))
    return studies


def _markov(study: Study, row: Row, level: float, mean: float) -> Markov | None:
    exact = attempt(ExactError(), row.study.run(), study.quantity.name, LONGEST_PROOF, [row.steps])
    if not (row.steps and isinstance(exact, Estimate)):
        return None
    with progress_bar("plan") as progress:
        proved = practical(study, mean, None, progress, None, study.settings.budget)
    if proved.confidence:
        proved = PracticalPlan(reason="The exact error cannot be had for so long a run.")
    at_plan = exact.values[-1]
    return Markov(None if at_plan is None else max(0.0, 1 - at_plan / level), mean, proved)
