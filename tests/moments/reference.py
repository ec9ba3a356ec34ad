"""Two slow routes to the exact error, which share nothing with algorithms.moments."""

import mpmath
import numpy as np

from tests.precise import Powers, many_digits, precise


def arrivals(chain, o):
    """The states that transition o can lead to, each with its probability."""
    if not chain.terminated[o]:
        return [(chain.next_state[o], 1.0)]
    return [(state, chain.start[state]) for state in np.flatnonzero(chain.start)]


def over_all_paths(model, schedule, steps, average_from=None):
    """Each field's curve, from running `model.update` along every path, and the quantities' definitions."""
    chain, rows, units = model.chain, [], model.scale**-2
    leads_to = np.where(chain.terminated[:, None], chain.start, np.eye(chain.n_states)[chain.next_state])
    state = np.flatnonzero(chain.start)
    chance = chain.start[state]
    total, theta, w = (np.tile(each, (len(state), 1)) for each in (0 * model.theta0, model.theta0, model.w0))
    for t, (alpha, beta) in enumerate(zip(*schedule.times(model.scale**2).at(np.arange(steps)), strict=True)):
        summed = 0 if average_from is None else max(t + 1 - average_from, 0)
        # Each path branches by its transition, and again by the state that this leads to.
        path, o = np.nonzero(state[:, None] == chain.state)
        branch, state = np.nonzero(leads_to[o])
        path, o = path[branch], o[branch]
        chance = chance[path] * chain.probability[o] * leads_to[o, state]
        total = total[path] + theta[path] * (summed > 0)
        theta, w = model.update(o, theta[path], w[path], alpha, beta)
        estimate = total / summed if summed else theta
        mean, residual = chance @ estimate, estimate @ model.A.T + model.b
        rows.append(
            {
                "squared_bias": units * np.sum((mean - model.theta_star) ** 2),
                "variance": units * chance @ np.sum((estimate - mean) ** 2, axis=1),
                "error": units * chance @ np.sum((estimate - model.theta_star) ** 2, axis=1),
                "tracking": units * chance @ np.sum((w - model.w_star(theta)) ** 2, axis=1),
                "msve": chance @ (estimate @ model.features.T - model.true_values) ** 2 @ chain.stationary,
                "weighted-error": chance
                @ ((estimate - model.theta_star) @ model.features.T) ** 2
                @ chain.stationary,
                "mspbe": chance @ np.sum(residual * np.linalg.solve(-model.C, residual.T).T, axis=1),
            }
        )
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


class Precise:
    """The recursion for the moments of (θ, w, 1) as it is written, in 120 digits."""

    @many_digits()
    def __init__(self, model, alpha, beta):
        self.model, chain, d = model, model.chain, model.dimension
        self.shape = (chain.n_states, 2 * d + 1, 2 * d + 1)
        self.entries = [(s, i, j) for s, i, j in np.ndindex(self.shape) if j <= i]
        alpha, beta = precise([alpha, beta]) * precise(model.scale**2)
        start, chances = precise(chain.start), precise(chain.probability)
        self.start = start / start.sum()

        self.L = precise(np.zeros((len(self.entries),) * 2))
        for o, source in enumerate(chain.state):
            A, B, C, b = map(precise, model.sample_matrices(o))
            H = precise(np.eye(2 * d + 1))
            H[:d] += np.column_stack([A, B, b]) * alpha
            H[d:-1] += np.column_stack([A, C, b]) * beta
            landing = self.start if chain.terminated[o] else np.arange(chain.n_states) == chain.next_state[o]
            landing = landing * (chances[o] / chances[chain.state == source].sum())
            for column, (s, k, m) in enumerate(self.entries):
                for row, (to, i, j) in enumerate(self.entries if s == source else ()):
                    self.L[row, column] += landing[to] * (H[i, k] * H[j, m] + (k != m) * H[i, m] * H[j, k])
        self.powers = Powers(self.L)

    @many_digits()
    def errors(self, steps):
        """The squared bias, the variance and the tracking error."""
        model, d = self.model, self.model.dimension
        e = precise([*model.theta0, *model.w0, 1])
        first = np.array([self.start[s] * e[i] * e[j] for s, i, j in self.entries])
        moments = self.powers.applied(steps, first)

        Q = precise(np.zeros(self.shape))
        for (s, i, j), value in zip(self.entries, moments, strict=True):
            Q[s, i, j] = Q[s, j, i] = value
        Q = Q.sum(axis=0)
        mean = Q[-1, :d]
        to_z = precise(np.column_stack([model.C_inv_A, np.eye(d), model.C_inv_b]))
        parts = [
            sum((mean - precise(model.theta_star)) ** 2),
            Q[:d, :d].trace() - mean @ mean,
            (to_z @ Q @ to_z.T).trace(),
        ]
        return np.array(parts, dtype=float) / model.scale**2

    def is_stable(self):
        """Whether the second moments' own operator has all its eigenvalues inside the unit circle."""
        second = [k for k, (_, i, _) in enumerate(self.entries) if i < self.shape[1] - 1]
        with mpmath.workdps(90):
            block = mpmath.matrix(self.L[np.ix_(second, second)].astype(str).tolist())
            return max(map(abs, mpmath.eig(block, right=False))) < 1
