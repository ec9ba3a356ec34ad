"""Squaring that keeps the variance apart from the mean, for when it is too small to find by subtraction.

A stretch of steps maps e to Φe, where Φ is random. Write Φ = M + Δ, with M its mean. Two stretches in a row
have Φ₂Φ₁ = M₂M₁ + (Δ₂M₁ + Φ₂Δ₁), and are independent given the state between them. So the first two moments
of the new Δ follow from those of Δ₁ and Δ₂, and nothing of the size of M⊗M is ever subtracted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.moments.cost import MOST_REPEATS
from algorithms.moments.transitions import Transitions
from algorithms.moments.triangles import mirrored_map, product_map, symmetric


@dataclass(frozen=True, eq=False)
class Stretch:
    """P(s′ | s), E[Δ; s′ | s] and E[Δ⊗Δ; s′ | s], each indexed by [s′, s] first; and M.

    `excess` is M's diagonal less 1. `law` weighs the first states s. A run from the very start is a stretch
    too, with one first state and Φ the column e, so that its M is the mean and its Δ⊗Δ the covariance.
    """

    chances: Floats
    first: Floats
    second: Floats
    mean: Floats
    excess: Floats
    law: Floats

    @classmethod
    def start(cls, transitions: Transitions) -> "Stretch":
        e, n = transitions.first[:, None], transitions.chain.n_states
        first, second = np.zeros((n, 1, *e.shape)), np.zeros((n, 1, len(e) * (len(e) + 1) // 2, 1))
        return cls(transitions.chain.start[:, None], first, second, e, e[0] - 1, np.ones(1))

    @classmethod
    def step(cls, transitions: Transitions, stepsizes: Floats) -> "Stretch":
        (G, weights), law = transitions.terms(), transitions.chain.stationary
        G *= transitions.per_entry(stepsizes)[:, None]
        drift = np.einsum("l,la,laij->ij", law[transitions.source], weights[:, 0], G)
        G[:, 0] -= drift
        weighted, identity = np.einsum("lab,lbij->laij", weights, G), np.eye(len(law))
        chances, first, second = (
            transitions.total(of_pair, identity, identity)
            for of_pair in (weights[:, 0, 0], weighted[:, 0], product_map(weighted, G))
        )
        return cls(chances, first, second, np.eye(len(drift)) + drift, np.diag(drift), law)

    def after(self, earlier: "Stretch") -> "Stretch":
        chances = self.chances @ earlier.chances
        chances /= chances.sum(axis=0)
        late, early = self.first @ earlier.mean, self.mean @ earlier.first
        first = (
            np.einsum("akij,kb->abij", late, earlier.chances)
            + np.einsum("ak,kbij->abij", self.chances, early)
            + np.einsum("akil,kblj->abij", self.first, earlier.first, optimize=True)
        )
        # Moving the average of `first` into M makes M the mean again.
        shift = np.einsum("abij,b->ij", first, earlier.law)
        shifted = chances[:, :, None, None] * shift
        second = (
            _chained(self.second, earlier.without_second)
            + _chained(self.whole, earlier.second)
            + mirrored_map(late[:, None], early.swapaxes(0, 1)[None])
            - mirrored_map((first - shifted / 2)[:, :, None], shift[None])
        )

        mean, excess = self.mean @ earlier.mean + shift, earlier.excess
        if earlier is self:
            detours = self.mean - np.diag(np.diag(self.mean))
            excess = 2 * excess + excess**2 + np.diag(detours @ detours + shift)
            near, plain = np.abs(excess) < 0.5, np.diag(mean).copy()
            np.fill_diagonal(mean, np.where(near, 1 + excess, plain))
            excess = np.where(near, excess, plain - 1)
        return Stretch(chances, first - shifted, second, mean, excess, earlier.law)

    @cached_property
    def without_second(self) -> Floats:
        """E[Φ⊗Φ − Δ⊗Δ; s′ | s]."""
        halfway = self.first + self.chances[:, :, None, None] * self.mean / 2
        return mirrored_map(halfway[:, :, None], self.mean[None])

    @cached_property
    def whole(self) -> Floats:
        """E[Φ⊗Φ; s′ | s], laid out for `_chained` to use without copying."""
        return np.ascontiguousarray((self.without_second + self.second).swapaxes(1, 2)).swapaxes(1, 2)

    @property
    def covariance(self) -> Floats:
        """Of e without its 1, for a run from the very start."""
        return symmetric(self.second.sum(axis=0)[0, :, 0])[:-1, :-1]


def _chained(later: Floats, earlier: Floats) -> Floats:
    """The product of two maps, summed over the state between them."""
    return np.tensordot(later, earlier, axes=([1, 3], [0, 2])).transpose(0, 2, 1, 3)


def centred_after(step: Stretch, run: Stretch, counts: list[int], tick: Callable[[], None]) -> list[Stretch]:
    """The run after each count of further steps."""
    runs = [run] * len(counts)
    while max(counts) > MOST_REPEATS:
        after = cache(step.after)  # counts with the same low digits share a run
        runs = [after(run) if left % 2 else run for run, left in zip(runs, counts, strict=True)]
        step, counts = step.after(step), [left // 2 for left in counts]
        tick()
    after = cache(step.after)
    for repeat in range(max(counts)):
        runs = [after(run) if left > repeat else run for run, left in zip(runs, counts, strict=True)]
    return runs
