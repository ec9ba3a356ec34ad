"""Evaluation: from what is given and measured to the value of any expression in a paper's symbols.

Each expression is compiled once to a tree of closures over mpmath numbers, and each constant is computed
once. `subs` and `evalf` give the same values a thousand times more slowly.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from functools import cache, partial
from typing import Any

import numpy as np
import sympy
from mpmath.libmp import mpf_add, mpf_mul, round_nearest
from sympy import Expr
from sympy.core.relational import Relational

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, mp, plain, precise, text
from algorithms.base.progress import Reporter, unreported
from bounds.core import operations
from bounds.core.assumption import Assumption, Finding, MissingInputError, NotApplicableError
from bounds.core.constant import Absent, Constant, Formula, Iterated, dependencies
from bounds.core.editions import Edition
from bounds.core.functions import FloatSum, Special
from bounds.core.iteration import Iteration, vectorised
from bounds.core.notation import as_text

Compiled = Callable[["Values"], Number]


class Values:
    """`values[expression]` is the expression's value in one edition, in the model's coordinates.

    A measurement is made only when something needs it. What has no value raises `NotApplicableError`.
    """

    def __init__(
        self,
        edition: str,
        numbers: Mapping[Constant, Number],
        measurements: Mapping[Constant, Compiled] | None = None,
        scale: float = 1.0,
        progress: Reporter = unreported,
    ) -> None:
        self.edition = Edition(edition)
        self.scale, self._progress = scale, progress
        self._measurements = measurements or {}
        self._formulas: Mapping[Constant, Expr | None] = {}
        self._tangents: dict[Iterated, Any] | None = None
        self._start_from({constant: precise(number) for constant, number in numbers.items()})

    def _start_from(self, numbers: dict[Constant, Number]) -> None:
        self._numbers = numbers
        self._known = {_compiled(constant): number for constant, number in numbers.items()}
        self._parent: Values | None = None
        self._changed: frozenset[Constant] = frozenset()
        # For each set of changed symbols, the values that it leaves alone. Those who change it share them.
        self._unaffected: dict[frozenset[Constant], dict[Compiled, Number]] = {}

    def __getitem__(self, expression: sympy.Basic) -> Number:
        return _compiled(expression)(self)

    def given(self, changes: Mapping[Constant, Number]) -> "Values":
        """The same, with some symbols set to other numbers. What they do not affect is not recomputed."""
        numbers = {}
        for symbol, value in changes.items():
            self._require_own(symbol)
            try:
                numbers[symbol] = precise(value)
            except (TypeError, ValueError):
                raise InputError(f"{symbol} must be a number, not {value!r}.") from None
            symbol.require_in_domain(numbers[symbol])
        return self.moved(numbers)

    def moved(self, numbers: Mapping[Constant, Number]) -> "Values":
        """As `given`, for mpmath's numbers, which may be outside their domains."""
        changed = frozenset(numbers)
        while following := {
            symbol
            for symbol, formula in self._formulas.items()
            if symbol not in changed and formula is not None and changed & _influences(formula, self.edition)
        }:
            changed |= following
        is_sibling = self._parent is not None and self._changed == frozenset(numbers) == changed
        parent: Values = self._parent if is_sibling else self  # type: ignore[assignment]
        if changed not in parent._unaffected:
            parent._unaffected[changed] = {_compiled(each): size for each, size in parent._numbers.items()}
        child = object.__new__(Values)
        vars(child).update(vars(self), _parent=parent, _changed=changed, _unaffected={})
        child._numbers = {**self._numbers, **numbers}
        child._known = parent._unaffected[changed] | {_compiled(each): size for each, size in numbers.items()}
        return child

    def replacing(self, formulas: Mapping[Constant, Expr | None]) -> "Values":
        """The same, with other formulas for some symbols. One that is given None has no value."""
        other = copy(self)
        other._formulas = {**self._formulas, **formulas}
        other._start_from({each: size for each, size in self._numbers.items() if each not in formulas})
        return other

    def frozen(self, numbers: Mapping[Constant, Number]) -> "Values":
        """The same, with these numbers in place of every measurement."""
        other = copy(self)
        other._measurements = {each: partial(_always, size) for each, size in numbers.items()}
        other._start_from(self._numbers)
        return other

    def linearised(self) -> "Values":
        """The same, for tiny changes: each recursion is run once, and is then replaced by its tangent."""
        other = self.replacing({})
        other._tangents = {}
        return other

    def formula(self, constant: Constant) -> Formula | None:
        """What gives the constant its value here. None if that is a number or a measurement, or nothing."""
        if constant in self._numbers:
            return None
        return self._formulas[constant] if constant in self._formulas else constant.formula(self.edition)

    def has(self, constant: Constant) -> bool:
        """Whether it is given or measured."""
        is_measured = constant in self._measurements and constant not in self._formulas
        return is_measured or constant in self._numbers

    def for_user(self, expression: Expr, degree: int | None = None) -> Number:
        """The value in the user's coordinates, as an int or a float wherever one can hold it."""
        if degree is None:
            degree = expression.definition.degree
        value = self[expression] / precise(self.scale) ** degree
        return int(value) if expression.is_integer and abs(value) < 1e15 else plain(value)

    def decide(self, condition: sympy.Basic) -> bool | None:
        """None if it turns on an input that has no value."""
        try:
            return bool(self[condition])
        except MissingInputError:
            return None

    def failure(self, assumption: Assumption) -> Finding | None:
        """Its `check`, unless it holds. That spares putting the values into words."""
        with suppress(NotApplicableError):
            if self[assumption.condition]:
                return None
        return self.check(assumption)

    def check(self, assumption: Assumption) -> Finding:
        """Whether the assumption holds, with the values that decide it."""
        try:
            holds = bool(self[assumption.condition])
        except NotApplicableError as error:
            reason = str(error)[0].lower() + str(error)[1:]
            return Finding(assumption.statement, False, reason, "it cannot be computed")
        advice, values = "" if holds else assumption.advice, self._witness(assumption, holds)
        witness = f"{values}. {advice(self) if callable(advice) else advice}".rstrip()
        return Finding(assumption.statement, holds, witness, values)

    def _witness(self, assumption: Assumption, holds: bool) -> str:
        sides, digits = dict[Expr, Number](), 7
        for relation in sorted(assumption.condition.atoms(Relational), key=as_text):
            if self.decide(relation) is not None:
                left, right = (self.for_user(side, assumption.degree) for side in relation.args)
                pairs = zip(relation.args, (left, right), strict=True)
                sides |= {side: size for side, size in pairs if side.free_symbols}
                if not holds and left != right and text(left, 7) == text(right, 7):
                    digits = 16  # or a near miss would look like a tie
        # One block is no blocks at all, and needs no mention beside the rest.
        shown = {side: size for side, size in sides.items() if not _is_one_block(side, size)} or sides
        return ", ".join(f"{as_text(side)} = {text(size, digits)}" for side, size in shown.items())

    def _require_own(self, symbol: object) -> None:
        """A name, or a symbol of the same name from elsewhere, would be taken and then never read."""
        if not isinstance(symbol, Constant):
            raise InputError(
                f"{symbol!r} is not one of the paper's symbols. Import the symbol from the paper's folder, "
                "or look its name up in the paper's `sheet`."
            )
        paper = next(iter(self._numbers), symbol).definition.paper
        if symbol.definition.paper != paper:
            raise InputError(f"This {symbol} belongs to the sheet {symbol.definition.paper}, not to {paper}.")

    def _computed(self, constant: Constant) -> Number:
        formula = self.formula(constant) if self._formulas else constant.definition.formulas.get(self.edition)
        if isinstance(formula, Absent):
            raise NotApplicableError(formula.reason)
        for assumption in constant.definition.requires:
            is_needed = self.edition in assumption.editions and constant not in self._formulas
            if is_needed and self.decide(assumption.condition) is False:
                raise NotApplicableError(self.check(assumption))
        if isinstance(formula, Iterated):
            return self._iterated(formula)
        if formula is not None:
            return self[formula]
        if not self.has(constant):
            raise MissingInputError(f"No value is given for {constant}.")
        return precise(self._measurements[constant](self))

    def _iterated(self, formula: Iterated) -> Number:
        replaced = frozenset((*self._numbers, *self._formulas))
        iteration = Iteration(formula, self.edition, replaced, self.__getitem__, self._progress)
        if self._tangents is None:
            return precise(iteration.value())
        if formula not in self._tangents:
            self._tangents[formula] = iteration.tangent()
        return self._tangents[formula](iteration)

    def _is_measured(self, relation: Relational) -> bool:
        return not self._measurements.keys().isdisjoint(
            _influences(relation, self.edition) - self._numbers.keys()
        )


