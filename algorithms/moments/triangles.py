"""Symmetric matrices as their lower triangles, row by row, and the linear maps between them."""

from functools import cache

import numpy as np

from algorithms.base.arrays import Floats, Ints


@cache
def lower(side: int) -> tuple[Ints, Ints]:
    """The row and the column of each entry of a triangle."""
    row, column = np.tril_indices(side)
    return row, column


@cache
def _places(side: int) -> Ints:
    row, column = lower(side)
    places = np.empty((side, side), dtype=np.int64)
    places[row, column] = places[column, row] = np.arange(len(row))
    return places


@cache
def _entries(side: int) -> Ints:
    return np.flatnonzero(np.tri(side))


def packed(matrices: Floats) -> Floats:
    return matrices.reshape(*matrices.shape[:-2], -1).take(_entries(matrices.shape[-1]), axis=-1)


def symmetric(triangles: Floats) -> Floats:
    """The matrices whose triangles lie along the last axis."""
    return triangles.take(_places(int((2 * triangles.shape[-1]) ** 0.5)), axis=-1)


def folded(squares: Floats) -> Floats:
    """From [pair, i, j, k, l] to the map of a symmetric [k, l] to half its [i, j], with both as triangles."""
    rows = squares[:, *lower(squares.shape[1])]
    return packed(rows + rows.mT) / (2 + 2 * packed(np.eye(squares.shape[-1])))


def mean_of(first_moments: Floats) -> Floats:
    """Of x, from any multiple of E[e] for e = (x, 1)."""
    return (first_moments[:-1] / first_moments[-1]).astype(float)


def mean_and_covariance(triangle: Floats) -> tuple[Floats, Floats]:
    """Of x, from any multiple of E[e eᵀ] for e = (x, 1)."""
    Q = symmetric(triangle / triangle[-1])
    return Q[-1, :-1], Q[:-1, :-1] - np.outer(Q[-1, :-1], Q[-1, :-1])


def product_map(A: Floats, B: Floats) -> Floats:
    """The matrix of Q ↦ Σ_k A_k Q B_kᵀ, where k is the third axis from the end. Leading axes broadcast."""
    row, column = lower(A.shape[-2])
    on_full = A[..., row, :].swapaxes(-3, -2).mT @ B[..., column, :].swapaxes(-3, -2)
    on_full = on_full.reshape(*on_full.shape[:-2], -1)
    side = A.shape[-1]
    k, m = lower(side)
    return on_full.take(k * side + m, axis=-1) + on_full.take(m * side + k, axis=-1) * (k != m)


def mirrored_map(A: Floats, B: Floats) -> Floats:
    """The matrix of Q ↦ Σ_k A_k Q B_kᵀ + B_k Q A_kᵀ."""
    A, B = np.broadcast_arrays(A, B)
    return product_map(np.concatenate([A, B], axis=-3), np.concatenate([B, A], axis=-3))
