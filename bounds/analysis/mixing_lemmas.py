"""Claims about Δ_t = max_s TV(P^t(s, ·), μ). Lags never end, so reading some of them is a search."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from algorithms.mdp import mixing
from bounds.analysis.lemma import Attained, FoundBy, Lemma, Witness
from bounds.analysis.probe import Domain
from bounds.analysis.rounded import PRECISION

ROUNDING_PER_STEP = 1e-15  # relative, since the rows of P sum to 1 only in theory


class AboutMixing(Lemma):
    @abstractmethod
    def read(self, lag: int, distance: float, envelope: mixing.Envelope) -> float:
        """The quantity, which rises with the distance."""

    def attain(self, domain: Domain) -> Attained:
        return max(self._at_each_lag(domain), key=lambda each: each.value - each.rounding)

    def _at_each_lag(self, domain: Domain) -> Iterator[Attained]:
        chain, envelope = domain.model.chain, domain.mixing.envelope
        before = 0.0
        for point in domain.distances:
            lag, distance = point.lag, point.to_stationary
            # A product rounds relative to the distance that went into it.
            least = max(0.0, distance * (1 - ROUNDING_PER_STEP * lag) - PRECISION * before - point.slack)
            value, before = self.read(lag, distance, envelope), distance
            witness = Witness(state=chain.state_name(point.state), lag=lag)
            yield Attained(value, value - self.read(lag, least, envelope), FoundBy.SEARCH, witness)


@dataclass(frozen=True, eq=False)
class EnvelopeHolds(AboutMixing):
    """Δ_t ≤ m·ρ^t."""

    quantity: str = "TV(t)/ρ^t"

    def read(self, lag: int, distance: float, envelope: mixing.Envelope) -> float:
        return distance / envelope.rho**lag


@dataclass(frozen=True, eq=False)
class MixingTimeHolds(AboutMixing):
    """τ(y) ≤ κ·max{1, ln(1/y)}. For y just below Δ_t, the chain needs more than t steps."""

    quantity: str = "τ(y)/max{1, ln(1/y)}"

    def read(self, lag: int, distance: float, envelope: mixing.Envelope) -> float:
        return (lag + 1) / max(1, -math.log(distance)) if distance else 0.0
