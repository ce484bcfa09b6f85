"""Which rows a job uses, chosen so that their order in the file makes no difference."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from reproduce.core.errors import InputError
from reproduce.core.estimator import encode_labels
from reproduce.core.folds import Split, balanced_sample, stratified_folds, stratified_split
from reproduce.core.stack import Array
from reproduce.core.validation import check_number
from reproduce.readers import Samples


def labels_of(samples: Samples) -> Array:
    """The labels, which every sample must have."""
    if samples.y is None or (samples.y == "").any():
        raise InputError("Training needs a label for each sample. Read the file without `trained`.")
    return samples.y


def groups_of(samples: Samples, rows: Array) -> Array | None:
    """The groups of these rows, if the samples have any."""
    return None if samples.groups is None else samples.groups[rows]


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


def subsample(y: Array, rows: Array, most: int | None, rare_first: bool = False) -> Array:
    """At most ``most`` of these rows, with the classes' own shares or else the most even ones."""
    if most is None or len(rows) <= most:
        return rows
    if rare_first:
        return rows[balanced_sample(encode_labels(y[rows])[1], most, 0)]
    return rows[stratified_split(y[rows], most, 0)[0]]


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
            f"Training uses a stratified subsample of {len(rows):,} of the {len(y):,} samples"
            f"{', with rare classes kept first' if rare_first else ''}; --max-rows changes that."
        )
    return rows


def folds(y: Array, groups: Array | None, n_folds: int) -> list[Split]:
    """Stratified folds that keep each group whole."""
    if groups is None or len(set(groups)) < 2:
        return stratified_folds(y, n_folds, 0)
    n_folds = min(n_folds, len(set(groups)))
    stratify = np.unique(y, return_counts=True)[1].max() >= n_folds
    splitter = StratifiedGroupKFold(n_folds) if stratify else GroupKFold(n_folds)
    with warnings.catch_warnings():  # other threads share the filter, so it must be narrow
        warnings.filterwarnings("ignore", "The least populated class")
        return [split for split in splitter.split(y, y, groups) if len(split[1])]
