"""The options, under the same words in Python and on the command line, and the commands that use each."""

import difflib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from algorithms.base.errors import InputError
from bounds.words import envelope, flag, one_of, read, real, step_count, whole

EDITIONS = ("printed", "corrected", "sharp")  # those of `Edition`, which --help cannot wait to import
OVERRIDES = ("gamma", "start", "terminal", "terminal_reward", "behaviour", "target", "features")

P = ParamSpec("P")
R = TypeVar("R")

ANALYSE = {"check", "constants", "bound", "audit", "plan"}
RUN = {"simulate", "exact"}
EVERY = ANALYSE | RUN | {"map", "certify", "compare"}
SIMULATE = {"check", "simulate", "map", "compare"}

# The options of which `compare` takes several values.
LISTS = (
    *("algorithm", "softmax", "regularisation", "alpha", "beta", "alpha_decay", "beta_decay", "blocks"),
    *("edition", "quantity"),
)


def _option(
    commands: set[str],
    reader: Callable[[Any], Any],
    explanation: str,
    metavar: str = "X",
    default: Any = None,
) -> Any:
    return field(
        default=default,
        metadata={"commands": commands, "read": reader, "help": explanation, "metavar": metavar},
    )


def _as_given(value: Any) -> Any:
    return value


def _name(value: Any) -> Any:
    """Python may give the object itself."""
    return value.lower() if isinstance(value, str) else value


