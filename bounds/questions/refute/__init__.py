"""Is my lemma true? A search for a small problem on which a claim fails."""

import inspect
import runpy
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.files import replacing, unwinding
from algorithms.base.numbers import Number, counted, plain, premise, text
from algorithms.base.options import declared
from algorithms.mdp.problem import Problem
from algorithms.simulation.simulator import count_workers
from algorithms.sources import load
from algorithms.sources.files import as_text
from algorithms.updates.linear import LinearAlgorithm
from bounds.analysis.paper import Paper
from bounds.analysis.view import call, name_of
from bounds.media.document import Code, Document, Heading, Paragraph, Table, number, printable
from bounds.media.outputs import FilePath, require_writable
from bounds.media.progress import progress_bar
from bounds.media.records import Key
from bounds.methods.registry import ALGORITHMS, PAPERS, find_algorithm, find_paper
from bounds.options import TAKEN_BY, RefuteOptions, RefutingOptions
from bounds.questions.refute.claims import OF_A_RUN, Case, Claims
from bounds.questions.refute.draws import Space
from bounds.questions.refute.of_function import FunctionClaim
from bounds.questions.refute.of_paper import PaperClaims
from bounds.questions.refute.search import searched, simplest
from bounds.questions.result import Result
from bounds.settings import Settings, command, flag_of, read
from bounds.study import Study

TRIES, TRIES_OF_A_PAPER, TRIES_PER_PROBLEM = 1000, 600, 50
FILE = "counterexample.toml"


@dataclass(frozen=True)
class Tried:
    claim: str
    problems: int
    worst_ratio: float
    refuted: bool


@dataclass(frozen=True, eq=False, repr=False)
class Refutation(Result):
    """`problems` counts those that met the hypotheses, and `worst_ratio` is the most of left over right.

    If `refuted`, the `claim` that `left` ≤ `right` fails on the Python attribute `problem`, with the run's
    `options` and a lemma's `inputs`. `command` shows that, and `rechecked` says why it is no rounding.
    `claims` has the same figures for each of a paper's lemmas and theorems.
    """

    question = "refute"
    subject: str
    tried: int
    problems: int
    claims: list[Tried]
    rechecked: str | None
    case: Case | None = field(repr=False)
    source: str | None = field(repr=False)  # FILE.py:FUNCTION
    files: Sequence[str | None] = field(default=(), repr=False)
    refuted = Key[bool](lambda self: self.case is not None)
    worst_ratio = Key[float | None](
        lambda self: max((each.worst_ratio for each in self.claims), default=None)
    )
    claim = Key[str | None](lambda self: self.case and self.case.claim)
    left = Key[Number | None](lambda self: self.case and plain(self.case.left))
    right = Key[Number | None](lambda self: self.case and plain(self.case.right))
    inputs = Key[dict[str, Any] | None](lambda self: self.case and self.case.inputs)
    command = Key[str | None](lambda self: self._command(FILE))

    @Key
    def options(self) -> dict[str, Any] | None:
        if not self.case:
            return None
        shown_by = "exact" if self.case.command == "refute" else self.case.command
        return {"algorithm": self.case.study.settings.algorithm} | self.case.study.keywords(shown_by)

    @property
    def problem(self) -> Problem | None:
        return self.case.study.problem if self.case else None

    @property
    def contradicts_paper(self) -> bool:
        return self.refuted

    @property
    def nothing_to_save(self) -> str | None:
        return None if self.case else "There is no counterexample, so nothing was saved."

    def save(self, path: FilePath) -> None:
        """Write the counterexample as a .toml problem file. Its comments have the command that shows it."""
        require_writable("counterexample", path, self.files)
        if not self.case:
            raise InputError(self.nothing_to_save)
        comments = "".join(
            f"# {line}\n" for line in f"{self._verdict}\n{self._command(str(path))}".splitlines()
        )
        with replacing(path) as draft:
            draft.write_text(printable(comments) + as_text(self.case.study.problem), encoding="utf-8")

    def to_json(self) -> dict[str, Any]:
        keys = super().to_json()
        if options := self.options:  # either may have been given as an object
            named = {name: getattr(options.get(name), "name", None) for name in ("algorithm", "paper")}
            keys["options"] |= {name: each for name, each in named.items() if each}
        return keys

    def _command(self, path: str) -> str | None:
        if not self.case:
            return None
        study, name = self.case.study, self.case.command
        if name == "refute":
            words = study.typed(TAKEN_BY[name])
            return shlex.join(
                ["tdbounds", name, self.source or f"FILE.py:{self.claim}", "--problem", path, *words]
            )
        name = "check" if study.settings.paper and name != "audit" else name
        if not all(isinstance(each, str | None) for each in (study.settings.algorithm, study.settings.paper)):
            return f"bounds.{name}({path!r}, **found.options)"  # the command line may not know the object
        return shlex.join(["tdbounds", name, path, *study.typed(study.options_of(name))])

    @property
    def _verdict(self) -> str:
        if not (case := self.case):
            if not self.problems:
                return f"None of the {self.tried:,} draws met the hypotheses, so nothing was tested."
            problems, ratio = counted(self.problems, "problem"), text(self.worst_ratio, 3)
            return f"It held on {problems}, with a worst ratio of {ratio}, which proves nothing."
        digits = next((n for n in range(5, 17) if text(case.left, n) != text(case.right, n)), 17)
        left = {"exact": "The exact error", "simulate": "The simulated error"}.get(
            case.command, "The left side"
        )
        inputs = ", ".join(_input_in_words(case, name) for name in case.inputs)
        return (
            f"The claim {case.claim} fails{inputs and f' at {inputs}'}. {left} is {text(case.left, digits)}, "
            f"against a bound of {text(case.right, digits)}."
        )

    def document(self) -> Document:
        blocks: Document = [Heading(self.subject, 1)]
        if self.case:
            blocks += [
                Paragraph(f"{self._verdict} {self.rechecked}", "bad", "Refuted."),
                Code(as_text(self.case.study.problem).partition("\n")[2].rstrip()),
                Paragraph(f"--save {FILE} writes this problem, and this command then shows the failure:"),
                Code(str(self.command)),
            ]
        else:
            blocks.append(Paragraph(self._verdict, "plain" if self.problems else "warning"))
        if self.claims[1:]:
            rows = [
                [each.claim, f"{each.problems:,}", number(each.worst_ratio, 3), "refuted" * each.refuted]
                for each in self.claims
            ]
            blocks.append(Table(["Claim", "Problems", "Worst ratio", ""], "lrrl", rows))
        return blocks


