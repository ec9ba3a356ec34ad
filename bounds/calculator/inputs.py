"""Each input's value: what a user sets, what is measured, a usual choice, or else its worst case.

A user may set numbers, arrays, symbols and expressions, by any name of a paper's constants.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from algorithms.base.errors import InputError, LimitError
from algorithms.base.numbers import Number, mp, precise, text
from bounds.analysis.paper import Paper
from bounds.calculator.names import constants_called, constants_of, nearest, spelling
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant, dependencies
from bounds.core.editions import Edition
from bounds.core.theorem import Theorem
from bounds.core.values import Values

MIXING_TIME, FEATURE_SCALE = "mixing_time", "feature_scale"
EXTRAS = {"mixingtime": MIXING_TIME, "tmix": MIXING_TIME, "featurescale": FEATURE_SCALE}
MAX_POINTS = 10**5
LARGEST_MAGNITUDE = 33_300  # in bits: 1e10000


def pairs_of(given: Any) -> list[tuple[Any, Any]]:
    """From a mapping, or from words such as "gamma=0.9"."""
    if isinstance(given, Mapping):
        return list(given.items())
    words = [given] if isinstance(given, str) else given or ()
    if not isinstance(words, Iterable):
        raise InputError(f"`set` must map names to values, and not be {given!r}.")
    for word in (words := list(words)):
        if not isinstance(word, str) or "=" not in word:
            raise InputError(f"--set takes NAME=VALUE, such as gamma=0.9, not {word!r}.")
    return [tuple(part.strip() for part in word.split("=", 1)) for word in words]


def is_known(name: Any, paper: Paper) -> bool:
    return bool(_extra(name, paper) or constants_called(name, paper))


@dataclass
class Inputs:
    """Each value is in the user's coordinates.

    `formulas` are in the paper's symbols alone. `symbols` holds whatever is left open, or has an open symbol
    in it. `mixing_time` is what ρ was found from, if it was.
    """

    numbers: dict[Constant, Number] = field(default_factory=dict)
    arrays: dict[Constant, Any] = field(default_factory=dict)
    formulas: dict[Constant, Expr] = field(default_factory=dict)
    symbols: dict[Constant, Expr] = field(default_factory=dict)
    mixing_time: Any = None
    feature_scale: float | None = None

    @classmethod
    def read(
        cls, pairs: Iterable[tuple[Any, Any]], paper: Paper, edition: Edition, wanted: Collection[Constant]
    ) -> "Inputs":
        """Where two constants share a name, it means the one that is `wanted`."""
        inputs = cls()
        for name, value in pairs:
            if (extra := _extra(name, paper)) == FEATURE_SCALE:
                inputs.feature_scale = float(_in_range(FEATURE_SCALE, number(name, value), 1e-100, 1e100))
                continue
            constant = paper.sheet.roles["rho"] if extra else _constant(name, paper, wanted)
            if constant in inputs.set:
                also = " The mixing time sets it too." if extra or inputs.mixing_time is not None else ""
                raise InputError(f"{constant} is set twice.{also * (constant.definition.role == 'rho')}")
            if extra:
                inputs.mixing_time = value = _parsed(name, value)
                value = _rate(value)
            inputs._take(constant, _parsed(name, value), paper, edition)
        _ = inputs.shape
        return inputs

    @property
    def set(self) -> list[Constant]:
        return [*self.numbers, *self.arrays, *self.formulas, *self.symbols]

    @property
    def shape(self) -> tuple[int, ...]:
        try:
            shape = np.broadcast_shapes(*(each.shape for each in self.arrays.values()))
        except ValueError:
            shapes = ", ".join(f"{name} is {each.shape}" for name, each in self.arrays.items())
            raise InputError(f"The arrays do not broadcast together: {shapes}.") from None
        if np.prod(shape, dtype=float) > MAX_POINTS:
            raise LimitError(f"The arrays may have at most {MAX_POINTS:,} points together.")
        return shape

    def points(self) -> list[dict[Constant, Number]]:
        """The arrays' values at each point in turn. Without arrays there is one point."""
        columns = [each.ravel() for each in np.broadcast_arrays(*self.arrays.values())]
        return [dict(zip(self.arrays, row, strict=True)) for row in zip(*columns, strict=True)] or [{}]

    def _take(self, constant: Constant, value: Any, paper: Paper, edition: Edition) -> None:
        if isinstance(value, Expr):
            value = _in_own_symbols(value, constant, paper, edition)
            is_open = value.has(constant) or value.free_symbols != value.atoms(Constant)
            (self.symbols if is_open else self.formulas)[constant] = value
            return
        for each in np.ravel(value):
            constant.require_in_domain(each)
        (self.arrays if isinstance(value, np.ndarray) else self.numbers)[constant] = value


