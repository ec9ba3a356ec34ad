"""The exact errors of a plain linear algorithm over a run, by the cheapest route.

Rounding shows in three places that the floor does not cover. A variance that is exactly 0 comes out as about
1e-16 of a step's square. Where the chain ends in a deterministic cycle, the variance is of order α², and
keeps about six digits at α = 1e-9. Where the chain all but splits into groups of states, digits go as the
mixing time grows, and about six are left if the groups are joined by a probability of 1e-10.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError, LimitError
from algorithms.base.progress import Progress, silent
from algorithms.moments.cost import Size, arithmetic, choose_route
from algorithms.moments.formulation import DOUBTFUL, PROMISED, ROUNDINGS, SENSITIVE, Formulation, Query
from algorithms.moments.limit import LongRun, checked_long_run
from algorithms.moments.squaring import by_squaring
from algorithms.stepsizes import Schedule, marks_up_to
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.run import Run

SMALLEST = 1e-290  # below this, moments underflow
VIOLENT = 100  # a step that can be this many times the error cancels digits, so its loss is measured
DOUBT = 100  # an accuracy that one repeat measured may be short by this factor
UNLUCKY = 1e3  # a probe's start may have this much less of the slowest direction than the rounding has


class ErrorEnvelope(NamedTuple):
    """The true values lie from `lower` to `upper`, which allow for `accuracy` and for the absolute floor.

    `is_rounding` marks the values that the floor may change by more than a relative 1e-6.
    """

    lower: Floats
    upper: Floats
    is_rounding: Bools


@dataclass(frozen=True, eq=False)
class Moments:
    """The errors at each of `steps`, in the user's coordinates.

    `curves` has every quantity that is defined on the problem. `mean` is its E‖θ − θ*‖², which is
    `squared_bias` plus `variance`. `tracking` is its E‖w − w*(θ)‖², and is None without w.

    `stable` is None unless the stepsizes are constant and it could be decided. `limits` is empty, and `limit`
    and `tracking_limit` are None, unless it is True and rounding allows. `diverged_at` is the first mark at
    which the moments have left float64, and the curves end before it. `accuracy` is the relative error of
    `curves` and `limits`. Rounding also has an absolute floor, and `envelopes` and `limit_envelopes` allow
    for both. `notes` says why anything is missing, and `run` is the plain run that all this is about.
    """

    steps: list[int]
    mean: Floats
    squared_bias: Floats
    variance: Floats
    tracking: Floats | None
    stable: bool | None
    limit: float | None
    tracking_limit: float | None
    diverged_at: int | None
    notes: tuple[str, ...]
    curves: dict[str, Floats]
    limits: dict[str, float]
    accuracy: float
    envelopes: dict[str, ErrorEnvelope]
    limit_envelopes: dict[str, ErrorEnvelope]
    run: Run

    def require_run(self, run: Run) -> None:
        """Refuse to stand for a run that differs from this one in more than its balls."""
        own = self.run
        for what, is_same in (
            ("problem or algorithm", own.model.is_same(run.model)),
            ("schedule", own.schedule == run.schedule),
            ("number of steps", own.steps == run.steps),
            ("average", own.average_from == run.average_from),
        ):
            if not is_same:
                raise InputError(f"`exact` is the error of a run with another {what}. Leave it out.")


def exact_error(
    model: LinearAlgorithm,
    schedule: Schedule,
    steps: int,
    *,
    average_from: int | None = None,
    marks: Iterable[int] | None = None,
    quickest: bool = False,
    progress: Progress | None = None,
) -> Moments:
    """Compute the errors of a linear algorithm without projection, free of sampling noise.

    Parameters
    ----------
    model : LinearAlgorithm
        The algorithm on its problem, such as `TDC(problem)`.
    schedule : Polynomial or Blockwise
        The stepsizes, for your own features.
    steps : int
        The number of updates.
    average_from : int, optional
        With N, the estimate at step t > N is the mean of θ_N, …, θ_(t−1). The tracking error stays that of
        the current iterates.
    marks : iterable of int, optional
        The steps at which the curves are read, beside the last. By default there are ten to a decade.
    quickest : bool
        Whether to settle for a relative 1e-6 wherever that is quicker, and not only in a long computation.
    progress : callable, optional
        It is called with the work done and the work in all.

    Returns
    -------
    Moments
        The curves and, for constant stepsizes, stability and the limits.

    Raises
    ------
    LimitError
        If the request is too large.
    ConditioningError
        If rounding may change a result by more than a relative 1e-6.

    Examples
    --------
    >>> from algorithms import TD, Polynomial, from_arrays
    >>> model = TD(from_arrays([[1]], [1], gamma=0))
    >>> exact_error(model, Polynomial(0.5, 0), 3).mean
    array([0.25    , 0.0625  , 0.015625])
    """
    run = Run(model, schedule, steps, average_from=average_from)
    route, size, marks = choose_route(run, quickest)[0], Size.of(run.system), marks_up_to(steps, marks)
    with arithmetic():
        formulation = Formulation.of(model, filter(model.defines, model.quantities))
        query, names = Query(formulation, run, marks), formulation.quantities
        final, limit_error = _long_run(query) if schedule.is_constant else (None, 0.0)
        # A jump checks its own residual, and a repeat would double the longest requests.
        in_doubt = limit_error > (PROMISED if route == "jumping" else SENSITIVE)
        parts, accuracy, envelopes = _checked_curve(query, route, in_doubt, progress or silent)

        stable, limits, limit_envelopes = final.stable if final and limit_error < math.inf else None, {}, {}
        if final and stable and limit_error <= PROMISED:
            accuracy = max(accuracy, limit_error)
            limits = dict(zip(names, final.limits.tolist(), strict=True))
            floors = _drifted(final.limits, formulation.drift(math.inf))
            floors += limit_error * formulation.floors * formulation.is_ill_conditioned
            limit_envelopes = _envelopes(names, final.limits, DOUBT * max(limit_error, SENSITIVE), floors)
    curves = dict(zip(names, parts.sum(axis=2).T, strict=True))
    found = Moments(
        steps=marks[: len(parts)],
        mean=curves["error"],
        squared_bias=parts[:, 0, 0],
        variance=parts[:, 0, 1],
        tracking=curves.get("tracking"),
        stable=stable,
        limit=limits.get("error"),
        tracking_limit=limits.get("tracking"),
        diverged_at=marks[len(parts)] if len(parts) < len(marks) else None,
        notes=(),
        curves=curves,
        limits=limits,
        accuracy=accuracy,
        envelopes=envelopes,
        limit_envelopes=limit_envelopes,
        run=run,
    )
    return replace(found, notes=tuple(_notes(found, run, size)))


def estimated_seconds(
    model: LinearAlgorithm, schedule: Schedule, steps: int, *, average_from: int | None = None
) -> float:
    """Estimate how long `exact_error` takes, from sizes alone. An ill-conditioned problem takes longer.

    Parameters
    ----------
    model, schedule, steps, average_from
        As for `exact_error`.

    Returns
    -------
    float
        Seconds on two cores, or inf where `exact_error` raises `LimitError` at once.

    Examples
    --------
    >>> from algorithms import TDC, Polynomial, load
    >>> estimated_seconds(TDC(load("coin")), Polynomial(0.01, 0.1), 10**40)
    inf
    """
    with suppress(LimitError):
        return choose_route(Run(model, schedule, steps, average_from=average_from))[1]
    return math.inf


def _long_run(query: Query) -> tuple[LongRun | None, float]:
    """With its relative error. Only a problem that is well conditioned gets past with a large one."""
    formulation, averaged = query.formulation, query.run.average_from is not None
    found, error = checked_long_run(formulation, *query.run.scaled_schedule.first, averaged)
    if formulation.is_ill_conditioned:
        formulation.require_accurate(error, "the limit of the error")
    return found, error


def _checked_curve(
    query: Query, route: str, in_doubt: bool, progress: Progress
) -> tuple[Floats, float, dict[str, ErrorEnvelope]]:
    """[mark, quantity, part], its relative error, and each quantity's envelope."""
    formulation = query.formulation
    in_doubt |= max(query.run.scaled_schedule.first) * formulation.model.ratio.max() > VIOLENT
    repeats = formulation.is_ill_conditioned or in_doubt
    parts, jumps_error = _curve(query, route, lambda done, total: progress(done, total * (1 + repeats)))
    values = parts.sum(axis=2)
    rounding, floors = formulation.expected_error(values, query.travel), _floors(query, route, values)
    # Jumps and repeats hold a small value only to the formulation's own floors.
    margin, unheld = rounding + jumps_error, jumps_error
    if repeats or rounding > DOUBTFUL:
        second_half: Progress = (lambda done, total: progress(total + done, 2 * total)) if repeats else silent
        repeated = _curve(replace(query, formulation=formulation.perturbed), route, second_half)[0]
        both = min(len(parts), len(repeated))
        measured = formulation.measured_error(values[:both], repeated[:both].sum(axis=2), floors[:both])
        rounding = max(measured, SENSITIVE) if abs(len(parts) - len(repeated)) <= 1 else math.inf
        formulation.require_accurate(rounding, "the exact error")
        margin, unheld = DOUBT * rounding + jumps_error, jumps_error + rounding * repeats
    progress(1, 1)
    envelopes = _envelopes(formulation.quantities, values, margin, floors + unheld * formulation.floors)
    return parts, rounding + jumps_error, envelopes


