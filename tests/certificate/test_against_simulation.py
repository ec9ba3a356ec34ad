"""The projected algorithm's simulated error is below the certified bound, and above 80% of it."""

import pytest

from algorithms import GTD2, TD, TDC, TDRC, Blockwise, Polynomial, Run, from_outcomes
from algorithms.certificate import certify
from algorithms.simulation import simulate
from tests.certificate.witness import ALGORITHMS

pytestmark = pytest.mark.usefixtures("quickly")

# State, action, next state, probability, reward, and whether the episode ends.
OUTCOMES = {
    "continuing": [
        [0, 0, 0, 0.5, 1, False],
        [0, 0, 1, 0.5, 0, False],
        [0, 1, 2, 1, -1, False],
        [1, 0, 2, 1, 2, False],
        [1, 1, 0, 1, 0, False],
        [2, 0, 0, 1, 1, False],
        [2, 1, 1, 1, 3, False],
    ],
    "episodic": [
        [0, 0, 1, 1, 0, False],
        [0, 1, 0, 1, -1, True],
        [1, 0, 2, 1, 1, False],
        [1, 1, 0, 1, 0, False],
        [2, 0, 0, 1, 3, True],
        [2, 1, 1, 1, 0, False],
    ],
    "periodic": [
        [0, 0, 1, 1, 1, False],
        [0, 1, 2, 1, -1, False],
        [1, 0, 0, 1, 2, False],
        [1, 1, 0, 1, 0, False],
        [2, 0, 0, 1, 0, False],
        [2, 1, 0, 1, 3, False],
    ],
}


def problem_of(kind):
    features, target = [[1.5, 0], [0.5, 1], [-0.3, 1.2]], [[0.6, 0.4], [0.4, 0.6], [0.7, 0.3]]
    gamma = 1 if kind == "episodic" else 0.6
    return from_outcomes(OUTCOMES[kind], gamma=gamma, features=features, target=target, start=[0.6, 0.4, 0])


def assert_close_above(run, quantity="error"):
    found = certify(run, quantity=quantity, suggest_stepsizes=False)
    options = {"radii": found.radii, "average_from": run.average_from, "quantities": [quantity], "seed": 3}
    simulated = simulate(run.model, run.schedule, run.steps, runs=16_384, **options)
    curve = simulated.curves[quantity]
    assert 0.8 * found.bound < curve.mean[-1] - 4 * curve.stderr[-1]
    assert curve.mean[-1] + 4 * curve.stderr[-1] < found.bound
    assert simulated.edge_share <= found.exit_probability


SCHEDULES = [
    Polynomial(0.01, 0.03),
    Blockwise.halving(0.02, 0.06, 3, 1000),
    Polynomial(0.1, 0.2, 0.6, 0.4),
    Polynomial(0.03, 0.06, 0.7, 0.5, offset=100),
]


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_and_every_schedule_on_every_kind_of_chain(algorithm, kind):
    model, turn = algorithm(problem_of(kind)), ALGORITHMS.index(algorithm) + list(OUTCOMES).index(kind)
    assert (model.chain.period > 1, model.chain.terminated.any()) == (kind == "periodic", kind == "episodic")
    assert_close_above(Run(model, SCHEDULES[turn % len(SCHEDULES)], 1000))


@pytest.mark.parametrize(
    ("algorithm", "kind", "schedule", "average_from", "quantity"),
    [
        (TDC, "episodic", SCHEDULES[2], None, "tracking"),
        (TD, "periodic", Blockwise((300, 300), (0.005, 0.02), (0, 0)), None, "mspbe"),
        (GTD2, "continuing", SCHEDULES[3], 500, "error"),
        (TDRC, "continuing", Polynomial(0.01, 0.03), None, "msve"),
        (TDC, "episodic", Blockwise.halving(0.02, 0.06, 2, 1000), 200, "mspbe"),
    ],
)
def test_blocks_averages_and_other_quantities(algorithm, kind, schedule, average_from, quantity):
    assert_close_above(Run(algorithm(problem_of(kind)), schedule, 1000, average_from=average_from), quantity)
