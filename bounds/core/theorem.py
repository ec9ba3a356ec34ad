"""A theorem is a set of claims, each a bound on one quantity as a sum of named terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Expr

from algorithms.base.numbers import Number
from algorithms.stepsizes import Blockwise
from bounds.core.assumption import Assumption, NotApplicableError
from bounds.core.constant import Constant, Iterated, dependencies, expand
from bounds.core.editions import VALID_EDITIONS, Edition, Origin, Source
from bounds.core.values import Values


@dataclass(frozen=True, eq=False)
class Claim:
    """A bound on one quantity after the paper's number of steps.

    Parameters
    ----------
    quantity, source : str
        What is bounded, such as "error", and the display that says so.
    terms : mapping
        From names to the expressions that add up to the bound, in the model's coordinates.
    editions, case, assumptions : optional
        The editions that have it, the condition under which it is the one to use, and what it alone needs.
    at : mapping
        Symbols to set before the terms are read: a display that bounds step t + 1 is read at t − 1.
    remainder : Constant, optional
        The claim holds only up to O(remainder), so its terms never add up to a bound.
    related : tuple of Constant
        Worth showing beside the bound.
    origin : Origin
        Marks a claim that this project adds to one of the paper's theorems.

    Examples
    --------
    >>> Claim("error", "(1)", {"start": sympy.Rational(1, 2), "noise": sympy.Rational(1, 4)}).expression
    3/4
    """

    quantity: str
    source: str
    terms: Mapping[str, Expr]
    editions: tuple[Edition, ...] = VALID_EDITIONS
    case: sympy.logic.boolalg.Boolean = sympy.true
    assumptions: tuple[Assumption, ...] = ()
    at: Mapping[Constant, Expr] = field(default_factory=dict)
    remainder: Expr | None = None
    related: tuple[Constant, ...] = ()
    origin: Origin = Origin.PAPER

    @cached_property
    def expression(self) -> Expr:
        """The bound, in the paper's named constants."""
        return sympy.Add(*self.terms.values())

    @cached_property
    def is_iterated(self) -> bool:
        """Whether evaluating it takes time in proportion to the steps."""
        return any(isinstance(each.formula(), Iterated) for each in self.expression.free_symbols)

    def expanded(self, edition: str = Edition.CORRECTED) -> Expr:
        """The bound in what is given and measured alone, ready to substitute into or differentiate."""
        shift = {symbol: expand(value, edition) for symbol, value in self.at.items()}
        return expand(self.expression, edition).xreplace(shift)

    def read_at(self, values: Values) -> Values:
        return (
            values.moved({symbol: values[value] for symbol, value in self.at.items()}) if self.at else values
        )


@dataclass(frozen=True)
class OwnSchedule:
    """For a theorem that prescribes its stepsizes: `blocks` blocks, which take `steps` steps in all."""

    blocks: Constant
    steps: Constant
    build: Callable[[Values], Blockwise]


