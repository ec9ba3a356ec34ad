"""The front: from a user's words to a run, and the methods that estimate its error.

Data flows one way: source → problem → model → run → values. Each stage is computed once, if needed.
"""

import json
import math
import os
import shlex
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from algorithms.base.errors import InputError, SeveralClassesError
from algorithms.base.options import declared, listing_options
from algorithms.mdp.mixing import Distance, Envelope
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.sources import load
from algorithms.stepsizes import Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.quantities import Quantity
from algorithms.updates.run import Run
from bounds.analysis.balls import default_radii
from bounds.analysis.view import View
from bounds.core.editions import Edition
from bounds.media.records import to_json
from bounds.methods.recipe import Recipe, with_schedule
from bounds.methods.registry import every_paper, find_algorithm, find_paper
from bounds.methods.simulation import Sampling
from bounds.options import OPTIONS, SHORTHANDS, TAKEN_BY, ProblemOptions, StudyOptions
from bounds.settings import Settings, flag_of

if TYPE_CHECKING:  # these load sympy, which a simulation does not need
    from bounds.analysis.paper import Paper
    from bounds.core.theorem import Theorem
    from bounds.core.values import Values
    from bounds.methods.theorem import TheoremBound

OVERRIDES = tuple(declared(ProblemOptions))


def foreign_options(algorithm: type[Algorithm]) -> set[str]:
    """Those that mean nothing to it."""
    foreign = set(SHORTHANDS) - {each.name for each in algorithm.parameters}
    foreign |= set() if "w" in algorithm.blocks else {"beta", "beta_decay", "r_w"}
    return foreign | (set() if algorithm.is_linear else {"blocks", "average_from"})


