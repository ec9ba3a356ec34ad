"""One quantity under any constant stepsizes, for the planner and the map. Stepsizes are the user's."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from algorithms.base.linalg import spectral_norm
from algorithms.base.progress import silent
from algorithms.moments.formulation import Formulation, Query
from algorithms.moments.hitting_time import HittingTime, Resolution, hitting_time
from algorithms.moments.limit import LongRun, by_factorisation
from algorithms.moments.matrix import MomentMatrix, Power
from algorithms.moments.squaring import by_squaring, uncentred_moments
from algorithms.stepsizes import Polynomial
from algorithms.updates.run import Run

Pair = tuple[float, float]  # α and β. Without w, β plays no part


class Trials:
    def __init__(self, formulation: Formulation, average_from: int | None = None) -> None:
        self.formulation, self.average_from, system = formulation, average_from, formulation.system
        self.has_w, self.factor = system.blocks == 2, formulation.model.scale**2
        self.matrix = MomentMatrix(formulation.transitions)
        (self.readout,) = formulation.readouts(system.size)
        # Twice the stepsize at which an update overshoots in a typical state.
        self.largest_useful = (
            4 / float(system.chain.stationary @ np.sum(system.features**2, axis=1)) / self.factor
        )

    @cached_property
    def perturbed(self) -> "Trials":
        return Trials(self.formulation.perturbed, self.average_from)

    @property
    def slowest_rate(self) -> float:
        """Of θ per unit of α, where w keeps up with it."""
        d = self.formulation.system.dimension
        return self.factor / (spectral_norm(self.formulation.inverse_field[:d, :d]) or 1)

    @property
    def least_value(self) -> float:
        """The least that any iterates give."""
        on_iterates, offset = self.readout[:, :-1], self.readout[:, -1]
        lengths = np.linalg.norm(on_iterates, axis=0)
        columns = on_iterates[:, lengths > 0] / lengths[lengths > 0]
        return float(np.sum((columns @ np.linalg.lstsq(columns, offset)[0] - offset) ** 2))

    @property
    def settled_value(self) -> float:
        """Where the mean update has its fixed point, and so the limit as the stepsizes vanish."""
        point = -self.formulation.inverse_field @ self.formulation.transitions.mean_field[:-1, -1]
        return float(np.sum((self.readout @ np.append(point, 1)) ** 2))

    def long_run(self, pair: Pair) -> LongRun:
        return by_factorisation(self.formulation, self.matrix, pair[0] * self.factor, pair[1] * self.factor)

    def error_at(self, pair: Pair, steps: int) -> float:
        """inf where it has left float64."""
        run = Run(self.formulation.model, Polynomial(*pair), steps, average_from=self.average_from)
        query = Query(self.formulation, run, [steps])
        if query.transitions.at_rest:
            query = replace(query, marks=[0])
        if self.formulation.extended:
            return float(np.sum(by_squaring(query, silent) or math.inf))
        ((mark, moments),) = uncentred_moments(query, self._curve_matrix).items()
        error = float(query.errors(mark, *moments).sum())
        return error if math.isfinite(error) else math.inf

    def hitting_time(self, pair: Pair, level: float, resolution: Resolution) -> HittingTime | None:
        power = Power.first(self.matrix, self.formulation.transitions.per_block(*pair) * self.factor)
        return hitting_time(power, self.matrix.reader(self.readout), level, resolution)

    def require_accurate_limit(self, pair: Pair, found: LongRun) -> None:
        error = found.error(self.perturbed.long_run(pair), self.formulation)
        self.formulation.require_accurate(error, f"the limit at alpha = {pair[0]:.3g}")

    def require_sure_verdict(self, pair: Pair, found: LongRun) -> None:
        if found.error(self.perturbed.long_run(pair), self.formulation) == math.inf:
            self.formulation.require_accurate(math.inf, f"the margin of stability at alpha = {pair[0]:.3g}")

    def require_accurate_error(self, pair: Pair, steps: int, found: float) -> None:
        repeated = self.perturbed.error_at(pair, steps)
        error = self.formulation.measured_error(np.array([found]), np.array([repeated]))
        self.formulation.require_accurate(error, f"the exact error at alpha = {pair[0]:.3g}")

    @cached_property
    def _curve_matrix(self) -> MomentMatrix:
        return self.matrix if self.average_from is None else MomentMatrix(self.formulation.with_sum)
