"""The front: from a user's words to a run, and the methods that estimate its error.

Data flows one way: source → problem → model → run → values. Each stage is computed once, if needed.
"""

import json
import math
import shlex
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from algorithms.base.errors import InputError, SeveralClassesError
from algorithms.mdp.mixing import Distance, Envelope
from algorithms.model.coordinates import UserCoordinates
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.sources import load
from algorithms.stepsizes import Blockwise, Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.quantities import Quantity
from algorithms.updates.run import Run
from bounds.analysis.balls import default_radii
from bounds.methods.recipe import Recipe
from bounds.methods.registry import PAPERS, find_algorithm, find_paper
from bounds.methods.simulation import Sampling
from bounds.questions.request import Presenter
from bounds.questions.result import to_json
from bounds.schedules import read_schedule, with_schedule
from bounds.settings import OVERRIDES, RUN, Settings, checking_keywords
from bounds.show.presenter import Views
from bounds.words import Numeric, flag_of

if TYPE_CHECKING:  # these load sympy, which a simulation does not need
    from bounds.analysis.paper import Paper
    from bounds.core.theorem import Theorem
    from bounds.core.values import Values
    from bounds.methods.theorem import TheoremBound

PARAMETERS = ("softmax", "regularisation")


def foreign_options(algorithm: type[Algorithm]) -> set[str]:
    """Those that mean nothing to it."""
    foreign = set(PARAMETERS) - {each.name for each in algorithm.parameters}
    foreign |= set() if "w" in algorithm.blocks else {"beta", "beta_decay", "r_w"}
    return foreign | (set() if issubclass(algorithm, LinearAlgorithm) else {"blocks", "average_from"})


