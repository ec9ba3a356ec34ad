"""One problem through every form, with the real libraries as the other route to its values."""

import json
import warnings

import gymnasium
import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np
import pytest
import tomli_w
from numpy.testing import assert_allclose
from quantecon.markov import DiscreteDP
from scipy import sparse

from algorithms.base.errors import InputError
from algorithms.greedy_gq import GreedyGQ
from algorithms.mdp.policies import policy_values, target_policy
from algorithms.sources import (
    from_arrays,
    from_gymnasium,
    from_mdptoolbox,
    from_outcomes,
    from_quantecon,
    from_sparse,
    load,
)
from algorithms.tdc import TDC

# As many states as actions, so that only the converter's name tells the layouts apart.
N, GAMMA = 3, 0.9
RANDOM = np.random.RandomState(0)
P = RANDOM.dirichlet(np.ones(N), (N, N))
P[0, 1] = [0, 0.25, 0.75]
R = RANDOM.standard_normal((N, N))
FULL_R = np.repeat(R[:, :, None], N, axis=2)
BY_ACTION, R_BY_ACTION = P.transpose(1, 0, 2), FULL_R.transpose(1, 0, 2)
STATE, ACTION = np.divmod(np.array([4, 0, 7, 2, 8, 1, 5, 3, 6]), N)
SETTINGS = {"gamma": GAMMA, "target": "greedy:0"}


class Table(gymnasium.Env):
    initial_state_distrib = np.eye(N)[0]
    P = {s: {a: [(P[s, a, t], t, R[s, a], False) for t in range(N)] for a in range(N)} for s in range(N)}


def from_file(path):
    keys = {"transitions": P.tolist(), "rewards": R.tolist(), **SETTINGS}
    if path.suffix == ".npz":
        np.savez(path, **keys)
    else:
        path.write_text(json.dumps(keys) if path.suffix == ".json" else tomli_w.dumps(keys))
    return load(path)


def pairs(matrix):
    return DiscreteDP(R[STATE, ACTION], matrix(P[STATE, ACTION]), GAMMA, STATE, ACTION)


def split_in_two(matrix):
    """A sparse matrix that holds each entry as two halves."""
    coo = sparse.coo_array(matrix)
    return sparse.coo_array((np.tile(coo.data / 2, 2), tuple(np.tile(coo.coords, 2))), shape=coo.shape)


FORMS = {
    "arrays": lambda: from_arrays(P, R, **SETTINGS),
    "lists": lambda: from_arrays(P.tolist(), FULL_R.tolist(), **SETTINGS),
    "list of arrays": lambda: from_arrays(list(P), [tuple(row) for row in R], **SETTINGS),
    "sparse 3-d": lambda: from_arrays(sparse.coo_array(P), sparse.csr_array(R), **SETTINGS),
    "outcomes": lambda: from_outcomes(
        [[s, a, t, P[s, a, t], R[s, a], False] for t, a, s in np.ndindex(N, N, N)], **SETTINGS
    ),
    "csr": lambda: from_sparse([sparse.csr_array(m) for m in BY_ACTION], R, **SETTINGS),
    "coo with repeats": lambda: from_sparse([split_in_two(m) for m in BY_ACTION], R, **SETTINGS),
    "csc and lil matrices": lambda: from_sparse(
        [sparse.csc_matrix(m) for m in BY_ACTION], [sparse.lil_matrix(m) for m in R_BY_ACTION], **SETTINGS
    ),
    "mdptoolbox (S, A)": lambda: from_mdptoolbox(BY_ACTION, R, **SETTINGS),
    "mdptoolbox (A, S, S)": lambda: from_mdptoolbox(BY_ACTION, R_BY_ACTION, **SETTINGS),
    "mdptoolbox lists": lambda: from_mdptoolbox(BY_ACTION.tolist(), R_BY_ACTION.tolist(), **SETTINGS),
    "quantecon product": lambda: from_quantecon(DiscreteDP(R, P, GAMMA), target="greedy:0"),
    "quantecon pairs": lambda: from_quantecon(pairs(np.array), target="greedy:0"),
    "quantecon sparse pairs": lambda: from_quantecon(pairs(sparse.csr_matrix), target="greedy:0"),
    "gymnasium": lambda: from_gymnasium(Table(), **SETTINGS),
}


def optimal_values(problem):
    return policy_values(problem.mdp, target_policy(problem))


def toolbox_values(transitions, rewards):
    solver = mdptoolbox.mdp.PolicyIteration(transitions, rewards, GAMMA)
    solver.run()
    return solver.V


@pytest.mark.parametrize("form", [*FORMS, ".toml", ".json", ".npz"])
def test_every_form_gives_the_same_answer(form, tmp_path):
    problem = FORMS[form]() if form in FORMS else from_file(tmp_path / f"problem{form}")
    model, plain = TDC(problem), FORMS["arrays"]()
    assert_allclose(model.theta_star, toolbox_values(BY_ACTION, R))
    assert_allclose(model.A, TDC(plain).A)
    assert len(problem.mdp.state) == np.count_nonzero(P)
    theta = np.linspace(-1, 1, N * N)
    assert_allclose(GreedyGQ(problem).gradient(theta), GreedyGQ(plain).gradient(theta))


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("n_states", [2, 10])
def test_mdptoolboxs_forest(n_states, is_sparse):
    problem = from_mdptoolbox(*mdptoolbox.example.forest(S=n_states, is_sparse=is_sparse), **SETTINGS)
    assert_allclose(optimal_values(problem), toolbox_values(*mdptoolbox.example.forest(S=n_states)))


