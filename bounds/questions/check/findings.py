"""Every method on one run: the theorem, the certificate, the exact error and the simulation."""

import math
from dataclasses import dataclass, field, replace

from algorithms.base.numbers import Number, above, counted, text
from bounds.core.editions import Edition
from bounds.core.iteration import QUICK_STEPS
from bounds.media.records import Key
from bounds.methods.exact import ExactError
from bounds.methods.method import Declined, Estimate, Kind, attempt, declines
from bounds.methods.simulation import most_runs_leave
from bounds.methods.theorem import TheoremBound
from bounds.methods.trivial import TrivialBound
from bounds.questions.bound import Bound, Verdict, bound_of, with_remedy, withdrawn
from bounds.questions.certify import Certified, attempt_proof
from bounds.questions.exact import Exact
from bounds.questions.result import Answer
from bounds.questions.simulate import Simulation
from bounds.study import Study

STANDARD_ERRORS = 4  # how far above the bound a mean must lie to count against it
LONGEST_SIMULATION, LONGEST_EXACT, LONGEST_CERTIFICATE = 1800, 4, 3  # seconds of one core


@dataclass(frozen=True)
class Rung:
    """One figure for the same quantity at the same step. `note` says what it is, or why there is none."""

    name: str
    value: Number | None
    note: str
    kind: Kind = field(default=Kind.UPPER_BOUND, repr=False)

    def shown(self, digits: int = 4) -> str:
        return "–" if self.value is None else text(self.kind.rounded(self.value, digits), digits)


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Answer):
    """What a `Check` holds. Its views read only this."""

    question = "check"
    verdict: Verdict
    reason: str
    bound: Bound
    certificate: Certified | None = None
    simulation: Simulation | None = None
    plain_simulation: Simulation | None = None
    exact: Exact | None = None
    ladder: list[Rung] = field(default_factory=list)
    missing: dict[str, Declined] = field(default_factory=dict, repr=False)
    remarks: list[str] = field(default_factory=list, repr=False)

    @Key
    def notes(self) -> list[str]:
        return [f"There is no {part}. {why.reason}" for part, why in self.missing.items()] + self.remarks

    @property
    def contradicts_paper(self) -> bool:
        return self.verdict == Verdict.VIOLATED

    @property
    def bound_curve(self) -> list[Number | None]:
        """The theorem's bound at the steps of the simulation and of the exact error."""
        return self.bound.along


def findings_of(study: Study) -> Findings:
    bound, quantity = with_remedy(bound_of(study)), study.quantity.name
    if not study.has_model:
        remark = "Without a stationary law there is no error to simulate."
        return Findings(study, bound.run, bound.verdict, bound.reason, bound, remarks=[remark])
    run = bound.run if bound.bound is None else study.method.scheduled(bound.run)
    simulated_run = replace(run, radii=study.radii_under(study.settings.projection))

    sampled = attempt(study.sampling, simulated_run, quantity, LONGEST_SIMULATION)
    exact = attempt(ExactError(), run, quantity, LONGEST_EXACT)
    proof = attempt_proof(study, run, exact, LONGEST_CERTIFICATE)
    # The theorem's radii give way to the smallest that keep the bound close, and the user's only to a bound.
    is_given = study.recipe.radii.theta < math.inf
    if isinstance(proof, Certified) and proof.found.within_slack and not (is_given and proof.certified):
        proof = replace(proof, run=run.plain, found=proof.found.within_slack)
    tried = {"simulation": sampled, "exact error": exact, "certificate": proof}
    missing = {part: each for part, each in tried.items() if isinstance(each, Declined)}
    if not run.model.is_linear:
        del missing["exact error"]  # for the same reason as the certificate

    simulation, plain, violation, remarks = None, None, None, list[str]()
    if isinstance(sampled, Estimate):
        simulation = Simulation(study, simulated_run, quantity, sampled.detail)
        plain = study.sampling.estimate(run.plain, quantity) if simulation.edge_share else None
        if bound.bound is not None:
            violation = _violation(bound, simulation, remarks)
            if not violation and (left := most_runs_leave(simulated_run, sampled.detail)):
                bound = withdrawn(bound, left)

    ladder = _bounds(bound)
    if isinstance(proof, Certified) and proof.certified:
        ladder.append(Rung("certified", proof.bound, f"proved for projection on {proof.balls}"))
    for name, each in {"simulated": sampled, "plain": plain, "exact": exact}.items():
        if isinstance(each, Estimate) and each.values[-1] is not None:
            ladder.append(Rung(name, each.values[-1], each.note, each.kind))
    return Findings(
        study,
        run,
        Verdict.VIOLATED if violation else bound.verdict,
        violation or bound.reason,
        bound,
        proof if isinstance(proof, Certified) else None,
        simulation,
        Simulation(study, run.plain, quantity, plain.detail) if plain else None,
        Exact(study, run.plain, quantity, exact.detail) if isinstance(exact, Estimate) else None,
        ladder,
        missing,
        remarks,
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
                f"{counted(steps, 'step')} it claims {study.quantity.label} ≤ {above(claimed)}, and the runs "
                f"give {text(mean)} ± {text(stderr, 2)}. {blame if bound.edition else ''}".rstrip()
            )
    return None


def _bounds(bound: Bound) -> list[Rung]:
    """The theorem in each edition, and what it has to beat. All are on one run, so they share its radii."""
    asked, run = bound.study.method, bound.run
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
    if bound.trivial is not None:
        rungs.append(Rung("trivial", bound.trivial, f"what {TrivialBound(paper).reason(run)}"))
    return [*rungs, Rung("start", bound.starting_error, "before the first step", Kind.EXACT)]


def _rung(name: str, method: TheoremBound, asked: Bound) -> Rung:
    run, quantity, theorem = asked.run, asked.quantity, method.theorem
    is_asked = (theorem, method.edition) == (asked.study.method.theorem, asked.study.method.edition)
    if not is_asked and method.cost(run, quantity) > 1:
        return Rung(name, None, f"not iterated beyond {QUICK_STEPS:,} steps unless asked for")
    if asked.is_withheld or declines(method, run, quantity):
        return Rung(name, None, theorem.lacks.get(method.edition, f"{theorem.title} gives no number"))
    found = method.estimate(run, quantity, [asked.steps])
    return Rung(name, found.values[0], found.note)
