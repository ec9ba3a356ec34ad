"""A linear system as the plain arrays that a certificate is checked against, and saved with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.threads import shared
from algorithms.certificate.interval import EPS, Interval
from algorithms.updates.system import CHUNK_ENTRIES, LinearSystem

PIECE_ENTRIES = 2**13  # numbers in the matrices that are worked on together, so that they stay in the cache
SHARED_ENTRIES = 2**16  # the same for a large problem, whose threads would otherwise wait for Python's lock
SHARED_FROM = 2**18  # transitions·n², which make a problem large

T = TypeVar("T")
Numbers = Any  # an array of floats, or of numbers that carry their error


class Piece(NamedTuple):
    """Some consecutive states, and the transitions that leave them, or a part of those."""

    states: slice
    transitions: slice
    source: Ints
    target: Ints
    links: tuple[Ints, Ints]  # the distinct pairs of a source and a target
    link: Ints  # each transition's
    chance: Numbers  # [state, transition]: p_o where o leaves that state, and 0 elsewhere
    U: Numbers
    V: Numbers


@dataclass(frozen=True, eq=False)
class Dynamics:
    """Transition o leads from `source` to `target`, with `probability` given its source.

    It maps e = (θ − centre, w, 1) to (I + D·F_o)·e, where F_o = U_o V_oᵀ and the diagonal D holds the
    stepsizes. One that ends an episode is listed once for each state that it can restart in.
    """

    source: Ints
    target: Ints
    probability: Numbers
    U: Numbers
    V: Numbers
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
        sizes = _factors(_without_signs(system), o, units)
        U, V = (
            Interval(each, np.multiply(size, roundings * EPS, out=size))
            for each, size in zip(_factors(system, o, units), sizes, strict=True)
        )

        balls = np.eye(system.size)[:-1].reshape(system.blocks, system.dimension, -1)
        rows = balls.sum(axis=1)
        balls[0, :, -1] = system.centre[0] / scale
        return cls(
            source,
            target,
            Interval.rounded(probability, summed + 4),
            U,
            V,
            start=Interval.rounded(chain.start / chain.start.sum(), len(restarts) + 1),
            first=Interval.rounded(system.first / units, 2),
            balls=Interval.rounded(balls),
            rows=rows,
        )

    @cached_property
    def in_floats(self) -> "Dynamics":
        names = ("probability", "U", "V", "start", "first", "balls")
        return replace(self, **{name: getattr(self, name).middle for name in names})

    def over_pieces(self, work: Callable[[Piece], T]) -> list[list[T]]:
        """The work on every piece, in order. Those in one list have the same states."""
        if not self._is_large:
            return [list(map(work, pieces)) for pieces in self._pieces]
        return shared(lambda pieces: list(map(work, pieces)), self._pieces)

    @property
    def _is_large(self) -> bool:
        """FLINT's numbers hold Python's lock, and gain nothing from threads."""
        has_floats = isinstance(self.first, Interval | np.ndarray)
        return has_floats and len(self.source) * self.rows.shape[1] ** 2 > SHARED_FROM

    @cached_property
    def _pieces(self) -> list[list[Piece]]:
        entries, states = self.rows.shape[1] ** 2, self.source[-1] + 1
        size = SHARED_ENTRIES if self._is_large else PIECE_ENTRIES
        begins = np.searchsorted(self.source, np.arange(states + 1))  # they are sorted by source
        cuts = np.unique(begins[:-1] * entries // size, return_index=True)[1]

        def piece(low: int, high: int, first: int, last: int) -> Piece:
            o = slice(first, last)
            links, link = np.unique(self.source[o] * states + self.target[o], return_inverse=True)
            chance = (self.source[o] == np.arange(low, high)[:, None]) * self.probability[o]
            ends = self.source[o], self.target[o], np.divmod(links, states), link
            return Piece(slice(low, high), o, *ends, chance, self.U[o], self.V[o])

        pieces = []
        for low, high in pairwise([*cuts, states]):
            parts = max(1, min(count := begins[high] - begins[low], count * entries // size))
            ends = np.linspace(begins[low], begins[high], parts + 1).astype(int).tolist()
            pieces.append([piece(low, high, *each) for each in pairwise(ends)])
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


def _factors(system: LinearSystem, o: Ints, units: Floats) -> Floats:
    """U and V. The stepsizes that go with these are the system's divided by the square of the unit."""
    readings, decaying = len(system.readings), _decaying(system)
    factors = np.empty((2, len(o), system.size, rank_of(system)))
    factors[0, ..., readings:] = system.constant[:, decaying]
    factors[1, ..., readings:] = np.eye(system.size)[:, decaying]
    for first in range(0, len(o), count := 1 + CHUNK_ENTRIES // system.size // 16):
        factors[:, first : first + count, :, :readings] = system.factors(o[first : first + count])
    factors *= units[:, None]
    return factors


def rank_of(system: LinearSystem) -> int:
    """The columns of U and V: one for each reading, and for each entry of e that a decay reads."""
    return len(system.readings) + int(_decaying(system).sum())


def _decaying(system: LinearSystem) -> Bools:
    reads = np.count_nonzero(system.decay, axis=0) > 0
    return np.append(np.repeat(reads, system.dimension), reads[0])


def _without_signs(system: LinearSystem) -> LinearSystem:
    names = ("features", "readings", "gains", "weights", "decay", "centre")
    chain = replace(system.chain, reward=np.abs(system.chain.reward))
    return replace(system, chain=chain, **{name: np.abs(getattr(system, name)) for name in names})
