"""Inner products, norms and projections, and the one thread that BLAS is given."""

from contextlib import ContextDecorator
from threading import Lock
from typing import Any

import numpy as np
from scipy import linalg, sparse
from threadpoolctl import ThreadpoolController

from algorithms.base.arrays import Floats
from algorithms.base.threads import shared

LONG_VECTOR = 32  # from this length, a product is summed faster without being stored
LARGE_PRODUCT = 10**8  # multiplications


class _OneThread(ContextDecorator):
    """Holds BLAS to one thread, as a decorator or in a `with`, and then gives the user's setting back.

    numpy and scipy each carry an OpenBLAS, whose idle threads spin against the other's work. Threads also
    make the last digits depend on the number of cores. The setting is the whole process's, so of the calls
    that overlap, the first makes it and the last undoes it.
    """

    def __init__(self) -> None:
        self._libraries, self._lock, self._calls = ThreadpoolController(), Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._limit.restore_original_limits()


one_thread = _OneThread()


def product(left: Floats, right: Floats) -> Floats:
    """left @ right. A large one is cut into the same blocks on every machine, for the cores to share."""
    if left.size * right.shape[1] < LARGE_PRODUCT:
        return left @ right
    result, height = np.empty((len(left), right.shape[1]), np.result_type(left, right)), -(-len(left) // 4)
    blocks = [slice(first, first + height) for first in range(0, len(left), height)]
    shared(lambda rows: np.matmul(left[rows], right, out=result[rows]), blocks)
    return result


def spectral_norm(matrix: Floats) -> float:
    """The largest singular value, from one eigenvalue: several times faster than the whole SVD."""
    size = float(np.abs(matrix).max())
    if size == 0:
        return 0.0
    scaled = matrix / size
    return size * largest_eigenvalue(scaled.T @ scaled) ** 0.5


def largest_eigenvalue(symmetric: Floats) -> float:
    return float(linalg.eigvalsh(symmetric, driver="ev")[-1])


def for_products(matrix: Floats) -> Floats | sparse.csr_array:
    """The matrix in the form that multiplies fastest: sparse if it is large and nearly all zeros."""
    nearly_empty = 100 * np.count_nonzero(matrix) < matrix.size
    return sparse.csr_array(matrix) if nearly_empty else matrix


def fewest_rows(matrix: Floats) -> Floats:
    """A matrix that gives every vector the same length, with a triangle's entries if those are fewer."""
    columns = matrix.shape[1]
    if len(matrix) <= columns or 2 * np.count_nonzero(matrix) <= columns**2:
        return matrix
    return linalg.qr(matrix, mode="r")[0][:columns]


def project(vectors: Floats, radius: float) -> Floats:
    """The nearest point of the ball about zero, along the last axis."""
    return vectors / np.maximum(1, np.linalg.norm(vectors, axis=-1, keepdims=True) / radius)


def dot(left: Floats, right: Floats) -> Floats:
    """Inner products along the last axis, which stays so that the result scales vectors."""
    if np.shape(left)[-1] < LONG_VECTOR:
        return np.sum(left * right, axis=-1, keepdims=True)
    return np.einsum("...i,...i->...", left, right)[..., None]


def length(vectors: Floats) -> Floats:
    """Norms along the last axis, which stays. Squares that leave float64 do no harm."""
    with np.errstate(over="ignore"):
        norms = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    if (extreme := (norms < 1e-140) | (norms > 1e140)).any():
        norms = np.array(norms)
        extreme = extreme & vectors.any(axis=-1)  # zero is common, and hypot is slow
        norms[extreme] = np.hypot.reduce(vectors[extreme], axis=-1, initial=0)
    return norms[..., None]


def unit(vectors: Floats) -> Floats:
    """Zero stays zero."""
    size = length(vectors)
    return vectors / np.where(size > 0, size, 1)


LARGE = 100  # rows; below this nothing is saved
SPARSE = 0.03  # the share of entries up to which a sparse product is faster


class Factor:
    """`vectors @ Factor(matrix)` is `vectors @ matrix`. Leading axes broadcast."""

    __array_ufunc__ = None  # so that numpy leaves the product to this class

    def __init__(self, matrix: Floats) -> None:
        self._matrix = matrix
        is_sparse = len(matrix) >= LARGE and np.count_nonzero(matrix) < SPARSE * matrix.size
        self._transposed = sparse.csr_array(matrix.T) if is_sparse else None

    def __rmatmul__(self, vectors: Any) -> Floats:
        if self._transposed is not None:
            images = self._transposed @ np.reshape(vectors, (-1, len(self._matrix))).T
            return np.ascontiguousarray(images.T).reshape(*vectors.shape[:-1], len(images))
        if not np.iscomplexobj(vectors) or len(self._matrix) < LARGE:
            return vectors @ self._matrix
        # numpy would copy the matrix as a complex one, and then do twice the work.
        return vectors.real @ self._matrix + 1j * (vectors.imag @ self._matrix)


def farthest_point(matrix: Floats, offset: Floats, radius: float) -> Floats:
    """The x in the ball at which ‖matrix·x + offset‖ is largest. Leading axes broadcast.

    In the basis of singular vectors x_i = s_i·offset_i / (shift + s_1² − s_i²), for the shift ≥ 0 that
    puts x on the sphere. If even shift = 0 leaves x short, the first direction takes up the rest.
    """
    size = np.abs(matrix).max(axis=(-2, -1), keepdims=True)
    size = np.where(size > 0, size, 1)
    matrix = matrix / size
    squares, axes = (each[..., ::-1] for each in np.linalg.eigh(matrix.mT @ matrix))
    pull, gap = (offset[..., None, :] / size @ matrix @ axes)[..., 0, :], squares[..., :1] - squares
    x = np.zeros_like(pull)
    if radius > 0:
        high = np.where(pull.any(axis=-1), np.abs(pull).sum(axis=-1) / radius, 1)[..., None]
        low = high * 1e-30
        for _ in range(64):
            shift = np.sqrt(low) * np.sqrt(high)
            outside = np.linalg.norm(pull / (shift + gap), axis=-1, keepdims=True) > radius
            low, high = np.where(outside, shift, low), np.where(outside, high, shift)
        x = pull / (high + gap)
    x[..., :1] = np.copysign(np.sqrt(np.maximum(radius**2 - dot(x[..., 1:], x[..., 1:]), 0)), x[..., :1])
    return (axes @ x[..., None])[..., 0]
