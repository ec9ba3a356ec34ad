"""The algorithms by name. Each is imported when first used, since building a paper's formulas takes time."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bounds.core.paper import Algorithm, Paper

ALGORITHMS = {
    "tdc": "bounds.tdc.paper:XuZouLiang",
    "greedy-gq": "bounds.greedy_gq.paper:WangZou",
    "td": "bounds.tdc.paper:PlainTD",
}


def algorithm_named(name: str) -> "Algorithm":
    return resolve_name(ALGORITHMS[name])()


def papers() -> dict[str, "Paper"]:
    from bounds.core.paper import Paper

    return {name: found for name in ALGORITHMS if isinstance(found := algorithm_named(name), Paper)}
