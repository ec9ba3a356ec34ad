"""How functions are compiled. Compiled code never allocates, so it is spared reference counting."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from numba import config, njit
from numba.extending import register_jitable

from algorithms.base.errors import InputError

if config.DISABLE_JIT:
    raise InputError("NUMBA_DISABLE_JIT is set, but the simulator exists only as compiled code. Unset it.")

Function = TypeVar("Function", bound=Callable)

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Called from Python: compiled on first use, cached on disk, and run without the GIL."""
    # numba's cache watches only a kernel's own file. This ties it to the callees' files too.
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename).parent)}"
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no directory is writable, so each process compiles for itself
        compiled.enable_caching()
    return compiled


def inlined(function: Function) -> Function:
    """Called from kernels, at no cost."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


@cache
def _digest(folder: Path) -> str:
    files = [*sorted(Path(__file__).parent.glob("*.py")), *sorted(folder.glob("*.py"))]
    return sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]
