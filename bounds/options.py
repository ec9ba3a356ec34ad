"""Every option, once. The keywords, the flags, their help, the manual's table and `settings` come from here.

To add one, declare it in a group, and read it from `study.settings`. This module loads nothing heavy.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeAlias, TypedDict

from algorithms.base.options import Option, declared, one_of, real, whole

Numeric: TypeAlias = float | str | None  # text such as "2/3" or "1e30" will do
Swept: TypeAlias = Numeric | Sequence[Numeric]  # `compare` takes several
Words: TypeAlias = str | Sequence[str] | None

MAX_STEPS = 10**300
EDITIONS = ("printed", "corrected", "sharp")  # those of `Edition`, which --help cannot wait to import
SCHEDULES = ("constant", "blocks", "decay", "averaged")

step_count = whole(0, MAX_STEPS)
_stepsize, _radius, _power = real(1e-300, 1e100), real(1e-100, 1e100), real(0, 10)


def _name(given: Any) -> Any:
    """Python may give the object itself."""
    return given.lower() if isinstance(given, str) else given


def _flag(given: Any) -> bool:
    if given not in (True, False):
        raise ValueError("True or False")
    return bool(given)


def _envelope(given: Any) -> tuple[float, float]:
    try:
        m, rho = given
        return real(1e-100, 1e100)(m), real(1e-300, math.nextafter(1, 0))(rho)
    except (TypeError, ValueError):
        raise ValueError("two numbers, m > 0 and 0 < rho < 1") from None


def _assignments(given: Any) -> dict[str, Any] | None:
    if isinstance(given, Mapping):
        return dict(given) or None
    pairs = [str(each).partition("=") for each in (given if isinstance(given, list | tuple) else [given])]
    found = {name.strip(): value for name, _, value in pairs if value}
    if len(found) < len(pairs):
        raise ValueError("NAME=VALUE, once for each name")
    return found or None


def split(given: Any) -> list[Any]:
    """The values of an option that takes a list, or text with commas."""
    if isinstance(given, str):
        return [word.strip() for word in given.split(",")]
    return list(given) if isinstance(given, Iterable) else [given]


def _schedules(given: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(one_of(SCHEDULES), split(given) or [None])))


class ProblemOptions(TypedDict, total=False):
    """Each takes the place of the problem's own value, in the words of the problem file."""

    gamma: Annotated[Numeric, Option("The discount factor. A table or a log needs it.")]
    start: Annotated[Any, Option("The first state: a name, uniform, stationary, or a law.", metavar="START")]
    terminal: Annotated[
        Any, Option("The states that end an episode: a name, a list or a mask.", metavar="STATES")
    ]
    terminal_reward: Annotated[
        str | None, Option("How often a terminal state pays its own reward.", metavar="once|forever|ignored")
    ]
    behaviour: Annotated[
        Any,
        Option(
            "The behaviour policy: uniform, a table [s][a], an action for each state, or an object by state.",
            metavar="POLICY",
        ),
    ]
    target: Annotated[
        Any, Option("The target policy: behaviour, greedy:EPS, or as for the behaviour.", metavar="POLICY")
    ]
    features: Annotated[
        Any, Option("The features: tabular, random:D, a table, or an object by state.", metavar="FEATURES")
    ]


class _Parameters(TypedDict, total=False):
    """Each is short for the parameter of its name, which the algorithm declares and checks."""

    softmax: Annotated[
        Swept, Option("Greedy-GQ's inverse temperature σ.", real(0, 1e300), usual="1", swept=True)
    ]
    regularisation: Annotated[Swept, Option("TDRC's κ.", real(0, 1e300), usual="1", swept=True)]


class _Algorithm(TypedDict, total=False):
    algorithm: Annotated[
        Any,
        Option(
            "tdc, td, tdc-weighted, gtd2, tdrc, greedy-gq, or your own.", _name, "NAME", "tdc", swept=True
        ),
    ]


class _Model(_Algorithm, ProblemOptions, _Parameters, total=False):
    parameters: Annotated[
        Mapping[str, Swept] | None,
        Option(
            "Values for the parameters that the algorithm declares.",
            _assignments,
            "NAME=VALUE",
            swept=True,
            flag="--parameter",
            repeats=True,
        ),
    ]


class _Draws(TypedDict, total=False):
    sampling: Annotated[
        Words,
        Option(
            "One trajectory, or independent transitions from the stationary law.",
            one_of(("markov", "iid")),
            "markov|iid",
            usual="markov, or the only one that the chosen theorem covers",
            swept=True,
        ),
    ]


class _Steps(TypedDict, total=False):
    steps: Annotated[Numeric, Option("The number of steps, such as 1e5 or 1e30.", step_count, "N", 100_000)]


