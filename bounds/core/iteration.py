"""Running a sympy one-step map, in float64.

Whatever does not depend on the state is computed for a chunk of steps at once with numpy. That leaves a
few operations for the loop, about a microsecond a step.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import count

import numpy as np
import sympy
from sympy import Expr
from sympy.printing.pycode import PythonCodePrinter

from algorithms.base.arrays import Floats
from algorithms.base.numbers import Number, mp, precise
from algorithms.base.progress import Reporter
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant, Iterated, Recursion, dependencies, expand
from bounds.core.editions import Edition

Lookup = Callable[[Expr], Number]

MAX_STEPS = 10**7
QUICK_STEPS = 10**6  # about a second: as far as a recursion is run unasked
FIRST_CHUNK, CHUNK = 2**8, 2**15  # chunks double, so a short recursion runs little further than it must
NUDGE = 1e-6  # the relative change by which a step is differentiated


class Vectorised:
    """Expressions as one numpy function of an index."""

    def __init__(self, expressions: tuple[Expr, ...], index: Constant) -> None:
        symbols = set().union(*(expression.free_symbols for expression in expressions))
        self.parameters = sorted(symbols - {index}, key=str)
        self._function = sympy.lambdify(
            [index, *self.parameters], list(expressions), "numpy", cse=True, docstring_limit=0
        )

    def at(self, numbers: Sequence[float], indices: Floats) -> list[Floats]:
        with np.errstate(all="ignore"):  # numpy evaluates the branches that are not taken, too
            columns = self._function(indices, *map(np.float64, numbers))
        return [np.broadcast_to(each, indices.shape) for each in columns]

    def is_in_range(self, value_of: Lookup) -> bool:
        """Whether float64 holds the counts and the other parameters' squares, and tells each from 1."""
        sizes = [mp.sqrt(value_of(each)) if each.is_integer else value_of(each) for each in self.parameters]
        return all(
            not size or (abs(mp.mag(size)) < 500 and (float(size) != 1 or size == 1)) for size in sizes
        )


vectorised = cache(Vectorised)


class _ScalarPrinter(PythonCodePrinter):
    """Calls to `min` and `max` would be half of a step's time."""

    def __init__(self) -> None:
        super().__init__({"fully_qualified_modules": False})
        self._names = (f"_side{number}" for number in count())

    def _print_Min(self, expression: Expr) -> str:
        relation = "<" if isinstance(expression, sympy.Min) else ">"
        written, *others = map(self._print, expression.args)
        for other in others:
            left, right = next(self._names), next(self._names)
            written = f"({right} if ({right} := {other}) {relation} ({left} := {written}) else {left})"
        return written

    _print_Max = _print_Min


class _Map:
    """A recursion as a function of the state and some coefficients. `kept` constants are not written out."""

    def __init__(self, recursion: Recursion, edition: Edition, kept: frozenset[Constant]) -> None:
        states = list(recursion.start)
        coefficients: dict[Expr, sympy.Symbol] = {}

        def hoisted(part: Expr) -> Expr:
            if part.is_Number or part in states:
                return part
            if not part.has(*states):
                return coefficients.setdefault(part, sympy.Symbol(f"_{len(coefficients)}", real=True))
            if part.is_Add or part.is_Mul:
                free, bound = sympy.sift(part.args, lambda arg: not arg.has(*states), binary=True)
                return part.func(hoisted(part.func(*free)), *map(hoisted, bound))
            return part.func(*map(hoisted, part.args))

        written_out = (_varying(recursion, edition) - kept).__contains__
        self._maps = tuple(hoisted(expand(recursion.next[state], edition, written_out)) for state in states)
        self._arguments = [*states, *coefficients.values()]
        self.step = sympy.lambdify(self._arguments, self._maps, "math", _ScalarPrinter, docstring_limit=0)
        self.coefficients = Vectorised(tuple(coefficients), recursion.index)

    @cached_property
    def steps(self) -> Callable[..., tuple[Floats, ...]]:
        """Many steps at once, each from a state of its own."""
        return sympy.lambdify(self._arguments, self._maps, "numpy", docstring_limit=0)


_map = cache(_Map)


@cache
def _varying(recursion: Recursion, edition: Edition) -> frozenset[Constant]:
    named = {symbol for step in recursion.next.values() for symbol in step.free_symbols}
    reached = named.union(*(dependencies(each, edition) for each in named))
    return frozenset(each for each in reached if recursion.variables & dependencies(each, edition))


