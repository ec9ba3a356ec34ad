"""Δ_t = max_s TV(P^t(s, ·), μ) and δ_t, the largest distance between two rows of P^t, on a grid of lags.

Δ never rises, so a grid that thins out geometrically is enough, and a chain that needs 1e6 steps costs little
more than one that needs ten.

A large chain that mixes slowly takes a short cut. Its lag doubles for as long as the stride stays below a
tenth of a lag at which Δ is still above 0.1. Longer strides raise an envelope by at most one stride's decay,
so they add at most a tenth to the time in which it falls to 0.1 or below. From there the powers are
compressed, and each distance comes with a bound on its error. If that bound grows too wide, the plain walk
takes over.
"""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats
from algorithms.base.linalg import product
from algorithms.mdp.chain import Chain
from algorithms.mdp.deviation import EPSILON, Deviation, absolute_row_sums

LONGEST_LAG = 10**15  # beyond it, ρ cannot be told from 1 in float64
FEW_STATES = 64  # up to here, all pairs of rows are compared
MANY_STATES = 500  # beyond it, sparse products and the short cut pay
FAR, STRIDES = 0.1, 10  # a stride is short if Δ is above FAR after this many
SHORTEST_CUT = 16  # the least stride for which the short cut is taken
WIDEST_ERROR, HARMLESS_ERROR = 1e-2, 1e-10  # relative, and absolute: below any distance that sets an envelope


class Distance(NamedTuple):
    """Δ and δ at one lag, and the state whose row is farthest from μ. Δ holds up to `last_lag` too.

    Where the powers were compressed, the true Δ is at most `to_stationary`, and at most `slack` below it.
    """

    lag: int
    last_lag: int
    to_stationary: float
    between_rows: float
    state: int
    slack: float = 0.0


