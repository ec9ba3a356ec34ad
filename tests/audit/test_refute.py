"""The search must find what is known to be false, and must never refute what is known to be true."""

import math
import shlex
from functools import partial

import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import eigvalsh, norm

import algorithms
import bounds
from algorithms import InputError, from_arrays, from_outcomes
from tests.command import answer, refusal, run
from tests.theorems import patil

refute = partial(bounds.refute, jobs=1, tries=100)
NOISY = from_outcomes([[0, 0, 0, 1, 1], [0, 1, 0, 1, -1]], gamma=0.5, features=[[4]])
SOURCE = """
from numpy.linalg import norm

def lemma(p, x, theta, w):
    step = x.ratio * (x.td_error(theta) * x.phi - x.estimate(w) * x.gamma_next_phi)
    return norm(step), p.rho_max * (p.r_max + norm(theta) + p.gamma * norm(w))

def broken(p, alpha):
    return 1 / p.gamma
"""


def update_bound(p, x, theta, w):
    step = x.ratio * (x.td_error(theta) * x.phi - x.estimate(w) * x.gamma_next_phi)
    return norm(step), p.rho_max * (p.r_max + (1 + p.gamma) * norm(theta) + p.gamma * norm(w))


def bhandari_2b(p, alpha, steps):
    rate = (1 - p.gamma) * eigvalsh(-p.C)[0]
    if alpha > rate / 8 or np.any(p.theta0 != p.theta_star):
        return None
    return 2 * alpha * p.mean(lambda x: norm(x.td_error(p.theta_star) * x.phi) ** 2) / rate


@pytest.fixture
def claims(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "claims.py").write_text(SOURCE)


@pytest.mark.usefixtures("claims")
def test_a_false_lemma_gets_a_round_counterexample_that_its_command_shows():
    """With φ = ±1, no reward and w = 0, the update has length (1 + γ)|θ|."""
    found = answer("refute claims.py:lemma --tries 100 --jobs 1 --save it.toml", status=1)
    problem = algorithms.load("it.toml")
    assert (found["refuted"], found["left"], found["right"]) == (True, 1.5, 1)
    assert (problem.mdp.gamma, sorted(problem.features.ravel()), problem.mdp.reward.any()) == (
        0.5,
        [-1, 1],
        False,
    )
    assert answer(found["command"].replace("tdbounds", "").replace("counterexample", "it"), status=1)[
        "refuted"
    ]


@pytest.mark.parametrize(
    ("claim", "options", "least", "most"),
    [
        (update_bound, {}, 1, 1),
        (bhandari_2b, patil.SETTING, 0.2, 0.3),
        (patil.theorem_1, patil.SETTING, 0.02, 0.11),
        (partial(patil.theorem_1, repaired=True), patil.SETTING | {"longest_feature": 10}, 0.02, 0.11),
        (
            patil.theorem_3,
            patil.SETTING | {"algorithm": patil.RegularisedTD, "quantity": "own-error"},
            0.02,
            0.11,
        ),
        (partial(patil.corollary_1, power=2), patil.SETTING | {"algorithm": patil.RegularisedTD}, 0.4, 1),
    ],
    ids=["update", "Bhandari 2(b)", "Patil 1", "Patil 1 repaired", "Patil 3", "corollary repaired"],
)
def test_true_claims_hold(claim, options, least, most):
    found = refute(claim, **options)
    assert (found.refuted, found.claim) == (False, None)
    assert least - 1e-9 <= found.worst_ratio <= most
    assert f"held on {found.problems} problems" in repr(found)


def test_patils_theorem_1_fails_for_long_features(tmp_path):
    found = refute(patil.theorem_1, longest_feature=10, tries=400, **patil.SETTING)
    assert (found.problem.mdp.n_states, found.problem.mdp.n_actions) == (1, 2)
    found.save(path := tmp_path / "patil.toml")
    command = shlex.split(path.read_text().splitlines()[1])[2:]
    assert answer(shlex.join(command))["mean"][-1] == pytest.approx(found.left)
    assert bounds.exact(found.problem, **found.options).mean[-1] > found.right
    assert found.right == patil.theorem_1(bounds.Study(path), **found.inputs)


def test_patils_corollary_fails_on_one_state():
    found = refute(patil.corollary_1, **patil.SETTING | {"algorithm": patil.RegularisedTD}, tries=400)
    assert (found.refuted, found.problem.mdp.n_states) == (True, 1)


