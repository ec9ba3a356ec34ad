"""The catalogue against published values, and against values computed by other routes."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms.base.errors import InputError
from algorithms.greedy_gq import GreedyGQ
from algorithms.sources import CATALOGUE, load
from algorithms.tdc import TDC
from tests.problems.helpers import assert_same_problem, said

MODELS = {"tdc": TDC, "greedy-gq": GreedyGQ}


@pytest.mark.parametrize("name", CATALOGUE)
@pytest.mark.parametrize("algorithm", MODELS)
def test_each_entry_suits_the_algorithms_it_names_and_no_other(name, algorithm):
    if algorithm in CATALOGUE[name].algorithms:
        assert MODELS[algorithm](load(name)).problem.name == name
    else:
        with pytest.raises(InputError, match="needs features of"):
            MODELS[algorithm](load(name))
        assert MODELS[algorithm](load(name, features="tabular")).dimension > 0


@pytest.mark.parametrize(
    ("source", "used", "start_value", "lambda_cm", "lambda_theta", "mixing_time"),
    [
        ("gym:FrozenLake-v1", 11, 0.3059770002, 7.267310644e-3, -1.98449859e-4, 13),
        ("gym:CliffWalking-v1", 37, -46.57665867, 6.198549107e-4, -1.292235149e-5, 73),
        ("boyan", 12, -24, 5.405571438e-2, -1.707715632e-2, 129),
        ("random-walk", 5, 0.7714285714, 1 / 9, -8.492489257e-3, 10),
        ("random-walk-dependent", 5, 0.7714285714, 6.974651964e-2, -2.917142705e-2, 10),
        ("baird", 7, 0, 5.714285714e-2, -9.4974275e-6, 1),
    ],
)
def test_reference_values(source, used, start_value, lambda_cm, lambda_theta, mixing_time):
    model = TDC(load(source))
    chain = model.chain
    assert chain.n_states == used
    assert chain.start @ model.true_values == pytest.approx(start_value, rel=1e-9)
    assert model.regression.smallest_eigenvalue == pytest.approx(lambda_cm, rel=1e-9, abs=0)
    assert -2 * model.slowest_rate == pytest.approx(lambda_theta, rel=1e-8, abs=0)
    before, at = (np.linalg.matrix_power(chain.matrix.toarray(), t) for t in (mixing_time - 1, mixing_time))
    distance = [np.abs(power - chain.stationary).sum(axis=1).max() / 2 for power in (before, at)]
    assert distance[0] > 0.01 >= distance[1]


def test_boyan_has_its_published_solution():
    assert_allclose(TDC(load("boyan")).theta_star, [-24, -16, -8, 0], atol=1e-11)


@pytest.mark.parametrize("name", ["random-walk", "random-walk-inverted"])
def test_the_walk_on_policy_has_sutton_and_bartos_values(name):
    model = TDC(load(name, target="behaviour"))
    assert_allclose(model.true_values, np.arange(1, 6) / 6)
    assert_allclose(model.features @ model.theta_star, np.arange(1, 6) / 6)


def test_the_dependent_walk_only_approximates_its_values():
    model = TDC(load("random-walk-dependent"))
    assert_allclose(model.theta_star, [0.175811, 0.248595, 0.652290], atol=1e-6)
    assert model.features[2] @ model.theta_star == pytest.approx(0.621631, abs=1e-6)


def test_collision_has_its_published_values_and_its_law():
    model = TDC(load("collision"))
    assert_allclose(model.true_values, 0.9 ** (8 - np.arange(1, 9)))
    assert_allclose(model.chain.stationary, np.array([2, 4, 6, 8, 8, 4, 2, 1]) / 35)


@pytest.mark.parametrize("gamma", [0, 0.5, 0.9, 0.99])
def test_theta_2theta_has_its_closed_form(gamma):
    model = TDC(load("theta-2theta", gamma=gamma))
    assert_allclose(model.scale**2 * np.r_[model.A, model.C], [[3 * gamma - 2.5], [-2.5]])


def test_theta_2theta_is_singular_at_five_sixths():
    with pytest.raises(InputError, match="A is singular"):
        TDC(load("theta-2theta", gamma="5/6"))


def test_on_baird_td_diverges_and_expected_tdc_follows_figure_11_5():
    model = TDC(load("baird"))
    assert (model.scale, model.dimension) == (pytest.approx(5**0.5), 7)
    assert np.linalg.eigvals(model.A).real.max() > 0
    alpha, beta = 0.005 * model.scale**2, 0.05 * model.scale**2
    theta, w = model.theta0, model.w0
    for _ in range(1000):
        td = model.A @ theta + model.b
        theta, w = theta + alpha * (td + model.B @ w), w + beta * (td + model.C @ w)
    assert np.mean((model.features @ theta) ** 2) ** 0.5 == pytest.approx(1.9354645, abs=1e-7)


def test_coin_and_two_state_have_their_closed_forms():
    assert TDC(load("coin")).theta_star == pytest.approx([1 / 0.9])
    # μ is uniform, so A = (0.5·(0.9·0.95 − 0.5) + (0.9 − 1))/2 and b = (0.5·0.9 + 1)/2.
    model = TDC(load("two-state"))
    assert (model.A.item(), model.b.item()) == pytest.approx((0.03875, 0.725))


@pytest.mark.parametrize("branching", [1, 3, 12])
def test_a_garnet_has_its_sizes_and_distinct_successors(branching):
    mdp = load(f"garnet:12,5,{branching},4").mdp
    assert (mdp.n_states, mdp.n_actions, mdp.gamma) == (12, 5, 0.95)
    assert {len(set(row)) for row in mdp.next_state.reshape(60, branching)} == {branching}
    assert 0 <= mdp.reward.min() < mdp.reward.max() <= 1


def test_a_garnets_successors_are_uniform():
    successors = load("garnet:5,1000,2,1").mdp.next_state.reshape(-1, 2)
    _, counts = np.unique(successors, axis=0, return_counts=True)
    assert len(counts) == 10
    assert np.abs(counts - 500).max() < 4 * (5000 * 0.1 * 0.9) ** 0.5


def test_a_garnet_depends_on_its_own_seed_alone():
    default, named, other = load("garnet"), load("garnet:20,4,3,5,0"), load("garnet:20,4,3,5,1")
    assert_allclose(TDC(default).A, TDC(named).A, rtol=0)
    assert not np.array_equal(default.mdp.reward, other.mdp.reward)
    assert not np.array_equal(TDC(default).features, TDC(other).features)
    assert_allclose(np.linalg.norm(GreedyGQ(default).features, axis=-1), np.ones((20, 4)))


@pytest.mark.parametrize(
    "name", ["garnet:", "garnet:5,2,2", "garnet:5,2,6,2", "garnet:0,1,1,1", "garnet:5,2,2.5,1"]
)
def test_a_malformed_garnet_is_refused(name):
    with pytest.raises(InputError, match="garnet"):
        load(name)


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(InputError, match='Did you mean "random-walk"'):
        load("randomwalk")
    with pytest.raises(InputError, match="The choices are two-state, "):
        load("zzz")
    assert_same_problem(load("Baird"), load("baird"))


@pytest.mark.parametrize("source", ["two-state", load("two-state")])
@pytest.mark.parametrize("table", ['[["1/4", 0.75], [1, 0]]', np.array([[0.25, 0.75], [1, 0]])])
def test_overrides_are_text_or_arrays(source, table):
    problem = load(source, gamma="1/3", behaviour=table, target="Greedy:1/4", features="random:3")
    assert (problem.mdp.gamma, problem.target, problem.features) == (1 / 3, "greedy:0.25", "random:3,0")
    assert problem.behaviour.tolist() == [[0.25, 0.75], [1, 0]]


def test_new_features_drop_a_starting_iterate_only_if_it_no_longer_fits():
    tabular = TDC(load("baird", features="tabular"))
    assert not tabular.theta0.any()
    assert said(tabular, "theta0", "zeros")
    assert load("baird", features=3 * load("baird").features).theta0[6] == 10


def test_loading_a_small_problem_imports_nothing_heavy():
    program = "import sys, algorithms.sources as s; s.load('garnet'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "algorithms.sources" in modules.stdout
    assert not {"gymnasium", "numba", "scipy", "sympy"} & set(modules.stdout.split())
