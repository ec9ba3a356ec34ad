"""A schedule that is given as an object, in place of the options that set the stepsizes."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from algorithms.base.errors import InputError
from algorithms.stepsizes import Blockwise, Polynomial, Schedule
from bounds.settings import Settings
from bounds.words import MAX_STEPS, whole


def read_schedule(given: Any) -> Schedule:
    """A schedule, or the fields of one as a result's JSON has them."""
    with suppress(TypeError, ValueError):
        if isinstance(given, Mapping):
            given = (Blockwise if "lengths" in given else Polynomial)(**given)
        if type(given) is Polynomial:
            return given
        if type(given) is Blockwise and len(given.lengths) == len(given.alphas) == len(given.betas) > 0:
            lengths = tuple(map(whole(1, MAX_STEPS), given.lengths))
            return Blockwise(lengths, tuple(map(float, given.alphas)), tuple(map(float, given.betas)))
    raise InputError(
        "schedule must be a Polynomial, or a Blockwise with a positive length, an alpha and a beta for each "
        f"block, not {given!r}. Blocks of one step can hold any stepsizes."
    )


def with_schedule(options: dict[str, Any], schedule: Schedule, has_w: bool) -> dict[str, Any]:
    """The options, with the stepsizes that a schedule begins with. They may repeat it, but not differ."""
    alpha, beta = schedule.first
    own = {name: getattr(schedule, name, 0) for name in ("alpha_decay", "beta_decay")}
    own |= {"alpha": alpha, "beta": beta, "blocks": None}
    for name, value in Settings.read(**{name: options[name] for name in own}).chosen().items():
        if value != own[name]:
            raise InputError(f"The schedule sets the stepsizes, so {name} cannot be given too.")
    return options | own | ({} if has_w else {"beta": None, "beta_decay": 0})
