"""A linear system as the plain arrays that a certificate is checked against, and saved with."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.updates.system import LinearSystem

CHUNK_ENTRIES = 2**18  # numbers in the matrices that are worked on together


class Factors(NamedTuple):
    """H_o − I = D·(U_o V_oᵀ + R), where the diagonal D holds the stepsizes."""

    U: Floats
    V: Floats
    R: Floats

    def increments(self, o: slice, stepsizes: Floats) -> Floats:
        """H_o − I."""
        return stepsizes[:, None] * (self.U[o] @ self.V[o].mT + self.R)


@dataclass(frozen=True, eq=False)
class Dynamics:
    """Transition o leads from `source` to `target`, with `probability` given its source.

    It maps e = (θ − centre, w, 1) to H_o·e. One that ends an episode is listed once for each state that it
    can restart in. `magnitudes` are the factors formed with every sign made positive, so they bound what was
    rounded in forming `factors`.
    """

    source: Ints
    target: Ints
    probability: Floats
    factors: Factors
    magnitudes: Factors
    start: Floats  # the law of the first state
    first: Floats  # e before the first step
    centre: Floats

    @classmethod
    def of(cls, system: LinearSystem, scale: float = 1.0) -> "Dynamics":
        """For iterates that are the system's divided by `scale`. Equal transitions are merged."""
        chain, (distinct, chance) = system.chain, _merged(system)
        restarts, ends = np.flatnonzero(chain.start), chain.terminated[distinct]
        copies = np.where(ends, len(restarts), 1)
        o, probability = np.repeat(distinct, copies), np.repeat(chance, copies)
        target, restarting = chain.next_state[o], chain.terminated[o]
        target[restarting] = np.tile(restarts, np.count_nonzero(ends))
        probability[restarting] *= chain.start[target[restarting]]

        units = units_of(system, scale)
        return cls(
            source=chain.state[o],
            target=target,
            probability=probability,
            factors=_factors(system, o, units),
            magnitudes=_factors(_without_signs(system), o, units),
            start=chain.start,
            first=system.first / units,
            centre=system.centre[0] / scale,
        )

    def chunks(self) -> list[slice]:
        length = 1 + CHUNK_ENTRIES // len(self.first) ** 2
        return [slice(begin, begin + length) for begin in range(0, len(self.source), length)]

    def add_by_state(self, totals: Floats, o: slice, values: Floats) -> None:
        """Add p_o times each value to the total of its source. The transitions are sorted by source."""
        states, begins = np.unique(self.source[o], return_index=True)
        totals[states] += np.add.reduceat((self.probability[o] * values.T).T, begins)


def units_of(system: LinearSystem, scale: float) -> Floats:
    """The system's e is the user's times these."""
    return np.append(np.full(system.size - 1, scale), 1.0)


def count_transitions(system: LinearSystem) -> int:
    """How many `Dynamics.of` lists."""
    ends = system.chain.terminated[_merged(system)[0]]
    return int(np.where(ends, np.count_nonzero(system.chain.start), 1).sum())


@lru_cache(maxsize=1)
def _merged(system: LinearSystem) -> tuple[Ints, Floats]:
    """One of each set of transitions that act alike, and the set's probability."""
    chain = system.chain
    arrival = np.where(chain.terminated, -1, chain.next_state)
    keys = np.column_stack([chain.state, arrival, chain.reward, system.weights])
    _, distinct, sets = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return distinct, np.bincount(sets.ravel(), chain.probability).astype(float)


def _factors(system: LinearSystem, o: Ints, units: Floats) -> Factors:
    """The stepsizes that go with these are the system's divided by the square of the unit."""
    U, V = system.factors(o)
    return Factors(units[:, None] * U, units[:, None] * V, units[:, None] * system.constant * units)


def _without_signs(system: LinearSystem) -> LinearSystem:
    names = ("features", "readings", "gains", "weights", "decay", "centre")
    chain = replace(system.chain, reward=np.abs(system.chain.reward))
    return replace(system, chain=chain, **{name: np.abs(getattr(system, name)) for name in names})
