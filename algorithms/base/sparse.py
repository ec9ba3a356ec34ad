"""Matrices as compiled code reads them: compressed rows, applied to an operand that is [index, run].

BLAS would multiply the zeros of a tabular problem, and would let a run's rounding depend on the other runs.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from algorithms.base.arrays import Floats
from algorithms.base.compiling import inlined, kernel
from algorithms.base.threads import shared
from algorithms.base.vectors import LANES, Vector, aligned_empty, broadcast, load, store


class Sparse(NamedTuple):
    """Compressed rows: row i has entries[k] in columns[k], for k from first[i] up to first[i + 1].

    The indices are unsigned, since compiled code tests each signed one for wrapping round.
    """

    first: np.ndarray
    columns: np.ndarray
    entries: Floats

    @classmethod
    def of(cls, matrix: Floats | sparse.csr_array) -> "Sparse":
        compressed = sparse.csr_array(matrix)
        return cls(compressed.indptr.astype(np.uint32), compressed.indices.astype(np.uint32), compressed.data)


def times(matrix: Sparse, operands: Floats) -> Floats:
    """matrix @ operands, which are [group, index, run]."""
    products = aligned_empty((len(operands), len(matrix.first) - 1, LANES))
    _multiply(matrix, operands, products)
    return products


def powered(matrix: Sparse, power: int, right: Floats) -> Floats:
    """matrix^power @ right. A few columns at a time stay in the cache."""
    result = np.empty_like(right)

    def fill(first: int) -> None:
        columns, count = aligned_empty((2, len(right), LANES)), min(LANES, right.shape[1] - first)
        columns[0, :, :count], columns[0, :, count:] = right[:, first : first + count], 0
        _take_turns(matrix, power, columns)
        result[:, first : first + count] = columns[power % 2, :, :count]

    shared(fill, range(0, right.shape[1], LANES))
    return result


def squared_lengths(matrix: Sparse, operands: Floats) -> Floats:
    """[group, run]: those of matrix @ operands."""
    squares = np.empty((len(operands), LANES))
    _sum_squares(matrix, operands, squares)
    return squares


@kernel
def _multiply(matrix: Sparse, operands: Floats, products: Floats) -> None:
    for g in range(len(operands)):
        _product(matrix, operands[g], products[g])


@kernel
def _take_turns(matrix: Sparse, turns: int, operands: Floats) -> None:
    """Each of the two operands in turn becomes the matrix times the other."""
    for turn in range(turns):
        _product(matrix, operands[turn % 2], operands[1 - turn % 2])


@kernel
def _sum_squares(matrix: Sparse, operands: Floats, squares: Floats) -> None:
    for g in range(len(operands)):
        total = broadcast(0.0)
        for row in range(len(matrix.first) - 1):
            entry = row_times(matrix, row, operands[g])
            total = total + entry * entry
        store(squares, g, total)


@inlined
def _product(matrix: Sparse, operand: Floats, out: Floats) -> None:
    for row in range(len(matrix.first) - 1):
        store(out, row, row_times(matrix, row, operand))


@inlined
def row_times(matrix: Sparse, row: int, operand: Floats) -> Vector:
    """matrix[row] @ operand"""
    k, stop = matrix.first[row], matrix.first[row + 1]
    a = b = c = d = broadcast(0.0)  # four sums, so that none waits for the one before
    while k + 4 <= stop:
        a, b = a + _term(matrix, k, operand), b + _term(matrix, k + 1, operand)
        c, d = c + _term(matrix, k + 2, operand), d + _term(matrix, k + 3, operand)
        k += 4
    for rest in range(k, stop):
        a = a + _term(matrix, rest, operand)
    return (a + b) + (c + d)


@inlined
def _term(matrix: Sparse, k: int, operand: Floats) -> Vector:
    return matrix.entries[np.uint64(k)] * load(operand, matrix.columns[np.uint64(k)])


@inlined
def add_outer(matrix: Sparse, row: int, factor: Vector, target: Floats) -> None:
    """target += outer(matrix[row], factor)"""
    for k in range(matrix.first[row], matrix.first[row + 1]):
        store(target, matrix.columns[k], load(target, matrix.columns[k]) + matrix.entries[k] * factor)
