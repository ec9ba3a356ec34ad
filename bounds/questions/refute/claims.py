"""How a claim is tried on one draw, and how a violation is checked again before it is believed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import special

from algorithms import moments
from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, ceiling, text
from algorithms.model.model import Radii
from algorithms.moments.cost import Size, arithmetic_for
from algorithms.moments.formulation import Formulation
from algorithms.moments.limit import FEW_UNKNOWNS
from algorithms.moments.trials import Trials
from algorithms.sources.files import as_text
from algorithms.stepsizes import rounded
from algorithms.updates.run import Run
from bounds.analysis.functions import OF_A_POINT, FunctionDomain, arguments_of, with_transition
from bounds.analysis.lemma import walk
from bounds.analysis.measuring import Mixing
from bounds.analysis.precision import rechecked
from bounds.analysis.probe import Probe
from bounds.analysis.random_search import RandomSearch
from bounds.analysis.view import FunctionError, call, failure, name_of
from bounds.core.assumption import NotApplicableError
from bounds.methods.simulation import Sampling
from bounds.questions.audit import claim_of
from bounds.questions.refute.draws import Draw, Space
from bounds.study import Study, foreign_options

OF_A_RUN = ("alpha", "beta", "steps", "average_from", "alpha_decay", "beta_decay", "offset", "r_theta", "r_w")
MOST_TAKEN = 300  # steps, where each has to be taken
RUNS, FRESH_RUNS, RISK = 32, 4096, 1e-9  # the last is that of each refutation by simulation
FEWEST_POINTS, MOST_RECHECKED = 16, 3
SHRINKING = (1, 1e-2, 1e-6, 1e-12)  # of the stepsizes, until a paper's theorem applies
MARGIN, RESOLUTION = 1e-6, 1e-14  # relative: a formula has 100 digits, but its measured inputs are floats


@dataclass(frozen=True, eq=False)
class Case:
    """One claim on one draw. `command` shows it, with the study's options, and `inputs` are a lemma's."""

    claim: str
    left: Number
    right: Number
    draw: Draw
    study: Study
    command: str
    inputs: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def ratio(self) -> float:
        """left/right, continued so that for any signs it is above 1 just where the claim fails."""
        left, right = float(self.left), float(self.right)
        if not 0 < abs(right) < math.inf:
            return math.inf if left > right else 0.0
        return left / right if right > 0 else 2 - left / right


@dataclass(frozen=True, eq=False)
class Claims(ABC):
    """`options` are those of every study."""

    space: Space
    options: dict[str, Any]

    def cases(self, draw: Draw, only: str | None = None, thorough: bool = False) -> list[Case]:
        """Those within the hypotheses, with each claim's worst first."""
        try:
            with np.errstate(all="ignore"):
                return sorted(self._cases(draw, only, thorough), key=lambda case: -case.ratio)
        except FunctionError:
            raise
        except (InputError, NotApplicableError):
            return []

    @abstractmethod
    def _cases(self, draw: Draw, only: str | None, thorough: bool) -> Iterator[Case]: ...

    @abstractmethod
    def confirmation(self, case: Case) -> str | None:
        """A sentence on how its violation was checked again, or None if it did not survive that."""

    def _study(self, draw: Draw, varied: list[str]) -> Study:
        """`varied` are the algorithm's parameters that follow the draw."""
        parameters = {name: draw[name] for name in varied} | self.options["parameters"]
        options = self.options | {"parameters": parameters}
        study = Study(self.space.problem(draw), **options)
        if "size" in draw and study.model.dimension < draw["size"][-1]:
            raise InputError("The features are dependent.")
        if isinstance(draw.get("theta0"), str):
            study = Study(replace(study.problem, theta0=study.fixed_point), **options)
        return study

    def _run_options(self, draw: Draw, names: Any) -> dict[str, Any]:
        names = {*names, *self.space.fixed} - foreign_options(self.space.algorithm)
        options = {name: draw[name] for name in OF_A_RUN if name in names}
        is_stepped = options.keys() & {"alpha_decay", "beta_decay", "r_theta", "r_w"}
        if "steps" in names - self.space.fixed.keys() and (is_stepped or not self.space.algorithm.is_linear):
            options["steps"] = min(draw["steps"], MOST_TAKEN)
            if "average_from" in names - self.space.fixed.keys():
                options["average_from"] = min(draw["average_from"], MOST_TAKEN // 2)
        if options.get("average_from", -1) >= options.get("steps", math.inf):
            options["steps"] = options["average_from"] + 1
        return options


def _against_the_error(claim: str, bound: Number, draw: Draw, study: Study, is_plain: bool) -> Case:
    """The left side is quickly found, and `_lowest_error` must bear it out."""
    run, quantity = study.run(projection=not is_plain if study.settings.paper else None), study.quantity.name
    if not (run.is_plain and run.model.is_linear):
        if run.steps > 1000 * MOST_TAKEN:
            raise InputError("The run is too long to simulate.")
        error = Sampling(RUNS, draw["turn"], 1).estimate(run, quantity, [run.steps]).values[-1]
        return Case(
            claim, _resolved(math.inf if error is None else error, run), bound, draw, study, "simulate"
        )
    if run.schedule.decays or (size := Size.of(run.system)).unknowns > FEW_UNKNOWNS:
        error = _exact(study).envelopes[quantity].lower[-1]
    else:
        with arithmetic_for(size):
            trials = Trials(run.model.remembered(Formulation.of, (quantity,)), run.average_from)
            error = trials.error_at(run.schedule, run.steps)
    return Case(claim, _resolved(error, run), bound, draw, study, "exact")


def _resolved(error: Any, run: Run) -> float:
    """An error at the level of θ*'s own rounding counts as 0, since the bound is computed from that float."""
    size = run.model.r_max + np.linalg.norm(run.system.centre if run.model.is_linear else run.model.theta0)
    return error if error > RESOLUTION * size**2 else 0.0


def _tightly_mixing(study: Study) -> Study:
    """With the tightest envelope that a user could give, if the chain has two states. It may have m < 1."""
    if (chain := study.model.chain).n_states != 2 or not 0.01 < (
        rate := abs(chain.matrix.trace() - 1)
    ) < 0.99:
        return study
    return study.but(mixing=[float(ceiling(each, 3)) for each in (chain.stationary.max(), rate)])


def _exact(study: Study) -> moments.Moments:
    run = study.run().plain
    found = moments.exact_error(run.model, run.schedule, run.steps, average_from=run.average_from, marks=[])
    if found.diverged_at:
        raise InputError("The error has left float64, and a shorter run will show the same.")
    return found


def _lowest_error(case: Case) -> tuple[float, str]:
    """A value that the true error is not below, and how that is known."""
    study, quantity = case.study, case.study.quantity.name
    if case.command == "simulate":
        run = study.run(projection=True if study.settings.paper else None)
        found = Sampling(FRESH_RUNS, case.draw["turn"] + 1, 1).estimate(run, quantity, [run.steps]).detail
        if found.diverged_at:
            raise InputError("The runs have left float64.")
        # For X ≥ 0 with a mean of m or less, each Π(1 − λ + λX/m) has a mean of 1 or less.
        level, bets = float(case.right) * (1 + 2 * MARGIN), np.array([0.01, 0.03, 0.1, 0.3, 0.9])[:, None]
        gains = np.log1p(bets * (found.curves[quantity].values[-1] / max(level, 1e-300) - 1)).sum(axis=1)
        is_sure = special.logsumexp(gains) > math.log(len(bets) / RISK)
        how = (
            f"{FRESH_RUNS:,} fresh runs confirm it, with a confidence of 1 − {text(RISK)} whatever their law."
        )
        return level * is_sure, how
    lowest, how = _exact(study).envelopes[quantity].lower[-1], "The exact error allows for its own rounding."
    with suppress(InputError):  # python-flint is optional
        from algorithms.certificate.rigorous import enclosed_error

        lowest, how = (
            max(lowest, enclosed_error(study.run().plain, quantity)),
            "Ball arithmetic confirms the error.",
        )
    return float(lowest), how


@dataclass(frozen=True, eq=False)
class FunctionClaim(Claims):
    """It gives two sides, or a bound on the error, or None outside its hypotheses."""

    function: Callable[..., Any]

    @cached_property
    def names(self) -> list[str]:
        own = [each.name for each in self.space.algorithm.parameters]
        usable = [name for name in OF_A_RUN if name not in foreign_options(self.space.algorithm)]
        return arguments_of(self.function, [*OF_A_POINT, *usable, *own])

    def _cases(self, draw: Draw, only: str | None, thorough: bool) -> Iterator[Case]:
        parameters = [name for name in self.names if name not in (*OF_A_POINT, *OF_A_RUN)]
        base = self._study(draw, parameters)
        is_pointwise = bool(OF_A_POINT.keys() & self.names)
        options = self._run_options(draw, self.names + ["steps"] * (not is_pointwise))
        inputs = {name: (options | base.parameters)[name] for name in self.names if name not in OF_A_POINT}
        if is_pointwise:
            yield from self._over_points(draw, base.but(**options), inputs, thorough)
            return
        if "alpha" in inputs and "alpha" not in self.space.fixed and "is_set" not in draw:
            options["alpha"] = inputs["alpha"] = self._allowed_stepsize(draw, base, inputs)
        draw, study = draw | options | {"is_set": "yes"}, base.but(**options)
        if sides := self._sides(study, inputs):
            name = name_of(self.function)
            case = Case(name, sides[0], sides[1], draw, study, "refute") if sides[1:] else None
            yield replace(case or _against_the_error(name, sides[0], draw, study, True), inputs=inputs)

    def _allowed_stepsize(self, draw: Draw, study: Study, inputs: dict[str, Any]) -> float:
        """The drawn one or, if that is not allowed and for some draws anyway, the largest that is."""

        def allows(alpha: float) -> bool:
            return bool(self._sides(study, inputs | {"alpha": alpha}))

        if draw["turn"] % 2 and allows(draw["alpha"]):
            return draw["alpha"]
        low = next(filter(allows, (10.0**-k for k in range(13))), draw["alpha"])
        return next(filter(allows, (rounded(k * low) for k in (9, 7, 5, 4, 3, 2, 1.5) if low < 1)), low)

    def _over_points(self, draw: Draw, study: Study, inputs: dict[str, Any], thorough: bool) -> list[Case]:
        def case(point: dict[str, Any]) -> Case | None:
            if not (sides := self._sides(study, inputs | point)):
                return None
            if len(sides) == 1:
                raise failure(self.function, "is about a point, so it must give two sides.", inputs | point)
            frozen = draw | point | {"is_set": "yes"}
            return Case(name_of(self.function), sides[0], sides[1], frozen, study, "refute", inputs | point)

        def cases(probe: Probe) -> list[Case | None]:
            return list(map(case, domain.points(probe, self.names)))

        def height(probe: Probe) -> Any:
            return np.array([min(each.ratio, 1e300) if each else -np.inf for each in cases(probe)])

        if "is_set" in draw:
            return list(filter(None, [case({name: draw[name] for name in self.names if name in OF_A_POINT})]))
        radii = Radii(draw["r_theta"], draw["r_w"] if "w" in study.algorithm.blocks else np.inf)
        domain = FunctionDomain(replace(study.run(), radii=radii), Mixing(study.model), draw["turn"])
        balls = [ball for name in self.names if name in OF_A_POINT for ball in OF_A_POINT[name].balls]
        search = RandomSearch(domain, balls, height)
        probe = search.maximiser(domain.leads, 1000) if thorough else search.spread(FEWEST_POINTS)
        return sorted(filter(None, cases(probe)), key=lambda each: -each.ratio)[:MOST_RECHECKED]

    def _sides(self, study: Study, inputs: dict[str, Any]) -> Any:
        arguments = with_transition(study, inputs)
        try:
            if (answer := call(self.function, study, **arguments)) is None:
                return ()
        except FunctionError as error:
            raise FunctionError(f"{error}\non this problem:\n{as_text(study.problem)}") from error.__cause__
        with suppress(TypeError, ValueError):
            parts = answer if isinstance(answer, tuple | list) else [answer]
            sides = [float(np.asarray(each).item()) for each in parts]
            if len(sides) in (1, 2) and np.asarray(parts[0]).dtype != bool:
                return () if np.isnan(sides).any() else sides
        wanted = "a number as the bound, a pair as the two sides, or None outside its hypotheses"
        raise failure(self.function, f"must give {wanted}, but gave {answer!r}.", arguments)

    def confirmation(self, case: Case) -> str | None:
        left, how = (None, "") if case.command == "refute" else _lowest_error(case)
        arithmetic = rechecked(self.function, case.study, with_transition(case.study, case.inputs), left)
        return arithmetic and f"The function was run again {arithmetic}. {how}".rstrip()


@dataclass(frozen=True, eq=False)
class PaperClaims(Claims):
    """Each draw tries every lemma. Theorems and one-step inequalities are dearer, so they take turns."""

    lemma: str | None
    quantity: str | None

    def _cases(self, draw: Draw, only: str | None, thorough: bool) -> Iterator[Case]:
        base = self._study(draw, [each.name for each in self.space.algorithm.parameters])
        paper, named, only = base.paper, base.settings.theorem, only or self.lemma
        others: dict[str, Any] = {f"the {each.name} step": each for each in paper.inequalities if not named}
        for theorem in [base.theorem] if named else paper.theorems:
            for quantity in [self.quantity] if self.quantity else (each.quantity for each in theorem.claims):
                others[theorem.title + f" ({quantity})" * (quantity != "error")] = theorem.name, quantity
        turns = [*others, *[""] * (2 * len(others) if paper.lemmas and not named else 0)]
        name = only or turns[draw["turn"] // 77 % len(turns)]
        lemmas = [each for each in paper.lemmas if not named and only in (None, each.constant.name)]
        if isinstance(other := others.get(name), tuple):
            with suppress(InputError):
                yield from self._of_theorem(name, draw, base.but(theorem=other[0], quantity=other[1]))
            other = None
        if not (lemmas or other):
            return
        study = self._within_balls(
            draw, _tightly_mixing(base) if draw["turn"] % 5 < 2 else base, ["alpha", "beta", "steps"]
        )
        run = study.method.run_of(study.recipe, study.model)
        values = study.method.values(run, *paper.theorems)
        domain_of = cache(lambda kind: kind(run, study.method.analysis(run).mixing, 0))
        for lemma in lemmas:
            with suppress(NotApplicableError):
                claimed = claim_of(lemma, values)
                least = lemma.least(domain_of(lemma.domain), thorough)
                yield Case(lemma.constant.name, least, claimed, draw, study, "audit")
        if other and (steps := walk(domain_of(other.domain), longest=2)).time.size:
            remainder, allowance = other.sides(steps, values)
            left = np.nan_to_num(remainder.value - remainder.error, nan=-np.inf)
            worst = np.nan_to_num(left / allowance, nan=-np.inf).argmax()
            yield Case(name, left[worst].item(), allowance[worst].item(), draw, study, "audit")

    def _within_balls(self, draw: Draw, study: Study, names: list[str]) -> Study:
        """With as many of the drawn radii as the paper takes, and its own for the rest."""
        choices = (
            [["r_theta", "r_w"], ["r_theta"], []][draw["turn"] // 7 % 2 :] if study.method.radii else [[]]
        )
        for radii in choices:
            options = self._run_options(draw, [*names, *radii])
            found = study.but(
                **options | ({"steps": min(options["steps"], MOST_TAKEN)} if choices[1:] else {})
            )
            with suppress(InputError):
                found.method.values(found.method.run_of(found.recipe, found.model), *found.paper.theorems)
                break
        return found

    def _of_theorem(self, name: str, draw: Draw, base: Study) -> Iterator[Case]:
        theorem, quantity = base.theorem, base.settings.quantity
        if theorem.own_schedule:
            return  # its runs are far too long
        decays = ["alpha_decay", "beta_decay", "offset"] * (draw["turn"] // 11 % 2)
        names = {"steps", "alpha", "beta", *theorem.roles & {"average_from", *decays}}
        names -= {each.definition.role for each in theorem.prescribes} | (
            {"offset"} if "alpha_decay" not in names else set()
        )
        for share in SHRINKING if "alpha" in names else [1]:
            smaller = {
                key: rounded(draw[key] * share) for key in ("alpha", "beta") if key not in self.space.fixed
            }
            if not (base.method.radii or names & set(decays) or "steps" in self.space.fixed):
                smaller["steps"] = round(draw["steps"] / share)
            study = self._within_balls(draw | smaller, base, list(map(str, names)))
            method = study.method
            method.require_covered(run := method.run_of(study.recipe, study.model))
            if (bound := method.value(run, quantity, method.values(run))) is not None:
                yield _against_the_error(name, bound, draw, study, run.is_plain)
                return

    def confirmation(self, case: Case) -> str | None:
        left, how = (
            (case.left, "The left side allows for its own rounding.")
            if case.command == "audit"
            else _lowest_error(case)
        )
        is_above = left > case.right + MARGIN * abs(case.right)
        return f"The bound was evaluated with 100 digits. {how}" if is_above else None
