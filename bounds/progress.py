"""Progress bars. They go to stderr, only where someone is watching, and only for long work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from algorithms.progress import Progress

DELAY_SECONDS = 1.5


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    layout = "{l_bar}{bar}| {elapsed} gone, {remaining} to go"
    with tqdm(
        desc=label, total=1, delay=DELAY_SECONDS, leave=False, disable=not watched, bar_format=layout
    ) as bar:
        yield lambda done, total: bar.update(min(1, done / max(total, 1)) - bar.n)
