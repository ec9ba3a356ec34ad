"""A constant is one object: a sympy symbol that knows its meaning, source and formula in each edition.

Formulas refer to other constants by symbol, and are expanded only on request. Numbers, LaTeX, `explain`
and the reference pages all come from these objects.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any, TypeAlias

import sympy
from sympy import Expr

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, Range, text
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.editions import Edition, Origin, Source


@dataclass(frozen=True)
class Absent:
    """In place of a formula that an edition does not have."""

    reason: str


@dataclass(frozen=True, eq=False)
class Recursion:
    """A one-step map. Each state starts at `start`, and step number `index` takes it to `next`."""

    index: "Constant"
    start: Mapping["Constant", Expr]
    next: Mapping["Constant", Expr]

    @property
    def variables(self) -> frozenset["Constant"]:
        return frozenset({self.index, *self.start})


@dataclass(frozen=True)
class Iterated:
    """In place of a formula: the value of a recursion's state after so many steps."""

    recursion: Recursion
    state: "Constant"
    steps: Expr

    @property
    def free_symbols(self) -> set["Constant"]:
        parts = [self.steps, *self.recursion.start.values(), *self.recursion.next.values()]
        return set().union(*(part.free_symbols for part in parts)) - self.recursion.variables


Formula: TypeAlias = Expr | Absent | Iterated


@dataclass(frozen=True, eq=False)
class Definition:
    """All that is known of a constant. One without formulas is given, or measured on the problem.

    `place` is where the paper has it or, if its `origin` is ours, what it is built on.
    `degree` is the power of the features' scale by which the value exceeds that in the user's coordinates.
    `measured_at` names the symbols that a measurement changes with. A `local` symbol is an index or a
    state of a recursion, which has a value only inside a sum or a step. `domain` holds the values that
    it can be given. A `role`, one of `ROLES`, says which part of a run or a problem it stands for.
    `aliases` are other names for it, and `order` holds the symbols that its formula is written with first.
    One that `restates` inputs in the paper's own terms can be given in their place, and is then no what-if.
    """

    paper: str
    latex: str
    meaning: str
    place: str
    formulas: Mapping[Edition, Formula] = field(default_factory=dict)
    requires: tuple[Assumption, ...] = ()
    degree: int = 0
    measured_at: tuple["Constant", ...] = ()
    local: bool = False
    origin: Origin = Origin.PAPER
    domain: Range = Range(-math.inf, math.inf, "()")
    role: str | None = None
    aliases: tuple[str, ...] = ()
    order: tuple["Constant", ...] = ()
    restates: bool = False
    is_bound: bool = False  # an upper bound on something, which is rounded up in print
    is_unnamed: bool = False  # a display's right side, which the paper gives no letter
    rank: int = field(default_factory=count().__next__)  # the order of definition

    @property
    def source(self) -> str:
        """In brief, for a table: "Lemma 12", or "this project's, built on (19)"."""
        return str(Source(self.place, built=self.origin is Origin.OURS))

    def is_ours(self, edition: str) -> bool:
        """Whether this edition's formula is this project's, and not the one that the paper prints."""
        formula, printed = self.formulas.get(Edition(edition)), self.formulas.get(Edition.PRINTED)
        return self.origin is Origin.OURS or (formula != printed and not isinstance(formula, Absent))

    def source_in(self, edition: str) -> Source:
        """In brief, for a table of one edition's values."""
        return self.credit(edition, "the paper" if self.is_ours(edition) else "")

    def credit(self, edition: str, authors: str) -> Source:
        """Whose this edition's formula is."""
        if not self.is_ours(edition):
            return Source(self.place, authors)
        if self.origin is Origin.OURS or isinstance(self.formulas[Edition.PRINTED], Absent):
            return Source(self.place, authors, built=True)
        repairs = self.origin is not Origin.TIGHTENED and self.is_ours(Edition.CORRECTED)
        tightens = not repairs or self.formulas[Edition(edition)] != self.formulas[Edition.CORRECTED]
        return Source(self.place, authors, changes=("repair",) * repairs + ("tightening",) * tightens)


class Constant(sympy.Symbol):
    """Two papers' symbols are never equal, even under one name."""

    definition: Definition

    def __new__(cls, name: str, definition: Definition, **assumptions: bool) -> "Constant":
        constant = sympy.Symbol.__xnew__(cls, name, **assumptions)
        constant.definition = definition
        return constant

    def formula(self, edition: str = Edition.CORRECTED) -> Formula | None:
        return self.definition.formulas.get(Edition(edition))

    def equation(self, edition: str = Edition.CORRECTED) -> sympy.Eq:
        """The definition, for display."""
        formula = self.formula(edition)
        if not isinstance(formula, Expr):
            raise NotApplicableError(getattr(formula, "reason", f"{self} has no closed formula."))
        return sympy.Eq(self, formula, evaluate=False)

    def inputs(self, edition: str = Edition.CORRECTED) -> list["Constant"]:
        """The constants that the formula names."""
        return sorted(getattr(self.formula(edition), "free_symbols", ()), key=str)

    def require_in_domain(self, value: Number) -> None:
        domain = self.definition.domain
        if value not in domain or (self.is_integer and value % 1):
            kind = "a whole number" if self.is_integer else "a number"
            raise InputError(f"{self} must be {kind} in {domain}, not {text(value, 15)}.")

    def __getnewargs_ex__(self) -> tuple[tuple[str, Definition], dict[str, bool]]:
        return (self.name, self.definition), self._assumptions_orig

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.definition.paper)

    def _latex(self, printer: Any) -> str:
        return self.definition.latex


@cache
def dependencies(constant: Constant, edition: Edition) -> frozenset[Constant]:
    """Every constant that can change this one's value, or whether it has one."""
    direct = {*constant.inputs(edition), *constant.definition.measured_at}
    direct.update(*(assumption.condition.free_symbols for assumption in constant.definition.requires))
    return frozenset(direct).union(*(dependencies(each, edition) for each in direct))


def expand(
    expression: Expr, edition: str = Edition.CORRECTED, only: Callable[[Constant], bool] = lambda _: True
) -> Expr:
    """Replace constants by their formulas, down to what is given or measured.

    Parameters
    ----------
    expression : sympy expression
        In a paper's symbols.
    edition : str
        Whose formulas to use.
    only : callable
        Says which constants to replace. By default all are.

    Returns
    -------
    sympy expression

    Examples
    --------
    >>> from bounds.tdc.constants import K_g1
    >>> expand(K_g1)
    2*R_w*gamma*rho_max
    """

    @cache
    def expanded(part: sympy.Basic) -> sympy.Basic:
        if isinstance(part, Constant):
            formula = part.formula(edition)
            return expanded(formula) if isinstance(formula, Expr) and only(part) else part
        return part.func(*map(expanded, part.args)) if part.args else part

    return expanded(sympy.sympify(expression, strict=True))