def _input_in_words(case: Case, name: str) -> str:
    if name == "x":
        return f"x = ({case.study.model.chain.name_transition(case.inputs[name])})"
    entries = ", ".join(map(premise, np.ravel(case.inputs[name]).tolist()))
    return f"{name} = {entries}" if np.size(case.inputs[name]) == 1 else f"{name} = ({entries})"


@command
def refute(claim: Any = None, **options: Unpack[RefuteOptions]) -> Refutation:
    """Search small problems for a counterexample to a lemma, a theorem or a whole paper.

    Parameters
    ----------
    claim : function, Paper or str
        A function takes a `Study`, and then the arguments that it wants varied. It gives a lemma's two sides,
        or a bound on the error, or None outside its hypotheses. Text is "FILE.py:NAME", or a paper's name.

    Returns
    -------
    Refutation
        Whether it is `refuted`, on how many `problems` it was tried, and the `worst_ratio`.

    Examples
    --------
    >>> found = refute(lambda p: (np.linalg.norm(p.theta_star), p.r_max))
    >>> found.refuted, found.problem.mdp.n_states
    (True, 1)
    """
    given = {name: each for name, each in options.items() if each is not None and each != ()}
    own = {
        name: read(name, given.pop(name), option.read) if name in given else None
        for name, option in declared(RefutingOptions).items()
    }
    if (claim is None) == ("paper" not in given):
        raise InputError("refute needs one claim: a function, as FILE.py:FUNCTION, or --paper NAME.")
    claim = _loaded(claim) if isinstance(claim, str) and ".py" in claim else claim or given.pop("paper")
    claims, subject = _claims(claim, given, own)
    settings = Settings(jobs=given.get("jobs"))
    with unwinding(), progress_bar("refute") as progress:
        tally = searched(claims, count_workers(settings.jobs), progress)
    case, how = simplest(claims, next(iter(tally.failures.values()))) if tally.failures else (None, None)
    worst = list(tally.worst.values()) + ([case] if case else [])
    tried = [
        Tried(name, len(met), max(each.ratio for each in worst if each.claim == name), name in tally.failures)
        for name, met in tally.problems.items()
    ]
    tried.sort(key=lambda each: -each.worst_ratio)
    source = inspect.getfile(claim) if inspect.isfunction(claim) else ""
    source = f"{source}:{name_of(claim)}" if Path(source).is_file() and name_of(claim).isidentifier() else ""
    problems, files = len(set().union(*tally.problems.values())), [each.file for each in claims.space.given]
    return Refutation(subject, tally.tried, problems, tried, how, case, source or None, files)