@lru_cache(maxsize=4)
def _path(step: _Map, start: tuple[float, ...], parameters: tuple[float, ...]) -> dict[int, Floats]:
    """The states computed so far, in chunks by their first step, so that a curve costs one run."""
    return {0: np.array([start])}


class Iteration:
    """A recursion with its numbers. A constant among `replaced` has one value at every step."""

    def __init__(
        self,
        iterated: Iterated,
        edition: Edition,
        replaced: frozenset[Constant],
        value_of: Lookup,
        report: Reporter,
    ) -> None:
        recursion, self.report = iterated.recursion, report
        if (steps := value_of(iterated.steps)) > MAX_STEPS:
            raise NotApplicableError(f"A recursion is iterated for at most {MAX_STEPS:,} steps.")
        self.steps, self.place = int(steps), list(recursion.start).index(iterated.state)
        self.map = _map(recursion, edition, replaced & _varying(recursion, edition))
        self.start = tuple(float(value_of(each)) for each in recursion.start.values())
        self.parameters = tuple(float(value_of(each)) for each in self.map.coefficients.parameters)

    def value(self) -> float:
        chunks = self._chunks()
        first = next(first for first in reversed(chunks) if first <= self.steps)
        return float(chunks[first][self.steps - first, self.place])

    def tangent(self) -> Callable[["Iteration"], Number]:
        """The value at nearby numbers, to first order. One pass backwards gives the slopes in all of them."""
        value, numbers, slopes = precise(self.value()), np.array(self.start + self.parameters), self._slopes()

        def at(other: Iteration) -> Number:
            if other.steps != self.steps or other.map is not self.map:
                return precise(other.value())
            moved = np.array(other.start + other.parameters) - numbers
            return value + precise(slopes @ np.divide(moved, numbers, out=moved, where=numbers != 0))

        return at

    def _chunks(self) -> dict[int, Floats]:
        path = _path(self.map, self.start, self.parameters)
        first, chunk = next(reversed(path.items()))
        if (done := first + len(chunk) - 1) < self.steps:
            with self.report("recursion") as progress:
                while done < self.steps:
                    progress(done, self.steps)
                    path[done + 1] = chunk = self._chunk(chunk[-1].tolist(), done)
                    done += len(chunk)
        return path

    def _chunk(self, state: Sequence[float], first: int) -> Floats:
        step, states, length = self.map.step, list[float](), min(max(first, FIRST_CHUNK), CHUNK)
        columns = self.map.coefficients.at(self.parameters, np.arange(first, first + length, dtype=float))
        for row in zip(*(column.tolist() for column in columns), strict=True):
            state = step(*state, *row)
            states += state
        return np.array(states).reshape(length, -1)

    def _slopes(self) -> Floats:
        """The value's derivative in the logarithm of each first state and of each parameter."""
        size = len(self.start)
        path = np.vstack(list(self._chunks().values())).T
        adjoint, slopes = np.eye(size)[self.place], np.zeros(len(self.parameters))
        for first in reversed(range(0, self.steps, CHUNK)):
            indices = np.arange(first, min(first + CHUNK, self.steps), dtype=float)
            states = path[:, first : first + len(indices)]
            responses = self._responses(states, indices)
            by_state = np.divide(
                responses[:size], states[:, None], out=responses[:size], where=states[:, None] != 0
            )
            products = _suffix_products(by_state.transpose(2, 0, 1))
            weights = np.vstack([products[1:] @ adjoint, adjoint])
            slopes += np.einsum("psn,ns->p", responses[size:], weights)
            adjoint = products[0] @ adjoint
        return np.concatenate([adjoint * self.start, slopes])

    def _responses(self, states: Floats, indices: Floats) -> Floats:
        """[state or parameter, next state, step]: each step's derivative in the logarithm of each number."""
        size, columns = len(states), self.map.coefficients.at(self.parameters, indices)

        def stepped(place: int, factor: float) -> Floats:
            numbers = [*states, *self.parameters]
            numbers[place] = numbers[place] * factor
            is_same = place < size or not numbers[place]
            moved = columns if is_same else self.map.coefficients.at(numbers[size:], indices)
            return np.array(np.broadcast_arrays(indices, *self.map.steps(*numbers[:size], *moved))[1:])

        nudged = np.array([stepped(each, 1 + NUDGE) for each in range(size + len(self.parameters))])
        return (nudged - stepped(0, 1)) / NUDGE


def _suffix_products(matrices: Floats) -> Floats:
    """M_i·M_(i+1)·…·M_last for each i, by doubling."""
    products, reach = matrices.copy(), 1
    while reach < len(products):
        products[:-reach] = products[:-reach] @ products[reach:]
        reach *= 2
    return products
