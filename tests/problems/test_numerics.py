"""Rare states and nearly reducible chains against mpmath, and maxima against brute force."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.base.linalg import farthest_point, project, spectral_norm
from algorithms.sources import from_arrays
from algorithms.tdc import TDC
from tests.problems.helpers import markov_chain


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(120):
        yield


def exact_chain(matrix):
    """P with rows that sum to exactly 1, and its stationary law."""
    n = len(matrix)
    P = mpmath.matrix(matrix.tolist())
    for s in range(n):
        P[s, s] += 1 - sum(P[s, :])
    return P, mpmath.lu_solve(P.T - mpmath.eye(n) + mpmath.ones(n), mpmath.ones(n, 1))


def floats(matrix):
    return np.array(matrix.tolist(), dtype=float)


def birth_and_death(n, up):
    """μ_s ∝ (2·up)^s."""
    matrix = up * np.eye(n, k=1) + 0.5 * np.eye(n, k=-1)
    return matrix + np.diag(1 - matrix.sum(axis=1))


@pytest.mark.parametrize("coupling", [1e-8, 1e-14, 1e-17, 1e-40])
@pytest.mark.parametrize("seed", range(3))
def test_the_law_of_a_nearly_reducible_chain(coupling, seed):
    block = np.arange(9) % 3
    matrix = np.random.RandomState(seed).uniform(size=(9, 9)) * np.where(block == block[:, None], 1, coupling)
    matrix /= matrix.sum(axis=1, keepdims=True)
    assert_allclose(markov_chain(matrix).stationary, floats(exact_chain(matrix)[1])[:, 0], rtol=1e-13)


@pytest.mark.parametrize("n", [64, 65, 66, 150])
def test_the_law_keeps_its_digits_across_panels_in_any_order(n):
    order, law = np.random.RandomState(n).permutation(n), 0.1 ** np.arange(n)
    chain = markov_chain(birth_and_death(n, 0.05)[order][:, order])
    assert_allclose(chain.stationary, (law / law.sum())[order], rtol=1e-12)


@pytest.mark.parametrize("kind", ["tabular", "rotated", "skewed", "fewer"])
@pytest.mark.parametrize("seed", range(3))
def test_a_state_with_probability_1e_minus_17_keeps_its_digits(kind, seed):
    random, n = np.random.RandomState(seed), 5
    order = random.permutation(n)
    matrix, rewards = birth_and_death(n, 2.8e-5)[order][:, order], random.standard_normal(n)
    features = {
        "tabular": np.eye(n),
        "rotated": np.linalg.qr(random.standard_normal((n, n)))[0],
        "skewed": random.uniform(-0.4, 0.4, (n, n)),
        "fewer": random.uniform(-0.4, 0.4, (n, n - 1)),
    }[kind]
    model = TDC(from_arrays(matrix, rewards, gamma=0.9, features=features))
    assert model.chain.stationary.min() == pytest.approx(1e-17, rel=0.05, abs=0)

    (P, law), phi = exact_chain(matrix), mpmath.matrix(features.tolist())
    weighted = phi.T * mpmath.diag(law)
    A, C, b = weighted * (0.9 * P * phi - phi), weighted * phi, weighted * mpmath.matrix(rewards.tolist())
    assert_allclose(model.theta_star, floats(-(A**-1) * b)[:, 0], rtol=1e-9)
    assert_allclose(model.C_inv_A, floats(-(C**-1) * A), atol=1e-10)
    smallest = [float(min(mpmath.eigsy(M, eigvals_only=True))) for M in (C, A.T * C**-1 * A)]
    assert_allclose([model.regression.smallest_eigenvalue, model.slowest_rate], smallest, rtol=1e-9)


@pytest.mark.parametrize(
    "kind", ["general", "no offset", "hard case", "rank one", "isotropic", "zero", "tall"]
)
@pytest.mark.parametrize("seed", range(4))
def test_the_farthest_point_beats_a_fine_grid(kind, seed):
    random = np.random.RandomState(seed)
    matrix, offset, radius = random.standard_normal((2, 2)), random.standard_normal(2), 10.0 ** (seed - 2)
    matrix, offset = {
        "general": (matrix, offset),
        "no offset": (matrix, 0 * offset),
        "hard case": (np.diag([2.0, 1.0]), np.array([0, 1.0])),
        "rank one": (np.outer(*matrix), offset),
        "isotropic": (np.eye(2), offset),
        "zero": (0 * matrix, offset),
        "tall": (random.standard_normal((4, 2)), random.standard_normal(4)),
    }[kind]
    angles = np.linspace(0, 2 * np.pi, 20_000)
    grid = np.linalg.norm(radius * np.c_[np.cos(angles), np.sin(angles)] @ matrix.T + offset, axis=1).max()
    x = farthest_point(matrix, offset, radius)
    assert np.linalg.norm(x) <= radius * (1 + 1e-12)
    assert grid * (1 - 1e-12) <= np.linalg.norm(matrix @ x + offset) <= grid * (1 + 1e-7)


@pytest.mark.parametrize("size", [0, 1e-200, 1, 1e200])
def test_the_spectral_norm_neither_overflows_nor_underflows(size):
    assert spectral_norm(size * np.array([[3.0, 0], [4, 5]])) == pytest.approx(
        size * 45**0.5, rel=1e-14, abs=0
    )


def test_projection_moves_only_what_is_outside():
    assert_allclose(project(np.array([[3, 4], [0.3, 0.4], [0, 0]]), 1), [[0.6, 0.8], [0.3, 0.4], [0, 0]])
