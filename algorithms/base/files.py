"""Writing a file so that a failure never leaves half of it in place of a good one."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from algorithms.base.errors import InputError


@contextmanager
def unwinding() -> Iterator[None]:
    """Where Ctrl-C would end the process at once, let it raise: there is something to clear up."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_fatal := is_main and signal.getsignal(signal.SIGINT) is signal.SIG_DFL:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        if is_fatal:
            signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and move it to `path` if the block succeeds."""
    try:
        place = Path(os.path.realpath(path))  # a link keeps pointing at the file
        if place.exists() and not (place.is_file() and os.access(place, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is not an ordinary, writable file.")
        with unwinding(), tempfile.TemporaryDirectory(prefix=".tdbounds-", dir=place.parent) as folder:
            draft = Path(folder, Path(path).name)
            yield draft
            if place.exists():
                shutil.copymode(place, draft)
            draft.replace(place)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
