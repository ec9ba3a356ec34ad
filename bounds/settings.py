"""The options that a user gives, read and checked against their declarations. This loads nothing heavy."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextvars import copy_context
from functools import wraps
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar

from algorithms.base import options
from algorithms.base.errors import InputError
from algorithms.base.options import group_of, listing_options
from algorithms.base.threads import allowed_jobs
from bounds.options import OPTIONS, SHORTHANDS, CalculatorOptions

P = ParamSpec("P")
R = TypeVar("R")


def flag_of(name: str) -> str:
    own = OPTIONS[name].flag if name in OPTIONS else None
    return own.partition("/")[0] if own else "--" + name.replace("_", "-")


def read(name: str, value: Any, reader: Callable[[Any], Any]) -> Any:
    """The value, or an error that names the option."""
    return options.read(flag_of(name), value, reader)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return f"Did you mean {difflib.get_close_matches(word, known, n=1, cutoff=0)[0]}?"


class Settings(SimpleNamespace):
    """Every option by name, read and checked. None leaves the choice to the problem, algorithm or paper."""

    def __init__(self, **given: Any) -> None:
        for name in given.keys() - OPTIONS.keys():
            hint = did_you_mean(name, OPTIONS)
            raise InputError(f"There is no option {name}. {hint} An algorithm's own go in `parameters`.")
        for name, option in OPTIONS.items():
            value = given.get(name)
            setattr(self, name, option.default if value is None else read(name, value, option.read))
        if self.blocks and (self.alpha_decay or self.beta_decay):
            raise InputError(
                "--blocks keeps the stepsizes constant within each block, so they cannot decay too."
            )

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None and (OPTIONS[name].default is None or value != OPTIONS[name].default)
        }

    def given_parameters(self) -> dict[str, Any]:
        """Those in `parameters`, and those that have an option of their own."""
        return with_shorthands(self.parameters, {name: getattr(self, name) for name in SHORTHANDS})


def with_shorthands(parameters: Mapping[str, Any] | None, shorthands: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in shorthands.items() if value is not None}
    if twice := given.keys() & (parameters or {}):
        raise InputError(f"{min(twice)} is given twice: by its own option, and as a parameter.")
    return given | dict(parameters or {})


_PROBLEM_PARAMETER = """Parameters
----------
problem : str, path, gymnasium environment or Problem
    Whatever `algorithms.load` takes.
"""


def command(function: Callable[P, R]) -> Callable[P, R]:
    """List a function's `**options` for `help`, and refuse any other.

    Another command's option may pass at its default, so that a result's `settings` can be given back.
    A docstring needs no parameters if `problem` is the only one.
    """
    if "Parameters\n" not in (about := inspect.getdoc(function) or ""):
        function.__doc__ = about.replace("Returns\n", f"{_PROBLEM_PARAMETER}\nReturns\n", 1)
    listing_options(function, defaults=group_of(function) is not CalculatorOptions)
    own = inspect.signature(function).parameters

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> R:
        from algorithms.base.linalg import one_thread  # it loads numpy

        others = {name: keywords.pop(name) for name in list(keywords) if name not in own}
        if chosen := Settings(**others).chosen():
            raise InputError(f"{function.__name__} does not use the option {min(chosen)}.")
        context = copy_context()
        context.run(allowed_jobs.set, Settings(jobs=keywords.get("jobs")).jobs or -1)
        return context.run(one_thread(function), *args, **keywords)

    return checked
