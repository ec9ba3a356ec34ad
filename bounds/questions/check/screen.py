"""A check in words: one small table that needs no manual, and the details behind it."""

from algorithms.base.numbers import above, counted, precise, text
from algorithms.model.model import UNBOUNDED
from bounds.core.editions import Credit, Edition, Origin
from bounds.media.document import (
    Block,
    Document,
    Heading,
    Notation,
    Paragraph,
    Table,
    aside,
    changes_made,
    number,
)
from bounds.methods.method import About, Cause
from bounds.methods.trivial import TrivialBound
from bounds.questions import bound, simulate
from bounds.questions.bound import TONES, Verdict
from bounds.questions.check.findings import Findings, Rung
from bounds.questions.simulate import Simulation

EDITIONS = {
    Edition.PRINTED: "as printed: no guarantee",
    Edition.CORRECTED: "with our repaired constants",
    Edition.SHARP: "with our sharper constants",
}
RUNGS: dict[str, str] = {**EDITIONS, "recursion": "by iterating the proof's steps"}  # type: ignore[dict-item]
# For each part that may be missing: its row, and the command that takes the time for it.
PARTS = {
    "simulation": ("Simulated", "simulate"),
    "exact error": ("Exact, without projection", "exact"),
    "certificate": ("Proved by our certificate", "certify"),
}


def first_screen(result: Findings) -> Document:
    shown = "the other editions, the terms," if result.study.paper.has_editions else "the terms"
    pointer = f"--details shows {shown} and who proved what."
    # What reading did to the problem may surprise its author. What the model does to it is routine.
    return [*summary(result, pointer), *changes_made(result.study.problem.changes)]


def in_full(result: Findings) -> Document:
    parts = bound.terms(result.bound), bound.assumptions(result.bound), result.closing()
    return [*summary(result), *ladder(result), *account(result), *(block for part in parts for block in part)]


def summary(result: Findings, *more: str) -> Document:
    title = f"{result.title}: {result.settings_in_words(radii=False)}, {counted(result.bound.steps, 'step')}"
    advice = simulate.more_runs(result.simulation) if result.simulation and _shows_mean_bound(result) else []
    sentences = [*_scope(result), _verdict(result), *_gaps(result), *advice, *result.remarks, *more]
    return [
        Heading(title, 1),
        *result.about_problem(),
        *([_table(result)] if result.run else []),
        Paragraph("\n".join(sentences), "bad" if result.contradicts_paper else "plain"),
    ]


# The table


def _table(result: Findings) -> Table:
    rows = [_simulated(each, result) for each in (result.plain_simulation, result.simulation) if each]
    rows += _statistical(result)
    if exact := result.exact:
        value = "∞" if exact.diverged_at is not None else text(exact.mean[-1])
        rows.append(
            [PARTS["exact error"][0], f"  {value}", "unstable in mean square" * (exact.stable is False)]
        )
    if found := result.certificate:
        cells = ["  –", "none was found"] if found.bound is None else [f"≤ {above(found.bound)}", ""]
        rows.append([PARTS["certificate"][0], *cells])
    for part, why in result.missing.items():
        if why.cause is Cause.TOO_COSTLY:
            rows.append([PARTS[part][0], "  –", f"slow, so left to `{PARTS[part][1]}`"])
    meaning = result.study.quantity.meaning
    caption = f"{meaning[0].upper()}{meaning[1:]} ({number(result.bound.starting_error)} at the start)"
    return Table(["", "", ""], "kkl", [*rows, _theorem(result)], caption)


def _simulated(simulation: Simulation, result: Findings) -> list[str]:
    runs = counted(simulation.runs, f"{simulation.about} run" if result.plain_simulation else "run")
    if simulation.diverged_at is not None:
        return [f"Simulated, {runs}", "  ∞", f"diverged at step {simulation.diverged_at:,}"]
    notes = [] if simulation.stderr is None else [f"± {text(simulation.stderr[-1], 2)}"]
    if simulation.edge_share:
        notes.append(f"{round(simulation.edge_share * simulation.runs):,} met an edge")
    return [f"Simulated, {runs}", f"  {text(simulation.mean[-1])}", "; ".join(notes)]


def _statistical(result: Findings) -> list[list[str]]:
    """The details have those that are left out: beside a certificate, or where there are two simulations."""
    if not (simulation := result.simulation):
        return []
    rows, sure = [], f"at {simulate.percent(simulation.confidence)} confidence"
    if (found := simulation.quantile_bound) and not result.plain_simulation:
        whose = "outputs" if simulation.quantity in simulation.found.overshoot else "runs"
        rows.append(
            [f"Statistical, {simulate.percent(found.share)} of {whose}", f"≤ {above(found.value)}", sure]
        )
    if _shows_mean_bound(result) and (mean := simulation.mean_bound):
        rows.append([f"Statistical, {simulation.about} mean", f"≤ {above(mean.value)}", sure])
    return rows


