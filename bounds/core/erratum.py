"""An erratum: what a paper prints, what this project uses instead, and exactly what is shown to fail.

A counterexample sets a true value beside what the printed and the corrected statements claim of it. The true
side comes from the algorithm's own updates, or from a sum taken term by term, and is never sampled. The
claims come from the same formulas as every bound.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from typing import Self

import numpy as np
from sympy import Expr

from algorithms.base.numbers import Number, text
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.theorem import Theorem
from bounds.core.values import Values


class Relation(StrEnum):
    """How the true value should stand to the claimed one."""

    AT_MOST = "≤"
    BELOW = "<"
    EQUAL = "="

    def holds(self, true: float, claimed: float) -> bool:
        """Sides that differ only by rounding are equal."""
        if math.isclose(true, claimed, rel_tol=1e-9):
            return self is not Relation.BELOW
        return true < claimed and self is not Relation.EQUAL


@dataclass(frozen=True)
class Discrepancy:
    """`corrected` is None where the repair is to make no such claim."""

    quantity: str
    true: float
    printed: float
    corrected: float | None = None
    relation: Relation = Relation.AT_MOST
    printed_holds: bool = field(init=False)
    corrected_holds: bool | None = field(init=False)

    def __post_init__(self) -> None:
        for name, claimed in (("printed_holds", self.printed), ("corrected_holds", self.corrected)):
            verdict = None if claimed is None else self.relation.holds(self.true, claimed)
            object.__setattr__(self, name, verdict)


@dataclass(frozen=True)
class Counterexample:
    setting: str
    comparisons: list[Discrepancy]
    remark: str | None = None


@dataclass(frozen=True, eq=False)
class Setting:
    """Where a claim is put to the test: in `words`, and as each edition's values."""

    words: str
    values: Callable[[Edition], Values]

    def compare(
        self, quantity: str, true: Number, claim: Expr, relation: Relation = Relation.AT_MOST
    ) -> Discrepancy:
        """The true value, beside `claim` as the printed and the corrected editions evaluate it."""
        printed, corrected = self.value(claim, Edition.PRINTED), self.value(claim)
        return Discrepancy(quantity, np.asarray(true, dtype=float).item(), printed, corrected, relation)

    def showing(self, *comparisons: Discrepancy, remark: str | None = None) -> Counterexample:
        return Counterexample(self.words, list(comparisons), remark)

    def refuting(self, quantity: str, true: Number, claim: Expr, remark: str | None = None) -> Counterexample:
        """The usual example, in which one true value exceeds one printed claim."""
        return self.showing(self.compare(quantity, true, claim), remark=remark)

    def value(self, expression: Expr, edition: Edition = Edition.CORRECTED) -> float:
        return float(self.values(edition)[expression])

    def text(self, expression: Expr, edition: Edition = Edition.CORRECTED) -> str:
        return steady_text(self.value(expression, edition))

    def given(self, numbers: Mapping[Constant, Number]) -> Self:
        return replace(self, values=lambda edition: self.values(edition).given(numbers))


def steady_text(value: Number) -> str:
    """Rounded twice, so that a value on a tie, such as 0.023405, reads the same on every machine."""
    return text(float(f"{float(value):.9g}"))


class Status(StrEnum):
    UNSAFE = "unsafe"
    UNPROVED = "unproved"
    UNSTATED = "unstated"
    LOOSE = "loose"
    REMARK = "remark"

    @property
    def meaning(self) -> str:
        return {
            Status.UNSAFE: "A counterexample breaks a printed statement, or a printed step of a proof.",
            Status.UNPROVED: "The proof does not give the statement, but no counterexample to it is known.",
            Status.UNSTATED: "The step needs a hypothesis that the supplement does not state.",
            Status.LOOSE: "The printed statement is true, but gives more away than it must.",
            Status.REMARK: "The paper makes no false claim. The entry explains a choice made here.",
        }[self]


@dataclass(frozen=True, eq=False)
class Erratum:
    """`printed` and `right` are words. The formulas are those of the constants in `formulas`.

    `refuted_by` yields the counterexamples. `shows` says exactly what they
    refute, and what they leave standing. Only those of an unsafe erratum contradict the paper.
    """

    key: str
    where: str
    title: str
    status: Status = field(kw_only=True)
    printed: str
    right: str
    affects: tuple[Constant | Theorem, ...]
    formulas: tuple[Constant, ...] = ()
    refuted_by: Callable[[], Iterable[Counterexample]] | None = None
    shows: str | None = None

    def counterexamples(self) -> list[Counterexample]:
        """Computed afresh on each call."""
        return list(self.refuted_by()) if self.refuted_by else []


unsafe = partial(Erratum, status=Status.UNSAFE)
unproved = partial(Erratum, status=Status.UNPROVED)
unstated = partial(Erratum, status=Status.UNSTATED)
loose = partial(Erratum, status=Status.LOOSE)
remark = partial(Erratum, status=Status.REMARK)
