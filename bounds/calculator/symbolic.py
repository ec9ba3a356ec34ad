"""A value with some inputs left as symbols. Whatever does not turn on them is reduced to a number."""

from functools import cache

import sympy
from sympy import Expr

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, precise
from bounds.calculator.calculation import Calculation
from bounds.calculator.filling import in_model_units
from bounds.core.assumption import MissingInputError
from bounds.core.constant import Constant, Iterated
from bounds.core.values import Values

DIGITS = 30


def in_symbols(calculation: Calculation, expression: Expr, degree: int) -> Expr:
    """An expression of the calculation's claim, in the user's coordinates."""
    values, symbols = calculation.values, calculation.inputs.symbols
    scale = precise(values.scale)
    shift = {
        symbol: _reduced(calculation, value, values, {}) for symbol, value in calculation.claim.at.items()
    }
    found = _reduced(calculation, expression, calculation.shifted, shift)
    # Only now, since a symbol that stands for itself would otherwise be taken for the constant again.
    own = {
        each: _number(scale**each.definition.degree) * value
        for each, value in symbols.items()
        if value.has(each)
    }
    return found.xreplace(own) / _number(scale**degree)


def _reduced(calculation: Calculation, expression: Expr, values: Values, shift: dict[Constant, Expr]) -> Expr:
    symbols = calculation.inputs.symbols

    @cache
    def reduced(part: sympy.Basic) -> sympy.Basic:
        if part.is_Number:
            return part
        if isinstance(part, Expr | sympy.logic.boolalg.Boolean) and part.free_symbols == part.atoms(Constant):
            try:
                return _number(values[part])
            except MissingInputError:
                pass
        if isinstance(part, Constant):
            return shift[part] if part in shift else of_constant(part)
        if isinstance(part, sympy.Piecewise):
            cases = []
            for value, condition in part.args:  # a branch that is ruled out may have no value
                if (case := reduced(condition)) is not sympy.false:
                    cases.append((reduced(value), case))
                if case is sympy.true:
                    break
            return sympy.Piecewise(*cases)
        return part.func(*map(reduced, part.args)) if part.args else part

    def of_constant(constant: Constant) -> Expr:
        if constant in symbols and not symbols[constant].has(constant):
            return reduced(in_model_units(constant, symbols[constant], precise(values.scale)))
        formula = values.formula(constant)
        if isinstance(formula, Iterated):
            raise InputError(
                f"{constant} is iterated numerically, so its inputs cannot be symbols. Give arrays."
            )
        return constant if formula is None else reduced(formula)

    return reduced(expression)


def _number(value: Number | bool) -> sympy.Basic:
    if isinstance(value, bool):
        return sympy.true if value else sympy.false
    return (
        sympy.Integer(int(value)) if abs(value) < 1e15 and value == int(value) else sympy.Float(value, DIGITS)
    )
