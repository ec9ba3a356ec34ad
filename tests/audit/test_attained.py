"""The attained side is real, is the maximum where it says so, and catches every claim that is too small."""

from functools import cache

import numpy as np
import pytest

from algorithms.sources import from_arrays, from_outcomes
from bounds import audit
from bounds.greedy_gq.audit import LEMMAS as GREEDY_LEMMAS
from bounds.questions.audit import audit_of
from bounds.study import Study
from bounds.tdc import audit as tdc_audit
from bounds.tdc.audit import LEMMAS as TDC_LEMMAS
from tests.audit import reference
from tests.audit.papers import only
from tests.support import random_problem

EVERY_LEMMA = [("tdc", each.constant.name) for each in TDC_LEMMAS]
EVERY_LEMMA += [("greedy-gq", each.constant.name) for each in GREEDY_LEMMAS]
POINTWISE = [(algorithm, name) for algorithm, name in EVERY_LEMMA if name not in ("m", "kappa")]
AFFINE = {"R_e", "R_z", "N_B", "K_f1", "K_g1", "K_f2", "K_g2", "K", "L_f1theta", "L_f2theta", "L_f2z"}
AFFINE |= {"C_G", "C_g", "K_h"}


def labelled_problem(algorithm, seed=0, dimension=3):
    """Episodic and off-policy. Features are longer than 1, so the user's coordinates are not the model's."""
    random = np.random.RandomState(seed)
    outcomes = [
        [state, action, (state + move) % 4, p, random.uniform(-1, 1), state == 3 and move == 1]
        for state in range(4)
        for action in range(2)
        for move, p in ((action * 2, 0.4), (1, 0.6))
    ]
    control = algorithm == "greedy-gq"
    return from_outcomes(
        outcomes,
        gamma=0.8,
        target="behaviour" if control else [[0.2, 0.8]] * 4,
        features=random.standard_normal((4, *[2] * control, dimension)),
        states=["north", "east", "south", "west"],
        actions=["stay", "go"],
    )


@cache
def study_of(algorithm):
    radii = {"r_theta": 1.5, "r_w": 2} if algorithm == "greedy-gq" else {}
    return Study(labelled_problem(algorithm), algorithm=algorithm, alpha=0.004, beta=0.02, **radii)


@cache
def audited(algorithm):
    return audit_of(study_of(algorithm))


@cache
def audited_with_shrunk_claims(algorithm):
    study = study_of(algorithm)
    known = reference.largest_at_random(study)
    claims = {each.constant: 0.9999 * known[each.constant.name] for each in study.paper.lemmas}
    return audit_of(study, study.values().given(claims))


@pytest.mark.parametrize(("algorithm", "name"), EVERY_LEMMA)
def test_a_claim_below_an_independently_attained_value_is_caught(algorithm, name):
    assert audited(algorithm)[name].holds
    shrunk = audited_with_shrunk_claims(algorithm)
    assert not shrunk[name].holds
    assert shrunk.contradicts_paper
    assert shrunk[name].attained == audited(algorithm)[name].attained


@pytest.mark.parametrize(("algorithm", "name"), POINTWISE)
def test_the_witness_is_in_the_balls_and_gives_the_attained_value(algorithm, name):
    study, finding = study_of(algorithm), audited(algorithm)[name]
    model, witness, zero = study.model, finding.witness, [0.0] * 3
    assert model.scale > 1
    for vector, radius in zip(
        (witness.theta, witness.w, witness.other_theta), (*study.radii, study.radii.theta), strict=True
    ):
        assert np.linalg.norm(vector or zero) <= radius * (1 + 1e-12)

    names = [model.chain.name_transition(o) for o in range(len(model.chain.state))]
    place = witness.transition or f"state {witness.state or 'north'},"
    o = next(o for o, each in enumerate(names) if each.startswith(place))
    given = (witness.theta, witness.w, witness.direction, witness.other_theta)
    vectors = [model.coordinates.to_model(np.array(each or zero), "witness")[None] for each in given]
    expected = reference.QUANTITIES[algorithm](study, o, *vectors)[name].item()
    assert finding.attained == pytest.approx(expected, rel=1e-4)
    assert finding.rounding < 1e-9 * finding.attained


