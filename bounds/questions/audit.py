"""Each lemma's claim beside what the problem attains, and the one-step inequalities along some paths."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from algorithms.base.numbers import Number, plain, precise
from bounds.analysis.lemma import Attained, FoundBy, Inequality, Lemma, Steps, Witness, walk
from bounds.core.assumption import NotApplicableError
from bounds.core.values import Values
from bounds.media.progress import progress_bar
from bounds.questions.request import Request
from bounds.questions.result import Answer

CLAIM_ROUNDING = 1e-11  # relative: a claim is computed from eigenvalues and norms in float64


@dataclass(frozen=True)
class LemmaFinding:
    """`attained` is within `rounding` of the quantity at the witness. `ratio` is None if the claim is 0."""

    name: str
    quantity: str
    source: str
    claimed: Number
    attained: float
    ratio: Number | None
    holds: bool
    method: FoundBy
    rounding: float
    witness: Witness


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

    `holds` is None for a paper that has no lemmas here.
    """

    question = "audit"
    edition: str | None
    holds: bool | None
    lemmas: list[LemmaFinding]
    paths: list[PathFinding]
    unavailable: dict[str, str]
    feature_scale: float

    def __getitem__(self, name: str) -> LemmaFinding:
        if name in self.unavailable:
            raise NotApplicableError(f"{name} is not audited here. {self.unavailable[name]}")
        return {each.name: each for each in self.lemmas}[name]

    @property
    def contradicts_paper(self) -> bool:
        return self.holds is False


def audit_of(study: Request, values: Values | None = None) -> Audit:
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
                claimed = _claim(lemma, values)
                attained = lemma.attain(domain_of(lemma.domain))
            except NotApplicableError as reason:
                unavailable[lemma.constant.name] = str(reason)
                continue
            findings.append(_judge(lemma, claimed, attained, values.edition))
        paths = [check_along(steps_in(each.domain), each, values) for each in paper.inequalities]
    holds = all(each.holds for each in findings) and not any(each.violations for each in paths)
    edition = values.edition if paper.has_editions else None
    return Audit(
        study, run, edition, holds if paper.lemmas else None, findings, paths, unavailable, run.model.scale
    )


def _judge(lemma: Lemma, claimed: Number, attained: Attained, edition: str) -> LemmaFinding:
    return LemmaFinding(
        name=lemma.constant.name,
        quantity=lemma.quantity,
        source=str(lemma.constant.definition.source_in(edition)),
        claimed=plain(claimed),
        attained=attained.value,
        ratio=plain(precise(attained.value) / claimed) if claimed else None,
        holds=bool(attained.value - attained.rounding <= claimed * (1 + CLAIM_ROUNDING)),
        method=attained.method,
        rounding=attained.rounding,
        witness=attained.witness,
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


def _claim(lemma: Lemma, values: Values) -> Number:
    for assumption in lemma.requires:
        if not (finding := values.check(assumption)).holds:
            raise NotApplicableError(str(finding))
    return values[lemma.constant]
