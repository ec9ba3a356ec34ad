"""Reading a `LinearSystem` off an update, so that the update is written only once.

The update is run on symbolic iterates, features and reward, and on the problem's own ratios. The result is a
polynomial that holds for every iterate, so an update is linear by construction if each of its terms has a
place in the system, and is refused if one has not. That argument needs the update to be a function of its
arguments, which treats numbers as it treats symbols, so one that is seen to be otherwise is refused too.
"""

import inspect
import pickle
import random
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.linalg import dot, unit
from algorithms.updates.symbolic import BATCH, FEATURES, UNIT, Monomial, Symbolic, refuse

SIDES, ITERATES = ("phi", "gamma_next_phi"), ("theta", "w")
# These are always tried, so that an algorithm has one form on every problem, on-policy ones included.
USUAL_RATIOS = (1.0, 0.0, 0.5, 2.0, 8.0)


class Transition(NamedTuple):
    """What an update sees, in your own units. The last axis holds the features, or a single number."""

    phi: Floats
    gamma_next_phi: Floats  # γφ′, which is 0 where the episode ends
    reward: Floats
    ratio: Floats  # the target's probability of the action, over the behaviour's

    def td_error(self, theta: Floats) -> Floats:
        """δ = r + γφ′ᵀθ − φᵀθ."""
        return self.reward + dot(self.gamma_next_phi - self.phi, theta)

    def estimate(self, weights: Floats) -> Floats:
        """φᵀw, for any weights w."""
        return dot(self.phi, weights)


Rule = Callable[[Transition, Floats, Floats], tuple[Floats, Floats]]


class Form(NamedTuple):
    """The fields of a `LinearSystem` that the update decides. `decay` is in the user's units."""

    readings: Floats
    gains: Floats
    weights: Floats
    decay: Floats


def form_of(rule: Rule, blocks: int, ratio: Floats, dimension: int) -> Form:
    """`ratio` has one entry for each transition. An update of no such form raises `TypeError`."""
    distinct, which = np.unique(ratio, return_inverse=True)
    found = _coefficients(rule, blocks, np.append(USUAL_RATIOS, distinct), dimension)
    own = found[len(USUAL_RATIOS) :]
    if not np.isfinite(own).all():
        refuse("is not finite at one of the problem's ratios")
    if not np.allclose(_coefficients(rule, blocks, distinct[::-1], dimension)[::-1], own, 1e-13, 0):
        refuse(
            "answers differently when it is asked again, so it is random, keeps state or mixes transitions"
        )
    _require_same_on_numbers(rule, own, distinct, dimension)
    if np.ptp(own[..., -blocks:], axis=0).any():
        refuse("lets an iterate decay at a rate that depends on the ratio")
    moves = np.nan_to_num(found[..., :-blocks], posinf=0, neginf=0)
    if not moves.any():
        refuse("moves no iterate along φ or γφ′")

    patterns, weights = _row_basis(moves.reshape(len(moves), -1).T)
    # Reversed, so that a reading of the reward has it with the factor 1.
    gains, readings = _row_basis(patterns.T.reshape(-1, 2 * blocks + 1)[:, ::-1])
    return Form(
        readings=readings[:, ::-1].copy(),
        gains=gains.reshape(len(weights), blocks, 2, len(readings)),
        weights=weights.T[len(USUAL_RATIOS) + which],
        decay=own[0, :, -blocks:],
    )


