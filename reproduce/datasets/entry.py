"""What the catalogue knows about a data set."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from reproduce.core.stack import Array

#: Kinds of copy that differ from the official data. Results on them are marked everywhere.
STAND_INS = ("rebuilt", "subset", "sibling", "reduced", "other")
KINDS = ("official", "mirror", "bundled", "synthetic", *STAND_INS)


@dataclass(frozen=True)
class Dataset:
    """Samples and labels.

    Attributes
    ----------
    X
        An array, a sparse matrix, or a list of (channels, time) arrays.
    y
        One label per sample.
    names
        Names of the features or channels, where they have any.
    groups
        The subject or recording day of each sample, where known.
    n_train
        If the set has an official split, its first ``n_train`` samples are the training part.
    splits
        If it has several official splits, the positions of each one's training samples.
    """

    X: Any
    y: Array
    names: tuple[str, ...] | None = None
    groups: Array | None = None
    n_train: int | None = None
    splits: tuple[Array, ...] = ()

    def digest(self) -> str:
        """SHA-256 of all that a result can depend on, whichever files it was read from."""
        if sparse.issparse(X := self.X):
            parts = [X.shape, X.indptr, X.indices, X.data]
        else:
            parts = X if isinstance(X, list) else [X]
        groups = None if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
        division = (np.asarray(each).tolist() for each in (self.y, groups, *self.splits))
        digest = hashlib.sha256(repr([self.n_train, *division]).encode())
        for part in parts:
            values = np.ascontiguousarray(part)
            digest.update(f"{values.shape} {values.dtype.str}".encode())
            digest.update(values.data)
        return digest.hexdigest()


@dataclass(frozen=True)
class File:
    """A file's path under the data folder, and its official address if it has one.

    ``checksum`` is a published one, as ``"md5:..."`` or ``"sha256:..."``. ``other_urls`` are
    further addresses of the same file, tried in turn if ``url`` fails.
    """

    path: str
    url: str | None = None
    checksum: str | None = None
    other_urls: tuple[str, ...] = ()

    @property
    def urls(self) -> tuple[str, ...]:
        """All the addresses, in the order in which they are tried."""
        return (self.url, *self.other_urls) if self.url else ()


@dataclass(frozen=True)
class Copy:
    """One form in which a data set may be present.

    ``kind`` is one of ``KINDS``, where a mirror is a third party's complete copy. ``read`` takes
    the paths of ``files`` in order.
    ``note`` says how the copy differs from the official one.
    """

    kind: str
    files: tuple[File, ...]
    read: Callable[..., Dataset]
    note: str = ""


@dataclass(frozen=True)
class Entry:
    """A data set: its name in records, its name in tables, its credit, and its copies.

    The first copy is the one that is downloaded.
    """

    name: str
    title: str
    credit: str
    copies: tuple[Copy, ...]


def new_entry(
    name: str,
    title: str,
    credit: str,
    read: Callable[..., Dataset],
    *official: File,
    **others: tuple[str, str],
) -> Entry:
    """A set whose copies share a reader. ``others`` has the file and the note of each kind."""
    copies = (Copy(kind, (File(path),), read, note) for kind, (path, note) in others.items())
    return Entry(name, title, credit, (Copy("official", official, read), *copies))