@listing_options
class Study(View):
    """One problem under one choice of options.

    `theta_star`, `theta0`, `features`, `true_values`, `A`, `B`, `C`, `b`, `mean`, `schedule` and `radii` are
    in your own coordinates. `model` belongs to the problem as it is scaled to ‖φ‖ ≤ 1, and so does `values()`
    for a paper that assumes that.

    Parameters
    ----------
    source : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.

    Examples
    --------
    >>> Study("coin").theta_star.round(4)
    array([1.1111])
    """

    def __init__(self, source: Any = "random-walk", **options: Unpack[StudyOptions]) -> None:
        self.source = source
        self.algorithm = algorithm = find_algorithm(options.get("algorithm") or OPTIONS["algorithm"].default)
        has_schedule = options.get("schedule") is not None
        self.settings = settings = Settings(
            **with_schedule(options, "w" in algorithm.blocks) if has_schedule else options
        )
        if foreign := foreign_options(algorithm).intersection(settings.chosen()):
            raise InputError(f"{flag_of(min(foreign))} does not apply to {algorithm.title}.")
        if settings.quantity not in algorithm.quantities:
            raise InputError(
                f"--quantity must be one of {', '.join(algorithm.quantities)} for {algorithm.title}."
            )
        self.parameters = algorithm.read_parameters(settings.given_parameters())
        self.recipe = Recipe.of(algorithm, settings)
        self.sampling = Sampling(settings.runs, settings.seed, settings.jobs)
        self.problem = load(source, **{name: getattr(settings, name) for name in OVERRIDES})

    @classmethod
    def for_command(cls, command: str, source: Any, options: Mapping[str, Any]) -> "Study":
        """An option is used or refused, and never ignored."""
        study = cls(source, **options)
        if idle := study.settings.chosen().keys() - study.options_of(command):
            raise InputError(
                f"{flag_of(min(idle))} would change nothing here. In `{command}` it serves only a theorem "
                "that chooses its own stepsizes, such as --theorem 3."
            )
        if study.settings.paper and study.paper.is_ours and study.theorem and command != "constants":
            raise InputError("The certificate has a command of its own, `certify`, and `check` shows it too.")
        if study.settings.edition:
            _ = study.method  # refuses one that the paper does not have
        if study.settings.mixing and study.has_model:
            _ = study.envelope  # refuses one that does not hold
        return study

    def __getstate__(self) -> dict[str, Any]:
        """So that results pass between processes. An environment is replaced by the problem read from it."""
        kept = {name: value for name, value in vars(self).items() if not hasattr(Study, name)}
        return kept | {"source": self._source_word or self.problem}

    @cached_property
    def model(self) -> Algorithm:
        return self.algorithm(self.problem, **self.parameters).sampled(self.draws)

    @property
    def draws(self) -> str:
        """How the run's transitions are sampled."""
        if self.settings.sampling or not self._names_a_theorem:
            return self.settings.sampling or "markov"
        return "iid" if self._theorem_sets_draws else "markov"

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
        if not (theorems := {theorem.name: theorem for theorem in paper.theorems}):
            raise InputError(f"--paper {paper.name} has no theorem. `evaluate` and `explain` take it.")
        if name is None:
            usual = (
                paper.default_theorem(self.recipe.schedule) if paper.default_theorem else paper.theorems[0]
            )
            sampling = self.settings.sampling
            return next(
                (each for each in (usual, *paper.theorems) if sampling in paper.samplings(each)), usual
            )
        if name not in theorems:
            raise InputError(f"--theorem must be one of {', '.join(theorems)} for {paper.authors}.")
        return theorems[name]

    @cached_property
    def method(self) -> "TheoremBound":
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
        return default_radii(self._theorems_run) if projection and not self.method.radii else self.radii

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
        other = Study(self.problem, **vars(self.settings) | dict.fromkeys(OVERRIDES) | changes)
        other.source = self.source
        vars(other.settings).update({name: getattr(self.settings, name) for name in OVERRIDES})
        if (other.algorithm, other.parameters) == (self.algorithm, self.parameters):
            with suppress(InputError):  # it is raised again where the model is needed
                other.model = self.model.sampled(other.draws)
        return other

    def under_each_theorem(self) -> list["Study"]:
        """Those of every paper that covers the algorithm, unless one paper or one theorem was named."""
        if self.settings.theorem is not None:
            return [self]
        named: dict[Paper, Any] = {self.paper: self.settings.paper}
        if self.settings.paper is None:
            named |= {paper: name for name, paper in every_paper().items()}
        return [
            self.but(paper=name, theorem=theorem.name, **{} if paper.has_editions else {"edition": None})
            for paper, name in named.items()
            if paper.covers(self.algorithm) and not paper.is_ours
            for theorem in paper.theorems
            if self.draws in paper.samplings(theorem)
        ]

    def options_of(self, command: str) -> list[str]:
        """Those that the command uses here. Some serve only a theorem that shapes the run."""
        theorem = self.theorem if self._names_a_theorem else None
        has_own_schedule = bool(theorem and theorem.own_schedule)
        idle = set() if command == "plan" or has_own_schedule else {"error"}
        if command in ("simulate", "exact", "certify") and not has_own_schedule:
            # Only what shapes the run counts: its stepsizes, its averaging, and the default radii.
            has_defaults = bool(self.settings.projection)
            idle |= {"mixing"} | ({"r_theta", "r_w"} if command == "exact" else set())
            idle |= set() if has_defaults and self._edition_sets_radii else {"edition"}
            if not (theorem and (theorem.prescribes or theorem.is_of_average or self._theorem_sets_draws)):
                idle |= {"theorem"} if has_defaults else {"theorem", "paper"}
        return [name for name in TAKEN_BY[command] if name not in idle]

    @property
    def _theorem_sets_draws(self) -> bool:
        return "markov" not in self.paper.samplings(self.theorem)

    @cached_property
    def _edition_sets_radii(self) -> bool:
        if not (self.paper.radii and self.paper.has_editions and self.has_model):
            return False
        return len({self.paper.radii(self.run(), edition) for edition in Edition}) > 1

    def record(self, command: str, radii: Radii) -> dict[str, Any]:
        """Every option, as that command used it."""
        used, recipe = self.options_of(command), self._prescribed
        alpha, beta = recipe.stepsizes
        filled = vars(self.settings) | {"alpha": alpha, "beta": beta or None, "gamma": self.problem.mdp.gamma}
        filled |= {"alpha_decay": recipe.alpha_decay, "beta_decay": recipe.beta_decay, "sampling": self.draws}
        if command != "exact":
            filled |= {
                f"r_{block}": size if size < math.inf else None for block, size in radii._asdict().items()
            }
        if command == "simulate" and radii == UNBOUNDED and filled["projection"]:
            filled["projection"] = False
        if "edition" in used and self.paper.has_editions:
            filled["edition"] = self.method.edition.value
        if given := self.settings.parameters:
            filled["parameters"] = {name: self.parameters[name] for name in given}
        return {"problem": self._source_word, **vars(Settings()), **{name: filled[name] for name in used}}

    def keywords(self, command: str) -> dict[str, Any]:
        """The options that were chosen, and that the command uses."""
        used = self.options_of(command)
        return {name: value for name, value in self.settings.chosen().items() if name in used}

    def command_line(self, command: str) -> str:
        source = self._source_word or "PROBLEM.npz"
        if self.settings.schedule:
            return f"bounds.{command}({source!r}, schedule={self.schedule}, …)"
        return shlex.join(["tdbounds", command, source, *self.typed(self.options_of(command))])

    def typed(self, names: Container[str]) -> list[str]:
        """The words of the command line for those of these options that were chosen."""
        chosen = self.settings.chosen()
        return [word for name, value in chosen.items() if name in names for word in _typed(name, value)]

    @property
    def _source_word(self) -> str | None:
        """What to type for the problem on the command line. An object has no such word."""
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else None


def _typed(name: str, value: Any) -> list[str]:
    """The words that give an option this value on the command line."""
    option, flag = OPTIONS[name], flag_of(name)
    if isinstance(value, bool):
        return [flag if value else f"--no-{name}"]
    if option.repeats:
        return [word for key, each in value.items() for word in (flag, f"{key}={each}")]
    value = getattr(value, "name", value) if name in ("algorithm", "paper") else to_json(value)
    parts = value if " " in option.metavar else [value]
    return [flag, *(json.dumps(each) if isinstance(each, list | dict) else str(each) for each in parts)]
