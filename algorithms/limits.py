"""The largest problems accepted. Dense matrices over the states and the features set them."""

from algorithms.errors import LimitError

MAX_STATES = 10_000
MAX_ACTIONS = 1_000
MAX_OUTCOMES = 10_000_000
MAX_FEATURES = 5_000
MAX_FEATURE_ENTRIES = 50_000_000


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"Too many {what}: {count:,}, where the limit is {limit:,}.")
