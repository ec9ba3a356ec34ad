"""A `LinearSystem` with all the transitions between two states merged.

With e = (θ − θ*, w, 1), a transition maps e to (I + D·G)e, where the diagonal D holds the stepsizes and

    G = R + Σ K[i, j]·move_i·reading_jᵀ.

The moves and the readings depend only on the state that is left and the state that is entered, and only the
small matrix K is random. So a pair of states needs no more than the first two moments of K. The last reading
is the constant 1. A move is along φ or φ′ − φ, since φ and γφ′ can all but cancel.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.threads import shared
from algorithms.mdp.chain import Chain
from algorithms.updates.system import LinearSystem

CACHED_ENTRIES = 2**16
CROWDED = 24  # pairs of one state in a group, which pay for reading that state's moments again


class Frame(NamedTuple):
    """Coordinates for each block: an orthogonal basis and an origin, and the system's numbers in them."""

    bases: Floats  # [block, d, d]
    features: Floats  # [block, state, d]
    centre: Floats  # [block, d]
    initial: Floats  # [block, d]
    rewards: Floats  # [transition]

    @classmethod
    def own(cls, system: LinearSystem) -> "Frame":
        identities = np.array([np.eye(system.dimension)] * system.blocks)
        features = np.array([system.features] * system.blocks)
        return cls(identities, features, system.centre, system.initial, system.chain.reward)

    def turned(self, bases: Floats, precision: type = float) -> "Frame":
        """From the system's own bases to these."""
        centre, initial = ((each[:, None] @ bases)[:, 0] for each in (self.centre, self.initial))
        return Frame(bases, self.features.astype(precision) @ bases, centre, initial, self.rewards)


