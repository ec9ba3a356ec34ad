"""Shifted Lyapunov equations of a linear algorithm at constant stepsizes, solved without their matrix.

A transition from s to s′ maps e = (θ − θ*, w, 1) to H·e. The unknown is a symmetric matrix for each state:

    forward     Σ_s E[H Q(s) Hᵀ; s′ | s] − (1 + shift)·Q(s′) = −R(s′)
    adjoint     E[Hᵀ P(s′) H | s] − (1 + shift)·P(s) = −R(s)

Everything is plain numpy, and in the model's coordinates.

GMRES solves them, with a two-level preconditioner. Write either as (1 + shift)·X − C·X − increment(X) = R,
where C is the chain's own operator and the increment is of the size of the stepsizes. The part of X that C
leaves alone is slow, and nearly obeys the mean field's Lyapunov equation, which one Schur form solves. The
rest is fast, and nearly obeys the chain's Poisson equation, which its fundamental matrix solves. C is never
applied, so its rounding cannot swamp an increment.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from algorithms.base.arrays import Floats, Ints
from algorithms.base.threads import shared
from algorithms.mdp.chain import Chain
from algorithms.moments.transitions import Transitions
from algorithms.moments.triangles import packed, symmetric
from algorithms.updates.system import LinearSystem

TOLERANCE = 1e-10
RESTART, MOST_ITERATIONS = 60, 360
BASIS_ENTRIES = 10**8  # a larger problem restarts sooner
TRUSTED = 1e-5  # until the residual has fallen by this factor, rounding cannot part it from GMRES's figure
PARTS, ENTRIES_PER_PART = (
    2,
    2**20,
)  # large work is cut alike on every machine, since the cuts can move its rounding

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
        slow, result = self.gather @ X, np.empty_like(X)

        def fill(columns: slice) -> None:
            np.matmul(self.fast, forcing[:, columns], out=result[:, columns])
            result[:, columns] -= X[:, columns]

        width = -(-X.shape[1] // (PARTS if X.size * len(X) > 4 * ENTRIES_PER_PART else 1))
        shared(fill, [slice(first, first + width) for first in range(0, X.shape[1], width)])
        right = self.gather @ forcing - self.shift * slow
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
        self._increments = cache(partial(_Increment, self.transitions, self.stepsizes))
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

    def increment(self, X: Floats, adjoint: bool) -> Floats:
        """What a step adds to the chain's own operator: E[HᵀP(s′)H − P(s′) | s], or the forward one."""
        return self._increments(adjoint)(X)

    def levels(self, shift: float, adjoint: bool) -> TwoLevel:
        if (shift, adjoint) not in self._levels:
            self._levels[shift, adjoint] = TwoLevel(self.transitions.chain, self._form, shift, adjoint)
        return self._levels[shift, adjoint]

    @np.errstate(all="ignore")  # what is not finite does not converge
    def _solve(
        self, R: Floats, shift: float, guess: Floats | None, tolerance: float, adjoint: bool
    ) -> Floats:
        n, levels = self.transitions.size, self.levels(shift, adjoint)
        R = packed(np.broadcast_to(R, (self.transitions.chain.n_states, n, n)))
        diagonal = packed(np.eye(n)) > 0

        def increment(X: Floats) -> Floats:
            return packed(self.increment(symmetric(X), adjoint))

        def sizes(*parts: Floats) -> Floats:
            largest = np.max([np.abs(part[:, diagonal]) for part in parts], axis=(0, 1))
            return np.sqrt(np.where(largest > 0, largest, largest.max() or 1))

        X = np.outer(levels.spread, levels.lyapunov(levels.gather @ R)) if guess is None else packed(guess)
        # A sweep shows roughly how large each entry is. The solution is then held to its own sizes.
        rough = sizes(X, levels.correction(X, R + increment(X)))
        X = self._gmres.solve(increment, levels, R, X, rough, tolerance)
        if np.ptp(np.log(sizes(X) / rough)) > 2:
            X = self._gmres.solve(increment, levels, R, X, sizes(X), tolerance)
        return symmetric(X)

    @cached_property
    def _form(self) -> tuple[Floats, Floats]:
        return schur_form(self.transitions.per_entry(self.stepsizes)[:, None] * self.transitions.mean_field)


