"""Each result's way to its view, and through a medium. Only the modules that a request needs are loaded."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from algorithms.base.errors import InputError
from bounds.media.document import Document
from bounds.questions.request import Panels, Path
from bounds.questions.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Views:
    """A result's view is the module of `views` that is named as its own in `questions`."""

    def document(self, result: Result) -> Document:
        return _view(result).document(result)

    def text(self, result: Result) -> str:
        from bounds.media import terminal

        return terminal.as_text(self.document(result))

    def html(self, result: Result) -> str:
        from bounds.media import html

        return html.fragment(self.document(result))

    def markdown(self, result: Result) -> str:
        from bounds.media import markdown

        return markdown.page(self.document(result))

    def latex(self, result: Result) -> str:
        from bounds.media import latex

        return latex.WRITERS[result.question](result)

    def figure(self, result: Result, path: Path | None, ax: Panels) -> "Figure":
        from bounds.media import figures

        if not hasattr(_view(result), "figure"):
            raise InputError("This result has no figure.")
        with figures.style():
            figure = _view(result).figure(result, ax)
            if result.caveat and ax is None:  # a user's own layout is left alone
                figures.footnote(figure, result.caveat)
            if path is not None:
                figures.save(figure, path)
        return figure

    def report(self, result: Result, path: Path) -> None:
        from bounds.show.report import write_report

        write_report(result, path)  # type: ignore[arg-type]


def _view(result: Result) -> ModuleType:
    return import_module(type(result).__module__.replace(".questions.", ".show.views."))
