import pytest

from tests.certificate.witness import little_tuning


@pytest.fixture
def quickly():
    with little_tuning():
        yield
