"""A problem as the user wrote it: an MDP with policies, features and starting iterates."""

from dataclasses import dataclass

from algorithms.arrays import Floats
from algorithms.mdp import MDP


@dataclass(frozen=True, eq=False)
class Problem:
    """Words such as "uniform" stay words, so they follow a change of γ and survive saving.

    `changes` holds a sentence for each thing that reading the problem did to it.
    """

    mdp: MDP
    behaviour: str | Floats = "uniform"
    target: str | Floats = "behaviour"
    features: str | Floats = "tabular"
    theta0: Floats | None = None
    w0: Floats | None = None
    name: str = "problem"
    changes: tuple[str, ...] = ()

    @property
    def target_is_behaviour(self) -> bool:
        return isinstance(self.target, str) and self.target == "behaviour"