class _Increment:
    """X ↦ Σ E[H X Hᵀ − X] over the pairs of states."""

    def __init__(self, transitions: Transitions, stepsizes: Floats, adjoint: bool) -> None:
        chain, self.adjoint = transitions.chain, adjoint
        decay = transitions.per_entry(stepsizes)[:, None] * transitions.constant
        self.decay, self.start = decay.T if adjoint else decay, chain.start
        self.chain = chain.matrix if adjoint else chain.matrix.T
        parts = 1 + len(transitions.sink) * transitions.size**2 // ENTRIES_PER_PART
        group = (transitions.source if adjoint else transitions.sink) // transitions.group_size(
            min(parts, PARTS)
        )
        groups = [np.flatnonzero(group == each) for each in np.unique(group)]
        self.groups = shared(partial(_Pairs, transitions, stepsizes, adjoint), groups)

    def __call__(self, X: Floats) -> Floats:
        half, ending = (
            np.zeros((len(X) + 1, *X.shape[1:])),
            np.tensordot(self.start, X, 1) if self.adjoint else 0,
        )
        has_decay = self.decay.any()
        shared(lambda pairs: pairs.write([*X, ending], self.decay if has_decay else None, half), self.groups)
        half, ended = half[:-1], half[-1]
        if not self.adjoint:
            half[self.start > 0] += self.start[self.start > 0, None, None] * ended
        if has_decay:
            moved = self.decay @ (self.chain @ X.reshape(len(X), -1)).reshape(X.shape)
            half += moved + moved @ self.decay.T / 2
        return half + half.mT


class _Pairs:
    """All those that write to some states. The adjoint swaps readings and moves, and the two ends."""

    def __init__(self, transitions: Transitions, stepsizes: Floats, adjoint: bool, pairs: Ints) -> None:
        ends = transitions.moment_of[[transitions.source[pairs], transitions.sink[pairs]]][
            :: -1 if adjoint else 1
        ]
        order = np.argsort(ends[0], kind="stable")
        (origin, target), pairs = ends[:, order], pairs[order]
        self.writes, self.reads = transitions.vectors(pairs)
        self.writes *= stepsizes[transitions.moves[:, 0], None]
        self.mean, square = transitions.mean[pairs], transitions.square[pairs]
        if adjoint:
            self.writes, self.reads = self.reads, self.writes
            self.mean, square = self.mean.mT.copy(), square.transpose(0, 3, 4, 1, 2)
        self.square = square.reshape(len(pairs), self.mean.shape[1] ** 2, -1) / 2
        self.by_target, states = np.argsort(target, kind="stable"), transitions.chain.n_states + 1
        self.from_state = _ranges(origin, states, self.reads.shape[1])
        self.to_state = _ranges(target, states, self.writes.shape[1])

    def write(self, X: list[Any], decay: Floats | None, half: Floats) -> None:
        n, (pairs, count, _) = half.shape[-1], self.mean.shape
        reads, read = self.reads.reshape(-1, n), np.empty((self.reads.size // n, n))
        for state, rows in self.from_state:
            np.dot(reads[rows], X[state], out=read[rows])
        read = read.reshape(self.reads.shape)
        noise = self.square @ (read @ self.reads.mT).reshape(pairs, -1, 1)
        if decay is not None:
            read = read + (read.reshape(-1, n) @ decay.T).reshape(read.shape)
        written = self.mean @ read
        written += noise.reshape(pairs, count, count) @ self.writes
        writes, written = (each[self.by_target].reshape(-1, n) for each in (self.writes, written))
        for state, rows in self.to_state:
            np.dot(writes[rows].T, written[rows], out=half[state])


def _ranges(states: Ints, count: int, width: int) -> list[tuple[int, slice]]:
    """Each state's rows, when the pairs are sorted by these states and each has `width` rows."""
    ends = width * np.searchsorted(np.sort(states), np.arange(count + 1))
    return [(state, slice(*rows)) for state, rows in enumerate(pairwise(ends.tolist())) if rows[0] < rows[1]]
