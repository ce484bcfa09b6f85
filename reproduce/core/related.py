"""Which rows belong together, and so must not be parted by a fold or a resample.

The rules are the same for testing, tuning and resampling:

1. Copies of a row stay together, and so do the rows of a subject.
2. With no subjects, if rows that follow each other are alike, each class is cut into stretches.
3. Failing that, if many rows have near copies, these stay together.
4. Other rows are independent.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import column_or_1d

from reproduce.core.estimator import encode_labels
from reproduce.core.likeness import (
    are_copies,
    components,
    cut_stretches,
    near_copies,
    neighbours_are_alike,
)
from reproduce.core.stack import Array, Stack, row_blocks, substack
from reproduce.core.validation import check_choice

FOLDS = ("auto", "shuffled", "stretches")
N_STRETCHES = 5

_MOSTLY_ALONE = 0.8  # subjects a row, above which they explain no likeness of rows
_MOST_COLUMNS, _FEWEST_COLUMNS, _MOST_ENTRIES = 500, 32, 2**22
_LANDMARKS = 16


class Relation(NamedTuple):
    """Each row's group, or None if all are independent; and words to follow "The folds are"."""

    groups: Array | None
    description: str


def related_rows(
    X: Any,
    labels: Array,
    subjects: Any = None,
    folds: str = "auto",
    n_stretches: int = N_STRETCHES,
    clock: Array | None = None,
) -> Relation:
    """Apply the rules to the rows of an array, a sparse matrix or a DataFrame, in their own order.

    ``labels`` count from 0. ``folds`` can overrule: ``"shuffled"`` takes all rows as independent,
    and ``"stretches"`` cuts stretches, which still keep copies and subjects whole. With a
    ``clock``, rows may also follow each other in its order.
    """
    check_choice("folds", folds, FOLDS)
    if folds == "shuffled":
        return Relation(None, "shuffled, as asked")
    X = _as_numbers(X)
    patterns, ranks = _patterns(X), _ranks(X)
    alone = len(labels) + np.arange(len(labels))
    units = pd.factorize(np.where(are_copies(ranks, patterns, labels), patterns, alone))[0]
    whole = {"each copy of a row with its original": len(units) - units.max() - 1}
    if subjects is not None:
        subjects = group_codes(subjects)
        whole = {"the rows of each subject together": subjects.max() + 1} | whole
        joined = components(subjects, units)  # unless that leaves little to hold out
        small = np.bincount(joined).max() <= len(units) / 2
        units = joined if small else pd.factorize(subjects)[0]

    def in_stretches(rows: Array, reason: str) -> Relation:
        stretches = np.empty(len(rows), dtype=int)
        stretches[units[rows]] = cut_stretches(ranks[rows], labels[rows], n_stretches)
        return Relation(stretches[units], f"stretches of the rows, {reason}{_keeping(whole)}")

    orders = [np.arange(len(units))] + ([] if clock is None else [np.argsort(clock, kind="stable")])
    # Each unit stands where its first row does.
    orders = [order[np.sort(np.unique(units[order], return_index=True)[1])] for order in orders]
    if folds == "stretches":
        return in_stretches(orders[-1], "as asked")
    if subjects is None or subjects.max() >= _MOSTLY_ALONE * len(subjects):
        for rows in orders:
            if neighbours_are_alike(ranks, labels, patterns, rows):
                return in_stretches(rows, "since those that follow each other are alike")
        near = near_copies(ranks[orders[0]], labels[orders[0]])
        whole["each near copy with its original"], units = len(near) - near.max() - 1, near[units]
    return Relation(units if any(whole.values()) else None, f"shuffled{_keeping(whole)}")


def _keeping(whole: dict[str, int]) -> str:
    kept = " and ".join(f"{what} ({number:,} in all)" for what, number in whole.items() if number)
    return kept and f", and keep {kept}"


def group_codes(groups: Any) -> Array:
    """Each row's group as a number, from groups that a user gave."""
    groups = column_or_1d(groups)
    if (missing := pd.isna(groups)).any():
        raise ValueError(f"groups has no value at row {missing.argmax()} (counted from 0).")
    return encode_labels(groups.astype(object))[1]


def unit_name(groups: Array | None) -> str:
    """What a message calls the things that are held out."""
    return "samples" if groups is None or len(set(groups)) == len(groups) else "groups"


def stack_as_table(Ks: Stack, distances: bool = False) -> Array:
    """A square stack as columns for :func:`related_rows`: the values against its outermost samples.

    For a kernel on one measurement, such a column has the order of that measurement.
    """
    n, _, n_kernels = Ks.shape
    totals = np.concatenate([block.sum(axis=1, dtype=np.float64) for _, block in row_blocks(Ks)])
    outermost = np.argsort(-totals if distances else totals, axis=0)[: -(-_LANDMARKS // n_kernels)]
    samples, places = np.unique(outermost.ravel(), return_inverse=True)
    kernels = np.tile(np.arange(n_kernels), len(outermost))
    blocks = row_blocks(substack(Ks, np.arange(n), samples))
    # Single precision hides the rounding in which the values of two copies may differ.
    values = np.concatenate([block[:, places, kernels] for _, block in blocks])
    return (values / np.abs(values).max(axis=0).clip(min=np.finfo(np.float32).tiny)).astype("f4")


def _as_numbers(X: Any) -> Any:
    """X with codes for text and dates, one zero, and infinity for a missing value."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        return X
    frame = pd.DataFrame(X).infer_objects()
    plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    values = np.empty(frame.shape)
    values[:, plain] = frame.loc[:, plain].to_numpy(dtype=np.float64, na_value=np.nan)
    for position in np.flatnonzero(~plain):
        values[:, position] = pd.factorize(frame.iloc[:, position].astype(str), sort=True)[0]
    values[np.isnan(values)] = np.inf
    return np.add(values, 0.0, out=values)


def _patterns(X: Any) -> Array:
    """A number for each row, the same for equal rows."""
    if sparse.issparse(X):
        parts = zip(*(np.split(each, X.indptr[1:-1]) for each in (X.indices, X.data)), strict=True)
        contents = (columns.tobytes() + values.tobytes() for columns, values in parts)
    else:
        contents = (row.tobytes() for row in X)
    return pd.factorize(np.fromiter(contents, dtype=object))[0]


def _ranks(X: Any) -> Array:
    """The columns, or of a large table some of them, as ranks from 0 to 1."""
    n, n_columns = X.shape
    most = min(int(np.clip(_MOST_ENTRIES // n, _FEWEST_COLUMNS, _MOST_COLUMNS)), n_columns)
    if sparse.issparse(X):
        fullest = np.argsort(-np.bincount(X.indices, minlength=n_columns), kind="stable")
        X = X[:, fullest[:most]].toarray()
    else:
        X = X[:, np.linspace(0, n_columns - 1, most).round().astype(int)]
    return pd.DataFrame(X).rank().to_numpy() / n
