"""A mixing envelope: m and ρ with Δ_t = max_s TV(P^t(s, ·), μ) ≤ m ρ^t for every t ≥ 0.

Let δ_k bound the distance between any two rows of P^k. Then Δ_(t+k) ≤ δ_k Δ_t, so an envelope with
δ_k ≤ ρ^k that holds below k holds for ever. The second eigenvalue gives no such guarantee. The argument
needs only upper bounds on Δ and δ, which `algorithms.mdp.distances` gives.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.progress import Progress, silent
from algorithms.mdp.chain import Chain
from algorithms.mdp.distances import FEW_STATES, LONGEST_LAG, Distance, Walk, affordable_per_octave, distances

TOLERANCE = 1e-12  # relative, for a user's envelope
ROUNDING = 1e-14  # what one product may add to δ, relative to the distances that went into it
UNDERFLOW = 1e-290
SMALLEST_SPREAD = 1e-12  # stands in for δ = 0, since ρ = 0 would break the logarithms
LARGEST_SPREAD = 1 - 1e-9  # closer to 1, rounding could be all that there is of 1 − δ
MIXED = 1e-9  # the δ at which a mixing curve ends
TYPICAL_STEPSIZE = 1e-4  # of the valid pairs, the one that falls to this level first is chosen


class NoEnvelopeError(InputError):
    """The chain does not mix geometrically, or too slowly for float64."""


@dataclass(frozen=True)
class Envelope:
    m: float
    rho: float

    def __call__(self, lag: Floats | int) -> Floats:
        return self.m * np.power(self.rho, np.asarray(lag, dtype=float))


def mixing_curve(chain: Chain, progress: Progress = silent, walk: Walk | None = None) -> list[Distance]:
    """The distances until the rows all but coincide. Give the chain's `walk` to go on with it afterwards."""
    _require_aperiodic(chain)
    curve = []
    for distance in _reported(walk or Walk(chain), progress):
        curve.append(distance)
        if distance.lag > 0 and distance.between_rows < MIXED:
            break
    return curve


def find_envelope(curve: list[Distance]) -> Envelope:
    """The best envelope that a mixing curve proves."""
    last_lags = np.array([point.last_lag for point in curve], dtype=float)
    heights = np.array([point.to_stationary for point in curve])
    candidates = []
    for k, point in enumerate(curve[1:], start=1):
        spread = max(point.between_rows + ROUNDING * curve[k - 1].between_rows, SMALLEST_SPREAD)
        rho = math.nextafter(spread ** (1 / point.lag), 2)
        if rho < 1 and spread < LARGEST_SPREAD:
            candidates.append(Envelope(max(1.0, float((heights[:k] / rho ** last_lags[:k]).max())), rho))
    if not candidates:
        raise NoEnvelopeError(f"The chain has not mixed after {LONGEST_LAG:.0e} steps.")
    return min(candidates, key=lambda pair: math.log(pair.m / TYPICAL_STEPSIZE) / -math.log(pair.rho))


def verify_envelope(chain: Chain, envelope: Envelope, progress: Progress = silent) -> None:
    """Refuse an envelope unless it is proved, or seen to hold until float64 runs out."""
    _require_aperiodic(chain)
    claim = f"The mixing envelope m = {envelope.m:.12g}, rho = {envelope.rho:.12g}"
    if not (0 < envelope.m < math.inf and 0 < envelope.rho < 1):
        raise InputError(f"{claim} needs a positive m, and rho strictly between 0 and 1.")
    slack = 1 + TOLERANCE
    fine = affordable_per_octave(chain) * (256 if chain.n_states <= FEW_STATES else 4)
    for point in _reported(distances(chain, fine), progress):
        if point.lag > 0 and point.between_rows <= min(envelope.rho**point.lag * slack, LARGEST_SPREAD):
            return
        if point.to_stationary > max(float(envelope(point.lag)) * slack, UNDERFLOW):
            raise InputError(
                f"{claim} does not hold: after {point.lag} steps from state "
                f"{chain.state_name(point.state)} the distance to the stationary law is "
                f"{point.to_stationary:.12g}, above m·rho^t = {envelope(point.lag):.12g}."
            )
        if point.to_stationary <= UNDERFLOW:
            return
        if point.to_stationary > envelope(point.last_lag) * slack:
            break
    raise InputError(f"{claim} is too close to call after {point.lag} steps. Raise m a little.")


def _reported(points: Iterable[Distance], progress: Progress) -> Iterator[Distance]:
    """The work grows as the logarithm of the lag. The last lag is foreseen from Δ's mean rate so far."""
    for point in points:
        share = math.log(max(point.to_stationary, MIXED)) / math.log(MIXED)
        last = (point.lag + 1) / max(share, (point.lag + 1) / (LONGEST_LAG + 1))
        progress(round(100 * math.log2(point.lag + 1)), round(100 * math.log2(last)))
        yield point


def _require_aperiodic(chain: Chain) -> None:
    if chain.period > 1:
        raise NoEnvelopeError(f"The chain is periodic, with period {chain.period}, so it never mixes.")
