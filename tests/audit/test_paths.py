"""The paths are the algorithm's own, and the inequalities along them can fail."""

import numpy as np
import pytest

from algorithms.sources import from_arrays
from bounds.analysis.lemma import walk
from bounds.analysis.measuring import Mixing
from bounds.questions.audit import check_along
from bounds.study import Study
from tests.support import random_problem


def walked(study):
    return walk(study.paper.lemmas[0].domain(study.run(projection=True), Mixing(study.model), seed=0))


def checked(study, **claims):
    values = study.values().given({study.paper.sheet[name]: each for name, each in claims.items()})
    steps = walked(study)
    return {each.name: check_along(steps, each, values) for each in study.paper.inequalities}


def one_state(algorithm, **options):
    features = [[[1]]] if algorithm == "greedy-gq" else [[1]]
    problem = from_arrays([[[1]]], [[1]], gamma=0.5, features=features)
    return Study(problem, algorithm=algorithm, edition="sharp", **{"alpha": 0.01, "beta": 0.1} | options)


@pytest.mark.parametrize(("algorithm", "alpha"), [("tdc", 5), ("greedy-gq", 0.05)])
def test_each_step_is_the_models_update_on_a_path_of_the_chain(algorithm, alpha):
    problem = random_problem(1, control=algorithm == "greedy-gq")
    study = Study(problem, algorithm=algorithm, alpha=alpha, beta=0.1, alpha_decay=0.6, beta_decay=0.4)
    model, steps = study.model, walked(study)
    radii, before, after = study.radii.times(model.scale), steps.before, steps.after
    for k in range(0, len(before.o), 7):
        stepsizes = np.array(study.schedule.at(steps.time[k])) * model.scale**2
        arguments = (before.o[k], before.theta[k], before.w[k], *stepsizes, *[radii] * (algorithm == "tdc"))
        np.testing.assert_allclose(model.update(*arguments), [after.theta[k], after.w[k]], rtol=1e-9)
    assert np.linalg.norm(after.theta, axis=1).max() <= radii.theta * (1 + 1e-12)
    assert np.linalg.norm(after.w, axis=1).max() <= radii.w * (1 + 1e-12)

    o, chain = before.o[steps.path == 0], model.chain
    assert len(o) == 100
    assert (chain.terminated[o[:-1]] | (chain.next_state[o[:-1]] == chain.state[o[1:]])).all()


def test_transitions_come_with_their_stationary_frequencies():
    study = Study(random_problem(1))
    chain, o = study.model.chain, walked(study).before.o
    frequencies = np.bincount(o, minlength=len(chain.state)) / len(o)
    np.testing.assert_allclose(frequencies, chain.stationary[chain.state] * chain.probability, atol=0.03)


@pytest.mark.parametrize(
    ("algorithm", "name", "claims"),
    [
        ("tdc", "tracking", {"lambda_w": -10}),
        ("tdc", "tracking", {"K_r1": 0, "V_z": 0}),
        ("tdc", "error", {"N_B": 0, "V_theta": 0}),
        ("tdc", "error", {"lambda_theta": -5}),
        ("greedy-gq", "tracking", {"L_omega": 0, "U": 0}),
        ("greedy-gq", "descent", {"Phi": 0}),
        ("greedy-gq", "descent", {"K": 0}),
    ],
)
def test_an_inequality_with_a_wrong_constant_fails(algorithm, name, claims):
    study = one_state(algorithm)
    assert checked(study)[name].holds
    finding = checked(study, **claims)[name]
    assert finding.holds is False
    assert 0 < finding.violations <= finding.steps
    assert finding.witness.transition == "state 0, action 0 → 0, reward 1"


@pytest.mark.parametrize(("algorithm", "name"), [("tdc", "error"), ("greedy-gq", "descent")])
def test_the_slow_inequality_is_tight_for_short_steps(algorithm, name):
    # In one dimension Cauchy-Schwarz loses nothing, and the α² terms vanish beside the α ones.
    assert 0.999 < checked(one_state(algorithm, alpha=1e-7))[name].ratio <= 1


def test_steps_lost_in_rounding_or_outside_the_balls_are_not_called_a_pass():
    lost = checked(one_state("tdc", alpha=1e-40, beta=1e-30))["error"]
    assert (lost.holds, lost.unresolved) == (None, lost.steps)
    outside = checked(one_state("greedy-gq", alpha=1e6))["descent"]
    assert (outside.holds, outside.steps) == (None, 0)
