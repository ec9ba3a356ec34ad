"""The errors that can be asked of an algorithm."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Quantity:
    """`label` and `latex` are its formula, and `meaning` says it in words.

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
            meaning=self.meaning.replace(" θ", " the averaged θ"),
        )


def _by_name(*quantities: Quantity) -> dict[str, Quantity]:
    return {each.name: each for each in quantities}


_Z, _GRADIENT = r"\mathbb{E}\|z_t\|^2", r"\mathbb{E}\|\nabla J(\theta_t)\|^2"
_LAG = "mean squared distance from w to its ideal value"
_SLOPE = "mean squared gradient of the objective J"
_MSPBE = "mean squared projected Bellman error of θ"
OF_EVALUATION = _by_name(
    Quantity(
        "error",
        "E‖θ_t − θ*‖²",
        r"\mathbb{E}\|\theta_t - \theta^*\|^2",
        "mean squared distance from θ to the TD solution",
    ),
    Quantity("tracking", "E‖z_t‖²", _Z, _LAG),
    Quantity(
        "msve",
        "E MSVE(θ_t)",
        r"\mathbb{E}\,\mathrm{MSVE}(\theta_t)",
        "mean squared error in the values of θ",
        0,
    ),
    Quantity("mspbe", "E MSPBE(θ_t)", r"\mathbb{E}\,\mathrm{MSPBE}(\theta_t)", _MSPBE, 0),
    Quantity(
        "weighted-error",
        "E‖θ_t − θ*‖²_C",
        r"\mathbb{E}\|\theta_t - \theta^*\|_C^2",
        "mean squared distance from the values of θ to those of the TD solution",
        0,
    ),
    Quantity(
        "own-error",
        "E‖θ_t − θ°‖²",
        r"\mathbb{E}\|\theta_t - \theta^\circ\|^2",
        "mean squared distance from θ to the algorithm's own fixed point",
    ),
)
OF_CONTROL = _by_name(
    Quantity("error", "avg E‖∇J(θ_t)‖²", rf"\operatorname{{avg}}\,{_GRADIENT}", f"{_SLOPE} over the run", -2),
    Quantity("tracking", "avg E‖z_t‖²", rf"\operatorname{{avg}}\,{_Z}", f"{_LAG} over the run"),
    Quantity("pointwise-tracking", "E‖z_T‖²", r"\mathbb{E}\|z_T\|^2", _LAG),
    Quantity("mspbe", "E J(θ_t)", r"\mathbb{E}\,J(\theta_t)", _MSPBE, 0),
    Quantity("gradient", "E‖∇J(θ_t)‖²", _GRADIENT, _SLOPE, -2),
)
