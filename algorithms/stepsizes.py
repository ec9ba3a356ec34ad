"""Schedules for the slow stepsize α_t and the fast one β_t. The first update has t = 0."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, product
from typing import ClassVar, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.numbers import counted, premise


class Segment(NamedTuple):
    """Steps over which the stepsizes are constant, or decay smoothly from `alpha` and `beta` at step 0."""

    start: int
    length: int
    alpha: float
    beta: float


@dataclass(frozen=True)
class Polynomial:
    """Stepsizes α_t = alpha / (1 + t/offset)^alpha_decay, and likewise β_t. Without decay they are constant.

    Parameters
    ----------
    alpha, beta : float
        The first stepsizes of θ and of w. An algorithm that has no w needs no `beta`.
    alpha_decay, beta_decay : float
        The powers.
    offset : float
        About how many steps pass before the decay sets in.

    Examples
    --------
    >>> Polynomial(1, 1, alpha_decay=1).at(np.arange(2))[0]
    array([1. , 0.5])
    """

    alpha: float
    beta: float = 0.0
    alpha_decay: float = 0.0
    beta_decay: float = 0.0
    offset: float = 1.0
    blocks: ClassVar[int] = 1
    switches: ClassVar[tuple[int, ...]] = ()

    @property
    def is_constant(self) -> bool:
        return not self.decays

    @property
    def decays(self) -> bool:
        return bool(self.alpha_decay or self.beta_decay)

    @property
    def first(self) -> tuple[float, float]:
        """α_0 and β_0."""
        return self.alpha, self.beta

    @property
    def words(self) -> str:
        """Such as "α = 0.1/(1+t)^0.6, β = 0.2"."""
        sizes = zip("αβ", self.first, (self.alpha_decay, self.beta_decay), strict=True)
        age = "1+t" if self.offset == 1 else f"1+t/{premise(self.offset)}"
        return ", ".join(
            f"{letter} = {premise(size)}" + f"/({age})^{premise(decay)}" * bool(decay)
            for letter, size, decay in sizes
            if size
        )

    def segments(self, steps: int) -> list[Segment]:
        """The first `steps` steps, cut wherever the stepsizes jump."""
        return [Segment(0, steps, *self.first)] if steps else []

    def at(self, t: Ints) -> tuple[Floats, Floats]:
        age = 1.0 + t / self.offset
        return self.alpha / age**self.alpha_decay, self.beta / age**self.beta_decay

    def lines(self, begin: int, end: int) -> Floats:
        """Lines in t whose convex hull holds the stepsizes from step `begin` up to `end`.

        They are [line, first or last step, (α, β)]. A power of t is convex or concave, so it lies between its
        chord and its tangent at the middle. A stepsize that decays is given room for their rounding.
        """
        decays, half = np.array([self.alpha_decay, self.beta_decay]), (end - 1 - begin) / 2
        first, middle, last = np.transpose(self.at(float(begin) + half * np.arange(3)))
        chord = np.array([first, last])
        tangent = middle * (1 + np.outer([half, -half], decays) / (self.offset + begin + half))
        room = 1e-14 * (decays != 0) * (1 + abs(decays)) ** 2 * chord.max(axis=0)
        return _corners(np.minimum(chord, tangent) - room, np.maximum(chord, tangent) + room)

    def times(self, factor: float) -> "Polynomial":
        return replace(self, alpha=self.alpha * factor, beta=self.beta * factor)


@dataclass(frozen=True)
class Blockwise:
    """Stepsizes that are constant within each block. The last block's go on for ever.

    Parameters
    ----------
    lengths : tuple of int
        The steps in each block.
    alphas, betas : tuple of float
        Each block's stepsizes of θ and of w.

    Examples
    --------
    >>> Blockwise.halving(0.1, 0.4, blocks=2, steps=30)
    Blockwise(lengths=(10, 20), alphas=(0.1, 0.05), betas=(0.4, 0.2))
    """

    lengths: tuple[int, ...]
    alphas: tuple[float, ...]
    betas: tuple[float, ...]
    alpha_decay: ClassVar[float] = 0.0
    beta_decay: ClassVar[float] = 0.0
    offset: ClassVar[float] = 1.0
    decays: ClassVar[bool] = False

    @classmethod
    def halving(cls, alpha: float, beta: float, blocks: int, steps: int) -> "Blockwise":
        """Blocks that fill `steps`, each twice as long as the last and with half its stepsizes."""
        if blocks >= (steps + 1).bit_length():
            raise InputError(f"{blocks} blocks that double in length need 2^{blocks} − 1 steps or more.")
        ends = [steps * (2**n - 1) // (2**blocks - 1) for n in range(blocks + 1)]
        return cls(
            tuple(end - start for start, end in pairwise(ends)),
            tuple(alpha / 2**n for n in range(blocks)),
            tuple(beta / 2**n for n in range(blocks)),
        )

    @property
    def is_constant(self) -> bool:
        return self.blocks == 1

    @property
    def blocks(self) -> int:
        return len(self.lengths)

    @property
    def first(self) -> tuple[float, float]:
        """α_0 and β_0."""
        return self.alphas[0], self.betas[0]

    @property
    def words(self) -> str:
        """Such as "α = 0.1, β = 0.2, halved over 3 blocks"."""
        pairs = (*pairwise(self.alphas), *pairwise(self.betas))
        how = ", halved over" if all(after == before / 2 for before, after in pairs) else " in the first of"
        return f"{Polynomial(*self.first).words}{how} {counted(self.blocks, 'block')}"

    @property
    def switches(self) -> tuple[int, ...]:
        """The steps at which another block begins."""
        return self.ends[:-1]

    def segments(self, steps: int) -> list[Segment]:
        """The first `steps` steps, cut wherever the stepsizes jump."""
        blocks = zip(pairwise((0, *self.switches, steps)), self.alphas, self.betas, strict=True)
        return [
            Segment(start, min(end, steps) - start, alpha, beta)
            for (start, end), alpha, beta in blocks
            if start < min(end, steps)
        ]

    @property
    def ends(self) -> tuple[int, ...]:
        """The number of steps taken by the end of each block."""
        return tuple(accumulate(self.lengths))

    def at(self, t: Ints) -> tuple[Floats, Floats]:
        block = np.searchsorted(np.array(self.switches, dtype=float), t, side="right")
        return np.array(self.alphas)[block], np.array(self.betas)[block]

    def lines(self, begin: int, end: int) -> Floats:
        """As for `Polynomial`. They are level, at the least and the largest stepsizes of the blocks met."""
        first, last = (bisect_right(self.switches, step) for step in (begin, end - 1))
        met = np.column_stack([self.alphas, self.betas])[first : last + 1].astype(float)
        return _corners(np.array([met.min(axis=0)] * 2), np.array([met.max(axis=0)] * 2))

    def times(self, factor: float) -> "Blockwise":
        return Blockwise(
            self.lengths,
            tuple(alpha * factor for alpha in self.alphas),
            tuple(beta * factor for beta in self.betas),
        )


Schedule = Polynomial | Blockwise


def _corners(low: Floats, high: Floats) -> Floats:
    """Each of α and β on its low line or on its high one, without repeats."""
    choices = (dict.fromkeys(map(tuple, both)) for both in zip(low.T, high.T, strict=True))
    return np.array(list(product(*choices))).mT


def rounded(stepsize: float, digits: int = 3) -> float:
    """To a few digits, so that what is reported can be typed back in."""
    return float(f"{stepsize:.{digits}g}")


def log_spaced(steps: int, per_decade: int = 10) -> list[int]:
    """Step counts from 1 to `steps`, evenly spaced in the logarithm. Powers of ten are among them."""
    marks = {steps}
    for decade in range(len(str(steps))):
        marks.update(round(10 ** (3 + k / per_decade)) * 10**decade // 1000 for k in range(per_decade))
    return sorted(mark for mark in marks if mark <= steps)


def marks_up_to(steps: int, given: Iterable[int] | None) -> list[int]:
    """The step counts at which a curve is read: the given ones or log-spaced ones, and `steps` itself."""
    steps = int(steps)
    marks = sorted({steps, *map(int, log_spaced(steps) if given is None else given)})
    if marks[0] < 0 or marks[-1] > steps:
        raise InputError(f"marks, the steps at which a curve is read, must lie between 0 and {steps}.")
    return marks
