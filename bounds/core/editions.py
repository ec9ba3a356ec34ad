"""Which form of a formula is meant, and whose it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

MODEL_WRITTEN = (
    "A language model wrote the proof, which was checked numerically and is neither machine-checked nor "
    "peer reviewed."
)
COQ_CHECKED = (
    "Coq has checked the certificate's theorem, whose proof is by a language model and is not peer reviewed."
)


class Edition(StrEnum):
    PRINTED = "printed"  # the paper's formulas, errors included: no guarantee
    CORRECTED = "corrected"  # this project's repairs, and its explicit bounds
    SHARP = "sharp"  # the same proofs with tighter constants


EVERY_EDITION = tuple(Edition)
VALID_EDITIONS = (Edition.CORRECTED, Edition.SHARP)


class Origin(StrEnum):
    """Whose a constant or a result is. A formula that departs from the printed one is always ours."""

    PAPER = "paper"
    NAMED = "named"  # the paper writes it out in full, or under another name
    TIGHTENED = "tightened"  # the paper's, and true as printed: the other editions only improve on it
    OURS = "ours"  # the paper does not have it


@dataclass(frozen=True)
class Source:
    """Whose a formula is. It is the one at `place`, unless this project `built` on that or made `changes`."""

    place: str
    authors: str = ""
    built: bool = False
    changes: tuple[str, ...] = ()  # "repair", "tightening" or both

    def __str__(self) -> str:
        cited = f"{self.authors}, {self.place}" if self.authors else self.place
        if self.built:
            return f"this project's, built on {cited}"
        return f"this project's {' and '.join(self.changes)} of {cited}" if self.changes else cited


class Credit(str):
    """Whose a result is. It reads as `whose`, and then as `MODEL_WRITTEN` if a repair's proof `is_ours`."""

    whose: str
    is_ours: bool

    def __new__(cls, whose: str, is_ours: bool = False) -> "Credit":
        credit = super().__new__(cls, f"{whose} {MODEL_WRITTEN}".lstrip() if is_ours else whose)
        credit.whose, credit.is_ours = whose, is_ours
        return credit

    @classmethod
    def joined(cls, credits: Iterable["Credit | None"]) -> "Credit":
        """Several as one, in which no sentence comes twice. Repairs come last, before the word on proofs."""
        found = sorted(filter(None, credits), key=lambda each: each.is_ours)
        whose = dict.fromkeys(each.whose for each in found if each.whose)
        return cls(" ".join(whose), any(each.is_ours for each in found))

    def titled(self, title: str) -> "Credit":
        """For a list of several theorems."""
        return Credit(f"{title}: {self.whose}", self.is_ours)
