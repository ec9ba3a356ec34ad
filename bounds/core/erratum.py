"""An erratum: where a paper prints something wrong, what is right, and how sure we are."""

from dataclasses import dataclass

from bounds.core.constant import Constant
from bounds.core.theorem import Theorem


@dataclass(frozen=True, eq=False)
class Erratum:
    key: str
    where: str
    title: str
    affects: tuple[Constant | Theorem, ...]
