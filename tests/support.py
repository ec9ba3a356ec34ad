"""Helpers that tests of every part share."""

import numpy as np

from algorithms.sources import from_outcomes


def random_problem(seed, *, control=False):
    """A small problem whose chain is irreducible and aperiodic, and whose features are independent.

    Seeds cycle through: continuing and episodic (odd seeds); γ = 0 (seeds 2 mod 8), γ = 1 (3 mod 8) and
    values between; one action (4 mod 5) or several; unavailable actions (0 mod 3). Rewards reach 1e3, and
    features are longer or shorter than 1. `control` gives features of state and action, for Greedy-GQ.
    """
    random = np.random.RandomState([seed, control])
    episodic = seed % 2 == 1
    n_states = random.randint(2, 7)
    n_actions = 1 if seed % 5 == 4 else random.randint(2, 4)
    available = random.uniform(size=(n_states, n_actions)) < (0.6 if seed % 3 == 0 else 1)
    available[np.arange(n_states), random.randint(n_actions, size=n_states)] = True

    reward_size = 10.0 ** random.randint(-1, 4)
    outcomes = []
    for state, action in np.argwhere(available):
        # A loop and a ring make the chain ergodic. The third next state may repeat one of them.
        arrivals = [(state, False), ((state + 1) % n_states, False), (random.randint(n_states), False)]
        if episodic and (state == 0 or random.uniform() < 0.5):
            arrivals.append((random.randint(n_states), True))
        for (arrival, ends), p in zip(arrivals, random.dirichlet([2] * len(arrivals)), strict=True):
            outcomes.append([state, action, arrival, p, reward_size * random.uniform(-1, 1), ends])
    outcomes.append(
        [0, n_actions - 1, 0, 0, 0, False]
    )  # counts the last action even if it is never available

    def policy(floor):
        weights = available * (floor + random.uniform(size=available.shape))
        return weights / weights.sum(axis=1, keepdims=True)

    dimension = random.randint(1, min(available.sum() if control else n_states, 4) + 1)
    features = random.standard_normal((*available.shape[: 1 + control], dimension))
    features *= random.choice([0.5, 1, 3]) / np.linalg.norm(features, axis=-1).max()
    return from_outcomes(
        outcomes,
        name=f"random-{seed}",
        gamma={2: 0, 3: 1}.get(seed % 8, random.uniform(0.05, 0.99)),
        start=random.dirichlet(np.ones(n_states)),
        behaviour=policy(0.3),
        target="behaviour" if control else policy(0),
        features=features,
        theta0=random.standard_normal(dimension),
        w0=0.3 * random.standard_normal(dimension),
    )
