"""The figure that any bound must beat: what the balls alone guarantee."""

from dataclasses import dataclass

import numpy as np

from algorithms.base.numbers import Number, plain
from algorithms.updates.run import Run
from bounds.analysis.balls import largest_error
from bounds.analysis.paper import Paper
from bounds.analysis.quantities import conversion_to
from bounds.core.constant import Constant


@dataclass(frozen=True, eq=False)
class TrivialBound:
    """An upper bound on the quantity over the balls. The paper's sheet may say how to find it."""

    paper: Paper

    def reason(self, run: Run) -> str:
        """Completes "the 25 that …"."""
        return "projection alone guarantees" if run.model.projects else "the radii alone guarantee"

    def value(self, run: Run, quantity: str) -> Number | None:
        paper, model = self.paper, run.model
        if run.radii.theta == np.inf:
            return None
        if quantity in paper.trivial:
            return self._measured(run, paper.trivial[quantity])
        convert = conversion_to(model, quantity)
        if not (model.projects and (convert or quantity == "error")):
            return None
        error = largest_error(run.radii.theta, float(np.linalg.norm(model.theta_star)) / model.scale)
        return plain(convert(error)) if convert else error

    def attained(self, run: Run, quantity: str) -> Number | None:
        """The largest value that a search finds, which is no bound. None where the bound is the maximum."""
        found = self.paper.attained.get(self.paper.trivial.get(quantity))  # type: ignore[arg-type]
        return None if found is None or run.radii.theta == np.inf else self._measured(run, found)

    def _measured(self, run: Run, constant: Constant) -> Number:
        return self.paper.analysis(run).values().for_user(constant)
