"""The errors that are simulated and bounded, and how a bound on the error in θ gives one on the others."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from algorithms.base.linalg import spectral_norm
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from bounds.core.numbers import Number, mp, precise


@dataclass(frozen=True)
class Quantity:
    """`meaning` says it in words.

    `degree` is the power of the features' scale by which the model's value exceeds the user's.
    """

    name: str
    label: str
    latex: str
    meaning: str
    degree: int = 2

    def of_the_average(self) -> "Quantity":
        """The same, of the mean of the iterates."""
        return replace(
            self,
            label=self.label.replace("θ_t", "θ̄_t"),
            latex=self.latex.replace(r"\theta_t", r"\bar\theta_t"),
            meaning=self.meaning.replace("learned weights θ", "averaged weights θ̄"),
        )


_Z, _GRADIENT = r"\mathbb{E}\|z_t\|^2", r"\mathbb{E}\|\nabla J(\theta_t)\|^2"
_LAG = "the mean squared distance z from the auxiliary weights w to their ideal value"
_SLOPE = "the mean squared gradient of the projected Bellman error J at the learned weights θ"
LINEAR = (
    Quantity(
        "error",
        "E‖θ_t − θ*‖²",
        r"\mathbb{E}\|\theta_t - \theta^*\|^2",
        "the mean squared distance from the learned weights θ to the TD solution θ*",
    ),
    Quantity("tracking", "E‖z_t‖²", _Z, _LAG),
    Quantity(
        "msve",
        "E MSVE(θ_t)",
        r"\mathbb{E}\,\mathrm{MSVE}(\theta_t)",
        "the mean squared gap between the true values and those of the learned weights θ",
        0,
    ),
    Quantity(
        "mspbe",
        "E MSPBE(θ_t)",
        r"\mathbb{E}\,\mathrm{MSPBE}(\theta_t)",
        "the mean squared projected Bellman error of the learned weights θ",
        0,
    ),
)
CONTROL = (
    Quantity(
        "error", "avg E‖∇J(θ_t)‖²", rf"\operatorname{{avg}}\,{_GRADIENT}", f"{_SLOPE}, over the whole run", -2
    ),
    Quantity("tracking", "avg E‖z_t‖²", rf"\operatorname{{avg}}\,{_Z}", f"{_LAG}, over the whole run"),
    Quantity("pointwise-tracking", "E‖z_T‖²", r"\mathbb{E}\|z_T\|^2", _LAG),
    Quantity("mspbe", "E J(θ_t)", r"\mathbb{E}\,J(\theta_t)", LINEAR[-1].meaning, 0),
    Quantity("gradient", "E‖∇J(θ_t)‖²", _GRADIENT, _SLOPE, -2),
)


def quantities_of(algorithm: type[Algorithm]) -> dict[str, Quantity]:
    """Those of the algorithm's kind, by name."""
    return {each.name: each for each in (LINEAR if issubclass(algorithm, LinearAlgorithm) else CONTROL)}


class Conversion(NamedTuple):
    """A bound X on E‖θ − θ*‖² bounds a quantity by (√at_solution + √(gain·X))². All in the user's units."""

    gain: float
    at_solution: float

    def __call__(self, error: Number) -> Number:
        moved = self.gain * precise(error)
        return moved + self.at_solution + 2 * mp.sqrt(self.at_solution * max(moved, 0))


def conversion_to(model: Algorithm, quantity: str) -> Conversion | None:
    """None for a quantity that the error in θ does not bound."""
    if not isinstance(model, LinearAlgorithm) or quantity not in ("msve", "mspbe"):
        return None
    return model.remembered(_conversion, quantity)


def _conversion(model: LinearAlgorithm, quantity: str) -> Conversion:
    matrix = model.readout(quantity)
    gain = (model.scale * spectral_norm(matrix[:, : model.dimension])) ** 2
    return Conversion(gain, float(np.sum(matrix[:, -1] ** 2)))
