"""A linear algorithm as data: all that the simulator, the exact error and the certificate know of it.

With e = (θ − θ*, w, 1), or (θ − θ*, 1) where there is no w, a transition o maps e to

    (I + D·(U_o V_oᵀ + R))·e

where the diagonal D holds the stepsizes. V_oᵀe are a few *readings* of the iterates, such as the TD error
and φᵀw. U_o moves each block along φ and γφ′ in proportion to them, and R is a constant decay.
Everything is in the model's coordinates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.mdp.chain import Chain

CHUNK_ENTRIES = 2**21  # numbers in one temporary array


@dataclass(frozen=True, eq=False)
class LinearSystem:
    """The blocks are θ and, if there are two, w. The two sides of a transition are φ and γφ′.

    `readings` is [reading, input]. The inputs are each block times each side, and then the reward, so with
    two blocks the TD error is (−1, 1, 0, 0, 1). Transition o moves a block along a side by

        Σ weights[o, k]·gains[k, block, side, reading]·reading      over k and the readings,

    and the weights depend only on the state and the action: for TDC they are the ratio and 1. `readings`
    and `gains` belong to the algorithm, not to the problem.

    `readout(quantity)` is the M for which the quantity is ‖M·e‖², in the user's units.
    """

    chain: Chain
    features: Floats  # [state, d]
    readings: Floats
    gains: Floats
    weights: Floats
    decay: Floats  # [block moved, block read]
    centre: Floats  # [block, d]: θ*, and 0 for w
    initial: Floats  # [block, d]
    readout: Callable[[str], Floats]

    @property
    def blocks(self) -> int:
        return len(self.centre)

    @property
    def dimension(self) -> int:
        return self.features.shape[1]

    @property
    def size(self) -> int:
        """The length of e."""
        return self.centre.size + 1

    @property
    def first(self) -> Floats:
        """e before the first step."""
        return np.append(self.initial - self.centre, 1.0)

    @property
    def reads_td_errors(self) -> bool:
        """Whether θ and the reward act only through the TD error, so that no origin for θ is special."""
        here, onward, reward = self.readings[:, [0, 1, -1]].T
        return not ((here + reward).any() or (onward - reward).any() or self.decay[:, 0].any())

    def stepsizes(self, alpha: float, beta: float) -> Floats:
        """The diagonal of D."""
        return np.append(np.repeat([alpha, beta][: self.blocks], self.dimension), 0.0)

    def factors(self, o: Ints) -> tuple[Floats, Floats]:
        """U_o and V_o, each [transition, entry of e, reading]."""
        chain = self.chain
        onward = chain.discount[o, None] * self.features[chain.next_state[o]]
        sides = np.stack([self.features[chain.state[o]], onward], axis=-1)[:, None]
        on_sides = self.readings[:, :-1].T.reshape(self.blocks, 2, -1)
        U, V = np.zeros((2, len(o), self.size, len(self.readings)))
        U[:, :-1] = (sides @ np.tensordot(self.weights[o], self.gains, 1)).reshape(len(o), self.size - 1, -1)
        V[:, :-1] = (sides @ on_sides).reshape(len(o), self.size - 1, -1)
        V[:, -1] = self.centre.ravel() @ V[:, :-1] + chain.reward[o, None] * self.readings[:, -1]
        return U, V

    @cached_property
    def constant(self) -> Floats:
        """R."""
        R = np.zeros((self.size, self.size))
        R[:-1, :-1] = np.kron(self.decay, np.eye(self.dimension))
        R[:-1, -1] = (self.decay @ self.centre).ravel()
        return R

    @cached_property
    def mean_field(self) -> Floats:
        """The mean of U_o V_oᵀ + R under the stationary law. Its last column is 0 if θ* is a fixed point."""
        chance, mean = self.chain.stationary[self.chain.state] * self.chain.probability, self.constant.copy()
        for o in self.chunks():
            U, V = self.factors(o)
            mean += np.tensordot(chance[o, None, None] * U, V, ([0, 2], [0, 2]))
        return mean

    def chunks(self) -> list[Ints]:
        """All the transitions, in pieces whose factors are of a moderate size."""
        count = len(self.weights)
        return np.array_split(np.arange(count), min(count, 1 + count * self.size // CHUNK_ENTRIES))
