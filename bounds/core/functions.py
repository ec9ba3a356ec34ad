"""The functions that formulas are written with, which can be expanded, differentiated and evaluated.

The elementary ones adapt sympy's. Each special one prints as the papers write it, and evaluates in a form
that does not cancel: under `subs` and `evalf` as well as under `Values`. `sympy.expand_func` gives its plain
expression.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
import sympy
from sympy import Expr, exp, log

from algorithms.base.arrays import Floats
from algorithms.base.numbers import Number, mp, precise, rounded_up
from algorithms.stepsizes import Blockwise, Polynomial
from bounds.core import operations


class _Unevaluated:
    """sympy tries to prove an order between the arguments, which takes minutes on an expanded bound."""

    def __new__(cls, *args: Expr, **_: bool) -> Any:
        if all(sympy.sympify(arg, strict=True).is_comparable for arg in args):
            return getattr(sympy, cls.__name__)(*args)
        return super().__new__(cls, *args, evaluate=False)  # type: ignore[call-arg]


class Max(_Unevaluated, sympy.Max):
    pass


class Min(_Unevaluated, sympy.Min):
    pass


class Staircase:
    """Flat between its steps, so that a bound which holds a whole number can be differentiated."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return sympy.S.Zero


class floor(Staircase, sympy.floor):
    pass


class ceiling(Staircase, sympy.ceiling):
    pass


