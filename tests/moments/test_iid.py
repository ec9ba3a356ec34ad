"""Independent samples. The table is from a separate dense recursion, checked by Monte Carlo."""

import numpy as np
import pytest

import bounds
from algorithms import TD, TDC, GreedyGQ, InputError, Polynomial, from_arrays, load
from algorithms.moments import exact_error
from algorithms.simulation import sample_path

TWO_STATE, WALK = {"alpha": 0.02, "beta": 0.05}, {"alpha": 0.05, "beta": 0.1}
# The last iterate at 1,000 steps, the mean from step 500, and the last iterate's limit.
TABLE = [
    ("two-state", "td", {"alpha": 0.02}, 1651.8682, 1133.2314, None),
    ("two-state", "tdc", TWO_STATE, 334.89157, 343.18574, 2.1169588),
    ("two-state", "gtd2", TWO_STATE, 318.93540, 326.72652, 0.44005417),
    ("random-walk", "td", {"alpha": 0.05}, 0.18913531, 0.39756095, 0.0076107619),
    ("random-walk", "tdc", WALK, 1.4428911, 1.6083924, 0.0044275579),
    ("random-walk", "gtd2", WALK, 1.6066259, 1.7960394, 0.0043983213),
]


@pytest.mark.parametrize(("problem", "algorithm", "stepsizes", "last", "averaged", "limit"), TABLE)
def test_the_exact_error(problem, algorithm, stepsizes, last, averaged, limit):
    options = {"algorithm": algorithm, "sampling": "iid", "steps": 1000, **stepsizes}
    found = bounds.exact(problem, **options)
    assert found.mean[-1] == pytest.approx(last, rel=1e-7)
    assert found.limit == (limit and pytest.approx(limit, rel=1e-7))
    assert bounds.exact(problem, average_from=500, **options).mean[-1] == pytest.approx(averaged, rel=1e-7)


def test_a_decay_with_an_offset():
    schedule = Polynomial(0.2, 4 / 100 ** (2 / 3), 1, 2 / 3, offset=100)
    found = bounds.exact("random-walk", schedule=schedule, steps=1000, sampling="iid")
    assert found.mean[-1] == pytest.approx(1.3476693, rel=1e-7)


@pytest.mark.parametrize("route", ["stepping", "squaring", "jumping"])
def test_every_route_gives_the_dense_recursion(route, monkeypatch):
    monkeypatch.setattr("algorithms.moments.curve.choose_route", lambda *_: (route, 1.0))
    model = TDC(load("boyan")).sampled("iid")
    system, chain = model.system, model.chain
    U, V = system.factors(np.arange(len(chain.state)))
    H = np.eye(system.size) + system.stepsizes(0.01, 0.1)[:, None] * (U @ V.mT)
    step = np.einsum("o,oij,okl->ikjl", chain.stationary[chain.state] * chain.probability, H, H)
    power = np.linalg.matrix_power(step.reshape(system.size**2, -1), 3000)
    moment = (power @ np.kron(system.first, system.first)).reshape(system.size, -1)
    found = exact_error(model, Polynomial(0.01, 0.1), 3000)
    assert found.curves["error"][-1] == pytest.approx(np.trace(moment[:4, :4]), rel=1e-5)


def test_the_start_and_the_period_play_no_part():
    # Rewards of ±1 alternate, and θ* = 0. Drawn independently, Var θ_t = α(1 − (1 − α)^2t)/(2 − α).
    cycle = from_arrays([[0, 1], [1, 0]], [1, -1], gamma=0, start=[1, 0], features=[[1], [1]])
    found = bounds.exact(cycle, algorithm="td", alpha=0.5, steps=2, sampling="iid")
    assert (found.mean[-1], found.limit) == pytest.approx((5 / 16, 1 / 3))
    assert "period" not in repr(found)


def test_each_step_is_drawn_afresh_from_the_stationary_law():
    # State 0 is left at the rate 0.1, and state 1 at 0.3, so μ = (3/4, 1/4).
    chain = TD(from_arrays([[0.9, 0.1], [0.3, 0.7]], [0, 1], gamma=0.5, start=[0, 1])).sampled("iid").chain
    path = sample_path(chain, 100_000)
    pairs = np.bincount(4 * path[:-1] + path[1:]).reshape(4, 4) / len(path)
    law = np.array([0.75 * 0.9, 0.75 * 0.1, 0.25 * 0.3, 0.25 * 0.7])
    assert pairs == pytest.approx(np.outer(law, law), abs=0.006)
    first = [chain.state[sample_path(chain, 1, run=run)[0]] for run in range(200)]
    assert np.mean(first) == pytest.approx(0.25, abs=0.1)


STICKY = from_arrays([[0.9, 0.1], [0.1, 0.9]], [1, -1], gamma=0.5, start=[0.5, 0.5], features=[[1], [1]])


@pytest.mark.parametrize(("sampling", "error"), [("iid", 0.050632911), ("markov", 0.40966628)])
def test_check_simulates_and_certifies_the_same_sampling(sampling, error):
    options = {"algorithm": "td", "alpha": 0.05, "steps": 1000, "sampling": sampling}
    simulated = bounds.simulate(STICKY, runs=4000, **options)
    assert simulated.mean[-1] == pytest.approx(error, abs=4 * simulated.stderr[-1])
    certified = bounds.certify(STICKY, rigorous=True, **options)
    assert certified.rigorous
    assert error * (1 - 1e-7) <= certified.bound <= error * 1.1


def test_compare_sweeps_it():
    table = bounds.compare(STICKY, algorithm="td", alpha=0.05, steps=1000, sampling="iid,markov").to_pandas()
    exact = table[table.method == "exact"].set_index("sampling").value
    assert exact.to_dict() == pytest.approx({"iid": 0.050632911, "markov": 0.40966628}, rel=1e-7)


def test_greedy_gq_takes_it_and_other_words_are_refused():
    assert GreedyGQ(load("two-state-control")).sampled("iid").chain.sampling == "iid"
    with pytest.raises(InputError, match="markov"):
        TD(STICKY).sampled("independent")
