"""LaTeX to paste into a paper."""

from typing import TYPE_CHECKING, Any

from algorithms.base.numbers import Number, constant_text, text
from bounds.core.editions import MODEL_WRITTEN
from bounds.media.document import printable

if TYPE_CHECKING:
    from bounds.calculator.derivation import Node
    from bounds.questions.constants import Constants
    from bounds.questions.evaluate import Evaluation
    from bounds.questions.explain import Explanation
    from bounds.questions.sensitivity import Sensitivity

ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
}
LAST_LATIN_1 = 0xFF  # pdflatex stops at most characters beyond it


def constants_table(result: "Constants") -> str:
    """A float with the constants in two halves side by side, so that it fits one page."""
    study = result.study
    rows = [
        [
            f"${study.method.paper.sheet[name].definition.latex}$",
            _number(value),
            *([_number(result.printed[name]) if name in result.printed else ""] if result.printed else []),
        ]
        for name, value in result.constants.items()
    ]
    head = ["", (result.edition or "value").capitalize(), *(["Printed"] if result.printed else [])]
    half = (len(rows) + 1) // 2
    rows += [[""] * len(head)] * (2 * half - len(rows))
    columns = "l" + "r" * (len(head) - 1)
    caption = f"Constants for {escaped(study.algorithm.title)} on {escaped(study.problem.name)}, "
    if result.edition is None:
        caption += f"from the formulas of {escaped(study.method.paper.authors)}."
    elif result.edition == "printed":
        caption += f"from the formulas of {study.method.paper.authors} and what tdbounds builds on them."
    else:
        caption += f"from the analysis of {study.method.paper.authors} as tdbounds repairs and extends it."
        caption += f" {MODEL_WRITTEN}"
    if result.printed:
        caption += " Printed values are shown where they differ."
    if result.printed or result.edition == "printed":
        caption += " Printed values are no guarantee."
    if result.feature_scale != 1:
        caption += (
            f" All but radii and stepsizes are for the features divided by {text(result.feature_scale)}."
        )
    if result.caveat:
        caption += (
            " The constants hold within the radii, and a bound on an average counts the steps after a run "
            "leaves them as zero."
        )
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{columns}@{{\qquad}}{columns}}}",
            r"\hline",
            " & ".join(head * 2) + r" \\ \hline",
            *(
                " & ".join(left + right) + r" \\"
                for left, right in zip(rows[:half], rows[half:], strict=True)
            ),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def formulas(explanation: "Explanation") -> str:
    lines = []
    for entry in explanation.entries:
        lines.append(f"% {entry.name}, for {entry.record.subject}. {entry.credit}")
        if not entry.formulas and not entry.defines and hasattr(entry.subject, "definition"):
            lines += ["% given or measured", rf"\[ {entry.subject.definition.latex} \]"]
        for formula in (*entry.formulas, *(each for defined in entry.defines.values() for each in defined)):
            lines += [
                f"% {formula.label}" + (f": {formula.credit}" if formula.credit else ""),
                _displayed(formula.lines) if formula.latex else f"% {formula.text}",
            ]
        if entry.tree:
            lines += _tabular("lrl", ["", "Value", "Source"], [_node_row(node) for node in entry.tree])
    lines += [f"% {each}" for each in explanation.warnings]
    if explanation.proof:
        lines.append(f"% {explanation.proof}")
    return "\n".join(lines)


def _node_row(node: "Node") -> list[str]:
    name = f"${node.latex}$" if node.latex else escaped(node.name)
    return [
        name,
        _number(node.value),
        escaped(node.source if node.kind in ("constant", "theorem") else node.kind),
    ]


def evaluation(result: "Evaluation") -> str:
    """The formula with its value, and a table of the inputs."""
    lines = [f"% {result.name}, of {result.paper}. {result.credit or ''}".rstrip()]
    if result.formula and result.formula.latex:
        lines.append(_displayed(result.formula.lines))
    if result.value is None:
        lines.append(f"% It has no value. {result.reason}")
    else:
        relation = r"\le" if result.quantity else "="
        lines.append(rf"\[ {result.subject.latex} {relation} {_value(result.value).strip('$')} \]")
    rows = [
        [
            f"${result.labels[name].latex}$",
            _value(size),
            escaped(result.labels[name].origin.partition(":")[0]),
        ]
        for name, size in result.inputs.items()
    ]
    lines += _tabular("lrl", ["Input", "Value", "Origin"], rows)
    lines += [f"% Assumed: {each.statement}." for each in result.assumptions if each.holds is None]
    return "\n".join(lines + _warnings(result))


def sensitivity(result: "Sensitivity") -> str:
    def growth(name: str, end: str) -> str:
        exponent, power = (table.get(name, {}).get(end) for table in (result.exponents, result.logarithms))
        if exponent is None or abs(exponent) == float("inf"):
            return "--" if exponent is None else rf"$x^{{{'-' * (exponent < 0)}\infty}}$"
        factors = [f"x^{{{exponent:g}}}"] * bool(exponent) + [rf"|\ln x|^{{{power:g}}}"] * bool(power)
        return f"${' '.join(factors) or 1}$"

    rows = [
        [
            f"${result.labels[name].latex}$",
            _number(result.elasticities.get(name)),
            *(growth(name, end) if name in result.exponents else "" for end in ("to_zero", "to_infinity")),
        ]
        for name in {**result.elasticities, **result.exponents}
    ]
    head = ["$x$", "Elasticity", r"$x \to 0$", r"$x \to \infty$"]
    lines = [f"% What drives {result.name}. {result.reason or ''}".rstrip(), *_tabular("lrll", head, rows)]
    return "\n".join(lines + _warnings(result.evaluation))


def _warnings(result: "Evaluation") -> list[str]:
    """In the text, since a comment would be lost from the page."""
    return [f"\n{escaped(each)}" for each in result.warnings]


def _value(value: Any) -> str:
    if hasattr(value, "free_symbols"):
        from bounds.analysis.statements import latex

        return f"${latex(value.evalf(4))}$"
    if getattr(value, "ndim", 0):
        return rf"$\mathrm{{{value.size}\ values}}$"
    return _number(value).replace("∞", r"\infty")


def _tabular(columns: str, head: list[str], rows: list[list[str]]) -> list[str]:
    body = [" & ".join(row) + r" \\" for row in rows]
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", " & ".join(head) + r" \\ \hline"]
    return [*top, *body, r"\hline", r"\end{tabular}"]


def _displayed(lines: tuple[str, ...]) -> str:
    """A sum of several terms has one on each line, or it would not fit the page."""
    if len(lines) == 1:
        return rf"\[ {lines[0]} \]"
    return "\n".join([r"\begin{align*}", " \\\\\n".join(f"& {line}" for line in lines), r"\end{align*}"])


def escaped(label: str) -> str:
    return "".join(
        ESCAPES.get(each, each if each.isascii() or _is_latin(each) else f"[U+{ord(each):04X}]")
        for each in printable(label)
    )


def _is_latin(character: str) -> bool:
    return character.isalpha() and ord(character) <= LAST_LATIN_1 and character not in "ÐÞðþ"


def _number(value: Number | None) -> str:
    if value is None:
        return "--"
    mantissa, _, power = constant_text(value, 4).replace(",", r"\,").partition("e")
    if "^" in mantissa:
        return rf"\texttt{{{escaped(text(value))}}}"
    return f"${mantissa}" + (rf" \times 10^{{{power}}}$" if power else "$")
