"""The exact mean squared error of a linear algorithm without projection."""

from dataclasses import dataclass

from algorithms.base.arrays import Floats
from algorithms.updates.run import Run
from bounds.methods.exact import ExactError
from bounds.methods.method import Estimate
from bounds.questions.request import Request
from bounds.questions.result import Answer


@dataclass(frozen=True, eq=False, repr=False)
class Exact(Answer):
    """`mean` and `limit` are those of the chosen quantity, and `curves` has every one.

    The error in θ is `squared_bias` plus `variance`. `stable` is about the mean square, and is None unless
    the stepsizes are constant. `accuracy` bounds the relative error of the computation.
    """

    question = "exact"
    quantity: str
    steps: list[int]
    mean: Floats
    squared_bias: Floats
    variance: Floats
    tracking: Floats | None
    curves: dict[str, Floats]
    stable: bool | None
    limit: float | None
    accuracy: float
    diverged_at: int | None
    notes: tuple[str, ...]


def exact_of(study: Request, run: Run, estimate: Estimate | None = None) -> Exact:
    """`estimate` is the exact error, if it has been computed."""
    quantity = study.quantity.name
    found = (estimate or ExactError().estimate(run, quantity)).detail
    return Exact(
        study,
        run.plain,
        quantity,
        found.steps,
        found.curves[quantity],
        found.squared_bias,
        found.variance,
        found.tracking,
        found.curves,
        found.stable,
        found.limits.get(quantity),
        found.accuracy,
        found.diverged_at,
        found.notes,
    )
