"""The k-nearest-neighbour rule that LMMK and the kNN baselines share."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from reproduce.core.folds import balanced_sample
from reproduce.core.scoring import unweighted
from reproduce.core.stack import Array, Stack, combine, row_blocks

_TIE_BREAK = 1e-9
_PROBED_DISTANCES = 2**21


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


def without_selves(distances: Array, probes: Array) -> Array:
    """Distances from the training samples at ``probes``, changed so that none votes for itself."""
    distances[np.arange(len(probes)), probes] = distances.max() + 1
    return distances


def sharpness(
    own_votes: Callable[[Array], Array],
    labels: Array,
    class_weight: Array,
    stands_for: Array | float = 1.0,
    seed: int = 0,
) -> float:
    """The power, of 1 or more, of weighted votes under which the training labels are likeliest.

    A vote that is wide enough to reach a rare class includes many of the others, even where that
    class is certain. As they are, such votes give it far too little probability.

    ``own_votes`` gives the leave-one-out votes of the training samples at some positions. If these
    are a sample, ``stands_for`` says how many of its class each one represents.
    """
    if not np.ptp(class_weight):
        return 1.0
    probes = balanced_sample(labels, _PROBED_DISTANCES // len(labels), seed)
    votes, truth = own_votes(probes), labels[probes]
    counts = (stands_for * np.bincount(labels))[truth] / np.bincount(truth)[truth]

    def loss(log_power: float) -> float:
        found = unweighted(votes ** np.exp(log_power), class_weight)
        return float(log_power**2 - counts @ np.log(found[range(len(truth)), truth] + 1e-12))

    return float(np.exp(minimize_scalar(loss, bounds=(0, 4)).x))
