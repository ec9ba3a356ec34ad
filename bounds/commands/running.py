"""The commands that ask what an algorithm does on a problem."""

from typing import TYPE_CHECKING, Any

from algorithms.base.errors import InputError
from bounds.commands.options import study_for
from bounds.settings import checking_keywords
from bounds.words import Numeric

if TYPE_CHECKING:
    from algorithms.stepsizes import Schedule
    from bounds.questions.exact import Exact
    from bounds.questions.simulate import Simulation
    from bounds.study import Study


@checking_keywords
def simulate(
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
    steps: Numeric = 100_000,
    alpha: Numeric | None = None,
    beta: Numeric | None = None,
    alpha_decay: Numeric = 0,
    beta_decay: Numeric = 0,
    blocks: int | None = None,
    schedule: "Schedule | None" = None,
    average_from: Numeric | None = None,
    error: Numeric | None = None,
    r_theta: Numeric | None = None,
    r_w: Numeric | None = None,
    mixing: tuple[float, float] | None = None,
    projection: bool | None = None,
    runs: Numeric = 64,
    seed: int = 0,
    jobs: int | None = None,
) -> "Simulation":
    """Run the algorithm many times, and give its mean error with standard errors.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.
    algorithm, softmax, regularisation : optional
        The algorithm's name or class, Greedy-GQ's inverse temperature, and TDRC's κ.
    gamma, start, terminal, terminal_reward, behaviour, target, features : optional
        In place of the problem's own, in the problem file's words.
    paper, edition, theorem, mixing : optional
        A theorem that chooses its own stepsizes, and what it is evaluated with. `edition` is also that of the
        result's `study`.
    quantity, average_from : optional
        The error to report, such as "msve", and the step from which the iterates are averaged.
    steps, alpha, beta, alpha_decay, beta_decay, blocks : optional
        The length of the run, and its stepsizes: α_t = alpha/(1+t)^alpha_decay, or halved in blocks.
    schedule : Polynomial or Blockwise, optional
        In place of the options that set the stepsizes.
    error : optional
        The error that Theorem 3 is to reach.
    r_theta, r_w : optional
        The radii of the balls. One that is not given is unbounded.
    projection : optional
        True takes the theorem's default for each radius that is not given.
    runs, seed, jobs : optional
        The number of simulated runs, their seed, and the cores to use.

    Returns
    -------
    Simulation
        The `mean`, `stderr` and `quantiles` at each of `steps`, and each run's last `theta`.

    Examples
    --------
    >>> simulate("coin", steps=100, runs=8).theta.shape
    (8, 1)
    """
    study = study_for("simulate", locals())
    from algorithms.simulation import require_within_limits
    from bounds.questions.simulate import simulation_of

    settings = study.settings
    if settings.projection is False and (settings.r_theta or settings.r_w):
        raise InputError("--no-projection runs the plain algorithm, which has no radii. Leave one out.")
    require_within_limits(settings.steps, settings.runs)
    return simulation_of(study, study.run(settings.projection))


@checking_keywords
def exact(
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
    regularisation: Numeric | None = None,
    paper: Any = None,
    edition: str | None = None,
    theorem: str | None = None,
    quantity: str = "error",
    steps: Numeric = 100_000,
    alpha: Numeric | None = None,
    beta: Numeric | None = None,
    alpha_decay: Numeric = 0,
    beta_decay: Numeric = 0,
    blocks: int | None = None,
    schedule: "Schedule | None" = None,
    average_from: Numeric | None = None,
    error: Numeric | None = None,
    r_theta: Numeric | None = None,
    r_w: Numeric | None = None,
    mixing: tuple[float, float] | None = None,
) -> "Exact":
    """Compute a plain linear algorithm's error with no sampling noise, and its limit.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.
    algorithm, regularisation : optional
        The algorithm's name or class, and TDRC's κ.
    gamma, start, terminal, terminal_reward, behaviour, target, features : optional
        In place of the problem's own, in the problem file's words.
    paper, edition, theorem, mixing : optional
        A theorem that chooses its own stepsizes, and what it is evaluated with. `edition` is also that of the
        result's `study`.
    quantity, average_from : optional
        The error to report, such as "msve", and the step from which the iterates are averaged.
    steps, alpha, beta, alpha_decay, beta_decay, blocks : optional
        The length of the run, and its stepsizes: α_t = alpha/(1+t)^alpha_decay, or halved in blocks.
    schedule : Polynomial or Blockwise, optional
        In place of the options that set the stepsizes.
    error : optional
        The error that Theorem 3 is to reach.
    r_theta, r_w : optional
        The radii that such a theorem is evaluated with.

    Returns
    -------
    Exact
        The `mean` at each of `steps`. With constant stepsizes also `stable` and `limit`.

    Examples
    --------
    >>> round(exact("random-walk").limit, 7)
    0.0008606
    """
    study = study_for("exact", locals())
    from bounds.questions.exact import exact_of

    require_exact(study, "exact")
    return exact_of(study, study.run())


def require_exact(study: "Study", job: str) -> None:
    """Refuse what the exact error cannot do, before the model is built."""
    from algorithms import LinearAlgorithm, moments

    if not issubclass(study.algorithm, LinearAlgorithm):
        raise InputError(
            f"The exact error is for linear algorithms. Use `simulate` for {study.algorithm.title}."
        )
    moments.require_within_limits(study.algorithm, study.problem, job)
