"""Status 1 means a contradicted claim. Whatever else goes wrong ends with one line and another status."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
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
def test_a_closed_pipe(line):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert_ends_in_one_line(process(line, pipe), 141, "closed")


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


# A command that is deaf to signals, as it is inside LAPACK, or that is in the middle of writing a file.
BUSY = """
import os, signal, sys, time
from algorithms.base.files import replacing
from bounds.cli import main
from bounds.media.progress import progress_bar

def wait():
    with open(sys.argv[0] + ".ready", "w") as ready:
        ready.write(str(os.getpid()))
    time.sleep(60)

@main.command()
def deaf():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    wait()

@main.command()
def writing():
    with replacing("result.txt") as draft:
        draft.write_text("half")
        wait()

@main.command()
def stages():
    input()
    with progress_bar("counting"):
        input()
        print("the answer")

main()
"""
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="a command is watched only where it can fork")


@pytest.fixture
def busy(tmp_path):
    """Starts one of those commands."""
    (tmp_path / "busy.py").write_text(BUSY)
    environment = os.environ | {"PYTHONPATH": str(Path(bounds.__file__).parents[1])}
    with ExitStack() as stack:

        def start(command, **streams):
            arguments = [sys.executable, "busy.py", command]
            options = {"cwd": tmp_path, "env": environment, "text": True, "start_new_session": True}
            started = stack.enter_context(subprocess.Popen(arguments, **options, **streams))
            stack.callback(started.kill)
            return started

        yield start


def worker_of(started, folder):
    ready = folder / "busy.py.ready"
    while not (ready.exists() and ready.read_text()):
        assert started.poll() is None
        time.sleep(0.01)
    return int(ready.read_text())


@forks
@pytest.mark.parametrize("command", ["deaf", "writing"])
@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_ctrl_c_stops_any_stage_and_leaves_no_draft(busy, tmp_path, command, send):
    (tmp_path / "result.txt").write_text("whole")
    started = busy(command, stderr=subprocess.PIPE)
    worker_of(started, tmp_path)
    getattr(os, send)(started.pid, signal.SIGINT)
    assert (started.communicate(timeout=30)[1], started.returncode) == ("Interrupted.\n", 130)
    assert (tmp_path / "result.txt").read_text() == "whole"
    assert not list(tmp_path.glob(".tdbounds-*"))


@forks
@pytest.mark.parametrize("command", ["deaf", "writing"])
def test_the_work_ends_with_the_command(busy, tmp_path, command):
    started = busy(command, stderr=subprocess.PIPE)
    worker_of(started, tmp_path)
    started.kill()
    assert started.communicate(timeout=30)[1] == ""
    deadline = time.monotonic() + 30
    while list(tmp_path.glob(".tdbounds-*")):  # nobody is left to wait for the worker
        assert time.monotonic() < deadline
        time.sleep(0.01)


@forks
def test_work_that_the_system_kills_is_a_failure(busy, tmp_path):
    started = busy("deaf", stderr=subprocess.PIPE)
    os.kill(worker_of(started, tmp_path), signal.SIGKILL)
    [line] = started.communicate(timeout=30)[1].splitlines()
    assert (started.returncode, "memory" in line) == (3, True)


@forks
def test_a_terminal_shows_every_stage_and_is_cleared_for_the_answer(busy):
    screen, terminal = os.openpty()
    started, seen = busy("stages", stdin=terminal, stdout=terminal, stderr=terminal), b""
    for expected in (b"working: ", b"counting: ", b"the answer"):
        while expected not in seen:
            assert select.select([screen], [], [], 30)[0]
            seen += os.read(screen, 4096)
        os.write(screen, b"\n")
    assert re.search(rb"\r +\rthe answer", seen)
    assert started.wait(30) == 0
    os.close(screen)
    os.close(terminal)
