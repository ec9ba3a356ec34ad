"""sympy's elementary functions, adapted so that a bound can be expanded, differentiated and evaluated."""

from typing import Any

import sympy
from sympy import Expr, log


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
