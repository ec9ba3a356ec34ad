"""Problems within the limits load, and those past them are refused before anything is allocated."""

import tracemalloc
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from algorithms.base import limits
from algorithms.base.errors import LimitError
from algorithms.greedy_gq import GreedyGQ
from algorithms.sources import from_arrays, from_outcomes, from_sparse, load
from algorithms.tdc import TDC


def assert_refused_without_allocating(call, message):
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=message):
            call()
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: load("garnet:1000000,4,3,5"), "states: 1,000,000, where the limit is 10,000"),
        (lambda: load("garnet:10,100000,3,5"), "actions"),
        (lambda: load("garnet:10000,1000,100,5"), "outcomes"),
        (lambda: load("garnet:10,2,3,1000000000"), "features"),
        (lambda: load("coin", features="random:1000000000"), "features"),
        (lambda: from_outcomes([[0, 0, 1e9, 1, 0, False]], gamma=0), "states"),
        (lambda: from_outcomes([[0, 1e300, 0, 1, 0, False]], gamma=0), "actions: more than 1e18"),
        (lambda: from_outcomes(np.broadcast_to(np.int8(0), (2 * 10**7, 6)), gamma=0), "outcomes"),
        (lambda: from_arrays(np.broadcast_to(np.int8(0), (10**5, 10**5)), [], gamma=0), "entries"),
        (lambda: from_arrays([[0] * 10**5] * 10**4, [], gamma=0), "entries in transitions"),
        (lambda: from_arrays(sparse.coo_array((10**9, 10**9)), [], gamma=0), "states"),
        (lambda: from_sparse(sparse.coo_array((10**9, 10**9)), [], gamma=0), "states"),
        (lambda: GreedyGQ(load("garnet:2000,4,3,5", features="tabular")), "tabular features: 8,000"),
        (lambda: GreedyGQ(load("garnet:3000,4,3,5000")), "feature entries"),
    ],
)
def test_a_request_past_a_limit(call, message):
    assert_refused_without_allocating(call, message)


@pytest.mark.parametrize(
    ("key", "descr", "shape"),
    [
        ("transitions", "<f8", (10**6, 10**6)),
        ("outcomes", "<f8", (2 * 10**7, 6)),
        ("features", "<f8", (10**4, 10**4)),
        ("states", "<U100000000", (100,)),
        ("rewards", "<U1", (10**12, 0)),
    ],
)
def test_an_npz_header_past_a_limit(key, descr, shape, tmp_path):
    with zipfile.ZipFile(tmp_path / "p.npz", "w") as archive, archive.open(f"{key}.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": descr, "fortran_order": False, "shape": shape})
    assert_refused_without_allocating(lambda: load(tmp_path / "p.npz"), "Too many")


def test_a_giant_file(tmp_path):
    with (tmp_path / "p.json").open("wb") as stream:
        stream.truncate(limits.MAX_TEXT_BYTES + 1)
    assert_refused_without_allocating(lambda: load(tmp_path / "p.json"), "bytes in the file")
    (tmp_path / "p.json").unlink()


def test_five_thousand_states_and_five_million_outcomes():
    # Every state jumps by one of the same 1,000 offsets, so the stationary law is uniform.
    state, offset = np.divmod(np.arange(5_000_000), 1000)
    columns = (state, offset // 250, (state + offset) % 5000, 1 / 250, 1, False)
    outcomes = np.array(np.broadcast_arrays(*columns)).T
    model = TDC(from_outcomes(outcomes, gamma=0.9, features=np.ones((5000, 1))))
    assert_allclose(model.chain.stationary, 1 / 5000)
    assert_allclose(model.theta_star, [10])
