"""A counterexample sets a true value beside what the printed and the corrected statements claim of it.

The true side comes from the algorithm's own updates, or from a sum taken term by term, and is never sampled.
The claims come from the same formulas as every bound.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from sympy import Expr

from algorithms.base.numbers import Number, text
from bounds.core.editions import Edition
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
class Comparison:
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
    comparisons: list[Comparison]
    remark: str | None = None


def compare(
    quantity: str,
    true: Number,
    claim: Expr,
    values: Callable[[Edition], Values],
    relation: Relation = Relation.AT_MOST,
) -> Comparison:
    """The true value, beside `claim` as the printed and the corrected editions evaluate it."""
    printed, corrected = (float(values(edition)[claim]) for edition in (Edition.PRINTED, Edition.CORRECTED))
    return Comparison(quantity, np.asarray(true, dtype=float).item(), printed, corrected, relation)


def steady_text(value: Number) -> str:
    """Rounded twice, so that a value on a tie, such as 0.023405, reads the same on every machine."""
    return text(float(f"{float(value):.9g}"))
