"""Finding and loading the data sets by name."""

import csv
import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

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
from reproduce.datasets.entry import KINDS, Copy, Dataset, Entry

CATALOGUE: dict[str, Entry] = {
    entry.name: entry
    for module in (image_sets, timeseries, libsvm, uea_sets, mfeat, wide, keel, bundled, synthetic)
    for entry in module.ENTRIES
}


#: The variable that names the kind of copy to use, where several are present.
PREFERRED = "REPRODUCE_COPY"


class BookCopy(NamedTuple):
    """The copy behind the book's records: its kind, and the SHA-256 of its files and samples."""

    kind: str
    checksum: str
    digest: str


with Path(__file__).with_name("book_copies.csv").open(encoding="utf-8") as _table:
    #: For each set that has more than one copy.
    BOOK_COPIES = {row.pop("name"): BookCopy(**row) for row in csv.DictReader(_table)}


@dataclass(frozen=True)
class Located:
    """The copy of a data set that is present, its files, and their times and sizes."""

    name: str
    copy: Copy
    paths: tuple[Path, ...]
    stamps: tuple[tuple[int, int], ...]

    def checksum(self) -> str:
        """SHA-256 of the files' bytes, in order; empty for a bundled set."""
        return _checksum(self) if self.paths else ""

    def digest(self) -> str:
        """SHA-256 of the samples; empty for a bundled set. The book's own files need no reading."""
        return (self._digest_of(self.checksum()) or _digest(self)) if self.paths else ""

    def _digest_of(self, checksum: str | None) -> str | None:
        book = BOOK_COPIES.get(self.name)
        return book.digest if book and book.checksum == checksum else None

    @property
    def kind(self) -> str:
        """The kind of copy that a record names: the book's, just if the samples are the book's."""
        kind, book = self.copy.kind, BOOK_COPIES.get(self.name)
        if not book or not (kind == book.kind or {kind, book.kind} == {"official", "mirror"}):
            return kind
        if self.digest() == book.digest:
            return book.kind
        return "other" if kind == book.kind else kind

    def is_behind(self, record: Mapping[str, Any]) -> bool:
        """Whether a record was measured on these samples. An older one names only the files."""
        if record.get("data_checksum") == self.checksum():
            return True
        digest = record.get("data_digest") or self._digest_of(record.get("data_checksum"))
        return record["copy"] in (self.copy.kind, self.kind) and digest == self.digest()


@cache
def _checksum(located: Located) -> str:
    digest = hashlib.sha256()
    for path in located.paths:
        with path.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()


@cache
def _digest(located: Located) -> str:
    return _read(located).digest()


@lru_cache(maxsize=2)
def _read(located: Located) -> Dataset:
    return located.copy.read(*located.paths)


def entry_of(name: str) -> Entry:
    """A set's entry, or an error that lists the names."""
    if name not in CATALOGUE:
        raise InputError(f"Unknown data set {name!r}. Known: {', '.join(CATALOGUE)}.")
    return CATALOGUE[name]


def locate(name: str, kind: str = "") -> Located:
    """A set in the data folder, or an error that says how to get it.

    Of several copies it is that of ``kind`` or of ``REPRODUCE_COPY``, else the book's, else the
    first.
    """
    if not kind and (kind := os.environ.get(PREFERRED, "")) and kind not in KINDS:
        raise InputError(f"{PREFERRED} must be one of {', '.join(KINDS)}; got {kind!r}.")
    folder, copies = data_folder(), entry_of(name).copies
    ours = BOOK_COPIES[name].kind if name in BOOK_COPIES else None
    for copy in sorted(copies, key=lambda copy: (copy.kind != kind, copy.kind != ours)):
        paths = tuple(folder / file.path for file in copy.files)
        if all(path.is_file() for path in paths):
            stamps = tuple((each.st_mtime_ns, each.st_size) for each in map(Path.stat, paths))
            return Located(name, copy, paths, stamps)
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
    return _read(locate(name))
