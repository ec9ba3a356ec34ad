"""LaTeX to paste into a paper: text, numbers, formulas and tables, each of which fits an article's page."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import product

from bounds.media.document import printable

Row = Sequence[str]

NO_PACKAGE = "% It needs no package."
AMS_PACKAGES = "% It needs the packages amsmath and amssymb."

GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"  # those that TeX has a command for
SIGNS = {"−": "-", "·": r"\cdot", "×": r"\times", "≤": r"\le", "≥": r"\ge", "‖": r"\|", "∞": r"\infty"}
ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{sign: f"${command}$" for sign, command in SIGNS.items()},
}
LAST_LATIN_1 = 0xFF  # pdflatex stops at most characters beyond it
WITHOUT_PACKAGES = {r"\mathbb": r"\mathrm", r"\operatorname": r"\mathrm", r"\text{": r"\mbox{"}

LINE, TIGHT_LINE = 76, 86  # characters in a line of an article, in a table's two sizes of type
GAP = 2  # between columns
WIDEST_TEXT, LONGEST_WORD = 20, 14  # a column with more is wrapped, and such a word may break anywhere
PAGE = 32  # lines of a table, which leaves room for its caption
SHORT_FORMULA = 40


def escaped(words: str) -> str:
    return "".join(ESCAPES.get(each) or _letter(each) for each in printable(words))


def _letter(character: str) -> str:
    if character in GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.capitalize() if character.isupper() else name.lower()}$"
    is_latin = character.isalpha() and ord(character) <= LAST_LATIN_1 and character not in "ÐÞðþªº"
    return character if character.isascii() or is_latin else f"[U+{ord(character):04X}]"


def comment(words: str) -> str:
    return "% " + printable(words).replace("\n", " ").rstrip()


def paragraph(words: str) -> str:
    """For what must be said on the page, from which a comment would be lost."""
    return f"\n\\begin{{flushleft}}{escaped(words)}\\end{{flushleft}}"


def math(written: str) -> str:
    """A number, as `text` or `above` writes it, for use inside a formula."""
    written = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", written.replace(",", r"\,").replace("∞", r"\infty"))
    return written.replace("(", "{").replace(")", "}")


def number(written: str | None) -> str:
    """The same for a cell, which may be empty."""
    return "--" if written is None else f"${math(written)}$"


def display(formula: str, note: str = "") -> str:
    """A long formula is set as a paragraph, so that TeX breaks it to fit a line of any width."""
    if _width(formula) <= SHORT_FORMULA and not note:
        return rf"\[ {formula} \]"
    return "\n".join(
        [
            r"\begin{flushleft}\hangindent=2em \lineskip=5pt \lineskiplimit=5pt",
            rf"$\displaystyle {formula}$" + rf" \quad {{\small [{escaped(note)}]}}" * bool(note),
            r"\end{flushleft}",
        ]
    )


def table(head: Row, align: str, rows: Sequence[Row], caption: str = "", keys: int = 0) -> str:
    """A float. Its cells and its caption are LaTeX, and `align` has l or r for each column.

    A long table goes on in another. So does a wide one that has `keys`: so many first columns, to repeat.
    """
    widths = [max(map(_width, column)) for column in zip(head, *rows, strict=True)]
    wrapped = {column for column, side in enumerate(align) if side == "l" and widths[column] > WIDEST_TEXT}
    widths = [GAP + (WIDEST_TEXT if column in wrapped else width) for column, width in enumerate(widths)]
    kinds = [f"p{{{WIDEST_TEXT / 2}em}}" if column in wrapped else side for column, side in enumerate(align)]
    parts: list[str] = []
    for columns, page in product(_groups(widths, keys), _pages(rows, wrapped)):
        size = r"\small" if sum(widths[each] for each in columns) <= LINE else r"\scriptsize"
        cells = ([_wrapped(row[each]) if each in wrapped else row[each] for each in columns] for row in page)
        parts += [
            r"\begin{table}[htbp]",
            *[rf"\caption{{{'Continued.' if parts else caption}}}\medskip"] * bool(caption),
            rf"\centering{size}\setlength{{\tabcolsep}}{{0.5em}}\renewcommand{{\arraystretch}}{{1.15}}",
            rf"\begin{{tabular}}{{{''.join(kinds[each] for each in columns)}}} \hline",
            _row([head[each] for each in columns]) + r" \hline",
            *map(_row, cells),
            r"\hline \end{tabular}",
            r"\end{table}",
        ]
    return re.sub(
        "|".join(map(re.escape, WITHOUT_PACKAGES)), lambda found: WITHOUT_PACKAGES[found[0]], "\n".join(parts)
    )


def _groups(widths: Sequence[int], keys: int) -> list[list[int]]:
    """The columns of each part of a wide table."""
    groups = [list(range(keys + 1 if 0 < keys < len(widths) else len(widths)))]
    for column in range(len(groups[0]), len(widths)):
        if sum(widths[each] for each in (*groups[-1], column)) > TIGHT_LINE:
            groups.append(list(range(keys)))
        groups[-1].append(column)
    return groups


def _pages(rows: Sequence[Row], wrapped: set[int]) -> list[list[Row]]:
    """The rows of each part of a long table. Each part starts with a name in its first column."""
    pages, used, name = [list[Row]()], 0, ""
    for row in rows:
        name = row[0] or name
        height = max((1 + 3 * _width(row[each]) // (2 * WIDEST_TEXT) for each in wrapped), default=1)
        if (used := used + height) > PAGE and pages[-1]:
            pages, used, row = [*pages, []], height, [name, *row[1:]]
        pages[-1].append(row)
    return pages


def _row(cells: Row) -> str:
    """The line break before a row would take a bracket or a star at its start for an option."""
    return "{}" * cells[0].startswith(("[", "*")) + " & ".join(cells) + r" \\"


def _wrapped(cell: str) -> str:
    """Text may break inside a long word, such as a file's name. TeX knows where to break a formula."""

    def breakable(word: re.Match[str]) -> str:
        letters = re.findall(r"\$[^$]*\$|\\[a-z]+\{\}|\\?.", word[0])
        return r"\hskip0pt ".join(letters) if len(letters) > LONGEST_WORD else word[0]

    words = re.sub(r"(?:\\.|\$[^$]*\$|\S)+", breakable, cell)
    return rf"\parbox[t]{{\linewidth}}{{\raggedright {words}\strut}}"


def _width(written: str) -> int:
    """Roughly how many characters it prints as."""
    written = re.sub(
        r"\\(left|right|[Bb]ig[lr]?|frac|math\w+|operatorname|allowbreak|penalty\d+)\b", "", written
    )
    return len(re.sub(r"[{}^]|(?<!\\)[$_]", "", re.sub(r"\\[A-Za-z]+ ?", "x", written)).replace("\\", ""))
