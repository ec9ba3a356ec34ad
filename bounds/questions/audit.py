"""Each lemma's claim beside what the problem attains, and the one-step inequalities along some paths."""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Unpack

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, above, plain, precise, text
from bounds.analysis.lemma import Attained, FoundBy, Inequality, Lemma, Steps, Witness, walk
from bounds.analysis.statements import latex
from bounds.calculator.inputs import Inputs, pairs_of
from bounds.core.assumption import NotApplicableError
from bounds.core.values import Values
from bounds.media.document import Bullets, Document, Heading, Paragraph, Table, by_reason, number
from bounds.media.figures import COLOURS, LEGEND_ABOVE, Figure, Panels, decades, exponent, new_figure
from bounds.media.progress import progress_bar
from bounds.media.records import Key
from bounds.options import AuditOptions
from bounds.questions.result import Answer
from bounds.settings import command
from bounds.study import Study

CLAIM_ROUNDING = 1e-11  # relative: a claim is computed from eigenvalues and norms in float64
ENTRIES_SHOWN = 3  # of a vector; a longer one is shown by its length
METHODS = {FoundBy.EXACT: "exact maximum", FoundBy.SEARCH: "found by search"}
LEGEND = (
    "Ratio is attained over claimed. An exact value is the maximum over all transitions and both balls. A "
    "search gives a value that is attained, perhaps not the largest: it can refute a claim, and cannot "
    "prove one."
)


@dataclass(frozen=True)
class LemmaFinding:
    """`attained` is within `rounding` of the quantity at the witness. `ratio` is None if the claim is 0."""

    name: str
    quantity: str
    source: str
    claimed: Number
    ratio: Number | None
    holds: bool
    found: Attained = field(repr=False)
    attained = Key[float]("found.value")
    method, rounding, witness = Key[FoundBy](), Key[float](), Key[Witness]()


@dataclass(frozen=True)
class PathFinding:
    """An inequality at the step where its left side is the largest share, `ratio`, of its right side.

    Of the `steps` taken, `unresolved` were too short to tell from rounding. If all were, `holds` is None.
    """

    name: str
    source: str
    statement: str
    steps: int
    unresolved: int
    violations: int
    holds: bool | None
    ratio: float | None
    path: int | None
    step: int | None
    witness: Witness | None


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Answer):
    """`unavailable` says why each other claim is left out. Values belong to the scaled problem.

    `holds` is None for a paper that has no lemmas here, and `replaced` names the constants that were set.
    """

    question = "audit"
    edition: str | None
    holds: bool | None
    lemmas: list[LemmaFinding]
    paths: list[PathFinding]
    unavailable: dict[str, str]
    replaced: list[str] = field(default_factory=list)
    feature_scale = Key[float](lambda self: self.study.paper.analysis(self.run).scale)

    def __getitem__(self, name: str) -> LemmaFinding:
        if name in self.unavailable:
            raise NotApplicableError(f"{name} is not audited here. {self.unavailable[name]}")
        return {each.name: each for each in self.lemmas}[name]

    @property
    def contradicts_paper(self) -> bool:
        return self.holds is False

    def document(self) -> Document:
        return [*self.opening(), *findings(self, level=2), *self.warning(), *self.closing()]

    def figure(self, ax: Panels = None) -> Figure:
        lemmas, sheet = self.lemmas, self.study.method.paper.sheet
        title = f"Audit of {self.title}" + (f", {self.edition} edition" if self.edition else "")
        drawing, (axes,) = new_figure(title, height=1.8 + 0.22 * len(lemmas), ax=ax)
        axes.axvline(0, color=COLOURS["trivial"], linewidth=1)
        for row, each in enumerate(lemmas):
            colour = COLOURS["simulated" if each.holds else "corrected"]
            if not each.ratio:
                note = f"  attains {text(each.attained)} of {above(each.claimed)}  "
                axes.text(0, row, note, color=colour, ha="right", va="center", fontsize="small")
                continue
            face = colour if each.method is FoundBy.EXACT else "white"
            axes.plot([0, exponent(each.ratio)], [row, row], color=colour, linewidth=1, alpha=0.5)
            axes.plot(exponent(each.ratio), row, "o", color=colour, markerfacecolor=face)
        for method in sorted({each.method for each in lemmas}):
            face = COLOURS["simulated"] if method is FoundBy.EXACT else "white"
            axes.plot([], [], "o", color=COLOURS["simulated"], markerfacecolor=face, label=METHODS[method])
        if not all(each.holds for each in lemmas):
            axes.plot([], [], color=COLOURS["corrected"], label="claim fails")
        axes.set_yticks(range(len(lemmas)), [f"${latex(sheet[each.name])}$" for each in lemmas])
        axes.set(xlabel="attained / claimed", ylim=(len(lemmas), -1))
        decades(axes)
        if lemmas:
            axes.legend(**LEGEND_ABOVE)
        return drawing


