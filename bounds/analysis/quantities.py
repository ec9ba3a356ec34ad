"""How a bound on the error in θ gives one on the other quantities."""

from typing import NamedTuple

import numpy as np

from algorithms.base.linalg import spectral_norm
from algorithms.base.numbers import Number, mp, precise
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm


class Conversion(NamedTuple):
    """A bound X on E‖θ − θ*‖² bounds a quantity by (√at_solution + √(gain·X))². All in the user's units."""

    gain: float
    at_solution: float

    def __call__(self, error: Number) -> Number:
        moved = self.gain * precise(error)
        return moved + self.at_solution + 2 * mp.sqrt(self.at_solution * max(moved, 0))


def conversion_to(model: Algorithm, quantity: str) -> Conversion | None:
    """None for a quantity that the error in θ does not bound."""
    if not model.is_linear or quantity not in ("msve", "mspbe", "weighted-error"):
        return None
    return model.remembered(_conversion, quantity)


def _conversion(model: LinearAlgorithm, quantity: str) -> Conversion:
    matrix = model.readout(quantity)
    gain = (model.scale * spectral_norm(matrix[:, : model.dimension])) ** 2
    return Conversion(gain, float(np.sum(matrix[:, -1] ** 2)))