def _coefficients(rule: Rule, blocks: int, ratios: Floats, dimension: int) -> Floats:
    """[ratio, block, term]. The terms are each side times each input of a reading, and then the iterates."""
    sizes = len(ratios), dimension
    vectors: list[Any] = [
        # Where there is no second block, w stays zero.
        Symbolic([(Monomial(((), (name,))), 1)] * (name not in ITERATES[blocks:]), BATCH + FEATURES, sizes)
        for name in (*SIDES, *ITERATES)
    ]
    reward: Any = Symbolic([(Monomial(((), ()), ("r",)), 1)], BATCH + UNIT, sizes)
    directions = rule(Transition(vectors[0], vectors[1], reward, ratios[:, None].copy()), *vectors[2:])

    inputs = [*(f"{side}·{iterate}" for iterate, side in product(ITERATES[:blocks], SIDES)), "r"]
    places = [Monomial(((), (side,)), (each,)) for side, each in product(SIDES, inputs)]
    places += [Monomial(((), (iterate,))) for iterate in ITERATES[:blocks]]
    found = np.zeros((len(ratios), blocks, len(places)))
    for block, direction in enumerate(directions[:blocks]):
        for monomial, coefficient in (Symbolic([], BATCH + FEATURES, sizes) + direction).terms.items():
            if monomial in places:
                found[:, block, places.index(monomial)] = coefficient
            elif coefficient.any():
                refuse(f"has a term in {' × '.join([*monomial.numbers, *sum(monomial.vectors, ())]) or 1}")
    return found


def _require_same_on_numbers(rule: Rule, found: Floats, ratios: Floats, dimension: int) -> None:
    """Code can tell symbols from numbers, by their type or by catching a refusal."""
    blocks, draw = found.shape[1], np.random.default_rng(0).normal
    for size, ratio, coefficients in zip(10.0 ** np.arange(-12, 13, 3), cycle(ratios), cycle(found)):
        sides, iterates, reward = (
            draw(size=(2, dimension)),
            size * draw(size=(2, dimension)),
            size * draw(size=1),
        )
        iterates[blocks:] = 0
        inputs = [*(iterates[:blocks] @ sides.T).ravel(), *reward]
        terms = np.array([*(side * each for side, each in product(sides, inputs)), *iterates[:blocks]])
        x = Transition(sides[0], sides[1], reward, np.array([ratio]))
        try:
            directions = rule(x, *iterates)
        except (IndexError, ValueError):  # it is written for batches alone
            directions = rule(Transition(*(each[None] for each in x)), *iterates[:, None])
        room = 1e-9 * (np.abs(coefficients) @ np.abs(terms) + size).max()
        for direction, expected in zip(directions, coefficients @ terms, strict=False):
            if not np.abs(direction - expected).max() <= room:
                refuse("gives numbers another answer than it gives symbols")


def snapshot(values: dict[str, Any]) -> dict[str, bytes]:
    """The state of the global generators, of these values, and of all that the functions among them name."""
    state = {"the state of a generator": pickle.dumps((random.getstate(), np.random.get_state()))}  # noqa: NPY002
    waiting, seen = list(values.items()), set()
    while waiting:
        name, value = waiting.pop()
        if not inspect.isfunction(value):
            with suppress(pickle.PicklingError, TypeError, AttributeError):  # such as a module
                state[f"`{name}`"] = pickle.dumps(value)
        elif value not in seen and not str(value.__module__).startswith(("algorithms.", "numpy", "scipy")):
            seen.add(value)
            named = inspect.getclosurevars(value)
            waiting += [*named.globals.items(), *named.nonlocals.items(), (name, value.__defaults__)]
    return state


def _row_basis(matrix: Floats) -> tuple[Floats, Floats]:
    """Coefficients and a basis whose product is the matrix. The basis is rows of it, scaled to begin with 1.

    Rows with many zeros are preferred, and a coefficient that is whole but for rounding is made whole.
    """
    sizes = np.abs(matrix).max(axis=0, initial=0)
    scaled, chosen = matrix / np.where(sizes > 0, sizes, 1), list[int]()
    for row in np.argsort(np.count_nonzero(matrix, axis=1), kind="stable"):
        if np.linalg.matrix_rank(unit(scaled[[*chosen, row]]), rtol=1e-12) > len(chosen):
            chosen.append(row)
    leading = np.array([matrix[row][matrix[row] != 0][0] for row in chosen])[:, None]
    coefficients = np.linalg.lstsq((scaled[chosen] / leading).T, scaled.T)[0].T
    rounding = 1e-14 * np.abs(coefficients).max(axis=1, keepdims=True, initial=0)
    is_whole = np.abs(coefficients - coefficients.round()) < rounding
    return np.where(is_whole, coefficients.round(), coefficients) + 0, matrix[chosen] / leading + 0
