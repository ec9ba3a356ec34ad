"""A paper is a record: which algorithms it covers, and what it claims of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from algorithms.base.errors import InputError
from algorithms.mdp.chain import SAMPLINGS
from algorithms.model.model import Radii
from algorithms.stepsizes import Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.linear import LinearAlgorithm
from algorithms.updates.quantities import Quantity
from algorithms.updates.run import Run
from bounds.analysis.lemma import Inequality, Lemma
from bounds.analysis.measuring import Analysis, Measurements
from bounds.core.constant import Constant
from bounds.core.erratum import Erratum
from bounds.core.sheet import Sheet
from bounds.core.theorem import Theorem

THIS_PROJECT = "this project"


@dataclass(frozen=True, eq=False, kw_only=True)
class Paper:
    """Theorems about some algorithms, and how to measure their symbols on a problem.

    Parameters
    ----------
    name : str
        The value of `--paper`.
    authors, reference : str
        The citation in brief, and in full.
    algorithms : sequence of classes
        Those that it covers. A subclass is another algorithm, but `LinearAlgorithm` stands for all of its.
    sheet : Sheet
        Its symbols and constants.
    theorems : sequence of Theorem
        The first is the default, unless `default_theorem` chooses.
    measurements : mapping
        For each symbol that has neither a formula nor a role, a function of the problem, which has the
        numbers of a `Study`. The values of the symbols that it is `measured_at` follow as further arguments.
    sampling : str or sequence of str
        What its theorems cover: "markov", "iid" or both.
    on_policy : bool
        Whether they need a target that is the behaviour.
    unit_features : bool
        Whether they assume ‖φ‖ ≤ 1. Longer features are then divided by `model.scale`, the measurements are
        given that model, and results are converted back by the symbols' degrees.
    radii : callable, optional
        From a run and an edition to the default radii, such as `default_radii`. Without it, the paper is
        about the plain algorithm.
    default_theorem : callable, optional
        From a schedule to the theorem that suits it.
    trivial : mapping
        For each quantity, the constant that bounds it on the balls with no theorem, if the sheet has one.
    attained : mapping
        From a trivial bound that no point of the balls may reach, to the largest value that one is known to.
        A theorem is informative only below that.
    seconds_per_ratio : callable, optional
        From a model to the rough seconds of the measurements at one β/α, if they can be slow.
    has_editions : bool
        Whether this project repairs it. If not, it is shown as published.
    errata, lemmas, inequalities : sequence
        What `errata` lists, and what `audit` tests.

    Examples
    --------
    >>> from algorithms import GTD2, TDC
    >>> from bounds.tdc.paper import XU_ZOU_LIANG
    >>> XU_ZOU_LIANG.covers(TDC), XU_ZOU_LIANG.covers(GTD2)
    (True, False)
    """

    name: str
    authors: str
    reference: str = ""
    algorithms: Sequence[type[Algorithm]]
    sheet: Sheet
    theorems: Sequence[Theorem]
    measurements: Measurements = field(default_factory=dict)
    sampling: str | Sequence[str] = "markov"
    on_policy: bool = False
    unit_features: bool = False
    radii: Callable[[Run, str], Radii] | None = None
    default_theorem: Callable[[Schedule], Theorem] | None = None
    trivial: Mapping[str, Constant] = field(default_factory=dict)
    attained: Mapping[Constant, Constant] = field(default_factory=dict)
    seconds_per_ratio: Callable[[Algorithm], float] | None = None
    has_editions: bool = False
    errata: Sequence[Erratum] = ()
    lemmas: Sequence[Lemma] = ()
    inequalities: Sequence[Inequality] = ()

    def __post_init__(self) -> None:
        if unknown := {each for theorem in self.theorems for each in self.samplings(theorem)} - {*SAMPLINGS}:
            raise InputError(f"The sampling is {' or '.join(SAMPLINGS)}, not {min(unknown)!r}.")

    def samplings(self, theorem: Theorem) -> Sequence[str]:
        """Those that one of its theorems covers. The certificate covers any."""
        named = SAMPLINGS if self.is_ours else theorem.sampling or self.sampling
        return (named,) if isinstance(named, str) else named

    def analysis(self, run: Run, *given: Any) -> Analysis:
        """Its symbols on a run. An envelope and a goal may be given."""
        scales = self.unit_features or self.is_ours
        return replace(Analysis(self.sheet, self.measurements, run, *given), unit_features=scales)

    def covers(self, algorithm: type[Algorithm]) -> bool:
        every_linear = LinearAlgorithm in self.algorithms and algorithm.is_linear
        return every_linear or algorithm in self.algorithms

    @property
    def is_ours(self) -> bool:
        return self.authors == THIS_PROJECT

    @property
    def surnames(self) -> str:
        """The authors, without the year."""
        return self.authors.partition(" (")[0]

    @property
    def subject(self) -> str:
        """What it is about, for a heading."""
        return " and ".join(each.title for each in self.algorithms)

    @property
    def quantities(self) -> Mapping[str, Quantity]:
        return (LinearAlgorithm if self.algorithms[0].is_linear else self.algorithms[0]).quantities

    def quantity_of(self, theorem: Theorem, name: str) -> Quantity:
        """What a theorem bounds under this name: the error of the last iterate, or of their mean."""
        return self.quantities[name].of_the_average() if theorem.is_of_average else self.quantities[name]
