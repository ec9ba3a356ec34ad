"""A command works in a child process, while its parent keeps the terminal alive and answers Ctrl-C.

A thread would not do: one call of LAPACK can hold the interpreter for a minute, with no bar drawn and no
signal handled. The child tells the parent which stage it is in, and has the line cleared before it writes.
"""

import io
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple, NoReturn

from algorithms.base.progress import Progress
from bounds.media.progress import DELAY_SECONDS, LAYOUT, report_to, share

TICK_SECONDS = 0.2
GRACE_SECONDS = 1.0  # for the child to remove its drafts, before it is killed
PAUSE, FINISH = "pause", "finish"  # before a write to stderr, and to stdout


class Stage(NamedTuple):
    label: str
    began: float
    share: float


def go_on_in_a_child() -> None:
    """Returns only in the child. The parent exits with the child's status, or raises what stopped it.

    Where a process cannot be forked, or not safely, the command goes on in this one.
    """
    if not hasattr(os, "fork") or threading.active_count() > 1 or None in (sys.stdout, sys.stderr):
        return
    (parents_end, childs_end), (lifeline, held) = Pipe(), Pipe(duplex=False)
    sys.stdout.flush()
    if child := os.fork():
        try:
            childs_end.close()
            _watch(child, parents_end)
        except BaseException:
            _stop(child)
            raise
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to both
    signal.signal(signal.SIGTERM, _unwind)
    parents_end.close()
    held.close()
    threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()
    if sys.stderr.isatty():
        reporter = _Reporter(childs_end)
        report_to(reporter.stage)
        sys.stdout = sys.__stdout__ = _Announced(sys.stdout, reporter, FINISH)  # type: ignore[misc]
        sys.stderr = sys.__stderr__ = _Announced(sys.stderr, reporter, PAUSE)  # type: ignore[misc]


# The parent


def _watch(child: int, connection: Connection) -> NoReturn:
    if sys.stderr.isatty():
        with suppress(EOFError, ConnectionError):  # the child has ended
            _draw_reports(connection)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        hint = " The system does that when memory runs out." if -status == signal.SIGKILL else ""
        raise ChildProcessError(
            f"the work was ended by signal {-status} ({signal.strsignal(-status)}).{hint}"
        )
    os._exit(status)  # the child has run the exit handlers


def _draw_reports(connection: Connection) -> None:
    began = time.monotonic()
    stage, due, shown = None, began + DELAY_SECONDS, ""
    try:
        while True:
            if connection.poll(TICK_SECONDS):
                report = connection.recv()
                if report in (PAUSE, FINISH):
                    shown = _replace_line(shown, "")
                    # Output may be going to a pager, so only a new stage brings the line back after it.
                    due = time.monotonic() + DELAY_SECONDS if report == PAUSE else float("inf")
                    connection.send(None)
                else:
                    stage, due = report, min(due, time.monotonic() + DELAY_SECONDS)
            if time.monotonic() >= due:
                shown = _replace_line(shown, _line(stage, began))
    finally:
        _replace_line(shown, "")


def _line(stage: Stage | None, began: float) -> str:
    from tqdm import tqdm  # slow to import, and a quick command draws nothing

    now, width = time.monotonic(), os.get_terminal_size(sys.stderr.fileno()).columns or 80
    if stage is None:
        return f"working: {tqdm.format_interval(now - began)} gone"
    return tqdm.format_meter(stage.share, 1, now - stage.began, width - 1, stage.label, bar_format=LAYOUT)


def _replace_line(shown: str, line: str) -> str:
    if line != shown:
        print("\r" + line.ljust(len(shown)), end="\r", file=sys.stderr, flush=True)
    return line


def _stop(child: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(ChildProcessError):  # it has been waited for already
        deadline = time.monotonic() + GRACE_SECONDS
        while not os.waitpid(child, os.WNOHANG)[0]:
            os.kill(child, signal.SIGTERM)
            if time.monotonic() > deadline:
                os.kill(child, signal.SIGKILL)
                return  # without a wait: freeing its memory takes time too
            time.sleep(0.02)


# The child


def _unwind(number: int, _: object) -> NoReturn:
    """Leave every `with` block, once and in silence. The message is the parent's."""
    signal.signal(number, signal.SIG_IGN)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    raise SystemExit(128 + number)


def _end_with_parent(lifeline: Connection) -> None:
    lifeline.poll(None)  # nothing is ever sent, so this returns when the parent is gone
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)


class _Reporter:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.RLock()
        self._current: Stage | None = None
        self._sent = 0.0

    @contextmanager
    def stage(self, label: str) -> Iterator[Progress]:
        outer, began = self._current, time.monotonic()

        def progress(done: int, total: int) -> None:
            if time.monotonic() > self._sent + TICK_SECONDS:
                self._enter(Stage(label, began, share(done, total)))

        self._enter(Stage(label, began, 0))
        try:
            yield progress
        finally:
            self._enter(outer)

    def clear(self, reason: str) -> None:
        with self._lock, suppress(EOFError, OSError):  # the parent has gone
            self._connection.send(reason)
            self._connection.recv()

    def _enter(self, stage: Stage | None) -> None:
        with self._lock, suppress(OSError):
            self._current, self._sent = stage, time.monotonic()
            self._connection.send(stage)


class _Announced(io.TextIOWrapper):
    """A standard stream that has the parent's line cleared before each write."""

    def __init__(self, stream: Any, reporter: _Reporter, reason: str) -> None:
        encoding, errors, by_line = stream.encoding, stream.errors, stream.line_buffering
        super().__init__(stream.detach(), encoding, errors, line_buffering=by_line)
        self._reporter, self._reason = reporter, reason

    def write(self, text: str) -> int:
        if text:
            self._reporter.clear(self._reason)
        return super().write(text)
