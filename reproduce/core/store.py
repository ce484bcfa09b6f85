"""Arrays that are kept on disk, so that they need not be computed again."""

import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from reproduce.core.files import replacing
from reproduce.core.stack import Array


def remembered(path: Path, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays in this ``.npz`` file. If it is absent or damaged, compute and store them.

    A cache folder that cannot be written is done without.
    """
    with suppress(Exception), zipfile.ZipFile(path) as archive:  # damage can raise anything
        if archive.testzip() is None:
            with np.load(path) as stored:
                return dict(stored)
    arrays: dict[str, Any] = compute()
    with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as stream:
        np.savez(stream, **arrays)
    return arrays
