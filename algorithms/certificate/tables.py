"""From a problem's own tables to its transitions' matrices and its errors, in ball arithmetic.

These are taken as given, and as exact: the float64 values of the outcomes' probabilities, the rewards, γ, the
start, the two policies, the features, θ_0 and w_0, and any constant in the algorithm's update. Each law is
divided by its sum. The update itself is run on enclosures, and is known to be linear from its `LinearSystem`.
The model says only which states are reached, and gives a centre for θ, of which any would be sound.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.certificate.dynamics import Dynamics, Numbers
from algorithms.certificate.enclosure import Enclosure
from algorithms.mdp.policies import behaviour_policy
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.linearisation import Transition


class EnclosedProblem:
    """Matrices here act on u = (θ, w, 1), in the user's units, and `shift` takes e to u."""

    def __init__(self, model: LinearAlgorithm) -> None:
        self.model, problem, mdp, states = model, model.problem, model.problem.mdp, model.chain.states
        behaviour, d, n = behaviour_policy(problem), model.dimension, model.system.size
        o = np.flatnonzero(np.isin(mdp.state, states) & (behaviour[mdp.state, mdp.action] > 0))
        state, action, self.ends = mdp.state[o], mdp.action[o], mdp.terminated[o, None]
        self.source = np.searchsorted(states, state)
        self.onward = (mdp.next_state[o, None] == states) & ~self.ends  # [outcome, state]
        taken, wanted = (_law(each[states])[self.source, action] for each in (behaviour, model.target))
        by_pair = np.split(mdp.probability[o], 1 + np.flatnonzero(np.diff(state * mdp.n_actions + action)))
        self.probability = taken * np.concatenate([_law(each) for each in by_pair])
        self.leaving = (states[:, None] == state) * self.probability  # [state, outcome]

        basis, given = model.coordinates.basis, model.coordinates.given
        if model.coordinates.caveat or not sparse.issparse(basis):
            raise InputError("`rigorous` needs independent features, and these are not, or only just.")
        phi: Numbers = Enclosure(model.features if given is None else given @ basis)  # it only drops columns
        x = phi[self.source], self.onward @ phi * mdp.gamma, mdp.reward[o, None], (wanted / taken)[:, None]
        self.phi, self.transition = phi, _enclosed(x)
        starts = (np.zeros(d) if each is None else each @ basis for each in (problem.theta0, problem.w0))
        centre = np.append(model.theta_star / model.scale, np.zeros(n - d))
        self.first = Enclosure(np.append(np.concatenate([*starts])[: n - 1], 1)) - centre
        self.shift = np.eye(n) + np.outer(centre, np.eye(n)[-1])

        self.arriving = self.onward + self.ends * _law(mdp.start[states])  # [outcome, state]
        moves = self.leaving @ self.arriving
        self.stationary = (np.eye(len(states)) - moves + 1).mT.inverse() @ np.ones(len(states))
        self.start = self.stationary if mdp.start_word == "stationary" else _law(mdp.start[states])

    @cached_property
    def F(self) -> Numbers:
        """[outcome, n, n]. A column is the update at a unit vector and no reward, or at 0 and the reward."""
        model, d, columns = self.model, self.model.dimension, []
        rules = (model.theta_direction, model.w_direction)[: len(model.blocks)]
        for unit in np.eye(len(self.shift)):
            iterates = np.tile(np.append(unit[:-1], np.zeros(d))[: 2 * d], (len(self.source), 1))
            x = self.transition._replace(reward=unit[-1] * self.transition.reward)
            theta_and_w: Numbers = Enclosure(iterates)
            try:
                moves = [rule(_enclosed(x), theta_and_w[:, :d], theta_and_w[:, d:]) for rule in rules]
                columns.append(np.concatenate([*moves, 0 * x.reward], axis=1)[..., None])
            except (TypeError, AttributeError, ValueError) as error:
                raise InputError(
                    f"`rigorous` cannot run the update of {model.title} in ball arithmetic. An update may "
                    "use +, -, *, /, **, and numpy's sum, sqrt, minimum and maximum."
                ) from error
        return np.concatenate(columns, axis=2)

    @cached_property
    def dynamics(self) -> Dynamics:
        """No transitions are merged, since ratios that are equal in float64 may not be equal."""
        n, d, chain = len(self.shift), self.model.dimension, self.model.chain
        if chain.sampling == "iid":
            o = np.flatnonzero(chain.recurrent[self.source])
            target, chance, start = 0 * o, (self.stationary @ self.leaving)[o], Enclosure(np.ones(1))
        else:
            o, target = np.nonzero(self.onward | self.ends & (chain.start > 0))
            chance, start = self.probability[o] * self.arriving[o, target], self.start
        factors = (self.F @ self.shift)[o], Enclosure(np.eye(n))[None][0 * o]
        balls, rows = Enclosure(self.shift[:-1].reshape(-1, d, n)), np.eye(n)[:-1].reshape(-1, d, n).sum(1)
        source = chain.process_state[self.source[o]]
        return Dynamics(source, target, chance, *factors, start, self.first, balls, rows)

    def form(self, quantity: str) -> Numbers:
        """The Q for which the quantity is uᵀQu."""
        d, units, x, phi = self.model.dimension, np.eye(len(self.shift)), self.transition, self.phi
        theta, one, weighted = units[:d], units[-1:], phi.mT * self.stationary
        if quantity == "msve":
            onward, reward = (self.leaving @ (x.ratio * each) for each in (self.onward, x.reward))
            values = (np.eye(phi.shape[0]) - self.model.gamma * onward).inverse() @ reward
            errors = phi @ theta - values @ one
            return (errors.mT * self.stationary) @ errors
        td_errors = (x.gamma_next_phi - x.phi) @ theta + x.reward @ one
        residual = weighted @ (self.leaving @ (x.ratio * td_errors))  # Aθ + b
        ideal_w = (weighted @ phi).inverse() @ residual
        if quantity == "mspbe":
            return residual.mT @ ideal_w
        if quantity in ("error", "weighted-error"):
            readout = residual[:, :d].inverse() @ residual
            if quantity == "weighted-error":
                return readout.mT @ (weighted @ phi) @ readout
        elif quantity == "own-error":
            mean = np.sum((self.stationary @ self.leaving)[:, None, None] * self.F[:, :-1], axis=0)
            readout = (mean[:, :-1].inverse() @ mean)[:d]
        elif self.model.has_papers_w:
            readout = units[d:-1] - ideal_w
        else:
            mean = np.sum((self.stationary @ self.leaving)[:, None, None] * self.F[:, d:-1], axis=0)
            readout = mean[:, d:-1].inverse() @ mean
        return readout.mT @ readout


def _enclosed(parts: Numbers) -> Transition:
    """In new objects, since an update may write to them."""
    return Transition._make(map(Enclosure, parts))


def _law(weights: Floats) -> Numbers:
    return weights / np.sum(Enclosure(weights), axis=-1, keepdims=True)
