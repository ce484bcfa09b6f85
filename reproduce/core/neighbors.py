"""The k-nearest-neighbour rule that LMMK and the kNN baselines share."""

import numpy as np

from reproduce.core.stack import Array, Stack, combine, row_blocks

_TIE_BREAK = 1e-9


def n_voters(n_neighbors: int, labels: Array, class_weight: Array | None) -> int:
    """k times the ratio of the extreme class weights, but no more than the heaviest class's size.

    A few neighbours seldom include a rare class, however much its votes count.
    """
    if class_weight is None:
        return n_neighbors
    widened = round(n_neighbors * class_weight.max() / class_weight.min())
    return max(n_neighbors, min(widened, int(np.sum(labels == class_weight.argmax()))))


def vote(
    distances: Array,
    labels: Array,
    n_classes: int,
    n_neighbors: int,
    class_weight: Array | None = None,
) -> Array:
    """Class shares among each row's nearest training samples, of shape (n, n_classes).

    ``distances`` has shape (n, n_train). Samples that tie for the last places share those votes,
    so the order of the training set does not matter. Of tied classes, the one with the nearest
    member gets 1e-9 of a vote more, so that the largest share is always the prediction. A vote
    counts as much as its class's entry in ``class_weight``.
    """
    k = min(n_neighbors, distances.shape[1])
    last = np.partition(distances, k - 1, axis=1)[:, k - 1]
    rounding = 1e-13 * np.abs(distances).max(axis=1)
    rows, columns = np.nonzero(distances <= (last + rounding)[:, None])
    near, voters = distances[rows, columns], labels[columns]
    tied = near >= (last - rounding)[rows]
    share = (k - np.bincount(rows, ~tied)) / np.bincount(rows, tied)
    votes = np.zeros((len(distances), n_classes))
    np.add.at(votes, (rows, voters), np.where(tied, share[rows], 1.0))
    if class_weight is not None:
        votes *= class_weight / class_weight.max()

    leading = votes >= votes.max(axis=1, keepdims=True) - _TIE_BREAK / 10
    nearest = np.full(votes.shape, np.inf)
    np.minimum.at(nearest, (rows, voters), np.where(tied, last[rows], near))
    winners = np.where(leading, nearest, np.inf).argmin(axis=1)
    votes[np.arange(len(votes)), winners] += _TIE_BREAK * (leading.sum(axis=1) > 1)
    return votes / votes.sum(axis=1, keepdims=True)


def kernel_vote(
    Ks: Stack,
    weights: Array,
    norms: Array,
    labels: Array,
    n_classes: int,
    n_neighbors: int,
    class_weight: Array | None = None,
) -> Array:
    """:func:`vote` in the space of the kernel ``Ks @ weights``, among :func:`n_voters`.

    ``norms`` is that kernel's diagonal on the training samples. A new sample's own norm cannot
    change the order of its neighbours, so it is not needed.
    """
    k = n_voters(n_neighbors, labels, class_weight)
    return np.concatenate(
        [
            vote(norms - 2 * combine(block, weights), labels, n_classes, k, class_weight)
            for _, block in row_blocks(Ks)
        ]
    )
