"""The two papers that are shown as published, against hand values and against the true error."""

from pathlib import Path

import numpy as np
import pytest
from scipy import linalg

import algorithms
import bounds
from tests.command import answer, refusal, run
from tests.support import random_problem

BHANDARI = {"algorithm": "td", "paper": "bhandari-russo-singal", "start": "stationary"}
LINEAR = ["td", "tdc", "tdc-weighted", "gtd2", "tdrc"]
# The coin has θ* = 10/9, ω = 1, γ = 0.1 and R = 20/9, and mixes in one step.
START, G = 100 / 81, 2 + 40 / 9


@pytest.mark.parametrize(
    ("options", "by_hand"),
    [
        ({"theorem": "3a", "steps": 1e6}, (START + 21 * G**2) / (2 * 1e3 * 0.9)),
        ({"alpha": 1e-4, "steps": 3e4}, np.exp(-5.4) * START + 1e-4 * 21 * G**2 / 1.8),
        ({"theorem": "3c", "steps": 1e5}, 33 * G**2 * (1 + np.log(1e5)) / (1e5 * 0.81)),
    ],
    ids=["3a", "3b", "3c"],
)
@pytest.mark.usefixtures("only_simulation")
def test_bhandari_bounds_the_error_from_below_the_start(options, by_hand):
    found = bounds.check("coin", runs=32, **BHANDARI, **options)
    assert found.bound.bound == pytest.approx(by_hand)
    assert (found.verdict, found.simulation.about) == ("informative", "projected")
    assert found.simulation.mean[-1] + 4 * found.simulation.stderr[-1] < found.bound.bound < START
    assert found.simulation.run.average_from == (0 if "theorem" in options else None)


def test_bhandaris_stepsizes_are_for_features_no_longer_than_one():
    short, long = (bounds.bound("coin", features=[[size]] * 2, theorem="3c", **BHANDARI) for size in (1, 3))
    assert (short.settings["alpha"], short.settings["alpha_decay"]) == pytest.approx((1 / 0.9, 1))
    assert (long.settings["alpha"], long.bound) == pytest.approx((1 / 8.1, short.bound / 9))


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        ("coin", {"start": None}, "--start stationary"),
        ("two-state", {}, "a target that is the behaviour"),
        ("boyan", {"start": None}, "no episodes"),
        ("garnet", {"target": "behaviour"}, "a reward that the state and the next state decide"),
        ("coin", {"alpha": 0.6}, "Lower --alpha"),
        ("coin", {"theorem": "3a", "alpha": 0.01}, "1/√T"),
        ("coin", {"theorem": "3c", "alpha_decay": 0.5}, "1/(t + 1)"),
        ("coin", {"theorem": "3a", "average_from": 10}, "all the iterates"),
        ("coin", {"average_from": 0}, "last iterate"),
    ],
)
def test_bhandari_names_the_hypothesis_that_fails(problem, options, cause):
    found = bounds.bound(problem, **BHANDARI | options)
    assert (found.verdict, found.bound) == ("not-applicable", None)
    assert cause in found.reason


STICKY = algorithms.from_arrays(
    [[0.9, 0.1], [0.1, 0.9]], [1, -1], gamma=0.5, features=[[1], [1]], start="stationary"
)


@pytest.mark.parametrize(
    ("problem", "options", "bound", "error"),
    [
        ("coin", {"theorem": "2b", "alpha": 0.05}, 0.11111111, 0.028417164),
        (STICKY, {"sampling": "iid", "alpha": 0.05}, 0.2, 0.050632911),
        ("coin", {"theorem": "2c"}, 0.023914148, 0.0016167013),
    ],
    ids=["2b", "the default for i.i.d. samples", "2c"],
)
def test_bhandaris_theorem_2_brings_its_own_sampling(problem, options, bound, error):
    options |= {"algorithm": "td", "paper": "bhandari-russo-singal", "steps": 1000}
    found = bounds.bound(problem, **options)
    assert (found.bound, found.settings["sampling"]) == (pytest.approx(bound, rel=1e-7), "iid")
    assert found.run.is_plain
    assert bounds.exact(problem, **options).mean[-1] == pytest.approx(error, rel=1e-7)


