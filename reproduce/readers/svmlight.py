"""LIBSVM's sparse text format, of features or of a precomputed kernel.

scikit-learn's reader refuses unsorted indices and names no line in its errors, hence this one.
Only the indices that occur become columns, named as the file writes them. So it does not matter
whether they start at 0 or at 1, and a huge index costs nothing.
"""

import re
from array import array
from math import isfinite
from typing import NamedTuple

import numpy as np
from scipy import sparse

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.stack import Array
from reproduce.core.text import tidy
from reproduce.readers.axes import is_symmetric
from reproduce.readers.cells import categories
from reproduce.readers.content import SMALLER
from reproduce.readers.samples import Request, Samples, Schema, count, excerpt, listing


class Rows(NamedTuple):
    """``X`` has a column for each of the ``indices`` that occur."""

    X: sparse.csr_array
    indices: Array
    labels: list[str]
    queries: list[str]
    lines: list[int]


def _fields(line: str) -> list[str]:
    """Some files have blanks after a colon."""
    return re.sub(r":[ \t]+", ":", line.partition("#")[0]).split()


def is_svmlight(text: str) -> bool:
    """Whether most of the first lines are a label and ``index:value`` pairs, or a bare label."""
    lines = (_fields(line[:200])[:3] for line in text[: 2**20].split("\n", 1000)[:1000])
    starts = [fields for fields in lines if fields]
    pair = re.compile(r"(\d+|qid):[^:;,]*")
    paired = sum(all(map(pair.fullmatch, fields[1:] or fields)) for fields in starts)
    bare = sum(bool(re.fullmatch(r"[-+.\d]+", " ".join(fields))) for fields in starts)
    header = bool(starts) and len(starts[0]) > 1 and ":" not in "".join(starts[0])
    return paired > 0 and 2 * (paired + bare) > len(starts) and not header


def parse_svmlight(text: str) -> Rows:
    """Lines of ``label [qid:n] index:value ... [# comment]``."""
    labels, queries, lines = [], [], []
    indices, values, ends = array("q"), array("d"), [0]
    for number, line in enumerate(text.split("\n"), start=1):
        if not (fields := _fields(line)):
            continue
        label = "" if ":" in fields[0] else fields.pop(0)
        if "," in label:
            raise InputError(f"Line {number} has several labels, {excerpt(label)!r}; give one.")
        query = ""
        for field in fields:
            index, _, value = field.partition(":")
            if index == "qid":
                query = value
                continue
            try:
                indices.append(int(index))
                values.append(float(value))
                valid = indices[-1] >= 0 and isfinite(values[-1]) and "_" not in field
            except (ValueError, OverflowError):
                valid = False
            if not valid:
                raise InputError(
                    f"Line {number}: expected index:value, with an index from 0 to 2^63 - 1 and "
                    f"a finite value; got {excerpt(field)!r}."
                )
        row = indices[ends[-1] :]
        if len(set(row)) < len(row):
            ordered = np.sort(row)
            twice = ordered[np.argmin(np.diff(ordered))]
            raise InputError(f"Line {number} gives index {twice} twice.")
        labels.append(tidy(label))
        queries.append(query)
        lines.append(number)
        ends.append(len(indices))
    if not lines:
        raise InputError("It is empty.")
    written, columns = np.unique(np.asarray(indices), return_inverse=True)
    X = sparse.csr_array((np.asarray(values), columns, ends), shape=(len(lines), len(written)))
    X.sort_indices()
    return Rows(X, written, labels, queries, lines)


