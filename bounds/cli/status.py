"""The exit status, and the one line that a failure ends with."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from algorithms.base.errors import InputError

CONTRADICTED, BAD_INPUT, FAILED, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 130, 141


@contextmanager
def honest_status() -> Iterator[None]:
    """Python and click end any failure with status 1, which here means that a claim was contradicted."""
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except InputError as error:
        _end(BAD_INPUT, f"Error: {error}")
    except KeyboardInterrupt:
        _end(INTERRUPTED)
    except BrokenPipeError:
        _end(CLOSED_PIPE)
    except MemoryError:
        _end(FAILED, "Error: there is not enough memory for this.")
    except Exception as error:
        cause = str(error) if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
        _end(FAILED, f"Error: {' '.join(cause.split())}")


def _end(status: int, message: str = "") -> NoReturn:
    from bounds.media.document import printable

    with suppress(OSError):
        click.echo(printable(message), nl=bool(message), err=True)
    if status != BAD_INPUT and sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())  # or the last flush fails again
    raise SystemExit(status)


class HonestGroup(click.Group):
    def main(self, args: Any = None, *others: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe would otherwise lack Greek
        # Figures only go to files. Jupyter hands its shell a backend that need not be installed here.
        os.environ.pop("MPLBACKEND", None)
        if args is None:  # the process is the command, and not a program that calls one
            # Importing sympy makes a million lasting objects. Collecting less often spares walking them.
            gc.set_threshold(100_000)
            atexit.register(gc.freeze)
            # Python's own handler would wait for LAPACK, which can take a minute.
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                signal.signal(signal.SIGINT, signal.SIG_DFL)
        return super().main(args, *others, **kwargs)

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with honest_status():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with honest_status():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)
