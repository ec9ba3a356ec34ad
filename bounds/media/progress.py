"""Progress bars. They go to stderr, only where someone is watching, and only for long work."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from algorithms.base.progress import Progress, Reporter

DELAY_SECONDS = 1.5
LAYOUT = "{l_bar}{bar}| {elapsed} gone, {remaining} to go"


@contextmanager
def _drawn_here(label: str) -> Iterator[Progress]:
    from tqdm import tqdm  # slow to import, and the command line draws in another process

    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    with tqdm(
        desc=label, total=1, delay=DELAY_SECONDS, leave=False, disable=not watched, bar_format=LAYOUT
    ) as bar:
        yield lambda done, total: bar.update(share(done, total) - bar.n)


_reporter: Reporter = _drawn_here


def progress_bar(label: str) -> AbstractContextManager[Progress]:
    return _reporter(label)


def report_to(reporter: Reporter) -> None:
    """Leave the drawing to something else, for the rest of this process."""
    global _reporter
    _reporter = reporter


def share(done: int, total: int) -> float:
    return min(1, done / max(total, 1))
