"""A comparison's tables: the last step as a document and as LaTeX, and every curve as CSV."""

import csv
from typing import Any, NamedTuple

from algorithms.base.files import replacing
from algorithms.base.numbers import Number, counted, premise, text
from bounds.core.editions import COQ_CHECKED, MODEL_WRITTEN, Credit
from bounds.media import latex
from bounds.media.document import Bullets, Document, Heading, Paragraph, Table, aside, gathered, number
from bounds.media.outputs import FilePath
from bounds.media.records import to_json
from bounds.questions.certify import CREDIT
from bounds.questions.compare.series import (
    CAPPED,
    METHODS,
    SYMBOLS,
    UNSTABLE,
    Curves,
    Series,
    in_words,
    quantities_in,
)

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
LATEX_HEADS = {
    "alpha": r"$\alpha$",
    "beta": r"$\beta$",
    "alpha_decay": r"Decay of $\alpha$",
    "beta_decay": r"Decay of $\beta$",
    "regularisation": r"$\kappa$",
}


class Line(NamedTuple):
    """One run under one edition, with each method's series."""

    labels: dict[str, Any]
    series: dict[str, Series]


def _lines(result: Curves) -> list[Line]:
    def run_of(series: Series) -> tuple[Any, ...]:
        return tuple(value for name, value in series.labels.items() if name != "edition")

    others = {(run_of(each), each.method): each for each in result.series}
    return [
        Line(each.labels, {method: others[run_of(each), method] for method in METHODS} | {"bound": each})
        for each in result.series
        if each.method == "bound"
    ]


def _methods(result: Curves) -> list[str]:
    """Those that have a figure somewhere, or diverged."""
    known = {
        each.method for each in result.series if each.last is not None or each.outcome.diverged_at is not None
    }
    return [method for method in METHODS if method in known]


def _last(series: Series) -> tuple[Number, int]:
    """The last value, as it is to be printed, and its digits."""
    digits = 3 if series.method == "bound" else 4
    return series.estimate and series.estimate.kind.rounded(series.last, digits), digits


def _stderr(series: Series) -> float | None:
    return series.outcome.stderrs[-1] if series.outcome.stderrs and series.last is not None else None


def document(result: Curves) -> Document:
    labels = " or ".join(each.label for each in quantities_in(result.series)) or "The error"
    blocks: Document = [
        Heading(f"{labels} after {counted(result.steps, 'step')}", 1),
        *aside(in_words(result.shared)),
    ]
    names, methods, lines = ["algorithm", *result.varied], _methods(result), _lines(result)
    head = [SYMBOLS.get(name, name.capitalize()) for name in (*names, *methods)]
    head += ["±"] * ("simulated" in methods)
    align = "".join("l" if name == "schedule" else "k" for name in names).ljust(len(head), "r")
    footnotes: list[str] = []
    for problem in result.changes:
        rows = [
            [
                *(_word(line.labels[name]) for name in names),
                *(_figure(line.series[method], result.steps, footnotes) for method in methods),
                *[number(_stderr(line.series["simulated"]), 2)] * ("simulated" in methods),
            ]
            for line in lines
            if line.labels["problem"] == problem
        ]
        blocks += [Heading(problem), Table(head, align, rows)]
    missing = [
        (each.method, each.reason(in_brief=True)) for each in result.series if each.method not in methods
    ]
    notes = [f"[{mark}] {reason}" for mark, reason in enumerate(footnotes, 1)]
    notes += [line[0].upper() + line[1:] for line in gathered(missing)]
    return [*blocks, *([Bullets(notes)] if notes else []), *_remarks(result, methods)]


def _word(value: Any) -> str:
    return value if isinstance(value, str) else "–" if value is None else premise(value)


def _figure(series: Series, steps: int, footnotes: list[str]) -> str:
    """With the mark of its footnote, which is added to the list if it is new."""
    outcome = series.outcome
    if series.last is None:
        figure, note = "∞" * (outcome.diverged_at is not None), series.reason(in_brief=True)
    else:
        remark = UNSTABLE if outcome.is_unstable else CAPPED if steps in outcome.capped else None
        figure, note = text(*_last(series)), f"It is {remark}." if remark else ""
    if note and note not in footnotes:
        footnotes.append(note)
    return f"{figure} [{footnotes.index(note) + 1}]".strip() if note else figure


