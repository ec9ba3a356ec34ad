"""Documents as HTML: a fragment for Jupyter, or a whole page with typeset formulas and inline figures."""

import base64
import io
import re
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader
from latex2mathml.converter import convert
from markupsafe import Markup, escape

from bounds.media.document import Document, Notation, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fragment(document: Document) -> str:
    return _templates().get_template("blocks.html").render(document=document, typeset=False)


def page(title: str, document: Document) -> str:
    return _templates().get_template("page.html").render(title=title, document=document, typeset=True)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("bounds.media"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalised,
    )
    environment.filters |= {
        "mathml": _mathml,
        "data_url": _data_url,
        "kind": lambda block: type(block).__name__,
    }
    return environment


def _finalised(value: object) -> object:
    if isinstance(value, Notation):
        lowered = re.sub(r"(?<![A-Za-z_])([^\W\d_])_([^\W_]+)\b", r"\1<sub>\2</sub>", str(escape(value)))
        return Markup(re.sub(r"\^(?:([^\W_]+)|\(([^()]*)\))", r"<sup>\1\2</sup>", lowered))
    return printable(value) if type(value) is str else value


def _mathml(latex: str) -> Markup:
    """Browsers typeset MathML themselves, so the page needs no script."""
    return Markup(convert(rf"\displaystyle {latex}"))


def _data_url(figure: "Figure") -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
