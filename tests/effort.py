"""How hard the tests work. With THOROUGH=1 they take every combination of their cases."""

import os
from contextlib import contextmanager
from itertools import product

import pytest

THOROUGH = bool(os.environ.get("THOROUGH"))

# Soundness never depends on how good a certificate's design is.
LITTLE_TUNING = {
    "algorithms.certificate.search.MARCH_SECONDS": 0.01,
    "algorithms.certificate.search.STEADY_SECONDS": 0.01,
    "algorithms.certificate.search.FEWEST_ROUNDS": 4,
}
CHEAPEST_CERTIFICATE = LITTLE_TUNING | {
    "algorithms.certificate.search.SMALL_ROUND": 0,
    "algorithms.certificate.march.FINENESS": 1.3,
}
SHORT_CLIMBS = {"bounds.analysis.random_search.ROUNDS": 8}


@contextmanager
def using(settings):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setattr(name, value)
        yield


def one_in(count, **axes):
    """Parametrise by every `count`-th diagonal of the axes' product, in which each value still comes up."""
    values = [list(each) for each in axes.values()]
    kept = [at for at in product(*map(range, map(len, values))) if THOROUGH or sum(at) % count == 0]
    assert all({at[axis] for at in kept} == set(range(len(each))) for axis, each in enumerate(values))
    return pytest.mark.parametrize(
        tuple(axes), [tuple(each[k] for each, k in zip(values, at, strict=True)) for at in kept]
    )
