"""On ill-conditioned problems a result is right or refused, against the definitions in 120 digits."""

from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import pytest

from algorithms import Polynomial, from_arrays
from algorithms.base.errors import ConditioningError
from algorithms.moments import best_plan, exact_error, stepsize_map
from tests.effort import one_in
from tests.hard_problems import TrueErrors
from tests.moments.problems import ALGORITHMS, gamma_near_1, ill_conditioned, near_dependent

NO_LONG_FLOATS = np.finfo(np.longdouble).eps > 1e-18
WITH_TRUE_ERRORS = ["td", "tdc", "gtd2"]


def assert_is_right(model, doublings=(3, 20, 40, 80)):
    alpha, beta = 0.01 / model.scale**2, 0.1 / model.scale**2
    marks, expected = [2**k for k in doublings], TrueErrors(model.problem, model.name, alpha, beta)
    found = exact_error(model, Polynomial(alpha, beta), marks[-1], marks=marks)
    rounding = 1e-28 * np.sum(model.user_theta(model.theta_star) ** 2)  # θ* itself is a float
    assert found.stable is True
    assert found.accuracy <= 1e-6
    assert found.limits == pytest.approx(expected.limits(), rel=1e-6, abs=rounding)
    for k, values in enumerate(map(expected.at, marks)):
        assert {name: curve[k] for name, curve in found.curves.items()} == pytest.approx(
            values, rel=1e-6, abs=0
        )


def test_nearly_dependent_features_have_their_limit():
    found = exact_error(ALGORITHMS["tdc"](near_dependent()), Polynomial(0.01, 0.1), 10**30, marks=[])
    assert [found.mean[-1], found.limit] == pytest.approx([1.69485555e5] * 2, rel=1e-8)


def test_a_gamma_within_1e_minus_9_of_one_has_its_limit():
    with suppress(ConditioningError) if NO_LONG_FLOATS else nullcontext():
        found = exact_error(ALGORITHMS["tdc"](gamma_near_1()), Polynomial(0.01, 0.1), 10**5)
        assert (found.stable, found.limit) == (True, pytest.approx(1.00499887e11, rel=1e-6))


@one_in(
    3, kind=[("offset", 5e3), ("parallel", 1e4), ("gamma", 1e6)], seed=range(4), algorithm=WITH_TRUE_ERRORS
)
def test_ordinary_problems_get_the_number(kind, seed, algorithm):
    assert_is_right(ALGORITHMS[algorithm](ill_conditioned(*kind, seed)), (2, 9) if seed else (3, 55))


@one_in(
    3,
    kind=[("offset", 1e7), ("parallel", 1e6), ("gamma", 1e8), ("gamma", 1e10)],
    seed=range(4),
    algorithm=WITH_TRUE_ERRORS,
)
def test_extreme_problems_get_the_number_or_the_cause(kind, seed, algorithm):
    with suppress(ConditioningError):
        assert_is_right(ALGORITHMS[algorithm](ill_conditioned(*kind, seed)), (2, 6))


def test_a_refusal_names_the_conditioning():
    """The answer turns on the last digit of the features, which are rounded when they are scaled."""
    problem = ill_conditioned("gamma", 1e10, 1)
    model = ALGORITHMS["gtd2"](replace(problem, features=3 * problem.features))
    for ask in (
        lambda: exact_error(model, Polynomial(0.001, 0.01), 10),
        lambda: best_plan(model, 1e12, alpha=0.001, beta=0.01),
        lambda: stepsize_map(model, 10**25, points=3),
    ):
        with pytest.raises(ConditioningError, match="ill conditioned: the mean update has condition number"):
            ask()


@pytest.mark.xdist_group("moments-kernels")
def test_decaying_stepsizes_are_turned_too():
    model = ALGORITHMS["tdc"](near_dependent())
    found = exact_error(model, Polynomial(0.01, 0.1, 1e-30, 1e-30), 2**12, marks=[])
    expected = TrueErrors(model.problem, model.name, 0.01, 0.1).at(2**12)
    assert {name: curve[0] for name, curve in found.curves.items()} == pytest.approx(
        expected, rel=1e-8, abs=0
    )


@pytest.mark.parametrize("problem", [gamma_near_1(0.999999), ill_conditioned("offset", 5e3, 0)])
def test_a_plan_and_a_map_are_right(problem):
    model = ALGORITHMS["tdc"](problem)
    alpha, beta = 0.01 / model.scale**2, 0.1 / model.scale**2
    expected = TrueErrors(model.problem, model.name, alpha, beta)
    doublings = round(np.log2(1 / (0.01 * model.slowest_rate))) + 1
    error = expected.at(2**doublings)["error"]
    plan = best_plan(model, error, alpha=alpha, beta=beta)
    assert [plan.steps, plan.limit] == pytest.approx([2**doublings, expected.limits()["error"]], rel=1e-6)
    found = stepsize_map(model, 2**doublings, around=(alpha, beta), points=4)
    here = found.alphas == alpha, found.betas == beta
    assert (found.stable[here], found.error[here]) == (True, pytest.approx(error, rel=1e-6))


def test_a_limit_at_the_edge_of_stability_is_left_out():
    """θ ← θ + α(r − θ) is stable up to α = 2, where its limit has a pole."""
    model = ALGORITHMS["td"](from_arrays([[0.5, 0.5]] * 2, [2, 4], gamma=0, features=[[1], [1]]))
    found = exact_error(model, Polynomial(2 - 1e-12, 0), 10)
    assert (found.stable, found.limit, found.limits) == (True, None, {})
    assert "ill conditioned" in found.notes[0]


@pytest.mark.parametrize("gamma", [0.9, 0.999999])
def test_an_error_without_noise_may_fall_to_rounding(gamma):
    problem = from_arrays([[0, 1], [1, 0]], [1, 3], gamma=gamma, features=[[1, 1000], [1, 1300]])
    model = ALGORITHMS["td"](problem)
    found = exact_error(model, Polynomial(0.1 / model.scale**2, 0), 10**30, marks=[1, 10**15])
    assert found.mean[-1] < 1e-20 * found.mean[0]