def number(name: Any, value: Any) -> Number:
    """Text is read at full precision, and may be a fraction."""
    try:
        if isinstance(value, bool | np.bool_):
            raise TypeError
        if isinstance(value, sympy.Basic):
            value = value.evalf(mp.dps)
        if hasattr(value, "_mpf_") or isinstance(value, int):
            found = precise(value)
        else:
            above, bar, below = str(value).replace("−", "-").replace("∞", "inf").partition("/")
            if any(len(part.lower().partition("e")[2]) > 6 for part in (above, below)):
                raise ValueError
            found = mp.mpf(above.strip()) / mp.mpf(below.strip() if bar else 1)
        if mp.isnan(found) or (found and mp.isfinite(found) and abs(mp.mag(found)) > LARGEST_MAGNITUDE):
            raise ValueError
    except (TypeError, ValueError, ZeroDivisionError):
        raise InputError(
            f"{name} must be a number, such as 0.9, 2/3 or 1e30, of size 1e-10000 to 1e10000, not {value!r}."
        ) from None
    return found


def _parsed(name: Any, value: Any) -> Any:
    """A number, an array of numbers, or an expression that has symbols."""
    if isinstance(value, Expr) and value.free_symbols:
        return value
    if isinstance(value, str | sympy.Basic) or (array := np.asarray(value, dtype=object)).ndim == 0:
        return number(name, value)
    if not 0 < array.size <= MAX_POINTS:
        raise LimitError(f"An array for {name} must have from 1 to {MAX_POINTS:,} points.")
    return np.frompyfunc(lambda each: number(name, each), 1, 1)(array)


def _rate(mixing_time: Any) -> Any:
    """ρ, from 1/(1 − ρ)."""
    for each in () if isinstance(mixing_time, Expr) else np.ravel(mixing_time):
        _in_range(f"{MIXING_TIME}, which is 1/(1 − ρ),", each, 1, 1e80)
    return 1 - 1 / mixing_time


def _in_range(name: str, value: Number, low: float, high: float) -> Number:
    if not low < value <= high:
        raise InputError(f"{name} must be above {text(low)} and at most {text(high)}, not {text(value, 15)}.")
    return value


def _extra(name: Any, paper: Paper) -> str | None:
    extra = EXTRAS.get(spelling(name).lower()) if isinstance(name, str) else None
    return None if extra == MIXING_TIME and "rho" not in paper.sheet.roles else extra


def _constant(name: Any, paper: Paper, wanted: Collection[Constant]) -> Constant:
    found = constants_called(name, paper)
    if not found:
        hint = "It is another paper's." if isinstance(name, Constant) else nearest(name, constants_of(paper))
        raise InputError(f"Nothing in {paper.name} is called {name!r}. {hint}")
    used = [each for each in found if each in wanted]
    if len(used) > 1:
        raise InputError(f"{name} may be {' or '.join(each.name for each in used)}. Use one of those names.")
    return (used or found)[0]


def _in_own_symbols(expression: Expr, constant: Constant, paper: Paper, edition: Edition) -> Expr:
    """A plain symbol with the name of another constant is that constant. Its own stands for its formula."""
    by_name = {each.name: each for each in constants_of(paper)}
    for each in expression.atoms(Constant):
        _constant(each, paper, ())
    if expression.is_Symbol and expression.name == constant.name:
        return expression
    own = constant.formula(edition)
    by_name[constant.name] = own if isinstance(own, Expr) else None  # type: ignore[assignment]
    known = {each: by_name.get(each.name) for each in expression.free_symbols}
    return expression.xreplace({each: meant for each, meant in known.items() if meant is not None})


# From the numbers that are set, in the user's coordinates, to a problem's values on the run they describe.
Measure = Callable[[Mapping[Constant, Number]], Values]

# option: role
OF_THE_RUN = {name: name for name in ("steps", "alpha", "beta", "alpha_decay", "beta_decay", "blocks")}
OF_THE_RUN |= {"r_theta": "R_theta", "r_w": "R_w", "error": "goal"}
RUN_ROLES = {*OF_THE_RUN.values(), "span"}
# role: (the role of its radius, its multiple of that radius)
LENGTHS = {"norm_theta0": ("R_theta", 1), "norm_theta_star": ("R_theta", 1), "norm_e0": ("R_theta", 2)}
LENGTHS |= {"norm_w0": ("R_w", 1)}


