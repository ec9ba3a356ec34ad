"""The symbols that every paper has under letters of its own, and the assumptions that all make of them."""

from dataclasses import dataclass

import sympy

from bounds.core.assumption import Assumption
from bounds.core.constant import Constant


@dataclass(frozen=True)
class Roles:
    """The frame gives these their values, so a paper measures only what is its own."""

    gamma: Constant
    r_max: Constant
    m: Constant
    rho: Constant
    r_theta: Constant
    r_w: Constant
    norm_theta0: Constant
    norm_w0: Constant
    norm_z0: Constant
    alpha: Constant
    beta: Constant
    alpha_decay: Constant
    beta_decay: Constant
    steps: Constant

    @property
    def mixing(self) -> Assumption:
        return Assumption("a chain that mixes geometrically", sympy.Lt(self.rho, 1))

    @property
    def start_inside(self) -> tuple[Assumption, Assumption]:
        theta, w = self.norm_theta0 <= self.r_theta, self.norm_w0 <= self.r_w
        return (
            Assumption("the first θ inside its ball", theta, "Raise --r-theta.", fatal=True, degree=1),
            Assumption("the first w inside its ball", w, "Raise --r-w.", fatal=True, degree=1),
        )
