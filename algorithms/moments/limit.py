"""Stability in mean square, and the error in the long run, from one factorisation of I − L.

The iteration is stable exactly when Y(s) = I + E[HᵀY(s′)H | s] has a positive definite solution, where H
is a transition's map of (θ − θ*, w). That needs no eigenvalue, which could not be told from 1 at small
stepsizes. The fixed point of L is then the average of the moments over the chain's cycle.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from algorithms.arrays import Floats
from algorithms.chain import Chain
from algorithms.moments.recursion import Recursion, phases
from algorithms.moments.triangles import symmetric

REFINEMENTS = 2  # each makes small entries of the solution accurate beside large ones


@dataclass(frozen=True)
class Limit:
    """The largest error and tracking error in the final cycle, in the model's coordinates."""

    error: float
    tracking: float


def find_limit(recursion: Recursion, alpha: float, beta: float) -> Limit | None:
    """None where the iteration is not stable in mean square."""
    chain, basis = recursion.chain, recursion.by_total
    n = chain.n_states
    L, _, excess = recursion.matrix(alpha, beta, basis)
    np.fill_diagonal(L, excess)
    system = _System(L[:-n, :-n])

    diagonal = (recursion.row == recursion.column)[:-1]
    dual = system.solve(-np.kron(diagonal, basis.to_states.sum(axis=0)), transposed=True)
    # An entry off the diagonal stands for two.
    triangles = dual.reshape(-1, n) @ basis.from_states / np.where(diagonal, 1, 2)[:, None]
    Y = symmetric(np.vstack([triangles, np.zeros(n)]).T)[:, :-1, :-1]
    if not _positive_definite(Y):
        return None

    law = basis.from_states @ chain.stationary
    moments = np.concatenate([system.solve(-L[:-n, -n:] @ law), law])
    cycle = [recursion.errors(moments, shares @ basis.to_states) for shares in _final_cycle(chain)]
    return Limit(float(max(errors.mean for errors in cycle)), float(max(errors.tracking for errors in cycle)))


class _System:
    """A linear system whose rows differ in size as the stepsizes do."""

    def __init__(self, matrix: Floats) -> None:
        self.sizes = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
        self.matrix = matrix / self.sizes[:, None]
        self.factors, self.pivots, _ = lapack.dgetrf(self.matrix)

    def solve(self, target: Floats, transposed: bool = False) -> Floats:
        matrix, target = (self.matrix.T, target) if transposed else (self.matrix, target / self.sizes)
        x = np.zeros(len(target))
        for _ in range(1 + REFINEMENTS):
            x += lapack.dgetrs(self.factors, self.pivots, target - matrix @ x, trans=int(transposed))[0]
        return x / self.sizes if transposed else x


def _positive_definite(matrices: Floats) -> bool:
    return bool(np.isfinite(matrices).all()) and all(lapack.dpotrf(matrix)[1] == 0 for matrix in matrices)


def _final_cycle(chain: Chain) -> Floats:
    """[step of the cycle, s]: the share of all runs that are then in the phase of s."""
    phase = phases(chain)
    shares: np.ndarray = np.ones(1)
    if chain.period > 1:
        law, whole_cycles = chain.start, np.linalg.matrix_power(chain.matrix.toarray(), chain.period)
        while law[~chain.recurrent].sum() > 1e-17:
            law, whole_cycles = law @ whole_cycles, whole_cycles @ whole_cycles
            whole_cycles /= whole_cycles.sum(axis=1, keepdims=True)
        shares = np.bincount(phase[chain.recurrent], law[chain.recurrent], chain.period)
    return np.array([np.roll(shares, step)[phase] * chain.recurrent for step in range(chain.period)])