@dataclass(frozen=True, eq=False)
class Filling:
    """`measure` is None without a problem. `point` holds the arrays' values, at one of their points."""

    subject: Constant | Theorem
    paper: Paper
    edition: Edition
    quantity: str
    inputs: Inputs
    measure: Measure | None = None
    point: Mapping[Constant, Number] = field(default_factory=dict)

    @cached_property
    def stated(self) -> Values:
        """What is set or measured, and nothing else."""
        inputs = self.inputs
        numbers = {**inputs.numbers, **self.point}
        values = (
            self.measure(numbers)
            if self.measure
            else Values(self.edition, {}, scale=inputs.feature_scale or 1)
        )
        scale = precise(values.scale)
        formulas = {each: in_model_units(each, formula, scale) for each, formula in inputs.formulas.items()}
        values = values.replacing({**formulas, **dict.fromkeys(inputs.symbols)})
        _refuse_circles(inputs.formulas, values)
        return values.moved({each: size * scale**each.definition.degree for each, size in numbers.items()})

    @cached_property
    def defaults(self) -> dict[Constant, Expr]:
        """The usual choices: constant stepsizes, or the theorem's own. One that it rules out is not made."""
        roles, given = self.paper.sheet.roles, self.inputs.set
        usual = {"alpha_decay": 0, "beta_decay": 0, "blocks": 1, "span": roles.get("steps")}
        usual |= {"m": 1} if self.inputs.mixing_time is not None else {}
        found = {roles[role]: sympy.S(value) for role, value in usual.items() if role in roles}
        found |= self.subject.prescribes if isinstance(self.subject, Theorem) else {}
        found = {
            each: value for each, value in found.items() if each not in given and not self.stated.has(each)
        }
        decays, ruled_out = {roles.get("alpha_decay"), roles.get("beta_decay")} & found.keys(), set()
        with_them = self.stated.replacing(found)
        for assumption in self._all_that_may_be_needed() if decays else ():
            named = decays & assumption.condition.free_symbols
            if named and fails(with_them, assumption) and not fails(self.stated, assumption):
                ruled_out |= named
        return {each: value for each, value in found.items() if each not in ruled_out}

    @cached_property
    def worst_cases(self) -> dict[Constant, Expr]:
        roles, given = self.paper.sheet.roles, self.inputs.set
        found: dict[Constant, Expr | None] = {
            roles[length]: multiple * roles[radius]
            for length, (radius, multiple) in LENGTHS.items()
            if length in roles and radius in roles
        }
        return {
            each: bound
            for each, bound in (found | self.paper.sheet.worst_cases).items()
            if bound is not None and each not in given and not self.stated.has(each)
        }

    @cached_property
    def values(self) -> Values:
        return self.stated.replacing(self.defaults | self.worst_cases)

    def _all_that_may_be_needed(self) -> set[Assumption]:
        subject = self.subject
        if isinstance(subject, Theorem):
            return set(subject.assumptions)
        return {
            each
            for one in {subject, *dependencies(subject, self.edition)}
            for each in one.definition.requires
        }


def in_model_units(constant: Constant, formula: Expr, scale: Number) -> Expr:
    """A formula that a user wrote is in the user's coordinates, on both sides."""
    if scale == 1:
        return formula
    factor = sympy.Float(scale, 100)
    inner = {each: each / factor**each.definition.degree for each in formula.atoms(Constant)}
    return formula.xreplace(inner) * factor**constant.definition.degree


def fails(values: Values, assumption: Assumption) -> bool:
    try:
        return values.edition in assumption.editions and values.decide(assumption.condition) is False
    except NotApplicableError:
        return True


def _refuse_circles(formulas: Mapping[Constant, Expr], values: Values) -> None:
    for constant, formula in formulas.items():
        reached = list(formula.free_symbols)
        for each in reached:
            named = getattr(values.formula(each), "free_symbols", ())
            reached += [part for part in (*named, *each.definition.measured_at) if part not in reached]
        if constant in reached:
            raise InputError(
                f"The expression for {constant} is circular: it is computed from {constant} itself."
            )
        if steps := [each.name for each in reached if each.definition.local]:
            raise InputError(
                f"The expression for {constant} cannot turn on {steps[0]}, which changes at each step."
            )
