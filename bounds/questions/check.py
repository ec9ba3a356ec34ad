"""The main job: assumptions, bound, simulation, exact error and verdict, side by side."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

from algorithms.base.errors import ConditioningError, InputError, LimitError
from algorithms.base.numbers import Number, counted, text
from algorithms.model.model import Radii
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run
from bounds.core.editions import Edition
from bounds.core.iteration import QUICK_STEPS
from bounds.methods.certificate import CertifiedBound
from bounds.methods.exact import ExactError
from bounds.methods.method import Estimate, Method
from bounds.methods.simulation import most_runs_leave
from bounds.methods.theorem import TheoremBound
from bounds.methods.trivial import StartingError, TrivialBound
from bounds.questions.audit import Audit, audit_of
from bounds.questions.bound import Bound, Verdict, withdrawn
from bounds.questions.certify import Certified, certified_from
from bounds.questions.constants import Constants, constants_of
from bounds.questions.exact import Exact, exact_of
from bounds.questions.mixing import MixingCurve, mixing_of
from bounds.questions.request import Path
from bounds.questions.result import Answer
from bounds.questions.simulate import Simulation, simulation_of

STANDARD_ERRORS = 4  # how far above the bound a mean must lie to count against it
LONGEST_SIMULATION, LONGEST_EXACT, LONGEST_CERTIFICATE = 1800, 4, 3  # seconds of one core


@dataclass(frozen=True)
class Rung:
    """One figure for the same quantity at the same step. `note` says what it is, or why there is none."""

    name: str
    value: Number | None
    note: str


@dataclass(frozen=True, eq=False, repr=False)
class Check(Answer):
    """`simulation` is of what the theorem is about. If any run met a ball's edge, the plain one is beside it.

    `certificate` has radii of its own, and `verdict` is on the paper's theorem alone. `ladder` shows where
    the orders of magnitude go. `notes` say why a part is missing.
    """

    question = "check"
    verdict: Verdict
    reason: str
    bound: Bound
    certificate: Certified | None
    simulation: Simulation | None
    plain_simulation: Simulation | None
    exact: Exact | None
    ladder: list[Rung]
    notes: list[str]
    details: bool = field(default=False, repr=False)

    @property
    def contradicts_paper(self) -> bool:
        return self.verdict == Verdict.VIOLATED

    @property
    def bound_curve(self) -> list[Number | None]:
        """The theorem's bound at the steps of the simulation and of the exact error."""
        return self.bound.along

    def html(self, path: Path) -> None:
        """Write the full report, as one page that needs no network."""
        self.presenter.report(self, path)

    @cached_property
    def constants(self) -> Constants | str:
        """For the report, or why there are none: a theorem may allow a radius that the lemmas do not."""
        try:
            return constants_of(self.study)
        except InputError as reason:
            return str(reason)

    @cached_property
    def audit(self) -> Audit:
        return audit_of(self.study)

    @cached_property
    def mixing(self) -> MixingCurve | str:
        return mixing_of(self.study.method.analysis(self.run).mixing)