def _remarks(result: Curves, methods: list[str]) -> Document:
    about = {each.estimate.about for each in result.series if each.method == "simulated" and each.estimate}
    runs = counted(result.settings["runs"], f"{' or '.join(sorted(about))} run")
    sentences = {
        "bound": "A bound is about the radii of its theorem, if that has any.",
        "certified": _about_certificates(result),
        "exact": "The exact error is that of the plain algorithm.",
        "simulated": f"A simulation is the mean of {runs}, on the same transitions for each row.",
    }
    blocks = [*aside(" ".join(sentences[each] for each in methods)), *aside(Credit.joined(result.credits))]
    blocks += [Paragraph(result.caveat, "warning", "Radii.")] if result.caveat else []
    lines = gathered((problem, change) for problem, changes in result.changes.items() for change in changes)
    return blocks + ([Heading("Changes made to the problems"), Bullets(lines)] if lines else [])


def _about_certificates(result: Curves) -> str:
    radii = "the given radii" if result.shared["r_theta"] or result.shared["r_w"] else "radii of its own"
    return f"A certificate is for projection on {radii}."


def write_csv(result: Curves, path: FilePath) -> None:
    def cell(value: Any) -> Any:
        is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
        return f"'{value}" if is_formula else to_json(value)

    rows = result.rows
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows([list(rows[0]), *(map(cell, row.values()) for row in rows)])


def latex_table(result: Curves) -> str:
    """It needs no package."""
    methods, lines = _methods(result), _lines(result)
    names = ["problem", "algorithm", *result.varied]
    head = [LATEX_HEADS.get(name) or latex.escaped(name.capitalize()) for name in (*names, *methods)]
    rows = []
    for before, line in zip([None, *lines], lines, strict=False):
        is_new = before is None or before.labels["problem"] != line.labels["problem"]
        labels = [_latex_label(line.labels[name]) for name in names]
        figures = [_latex_figure(line.series[each], result.steps) for each in methods]
        rows.append([labels[0] * is_new, *labels[1:], *figures])
    align = "l" * len(names) + "r" * len(methods)
    return f"{latex.NO_PACKAGE}\n{latex.table(head, align, rows, _caption(result, methods), keys=len(names))}"


def _caption(result: Curves, methods: list[str]) -> str:
    what = " or ".join(f"${each.latex}$" for each in quantities_in(result.series)) or "The error"
    sentences = [f"{what} after {latex.number(premise(result.steps))} steps."]
    if "simulated" in methods:
        sentences.append(
            f"Simulated figures are means of {result.settings['runs']} runs, with standard errors."
        )
    if theorems := dict.fromkeys(
        each.estimate.note for each in result.series if each.method == "bound" and each.estimate
    ):
        sentences.append(f"The bounds are from {latex.escaped('; '.join(theorems))}.")
    if any(result.steps in each.outcome.capped for each in result.series):
        sentences.append(f"A star marks {CAPPED}.")
    if "certified" in methods:
        sentences.append(_about_certificates(result))
    if CREDIT in result.credits:
        sentences.append(f"Certificates are those of tdbounds. {COQ_CHECKED}")
    if any(each.is_ours for each in result.credits):
        sentences.append(f"Corrected or sharp bounds are those of tdbounds. {MODEL_WRITTEN}")
    return " ".join(
        [*sentences, *filter(None, [result.caveat]), "A dash marks a method that gives no figure."]
    )


def _latex_label(value: Any) -> str:
    if isinstance(value, str):
        return latex.escaped(value)
    return latex.number(None if value is None else premise(value))


def _latex_figure(series: Series, steps: int) -> str:
    if series.last is None:
        return "--" if series.outcome.diverged_at is None else "diverged"
    spread = "" if (stderr := _stderr(series)) is None else r" $\pm$ " + latex.number(text(stderr, 2))
    return latex.number(text(*_last(series))) + "$^*$" * (steps in series.outcome.capped) + spread
