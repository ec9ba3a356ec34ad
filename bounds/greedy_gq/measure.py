"""From a problem to the symbols of the Greedy-GQ analysis, and to its default radii.

Several are read off the noise-free flow θ′ = −∇J/2, which Greedy-GQ follows when its stepsizes are small. Its
time is Σ α_t. An explicit method takes the first stretch, since it needs no Jacobian. An implicit one takes
the rest, where the fast modes have died and the slow ones can last for 1e10 units of time. The steps depend
on the problem alone, so no answer depends on the questions that came before it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.linalg import farthest_point, fewest_rows, length, spectral_norm
from algorithms.base.numbers import text
from algorithms.greedy_gq import GreedyGQ
from algorithms.model.model import Radii
from algorithms.stepsizes import Polynomial
from algorithms.updates.run import Run
from bounds.analysis.measuring import Analysis, Measurements, Mixing
from bounds.analysis.probe import Ball, Probe
from bounds.analysis.random_search import RandomSearch
from bounds.core.assumption import NotApplicableError
from bounds.core.editions import Edition
from bounds.core.values import Values
from bounds.greedy_gq import symbols as s
from bounds.greedy_gq.audit import GreedyDomain
from bounds.greedy_gq.constants import Phi, W, g

EXPLICIT_TIME, EXPLICIT_STEPS = 1000.0, 1000
IMPLICIT_STEPS = 5000
IMPLICIT_BUDGET = 2e10  # feature entries read, and operations of the factorisations
SETTLED = 1e-9
SEARCH_BUDGET = 8e8  # feature entries read
MOST_DECOMPOSED = 600  # features: beyond that the caps would take seconds, and the lemmas' own stand
ROUNDING = 1e-9  # relative: room for float64, so that a cap which is attained stays a bound


class Reach(NamedTuple):
    """The largest ‖θ‖ and ‖ω*(θ)‖ so far. If the flow could not be followed, that is up to `lost_at`."""

    theta: float
    w: float
    lost_at: float | None = None


class Flow:
    """In the model's coordinates. It is followed only as far as it is asked about."""

    def __init__(self, model: GreedyGQ) -> None:
        self._model = model
        self._size = float(np.linalg.norm(model.theta0)) + model.r_max or 1.0
        self._times, self._reaches = [0.0], [self._including(model.theta0, Reach(0, 0))]
        self._paths: list[Callable[[float], Floats]] = []
        self._settled = self._is_at_rest(model.theta0)
        self._solvers = self._steps()

    def reach(self, duration: float) -> Reach:
        while self._times[-1] < duration and not self._settled:
            if (solver := next(self._solvers, None)) is None:
                return self._reaches[-1]._replace(lost_at=self._times[-1])
            self._times.append(solver.t)
            self._reaches.append(self._including(solver.y, self._reaches[-1]))
            self._paths.append(solver.dense_output())
            self._settled = self._is_at_rest(solver.y)
        step = bisect_left(self._times, duration)
        if not 0 < step < len(self._times):
            return self._reaches[min(step, len(self._paths))]
        return self._including(self._paths[step - 1](duration), self._reaches[step - 1])

    def _steps(self) -> Iterator[Any]:
        """The solver, after each step that it takes."""
        from scipy.integrate import BDF, RK45  # slow to import

        model, d = self._model, self._model.dimension
        # One absolute tolerance for all coordinates keeps the answer the same when the features are rotated.
        solver = RK45(self._velocity, 0, model.theta0, EXPLICIT_TIME, rtol=1e-13, atol=1e-8 * self._size)
        for _ in range(EXPLICIT_STEPS):
            if solver.status != "running" or solver.step() is not None:
                break
            yield solver

        def spent(evaluations: int, jacobians: int, factorisations: int) -> float:
            return (evaluations + jacobians * d) * model.features.size + factorisations * d**3 / 20

        if spent(0, 10, 100) > IMPLICIT_BUDGET:
            return
        tolerances = {"rtol": 1e-7, "atol": 1e-8 * self._size}
        solver = BDF(self._velocity, solver.t, solver.y, np.inf, jac=self._jacobian, **tolerances)
        for _ in range(IMPLICIT_STEPS):
            if spent(solver.nfev, solver.njev, solver.nlu) > IMPLICIT_BUDGET or solver.step() is not None:
                return
            yield solver

    def _velocity(self, _: float, theta: Floats) -> Floats:
        return -self._model.gradient(theta) / 2

    def _jacobian(self, time: float, theta: Floats) -> Floats:
        """By the complex step, which keeps the digits of the slow modes."""
        return self._velocity(time, theta + 1e-20j * np.eye(len(theta))).imag.T / 1e-20

    def _including(self, theta: Floats, before: Reach) -> Reach:
        lengths = (float(np.linalg.norm(each)) for each in (theta, self._model.w_star(theta)))
        return Reach(max(before.theta, next(lengths)), max(before.w, next(lengths)))

    def _is_at_rest(self, theta: Floats) -> bool:
        """At a zero of J, or where the two parts of ∇J cancel. ω* counts a rare state like any other."""
        model = self._model
        w_star = model.w_star(theta)
        if np.linalg.norm(w_star) <= 1e-3 * SETTLED * (self._size + np.linalg.norm(theta)):
            return True
        return bool((np.abs(model.gradient(theta)) <= SETTLED * np.abs(model.C) @ np.abs(w_star)).all())