@dataclass(frozen=True, eq=False)
class Theorem:
    """A result: some claims, and the assumptions that they share.

    Parameters
    ----------
    name, title, meaning : str
        The value of `--theorem`, a heading, and what it says in words.
    place, origin : str, Origin
        Where the paper proves it or, if its origin is this project, what it is built on.
    claims : sequence of Claim
        One for each quantity and case.
    assumptions : sequence of Assumption
        Where one fails, the verdict is `not-applicable`.
    lacks : mapping
        Why an edition has no claim.
    own_schedule : OwnSchedule, optional
        For a theorem that chooses its blocks and its steps.
    prescribes : mapping
        From a stepsize, a decay or the offset to the value that it takes unless the user gives one.
    is_of_average : bool
        Whether it bounds the mean of θ_0, …, θ_(T−1), and not the last iterate. One that has the symbol for
        `average_from` bounds the mean from that step on, and need not say so.
    is_plain : bool
        Whether it is about the algorithm without projection, in a paper that has radii.
    sampling : str or sequence of str, optional
        In place of the paper's.
    is_on_ladder : bool
        Whether `check` shows its sharp edition beside the theorem that was asked for.

    Examples
    --------
    >>> from bounds.tdc.theorem2 import theorem_2
    >>> list(theorem_2.claims_on("error")[0].terms)
    ['start', 'bias and variance', 'tracking']
    """

    name: str
    title: str
    meaning: str
    place: str
    claims: Sequence[Claim]
    assumptions: Sequence[Assumption] = ()
    lacks: Mapping[Edition, str] = field(default_factory=dict)
    own_schedule: OwnSchedule | None = None
    origin: Origin = Origin.PAPER
    prescribes: Mapping[Constant, Expr] = field(default_factory=dict)
    is_of_average: bool = False
    is_on_ladder: bool = False
    is_plain: bool = False
    sampling: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_of_average", self.is_of_average or "average_from" in self.roles)

    @cached_property
    def roles(self) -> set[str | None]:
        """Those of the symbols that its claims and assumptions rest on."""
        needs = [*self.assumptions, *(each for claim in self.claims for each in claim.assumptions)]
        parts = [*(each.condition for each in needs), *(each.expression for each in self.claims)]
        named = {each for part in parts for each in sympy.S(part).atoms(Constant)}
        below = (dependencies(each, edition) for each in named for edition in Edition)
        return {each.definition.role for each in named.union(*below)}

    @property
    def source(self) -> str:
        return str(Source(self.place, built=self.origin is Origin.OURS))

    def credit(self, edition: str, authors: str) -> str:
        """One sentence that says whose result this edition is."""
        if edition in self.lacks:
            return f"This bound has no {edition} edition."
        return f"The {edition} bound is {self._whose(Edition(edition), authors)}."

    def credits(self, authors: str) -> str:
        """The same of every edition that it has. Editions that would repeat a sentence share it."""
        sharing: dict[str, list[str]] = {}
        for edition in (each for each in Edition if each not in self.lacks):
            sharing.setdefault(self._whose(edition, authors), []).append(edition)
        return " ".join(f"The {' or '.join(names)} bound is {whose}." for whose, names in sharing.items())

    def _whose(self, edition: Edition, authors: str) -> str:
        cited = f"{authors}, {self.place}"
        if self.origin is Origin.OURS and edition is Edition.PRINTED:
            return f"this project's assembly, with no repair, of the displays of {cited}"
        if self.origin is Origin.OURS:
            return f"this project's own result, built on {cited}"
        changes = {Edition.CORRECTED: ("repair",), Edition.SHARP: ("repair", "tightening")}.get(edition)
        return str(Source(self.place, authors, changes=changes)) if changes else f"that of {cited}"

    def credit_of(self, claim: Claim, authors: str, is_repaired: bool) -> Source:
        """Whose a claim's formula is. Each constant in it has a credit of its own."""
        if Origin.OURS in (self.origin, claim.origin):
            return Source(self.place, authors, built=True)
        is_changed = is_repaired and Edition.PRINTED not in claim.editions
        return Source(claim.source, authors, changes=("repair",) * is_changed)

    def claims_on(self, quantity: str = "error", edition: str = Edition.CORRECTED) -> list[Claim]:
        """One claim for each case."""
        return [claim for claim in self.claims if claim.quantity == quantity and edition in claim.editions]

    def claim(self, quantity: str, values: Values) -> Claim:
        """The first claim whose case holds."""
        if values.edition in self.lacks:
            raise NotApplicableError(self.lacks[values.edition])
        if not self.claims_on(quantity, values.edition):
            raise NotApplicableError(f"It says nothing about the quantity {quantity}.")
        return next(claim for claim in self.claims_on(quantity, values.edition) if values[claim.case])

    def assumptions_of(self, claim: Claim, edition: Edition) -> list[Assumption]:
        return [each for each in (*self.assumptions, *claim.assumptions) if edition in each.editions]

    def value(self, quantity: str, values: Values) -> Number | None:
        """The bound, or None where the theorem gives none."""
        try:
            claim = self.claim(quantity, values)
            values = claim.read_at(values)
            applies = all(values[each.condition] for each in self.assumptions_of(claim, values.edition))
            return values[claim.expression] if applies and claim.remainder is None else None
        except NotApplicableError:
            return None