def test_the_mixing_claims_agree_with_powers_of_the_transition_matrix():
    for name in ("m", "kappa"):
        finding = audited("tdc")[name]
        expected = reference.mixing(study_of("tdc"), finding.witness.lag)[name]
        assert finding.attained == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_exact_maxima_and_searches_agree_with_a_grid_on_the_circles(seed):
    study = Study(labelled_problem("tdc", seed, dimension=2))
    result, (radii, _, _) = audit_of(study), reference.scaled(study)
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    first, second = np.repeat(circle, 90, axis=0), np.tile(circle, (90, 1))
    on_grid = reference.largest(study, radii.theta * first, radii.w * second, second, None)
    A_t, B_t, C_t = np.stack([study.model.sample_matrices(o)[:3] for o in range(16)], axis=1)
    on_grid["C_G"] = np.linalg.norm(np.block([[A_t, B_t], [10 * A_t, 10 * C_t]]), 2, axis=(1, 2)).max()

    assert {each.name for each in result.lemmas if each.method == "exact"} == AFFINE
    for name, value in on_grid.items():
        if name in AFFINE:  # half a step of the grid costs less than 0.2%
            assert value * (1 - 1e-9) <= result[name].attained <= value * 1.002, name
        else:
            assert result[name].attained >= 0.999 * value, name


@pytest.mark.parametrize(("limit", "names"), [("BUDGET", AFFINE - {"R_e", "R_z"}), ("SOLVES", {"L_f1theta"})])
def test_what_is_cut_short_for_cost_is_called_a_search_and_still_comes_close(monkeypatch, limit, names):
    study = Study("garnet:20,3,3,8", **only(*AFFINE))
    exact = audit_of(study)
    monkeypatch.setattr(tdc_audit, limit, 0)
    searched = audit_of(study)
    assert {name for name in AFFINE if searched[name].method == "search"} == names
    for name in names:
        assert exact[name].method == "exact"
        assert 0.95 * exact[name].attained <= searched[name].attained <= exact[name].attained * (1 + 1e-12), (
            name
        )


@pytest.mark.parametrize("radius", [3, 1e6])
def test_the_search_finds_the_softmax_constants_however_small_their_hill(radius):
    # With features ±1, π = 1/(1 + exp(−2σθ)) and V̄ = θ·tanh(σθ).
    problem = from_arrays([[[1], [1]]], [[1, 0]], gamma=0.5, features=[[[1], [-1]]])
    result = audit(problem, algorithm="greedy-gq", edition="sharp", softmax=2, r_theta=radius)
    x = np.linspace(0, 5, 100_001)
    expected = {"k1": 1, "k2": 8 / 27**0.5, "Phi": max(np.tanh(x) + x / np.cosh(x) ** 2), "H": 4}
    assert {name: result[name].attained for name in expected} == pytest.approx(expected, rel=1e-4)
    assert result.holds


def test_one_large_reward_among_thousands_of_transitions_is_found():
    rewards = np.zeros((150, 1, 150))
    rewards[70, 0, 33] = -1000
    problem = from_arrays(np.full((150, 1, 150), 1 / 150), rewards, gamma=0.5, features=np.ones((150, 1, 1)))
    finding = audit(problem, r_theta=2, **only("Delta", algorithm="greedy-gq"))["Delta"]
    assert finding.attained == pytest.approx(1001)  # |r + (γ − 1)θ| at θ = 2
    assert finding.witness.transition == "state 70, action 0 → 33, reward -1000"


def test_the_seed_decides_the_search_and_nothing_else():
    first, again, other = (audit(random_problem(0), seed=seed) for seed in (1, 1, 2))
    assert first.to_json() == again.to_json()
    assert first["K_f1"] == other["K_f1"]
    assert first["K_r3"].witness != other["K_r3"].witness
