"""From the user's features to the ones the theorems cover: independent, and no longer than 1.

Dependent features are rewritten in an orthonormal basis of their span, and all are divided by one factor c.
Neither changes the values that the algorithm computes, if the stepsizes are multiplied by c².

Features that are only nearly dependent are independent, and are treated so. The exception is a direction that
the features' own digits do not resolve. It is dropped, which changes the problem, and a caveat then says so.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.limits import MAX_FEATURE_ENTRIES, MAX_FEATURES, MAX_MAGNITUDE, require_at_most
from algorithms.base.linalg import for_products, spectral_norm

NOISE = 1e-14  # a singular value or a feature this small beside the largest is the rounding of float64
UNRESOLVED, FAINT, WEAK = 1e-12, 1e-7, 1e-4  # singular values, as shares of the largest; see `_least_kept`
QUICK_COLUMNS = 400  # the rank of this many is found within a second
SMALLEST_WEIGHT = 1e-200  # a row that is rarer than this takes C⁻¹ out of float64


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The map between the user's weights and the model's. `basis` has orthonormal columns.

    `given` holds the user's own rows of features, where the model's are not the same numbers.
    """

    basis: Floats | sparse.csr_array
    scale: float
    changes: tuple[str, ...] = ()
    given: Floats | None = None
    caveat: str = ""  # where results are not those of the problem as it was given, the words that say so

    def to_model(self, weights: Floats | None, key: str) -> Floats:
        n_given, n_used = self.basis.shape
        if weights is None:
            return np.zeros(n_used)
        if weights.shape != (n_given,):
            raise InputError(f"{key} has {weights.size} entries, but there are {n_given} features.")
        return self.scale * (self.basis.T @ weights)

    def to_user(self, weights: Floats) -> Floats:
        """Of all the user's weights that give the same values, the shortest."""
        return self.basis @ weights / self.scale


def prepare_features(features: str | Floats, used: Bools) -> tuple[Floats, Coordinates]:
    """One row of model features for each set entry of `used`, which is [s] or [s, a]."""
    if isinstance(features, str):
        if features == "tabular":
            require_at_most(int(used.sum()), MAX_FEATURES, "tabular features")
            return np.eye(used.sum()), Coordinates(_selection(used.ravel()), 1.0)
        features = random_features(features, used.shape)
    rows, changes = features[used], []

    longest = float(np.linalg.norm(rows, axis=1).max())
    if longest < 1 / MAX_MAGNITUDE:
        raise InputError("features are zero, or all but, in every state that the behaviour reaches.")
    scale = longest if longest > 1 + 1e-12 else 1.0
    if scale > 1:
        changes.append(
            f"Features are divided by {scale:.10g}, so that none is longer than 1. Stepsizes, radii, θ and "
            "errors stay in your coordinates; the other constants belong to the scaled problem."
        )

    (basis, dropped), caveat = _row_space(rows, longest), ""
    if (rank := basis.shape[1]) < rows.shape[1]:
        how = f"dependent, and are reduced to the {rank} directions that they span"
        if dropped:
            how = f"only nearly dependent, so results are for a changed problem with {rank} directions"
            caveat = (
                f"This is about a changed problem: directions of relative size {dropped:.1g} or less were "
                "dropped from the features, which as given may have a far longer θ* and a lower least MSVE."
            )
        changes.append(
            f"The {rows.shape[1]} features are {how}. Radii apply within that span, and the error is the "
            "distance to the set of solutions."
        )
    return rows @ basis / scale, Coordinates(basis, scale, tuple(changes), rows if changes else None, caveat)


def least_dimension(features: str | Floats, states: Ints) -> int:
    """Quickly, how many independent features these states have at the least."""
    if isinstance(features, str):
        return len(states) if features == "tabular" else min(len(states), _dimension_and_seed(features)[0])
    rows = features[states].reshape(len(states), -1)[:, :QUICK_COLUMNS]
    return _row_space(rows, float(np.linalg.norm(rows, axis=1).max()))[0].shape[1]


def spans_all_directions(rows: Floats, weights: Floats) -> bool:
    """Whether E[φφᵀ] is nonsingular. The rank is the rows' own, whatever the sizes of their weights."""
    seen = weights > SMALLEST_WEIGHT
    longest = float(np.linalg.norm(rows, axis=1).max())
    return bool(seen.all()) or _row_space(rows[seen], longest)[0].shape[1] == rows.shape[1]


