"""Numbers of any size, and how they are printed.

The printed constants leave float64, and 1 − α·λ rounds to 1 in it. A value is printed by `text`, an upper
bound by `above`, a lower bound by `below`, and what a claim supposes by `premise`.
"""

import copyreg
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import mpmath
import numpy as np

mp = mpmath.MPContext()  # our own, so that mpmath's global precision is left alone
mp.dps = 100

Number = Any  # an mpf of that context, a float or an int
HUGE = 1e9  # in bits of magnitude: beyond it only the logarithm is printed
TYPED = 13  # digits: a number with more was computed, and not typed


@dataclass(frozen=True)
class Range:
    """`ends` is as it is written: "[)" holds `low` and not `high`."""

    low: float
    high: float
    ends: str = "[]"

    def __contains__(self, value: Number) -> bool:
        at_an_end = (value == self.low and self.ends[0] == "[") or (
            value == self.high and self.ends[1] == "]"
        )
        return bool(self.low < value < self.high or at_an_end)

    def __str__(self) -> str:
        return f"{self.ends[0]}{self.low:g}, {self.high:g}{self.ends[1]}".replace("inf", "∞")


def precise(value: Number) -> Number:
    """A float is read as the decimal that was typed, so that 0.1² ≤ 0.01."""
    if type(value) is mp.mpf:
        return value
    if isinstance(value, np.generic):
        value = value.item()
    return _as_typed(value) if isinstance(value, float) else mp.mpf(value)


@lru_cache(maxsize=4096)
def _as_typed(value: float) -> Number:
    return mp.mpf(repr(value))


# pickle cannot find the class of a private context by name.
copyreg.pickle(mp.mpf, lambda value: (precise, (value._mpf_,)))


def plain(value: Number) -> Number:
    """A float wherever one can hold the value."""
    in_range = value == 0 or sys.float_info.min <= abs(value) <= sys.float_info.max
    return float(value) if in_range else value


def rounded_up(value: Number) -> Number:
    """A whole number that rounding has nudged upwards stays that whole number."""
    nearest = mp.nint(value)
    return nearest if abs(value - nearest) < 1e-80 * abs(nearest) else mp.ceil(value)


def text(value: Number, digits: int = 4) -> str:
    """The value for a reader: 12, 0.0345, 1.2e9 or 3.1e512."""
    if isinstance(value, int) and abs(value) < 10**7:
        return f"{value:,}"
    value = precise(value)
    if mp.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value and abs(mp.mag(value)) > HUGE:
        return f"{'-' if value < 0 else ''}10^({text(mp.log10(abs(value)), digits)})"
    written = mp.nstr(value, digits, min_fixed=-4, max_fixed=min(max(digits, 5), 7))
    mantissa, _, exponent = written.partition("e")
    return mantissa.removesuffix(".0") + (f"e{int(exponent)}" if exponent else "")


def ceiling(value: Number, digits: int = 4) -> Number:
    """The least number with so many digits that is not below the value."""
    value = precise(value)
    if not value or not mp.isfinite(value):
        return value
    exponent = mp.log10(abs(value))
    if abs(mp.mag(value)) > HUGE:
        return mp.sign(value) * 10 ** (mp.sign(value) * ceiling(mp.sign(value) * exponent, digits))
    unit = 10 ** (mp.floor(exponent) - digits + 1)
    return rounded_up(value / unit) * unit


def above(bound: Number, digits: int = 4) -> str:
    """An upper bound, which stays one in print."""
    return text(ceiling(bound, digits), digits)


def below(bound: Number, digits: int = 4) -> str:
    """A lower bound, which stays one in print."""
    return text(-ceiling(-precise(bound), digits), digits)


def premise(value: Number) -> str:
    """A radius, a stepsize or a count that a claim supposes: in full, or if it has no end, rounded up."""
    size = precise(value)
    is_short, is_typed = (abs(ceiling(size, digits) - size) <= 1e-80 * abs(size) for digits in (4, TYPED))
    if is_short:
        return text(value)
    if isinstance(value, int) and value < 10**15:
        return f"{value:,}"
    return text(value, TYPED) if is_typed else above(value)


def constant_text(value: Number, digits: int) -> str:
    """As `text`, but a rate just below 1 keeps the digits that tell it from 1."""
    return text(value, 15 if 0.999 < value < 1 else digits)


def counted(count: Number, noun: str) -> str:
    """1 step, 64 runs, 1e30 steps."""
    return f"{premise(count)} {noun}{'' if count == 1 else 's'}"
