"""Every constant of the algorithm's paper, on one problem."""

from dataclasses import dataclass, field
from typing import Any

from bounds.core.constant import Constant, Edition, NotApplicableError
from bounds.core.numbers import Number
from bounds.core.paper import Approximation
from bounds.core.values import Values
from bounds.questions.result import Answer, to_json
from bounds.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Constants(Answer):
    """`printed` holds the paper's own values where they differ, and None where it has none.

    `unavailable` says why each of the other constants has no value here. The features were divided by
    `feature_scale`: radii and stepsizes are the user's, and the rest belong to the scaled problem.
    """

    edition: str
    constants: dict[str, Number]
    printed: dict[str, Number | None]
    unavailable: dict[str, str]
    feature_scale: float
    approximation: Approximation | None = field(repr=False)

    @property
    def values(self) -> Values:
        return self.study.lemma_values()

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
        from bounds.show.latex import constants_table

        return constants_table(self)


def constants(problem: Any, **options: Any) -> Constants:
    """Every constant of the algorithm's paper, with the printed value beside it where that differs."""
    return constants_of(Study(problem, **options))


def constants_of(study: Study) -> Constants:
    values, as_printed = study.lemma_values(), study.lemma_values(Edition.PRINTED)
    found, printed, unavailable = {}, {}, {}
    for section in study.paper.sheet.sections:
        for constant in section.constants if section.listed else ():
            try:
                found[constant.name] = values.for_user(constant)
            except NotApplicableError as reason:
                unavailable[constant.name] = str(reason)
                continue
            if (other := _value_or_none(as_printed, constant)) != found[constant.name]:
                printed[constant.name] = other
    approximation = study.paper.approximation(study)
    return Constants(study, values.edition, found, printed, unavailable, study.model.scale, approximation)


def _value_or_none(values: Values, constant: Constant) -> Number | None:
    try:
        return values.for_user(constant)
    except NotApplicableError:
        return None
