"""Which rows a job uses, and which of them belong together."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.estimator import encode_labels
from reproduce.core.folds import Split, balanced_sample, stratified_folds, stratified_sample
from reproduce.core.related import related_rows, stack_as_table
from reproduce.core.stack import Array, substack
from reproduce.core.validation import check_number
from reproduce.readers import Samples

TUNING_FOLDS = 4
_SUMMARY_STEPS = 4


def labels_of(samples: Samples) -> Array:
    """The labels, which every sample must have."""
    if samples.y is None or (samples.y == "").any():
        raise InputError("Training needs a label for each sample. Read the file without `trained`.")
    return samples.y


def groups_of(samples: Samples, rows: Array) -> Array:
    """The groups of these rows. Each is its own, unless there are two groups to part."""
    groups = None if samples.groups is None else samples.groups[rows]
    return groups if groups is not None and len(set(groups)) > 1 else np.arange(len(rows))


def take(X: Any, rows: Array, against: Any) -> Any:
    """Some rows of ``Samples.X``; of a stack, only their values ``against`` these others."""
    if isinstance(X, dict):
        return {name: values[rows] for name, values in X.items()}
    if isinstance(X, list):
        return [X[row] for row in rows]
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    return substack(X, rows, against) if X.ndim == 3 else X[rows]


def _ranks(values: Array) -> Array:
    return pd.factorize(values, sort=True)[0]


def _content_keys(samples: Samples) -> list[Array]:
    """Keys that depend on what a sample holds, and not on where it stands."""
    X = samples.X
    match samples.schema.kind:
        case "table":
            numbers = X.select_dtypes(include="floating")
            texts = X.drop(columns=numbers.columns)
            return [*(_ranks(column) for _, column in texts.items()), *numbers.to_numpy().T]
        case "libsvm":
            return [X.sorted_indices() @ np.random.default_rng(0).random(X.shape[1])]
        case "series":
            return [_ranks(np.array([one.tobytes() for one in X], dtype=object))]
        case "images":
            return [_ranks(np.array([one.tobytes() for one in X[min(X)]], dtype=object))]
    # A stack's second axis is in the file's order too, so each row's values are sorted.
    mix = np.random.default_rng(0).random(X.shape[2])
    return [np.array([np.sort((row * mix).sum(axis=1)).sum() for row in X])]


def in_order(samples: Samples) -> Array:
    """All rows, sorted by their content. Every random choice is then made from this order."""
    groups = [] if samples.groups is None else [_ranks(samples.groups)]
    return np.lexsort([*groups, _ranks(labels_of(samples)), *_content_keys(samples)])


def _as_table(samples: Samples) -> Any:
    """Columns in which copies are equal, and samples that are alike are close."""
    X, kind = samples.X, samples.schema.kind
    match kind:
        case "series":
            return np.array([_summary(np.nan_to_num(one)) for one in X])
        case "images":
            return X[min(X)].reshape(len(labels_of(samples)), -1)
        case "kernels" | "distances":
            return stack_as_table(X, distances=kind == "distances")
    return X


def _summary(series: Array) -> Array:
    """Each channel's mean, spread, and values at a few steps."""
    steps = np.linspace(0, series.shape[1] - 1, _SUMMARY_STEPS).astype(int)
    return np.column_stack([series.mean(axis=1), series.std(axis=1), series[:, steps]]).ravel()


def arranged(samples: Samples, option: str = "auto") -> tuple[Samples, Array, str]:
    """The samples with all related rows in ``groups``; :func:`in_order`; and how that makes folds.

    ``option`` is the value of ``--folds``.
    """
    labels, order = encode_labels(labels_of(samples))[1], in_order(samples)
    groups, description = related_rows(
        _as_table(samples), labels, samples.groups, option, clock=samples.clock
    )
    if groups is not None:
        groups[order] = pd.factorize(groups[order])[0]  # names that the file's order cannot change
    if samples.grouped_by:
        description = description.replace("subject", repr(samples.grouped_by))
    return replace(samples, groups=groups), order, description


def subsample(y: Array, rows: Array, most: int | None, rare_first: bool = False) -> Array:
    """At most ``most`` of these rows: stratified but for rare classes, or as even as can be."""
    if most is None or len(rows) <= most:
        return rows
    sample = balanced_sample if rare_first else stratified_sample
    return rows[sample(encode_labels(y[rows])[1], most, 0)]


def training_rows(
    samples: Samples, rows: Array, max_rows: int | None, rare_first: bool, notes: list[str]
) -> Array:
    """The rows that a final model trains on, out of all."""
    y = labels_of(samples)
    if max_rows is not None:
        check_number("--max-rows", max_rows, 2 * len(set(y)), integer=True)
    rows = subsample(y, rows, max_rows, rare_first)
    if len(rows) < len(y):
        notes.append(
            f"Training uses a stratified subsample of {len(rows):,} of the {len(y):,} samples, "
            "which keeps rare classes; --max-rows changes that."
        )
    return rows


def folds(y: Array, groups: Array, n_folds: int = TUNING_FOLDS) -> list[Split]:
    """Stratified folds that keep each group whole."""
    check_number("cv", n_folds, 2, integer=True)
    return stratified_folds(y, n_folds, 0, groups)


def testable(splits: list[Split], seen: Array | None) -> list[Split]:
    """The splits without the held-out rows that descriptors have ``seen``."""
    if seen is None:
        return splits
    return [(train, test[~seen[test]]) for train, test in splits if not seen[test].all()]
