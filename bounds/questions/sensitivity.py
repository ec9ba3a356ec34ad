"""Which inputs and constants drive a value, and how it scales at their extremes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp, plain, text
from bounds.calculator.drivers import EFFECTIVE_HORIZON, Drivers
from bounds.calculator.evaluation import MIXING, Label, evaluation_of
from bounds.calculator.inputs import MIXING_TIME
from bounds.calculator.request import SheetRequest
from bounds.media import latex
from bounds.media.document import Document, Paragraph, Table, aside
from bounds.media.figures import Figure, Panels, new_figure
from bounds.media.records import Key
from bounds.options import CalculatorOptions
from bounds.questions.evaluate import Evaluated
from bounds.questions.result import Result
from bounds.settings import command

ENDS = ("to_zero", "to_infinity")
NO_LIMITS = (
    "It has no exponents, since a part of it is iterated numerically, which no extreme allows. The theorem "
    "that sums the recursion has them."
)
DERIVED = {
    MIXING_TIME: MIXING,
    EFFECTIVE_HORIZON: Label("1/(1 − γ)", r"1/(1 - \gamma)", "Effective horizon."),
}
ELASTICITY = "An elasticity of 2 means that 1% more of x, alone, gives about 2% more of the value."
LIMITS = (
    "The last two columns say how the value scales as the size of x goes to an extreme. It explodes or "
    "vanishes if no power is as fast. A dash is a limit that the hypotheses, or the range of x, rule out."
)
BAR = 8  # characters, for the largest elasticity


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Result):
    """`elasticities` holds d ln value / d ln name for each input and each of the `constants`, largest first.

    As an input x goes `to_zero` or `to_infinity` in size, the value behaves as x^exponent·|ln x|^logarithm.
    An exponent is None where the limit is outside the hypotheses, and infinite where no power is as fast.
    A mixing time is a whole number, so it is flat in what it is computed from: `smoothed` has the mean
    slopes across its stairs.
    """

    question = "sensitivity"
    evaluation: Evaluated
    reason: str | None
    elasticities: dict[str, Number] = field(default_factory=dict)
    constants: list[str] = field(default_factory=list)
    smoothed: dict[str, Number] = field(default_factory=dict)
    exponents: dict[str, dict[str, Number | None]] = field(default_factory=dict)
    logarithms: dict[str, dict[str, float | None]] = field(default_factory=dict)
    name, value = Key[str]("evaluation.name"), Key[Number | None]("evaluation.value")

    @property
    def labels(self) -> dict[str, Label]:
        return DERIVED | self.evaluation.labels

    @property
    def caveat(self) -> str | None:
        return self.evaluation.caveat

    @property
    def files(self) -> Sequence[str | None]:
        return self.evaluation.files

    def document(self) -> Document:
        blocks, ends = self.evaluation.headline(), ENDS if self.exponents else ()
        if self.reason and self.value is not None:
            blocks.append(Paragraph(self.reason, "warning"))
        if not self.elasticities:
            return blocks
        rows = [
            [name, *_elasticity(self, name), *(_growth(self, name, end)[0] for end in ends)]
            for name in {**self.elasticities, **self.exponents}
            if name not in self.constants
        ]
        head = ["Input x", "Elasticity", "", *["x → 0", "x → ∞"][: len(ends)]]
        notes = [ELASTICITY, *[LIMITS] * bool(ends)]
        if assumed := ", ".join(self.evaluation.assumed):
            notes.append(f"These took their worst case, and follow it: {assumed}.")
        if slopes := ", ".join(f"{_signed(size)} for {name}" for name, size in self.smoothed.items()):
            notes.append(
                "The steps to mix are a whole number, which a small change leaves alone. Over a factor of "
                f"1.25 each way, the elasticity is {slopes}."
            )
        blocks += [Table(head, "krk" + "k" * len(ends), rows), *aside(" ".join(notes))]
        if constants := [name for name in self.elasticities if name in self.constants]:
            rows = [[name, *_elasticity(self, name), self.labels[name].source] for name in constants]
            blocks.append(Table(["Constant", "Elasticity", "", "Source"], "krkl", rows))
        return blocks

    def latex(self) -> str:
        """A table for a paper. It needs no package."""
        rows = [
            [
                f"${self.labels[name].latex}$",
                latex.number(text(self.elasticities[name]) if name in self.elasticities else None),
                *(_growth(self, name, end)[1] if name in self.exponents else "" for end in ENDS),
            ]
            for name in {**self.elasticities, **self.exponents}
        ]
        lines = [latex.NO_PACKAGE, latex.comment(f"What drives {self.evaluation.title}. {self.reason or ''}")]
        lines.append(latex.table(["$x$", "Elasticity", r"$x \to 0$", r"$x \to \infty$"], "lrll", rows))
        return "\n".join([*lines, *map(latex.paragraph, self.evaluation.warnings)])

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
        title = f"What drives {self.evaluation.title}"
        drawing, panels = new_figure(title, [max(4.8, 7 / len(groups))] * len(groups), 1.8 + 0.24 * rows, ax)
        for axes, (heading, names) in zip(panels, groups.items(), strict=True):
            sizes = [max(-1e100, min(1e100, float(self.elasticities[name]))) for name in names]
            bars = axes.barh(
                range(len(names)), sizes, 0.7, color=[CYCLE[5 if size > 0 else 0] for size in sizes]
            )
            axes.bar_label(bars, [_signed(self.elasticities[name]) for name in names], padding=3, fontsize=8)
            axes.set_yticks(range(len(names)), [self.labels[name].typeset for name in names])
            pad = 0.25 * (max(0, *sizes) - min(0, *sizes) or 1)
            axes.set(title=heading, xlabel="elasticity: d ln value / d ln x", ylim=(rows - 0.4, -0.6))
            axes.set_xlim(min(0, *sizes) - pad * (min(sizes) < 0), max(0, *sizes) + pad)
            axes.axvline(0, color="black", lw=0.8)
            axes.grid(axis="y", visible=False)
        return drawing


@command
def sensitivity(
    name: Any, set: Any = None, *, problem: Any = None, **options: Unpack[CalculatorOptions]
) -> Sensitivity:
    """Rank what drives a constant or a theorem, and find how it scales at each input's extremes.

    Parameters
    ----------
    name, set, problem
        As for `evaluate`, but the inputs are numbers.

    Returns
    -------
    Sensitivity
        The `elasticities` of the inputs and the intermediate constants, and the inputs' `exponents`.

    Examples
    --------
    >>> sensitivity("C5", problem="two-state").exponents["lambda_cm"]
    {'to_zero': -5.0, 'to_infinity': None}
    """
    request = SheetRequest(name, set, problem, **options)
    if request.calculation.inputs.arrays or request.calculation.inputs.symbols:
        raise InputError("`sensitivity` is taken at one point, so it takes no arrays or symbols.")
    evaluation = Evaluated(**vars(evaluation_of(request)))
    if not evaluation.value:
        reason = evaluation.reason or "The value is 0, so it has no logarithm, and no elasticity."
        return Sensitivity(evaluation, reason)
    drivers = Drivers(request.calculation)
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
        evaluation,
        NO_LIMITS if drivers.is_iterated else None,
        dict(sorted(elasticities.items(), key=lambda pair: -abs(pair[1]))),
        [each.name for each in drivers.constants if each not in drivers.inputs],
        smoothed,
        exponents,
        logarithms,
    )


def _tidy(size: Number) -> Number:
    """To the digits that a difference leaves, so that equal elasticities rank as equal."""
    return float(f"{float(size):.9g}") if isinstance(plain(size), float) or abs(size) < 1 else size


def _elasticity(result: Sensitivity, name: str) -> list[str]:
    if name not in result.elasticities:
        return ["", ""]
    size, largest = result.elasticities[name], max(map(abs, result.elasticities.values()))
    halves = int(2 * BAR * abs(size) / largest + 0.5) if largest else 0
    return [_signed(size), "█" * (halves // 2) + "▌" * (halves % 2)]


def _signed(size: Number) -> str:
    return f"{float(size):+.3f}" if 1e-3 <= abs(size) < 1e3 else "+" * (size > 0) + text(size, 2)


def _growth(result: Sensitivity, name: str, end: str) -> tuple[str, str]:
    """As text, and as LaTeX."""
    exponent, power = result.exponents[name][end], result.logarithms[name][end]
    if exponent is None:
        return "–", "--"
    if mp.isinf(exponent):
        word = "explodes" if (exponent > 0) == (end == "to_infinity") else "vanishes"
        return word, word
    powers = [("x", "x", exponent), ("|ln x|", r"|\ln x|", power)]
    words = "·".join(base + f"^{text(size, 3)}" * (size != 1) for base, _, size in powers if size)
    typeset = " ".join(base + f"^{{{text(size, 3)}}}" * (size != 1) for _, base, size in powers if size)
    return words or "levels off", f"${typeset or 1}$"
