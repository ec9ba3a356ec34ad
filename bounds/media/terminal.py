"""Documents in the terminal."""

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from bounds.media.document import Block, Bullets, Code, Document, Heading, Math, Paragraph, Table, printable

WIDTH, WIDEST = 80, 120
NARROWEST_TEXT = 16  # for a column that wraps
STYLES = {"plain": "", "quiet": "dim", "good": "green", "warning": "yellow", "bad": "red"}


def show(document: Document) -> None:
    console = Console()
    console.width = min(console.width, WIDEST)
    print(_rendered(document, console), flush=True)


def as_text(document: Document) -> str:
    return _rendered(document, Console(width=WIDTH, color_system=None, force_jupyter=False))


def _rendered(document: Document, console: Console) -> str:
    width = console.width
    with console.capture() as capture:
        for before, block in zip([None, *document], document, strict=False):
            if before is not None and not isinstance(before, Heading) and not isinstance(block, Math):
                console.print()
            # A table may run over the edge and be wrapped by the terminal. It must never lose a digit.
            console.width = max(width, _least_width(block)) if isinstance(block, Table) else width
            console.print(_renderable(block), soft_wrap=isinstance(block, Code))
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def _least_width(table: Table) -> int:
    widest = [
        max(_text(cell).cell_len for cell in column)
        for column in zip(table.columns, *table.rows, strict=True)
    ]
    return sum(
        3 + (min(size, NARROWEST_TEXT) if align == "l" else size)
        for size, align in zip(widest, table.align, strict=True)
    )


def _text(content: str | Math, style: str = "") -> Text:
    return Text(printable(content.text if isinstance(content, Math) else content), style)


def _renderable(block: Block) -> RenderableType:
    match block:
        case Heading():
            return _text(block.text, "bold")
        case Paragraph(lead=""):
            return _text(block.text, STYLES[block.tone])
        case Paragraph():
            return Text.assemble(_text(block.lead, f"bold {STYLES[block.tone]}"), " ", _text(block.text))
        case Bullets():
            grid = RichTable.grid(padding=(0, 1))
            for item in block.items:
                grid.add_row("•", _text(item))
            return grid
        case Code():
            return _text(block.text)
        case Math():
            return Padding.indent(_text(block), 4)
        case Table():
            table = RichTable(
                box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(block.columns)
            )
            for name, align in zip(block.columns, block.align, strict=True):
                table.add_column(
                    _text(name),
                    justify="right" if align == "r" else "left",
                    no_wrap=align != "l",
                    overflow="fold",
                )
            for row in block.rows:
                table.add_row(*map(_text, row))
            return Group(_text(block.caption), Padding.indent(table, 2)) if block.caption else table
    return _text(block.description)
