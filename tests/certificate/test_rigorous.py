"""Ball arithmetic encloses values that are known by other routes, and audits the margins of float64."""

import sys
from dataclasses import replace
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from flint import ctx

import bounds
from algorithms import (
    GTD2,
    TD,
    TDC,
    TDRC,
    Blockwise,
    LinearAlgorithm,
    Polynomial,
    Radii,
    Run,
    from_arrays,
    load,
)
from algorithms.base.errors import InputError, LimitError
from algorithms.certificate import certify, rigorous
from algorithms.certificate.dynamics import Dynamics
from algorithms.certificate.enclosure import Enclosure
from algorithms.certificate.tables import EnclosedProblem
from algorithms.certificate.verify import Rejected, verify
from algorithms.moments import exact_error
from tests.certificate.witness import SCHEDULES, by_hand, certified
from tests.command import answer
from tests.hard_problems import TrueErrors, hard_problem, modest_stepsizes

pytestmark = pytest.mark.usefixtures("quickly")

COIN = Run(TDC(load("coin")), SCHEDULES["constant"], 2000)


class ClippedTD(LinearAlgorithm):
    def theta_direction(self, x, theta, w):
        return np.minimum(x.ratio, 1) * x.td_error(theta) * x.phi


class OwnTDRC(TDRC):
    has_papers_w = False  # so the tracking error is from the fixed point of its own w


def enclosed(run, quantity="error", marks=None):
    """Two floats on either side of the exact error, at each mark."""
    with ctx.workprec(512):
        problem = EnclosedProblem(run.model)
        found = rigorous._errors(run, quantity, problem, problem.form(quantity), marks or [run.steps])
        errors = Enclosure([error for _, error in found])
        return -(-errors).upper, errors.upper


def q_in_balls(run, certificate):
    with ctx.workprec(128):
        return rigorous.exit_probability(run, EnclosedProblem(run.model).dynamics, certificate)


def q_in_floats(run, certificate):
    """None where it is rejected."""
    try:
        return sum(verify(Dynamics.of(run.system, run.model.scale), run.schedule, run.steps, certificate))
    except Rejected:
        return None


@pytest.mark.parametrize("since", [None, 0, 7])
@pytest.mark.parametrize(
    ("schedule", "alpha"),
    [
        (Polynomial(0.125), lambda t: Fraction(1, 8)),
        (Polynomial(0.5, alpha_decay=1, offset=3), lambda t: Fraction(3, 2 * (3 + t))),
        (Blockwise((5, 90), (0.25, 0.0625), (0, 0)), lambda t: Fraction(1, 4 if t < 5 else 16)),
    ],
    ids=["constant", "decay", "blocks"],
)
def test_it_encloses_the_error_of_a_running_mean(schedule, alpha, since):
    """With γ = 0, e′ = (1 − α)·e + α·ξ for independent ξ = ±1, from e = −1. S sums the e averaged."""
    problem = from_arrays([[0.5, 0.5]] * 2, [2, 0], gamma=0, features=[[1], [1]], start="stationary")
    ee, eS, SS, expected = Fraction(1), 0, 0, []
    for t in range(201):
        is_averaged = since is not None and t > since
        expected.append(SS / (t - since) ** 2 if is_averaged else ee)
        if since is not None and t >= since:
            eS, SS = eS + ee, SS + 2 * eS + ee
        ee, eS = (1 - alpha(t)) ** 2 * ee + alpha(t) ** 2, (1 - alpha(t)) * eS
    marks = [0, 1, 5, 7, 8, 131, 200]
    low, high = enclosed(Run(TD(problem), schedule, 200, average_from=since), marks=marks)
    assert all(below <= expected[t] <= above for below, t, above in zip(low, marks, high, strict=True))
    assert (high - low < 1e-15 * high).all()


@pytest.mark.parametrize("seed", [0, 4, 6, 7, 8, 10, 14, 17])
def test_it_encloses_a_recursion_in_120_digits(seed):
    problem, algorithm = hard_problem(seed), (TDC, TD, GTD2)[seed % 3]
    alpha, beta = modest_stepsizes(problem, seed)
    truth = TrueErrors(problem, algorithm.name, alpha, beta)
    for steps in 3, 100:  # one is stepped, and the other squared
        for quantity, value in truth.at(steps).items():
            [low], [high] = enclosed(Run(algorithm(problem), Polynomial(alpha, beta), steps), quantity)
            noise = 1e-100 * truth.at(0)["error"]
            assert low - noise <= value <= high + noise
            assert high - low <= 1e-15 * value + noise


