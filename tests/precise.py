"""Linear algebra in 120 digits, on numpy arrays of `Decimal`, which is ten times faster than mpmath."""

import decimal
from contextlib import contextmanager

import numpy as np


@contextmanager
def many_digits():
    """Also a decorator. Outside it, arithmetic is rounded to 28 digits."""
    with decimal.localcontext(prec=120, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX):
        yield


def precise(numbers):
    """The same numbers, to the last bit."""
    return np.frompyfunc(decimal.Decimal, 1, 1)(np.asarray(numbers).astype(object))


@many_digits()
def solved(matrix, right):
    """By elimination with partial pivoting."""
    rows, n = precise(np.column_stack([matrix, right])), len(matrix)
    for k in range(n):
        pivot = k + np.abs(rows[k:, k]).argmax()
        rows[[k, pivot]] = rows[[pivot, k]]
        row = rows[k, k:] / rows[k, k]
        rows[:, k:] -= np.outer(rows[:, k], row)
        rows[k, k:] = row
    return rows[:, n:].reshape(np.shape(right))


class Powers:
    """Of a square matrix. Its squares are kept."""

    def __init__(self, matrix):
        self.squares = [matrix]

    @many_digits()
    def applied(self, count, vector):
        bit, count = 0, int(count)
        while count > len(vector):  # a square costs as much as this many products with a vector
            square = self.squares[bit]
            vector = square @ vector if count % 2 else vector
            bit, count = bit + 1, count // 2
            if bit == len(self.squares):
                self.squares.append(square @ square)
        for _ in range(count):
            vector = self.squares[bit] @ vector
        return vector
