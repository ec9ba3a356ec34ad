"""Elasticities as two ranked tables and as bars, with each input's exponents."""

from typing import TYPE_CHECKING

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp, text
from bounds.media.document import Document, Heading, Paragraph, Table
from bounds.questions.request import Panels
from bounds.questions.sensitivity import ENDS, Sensitivity
from bounds.show.views.derivation import typeset
from bounds.show.views.evaluate import headline, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BAR = 8  # characters, for the largest elasticity


def document(result: Sensitivity) -> Document:
    evaluation = result.evaluation
    blocks = [Heading(title_of(evaluation), 1), *headline(evaluation)]
    if result.reason and result.value is not None:
        blocks.append(Paragraph(result.reason, "warning"))
    if not result.elasticities:
        return blocks
    meaning = "An elasticity of 2 means that 1% more of x, alone, gives about 2% more of the value."
    if result.exponents:
        meaning += " The last two columns say how the value scales as the size of x goes to an extreme. It"
        meaning += " explodes or vanishes if no power is as fast. A dash is a limit that the hypotheses, or"
        meaning += " the range of x, rule out."
    inputs = [name for name in {**result.elasticities, **result.exponents} if name not in result.constants]
    ends = ENDS if result.exponents else ()
    rows = [
        [name, *_elasticity(result, name), *(growth(result, name, end) for end in ends)] for name in inputs
    ]
    head = ["Input x", "Elasticity", "", *["x → 0", "x → ∞"][: len(ends)]]
    blocks += [Paragraph(meaning, "quiet"), Table(head, "krk" + "k" * len(ends), rows)]
    notes = []
    if evaluation.assumed:
        notes.append(f"These took their worst case, and follow it: {', '.join(evaluation.assumed)}.")
    if result.smoothed:
        slopes = ", ".join(f"{_signed(size)} for {name}" for name, size in result.smoothed.items())
        notes.append(
            "The steps to mix are a whole number, which a small change leaves alone. Over a factor of 1.25 "
            f"each way, the elasticity is {slopes}."
        )
    blocks += [Paragraph(" ".join(notes), "quiet")] if notes else []
    if constants := [name for name in result.elasticities if name in result.constants]:
        rows = [[name, *_elasticity(result, name), result.labels[name].source] for name in constants]
        blocks.append(Table(["Constant", "Elasticity", "", "Source"], "krkl", rows))
    return blocks


def _elasticity(result: Sensitivity, name: str) -> list[str]:
    if name not in result.elasticities:
        return ["", ""]
    size, largest = result.elasticities[name], max(map(abs, result.elasticities.values()))
    halves = int(2 * BAR * abs(size) / largest + 0.5) if largest else 0
    return [_signed(size), "█" * (halves // 2) + "▌" * (halves % 2)]


def _signed(size: Number) -> str:
    return (
        "0"
        if not size
        else f"{float(size):+.3f}"
        if 1e-3 <= abs(size) < 1e3
        else "+" * (size > 0) + text(size, 2)
    )


def growth(result: Sensitivity, name: str, end: str) -> str:
    exponent, power = result.exponents[name][end], result.logarithms[name][end]
    if exponent is None:
        return "–"
    if mp.isinf(exponent):
        return "explodes" if (exponent > 0) == (end == "to_infinity") else "vanishes"
    factors = [] if not exponent else ["x" if exponent == 1 else f"x^{text(exponent, 3)}"]
    factors += [] if not power else ["|ln x|" + f"^{power:g}" * (power != 1)]
    return "·".join(factors) or "levels off"


def figure(result: Sensitivity, ax: Panels = None) -> "Figure":
    from matplotlib.axes import Axes

    from bounds.media.figures import CYCLE, new_figure

    if not result.elasticities:
        raise InputError(f"There are no elasticities to draw. {result.reason or ''}".rstrip())
    groups = {
        title: names
        for title, is_constant in (("Inputs", False), ("Intermediate constants", True))
        if (names := [name for name in result.elasticities if (name in result.constants) == is_constant])
    }
    if isinstance(ax, Axes):
        groups = dict([*groups.items()][:1])
    rows = max(map(len, groups.values()))
    title = f"What drives {title_of(result.evaluation)}"
    drawing, panels = new_figure(title, [max(4.8, 7 / len(groups))] * len(groups), 1.8 + 0.24 * rows, ax)
    for axes, (heading, names) in zip(panels, groups.items(), strict=True):
        sizes = [max(-1e100, min(1e100, float(result.elasticities[name]))) for name in names]
        bars = axes.barh(range(len(names)), sizes, 0.7, color=[CYCLE[5 if size > 0 else 0] for size in sizes])
        axes.bar_label(bars, [_signed(result.elasticities[name]) for name in names], padding=3, fontsize=8)
        axes.set_yticks(
            range(len(names)),
            [typeset(each.latex, each.letter) for each in map(result.labels.__getitem__, names)],
        )
        pad = 0.25 * (max(0, *sizes) - min(0, *sizes) or 1)
        axes.set(title=heading, xlabel="elasticity: d ln value / d ln x", ylim=(rows - 0.4, -0.6))
        axes.set_xlim(min(0, *sizes) - pad * (min(sizes) < 0), max(0, *sizes) + pad)
        axes.axvline(0, color="black", lw=0.8)
        axes.grid(axis="y", visible=False)
    return drawing
