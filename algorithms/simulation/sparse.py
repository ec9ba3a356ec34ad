"""Matrices as measurements read them: compressed rows, applied to an operand that is [index, run].

BLAS would multiply the zeros of a tabular problem, and would let a run's rounding depend on the other runs.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.arrays import Floats
from algorithms.simulation.compiling import inlined
from algorithms.simulation.vectors import Vector, broadcast, load, store


class Sparse(NamedTuple):
    first: np.ndarray
    columns: np.ndarray
    entries: Floats

    @classmethod
    def of(cls, matrix: Floats) -> "Sparse":
        compressed = sparse.csr_array(matrix)
        return cls(compressed.indptr.astype(np.uint32), compressed.indices.astype(np.uint32), compressed.data)


@inlined
def row_times(matrix: Sparse, row: int, operand: Floats) -> Vector:
    """matrix[row] @ operand"""
    sums = broadcast(0.0)
    for k in range(matrix.first[row], matrix.first[row + 1]):
        sums = sums + matrix.entries[k] * load(operand, matrix.columns[k])
    return sums


@inlined
def add_outer(matrix: Sparse, row: int, factor: Vector, target: Floats) -> None:
    """target += outer(matrix[row], factor)"""
    for k in range(matrix.first[row], matrix.first[row + 1]):
        store(target, matrix.columns[k], load(target, matrix.columns[k]) + matrix.entries[k] * factor)
