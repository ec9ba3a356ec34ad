"""Every constant of the algorithm's paper, on one problem."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from algorithms.base.numbers import Number
from algorithms.model.evaluation import Evaluation
from bounds.core.assumption import NotApplicableError
from bounds.core.constant import Constant
from bounds.core.editions import Edition
from bounds.core.values import Values
from bounds.questions.request import Request
from bounds.questions.result import Answer, to_json


@dataclass(frozen=True)
class Approximation:
    """What a policy evaluation converges to, beside the truth. All in the user's coordinates."""

    theta_star: list[float]
    start_value: float | None
    start_approximation: float
    states: list[str]
    true_values: list[float | None]
    approximate_values: list[float]

    @classmethod
    def of(cls, model: Evaluation) -> "Approximation":
        chain, true, approximate = model.chain, model.true_values, model.features @ model.theta_star
        start_value = chain.start[chain.start > 0] @ true[chain.start > 0]
        return cls(
            theta_star=model.coordinates.to_user(model.theta_star).tolist(),
            start_value=None if np.isnan(start_value) else float(start_value),
            start_approximation=float(chain.start @ approximate),
            states=[chain.mdp.state_name(state) for state in chain.states],
            true_values=[None if np.isnan(value) else value for value in true.tolist()],
            approximate_values=approximate.tolist(),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Constants(Answer):
    """`printed` holds the paper's own values where they differ, and None where it has none.

    `unavailable` says why each of the other constants has no value here. The features were divided by
    `feature_scale`: radii and stepsizes are the user's, and the rest belong to the scaled problem.
    """

    question = "constants"
    edition: str | None
    constants: dict[str, Number]
    printed: dict[str, Number | None]
    unavailable: dict[str, str]
    feature_scale: float
    approximation: Approximation | None = field(repr=False)

    @property
    def values(self) -> Values:
        return self.study.method.values(self.run)

    @property
    def theta_star(self) -> list[float] | None:
        return self.approximation.theta_star if self.approximation else None

    @property
    def start_value(self) -> float | None:
        return self.approximation.start_value if self.approximation else None

    def __getitem__(self, name: str) -> Number:
        if name in self.unavailable:
            raise NotApplicableError(f"{name} has no value here. {self.unavailable[name]}")
        return self.constants[name]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | to_json(self.approximation or {})

    def latex(self) -> str:
        """A table for a paper. It needs no package."""
        return self.presenter.latex(self)


def constants_of(study: Request) -> Constants:
    method, paper, model = study.method, study.method.paper, study.model
    run = method.run_of(study.recipe, model)
    # One theorem may need less of the radii than the lemmas do.
    values, as_printed = method.values(run, *paper.theorems), method.analysis(run).values(Edition.PRINTED)
    found, printed, unavailable = {}, {}, {}
    for section in paper.sheet.sections:
        for constant in section.constants if section.listed else ():
            try:
                found[constant.name] = values.for_user(constant)
            except NotApplicableError as reason:
                unavailable[constant.name] = str(reason)
                continue
            if (other := _value_or_none(as_printed, constant)) != found[constant.name]:
                printed[constant.name] = other
    approximation = Approximation.of(model) if isinstance(model, Evaluation) else None
    edition = values.edition if paper.has_editions else None
    return Constants(study, run, edition, found, printed, unavailable, model.scale, approximation)


def _value_or_none(values: Values, constant: Constant) -> Number | None:
    try:
        return values.for_user(constant)
    except NotApplicableError:
        return None