@pytest.mark.parametrize(
    ("problem", "claim", "options", "bound", "error"),
    [
        ("coin", patil.theorem_1, {"alpha": 0.5}, 0.25636336, 0.0024613478),
        (NOISY, patil.theorem_1, {"alpha": 0.01}, 3.125e-4, 4.8802083e-4),
        (NOISY, partial(patil.theorem_1, repaired=True), {"alpha": 0.01}, 0.005, 4.8802083e-4),
        ("coin", patil.theorem_3, {"alpha": 0.05, "quantity": "own-error"}, 0.1922, 0.0019220513),
        (
            from_arrays([[1]], [1], gamma=0.9),
            patil.corollary_1,
            {"alpha": 0.02, "average_from": 100_001, "steps": 200_001},
            1.55125,
            25,
        ),
    ],
)
def test_patils_values(problem, claim, options, bound, error):
    """From a separate recursion and by hand."""
    is_regularised = claim in (patil.theorem_3, patil.corollary_1)
    options = patil.SETTING | {"average_from": 501, "steps": 1001} | options
    options |= {"algorithm": patil.RegularisedTD} if is_regularised else {}
    inputs = [options[name] for name in ("alpha", "steps", "average_from")] + [0.1] * is_regularised
    assert claim(bounds.Study(problem, **options), *inputs) == pytest.approx(bound, rel=1e-7)
    assert bounds.exact(problem, **options).mean[-1] == pytest.approx(error, rel=1e-7)
    found = refute(
        claim, problems=[problem], **options, tries=1, parameters={"kappa": 0.1} if is_regularised else None
    )
    assert (found.problems, found.refuted) == (1, error > bound)


@pytest.mark.parametrize(
    "claim",
    [
        lambda p, theta: (norm(theta) ** 2, theta @ theta),
        lambda p, theta: (norm((theta + 1e15) - 1e15), norm(theta)),
        lambda p: (norm(p.A @ p.theta_star + p.b), 0),
        lambda p: (norm(scipy.linalg.solve(p.A, p.b) + p.theta_star), 0),
        lambda p, x: (norm(x.phi) - 1, 0),
        lambda p, theta: (theta @ p.C @ theta, eigvalsh(p.C)[-1] * (theta @ theta)),
        lambda p, alpha: (math.exp(math.log(alpha)) - alpha, 0),
        lambda p, alpha: (float.__add__(alpha, 0.3) - 0.3, alpha),
    ],
    ids=["norm", "absorbed", "residual", "scipy", "unit", "negative", "math", "needs floats"],
)
def test_rounding_refutes_nothing(claim):
    found = refute(claim, tries=40)
    assert (found.refuted, found.problems > 30) == (False, True)


def test_a_slight_excess_is_found():
    assert refute(lambda p, theta: (norm(theta), (1 - 1e-14) * norm(theta))).refuted
    assert refute(lambda p: (eigvalsh(-p.C)[-1], 1 - 1e-7)).refuted


def test_a_projected_run_is_judged_by_simulation():
    def on_the_ball(p, alpha, steps, r_theta, share=1):
        return share * (r_theta + max(norm(p.theta_star), norm(p.theta0))) ** 2

    assert not refute(on_the_ball, algorithm="td", tries=40).refuted
    found = refute(partial(on_the_ball, share=0.1), algorithm="td", tries=40)
    assert "confidence" in found.rechecked
    assert bounds.simulate(found.problem, **found.options, runs=999).mean[-1] > found.right


def test_restrictions_are_kept_and_the_default_has_none():
    def is_varied(p):
        return float(p.rho_max > 1) + p.model.chain.terminated.any() + (p.phi_max > 0.31) + (
            p.gamma != 0.7
        ), 0.5

    kept = {"target": "behaviour", "continuing": True, "longest_feature": 0.3, "gamma": 0.7}
    assert not refute(is_varied, **kept).refuted
    assert all(refute(is_varied, **kept | {name: None}).refuted for name in kept)


def test_hypotheses_that_nothing_meets_are_not_called_held():
    found = refute(lambda p, alpha: None, tries=10)
    assert (found.refuted, found.problems, found.worst_ratio) == (False, 0, None)
    assert "held" not in repr(found)
    assert "met the hypotheses" in repr(found)


def test_the_answer_does_not_depend_on_the_workers():
    assert refute(update_bound, tries=120).to_json() == refute(update_bound, tries=120, jobs=2).to_json()


@pytest.mark.parametrize(
    ("paper", "broken"),
    [
        ("xu-zou-liang", {"K_f1", "K", "K_r1", "V_theta", "Z_theta"}),
        ("wang-zou", {"K", "g", "k_zeta", "c_zeta", "Z", "b_g2_prime"}),
    ],
)
def test_the_printed_lemmas_fall_unaided(paper, broken):
    found = refute(paper, edition="printed", tries=40)
    assert broken <= {each.claim for each in found.claims if each.refuted}
    assert not bounds.audit(found.problem, **found.options)[found.claim].holds


