"""A document is a list of blocks that says what to show, and nothing of how.

Every string in it is plain text, so users' labels need no care until a medium escapes them.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tone = Literal["plain", "quiet", "good", "warning", "bad"]


class Notation(str):
    """Text of our own, with no user's label in it. A medium may lower x_t and raise ρ^t."""


@dataclass(frozen=True)
class Math:
    """A formula, for media that typeset and for those that do not. `lines` is LaTeX, broken to fit."""

    text: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """`lead` comes first, and carries the tone."""

    text: str
    tone: Tone = "plain"
    lead: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    """`align` has one letter for each column: l for text, r for a number, k for a name that must not wrap."""

    columns: Sequence[str]
    align: str
    rows: Sequence[Sequence[str | Math]]


@dataclass(frozen=True)
class Picture:
    figure: "Figure"
    description: str


Block = Heading | Paragraph | Bullets | Code | Table | Math | Picture
Document = list[Block]


def printable(text: str) -> str:
    """Control characters, which a terminal would obey, are spelt out."""
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cs") and each != "\n" else each
        for each in text
    )
