"""A check on one screen, in words that need no manual: what is proved, what happened, what the paper says."""

import math

from algorithms.base.numbers import counted, precise, text
from algorithms.certificate.guarantee import rounded_up
from algorithms.certificate.reasons import WITHIN_SPAN
from algorithms.model.model import UNBOUNDED, Radii
from bounds.core.editions import MODEL_WRITTEN
from bounds.media.document import Document, Notation, Paragraph
from bounds.questions.bound import NO_GUARANTEE, Verdict
from bounds.questions.check import Check
from bounds.questions.simulate import Simulation
from bounds.show.views.bound import TONES


def findings(result: Check) -> Document:
    quantity, start = result.study.quantity, result.bound.starting_error
    error = f" The error is {quantity.label}, {quantity.meaning}. It starts at {text(start or 0)}."
    opening = Paragraph(Notation(f"{result.problem}{error * (start is not None)}"))
    return [opening, *_proved(result), *_happened(result), _paper(result)]


def trust(result: Check) -> str:
    """Who wrote the proofs of this project's that the result rests on."""
    proved = result.certificate and result.certificate.certified
    return MODEL_WRITTEN if proved or (result.bound.credit and result.bound.credit.is_ours) else ""


def _proved(result: Check) -> Document:
    found = result.certificate
    if found is None:
        return []
    if found.bound is None:
        return [
            Paragraph(
                f"{found.reason} `tdbounds certify` looks for stepsizes that do better.",
                "warning",
                "Not proved.",
            )
        ]
    sentence = (
        f"This project's certificate bounds it by {text(rounded_up(found.bound, 4))}, if "
        f"{_kept_within(Radii(found.r_theta or math.inf, found.r_w or math.inf))}"
        f"{WITHIN_SPAN * result.run.model.starts_outside_span}."
    )
    plain = result.plain_simulation or result.simulation
    if plain and plain.diverged_at is None and plain.mean[-1]:
        sentence += f" That is {text(found.bound / plain.mean[-1], 3)} times the simulated error."
    return [Paragraph(sentence, "good", "Proved.")]


def _kept_within(radii: Radii) -> str:
    for_w = f", and the auxiliary weights w on one of {text(radii.w)}" if radii.w < math.inf else ""
    return f"θ is projected on a ball of radius {text(radii.theta)}{for_w}"


def _happened(result: Check) -> Document:
    simulated, plain, exact, sentences = result.simulation, result.plain_simulation, result.exact, []
    if simulated:
        sentences.append(
            f"{counted(simulated.runs, 'run')} "
            f"{_gave(plain or simulated)}{' with no balls' if plain else ''}."
        )
    if exact and exact.diverged_at is None:
        sentences.append(f"The exact error without projection is {text(exact.mean[-1])}.")
    if exact and exact.stable is False:
        sentences.append("At these stepsizes it is unstable in mean square, so it grows without limit.")
    if simulated and plain:
        whose = (
            "your radii"
            if result.study.recipe.radii != UNBOUNDED
            else "the radii that were chosen for the theorem"
        )
        met, does = (
            round(simulated.edge_share * simulated.runs),
            "were projected" if result.run.model.projects else "left a ball",
        )
        sentences.append(f"Within {whose} the runs {_gave(simulated)}, since {met} of them {does}.")
    return (
        [Paragraph(" ".join(sentences), "plain", "Simulated." if simulated else "Computed.")]
        if sentences
        else []
    )


def _gave(simulated: Simulation) -> str:
    if simulated.diverged_at is not None:
        return f"diverged at step {simulated.diverged_at:,}"
    return f"gave {text(simulated.mean[-1])}" + (
        "" if simulated.stderr is None else f" ± {text(simulated.stderr[-1], 2)}"
    )


def _paper(result: Check) -> Paragraph:
    bound, lead, tone = result.bound, f"Verdict: {result.verdict}.", TONES[result.verdict]
    whose = bound.study.method.full_title
    if result.verdict == Verdict.VIOLATED or bound.bound is None or precise(bound.bound) < 0:
        title = result.study.method.theorem.title
        return Paragraph(result.reason.replace(title, whose, 1), tone, lead)

    is_vacuous, value = result.verdict == Verdict.VACUOUS, precise(bound.bound)
    radii = " and ".join(text(each) for each in result.radii if each < math.inf)
    scope = f" for the {'radii' if ' and ' in radii else 'radius'} {radii}" if radii else ""
    sentences = [f"{whose} gives {'only ' * is_vacuous}{text(value)}{scope}."]
    if bound.trivial is not None:
        most = f"{text(bound.trivial)}, the trivial bound that the radii alone give"
        if bound.is_judged_by_search:
            most = f"{text(bound.attained)}, the most that a search finds within the radii"
        sentences.append(f"That is {'no better than' if is_vacuous else 'below'} {most}.")
    if value >= bound.starting_error and (bound.trivial is None or not is_vacuous):
        sentences.append("It is not below the starting error, so it does not show that anything is learned.")
    sentences += filter(None, [bound.remedy, None if bound.guaranteed else NO_GUARANTEE])
    return Paragraph(Notation(" ".join(sentences)), tone, lead)
