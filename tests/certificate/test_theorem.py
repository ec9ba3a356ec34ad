"""The theorem's claims against runs that reach the levels, and against a case that is worked by hand."""

import numpy as np
import pytest

from algorithms import TD, TDC, Blockwise, Polynomial, Radii, Run, from_outcomes
from algorithms.certificate.draft import NO_TRIAL
from algorithms.certificate.dynamics import Dynamics
from algorithms.certificate.march import March, MarchDesign
from algorithms.certificate.verify import verify
from algorithms.simulation import simulate
from tests.certificate.witness import P_at, by_hand, certificate_of, certified, plain_runs


@pytest.mark.parametrize(
    ("algorithm", "schedule"),
    [
        (TD, Polynomial(0.01)),
        (TDC, Blockwise.halving(0.02, 0.04, 2, 30)),
        (TD, Polynomial(0.1, 0, 0.6)),
        (TDC, Polynomial(0.03, 0.05, 0.7, 0.5, offset=10)),
    ],
)
def test_runs_reach_the_level_and_leave_the_balls_no_more_often_than_claimed(algorithm, schedule):
    """The run starts at θ*, so all of V's rise is noise, and a low p keeps the claims near the truth."""
    outcomes = [[0, 0, 0, 0.5, 1, False], [0, 0, 1, 0.5, -1, False]]
    outcomes += [[1, 0, 0, 0.5, 1, True], [1, 0, 1, 0.5, -1, False]]
    model = algorithm(from_outcomes(outcomes, gamma=0.5, features=[[1], [1.5]], start=[0.7, 0.3]))
    run, runs, dynamics = Run(model, schedule, 30), 20_000, Dynamics.of(model.system, model.scale)
    with np.errstate(all="ignore"):
        march, design = March(run, dynamics.in_floats, 1e-3), MarchDesign(order=0.3, w_weight=0.5, base=0.5)
        draft = march.finish(march.attempt(design, NO_TRIAL, lambda _: 0), lambda _: 0)[0]
    for claim in (0.8, 0.4):
        certificate = draft.certificate(draft.radii(draft.size * claim ** (-1 / draft.p)))
        q, reached, left = sum(verify(dynamics, schedule, run.steps, certificate)), False, False
        for t, (state, e) in enumerate(plain_runs(run, runs, seed=1)):
            reached |= np.einsum("ri,rij,rj->r", e, P_at(certificate, t).astype(float)[state], e) >= 1
            left |= (np.linalg.norm(e[:, :-1].reshape(runs, -1, 1), axis=2) > certificate.radii).any(axis=1)
        assert q == pytest.approx(claim, rel=1e-2)
        assert not (left & ~reached).any()
        assert 10 / runs < reached.mean() < q - 4 * (q / runs) ** 0.5


@pytest.mark.parametrize("steps", [2, 4, 6])
def test_the_exit_probability_is_nearly_attained_by_a_run_that_doubles_or_dies(steps):
    """θ² doubles or becomes 0 with equal chances, so it reaches 2^T with probability 2^−T."""
    alpha = 1 + 0.5**0.5  # times the two ratios it is 1 and 1 + √2
    outcomes, target = [[0, 0, 0, 1, 0, False], [0, 1, 0, 1, 0, False]], [[0.5 / alpha, 1 - 0.5 / alpha]]
    model = TD(from_outcomes(outcomes, gamma=0, target=target, theta0=[1]))
    # With δ = ±1 and ψ = p − 1, (M) asks P to shrink by (p − 1)/p at each step.
    p, radius, scales = 1.02, 0.999 * 2 ** (steps / 2), 0.98 ** np.arange(-steps, 1)
    P = scales[:, None, None] * np.diag([radius**-2, 1e-6])
    certificate = by_hand(
        p, range(steps + 1), P, radius=radius, delta=-1.0, kappa=(1 - 1e-7) / radius**2, transitions=2
    )
    q = sum(verify(Dynamics.of(model.system), Polynomial(alpha), steps, certificate))
    assert q == pytest.approx((scales[0] * (radius**-2 + 1e-6)) ** p)
    assert 2**-steps < q < 1.06 * 2**-steps

    runs = 100_000
    share = simulate(model, Polynomial(alpha, 0), steps, radii=Radii(radius), runs=runs, seed=0).edge_share
    assert 0.85 * q < share < q + 4 * (q / runs) ** 0.5


@pytest.mark.parametrize("factor", [1.01, 1.5, 100])
def test_larger_balls_have_a_certificate_whose_remainder_is_no_larger(factor):
    run, found = certified("coin", "decay")
    it = certificate_of(found)
    level = 1 + (it.kappa.T * it.radii**2).min() * (factor**2 - 1)
    larger = it._replace(
        radii=factor * it.radii, P=it.P / level, kappa=it.kappa / level, h=it.h / level, W=it.W * level**0.5
    )
    q = sum(verify(Dynamics.of(run.system), run.schedule, run.steps, larger))
    assert found.covers_larger
    assert (factor * found.r_theta + 10 / 9) ** 2 * q < found.measured.f_max * found.exit_probability