@command
def audit(problem: Any, set: Any = None, **options: Unpack[AuditOptions]) -> Audit:
    """Hold each lemma's claim against the largest value that the problem attains.

    Parameters
    ----------
    problem : str, path, gymnasium environment or Problem
        Whatever `algorithms.load` takes.
    set : mapping, optional
        Numbers or formulas to test in place of some constants. Those that are built on them follow.

    Returns
    -------
    Audit
        It can be indexed by a constant's name.

    Examples
    --------
    >>> audit("coin")["K_f1"].holds
    True
    """
    study = Study.for_command("audit", problem, options)
    if not (pairs := pairs_of(set)):
        return audit_of(study)
    inputs = Inputs.read(
        pairs, study.paper, study.method.edition, [each.constant for each in study.paper.lemmas]
    )
    if (
        inputs.arrays
        or inputs.symbols
        or inputs.feature_scale
        or any(each.definition.role for each in inputs.set)
    ):
        raise InputError("--set takes one value for a constant. The problem and the options give the rest.")
    found = audit_of(study, study.values().replacing(inputs.formulas).given(inputs.numbers))
    return replace(found, replaced=[each.name for each in inputs.set])


def audit_of(study: Study, values: Values | None = None) -> Audit:
    """Test the claims of an edition, or constants of your own.

    Parameters
    ----------
    study : Study
        The problem and the options.
    values : Values, optional
        In place of the edition's claims.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from bounds import Study
    >>> from bounds.tdc.constants import K_f2
    >>> study = Study("coin")
    >>> audit_of(study, study.values().given({K_f2: 0.99}))["K_f2"].holds
    False
    """
    method, paper = study.method, study.method.paper
    run = method.run_of(study.recipe, study.model)
    values = values or method.values(run, *paper.theorems)
    domain_of = cache(lambda kind: kind(run, method.analysis(run).mixing, study.sampling.seed))
    steps_in = cache(lambda kind: walk(domain_of(kind)))
    findings, unavailable = [], {}
    with progress_bar("audit") as report:
        for done, lemma in enumerate(paper.lemmas):
            report(done, len(paper.lemmas) + 1)
            try:
                claimed = lemma.claimed(values)
                attained = lemma.attain(domain_of(lemma.domain))
            except NotApplicableError as reason:
                unavailable[lemma.constant.name] = str(reason)
                continue
            findings.append(_judge(lemma, claimed, attained, values.edition))
        paths = [check_along(steps_in(each.domain), each, values) for each in paper.inequalities]
    holds = all(each.holds for each in findings) and not any(each.violations for each in paths)
    edition = values.edition if paper.has_editions else None
    return Audit(study, run, edition, holds if paper.lemmas else None, findings, paths, unavailable)


def _judge(lemma: Lemma, claimed: Number, attained: Attained, edition: str) -> LemmaFinding:
    return LemmaFinding(
        name=lemma.constant.name,
        quantity=lemma.quantity,
        source=str(lemma.constant.definition.source_in(edition)),
        claimed=plain(claimed),
        ratio=plain(precise(attained.value) / claimed) if claimed else None,
        holds=bool(attained.value - attained.rounding <= claimed * (1 + CLAIM_ROUNDING)),
        found=attained,
    )


@np.errstate(all="ignore")  # a step at which float64 overflows counts as unresolved
def check_along(steps: Steps, inequality: Inequality, values: Values) -> PathFinding:
    remainder, allowance = inequality.sides(steps, values)
    violated = (remainder.value - remainder.error > allowance * (1 + CLAIM_ROUNDING))[:, 0]
    held = (remainder.error < np.maximum(allowance, -remainder.value)) & np.isfinite(remainder.value)
    resolved = violated | held[:, 0]
    shares = (remainder.value / allowance)[:, 0]
    ratio = path = step = witness = None
    if (eligible := np.flatnonzero(violated if violated.any() else resolved & np.isfinite(shares))).size:
        closest = eligible[shares[eligible].argmax()]
        ratio, path, step = float(shares[closest]), int(steps.path[closest]), int(steps.time[closest])
        at, model = steps.before, steps.before.domain.model
        witness = Witness(
            transition=model.chain.name_transition(at.o[closest]),
            theta=model.coordinates.to_user(at.theta[closest]).tolist(),
            w=model.coordinates.to_user(at.w[closest]).tolist(),
        )
    return PathFinding(
        name=inequality.name,
        source=inequality.source,
        statement=inequality.statement,
        steps=len(shares),
        unresolved=int((~resolved).sum()),
        violations=int(violated.sum()),
        holds=not violated.any() if resolved.any() else None,
        ratio=ratio,
        path=path,
        step=step,
        witness=witness,
    )


