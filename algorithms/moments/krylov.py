"""GMRES with a two-level preconditioner, for equations with one symmetric matrix for each state.

The equation is (1 + shift)·X − C·X − increment(X) = R, where C is the chain's own operator and the increment
is of the size of the stepsizes. The part of X that C leaves alone is slow, and nearly obeys the mean field's
Lyapunov equation, which one Schur form solves. The rest is fast, and nearly obeys the chain's Poisson
equation, which its fundamental matrix solves. C is never applied, so its rounding cannot swamp an increment.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from algorithms.base.arrays import Floats
from algorithms.mdp.chain import Chain
from algorithms.moments.triangles import packed, symmetric

RESTART, MOST_ITERATIONS = 60, 360
BASIS_ENTRIES = 10**8  # a larger problem restarts sooner
TRUSTED = 1e-5  # until the residual has fallen by this factor, rounding cannot part it from GMRES's figure

Increment = Callable[[Floats], Floats]


class NotConvergedError(ArithmeticError):
    """A solve did not reach its tolerance. That happens near the edge of stability, and beyond it."""


class TwoLevel:
    """The preconditioner. `drift` is the mean of H − I, and `form` its real Schur form with its basis.

    Without a shift the slow part's last corner is free, and the solve leaves it as it is in the guess.
    """

    def __init__(self, chain: Chain, form: tuple[Floats, Floats], shift: float, adjoint: bool) -> None:
        triangle, self.basis = form
        self.triangle = np.asfortranarray(triangle - shift / 2 * np.eye(len(triangle)))
        self.shift, self.adjoint = shift, adjoint
        rates = np.add.outer(*[np.diag(self.triangle)] * 2).ravel()[: None if shift else -1]
        if np.abs(rates).min() <= np.finfo(float).eps * np.abs(self.triangle).max():
            raise NotConvergedError("The mean field's equation is singular to the precision of float64.")
        law, identity, ones = chain.stationary, np.eye(chain.n_states), np.ones(chain.n_states)
        fast = np.linalg.solve((1 + shift) * identity - chain.matrix.toarray() + law, identity - law)
        self.fast: Floats = fast if adjoint else fast.T
        self.gather: Floats = law if adjoint else ones
        self.spread: Floats = ones if adjoint else law

    def lyapunov(self, right: Floats) -> Floats:
        """The slow part that the mean field gives for this right side. Both are triangles."""
        right = self.basis.T @ symmetric(right) @ self.basis
        right[-1, -1] *= self.shift != 0
        first, second = ("T", "N") if self.adjoint else ("N", "T")
        X, scale, _ = lapack.dtrsyl(self.triangle, self.triangle, -right, trana=first, tranb=second)
        X[-1, -1] *= self.shift != 0
        X = self.basis @ X @ self.basis.T
        return packed(X + X.T) / (2 * scale)

    def correction(self, X: Floats, forcing: Floats) -> Floats:
        """The preconditioned residual of X, where `forcing` is R + increment(X)."""
        slow = self.gather @ X
        right = self.gather @ forcing - self.shift * slow
        result = self.fast @ forcing
        result -= X
        return blas.dger(1, self.lyapunov(right) + slow, self.spread, a=result.T, overwrite_a=1).T


def schur_form(drift: Floats) -> tuple[Floats, Floats]:
    """The real Schur form and its basis, in which the constant stays the last coordinate."""
    if not np.isfinite(drift).all():
        raise NotConvergedError("The stepsizes are beyond the range of float64.")
    triangle, basis = np.zeros((2, *drift.shape))
    triangle[:-1, :-1], basis[:-1, :-1] = linalg.schur(drift[:-1, :-1])
    triangle[:-1, -1], basis[-1, -1] = drift[:-1, -1] @ basis[:-1, :-1], 1
    return triangle, basis


class Gmres:
    """Solves for matrices stored as [state, triangle]. It keeps its basis, since fresh memory is slow.

    `magnification` is about how much larger than its residual an error can be, in the solves so far.
    """

    def __init__(self, entries: int) -> None:
        self.restart = int(np.clip(BASIS_ENTRIES // entries, 10, RESTART))
        self.basis, self.magnification = np.empty((self.restart + 1, entries)), 1.0

    def solve(
        self,
        increment: Increment,
        levels: TwoLevel,
        R: Floats,
        guess: Floats,
        sizes: Floats,
        tolerance: float,
        reduction: float = 0.0,
    ) -> Floats:
        """X, once its preconditioned residual is below `tolerance`·‖X‖ or `reduction` times the guess's.

        Norms are taken with entry (i, j) divided by sizes[i]·sizes[j].
        """
        X, units = guess, packed(np.outer(sizes, sizes))

        def operator(direction: Floats) -> Floats:
            X = direction.reshape(R.shape) * units
            result = levels.correction(X, increment(X))
            result *= -1 / units
            return result.ravel()

        before, wanted = np.inf, 0.0
        for cycle in range(MOST_ITERATIONS // self.restart + 1):
            residual = (levels.correction(X, R + increment(X)) / units).ravel()
            size = float(np.linalg.norm(residual))
            wanted = wanted if cycle else reduction * size
            goal = max(wanted, tolerance * (np.linalg.norm(X / units) or size))
            if size <= goal < np.inf:
                return X
            if not size < 0.9 * before:
                break
            step, left = self._cycle(operator, residual, goal)
            X, before = X + step.reshape(R.shape) * units, size
            if reduction and TRUSTED * size <= left <= goal:
                return X
        raise NotConvergedError(f"A solve for the moments stalled at {size / goal:.2g} times its tolerance.")

    def _cycle(self, operator: Increment, right: Floats, goal: float) -> tuple[Floats, float]:
        """From zero: the solution, and the norm of its residual."""
        size = left = float(np.linalg.norm(right))
        basis, hessenberg, normal = self.basis, np.zeros((self.restart + 1, self.restart)), [1.0]
        np.divide(right, size, out=basis[0])
        for k in range(1, self.restart + 1):
            new, column = operator(basis[k - 1]), hessenberg[: k + 1, k - 1]
            for _ in range(1 if left > TRUSTED * size else 2):
                overlaps = basis[:k] @ new
                new = blas.dgemv(-1, basis[:k].T, overlaps, 1, new, overwrite_y=True)
                column[:k] += overlaps
            column[k] = np.linalg.norm(new)
            if not np.isfinite(column).all():
                raise NotConvergedError("A solve for the moments left the range of float64.")
            # The residual is the part of the right side along the normal to the Hessenberg matrix's columns.
            normal.append(-(column[:k] @ normal) / column[k] if column[k] else np.inf)
            if (left := size / math.hypot(*normal)) <= goal:
                break
            np.divide(new, column[k], out=basis[k])
        u, singular, vt = np.linalg.svd(hessenberg[: k + 1, :k], full_matrices=False)
        self.magnification = max(self.magnification, 1 / singular[-1])
        return (size * u[0] / singular) @ vt @ basis[:k], left
