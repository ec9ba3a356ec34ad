"""The catalogue as a table."""

from bounds.media.document import Document, Paragraph, Table
from bounds.questions.problems import Problems


def document(result: Problems) -> Document:
    rows = [[each.name, ", ".join(each.algorithms), each.description] for each in result.problems]
    return [
        Table(["Problem", "For", ""], "kkl", rows),
        Paragraph(
            "A problem can also be a .toml, .json or .npz file, a .csv or .tsv table or log, or gym:ENV_ID, "
            "such as gym:FrozenLake-v1. With --features tabular, any problem suits any algorithm. One that "
            "suits tdc suits every linear algorithm.",
            "quiet",
        ),
    ]
