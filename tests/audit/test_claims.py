"""No corrected or sharp lemma fails, on random problems or where rounding is at its worst."""

import numpy as np
import pytest

from algorithms.sources import from_arrays
from bounds import audit
from bounds.questions.audit import audit_of
from bounds.study import Study
from bounds.tdc import constants, symbols
from tests.audit.papers import only
from tests.effort import one_in
from tests.support import random_problem

SETTINGS = [{}, {"r_theta": 1e9}, {"alpha": 1e-30, "beta": 1e-15}, {}, {"alpha": 0.5, "beta": 0.05}]
SETTINGS += [{"r_theta": 1e90, "r_w": 1e100}, {"alpha_decay": 0.7, "beta_decay": 0.4}]
THEOREM_3 = {"C_G", "C_g", "K_h", "L_h"}


def failures(result):
    return [each for each in (*result.lemmas, *result.paths) if each.holds is False]


def coin(rewards, gamma, **keys):
    return from_arrays([[0.5, 0.5]] * 2, rewards, gamma=gamma, features=[[1], [1]], **keys)


@one_in(2, algorithm=["tdc", "greedy-gq"], seed=range(len(SETTINGS)))
def test_random_problems_violate_nothing_and_sharp_is_never_above_corrected(algorithm, seed):
    problem = random_problem(seed, control=algorithm == "greedy-gq")
    study = Study(problem, algorithm=algorithm, **SETTINGS[seed % len(SETTINGS)])
    corrected, sharp = study.values("corrected"), study.values("sharp")
    lemmas = [each.constant for each in study.paper.lemmas if each.constant.name not in THEOREM_3]
    assert [each for each in lemmas if sharp[each] > corrected[each] * (1 + 1e-12)] == []

    # The sharp claims imply the corrected ones. Theorem 3 has only the second, and needs constant stepsizes.
    result = audit_of(
        study, corrected.given({each: sharp[each] for each in lemmas}) if algorithm == "tdc" else sharp
    )
    assert failures(result) == []
    assert set(result.unavailable) <= (THEOREM_3 if study.settings.alpha_decay else {"b_f2", "b_g2_prime"})


@one_in(3, gamma=[0, 0.1, 0.7], reward=[1e-20, 1 / 3, 1e29 / 7])
def test_claims_that_are_zero_or_attained_exactly_hold(gamma, reward):
    # One state: nothing is random, so f₂ and all the noise terms vanish.
    result = audit(from_arrays([[1]], [reward], gamma=gamma, features=[[0.3]]), edition="sharp")
    assert failures(result) == []
    assert [result[name].attained for name in ("K_f2", "Z_theta", "Z_z", "L_f1theta", "L_g2z", "Lambda")] == [
        0
    ] * 6
    assert [result[name].ratio for name in ("R_e", "R_z", "K_f1", "K_g2")] == pytest.approx(
        [1] * 4, rel=1e-12
    )


@pytest.mark.parametrize(("reward", "radius"), [(1e30, 1), (1, 1e-90), (1e-30, 1e90)])
def test_a_huge_reward_or_a_tiny_ball_hides_no_violation(reward, radius):
    # θ* = 0 and w*(θ) = −θ/2, so R_w = R_θ/2 and z reaches R_θ. Then ‖g₁‖ = γ‖z‖, and ζ_f1 = rθ.
    study = Study(coin([reward, -reward], 0.5), edition="sharp", r_theta=radius)
    assert failures(audit_of(study)) == []
    true = {constants.R_z: radius, constants.K_g1: radius / 2, constants.K_g2: radius}
    true[constants.K_f1] = reward + radius / 4
    study = Study(study.problem, edition="sharp", r_theta=radius, **only(*(each.name for each in true)))
    result = audit_of(study, study.values().given({name: each * (1 - 1e-9) for name, each in true.items()}))
    assert {each.name for each in true} <= {each.name for each in failures(result)}


@pytest.mark.parametrize("alpha", [1e-3, 1e-30, 1e-250])
def test_a_step_too_short_for_float64_is_still_measured(alpha):
    # On the coin w* has slope −0.9, and the largest slow update, 2 + 0.9·R_θ + 0.1·R_w = 4.3, points inwards.
    result = audit("coin", alpha=alpha, beta=10 * alpha, **only("K_r1"))
    assert result["K_r1"].attained == pytest.approx(0.9 * 4.3, rel=1e-9)


def test_a_huge_ratio_and_nearly_dependent_features_raise_no_false_alarm():
    random = np.random.RandomState(0)
    transitions, rewards = random.dirichlet(np.ones(3), (3, 2)), random.standard_normal((3, 2))
    rare = {"behaviour": [[1e-60, 1]] * 3, "target": [[0.5, 0.5]] * 3}
    close = {"features": [[1, 1], [1, 1 + 1e-5], [0.5, 0.5 - 1e-5]]}
    for keys in (rare, close):
        assert failures(audit(from_arrays(transitions, rewards, gamma=0.9, **keys), edition="sharp")) == []


def test_the_printed_kappa_fails_for_an_envelope_below_one():
    problem = from_arrays([[0.995, 0.005], [0.005, 0.995]], [1, 0], gamma=0.5)
    study = Study(problem, mixing=(0.5, 0.99), **only("m", "kappa"))
    printed, corrected = audit_of(study, study.values("printed")), audit(problem, mixing=(0.5, 0.99))
    assert not printed["kappa"].holds
    assert corrected.holds
    assert corrected["m"].attained == pytest.approx(0.5)  # the distance is 0.99^t/2
    assert not audit_of(study, study.values().given({symbols.m: 0.5 - 1e-9}))["m"].holds
