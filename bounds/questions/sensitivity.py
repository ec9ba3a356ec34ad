"""Which inputs and constants drive a value, and how it scales at their extremes."""

from dataclasses import dataclass, field

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp, plain, text
from bounds.calculator.calculation import Calculation
from bounds.calculator.drivers import EFFECTIVE_HORIZON, Drivers
from bounds.calculator.inputs import MIXING_TIME
from bounds.media import latex as latex_writers
from bounds.media.document import Document, Heading, Paragraph, Table
from bounds.media.figures import Figure, Panels, new_figure
from bounds.questions.derivation import typeset
from bounds.questions.evaluate import Evaluation, Label, headline, title_of
from bounds.questions.result import Result

ENDS = ("to_zero", "to_infinity")
NO_LIMITS = (
    "It has no exponents, since a part of it is iterated numerically, which no extreme allows. The theorem "
    "that sums the recursion has them."
)
DERIVED = {
    MIXING_TIME: Label("1/(1 − ρ)", r"1/(1 - \rho)", "Mixing time."),
    EFFECTIVE_HORIZON: Label("1/(1 − γ)", r"1/(1 - \gamma)", "Effective horizon."),
}


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Result):
    """`elasticities` holds d ln value / d ln name for each input and each of the `constants`, largest first.

    As an input x goes `to_zero` or `to_infinity` in size, the value behaves as x^exponent·|ln x|^logarithm.
    An exponent is None where the limit is outside the hypotheses, and infinite where no power is as fast.
    A mixing time is a whole number, so it is flat in what it is computed from: `smoothed` has the mean
    slopes across its stairs.
    """

    question = "sensitivity"
    name: str
    value: Number | None
    reason: str | None
    elasticities: dict[str, Number]
    constants: list[str]
    smoothed: dict[str, Number]
    exponents: dict[str, dict[str, Number | None]]
    logarithms: dict[str, dict[str, float | None]]
    evaluation: Evaluation
    labels: dict[str, Label] = field(repr=False)

    @property
    def caveat(self) -> str | None:
        return self.evaluation.caveat

    def latex(self) -> str:
        """A table for a paper. It needs no package."""
        return latex_writers.sensitivity(self)

    def document(self) -> Document:
        evaluation = self.evaluation
        blocks = [Heading(title_of(evaluation), 1), *headline(evaluation)]
        if self.reason and self.value is not None:
            blocks.append(Paragraph(self.reason, "warning"))
        if not self.elasticities:
            return blocks
        meaning = "An elasticity of 2 means that 1% more of x, alone, gives about 2% more of the value."
        if self.exponents:
            meaning += (
                " The last two columns say how the value scales as the size of x goes to an extreme. It"
            )
            meaning += (
                " explodes or vanishes if no power is as fast. A dash is a limit that the hypotheses, or"
            )
            meaning += " the range of x, rule out."
        inputs = [name for name in {**self.elasticities, **self.exponents} if name not in self.constants]
        ends = ENDS if self.exponents else ()
        rows = [
            [name, *_elasticity(self, name), *(growth(self, name, end) for end in ends)] for name in inputs
        ]
        head = ["Input x", "Elasticity", "", *["x → 0", "x → ∞"][: len(ends)]]
        blocks += [Paragraph(meaning, "quiet"), Table(head, "krk" + "k" * len(ends), rows)]
        notes = []
        if evaluation.assumed:
            notes.append(f"These took their worst case, and follow it: {', '.join(evaluation.assumed)}.")
        if self.smoothed:
            slopes = ", ".join(f"{_signed(size)} for {name}" for name, size in self.smoothed.items())
            notes.append(
                "The steps to mix are a whole number, which a small change leaves alone. Over a factor of "
                f"1.25 each way, the elasticity is {slopes}."
            )
        blocks += [Paragraph(" ".join(notes), "quiet")] if notes else []
        if constants := [name for name in self.elasticities if name in self.constants]:
            rows = [[name, *_elasticity(self, name), self.labels[name].source] for name in constants]
            blocks.append(Table(["Constant", "Elasticity", "", "Source"], "krkl", rows))
        return blocks

    def figure(self, ax: Panels = None) -> Figure:
        from matplotlib.axes import Axes

        from bounds.media.canvas import CYCLE

        if not self.elasticities:
            raise InputError(f"There are no elasticities to draw. {self.reason or ''}".rstrip())
        groups = {
            title: names
            for title, is_constant in (("Inputs", False), ("Intermediate constants", True))
            if (names := [name for name in self.elasticities if (name in self.constants) == is_constant])
        }
        if isinstance(ax, Axes):
            groups = dict([*groups.items()][:1])
        rows = max(map(len, groups.values()))
        title = f"What drives {title_of(self.evaluation)}"
        drawing, panels = new_figure(title, [max(4.8, 7 / len(groups))] * len(groups), 1.8 + 0.24 * rows, ax)
        for axes, (heading, names) in zip(panels, groups.items(), strict=True):
            sizes = [max(-1e100, min(1e100, float(self.elasticities[name]))) for name in names]
            bars = axes.barh(
                range(len(names)), sizes, 0.7, color=[CYCLE[5 if size > 0 else 0] for size in sizes]
            )
            axes.bar_label(bars, [_signed(self.elasticities[name]) for name in names], padding=3, fontsize=8)
            axes.set_yticks(
                range(len(names)),
                [typeset(each.latex, each.letter) for each in map(self.labels.__getitem__, names)],
            )
            pad = 0.25 * (max(0, *sizes) - min(0, *sizes) or 1)
            axes.set(title=heading, xlabel="elasticity: d ln value / d ln x", ylim=(rows - 0.4, -0.6))
            axes.set_xlim(min(0, *sizes) - pad * (min(sizes) < 0), max(0, *sizes) + pad)
            axes.axvline(0, color="black", lw=0.8)
            axes.grid(axis="y", visible=False)
        return drawing


def sensitivity_of(calculation: Calculation, evaluation: Evaluation) -> Sensitivity:
    name, value = evaluation.name, evaluation.value
    if not value:
        reason = evaluation.reason or "The value is 0, so it has no logarithm, and no elasticity."
        return Sensitivity(name, value, reason, {}, [], {}, {}, {}, evaluation, {})
    drivers = Drivers(calculation)
    elasticities = {each: _tidy(size) for each, size in drivers.elasticities().items()}
    smoothed = {
        each: _tidy(size)
        for each, size in drivers.across_stairs().items()
        if abs(size - elasticities.get(each, 0)) > 0.01
    }
    growths = {} if drivers.is_iterated else drivers.exponents()
    exponents, logarithms = (
        {
            each: {end: growth and getattr(growth, part) for end, growth in zip(ENDS, both, strict=True)}
            for each, both in growths.items()
        }
        for part in ("exponent", "logarithm")
    )
    return Sensitivity(
        name,
        value,
        NO_LIMITS if drivers.is_iterated else None,
        dict(sorted(elasticities.items(), key=lambda pair: -abs(pair[1]))),
        [each.name for each in drivers.constants if each not in drivers.inputs],
        smoothed,
        exponents,
        logarithms,
        evaluation,
        DERIVED | evaluation.labels,
    )


def _tidy(size: Number) -> Number:
    """To the digits that a difference leaves, so that equal elasticities rank as equal."""
    return float(f"{float(size):.9g}") if isinstance(plain(size), float) or abs(size) < 1 else size


BAR = 8  # characters, for the largest elasticity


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
