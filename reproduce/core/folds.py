"""Stratified splits that tolerate small classes."""

import numpy as np

from reproduce.core.estimator import encode_labels
from reproduce.core.stack import Array

Split = tuple[Array, Array]


def stratified_folds(y: Array, n_folds: int, seed: int | None) -> list[Split]:
    """(train, validation) positions, with each class dealt evenly over the folds.

    Unlike scikit-learn's ``StratifiedKFold`` this takes classes smaller than ``n_folds``. The
    only member of a class is never held out, since no method could predict it.
    """
    _, labels = encode_labels(y)
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    order = order[np.bincount(labels)[labels[order]] > 1]
    fold = np.full(len(labels), -1)
    fold[order] = np.arange(len(order)) % n_folds
    return [
        (np.flatnonzero(fold != index), np.flatnonzero(fold == index))
        for index in range(min(n_folds, len(order)))
    ]


def stratified_split(y: Array, n_first: int, seed: int | None) -> Split:
    """Sorted positions of a random sample of ``n_first`` with y's class shares, and of the rest.

    Every class is in the sample, provided that it has room for them all.
    """
    _, labels = encode_labels(y)
    rng = np.random.default_rng(seed)
    # Spread each class evenly over (0, 1), then take the smallest keys.
    keys = np.empty(len(labels))
    for label in range(labels.max() + 1):
        members = rng.permutation(np.flatnonzero(labels == label))
        keys[members] = (np.arange(len(members)) + rng.random()) / len(members)
        keys[members[0]] -= 1
    order = np.argsort(keys)
    return np.sort(order[:n_first]), np.sort(order[n_first:])


def balanced_sample(labels: Array, size: int, seed: int | None) -> Array:
    """Sorted positions of a random sample in which the classes are as even as they can be."""
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    rank_in_class = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(rank_in_class, kind="stable")[:size]])
