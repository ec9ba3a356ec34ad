"""When the error of constant stepsizes falls to a level for good.

The curve can oscillate, so its first crossing is not the answer. L is squared until a power has forgotten
where the run began. From then on the error is its limit, and before then the curve is searched backwards,
one octave at a time, for the last step above the level. The error at step i + j is (cLʲ)(Lⁱq), so a thousand
rows and a thousand columns give a million steps in one product.
"""

import math
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.moments.matrix import UNDERFLOW, Power

MOST_OCTAVES = 100  # 2¹⁰⁰ is 1e30
SURVEY_BITS = 12  # an octave that is far below the level is read at only so many points
ROUNDING = 1e-12  # the level is lowered by this share, so that another route to the error also finds it met


@dataclass(frozen=True)
class Resolution:
    """An octave is read at up to 2^`bits` even spacings, and a power has forgotten below `tolerance`.

    Squaring also stops once the chain has mixed and the error has been down for `patience` octaves.
    """

    bits: int
    tolerance: float
    patience: int


COARSE = Resolution(bits=6, tolerance=1e-2, patience=4)
FINE = Resolution(bits=20, tolerance=1e-30, patience=MOST_OCTAVES + 1)


@dataclass(frozen=True)
class HittingTime:
    """The first step from which the error stays at or below the level, and the error there.

    `crossing` is where, within the step before, the curve meets the level: it tells equal `steps` apart.
    `octaves` is how many powers of L it took to find out.
    """

    steps: int
    error: float
    crossing: float
    octaves: int


def hitting_time(power: Power, reader: Floats, level: float, resolution: Resolution) -> HittingTime | None:
    """For a stable L, whose limit under `reader` is below the level. None beyond 1e30 steps."""
    start = power.of.starting_moments()
    powers = _powers_until_forgotten(power, reader, level, resolution)
    if powers is None:
        return None

    # Each reading is the largest over one cycle of the chain, so that no spacing can skip a phase.
    readers = [reader]
    for _ in range(power.of.chain.period - 1):
        readers.append(readers[-1] @ powers[0])

    last, moments = 0, start
    for octave in reversed(range(len(powers))):
        stretch = np.array(readers), powers[octave] @ start, powers[:octave]
        if min(octave, resolution.bits) > SURVEY_BITS and _is_well_below(level, *stretch):
            continue
        if found := _last_above(level, *stretch, resolution.bits):
            last, moments = 2**octave + found[0], found[1]
            break
    before, after = float(reader @ moments), float(reader @ powers[0] @ moments)
    if last == 0 and before <= level:
        return HittingTime(0, before, 0.0, len(powers))
    share = (before - level) / (before - after) if before > level > after else 1.0
    return HittingTime(last + 1, after, last + share, len(powers))


def _powers_until_forgotten(
    power: Power, reader: Floats, level: float, resolution: Resolution
) -> list[Floats] | None:
    start = power.of.starting_moments()
    # What is left of the start counts against the level, however far above it the run begins.
    tolerance = max(
        resolution.tolerance * min(1, level / np.abs(start).max() / np.abs(reader).max()), UNDERFLOW
    )
    powers: list[Floats] = []
    last_high = math.inf
    for octave in range(MOST_OCTAVES + 1):
        powers.append(power.matrix)
        if reader @ power.matrix @ start > level:
            last_high = octave
        if power.has_forgotten(tolerance) or (
            octave - last_high >= resolution.patience and power.has_mixed()
        ):
            return powers
        power = power.squared()
    return None


def _is_well_below(level: float, readers: Floats, moments: Floats, powers: list[Floats]) -> bool:
    """Whether all that the error varies in this octave, added to its top, still leaves it below the level."""
    readings = _readings(readers, moments, powers[-SURVEY_BITS:])
    return bool(readings.max() + np.ptp(readings) < level * (1 - ROUNDING))


def _last_above(
    level: float, readers: Floats, moments: Floats, powers: list[Floats], bits: int
) -> tuple[int, Floats] | None:
    """The last of 2^len(powers) steps from `moments` at which the error is too high, and its moments."""
    spacing = max(0, len(powers) - bits)
    above = np.flatnonzero(_readings(readers, moments, powers[spacing:]) > level * (1 - ROUNDING))
    if not above.size:
        return None
    steps = int(above[-1]) << spacing
    for bit in range(spacing, len(powers)):
        moments = powers[bit] @ moments if steps >> bit & 1 else moments
    if spacing and (between := _last_above(level, readers, moments, powers[:spacing], bits)):
        further, moments = between
        steps += further
    return steps, moments


def _readings(readers: Floats, moments: Floats, powers: list[Floats]) -> Floats:
    """The largest reading at each step that a subset of the powers adds up to, in order."""
    rows, columns = readers, moments[None]
    for power in powers[: len(powers) // 2]:
        rows = np.vstack([rows, rows @ power])
    for power in powers[len(powers) // 2 :]:
        columns = np.vstack([columns, columns @ power.T])
    return (columns @ rows.T).reshape(-1, len(readers)).max(axis=1)