class Study(UserCoordinates):
    """One problem under one choice of options.

    `theta_star`, `features`, `true_values`, `A`, `B`, `C`, `b`, `schedule` and `radii` are in your own
    coordinates. `model` and `values()` belong to the problem as it is scaled for the theorems.

    Parameters
    ----------
    source : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.
    algorithm, softmax, regularisation, gamma, start, terminal, terminal_reward, behaviour, target, features
        The algorithm and the problem, as for `check`.
    steps, alpha, beta, alpha_decay, beta_decay, blocks, average_from, r_theta, r_w, projection
        The run.
    schedule : Polynomial or Blockwise, optional
        In place of the options that set the stepsizes.
    paper, edition, theorem, mixing, error, confidence, budget, slack, quantity, runs, seed, jobs
        What is asked of it.

    Examples
    --------
    >>> Study("coin").theta_star.round(4)
    array([1.1111])
    """

    presenter: Presenter = Views()

    @checking_keywords
    def __init__(
        self,
        source: Any = "random-walk",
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
        schedule: Schedule | None = None,
        average_from: Numeric | None = None,
        error: Numeric | None = None,
        confidence: Numeric | None = None,
        budget: Numeric = 30,
        r_theta: Numeric | None = None,
        r_w: Numeric | None = None,
        mixing: tuple[float, float] | None = None,
        projection: bool | None = None,
        slack: Numeric = 0.1,
        runs: Numeric = 64,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        options = {name: value for name, value in locals().items() if name in vars(Settings())}
        self.source = source
        self.algorithm = algorithm = find_algorithm(algorithm or Settings.algorithm)
        if schedule is not None:
            schedule = read_schedule(schedule)
            options = with_schedule(options, schedule, "w" in algorithm.blocks)
        self.settings = settings = Settings.read(**options)
        if foreign := foreign_options(algorithm).intersection(settings.chosen()):
            raise InputError(f"{flag_of(min(foreign))} does not apply to {algorithm.title}.")
        if settings.quantity not in algorithm.quantities:
            raise InputError(
                f"--quantity must be one of {', '.join(algorithm.quantities)} for {algorithm.title}."
            )

        radii = Radii(settings.r_theta or math.inf, settings.r_w or math.inf)
        stepsizes = settings.alpha, settings.beta, settings.alpha_decay, settings.beta_decay
        in_blocks = schedule if isinstance(schedule, Blockwise) else settings.blocks
        self.recipe = Recipe(algorithm, settings.steps, *stepsizes, in_blocks, radii, settings.average_from)
        self.sampling = Sampling(settings.runs, settings.seed, settings.jobs)
        self.problem = load(source, **{name: getattr(settings, name) for name in OVERRIDES})

    def __getstate__(self) -> dict[str, Any]:
        """So that results pass between processes. An environment is replaced by the problem read from it."""
        kept = {
            name: getattr(self, name) for name in ("settings", "algorithm", "recipe", "sampling", "problem")
        }
        return kept | {"source": self._source_word or self.problem}

    @cached_property
    def model(self) -> Algorithm:
        chosen = self.settings.chosen()
        return self.algorithm(self.problem, **{name: chosen[name] for name in PARAMETERS if name in chosen})

    @cached_property
    def has_model(self) -> bool:
        """A chain with several closed classes has none."""
        try:
            return self.model is not None
        except SeveralClassesError:
            return False

    @property
    def quantity(self) -> Quantity:
        quantity = self.algorithm.quantities[self.settings.quantity]
        is_averaged = self.recipe.average_from is not None or (
            self._names_a_theorem and self.theorem.is_of_average
        )
        return quantity.of_the_average() if is_averaged else quantity

    # The paper

    @cached_property
    def paper(self) -> "Paper":
        return find_paper(self.settings.paper, self.algorithm)

    @property
    def theorem(self) -> "Theorem":
        paper, name = self.paper, self.settings.theorem
        theorems = {theorem.name: theorem for theorem in paper.theorems}
        if name is None:
            return paper.default_theorem(self.recipe.schedule) if paper.default_theorem else paper.theorems[0]
        if name not in theorems:
            raise InputError(f"--theorem must be one of {', '.join(theorems)} for {paper.authors}.")
        return theorems[name]

    @cached_property
    def method(self) -> "TheoremBound":
        from bounds.core.editions import Edition
        from bounds.methods.theorem import TheoremBound

        settings = self.settings
        if settings.edition and not self.paper.has_editions:
            raise InputError(
                f"--edition does not apply to {self.paper.authors}, which is shown as published."
            )
        edition = Edition(settings.edition or Edition.CORRECTED)
        return TheoremBound(self.paper, self.theorem, edition, settings.mixing, settings.error)

    def values(self, edition: str | None = None) -> "Values":
        """Every symbol of the paper on this problem, in the study's edition or in another."""
        from bounds.core.editions import Edition

        return replace(self.method, edition=Edition(edition or self.method.edition)).values(
            self._theorems_run
        )

    @property
    def envelope(self) -> Envelope:
        """Raises `NotApplicableError` for a chain that has none."""
        from bounds.analysis.measuring import Mixing

        return Mixing(self.model, self.settings.mixing).envelope

    def mixing_curve(self) -> list[Distance]:
        from bounds.analysis.measuring import Mixing

        return Mixing(self.model).curve

    # The run

    @property
    def stepsizes(self) -> tuple[float, float]:
        """The first α and β."""
        return self._prescribed.stepsizes

    @property
    def schedule(self) -> Schedule:
        return self._prescribed.schedule

    @property
    def radii(self) -> Radii:
        """Those that the theorem is about."""
        return self._theorems_run.radii

    def run(self, projection: bool | None = None) -> Run:
        """The run, with the stepsizes and the steps that a theorem which was asked for prescribes.

        It has the radii that were given. With `projection`, it has default ones for the rest, or none at all.
        """
        run = self._prescribed.run_on(self.model)
        if self._names_a_theorem and self.theorem.own_schedule:
            run = replace(self.method.scheduled(self._theorems_run), radii=run.radii)
        return run if projection is None else replace(run, radii=self.radii_under(projection))

    def radii_under(self, projection: bool | None) -> Radii:
        """With None they are the theorem's, which may be none. Projection then has defaults of its own."""
        if projection is False:
            return UNBOUNDED
        return default_radii(self._theorems_run) if projection and not self.paper.radii else self.radii

    @cached_property
    def _theorems_run(self) -> Run:
        return self.method.run_of(self.recipe, self.model)

    @property
    def _names_a_theorem(self) -> bool:
        return self.settings.theorem is not None or self.settings.paper is not None

    @property
    def _prescribed(self) -> Recipe:
        return (
            self.method.prescribed(self.recipe, self.model)
            if self._names_a_theorem and self.has_model
            else self.recipe
        )

    # Asking again

    def but(self, **changes: Any) -> "Study":
        """The same problem under other options. It is not read again, nor its model built again."""
        options: dict[str, Any] = vars(self.settings) | self._own_blocks | dict.fromkeys(OVERRIDES) | changes
        other = Study(self.problem, **options)
        other.source = self.source
        other.settings = replace(other.settings, **{name: getattr(self.settings, name) for name in OVERRIDES})
        same = [getattr(other.settings, name) == getattr(self.settings, name) for name in PARAMETERS]
        if other.algorithm is self.algorithm and all(same):
            with suppress(InputError):  # it is raised again where the model is needed
                other.model = self.model
        return other

    def under_each_theorem(self) -> list["Study"]:
        """Those of every paper that covers the algorithm, unless one paper or one theorem was named."""
        if self.settings.theorem is not None:
            return [self]
        named: dict[Paper, Any] = {self.paper: self.settings.paper}
        if self.settings.paper is None:
            named |= {find_paper(name): name for name in PAPERS.names() if name != "certificate"}
        return [
            self.but(paper=name, theorem=theorem.name, **{} if paper.has_editions else {"edition": None})
            for paper, name in named.items()
            if paper.covers(self.algorithm)
            for theorem in paper.theorems
        ]

    def options_of(self, command: str) -> list[str]:
        """Those that the command uses here. Some serve only a theorem that shapes the run."""
        theorem = self.theorem if self._names_a_theorem else None
        idle = set() if command == "plan" or (theorem and theorem.own_schedule) else {"error"}
        if command in RUN and "error" in idle:
            idle |= {"r_theta", "r_w"} if command == "exact" else set()
            if not (theorem and (theorem.prescribes or theorem.is_of_average)):
                idle |= (
                    {"theorem"}
                    if self.settings.projection and command == "simulate"
                    else {"theorem", "paper"}
                )
        return [name for name in Settings.options_of(command) if name not in idle]

    def record(self, command: str, radii: Radii) -> dict[str, Any]:
        """Every option, as that command used it."""
        used, recipe = self.options_of(command), self._prescribed
        alpha, beta = recipe.stepsizes
        filled = vars(self.settings) | {"alpha": alpha, "beta": beta or None, "gamma": self.problem.mdp.gamma}
        filled |= {"alpha_decay": recipe.alpha_decay, "beta_decay": recipe.beta_decay}
        if command != "exact":
            filled |= {
                f"r_{block}": size if size < math.inf else None for block, size in radii._asdict().items()
            }
        if command == "simulate" and radii == UNBOUNDED and filled["projection"]:
            filled["projection"] = False
        if "edition" in used and self.paper.has_editions:
            filled["edition"] = self.method.edition.value
        filled = vars(Settings()) | {name: filled[name] for name in used}
        return {"problem": self._source_word, **filled, **self._own_blocks}

    def command_line(self, command: str) -> str:
        if self._own_blocks:
            return f"bounds.{command}({self._source_word or 'PROBLEM.npz'!r}, schedule={self.schedule}, …)"
        words, used = ["tdbounds", command, self._source_word or "PROBLEM.npz"], self.options_of(command)
        for option, value in self.settings.chosen().items():
            if option == "projection" and option in used:
                words.append("--projection" if value else "--no-projection")
            elif option in used:
                value = getattr(value, "name", value) if option in ("algorithm", "paper") else value
                parts = value if option == "mixing" else [to_json(value)]
                words += [
                    flag_of(option),
                    *(json.dumps(each) if isinstance(each, list) else str(each) for each in parts),
                ]
        return shlex.join(words)

    @property
    def _own_blocks(self) -> dict[str, Blockwise]:
        """A schedule that no option expresses."""
        return {"schedule": self.recipe.blocks} if isinstance(self.recipe.blocks, Blockwise) else {}

    @property
    def _source_word(self) -> str | None:
        """What to type for the problem on the command line. An object has no such word."""
        return str(self.source) if isinstance(self.source, str | PathLike) else None