@pytest.mark.parametrize(
    ("algorithm", "problem", "quantity"),
    [
        (TD, "collision", "msve"),
        (ClippedTD, "random-walk", "mspbe"),
        (TDRC, "two-state", "tracking"),
        (OwnTDRC, "two-state", "tracking"),
        (GTD2, "boyan", "error"),
    ],
)
def test_episodes_and_other_updates_agree_with_float64(algorithm, problem, quantity):
    model, schedule = algorithm(load(problem)), SCHEDULES["decay"]
    exact = exact_error(model, schedule, 30, average_from=10)
    _, high = enclosed(Run(model, schedule, 30, average_from=10), quantity, list(exact.steps))
    assert high == pytest.approx(exact.curves[quantity], rel=1e-9)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 6, 11])
def test_the_float64_bound_is_not_below_that_of_ball_arithmetic(seed):
    """Some of these start within rounding of θ*, or have no noise, or have nearly dependent features."""
    problem, quantity = hard_problem(seed), ("error", "mspbe", "msve", "tracking")[seed % 4]
    alpha, beta = modest_stepsizes(problem, seed)
    model = (TDC if quantity == "tracking" else TD)(problem)
    run = Run(model, Polynomial(alpha / 10, beta / 10, *[0.5 * (seed % 2)] * 2), 300)
    found = certify(run, quantity=quantity, suggest_stepsizes=False)
    widths = dict(zip(found.steps, 1e-15 * found.curve, strict=True))
    sure = rigorous.confirm(replace(run, radii=found.radii), quantity, found.certificate, widths)
    assert sure.q <= found.exit_probability <= sure.q * (1 + 1e-6)
    assert (sure.curve <= found.curve).all()
    assert found.bound <= sure.curve[-1] * (1 + 1e-3)


@pytest.mark.parametrize(
    ("problem", "schedule", "part"),
    [("coin", "decay", "h"), ("two-state", "blocks", "radii"), (0, "constant", "W"), (1, "offset", "delta")],
)
def test_at_the_edge_of_acceptance_ball_arithmetic_accepts_what_float64_does(problem, schedule, part):
    run, found = certified(problem, schedule, TD)
    good, rejected, accepted = found.certificate, 0.25, 1.0

    def shrunk(factor):
        return good._replace(**{part: factor * getattr(good, part)})

    for _ in range(44):
        middle = (rejected + accepted) / 2
        rejected, accepted = (
            (middle, accepted) if q_in_floats(run, shrunk(middle)) is None else (rejected, middle)
        )
    assert q_in_balls(run, shrunk(accepted)) <= q_in_floats(run, shrunk(accepted)) * (1 + 1e-15)
    with pytest.raises(Rejected):
        q_in_balls(run, shrunk(accepted * (1 - 1e-4)))


def test_it_decides_what_is_within_the_rounding_of_float64():
    """With α = 2 the error flips its sign, so V changes only as P does: it must not rise."""
    problem = from_arrays([[1]], [1], gamma=0)
    run = Run(TD(problem), Polynomial(2), 1)

    def changing_by(factor):
        P = np.array([1, factor])[:, None, None] * np.diag([0.5, 0.25])
        return by_hand(2.0, [0, 1], P, radius=10.0, delta=1e-4, kappa=0.1)

    assert q_in_floats(run, changing_by(1 - 2**-52)) is None
    assert q_in_balls(run, changing_by(1 - 2**-52)) == pytest.approx(0.75**2)
    with pytest.raises(Rejected, match=r"\(M\)"):
        q_in_balls(run, changing_by(1 + 2**-52))


@pytest.mark.parametrize(
    ("condition", "part", "factor"),
    [
        ("P", "P", -1),
        ("B", "kappa", 2),
        ("W", "W", 0.99),
        ("M", "h", 0.9),
        ("M", "p", 1.5),
        ("q < 1", "h", 1e3),
    ],
)
def test_a_damaged_certificate_fails(condition, part, factor):
    run, found = certified("coin", "blocks")
    with pytest.raises(Rejected, match=rf"fails on \(?{condition}"):
        q_in_balls(run, found.certificate._replace(**{part: factor * getattr(found.certificate, part)}))


def test_a_certificate_fails_for_smaller_balls_than_its_own():
    run, found = certified("coin", "blocks")
    with pytest.raises(Rejected, match=r"\(B\)"):
        rigorous.confirm(replace(run, radii=found.radii.times(0.9)), "error", found.certificate, {2000: 1})


