"""The largest problems accepted. Dense matrices over the states and the features set them."""

from algorithms.base.errors import LimitError

MAX_STATES = 10_000
MAX_ACTIONS = 1_000
MAX_OUTCOMES = 10_000_000
MAX_ROWS = 20_000_000  # of a table or a log
MAX_FEATURES = 5_000
MAX_FEATURE_ENTRIES = 50_000_000
MAX_TABLE_ENTRIES = 200_000_000
MAX_TEXT_BYTES = 1_000_000_000
MAX_ARCHIVE_BYTES = 4_000_000_000
# Products of several rewards, features or weights within this size stay inside float64.
MAX_MAGNITUDE = 1e30
MAX_NAME = 2**53  # of a state or an action: beyond it, float64 cannot tell two whole numbers apart


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        shown = f"{count:,}" if count < 10**18 else "more than 1e18"
        raise LimitError(f"Too many {what}: {shown}, where the limit is {limit:,}.")


def require_mdp_size(n_states: int, n_actions: int, n_outcomes: int = 0) -> None:
    require_at_most(n_states, MAX_STATES, "states")
    require_at_most(n_actions, MAX_ACTIONS, "actions")
    require_at_most(n_outcomes, MAX_OUTCOMES, "outcomes")
