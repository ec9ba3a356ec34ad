"""The papers' slips and unstated hypotheses, what is used instead, and the counterexamples, computed."""

import difflib
from dataclasses import dataclass, field
from typing import Any

from algorithms.base.errors import InputError
from bounds.analysis.paper import Paper
from bounds.analysis.statements import Statement, statements_of
from bounds.core.editions import MODEL_WRITTEN, Edition
from bounds.core.erratum import Counterexample, Erratum, Status
from bounds.core.theorem import Theorem
from bounds.methods.registry import papers
from bounds.questions.request import Presenter
from bounds.questions.result import Typeset

CAVEATS = (
    "The papers' rates stand, given the hypotheses made explicit here. For Greedy-GQ that is the rate of an "
    "average in which the steps after a run leaves a ball count as zero.",
    "These errata matter once a bound is evaluated as a number. A counterexample breaks the statement that "
    "it names, and seldom the theorem built on it.",
    f"Each repair is this project's, and not the authors'. {MODEL_WRITTEN}",
    "Only the supplements were read, so a main text may state a hypothesis that is missed here. Some of the "
    "Greedy-GQ slips may be faults of the copy that was read.",
)


@dataclass(frozen=True, eq=False)
class Report:
    """An erratum, with its formulas written out and its counterexamples run. `proofs` is a page of docs/."""

    key: str
    algorithm: str
    title: str
    where: str
    status: Status
    printed: str
    right: str
    formulas: list[Statement]
    affects: list[str]
    counterexamples: list[Counterexample]
    shows: str | None
    proofs: str
    paper: Paper = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Errata(Typeset):
    """`key` and `algorithm` are what was asked for."""

    question = "errata"
    key: str | None
    algorithm: str | None
    errata: list[Report]
    caveats: tuple[str, ...]


def errata_of(key: str | None, paper: Any, algorithm: Any, presenter: Presenter) -> Errata:
    chosen = papers(paper, algorithm)
    about = None if paper is None and algorithm is None else chosen[0].algorithms[0].name
    found = [(paper, each) for paper in chosen for each in paper.errata]
    if key is not None:
        wanted = str(key).lower().replace("_", "-")
        known = {each.key: paper for paper in (*papers(), *chosen) for each in paper.errata}
        if wanted not in known:
            nearest = difflib.get_close_matches(wanted, known, n=1, cutoff=0)[0]
            raise InputError(
                f"No erratum is called {key!r}. Did you mean {nearest}? `tdbounds errata` lists them all."
            )
        if known[wanted] not in chosen:
            raise InputError(
                f"The erratum {wanted} is about {known[wanted].algorithms[0].name}, not {about}."
            )
        key, found = wanted, [(paper, each) for paper, each in found if each.key == wanted]
    return Errata(
        presenter, key, about, [_report(each, paper) for paper, each in found], CAVEATS if found else ()
    )


def _report(erratum: Erratum, paper: Paper) -> Report:
    algorithm = paper.algorithms[0].name
    formulas = [each for constant in erratum.formulas for each in statements_of(constant, paper)]
    return Report(
        erratum.key,
        algorithm,
        erratum.title,
        erratum.where,
        erratum.status,
        erratum.printed,
        erratum.right,
        # The sharp edition is the repair of what is loose, and beside the point elsewhere.
        [each for each in formulas if each.label != Edition.SHARP or erratum.status is Status.LOOSE],
        [each.title if isinstance(each, Theorem) else each.name for each in erratum.affects],
        erratum.counterexamples(),
        erratum.shows,
        f"docs/proofs-{algorithm}.md",
        paper,
    )
