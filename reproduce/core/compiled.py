"""The Numba settings that the hot loops share."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize

from reproduce.core.stack import Array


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


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, keep the result on disk, and release the GIL in it.

    Sums may be reordered and fused, which lets them vectorise. Infinities keep their meaning.
    """
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
    dispatcher = numba.njit(function, **options)  # type: ignore[call-overload]
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher._cache = _Cache(function)
    return dispatcher


def read_only(values: Any) -> Array:
    """A contiguous, read-only view, so that arrays and memory maps share one compilation."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
