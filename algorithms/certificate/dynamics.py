"""A linear system as the plain arrays that a certificate is checked against, and saved with."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.certificate.interval import EPS, Interval
from algorithms.updates.system import LinearSystem

PIECE_ENTRIES = 2**13  # numbers in the matrices that are worked on together, so that they stay in the cache

Numbers = Any  # an array of floats, or of numbers that carry their error


class Piece(NamedTuple):
    """Some consecutive states, and the transitions that leave them."""

    states: slice
    transitions: slice
    source: Ints  # counted from the first of these states
    target: Ints
    chance: Numbers  # [state, transition]: p_o where o leaves that state, and 0 elsewhere
    U: Numbers
    V: Numbers
    R: Numbers


@dataclass(frozen=True, eq=False)
class Dynamics:
    """Transition o leads from `source` to `target`, with `probability` given its source.

    It maps e = (θ − centre, w, 1) to (I + D·F_o)·e, where F_o = U_o V_oᵀ + R and the diagonal D holds the
    stepsizes. One that ends an episode is listed once for each state that it can restart in.
    """

    source: Ints
    target: Ints
    probability: Numbers
    U: Numbers
    V: Numbers
    R: Numbers
    start: Numbers  # the law of the first state
    first: Numbers  # e before the first step
    balls: Numbers  # [ball, d, n]: θ is balls[0]·e, and w is balls[1]·e
    rows: Floats  # [ball, n]: 1 at the entries of e that move by its stepsize

    @classmethod
    def of(cls, system: LinearSystem, scale: float = 1.0) -> "Dynamics":
        """As intervals, for the system's iterates divided by `scale`. Equal transitions are merged."""
        chain, (distinct, chance) = system.chain.process, _merged(system)
        restarts, ends = np.flatnonzero(chain.start), chain.terminated[distinct]
        copies = np.where(ends, len(restarts), 1)
        o, probability = np.repeat(distinct, copies), np.repeat(chance, copies)
        source, target, restarting = chain.state[o], chain.next_state[o], chain.terminated[o]
        target[restarting] = np.tile(restarts, np.count_nonzero(ends))
        probability[restarting] *= chain.start[target[restarting]]
        # The proof needs laws that sum to 1, and those of float64 may just miss it.
        probability /= np.bincount(source, probability)[source]
        summed = 2 * np.bincount(chain.state).max() + 3 * len(restarts) + np.bincount(source).max()

        # Formed with every sign made positive, the factors bound what was rounded in forming them.
        units, roundings = units_of(system, scale), system.size + system.weights.shape[1] + 8
        factors = zip(_factors(system, o, units), _factors(_without_signs(system), o, units), strict=True)
        U, V, R = (Interval(factor, roundings * EPS * size) for factor, size in factors)

        balls = np.eye(system.size)[:-1].reshape(system.blocks, system.dimension, -1)
        rows = balls.sum(axis=1)
        balls[0, :, -1] = system.centre[0] / scale
        return cls(
            source,
            target,
            Interval.rounded(probability, summed + 4),
            U,
            V,
            R,
            start=Interval.rounded(chain.start / chain.start.sum(), len(restarts) + 1),
            first=Interval.rounded(system.first / units, 2),
            balls=Interval.rounded(balls),
            rows=rows,
        )

    @cached_property
    def in_floats(self) -> "Dynamics":
        names = ("probability", "U", "V", "R", "start", "first", "balls")
        return replace(self, **{name: getattr(self, name).middle for name in names})

    @cached_property
    def pieces(self) -> list[Piece]:
        begins = np.searchsorted(self.source, np.arange(self.source[-1] + 2))  # they are sorted by source
        cuts = np.unique(begins[:-1] * self.rows.shape[1] ** 2 // PIECE_ENTRIES, return_index=True)[1]
        pieces = []
        for low, high in pairwise([*cuts, len(begins) - 1]):
            o = slice(begins[low], begins[high])
            source = self.source[o] - low
            chance = (source == np.arange(high - low)[:, None]) * self.probability[o]
            factors = self.U[o], self.V[o], self.R
            pieces.append(Piece(slice(low, high), o, source, self.target[o], chance, *factors))
        return pieces

    def diagonal(self, stepsizes: Floats) -> Floats:
        """That of D, for (α, β) along the last axis."""
        return stepsizes[..., : len(self.rows)] @ self.rows


def units_of(system: LinearSystem, scale: float) -> Floats:
    """The system's e is the user's times these."""
    return np.append(np.full(system.size - 1, scale), 1.0)


def count_transitions(system: LinearSystem) -> int:
    """How many `Dynamics.of` lists."""
    ends = system.chain.terminated[_merged(system)[0]]
    return int(np.where(ends, np.count_nonzero(system.chain.process.start), 1).sum())


@lru_cache(maxsize=1)
def _merged(system: LinearSystem) -> tuple[Ints, Floats]:
    """One of each set of transitions that act alike, and the set's probability."""
    chain = system.chain
    arrival = np.where(chain.terminated, -1, chain.next_state)
    keys = np.column_stack([chain.state, arrival, chain.reward, system.weights])
    _, distinct, sets = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    chance = np.bincount(sets.ravel(), chain.process.probability).astype(float)
    return distinct[chance > 0], chance[chance > 0]


def _factors(system: LinearSystem, o: Ints, units: Floats) -> tuple[Floats, Floats, Floats]:
    """The stepsizes that go with these are the system's divided by the square of the unit."""
    U, V = system.factors(o)
    return units[:, None] * U, units[:, None] * V, units[:, None] * system.constant * units


def _without_signs(system: LinearSystem) -> LinearSystem:
    names = ("features", "readings", "gains", "weights", "decay", "centre")
    chain = replace(system.chain, reward=np.abs(system.chain.reward))
    return replace(system, chain=chain, **{name: np.abs(getattr(system, name)) for name in names})
