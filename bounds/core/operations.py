"""sympy's elementary operations on mpmath's numbers, and the comparisons that decide a hypothesis."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy
from mpmath.libmp import mpf_exp, mpf_log, mpf_mul
from mpmath.libmp import round_nearest as NEAREST
from sympy.core.relational import Relational

from algorithms.base.numbers import Number, mp, rounded_up
from bounds.core.assumption import NotApplicableError

POWER_BITS = 136
NOT_REAL = "The formula takes a root or a logarithm of a negative number here."
WORKING_NOISE = 1e-95  # what rounding to 100 digits leaves of 0.1² − 0.01
FLOAT_NOISE = 1e-14  # what float64 leaves of a measured quantity less its true value


def log(x: Number) -> Number:
    if x < mp.zero:
        raise NotApplicableError(NOT_REAL)
    return mp.ln(x)


# Exponentials and fractional powers are most of a curve's time, so they work on mpmath's raw tuples, and to
# 40 digits. What cancels more than that, such as 1 − e^(−x), is one of the special functions.


def exp(x: Number) -> Number:
    return mp.make_mpf(mpf_exp(x._mpf_, POWER_BITS, NEAREST))


@lru_cache(maxsize=64)
def _log(raw: tuple[int, ...]) -> tuple[int, ...]:
    """A bound raises one number to several powers, which share this."""
    return mpf_log(raw, POWER_BITS + 20, NEAREST)


def power(x: Number, y: Number) -> Number:
    (is_negative, mantissa, *_), (_, digits, scale, _) = x._mpf_, y._mpf_
    if mantissa and not is_negative and digits and scale < -1:  # x is positive, and 2y is not whole
        return mp.make_mpf(mpf_exp(mpf_mul(y._mpf_, _log(x._mpf_)), POWER_BITS, NEAREST))

    try:
        value = x**y
    except ZeroDivisionError:
        raise NotApplicableError("The formula divides by zero here.") from None
    if isinstance(value, mp.mpc):
        raise NotApplicableError(NOT_REAL)
    return value


def compare(
    relation: Relational, left: Number, right: Number, is_measured: Callable[[Relational], bool]
) -> bool:
    """Numbers that were given are compared exactly, so 1 + 2e-16 ≤ 1 is false.

    A measurement is known only to float64's last digits, and within those it ties with the other side: a
    radius may be exactly the length that it has to hold. A tie fails a strict inequality. An equation
    allows the same, since no float is 1/√T.
    """
    is_tie = left == right
    if not is_tie and right and math.isclose(left, right, rel_tol=1e-9):  # as floats, which is quick
        is_loose = relation.rel_op in ("==", "!=") or is_measured(relation)
        is_tie = abs(left / right - 1) < (FLOAT_NOISE if is_loose else WORKING_NOISE)
    if is_tie or relation.rel_op in ("==", "!="):
        return is_tie == (relation.rel_op in ("==", "<=", ">="))
    return bool(left < right) == (relation.rel_op in ("<", "<="))


_OPERATIONS: dict[type, Callable[..., Any]] = {
    sympy.exp: exp,
    sympy.log: log,
    sympy.Abs: abs,
    sympy.floor: lambda x: x if x._mpf_[2] >= 0 else mp.floor(x),
    sympy.ceiling: rounded_up,
    sympy.Max: max,
    sympy.Min: min,
    sympy.Heaviside: lambda x, at_zero: at_zero if x == 0 else mp.mpf(x > 0),
}


def of(expression: sympy.Basic) -> Callable[..., Any]:
    for kind, operation in _OPERATIONS.items():
        if isinstance(expression, kind):
            return operation
    raise NotImplementedError(f"Values cannot evaluate {expression}. Use subs and evalf.")
