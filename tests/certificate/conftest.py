import pytest

from tests.certificate.witness import little_tuning


@pytest.fixture(autouse=True)
def _little_tuning():
    """Here the search itself is tested, so each test chooses its effort."""


@pytest.fixture
def quickly():
    with little_tuning():
        yield
