"""Work is cut up as on a large problem. The results must be the same, and not depend on the cores."""

from contextvars import copy_context

import numpy as np
import pytest

from algorithms import TDRC, Polynomial, Run
from algorithms.base import linalg, threads
from algorithms.certificate import certify, draft, dynamics, verify
from algorithms.moments import cost, exact_error, increment, poisson, stepping, transitions
from tests.support import random_problem


@pytest.fixture
def cut_up(monkeypatch):
    """It calls a function with so many threads, whatever the machine has."""

    def call(jobs, function):
        for module, name, value in (
            (threads, "_count_cores", lambda: 3),
            (linalg, "LARGE_PRODUCT", 0),
            (stepping, "SECONDS_PER_PART", 1e-9),
            (increment, "ENTRIES_PER_PART", 1),
            (poisson, "ENTRIES", 1),
            (poisson, "COLUMNS", 7),
            (transitions, "CACHED_ENTRIES", 50),
            (dynamics, "SHARED_FROM", 0),
            (dynamics, "SHARED_ENTRIES", 30),
            (draft, "LARGEST_DECOMPOSED", 0),
        ):
            monkeypatch.setattr(module, name, value)
        context = copy_context()
        context.run(threads.allowed_jobs.set, jobs)
        return context.run(function)

    return call


@pytest.mark.parametrize("route", ["stepping", "squaring", "jumping"])
def test_the_exact_error(cut_up, monkeypatch, route):
    monkeypatch.setattr("algorithms.moments.curve.choose_route", lambda *_: (route, cost.SHORT_SECONDS))
    monkeypatch.setattr("algorithms.moments.limit.FEW_UNKNOWNS", 0)

    def errors():
        found = exact_error(TDRC(random_problem(1)), Polynomial(1e-3, 0.01), 150, marks=[])
        return [found.mean[-1], found.limit]

    whole = errors()
    assert cut_up(1, errors) == cut_up(3, errors) == pytest.approx(whole, rel=1e-7)


def test_a_certificate_passes_the_check_of_whole_states_too(cut_up, monkeypatch):
    run = Run(TDRC(random_problem(1)), Polynomial(1e-3, 0.01), 3000)
    one, three = (cut_up(jobs, lambda: certify(run, suggest_stepsizes=False)) for jobs in (1, 3))
    assert max(map(len, dynamics.Dynamics.of(run.system).over_pieces(id))) > 1
    assert (one.bound, one.r_theta) == (three.bound, three.r_theta)
    monkeypatch.undo()
    whole = dynamics.Dynamics.of(run.system, run.model.scale)
    terms = verify.verify(whole, run.schedule, run.steps, one.certificate)
    assert sum(terms) == pytest.approx(one.exit_probability)


def test_the_bound_on_a_large_matrixs_eigenvalue():
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.standard_normal((200, 30, 30))).Q
    values = random.standard_normal((200, 30)) * (random.random((200, 30)) < 0.2)
    values[0] = [-1, 0.01, *[0] * 28]  # a norm would be a hundred times too large
    found = draft._above_eigenvalues(rotation * values[:, None] @ rotation.mT)
    assert (found >= values.max(axis=1) - 1e-9).all()
    assert found[0] < 0.0101


def test_a_failure_in_any_piece_is_raised():
    with pytest.raises(ZeroDivisionError):
        threads.shared(lambda each: 1 / each, [3, 2, 1, 0, 1])
