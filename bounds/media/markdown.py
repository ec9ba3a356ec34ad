"""Documents as Markdown with LaTeX, which Jupyter and repository pages both typeset."""

import re

from bounds.media.document import Block, Bullets, Code, Document, Heading, Math, Paragraph, Table


def page(document: Document) -> str:
    return "\n\n".join(map(_block, document)) + "\n"


def _escaped(text: str) -> str:
    # An underscore inside a word is never emphasis, and `code` is meant as code.
    return re.sub(r"([\\*$<\[\]|]|(?<!\w)_|_(?!\w))", r"\\\1", text).replace("\n", " ")


def _tex(line: str) -> str:
    """Markdown eats a backslash before punctuation, and a table eats bars, so both are spelt in letters."""
    for mark, word in ((r"\|", r"\Vert "), ("|", r"\vert "), ("*", r"\ast "), ("<", r"\lt "), (r"\,", " ")):
        line = line.replace(mark, word)
    return line.replace(r"\operatorname", r"\mathrm").replace(r"\\", r"\cr ").strip()


def _cell(cell: str | Math) -> str:
    return _escaped(cell) if isinstance(cell, str) else f"${_tex(' '.join(cell.lines))}$"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {_escaped(block.text)}"
        case Paragraph():
            return (f"**{_escaped(block.lead)}** " if block.lead else "") + _escaped(block.text)
        case Bullets():
            return "\n".join(f"- {_escaped(item)}" for item in block.items)
        case Code():
            return f"```text\n{block.text}\n```"
        case Math(lines=(line,)):
            return f"$$\n{_tex(line)}\n$$"
        case Math():
            lines = " \\cr\n".join(f"& {_tex(line)}" for line in block.lines)
            return f"$$\n\\begin{{aligned}}\n{lines}\n\\end{{aligned}}\n$$"
        case Table():
            rule = ["---:" if align == "r" else "---" for align in block.align]
            rows = [map(_cell, block.columns), rule, *(map(_cell, row) for row in block.rows)]
            caption = f"{_escaped(block.caption)}\n\n" * bool(block.caption)
            return caption + "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return _escaped(block.description)
