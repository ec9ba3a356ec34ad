"""A decay with an offset, in the simulator and in each route that takes decays, against plain recursions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms import TD, InputError, Polynomial, Run, from_arrays
from algorithms.base.progress import silent
from algorithms.moments import exact_error
from algorithms.moments.jumping import by_jumping
from algorithms.moments.stepping import by_stepping
from algorithms.simulation import simulate
from tests.moments.problems import query_of

pytestmark = pytest.mark.xdist_group("moments-kernels")

SCHEDULE, MARKS = Polynomial(0.01, alpha_decay=0.8, offset=300), [1, 100, 1000, 20_000]
ALPHAS = [0.01 * (300 / (300 + t)) ** 0.8 for t in range(MARKS[-1])]


def test_the_simulator_takes_the_delayed_stepsizes():
    """With one state and γ = 0.9, a step multiplies θ − 10 by 1 − α/10."""
    found = simulate(TD(from_arrays([[1]], [1], gamma=0.9)), SCHEDULE, MARKS[-1], runs=1, marks=MARKS)
    expected = [100 * np.prod(1 - np.array(ALPHAS[:mark]) / 10) ** 2 for mark in MARKS]
    assert_allclose(found.curves["error"].mean, expected, rtol=1e-9)


@pytest.mark.parametrize("route", ["chosen", "stepping", "jumping"])
def test_the_exact_error_takes_them(route):
    """θ averages independent rewards of 1 ± 1, so its error x obeys x ← (1 − α)²·x + α²."""
    model, errors = (
        TD(from_arrays([[0.5, 0.5]] * 2, [2, 0], gamma=0, features=[[1], [1]], start=[0.5, 0.5])),
        [1.0],
    )
    for alpha in ALPHAS:
        errors.append((1 - alpha) ** 2 * errors[-1] + alpha**2)
    if route == "chosen":
        found = exact_error(model, SCHEDULE, MARKS[-1], marks=MARKS).mean
    else:
        query = query_of(model, SCHEDULE, MARKS)
        found = np.sum(
            by_stepping(query, silent) if route == "stepping" else by_jumping(query, silent)[0], axis=2
        )[:, 0]
    assert_allclose(found, np.array(errors)[MARKS], rtol=1e-5 if route == "jumping" else 1e-9)


@pytest.mark.parametrize("offset", [0, -5, np.inf, np.nan])
def test_an_offset_is_positive_and_finite(offset):
    with pytest.raises(InputError, match="offset"):
        Run(TD(from_arrays([[1]], [1], gamma=0)), Polynomial(0.1, 0, 0.5, 0, offset), 3)