def findings(result: Audit, level: int = 3) -> Document:
    """The verdict and the tables, under headings of this level."""
    if result.holds is None:
        authors = result.study.method.paper.authors
        return [Paragraph(f"There is nothing to audit: no lemmas of {authors} are kept here.")]
    rows = [
        [
            each.name,
            each.quantity,
            above(each.claimed),
            text(each.attained),
            number(each.ratio, 3),
            each.method + ("" if each.holds else " FAILS"),
        ]
        for each in result.lemmas
    ]
    witnesses = [
        [each.name, _place(each.witness), _iterate(each.witness)] for each in result.lemmas if each.attained
    ]
    legend = LEGEND
    if result.feature_scale != 1:
        legend += f" Values belong to the features divided by {text(result.feature_scale)}."
    return [
        *_verdict(result),
        Heading("Lemmas", level),
        Table(["", "Bounds", "Claimed", "Attained", "Ratio", "Method"], "klrrrk", rows),
        Paragraph(legend, "quiet"),
        *_blurred(result),
        Heading("Where each value is attained", level),
        Table(["", "Transition or state", "Iterate"], "kll", witnesses),
        Paragraph(_about_witnesses(result), "quiet"),
        *[Heading("One-step inequalities, along simulated paths", level)] * bool(result.paths),
        *[Bullets([_along_paths(each) for each in result.paths])] * bool(result.paths),
        *by_reason("Left out", result.unavailable, level),
    ]


def _verdict(result: Audit) -> Document:
    whose = f"the {result.edition} edition" if result.edition else "the paper"
    whose += f" with your {', '.join(result.replaced)}" * bool(result.replaced)
    if result.holds:
        total, exact = len(result.lemmas), sum(each.method is FoundBy.EXACT for each in result.lemmas)
        counts = f"{exact} by an exact maximum and {total - exact} by search" if exact else "all by search"
        summary = f"{total} claims of {whose} were checked: {counts}."
        if any(each.holds is None for each in result.paths):
            summary += " A one-step inequality could not be checked at these stepsizes."
        if result.edition == "printed":
            summary += " Other problems refute this edition: see `tdbounds errata`."
        return [Paragraph(summary, "good", "No violation found.")]
    failures = [_failure(each) for each in result.lemmas if not each.holds]
    failures += [
        f"The {each.name} step, {each.source}, fails on a path." for each in result.paths if each.violations
    ]
    summary = f"This problem refutes {whose}."
    if result.edition == "printed":
        summary += " `tdbounds errata` gives the repairs."
    return [Paragraph(summary, "bad", "Violated."), Bullets(failures)]


def _failure(lemma: LemmaFinding) -> str:
    # Enough digits to tell the two apart.
    digits = next((n for n in range(4, 17) if text(lemma.attained, n) != text(lemma.claimed, n)), 17)
    return (
        f"{lemma.name}, {lemma.source}: {lemma.quantity} reaches {text(lemma.attained, digits)}, "
        f"against a claim of {text(lemma.claimed, digits)}."
    )


def _blurred(result: Audit) -> Document:
    blurred = [each for each in result.lemmas if each.holds and each.rounding > each.claimed / 1000]
    sizes = ", ".join(f"{each.name} ({text(each.rounding, 1)})" for each in blurred)
    warning = f"An excess below the rounding error would be missed for {sizes}."
    return [Paragraph(warning, "quiet")] if blurred else []


def _along_paths(finding: PathFinding) -> str:
    resolved = finding.steps - finding.unresolved
    if not finding.steps:
        outcome = "Not checked: every path leaves the balls at its first step."
    elif not resolved:
        outcome = "Not checked: float64 cannot resolve these steps."
    elif finding.holds:
        outcome = f"Holds at all {resolved:,} steps checked."
    else:
        outcome = f"FAILS at {finding.violations:,} of {resolved:,} steps."
    if finding.ratio is not None and math.isfinite(finding.ratio):
        outcome += f" Largest ratio of left side to right side: {text(finding.ratio, 3)}."
    return f"{finding.name.capitalize()}, {finding.source}. {outcome}\n{finding.statement}"


def _about_witnesses(result: Audit) -> str:
    other = any(each.witness.other_theta for each in result.lemmas)
    return (
        "Iterates are in your own coordinates. "
        + ("Where θ″ is given, z is w − w*(θ″). " if other else "")
        + "`tdbounds audit --json` has them in full, with the direction of each slope."
    )


def _place(witness: Witness) -> str:
    if witness.state is None:
        return witness.transition or ""
    return f"state {witness.state}" + ("" if witness.lag is None else f", t = {witness.lag:,}")


def _iterate(witness: Witness) -> str:
    named = (("θ", witness.theta), ("w", witness.w), ("θ″", witness.other_theta))
    return ", ".join(_vector(name, vector) for name, vector in named if vector is not None)


def _vector(name: str, vector: list[float]) -> str:
    if len(vector) > ENTRIES_SHOWN:
        return f"‖{name}‖ = {text(math.hypot(*vector), 3)}"
    entries = ", ".join(text(each, 3) for each in vector)
    return f"{name} = {entries}" if len(vector) == 1 else f"{name} = ({entries})"
