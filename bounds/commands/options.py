"""From a function's keywords to a `Study`. An option is used or refused, and never ignored."""

from typing import TYPE_CHECKING, Any

from algorithms.base.errors import InputError
from bounds.words import flag_of

if TYPE_CHECKING:
    from bounds.study import Study


def study_for(command: str, keywords: dict[str, Any]) -> "Study":
    """`keywords` are the function's own, with the problem among them."""
    from bounds.study import Study

    options = dict(keywords)
    study = Study(options.pop("problem"), **options)
    if study.settings.paper == "certificate" and command != "constants":
        raise InputError("The certificate has a command of its own, `certify`, and `check` shows it too.")
    if study.settings.edition:
        _ = study.method  # refuses one that the paper does not have
    if study.settings.mixing and study.has_model:
        _ = study.envelope  # refuses one that does not hold
    if idle := study.settings.chosen().keys() - {*study.options_of(command), "edition"}:
        raise InputError(
            f"{flag_of(min(idle))} would change nothing here. In `{command}` it serves only a theorem that "
            "chooses its own stepsizes, such as --theorem 3."
        )
    return study
