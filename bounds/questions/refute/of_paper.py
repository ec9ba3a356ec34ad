"""The lemmas, one-step inequalities and theorems of a `Paper`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.numbers import ceiling
from algorithms.stepsizes import rounded
from bounds.analysis.lemma import walk
from bounds.core.assumption import NotApplicableError
from bounds.questions.refute.claims import MARGIN, MOST_TAKEN, Case, Claims
from bounds.questions.refute.draws import Draw
from bounds.questions.refute.true_error import against_the_error, lowest_error
from bounds.study import Study

SHRINKING = (1, 1e-2, 1e-6, 1e-12)  # of the stepsizes, until a theorem applies
STRIDES = {"mixing": 1, "radii": 7, "decay": 11, "claim": 77}  # so that one number makes unrelated choices


@dataclass(frozen=True, eq=False)
class PaperClaims(Claims):
    """Each draw tries every lemma. Theorems and one-step inequalities are dearer, so they take turns."""

    lemma: str | None
    quantity: str | None

    def _cases(self, draw: Draw, only: str | None, thorough: bool) -> Iterator[Case]:
        base = self._study(draw, [each.name for each in self.space.algorithm.parameters])
        paper, named, only = base.paper, base.settings.theorem, only or self.lemma
        inequalities = {f"the {each.name} step": each for each in paper.inequalities if not named}
        theorems = {
            each.title + f" ({quantity})" * (quantity != "error"): {
                "theorem": each.name,
                "quantity": quantity,
            }
            for each in ([base.theorem] if named else paper.theorems)
            for quantity in ([self.quantity] if self.quantity else [claim.quantity for claim in each.claims])
        }
        turns = [*inequalities, *theorems]
        turns += [""] * (2 * len(turns) if paper.lemmas and not named else 0)
        name = only or _pick(draw, "claim", turns)
        lemmas = [each for each in paper.lemmas if not named and only in (None, each.constant.name)]
        if name in theorems:
            with suppress(InputError):
                yield from self._of_theorem(name, draw, base.but(**theorems[name]))
        if not (lemmas or name in inequalities):
            return
        if _pick(draw, "mixing", [True, True, False, False, False]):
            base = _tightly_mixing(base)
        study = self._within_balls(draw, base, ["alpha", "beta", "steps"])
        run = study.method.run_of(study.recipe, study.model)
        values = study.method.values(run, *paper.theorems)
        domain_of = cache(lambda kind: kind(run, study.method.analysis(run).mixing, 0))
        for lemma in lemmas:
            with suppress(NotApplicableError):
                claimed = lemma.claimed(values)
                least = lemma.least(domain_of(lemma.domain), thorough)
                yield Case(lemma.constant.name, least, claimed, draw, study, "audit")
        if (step := inequalities.get(name)) and (steps := walk(domain_of(step.domain), longest=2)).time.size:
            remainder, allowance = step.sides(steps, values)
            left = np.nan_to_num(remainder.value - remainder.error, nan=-np.inf)
            worst = np.nan_to_num(left / allowance, nan=-np.inf).argmax()
            yield Case(name, left[worst].item(), allowance[worst].item(), draw, study, "audit")

    def _within_balls(self, draw: Draw, study: Study, names: list[str]) -> Study:
        """With as many of the drawn radii as the paper takes, and its own for the rest."""
        most = _pick(draw, "radii", [2, 1]) if study.method.radii else 0
        for count in range(most, -1, -1):
            options = self._run_options(draw, [*names, *["r_theta", "r_w"][:count]])
            if most:
                options["steps"] = min(options["steps"], MOST_TAKEN)
            found = study.but(**options)
            with suppress(InputError):
                found.method.values(found.method.run_of(found.recipe, found.model), *found.paper.theorems)
                break
        return found

    def _of_theorem(self, name: str, draw: Draw, base: Study) -> Iterator[Case]:
        theorem, quantity = base.theorem, base.settings.quantity
        if theorem.own_schedule:
            return  # its runs are far too long
        decays = _pick(draw, "decay", [[], ["alpha_decay", "beta_decay", "offset"]])
        names = {"steps", "alpha", "beta", *theorem.roles & {"average_from", *decays}}
        if "alpha_decay" not in names:
            names.discard("offset")
        names -= {each.definition.role for each in theorem.prescribes}
        for share in SHRINKING if "alpha" in names else [1]:
            smaller = {
                key: rounded(draw[key] * share) for key in ("alpha", "beta") if key not in self.space.fixed
            }
            if not (base.method.radii or names & set(decays) or "steps" in self.space.fixed):
                smaller["steps"] = round(draw["steps"] / share)
            study = self._within_balls(draw | smaller, base, list(map(str, names)))
            method = study.method
            method.require_covered(run := method.run_of(study.recipe, study.model))
            if (bound := method.value(run, quantity, method.values(run))) is not None:
                yield against_the_error(name, bound, draw, study, run.is_plain)
                return

    def confirmation(self, case: Case) -> str | None:
        left, how = case.left, "The left side allows for its own rounding."
        if case.command != "audit":
            left, how = lowest_error(case)
        is_above = left > case.right + MARGIN * abs(case.right)
        return f"The bound was evaluated with 100 digits. {how}" if is_above else None


def _tightly_mixing(study: Study) -> Study:
    """With the tightest envelope that a user could give, if the chain has two states. It may have m < 1."""
    chain = study.model.chain
    rate = abs(chain.matrix.trace() - 1)
    if chain.n_states != 2 or not 0.01 < rate < 0.99:
        return study
    return study.but(mixing=[float(ceiling(each, 3)) for each in (chain.stationary.max(), rate)])


def _pick(draw: Draw, topic: str, choices: Sequence[Any]) -> Any:
    return choices[draw["turn"] // STRIDES[topic] % len(choices)]
