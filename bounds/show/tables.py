"""A comparison's table for other programs: every curve as CSV, and the last step as LaTeX."""

import csv
from typing import TYPE_CHECKING, Any

from algorithms.base.files import replacing
from algorithms.base.numbers import text
from bounds.core.editions import MODEL_WRITTEN
from bounds.media.latex import _number as latex_number
from bounds.media.latex import escaped
from bounds.media.outputs import require_writable
from bounds.questions.request import Path
from bounds.questions.result import to_json
from bounds.show.presenter import Views
from bounds.show.views.compare import last_steps, methods_shown, quantity_latex

if TYPE_CHECKING:
    from bounds.questions.compare import Comparison, Series

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
LATEX_HEADS = {
    "alpha": r"$\alpha$",
    "beta": r"$\beta$",
    "alpha_decay": r"Decay of $\alpha$",
    "beta_decay": r"Decay of $\beta$",
    "regularisation": r"$\kappa$",
}


class Tables(Views):
    """The presenter of a comparison."""

    def latex(self, result: Any) -> str:
        return latex_table(result)

    def csv(self, result: "Comparison", path: Path) -> None:
        write_csv(result, path)


def write_csv(result: "Comparison", path: Path) -> None:
    require_writable(None, table=path)
    rows = result.rows
    with (
        replacing(str(path)) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows([list(rows[0]), *(map(_cell, row.values()) for row in rows)])


def _cell(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else to_json(value)


def latex_table(result: "Comparison") -> str:
    """It needs no package."""
    methods, lines = methods_shown(result.series), last_steps(result)
    names = ["problem", "algorithm", *result.varied]
    head = [LATEX_HEADS.get(name, name.capitalize()) for name in (*names, *methods)]
    body = []
    for before, line in zip([None, *lines], lines, strict=False):
        is_new = before is None or before.labels["problem"] != line.labels["problem"]
        labels = [_latex_label(line.labels[name]) for name in names]
        cells = [labels[0] * is_new, *labels[1:], *(_latex_figure(line.series[each]) for each in methods)]
        body += [r"\hline"] * is_new + ["{}" * cells[0].startswith(("[", "*")) + " & ".join(cells) + r" \\"]
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{_caption(result, methods)}}}",
            rf"\begin{{tabular}}{{{'l' * len(names)}{'r' * len(methods)}}}",
            r"\hline",
            " & ".join(head) + r" \\",
            *body,
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _caption(result: "Comparison", methods: list[str]) -> str:
    what = " or ".join(f"${each}$" for each in quantity_latex(result.series)) or "The error"
    sentences = [f"{what} after {latex_number(result.steps)} steps."]
    if "simulated" in methods:
        sentences.append(
            f"Simulated figures are means of {result.settings['runs']} runs, with standard errors."
        )
    if theorems := dict.fromkeys(each.note for each in result.series if each.method == "bound" and each.note):
        sentences.append(f"The bounds are from {escaped('; '.join(map(str, theorems)))}.")
    if "certified" in methods:
        sentences.append("A certificate is for projection on radii of its own.")
    if any(each.is_ours for each in result.credits):
        sentences.append(
            f"Certificates, and corrected or sharp bounds, are those of tdbounds. {MODEL_WRITTEN}"
        )
    return " ".join(
        [*sentences, *filter(None, [result.caveat]), "A dash marks a method that gives no figure."]
    )


def _latex_label(value: Any) -> str:
    return escaped(value) if isinstance(value, str) else latex_number(value)


def _latex_figure(series: "Series") -> str:
    value, stderr = series.values[-1], series.stderrs[-1]
    if value is None:
        return "diverged" if series.has_diverged else "--"
    spread = "" if stderr is None else r" $\pm$ " + latex_number(float(text(stderr, 2)))
    return latex_number(value) + spread
