"""The Numba settings that the hot loops share."""

import gc
import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.core import caching, serialize
from numba.core.compiler_lock import global_compiler_lock

from reproduce.core.stack import Array

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}
_MOST_WAIT = 60  # seconds, for another process to compile a function


class _Checked(caching.CompileResultCacheImpl):
    """Compiled code under zlib's checksum, since damaged machine code might still run."""

    def reduce(self, cres: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(cres)), 1)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _Cache(caching.FunctionCache):
    """Numba's cache, which compiles again if it is damaged and does without if it is unwritable."""

    _impl_class = _Checked

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # it first reads the index, which may still be damaged
            super().save_overload(sig, data)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Hold the garbage collector, which would take a tenth of a compilation and find little."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@contextmanager
def _in_turn(lock: Path) -> Iterator[None]:
    """Of processes that start together, let one compile a function and the others load it."""
    with global_compiler_lock, ExitStack() as held:  # threads must take both in one order
        with suppress(OSError):
            held.enter_context(FileLock(lock, timeout=_MOST_WAIT))
        yield


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, keep the result on disk, and release the GIL in it.

    Sums may be reordered and fused, which lets them vectorise. Infinities keep their meaning.
    """
    dispatcher: Any = numba.njit(function, **_OPTIONS)
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    dispatcher.compile = _uncollected()(dispatcher.compile)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher._cache = cache = _Cache(function)
        lock = Path(cache.cache_path, f"{function.__module__}.{function.__name__}.lock")
        dispatcher.compile = _in_turn(lock)(dispatcher.compile)
    return dispatcher


def helper(function: Callable[..., Any]) -> Any:
    """A part of :func:`compiled` functions that neither makes an array nor returns one.

    It compiles much sooner, since it counts no references and cannot be called from Python.
    """
    lean: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(function, **_OPTIONS, **lean)


def read_only(values: Any) -> Array:
    """A contiguous, read-only view, so that arrays and memory maps share one compilation."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
