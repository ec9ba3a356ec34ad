"""The full report of `check`: one page to share, which needs no network."""

from importlib.metadata import version

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.files import replacing
from algorithms.base.numbers import above, text
from bounds.analysis.measuring import Mixing
from bounds.analysis.statements import claim_statement
from bounds.core.assumption import NotApplicableError
from bounds.media import figures, html
from bounds.media.canvas import style
from bounds.media.document import Code, Document, Heading, Math, Notation, Paragraph, Picture, Table, number
from bounds.media.outputs import FilePath
from bounds.questions import audit, bound, constants
from bounds.questions.check import screen
from bounds.questions.check.figure import curves_and_ladder
from bounds.questions.check.findings import Findings
from bounds.questions.constants import Approximation

STATES_LISTED = 25


def write_report(result: Findings, path: FilePath) -> None:
    with style():
        page = html.page(result.title, _document(result))
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _document(result: Findings) -> Document:
    paper = result.study.method.paper
    blocks = screen.summary(result)
    if result.ladder:
        blocks += [Picture(curves_and_ladder(result, ""), "The error curves, and the slack ladder.")]
    blocks += [
        *screen.ladder(result),
        *screen.account(result),
        *_theorem(result),
        *bound.assumptions(result.bound),
        *result.closing(),
    ]
    if result.run:
        blocks += _details(result)
    return [
        *blocks,
        Heading("To reproduce"),
        Code(result.command("check")),
        Paragraph(
            f"Made by tdbounds {version('tdbounds')}. The analysis builds on "
            f"{paper.reference or paper.authors}.",
            "quiet",
        ),
    ]


def _details(result: Findings) -> Document:
    mixing = [Heading("Mixing"), *_mixing(result.study.method.analysis(result.run).mixing)]
    try:
        found = constants.constants_of(result.study)
    except InputError as reason:  # a theorem may allow a radius that the lemmas do not
        return [*mixing, Heading("Constants"), Paragraph(str(reason))]
    audited = audit.audit_of(result.study)
    lemmas = [Heading("Audit of the lemmas"), *audit.findings(audited)] if audited.lemmas else []
    return [
        *(_values(found.approximation) if found.approximation else []),
        *mixing,
        Heading("Constants"),
        *constants.tables(found, typeset=True),
        *lemmas,
    ]


def _theorem(result: Findings) -> Document:
    blocks, claim = bound.terms(result.bound), result.bound.claim
    if blocks and claim:
        statement = claim_statement(claim, result.study.method.theorem, result.study.method.paper)
        blocks.insert(1, Math(statement.text, statement.lines))
    return blocks


def _values(found: Approximation) -> Document:
    drawing, (axes,) = figures.new_figure("", height=3.2)
    true = np.array(found.true_values, dtype=float)
    size = 6 if len(true) <= 100 else 2
    axes.plot(true, "o", mfc="none", ms=1.5 * size, color=figures.COLOURS["exact"], label="true value")
    axes.plot(found.approximate_values, "o", ms=0.7 * size, label="value under θ*")
    axes.set(xlabel="state" if len(true) <= STATES_LISTED else "the states in use, in order", ylabel="value")
    if len(true) <= STATES_LISTED:
        figures.label_ticks(axes, found.states)
    axes.legend(**figures.LEGEND_ABOVE)
    rows = [
        [state, number(value, 6), text(approximate, 6)]
        for state, value, approximate in zip(
            found.states, found.true_values, found.approximate_values, strict=True
        )
    ]
    return [
        Heading("True values and their approximation"),
        Paragraph(
            "The bounds measure the distance to θ*, not to the true values. This is how far apart those are."
        ),
        constants.solution(found),
        Picture(drawing, "The true value of each state, and its value under θ*."),
        *([Table(["State", "True value", "Under θ*"], "lrr", rows)] if len(rows) <= STATES_LISTED else []),
    ]


def _mixing(mixing: Mixing) -> Document:
    try:
        envelope = mixing.envelope
    except NotApplicableError as reason:
        return [Paragraph(str(reason))]
    rho = above(envelope.rho, 15 if envelope.rho > 0.999 else 6)
    sentence = (
        f"From any state, the chain is within m·ρ^t of its stationary law after t steps, in total variation, "
        f"with m = {above(envelope.m)} and ρ = {rho}."
    )
    lags, distances = np.array([(point.lag, point.to_stationary) for point in mixing.curve], dtype=float).T
    drawing, (axes,) = figures.new_figure("", height=3.4)
    axes.plot(
        lags,
        figures.drawable(envelope(lags)),
        color=figures.COLOURS["corrected"],
        label=r"envelope $m\rho^t$",
    )
    axes.plot(
        lags,
        figures.drawable(np.where(distances > 1e-15, distances, 0)),
        "o",
        ms=3,
        label="from the worst state",
    )
    axes.set(yscale="log", xlabel="steps", ylabel="distance to the stationary law")
    axes.locator_params("x", integer=True)
    axes.legend()
    return [Paragraph(Notation(sentence)), Picture(drawing, "The mixing curve under its envelope.")]