def _loaded(place: str) -> Any:
    path, _, name = place.rpartition(":")
    if not Path(path).is_file():
        raise InputError(f"There is no file {path or place}. Name a function as FILE.py:FUNCTION.")
    if name not in (names := call(runpy.run_path, path)):
        raise InputError(f"{path} defines nothing that is called {name}.")
    return names[name]


def _claims(claim: Any, given: dict[str, Any], own: dict[str, Any]) -> tuple[Claims, str]:
    """With a heading. Options that do not go together are refused here, since a draw's faults are skipped."""
    paper = find_paper(claim) if isinstance(claim, str | Paper) else None
    if not (paper or callable(claim)):
        raise InputError(f"A claim is a function or a Paper, not {claim!r}.")
    if paper and paper.is_ours:
        raise InputError(f"--paper {paper.name} has no lemmas or theorems of a publication to refute.")
    if not paper and (idle := given.keys() & {"edition", "theorem"} | ({"lemma"} if own["lemma"] else set())):
        raise InputError(f"{flag_of(min(idle))} chooses within a paper, and this claim is a function.")
    if own["lemma"] and "theorem" in given:
        raise InputError("Give --lemma or --theorem, since each chooses the one claim to try.")
    if own["problems"] and (idle := {name for name in ("longest_feature", "continuing") if own[name]}):
        raise InputError(f"{flag_of(min(idle))} restricts the random problems, and you gave your own.")
    if given.get("target", "behaviour") != "behaviour" and not own["problems"]:
        raise InputError("For random problems --target can only be behaviour, which keeps them on-policy.")
    if paper:
        given.setdefault(
            "algorithm", "tdc" if paper.algorithms[0] is LinearAlgorithm else paper.algorithms[0]
        )
        given["paper"] = PAPERS.portable(paper)
    settings, algorithm = Settings(**given), find_algorithm(given.get("algorithm", "tdc"))
    overrides = {name: given.pop(name) for name in ("gamma", "target") if name in given}
    problems = [load(each, **overrides) for each in own["problems"] or ()]
    example = Study(
        problems[0] if problems else "two-state-control" if algorithm.is_control else "coin", **given
    )
    if paper and own["lemma"] not in (None, *(names := [each.constant.name for each in paper.lemmas])):
        raise InputError(
            f"--lemma must be one of {', '.join(names) or 'the lemmas, and this paper has none'}."
        )
    fixed = {name: getattr(settings, name) for name in OF_A_RUN if name in given}
    if not problems:
        fixed |= (
            {"gamma": load("random-walk", gamma=overrides["gamma"]).mdp.gamma} if "gamma" in overrides else {}
        )
        fixed |= {"target": "behaviour"} if "target" in overrides or (paper and paper.on_policy) else {}
    tries = own["tries"] or TRIES_PER_PROBLEM * len(problems) or (TRIES_OF_A_PAPER if paper else TRIES)
    if tries < len(problems):
        raise InputError("--tries must allow at least one for each of your problems.")
    space = Space(
        algorithm, tries, settings.seed, own["longest_feature"] or 1, bool(own["continuing"]), problems, fixed
    )
    options = {name: given.get(name) for name in ("sampling", "quantity", "paper", "edition", "theorem")}
    options |= {"algorithm": ALGORITHMS.portable(algorithm), "parameters": settings.given_parameters()}
    if not paper:
        claims = FunctionClaim(space, options, claim)
        return claims, f"{name_of(claim)}({', '.join(['p', *claims.names])}), for {algorithm.title}"
    edition = example.method.named_edition
    heading = f"{paper.authors}, for {algorithm.title}" + (f": {edition} edition" if edition else "")
    return PaperClaims(space, options, own["lemma"], given.get("quantity")), heading
