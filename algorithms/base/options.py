"""Declaring an option once, for type checkers, `help`, the command line and the manual.

A function's options are a TypedDict whose items are `Annotated[type, Option(...)]`, and it takes them as
`**options: Unpack[ThatDict]`.
"""

import inspect
import math
import textwrap
from collections.abc import Callable, Collection
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any, TypeVar, get_args, get_type_hints

from algorithms.base.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """`read` turns what was given into the value, or raises ValueError with what it expected."""

    help: str
    read: Callable[[Any], Any] = lambda given: given
    metavar: str = "X"
    default: Any = None
    usual: str = ""  # the default in words, where it is not one value
    swept: bool = False  # whether `compare` takes a list of values
    flag: str | None = ""  # on the command line, if that is not its name; None if only Python has it
    repeats: bool = False  # whether the flag may be given several times

    def described(self, with_default: bool = True) -> str:
        default = self.usual or self.default
        return f"{self.help} Default: {default}." if with_default and default is not None else self.help


@cache
def declared(group: type) -> dict[str, Option]:
    """The options of a TypedDict, by name."""
    return {name: get_args(hint)[1] for name, hint in get_type_hints(group, include_extras=True).items()}


def group_of(function: Callable[..., Any]) -> type:
    """The TypedDict of a function's `**options`."""
    return get_args(inspect.signature(function).parameters["options"].annotation)[0]


def listing_options(function: F, defaults: bool = True) -> F:
    """Show each of the function's `**options` in its signature, and among its docstring's parameters."""
    signature, group = inspect.signature(function), group_of(function)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    hints, keywords, described = get_type_hints(group), [], []
    for name, option in declared(group).items():
        keywords.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option.default if defaults else None,
                annotation=hints[name],
            )
        )
        described += [name, textwrap.indent(textwrap.fill(option.described(defaults), 100), "    ")]
    function.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
    before, heading, after = (inspect.getdoc(function) or "").partition("Parameters\n----------\n")
    listed, _, rest = after.partition("\n\n")
    function.__doc__ = "\n".join([before + heading + listed, *described, "", rest])
    return function


def read(name: str, value: Any, reader: Callable[[Any], Any]) -> Any:
    try:
        return reader(value)
    except ValueError as expected:
        raise InputError(f"{name} must be {expected}, not {value!r}.") from None


def real(low: float, high: float) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        numerator, _, denominator = str(value).partition("/")
        try:
            number = float(numerator) / float(denominator or 1)
        except (ValueError, ZeroDivisionError):
            number = math.nan
        if not low <= number <= high:
            raise ValueError(f"a number from {low:g} to {high:g}")
        return number

    return read


def whole(low: int, high: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        try:
            number = Decimal(str(value))
            if low <= number <= high and number == int(number):
                return int(number)
        except InvalidOperation:
            pass
        raise ValueError(f"a whole number from {low} to {high:.3g}")

    return read


def one_of(choices: Collection[str]) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value).lower()

    return read
