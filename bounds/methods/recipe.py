"""A run before its defaults are filled in. They may follow the horizon, so a search varies this."""

from dataclasses import dataclass

from algorithms.model.model import UNBOUNDED, Radii
from algorithms.stepsizes import Blockwise, Polynomial, Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run


@dataclass(frozen=True)
class Recipe:
    """What the user chose, in the user's coordinates. A stepsize or a radius may be left open."""

    algorithm: type[Algorithm]
    steps: int
    alpha: float | None = None
    beta: float | None = None
    alpha_decay: float = 0.0
    beta_decay: float = 0.0
    blocks: int | Blockwise | None = None  # so many that halve, or the user's own
    radii: Radii = UNBOUNDED
    average_from: int | None = None

    @property
    def stepsizes(self) -> tuple[float, float]:
        """The first α and β. Without w, β is 0."""
        alpha, beta = self.algorithm.default_stepsizes(self.steps, self.alpha_decay, self.beta_decay)
        return self.alpha or alpha, self.beta or beta if "w" in self.algorithm.blocks else 0.0

    @property
    def schedule(self) -> Schedule:
        if isinstance(self.blocks, Blockwise):
            return self.blocks
        if self.blocks:
            return Blockwise.halving(*self.stepsizes, self.blocks, self.steps)
        return Polynomial(*self.stepsizes, self.alpha_decay, self.beta_decay)

    def run_on(self, model: Algorithm) -> Run:
        """With only the radii that were given."""
        return Run(model, self.schedule, self.steps, self.radii, self.average_from)
