"""Greedy-GQ's softmax, tracking error, J and ∇J, for eight runs at a time.

These are the formulas of `algorithms.greedy_gq`, which they are tested against.
"""

from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import Sparse, inlined, kernel
from algorithms.greedy_gq import GreedyGQ
from algorithms.simulation._memory import aligned_empty, load, store
from algorithms.simulation._vectors import LANES, Vector, broadcast, exp, where_less
from algorithms.simulation.sampling import first_pairs
from algorithms.simulation.sparse import add_outer, row_times


class Objective(NamedTuple):
    """State s has the rows of `features` from first_pair[s] to first_pair[s + 1]."""

    first_pair: Ints
    softmax: float
    features: Sparse
    reward_weights: Floats
    value_weights: Sparse
    C: Sparse

    @classmethod
    def of(cls, model: GreedyGQ) -> "Objective":
        return cls(
            first_pairs(model.chain)[:-1].astype(np.int64),
            float(model.softmax),
            Sparse.of(model.rows),
            model.reward_weights,
            Sparse.of(model.value_weights),
            Sparse.of(model.C),
        )

    def measure(self, theta: Floats, w: Floats, gradient: bool) -> Floats:
        """[3, group, run]: ‖z‖², and with `gradient` ‖∇J‖² and J. The iterates are [group, feature, run]."""
        squares = np.zeros((3, len(theta), LANES))
        sizes = np.diff(self.first_pair).max(), self.first_pair[-1], *[len(self.reward_weights)] * 3
        scratch = tuple(aligned_empty((size, LANES)) for size in sizes)
        _measure(self, theta, w, gradient, scratch, squares)
        return squares


@inlined
def soft_value(q: Floats, count: Vector, softmax: float, shares: Floats) -> Vector:
    """V̄ from action values [action, run], of which each run's first `count` are available.

    `shares` is filled with the share of each action's features in φ̂.
    """
    top = broadcast(-np.inf)
    for a in range(len(q)):
        logit = where_less(float(a), count, softmax * load(q, a), -np.inf)
        top = where_less(top, logit, logit, top)
        store(shares, a, logit)
    mass = value = broadcast(0.0)
    for a in range(len(q)):
        weight = exp(load(shares, a) - top)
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
    first_pair, softmax, features, reward_weights, value_weights, C = objective
    q, shares, w_star, mean_delta_phi, correction = scratch
    n_states, dimension = len(first_pair) - 1, len(reward_weights)
    for g in range(len(thetas)):
        for i in range(dimension):
            store(w_star, i, reward_weights[i] - load(thetas[g], i))
        for s in range(n_states):
            low, count = first_pair[s], first_pair[s + 1] - first_pair[s]
            for a in range(count):
                store(q, a, row_times(features, low + a, thetas[g]))
            add_outer(
                value_weights, s, soft_value(q[:count], broadcast(count), softmax, shares[low:]), w_star
            )
        square = broadcast(0.0)
        for i in range(dimension):
            z = load(ws[g], i) - load(w_star, i)
            square = square + z * z
        store(squares[0], g, square)
        if not gradient:
            continue

        mspbe = broadcast(0.0)
        for i in range(dimension):
            store(mean_delta_phi, i, row_times(C, i, w_star))
            store(correction, i, broadcast(0.0))
            mspbe = mspbe + load(w_star, i) * load(mean_delta_phi, i)
        store(squares[2], g, where_less(mspbe, 0.0, 0.0, mspbe))  # rounding can leave it below 0
        for s in range(n_states):
            pull = row_times(value_weights, s, mean_delta_phi)
            for pair in range(first_pair[s], first_pair[s + 1]):
                add_outer(features, pair, pull * load(shares, pair), correction)
        square = broadcast(0.0)
        for i in range(dimension):
            slope = -2.0 * (load(mean_delta_phi, i) - load(correction, i))
            square = square + slope * slope
        store(squares[1], g, square)
