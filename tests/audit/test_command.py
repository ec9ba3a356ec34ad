"""The audit as a user meets it."""

import json
import shlex

import pytest

from algorithms.sources import from_arrays
from bounds import NotApplicableError, audit
from tests.audit.papers import only
from tests.command import answer, run

# Two states that swap with probability 0.95, and φ = ±1. Then J″ = 2(1 + 0.9·0.9)² = 6.5522.
SWAP = {
    "gamma": 0.9,
    "transitions": [[0.05, 0.95], [0.95, 0.05]],
    "rewards": [0, 0],
    "features": [[[1]], [[-1]]],
}


def lemma(audited, name):
    return next(each for each in audited["lemmas"] if each["name"] == name)


def test_the_coin_refutes_the_printed_K_f1():
    found = lemma(answer("audit coin --edition printed", status=1), "K_f1")
    # f₁ = 1.9 − 0.81·θ on the reward 2, at θ = −20/9; the claim is (1.1 + 2)·1.1.
    assert (found["attained"], found["claimed"]) == pytest.approx((3.7, 3.41))
    assert (found["holds"], found["method"]) == (False, "exact")
    assert found["witness"]["theta"] == pytest.approx([-20 / 9])


def test_two_swapping_states_refute_the_printed_K(tmp_path):
    (path := tmp_path / "swap.json").write_text(json.dumps(SWAP))
    line = f"audit {shlex.quote(str(path))} --algorithm greedy-gq --softmax 0.001 --r-theta 1"
    found = lemma(answer(f"{line} --edition printed", status=1), "K")
    assert (found["attained"], found["claimed"]) == pytest.approx((6.5522, 3.4438), abs=5e-5)
    assert (found["holds"], found["method"]) == (False, "search")
    answer(line, status=0)


@pytest.mark.parametrize(
    ("edition", "status", "sentences"),
    [
        ("printed", 1, ["K_f1, Lemma 12: ‖f₁‖ reaches 3.7, against a claim of 3.41."]),
        ("corrected", 0, ["No violation found."]),
        (
            "sharp",
            0,
            [
                "An excess below the rounding error would be missed for L_f2theta",
                "C_G, C_g, K_h, L_h: Theorem 3 has no sharp edition.",
            ],
        ),
    ],
)
def test_tables_figure_and_status(tmp_path, edition, status, sentences):
    outcome = run(f"audit coin --edition {edition} --plot {shlex.quote(str(tmp_path / 'audit.svg'))}", status)
    assert [each for each in sentences if each not in outcome.stdout] == []
    assert ("claim fails" in (tmp_path / "audit.svg").read_text()) == bool(status)


def test_a_periodic_chain_loses_only_its_mixing_claims():
    result = audit(from_arrays([[0, 1], [1, 0]], [1, 0], gamma=0.5))
    assert set(result.unavailable) == {"m", "kappa"}
    assert result.holds
    with pytest.raises(NotApplicableError, match="periodic"):
        result["m"]


def test_blocks_leave_out_theorem_3():
    assert set(audit("coin", blocks=3).unavailable) == {"C_G", "C_g", "K_h", "L_h"}


def test_step_bounds_are_left_out_where_their_hypotheses_fail():
    result = audit(
        "coin", features="tabular", alpha=1e9, beta=0.1, **only("b_f2", "U", algorithm="greedy-gq")
    )
    assert "α_t ≤ β_t" in result.unavailable["b_f2"]
    assert "Not checked" in repr(result)
