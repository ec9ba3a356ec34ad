"""Symmetric matrices as their lower triangles, row by row, and the linear maps between them."""

import numpy as np

from algorithms.arrays import Floats


def symmetric(triangles: Floats) -> Floats:
    """The matrices whose triangles lie along the last axis."""
    side = int((2 * triangles.shape[-1]) ** 0.5)
    row, column = np.tril_indices(side)
    matrices = np.empty((*triangles.shape[:-1], side, side))
    matrices[..., row, column] = matrices[..., column, row] = triangles
    return matrices


def product_map(A: Floats, B: Floats) -> Floats:
    """The matrix of Q ↦ Σ_k A_k Q B_kᵀ, where k is the third axis from the end. Leading axes broadcast."""
    row, column = np.tril_indices(A.shape[-2])
    on_full = np.moveaxis(A[..., row, :], -3, -1) @ np.moveaxis(B[..., column, :], -3, -2)
    on_full = on_full.reshape(*on_full.shape[:-2], -1)
    side = A.shape[-1]
    k, m = np.tril_indices(side)
    return on_full.take(k * side + m, axis=-1) + on_full.take(m * side + k, axis=-1) * (k != m)


def mirrored_map(A: Floats, B: Floats) -> Floats:
    """The matrix of Q ↦ Σ_k A_k Q B_kᵀ + B_k Q A_kᵀ."""
    A, B = np.broadcast_arrays(A, B)
    return product_map(np.concatenate([A, B], axis=-3), np.concatenate([B, A], axis=-3))
