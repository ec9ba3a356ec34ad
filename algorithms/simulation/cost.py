"""How much may be asked of the simulator, and roughly how long it takes."""

import math

from algorithms.errors import InputError, LimitError
from algorithms.limits import require_at_most
from algorithms.model import Model
from algorithms.stepsizes import log_spaced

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


def estimated_seconds(model: Model, steps: int, runs: int) -> float:
    """One core's time, from the problem's sizes alone, so that it is the same on every machine.

    It is infinite past the limit on steps.
    """
    if steps > MAX_STEPS:
        return math.inf
    rows_read = 1 + model.features[0].size // model.dimension
    used = model.rows[model.rows.any(axis=1)] != 0
    width = int((model.dimension - used[:, ::-1].argmax(axis=1) - used.argmax(axis=1)).max())
    update, reading = rows_read * (3 + 0.12 * width), 0.3 * int(used.sum())  # nanoseconds
    return (runs + 8) * (steps * update + len(log_spaced(int(steps))) * reading) * 1e-9
