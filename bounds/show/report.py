"""The full report of `check`: one page to share, which needs no network."""

from importlib.metadata import version
from os import PathLike

import numpy as np
from matplotlib.figure import Figure

from algorithms.base.files import replacing
from algorithms.base.numbers import constant_text, text
from bounds.analysis.statements import claim_statement
from bounds.media import figures, html
from bounds.media.document import Code, Document, Heading, Math, Notation, Paragraph, Picture, Table
from bounds.questions.check import Check
from bounds.questions.constants import Approximation
from bounds.questions.mixing import MixingCurve
from bounds.show.views import audit, bound, check, constants
from bounds.show.views.common import closing, number, title_of

STATES_LISTED = 25


def write_report(result: Check, path: str | PathLike[str]) -> None:
    with figures.style():
        page = html.page(title_of(result), _document(result))
    with replacing(str(path)) as draft:
        draft.write_text(page, encoding="utf-8")


def _document(result: Check) -> Document:
    paper = result.study.method.paper
    blocks = check.summary_of(result)
    if result.ladder:
        blocks += [Picture(check.figure(result, titled=False), "The error curves, and the slack ladder.")]
    blocks += [
        *check.ladder(result),
        *check.remarks(result),
        *_theorem(result),
        *bound.assumptions(result.bound),
        *closing(result),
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


def _details(result: Check) -> Document:
    found, mixing = result.constants, _mixing(result.mixing)
    if isinstance(found, str):
        return [*mixing, Heading("Constants"), Paragraph(found)]
    lemmas = [Heading("Audit of the lemmas"), *audit.findings(result.audit)] if result.audit.lemmas else []
    return [
        *(_values(found.approximation) if found.approximation else []),
        *mixing,
        Heading("Constants"),
        *constants.tables(found, typeset=True),
        *lemmas,
    ]


def _theorem(result: Check) -> Document:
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


def _mixing(curve: MixingCurve | str) -> Document:
    if isinstance(curve, str):
        return [Heading("Mixing"), Paragraph(curve)]
    sentence = (
        f"From any state, the chain is within m·ρ^t of its stationary law after t steps, in total variation, "
        f"with m = {text(curve.m)} and ρ = {constant_text(curve.rho, 6)}."
    )
    return [
        Heading("Mixing"),
        Paragraph(Notation(sentence)),
        Picture(_mixing_figure(curve), "The mixing curve under its envelope."),
    ]


def _mixing_figure(curve: MixingCurve) -> Figure:
    lags, distances = curve.lags, curve.distances
    drawing, (axes,) = figures.new_figure("", height=3.4)
    axes.plot(
        lags,
        figures.drawable(curve.envelope),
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
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.legend()
    return drawing
