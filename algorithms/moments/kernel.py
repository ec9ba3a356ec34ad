"""The compiled step of the moments Q(s) = E[e eᵀ; s_t = s], where e = (θ − Eθ, w − Ew, 1).

With the scalars a = p·(TD error), b = φᵀw and c = p·b, a transition adds to e

    a·(αφ, βφ, 0) + b·(0, −βφ, 0) + c·(−αγφ′, 0, 0).

So a link changes Q by a few outer products, and only in the rows and columns where φ or φ′ is not zero.
The links fill in rows alone, of a matrix R with Q = R + Rᵀ. The moments are taken about the mean, which
moves at every step, so a variance keeps its digits however small it is beside the bias.
"""

import numpy as np
from numba import njit

from algorithms.arrays import Floats, Ints
from algorithms.moments.links import Links

# Sums may be reordered, so that they vectorise. Overflow must still show as inf or NaN.
FASTMATH = {"reassoc", "contract"}
compiled = njit(cache=True, fastmath=FASTMATH, error_model="numpy")
inlined = njit(inline="always")


@compiled
def advance(
    links: Links, first: Ints, used: Ints, Q: Floats, mean: Floats, alphas: Floats, betas: Floats
) -> None:
    """Take one step of Q and of the mean of (θ − θ*, w) for each pair of stepsizes, in place.

    State s has its features that are not zero at used[first[s] : first[s + 1]].
    """
    source, sink, weights, phi, gamma, start = links
    n_states, size, _ = Q.shape
    d, one = size // 2, size - 1
    R = np.empty((n_states + 1, size, size))
    flat_Q, flat_R = Q.reshape(n_states, -1), R.reshape(n_states + 1, -1)
    # Row k of `with_e` is E[x e; s] for the k-th of φᵀ(θ − θ*), φᵀw and the TD error's change from θ*.
    with_e, rows = np.empty((3, size)), np.empty((3, size))
    VALUE, B, CHANGE = 0, 1, 2

    for t in range(len(alphas)):
        alpha, beta = alphas[t], betas[t]
        R[:] = 0.0
        s = -1
        mean_value = bb = 0.0
        for link in range(len(source)):
            if source[link] != s:
                s = source[link]
                mean_value = _project(with_e, VALUE, Q, mean, phi, first, used, s, s, 0)
                bb = _project(with_e, B, Q, mean, phi, first, used, s, s, d) * with_e[B, one]
                bb += _dot(with_e, B, phi, first, used, s, d)
            to = sink[link]
            mean_change = gamma * _project(with_e, CHANGE, Q, mean, phi, first, used, s, to, 0) - mean_value
            for j in range(size):
                with_e[CHANGE, j] = gamma * with_e[CHANGE, j] - with_e[VALUE, j]
            squared, crossed = mean_change * with_e[CHANGE, one], mean_change * with_e[B, one]
            squared += gamma * _dot(with_e, CHANGE, phi, first, used, to, 0)
            squared -= _dot(with_e, CHANGE, phi, first, used, s, 0)
            crossed += gamma * _dot(with_e, B, phi, first, used, to, 0)
            crossed -= _dot(with_e, B, phi, first, used, s, 0)

            chance, p, pd = weights[link, 0, 0], weights[link, 0, 1], weights[link, 0, 2]
            pp, ppd, ppdd = weights[link, 1, 1], weights[link, 1, 2], weights[link, 2, 2]
            aa = pp * squared + 2 * ppd * with_e[CHANGE, one] + ppdd * Q[s, one, one]
            ab = p * crossed + pd * with_e[B, one]
            ac = pp * crossed + ppd * with_e[B, one]

            # What multiplies a's, b's and c's direction: the scalar's moment with e, then with the step.
            for j in range(size):
                rows[0, j] = p * with_e[CHANGE, j] + pd * Q[s, one, j]
                rows[1, j] = chance * with_e[B, j]
                rows[2, j] = p * with_e[B, j]
            for k in range(first[s], first[s + 1]):
                i = used[k]
                rows[0, i] += alpha * phi[s, i] * aa / 2
                rows[0, d + i] += beta * phi[s, i] * (aa / 2 - ab)
                rows[1, d + i] -= beta * phi[s, i] * chance * bb / 2
            for k in range(first[to], first[to + 1]):
                i = used[k]
                correction = alpha * gamma * phi[to, i]
                rows[0, i] -= correction * ac
                rows[1, i] -= correction * p * bb
                rows[2, i] -= correction * pp * bb / 2

            for j in range(size * size):
                flat_R[to, j] += chance / 2 * flat_Q[s, j]
            for k in range(first[s], first[s + 1]):
                i = used[k]
                slow, fast = alpha * phi[s, i], beta * phi[s, i]
                for j in range(size):
                    R[to, i, j] += slow * rows[0, j]
                    R[to, d + i, j] += fast * (rows[0, j] - rows[1, j])
            for k in range(first[to], first[to + 1]):
                i = used[k]
                correction = alpha * gamma * phi[to, i]
                for j in range(size):
                    R[to, i, j] -= correction * rows[2, j]

        for s in range(n_states):
            if start[s] > 0:
                for j in range(size * size):
                    flat_R[s, j] += start[s] * flat_R[n_states, j]
        _recentre(R, Q, mean)


@inlined
def _project(
    out: Floats,
    row: int,
    Q: Floats,
    mean: Floats,
    phi: Floats,
    first: Ints,
    used: Ints,
    s: int,
    of: int,
    at: int,
) -> float:
    """Let x be state `of`'s features times the weights from index `at`. Store E[x e; s], and return Ex."""
    size = Q.shape[1]
    centre = 0.0
    for k in range(first[of], first[of + 1]):
        centre += phi[of, used[k]] * mean[at + used[k]]
    for j in range(size):
        out[row, j] = centre * Q[s, size - 1, j]
    for k in range(first[of], first[of + 1]):
        i = used[k]
        for j in range(size):
            out[row, j] += phi[of, i] * Q[s, at + i, j]
    return centre


@inlined
def _dot(vectors: Floats, row: int, phi: Floats, first: Ints, used: Ints, of: int, at: int) -> float:
    total = 0.0
    for k in range(first[of], first[of + 1]):
        total += phi[of, used[k]] * vectors[row, at + used[k]]
    return total


@compiled
def _recentre(R: Floats, Q: Floats, mean: Floats) -> None:
    """Move `mean` to the new mean, and set Q to R + Rᵀ taken about it."""
    n_states, size, _ = Q.shape
    one = size - 1
    shift, lever = np.zeros(size), np.empty(size)
    for s in range(n_states):
        for i in range(one):
            shift[i] += R[s, i, one] + R[s, one, i]
    mean += shift[:one]
    for s in range(n_states):
        for j in range(size):
            lever[j] = R[s, j, one] + R[s, one, j] - R[s, one, one] * shift[j]
        for i in range(size):
            for j in range(i + 1):
                Q[s, i, j] = Q[s, j, i] = R[s, i, j] + R[s, j, i] - shift[i] * lever[j] - shift[j] * lever[i]
