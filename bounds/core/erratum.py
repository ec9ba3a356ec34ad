"""An erratum: where a paper prints something wrong, what is right, and how sure we are."""

from dataclasses import dataclass
from enum import StrEnum
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from bounds.core.constant import Constant
from bounds.core.theorem import Theorem

if TYPE_CHECKING:
    from bounds.core.counterexample import Counterexample


class Status(StrEnum):
    UNSAFE = "unsafe"
    UNPROVED = "unproved"
    LOOSE = "loose"

    @property
    def meaning(self) -> str:
        return {
            Status.UNSAFE: "A counterexample breaks the printed statement.",
            Status.UNPROVED: "The derivation does not give the statement, but no counterexample is known.",
            Status.LOOSE: "The printed statement is true, but gives more away than it must.",
        }[self]


@dataclass(frozen=True, eq=False)
class Erratum:
    """`printed` and `right` are words. The formulas are those of the constants in `formulas`.

    `refuted_by` names a function that yields the counterexamples, as "module:function". It is imported only
    when run, since `explain` reads every erratum and must stay quick.
    """

    key: str
    where: str
    title: str
    status: Status
    printed: str
    right: str
    affects: tuple[Constant | Theorem, ...]
    formulas: tuple[Constant, ...] = ()
    refuted_by: str | None = None

    def counterexamples(self) -> list["Counterexample"]:
        """Computed afresh on each call."""
        return list(resolve_name(self.refuted_by)()) if self.refuted_by else []
