"""Drawing transitions in constant time, by Walker's alias method.

A state with n transitions has n slots. 64 random bits times n give a slot in the high word, and in the low
word a fraction that decides between the slot's own transition and its alias. So probabilities are resolved
to 2⁻⁶⁴, and a draw is always one of the state's own transitions.

Terminating transitions lead to one further state, the end, whose slots hold the start distribution. A run
that is there draws a start state before its next transition, and every run begins there. Under i.i.d.
sampling those slots hold the stationary law, and a run goes there after every step.

The generator is counter-based: its 64 bits are a pure function of the seed, the run, the step and the use.

    bits = mix(key(seed, run) xor mix(counter(step, use)))

where mix is SplitMix64's bijection (Steele, Lea and Flood, 2014). Mixing the counter first keeps one run's
stream from being a shifted copy of another's, and is done once a step for all runs.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import inlined, kernel
from algorithms.base.limits import require_at_most
from algorithms.base.vectors import (
    LANES,
    Vector,
    aligned,
    all_positive,
    as_floats,
    as_records,
    gather,
    load,
    prefetch,
    store,
    vectors_for,
    where_less,
)
from algorithms.mdp.chain import Chain
from algorithms.simulation.cost import MAX_KEPT

Bits = Any  # a uint64, or an array or a Vector of them

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Use(IntEnum):
    TRANSITION = 0
    RESTART = 1
    SAMPLED_STEP = 2
    OUTPUT = 3


_USES = len(Use)


@inlined
def mix(z: Bits) -> Bits:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def run_keys(seed: int, runs: range) -> NDArray[np.uint64]:
    origin = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    return mix(origin + np.arange(runs.start, runs.stop, dtype=np.uint64) * _GOLDEN)


@inlined
def random_bits(key: Bits, step: Any, use: Use) -> Bits:
    return mix(key ^ mix(np.uint64(step * _USES + use.value) * _GOLDEN))


@inlined
def uniform(bits: Bits) -> Any:
    """On [0, 1)."""
    return (bits >> np.uint64(11)) * 2.0**-53


Fields = dict[str, str]
Group = Any  # the record of eight runs, with one lane of each field for each run

SAMPLING_FIELDS: Fields = {
    "key": "u8",
    "state": "u8",
    "pair": "u8",
    "reward": "f8",
    "next_state": "u8",
    # The coming transition's slot, its state and that state's first pair, and what picks the slot's side.
    "slot": "u8",
    "slot_state": "u8",
    "slot_pair": "u8",
    "fraction": "u8",
}
CACHED_SLOTS = 2**13  # a table with more is worth prefetching
_16, _32, _LOW_16, _LOW_32 = np.array([16, 32, 2**16 - 1, 2**32 - 1], np.uint64)


class AliasTables(NamedTuple):
    """Two tables of records, whose fields are packed so that few words must be gathered.

    Slot o is the chain's transition o. It holds its threshold, its own reward, its alias's, and four 16-bit
    numbers: the next state and the action, its own and then its alias's. An action counts only the state's
    available ones.

    A state holds its first slot below its number of slots, and its first available pair of state and action
    below its number of pairs, in 32 bits each. The end has one action.
    """

    slots: np.ndarray
    states: np.ndarray
    end: np.uint64
    forgotten: np.uint64  # a run in this state, or in a later one, goes to the end

    @classmethod
    def of(cls, chain: Chain) -> "AliasTables":
        require_at_most(max(chain.n_states, chain.mdp.n_actions), 2**16 - 1, "states or actions to sample")
        first_slot, thresholds, aliases = alias_table(chain)
        end, starts = chain.n_states, np.flatnonzero(_restart_law(chain))
        action = (np.cumsum(chain.available, axis=1) - 1)[chain.state, chain.action]
        reward = np.pad(chain.reward, (0, len(starts)))
        outcome = np.append(np.where(chain.terminated, end, chain.next_state) | action << 16, starts)
        outcome = outcome.astype(np.uint64)
        return cls(
            as_records(thresholds, reward, reward[aliases], outcome | outcome[aliases] << _32),
            as_records(_ranges(first_slot), _ranges(first_pairs(chain))),
            np.uint64(end),
            np.uint64(0 if chain.sampling == "iid" else end),
        )

    def groups(self, seed: int, runs: range, fields: Fields) -> np.ndarray:
        """The runs before their first step, with further `fields` at zero. Spare runs fill the last group."""
        count = vectors_for(len(runs))
        groups = aligned(
            np.zeros(count, [(name, kind, LANES) for name, kind in (SAMPLING_FIELDS | fields).items()])
        )
        groups["key"] = run_keys(seed, range(runs.start, runs.start + count * LANES)).reshape(count, LANES)
        groups["next_state"] = self.end
        return groups


def _ranges(edges: np.ndarray) -> np.ndarray:
    return edges[:-1] | np.diff(edges).astype(np.uint64) << _32


def _restart_law(chain: Chain) -> Floats:
    return chain.stationary if chain.sampling == "iid" else chain.start


def first_pairs(chain: Chain) -> np.ndarray:
    return np.cumsum([0, *chain.available.sum(axis=1), 1]).astype(np.uint32)


def alias_table(chain: Chain) -> tuple[np.ndarray, np.ndarray, Ints]:
    """Each state's first slot, and each slot's threshold and alias."""
    starts = (law := _restart_law(chain))[law > 0]
    state = np.append(chain.state, np.full(len(starts), chain.n_states))
    first_slot = np.searchsorted(state, np.arange(chain.n_states + 2))
    mass = np.append(chain.probability, starts)
    mass *= (np.diff(first_slot) / np.bincount(state, mass))[state]
    thresholds, aliases = np.zeros(len(mass), np.uint64), np.arange(len(mass))
    _top_up(first_slot, mass, thresholds, aliases)
    return first_slot.astype(np.uint32), thresholds, aliases


def sample_path(chain: Chain, steps: int, seed: int = 0, run: int = 0) -> Ints:
    """Give the transitions that a run sees, as indices into the chain's arrays, whatever the algorithm.

    Parameters
    ----------
    chain : Chain
        A model's `chain`.
    steps : int
        The number of transitions.
    seed, run : int
        The simulation's seed, and the run's index in it.

    Returns
    -------
    ndarray
        One index for each step.

    Examples
    --------
    >>> from algorithms import TD, from_arrays
    >>> chain = TD(from_arrays([[0, 1], [1, 0]], [0, 1], gamma=0.5, start=[1, 0])).chain
    >>> chain.state[sample_path(chain, steps=4)]
    array([0, 1, 0, 1])
    """
    require_at_most(steps, MAX_KEPT, "steps to record")
    sampler, slots, fractions = AliasTables.of(chain), np.empty(steps, np.int64), np.empty(steps, np.uint64)
    _record_path(sampler, sampler.groups(seed, range(run, run + 1), {}), slots, fractions)
    _, thresholds, aliases = alias_table(chain)
    return np.where(fractions < thresholds[slots], slots, aliases[slots])


@inlined
def draw(sampler: AliasTables, block: np.ndarray, step: int) -> None:
    """Give every run this step's transition, from the slots chosen for it, and choose the next step's."""
    for g in range(len(block)):
        group = block[g]
        reward, action, next_state = _outcome(sampler, group)
        store(group.state, 0, load(group.slot_state, 0))
        store(group.pair, 0, load(group.slot_pair, 0) + action)
        store(group.reward, 0, reward)
        store(group.next_state, 0, next_state)
    choose_slots(sampler, block, step + 1)


@inlined
def choose_slots(sampler: AliasTables, block: np.ndarray, step: int) -> None:
    """This is done a step ahead, so that a large table's cache misses overlap with the update."""
    for g in range(len(block)):
        group = block[g]
        state, key = load(group.next_state, 0), load(group.key, 0)
        state = where_less(state, sampler.forgotten, state, sampler.end)
        store(group.slot_state, 0, state)
        if not all_positive(state ^ sampler.end):
            _choose_slot(sampler, group, random_bits(key, step, Use.RESTART))
            store(group.slot_state, 0, where_less(state, sampler.end, state, _outcome(sampler, group)[2]))
        _choose_slot(sampler, group, random_bits(key, step, Use.TRANSITION))
    if len(sampler.slots) > CACHED_SLOTS:
        for g in range(len(block)):
            for run in range(LANES):
                prefetch(sampler.slots, block[g].slot[run])


