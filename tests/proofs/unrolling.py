"""Plain numpy for what the summaries unroll, and the bridge from named numbers to the library's symbols."""

from itertools import count
from types import SimpleNamespace

import numpy as np

from bounds.core.values import Values


class Numbers(SimpleNamespace):
    """Values under the names of a paper's constants. Setting derived constants directly frees each term."""

    def but(self, **changes):
        return type(self)(**vars(self) | changes)

    def values(self, edition="sharp"):
        symbols = {constant.name: constant for constant in self.sheet}
        return Values(edition, {symbols[name]: number for name, number in vars(self).items()})

    def tau(self, level):
        return next(lag for lag in count() if self.m * self.rho**lag <= level)


def terms_of(claim, values):
    values = claim.read_at(values)
    return {name: float(values[term]) for name, term in claim.terms.items()}


def windows(moves, lag):
    """moves[i − lag] + … + moves[i − 1] for each i, cut short at the start."""
    totals = np.concatenate([[0], np.cumsum(moves)])
    steps = np.arange(len(moves))
    return totals[steps] - totals[np.maximum(steps - lag, 0)]


def unroll(rates, forcing, start=0.0):
    """The path of x ← (1 − rate)·x + forcing, the start included."""
    path = [start]
    for rate, force in np.broadcast(rates, forcing):
        path.append((1 - rate) * path[-1] + force)
    return np.array(path)


def fixed_point(step, rounds=500):
    x = 1.0
    for _ in range(rounds):
        x = step(x)
    return x


def assert_above(bound, unrolled, name=""):
    assert unrolled <= bound * (1 + 1e-9), name


def assert_just_above(bounds, unrolled, slack):
    """Each term bounds what it unrolls, and by so little that a factor mistyped either way shows."""
    assert bounds.keys() == unrolled.keys()
    for name, bound in bounds.items():
        assert_above(bound, unrolled[name], name)
        assert bound <= slack * unrolled[name], name
