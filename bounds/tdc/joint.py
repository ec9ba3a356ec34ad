"""λ_x, the largest eigenvalue of G + Gᵀ, as a function of the ratio ξ = β/α.

G is affine in ξ, so λ_x is convex in it, and the ratios with λ_x < 0 form one interval or none.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg

from algorithms.base.arrays import Floats
from algorithms.base.linalg import largest_eigenvalue
from algorithms.tdc import TDC
from bounds.core.assumption import NotApplicableError

LOG_RATIOS = (-20.0, 30.0)  # the range of ln ξ that is searched
VECTORS = 24  # added to the subspace at a time
TOLERANCE = 1e-5  # relative, for a figure that is shown to four digits


def largest_joint_eigenvalue(model: TDC, ratio: float, lower_right: Floats) -> float:
    """The printed G has B at the lower right, and the true one has C."""
    return largest_eigenvalue(_symmetrised(model, 1, ratio, lower_right))


def contracting_ratios(model: TDC) -> tuple[float, float]:
    if largest_eigenvalue(model.A + model.A.T) >= 0:
        raise NotApplicableError("No ratio beta/alpha gives that, since A + Aᵀ is not negative definite.")
    from scipy import optimize  # slow to import, and seldom needed

    floor = _Floor(model)
    best, least = floor.settle(
        lambda: optimize.minimize_scalar(floor, bounds=LOG_RATIOS, options={"xatol": 1e-4}).x
    )
    if least >= 0:
        raise NotApplicableError(f"No ratio beta/alpha gives that: the least λ_x is {least:.4g}.")

    def root(end: float) -> float:
        if floor(best) >= 0:
            raise NotApplicableError("At the best ratio beta/alpha, λ_x is within rounding of 0.")
        return optimize.brentq(floor, best, end) if floor(end) > 0 else end

    low, high = (floor.settle(partial(root, end))[0] for end in LOG_RATIOS)
    return float(np.exp(low)), float(np.exp(high))


class _Floor:
    """λ_x as a function of ln ξ, within a subspace: cheap, never above λ_x, and equal to it where refined.

    Searches run on it, so that the whole matrix is decomposed only at their answers.
    """

    def __init__(self, model: TDC) -> None:
        self._parts = [_symmetrised(model, 1, 0, model.C), _symmetrised(model, 0, 1, model.C)]
        self._basis = np.zeros((2 * model.dimension, 0))
        self._refine(0.0)

    def __call__(self, log_ratio: float) -> float:
        return largest_eigenvalue(self._within[0] + np.exp(log_ratio) * self._within[1])

    def settle(self, search: Callable[[], float]) -> tuple[float, float]:
        """Repeat a search until the floor meets λ_x at its answer. Returns both."""
        while True:
            answer = search()
            below, was_whole = self(answer), self._basis.shape[1] == len(self._basis)
            value, rounding = self._refine(answer)
            if was_whole or value - below <= TOLERANCE * abs(value) + rounding:
                return answer, value

    def _refine(self, log_ratio: float) -> tuple[float, float]:
        """Add the leading eigenvectors there. Returns λ_x, and how far rounding may have moved it."""
        matrix = self._parts[0] + np.exp(log_ratio) * self._parts[1]
        size = len(matrix)
        values, vectors = linalg.eigh(matrix, subset_by_index=[max(0, size - VECTORS), size - 1])
        self._basis = np.linalg.qr(np.hstack([self._basis, vectors]))[0]
        self._within = [self._basis.T @ part @ self._basis for part in self._parts]
        return float(values[-1]), size * 1e-15 * float(np.linalg.norm(matrix, 1))


def _symmetrised(model: TDC, slow: float, fast: float, lower_right: Floats) -> Floats:
    G = np.block([[slow * model.A, slow * model.B], [fast * model.A, fast * lower_right]])
    return G + G.T