def test_the_printed_kappa_falls_to_an_envelope_below_one():
    found = refute("xu-zou-liang", edition="printed", lemma="kappa")
    assert found.options["mixing"][0] < found.options["mixing"][1]


@pytest.mark.parametrize(
    ("paper", "edition"),
    [
        *((paper, edition) for paper in ("xu-zou-liang", "wang-zou") for edition in ("corrected", "sharp")),
        ("bhandari-russo-singal", None),
        ("srikant-ying", None),
    ],
)
def test_what_is_shipped_as_true_holds(paper, edition):
    found = refute(paper=paper, edition=edition, tries=60)
    assert (found.refuted, found.problems >= 15) == (False, True)


def stride(factor, **details):
    """A paper whose lemma is true with the factor 1 + γ, and for short features alone."""
    sheet = bounds.Sheet(f"stride {factor(1)} {details}")
    section = sheet.section("Lemma 1")
    gamma, r_max, R, e0 = section.standard("gamma r_max R_theta norm_e0", "Section 1")
    G = section.constant("G", "G", "Upper bound on an update.", "Lemma 1", r_max + factor(gamma) * R)
    claim = bounds.Claim("error", "(2)", {"ball": (2 * R + 2 * e0 + 1e3 * r_max) ** 2 * 1e6})
    return bounds.Paper(
        name="stride",
        authors="a test",
        algorithms=[algorithms.TD],
        sheet=sheet,
        theorems=[bounds.Theorem("1", "Theorem 1", "It stays near.", "Section 2", [claim])],
        lemmas=[bounds.Lemma(G, "‖δφ‖", lambda p, x, theta: x.td_error(theta) * x.phi)],
        radii=bounds.default_radii,
        on_policy=True,
        **details,
    )


def test_a_plug_ins_lemma_is_audited_and_refuted():
    true, false = stride(lambda gamma: 1 + gamma), stride(lambda gamma: 1 + 0 * gamma)
    signs = from_arrays([[0.5, 0.5]] * 2, [0, 0], gamma=0.5, features=[[1], [-1]])
    audit = partial(bounds.audit, signs, algorithm="td", r_theta=2)
    assert audit(paper=false)["G"].attained == pytest.approx(3)
    assert (audit(paper=true).holds, audit(paper=false).holds, audit(paper=true, set={"G": 2.9}).holds) == (
        True,
        False,
        False,
    )
    assert (refute(true, tries=30).refuted, refute(false, tries=30).claim) == (False, "G")
    assert refute(true, tries=30, longest_feature=3).refuted
    assert not refute(
        stride(lambda gamma: 1 + gamma, unit_features=True), tries=30, longest_feature=3
    ).refuted


def test_audit_takes_a_constant_of_ones_own():
    assert "K_f2, Lemma" in run("audit coin --set K_f2=0.99", status=1).stdout
    assert "one value for a constant" in refusal("audit coin --set gamma=0.5")


@pytest.mark.usefixtures("claims")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("claims.py:broken", "claims.py, line 9:"),
        ("claims.py:broken", "alpha = "),
        ("claims.py:broken", "gamma = 0.0"),
        ("claims.py:other", "nothing that is called other"),
        ("lost.py:lemma", "no file lost.py"),
        ("", "needs one claim"),
        ("claims.py:lemma --edition printed", "this claim is a function"),
        ("claims.py:lemma --problem coin --continuing", "you gave your own"),
        ("claims.py:lemma --target uniform", "can only be behaviour"),
        ("claims.py:lemma --algorithm td --beta 0.1", "--beta does not apply"),
        ("claims.py:lemma --save it.json", "ends in .toml"),
        ("--paper wang-zou --algorithm td", "is about Greedy-GQ"),
        ("--paper wang-zou --lemma X", "--lemma must be one of"),
        ("--paper wang-zou --lemma K --theorem 1", "--lemma or --theorem"),
        ("--paper wang-zou --theorem 9", "--theorem must be one of"),
    ],
)
def test_faults_are_named(line, cause):
    assert cause in refusal(f"refute {line}")


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        (lambda p, zeta: 1, "It names zeta"),
        (lambda: 1, "must take the problem"),
        (lambda p: p.gamma < 1, "must give a number"),
        (lambda p, theta: norm(theta), "must give two sides"),
    ],
)
def test_a_function_of_the_wrong_form_is_refused(claim, cause):
    with pytest.raises(InputError, match=cause):
        refute(claim)
