"""What only problems with many states or features use, against the plain route."""

import numpy as np
import pytest
from scipy import linalg

from algorithms import TDC, load
from algorithms.base.linalg import Factor, farthest_point
from algorithms.mdp.chain import stationary_law
from bounds.papers import srikant_ying as theorem7
from bounds.papers.srikant_ying import MEASUREMENTS
from bounds.tdc.measure import contracting_ratios


@pytest.mark.parametrize("density", [0.01, 1])
@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (0,)])
@pytest.mark.parametrize("imaginary", [0, 1e-20j])
def test_a_factor_multiplies_as_its_matrix_does(density, shape, imaginary):
    random = np.random.default_rng(0)
    matrix = random.standard_normal((150, 120)) * (random.random((150, 120)) < density)
    vectors = random.standard_normal((*shape, 150)) + imaginary * random.standard_normal((*shape, 150))
    found, expected = vectors @ Factor(matrix), vectors @ matrix
    assert found.shape == expected.shape
    assert found.real == pytest.approx(expected.real)
    assert found.imag * 1e20 == pytest.approx(expected.imag * 1e20)


def test_a_banded_chain_keeps_the_digits_of_its_rare_states():
    """By detailed balance, each state is half as likely as the one before."""
    matrix = np.eye(600, k=1) / 3 + 2 * np.eye(600, k=-1) / 3
    matrix += np.diag(1 - matrix.sum(axis=1))
    assert stationary_law(matrix) == pytest.approx(0.5 ** np.arange(1, 601), rel=1e-11, abs=0)


@pytest.fixture(scope="module")
def model():
    return TDC(load("garnet:200,4,3,60"))


def joint_matrix(model, ratio):
    return np.block([[model.A, model.B], [ratio * model.A, ratio * model.C]])


def test_the_contracting_ratios_end_where_the_whole_matrix_changes_sign(model):
    for end, inward in zip(contracting_ratios(model), (1 + 1e-6, 1 - 1e-6), strict=True):
        inside, outside = (joint_matrix(model, ratio) for ratio in (end * inward, end / inward))
        assert np.linalg.eigvalsh(inside + inside.T)[-1] < 0 < np.linalg.eigvalsh(outside + outside.T)[-1]


def test_the_lyapunov_equation_by_blocks_agrees_with_scipy(model):
    H = joint_matrix(model, 3.0)
    of_P = np.linalg.eigvalsh(linalg.solve_continuous_lyapunov(H.T, -np.eye(len(H))))
    symbols = theorem7.abscissa, theorem7.smallest_P, theorem7.largest_P
    found = [MEASUREMENTS[symbol](model, 3.0) for symbol in symbols]
    assert found == pytest.approx([np.linalg.eigvals(H).real.max(), of_P[0], of_P[-1]], rel=1e-9)


def test_farthest_points_in_a_batch_beat_a_fine_circle():
    random = np.random.default_rng(0)
    matrices, offsets = random.standard_normal((6, 5, 2)), random.standard_normal((6, 5))
    matrices[0], offsets[1], matrices[2] = 0, 0, np.eye(5, 2)
    points = farthest_point(matrices, offsets, 3)
    angles = np.linspace(0, 2 * np.pi, 10**4)
    around = matrices @ (3 * np.array([np.cos(angles), np.sin(angles)])) + offsets[..., None]
    reached = np.linalg.norm((matrices @ points[..., None])[..., 0] + offsets, axis=1)
    assert np.linalg.norm(points, axis=1) == pytest.approx(3)
    assert (reached >= np.linalg.norm(around, axis=1).max(axis=1) - 1e-12).all()
