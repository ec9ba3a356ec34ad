"""Computed values that remember how large the terms were that went into them.

A sum of terms of size s that cancel is known only to a few ε·s, however small the sum is. Carrying s through
sums and products tells a real excess over a claim from a rounding error, even where the claim is 0.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.linalg import dot, length

PRECISION = 1e-13  # some hundreds of ε, for long sums and for the solves behind w*(θ)


@dataclass(frozen=True)
class Rounded:
    """`value` is [point, feature] or [point, 1]. `terms` is one size for each point, or one for all."""

    value: Floats
    terms: Floats | float

    @classmethod
    def of(cls, value: Floats) -> "Rounded":
        """A value in which nothing has cancelled."""
        return cls(value, length(value))

    @property
    def error(self) -> Floats:
        return PRECISION * self.terms + np.zeros_like(self.value[..., :1])

    def __add__(self, other: "Rounded") -> "Rounded":
        return Rounded(self.value + other.value, self.terms + other.terms)

    def __sub__(self, other: "Rounded") -> "Rounded":
        return Rounded(self.value - other.value, self.terms + other.terms)

    def __mul__(self, factor: Floats | float) -> "Rounded":
        return Rounded(self.value * factor, self.terms * np.abs(factor))

    def __matmul__(self, other: "Rounded") -> "Rounded":
        """The inner product at each point."""
        terms = self.terms * (length(other.value) + other.error) + other.terms * length(self.value)
        return Rounded(dot(self.value, other.value), terms)

    def __abs__(self) -> "Rounded":
        return Rounded(length(self.value), self.terms)

    def beside(self, other: "Rounded") -> "Rounded":
        """The two vectors as one."""
        return Rounded(np.concatenate([self.value, other.value], axis=-1), self.terms + other.terms)


def imaginary(vectors: Floats) -> Any:
    """i times the vectors, for the complex step. The algorithm's functions take them as they take reals."""
    return 1j * vectors