def test_bhandaris_theorem_2_says_nothing_of_a_trajectory_or_off_policy():
    options = {"algorithm": "td", "paper": "bhandari-russo-singal", "theorem": "2b", "alpha": 0.05}
    assert "about i.i.d. samples" in bounds.bound(STICKY, sampling="markov", **options).reason
    assert "a target that is the behaviour" in bounds.bound("two-state", **options).reason
    # There the error would be twice the bound.
    assert bounds.exact(STICKY, algorithm="td", alpha=0.05, steps=1000).mean[-1] == pytest.approx(0.40966628)


def test_bhandaris_theorem_2a_is_on_the_values():
    """With φ = 2 the values are twice θ, and σ² = 1 for the halved features."""
    options = {"algorithm": "td", "paper": "bhandari-russo-singal", "theorem": "2a", "steps": 400}
    options |= {"features": [[2], [2]], "quantity": "weighted-error"}
    assert bounds.bound("coin", **options).bound == pytest.approx((START + 2) / (20 * 0.9))
    found = bounds.exact("coin", **options)
    assert found.curves["weighted-error"] == pytest.approx(4 * found.curves["error"])


@pytest.mark.parametrize("algorithm", LINEAR)
@pytest.mark.usefixtures("no_certificate")
def test_srikant_and_ying_bound_the_error_from_below_the_start(algorithm):
    options = {"algorithm": algorithm, "paper": "srikant-ying"}
    remedy = bounds.plan("coin", error=1, schedules="constant", **options).guarantee
    options |= {"alpha": remedy.alpha, "beta": remedy.beta, "steps": remedy.steps}
    found = bounds.check("coin", runs=8, **options)
    assert (found.verdict, found.bound.trivial, found.simulation.about) == ("informative", None, "plain")
    assert found.exact.mean[-1] < found.bound.bound <= 1 < START
    claimed = [
        (bound, error) for bound, error in zip(found.bound.along, found.exact.mean, strict=True) if bound
    ]
    assert len(claimed) > 30
    assert all(error < bound for bound, error in claimed)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("algorithm", LINEAR)
def test_srikant_and_ying_from_dense_matrices_of_the_plain_update(algorithm, seed):
    beta = None if algorithm == "td" else 3e-25
    found = bounds.bound(
        random_problem(seed), algorithm=algorithm, paper="srikant-ying", alpha=1e-25, beta=beta, steps=1e27
    )
    model, envelope = found.run.model, found.study.envelope
    d, n, chain = model.dimension, model.dimension * len(model.blocks), model.chain

    def direction(o, x):
        slow, fast = model.directions(o, model.theta_star + x[:d], np.append(x[d:], np.zeros(2 * d - n)))
        return np.append(slow, 3 * fast)[:n]

    h = np.array([direction(o, np.zeros(n)) for o in range(len(chain.state))])
    H = np.array([np.transpose([direction(o, x) - h[o] for x in np.eye(n)]) for o in range(len(h))])
    divisor = max(1, np.linalg.norm(H, 2, axis=(1, 2)).max())
    mean = np.tensordot(chain.stationary[chain.state] * chain.probability, H, 1) / divisor
    if np.linalg.eigvals(mean).real.max() > 0:
        assert "Hurwitz" in found.reason
        return
    low, *_, high = np.linalg.eigvalsh(linalg.solve_continuous_lyapunov(mean.T, -np.eye(n)))[[0, -1]]
    epsilon, h_max = 1e-25 * model.scale**2 * divisor, np.linalg.norm(h, axis=1).max() / divisor
    tau = 1 + next(j for j in range(10**5) if 2 * max(1, h_max) * envelope(j) <= epsilon)
    x0 = np.linalg.norm(np.append(model.theta0 - model.theta_star, model.w0))
    start = high / low * np.exp(-0.9 * epsilon / high * 1e27) * (1.5 * x0 + h_max / 2) ** 2
    floor = 2 * (55 * high * (1 + h_max) ** 3 + high * h_max**2) * high * epsilon * tau / (0.9 * low)
    assert [float(each) * model.scale**2 for each in found.terms.values()] == pytest.approx(
        [start, floor], rel=1e-6, abs=1e-300
    )