@inlined
def find_next_pairs(sampler: AliasTables, group: Group) -> None:
    """For control: note the next state's first pair of state and action, and their number."""
    pairs = gather(sampler.states, group.next_state)[1]
    store(group.next_pair, 0, pairs & _LOW_32)
    store(group.next_actions, 0, as_floats(pairs >> _32))


@inlined
def _choose_slot(sampler: AliasTables, group: Group, bits: Vector) -> None:
    slots, pairs = gather(sampler.states, group.slot_state)
    count = slots >> _32
    high_word = ((bits >> _32) * count + ((bits & _LOW_32) * count >> _32)) >> _32
    store(group.slot, 0, (slots & _LOW_32) + high_word)
    store(group.fraction, 0, bits * count)
    store(group.slot_pair, 0, pairs & _LOW_32)


@inlined
def _outcome(sampler: AliasTables, group: Group) -> tuple[Vector, Vector, Vector]:
    """The reward, action and next state of the slot's own transition, or of its alias."""
    threshold, reward, alias_reward, both = gather(sampler.slots, group.slot)
    fraction = load(group.fraction, 0)
    chosen = where_less(fraction, threshold, both & _LOW_32, both >> _32)
    return where_less(fraction, threshold, reward, alias_reward), chosen >> _16, chosen & _LOW_16


@kernel
def _top_up(first_slot: Ints, mass: Floats, thresholds: np.ndarray, aliases: Ints) -> None:
    """Fill each slot whose mass is under 1 from one that has more. A state's masses average 1.

    A rare transition is never a donor, so its threshold is its own mass, free of the others' rounding.
    """
    for state in range(len(first_slot) - 1):
        donor, stop = first_slot[state], first_slot[state + 1]
        for o in range(donor, stop):
            light = o
            while light <= o and mass[light] < 1:
                while donor < stop and mass[donor] < 1:
                    donor += 1
                if donor == stop:  # only rounding is left
                    break
                thresholds[light], aliases[light] = np.uint64(mass[light] * 2.0**64), donor
                mass[donor] -= 1 - mass[light]
                light = donor  # if the sweep has passed it and it is now light, it is next


@kernel
def _record_path(sampler: AliasTables, groups: np.ndarray, slots: Ints, fractions: np.ndarray) -> None:
    group = groups[0]
    choose_slots(sampler, groups, 0)
    for step in range(len(slots)):
        slots[step], fractions[step] = group.slot[0], group.fraction[0]
        draw(sampler, groups, step)
