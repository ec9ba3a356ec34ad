"""Imports and the cache of compiled kernels, in fresh processes on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import algorithms

PATH = """
from algorithms.simulation import sample_path
from algorithms.sources import load
from algorithms.tdc import TDC
print(sample_path(TDC(load("garnet")).chain, 20).tolist())
"""
SQUARE = """
import numpy as np
from algorithms.base import sparse
print(sparse.squared_lengths(sparse.Sparse.of(np.array([[3.0]])), np.ones((1, 1, 8)))[0, 0])
print(sum(sparse._sum_squares.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    source = Path(algorithms.__file__).parent
    return shutil.copytree(source, tmp_path / "algorithms", ignore=shutil.ignore_patterns("__pycache__"))


def python(code, directory, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=directory, env=environment, text=True).splitlines()


def test_limits_and_results_come_without_numba(package):
    code = "from algorithms.simulation import MAX_STEPS, Curve, SimulationResult, estimated_seconds\n"
    assert python(code + "import sys; print('numba' in sys.modules)", package.parent) == ["False"]


def test_kernels_are_cached_until_a_callee_in_another_file_changes(package):
    assert python(SQUARE, package.parent) == ["9.0", "0"]
    assert python(SQUARE, package.parent) == ["9.0", "1"]

    callee = package / "base" / "vectors.py"
    callee.write_bytes(callee.read_bytes().replace(b'operator.mul, "fmul"', b'operator.mul, "fadd"'))
    assert python(SQUARE, package.parent) == ["8.0", "0"]


def test_simulating_works_with_nowhere_to_cache(package):
    # A file in a directory's place stops even the superuser, whom permissions do not.
    blocked = package / "simulation" / "__pycache__"
    blocked.touch()
    [path] = python(PATH, package.parent, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert path.count(",") == 19
    assert not list(package.parent.rglob("*.nbi"))
