"""A disk cache for costly kernels, keyed by their inputs."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib

from reproduce.core.files import cache_folder
from reproduce.core.stack import Array
from reproduce.core.store import remembered

SIZE_LIMIT = 2**32  # bytes, past which the entries that were used longest ago are deleted


def cached(function: Callable[..., Array], *inputs: Any, **options: Any) -> Array:
    """``function(*inputs, **options)``, read from the cache if these inputs were seen before.

    ``options`` must not affect the result. A damaged entry is computed again, and a cache folder
    that cannot be written is done without.
    """
    path = cache_folder() / "kernels" / f"{joblib.hash((function.__name__, inputs))}.npz"
    kernel = remembered(path, lambda: {"kernel": function(*inputs, **options)})["kernel"]
    with suppress(OSError):
        path.touch()
        _trim(path.parent)
    return kernel


def _trim(folder: Path) -> None:
    entries = {path: path.stat() for path in folder.rglob("[!.]*") if path.is_file()}
    total = 0
    for path in sorted(entries, key=lambda path: -entries[path].st_mtime):
        total += entries[path].st_size
        if total > SIZE_LIMIT:
            path.unlink()
