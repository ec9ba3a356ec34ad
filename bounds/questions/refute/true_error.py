"""The left side of a theorem: first found quickly, and then bounded from below."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import special

from algorithms import moments
from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, text
from algorithms.moments.cost import Size, arithmetic
from algorithms.moments.formulation import Formulation
from algorithms.moments.limit import FEW_UNKNOWNS
from algorithms.moments.trials import Trials
from algorithms.updates.run import Run
from bounds.methods.simulation import Sampling
from bounds.questions.refute.claims import MARGIN, MOST_TAKEN, Case
from bounds.questions.refute.draws import Draw
from bounds.study import Study

RUNS, FRESH_RUNS, RISK = 32, 4096, 1e-9  # the last is that of each refutation by simulation
RESOLUTION = 1e-14


def against_the_error(claim: str, bound: Number, draw: Draw, study: Study, is_plain: bool) -> Case:
    """The left side is quickly found, and `lowest_error` must bear it out."""
    run, quantity = study.run(projection=not is_plain if study.settings.paper else None), study.quantity.name
    if not (run.is_plain and run.model.is_linear):
        if run.steps > 1000 * MOST_TAKEN:
            raise InputError("The run is too long to simulate.")
        error = Sampling(RUNS, draw["turn"], 1).estimate(run, quantity, [run.steps]).values[-1]
        left = math.inf if error is None else _resolved(error, run)
        return Case(claim, left, bound, draw, study, "simulate")
    if run.schedule.decays or Size.of(run.system).unknowns > FEW_UNKNOWNS:
        error = _exact(study).envelopes[quantity].lower[-1]
    else:
        with arithmetic():
            trials = Trials(run.model.remembered(Formulation.of, (quantity,)), run.average_from)
            error = trials.error_at(run.schedule, run.steps)
    return Case(claim, _resolved(error, run), bound, draw, study, "exact")


def _resolved(error: Any, run: Run) -> float:
    """An error at the level of θ*'s own rounding counts as 0, since the bound is computed from that float."""
    size = run.model.r_max + np.linalg.norm(run.system.centre if run.model.is_linear else run.model.theta0)
    return error if error > RESOLUTION * size**2 else 0.0


def _exact(study: Study) -> moments.Moments:
    run = study.run().plain
    found = moments.exact_error(run.model, run.schedule, run.steps, average_from=run.average_from, marks=[])
    if found.diverged_at:
        raise InputError("The error has left float64, and a shorter run will show the same.")
    return found


def lowest_error(case: Case) -> tuple[float, str]:
    """A value that the true error is not below, and how that is known."""
    study, quantity = case.study, case.study.quantity.name
    if case.command == "simulate":
        run = study.run(projection=True if study.settings.paper else None)
        found = Sampling(FRESH_RUNS, case.draw["turn"] + 1, 1).estimate(run, quantity, [run.steps]).detail
        if found.diverged_at:
            raise InputError("The runs have left float64.")
        # For X ≥ 0 with a mean of m or less, each Π(1 − λ + λX/m) has a mean of 1 or less.
        level, bets = float(case.right) * (1 + 2 * MARGIN), np.array([0.01, 0.03, 0.1, 0.3, 0.9])[:, None]
        gains = np.log1p(bets * (found.curves[quantity].values[-1] / max(level, 1e-300) - 1)).sum(axis=1)
        is_sure = special.logsumexp(gains) > math.log(len(bets) / RISK)
        confidence = f"with a confidence of 1 − {text(RISK)} whatever their law"
        return level * is_sure, f"{FRESH_RUNS:,} fresh runs confirm it, {confidence}."
    lowest, how = _exact(study).envelopes[quantity].lower[-1], "The exact error allows for its own rounding."
    with suppress(InputError):  # python-flint is optional
        from algorithms.certificate.rigorous import enclosed_error

        lowest = max(lowest, enclosed_error(study.run().plain, quantity))
        how = "Ball arithmetic confirms the error."
    return float(lowest), how
