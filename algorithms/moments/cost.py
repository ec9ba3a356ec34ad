"""What the exact error costs, and where it stops.

The times are a formula in the problem's size, fitted on one core of a recent x86 server. No clock is read,
so a request is taken or refused alike on every machine.
"""

import math
from typing import NamedTuple

import numpy as np

from algorithms.stepsizes import Blockwise, Schedule
from algorithms.tdc import TDC

MAX_SECONDS = 900
MAX_STEPS = 10**30
TOO_MANY_STEPS = f"The exact error is computed for up to {MAX_STEPS:.0e} steps."
MAX_UNKNOWNS = 5_000  # the side of the matrix L
MAX_MOMENTS = 50_000_000  # the numbers that stepping holds

MOST_REPEATS = 32  # a power of L is applied up to this often, which is cheaper than squaring it further
CANCELLATION = 1e-6  # a variance below this share of the squared bias is left to the centred squaring
CENTRED_SLOWER = 6
LOADING_SECONDS = 0.5  # numba and the cached kernel


class Block(NamedTuple):
    start: int
    length: int
    alpha: float
    beta: float


def blocks_of(schedule: Schedule, steps: int) -> list[Block]:
    """The stretches that make up `steps` steps of a schedule that does not decay."""
    if not isinstance(schedule, Blockwise):
        return [Block(0, steps, schedule.alpha, schedule.beta)]
    starts, ends = (0, *schedule.ends[:-1]), (*schedule.ends[:-1], steps)
    return [
        Block(start, min(end, steps) - start, alpha, beta)
        for start, end, alpha, beta in zip(starts, ends, schedule.alphas, schedule.betas, strict=True)
        if start < min(end, steps)
    ]


def squarings(steps: int) -> int:
    return int(steps // (MOST_REPEATS + 1)).bit_length()


def unknowns(model: TDC) -> int:
    """The side of L: a lower triangle of 2d + 1 rows for each state."""
    return model.chain.n_states * (model.dimension + 1) * (2 * model.dimension + 1)


def seconds_per_step(model: TDC) -> float:
    chain, size = model.chain, 2 * model.dimension + 1
    links = min(len(chain.state), chain.matrix.nnz + int(chain.terminated.sum()))
    used = np.count_nonzero(model.features) / chain.n_states
    per_link = 4e-8 + 1.5e-10 * size**2 + used * (1.5e-8 + 6e-10 * size)
    return 1e-7 + links * per_link + chain.n_states * 6e-10 * size**2


def seconds_per_squaring(model: TDC) -> float:
    return 1e-4 + 3e-9 * unknowns(model) ** 2 + 2.7e-11 * unknowns(model) ** 3


def seconds_per_matrix(model: TDC) -> float:
    """To build L, and to solve with it or apply it a few dozen times."""
    return 2e-3 + 2.5e-8 * unknowns(model) ** 2 + 1.5e-11 * unknowns(model) ** 3


def stepping_seconds(model: TDC, steps: int) -> float:
    if model.chain.n_states * (2 * model.dimension + 1) ** 2 > MAX_MOMENTS:
        return math.inf
    return LOADING_SECONDS + steps * seconds_per_step(model)


def leaping_seconds(model: TDC, schedule: Schedule, steps: int) -> float:
    """The schedule is the user's."""
    if unknowns(model) > MAX_UNKNOWNS or not (schedule.is_constant or isinstance(schedule, Blockwise)):
        return math.inf
    seconds = 0.0
    for block in blocks_of(schedule, steps):
        # The variance grows as α²t, and the centred squaring takes the steps at which it is still tiny.
        centred = int(min(block.length, CANCELLATION / np.clip(block.alpha * model.scale**2, 1e-30, 1) ** 2))
        products = squarings(block.length) + CENTRED_SLOWER * squarings(centred)
        seconds += 3 * seconds_per_matrix(model) + products * seconds_per_squaring(model)
    return seconds


def estimated_seconds(model: TDC, schedule: Schedule, steps: int) -> float:
    """About how long `exact_error` takes, or inf where it refuses."""
    if steps > MAX_STEPS:
        return math.inf
    seconds = min(stepping_seconds(model, steps), leaping_seconds(model, schedule, steps))
    if schedule.is_constant and unknowns(model) <= MAX_UNKNOWNS:
        seconds += 2 * seconds_per_matrix(model)
    return seconds if seconds <= MAX_SECONDS else math.inf


def describe_size(model: TDC) -> str:
    return (
        f"{model.chain.n_states:,} states and {model.dimension:,} features make {unknowns(model):,} moments"
    )