class Regression:
    """Least squares on features under a law, without ever inverting E[φφᵀ].

    Householder QR with the heavy rows first and pivoted columns is accurate row by row, so a state with
    probability 1e-17 keeps its digits (Cox and Higham, 1998).
    """

    def __init__(self, rows: Floats, weights: Floats) -> None:
        self.covariance: Floats
        self.whitening: Floats  # whitening · whiteningᵀ = E[φφᵀ]⁻¹
        self.solver: Floats  # solver · y = E[φφᵀ]⁻¹ E[φy]
        if _is_aggregation(rows):
            variances = weights @ rows**2
            self.covariance, self.whitening = np.diag(variances), np.diag(variances**-0.5)
            self.solver = rows.T * weights / variances[:, None]
            self.smallest_eigenvalue = float(variances.min())
            return
        roots = np.sqrt(weights)
        weighted = roots[:, None] * rows
        order = np.argsort(-np.abs(weighted).max(axis=1), kind="stable")
        q, r, columns = linalg.qr(weighted[order], mode="economic", pivoting=True)
        self.covariance = weighted.T @ weighted
        self.whitening = linalg.solve_triangular(r, np.eye(len(r)))[np.argsort(columns)]
        self.solver = self.whitening @ (q[np.argsort(order)].T * roots)
        self.smallest_eigenvalue = spectral_norm(self.whitening) ** -2


class Orthonormal:
    """Coordinates in which the features' columns are orthonormal, so that their units play no part.

    `into` and `out_of` are the matrices that take weights there and back.
    """

    def __init__(self, rows: Floats) -> None:
        lengths = np.linalg.norm(rows, axis=0)
        if _is_aggregation(rows):
            into, out_of = np.diag(lengths), np.diag(1 / lengths)
        else:
            into = linalg.qr(rows, mode="r")[0][: rows.shape[1]]
            out_of = linalg.solve_triangular(into, np.eye(len(into)))
        self.into, self.out_of = for_products(into), for_products(out_of)
        # Near dependence magnifies rounding by about this factor.
        self.conditioning = float(np.abs(lengths[:, None] * out_of).max())


def _is_aggregation(rows: Floats) -> bool:
    """Whether no row has two features on, as with tabular ones. The columns are then orthogonal."""
    return bool((np.count_nonzero(rows, axis=1) <= 1).all())


def _row_space(rows: Floats, longest: float) -> tuple[Floats | sparse.csr_array, float]:
    """An orthonormal basis, made of the user's own axes where dropping zero columns is enough.

    With it comes the relative size of what it leaves out, which is 0 if the features are truly dependent.
    """
    sizes = np.abs(rows).max(axis=0)
    nonzero = sizes > NOISE * longest
    basis, dropped = _selection(nonzero), float(sizes[~nonzero].max(initial=0) / longest)
    if _is_aggregation(rows := rows[:, nonzero]):
        return basis, dropped
    # Columns are brought to one size first, so that a feature in small units is not taken for noise.
    _, singular, right = np.linalg.svd(rows / sizes[nonzero], full_matrices=False)
    singular /= singular[0]
    rank = np.count_nonzero(singular > _least_kept(rows, singular))
    if rank < nonzero.sum():
        basis = basis @ np.linalg.qr((right[:rank] * sizes[nonzero]).T)[0]
    return basis, max(dropped, float(singular[rank:].max(initial=0, where=singular[rank:] > NOISE)))


def _least_kept(rows: Floats, singular: Floats) -> float:
    """A faint direction counts, unless the rounding of the features as they were saved or typed explains it.

    Nor does it count where the singular values fade by degrees, as smooth radial features' do. No stepsize
    could learn so many faint directions, and they would make θ* meaningless.
    """
    if not ((singular > UNRESOLVED) & (singular <= FAINT)).any():
        return UNRESOLVED
    if ((singular > FAINT) & (singular < WEAK)).any() or (rows.astype(np.float32) == rows).all():
        return FAINT
    decimals = next((count for count in range(16) if (rows.round(count) == rows).all()), math.inf)
    return float(np.clip(10.0**-decimals / 2 / np.abs(rows).max(axis=0).min(), UNRESOLVED, FAINT))


def _selection(chosen: Bools) -> sparse.csr_array:
    return sparse.eye_array(len(chosen), format="csr")[:, np.flatnonzero(chosen)]


def _dimension_and_seed(word: str) -> list[int]:
    return [int(number) for number in word.removeprefix("random:").split(",")]


def random_features(word: str, shape: tuple[int, ...]) -> Floats:
    """Gaussian features of unit length, from "random:D,SEED"."""
    dimension, seed = _dimension_and_seed(word)
    require_at_most(int(np.prod(shape)) * dimension, MAX_FEATURE_ENTRIES, "feature entries")
    # RandomState's streams are frozen, so a saved problem means the same under every numpy.
    rows = np.random.RandomState([seed, len(shape)]).standard_normal((*shape, dimension))
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)
