"""A mixing envelope: m and ρ with Δ_t = max_s TV(P^t(s, ·), μ) ≤ m ρ^t for every t ≥ 0.

Let δ_k bound the distance between any two rows of P^k. Then Δ_(t+k) ≤ δ_k Δ_t, so an envelope with
δ_k ≤ ρ^k that holds below k holds for ever. The second eigenvalue gives no such guarantee. Δ never rises,
so a grid of lags that thins out geometrically is enough, and a chain that needs 1e6 steps costs little more
than one that needs ten.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.arrays import Floats
from algorithms.chain import Chain
from algorithms.errors import InputError
from algorithms.progress import Progress, silent

TOLERANCE = 1e-12  # relative, for a user's envelope
ROUNDING = 1e-14  # what one product may add to δ, relative to the distances that went into it
UNDERFLOW = 1e-290
SMALLEST_SPREAD = 1e-12  # stands in for δ = 0, since ρ = 0 would break the logarithms
LARGEST_SPREAD = 1 - 1e-9  # closer to 1, rounding could be all that there is of 1 − δ
MIXED = 1e-9  # the δ at which a mixing curve ends
LONGEST_LAG = 10**15  # beyond it, ρ cannot be told from 1 in float64
TYPICAL_STEPSIZE = 1e-4  # of the valid pairs, the one that falls to this level first is chosen
FEW_STATES = 64  # up to here, all pairs of rows are compared


class NoEnvelopeError(InputError):
    """The chain does not mix geometrically, or too slowly for float64."""


@dataclass(frozen=True)
class Envelope:
    m: float
    rho: float

    def __call__(self, lag: Floats | int) -> Floats:
        return self.m * np.power(self.rho, np.asarray(lag, dtype=float))


class Distance(NamedTuple):
    """Δ and δ at one lag, and the state whose row is farthest from μ. Δ holds up to `last_lag` too."""

    lag: int
    last_lag: int
    to_stationary: float
    between_rows: float
    state: int


def distances(chain: Chain, per_octave: int | None = None, progress: Progress = silent) -> Iterator[Distance]:
    """The distances at every lag below 2·per_octave, then at per_octave lags for each doubling."""
    law = chain.stationary
    per_octave = per_octave or _affordable_per_octave(chain)
    # A stride is `repeats` products with `jump`, which stays sparse for as long as that is cheaper.
    jump, repeats = chain.matrix if _sparse_is_cheaper(chain) else chain.matrix.toarray(), 1
    # Carrying P^t − μ, and not P^t, keeps the relative accuracy as it decays.
    deviation = np.eye(chain.n_states) - law
    lag, stride = 0, 1
    while lag <= LONGEST_LAG:
        if lag == 2 * per_octave * stride:
            stride, repeats = 2 * stride, 2 * repeats
        by_state = np.abs(deviation).sum(axis=1) / 2
        farthest = int(by_state.argmax())
        if chain.n_states <= FEW_STATES:
            between_rows = np.abs(deviation[:, None] - deviation).sum(axis=2).max() / 2
        else:
            between_rows = 2 * by_state[farthest]
        progress(*_share_done(lag, by_state[farthest]))
        yield Distance(lag, lag + stride - 1, float(by_state[farthest]), float(between_rows), farthest)
        while repeats > 1 and not _sparse_is_cheaper(chain, stride):
            jump, repeats = _squared(jump), repeats // 2
        for _ in range(repeats):
            deviation = jump @ deviation
        deviation -= law @ deviation
        lag += stride


def mixing_curve(chain: Chain, progress: Progress = silent) -> list[Distance]:
    """The distances until the rows all but coincide."""
    _require_aperiodic(chain)
    curve = []
    for distance in distances(chain, progress=progress):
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
    fine = _affordable_per_octave(chain) * (256 if chain.n_states <= FEW_STATES else 4)
    for point in distances(chain, fine, progress):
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


def _share_done(lag: int, distance: float) -> tuple[int, int]:
    """The work grows as the logarithm of the lag. The last lag is foreseen from Δ's mean rate so far."""
    share = math.log(max(distance, MIXED)) / math.log(MIXED)
    last = (lag + 1) / max(share, (lag + 1) / (LONGEST_LAG + 1))
    return round(100 * math.log2(lag + 1)), round(100 * math.log2(last))


def _require_aperiodic(chain: Chain) -> None:
    if chain.period > 1:
        raise NoEnvelopeError(f"The chain is periodic, with period {chain.period}, so it never mixes.")


def _squared(stochastic: Floats | sparse.csr_array) -> Floats:
    dense = stochastic if isinstance(stochastic, np.ndarray) else stochastic.toarray()
    square = dense @ dense
    square /= square.sum(axis=1, keepdims=True)
    return square


def _sparse_is_cheaper(chain: Chain, steps: int = 1) -> bool:
    """Whether that many sparse products cost less than a dense one."""
    return chain.n_states > 500 and steps * chain.matrix.nnz < chain.n_states**2 / 50


def _affordable_per_octave(chain: Chain) -> int:
    if chain.n_states <= FEW_STATES:
        return 32
    if chain.n_states <= 500:
        return 8
    return 4 if _sparse_is_cheaper(chain) else 2