class _Stepsizes(TypedDict, total=False):
    alpha: Annotated[
        Swept,
        Option(
            "The stepsize of θ, or its first one.",
            _stepsize,
            usual="0.01; for Greedy-GQ T^(-2/3), or 1 if it decays",
            swept=True,
        ),
    ]
    beta: Annotated[
        Swept,
        Option(
            "The stepsize of w, or its first one.",
            _stepsize,
            usual="0.1; for Greedy-GQ T^(-1/3), or 1 if it decays",
            swept=True,
        ),
    ]


class _Schedule(TypedDict, total=False):
    schedule: Annotated[
        Any, Option("A Polynomial or a Blockwise, in place of the options that set the stepsizes.", flag=None)
    ]


class _Decay(TypedDict, total=False):
    alpha_decay: Annotated[
        Swept, Option("The power in α_t = alpha/(1+t)^power.", _power, default=0.0, swept=True)
    ]
    beta_decay: Annotated[
        Swept, Option("The power in β_t = beta/(1+t)^power.", _power, default=0.0, swept=True)
    ]


class _Offset(TypedDict, total=False):
    offset: Annotated[
        Swept,
        Option(
            "Delay the decay: α_t = alpha/(1+t/N)^power, and β likewise.",
            real(1e-6, 1e30),
            "N",
            1.0,
            swept=True,
        ),
    ]


class _Blocks(TypedDict, total=False):
    blocks: Annotated[
        Swept,
        Option(
            "Run in N blocks. Each halves the stepsizes and is twice as long.", whole(1, 900), "N", swept=True
        ),
    ]


class _Radii(TypedDict, total=False):
    r_theta: Annotated[Numeric, Option("The radius of the ball for θ.", _radius, "R")]
    r_w: Annotated[Numeric, Option("The radius of the ball for w.", _radius, "R")]


class _Run(_Model, _Steps, _Stepsizes, _Decay, _Blocks, _Radii, total=False): ...


class _Quantity(TypedDict, total=False):
    quantity: Annotated[
        Words,
        Option(
            "error, tracking, msve, mspbe or weighted-error. Greedy-GQ has error, tracking, mspbe, gradient "
            "and pointwise-tracking.",
            str,
            "NAME",
            "error",
            swept=True,
        ),
    ]


class _Reading(_Quantity, total=False):
    average_from: Annotated[
        Numeric, Option("Report the mean of the iterates from step N on.", step_count, "N")
    ]


class _Paper(TypedDict, total=False):
    paper: Annotated[
        Any,
        Option(
            "xu-zou-liang, wang-zou, bhandari-russo-singal, srikant-ying, or your own.",
            _name,
            "NAME",
            usual="the first for tdc, the second for greedy-gq, and otherwise the last",
        ),
    ]
    edition: Annotated[
        Words,
        Option(
            "Which constants to use. Printed ones guarantee nothing.",
            one_of(EDITIONS),
            "|".join(EDITIONS),
            usual="corrected",
            swept=True,
        ),
    ]


class _Analysis(_Paper, total=False):
    mixing: Annotated[
        tuple[float, float] | None,
        Option("A mixing envelope, which is refused unless it holds.", _envelope, "M RHO", usual="computed"),
    ]


class _Goal(TypedDict, total=False):
    error: Annotated[
        Numeric, Option("The error to reach, for plan and Theorem 3.", real(1e-200, 1e200), "EPS")
    ]


class _Theorem(_Analysis, _Goal, total=False):
    theorem: Annotated[
        str | None,
        Option(
            "1, 1-displays, 2, 3 or recursion for xu-zou-liang, 1 or recursion for wang-zou, and 2a to "
            "3c for bhandari-russo-singal.",
            str,
            "NAME",
            usual="the one that suits the stepsizes",
        ),
    ]


class _Seed(TypedDict, total=False):
    seed: Annotated[Numeric, Option("The seed of the simulation or the search.", whole(0, 2**63 - 1), "N", 0)]


class _Search(_Seed, total=False):
    jobs: Annotated[
        Numeric, Option("The cores to use, counted as joblib does.", whole(-4096, 4096), "N", usual="all")
    ]


class _Sampling(_Search, total=False):
    runs: Annotated[Numeric, Option("The number of simulated runs.", whole(1, 10**6), "N", 64)]


class _Confidence(TypedDict, total=False):
    confidence: Annotated[
        Numeric,
        Option(
            "That of the statistical bounds. For plan, the share of the runs that must reach the error.",
            real(0.01, 0.999),
            "P",
            usual="0.95; for plan, their mean",
        ),
    ]


class _OfATheorem(_Run, _Draws, _Offset, _Schedule, _Reading, _Theorem, total=False): ...


# What each command takes. `check` takes what `simulate` does.


class ConstantsOptions(_Run, _Schedule, _Analysis, total=False): ...


