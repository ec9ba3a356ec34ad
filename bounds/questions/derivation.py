"""A derivation as an indented tree, as LaTeX, and as a layered graph that reads from lemmas to theorem."""

import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from bounds.calculator.derivation import Node
from bounds.media import latex
from bounds.media.figures import Figure, Panels, new_figure, typeset

WIDTH = 79
FEW = 14  # nodes: up to this many, the inputs have boxes of their own
BOX, COLUMN, ROW, LANE = (1.22, 0.6), 1.62, 0.78, 0.13  # inches
FILLS = {"theorem": "#FBE3D2", "constant": "#E3EFF8", "what-if": "#F6DCEB"}
INPUT_FILL = "#F2F2F2"


def tree_text(nodes: Sequence[Node]) -> str:
    """Each constant is written out once. The inputs of a formula share one line under it."""
    by_name, seen = {node.name: node for node in nodes}, set[str]()

    def wrapped(words: str, first: str, rest: str) -> list[str]:
        return textwrap.wrap(words, max(WIDTH, len(rest) + 30), initial_indent=first, subsequent_indent=rest)

    def lines(node: Node, first: str, rest: str) -> Iterator[str]:
        if node.name in seen:
            yield f"{first}{_valued(node)}, as above"
            return
        seen.add(node.name)
        yield from wrapped(f"{_valued(node)}  [{node.note}]", first, rest + "│ ")
        parts = [by_name[name] for name in node.parts]
        inputs = [each for each in parts if each.kind == "input"]
        derived = [each for each in parts if each.kind != "input"]
        if node.formula:
            stem = rest + ("│ " if parts else "  ")
            yield from wrapped(f"{node.relation} {node.formula}", stem, stem + "  ")
        for each in derived:
            is_last = each is derived[-1] and not inputs
            yield from lines(each, rest + ("└─ " if is_last else "├─ "), rest + ("   " if is_last else "│  "))
        if inputs:
            listed = ", ".join(_valued(each).replace(" ", "\0") for each in inputs)
            yield from (line.replace("\0", " ") for line in wrapped(listed, rest + "└─ ", rest + "   "))

    read = {name for node in nodes for name in node.parts}
    return "\n".join(line for node in nodes if node.name not in read for line in lines(node, "", ""))


def _valued(node: Node) -> str:
    return node.name if node.value is None else f"{node.name} {node.relation} {node.shown(4)}"


def tree_latex(nodes: Sequence[Node]) -> list[str]:
    """Each constant's formula, value and source, and then the inputs that have a value."""
    lines, rows = [], []
    for node in nodes:
        if node.flowing:
            relation = r" \le " if node.kind == "theorem" else " = "
            sides = [node.latex, node.flowing, *([latex.math(shown)] if (shown := node.shown(4)) else [])]
            lines.append(latex.display(relation.join(sides), node.note))
        elif node.formula:
            lines.append(latex.comment(f"{node.name}: {node.formula}"))
        elif node.value is not None:
            rows.append([f"${node.latex}$", latex.number(node.shown(4)), node.kind])
    return [*lines, latex.table(["", "Value", ""], "lrl", rows)] if rows else lines


def draw(nodes: Sequence[Node], title: str, ax: Panels = None) -> Figure:
    from matplotlib.patches import FancyBboxPatch, PathPatch
    from matplotlib.path import Path

    from bounds.media.canvas import CYCLE

    by_name = {node.name: node for node in nodes}
    is_leaf = {node.name: node.kind in ("input", "worst case") and len(nodes) > FEW for node in nodes}
    parts = {
        node.name: [name for name in node.parts if not is_leaf[name]]
        for node in nodes
        if not is_leaf[node.name]
    }
    places, routes = _layout(parts)
    right, bottom = (max(place[axis] for place in places.values()) for axis in range(2))
    leaves = [node for node in nodes if is_leaf[node.name]]
    width = max(right + COLUMN, 5.0)
    notes = textwrap.wrap(_legend(leaves), int(14 * width))
    height = bottom + ROW + 0.17 * len(notes)
    drawing, (axes,) = new_figure(title, [width], height + 0.5, ax)
    axes.set(xlim=((right - width) / 2, (right + width) / 2), ylim=(height - ROW / 2, -ROW / 2))
    axes.set_axis_off()

    # The lines from one constant share a colour, which its box has too.
    order = sorted(parts, key=places.__getitem__)
    colours = {name: CYCLE[place % len(CYCLE)] for place, name in enumerate(order)}
    for route in routes:
        points = [(places[route[0]][0] + BOX[0] / 2, places[route[0]][1])]
        for (_, before), stop in zip(map(places.__getitem__, route), route[1:], strict=False):
            x, y = places[stop]
            start, end = x - COLUMN + BOX[0] / 2, x - BOX[0] / 2
            points += [((start + end) / 2, before), ((start + end) / 2, y), (end, y)]
            points += [] if stop in parts else [(x, y), (x, y), (x + BOX[0] / 2, y)]
        path = Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])
        axes.add_patch(PathPatch(path, fill=False, lw=1.1, color=colours[str(route[0])], alpha=0.8))
    for name in parts:
        node, (x, y) = by_name[name], places[name]
        style: dict[str, Any] = {"fc": FILLS.get(node.kind, INPUT_FILL), "ec": colours[name], "zorder": 3}
        axes.add_patch(
            FancyBboxPatch((x - BOX[0] / 2, y - BOX[1] / 2), *BOX, "round,pad=0,rounding_size=0.06", **style)
        )
        read = [by_name[each].letter for each in node.parts if is_leaf[each]]
        for words, down, size, colour in _captions(node, read):
            axes.text(x, y + down, words, size=size, color=colour, ha="center", va="center", zorder=4)
    axes.text(
        (right - width) / 2 + 0.1, bottom + ROW / 2, "\n".join(notes).replace("\0", " "), size=9, va="top"
    )
    return drawing


