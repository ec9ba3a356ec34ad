"""Here the search itself is tested, so it has its full effort unless a test asks for less."""

import pytest

from tests.effort import LITTLE_TUNING, using


@pytest.fixture
def quickly():
    with using(LITTLE_TUNING):
        yield
