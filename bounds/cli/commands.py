"""The table of commands, in the order of the help. Their options are those of `TAKEN_BY`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from click import Argument, Option, Parameter

from algorithms.base.options import Option as Declared
from bounds.options import OPTIONS

PROBLEM = (
    "PROBLEM is a catalogue name (see `tdbounds problems`), a .toml, .json or .npz file, a .csv or .tsv "
    "table or log, or gym:ENV_ID. In an option, a list, a table or an object is written as JSON."
)


class Command(NamedTuple):
    """`own` are its arguments and the flags that no other command has, and `files` what it can write.

    It calls the function of `bounds` with its name, unless `function` names another.
    """

    name: str
    help: str
    own: Sequence[Parameter] = (Argument(["problem"]),)
    files: Sequence[str] = ("plot",)
    function: str = ""
    has_latex: bool = False
    sweeps: bool = False
    has_defaults: bool = True
    options: Mapping[str, Declared] = {}  # for a function that lists its keywords itself
    helps: Mapping[str, str] = {}  # where an option means something else here


def _on_a_sheet(name: str, help: str, *own: Parameter, only: Sequence[str] = ()) -> Command:
    """A command of the calculator, which takes a paper's formula by name."""
    inputs = [
        Argument(["name"]),
        Option(
            ["--set"],
            metavar="NAME=VALUE",
            multiple=True,
            help="A value for an input or, as a what-if, for a constant. Repeat it for each. mixing_time "
            "stands for 1/(1 − ρ).",
        ),
        Option(["--problem"], metavar="PROBLEM", help="Measure on this problem whatever is not set."),
    ]
    helps = {
        "algorithm": "Look in this algorithm's default paper, and measure the problem for it.",
        "paper": "Look only in this paper. Default: the one that has the name and knows the inputs.",
        "edition": OPTIONS["edition"].described(),
        "quantity": "Which of a theorem's bounds, such as tracking. Default: error.",
        "gamma": "The same as --set gamma=X, but a problem is measured with it.",
        "mixing": "Use this mixing envelope. On a problem it must hold.",
    }
    taken = {each: OPTIONS[each] for each in only}
    return Command(
        name, help, [*inputs, *own], has_latex=True, has_defaults=False, options=taken, helps=helps
    )


COMMANDS = [
    Command(
        "check",
        "What is proved, beside a simulation. The default problem is random-walk.",
        [
            Argument(["problem"], default="random-walk"),
            Option(
                ["--details"], is_flag=True, help="Also show every edition, the terms, and who proved what."
            ),
        ],
        files=("plot", "html"),
    ),
    Command(
        "certify",
        "A proved bound close to the true error. It is for a projected linear algorithm.",
        files=("plot", "save"),
    ),
    Command("constants", "Every constant of a paper.", has_latex=True),
    Command("bound", "A theorem's bound at a step count, term by term."),
    Command("simulate", "The error curve, with standard errors."),
    Command("exact", "The exact error of a linear algorithm, with no projection."),
    Command(
        "audit",
        "Each lemma's claim beside what the problem attains.",
        [
            Argument(["problem"]),
            Option(
                ["--set"], metavar="NAME=VALUE", multiple=True, help="Test this value of a constant instead."
            ),
        ],
    ),
    Command(
        "refute",
        "A small problem on which your lemma or theorem fails, or a paper's.\n\n"
        "Give your function as FILE.py:FUNCTION, or a paper with --paper.",
        [Argument(["claim"], metavar="[FILE.py:FUNCTION]", required=False)],
        files=("counterexample",),
        has_defaults=False,
        helps={
            name: f"{OPTIONS[name].help} It is varied unless it is given."
            for name in ("alpha", "beta", "steps", "average_from")
        },
    ),
    Command(
        "plan",
        "The runs that reach --error EPS soonest. What each theorem asks for is shown too.",
        helps={"algorithm": f"{OPTIONS['algorithm'].described()} Several, with commas, are ranked together."},
    ),
    Command(
        "map", "The error over a grid of constant stepsizes. Draw it with --plot.", function="stepsize_map"
    ),
    Command(
        "errata",
        "The papers' errors, each with its counterexample run. KEY chooses one.",
        [Argument(["key"], required=False)],
        files=(),
        options={each: OPTIONS[each] for each in ("algorithm", "paper")},
        helps={"algorithm": "Only this algorithm's default paper.", "paper": "Only this paper."},
    ),
    Command("problems", "The catalogue.", own=(), files=()),
    Command(
        "compare",
        'One table and one figure of many runs, by every method.\n\nAn option that is marked ",..." takes a '
        "list, such as --alpha 0.1,0.01. Every combination is run, and all runs of a problem see the same "
        "transitions.",
        [Argument(["problems"], metavar="PROBLEM...", nargs=-1, required=True)],
        files=("plot", "csv"),
        has_latex=True,
        sweeps=True,
    ),
    _on_a_sheet(
        "evaluate",
        "A constant or a theorem from named inputs. It needs no problem.\n\n"
        "Give NAME alone to see which inputs it needs. For example:\n\n\b\n"
        "  tdbounds evaluate K_g1 --set gamma=0.9 --set rho_max=2 --set R_w=10\n"
        "  tdbounds evaluate theorem2 --problem two-state --set K_f1=20",
    ),
    _on_a_sheet(
        "sensitivity",
        "What drives a constant or a theorem, and how it scales.\n\n"
        "It takes the inputs that `evaluate` does. For example:\n\n\b\n"
        "  tdbounds sensitivity C5 --problem two-state --plot drivers.png",
    ),
    _on_a_sheet(
        "explain",
        "A constant, theorem or lemma: its formula, source and inputs.\n\n"
        "NAME is a constant, such as K_f1 or τ_β; a theorem, such as theorem2; or a number in a paper, such "
        'as "Lemma 19" or "(70)". --plot draws its derivation.',
        Option(["--tree"], is_flag=True, help="Print the whole derivation, with any values that are known."),
        only=("algorithm", "paper", "edition", "quantity"),
    ),
]
