"""A new paper needs its own module and one registration, and nothing else."""

import pytest

from bounds.registry import ALGORITHMS
from tests.command import answer, run


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "stride", "tests.frame.third_paper:Stride")


def test_check_works():
    """On the coin K = 2 + 1.1·(20/9) + 0.1·3, and θ* = 10/9."""
    found = answer("check coin --algorithm stride --alpha 1e-4 --steps 100")
    assert found["verdict"] == "informative"
    assert found["bound"]["bound"] == pytest.approx((10 / 9 + 0.01 * (2 + 22 / 9 + 0.3)) ** 2)
    assert found["simulation"]["mean"][-1] < found["bound"]["bound"]


def test_constants_and_explain_work():
    assert answer("constants coin --algorithm stride")["constants"]["K"] == pytest.approx(2 + 22 / 9 + 0.3)
    assert [each["algorithm"] for each in answer("explain K")["entries"]] == ["tdc", "greedy-gq", "stride"]
    assert "Verdict: vacuous" in run("bound coin --algorithm stride").stdout
