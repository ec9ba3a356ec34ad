"""An update is linear by construction, or is refused: it is run on symbols, and not tried at some points."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorithms import TDRC, InputError, LinearAlgorithm, Polynomial, from_arrays, load
from algorithms.moments import exact_error
from tests.support import random_problem


def with_direction(direction, problem=None, **attributes):
    """`direction` takes the transition, its TD error, θ and the model."""

    def theta_direction(self, x, theta, w):
        return direction(x, x.td_error(theta), theta, self)

    kind = type("Mine", (LinearAlgorithm,), {"theta_direction": theta_direction, **attributes})
    return kind(problem or random_problem(1))


def accumulated(x, delta, theta, _):
    total = np.zeros(x.phi.shape)
    total += delta * x.phi
    total *= x.ratio
    total -= theta / 8
    return total


def through_a_matrix(x, delta, theta, _):
    A = x.phi[..., :, None] * np.expand_dims(x.gamma_next_phi - x.phi, -2)
    return (A @ theta[..., None])[..., 0] + x.reward * x.phi


LINEAR = {
    "sum": lambda x, d, t, _: (x.reward - np.sum(x.phi * t, axis=-1, keepdims=True)) * x.phi,
    "method": lambda x, d, t, _: (x.reward - (t * x.phi).sum(-1)[..., None]) * x.phi.copy(),
    "reshape": lambda x, d, t, _: (x.reward - (t * x.phi).sum(axis=-1).reshape(-1, 1)) * x.phi,
    "einsum": lambda x, d, t, _: np.einsum("...i,...i->...", x.phi, -t)[..., np.newaxis] * x.phi,
    "einsum of four": lambda x, d, t, _: np.einsum(
        "n,ni,nj,nj->ni", x.ratio[:, 0], x.phi, x.gamma_next_phi, t
    ),
    "implicit einsum": lambda x, d, t, _: np.einsum("...i,...i", x.phi, t)[..., None] * x.gamma_next_phi,
    "vecdot": lambda x, d, t, _: np.vecdot(x.phi, t)[..., None] * x.phi / -3,
    "matmul": lambda x, d, t, _: (x.phi[..., None, :] @ t[..., None])[..., 0] * x.phi,
    "matrix": through_a_matrix,
    "in place": accumulated,
    "zeros": lambda x, d, t, _: np.zeros_like(t) + np.multiply(d, x.phi) + 0,
    "ratio": lambda x, d, t, _: np.minimum(x.ratio, 1) ** 0.5 * d * x.phi / (1 + x.ratio),
    "branch on the ratio": lambda x, d, t, _: np.where(x.ratio > 1, d / x.ratio, 2 * d) * x.phi,
    "mask": lambda x, d, t, model: np.where(x.ratio > 1, 0, d * x.phi) * model.gamma,
}


@pytest.mark.parametrize("direction", LINEAR.values(), ids=LINEAR)
def test_a_linear_spelling_gives_the_system_of_its_plain_update(direction):
    model = with_direction(direction)
    system, every = model.system, np.arange(len(model.ratio))
    theta = np.random.default_rng(0).standard_normal((len(every), model.dimension))
    (U, V), e = system.factors(every), np.column_stack([theta - model.theta_star, np.ones(len(every))])
    with np.errstate(all="ignore"):
        expected = model.directions(every, theta, 0 * theta)[0]
    found = ((U @ V.mT + system.constant) @ e[..., None])[:, :-1, 0]
    assert_allclose(found, expected, atol=1e-12 * np.abs(expected).max())


def test_a_product_of_two_vectors_is_their_inner_product():
    model = with_direction(lambda x, d, t, _: (x.reward + x.gamma_next_phi @ t - np.dot(x.phi, t)) * x.phi)
    assert model.is_same(with_direction(lambda x, d, t, _: d * x.phi))


NOT_LINEAR = {
    "dead zone": lambda x, d, t, _: np.where(abs(d) < 0.01, 0, d) * x.phi,
    "clipped weights": lambda x, d, t, _: x.td_error(np.clip(t, -1e10, 1e10)) * x.phi,
    "comparison": lambda x, d, t, _: (d > -1e300) * d * x.phi,
    "branch": lambda x, d, t, _: d * x.phi if d.sum(-1) else x.phi,
    "tiny square": lambda x, d, t, _: (d + 1e-200 * d * d) * x.phi,
    "array": lambda x, d, t, _: np.asarray(d) * x.phi,
    "float": lambda x, d, t, _: float(d) * x.phi,
    "rounding": lambda x, d, t, _: d.astype(np.float32) * x.phi,
    "sign of the reward": lambda x, d, t, _: (d - x.reward + np.sign(x.reward)) * x.phi,
    "reward times error": lambda x, d, t, _: x.reward * d * x.phi,
    "bonus": lambda x, d, t, _: (d + 1e-30) * x.phi,
    "normalised": lambda x, d, t, _: d * x.phi / x.estimate(x.phi),
    "weighted by length": lambda x, d, t, _: d * x.phi * x.estimate(x.phi),
    "one feature": lambda x, d, t, _: d * x.phi * x.phi[..., 0, None],
    "first features": lambda x, d, t, _: d * x.phi[..., :1000],
    "frozen feature": lambda x, d, t, _: d * x.phi * (np.arange(t.shape[-1]) > 0),
    "sum of weights": lambda x, d, t, _: t.sum(-1, keepdims=True) * x.phi,
    "sum of a batch": lambda x, d, t, _: np.sum(x.phi * t) * x.phi,
    "mean ratio": lambda x, d, t, _: x.ratio.mean() * d * x.phi,
    "decay by ratio": lambda x, d, t, _: d * x.phi - x.ratio * t,
}


@pytest.mark.parametrize("direction", NOT_LINEAR.values(), ids=NOT_LINEAR)
def test_any_other_update_is_refused(direction):
    with pytest.raises(InputError, match="The update of Mine cannot be followed"):
        exact_error(with_direction(direction), Polynomial(0.1), 10)


def with_a_trace(x, delta, theta, model):
    model.trace = 0.5 * model.trace + x.phi
    return delta * model.trace


def with_a_late_change(x, delta, theta, model):
    model.seen.append(1)
    return delta * x.phi * (len(model.seen) < 1000)


@pytest.mark.parametrize(
    "direction",
    [
        with_a_trace,
        with_a_late_change,
        lambda x, d, t, model: d * x.phi * (model.generator.random() > 1e-9),
        lambda x, d, t, _: d * x.phi * (np.random.random() > 1e-9),  # noqa: NPY002
        lambda x, d, t, _: d * x.phi * np.random.default_rng().random(),
    ],
)
def test_an_update_that_keeps_state_or_is_random_is_refused(direction):
    model = with_direction(direction, trace=0, seen=[], generator=np.random.default_rng(0))
    with pytest.raises(InputError, match=r"keep no state and draw no random|is random, keeps state"):
        exact_error(model, Polynomial(0.1), 10)


def with_w(w_direction):
    problem = from_arrays([[1]], [1], gamma=0.5)
    return with_direction(lambda x, d, t, _: d * x.phi, problem, w_direction=w_direction)


def test_the_tracking_error_is_from_the_algorithms_own_fixed_point():
    """This w learns the reward 1, so its error is (1 − β)^(2t)."""
    model = with_w(lambda _, x, theta, w: (x.reward - x.estimate(w)) * x.phi)
    found = exact_error(model, Polynomial(0.1, 0.1), 100)
    assert_allclose(found.tracking, 0.81 ** np.array(found.steps), rtol=1e-7)


def test_a_w_without_a_fixed_point_has_no_tracking_error():
    model = with_w(lambda _, x, theta, w: x.reward * x.phi)
    assert exact_error(model, Polynomial(0.1, 0.1), 100).tracking is None
    with pytest.raises(InputError, match="no single fixed point"):
        model.readout("tracking")


def test_a_regularised_w_estimates_the_w_of_tdc():
    model = TDRC(load("two-state"))
    assert_allclose(model.w_star(model.theta0), -np.linalg.solve(model.C, model.A @ model.theta0 + model.b))


GENERATOR, CALLS = np.random.default_rng(0), {"count": 0}


def _late_sign():
    CALLS["count"] += 1
    return 1 if CALLS["count"] < 10**6 else -1


def _clipped_if_it_can_be(delta):
    try:
        return np.clip(delta, -1e-3, 1e-3)
    except Exception:
        return delta


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (lambda delta: delta * (GENERATOR.random() < 1 - 1e-9), "changes `GENERATOR`"),
        (lambda delta: delta * _late_sign(), "changes `CALLS`"),
        (_clipped_if_it_can_be, "another answer"),
        (
            lambda delta: np.clip(delta, -1e6, 1e6) if isinstance(delta, np.ndarray) else delta,
            "another answer",
        ),
    ],
)
def test_an_update_that_hides_from_the_symbols_is_refused(changed, cause):
    class Hiding(LinearAlgorithm):
        def theta_direction(self, x, theta, w):
            return changed(x.td_error(theta)) * x.phi

    with pytest.raises(InputError, match=cause):
        _ = Hiding(load("coin")).system
