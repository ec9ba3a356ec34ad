"""A problem's two policies as [s, a] tables, and the true values of a policy."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from algorithms.arrays import Bools, Floats
from algorithms.errors import InputError
from algorithms.mdp import MDP
from algorithms.problem import Problem

TIE = 1e-10  # action values this close, relative to the largest in their state, count as equal


def behaviour_policy(problem: Problem) -> Floats:
    return _table(problem.behaviour, problem.mdp)


def target_policy(problem: Problem) -> Floats:
    on_policy = isinstance(problem.target, str) and problem.target == "behaviour"
    return _table(problem.behaviour if on_policy else problem.target, problem.mdp)


def policy_values(mdp: MDP, policy: Floats) -> Floats:
    """The expected return from each state: NaN where γ = 1 and the policy may collect rewards for ever."""
    weight = policy[mdp.state, mdp.action] * mdp.probability
    taken = weight > 0
    goes_on = taken & ~mdp.terminated
    moves = sparse.csr_array(
        (weight[goes_on], (mdp.state[goes_on], mdp.next_state[goes_on])), shape=(mdp.n_states, mdp.n_states)
    )
    unknown = reaching(moves, np.bincount(mdp.state[taken & (mdp.reward != 0)], minlength=mdp.n_states) > 0)
    values = np.zeros(mdp.n_states)
    if mdp.gamma == 1:
        ends = np.bincount(mdp.state[taken & mdp.terminated], minlength=mdp.n_states) > 0
        endless = reaching(moves, ~reaching(moves, ends | ~unknown))
        values[endless] = np.nan
        unknown &= ~endless
    system = -mdp.gamma * moves[unknown][:, unknown].toarray()
    system[np.diag_indices_from(system)] += 1
    rewards = np.bincount(mdp.state, weight * mdp.reward, mdp.n_states)
    values[unknown] = np.linalg.solve(system, rewards[unknown])
    return values


def optimal_actions(mdp: MDP) -> Bools:
    """[s, a]: whether the action is greedy in Q*. Found by policy iteration from the uniform policy."""
    policy = _spread(mdp.available)
    while True:
        values = policy_values(mdp, policy)
        if np.isnan(values).any():
            raise InputError(
                f"A greedy target needs Q*, but with gamma = 1 the return from "
                f"{mdp.name_states(np.flatnonzero(np.isnan(values)))} has no finite value."
            )
        returns = mdp.reward + mdp.gamma * np.where(mdp.terminated, 0, values[mdp.next_state])
        q = np.zeros(policy.shape)
        np.add.at(q, (mdp.state, mdp.action), mdp.probability * returns)
        # The second term is the rounding of the linear solve, which is relative to the largest value.
        tie = TIE * np.abs(q).max(axis=1) + 1e-14 * np.abs(values).max()
        best = np.where(mdp.available, q, -np.inf).max(axis=1)
        greedy = mdp.available & (q >= (best - tie)[:, None])
        improves = best > values + 2 * tie
        if not improves.any():
            return greedy
        policy[improves] = _spread(greedy)[improves]


def reaching(moves: sparse.csr_array, goals: Bools) -> Bools:
    """The states from which some path of `moves` leads to one of the goals."""
    if not goals.any():
        return goals.copy()
    distance = csgraph.dijkstra(moves.T, indices=np.flatnonzero(goals), unweighted=True, min_only=True)
    return np.isfinite(distance)


def _table(policy: str | Floats, mdp: MDP) -> Floats:
    if not isinstance(policy, str):
        return policy
    if policy == "uniform":
        return _spread(mdp.available)
    epsilon = float(policy.removeprefix("greedy:"))
    return (1 - epsilon) * _spread(optimal_actions(mdp)) + epsilon * _spread(mdp.available)


def _spread(actions: Bools) -> Floats:
    return actions / np.maximum(actions.sum(axis=1, keepdims=True), 1)
