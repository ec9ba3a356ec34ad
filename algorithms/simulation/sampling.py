"""Drawing transitions in constant time, by Walker's alias method.

A state with n transitions has n slots. 64 random bits times n give a slot in the high word, and in the low
word a fraction that decides between the slot's own transition and its alias. So probabilities are resolved
to 2⁻⁶⁴, and a draw is always one of the state's own transitions.

Terminating transitions lead to one further state, the end, whose slots hold the start distribution. A run
that is there draws a start state before its next transition, and every run begins there.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from algorithms.arrays import Floats, Ints
from algorithms.chain import Chain
from algorithms.simulation.compiling import inlined, kernel
from algorithms.simulation.generator import Bits, Use, random_bits, run_keys
from algorithms.simulation.vectors import aligned

# Half a cache line holds all that a step reads. `pair` counts the available pairs of state and action.
SLOT = np.dtype(
    [
        ("threshold", "u8"),
        ("reward", "f8"),
        ("alias", "u4"),
        ("state", "u4"),
        ("pair", "u4"),
        ("next_state", "u4"),
    ],
    align=True,
)
WALKER = [("key", "u8"), ("state", "u4"), ("transition", "u4")]


class Sampler(NamedTuple):
    """Slot o is the chain's transition o, and state s has the slots from first[s] to first[s + 1]."""

    slots: np.ndarray
    first: np.ndarray
    end: int

    @classmethod
    def of(cls, chain: Chain) -> "Sampler":
        end, starts = chain.n_states, np.flatnonzero(chain.start)
        available = chain.mdp.available[chain.states]
        slots = aligned(np.zeros(len(chain.state) + len(starts), SLOT))
        moves, restarts = np.split(slots, [len(chain.state)])
        moves["reward"], moves["state"] = chain.reward, chain.state
        moves["pair"] = (np.cumsum(available) - 1).reshape(available.shape)[chain.state, chain.action]
        moves["next_state"] = np.where(chain.terminated, end, chain.next_state)
        restarts["state"], restarts["next_state"] = end, starts

        first = np.searchsorted(slots["state"], np.arange(end + 2)).astype(np.uint32)
        mass = np.concatenate([chain.probability, chain.start[starts]])
        mass *= (np.diff(first) / np.bincount(slots["state"], mass))[slots["state"]]
        _pair_slots(slots, first, mass)
        return cls(slots, first, end)

    def walkers(self, seed: int, runs: range, fields: list[tuple[str, str]]) -> np.ndarray:
        """A record for each run before its first step, with any further `fields` at zero."""
        walkers = np.zeros(len(runs), np.dtype(WALKER + fields, align=True))
        walkers["key"], walkers["state"] = run_keys(seed, runs), self.end
        return walkers


def sample_path(chain: Chain, steps: int, seed: int = 0, run: int = 0) -> Ints:
    """The transitions that a run sees, as indices into the chain's arrays, whatever the algorithm."""
    sampler, path = Sampler.of(chain), np.empty(steps, np.int64)
    _record_path(sampler, sampler.walkers(seed, range(run, run + 1), []), path)
    return path


@inlined
def walk(sampler: Sampler, walkers: np.ndarray, step: int) -> None:
    """One transition of each run. The loop is kept short, so that many runs' cache misses overlap."""
    for run in range(len(walkers)):
        walker = walkers[run]
        if walker.state == sampler.end:
            restart = _draw(sampler, walker.state, random_bits(walker.key, step, Use.RESTART))
            walker.state = sampler.slots[restart].next_state
        walker.transition = _draw(sampler, walker.state, random_bits(walker.key, step, Use.TRANSITION))
        walker.state = sampler.slots[walker.transition].next_state


@inlined
def _draw(sampler: Sampler, state: int, bits: Bits) -> Any:
    first = sampler.first[state]
    count = sampler.first[np.uint32(state + 1)] - first
    own = np.uint32(first + _high_word(bits, count))
    slot = sampler.slots[own]
    alias = slot.alias
    return own if bits * count < slot.threshold else alias


@intrinsic
def _high_word(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(value, wide) for value in values))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit


@kernel
def _pair_slots(slots: np.ndarray, first: np.ndarray, mass: Floats) -> None:
    """Top up each slot whose mass is under 1 from one that has more. A state's masses average 1.

    A rare transition is never a donor, so its threshold is its own mass, free of the others' rounding.
    """
    for o in range(len(slots)):
        slots[o].alias = o
    for state in range(len(first) - 1):
        donor, stop = np.int64(first[state]), np.int64(first[state + 1])
        for o in range(donor, stop):
            light = o
            while light <= o and mass[light] < 1:
                while donor < stop and mass[donor] < 1:
                    donor += 1
                if donor == stop:  # only rounding is left
                    break
                slots[light].threshold, slots[light].alias = np.uint64(mass[light] * 2.0**64), donor
                mass[donor] -= 1 - mass[light]
                light = donor  # if the sweep has passed it and it is now light, it is next


@kernel
def _record_path(sampler: Sampler, walkers: np.ndarray, path: Ints) -> None:
    for step in range(len(path)):
        walk(sampler, walkers, step)
        path[step] = walkers[0].transition
