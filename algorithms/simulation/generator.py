"""A counter-based random generator: 64 bits as a pure function of the seed, the run, the step and the use.

    bits = mix(key(seed, run) xor mix(counter(step, use)))

where mix is SplitMix64's bijection (Steele, Lea and Flood, 2014). Mixing the counter first keeps one run's
stream from being a shifted copy of another's, and is done once a step for all runs.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.base.compiling import inlined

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