@pytest.mark.parametrize("damage", [lambda lines: lines[:3], lambda lines: lines * (1 - 1e-12)])
def test_lines_that_miss_a_stepsize_fail(damage):
    (run, found), lines = certified("coin", "decay"), Polynomial.lines
    with (
        mock.patch.object(Polynomial, "lines", lambda *arguments: damage(lines(*arguments))),
        pytest.raises(Rejected, match=r"\(S\)"),
    ):
        q_in_balls(run, found.certificate)


def test_the_result_says_whether_it_is_rigorous():
    plain, sure = (answer(f"certify coin --steps 2000 {flag}") for flag in ("", "--rigorous"))
    assert (plain["rigorous"], plain["enclosure"], sure["rigorous"]) == (False, None, True)
    assert sure["enclosure"] == pytest.approx([plain["exact"]] * 2, rel=1e-10)
    assert (sure["bound"], sure["curve"]) == (plain["bound"], plain["curve"])
    assert "Ball arithmetic confirmed" in sure["reason"]
    assert "all arithmetic" not in plain["reason"]


def test_a_float64_error_that_is_too_low_is_not_reported():
    exact = exact_error(COIN.model, COIN.schedule, COIN.steps)
    envelope = exact.envelopes["error"]
    halved = replace(exact, curves={"error": exact.curves["error"] / 2})
    with mock.patch.object(type(envelope), "upper", envelope.upper / 2):
        wrong, sure = (certify(COIN, exact=halved, rigorous=each) for each in (False, True))
    assert wrong.bound < exact.mean[-1] < sure.bound
    assert sure.rigorous


@pytest.mark.parametrize(
    ("run", "quantity"),
    [
        (replace(COIN, steps=0), "error"),
        (replace(COIN, radii=Radii(30)), "msve"),
        (replace(COIN, schedule=Polynomial(np.float64(0.1), 0.2, 0.5, 0), average_from=100), "tracking"),
        (replace(COIN, steps=10**20, schedule=Polynomial(1e-3, 1e-2)), "error"),
    ],
    ids=["no steps", "no w-ball", "one stepsize decays", "1e20 steps"],
)
def test_unusual_runs_are_confirmed(run, quantity):
    found = certify(run, quantity=quantity, rigorous=True, suggest_stepsizes=False)
    assert found.rigorous
    assert found.enclosure == pytest.approx([found.exact] * 2, rel=1e-8)


def test_too_wide_an_enclosure_leaves_the_float64_result_and_more_bits_mend_it():
    plain = certify(COIN)
    with mock.patch.object(rigorous, "PRECISIONS", {30: 1}):
        found = certify(COIN, rigorous=True)
    assert (found.certified, found.rigorous, found.enclosure, found.bound) == (True, False, None, plain.bound)
    assert "This is the float64 result" in found.reason
    with mock.patch.object(rigorous, "PRECISIONS", {30: 1, 128: 1}):
        assert certify(COIN, rigorous=True).rigorous


def test_what_ball_arithmetic_rejects_is_not_certified():
    with mock.patch.object(rigorous, "verify", side_effect=Rejected("The certificate fails on (M).")):
        found = certify(COIN, rigorous=True)
    assert (found.certified, found.rigorous, found.bound, found.curve) == (False, False, None, None)
    assert "fails on (M)" in found.reason


@pytest.mark.parametrize(
    ("problem", "options", "error", "cause"),
    [
        ("garnet", {"alpha_decay": 0.6, "beta_decay": 0.4}, LimitError, "10 minutes"),
        ("garnet:60,4,5,5", {"steps": 10}, LimitError, "transitions·n²"),
        ("garnet:250,1,8,1", {"steps": 10}, LimitError, "states for"),
        ("baird", {}, InputError, "independent features"),
    ],
)
def test_it_refuses_before_any_work(problem, options, error, cause):
    with mock.patch("bounds.methods.exact.ExactError.estimate", None), pytest.raises(error, match=cause):
        bounds.certify(problem, rigorous=True, **options)


def test_an_update_that_branches_on_the_ratio_is_refused():
    class Cut(LinearAlgorithm):
        def theta_direction(self, x, theta, w):
            return (x.ratio < 2) * x.td_error(theta) * x.phi

    with pytest.raises(InputError, match="cannot run the update"):
        certify(Run(Cut(load("coin")), Polynomial(0.1), 10), rigorous=True)


def test_without_flint_it_says_how_to_get_it():
    with mock.patch.dict(sys.modules, flint=None):
        for name in ("rigorous", "tables", "enclosure"):
            del sys.modules[f"algorithms.certificate.{name}"]
        with pytest.raises(InputError, match="pip install python-flint"):
            certify(COIN, rigorous=True)
