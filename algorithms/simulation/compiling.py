"""How functions are compiled. Compiled code never allocates, so it is spared reference counting."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from numba import njit
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable)

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest()


def kernel(function: Function) -> Function:
    """Called from Python: compiled on first use, cached on disk, and run without the GIL."""
    # numba's cache watches only a kernel's own file. This ties it to the callees' files too.
    function.__qualname__ += f"_{_SOURCES[:12]}"
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no directory is writable, so each process compiles for itself
        compiled.enable_caching()
    return compiled


def inlined(function: Function) -> Function:
    """Called from kernels, at no cost."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