def read_svmlight(text: str, request: Request, notes: list[str]) -> Samples:
    """Rows of features; or a kernel, if each row starts with its serial number as ``0:n``."""
    if request.trained and request.trained.kind != "libsvm":  # new rows need no serial number
        text = re.sub(r"\b0:\?", "0:0", text)
    X, written, labels, queries, lines = parse_svmlight(text)
    y = categories(labels, "the labels", notes, request.literals)
    if (trained := request.trained) is not None:
        if trained.kind == "libsvm":
            X = _as_trained(X, written, trained, notes)
        else:
            serials = np.array(trained.variables or range(1, trained.n_samples + 1), dtype=int)
            if len(trained.names) > 1 or not np.isin([0, serials.max()], written).all():
                raise InputError(
                    f"The model needs {count(len(trained.names), 'kernel')} against its training "
                    f"samples. A LIBSVM file holds one, as 0:? 1:value ... {serials.max()}:value, "
                    "with zeros written out."
                )
            if written[-1] > serials.max():
                notes.append(
                    f"Its indices run to {written[-1]}, but the training samples' only to "
                    f"{serials.max()}. Check that it was computed against the same samples."
                )
            X = _kernel(X, written, serials, request)
        return Samples(trained, X, y if any(y) else None, notes=notes)

    if not all(y):
        raise InputError(f"Line {lines[list(y).index('')]} has no label before its features.")
    if request.groups not in (None, "qid"):
        raise InputError("The only groups that a LIBSVM file has are --groups qid.")
    if request.groups and not all(queries):
        raise InputError(f"Line {lines[queries.index('')]} has no qid, which --groups needs.")
    grouped = request.groups or (all(queries) and 2 < len(set(queries)) < len(y))
    groups, subject = (np.array(queries), "qid") if grouped else (None, None)
    if not X.nnz or not (varies := (X.max(axis=0) - X.min(axis=0)).toarray().ravel() > 0).any():
        raise InputError("No feature varies, so there is nothing to learn from.")

    own = X[:, [0]].toarray().ravel()
    numbered = len(set(own) & set(written[1:])) == len(y)
    if written[0] == 0 and (numbered or written[-1] == len(y)):
        serials = own.astype(int) if numbered else np.arange(1, len(y) + 1)
        K = _kernel(X, written, serials, request)
        # With rows left out or numbered otherwise, only symmetry tells a kernel from features.
        if (numbered and written[-1] == len(y)) or is_symmetric(K):
            notes.append("Read it as a precomputed kernel, with serial numbers at index 0.")
            kind, used = "distances" if request.distances else "kernels", tuple(map(str, serials))
            schema = Schema(kind, ("kernel",), len(K), variables=used)
            return Samples(schema, K, y, groups, notes=notes, grouped_by=subject)
    if request.distances:
        raise InputError("It holds features, to which --distances does not apply.")
    if not varies.all():
        notes.append(f"These indices never vary: {listing(written[~varies])}.")
    schema = Schema("libsvm", tuple(map(str, written)), len(lines))
    return Samples(schema, X, y, groups, notes=notes, grouped_by=subject)


def _kernel(X: sparse.csr_array, written: Array, serials: Array, request: Request) -> Array:
    """A stack of one kernel, against the samples with these serial numbers."""
    check_memory(40 * X.shape[0] * len(serials), request.max_memory, "This kernel", SMALLER)
    columns = X[:, np.searchsorted(written, serials)].toarray()
    return (columns * np.isin(serials, written))[:, :, None]


def _as_trained(
    X: sparse.csr_array, written: Array, trained: Schema, notes: list[str]
) -> sparse.csr_array:
    """The training file's columns: zero where this file is narrower, and no more."""
    known = np.array([int(name) for name in trained.names])
    if len(written) and {written[0], known[0]} == {0, 1}:
        # A new index 0 proves another base. A missing one may only be a feature that is all zero.
        if written[0] == 0 or written[-1] == known[-1] + 1:
            raise InputError(
                f"Its indices run from {written[0]} to {written[-1]}, but the training file's ran "
                f"from {known[0]} to {known[-1]}. Write both files with the same first index."
            )
        notes.append("The training file has index 0 and this one has not: do both count from 0?")
    shared = np.isin(written, known)
    if not shared.all():
        notes.append(
            f"Ignored {count((~shared).sum(), 'feature')} that the training file lacked: index "
            f"{listing(written[~shared])}."
        )
    X = X[:, np.flatnonzero(shared)]
    columns = np.searchsorted(known, written[shared])[X.indices]
    return sparse.csr_array((X.data, columns, X.indptr), shape=(X.shape[0], len(known)))