def _floors(query: Query, route: str, values: Floats) -> Floats:
    """[mark, quantity]: the absolute error that rounding may leave, as `formulation` derives it."""
    formulation = query.formulation
    values = np.vstack([formulation.starting_terms, values])
    drift, leak = formulation.drift(query.travel), ROUNDINGS * np.maximum.accumulate(values)
    floors = _drifted(values, drift) + leak
    if (floors <= PROMISED * values).all():
        return floors[1:]
    probe = replace(query, formulation=formulation.probe, marks=sorted({0, *query.marks}), is_rough=True)
    sizes, (parts, jumps_error) = np.full(len(probe.marks), np.inf), _curve(probe, route, silent)
    sizes[: len(parts)] = parts.sum(axis=(1, 2)) + jumps_error * probe.formulation.floors.sum()
    sizes /= sizes[0]
    kept = sizes[-len(query.marks) :][: len(values) - 1, None]
    floors = _drifted(values[1:], drift * np.sqrt(np.maximum(kept, 1)))
    floors += leak[1:] * np.minimum(UNLUCKY * kept, np.maximum(kept, 1)) + SMALLEST
    return np.nan_to_num(floors, nan=np.inf, posinf=np.inf)


def _drifted(values: Floats, drift: Floats) -> Floats:
    """How far a mean square can move when its root moves by `drift`."""
    return drift * (2 * np.sqrt(values) + drift)


