"""Status 1 means a contradicted claim. Whatever else goes wrong has another status."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

import bounds
from tests.command import run


def process(line, stdout=subprocess.PIPE, **environment):
    return subprocess.run(
        [sys.executable, "-m", "bounds", *line.split()],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        encoding="utf-8",
        check=False,
    )


def assert_ends_in_one_line(done, status, cause):
    assert done.returncode == status
    [line] = done.stderr.splitlines()
    assert cause in line


@pytest.mark.skipif(os.name != "posix", reason="other systems report a closed pipe in other ways")
@pytest.mark.parametrize("line", ["problems", "problems --json", "--help"])
def test_a_closed_pipe_ends_it_silently(line):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        done = process(line, pipe)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["problems", "problems --json"])
def test_a_full_disk(line):
    with Path("/dev/full").open("w") as full:
        assert_ends_in_one_line(process(line, full), 3, "No space left")


@pytest.mark.parametrize(
    ("error", "cause"), [(MemoryError, "memory"), (RuntimeError("no\nthread"), "no thread")]
)
def test_any_other_failure(monkeypatch, error, cause):
    def fail():
        raise error

    monkeypatch.setattr(bounds, "problems", fail)
    [line] = run("problems", status=3).stderr.splitlines()
    assert cause in line


def test_compilation_switched_off():
    assert_ends_in_one_line(
        process("simulate coin --steps 10", NUMBA_DISABLE_JIT="1"), 2, "NUMBA_DISABLE_JIT"
    )


def test_a_figure_is_written_whatever_the_backend_and_the_style(tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nfont.family: no-such-font\nfont.size: 40\n")
    hostile = {"MPLBACKEND": "no-such-backend", "MATPLOTLIBRC": str(tmp_path)}
    for name, environment in {"styled": hostile, "plain": {}}.items():
        done = process(f"exact coin --steps 10 --plot {tmp_path / name}.png", **environment)
        assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "styled.png").read_bytes() == (tmp_path / "plain.png").read_bytes()


# A command that is deaf to Python's handlers, as it is inside LAPACK, or is in the middle of writing a file.
BUSY = """
import hashlib, time
from pathlib import Path
from algorithms.base.files import replacing
from bounds.cli import main
from bounds.media import progress

@main.command()
def deaf():
    Path("ready").touch()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

@main.command()
def writing():
    with replacing("result.txt") as draft:
        draft.write_text("half")
        Path("ready").touch()
        time.sleep(60)

@main.command()
def stages():
    progress.DELAY_SECONDS = 0.01
    with progress.clock():
        input()
        with progress.progress_bar("counting") as report:
            time.sleep(0.2)  # a bar is drawn at most ten times a second
            report(1, 2)
            input()
    print("the answer")

main()
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals as POSIX has them")


@pytest.fixture
def busy(tmp_path):
    """Starts one of those commands."""
    (tmp_path / "busy.py").write_text(BUSY)
    environment = os.environ | {"PYTHONPATH": str(Path(bounds.__file__).parents[1])}
    with ExitStack() as stack:

        def start(command, **streams):
            arguments = [sys.executable, "busy.py", command]
            # A shell's background job, which may be running these tests, ignores Ctrl-C.
            hears = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            options = {"cwd": tmp_path, "env": environment, "text": True, "preexec_fn": hears}
            started = stack.enter_context(subprocess.Popen(arguments, **options, **streams))
            stack.callback(started.kill)
            return started

        yield start


@posix
@pytest.mark.parametrize(("command", "status"), [("deaf", -signal.SIGINT), ("writing", 130)])
def test_ctrl_c_stops_any_stage_and_leaves_no_draft(busy, tmp_path, command, status):
    """A shell reports both as 130."""
    (tmp_path / "result.txt").write_text("whole")
    started = busy(command, stderr=subprocess.PIPE)
    while not (tmp_path / "ready").exists():
        assert started.poll() is None
        time.sleep(0.01)
    started.send_signal(signal.SIGINT)
    assert (started.communicate(timeout=30)[1], started.returncode) == ("", status)
    assert (tmp_path / "result.txt").read_text() == "whole"
    assert not list(tmp_path.glob(".tdbounds-*"))


@posix
def test_a_terminal_shows_every_stage_and_is_cleared_for_the_answer(busy):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    started, seen = busy("stages", stdin=terminal, stdout=terminal, stderr=terminal), b""
    for expected in (b"working: ", b"counting: ", b"the answer"):
        while expected not in seen:
            assert select.select([screen], [], [], 30)[0]
            assert len(seen) < 5000, seen  # the clock goes on writing
            seen += os.read(screen, 4096)
        os.write(screen, b"\n")
    assert re.search(rb"\r +\rthe answer", seen)
    assert started.wait(30) == 0
    os.close(screen)
    os.close(terminal)


@posix
def test_a_caller_that_ignores_its_children():
    done = subprocess.run(
        [sys.executable, "-m", "bounds", "--version"],
        capture_output=True,
        preexec_fn=partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN),
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, b"")
