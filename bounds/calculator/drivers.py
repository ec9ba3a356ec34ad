"""What drives a value: its elasticity d ln value / d ln x, and its exponent as x goes to an extreme.

Both come from evaluating the formula, whose numbers have 100 digits and no limit of size. An elasticity is a
central difference. An exponent is the a in the fit ln|value| = a·ln x + b·ln|ln x| + c through three points
as far out as x = 10^±1000, and b is the power of the logarithm.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import sympy

from algorithms.base.numbers import Number, mp
from bounds.calculator.calculation import Calculation
from bounds.calculator.inputs import MIXING_TIME
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant, Iterated, dependencies
from bounds.core.functions import FloatSum, MixingTime
from bounds.core.values import Values

EFFECTIVE_HORIZON = "effective_horizon"
STEPS = (mp.mpf("1e-7"), mp.mpf("1e-10"))  # relative; the second is for when the first meets a stair
WIDE_STEP = mp.mpf("1.25")
FAR = (250, 500, 1000)  # powers of ten
NEARER = (20, 40, 80)  # for 1 − 1/x, which must keep some of its 100 digits


class Scaling(NamedTuple):
    """The value behaves as x^exponent·|ln x|^logarithm. An infinite exponent is faster than any power."""

    exponent: Number
    logarithm: float = 0.0


@dataclass(frozen=True, eq=False)
class Drivers:
    """Each name changes alone, and what is computed from it follows. A measurement does not."""

    calculation: Calculation

    @cached_property
    def values(self) -> Values:
        calculation, measured = self.calculation, {}
        for each in calculation.relevant:
            if calculation.values.has(each):
                with suppress(NotApplicableError):
                    measured[each] = calculation.values[each]
        return calculation.values.frozen(measured).linearised()

    @cached_property
    def value(self) -> Number:
        return self._with({})

    @cached_property
    def constants(self) -> list[Constant]:
        """Those that have one value for the whole run, less the switches of the schedule."""
        calculation, found = self.calculation, []
        for each in calculation.used:
            role = each.definition.role or ""
            with suppress(NotApplicableError):
                is_off = self._size(each) == 0 and role.endswith("decay")
                is_itself = each == calculation.subject and each not in calculation.leaves
                if role not in ("blocks", "span") and not (is_off or is_itself):
                    found.append(each)
        return found

    @cached_property
    def inputs(self) -> list[Constant]:
        return [each for each in self.constants if each in self.calculation.leaves]

    @property
    def is_iterated(self) -> bool:
        return any(isinstance(self.values.formula(each), Iterated) for each in self.calculation.used)

    def _size(self, constant: Constant) -> Number:
        claim = self.calculation.claim
        return (self.values if constant in claim.at else claim.read_at(self.values))[constant]

    def _with(self, changes: dict[Constant, Number]) -> Number:
        return self.calculation.value_at(self.values.moved(changes), self.calculation.claim)

    # Elasticities

    def elasticities(self) -> dict[str, Number]:
        found = {each.name: self._elasticity(each) for each in self.constants}
        if rho := self._with_role("rho"):
            found[MIXING_TIME] = found[rho.name] * (1 - self.values[rho]) / self.values[rho]
        return {name: size for name, size in found.items() if size is not None}

    def _elasticity(self, constant: Constant) -> Number | None:
        size = self._size(constant)
        if not size or mp.isinf(size):
            return mp.zero
        domain = constant.definition.domain
        room = min([mp.one, *(abs(end / size - 1) for end in (domain.low, domain.high) if end != size)])
        # A steep value, or a formula such as 1/(1 − x) near its end, needs a shorter step.
        for step in (each * room for each in STEPS):
            slopes = self._slopes(constant, size * (1 - step), size * (1 + step))
            if len(slopes) < 2 or abs(slopes[0] - slopes[1]) <= 1e-3 * max(map(abs, slopes)) + 1e-7:
                return sum(slopes) / len(slopes) if slopes else None
        if constant.is_integer:  # the formula counts in whole steps, and in halves and quarters of them
            whole = 4 * mp.ceil(size / 40_000)
            slopes = self._slopes(constant, size - whole, size + whole)
            if len(slopes) == 2 and abs(slopes[0] - slopes[1]) > 0.1 * min(map(abs, slopes)) + 0.1:
                # A stair or a branch is that near, so each side's slope is taken one step further out.
                with suppress(NotApplicableError):
                    slopes = [min((self._slope_beyond(constant, way * whole) for way in (-1, 1)), key=abs)]
        elif len(slopes) == 2 and max(map(abs, slopes)) * step > 1e-6:  # at a stair, whose flat side counts
            slopes = [min(slopes, key=abs)]
        return sum(slopes) / len(slopes) if slopes else None

    def _slopes(self, constant: Constant, *ends: Number) -> list[Number]:
        """On log–log axes, from here to each end that has a value."""
        found, size = [], self._size(constant)
        for end in ends:
            with suppress(NotApplicableError):
                if end / size > 0 and (ratio := self._with({constant: end}) / self.value) > 0:
                    found.append(mp.log(ratio) / mp.log(end / size))
        return found

    def _slope_beyond(self, constant: Constant, step: Number) -> Number:
        near, far = (self._size(constant) + count * step for count in (1, 2))
        if far <= 0:
            raise NotApplicableError("It is too near 0.")
        return mp.log(abs(self._with({constant: far}) / self._with({constant: near}))) / mp.log(far / near)

    def across_stairs(self) -> dict[str, Number]:
        """The mean slope over a factor of 1.25 each way, for what acts through a whole mixing time."""
        edition, found = self.calculation.edition, {}
        formulas = [self.values.formula(each) for each in self.calculation.used]
        named = [each for one in formulas if isinstance(one, sympy.Expr) for each in one.atoms(MixingTime)]
        named += list(self.calculation.claim.expression.atoms(MixingTime))
        symbols = {each for time in named for each in time.free_symbols}
        reached = symbols.union(*(dependencies(each, edition) for each in symbols))
        for each in self.inputs if named and not self.is_iterated else ():
            size, role = self._size(each), each.definition.role
            if role == "rho":
                ends = [end for factor in (1 / WIDE_STEP, WIDE_STEP) if (end := 1 - (1 - size) * factor) > 0]
                with suppress(NotApplicableError):
                    found[MIXING_TIME] = sum(
                        mp.log(abs(self._with({each: end}) / self.value)) / mp.log((1 - size) / (1 - end))
                        for end in ends
                    ) / len(ends)
            elif role in ("m", "alpha", "beta") and each in reached:
                slopes = self._slopes(each, size / WIDE_STEP, size * WIDE_STEP)
                found |= {each.name: sum(slopes) / len(slopes)} if slopes else {}
        return found

    # Exponents

    def exponents(self) -> dict[str, tuple[Scaling | None, Scaling | None]]:
        """As each input goes to 0 and to ∞, in size. None where that leaves its domain or the hypotheses."""
        found: dict[str, tuple[Scaling | None, Scaling | None]] = {}
        for each in self.inputs:
            sign, domain = (-1 if self._size(each) < 0 else 1), each.definition.domain
            to_zero, to_infinity = (
                self._growth(each, lambda x, sign=sign: sign * x, [way * power for power in FAR])  # type: ignore[misc]
                if sign * mp.mpf(10) ** (way * FAR[0]) in domain
                else None
                for way in (-1, 1)
            )
            found[each.name] = self._at_zero(each) if each.is_integer else to_zero, to_infinity
        for name, role in ((MIXING_TIME, "rho"), (EFFECTIVE_HORIZON, "gamma")):
            if rate := self._with_role(role):
                found[name] = None, self._growth(rate, lambda x: 1 - 1 / x, list(NEARER))
        return found

    def _at_zero(self, count: Constant) -> Scaling | None:
        with suppress(NotApplicableError):
            if 0 in count.definition.domain and self._checked(count, mp.zero):
                return Scaling(0.0)
        return None

    def _checked(self, constant: Constant, size: Number) -> Number:
        return abs(self.calculation.value_at(self.values.moved({constant: size})))

    def _growth(
        self, constant: Constant, place: Callable[[Number], Number], powers: list[int]
    ) -> Scaling | None:
        if self._has_long_sum and constant.definition.role == "steps":
            powers = [3 * power // 10 for power in powers]  # it has a term for each doubling of the steps
        try:
            sizes = [self._checked(constant, place(mp.mpf(10) ** power)) for power in powers]
            found = _fitted([power * mp.ln10 for power in powers], sizes)
            if abs(found.logarithm) <= 4:
                return found
            # No formula has such a logarithm. One term is overtaking another, so only the far end counts.
            before = self._checked(constant, place(mp.mpf(10) ** (powers[-1] * 9 // 10)))
        except NotApplicableError:
            return None
        return Scaling(round(float(mp.log10(sizes[-1] / before) / (powers[-1] / 10)), 2))

    @cached_property
    def _has_long_sum(self) -> bool:
        formulas = map(self.values.formula, self.calculation.used)
        return any(isinstance(each, sympy.Expr) and each.has(FloatSum) for each in formulas)

    def _with_role(self, role: str) -> Constant | None:
        return next((each for each in self.constants if each.definition.role == role), None)


def _fitted(logs: list[Number], sizes: list[Number]) -> Scaling:
    """Each of `logs` is twice the one before."""
    way = mp.sign(logs[0])
    if not all(sizes):
        return Scaling(-way * mp.inf)
    first, second = (mp.log(sizes[i + 1] / sizes[i]) for i in range(2))
    if abs(second) > 10 * abs(first) and abs(second / logs[1]) > 100:
        return Scaling(mp.sign(second) * way * mp.inf)
    # first = a·L + b·ln 2 and second = 2a·L + b·ln 2. The fit of b is rough, since ln x + c is not ln x.
    logarithm = float(mp.nint(2 * (2 * first - second) / mp.ln2) / 2) if abs(first) < 1e80 else 0.0
    exponent = float((second - logarithm * mp.ln2) / logs[1])
    simple = float(Fraction(exponent).limit_denominator(30))
    return Scaling(simple if abs(simple - exponent) < 0.15 / abs(logs[1]) else round(exponent, 3), logarithm)
