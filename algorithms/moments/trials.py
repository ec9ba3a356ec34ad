"""The exact scores of constant stepsizes: the error at a step, its limit, and when it stays below a level.

The curve can oscillate, so its first crossing is not the answer. L is squared until a power has forgotten
where the run began. From then on the error is its limit, and before then the curve is searched backwards,
one octave at a time, for the last step above the level. The error at step i + j is (cLʲ)(Lⁱq), so a thousand
rows and a thousand columns give a million steps in one product. So every step is read up to 2²¹, and later
ones at spacings under a millionth of t, in each octave that a survey does not find far below the level.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.progress import silent
from algorithms.moments.cost import Size
from algorithms.moments.formulation import Formulation, Query
from algorithms.moments.limit import LongRun, by_factorisation
from algorithms.moments.matrix import UNDERFLOW, MomentMatrix, Power
from algorithms.moments.squaring import by_squaring, uncentred_moments
from algorithms.stepsizes import Schedule
from algorithms.tuning.goal import Goal
from algorithms.updates.run import Run

GUESS_READINGS = 1_000
SAFE_RISE = 0.4  # of the room under the level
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


class Trials:
    """For one quantity. Stepsizes are the user's."""

    def __init__(self, formulation: Formulation, average_from: int | None = None) -> None:
        self.formulation, self.average_from = formulation, average_from
        self.size, self.factor = Size.of(formulation.system), formulation.model.scale**2
        self.matrix = MomentMatrix(formulation.transitions)
        (self.readout,) = formulation.readouts(formulation.system.size)

    @cached_property
    def perturbed(self) -> "Trials":
        return Trials(self.formulation.perturbed, self.average_from)

    def long_run(self, schedule: Schedule) -> LongRun:
        return by_factorisation(self.formulation, self.matrix, *schedule.times(self.factor).first)

    def error_at(self, schedule: Schedule, steps: int) -> float:
        """inf where it has left float64."""
        run = Run(self.formulation.model, schedule, steps, average_from=self.average_from)
        query = Query(self.formulation, run, [steps])
        if query.transitions.at_rest:
            query = replace(query, marks=[0])
        if self.formulation.extended:
            return float(np.sum(by_squaring(query, silent) or math.inf))
        ((mark, moments),) = uncentred_moments(query, self._curve_matrix).items()
        error = float(query.errors(mark, *moments).sum())
        return error if math.isfinite(error) else math.inf

    def hitting_time(self, schedule: Schedule, level: float, resolution: Resolution) -> HittingTime | None:
        power = Power.first(self.matrix, self._per_block(schedule))
        return _hitting_time(power, self.matrix.reader(self.readout), level, resolution)

    def guessed_hitting_time(self, schedule: Schedule, room: float) -> float:
        """When the start's share of the error falls for good to `room`, with no power of L.

        With small stepsizes the mean iterate follows the mean update, and the noise has reached its limit by
        the time that the start is forgotten. The error is then its limit, plus what is left of the start.
        """
        transitions = self.formulation.transitions
        stepsizes = transitions.per_entry(self._per_block(schedule))
        changes, modes = np.linalg.eig((stepsizes[:, None] * transitions.mean_field)[:-1, :-1])
        # log(1 + x), which complex arithmetic would round to 0 for a tiny x
        rates = np.where(np.abs(changes) < 1e-4, changes - changes**2 / 2, np.log(1 + changes + 0j))
        if not (np.isfinite(rates).all() and rates.real.max() < 0):
            return math.inf
        settled = -self.formulation.inverse_field @ transitions.mean_field[:-1, -1]
        weights = np.linalg.lstsq(modes, transitions.first[:-1] - settled)[0]
        steps = np.geomspace(1, 1 - 100 / rates.real.max(), GUESS_READINGS)
        moved = ((np.exp(np.outer(steps, rates)) * weights) @ (self.readout[:, :-1] @ modes).T).real
        left = np.sum(moved * (moved + 2 * self.readout @ np.append(settled, 1)), axis=1)
        # The best stepsizes let a late rise just touch the level, where a guess that is a little off fails.
        left[1:][np.diff(left) > 0] /= SAFE_RISE
        return Goal(self.formulation.quantities[0], room).crossing(steps, left)

    def require_accurate(self, schedule: Schedule, steps: int, error: float, final: LongRun | None) -> None:
        """The error at these steps, and the verdict on stability if one is given, must survive rounding."""
        formulation, where = self.formulation, f"at alpha = {schedule.first[0]:.3g}"
        both = np.array([[error], [self.perturbed.error_at(schedule, steps)]])
        formulation.require_accurate(formulation.measured_error(*both), f"the exact error {where}")
        if final and final.error(self.perturbed.long_run(schedule), formulation) == math.inf:
            formulation.require_accurate(math.inf, f"the margin of stability {where}")

    def _per_block(self, schedule: Schedule) -> Floats:
        return self.formulation.transitions.per_block(*schedule.first) * self.factor

    @cached_property
    def _curve_matrix(self) -> MomentMatrix:
        return self.matrix if self.average_from is None else MomentMatrix(self.formulation.with_sum)


def _hitting_time(power: Power, reader: Floats, level: float, resolution: Resolution) -> HittingTime | None:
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
