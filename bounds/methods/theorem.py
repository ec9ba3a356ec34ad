"""A theorem of a paper, in one edition, as a bound on a run's error."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from algorithms.base.errors import InputError
from algorithms.base.numbers import Number, plain, precise
from algorithms.model.model import Radii
from algorithms.stepsizes import Blockwise
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run
from bounds.analysis.measuring import Analysis
from bounds.analysis.paper import Paper
from bounds.analysis.quantities import Conversion, conversion_to
from bounds.analysis.view import View
from bounds.core.assumption import NotApplicableError
from bounds.core.editions import COQ_CHECKED, Credit, Edition, Origin
from bounds.core.iteration import QUICK_STEPS
from bounds.core.theorem import Claim, Theorem
from bounds.core.values import Values
from bounds.methods.method import About, Estimate, Kind, Method
from bounds.methods.recipe import Recipe

SAMPLES = {"markov": "one trajectory", "iid": "i.i.d. samples"}


@dataclass(frozen=True, eq=False)
class TheoremBound(Method):
    """`envelope` and `goal` are as for an `Analysis`."""

    paper: Paper
    theorem: Theorem
    edition: Edition = Edition.CORRECTED
    envelope: tuple[float, float] | None = None
    goal: float | None = None
    command = "bound"

    @property
    def name(self) -> str:
        """The theorem's title, and the edition if its paper has several."""
        return f"{self.theorem.title}, {self.edition}" if self.paper.has_editions else self.theorem.title

    @property
    def named_edition(self) -> Edition | None:
        """None if its paper has only one."""
        return self.edition if self.paper.has_editions else None

    @property
    def is_guarantee(self) -> bool:
        return self.edition != Edition.PRINTED

    @property
    def full_title(self) -> str:
        """Whose result it is, as the subject of a sentence."""
        title, authors = self.theorem.title, self.paper.authors
        if self.theorem.origin is Origin.OURS:
            return f"{title}, this project's result built on {authors},"
        if not self.paper.has_editions:
            return f"{title} of {authors}"
        state = {
            Edition.PRINTED: "as printed",
            Edition.CORRECTED: "as this project repairs it",
            Edition.SHARP: "as this project tightens it",
        }
        return f"{title} of {authors}, {state[self.edition]},"

    @property
    def credit(self) -> Credit:
        if self.paper.is_ours:
            return Credit(f"{self.theorem.title} is this project's own result. {COQ_CHECKED}")
        if not self.paper.has_editions:
            return Credit(f"This is {self.theorem.title} of {self.paper.authors}, as they state it.")
        return Credit(self.theorem.credit(self.edition, self.paper.authors), is_ours=self.is_guarantee)

    def require(self, run: Run, quantity: str) -> None:
        try:
            self.require_covered(run)
            values = self.values(run)
            claim = self.claim(run, quantity, values)
            for assumption in self.theorem.assumptions_of(claim, self.edition):
                if finding := claim.read_at(values).failure(assumption):
                    raise NotApplicableError(finding)
        except NotApplicableError as reason:
            raise InputError(str(reason)) from None
        if claim.remainder is not None:
            raise InputError("It holds only up to an unknown factor.")

    def cost(self, run: Run, quantity: str) -> float:
        """A closed form is free, and a recursion takes about a second for `QUICK_STEPS`."""
        return float(run.steps) / QUICK_STEPS if self.is_iterated(run, quantity, self.values(run)) else 0.0

    def estimate(self, run: Run, quantity: str, marks: Sequence[int] | None = None) -> Estimate:
        marks = self.scheduled(run).marks if marks is None else marks
        curve = [values and self.value(run, quantity, values) for values in self.values_along(run, marks)]
        if self.is_guarantee:
            return Estimate(Kind.UPPER_BOUND, About.of(run), marks, curve, self.name)
        return Estimate(Kind.NO_GUARANTEE, About.of(run), marks, curve, f"{self.name}: no guarantee")

    # What the theorem is about

    def prescribed(self, recipe: Recipe, model: Algorithm) -> Recipe:
        """With the averaging and the stepsizes that the theorem needs, wherever the user left them open."""
        if self.theorem.is_of_average and recipe.average_from is None:
            recipe = replace(recipe, average_from=0)
        for symbol, formula in self.theorem.prescribes.items():
            role, degree = str(symbol.definition.role), symbol.definition.degree
            if getattr(recipe, role) == getattr(Recipe, role):
                with suppress(NotApplicableError):  # an assumption then says what is wrong
                    value = self.analysis(recipe.run_on(model)).values().for_user(formula, degree)
                    recipe = replace(recipe, **{role: value})
        return recipe

    def run_of(self, recipe: Recipe, model: Algorithm) -> Run:
        """The same, with the paper's default radii too."""
        run = self.prescribed(recipe, model).run_on(model)
        return replace(run, radii=self.radii(run, self.edition)) if self.radii else run

    @property
    def radii(self) -> Callable[[Run, str], Radii] | None:
        """What gives the default radii, unless the theorem is about the plain algorithm."""
        return None if self.theorem.is_plain else self.paper.radii

    def scheduled(self, run: Run) -> Run:
        """The run, unless the theorem chooses its own blocks and steps."""
        if self.theorem.own_schedule is None:
            return run
        try:
            schedule = self.theorem.own_schedule.build(self.values(run))
        except NotApplicableError as reason:
            raise InputError(f"{self.theorem.title} has no schedule here. {reason}") from None
        return (
            replace(run, schedule=schedule, steps=schedule.ends[-1])
            if schedule.lengths
            else replace(run, steps=0)
        )

    def require_covered(self, run: Run) -> None:
        """A paper does not cover what its symbols cannot express."""
        schedule, roles, title = run.schedule, self.paper.sheet.roles, run.model.title
        if not self.paper.covers(type(run.model)):
            raise NotApplicableError(f"It is about {self.paper.subject}, not {title}.")
        if run.sampling not in (covered := self.paper.samplings(self.theorem)):
            raise NotApplicableError(f"It is about {SAMPLES[covered[0]]}, not {SAMPLES[run.sampling]}.")
        if self.paper.on_policy and abs(View(run.model).ratio - 1).max() > 1e-12:
            raise NotApplicableError("It needs a target that is the behaviour. Try --target behaviour.")
        if not (run.is_plain or self.radii):
            raise NotApplicableError(f"It is about plain {title}, which has no radii.")
        if self.radii and any(math.isinf(getattr(run.radii, block)) for block in run.model.blocks):
            raise NotApplicableError("It needs a ball for each iterate.")
        if "average_from" in self.theorem.roles:
            if run.average_from is None:
                raise NotApplicableError("It is about an average, not the last iterate.")
        elif run.average_from != (0 if self.theorem.is_of_average else None):
            about = (
                "mean of all the iterates" if self.theorem.is_of_average else "last iterate, not an average"
            )
            raise NotApplicableError(f"It is about the {about}.")
        if schedule.blocks > 1:
            halving = Blockwise.halving(*schedule.first, schedule.blocks, run.steps)
            if "blocks" not in roles or schedule != halving:
                raise NotApplicableError("It does not cover these blocks of stepsizes.")
        if any(getattr(schedule, decay) and decay not in roles for decay in ("alpha_decay", "beta_decay")):
            raise NotApplicableError("It does not cover stepsizes that decay.")
        if schedule.decays and schedule.offset != 1 and "offset" not in self.theorem.roles:
            raise NotApplicableError("It does not cover a decay with an offset.")

    # Its values

    def analysis(self, run: Run) -> Analysis:
        return self.paper.analysis(run, self.envelope, self.goal)

    def values(self, run: Run, *others: Theorem) -> Values:
        """Every symbol of the paper, once the radii are known to suit the theorem, and any others."""
        values = self.analysis(run).values(self.edition)
        for assumption in dict.fromkeys(each for one in (self.theorem, *others) for each in one.assumptions):
            if assumption.fatal and (finding := values.failure(assumption)):
                raise InputError(f"A radius is too small for the analysis. {finding}")
        return values

    def values_along(self, run: Run, marks: Sequence[int]) -> Iterator[Values | None]:
        """At other steps of the same run; None where the theorem is silent."""
        values, own, steps = self.values(run), self.theorem.own_schedule, self.paper.sheet.roles.get("steps")
        if own is None:
            first = run.average_from + 1 if run.average_from else 0  # before that there is no average
            return (values.given({steps: n} if steps else {}) if n >= first else None for n in marks)
        ends = {end: blocks for blocks, end in enumerate((0, *own.build(values).ends))}
        return (values.given({own.blocks: ends[count]}) if count in ends else None for count in marks)

    def conversion(self, run: Run, quantity: str) -> Conversion | None:
        """How the bound on the error in θ gives this one, where the theorem has no claim of its own."""
        has_claim = any(claim.quantity == quantity for claim in self.theorem.claims)
        return None if has_claim else conversion_to(run.model, quantity)

    def claim(self, run: Run, quantity: str, values: Values) -> Claim:
        return self.theorem.claim("error" if self.conversion(run, quantity) else quantity, values)

    def is_iterated(self, run: Run, quantity: str, values: Values) -> bool:
        try:
            return self.claim(run, quantity, values).is_iterated
        except NotApplicableError:
            return False

    def value(self, run: Run, quantity: str, values: Values) -> Number | None:
        """The bound in the user's coordinates, or None where the theorem gives none."""
        convert = self.conversion(run, quantity)
        claimed = "error" if convert else quantity
        if (value := self.theorem.value(claimed, values)) is None:
            return None
        value = self._in_user_units(value, claimed, values)
        return plain(convert(value) if convert else value)

    def terms(self, run: Run, quantity: str, values: Values) -> dict[str, Number]:
        """They add up to the bound."""
        claim, convert = self.claim(run, quantity, values), self.conversion(run, quantity)
        at = claim.read_at(values)
        terms = {
            name: self._in_user_units(at[term], claim.quantity, at) for name, term in claim.terms.items()
        }
        if convert:
            error, terms = sum(terms.values()), {name: convert.gain * term for name, term in terms.items()}
            if convert.at_solution:
                terms["approximation"] = convert(error) - convert.gain * error
        return {name: plain(term) for name, term in terms.items()}

    def _in_user_units(self, value: Number, quantity: str, values: Values) -> Number:
        return value / precise(values.scale) ** self.paper.quantities[quantity].degree
