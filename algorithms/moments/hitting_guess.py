"""A guess at the hitting time that needs no power of L.

With small stepsizes the mean iterate follows the mean update, and the noise has reached its limit by the time
that the start is forgotten. The error is then its limit, plus what the mean update has left of the start.
"""

import math

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.moments.trials import Pair, Trials

READINGS = 1_000
SAFE_RISE = 0.4  # of the room


def guessed_hitting_time(trials: Trials, pair: Pair, room: float) -> float | None:
    """When the start's share of the error falls for good to `room`. None if it never does."""
    transitions = trials.formulation.transitions
    stepsizes = transitions.per_entry(transitions.per_block(*pair) * trials.factor)
    changes, modes = np.linalg.eig((stepsizes[:, None] * transitions.mean_field)[:-1, :-1])
    # log(1 + x), which complex arithmetic would round to 0 for a tiny x
    rates = np.where(np.abs(changes) < 1e-4, changes - changes**2 / 2, np.log(1 + changes + 0j))
    if not (np.isfinite(rates).all() and rates.real.max() < 0):
        return None
    settled = -trials.formulation.inverse_field @ transitions.mean_field[:-1, -1]
    weights = np.linalg.lstsq(modes, transitions.first[:-1] - settled)[0]
    steps = np.geomspace(1, 1 - 100 / rates.real.max(), READINGS)
    moved: Floats = ((np.exp(np.outer(steps, rates)) * weights) @ (trials.readout[:, :-1] @ modes).T).real
    left = np.sum(moved * (moved + 2 * trials.readout @ np.append(settled, 1)), axis=1)
    # The best stepsizes let a late rise just touch the level, where a guess that is a little off would fail.
    left[1:][np.diff(left) > 0] /= SAFE_RISE
    last = np.flatnonzero(left > room).max(initial=-1)
    if not 0 <= last < READINGS - 1:
        return None if last >= 0 else 0.0
    share = (left[last] - room) / (left[last] - left[last + 1])
    return math.exp((1 - share) * math.log(steps[last]) + share * math.log(steps[last + 1]))
