"""A sheet holds what one paper defines: its constants, in sections, and the lemmas that it states."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sympy import Expr
from sympy.core.alphabets import greeks

from algorithms.base.errors import InputError
from algorithms.base.numbers import Range
from bounds.core.assumption import Assumption
from bounds.core.constant import Constant, Definition, Formula
from bounds.core.editions import Edition, Origin

SIGNS = {
    "positive": Range(0, math.inf, "()"),
    "nonnegative": Range(0, math.inf, "[)"),
    "negative": Range(-math.inf, 0, "()"),
    "real": Range(-math.inf, math.inf, "()"),
}


class Role(NamedTuple):
    """An input that many papers have, under letters of their own. A symbol with a role needs no measurement.

    `details` are keywords of `Section.given`. The letter and the meaning are for `standard`.
    """

    latex: str
    meaning: str
    details: dict[str, Any]


_DECAY = {"domain": Range(0, 10)}
_STEPSIZE, _LENGTH, _COUNT = {"sign": "positive", "degree": 2}, {"degree": 1}, {"integer": True}
_RADIUS = _LENGTH | {"is_bound": True}  # a bound for one ball does not cover a smaller one

ROLES = {
    "steps": Role("T", "Number of steps.", _COUNT),
    "alpha": Role(r"\alpha", "Stepsize of θ, or the first one.", _STEPSIZE),
    "beta": Role(r"\beta", "Stepsize of w, or the first one.", _STEPSIZE),
    "alpha_decay": Role(r"\eta_\alpha", "Decay of θ's stepsize: α_t = α/(1+t)^η_α.", _DECAY),
    "beta_decay": Role(r"\eta_\beta", "Decay of w's stepsize: β_t = β/(1+t)^η_β.", _DECAY),
    "offset": Role("t_0", "Offset of the decay: α_t = α/(1 + t/t_0)^η_α.", {"sign": "positive"}),
    "average_from": Role("k", "First step whose iterate is in the average.", _COUNT),
    "blocks": Role("N", "Number of blocks that halve the stepsizes.", _COUNT),
    "span": Role("t_N", "Number of steps that those blocks fill.", _COUNT),
    "R_theta": Role(r"R_\theta", "Radius of the ball that θ is projected on.", _RADIUS),
    "R_w": Role("R_w", "Radius of the ball that w is projected on.", _RADIUS),
    "goal": Role(r"\epsilon", "The error to reach.", {"sign": "positive", "degree": 2}),
    "gamma": Role(r"\gamma", "Discount factor.", {"domain": Range(0, 1)}),
    "r_max": Role(r"r_{\max}", "Largest absolute reward of any transition.", {}),
    "phi_max": Role(r"\phi_{\max}", "Length of the longest feature vector.", {"sign": "positive"}),
    "lambda": Role(
        r"\lambda", "Smallest eigenvalue of E[φφᵀ].", {"sign": "positive", "domain": Range(0, 1, "(]")}
    ),
    "m": Role(
        "m", "Mixing factor: the chain is within m·ρ^t of its law after t steps.", {"sign": "positive"}
    ),
    "rho": Role(r"\rho", "Mixing rate.", {"sign": "positive", "domain": Range(0, 1, "()")}),
    "norm_theta0": Role(r"\|\theta_0\|", "Length of the first θ.", _LENGTH),
    "norm_w0": Role(r"\|w_0\|", "Length of the first w.", _LENGTH),
    "norm_z0": Role(r"\|z_0\|", "First tracking error, z = w − w*(θ).", _LENGTH),
    "norm_theta_star": Role(r"\|\theta^*\|", "Length of θ* = −A⁻¹b.", _LENGTH),
    "norm_e0": Role(r"\|\theta_0 - \theta^*\|", "Distance from the first θ to θ*.", _LENGTH),
}


def _role(name: str) -> Role:
    if name not in ROLES:
        raise InputError(f"There is no standard symbol {name}. They are {', '.join(ROLES)}.")
    return ROLES[name]


_LIST = r"{0}(?:(?:, | and | to ){0})*"
_KINDS = (
    ("Lemma {}", r"Lemmas? (" + _LIST.format(r"\d+") + ")"),
    ("({})", "(" + _LIST.format(r"\(\d+\)") + ")"),
)


@dataclass(frozen=True)
class Part:
    """One inequality. `left` is LaTeX, and `right` is an expression, or the constant that holds one.

    `when` says in words where it holds, and `display` is its own number. An order has unknown factors.
    """

    left: str
    right: Expr
    when: str = ""
    display: str = ""
    is_order: bool = False


@dataclass(frozen=True, eq=False)
class Passage:
    """What a paper states under one number, such as "Lemma 19" or "(106)". `proof` cites its displays.

    Unless others are given, it `defines` the constants that are its right sides, if they have letters.
    """

    name: str
    meaning: str
    parts: Sequence[Part]
    defines: Sequence[Constant] = ()
    proof: str = ""

    def __post_init__(self) -> None:
        sides = (part.right for part in self.parts if isinstance(part.right, Constant))
        lettered = [each for each in sides if not each.definition.is_unnamed]
        object.__setattr__(self, "defines", self.defines or lettered)


def cited_in(place: str) -> set[str]:
    """The lemmas and displays in a citation such as "Lemmas 8 to 10; (55) and (56)"."""
    found = set()
    for name, pattern in _KINDS:
        for listed in re.findall(pattern, place):
            for first, last in re.findall(r"(\d+)(?:\)? to \(?(\d+))?", listed):
                found |= {name.format(number) for number in range(int(first), int(last or first) + 1)}
    return found


def letter_for(name: str) -> str:
    r"""The LaTeX that a name spells out.

    >>> print(*map(letter_for, ["C5", "tau_beta", "K_f1", "L_f2theta", "k_f2_prime", "F_early"]))
    C_5 \tau_\beta K_{f_1} L_{f_2,\theta} k'_{f_2} F_{\mathrm{early}}
    """

    def word(letters: str, digits: str = "") -> str:
        if letters.lower() in greeks:
            letters = "\\" + letters
        elif len(letters) > 2:
            letters = rf"\mathrm{{{letters}}}"
        return f"{letters}_{digits}" if digits else letters

    stem, _, script = re.sub(r"^([A-Za-z]+)(?=\d)", r"\1_", name.removesuffix("_prime")).partition("_")
    head = word(stem) + "'" * name.endswith("_prime")
    script = ",".join(word(*each) for each in re.findall(r"([A-Za-z]+)(\d*)", script)) or script
    if not script:
        return head
    return f"{head}_{script}" if re.fullmatch(r".|\\\w+", script) else f"{head}_{{{script}}}"


@dataclass(frozen=True, eq=False)
class Section:
    """A group of constants under one heading. An unlisted one holds the working of a proof.

    `origin` is that of each constant that states no other.
    """

    paper: str
    title: str
    requires: tuple[Assumption, ...]
    listed: bool
    origin: Origin
    constants: list[Constant] = field(default_factory=list)

    def given(self, name: str, latex: str, meaning: str, place: str, **details: Any) -> Constant:
        """A symbol without a formula. `details` are fields of `Definition`, and `sign` and `integer`."""
        if "role" in details:
            details = _role(details["role"]).details | details
        sign, integer = details.pop("sign", "nonnegative"), details.pop("integer", False)
        requires = (*self.requires, *details.pop("requires", ()))
        details = {"origin": self.origin, "domain": SIGNS[sign], **details}
        definition = Definition(self.paper, latex, meaning, place, requires=requires, **details)
        constant = Constant(name, definition, **{sign: True}, **({"integer": True} if integer else {}))
        self.constants.append(constant)
        return constant

    def standard(self, roles: str, place: str, **details: Any) -> list[Constant]:
        """Symbols for these roles, which spaces separate. Each takes its role's name, letter and meaning."""
        return [self.given(role, *_role(role)[:2], place, role=role, **details) for role in roles.split()]

    def constant(
        self,
        name: str,
        latex: str,
        meaning: str,
        place: str,
        formula: Formula,
        printed: Formula | None = None,
        sharp: Formula | None = None,
        **details: Any,
    ) -> Constant:
        """`formula` is the corrected one, and serves each edition that has no other.

        Most constants bound something from above. A rate or a ratio is given `is_bound=False`.
        """
        formulas = {
            Edition.PRINTED: formula if printed is None else printed,
            Edition.CORRECTED: formula,
            Edition.SHARP: formula if sharp is None else sharp,
        }
        return self.given(name, latex, meaning, place, formulas=formulas, **{"is_bound": True} | details)

    def define(self, name: str, meaning: str, place: str, formula: Formula, **details: Any) -> Constant:
        """A constant whose name spells out its letter."""
        return self.constant(name, letter_for(name), meaning, place, formula, **details)

    def named(self, name: str, meaning: str, place: str, formula: Formula, **details: Any) -> Constant:
        """The same, for an expression that the paper writes out in full, or under another name."""
        return self.define(name, meaning, place, formula, origin=Origin.NAMED, **details)

    def unnamed(
        self, name: str, meaning: str, place: str, *formulas: Formula | None, **details: Any
    ) -> Constant:
        """A right side that the paper gives no letter, so that words such as "right side of (62)" name it."""
        return self.constant(name, rf"\text{{{name}}}", meaning, place, *formulas, is_unnamed=True, **details)