def test_mdptoolboxs_small_example_and_rewards_by_state():
    by_state = mdptoolbox.example.forest(S=3)[0], np.array([1.0, -2, 4])
    for transitions, given in (mdptoolbox.example.small(), by_state):
        problem = from_mdptoolbox(transitions, given, **SETTINGS)
        assert_allclose(optimal_values(problem), toolbox_values(transitions, given))


@pytest.mark.parametrize(
    ("transitions", "rewards"),
    [
        (BY_ACTION, R),
        (BY_ACTION[:2], R[:, 0]),
        (BY_ACTION, R_BY_ACTION),
        (BY_ACTION[:2], R[:, :2]),
        (BY_ACTION[:1], R[:, :1]),
        mdptoolbox.example.forest(S=2),
    ],
)
def test_a_solvers_own_arrays_give_its_own_values(transitions, rewards):
    solver = mdptoolbox.mdp.PolicyIteration(transitions, rewards, GAMMA)
    solver.run()
    assert_allclose(optimal_values(from_mdptoolbox(solver.P, solver.R, **SETTINGS)), solver.V)


def test_square_rewards_that_may_or_may_not_be_a_solvers_are_refused():
    for transitions, rewards in ((BY_ACTION, tuple(R)), (tuple(BY_ACTION), list(R))):
        with pytest.raises(InputError, match="one vector for each action"):
            from_mdptoolbox(transitions, rewards, **SETTINGS)
    assert_allclose(
        optimal_values(from_mdptoolbox(BY_ACTION, list(R), **SETTINGS)), toolbox_values(BY_ACTION, R)
    )


def test_an_object_array_of_matrices_is_a_list():
    matrices = np.empty(N, dtype=object)
    matrices[:] = [sparse.csr_matrix(m) for m in BY_ACTION]
    assert_allclose(optimal_values(from_mdptoolbox(matrices, R, **SETTINGS)), toolbox_values(BY_ACTION, R))


@pytest.mark.parametrize("as_pairs", [False, True])
def test_quantecons_infeasible_actions_are_masked_whatever_their_rows_hold(as_pairs):
    rewards, transitions = R.copy(), P.copy()
    rewards[1, 2], transitions[1, 2] = -np.inf, 0.6
    model = DiscreteDP(rewards, transitions, GAMMA)
    problem = from_quantecon(model.to_sa_pair_form() if as_pairs else model, target="greedy:0")
    assert np.argwhere(~problem.mdp.available).tolist() == [[1, 2]]
    with warnings.catch_warnings(action="ignore"):
        expected = [model.evaluate_policy(np.array(p)) for p in np.ndindex(N, 2, N)]
    assert_allclose(optimal_values(problem), np.max(expected, axis=0))


@pytest.mark.parametrize("convert", [from_arrays, from_sparse])
def test_one_sparse_matrix_is_one_action(convert):
    problem = convert(sparse.csr_array(P[:, 0]), sparse.csr_array(R), gamma=GAMMA)
    expected = np.linalg.solve(np.eye(N) - GAMMA * P[:, 0], (P[:, 0] * R).sum(axis=1))
    assert_allclose(TDC(problem).theta_star, expected)


def test_a_sparse_matrix_without_entries_is_an_unavailable_action():
    problem = from_sparse([sparse.csr_array(P[:, 0]), sparse.csr_array((N, N))], R[:, 0], gamma=GAMMA)
    assert problem.mdp.available.tolist() == [[True, False]] * N


def test_a_problem_keeps_no_view_of_the_users_arrays():
    given = {"features": np.eye(N), "start": np.eye(N)[0], "theta0": np.ones(N), "target": np.eye(N)}
    problem = from_arrays(P, R, gamma=GAMMA, **given)
    kept = (problem.features, problem.mdp.start, problem.theta0, problem.target)
    assert not any(map(np.shares_memory, kept, given.values()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: from_arrays([sparse.csr_array(m) for m in BY_ACTION], R, gamma=0), "use from_sparse"),
        (lambda: from_arrays(P, R, gamma=0, feature=R), 'Did you mean "features"'),
        (lambda: from_arrays(P + 0j, R, gamma=0), r"transitions\[0\]\[0\]\[0\] must be a number"),
        (lambda: from_sparse(sparse.csr_array(P.reshape(-1, N)), R, gamma=0), r"has shape \[9, 3\]"),
        (lambda: from_sparse([np.eye(2), np.eye(3)], [0, 0], gamma=0), r"transitions\[1\] has shape"),
        (lambda: from_sparse([], [], gamma=0), "one .* matrix for each action"),
        (lambda: from_mdptoolbox(BY_ACTION, R_BY_ACTION[:2], gamma=0), r"rewards has shape \[2, 3, 3\]"),
        (lambda: from_mdptoolbox(np.ones((3, 2, 3)) / 3, R, gamma=0), r"transitions\[0\] has shape"),
        (lambda: from_quantecon((R, P)), "needs a DiscreteDP"),
        (lambda: load(P), "use a converter"),
    ],
)
def test_a_wrong_layout_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
