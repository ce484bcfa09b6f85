"""Stratified splits that tolerate small classes."""

import numpy as np
import pandas as pd

from reproduce.core.estimator import encode_labels
from reproduce.core.stack import Array

Split = tuple[Array, Array]

_ASSURED = 100


def stratified_folds(
    y: Array, n_folds: int, seed: int | None, groups: Array | None = None
) -> list[Split]:
    """(train, validation) positions, with each class dealt evenly over the folds.

    Unlike scikit-learn's ``StratifiedKFold`` this takes classes smaller than ``n_folds``. The
    only member of a class is never held out, since no method could predict it. Each of ``groups``
    is dealt whole, with those that have the same rarest class; their names make no difference.
    """
    _, labels = encode_labels(y)
    sizes = np.bincount(labels)
    units = np.arange(len(labels)) if groups is None else pd.factorize(groups)[0]
    tested = np.flatnonzero(sizes[labels] > 1)
    tested = tested[np.lexsort((labels[tested], sizes[labels[tested]]))]
    kinds = np.full(units.max() + 1, -1)
    dealt, firsts = np.unique(units[tested], return_index=True)
    kinds[dealt] = labels[tested[firsts]]

    order = np.random.default_rng(seed).permutation(len(kinds))
    order = order[np.argsort(kinds[order], kind="stable")]
    order = order[kinds[order] >= 0]
    fold = np.full(len(kinds), -1)
    fold[order] = np.arange(len(order)) % n_folds
    fold = np.where(sizes[labels] > 1, fold[units], -1)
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


def stratified_sample(labels: Array, size: int, seed: int | None) -> Array:
    """Sorted positions of a stratified sample in which no class is lost or nearly so.

    Each class keeps 100 members, or all that it has, if a quarter of an equal share allows that.
    """
    sizes = np.bincount(labels)
    least = min(_ASSURED, size // (4 * len(set(labels))))
    rare = (sizes * size / len(labels) < np.minimum(sizes, least))[labels]
    first, rest = np.flatnonzero(rare), np.flatnonzero(~rare)
    n_first = np.bincount(labels[first]).clip(max=least).sum()
    first = first[balanced_sample(labels[first], n_first, seed)]
    return np.union1d(first, rest[stratified_split(labels[rest], size - len(first), seed)[0]])
