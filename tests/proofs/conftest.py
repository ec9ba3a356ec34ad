import pytest

from bounds.core import iteration


@pytest.fixture
def short_chunks(monkeypatch):
    """A recursion runs to the end of a chunk, which is far beyond these tests' horizons."""
    monkeypatch.setattr(iteration, "CHUNK", 512)
    iteration._path.cache_clear()
    yield
    iteration._path.cache_clear()
