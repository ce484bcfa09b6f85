"""Finding and loading the data sets by name."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import data_folder
from reproduce.datasets import (
    bundled,
    image_sets,
    keel,
    libsvm,
    mfeat,
    synthetic,
    timeseries,
    uea_sets,
    wide,
)
from reproduce.datasets.entry import Copy, Dataset, Entry

CATALOGUE: dict[str, Entry] = {
    entry.name: entry
    for module in (image_sets, timeseries, libsvm, uea_sets, mfeat, wide, keel, bundled, synthetic)
    for entry in module.ENTRIES
}


@dataclass(frozen=True)
class Located:
    """The copy of a data set that is present, and its files."""

    copy: Copy
    paths: tuple[Path, ...]

    def checksum(self) -> str:
        """SHA-256 of the files' bytes, in order; empty for a bundled set."""
        digest = hashlib.sha256()
        for path in self.paths:
            with path.open("rb") as stream:
                while chunk := stream.read(2**20):
                    digest.update(chunk)
        return digest.hexdigest() if self.paths else ""


def locate(name: str) -> Located:
    """The preferred copy of a set in the data folder, or an error that says how to get one."""
    if name not in CATALOGUE:
        raise InputError(f"Unknown data set {name!r}. Known: {', '.join(CATALOGUE)}.")
    folder = data_folder()
    copies = CATALOGUE[name].copies
    for copy in copies:
        paths = tuple(folder / file.path for file in copy.files)
        if all(path.is_file() for path in paths):
            return Located(copy, paths)
    missing = [str(path) for file in copies[0].files if not (path := folder / file.path).is_file()]
    raise MissingDataError(
        f"The data set {name} is missing: no {' or '.join(missing)}. Get it with "
        f"`reproduce data fetch {name}`, or set REPRODUCE_DATA to the folder that holds it."
    )


def data_checksum(name: str) -> str | None:
    """The checksum of the copy that is present, or None. It is empty for a set with no files."""
    try:
        return locate(name).checksum() if name in CATALOGUE else ""
    except MissingDataError:
        return None


def load(name: str) -> Dataset:
    """Read a data set. The result is shared between callers, who must not change it."""
    located = locate(name)
    return _read(located, tuple(path.stat().st_mtime_ns for path in located.paths))


@lru_cache(maxsize=2)
def _read(located: Located, _modified: tuple[int, ...]) -> Dataset:
    return located.copy.read(*located.paths)