def _always(number: Number, _: Values) -> Number:
    return number


def _remembering(expression: sympy.Basic, evaluate: Compiled) -> Compiled:
    def remembered(values: Values) -> Number:
        value = values._known.get(remembered)
        if value is None:
            parent, changed = values._parent, values._changed
            if parent and changed.isdisjoint(influences(values.edition)):
                value = parent._unaffected[changed][remembered] = remembered(parent)
            else:
                value = evaluate(values)
            values._known[remembered] = value
        return value

    influences = cache(partial(_influences, expression))
    return remembered


@cache
def _compiled(expression: sympy.Basic) -> Compiled:
    if isinstance(expression, Constant):
        return _remembering(expression, lambda values: values._computed(expression))
    if isinstance(expression, sympy.Symbol):
        raise TypeError(f"{expression} is not one of the paper's symbols. Import it from the paper's folder.")
    if isinstance(expression, sympy.logic.boolalg.BooleanAtom):
        return lambda _: bool(expression)
    if expression.is_Number or expression.is_NumberSymbol:
        return partial(_always, mp.mpf(expression.evalf(mp.dps + 5)))
    # A sum or a product that changes with the step is cheaper to redo than to keep.
    is_cheap = (expression.is_Add or expression.is_Mul) and not _is_fixed(expression)
    return _evaluator(expression) if is_cheap else _remembering(expression, _evaluator(expression))


