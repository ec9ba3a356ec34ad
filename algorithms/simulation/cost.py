"""How much may be asked of the simulator, and roughly how long it takes."""

import math

import numpy as np

from algorithms.base.errors import InputError, LimitError
from algorithms.base.limits import require_at_most
from algorithms.simulation.span import row_width, sparsest_features
from algorithms.stepsizes import log_spaced
from algorithms.updates.algorithm import Algorithm

MAX_STEPS = 10**12
MAX_RUNS = 10**6
MAX_UPDATES = 10**14  # steps × runs: about a week of one core
MAX_KEPT = 10**8  # runs × (features + marks), which sets the memory


def require_within_limits(steps: int, runs: int) -> None:
    if steps < 0:
        raise InputError(f"steps must be 0 or more, not {steps}.")
    if runs < 1:
        raise InputError(f"runs must be 1 or more, not {runs}.")
    if steps > MAX_STEPS:
        raise LimitError(f"Too many steps to simulate: the limit is {MAX_STEPS:.0e}.")
    require_at_most(runs, MAX_RUNS, "runs")
    require_at_most(steps * runs, MAX_UPDATES, "updates (steps × runs)")


def estimated_seconds(model: Algorithm, steps: int, runs: int) -> float:
    """Estimate a simulation's time on one core from its sizes alone, so it is the same on every machine.

    Parameters
    ----------
    model : Algorithm
        The algorithm on its problem.
    steps, runs : int
        As for `simulate`, with its default curves and no projections.

    Returns
    -------
    float
        Roughly the seconds, which are infinite past the limit on steps.

    Examples
    --------
    >>> from algorithms import TDC, load
    >>> round(estimated_seconds(TDC(load("garnet")), steps=10**7, runs=64))
    4
    """
    if steps > MAX_STEPS:
        return math.inf
    width = row_width(sparsest_features(model)[0])
    if system := model.system:
        passes = system.readings[:, :-1].any(axis=0).sum() + system.gains.any(axis=(0, 3)).sum()
        # Only a decay that shrinks each iterate by itself is spared a pass over all the features.
        in_full = (system.decay != np.diag(np.minimum(system.decay.diagonal(), 0))).any()
        update = 2 + 0.55 * passes * width + 0.5 * model.dimension * in_full  # nanoseconds
        update += 0.009 * np.clip(model.dimension - 100, 0, 500)  # many weights leave the fastest cache
    else:
        update = (1 + model.features.shape[1]) * (2 + width)
    reading = 0.3 * np.count_nonzero(model.rows)
    return float((runs + 8) * (steps * update + len(log_spaced(int(steps))) * reading) * 1e-9)