def default_radii(run: Run[GreedyGQ], edition: str) -> Radii:
    """The run's own, where it has them. Any radii give a true statement; these make an exit unlikely.

    R is twice as far as the flow goes during the run, plus room for noise where the flow stays at 0. The
    ω-ball then holds ω*(θ) for every θ in the θ-ball.
    """
    model, known = run.model, Analysis(s.sheet, {}, run).values(Edition.SHARP)
    theta, w0 = run.scaled_radii.theta, float(known[s.norm_w0])
    if theta == np.inf:
        farthest = model.remembered(Flow).reach(float(known[s.duration])).theta
        theta = 2 * farthest + model.r_max / float(known[s.lambda_]) ** 0.5 or model.scale
    has_one_radius = edition == Edition.PRINTED
    w = max(theta, w0) if has_one_radius else w0 + float(known.given({s.R: theta})[W])
    defaults = Radii(theta / model.scale, w / model.scale)
    return Radii(
        *(given if given < np.inf else found for given, found in zip(run.radii, defaults, strict=True))
    )


def _found_by_search(model: GreedyGQ, field: Callable[[Floats], Floats], radius: float) -> float:
    """A norm that is attained on the ball. The seed is fixed, so that no verdict follows the simulation's."""

    def height(at: Probe) -> Floats:
        return length(field(at.theta))[:, 0]

    domain = GreedyDomain(Run(model, Polynomial(1, 1), 0, Radii(radius / model.scale, 0)), Mixing(model), 0)
    search = RandomSearch(domain, [Ball.THETA], height)
    return height(search.maximiser(domain.leads, SEARCH_BUDGET / model.features.size)).item()


def proved_caps(model: GreedyGQ, radius: float) -> tuple[float, float]:
    """Upper bounds on ‖ω*(θ)‖ and on ‖∇J(θ)‖ over the ball, which docs/proofs-greedy-gq.md proves.

    Under the uniform policy ω* would be affine in θ, and both maxima are then found exactly. What the
    softmax adds to a state's value, and to its slope, is bounded by the spread of the actions' features.
    """
    given = {s.R: radius, s.gamma: model.gamma, s.r_max: model.r_max, s.sigma: model.softmax}
    given |= {s.n_A: model.available.sum(axis=1).max(), s.lambda_: model.regression.smallest_eigenvalue}
    lemma_w, lemma_gradient, largest_slope = (
        float(Values(Edition.SHARP, given)[each]) for each in (W, g, Phi)
    )
    if model.dimension > MOST_DECOMPOSED:
        return lemma_w, lemma_gradient

    V, counts = model.value_weights, model.available.sum(axis=1)[:, None]
    centres = model.features.sum(axis=1) / counts
    offsets = (model.features - centres[:, None]) * model.available[..., None]
    bend = model.softmax * radius * length(offsets).max()
    roots = np.sqrt(length(V @ model.C))  # any weights of the states will do, and these are near the best
    spread = spectral_norm((offsets * (roots * np.sqrt(1 - 1 / counts))[:, None])[model.available])
    per_root, uniform = V / np.where(roots > 0, roots, 1), V.T @ centres - np.eye(model.dimension)

    def cap(matrix: Floats) -> float:
        """Of ‖matrix·ω*(θ)‖."""
        slope, start = matrix @ uniform, matrix @ model.reward_weights
        affine = np.linalg.norm(slope @ farthest_point(slope, start, radius) + start)
        return (affine + min(1, bend) * radius * spread * spectral_norm(per_root @ matrix.T)) * (1 + ROUNDING)

    softmax_part = min(largest_slope, 2 * bend) * spread * cap(fewest_rows(per_root) @ model.C)
    gradient = 2 * (cap(uniform.T @ model.C) + softmax_part)
    return min(lemma_w, cap(np.eye(model.dimension))), min(lemma_gradient, gradient)


def largest_value(run: Run[GreedyGQ], quantity: str) -> float:
    """An upper bound on a quantity over the balls. J is at most ‖ω*‖², since no feature is longer than 1."""
    values = Analysis(s.sheet, MEASUREMENTS, run).values()
    if quantity.endswith("tracking"):
        return float(values.for_user(s.trivial_tracking)) if run.radii.w < np.inf else np.inf
    return float(values[s.max_w_star] ** 2 if quantity == "mspbe" else values.for_user(s.trivial_error))


def _reach(model: GreedyGQ, duration: float) -> Reach:
    found = model.remembered(Flow).reach(duration)
    if found.lost_at is not None:
        raise NotApplicableError(
            f"The flow θ′ = −∇J/2 could be followed up to Σα = {text(found.lost_at, 2)}, where it had not "
            f"settled, and this run goes on to {text(duration, 2)}."
        )
    return found


MEASUREMENTS: Measurements = {
    s.n_A: lambda model: model.available.sum(axis=1).max(),
    s.sigma: lambda model: model.softmax,
    s.J0: lambda model: model.objective(model.theta0),
    s.trivial_error: lambda model, radius: model.remembered(proved_caps, radius)[1] ** 2,
    s.max_w_star: lambda model, radius: model.remembered(proved_caps, radius)[0],
    s.found_error: lambda model, radius: _found_by_search(model, model.gradient, radius) ** 2,
    s.found_w_star: lambda model, radius: _found_by_search(model, model.w_star, radius),
    s.flow_theta: lambda model, duration: _reach(model, duration).theta,
    s.flow_w: lambda model, duration: _reach(model, duration).w,
}
