"""Shifted Lyapunov equations of a linear algorithm at constant stepsizes, solved without their matrix.

A transition from s to s′ maps e = (θ − θ*, w, 1) to H·e. The unknown is a symmetric matrix for each state:

    forward     Σ_s E[H Q(s) Hᵀ; s′ | s] − (1 + shift)·Q(s′) = −R(s′)
    adjoint     E[Hᵀ P(s′) H | s] − (1 + shift)·P(s) = −R(s)

Everything is plain numpy, and in the model's coordinates.

GMRES solves them, with a two-level preconditioner. Write either as (1 + shift)·X − C·X − increment(X) = R,
where C is the chain's own operator and the increment is of the size of the stepsizes. The part of X that C
leaves alone is slow, and nearly obeys the mean field's Lyapunov equation, which one Schur form solves. The
rest is fast, and nearly obeys the chain's Poisson equation, which is solved directly. C is never applied, so
its rounding cannot swamp an increment.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from algorithms.base.arrays import Floats
from algorithms.mdp.chain import Chain
from algorithms.moments.increment import Increment
from algorithms.moments.poisson import Poisson
from algorithms.moments.transitions import Transitions
from algorithms.moments.triangles import packed, symmetric
from algorithms.updates.system import LinearSystem

TOLERANCE = 1e-10
RESTART, MOST_ITERATIONS = 60, 360
BASIS_ENTRIES = 10**8  # a larger problem restarts sooner
TRUSTED = 1e-5  # until the residual has fallen by this factor, rounding cannot part it from GMRES's figure
CONTRACTING = 0.2  # a sweep's gain is trusted below this
STALER = 1.1  # a gain rises by this at each use, so it is soon measured again

Operator = Callable[[Floats], Floats]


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
        self.fast = Poisson(chain, shift, adjoint)

    def lyapunov(self, right: Floats) -> Floats:
        """The slow part that the mean field gives for this right side. Both are triangles."""
        right = self.basis.T @ symmetric(right) @ self.basis
        right[-1, -1] *= self.shift != 0
        first, second = ("T", "N") if self.adjoint else ("N", "T")
        X, scale, _ = lapack.dtrsyl(self.triangle, self.triangle, -right, trana=first, tranb=second)
        X[-1, -1] *= self.shift != 0
        X = self.basis @ X @ self.basis.T
        return packed(X + X.T) / (2 * scale)

    def sweep(self, X: Floats, forcing: Floats) -> Floats:
        """X plus its preconditioned residual, where `forcing` is R + increment(X)."""
        slow, gathered = self.fast.gather @ X, self.fast.gather @ forcing
        return self.fast.solve(forcing, gathered, slow + self.lyapunov(gathered - self.shift * slow))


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
    `gains[k]` is what a sweep left of the residual after k iterations, when that was last measured.
    """

    def __init__(self, entries: int) -> None:
        self.restart = int(np.clip(BASIS_ENTRIES // entries, 10, RESTART))
        self.basis, self.magnification = np.empty((self.restart + 1, entries)), 1.0
        self.gains: dict[int, float] = {}

    def solve(
        self,
        increment: Operator,
        levels: TwoLevel,
        R: Floats,
        guess: Floats,
        sizes: Floats,
        tolerance: float,
        reduction: float = 0.0,
        swept: Floats | None = None,
    ) -> Floats:
        """X, once its preconditioned residual is below `tolerance`·‖X‖ or `reduction` times the guess's.

        Norms are taken with entry (i, j) divided by sizes[i]·sizes[j]. `swept` spares the first sweep.
        """
        X, units = guess, packed(np.outer(sizes, sizes))

        def operator(direction: Floats) -> Floats:
            X = direction.reshape(R.shape) * units
            result = levels.sweep(X, increment(X))
            result *= 1 / units
            return result.ravel()

        before, wanted = np.inf, 0.0
        for cycle in range(MOST_ITERATIONS // self.restart + 1):
            swept = levels.sweep(X, R + increment(X)) if cycle or swept is None else swept
            residual = ((swept - X) / units).ravel()
            size = float(np.linalg.norm(residual))
            wanted = wanted if cycle else reduction * size
            goal = max(wanted, tolerance * (np.linalg.norm(X / units) or size))
            if size <= goal < np.inf:
                return X
            if not size < 0.9 * before:
                break
            step, left = self._cycle(operator, residual, goal, self.gains if reduction else {})
            X, before = X + step.reshape(R.shape) * units, size
            if reduction and TRUSTED * size <= left <= goal:
                return X
        raise NotConvergedError(f"A solve for the moments stalled at {size / goal:.2g} times its tolerance.")

    def _cycle(
        self, sweep: Operator, right: Floats, goal: float, gains: dict[int, float]
    ) -> tuple[Floats, float]:
        """From zero: the x with x − sweep(x) = right, and the norm of its residual.

        Adding the residual is one more sweep at no cost. That ends a solve where sweeps have gained enough.
        """
        size = left = float(np.linalg.norm(right))
        basis, hessenberg, normal = self.basis, np.zeros((self.restart + 1, self.restart)), [1.0]
        np.divide(right, size, out=basis[0])
        for k in range(self.restart + 1):
            if is_free := (gain := gains.get(k, 1)) < CONTRACTING and gain * left <= goal:
                gains[k] *= STALER
            if is_free or left <= goal or k == self.restart:
                break
            new, column = sweep(basis[k]), hessenberg[: k + 2, k]
            for _ in range(1 if left > TRUSTED * size else 2):
                overlaps = basis[: k + 1] @ new
                new = blas.dgemv(-1, basis[: k + 1].T, overlaps, 1, new, overwrite_y=True)
                column[:-1] -= overlaps
            column[-1] = -np.linalg.norm(new)
            if not np.isfinite(column).all():
                raise NotConvergedError("A solve for the moments left the range of float64.")
            gains[k], column[k] = float(np.linalg.norm(column)), column[k] + 1
            # The residual is the part of the right side along the normal to the Hessenberg matrix's columns.
            normal.append(-(column[:-1] @ normal) / column[-1] if column[-1] else np.inf)
            left = size / math.hypot(*normal)
            np.divide(new, -column[-1] or 1, out=basis[k + 1])
        u, singular, vt = np.linalg.svd(hessenberg[: k + 1, :k], full_matrices=False)
        self.magnification = max(self.magnification, 1 / singular.min(initial=1))
        weights = np.append((size * u[0] / singular) @ vt, 0)
        if is_free:
            weights += size * np.eye(k + 1)[0] - hessenberg[: k + 1, :k] @ weights[:k]
        return weights @ basis[: k + 1], left * gain if is_free else left


class Solver:
    """The forward and adjoint solves. Keep one for each pair of stepsizes: it reuses its factorisations.

    Parameters
    ----------
    system : LinearSystem
        The algorithm on its problem.
    alpha, beta : float
        The stepsizes, in the model's coordinates. Without w, `beta` plays no part.

    Examples
    --------
    With γ = 0 and one state, θ − θ* shrinks by 1 − α, so P = 1 / (1 + shift − (1 − α)²).

    >>> from algorithms import TD, from_arrays
    >>> solver = Solver(TD(from_arrays([[1]], [1], gamma=0)).system, alpha=0.5, beta=0)
    >>> solver.adjoint(np.diag([1.0, 0.0]), shift=0.25)[0, 0, 0].round(9)
    np.float64(1.0)
    """

    def __init__(self, system: LinearSystem | Transitions, alpha: float, beta: float) -> None:
        self.transitions = system if isinstance(system, Transitions) else Transitions.of(system)
        self.stepsizes = self.transitions.per_block(alpha, beta)
        self._levels: dict[tuple[float, bool], TwoLevel] = {}
        self._increments = cache(partial(Increment, self.transitions, self.stepsizes))
        n = self.transitions.size
        self._gmres = Gmres(self.transitions.chain.n_states * n * (n + 1) // 2)

    @property
    def magnification(self) -> float:
        """About how far an error can exceed its tolerance. It is large near the edge of stability."""
        return self._gmres.magnification

    def adjoint(
        self, R: Floats, shift: float = 0.0, *, guess: Floats | None = None, tolerance: float = TOLERANCE
    ) -> Floats:
        """Solve E[HᵀP(s′)H | s] − (1 + shift)·P(s) = −R(s).

        The solution need not be positive definite: that is for the caller to test. With no shift, the last
        corner's equation holds only up to a constant, and that corner's stationary mean is the guess's, or 0.

        Parameters
        ----------
        R : ndarray
            Symmetric, as [state, n, n], or as [n, n] for every state alike.
        shift : float
            It may be negative.
        guess : ndarray, optional
            A nearby solution, which saves iterations.
        tolerance : float
            For the preconditioned residual, which estimates the error, relative to the solution. Entry (i, j)
            is measured against the diagonal entries i and j.

        Returns
        -------
        ndarray
            P, as [state, n, n].

        Raises
        ------
        NotConvergedError
            If the residual does not reach the tolerance.

        Examples
        --------
        >>> from algorithms import TDC, load
        >>> Solver(TDC(load("random-walk")).system, 0.01, 0.1).adjoint(np.eye(11), 1e-5).shape
        (5, 11, 11)
        """
        return self._solve(R, shift, guess, tolerance, adjoint=True)

    def forward(
        self, R: Floats, shift: float = 0.0, *, guess: Floats | None = None, tolerance: float = TOLERANCE
    ) -> Floats:
        """Solve L(Q) − (1 + shift)·Q = −R, where L takes the moments one step forward.

        With no shift, the last corners of R must sum to 0, and those of Q sum to what the guess's do.

        Parameters
        ----------
        R, shift, guess, tolerance
            As for `adjoint`, and with the same `NotConvergedError`.

        Returns
        -------
        ndarray
            Q, as [state, n, n].

        Examples
        --------
        >>> from algorithms import TDC, load
        >>> Solver(TDC(load("random-walk")).system, 0.01, 0.1).forward(np.eye(11), 1e-5).shape
        (5, 11, 11)
        """
        return self._solve(R, shift, guess, tolerance, adjoint=False)

    @np.errstate(all="ignore")  # what is not finite does not converge
    def _solve(
        self, R: Floats, shift: float, guess: Floats | None, tolerance: float, adjoint: bool
    ) -> Floats:
        n, chain, increment = self.transitions.size, self.transitions.chain, self._increments(adjoint)
        R, diagonal = packed(np.broadcast_to(R, (chain.n_states, n, n))), packed(np.eye(n)) > 0
        levels = self._levels.get((shift, adjoint)) or TwoLevel(chain, self._form, shift, adjoint)
        self._levels[shift, adjoint] = levels

        def sizes(*parts: Floats) -> Floats:
            largest = np.max([np.abs(part[:, diagonal]) for part in parts], axis=(0, 1))
            return np.sqrt(np.where(largest > 0, largest, largest.max() or 1))

        gather, spread = levels.fast.gather, levels.fast.spread
        X = np.outer(spread, levels.lyapunov(gather @ R)) if guess is None else packed(guess)
        # A sweep shows roughly how large each entry is. The solution is then held to its own sizes.
        rough = sizes(X, swept := levels.sweep(X, R + increment(X)))
        X = self._gmres.solve(increment, levels, R, X, rough, tolerance, swept=swept)
        if np.ptp(np.log(sizes(X) / rough)) > 2:
            X = self._gmres.solve(increment, levels, R, X, sizes(X), tolerance)
        return symmetric(X)

    @cached_property
    def _form(self) -> tuple[Floats, Floats]:
        return schur_form(self.transitions.per_entry(self.stepsizes)[:, None] * self.transitions.mean_field)
