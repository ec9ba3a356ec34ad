"""Which inputs and constants drive a value, and how it scales at their extremes."""

from dataclasses import dataclass, field

from algorithms.base.numbers import Number, plain
from bounds.calculator.calculation import Calculation
from bounds.calculator.drivers import EFFECTIVE_HORIZON, Drivers
from bounds.calculator.inputs import MIXING_TIME
from bounds.questions.evaluate import Evaluation, Label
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
        return self.presenter.latex(self)


def sensitivity_of(calculation: Calculation, evaluation: Evaluation) -> Sensitivity:
    presenter, name, value = evaluation.presenter, evaluation.name, evaluation.value
    if not value:
        reason = evaluation.reason or "The value is 0, so it has no logarithm, and no elasticity."
        return Sensitivity(presenter, name, value, reason, {}, [], {}, {}, {}, evaluation, {})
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
        presenter,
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