class Walk:
    """A chain's distances. Each is computed once, however often they are read."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._known: list[Distance] = []
        self._rest: Iterator[Distance] | None = None

    def __iter__(self) -> Iterator[Distance]:
        for index in count():
            if index == len(self._known):
                # An interrupted generator is spent, so it is kept only once it has answered.
                rest, self._rest = self._rest or islice(_quickest(self._chain), index, None), None
                self._known += islice(rest, 1)
                self._rest = rest
            if index == len(self._known):
                return
            yield self._known[index]


def distances(chain: Chain, per_octave: int) -> Iterator[Distance]:
    """The plain walk: every lag below 2·per_octave, then per_octave lags for each doubling."""
    law = chain.stationary
    # A stride is `repeats` products with `jump`, which stays sparse for as long as that is cheaper.
    jump, repeats = chain.matrix if _sparse_is_cheaper(chain) else chain.matrix.toarray(), 1
    # Carrying P^t − μ, and not P^t, keeps the relative accuracy as it decays.
    deviation = np.eye(chain.n_states)
    deviation -= law
    for lag, stride in _grid(0, 1, per_octave):
        by_state = absolute_row_sums(deviation) / 2
        farthest = int(by_state.argmax())
        if chain.n_states <= FEW_STATES:
            between_rows = np.abs(deviation[:, None] - deviation).sum(axis=2).max() / 2
        else:
            between_rows = 2 * by_state[farthest]
        yield Distance(lag, lag + stride - 1, float(by_state[farthest]), float(between_rows), farthest)
        if stride > 1 and lag == per_octave * stride:
            repeats *= 2
        while repeats > 1 and not _sparse_is_cheaper(chain, stride):
            jump, repeats = _squared(jump), repeats // 2
        for _ in range(repeats):
            deviation = product(jump, deviation) if isinstance(jump, np.ndarray) else jump @ deviation
        deviation -= law @ deviation


def affordable_per_octave(chain: Chain) -> int:
    if chain.n_states <= FEW_STATES:
        return 32
    if chain.n_states <= MANY_STATES:
        return 8
    return 4 if _sparse_is_cheaper(chain) else 2


def _quickest(chain: Chain) -> Iterator[Distance]:
    per_octave, covered = affordable_per_octave(chain), -1
    for lag, stride, power in _short_cut(chain, per_octave) if _is_large_and_slow(chain) else ():
        state = int(power.row_sums.argmax())
        norm = float(power.row_sums[state]) + power.uncertainty
        if not power.uncertainty < max(WIDEST_ERROR * norm, HARMLESS_ERROR):
            break
        covered = lag + stride - 1
        yield Distance(lag, covered, min(norm / 2, 1.0), norm, state, power.uncertainty)
    if covered < LONGEST_LAG:  # the short cut's lags are among the plain walk's, so no gap is left
        yield from (point for point in distances(chain, per_octave) if point.lag > covered)


def _short_cut(chain: Chain, per_octave: int) -> Iterator[tuple[int, int, Deviation]]:
    """Each lag, the stride to the next, and P^lag − μ."""
    law = chain.stationary
    lag, power = 0, Deviation(law, np.eye(len(law)) - law, None, 2 * len(law) * EPSILON)
    while lag < SHORTEST_CUT or _stays_far(power.moved, power.moved(_farthest(power)), 2 * STRIDES - 1):
        stride = max(lag, 1)
        yield lag, stride, power
        if lag == 0:  # P·(I − 1μᵀ) needs no product, and is allowed the rounding of one
            power = Deviation(law, chain.matrix.toarray() - law, None, 2 * power.error)
        # Sparse products that stay in the cache cost a sixth of what they do in the plain walk.
        elif power.right is None and _sparse_is_cheaper(chain, stride / 6):
            power = _stepped(chain, power, stride)
            power = power.compressed() if stride > 4 * SHORTEST_CUT else power
        else:
            power = power @ power
        lag += stride
    jumps, first = {lag: power}, lag
    for lag, stride in _grid(first, first, per_octave):
        yield lag, stride, power
        if power.right is not None and lag.bit_count() == 1:
            jumps[lag] = power
        if stride not in jumps:
            jumps[stride] = jumps[stride // 2] @ jumps[stride // 2]
        jumps.pop(stride // 2, None)
        power = jumps[stride] @ power


def _stepped(chain: Chain, power: Deviation, steps: int) -> Deviation:
    """That many lags after a power that is not compressed. P magnifies no error, and adds its rounding."""
    from algorithms.base.sparse import Sparse, powered  # it loads numba

    result, error = powered(Sparse.of(chain.matrix), steps, power.left), 2 * steps * chain.n_states * EPSILON
    return Deviation(chain.stationary, result, None, power.error + error)


def _grid(lag: int, stride: int, per_octave: int) -> Iterator[tuple[int, int]]:
    while lag <= LONGEST_LAG:
        if lag == 2 * per_octave * stride:
            stride *= 2
        yield lag, stride
        lag += stride


def _is_large_and_slow(chain: Chain) -> bool:
    if chain.n_states <= MANY_STATES:
        return False
    starts = [*np.linspace(0, chain.n_states - 1, 4, dtype=int), chain.stationary.argmin()]
    rows = np.equal.outer(starts, np.arange(chain.n_states)) - chain.stationary
    return _stays_far(lambda rows: rows @ chain.matrix, rows, STRIDES * SHORTEST_CUT)


def _stays_far(move: Callable[[Floats], Floats], rows: Floats, moves: int) -> bool:
    """Whether one of these differences from μ is still large after that many moves."""
    for _ in range(moves):
        rows = move(rows)
        if np.abs(rows).sum(axis=-1).max() / 2 <= FAR:
            return False
    return True


def _farthest(power: Deviation) -> Floats:
    """The law that starts from the state whose row is farthest from μ."""
    return np.eye(1, len(power.law), int(power.row_sums.argmax()))[0]


def _squared(stochastic: Floats | sparse.csr_array) -> Floats:
    dense = stochastic if isinstance(stochastic, np.ndarray) else stochastic.toarray()
    square = product(dense, dense)
    square /= square.sum(axis=1, keepdims=True)
    return square


def _sparse_is_cheaper(chain: Chain, steps: float = 1) -> bool:
    """Whether that many sparse products cost less than a dense one."""
    return chain.n_states > MANY_STATES and steps * chain.matrix.nnz < chain.n_states**2 / 50
