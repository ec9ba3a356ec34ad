"""What the exact error costs, and where it stops.

The times are a formula in the problem's size, fitted on one core of a recent x86 server. No clock is read,
so a request is taken or refused alike on every machine.
"""

import math
from typing import NamedTuple

import numpy as np

from algorithms.mdp.chain import Chain
from algorithms.moments.request import segments
from algorithms.stepsizes import Blockwise, Schedule
from algorithms.updates.system import LinearSystem

MAX_SECONDS = 900
MAX_STEPS = 10**30
MAX_ENTRIES = 50_000_000  # states·n², where n is the length of e
MAX_UNKNOWNS = 5_000  # the side of the matrix L
# For the solves that do without L, and so for long jumps.
MAX_SOLVED_STATES, MAX_SOLVED_ENTRIES, MAX_SOLVED_VECTORS = 2_000, 10_000_000, 20_000_000
MAX_JUMPED_STEPS = 10**14

SHORT_SECONDS = 5.0  # a route that is exact but for rounding is always taken if it is this quick
MOST_REPEATS = 32  # a power of L is applied up to this often, which is cheaper than squaring it further
CANCELLATION = 1e-6  # a variance below this share of the squared bias is left to the centred squaring
CENTRED_SLOWER = 6
LOADING_SECONDS = 0.5  # numba and the cached kernel


def squarings(steps: int) -> int:
    return int(steps // (MOST_REPEATS + 1)).bit_length()


def count_pairs(chain: Chain) -> int:
    """How many pairs of states a transition joins, with the end of an episode as a state."""
    going_on = chain.by_state_pair(np.where(chain.terminated, 0.0, 1.0)).nnz
    return going_on + len(np.unique(chain.state[chain.terminated]))


class Size(NamedTuple):
    """`blocks` counts θ, w and the sum for an average. `active` is the number of features on in a state."""

    states: int
    dimension: int
    blocks: int
    pairs: int
    active: float = 1.0
    decays: bool = False
    period: int = 1

    @classmethod
    def of(cls, system: LinearSystem, averaged: bool = False) -> "Size":
        chain = system.chain
        active = np.count_nonzero(system.features) / chain.n_states
        decays = averaged or bool(system.decay.any())
        blocks = system.blocks + averaged
        return cls(chain.n_states, system.dimension, blocks, count_pairs(chain), active, decays, chain.period)

    def __str__(self) -> str:
        return f"{self.states:,} states and {self.dimension:,} features make {self.unknowns:,} moments"

    @property
    def side(self) -> int:
        return self.blocks * self.dimension + 1

    @property
    def entries(self) -> int:
        return self.states * self.side**2

    @property
    def unknowns(self) -> int:
        """The side of L: a lower triangle for each state."""
        return self.states * self.side * (self.side + 1) // 2

    @property
    def has_matrix(self) -> bool:
        return self.unknowns <= MAX_UNKNOWNS

    @property
    def can_solve(self) -> bool:
        return (
            self.states <= MAX_SOLVED_STATES
            and self.entries <= MAX_SOLVED_ENTRIES
            and self.pairs * self.side <= MAX_SOLVED_VECTORS
        )

    @property
    def seconds_per_step(self) -> float:
        per_pair = 6e-8 + 7e-11 * self.side**2 + self.active * (8e-9 + 4.5e-10 * self.side)
        return 1e-7 + self.pairs * per_pair + self.entries * (2.5e-9 if self.decays else 1e-9)

    @property
    def seconds_per_iteration(self) -> float:
        """Of a solve within a jump."""
        preconditioner = self.unknowns * (5e-9 + 4e-11 * self.states) + 1.5e-9 * self.side**3
        return 1e-4 + self.seconds_per_step + preconditioner

    @property
    def seconds_per_squaring(self) -> float:
        return 1e-4 + 3e-9 * self.unknowns**2 + 2.7e-11 * self.unknowns**3

    @property
    def seconds_per_matrix(self) -> float:
        """To build L, and to solve with it or apply it a few dozen times."""
        return 2e-3 + 2.5e-8 * self.unknowns**2 + 1.5e-11 * self.unknowns**3

    @property
    def limit_seconds(self) -> float:
        if self.can_solve:
            return 50 * (self.seconds_per_iteration + self.seconds_per_step)
        return 4 * self.seconds_per_matrix if self.has_matrix else 0.0

    def stepping_seconds(self, steps: int) -> float:
        return LOADING_SECONDS + steps * self.seconds_per_step if self.entries <= MAX_ENTRIES else math.inf

    def squaring_seconds(self, schedule: Schedule, steps: int, average_from: int | None) -> float:
        """The schedule is in the model's coordinates."""
        if not self.has_matrix or not (schedule.is_constant or isinstance(schedule, Blockwise)):
            return math.inf
        seconds = 0.0
        for segment in segments(schedule, steps, average_from):
            # The variance grows as α²t, and the centred squaring takes the steps at which it is still tiny.
            centred = int(min(segment.length, CANCELLATION / np.clip(segment.alpha, 1e-30, 1) ** 2))
            products = squarings(segment.length) + CENTRED_SLOWER * squarings(centred)
            seconds += 3 * self.seconds_per_matrix + products * self.seconds_per_squaring
        return seconds

    def jumping_seconds(self, lengths: list[int]) -> float:
        """For segments of these lengths. Each takes plain steps first, and then so many jumps a decade."""
        fits = self.can_solve and self.period * self.entries <= 3 * MAX_SOLVED_ENTRIES
        if not fits or sum(lengths) > MAX_JUMPED_STEPS:
            return math.inf
        jumps = sum(80 * min(math.log10(max(length / 500, 1)), 3) for length in lengths)
        per_jump = 1e-3 + 6 * self.seconds_per_iteration + 1e-10 * self.states**3
        return (
            self.stepping_seconds(sum(min(length, 500) for length in lengths))
            + self.period * jumps * per_jump
        )


def choose_route(size: Size, schedule: Schedule, steps: int, average_from: int | None) -> tuple[str, float]:
    """The route to a curve, and its seconds. The schedule is in the model's coordinates."""
    seconds = {
        "stepping": size.stepping_seconds(steps),
        "squaring": size.squaring_seconds(schedule, steps, average_from),
    }
    if min(seconds.values()) > SHORT_SECONDS:
        seconds["jumping"] = size.jumping_seconds(
            [each.length for each in segments(schedule, steps, average_from)]
        )
    return min(seconds.items(), key=lambda route: route[1])