@dataclass(frozen=True, eq=False)
class Transitions:
    """One entry per pair of states, sorted by source. The state after the last is the end of an episode.

    A side is φ or φ′ − φ. Where the iterates are averaged, e has a further block before its 1: the sum of
    θ − θ* so far, whose stepsize is 1 once the averaging has begun, and 0 before.

    There is a moment for each state of `chain`, which has only one under i.i.d. sampling.
    """

    chain: Chain
    moment_of: Ints  # [state]: its number in `chain`, where the end is again the one after the last
    source: Ints
    sink: Ints
    chance: Floats
    features: Floats  # [block, state, d], with zeros for the end of an episode
    readings: Floats  # [reading, block, side]
    moves: Ints  # [move, 2]: the block and the side. A block that moves at all has a move along φ
    mean: Floats  # [pair, move, reading]: E[K; the pair | its source]
    square: Floats  # [pair, move, move, reading, reading]: the same for K⊗K
    constant: Floats  # R
    first: Floats  # e before the first step

    @classmethod
    def of(cls, system: LinearSystem, frame: Frame | None = None) -> "Transitions":
        """In the frame's coordinates, and with the precision of its features."""
        chain, process, end = system.chain, system.chain.process, system.chain.n_states
        bases, features, centre, initial, rewards = frame or Frame.own(system)
        gamma = features.dtype.type(chain.mdp.gamma)
        features = np.pad(features, [(0, 0), (0, 1), (0, 0)])
        sink = np.where(chain.terminated, end, chain.next_state)
        pairs, pair = np.unique(chain.state * (end + 1) + sink, return_inverse=True)

        readings = _on_differences(system.readings[:, :-1].reshape(-1, system.blocks, 2), gamma)
        values = np.einsum("bsi,bi->sb", features, centre, dtype=np.longdouble)  # they can dwarf a TD error
        at_centre = values[chain.state] @ readings[..., 0].T + rewards[:, None] * system.readings[:, -1]
        at_centre += (values[sink] - values[chain.state]) @ readings[..., 1].T
        gains = _on_differences(system.gains.swapaxes(2, 3), gamma).swapaxes(2, 3)
        used = np.count_nonzero(system.gains, axis=(0, 3))  # whatever γ is, so that one kernel serves
        moves = np.argwhere(np.column_stack([used.any(axis=1), used[:, 1]]))
        K = np.tensordot(system.weights, gains[:, moves[:, 0], moves[:, 1]], 1)
        K = np.concatenate([K, K @ at_centre[:, :, None].astype(K.dtype)], axis=2)

        merge = sparse.csr_array((process.probability.astype(K.dtype), (pair, np.arange(len(pair)))))
        flat, shape = K.reshape(len(K), -1), (len(pairs), *K.shape[1:])
        square = np.empty((len(pairs), shape[1], *shape[1:], shape[2]), K.dtype)
        for move, reading in np.ndindex(shape[1:]):
            square[:, move, :, reading] = (merge @ (flat * K[:, move, reading, None])).reshape(shape)
        return cls(
            chain=process,
            moment_of=np.append(chain.process_state, process.n_states),
            source=pairs // (end + 1),
            sink=pairs % (end + 1),
            chance=merge.sum(axis=1),
            features=features,
            readings=readings,
            moves=moves,
            mean=(merge @ flat).reshape(shape),
            square=square,
            constant=_decay(system.decay, bases, centre).astype(K.dtype),
            first=np.append(initial - centre, 1.0).astype(K.dtype),
        )

    def with_sum(self) -> "Transitions":
        """With the further block for an average."""
        d, at = self.dimension, [-1] * self.dimension
        constant = np.insert(np.insert(self.constant, at, 0, axis=0), at, 0, axis=1)
        constant[-1 - d : -1, :d] = np.eye(d)
        return replace(self, constant=constant, first=np.insert(self.first, at, 0))

    @property
    def size(self) -> int:
        """The length of e."""
        return len(self.first)

    @property
    def dimension(self) -> int:
        return self.features.shape[2]

    @property
    def at_rest(self) -> bool:
        """Whether the run starts at (θ*, 0) and no transition moves it, even under unstable stepsizes."""
        return not (self.first[:-1].any() or self.square[..., -1, -1].any() or self.constant[:, -1].any())

    def per_block(self, alpha: float | Floats, beta: float | Floats, summing: bool | Bools = False) -> Floats:
        """The stepsize of each block, along the last axis."""
        own = [alpha, beta][: len(self.features)]
        every = [*own, summing][: (self.size - 1) // self.dimension]
        return np.stack(np.broadcast_arrays(*every), axis=-1, dtype=float)

    def per_entry(self, stepsizes: Floats) -> Floats:
        """The diagonal of D, from the stepsize of each block."""
        return np.append(np.repeat(stepsizes, self.dimension), 0.0)

    def group_size(self, parts: int = 1) -> int:
        """How many states take their pairs together. With very many pairs, their sums should stay cached."""
        rows = len(self.moment_of)
        group = max(CACHED_ENTRIES // self.size**2, CROWDED * rows**2 // len(self.sink))
        return rows if self.chain.n_states == 1 else min(group, -(-rows // parts))

    def vectors(self, pairs: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """The moves and the readings, each [pair, which, entry of e]."""
        d, here = self.dimension, self.features[:, self.source[pairs]]
        sides = np.stack([here, self.features[:, self.sink[pairs]] - here], axis=2)
        moves, readings = (
            np.zeros((here.shape[1], count, self.size), here.dtype) for count in self.mean.shape[1:]
        )
        for move, (block, side) in enumerate(self.moves):
            moves[:, move, block * d : (block + 1) * d] = sides[block, :, side]
        for block in range(len(sides)):
            readings[:, :-1, block * d : (block + 1) * d] = self.readings[:, block] @ sides[block]
        readings[:, -1, -1] = 1
        return moves, readings

    def terms(self) -> tuple[Floats, Floats]:
        """G as Σ ξ_a·G_a, with ξ_0 = 1: the G_a as [pair, a, ·, ·], and E[ξξᵀ; the pair | its source]."""
        (moves, readings), pairs = self.vectors(), len(self.source)
        G = np.einsum("pmi,prj->pmrij", moves, readings).reshape(pairs, -1, self.size, self.size)
        G = np.insert(G, 0, self.constant, axis=1)
        weights = np.empty((pairs, G.shape[1], G.shape[1]), G.dtype)
        weights[:, 0] = weights[:, :, 0] = np.column_stack([self.chance, self.mean.reshape(pairs, -1)])
        weights[:, 1:, 1:] = self.square.swapaxes(2, 3).reshape(weights[:, 1:, 1:].shape)
        return G, weights

    def routes(self, from_states: Floats, to_states: Floats) -> sparse.csr_array:
        """[(s′, s), pair]: it sums the pairs from s to s′, restarts included, in a basis over the states."""
        n, source, sink = self.chain.n_states, self.moment_of[self.source], self.moment_of[self.sink]
        arrives = np.column_stack([from_states, from_states @ self.chain.start])[:, sink]
        routes = sparse.csr_array(arrives)[np.repeat(np.arange(n), n)]
        return routes * sparse.csr_array(to_states[source].T)[np.tile(np.arange(n), n)]

    @cached_property
    def mean_field(self) -> Floats:
        """The mean of G under the stationary law."""

        def part(first: int) -> Floats:
            moves, readings = self.vectors(pairs := slice(first, first + count))
            weighted = (
                self.chain.stationary[self.moment_of[self.source[pairs]], None, None] * self.mean[pairs]
            )
            return moves.reshape(-1, self.size).T @ (weighted @ readings).reshape(-1, self.size)

        count = 1 + CACHED_ENTRIES // self.size
        return sum(shared(part, range(0, len(self.source), count)), self.constant)


def summed(routes: sparse.csr_array, of_pair: Floats) -> Floats:
    """[s′, s, …]: the sums along `Transitions.routes`."""
    n = math.isqrt(routes.shape[0])
    return (routes @ of_pair.reshape(len(of_pair), -1)).reshape(n, n, *of_pair.shape[1:])


def _on_differences(on_sides: Floats, gamma: float) -> Floats:
    """From factors of φ and γφ′, along the last axis, to factors of φ and φ′ − φ."""
    here, onward = np.moveaxis(on_sides.astype(type(gamma)), -1, 0)
    return np.stack([(here + onward) - (1 - gamma) * onward, gamma * onward], axis=-1)


def _decay(decay: Floats, bases: Floats, centre: Floats) -> Floats:
    """R. A block's own decay stays exactly diagonal."""
    blocks, identity = range(len(bases)), np.eye(bases.shape[1])
    R = np.block(
        [[decay[a, b] * (identity if a == b else bases[a].T @ bases[b]) for b in blocks] for a in blocks]
    )
    return np.pad(np.column_stack([R, R @ centre.ravel()]), [(0, 1), (0, 0)])