class Sum(sympy.Sum):
    """A finite sum, which `evalf` adds up term by term."""

    def _eval_evalf(self, prec: int) -> Expr | None:
        if self.free_symbols:
            return None
        summand, (index, first, last) = self.args
        terms = (summand.xreplace({index: sympy.Integer(each)}) for each in range(int(first), int(last) + 1))
        return sympy.Add(*(term.evalf(prec // 3) for term in terms))


class FloatSum(Sum):
    """A sum of many well-conditioned terms, which `Values` adds up in float64 for speed."""


def ell(y: Expr) -> Expr:
    """ℓ(y) = max{y, y ln(1/y)}."""
    return y * Max(1, log(1 / y))


class Special(sympy.Function):
    """A subclass gives the `plain` expression, an accurate `numeric`, and templates.

    `text` is for sympy's `str`. In `notation`, for a reader, {atom0} is {0} in any brackets that it needs.
    """

    latex: ClassVar[str]
    text: ClassVar[str]
    notation: ClassVar[str]
    gloss: ClassVar[str] = ""  # for a reader, where the name does not say it all
    is_real = True

    @staticmethod
    def plain(*args: Any) -> Expr:
        raise NotImplementedError

    @classmethod
    def numeric(cls, *args: Any) -> Number:
        return precise(cls._imp_(*map(float, args)))

    @classmethod
    def _imp_(cls, *args: Any) -> Floats:
        """What `lambdify` calls."""
        return np.vectorize(lambda *point: float(cls.numeric(*map(precise, point))))(*args)

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        if all(arg.is_number for arg in args) and any(arg.has(sympy.Float) for arg in args):
            return cls(*args, evaluate=False).evalf()
        return None

    def fdiff(self, argindex: int = 1) -> Expr:
        dummies = [sympy.Dummy(positive=True) for _ in self.args]
        slope = self.plain(*dummies).diff(dummies[argindex - 1])
        return slope.xreplace(dict(zip(dummies, self.args, strict=True)))

    def _eval_evalf(self, prec: int) -> Expr | None:
        if not all(arg.is_number for arg in self.args):
            return None
        value = self.numeric(*(mp.mpf(arg.evalf(mp.dps)) for arg in self.args))
        return sympy.Float(mp.mpf(value)._mpf_, precision=prec)

    def _eval_expand_func(self, **_: Any) -> Expr:
        return self.plain(*self.args)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        written = self.latex.format(*(self._printed(printer, arg) for arg in self.args))
        return written if exp is None else rf"\left({written}\right)^{{{exp}}}"

    def _sympystr(self, printer: Any) -> str:
        return self.text.format(*(self._printed(printer, arg) for arg in self.args))

    @staticmethod
    def _printed(printer: Any, arg: Expr) -> str:
        return printer.parenthesize(arg, sympy.printing.precedence.PRECEDENCE["Add"])


class DecayRate(Special):
    """−ln(1 − x)."""

    latex = r"\left|\ln\left(1 - {0}\right)\right|"
    text = "Abs(log(1 - {0}))"
    notation = "|ln(1 − {0})|"

    @staticmethod
    def plain(x: Expr) -> Expr:
        return -log(1 - x)

    @classmethod
    def numeric(cls, x: Number) -> Number:
        return -mp.log1p(-x)


class Decay(Special):
    """(1 − x)^n."""

    latex = r"\left(1 - {0}\right)^{{{1}}}"
    text = "((1 - {0})**({1}))"
    notation = "(1 − {0})^{atom1}"

    @staticmethod
    def plain(x: Expr, n: Expr) -> Expr:
        return (1 - x) ** n

    @classmethod
    def numeric(cls, x: Number, n: Number) -> Number:
        return mp.exp(n * mp.log1p(-x)) if x < 1 else (1 - x) ** n

    def fdiff(self, argindex: int = 1) -> Expr:
        x, n = self.args
        return -n * Decay(x, n - 1) if argindex == 1 else -DecayRate(x) * self


class Growth(Special):
    """(1 − x)^(−n) − 1."""

    latex = r"\left[\left(1 - {0}\right)^{{-{1}}} - 1\right]"
    text = "((1 - {0})**(-{1}) - 1)"
    notation = "((1 − {0})^(−{atom1}) − 1)"

    @staticmethod
    def plain(x: Expr, n: Expr) -> Expr:
        return (1 - x) ** -n - 1

    @classmethod
    def numeric(cls, x: Number, n: Number) -> Number:
        return mp.expm1(-n * mp.log1p(-x))

    def fdiff(self, argindex: int = 1) -> Expr:
        x, n = self.args
        return Decay(x, -n).fdiff(1) if argindex == 1 else DecayRate(x) * Decay(x, -n)


class Geometric(Special):
    """1 + e^(−x) + … + e^(−(n−1)x)."""

    latex = r"\Gamma_1\left({0}, {1}\right)"
    text = "Gamma1({0}, {1})"
    notation = "Γ₁({0}, {1})"
    gloss = "Γ₁(x, n) = 1 + e^(−x) + … + e^(−(n−1)x)"

    @staticmethod
    def plain(x: Expr, n: Expr) -> Expr:
        return (1 - exp(-n * x)) / (1 - exp(-x))

    @classmethod
    def numeric(cls, x: Number, n: Number) -> Number:
        return mp.expm1(-n * x) / mp.expm1(-x)


class SummedGeometric(Special):
    """Geometric(x, 1) + … + Geometric(x, n)."""

    latex = r"\Gamma_2\left({0}, {1}\right)"
    text = "Gamma2({0}, {1})"
    notation = "Γ₂({0}, {1})"
    gloss = "Γ₂(x, n) = Σ (n − k)·e^(−kx) over k = 0, …, n − 1"

    @staticmethod
    def plain(x: Expr, n: Expr) -> Expr:
        return (n - exp(-x) * Geometric.plain(x, n)) / (1 - exp(-x))

    @classmethod
    def numeric(cls, x: Number, n: Number) -> Number:
        with mp.extraprec(max(0, -mp.mag(x))):  # the bits that the difference loses
            return (n - mp.exp(-x) * Geometric.numeric(x, n)) / -mp.expm1(-x)


class PowerSum(Special):
    """1 + 2^(−s) + … + n^(−s)."""

    latex = r"\mathrm{{H}}\left({0}, {1}\right)"
    text = "H({0}, {1})"
    notation = "H({0}, {1})"
    gloss = "H(n, s) = 1 + 2^(−s) + … + n^(−s)"

    @staticmethod
    def plain(n: Expr, s: Expr) -> Expr:
        return sympy.harmonic(n, s)

    @classmethod
    def numeric(cls, n: Number, s: Number) -> Number:
        return _power_sums(s)(n) if s else n


@lru_cache(maxsize=64)
def _power_sums(s: Number) -> Callable[[Number], Number]:
    """The first 64 terms are added up. The Euler–Maclaurin series gives the rest, to 25 digits."""
    heads = list(accumulate((mp.mpf(k) ** -s for k in range(1, 65)), initial=mp.zero))
    corrections = [mp.bernoulli(2 * j) / mp.factorial(2 * j) * mp.rf(s, 2 * j - 1) for j in range(7, 0, -1)]

    falling, rising, half, is_harmonic = -s, 1 - s, mp.mpf(0.5), abs(1 - s) < 1e-28

    def series(n: Number) -> Number:
        last = operations.power(n, falling)
        integral = operations.log(n) if is_harmonic else n * last / rising
        correction = corrections[-1] if float(n) > 1e8 else mp.polyval(corrections, n**-2)
        return integral + last * (half - correction / n)

    offset = heads[-1] - series(mp.mpf(64))
    return lambda n: heads[int(n)] if float(n) <= 64 else offset + series(n)


class MixingTime(Staircase, Special):
    """τ(y) = min{i ≥ 0 : m ρ^i ≤ y}, with the arguments y, m and ρ."""

    latex = r"\tau\left({0}\right)"
    text = "tau({0})"
    notation = "τ({0})"
    gloss = "τ(y) is the least i ≥ 0 with m·ρ^i ≤ y"
    is_integer = True

    @staticmethod
    def plain(y: Expr, m: Expr, rho: Expr) -> Expr:
        return Max(0, ceiling(log(m / y) / log(1 / rho)))

    @classmethod
    def numeric(cls, y: Number, m: Number, rho: Number) -> Number:
        level, factor, rate = float(y), float(m), float(rho)
        if 1e-150 < level < 1e150 and 1e-150 < factor < 1e150 and 1e-150 < rate < 0.9999:
            rough = math.log(factor / level) / -math.log(rate)  # wrong by less than 1e-4
            if abs(rough - round(rough)) > 1e-3:
                return mp.mpf(max(0, math.ceil(rough)))
        return max(mp.zero, rounded_up(mp.log(m / y) / -mp.log(rho)))

    @classmethod
    def _imp_(cls, y: Floats, m: float, rho: float) -> Floats:
        lag = np.maximum(0, np.ceil(np.log(m / y) / -np.log(rho)) - 1)
        # Rounding can move the logarithms' answer by one, so the definition has the last word.
        return lag + (m * rho**lag > y * (1 + 1e-14))


class InverseEll(Special):
    """The y with ℓ(y) = v."""

    latex = r"\ell^{{-1}}\left({0}\right)"
    text = "ell_inverse({0})"
    notation = "ℓ⁻¹({0})"
    gloss = "ℓ⁻¹ inverts ℓ(y) = y·max{1, ln(1/y)}"

    @staticmethod
    def plain(v: Expr) -> Expr:
        return sympy.Piecewise((v, v >= exp(-1)), (-v / sympy.LambertW(-v, -1), True))

    @classmethod
    def numeric(cls, v: Number) -> Number:
        return v if v >= mp.exp(-1) else -v / mp.lambertw(-v, -1).real


class Stepsize(Special):
    """The stepsize at step i, with the arguments i, first stepsize, decay, blocks, and the blocks' span."""

    latex = r"{1}_{{{0}}}"
    text = "{1}[{0}]"
    notation = "{1}_{atom0}"

    @classmethod
    def _imp_(cls, i: Any, first: float, decay: float, blocks: float, span: float) -> Floats:
        if blocks > 1:
            return Blockwise.halving(first, first, int(blocks), int(span)).at(np.asarray(i))[0]
        return Polynomial(first, first, decay, decay).at(np.asarray(i))[0]

    def _eval_expand_func(self, **_: Any) -> Expr:
        return self


class RecentStepsizes(Stepsize):
    """The sum of the stepsizes of the `lag` steps before step i. The lag is the first argument."""

    latex = r"\left(\sum_{{k={1} - {0}}}^{{{1} - 1}} {2}_k\right)"
    text = "sum({2}[{1} - {0}:{1}])"
    notation = "({2}_({1} − {0}) + … + {2}_({1} − 1))"

    @classmethod
    def _imp_(cls, lag: Any, i: Any, *schedule: float) -> Floats:  # type: ignore[override]
        first, stop = np.asarray(i - lag, dtype=int), np.asarray(i, dtype=int)
        sizes = Stepsize._imp_(np.arange(first.min(), stop.max() + 1), *schedule)
        # Summing from the small end keeps the digits of late windows.
        tails = np.cumsum(sizes[::-1])[::-1]
        return tails[first - first.min()] - tails[stop - first.min()]