def _envelopes(
    names: Iterable[str], values: Floats, relative: float, floors: Floats
) -> dict[str, ErrorEnvelope]:
    """From values and their absolute errors, each as [..., quantity]."""
    lower, upper = np.maximum(values * (1 - relative) - floors, 0), values * (1 + relative) + floors
    is_rounding = floors > PROMISED * values
    return dict(zip(names, map(ErrorEnvelope, lower.T, upper.T, is_rounding.T), strict=True))


def _curve(query: Query, route: str, progress: Progress) -> tuple[Floats, float]:
    """[mark, quantity, part], and the relative error that the route adds to rounding."""
    transitions, error = query.transitions, 0.0
    if transitions.at_rest:
        at_rest = query.errors(0, transitions.first[:-1], np.zeros((transitions.size - 1,) * 2))
        curve = [at_rest] * len(query.marks)
    elif route == "squaring":
        curve = by_squaring(query, progress)
    else:
        from algorithms.moments import jumping, stepping  # they load numba

        if route == "jumping":
            curve, error = jumping.by_jumping(query, progress)
        else:
            curve = stepping.by_stepping(query, progress)
    return np.reshape(curve, (-1, len(query.formulation.quantities), 2)), error


def _notes(found: Moments, run: Run[LinearAlgorithm], size: Size) -> Iterable[str]:
    if not run.schedule.is_constant:
        yield "Stability and the limit are found for constant stepsizes only."
    elif not (size.can_solve or size.has_matrix):
        yield f"Stability and the limit are not found, since the problem is too large: {size}."
    elif found.stable is None:
        yield (
            "Stability and the limit are not found: their equations are too ill conditioned at these "
            "stepsizes, as happens at the edge of stability."
        )
    elif not found.stable:
        yield (
            "The iteration is not stable in mean square at these stepsizes, so there is no limit. Rare runs "
            "can carry the growth, and a simulation may then miss it."
        )
    elif not found.limits:
        yield (
            f"The limit is left out: it is so ill conditioned that rounding may change it by a relative "
            f"{PROMISED:g}, as at the edge of stability, or where the chain all but splits."
        )
    elif size.period > 1 and run.average_from is None:
        yield (
            f"The chain has period {size.period}, so the error ends in a cycle, and the limit is that "
            "cycle's maximum."
        )
    if found.diverged_at is not None:
        yield (
            f"The moments are beyond the range of float64 by step {found.diverged_at:,}, so the curve ends "
            "early."
        )
