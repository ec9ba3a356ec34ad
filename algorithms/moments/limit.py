"""Stability in mean square, and the errors in the long run.

The iteration is stable exactly when Y(s) = R + E[HᵀY(s′)H | s] has a positive definite solution, where H is a
transition's map of (θ − θ*, w), and R is any positive definite matrix. That needs no eigenvalue, which could
not be told from 1 at small stepsizes. The fixed point of L is then the average of the moments over the
chain's cycle. Both are solved with one factorisation of I − L, or on a larger problem without that matrix.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from algorithms.base.arrays import Floats
from algorithms.mdp.chain import Chain
from algorithms.moments.cost import Size
from algorithms.moments.formulation import DOUBTFUL, SENSITIVE, Formulation
from algorithms.moments.matrix import MeanMatrix, MomentMatrix, phases
from algorithms.moments.solver import NotConvergedError, Solver
from algorithms.moments.triangles import mean_and_covariance, mean_of, packed, symmetric

REFINEMENTS = 3  # each makes small entries of the solution accurate beside large ones
FEW_UNKNOWNS = 250  # up to here the factorisation is the quicker
VERDICT_TOLERANCE = 1e-8
TOLERANCE, LARGE_TOLERANCE = 1e-12, 1e-10  # the second is for problems that have no other route
ROUNDING = 1e-12


class LongRun(NamedTuple):
    """`margin` is the least eigenvalue of any Y(s), scaled to a unit diagonal; −inf if Y is not finite.

    `limits` has each quantity's largest value in the final cycle, or inf if the iteration is not stable.
    `solve_error` is the relative error that an iteration may have left in them. A factorisation has None.
    """

    margin: float
    limits: Floats
    solve_error: float | None = None

    @property
    def stable(self) -> bool:
        return self.margin > 0

    def error(self, repeated: "LongRun", formulation: Formulation) -> float:
        """The relative error, from the result of `formulation.perturbed`; inf if the verdict is in doubt."""
        if self.stable and repeated.stable:
            return formulation.measured_error(self.limits, repeated.limits)
        agreed = self.margin < -ROUNDING and math.isclose(self.margin, repeated.margin, rel_tol=0.01)
        return 0.0 if agreed else math.inf


def checked_long_run(
    formulation: Formulation, alpha: float, beta: float, averaged: bool
) -> tuple[LongRun | None, float]:
    """With its relative error. None where the problem is too large, or no solve converges."""
    found = _long_run(formulation, alpha, beta, averaged)
    if found is None:
        return None, 0.0
    expected = formulation.expected_error(found.limits)
    if found.solve_error is not None and expected <= DOUBTFUL:
        return found, found.solve_error
    repeated = _long_run(formulation.perturbed, alpha, beta, averaged)
    return found, found.error(repeated, formulation) + (found.solve_error or 0) if repeated else math.inf


def _long_run(formulation: Formulation, alpha: float, beta: float, averaged: bool) -> LongRun | None:
    size = Size.of(formulation.system)
    needs_matrix = size.unknowns <= FEW_UNKNOWNS or formulation.is_ill_conditioned
    if size.can_solve and not (needs_matrix and size.has_matrix):
        with suppress(NotConvergedError):
            found = by_iteration(
                formulation, alpha, beta, averaged, TOLERANCE if size.has_matrix else LARGE_TOLERANCE
            )
            if not size.has_matrix or (found.solve_error or 0) <= SENSITIVE:
                return found
    if size.has_matrix:
        return by_factorisation(formulation, MomentMatrix(formulation.transitions), alpha, beta, averaged)
    return _growth(formulation, alpha, beta) if size.can_solve else None


def by_factorisation(
    formulation: Formulation, matrix: MomentMatrix, alpha: float, beta: float, averaged: bool = False
) -> LongRun:
    n, basis = matrix.chain.n_states, matrix.by_total
    system = _Factors(matrix, alpha, beta)
    losses = packed(_losses(formulation, alpha, beta))[:-1]
    dual = system.solve(-np.kron(losses, basis.to_states.sum(axis=0)), transposed=True)
    triangles = dual.reshape(-1, n) @ basis.from_states / matrix.multiplicity[:-1, None]
    margin = _margin(symmetric(np.vstack([triangles, np.zeros(n)]).T))
    if margin <= 0:
        return _unstable(formulation, margin)

    moments = [mean_and_covariance(total) for total in system.final_totals()]
    if formulation.extended:
        means = [
            mean_of(total) for total in _Factors(MeanMatrix(formulation.extended), alpha, beta).final_totals()
        ]
        # About the mean, the rounding of the mean does not reach the covariance.
        totals = _Factors(MomentMatrix(formulation.about(means[0])), alpha, beta).final_totals()
        moments = [(mean, mean_and_covariance(total)[1]) for mean, total in zip(means, totals, strict=True)]
    return LongRun(margin, _limits(formulation, moments, averaged))


def by_iteration(
    formulation: Formulation, alpha: float, beta: float, averaged: bool, tolerance: float
) -> LongRun:
    chain, R = formulation.transitions.chain, _losses(formulation, alpha, beta)
    if (margin := _solved_margin(Solver(formulation.transitions, alpha, beta), R, 0.0)) <= 0:
        return _unstable(formulation, margin)._replace(solve_error=0.0)
    solver, at_centre = Solver(formulation.transitions, alpha, beta), np.zeros((chain.n_states, *R.shape))
    at_centre[:, -1, -1] = chain.stationary
    totals = _final_cycle(chain) @ packed(solver.forward(0 * R, guess=at_centre, tolerance=tolerance))
    cycle = [mean_and_covariance(total) for total in totals]
    limits, error = _limits(formulation, cycle, averaged), 10 * tolerance * solver.magnification
    if averaged:  # the mean is known to a share of the spread, which can be much larger
        spread = _limits(formulation, cycle, averaged=False)
        error *= math.sqrt(np.max(spread / np.maximum(limits, formulation.floors), initial=1))
    return LongRun(margin, limits, error)


def _solved_margin(solver: Solver, R: Floats, shift: float) -> float:
    margin = _margin(solver.adjoint(R, shift, tolerance=VERDICT_TOLERANCE))
    if abs(margin) < 10 * VERDICT_TOLERANCE * solver.magnification:
        raise NotConvergedError("The solve is too rough to decide stability.")
    return margin


def _growth(formulation: Formulation, alpha: float, beta: float) -> LongRun | None:
    """Far beyond the edge of stability solves stall, unless a shift takes up most of the growth.

    A solution that is then not positive definite shows that the moments grow by more than the shift.
    """
    solver, R = Solver(formulation.transitions, alpha, beta), _losses(formulation, alpha, beta)
    for shift in 4.0 ** np.arange(8, -16, -1):
        with suppress(NotConvergedError):
            if (margin := _solved_margin(solver, R, shift)) <= 0:
                return _unstable(formulation, margin)._replace(solve_error=0.0)
    return None


def _losses(formulation: Formulation, alpha: float, beta: float) -> Floats:
    """R: about the rate at which each coordinate decays, so that no direction drowns the others in Y."""
    transitions = formulation.transitions
    rates = np.append(1 / np.abs(formulation.inverse_field).max(axis=1), 0)
    return np.diag(transitions.per_entry(transitions.per_block(alpha, beta)) * rates)


def _margin(Y: Floats) -> float:
    Y = Y[:, :-1, :-1]
    roots = np.sqrt(np.abs(Y.diagonal(axis1=1, axis2=2)))
    scaled = Y / roots[:, :, None] / roots[:, None]
    return float(np.linalg.eigvalsh(scaled).min()) if np.isfinite(scaled).all() else -math.inf


def _unstable(formulation: Formulation, margin: float) -> LongRun:
    return LongRun(margin, np.full(len(formulation.quantities), np.inf))


def _limits(formulation: Formulation, moments: list[tuple[Floats, Floats]], averaged: bool) -> Floats:
    """From the mean and the covariance at each step of the cycle. An average ends at the mean."""
    limits = np.max([formulation.errors(*each).sum(axis=1) for each in moments], axis=0)
    if not averaged:
        return limits
    mean = np.mean([mean for mean, _ in moments], axis=0)
    biases = formulation.errors(mean, np.zeros((len(mean), len(mean))))[:, 0]
    return np.where(np.array(formulation.quantities) == "tracking", limits, biases)


class _Factors:
    """Of L − I without the law of the state. Its rows differ in size as the stepsizes do."""

    def __init__(self, of: MomentMatrix, alpha: float, beta: float) -> None:
        n = of.chain.n_states
        L, _, excess = of.at(of.transitions.per_block(alpha, beta), of.by_total)
        np.fill_diagonal(L, excess)
        self.of, self.from_law, matrix = of, L[:-n, -n:], L[:-n, :-n]
        self.sizes = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
        self.matrix = matrix / self.sizes[:, None]
        self.factors, self.pivots, _ = lapack.dgetrf(self.matrix.astype(float, copy=False))

    def final_totals(self) -> Floats:
        """[step of the cycle, entry]: the sum over the states, in the long run."""
        chain, basis = self.of.chain, self.of.by_total
        law = basis.from_states @ chain.stationary
        moments = np.concatenate([self.solve(-self.from_law @ law), law]).reshape(-1, chain.n_states)
        return _final_cycle(chain) @ basis.to_states @ moments.T

    def solve(self, target: Floats, transposed: bool = False) -> Floats:
        matrix, target = (self.matrix.T, target) if transposed else (self.matrix, target / self.sizes)
        x = np.zeros_like(target)
        for _ in range(1 + REFINEMENTS):
            x += lapack.dgetrs(
                self.factors, self.pivots, (target - matrix @ x).astype(float), trans=int(transposed)
            )[0]
        return x / self.sizes if transposed else x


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
