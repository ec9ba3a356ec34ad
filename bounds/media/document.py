"""A document is a list of blocks that says what to show, and nothing of how.

Every string in it is plain text, so users' labels need no care until a medium escapes them.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from algorithms.base.numbers import Number, premise, text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE_ROWS = 12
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
    """`align` has one letter for each column: l for text, r for a number, k for a name that must not wrap.

    A table with a `caption` stands directly under it.
    """

    columns: Sequence[str]
    align: str
    rows: Sequence[Sequence[str | Math]]
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    figure: "Figure"
    description: str


Block = Heading | Paragraph | Bullets | Code | Table | Math | Picture
Document = list[Block]


def printable(words: str) -> str:
    """Control characters, which a terminal would obey, are spelt out."""
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cs") and each != "\n" else each
        for each in words
    )


def changes_made(changes: Sequence[str]) -> Document:
    return [Heading("Changes made to the problem"), Bullets(changes)] if changes else []


def gathered(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each remark, after all the names that it is made of."""
    names: dict[str, dict[str, None]] = {}
    for name, remark in remarks:
        names.setdefault(remark, {})[name] = None
    return [f"{', '.join(sharing)}: {remark}" for remark, sharing in names.items()]


def by_reason(title: str, reasons: Mapping[str, str], level: int) -> Document:
    """What is missing, and why."""
    return [Heading(title, level), Bullets(gathered(reasons.items()))] if reasons else []


def aside(sentences: str | None) -> Document:
    return [Paragraph(sentences, "quiet")] if sentences else []


def number(value: Number | None, digits: int = 4) -> str:
    """For a cell that may be empty."""
    return "–" if value is None else text(value, digits)


def curve_table(steps: Sequence[int], curves: Sequence[tuple[str, Any, int]]) -> Table:
    """Curves, each with its heading and its digits, at the powers of ten and at the last step."""
    powers = [index for index, count in enumerate(steps[:-1]) if str(count).rstrip("0") == "1"]
    rows = [
        [
            premise(steps[row]),
            *(number(None if curve is None else curve[row], digits) for _, curve, digits in curves),
        ]
        for row in ([*powers[:: 1 + len(powers) // CURVE_ROWS], len(steps) - 1] if steps else [])
    ]
    return Table(["Steps", *(heading for heading, *_ in curves)], "r" * (1 + len(curves)), rows)
