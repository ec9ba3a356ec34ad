"""`check` runs every method. A test that reads only some of them allows the others no time."""

import pytest

from bounds.questions.check import findings


@pytest.fixture
def no_certificate(monkeypatch):
    monkeypatch.setattr(findings, "LONGEST_CERTIFICATE", 0)


@pytest.fixture
def only_simulation(monkeypatch, no_certificate):
    monkeypatch.setattr(findings, "LONGEST_EXACT", 0)
