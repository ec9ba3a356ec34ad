"""Random small problems that are hard on floating point, and their errors from the definitions in 120 digits.

The recursion reads only a problem's own tables, and uses no code of the package.
"""

import numpy as np

from algorithms import from_outcomes
from tests.precise import Powers, many_digits, precise, solved

KINDS = ("plain", "no noise", "warm start", "nearly dependent", "huge ratio")
SCALES = (1, 1e-8, 1e8)


def hard_problem(seed):
    """The kinds take turns, and so do the scales of the rewards and of the features. All states recur."""
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    reward_scale, feature_scale = SCALES[seed // 5 % 3], SCALES[(seed // 15 + seed // 5 + seed) % 3]
    is_noisy = kind not in ("no noise", "warm start")
    n = random.integers(1 + is_noisy, 4 if is_noisy else 3)
    d = 2 if kind == "nearly dependent" else random.integers(1, 3) if is_noisy else n
    features, gamma = random.uniform(-1, 1, (n, d)), random.choice([0, 0.25, 0.9, 0.99])
    if kind == "nearly dependent":
        features[:, 1] = features[:, 0] + 10 ** -random.uniform(2, 12) * features[:, 1]
    behaviour, target = random.dirichlet([5, 5], (2, n))
    if kind == "huge ratio":
        rare = 10 ** -random.uniform(2, 8)
        behaviour[0] = rare, 1 - rare

    rewards = reward_scale * random.uniform(-1, 2, (n, 2, n))
    chances = random.dirichlet([2] * n, (n, 2))
    theta0 = random.normal(size=d) * random.integers(2) * reward_scale
    if not is_noisy:  # a cycle with one reward in each state, whose values the features can all fit
        rewards[:], chances[:] = rewards[:, :1, :1], np.roll(np.eye(n), 1, axis=1)[:, None]
    if kind == "warm start":
        values = np.linalg.solve(np.eye(n) - gamma * chances[:, 0], rewards[:, 0, 0])
        theta0 = np.linalg.solve(features, values) * (1 + 10 ** -random.uniform(6, 17))
    outcomes = [
        [s, a, to, chances[s, a, to], rewards[s, a, to], False]
        for s, a, to in np.argwhere(chances > 0).tolist()
    ]
    return from_outcomes(
        outcomes,
        gamma=gamma,
        behaviour=behaviour,
        target=target,
        features=feature_scale * features,
        theta0=theta0 / feature_scale,
    )


def modest_stepsizes(problem, seed):
    """α and β that suit the size of the features. The ratio is not allowed for, so some are unstable."""
    sizes = 10 ** -np.random.default_rng(seed).uniform([0.3, 0.1], [2.5, 1.5])
    return tuple(float(f"{size:.3g}") for size in sizes / np.max(np.sum(problem.features**2, axis=1)))


def normalised(table):
    table = precise(table)
    return table / table.sum(axis=-1, keepdims=True)


class TrueErrors:
    """Of plain "td", "tdc" or "gtd2" at constant stepsizes, with independent features and no episodes."""

    @many_digits()
    def __init__(self, problem, algorithm, alpha, beta=0):
        mdp, given, n = problem.mdp, problem.features, problem.mdp.n_states
        phi, gamma = precise(np.eye(n) if isinstance(given, str) else given), precise(mdp.gamma)
        alpha, beta, reward = precise(alpha), precise(beta), precise(mdp.reward)
        behaviour = normalised(
            mdp.available * 1.0 if isinstance(problem.behaviour, str) else problem.behaviour
        )
        target = behaviour if isinstance(problem.target, str) else normalised(problem.target)
        d, chance, pair = phi.shape[1], precise(mdp.probability), mdp.state * mdp.n_actions + mdp.action
        chance /= [chance[pair == each].sum() for each in pair]
        size = (1 if algorithm == "td" else 2) * d + 1
        rows, columns = self.triangle = np.tril_indices(size)

        P, onward, rewards = precise(np.zeros((n, n))), precise(np.zeros((n, n))), precise(np.zeros(n))
        L = precise(np.zeros((n, len(rows), n, len(rows))))
        for o, (s, a, to) in enumerate(zip(mdp.state, mdp.action, mdp.next_state, strict=True)):
            p, zero = target[s, a] / behaviour[s, a], 0 * phi[s]
            P[s, to] += behaviour[s, a] * chance[o]
            onward[s, to] += target[s, a] * chance[o] * gamma
            rewards[s] += target[s, a] * chance[o] * reward[o]
            td = p * np.array([*(gamma * phi[to] - phi[s]), *zero[: size - 1 - d], reward[o]])
            H = precise(np.eye(size))
            if algorithm != "gtd2":
                H[:d] += np.outer(phi[s], td) * alpha
            if algorithm != "td":
                estimate = np.array([*zero, *phi[s], 0])
                H[:d] += np.outer(phi[s] * (algorithm == "gtd2") - gamma * phi[to], estimate) * p * alpha
                H[d:-1] += np.outer(phi[s], td - estimate) * beta
            both = H[rows][:, rows] * H[columns][:, columns]
            both += H[rows][:, columns] * H[columns][:, rows] * (rows != columns)
            L[to, :, s] += both * behaviour[s, a] * chance[o]
        self.L = L.reshape(n * len(rows), -1)
        self.powers = Powers(self.L)
        first = precise(np.eye(size)[-1])
        first[:d] += 0 if problem.theta0 is None else precise(problem.theta0)
        self.start = np.kron(normalised(mdp.start), first[rows] * first[columns])

        self.law = law = solved((np.eye(n, dtype=int) - P + 1).T, precise(np.ones(n)))
        A, C, b = (phi.T * law) @ (onward @ phi - phi), (phi.T * law) @ phi, (phi.T * law) @ rewards
        theta, one = np.eye(d, size, dtype=int), np.eye(size, dtype=int)[-1]
        error, residual = theta + np.outer(solved(A, b), one), A @ theta + np.outer(b, one)
        values = phi @ theta - np.outer(solved(np.eye(n, dtype=int) - onward, rewards), one)
        tracking = np.eye(d, size, d, dtype=int) - solved(C, residual)
        self.forms = {
            "error": error.T @ error,
            "msve": (values.T * law) @ values,
            "weighted-error": ((phi @ error).T * law) @ phi @ error,
            "mspbe": residual.T @ solved(C, residual),
            **({} if algorithm == "td" else {"tracking": tracking.T @ tracking}),
        }

    def at(self, steps):
        """Each quantity's mean, by name."""
        return self._read(self.powers.applied(steps, self.start))

    @many_digits()
    def limits(self):
        """At the recursion's fixed point, which is the limit if it is stable and the chain has no period."""
        L, entries = self.L, len(self.triangle[0])
        is_law = np.tile(np.arange(entries) == entries - 1, len(self.law))
        system, right = np.eye(len(L), dtype=int) - L, precise(np.zeros(len(L)))
        system[is_law], right[is_law] = np.eye(len(L), dtype=int)[is_law], self.law
        return self._read(solved(system, right))

    @many_digits()
    def _read(self, moments):
        rows, columns = self.triangle
        total = moments.reshape(len(self.law), -1).sum(axis=0) * np.where(rows == columns, 1, 2)
        return {name: max(float(form[rows, columns] @ total), 0.0) for name, form in self.forms.items()}
