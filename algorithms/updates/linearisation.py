"""Reading a `LinearSystem` off an update, so that the update is written only once.

An update that is built from φ, γφ′ and inner products with them is fixed by what it does on three axes: one
along φ, one along γφ′, and one across both, where only a decay acts. What is found there is then held
against the update on the problem's own transitions, so an update of any other form is noticed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.linalg import dot, length, unit
from algorithms.updates.system import LinearSystem

# With features this long, a decay vanishes in the rounding of the terms that are quadratic in them.
LONG = 2.0**100
# These are always tried, so that an algorithm has one form on every problem, on-policy ones included.
USUAL_RATIOS = (1.0, 0.0, 0.5, 2.0, 8.0)
CHECKED_ENTRIES = 2**18  # transitions times features


class Transition(NamedTuple):
    """What an update sees, in your own units. The last axis holds the features, or a single number."""

    phi: Floats
    gamma_next_phi: Floats  # γφ′, which is 0 where the episode ends
    reward: Floats
    ratio: Floats  # the target's probability of the action, over the behaviour's

    def td_error(self, theta: Floats) -> Floats:
        """δ = r + γφ′ᵀθ − φᵀθ."""
        return self.reward + dot(self.gamma_next_phi - self.phi, theta)

    def estimate(self, weights: Floats) -> Floats:
        """φᵀw, for any weights w."""
        return dot(self.phi, weights)


Rule = Callable[[Transition, Floats, Floats], tuple[Floats, Floats]]
Directions = Callable[[Ints, Floats, Floats], tuple[Floats, Floats]]


class Form(NamedTuple):
    """The fields of a `LinearSystem` that the update decides. `decay` is in the user's units."""

    readings: Floats
    gains: Floats
    weights: Floats
    decay: Floats


def form_of(rule: Rule, blocks: int, ratio: Floats) -> Form:
    """`ratio` has one entry for each transition."""
    distinct, which = np.unique(ratio, return_inverse=True)
    ratios = np.concatenate([USUAL_RATIOS, distinct])[:, None]
    axes, zero, each_ratio = np.eye(3), np.zeros(3), np.ones_like(ratios)

    def response(theta: Floats, w: Floats, reward: float = 0) -> Floats:
        """[ratio, block, axis]"""
        x = Transition(each_ratio * LONG * axes[0], each_ratio * LONG * axes[1], each_ratio * reward, ratios)
        moves = np.broadcast_arrays(*rule(x, each_ratio * theta, each_ratio * w), x.phi)[:blocks]
        return np.nan_to_num(np.stack(moves, axis=1), posinf=0, neginf=0)

    by_block = [[response(axis, zero) for axis in axes], [response(zero, axis) for axis in axes]][:blocks]
    inputs = [to_side / LONG**2 for to_axes in by_block for to_side in to_axes[:2]]
    coefficients = np.stack([*inputs, response(zero, zero, reward=1) / LONG], axis=-1)[:, :, :2]
    coefficients[np.abs(coefficients) < 1 / LONG] = 0  # all that is left of a decay

    patterns, weights = _row_basis(coefficients.reshape(len(ratios), -1).T)
    # Reversed, so that a reading of the reward has it with the factor 1.
    gains, readings = _row_basis(patterns.T.reshape(-1, 2 * blocks + 1)[:, ::-1])
    return Form(
        readings=readings[:, ::-1].copy(),
        gains=gains.reshape(len(weights), blocks, 2, len(readings)),
        weights=weights.T[len(USUAL_RATIOS) + which],
        decay=np.array([to_axes[2][0, :, 2] for to_axes in by_block]).T,
    )


def agrees(system: LinearSystem, directions: Directions) -> bool:
    """Whether the system moves random iterates as the update does, on a sample of the transitions."""
    random, reward, d = np.random.default_rng(0), system.chain.reward, system.dimension
    extremes = [reward.argmin(), reward.argmax(), *system.weights.argmax(axis=0)]
    o = np.append(extremes, random.permutation(len(reward))[: max(64, CHECKED_ENTRIES // d)])
    U, V = system.factors(o)
    # A clipped update is linear near zero, and large iterates would drown the reward.
    for size in (1.0, 1e9):
        iterates = np.zeros((2, len(o), d))
        used = iterates[: system.blocks]
        used[...] = size * random.standard_normal(used.shape)
        e = np.hstack([*(used - system.centre[:, None]), np.ones((len(o), 1))])[..., None]
        decay = np.hstack(list(np.tensordot(system.decay, used, 1)))
        found = (U @ (V.mT @ e))[:, :-1, 0] + decay
        wanted = np.hstack(np.broadcast_arrays(*directions(o, *iterates), used[0])[: system.blocks])
        terms = length((np.abs(U) @ (np.abs(V).mT @ np.abs(e)))[..., 0]) + length(decay) + length(e[..., 0])
        if not (length(found - wanted) <= 1e-9 * terms).all():
            return False
    return True


def _row_basis(matrix: Floats) -> tuple[Floats, Floats]:
    """Coefficients and a basis whose product is the matrix. The basis is rows of it, scaled to begin with 1.

    Rows with many zeros are preferred, and a coefficient that is whole but for rounding is made whole.
    """
    sizes = np.abs(matrix).max(axis=0, initial=0)
    scaled, chosen = matrix / np.where(sizes > 0, sizes, 1), list[int]()
    for row in np.argsort(np.count_nonzero(matrix, axis=1), kind="stable"):
        if np.linalg.matrix_rank(unit(scaled[[*chosen, row]]), rtol=1e-12) > len(chosen):
            chosen.append(row)
    leading = np.array([matrix[row][matrix[row] != 0][0] for row in chosen])[:, None]
    coefficients = np.linalg.lstsq((scaled[chosen] / leading).T, scaled.T)[0].T
    rounding = 1e-14 * np.abs(coefficients).max(axis=1, keepdims=True, initial=0)
    is_whole = np.abs(coefficients - coefficients.round()) < rounding
    return np.where(is_whole, coefficients.round(), coefficients) + 0, matrix[chosen] / leading + 0