def _captions(node: Node, inputs: list[str]) -> list[tuple[str, float, float, str]]:
    """Words, their height in the box, their size and their colour."""
    value = "" if node.value is None else f" {node.relation} {node.shown(3)}"
    is_words = node.kind == "theorem" or node.latex.startswith(r"\text{")
    name = node.letter if is_words else typeset(node.latex, node.letter)
    source = "this project's" if node.cited.built else node.cited.place + "†" * bool(node.cited.changes)
    source = source if node.kind in ("constant", "theorem") else node.kind
    rows = [(name + value, len(node.letter + value), 10.0, "black"), (source, len(source), 8.0, "#333333")]
    rows += [(", ".join(inputs), len(", ".join(inputs)), 7.5, "#666666")] * bool(inputs)
    heights = [-0.18, 0.03, 0.19] if inputs else [-0.1, 0.13]
    return [
        (words, down, min(size, 140 / max(length, 1)), colour)
        for (words, length, size, colour), down in zip(rows, heights, strict=True)
    ]


def _legend(inputs: Sequence[Node]) -> str:
    words = "A line leads from a constant to each formula that reads it. † marks a change by this project."
    if inputs:
        words += " The inputs of each formula are in grey."
    known = [
        f"{each.letter} = {each.shown(4)}{' (worst case)' * (each.kind != 'input')}".replace(" ", "\0")
        for each in inputs
        if each.value is not None
    ]
    return f"{words} Here {', '.join(known)}." if known else words


def _layout(parts: dict[str, list[str]]) -> tuple[dict[Hashable, tuple[float, float]], list[list[Hashable]]]:
    """Sugiyama's method. The long edges from one box share a lane in each column that they pass."""
    readers = {name: [each for each in parts if name in parts[each]] for name in parts}

    @cache
    def depth(name: str) -> int:
        return max((depth(each) + 1 for each in readers[name]), default=0)

    last = max(map(depth, parts))
    columns: list[list[Hashable]] = [
        [name for name in parts if last - depth(name) == at] for at in range(last + 1)
    ]
    routes: list[list[Hashable]] = []
    neighbours: dict[Hashable, set[Hashable]] = defaultdict(set)
    for name, reader in [(each, one) for each in parts for one in readers[each]]:
        lanes = [(name, at) for at in range(last - depth(name) + 1, last - depth(reader))]
        for lane in lanes:
            columns[lane[1]] += [lane] * (lane not in columns[lane[1]])
        routes.append([name, *lanes, reader])
        for left, right in pairwise(routes[-1]):
            neighbours[left].add(right)
            neighbours[right].add(left)

    def stacked(column: list[Hashable], wanted: list[float]) -> dict[Hashable, float]:
        """As near to where each is wanted as their heights allow, in this order."""
        from scipy.optimize import isotonic_regression

        sizes = np.array([ROW if each in parts else LANE for each in column])
        least = np.cumsum(sizes) - sizes / 2
        return dict(zip(column, isotonic_regression(np.array(wanted) - least).x + least, strict=True))

    heights = {each: y for column in columns for each, y in stacked(column, [0] * len(column)).items()}
    for sweep in range(24):
        for at in range(last + 1)[:: 1 if sweep % 2 else -1]:
            # First towards the column just placed, which untangles; then towards both, which straightens.
            side = (
                set(columns[at - 1 if sweep % 2 else (at + 1) % len(columns)]) if sweep < 16 else set(heights)
            )
            wanted = {
                each: float(
                    np.mean(sorted(heights[one] for one in neighbours[each] & side) or [heights[each]])
                )
                for each in columns[at]
            }
            columns[at].sort(key=wanted.__getitem__)
            heights |= stacked(columns[at], [wanted[each] for each in columns[at]])
    top = min(heights.values())
    return {
        each: (at * COLUMN, heights[each] - top) for at, column in enumerate(columns) for each in column
    }, routes
