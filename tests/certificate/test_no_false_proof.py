"""Every certified bound, and the exact error's envelope, against an independent recursion in 120 digits.

The recursion is that of the plain algorithm. The theorem bounds the projected one's error by the plain error
plus a remainder, so no bound may lie below the plain error. Set HARD_PROBLEMS to try more seeds.
"""

import os
from contextlib import suppress

import pytest

import bounds
from algorithms import InputError, from_arrays
from tests.hard_problems import TrueErrors, hard_problem, modest_stepsizes

SEEDS = range(int(os.environ.get("HARD_PROBLEMS", "15")))
pytestmark = pytest.mark.usefixtures("quickly")


def check(seed):
    """Whether the seed's problem got a proof. A refusal is an answer, and so is a changed problem."""
    problem = hard_problem(seed)
    is_tiny = problem.features.size <= 2
    algorithm = ["td", "tdc", "gtd2"][seed % 3] if is_tiny else "td"
    alpha, beta = modest_stepsizes(problem, seed)
    if seed // 5 % 3:  # so that huge ratios leave most runs stable
        alpha, beta = (each * min(1, 5 * problem.behaviour.min()) for each in (alpha, beta))
    quantity = ["error", "msve", "error", "mspbe"][seed % 4]
    options = {
        "algorithm": algorithm,
        "alpha": alpha,
        "steps": 10 ** (2 + seed % 7 % 3),
        "quantity": quantity,
    }
    options |= {} if algorithm == "td" else {"beta": beta}
    with suppress(InputError):
        exact = bounds.exact(problem, **options)
        if any("changed problem" in change for change in exact.changes):
            return False
        true = TrueErrors(problem, algorithm, alpha, beta)
        errors, noise = [true.at(step)[quantity] for step in exact.steps], 1e-100 * true.at(0)[quantity]
        for lower, error, upper in zip(exact.lower, errors, exact.upper, strict=True):
            assert lower - noise <= error <= upper + noise, seed

        # In a vast ball the remainder vanishes, and hides nothing.
        size = 1e6 * (abs(exact.run.model.theta_star).max() + abs(exact.run.model.theta0).max())
        radius = {"r_theta": size / exact.run.model.scale} if seed % 2 else {}
        proof = bounds.certify(problem, **options, **radius)
        if proof.certified:
            assert proof.steps == exact.steps
            assert all(error <= bound + noise for error, bound in zip(errors, proof.curve, strict=True)), seed
            assert errors[-1] <= proof.bound + noise, seed
        return proof.certified
    return False


def test_no_bound_is_below_the_true_error():
    assert sum(map(check, SEEDS)) > len(SEEDS) / 2


def test_an_error_at_the_level_of_rounding_is_not_called_exact():
    """The error is 100·0.99^(2t), which is 1e-85 at the end and tends to 0."""
    found = bounds.exact(from_arrays([[1]], [1], gamma=0.9), algorithm="td", alpha=0.1, steps=10**4)
    words = " ".join(repr(found).split())
    assert found.lower[-1] <= 100 * 0.99**20_000 <= found.upper[-1] < 1e-50
    assert words.count("at the level of rounding, between 0 and") == 2
    assert "is not exact" in words
    assert "rounding" not in repr(bounds.exact("coin"))


@pytest.mark.parametrize("question", [bounds.certify, bounds.check])
def test_a_proof_about_reduced_features_says_so(question):
    problem = from_arrays([[0.5, 0.5]] * 2, [1, 0], gamma=0, features=[[0.5, 0.5], [0.5, 0.5 + 1e-13]])
    assert "changed problem" in " ".join(repr(question(problem, algorithm="td")).split())


def test_a_refusal_gives_the_limit_that_was_met():
    with pytest.raises(InputError, match=r"states for a certificate: .*, where the limit is 2,000"):
        bounds.certify("garnet:2500,2,2,2", steps=1000)