@dataclass(frozen=True, eq=False)
class Sheet:
    """The constants of one paper, in the order of their definition.

    Parameters
    ----------
    paper : str
        A name that no other sheet has, which keeps its symbols apart from theirs.
    worst_cases : dict
        From an input to an upper bound on it, which `evaluate` takes where the input is not given. The
        standard lengths have theirs from the radii, unless they are given None here.
    passages : list of Passage
        The paper's lemmas, for `explain`. Without them, a lemma is the constants that cite it.

    Examples
    --------
    >>> section = Sheet("example").section("Lemma 1")
    >>> r_max, gamma = section.standard("r_max gamma", "(1)")
    >>> section.constant("V", "V", "Largest value.", "Lemma 1", r_max / (1 - gamma)).formula()
    r_max/(1 - gamma)
    """

    paper: str
    sections: list[Section] = field(default_factory=list)
    worst_cases: dict[Constant, Expr | None] = field(default_factory=dict)
    passages: list[Passage] = field(default_factory=list)

    def section(
        self,
        title: str,
        requires: tuple[Assumption, ...] = (),
        listed: bool = True,
        origin: Origin = Origin.PAPER,
    ) -> Section:
        self.sections.append(Section(self.paper, title, requires, listed, origin))
        return self.sections[-1]

    @property
    def roles(self) -> dict[str, Constant]:
        return {each.definition.role: each for each in self if each.definition.role}

    def __iter__(self) -> Iterator[Constant]:
        return (constant for section in self.sections for constant in section.constants)

    def __getitem__(self, name: str) -> Constant:
        return {constant.name: constant for constant in self}[name]