def test_srikant_and_ying_on_the_coin():
    found = answer("bound coin --paper srikant-ying --alpha 3.7e-5 --beta 3.7e-5 --steps 1.2e5")
    assert found["verdict"] == "informative"
    assert found["bound"] < START


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("baird --algorithm td", "Hurwitz"),
        ("coin --algorithm gtd2", "Lower the stepsizes"),
        ("coin --algorithm gtd2 --r-theta 5", "plain GTD2"),
        ("coin --algorithm tdrc --quantity tracking", "nothing about"),
    ],
)
@pytest.mark.usefixtures("only_simulation")
def test_srikant_and_ying_say_why_they_do_not_apply(line, cause):
    found = answer(f"check {line} --steps 100")
    assert (found["verdict"], found["bound"]["paper"]) == ("not-applicable", "srikant-ying")
    assert cause in found["reason"]
    assert found["simulation"]["steps"][-1] == 100


def test_srikant_and_ying_do_not_cover_an_algorithm_that_converges_elsewhere():
    class Shrinking(algorithms.TD):
        def theta_direction(self, x, theta, w):
            return super().theta_direction(x, theta, w) - theta / 100

    assert "converges elsewhere" in bounds.bound("coin", algorithm=Shrinking, alpha=1e-6).reason


@pytest.mark.parametrize("paper", ["srikant-ying", "bhandari-russo-singal"])
def test_no_editions_errata_or_lemmas_are_shown(paper, tmp_path):
    options = f"coin --algorithm td --paper {paper} --start stationary --alpha 1e-5"
    report = tmp_path / "report.html"
    lines = [
        f"check {options} --html {report}",
        f"constants {options}",
        f"explain G --paper {paper}".replace("G", "tau"),
    ]
    for shown in [
        *(run(line).stdout for line in lines),
        run(f"constants {options} --latex").stdout,
        report.read_text("utf-8"),
    ]:
        assert not [
            word
            for word in ("edition", "orrected", "rinted", "Errata", "Audit")
            if word in shown.partition("base64")[0]
        ]
    assert answer(f"bound {options}")["edition"] is None
    assert answer(f"audit {options}")["lemmas"] == answer(f"errata --paper {paper}")["errata"] == []
    assert "as published" in refusal(f"bound {options} --edition sharp")


@pytest.mark.parametrize("quantity", ["msve", "mspbe"])
def test_a_bound_on_the_error_bounds_the_value_errors(quantity):
    options = {"alpha": 1e-12, "beta": 1e-8, "steps": 1e14}
    error, found = (
        bounds.bound("random-walk-dependent", quantity=each, edition="sharp", **options)
        for each in ("error", quantity)
    )
    study = found.study
    misses = study.features @ study.theta_star - study.true_values
    if quantity == "msve":
        floor, gain = study.model.chain.stationary @ misses**2, np.linalg.eigvalsh(-study.C)[-1]
    else:
        floor, gain = 0, np.linalg.eigvalsh(study.A.T @ np.linalg.solve(-study.C, study.A))[-1]
    for ours, theirs in ((found.bound, error.bound), (found.trivial, error.trivial)):
        assert ours == pytest.approx((np.sqrt(floor) + np.sqrt(gain * theirs)) ** 2)
    assert float(sum(found.terms.values())) == pytest.approx(found.bound)
    assert bounds.exact("random-walk-dependent", quantity=quantity, **options).mean[-1] < found.bound


def test_bhandari_is_cited_in_the_version_that_numbers_the_theorem():
    root = Path(__file__).parents[2]
    for name in ("README.md", "CITATION.cff", "docs/reference-bhandari-russo-singal.md"):
        assert "arXiv:1806.02450v2" in (root / name).read_text(encoding="utf-8")