def _evaluator(expression: sympy.Basic) -> Compiled:
    if isinstance(expression, sympy.Piecewise):
        # Only the branch taken is evaluated: the others may have no value.
        branches = [(_compiled(condition), _compiled(value)) for value, condition in expression.args]
        return lambda values: next(value for condition, value in branches if condition(values))(values)
    if isinstance(expression, sympy.Sum):
        return partial(_total, expression)
    if isinstance(expression, sympy.And | sympy.Or):
        return partial(_connective, expression)
    if expression.is_Add or expression.is_Mul:
        folded, wrapped = _folded(expression), mp.make_mpf
        return lambda values: wrapped(folded(values))
    parts = [_compiled(argument) for argument in expression.args]
    if expression.is_Pow:
        base, power = parts
        # A stepsize that does not decay needs no step count.
        return lambda values: operations.power(base(values), y) if (y := power(values)) else mp.one
    if isinstance(expression, Relational):
        left, right = parts
        return lambda values: operations.compare(expression, left(values), right(values), values._is_measured)
    operation = expression.numeric if isinstance(expression, Special) else operations.of(expression)
    return lambda values: operation(*[part(values) for part in parts])


def _folded(expression: Expr) -> Callable[[Values], Any]:
    """A sum or a product. What does not change with the step is combined first, so a curve does that once."""
    fixed, moving = sympy.sift(expression.args, _is_fixed, binary=True)
    if moving and len(fixed) > 1:
        fixed = [expression.func(*fixed, evaluate=False)]
    first, *others = (_raw(each) for each in (*fixed, *moving))
    combine, bits = mpf_add if expression.is_Add else mpf_mul, mp.prec

    def folded(values: Values) -> Any:
        raw = first(values)
        for part in others:
            raw = combine(raw, part(values), bits, round_nearest)
        return raw

    return folded


def _raw(expression: Expr) -> Callable[[Values], Any]:
    """For mpmath's bare tuples, since wrapping each partial result costs as much as computing it."""
    if (expression.is_Add or expression.is_Mul) and not _is_fixed(expression):
        return _folded(expression)
    compiled = _compiled(expression)
    if expression.is_Number:
        raw = compiled(None)._mpf_  # type: ignore[arg-type]
        return lambda _: raw
    return lambda values: compiled(values)._mpf_


@cache
def _is_fixed(expression: sympy.Basic) -> bool:
    symbols = _influences(expression, Edition.CORRECTED)
    return not any(each.definition.role == "steps" or each.definition.local for each in symbols)


@cache
def _influences(expression: sympy.Basic, edition: Edition) -> frozenset[Constant]:
    symbols = expression.free_symbols
    for symbol in symbols:
        _compiled(symbol)  # refuses one that is not a paper's
    return frozenset(symbols).union(*(dependencies(each, edition) for each in symbols))


def _connective(expression: sympy.And | sympy.Or, values: Values) -> bool:
    """One part can decide it, even if another turns on an input that has no value."""
    deciding, parts = isinstance(expression, sympy.Or), [values.decide(each) for each in expression.args]
    if deciding in parts:
        return deciding
    return values[expression.args[parts.index(None)]] if None in parts else not deciding


def _total(expression: sympy.Sum, values: Values) -> Number:
    summand, (index, first, last) = expression.args
    indices = range(int(values[first]), int(values[last]) + 1)
    if isinstance(expression, FloatSum):
        function = vectorised((summand,), index)
        if function.is_in_range(values.__getitem__):
            [terms] = function.at(
                [float(values[each]) for each in function.parameters], np.array(indices, float)
            )
            return precise(terms.sum())
    return mp.fsum(values.moved({index: mp.mpf(each)})[summand] for each in indices)


def _is_one_block(side: Expr, size: Number) -> bool:
    return isinstance(side, Constant) and side.definition.role == "blocks" and size == 1