def check_of(bound: Bound, radii: Radii | None) -> Check:
    """`radii` are those to simulate with, and None where the problem has no model."""
    study, quantity = bound.study, bound.quantity
    if radii is None:
        note = "Without a stationary law there is no error to simulate."
        return Check(study, bound.run, bound.verdict, bound.reason, bound, None, None, None, None, [], [note])
    run = bound.run if bound.bound is None else study.method.scheduled(bound.run)
    simulated_run, notes = replace(run, radii=radii), list[str]()

    def attempt(method: Method, run: Run, longest: float, what: str, command: str) -> Estimate | None:
        reason = method.supports(run, quantity).reason
        if not reason and math.isinf(seconds := method.cost(run, quantity)):
            reason = "It is past the limits of size or steps."
        if not reason and seconds > longest:
            time = f"{seconds:.0f} s" if seconds < 3600 else f"{text(seconds / 3600, 2)} hours of one core"
            reason = f"It would take about {time}, and `{command}` will do it."
        try:
            if not reason:
                return method.estimate(run, quantity)
        except (LimitError, ConditioningError) as refusal:
            reason = str(refusal)
        notes.append(f"There is no {what}. {reason}")
        return None

    sampled = attempt(study.sampling, simulated_run, LONGEST_SIMULATION, "simulation", "simulate")
    plain = study.sampling.estimate(run.plain, quantity) if sampled and sampled.detail.edge_share else None
    is_linear = isinstance(run.model, LinearAlgorithm)
    exact = attempt(ExactError(), run, LONGEST_EXACT, "exact error", "exact") if is_linear else None

    # Radii that the user gave come first. The theorem's default ones are far too small to be certified.
    prover, certified = CertifiedBound(exact=exact.detail if exact else None), None
    for proved_run in [run.plain] if study.recipe.radii.theta == math.inf else [run, run.plain]:
        certified = attempt(prover, proved_run, LONGEST_CERTIFICATE if exact else 0, "certificate", "certify")
        if certified is None or certified.detail.certified:
            break

    simulation = simulation_of(study, simulated_run, sampled) if sampled else None
    violation = _violation(bound, simulation, notes) if simulation and bound.bound is not None else None
    if sampled and bound.bound is not None and not violation:
        left = most_runs_leave(simulated_run, sampled.detail)
        bound = withdrawn(bound, left) if left else bound

    found = {"certified": certified, "simulated": sampled, "plain": plain, "exact": exact}
    ladder = _bounds(bound) + [
        Rung(name, each.values[-1], each.note)
        for name, each in found.items()
        if each and each.values[-1] is not None
    ]
    return Check(
        study,
        run,
        Verdict.VIOLATED if violation else bound.verdict,
        violation or bound.reason,
        bound,
        certified_from(study, proved_run, certified, exact) if certified and exact else None,
        simulation,
        simulation_of(study, run.plain, plain) if plain else None,
        exact_of(study, run, exact) if exact else None,
        ladder,
        notes,
    )


def _violation(bound: Bound, simulated: Simulation, notes: list[str]) -> str | None:
    """The bound is claimed at every step, so every simulated step can contradict it."""
    study = bound.study
    if simulated.run.radii != bound.run.radii:
        notes.append(
            f"The bound is not about the {simulated.about} algorithm, so this simulation does not test it."
        )
        return None
    if simulated.stderr is None:
        notes.append("One run has no standard error, so it does not test the bound.")
        return None
    # A simulation that diverged has the shorter curve.
    curves = zip(simulated.steps, simulated.mean, simulated.stderr, bound.along, strict=False)
    for steps, mean, stderr, claimed in reversed(list(curves)):
        if claimed is not None and (mean - STANDARD_ERRORS * stderr) * (1 - 1e-9) > claimed:
            blame = (
                "This should never happen: please report it."
                if bound.guaranteed
                else "That edition contains errors."
            )
            edition = f" in the {bound.edition} edition" if bound.edition else ""
            return (
                f"The simulation contradicts {study.method.theorem.title}{edition}. After "
                f"{counted(steps, 'step')} it claims {study.quantity.label} ≤ {text(claimed)}, and the runs "
                f"give {text(mean)} ± {text(stderr, 2)}. {blame if bound.edition else ''}".rstrip()
            )
    return None


def _bounds(bound: Bound) -> list[Rung]:
    """The theorem in each edition, and what it has to beat. All are on one run, so they share its radii."""
    asked, run, quantity = bound.study.method, bound.run, bound.quantity
    paper, theorem = asked.paper, asked.theorem
    theorems = (
        {each.value: replace(asked, edition=each) for each in Edition}
        if paper.has_editions
        else {"theorem": asked}
    )
    for other in paper.theorems if not theorem.own_schedule else ():
        if other.is_on_ladder and other is not theorem:
            theorems[other.name] = replace(asked, theorem=other, edition=Edition.SHARP)
    rungs = [_rung(name, method, bound) for name, method in theorems.items()]
    for method in (TrivialBound(paper), StartingError()):
        if method.supports(run, quantity):
            found = method.estimate(run, quantity, [bound.steps])
            rungs.append(Rung(method.name, found.values[0], found.note))
    return rungs


def _rung(name: str, method: TheoremBound, asked: Bound) -> Rung:
    run, quantity, theorem = asked.run, asked.quantity, method.theorem
    is_asked = (theorem, method.edition) == (asked.study.method.theorem, asked.study.method.edition)
    if not is_asked and method.cost(run, quantity) > 1:
        return Rung(name, None, f"not iterated beyond {QUICK_STEPS:,} steps unless asked for")
    if asked.is_withheld or not method.supports(run, quantity):
        return Rung(name, None, theorem.lacks.get(method.edition, f"{theorem.title} gives no number"))
    found = method.estimate(run, quantity, [asked.steps])
    return Rung(name, found.values[0], found.note)
