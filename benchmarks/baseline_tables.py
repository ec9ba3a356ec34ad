"""The tables that both baselines sample from, for Garnet problems: no episodes, and states all alike in size.

Each state has `width` alias slots. An entry of `table` is a 32-bit threshold above the number of its alias.
"""

from typing import Any, NamedTuple

import numpy as np

from algorithms.greedy_gq import GreedyGQ
from algorithms.simulation.sampling import alias_table
from algorithms.tdc import TDC


class Tables(NamedTuple):
    table: Any
    pair: Any
    next_state: Any
    reward: Any
    features: Any
    gamma: float
    ratio: Any = None  # TDC's, by pair of state and action
    softmax: float = 0.0  # Greedy-GQ's

    @property
    def width(self) -> int:
        return len(self.table) // len(self.features)


def tdc(model: TDC) -> Tables:
    return _common(model)._replace(ratio=(model.target[model.chain.states] / model.chain.behaviour).ravel())


def greedy_gq(model: GreedyGQ) -> Tables:
    return _common(model)._replace(softmax=model.softmax)


def _common(model: TDC | GreedyGQ) -> Tables:
    chain = model.chain
    _, thresholds, aliases = alias_table(chain)
    return Tables(
        table=(thresholds >> 32 << 32 | aliases.astype(np.uint64))[: len(chain.state)],
        pair=(chain.state * chain.mdp.n_actions + chain.action).astype(np.uint32),
        next_state=chain.next_state.astype(np.uint32),
        reward=chain.reward,
        features=model.features,
        gamma=model.gamma,
    )
