"""From a run to the values of a paper's symbols. Whatever is measured on a problem is measured once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from algorithms.base.numbers import Number, precise
from algorithms.mdp import mixing
from algorithms.mdp.distances import Distance, Walk
from algorithms.model.model import Model
from algorithms.updates.run import Run
from bounds.analysis.view import View, call
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.sheet import Sheet
from bounds.core.values import Values
from bounds.media.progress import progress_bar

# Each is called with a `View`, or under `unit_features` with the model, and then with the values of the
# symbols that it is `measured_at`.
Measurements = Mapping[Constant, Callable[..., Number]]

OF_THE_MODEL: dict[str, Callable[[Any], Number]] = {
    "gamma": lambda model: model.gamma,
    "r_max": lambda model: model.r_max,
    "phi_max": lambda model: np.linalg.norm(model.rows, axis=1).max(),
    "lambda": lambda model: model.regression.smallest_eigenvalue,
    "norm_theta0": lambda model: np.linalg.norm(model.theta0),
    "norm_w0": lambda model: np.linalg.norm(model.w0),
    "norm_z0": lambda model: np.linalg.norm(model.w0 - model.w_star(model.theta0)),
    "norm_theta_star": lambda model: np.linalg.norm(model.theta_star),
    "norm_e0": lambda model: np.linalg.norm(model.theta0 - model.theta_star),
}
OF_THE_FEATURES = {"phi_max": -1, "lambda": -2}  # the degrees that they would have


@dataclass(frozen=True)
class Mixing:
    """How a model's chain mixes. A `given` envelope is used if it holds, and refused if it does not."""

    model: Model
    given: tuple[float, float] | None = None

    @property
    def walk(self) -> Walk:
        """The distances at the curve's lags, and beyond them."""
        return self.model.remembered(_walk)

    @property
    def curve(self) -> list[Distance]:
        return self.model.remembered(_mixing_curve)

    @property
    def envelope(self) -> mixing.Envelope:
        """Raises `NotApplicableError` for a chain that has none."""
        found = self.model.remembered(_verified, self.given) if self.given else self.model.remembered(_found)
        if isinstance(found, str):
            raise NotApplicableError(found)
        return found


@dataclass(frozen=True, eq=False)
class Analysis:
    """One paper's symbols on one run. `goal` is an error to reach, for a theorem that plans for one.

    With `unit_features` the values are in the model's coordinates, and otherwise in the user's.
    """

    sheet: Sheet
    measurements: Measurements
    run: Run
    envelope: tuple[float, float] | None = None
    goal: float | None = None
    unit_features: bool = True

    @property
    def scale(self) -> float:
        return self.run.model.scale if self.unit_features else 1.0

    @property
    def mixing(self) -> Mixing:
        return Mixing(self.run.model, self.envelope)

    def values(self, edition: str = Edition.CORRECTED) -> Values:
        model, roles = self.run.model, self.sheet.roles
        if self.envelope:
            # A false one is refused even where no formula reads it.
            model.remembered(_verified, self.envelope)
        measured: dict[Constant, Callable[[Values], Number]] = {
            roles[role]: partial(self._of_model, role) for role in OF_THE_MODEL if role in roles
        }
        measured |= {symbol: partial(self._measured, symbol) for symbol in self.measurements}
        measured |= {roles[part]: partial(self._of_envelope, part) for part in ("m", "rho") if part in roles}
        return Values(edition, self.numbers(), measured, self.scale, progress_bar)

    def numbers(self, *only: str) -> dict[Constant, Number]:
        """What the run sets, or only the symbols with these roles."""
        run, schedule, roles = self.run, self.run.schedule, self.sheet.roles
        alpha, beta = schedule.first
        by_role = {
            "steps": run.steps,
            "alpha": alpha,
            "beta": beta or alpha,  # without w any ratio will do
            "alpha_decay": schedule.alpha_decay,
            "beta_decay": schedule.beta_decay,
            "offset": schedule.offset,
            "average_from": run.average_from,
            "blocks": schedule.blocks,
            "span": run.steps,
            "R_theta": run.radii.theta,
            "R_w": run.radii.w,
            "goal": self.goal,
        }
        return {
            roles[role]: precise(by_role[role]) * precise(self.scale) ** roles[role].definition.degree
            for role in only or by_role
            if role in roles and by_role[role] is not None
        }

    def _of_model(self, role: str, _: Values) -> Number:
        model, degree = self.run.model, OF_THE_FEATURES.get(role, self.sheet.roles[role].definition.degree)
        return model.remembered(OF_THE_MODEL[role]) * (self.scale / model.scale) ** degree

    def _measured(self, symbol: Constant, values: Values) -> Number:
        measure, at = (
            self.measurements[symbol],
            (float(values[each]) for each in symbol.definition.measured_at),
        )
        return self.run.model.remembered(*(measure,) if self.unit_features else (_on_view, measure), *at)

    def _of_envelope(self, part: str, _: Values) -> float:
        return getattr(self.mixing.envelope, part)


def _on_view(model: Any, measure: Callable[..., Number], *at: float) -> Number:
    return call(measure, model.remembered(View), *at)


def _walk(model: Model) -> Walk:
    return Walk(model.chain)


def _mixing_curve(model: Model) -> list[Distance]:
    with progress_bar("mixing") as progress:
        return mixing.mixing_curve(model.chain, progress, model.remembered(_walk))


def _found(model: Model) -> mixing.Envelope | str:
    """The envelope, or why there is none."""
    try:
        return mixing.find_envelope(model.remembered(_mixing_curve))
    except mixing.NoEnvelopeError as error:
        return str(error)


def _verified(model: Model, given: tuple[float, float]) -> mixing.Envelope:
    envelope = mixing.Envelope(*given)
    with progress_bar("mixing") as progress:
        mixing.verify_envelope(model.chain, envelope, progress)
    return envelope
