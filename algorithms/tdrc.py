"""TD with regularised corrections (Ghiassian et al., 2020): TDC, with a w that decays at the rate κ.

θ ← θ + α p (δφ − γ (φᵀw) φ′)        w ← w + β ((pδ − φᵀw) φ − κw)
"""

import math

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.mdp.problem import Problem
from algorithms.tdc import TDC
from algorithms.updates.linearisation import Transition


class TDRC(TDC):
    """TDRC on a problem.

    Parameters
    ----------
    problem : Problem
        With features of the state.
    regularisation : float
        κ, for your own features. With 0 this is TDC.

    Examples
    --------
    >>> from algorithms import from_arrays
    >>> model = TDRC(from_arrays([[1]], [1], gamma=0.5))
    >>> model.update(0, model.theta0, model.w0 + 1, alpha=0.1, beta=0.2)
    (array([0.05]), array([0.8]))
    """

    name, title = "tdrc", "TDRC"
    parameters = ("regularisation",)

    def __init__(self, problem: Problem, regularisation: float = 1.0) -> None:
        if not 0 <= regularisation < math.inf:
            raise InputError(f"regularisation must be finite and not negative, but is {regularisation}.")
        super().__init__(problem)
        self.regularisation = regularisation

    def w_direction(self, x: Transition, theta: Floats, w: Floats) -> Floats:
        return super().w_direction(x, theta, w) - self.regularisation * w
