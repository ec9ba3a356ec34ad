"""How fast the chain mixes, beside the envelope that the theorems use."""

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from bounds.analysis.measuring import Mixing
from bounds.core.assumption import NotApplicableError


@dataclass(frozen=True, eq=False)
class MixingCurve:
    """At each of `lags`, the distance to the stationary law from the worst state, and m·ρ^t."""

    m: float
    rho: float
    lags: Floats
    distances: Floats
    envelope: Floats


def mixing_of(mixing: Mixing) -> MixingCurve | str:
    """The curve, or why there is no envelope."""
    try:
        envelope = mixing.envelope
    except NotApplicableError as reason:
        return str(reason)
    lags, distances = np.array([(point.lag, point.to_stationary) for point in mixing.curve], dtype=float).T
    return MixingCurve(envelope.m, envelope.rho, lags, distances, envelope(lags))
