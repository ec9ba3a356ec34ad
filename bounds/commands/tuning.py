"""The commands that choose stepsizes."""

from typing import TYPE_CHECKING, Any

from algorithms.base.errors import InputError
from bounds.commands.options import study_for
from bounds.schedules import read_schedule
from bounds.settings import checking_keywords
from bounds.words import Numeric

if TYPE_CHECKING:
    from algorithms.stepsizes import Schedule
    from bounds.questions.plan import Plan
    from bounds.questions.stepsize_map import ErrorMap


@checking_keywords
def plan(
    problem: Any,
    *,
    algorithm: str | type = "tdc",
    gamma: Numeric | None = None,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    softmax: Numeric | None = None,
    regularisation: Numeric | None = None,
    paper: Any = None,
    edition: str | None = None,
    theorem: str | None = None,
    quantity: str = "error",
    alpha: Numeric | None = None,
    beta: Numeric | None = None,
    alpha_decay: Numeric = 0,
    beta_decay: Numeric = 0,
    schedule: "Schedule | None" = None,
    average_from: Numeric | None = None,
    error: Numeric | None = None,
    confidence: Numeric | None = None,
    r_theta: Numeric | None = None,
    r_w: Numeric | None = None,
    mixing: tuple[float, float] | None = None,
    budget: Numeric = 30,
    seed: int = 0,
    jobs: int | None = None,
) -> "Plan":
    """Find the stepsizes and the fewest steps that reach an error and stay below it.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.
    algorithm, softmax, regularisation : optional
        The algorithm's name or class, Greedy-GQ's inverse temperature, and TDRC's κ.
    gamma, start, terminal, terminal_reward, behaviour, target, features : optional
        In place of the problem's own, in the problem file's words.
    paper, edition, theorem, mixing : optional
        Whose result to use, in which edition, and an envelope (m, ρ) in place of the computed one. By default
        every theorem that covers the algorithm is asked.
    quantity, average_from : optional
        The error in question, such as "msve", and the step from which the iterates are averaged.
    alpha, beta, alpha_decay, beta_decay : optional
        The stepsizes, α_t = alpha/(1+t)^alpha_decay. One that is given is kept.
    schedule : Polynomial or Blockwise, optional
        In place of the options that set the stepsizes.
    error : optional
        The error to reach. It must be given.
    confidence : optional
        The share of the runs that must reach it. By default their mean must.
    r_theta, r_w : optional
        The radii of the theorems' balls. By default they are found from the problem.
    budget, seed, jobs : optional
        For a search by simulation: roughly the most seconds of one core, the seed, and the cores to use.

    Returns
    -------
    Plan
        The `steps`, `alpha` and `beta`, beside the theorems' `guarantees` and the `certificate`.

    Examples
    --------
    >>> plan("coin", error=0.1, alpha=0.01, beta=0.1).error < 0.1
    True
    """
    study = study_for("plan", locals())
    from bounds.questions.plan import plan_of

    if study.settings.error is None:
        raise InputError("plan needs the error to reach: give --error EPS.")
    return plan_of(study, study.settings.error, study.settings.confidence, study.settings.budget)


@checking_keywords
def stepsize_map(
    problem: Any,
    *,
    algorithm: str | type = "tdc",
    gamma: Numeric | None = None,
    start: Any = None,
    terminal: Any = None,
    terminal_reward: str | None = None,
    behaviour: Any = None,
    target: Any = None,
    features: Any = None,
    softmax: Numeric | None = None,
    regularisation: Numeric | None = None,
    quantity: str = "error",
    steps: Numeric = 100_000,
    alpha: Numeric | None = None,
    beta: Numeric | None = None,
    schedule: "Schedule | None" = None,
    average_from: Numeric | None = None,
    runs: Numeric = 64,
    seed: int = 0,
    jobs: int | None = None,
) -> "ErrorMap":
    """Map the error at the horizon over constant stepsizes: exactly if that is quick, and else by simulation.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.
    algorithm, softmax, regularisation : optional
        The algorithm's name or class, Greedy-GQ's inverse temperature, and TDRC's κ.
    gamma, start, terminal, terminal_reward, behaviour, target, features : optional
        In place of the problem's own, in the problem file's words.
    quantity, average_from : optional
        The error to report, such as "msve", and the step from which the iterates are averaged.
    steps, alpha, beta : optional
        The horizon, and stepsizes that the grid passes through.
    schedule : Polynomial, optional
        A constant one, in place of `alpha` and `beta`.
    runs, seed, jobs : optional
        For a map by simulation: the runs at each point, their seed, and the cores to use.

    Returns
    -------
    ErrorMap
        The `error` and `stable` at each point, and the `best` one.

    Examples
    --------
    >>> stepsize_map("coin", algorithm="td", steps=100).best.error < 0.05
    True
    """
    keywords = dict(locals())
    if schedule is not None and not read_schedule(schedule).is_constant:
        raise InputError("A map is over constant stepsizes, so its schedule must be constant.")
    study = study_for("map", keywords)
    from bounds.questions.stepsize_map import map_of

    return map_of(study, study.run())
