"""A figure in our own style. It is made without pyplot, so it needs no screen and leaves no global state."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

CYCLE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"]


class Drawing(Figure):
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with style():  # ticks are made as they are drawn
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=90)
        return picture.getvalue()


@contextmanager
def style() -> Iterator[None]:
    """Our own settings over matplotlib's defaults. The user's may need what is not there, such as LaTeX."""
    settings: Any = {
        "axes.prop_cycle": cycler(color=CYCLE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.titlesize": "medium",
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
        "legend.fontsize": "small",
        "savefig.dpi": 130,
        "svg.hashsalt": "tdbounds",
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # a label in another script
        yield
