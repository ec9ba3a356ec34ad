"""A run before its defaults are filled in. They may follow the horizon, so a search varies this."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.options import whole
from algorithms.model.model import UNBOUNDED, Radii
from algorithms.stepsizes import Blockwise, Polynomial, Schedule
from algorithms.updates.algorithm import Algorithm
from algorithms.updates.run import Run
from bounds.options import MAX_STEPS
from bounds.settings import Settings

NO_DECAY = "--offset delays a decay, so it needs --alpha-decay or --beta-decay."


@dataclass(frozen=True)
class Recipe:
    """What the user chose, in the user's coordinates. A stepsize or a radius may be left open."""

    algorithm: type[Algorithm]
    steps: int
    alpha: float | None = None
    beta: float | None = None
    alpha_decay: float = 0.0
    beta_decay: float = 0.0
    offset: float = 1.0
    blocks: int | Blockwise | None = None  # so many that halve, or the user's own
    radii: Radii = UNBOUNDED
    average_from: int | None = None

    @classmethod
    def of(cls, algorithm: type[Algorithm], settings: Settings) -> "Recipe":
        radii = Radii(settings.r_theta or math.inf, settings.r_w or math.inf)
        if settings.offset != 1 and not (settings.alpha_decay or settings.beta_decay):
            raise InputError(NO_DECAY)
        stepsizes = settings.alpha, settings.beta, settings.alpha_decay, settings.beta_decay, settings.offset
        blocks = settings.schedule or settings.blocks
        return cls(algorithm, settings.steps, *stepsizes, blocks, radii, settings.average_from)

    @property
    def stepsizes(self) -> tuple[float, float]:
        """The first α and β. Without w, β is 0."""
        alpha, beta = self.algorithm.default_stepsizes(self.steps, self.alpha_decay, self.beta_decay)
        return self.alpha or alpha, self.beta or beta if "w" in self.algorithm.blocks else 0.0

    @property
    def schedule(self) -> Schedule:
        if isinstance(self.blocks, Blockwise):
            return self.blocks
        if self.blocks:
            return Blockwise.halving(*self.stepsizes, self.blocks, self.steps)
        return Polynomial(*self.stepsizes, self.alpha_decay, self.beta_decay, self.offset)

    def run_on(self, model: Algorithm) -> Run:
        """With only the radii that were given."""
        return Run(model, self.schedule, self.steps, self.radii, self.average_from)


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


def with_schedule(options: Mapping[str, Any], has_w: bool) -> dict[str, Any]:
    """The options, with the stepsizes that their `schedule` begins with. They may repeat it, but not differ.

    The schedule itself stays only if it has blocks, since the other options say all of a `Polynomial`.
    """
    schedule = read_schedule(options["schedule"])
    own = dict(zip(("alpha", "beta"), schedule.first, strict=True))
    own |= {"alpha_decay": schedule.alpha_decay, "beta_decay": schedule.beta_decay, "offset": schedule.offset}
    for name, value in Settings(**{name: options.get(name) for name in (*own, "blocks")}).chosen().items():
        if value != own.get(name):
            raise InputError(f"The schedule sets the stepsizes, so {name} cannot be given too.")
    kept = {"schedule": schedule if isinstance(schedule, Blockwise) else None}
    return {**options, **own, **kept, **({} if has_w else {"beta": None, "beta_decay": 0})}
