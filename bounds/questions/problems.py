"""The catalogue."""

from dataclasses import dataclass

from algorithms.sources import CATALOGUE
from bounds.media.document import Document, Paragraph, Table
from bounds.questions.result import Result


@dataclass(frozen=True)
class Listed:
    """`algorithms` are those that the problem's own features suit."""

    name: str
    description: str
    algorithms: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Problems(Result):
    """Each of the `problems` has a `name`, a `description`, and the `algorithms` that its features suit."""

    question = "problems"
    problems: list[Listed]

    def document(self) -> Document:
        rows = [[each.name, ", ".join(each.algorithms), each.description] for each in self.problems]
        return [
            Table(["Problem", "For", ""], "kkl", rows),
            Paragraph(
                "A problem can also be a .toml, .json or .npz file, a .csv or .tsv table or log, or "
                "gym:ENV_ID, such as gym:FrozenLake-v1. With --features tabular, any problem suits any "
                "algorithm. One that suits tdc suits every linear algorithm.",
                "quiet",
            ),
        ]


def problems() -> Problems:
    """List the problems that can be asked for by name.

    Returns
    -------
    Problems

    Examples
    --------
    >>> problems().problems[0].name
    'two-state'
    """
    return Problems([Listed(name, entry.description, entry.algorithms) for name, entry in CATALOGUE.items()])
