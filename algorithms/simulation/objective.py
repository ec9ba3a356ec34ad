"""Greedy-GQ's softmax, tracking error and ∇J, for eight runs at a time.

These are the formulas of `algorithms.greedy_gq`, which they are tested against.
"""

from typing import NamedTuple

import numpy as np

from algorithms.arrays import Floats
from algorithms.greedy_gq import GreedyGQ
from algorithms.simulation.compiling import inlined, kernel
from algorithms.simulation.matrices import Sparse, across_lanes, row_times
from algorithms.simulation.vectors import LANES, Vector, aligned, broadcast, exp, load, store, where_less


class Objective(NamedTuple):
    """State s has the rows of `features` from first_row[s] to first_row[s + 1]. The episode's end has one."""

    first_row: np.ndarray
    softmax: float
    features: Sparse
    features_T: Sparse
    reward_weights: Floats
    value_weights: Sparse
    value_weights_T: Sparse
    C: Sparse

    @classmethod
    def of(cls, model: GreedyGQ) -> "Objective":
        return cls(
            np.cumsum([0, *model.available.sum(axis=1), 1]).astype(np.uint32),
            float(model.softmax),
            Sparse.of(model.rows),
            Sparse.of(model.rows.T),
            model.reward_weights,
            Sparse.of(model.value_weights),
            Sparse.of(model.value_weights.T),
            Sparse.of(model.C),
        )

    def measure(self, theta: Floats, w: Floats, gradient: bool) -> Floats:
        """[2, run]: ‖z‖², and ‖∇J‖² if it is asked for."""
        thetas, ws = across_lanes(theta), across_lanes(w)
        squares = np.zeros((2, len(thetas), LANES))
        sizes = np.diff(self.first_row).max(), self.first_row[-1], len(self.first_row), *[thetas.shape[1]] * 2
        scratch = tuple(aligned(np.empty((size, LANES))) for size in sizes)
        _measure(self, thetas, ws, gradient, scratch, squares)
        return squares.reshape(2, -1)[:, : len(theta)]


@inlined
def soft_value(q: Floats, count: Vector, softmax: float, shares: Floats) -> Vector:
    """V̄ from action values [action, lane], of which `count` are available and the rest are repeats.

    `shares` is filled with the share of each action's features in φ̂.
    """
    top = softmax * load(q, 0)
    for a in range(1, len(q)):
        logit = softmax * load(q, a)
        top = where_less(top, logit, logit, top)
    mass = value = broadcast(0.0)
    for a in range(len(q)):
        weight = where_less(float(a), count, exp(softmax * load(q, a) - top), 0.0)
        mass, value = mass + weight, value + weight * load(q, a)
        store(shares, a, weight)
    per_mass = 1.0 / mass
    value = value * per_mass
    for a in range(len(q)):
        store(shares, a, load(shares, a) * per_mass * (1.0 + softmax * (load(q, a) - value)))
    return value


@kernel
def _measure(
    objective: Objective, thetas: Floats, ws: Floats, gradient: bool, scratch: tuple, squares: Floats
) -> None:
    q, shares, values, w_star, mean_delta_phi = scratch
    first_row = objective.first_row
    n_states, dimension = len(first_row) - 2, len(objective.reward_weights)
    for group in range(len(thetas)):
        theta = thetas[group]
        for s in range(n_states):
            low, count = np.int64(first_row[s]), np.int64(first_row[s + 1] - first_row[s])
            for a in range(count):
                store(q, a, row_times(objective.features, low + a, theta))
            store(values, s, soft_value(q[:count], broadcast(count), objective.softmax, shares[low:]))

        square = broadcast(0.0)
        for i in range(dimension):
            ideal = (
                objective.reward_weights[i] + row_times(objective.value_weights_T, i, values) - load(theta, i)
            )
            store(w_star, i, ideal)
            z = load(ws[group], i) - ideal
            square = square + z * z
        store(squares[0], group, square)
        if not gradient:
            continue

        for i in range(dimension):
            store(mean_delta_phi, i, row_times(objective.C, i, w_star))
        for s in range(n_states):
            pull = row_times(objective.value_weights, s, mean_delta_phi)
            for row in range(first_row[s], first_row[s + 1]):
                store(shares, row, pull * load(shares, row))
        square = broadcast(0.0)
        for i in range(dimension):
            slope = -2.0 * (load(mean_delta_phi, i) - row_times(objective.features_T, i, shares))
            square = square + slope * slope
        store(squares[1], group, square)
