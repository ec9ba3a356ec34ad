"""Failures that the user can mend. Each message names the cause."""


class InputError(ValueError):
    """A problem or a setting that cannot work."""


class LimitError(InputError):
    """A request past a stated limit, refused before any work is done."""


class ConditioningError(InputError):
    """A result that rounding would spoil, refused in place of a wrong number."""


class SeveralClassesError(InputError):
    """The behaviour can end up in several closed classes, so there is no single stationary law."""
