"""Progress bars. They go to stderr, only where someone is watching, and only for long work."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from algorithms.base.progress import Progress, silent

DELAY_SECONDS, TICK_SECONDS = 1.5, 0.2


@contextmanager
def progress_bar(
    label: str, layout: str = "{l_bar}{bar}| {elapsed} gone, {remaining} to go"
) -> Iterator[Progress]:
    if not (sys.stderr and sys.stderr.isatty()) and "ipykernel" not in sys.modules:
        yield silent
        return
    from tqdm import tqdm  # slow to import

    settings: dict[str, Any] = {"delay": DELAY_SECONDS, "leave": False, "miniters": 0, "smoothing": 0}
    with tqdm(desc=label, total=1, bar_format=layout, **settings) as bar:
        yield lambda done, total: bar.update(min(1, done / max(total, 1)) - bar.n)


@contextmanager
def clock() -> Iterator[None]:
    """Show the time gone, so that work which reports no progress is seen to go on."""
    finished = threading.Event()

    def tick(progress: Progress) -> None:
        while not finished.wait(TICK_SECONDS):
            progress(0, 1)

    with progress_bar("working", "{desc}: {elapsed} gone") as progress:
        ticker = threading.Thread(target=tick, args=[progress], daemon=True)
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()