class AuditOptions(ConstantsOptions, _Seed, total=False): ...


class BoundOptions(_OfATheorem, total=False): ...


class ExactOptions(_OfATheorem, total=False): ...


class SimulateOptions(_OfATheorem, _Sampling, _Confidence, total=False):
    share: Annotated[
        Numeric,
        Option("The share of the runs that a statistical bound covers.", real(0.01, 0.9999), "P", 0.95),
    ]
    projection: Annotated[
        bool | None,
        Option(
            "Simulate within the theorem's radii, or with no balls.",
            _flag,
            usual="check runs what the theorem is about, and simulate applies only the radii that you give",
            flag="--projection/--no-projection",
        ),
    ]


class CertifyOptions(_OfATheorem, total=False):
    slack: Annotated[
        Numeric,
        Option("The share by which the bound may exceed the exact error.", real(1e-9, 1e9), default=0.1),
    ]
    rigorous: Annotated[
        bool | None,
        Option(
            "Check the certificate and enclose the exact error in ball arithmetic. It needs python-flint.",
            _flag,
            default=False,
            usual="off",
            flag="--rigorous/--no-rigorous",
        ),
    ]


class PlanOptions(
    _Model,
    _Draws,
    _Stepsizes,
    _Decay,
    _Offset,
    _Schedule,
    _Radii,
    _Reading,
    _Theorem,
    _Search,
    _Confidence,
    total=False,
):
    schedules: Annotated[
        Words,
        Option(
            "Which of constant, blocks, decay and averaged to rank.",
            _schedules,
            "LIST",
            usual="all four, or the one that the stepsize options fix",
        ),
    ]
    budget: Annotated[
        Numeric, Option("Roughly the most seconds of one core for the searches.", real(0.1, 1e6), "S", 30)
    ]


class MapOptions(_Model, _Draws, _Steps, _Stepsizes, _Schedule, _Reading, _Sampling, total=False): ...


class CompareOptions(_Run, _Draws, _Offset, _Schedule, _Paper, _Reading, _Sampling, total=False): ...


class CalculatorOptions(_Run, _Quantity, _Analysis, _Goal, total=False):
    """Here an option that is left out has no default: the calculator asks for it, or measures it."""


class RefutingOptions(TypedDict, total=False):
    """These are about many problems, so a `Study` has none of them."""

    problems: Annotated[
        Any,
        Option(
            "Try only this problem. Repeat it for each.",
            lambda given: [given] if isinstance(given, str) else split(given) or one_of(["a list"])(given),
            "PROBLEM",
            flag="--problem",
            repeats=True,
        ),
    ]
    tries: Annotated[
        Numeric,
        Option(
            "The number of draws.", whole(1, 10**7), "N", usual="1000; 600 for a paper; 50 for each --problem"
        ),
    ]
    longest_feature: Annotated[Numeric, Option("The most that ‖φ‖ may be.", real(1e-3, 1e3), usual="1")]
    continuing: Annotated[
        bool | None,
        Option("Draw only problems with no episodes.", _flag, flag="--continuing/--no-continuing"),
    ]
    lemma: Annotated[str | None, Option("Try only the paper's lemma on this constant.", str, "NAME")]


class RefuteOptions(
    RefutingOptions,
    _Algorithm,
    _Parameters,
    _Draws,
    _Steps,
    _Stepsizes,
    _Reading,
    _Paper,
    _Search,
    total=False,
):
    gamma: Annotated[Numeric, Option("Keep to this discount factor.")]
    target: Annotated[Any, Option("behaviour keeps the problems on-policy.", metavar="POLICY")]
    theorem: Annotated[str | None, Option("Try only this theorem of the paper.", str, "NAME")]
    parameters: Annotated[Mapping[str, Numeric] | None, declared(_Model)["parameters"]]


class StudyOptions(
    SimulateOptions,
    CertifyOptions,
    PlanOptions,
    ExactOptions,
    BoundOptions,
    AuditOptions,
    MapOptions,
    CompareOptions,
    CalculatorOptions,
    total=False,
): ...


OPTIONS = declared(StudyOptions)
SHORTHANDS = tuple(declared(_Parameters))
TAKEN_BY: dict[str, dict[str, Option]] = {
    "check": declared(SimulateOptions),
    "certify": declared(CertifyOptions),
    "constants": declared(ConstantsOptions),
    "bound": declared(BoundOptions),
    "simulate": declared(SimulateOptions),
    "exact": declared(ExactOptions),
    "audit": declared(AuditOptions),
    "plan": declared(PlanOptions),
    "map": declared(MapOptions),
    "compare": declared(CompareOptions),
    "refute": declared(RefuteOptions),
    "evaluate": declared(CalculatorOptions),
    "sensitivity": declared(CalculatorOptions),
}
