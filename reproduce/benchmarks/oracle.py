"""The kernel weights that give kNN its best accuracy on the test labels.

This is no classifier, since it reads the answers. It shows how much any way of learning the
weights could gain. The search is local, so better weights may exist.
"""

from collections.abc import Sequence

import numpy as np

from reproduce.core.stack import Array, row_blocks

VOTERS = (1, 3, 4, 5, 7, 9, 12, 15, 20, 30)
_STEPS = (0.4, 0.2, 0.1, 0.05, 0.025)
_SWEEPS = 2
_CANDIDATES = 150


class _Judge:
    """kNN's test accuracy for any weights, among each test sample's likely neighbours."""

    def __init__(self, Ks: Array, labels: Array, truth: Array) -> None:
        n_kept = min(_CANDIDATES, Ks.shape[1])
        near, voters = [], []
        for _, block in row_blocks(Ks):
            # A likely neighbour stands out under one kernel, or under their mean.
            views = np.concatenate([block, block.mean(axis=2, keepdims=True)], axis=2)
            views -= views.mean(axis=1, keepdims=True)
            views /= views.std(axis=1, keepdims=True) + 1e-12
            likely = np.argpartition(-views.max(axis=2) - views[:, :, -1], n_kept - 1)[:, :n_kept]
            near.append(np.take_along_axis(block, likely[:, :, None], axis=1))
            voters.append(labels[likely])
        self.near, self.voters, self.truth = np.concatenate(near), np.concatenate(voters), truth
        self.ks = np.array([k for k in VOTERS if k <= n_kept])
        self.within = (np.arange(self.ks[-1]) < self.ks[:, None]).astype(np.float32)

    def __call__(self, weights: Array) -> tuple[float, int]:
        """The best accuracy over the numbers of voters, and the number that gives it."""
        order = np.argsort(self.near @ -weights.astype(self.near.dtype))[:, : self.ks[-1]]
        voters = np.take_along_axis(self.voters, order, axis=1)
        votes = self.within @ (voters[:, :, None] == voters[:, None, :]).astype(np.float32)
        # The first of the largest counts belongs to the tied class with the nearest member.
        winners = np.take_along_axis(voters, votes.argmax(axis=2), axis=1)
        accuracies = (winners == self.truth[:, None]).mean(axis=0)
        return float(accuracies.max()), int(self.ks[accuracies.argmax()])


def best_weights(
    Ks_test: Array, labels: Array, truth: Array, starts: Sequence[Array]
) -> tuple[Array, int]:
    """Weights that sum to 1, and a number of voters, by coordinate search from each start.

    ``labels`` and ``truth`` code the classes of the training and the test samples as integers.
    Every kernel must have a constant diagonal, so that the most similar sample is the nearest.
    """
    judge, found = _Judge(Ks_test, labels, truth), []
    for start in starts:
        weights = start / start.sum()
        best = judge(weights)
        for step in np.repeat(_STEPS, _SWEEPS):
            for move in np.kron(np.eye(len(weights)), [[step], [-step]]):
                trial = np.maximum(weights + move, 0)
                if not trial.any() or np.array_equal(trial, weights):
                    continue
                trial /= trial.sum()
                if (outcome := judge(trial))[0] > best[0]:
                    weights, best = trial, outcome
        found.append((best, weights))
    (_, n_voters), weights = max(found, key=lambda each: each[0][0])
    return weights, n_voters
