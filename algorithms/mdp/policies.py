"""A problem's two policies as [s, a] tables, and the true values of a policy."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from algorithms.base.arrays import Bools, Floats
from algorithms.base.errors import InputError
from algorithms.mdp.problem import MDP, Problem

TIE = 1e-10  # action values this close, relative to the rewards that make them up, count as equal
LONGEST_RETURN = 1e13  # in discounted steps; beyond it, rounding takes over the values


def behaviour_policy(problem: Problem) -> Floats:
    return _table(problem.behaviour, problem.mdp)


def target_policy(problem: Problem) -> Floats:
    return _table(problem.behaviour if problem.target_is_behaviour else problem.target, problem.mdp)


def policy_values(mdp: MDP, policy: Floats) -> Floats:
    """The expected return from each state: NaN where γ = 1 and the policy may collect rewards for ever."""
    return _returns(mdp, policy)[:, 0]


def optimal_actions(mdp: MDP) -> Bools:
    """[s, a]: whether the action is greedy in Q*. Found by policy iteration from the uniform policy.

    Where a state has no finite value and the start cannot reach it, all its actions count as greedy.
    """
    policy, tried = _spread(mdp.available), set()
    reached = reachable(mdp, mdp.probability)
    while True:
        values, sizes = _returns(mdp, policy).T
        if (endless := np.flatnonzero(np.isnan(values) & reached)).size:
            raise InputError(
                f"A greedy policy needs Q*, but with gamma = {mdp.gamma:.16g} rewards can go on for "
                f"ever, or all but, from {mdp.name_states(endless)}. Lower gamma, or give the policy as a "
                "table."
            )
        q = np.where(mdp.available, _action_values(mdp, mdp.reward, values), -np.inf)
        # Each action's own scale, so that a huge penalty elsewhere does not blur a close choice.
        margin = TIE / 2 * _action_values(mdp, np.abs(mdp.reward), sizes)
        surely_attained = (q - margin).max(axis=1)
        greedy = mdp.available & ~(q + margin < surely_attained[:, None])
        improves = ((policy > 0) & ~greedy).any(axis=1)
        better = greedy
        if mdp.gamma == 1 and not improves.any():
            # No single step shows that looping for nothing beats a costly end: both have the same q.
            better = _idle_actions(mdp, values < -TIE * sizes)
            improves = better.any(axis=1)
        # Rounding could bring back an earlier policy, which is then as good as float64 can tell.
        if not improves.any() or (fingerprint := hash(policy.tobytes())) in tried:
            return greedy
        tried.add(fingerprint)
        policy[improves] = _spread(better)[improves]


def reachable(mdp: MDP, weight: Floats) -> Bools:
    """The states that an episode can visit, by the outcomes whose weight is positive."""
    return _reaching(_moves(mdp, weight).T, mdp.start > 0)


def _reaching(moves: sparse.csr_array, goals: Bools) -> Bools:
    """The states from which some path of `moves` leads to one of the goals."""
    if not goals.any():
        return goals.copy()
    distance = csgraph.dijkstra(moves.T, indices=np.flatnonzero(goals), unweighted=True, min_only=True)
    return np.isfinite(distance)


def _idle_actions(mdp: MDP, states: Bools) -> Bools:
    """[s, a]: the actions by which one can stay among these states for ever, with no reward."""
    idle = mdp.available & states[:, None]
    while True:
        stays = idle.sum(axis=1)[mdp.next_state] > 0
        spoils = idle[mdp.state, mdp.action] & ((mdp.reward != 0) | mdp.terminated | ~stays)
        if not spoils.any():
            return idle
        idle[mdp.state[spoils], mdp.action[spoils]] = False


def _returns(mdp: MDP, policy: Floats) -> Floats:
    """[s, 2]: the expected discounted sums of the rewards, and of their absolute values."""
    weight = policy[mdp.state, mdp.action] * mdp.probability
    moves = _moves(mdp, weight)
    gains = (mdp.reward, np.abs(mdp.reward), 1)
    per_step = np.array([np.bincount(mdp.state, weight * gain, mdp.n_states) for gain in gains], float).T
    unknown = _reaching(moves, per_step[:, 1] > 0)
    sums = np.zeros_like(per_step)
    if mdp.gamma == 1:
        ends = np.bincount(mdp.state, weight * mdp.terminated, mdp.n_states) > 0
        endless = _reaching(moves, ~_reaching(moves, ends | ~unknown))
        sums[endless] = np.nan
        unknown &= ~endless
    if unknown.any():
        sums[unknown] = _accumulate(mdp.gamma * moves[unknown][:, unknown], per_step[unknown])
        steps = sums[:, 2]
        sums[unknown & ~((steps > 0) & (steps < LONGEST_RETURN))] = np.nan
    return sums[:, :2]


def _accumulate(moves: sparse.csr_array, gains: Floats) -> Floats:
    """(I − moves)⁻¹ gains. Pivots stay on the diagonal, so that a tiny value keeps its digits."""
    system = sparse.eye_array(len(gains), format="csr") - moves
    position = np.argsort(csgraph.reverse_cuthill_mckee(system))
    rows, columns = system.nonzero()
    bandwidth = np.abs(position[rows] - position[columns]).max(initial=0)
    try:
        if bandwidth < len(gains) / 8:
            return splu(system.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(gains)
        # The transpose is diagonally dominant by columns, so LAPACK exchanges no rows.
        factors, pivots, _ = lapack.dgetrf(system.toarray().T, overwrite_a=True)
        return lapack.dgetrs(factors, pivots, gains, trans=1)[0]
    except RuntimeError:  # how splu reports a zero pivot
        return np.full(gains.shape, np.nan)


def _moves(mdp: MDP, weight: Floats) -> sparse.csr_array:
    """[s, s′]: the weight of the outcomes that do not end the episode."""
    on = (weight > 0) & ~mdp.terminated
    return sparse.csr_array((weight[on], (mdp.state[on], mdp.next_state[on])), shape=(mdp.n_states,) * 2)


def _action_values(mdp: MDP, reward: Floats, values: Floats) -> Floats:
    returns = reward + mdp.gamma * np.where(mdp.terminated, 0, values[mdp.next_state])
    pair = mdp.state * mdp.n_actions + mdp.action
    q = np.bincount(pair, mdp.probability * returns, mdp.available.size)
    return q.astype(float).reshape(mdp.available.shape)


def _table(policy: str | Floats, mdp: MDP) -> Floats:
    if not isinstance(policy, str):
        return policy
    if policy == "uniform":
        return _spread(mdp.available)
    epsilon = float(policy.removeprefix("greedy:"))
    return (1 - epsilon) * _spread(optimal_actions(mdp)) + epsilon * _spread(mdp.available)


def _spread(actions: Bools) -> Floats:
    return actions / np.maximum(actions.sum(axis=1, keepdims=True), 1)
