"""TDC as a linear system that jumps with the chain.

Let e = (θ − θ*, w, 1), let p be the importance ratio and δ the TD error at θ*. A transition maps e to
(I + D·G)e, where the diagonal D holds the stepsizes and G = G₀ + p·G₁ + pδ·G₂. The three matrices depend
only on the state that is left and the state that is entered. So all transitions between two states merge
into one link, which needs no more than the second moments of (1, p, pδ).
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.arrays import Floats, Ints
from algorithms.tdc import TDC


class Links(NamedTuple):
    """One entry per link, sorted by source. The state after the last stands for the end of an episode.

    `weights` is [link, 3, 3]: E[ξξᵀ; the link | its source] for ξ = (1, p, pδ). `features` has a row of
    zeros for the end of an episode.
    """

    source: Ints
    sink: Ints
    weights: Floats
    features: Floats
    gamma: float
    start: Floats

    @classmethod
    def of(cls, model: TDC) -> "Links":
        chain, end = model.chain, model.chain.n_states
        values = model.features @ model.theta_star
        td_error = chain.reward + chain.discount * values[chain.next_state] - values[chain.state]
        sink = np.where(chain.terminated, end, chain.next_state)
        pairs, link = np.unique(chain.state * (end + 1) + sink, return_inverse=True)
        xi = (1.0, model.ratio, model.ratio * td_error)
        weights = np.array([[np.bincount(link, chain.probability * a * b) for a in xi] for b in xi])
        return cls(
            source=pairs // (end + 1),
            sink=pairs % (end + 1),
            weights=np.ascontiguousarray(weights.T),
            features=np.vstack([model.features, np.zeros(model.dimension)]),
            gamma=float(model.gamma),
            start=np.array(chain.start, dtype=float),
        )

    def matrices(self) -> Floats:
        """[link, 3, ·, ·]: G₀, G₁ and G₂."""
        d = self.features.shape[1]
        theta, w = slice(0, d), slice(d, 2 * d)
        phi = self.features[self.source][:, :, None]
        gamma_next_phi = self.gamma * self.features[self.sink][:, :, None]
        G = np.zeros((len(phi), 3, 2 * d + 1, 2 * d + 1))
        G[:, 0, w, w] = -phi * phi.mT
        G[:, 1, theta, w] = -gamma_next_phi * phi.mT
        G[:, 1, theta, theta] = G[:, 1, w, theta] = phi * (gamma_next_phi - phi).mT
        G[:, 2, theta, -1:] = G[:, 2, w, -1:] = phi
        return G

    def total(self, of_link: Floats, from_states: Floats, to_states: Floats) -> Floats:
        """[s′, s, …]: the sum over the links from s to s′, restarts included, in a basis over the states."""
        n = len(self.start)
        arrives = sparse.csr_array(np.column_stack([from_states, from_states @ self.start])[:, self.sink])
        leaves = sparse.csr_array(to_states[self.source].T)
        routes = arrives[np.repeat(np.arange(n), n)] * leaves[np.tile(np.arange(n), n)]
        return (routes @ of_link.reshape(len(of_link), -1)).reshape(n, n, *of_link.shape[1:])


def per_entry(model: TDC, alpha: float, beta: float) -> Floats:
    """The diagonal of D."""
    return np.append(np.repeat([alpha, beta], model.dimension), 0.0)


def first_offset(model: TDC) -> Floats:
    """(θ − θ*, w) before the first step."""
    return np.concatenate([model.theta0 - model.theta_star, model.w0])


def at_rest(model: TDC) -> bool:
    """Whether the run starts at (θ*, 0) and no transition moves it, even under unstable stepsizes."""
    return not first_offset(model).any() and not Links.of(model).weights[:, 2, 2].any()


class Errors(NamedTuple):
    """‖Eθ − θ*‖², E‖θ − Eθ‖² and E‖w − w*(θ)‖² at one step, in the model's coordinates."""

    squared_bias: float
    variance: float
    tracking: float

    @classmethod
    def of(cls, model: TDC, mean: Floats, covariance: Floats) -> "Errors":
        """From the mean and covariance of (θ − θ*, w). Rounding cannot take a variance below zero."""
        d = model.dimension
        to_z = np.hstack([model.C_inv_A, np.eye(d)])
        mean_z = to_z @ mean
        return cls(
            np.sum(mean[:d] ** 2),
            np.abs(np.trace(covariance[:d, :d])),
            mean_z @ mean_z + np.abs(np.sum(to_z @ covariance * to_z)),
        )

    @property
    def mean(self) -> float:
        return self.squared_bias + self.variance

    @property
    def finite(self) -> bool:
        return bool(np.isfinite([self.mean, self.tracking]).all())