_stepsize, _radius, _power = real(1e-300, 1e100), real(1e-100, 1e100), real(0, 10)


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the problem, the algorithm or the paper."""

    algorithm: Any = _option(
        EVERY, _name, "tdc, td, tdc-weighted, gtd2, tdrc, greedy-gq, or a plug-in's name.", "NAME", "tdc"
    )
    gamma: Any = _option(EVERY, _as_given, "Discount factor, in place of the problem's own.")
    start: Any = _option(EVERY, _as_given, "First state: a name, uniform, stationary, or JSON.", "START")
    terminal: Any = _option(
        EVERY, _as_given, "States that end an episode: a name, or a JSON list or mask.", "STATES"
    )
    terminal_reward: Any = _option(
        EVERY, _as_given, "How often a terminal state pays its own reward.", "once|forever|ignored"
    )
    behaviour: Any = _option(
        EVERY,
        _as_given,
        "Behaviour policy: uniform, or JSON: a table [s][a], an action for each state, or an object by "
        "state.",
        "POLICY",
    )
    target: Any = _option(
        EVERY, _as_given, "Target policy: behaviour, greedy:EPS, or JSON as for --behaviour.", "POLICY"
    )
    features: Any = _option(
        EVERY, _as_given, "Features: tabular, random:D, or JSON: a table, or an object by state.", "FEATURES"
    )
    softmax: float | None = _option(
        ANALYSE | SIMULATE, real(1e-100, 1e6), "Greedy-GQ's inverse temperature σ. Default: 1."
    )
    regularisation: float | None = _option(EVERY, real(0, 1e30), "TDRC's κ. Default: 1.")
    paper: Any = _option(
        ANALYSE | RUN | {"compare"},
        _name,
        "xu-zou-liang, wang-zou, bhandari-russo-singal, srikant-ying, or a plug-in's name. Default: the "
        "first for tdc, the second for greedy-gq, and otherwise the last.",
        "NAME",
    )
    edition: str | None = _option(
        ANALYSE | {"compare"},
        one_of(EDITIONS),
        "Which constants. Printed ones guarantee nothing. Default: corrected.",
        "|".join(EDITIONS),
    )
    theorem: str | None = _option(
        {"check", "bound", "plan"} | RUN,
        str,
        "One of the paper's: 1, 1-displays, 2, 3 or recursion for xu-zou-liang, 1 or recursion for wang-zou, "
        "and 3a, 3b or 3c for bhandari-russo-singal. Default: the one that suits the stepsizes.",
        "NAME",
    )
    quantity: str = _option(
        EVERY - {"constants", "audit"},
        str,
        "error, tracking, msve or mspbe. Greedy-GQ has no msve, and has gradient and pointwise-tracking.",
        "NAME",
        "error",
    )
    steps: int = _option(EVERY - {"plan"}, step_count, "Number of steps, such as 1e5 or 1e30.", "N", 100_000)
    alpha: float | None = _option(
        EVERY,
        _stepsize,
        "Stepsize of θ, or the first one. Default: 0.01; for Greedy-GQ T^(-2/3), or 1 if it decays.",
    )
    beta: float | None = _option(
        EVERY,
        _stepsize,
        "Stepsize of w, or the first one. Default: 0.1; for Greedy-GQ T^(-1/3), or 1 if it decays.",
    )
    alpha_decay: float = _option(
        EVERY - {"map", "certify"}, _power, "The power in α_t = alpha/(1+t)^power.", default=0.0
    )
    beta_decay: float = _option(
        EVERY - {"map", "certify"}, _power, "The power in β_t = beta/(1+t)^power.", default=0.0
    )
    blocks: int | None = _option(
        EVERY - {"map", "plan"},
        whole(1, 900),
        "Run in N blocks: each halves the stepsizes and is twice as long.",
        "N",
    )
    average_from: int | None = _option(
        EVERY - {"constants", "audit"},
        step_count,
        "Report the mean of the iterates from step N on.",
        "N",
    )
    error: float | None = _option(
        {"check", "bound", "plan"} | RUN,
        real(1e-200, 1e200),
        "The error to reach, for plan and for Theorem 3.",
        "EPS",
    )
    confidence: float | None = _option(
        {"plan"}, real(0.01, 0.999), "Ask that this share of the runs, not their mean, be below --error.", "P"
    )
    budget: float = _option(
        {"plan"}, real(0.1, 1e6), "Roughly the most seconds of one core for a search by simulation.", "S", 30
    )
    r_theta: float | None = _option(EVERY - {"map"}, _radius, "Radius of the ball for θ.", "R")
    r_w: float | None = _option(EVERY - {"map"}, _radius, "Radius of the ball for w.", "R")
    mixing: tuple[float, float] | None = _option(
        ANALYSE | RUN, envelope, "Use this mixing envelope, if it holds. Default: computed.", "M RHO"
    )
    projection: bool | None = _option(
        {"check", "simulate"},
        flag,
        "Simulate within the theorem's radii, or with no balls. By default `check` runs what the theorem is "
        "about, and `simulate` applies only the radii that you give.",
    )
    slack: float = _option(
        {"certify"}, real(1e-9, 1e9), "The share by which the bound may exceed the exact error.", default=0.1
    )
    runs: int = _option(SIMULATE, whole(1, 10**6), "Number of simulated runs.", "N", 64)
    seed: int = _option(
        SIMULATE | {"audit", "plan"}, whole(0, 2**63 - 1), "Seed of the simulation or the search.", "N", 0
    )
    jobs: int | None = _option(
        SIMULATE | {"plan"},
        whole(-4096, 4096),
        "Cores to simulate on, counted as joblib does. Default: all.",
        "N",
    )

    @classmethod
    def read(cls, **options: Any) -> "Settings":
        known = cls.__dataclass_fields__
        for name in options.keys() - known.keys():
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise InputError(f"There is no option {name}. Did you mean {nearest}?")
        given = {name: value for name, value in options.items() if value is not None}
        settings = cls(
            **{name: read(name, value, known[name].metadata["read"]) for name, value in given.items()}
        )
        if settings.blocks and (settings.alpha_decay or settings.beta_decay):
            raise InputError(
                "--blocks keeps the stepsizes constant within each block, so they cannot decay too."
            )
        return settings

    @classmethod
    def options_of(cls, command: str) -> list[str]:
        return [option.name for option in fields(cls) if command in option.metadata["commands"]]

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            option.name: value
            for option in fields(self)
            if (value := getattr(self, option.name)) is not None
            and (option.default is None or value != option.default)
        }


def checking_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse a misspelt option by name. Another command's may pass at its default, as in `settings`."""
    own = inspect.signature(function).parameters

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> R:
        others = {name: keywords.pop(name) for name in list(keywords) if name not in own}
        if chosen := Settings.read(**others).chosen():
            raise InputError(
                f"{function.__qualname__.partition('.')[0]} does not use the option {min(chosen)}."
            )
        return function(*args, **keywords)

    return checked
