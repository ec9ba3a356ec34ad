"""A user's numpy function, run again with 100 digits, so that its rounding cannot pass for a violation.

Inputs are taken as their decimals are written. Whatever passes through float64, as the problem's matrices and
LAPACK's results do, is moved at random by far more than its rounding. An excess counts only if it stands far
above the spread that this causes.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from algorithms.base.numbers import mp
from algorithms.updates.linearisation import Transition

NOISE, REPEATS, ASSURANCE = 1e-12, 4, 1000
NEGLIGIBLE = 1e-60  # what is left of 100 digits after a violent cancellation
AS_WRITTEN = {"gamma", "features", "rewards", "r_max", "theta0", "w0", "phi", "reward"}

_decimal = np.frompyfunc(lambda number: mp.mpf(repr(float(number))), 1, 1)


class Precise(NDArrayOperatorsMixin):
    """An array of mpmath's numbers. What numpy cannot do on those is done in float64, with noise."""

    def __init__(self, entries: Any, noise: "Noise") -> None:
        self._entries, self._noise = np.asarray(entries, dtype=object), noise

    def _apply(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            result = function(*_unwrapped(arguments, object), **keywords)
        except (TypeError, AttributeError, ArithmeticError):
            return self._noise.lifted(function(*_unwrapped(arguments, float), **keywords))
        is_precise = np.size(result) and isinstance(np.ravel(result)[0], mp.mpf)
        return Precise(result, self._noise) if is_precise else result

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = (), **others: Any
    ) -> Any:
        return self._apply(getattr(ufunc, method), *inputs, **others)  # so `a += b` makes a new array

    def __array_function__(self, function: Callable[..., Any], _: Any, inputs: Any, keywords: Any) -> Any:
        return self._apply(function, *inputs, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not callable(getattr(self._entries, name)):
            return self._apply(getattr, self, name)
        return lambda *given, **keywords: self._apply(getattr(np.ndarray, name), self, *given, **keywords)

    def __getitem__(self, index: Any) -> "Precise":
        return Precise(self._entries[index], self._noise)

    def __len__(self) -> int:
        return len(self._entries)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._noise.moved(self._entries.astype(float)))

    def __float__(self) -> float:
        return self.__array__().item()


def _unwrapped(value: Any, kind: type) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_unwrapped(each, kind) for each in value)
    return value._entries.astype(kind) if isinstance(value, Precise) else value


class Noise:
    """Without `digits` it leaves numbers in float64, for a function that cannot run on any others."""

    def __init__(self, seed: int, digits: bool) -> None:
        self.random, self.digits = np.random.default_rng(seed), digits

    def moved(self, value: Any, least_size: float = 0) -> Any:
        size = max(least_size, np.abs(value).max(initial=0, where=np.isfinite(value)))
        return value + NOISE * size * self.random.uniform(-1, 1, np.shape(value))

    def lifted(self, value: Any, is_exact: bool = False, least_size: float = 0) -> Any:
        if isinstance(value, Transition):
            return Transition(*(self.part(value, name) for name in value._fields))
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(self.lifted, value))
        if not (isinstance(value, float | np.ndarray) and np.asarray(value).dtype == float):
            return value
        value = value if is_exact and self.digits else self.moved(value, least_size)
        return Precise(_decimal(value), self) if self.digits else value

    def part(self, owner: Any, name: str) -> Any:
        """A computed 0 may be what is left of larger terms, so it moves too. A ratio of 1 stays."""
        value = getattr(owner, name)
        if callable(value):
            return lambda *given: self.lifted(value(*given), least_size=1)
        is_whole = name in ("ratio", "rho_max", "phi_max") and not np.any(value % 1)
        return self.lifted(value, name in AS_WRITTEN or is_whole, least_size=1)


class _Problem:
    def __init__(self, view: Any, noise: Noise) -> None:
        self._view, self._noise = view, noise

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := self._noise.part(self._view, name))
        return value


def rechecked(
    function: Callable[..., Any], view: Any, arguments: Mapping[str, Any], left: float | None = None
) -> str | None:
    """In what arithmetic the left side still exceeds the right, or None. Without `left` it gives both."""
    try:
        sides, how = _repeats(function, view, arguments, digits=True), "with 100 digits"
    except Exception:  # of any kind, since it is the user's code that meets the unusual numbers
        sides, how = _repeats(function, view, arguments, digits=False), "with its inputs disturbed"
    if not all(sides):
        return None
    pairs = [each if left is None else (left, *each) for each in sides]
    gaps, size = [one - other for one, other in pairs], 1 + max(map(abs, pairs[0]))
    return how if min(gaps) > ASSURANCE * (max(gaps) - min(gaps)) + NEGLIGIBLE * size else None


@np.errstate(all="ignore")
def _repeats(
    function: Callable[..., Any], view: Any, arguments: Mapping[str, Any], digits: bool
) -> list[Any]:
    found = []
    for noise in (Noise(seed, digits) for seed in range(REPEATS)):
        lifted = {name: noise.lifted(each, is_exact=True) for name, each in arguments.items()}
        answer = function(_Problem(view, noise), **lifted)
        sides = () if answer is None else answer if isinstance(answer, tuple | list) else (answer,)
        # A side that comes back as a float has been rounded somewhere.
        numbers = (each._entries if isinstance(each, Precise) else noise.moved(each) for each in sides)
        found.append([mp.mpf(np.asarray(each).item()) for each in numbers])
    return found
