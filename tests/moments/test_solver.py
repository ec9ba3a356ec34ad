"""The shifted solves, against their equations summed over the system's own transitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms import TDC, from_arrays
from algorithms.moments.poisson import Poisson
from algorithms.moments.solver import NotConvergedError, Solver
from tests.effort import one_in
from tests.moments.problems import ALGORITHMS, model_of
from tests.moments.reference import arrivals


def one_step(system, alpha, beta, X, adjoint):
    chain, result = system.chain, np.zeros_like(X)
    U, V = system.factors(np.arange(len(chain.state)))
    maps = np.eye(system.size) + system.stepsizes(alpha, beta)[:, None] * (U @ V.mT + system.constant)
    for o, (state, H) in enumerate(zip(chain.state, maps, strict=True)):
        for arrival, share in arrivals(chain, o):
            if adjoint:
                result[state] += chain.probability[o] * share * H.T @ X[arrival] @ H
            else:
                result[arrival] += chain.probability[o] * share * H @ X[state] @ H.T
    return result


@one_in(
    3,
    name=["boyan", "equal_episodes", "transient", 3],
    algorithm=ALGORITHMS,
    shift=[1e-5, -1e-6, 0.5],
    adjoint=[True, False],
)
def test_a_solution_satisfies_its_equation(name, algorithm, shift, adjoint):
    system = model_of(name, algorithm).system
    roots = np.random.default_rng(0).standard_normal((system.chain.n_states, system.size, system.size))
    R, solver = roots @ roots.mT, Solver(system, 0.01, 0.1)
    X = (solver.adjoint if adjoint else solver.forward)(R, shift)
    residual = one_step(system, 0.01, 0.1, X, adjoint) - (1 + shift) * X + R
    assert_allclose(residual, 0, atol=1e-9 * np.abs(X).max())
    assert np.abs(residual).max() < 1e-2 * np.abs(R).max()


@pytest.mark.parametrize("adjoint", [True, False])
def test_the_pairs_can_be_cut_anywhere(adjoint, monkeypatch):
    monkeypatch.setattr("algorithms.moments.increment.TILE_ENTRIES", 20)
    monkeypatch.setattr("algorithms.moments.increment.ENTRIES_PER_PART", 1)
    test_a_solution_satisfies_its_equation("boyan", "tdrc", 1e-5, adjoint)


@pytest.mark.parametrize("adjoint", [True, False])
@pytest.mark.parametrize("shift", [0, 1e-14, -1e-5, 0.01, 1e5])
@pytest.mark.parametrize("reach", [1, 7, 90])
def test_the_poisson_equation_is_solved_in_layers(reach, shift, adjoint):
    """A band of 90 states, of which the first five are transient, against the fundamental matrix."""
    random, states = np.random.default_rng(reach), np.arange(90)
    P = random.uniform(0.5, 1, (90, 90)) * (abs(states[:, None] - states) <= reach)
    P[5:, :5] = 0
    chain = TDC(from_arrays(P / P.sum(axis=1)[:, None], states, gamma=0.5, features=np.ones((90, 1)))).chain
    limit = np.outer(np.ones(90), chain.stationary)
    fundamental = np.linalg.solve(
        (1 + shift) * np.eye(90) - chain.matrix.toarray() + limit, np.eye(90) - limit
    )
    F, poisson = random.standard_normal((90, 1000)), Poisson(chain, shift, adjoint)
    expected = (fundamental if adjoint else fundamental.T) @ F
    assert (len(poisson.layers) > 3) == (reach < 90)
    assert_allclose(
        poisson.solve(F, poisson.gather @ F, 0 * F[0]), expected, atol=1e-11 * abs(expected).max()
    )


def test_an_equation_without_a_solution_raises():
    """Without stepsizes nothing decays, so no P can lose R at every step."""
    system = model_of("boyan").system
    with pytest.raises(NotConvergedError):
        Solver(system, 0, 0).adjoint(np.eye(system.size))
