"""The curves of a comparison: one for each case and method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from algorithms.base.numbers import Number, premise, text
from algorithms.updates.quantities import Quantity
from bounds.core.editions import Credit
from bounds.media.records import Key
from bounds.methods.method import About, Declined, Estimate
from bounds.questions.result import Result

METHODS = ("bound", "certified", "exact", "simulated")
CAPPED = "only the trivial bound, which projection alone guarantees"
UNSTABLE = "unstable in mean square"


class Reading(NamedTuple):
    """A method's curve, or why it has none. At the steps in `capped` it is only the trivial bound."""

    found: Estimate | Declined
    stderrs: Sequence[float] = ()
    diverged_at: int | None = None
    is_unstable: bool = False
    capped: Sequence[int] = ()
    K: float | None = None  # of the yardstick, beside an exact error


@dataclass(frozen=True, eq=False)
class Series:
    """One method's curve for one case. `labels` has its problem, its algorithm and the options that vary."""

    labels: dict[str, Any]
    method: str
    quantity: Quantity | None
    outcome: Reading

    @property
    def estimate(self) -> Estimate | None:
        return self.outcome.found if isinstance(self.outcome.found, Estimate) else None

    @property
    def last(self) -> Number | None:
        return self.estimate.values[-1] if self.estimate else None

    def reason(self, in_brief: bool = False) -> str:
        """Why it is missing, or ends early. In brief, runs that break one assumption have the same reason."""
        if isinstance(found := self.outcome.found, Declined):
            return (in_brief and found.gist) or found.reason
        if self.outcome.diverged_at is None:
            return "It gives no figure at this step."
        return f"It diverged, and overflowed by step {text(self.outcome.diverged_at)}."

    def rows(self, last_step: int) -> Iterator[dict[str, Any]]:
        """One for each step that has a value, and one for the last step in any case."""
        found, outcome = self.estimate, self.outcome
        points = zip(found.steps, found.values, strict=True) if found else [(last_step, None)]
        stderrs = dict(zip(found.steps, outcome.stderrs, strict=False)) if found else {}
        for steps, value in points:
            if value is not None or steps == last_step:
                remarks = [CAPPED] * (steps in outcome.capped) + [UNSTABLE] * outcome.is_unstable
                yield self.labels | {
                    "method": self.method,
                    "steps": steps,
                    "value": value,
                    "stderr": stderrs.get(steps),
                    "kind": found and found.kind.value,
                    "about": found and found.about.value,
                    "note": found and "; ".join([found.note, *remarks]),
                    "reason": self.reason() if value is None else None,
                }


@dataclass(frozen=True, eq=False, repr=False)
class Curves(Result):
    """What a `Comparison` holds. Its views read only this."""

    question = "compare"
    steps: int
    varied: list[str]
    settings: dict[str, Any]
    changes: dict[str, list[str]]
    credits: list[Credit]
    series: list[Series] = field(repr=False)
    shared: dict[str, Any] = field(repr=False)  # the options that were given one value, and shape the runs
    files: Sequence[str | None] = field(default=(), repr=False)

    @Key
    def rows(self) -> list[dict[str, Any]]:
        return [row for each in self.series for row in each.rows(self.steps)]

    @Key
    def caveat(self) -> str | None:
        if not any(each.estimate and each.estimate.about is About.STOPPED for each in self.series):
            return None
        return (
            "Where a figure is about stopped runs, as Greedy-GQ's bounds are, the steps after a run leaves "
            "the balls count as zero. Nothing enforces the radii, and the theorem does not bound the chance "
            "of leaving."
        )


def quantities_in(series: Sequence[Series]) -> list[Quantity]:
    return list(dict.fromkeys(each.quantity for each in series if each.quantity and each.estimate))


SYMBOLS = {
    "alpha": "α",
    "beta": "β",
    "alpha_decay": "α decay",
    "beta_decay": "β decay",
    "regularisation": "κ",
}


def in_words(labels: dict[str, Any]) -> str:
    """Such as "tdc, α = 0.1"."""
    return ", ".join(
        value if isinstance(value, str) else f"{SYMBOLS.get(name, name.replace('_', ' '))} = {premise(value)}"
        for name, value in labels.items()
        if value is not None
    )