def _shows_mean_bound(result: Findings) -> bool:
    return not (result.certificate and result.certificate.certified)


def _theorem(result: Findings) -> list[str]:
    method, value = result.study.method, result.bound.bound
    name, note = f"{method.paper.surnames}, {method.theorem.title}", "as published"
    if method.paper.has_editions:
        note = EDITIONS[method.edition]
    if method.theorem.origin is Origin.OURS:
        name = f"{method.theorem.title}, after {method.paper.surnames}"
        note = "in our own form" if method.is_guarantee else note
    return [name, "  –", "does not apply"] if value is None else [name, f"≤ {above(value)}", note]


# The sentences under it


def _scope(result: Findings) -> list[str]:
    """Which algorithm each bound is about."""
    found, title = result.certificate, result.study.method.theorem.title
    proved = found.balls if found and found.certified else ""
    sentences = [f"Our certificate holds for projection on {proved}."] * bool(proved)
    if result.bound.bound is not None:
        balls = result.run.model.balls(result.radii)
        if About.of(result.run) is About.STOPPED:
            sentences += [f"The steps after a run leaves {balls} count as zero.", _leaving(result)]
        elif balls and balls == proved and result.bound.guaranteed:
            sentences = [f"Both bounds hold for projection on {balls}."]
        else:
            sentences.append(f"{title} is for {f'projection on {balls}' if balls else 'no projection'}.")
    if result.plain_simulation and result.study.recipe.radii == UNBOUNDED:
        sentences.append("The runs that met an edge had the radii that were chosen for the theorem.")
    return sentences


def _leaving(result: Findings) -> str:
    sentence = f"{result.study.method.theorem.title} does not bound how often that happens."
    if result.simulation is None or result.simulation.radii != result.radii:
        return sentence
    return f"{sentence} Here {simulate.met_an_edge(result.simulation)} left."


def _verdict(result: Findings) -> str:
    found, method = result.bound, result.study.method
    if result.verdict not in (Verdict.VACUOUS, Verdict.INFORMATIVE) or precise(found.bound) < 0:
        return result.reason
    lead = method.theorem.title if method.theorem.origin is Origin.OURS else "The paper's bound"
    if result.verdict == Verdict.INFORMATIVE:
        but = ", but not below the starting error" * (precise(found.bound) >= found.starting_error)
        return f"{lead} is informative here: it is below {found.to_beat()}{but}."
    if found.trivial is None or found.is_judged_by_search:
        return f"{lead} is vacuous here: it is not below {found.to_beat()}."
    return f"{lead} is vacuous here: {TrivialBound(method.paper).reason(result.run)} {above(found.trivial)}."


def _gaps(result: Findings) -> list[str]:
    """Why a row is missing or empty, unless the row says so itself."""
    if result.run and not result.run.model.is_linear:
        sentences, parts = (
            [f"{result.run.model.title} is not linear, so it has no exact error and no certificate."],
            ["simulation"],
        )
    else:
        found = result.certificate
        sentences, parts = [found.reason] if found and not found.certified else [], list(PARTS)
    reasons = (
        why.reason
        for part, why in result.missing.items()
        if part in parts and why.cause is not Cause.TOO_COSTLY
    )
    return sentences + list(dict.fromkeys(reasons))


# The details


def ladder(result: Findings) -> Document:
    if not result.ladder:
        return []
    values = {rung.name: rung.value for rung in result.ladder}
    measure = "plain" if "plain" in values else "simulated"
    truth = values.get(measure)
    rows = [
        [
            rung.name,
            rung.shown(),
            *([number(rung.value and precise(rung.value) / truth, 2)] if truth else []),
            _explained(rung, result),
        ]
        for rung in result.ladder
    ]
    columns = ["", "Value", *([f"× {measure}"] if truth else []), ""]
    return [
        Heading(Notation(f"{result.study.quantity.label} after {counted(result.bound.steps, 'step')}")),
        Table(columns, "krrl" if truth else "krl", rows),
    ]


def _explained(rung: Rung, result: Findings) -> str:
    if rung.name not in RUNGS or rung.value is None:
        return rung.note
    return RUNGS[rung.name] + ": only the trivial bound" * result.bound.is_capped(rung.value)


def account(result: Findings) -> Document:
    """Each bound in full sentences, and who proved it."""
    found, blocks = result.certificate, list[Block]()
    if found and found.certified:
        blocks.append(Paragraph(Notation(found.reason), "good", "The certificate."))
    if (
        result.bound.bound is not None
        and result.verdict != Verdict.VIOLATED
        and precise(result.bound.bound) >= 0
    ):
        blocks.append(Paragraph(Notation(result.bound.reason), TONES[result.verdict], "The theorem."))
    if not (result.simulation and result.simulation.caveat):
        blocks += result.warning("No simulation estimates q here.")
    if result.simulation:
        blocks += [*simulate.answer(result.simulation), *simulate.remarks(result.simulation)]
    return blocks + aside(Credit.joined([found.credit if found else None, result.bound.credit]))
