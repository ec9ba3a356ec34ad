"""The search for a counterexample: many small draws, a climb from the worst, and rounding while it fails.

The draws follow from the seed and are read in order, so the answer does not depend on the workers.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from algorithms.base.errors import InputError
from algorithms.base.linalg import one_thread
from algorithms.base.progress import Progress
from bounds.questions.refute.claims import SETTLED, Case, Claims
from bounds.questions.refute.draws import Draw

BATCH = 50  # draws
TRIES_PER_CLIMB, MOVES_PER_CLIMB = 250, 20
TIGHT = 1 - 1e-6  # a claim that is attained has no hill left to climb
ROUNDS = 3  # over all the numbers, since one that is made round can free another
KEPT_EXCESS = 0.01  # a rounder form must fail by this share, or by as much as the first did


class Mark(NamedTuple):
    """A ratio above 1 has been confirmed."""

    claim: str
    ratio: float
    draw: Draw


@dataclass
class Tally:
    """For each claim: the problems within its hypotheses, its worst mark at each size, its first failure."""

    problems: dict[str, set[Any]] = field(default_factory=lambda: defaultdict(set))
    worst: dict[tuple[str, Any], Mark] = field(default_factory=dict)
    failures: dict[str, Mark] = field(default_factory=dict)
    tried: int = 0

    def add(self, marks: list[Mark]) -> None:
        self.tried += 1
        for mark in marks:
            key = mark.claim, mark.draw.get("size", mark.draw.get("given"))
            self.problems[mark.claim].add(mark.draw.get("given", self.tried))
            self.worst[key] = max(self.worst.get(key, mark), mark, key=lambda each: each.ratio)
            if mark.ratio > 1:
                self.failures.setdefault(mark.claim, mark)


def searched(claims: Claims, workers: int, progress: Progress) -> Tally:
    """A function's first failure ends it, and a paper's other claims are still tried."""
    tally, tries = Tally(), claims.space.tries

    def has_ended(results: Iterable[list[list[Mark]]]) -> bool:
        for marks in chain.from_iterable(results):
            tally.add(marks)
            progress(tally.tried, tries)
            if tally.failures and claims.is_single:
                return True
        return False

    batches = [range(start, min(start + BATCH, tries)) for start in range(0, tries, BATCH)]
    with Parallel(workers, batch_size=1) as parallel:

        def shared(work: Callable[..., Any], tasks: list[Any]) -> Iterator[Any]:
            """In waves, which start small where a failure would waste the rest of its wave."""
            done = 0
            while wave := tasks[done:][: workers * (min(1 + done // 4, 10) if claims.is_single else 10)]:
                yield from parallel(delayed(work)(claims, each) for each in wave)
                done += len(wave)

        # A function's first batch often ends the search, and then no worker need start.
        local = 1 if claims.is_single else 0
        results = chain(map(partial(_tried, claims), batches[:local]), shared(_tried, batches[local:]))
        if not has_ended(results):
            unbroken = [each for each in tally.worst.values() if each.claim not in tally.failures]
            unbroken.sort(key=lambda each: (each.ratio > TIGHT, -each.ratio))
            climbs = max(1, tries // TRIES_PER_CLIMB)
            moves = MOVES_PER_CLIMB * max(1, climbs // max(1, len(unbroken)))
            has_ended(shared(partial(_climbed, moves=moves), unbroken[:climbs]))
    return tally


@one_thread
def _tried(claims: Claims, indices: range) -> list[list[Mark]]:
    found, broken = [], set[str]()
    for index in indices:
        found.append(_marks(claims, claims.cases(claims.space.draw(index)), broken))
        if broken and claims.is_single:
            break
    return found


@one_thread
def _climbed(claims: Claims, start: Mark, moves: int) -> list[list[Mark]]:
    """Each move that leads higher is kept. The best problem's points are then searched in earnest."""
    found, random, broken = [], np.random.default_rng(start.draw["turn"]), set[str]()
    for move in range(moves + 1):
        draw = {name: each for name, each in start.draw.items() if name != SETTLED}
        draw = claims.space.neighbour(draw, random) if move < moves else draw
        found.append(_marks(claims, claims.cases(draw, start.claim, thorough=move == moves), broken))
        start = max([start, *found[-1]], key=lambda each: each.ratio)
        if broken:
            return found
    return [*found[:-2], found[-2] + found[-1]]  # that was no further problem


def _marks(claims: Claims, cases: list[Case], broken: set[str]) -> list[Mark]:
    """An excess that is not confirmed is rounding or chance. One confirmation for each claim is enough."""
    marks = []
    for case in cases:
        ratio = case.ratio
        if ratio > 1 and case.claim not in broken and confirmation(claims, case):
            broken.add(case.claim)
        elif not ratio <= 1:
            ratio = 1.0 if ratio < 1 / TIGHT else 0.0  # the claim is attained, or this case tells nothing
        marks.append(Mark(case.claim, ratio, case.draw))
    return marks


def confirmation(claims: Claims, case: Case) -> str | None:
    with suppress(InputError), np.errstate(all="ignore"):
        return claims.confirmation(case)
    return None


def simplest(claims: Claims, failure: Mark) -> tuple[Case, str]:
    """The counterexample with its numbers as round as they can be, and how it was confirmed."""
    thorough = not any(each.ratio > 1 for each in claims.cases(failure.draw, failure.claim))
    found = claims.cases(failure.draw, failure.claim, thorough)[:1]
    least = min(1 + KEPT_EXCESS, found[0].ratio)
    for name in [*found[0].draw] * ROUNDS:
        for draw in claims.space.simpler(found[-1].draw, name):
            if (cases := claims.cases(draw, failure.claim, thorough)) and least <= cases[0].ratio:
                found.append(cases[0])
                break
    return next((case, how) for case in reversed(found) if (how := confirmation(claims, case)))
