"""Comparisons and small problems that these tests share."""

from dataclasses import fields, replace

import numpy as np

from algorithms.mdp.chain import Chain
from algorithms.mdp.policies import behaviour_policy
from algorithms.sources import from_arrays, load, save
from algorithms.tdc import TDC

SUFFIXES = [".toml", ".json", ".npz"]


def two_states(**changed):
    """The keys of a valid problem with two states and two actions. None removes a key."""
    keys = {
        "gamma": 0.9,
        "transitions": [[[1, 0], [0.1, 0.9]], [[0.9, 0.1], [0, 1]]],
        "rewards": [[0, 0.9], [0.1, 1]],
        **changed,
    }
    return {key: value for key, value in keys.items() if value is not None}


def chain_of(problem):
    return Chain.of(problem.mdp, behaviour_policy(problem))


def markov_chain(matrix):
    """The chain with this transition matrix, started everywhere."""
    n = len(matrix)
    return chain_of(from_arrays(matrix, np.zeros(n), gamma=0.5, start=np.full(n, 1 / n)))


def assert_same_problem(left, right):
    """Equal to the last digit, in every field. A problem with no name takes that of its file."""
    left = replace(left, name=right.name) if right.name == "problem" else left
    for one, other in ((left.mdp, right.mdp), (left, right)):
        for name in {field.name for field in fields(one) if field.compare} - {"mdp"}:
            np.testing.assert_equal(getattr(one, name), getattr(other, name), err_msg=name)


def said(model, *phrases):
    """Whether one of the listed changes has all the phrases."""
    return any(all(phrase in sentence for phrase in phrases) for sentence in model.changes)


def values_of(problem):
    return TDC(problem).true_values


def reloaded(problem, path, **overrides):
    save(problem, path)
    return load(path, **overrides)
