"""The theorem applied to a certificate's constants: from radii to the remainder, and back.

Powers such as (1 + g)^T and v_0^p leave float64 or lose their digits in it, so they are taken in mpmath.
"""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from typing import NamedTuple

import mpmath
import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.limits import MAX_MAGNITUDE
from algorithms.base.linalg import spectral_norm
from algorithms.certificate import theorem
from algorithms.certificate.verify import Constants
from algorithms.model.model import Radii

UP = 1 + 1e-11  # more than the rounding of a norm, or of a conversion to float64
SAFE = 1 + 1e-6  # more than the rounding of a remainder that is formed in float64
LARGEST_EXIT = 0.5  # radii that we choose keep q below this, however much slack there is

mp = mpmath.MPContext()
mp.dps = 60


class Measured(NamedTuple):
    """The theorem's symbols for one block of constant stepsizes, in the user's units.

    Attributes
    ----------
    length : int
        T, the number of steps in the block.
    p, g, c : float
        The constants of inequality (D).
    v_0 : float
        A bound on (E V^p)^(1/p) at the start of the block.
    kappa_theta, kappa_w : float
        ‖θ − θ̂‖² ≤ κ_θ·V and ‖w‖² ≤ κ_w·V. Without w, `kappa_w` is None.
    centre_norm : float
        ‖θ̂‖, the same in every block.
    f_max : float
        A bound on the quantity over the θ-ball, the same in every block.
    """

    length: int
    p: float
    g: float
    c: float
    v_0: float
    kappa_theta: float
    kappa_w: float | None
    centre_norm: float
    f_max: float


class Quantity(NamedTuple):
    """f(θ) = ‖M·θ + m‖², by gain = ‖M‖ and at_zero = ‖m‖, and the length of the centre θ̂."""

    gain: float
    at_zero: float
    centre_norm: float

    @classmethod
    def of(cls, readout: Floats, centre: Floats) -> "Quantity":
        """From the matrix for which f = ‖readout·(θ − θ̂, w, 1)‖²."""
        on_theta = readout[:, : len(centre)]
        norms = np.linalg.norm(readout[:, -1] - on_theta @ centre), np.linalg.norm(centre)
        return cls(*(UP * float(norm) for norm in (spectral_norm(on_theta), *norms)))

    def on_ball(self, radius: theorem.Number) -> theorem.Number:
        return theorem.ball_bound(radius, self.at_zero, self.gain)


class Guarantee:
    """What the constants imply for a quantity. Each block starts from the last one's v, and their q add."""

    def __init__(self, v_0: float, blocks: Sequence[Constants], quantity: Quantity) -> None:
        self.blocks, self.quantity, self.p = blocks, quantity, blocks[0].p
        self.starts, self.levels, v = [], [], mp.mpf(v_0)
        for block in blocks:
            v, g, c = v * block.switch, mp.mpf(block.g), mp.mpf(block.c)
            self.starts.append(v)
            self.levels.append(theorem.level(v, mp.mpf(block.p), g, c, block.length))
            v = theorem.moment_bound(v, g, c, block.length)

    def exit_probability(self, radii: Radii) -> float:
        return min(1.0, _float_above(self._exits(radii)))

    def remainder(self, radii: Radii) -> float:
        f_max = self.quantity.on_ball(mp.mpf(radii.theta))
        return _float_above(theorem.remainder(f_max, min(1, self._exits(radii))))

    def log_exit(self, radii: Radii) -> float:
        """ln q, continued past q = 1 as ln(L/r), so that a search can tell failures apart."""
        logarithm = float(mp.log(self._exits(radii)))
        return logarithm if logarithm < 0 else logarithm / self.p

    def smallest_radii(self, allowance: float, digits: int = 15) -> Radii | None:
        """The radii, to so many digits, that keep the remainder below `allowance`, unless they are absurd."""
        centre, p = self.quantity.centre_norm, self.p
        # R_w is chosen so that the θ-ball sets r, and then q is (spread/(R_θ − ‖θ̂‖))^(2p).
        aspect = max((block.kappa_w or math.inf) / block.kappa_theta for block in self.blocks) ** 0.5
        pairs = zip(self.levels, self.blocks, strict=True)
        spread = float(sum((L * block.kappa_theta) ** p for L, block in pairs) ** (0.5 / p))

        def suffices(gap: float) -> bool:
            q = (spread / gap) ** (2 * p)
            return (
                theorem.remainder(self.quantity.on_ball(centre + gap), q) * SAFE < allowance
                and q < LARGEST_EXIT
            )

        low, high = max(spread, 1e-6 * centre), MAX_MAGNITUDE * max(1, centre)
        if not (0 < low < high and suffices(high)):
            return None
        while high > low * (1 + 1e-6):
            middle = low**0.5 * high**0.5
            low, high = (low, middle) if suffices(middle) else (middle, high)
        r_theta = rounded_up(centre + high, digits)
        return Radii(r_theta, rounded_up(UP * aspect * (r_theta - centre), digits))

    def measured(self, radii: Radii) -> tuple[Measured, ...]:
        shared = self.quantity.centre_norm, float(self.quantity.on_ball(mp.mpf(radii.theta)))
        return tuple(
            Measured(each.length, each.p, each.g, each.c, float(v_0), each.kappa_theta, each.kappa_w, *shared)
            for each, v_0 in zip(self.blocks, self.starts, strict=True)
        )

    def _exits(self, radii: Radii) -> theorem.Number:
        """The sum of the blocks' (L/r)^p, not yet cut off at 1."""
        if radii.theta <= self.quantity.centre_norm or radii.w == 0:
            return mp.inf
        r_theta, r_w, total = mp.mpf(radii.theta), mp.mpf(radii.w), 0
        for L, block in zip(self.levels, self.blocks, strict=True):
            r = theorem.exit_level(r_theta, self.quantity.centre_norm, block.kappa_theta, r_w, block.kappa_w)
            total += theorem.exit_probability(L, r, self.p, minimum=lambda _, power: power)
        return total


def rounded_up(number: float, digits: int) -> float:
    """To a few digits, so that what is reported can be typed back in and is still true."""
    return float(Context(prec=digits, rounding=ROUND_CEILING).create_decimal_from_float(number))


def _float_above(number: theorem.Number) -> float:
    return math.nextafter(float(number), math.inf)
