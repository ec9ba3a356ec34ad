"""The search for a good certificate: a first design that works, and then a local search from it.

Every trial starts from the best one's X, so it needs only a round or two. The effort is counted in rounds and
no clock is read, so the same request gives the same certificate.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from algorithms.base.arrays import Floats
from algorithms.certificate.candidates import Candidates, Design, Round, with_margin
from algorithms.certificate.cost import blocks_of
from algorithms.certificate.dynamics import Dynamics
from algorithms.certificate.guarantee import Guarantee, Quantity
from algorithms.certificate.verify import Block, Rejected, measure, verify
from algorithms.moments.solver import NotConvergedError
from algorithms.updates.run import Run

Score = Callable[[Guarantee], float]  # lower is better, and inf is no use

FIRST_DESIGNS = (
    Design(),
    Design(order=2.3, offset=0.05, w_weight=0.008, growth=0.3),
    Design(order=1.5),
    Design(order=0.7, surplus=0.15),
    Design(order=0.2, surplus=0.25, w_weight=0.1),
    Design(order=0.05, surplus=0.3, w_weight=0.3, growth=3),
    Design(order=0.05, surplus=0.3, w_weight=0.3, growth=50),
)
FIRST_FACTORS = Design(1.4, 1 / 2, 1 / 3, 1 / 2, 1.25, 1 / 2.5, 1 / 1.15, 8)  # the first trials' changes
LOWEST = Design(0.01, 1e-4, 1e-6, 1e-3, 0.1, 1e-3, 0.3, 1e-3)
HIGHEST = Design(63, 1e3, 1e3, 1e4, 2, 1, 1.5, 1e6)
FIRST_ROUNDS, TRIAL_ROUNDS, TRIALS_BEFORE_RESTART = 12, 5, 80
FEW_ROUNDS, HASTY_SURPLUS = 60, 0.5
SETTLED = 3e-3  # a round that lowers the score by less is a trial's last
FAILED = 1e9  # the score of a design that gives no certificate


class Trial(NamedTuple):
    score: float
    design: Design
    rounds: list[Round]  # one for each block
    guarantee: Guarantee


class Proof(NamedTuple):
    """A certificate that has passed the check, and what follows from it."""

    dynamics: Dynamics
    blocks: list[Block]
    guarantee: Guarantee


class Search:
    """`least_energy` is the scale of V for a run that starts at rest. `on_round` is told of each round."""

    def __init__(
        self,
        run: Run,
        dynamics: Dynamics,
        quantity: Quantity,
        least_energy: float,
        on_round: Callable[[int], object],
    ) -> None:
        self.dynamics, self.quantity, self.least_energy = dynamics, quantity, least_energy
        self.candidates = [Candidates(run, dynamics, segment) for segment in blocks_of(run)]
        self.on_round, self.spent = on_round, 0
        self.best: Trial | None = None

    def begin(self, score: Score, rounds: int) -> None:
        """Go down the orders until there is a certificate, and on while that helps and `rounds` allow."""
        for design in FIRST_DESIGNS:
            before, surplus = self.best, HASTY_SURPLUS if rounds < FEW_ROUNDS else design.surplus
            for growth in (design.growth, 6 * design.growth):
                if not self.best or self.spent < rounds / 5:
                    self._try(design._replace(growth=growth, surplus=surplus), score, None)
            if before and self.best is before:
                return

    def tune(self, score: Score, rounds: int) -> None:
        """Nelder and Mead's search on the logarithms of the design, begun afresh now and then."""
        if not self.best:
            return
        self.best, end = self.best._replace(score=score(self.best.guarantee)), self.spent + rounds

        def objective(logarithms: Floats) -> float:
            design = Design(*np.exp(logarithms).clip(LOWEST, HIGHEST).tolist())
            return min(self._try(design, score, self.best), FAILED) if self.spent < end else FAILED

        def stop_when_spent(_: object) -> None:
            if self.spent >= end:
                raise StopIteration

        while self.spent < end:
            corner = np.log(self.best.design)
            simplex = np.vstack([corner, corner + np.diag(np.log(FIRST_FACTORS))])
            options = {"initial_simplex": simplex, "maxfev": TRIALS_BEFORE_RESTART}
            optimize.minimize(
                objective, corner, method="Nelder-Mead", callback=stop_when_spent, options=options
            )

    def proof(self) -> Proof | None:
        """The best certificate, if the check accepts it."""
        if not self.best:
            return None
        blocks = [with_margin(self.dynamics, each.block) for each in self.best.rounds]
        try:
            return Proof(self.dynamics, blocks, Guarantee(*verify(self.dynamics, blocks), self.quantity))
        except (Rejected, np.linalg.LinAlgError):
            return None

    def _try(self, design: Design, score: Score, start: Trial | None) -> float:
        """The design's best score, over rounds that go on until it settles or (M) stops coming nearer."""
        rounds: Sequence[Round | None] = start.rounds if start else [None] * len(self.candidates)
        lowest = last_excess = math.inf
        most = TRIAL_ROUNDS if start else FIRST_ROUNDS
        for number in range(most):
            self.spent += 1
            self.on_round(self.spent)
            try:
                pairs = zip(self.candidates, rounds, strict=True)
                rounds = new = [each.round(design, last, self.least_energy) for each, last in pairs]
            except (np.linalg.LinAlgError, NotConvergedError):
                break
            excess = float(np.max([each.excess for each in new]))
            if excess < 0:
                guarantee = Guarantee(*measure(self.dynamics, [each.block for each in new]), self.quantity)
                value, best = score(guarantee), self.best.score if self.best else math.inf
                gain, lowest = lowest - value, min(lowest, value)
                if value < best:
                    self.best = Trial(value, design, new, guarantee)
                if (start or number >= 3) and not (gain > SETTLED and value - 2 * gain <= best):
                    break
            elif number >= 2 and not excess < (last_excess - excess) * (most - 1 - number):
                break  # even at this pace the rounds would run out
            last_excess = excess
        return lowest
