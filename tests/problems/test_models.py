"""The models' means and gradients against their definitions, and their invariances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.greedy_gq import GreedyGQ
from algorithms.mdp.mixing import find_envelope, mixing_curve
from algorithms.model.model import Radii
from algorithms.sources import from_outcomes, load
from algorithms.tdc import TDC
from tests.support import random_problem

seeds = pytest.mark.parametrize("seed", range(12))


def transition_law(model):
    """From a high power of P, which owes nothing to the elimination."""
    chain = model.chain
    law = np.linalg.matrix_power(chain.matrix.toarray(), 4096)[0]
    return (law / law.sum())[chain.state] * chain.probability


def mean_directions(model, theta, w):
    law = transition_law(model)
    return [law @ direction for direction in model.directions(np.arange(len(law)), theta, w)]


def derivative(function, x, step=1e-4):
    """Fourth-order differences, with the variable on the last axis."""

    def along(h):
        return (8 * (function(x + h) - function(x - h)) - function(x + 2 * h) + function(x - 2 * h)) / 12

    return np.stack([along(h) / step for h in step * np.eye(len(x))], axis=-1)


def assert_close(actual, expected, size, tolerance=1e-10):
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * size)


@seeds
def test_tdcs_matrices_are_the_means_of_its_samples(seed):
    model = TDC(random_problem(seed))
    law = transition_law(model)
    samples = zip(*map(model.sample_matrices, range(len(law))), strict=True)
    A, B, C, b = (np.tensordot(law, sample, 1) for sample in samples)
    for actual, expected in [(model.A, A), (model.B, B), (model.C, C), (model.B, model.C - model.A.T)]:
        assert_close(actual, expected, 1)
    assert_close(model.b, b, model.r_max)
    assert_allclose(model.theta_star, -np.linalg.solve(A, b), rtol=1e-8)
    assert_allclose(model.slowest_rate, np.linalg.eigvalsh(-A.T @ np.linalg.solve(C, A))[0], rtol=1e-7)


@seeds
def test_tdcs_mean_step_at_w_star_descends_the_projected_bellman_error(seed):
    model = TDC(random_problem(seed))

    def objective(theta):
        residual = model.A @ theta + model.b
        return -residual @ np.linalg.solve(model.C, residual)

    slow, fast = mean_directions(model, model.theta0, model.w_star(model.theta0))
    assert_close(slow, -derivative(objective, model.theta0, 1) / 2, model.r_max, 1e-8)
    assert_close(fast, 0, model.r_max, 1e-8)


@seeds
def test_tdcs_update_directions_and_split_agree(seed):
    model = TDC(random_problem(seed))
    theta, w = model.theta0, model.w0
    z = w - model.w_star(theta)
    for o in range(len(model.chain.state)):
        _, B, C, _ = model.sample_matrices(o)
        f1, g1, f2, g2 = model.split(o, theta, z)
        free = model.update(o, theta, w, 0.1, 0.2)
        assert_close([g1, g2], [B @ z, C @ z], model.r_max)
        assert_close(free, [theta + 0.1 * (f1 + g1), w + 0.2 * (f2 + g2)], model.r_max)
        held = model.update(o, theta, w, 0.1, 0.2, Radii(1e-6, 2e-6))
        assert_allclose(held, [[1e-6], [2e-6]] * (free / np.linalg.norm(free, axis=1, keepdims=True)))


@seeds
def test_tabular_tdc_finds_the_true_values(seed):
    model = TDC(load(random_problem(seed), features="tabular"))
    assert_close(model.theta_star, model.true_values, model.r_max)


def test_tdcs_sparse_products_give_the_same_matrices():
    model = TDC(load("garnet:150,2,8,1", features="tabular"))
    assert_allclose(model.theta_star, model.true_values)
    assert_close(model.C @ model.C_inv_A, model.A, 1e-3)
    assert_close(model.B, model.C - model.A.T, 1e-3)


@seeds
def test_greedy_gqs_objective_is_the_projected_bellman_error(seed):
    model = GreedyGQ(random_problem(seed, control=True), softmax=2)
    chain, law, theta = model.chain, transition_law(model), model.theta0
    q = model.features @ theta
    weights = model.available * np.exp(2 * q)
    value = (weights * q).sum(axis=1) / weights.sum(axis=1)
    phi = model.features[chain.state, chain.action]
    delta = chain.reward + model.gamma * ~chain.terminated * value[chain.next_state] - phi @ theta
    mean = (law * delta) @ phi
    assert_allclose(model.objective(theta), mean @ np.linalg.solve((phi.T * law) @ phi, mean), rtol=1e-9)


@seeds
@pytest.mark.parametrize("features", [None, "tabular"])
def test_greedy_gqs_gradients(seed, features):
    model = GreedyGQ(load(random_problem(seed, control=True), features=features), softmax=1.5)
    theta, size = np.random.RandomState(seed).standard_normal(model.dimension), 1 + model.r_max
    gradient, states = model.gradient(theta), np.arange(model.chain.n_states)
    assert_close(gradient, derivative(model.objective, theta), size, 1e-7)
    assert_close(mean_directions(model, theta, model.w_star(theta)), [-gradient / 2, 0 * theta], size)
    assert_close(model.policy_gradient(theta), derivative(model.policy, theta), 1, 1e-9)
    phi_hat = derivative(lambda x: model.value_and_gradient(x, states)[0], theta)
    assert_close(model.value_and_gradient(theta, states)[1], phi_hat, 1, 1e-9)
    assert_close(model.gradient(np.array([[theta, -theta]]))[0], [gradient, model.gradient(-theta)], size)


def test_the_softmax_survives_huge_weights():
    model = GreedyGQ(load("two-state-control"), softmax=100)
    assert_allclose(model.policy(np.array([1e6, 0])), np.eye(2))


def relabelled_and_rotated(problem, random):
    """The same problem under other numbers for states and actions, and the rotation of its features."""
    mdp = problem.mdp
    states, actions = random.permutation(mdp.n_states), random.permutation(mdp.n_actions)
    state, action = np.argsort(states), np.argsort(actions)
    rotation = np.linalg.qr(random.standard_normal((problem.features.shape[-1],) * 2))[0]
    columns = (state[mdp.state], action[mdp.action], state[mdp.next_state], mdp.probability, mdp.reward)
    outcomes = np.vstack([np.column_stack([*columns, mdp.terminated]), [0, mdp.n_actions - 1, 0, 0, 0, 0]])

    def moved(table):
        return table if isinstance(table, str) else table[states][:, actions]

    features = moved(problem.features) if problem.features.ndim == 3 else problem.features[states]
    return rotation, from_outcomes(
        random.permutation(outcomes),
        gamma=mdp.gamma,
        start=mdp.start[states],
        behaviour=moved(problem.behaviour),
        target=moved(problem.target),
        features=features @ rotation,
        theta0=None if problem.theta0 is None else problem.theta0 @ rotation,
    )


def invariants(model):
    envelope = find_envelope(mixing_curve(model.chain))
    shared = [envelope.m, envelope.rho, model.scale, model.r_max, model.regression.smallest_eigenvalue]
    if isinstance(model, GreedyGQ):
        return [*shared, model.objective(model.theta0), np.linalg.norm(model.gradient(model.theta0))]
    norms = [np.linalg.norm(matrix, 2) for matrix in (model.A, model.B, model.C_inv_A, model.C_inv_b)]
    return [*shared, *norms, model.slowest_rate, model.ratio.max(), model.chain.start @ model.true_values]


@pytest.mark.parametrize(
    "problem",
    [
        *(random_problem(seed, control=control) for seed in range(20) for control in (False, True)),
        *map(load, ["baird", "boyan", "collision", "random-walk-dependent", "two-state-control"]),
        load("gym:FrozenLake8x8-v1", features=np.eye(64)),
        load("garnet:90,2,2,1", features=np.random.RandomState(0).standard_normal((90, 6))),
    ],
    ids=lambda problem: problem.name,
)
def test_relabelling_and_rotating_change_nothing(problem):
    Model = TDC if problem.features.ndim == 2 else GreedyGQ
    rotation, other_problem = relabelled_and_rotated(problem, np.random.RandomState(1))
    one, other = Model(problem), Model(other_problem)
    assert_allclose(invariants(other), invariants(one), rtol=1e-6)
    w_star = [model.coordinates.to_user(model.w_star(model.theta0)) for model in (one, other)]
    assert_close(w_star[1], w_star[0] @ rotation, 1 + one.r_max, 1e-8)
