"""Constants, bounds and exact errors against ten digits from a separate implementation."""

import json
from pathlib import Path

import pytest

from tests.command import answer

ROWS = json.loads((Path(__file__).parent / "expected.json").read_text())


def rows_with(key):
    return pytest.mark.parametrize(
        "row", [row for row in ROWS if key in row], ids=lambda row: f"{row['problem']} {row['options']}"
    )


@rows_with("constants")
def test_constants(row):
    found = answer(f"constants {row['problem']} {row['options']}")["constants"]
    assert {name: found[name] for name in row["constants"]} == pytest.approx(row["constants"], rel=2e-9)


@rows_with("bound")
def test_bound(row):
    found = answer(f"bound {row['problem']} {row['options']}")
    assert found["bound"] == pytest.approx(row["bound"], rel=2e-9)
    assert sum(found["terms"].values()) == pytest.approx(row["bound"], rel=2e-9)


@rows_with("exact")
def test_exact_error(row):
    assert answer(f"exact {row['problem']} {row['options']}")["mean"][-1] == pytest.approx(
        row["exact"], rel=2e-9
    )
