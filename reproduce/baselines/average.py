"""The two baselines that learn no weights: kNN and an SVM on the average kernel."""

from typing import Any, ClassVar

from reproduce.baselines.base import Grid, VotingBaseline, uniform
from reproduce.baselines.svm import SVM_GRID, WeightsFirstSVM
from reproduce.core.stack import Array, Stack, combine, diagonal


def _average(Ks: Stack) -> Array:
    return combine(Ks, uniform(Ks.shape[2]))[:, :, None]


class AverageKNN(VotingBaseline):
    """kNN-ave: a vote among the nearest training samples in the space of the average kernel.

    Parameters
    ----------
    n_neighbors
        Voters. Of tied classes, the one with the nearest member wins.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    """

    grid: ClassVar[Grid] = {"n_neighbors": (1, 3, 4, 5, 7, 9, 15)}  # two voters decide as one does

    def __init__(self, n_neighbors: int = 3, class_weight: Any = None) -> None:
        self.n_neighbors = n_neighbors
        self.class_weight = class_weight

    def _fit(self, Ks: Stack, labels: Array) -> None:
        self.weights_ = uniform(Ks.shape[2])
        self.norms_ = diagonal(Ks) @ self.weights_
        self.labels_ = labels

    def _distances(self, Ks: Stack) -> Array:
        return self.norms_ - 2 * combine(Ks, self.weights_)

    def _condense(self, Ks: Stack) -> Stack:
        return _average(Ks)


class AverageSVM(WeightsFirstSVM):
    """SVM-ave, which LMKL-Net's tables call UNIFORM: an SVM on the average kernel.

    Parameters
    ----------
    C
        The price of a margin violation.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    grid: ClassVar[Grid] = SVM_GRID

    def __init__(self, C: float = 10.0, class_weight: Any = None, multi_class: str = "ovo") -> None:
        self.C = C
        self.class_weight = class_weight
        self.multi_class = multi_class

    def _weigh(self, Ks: Stack, labels: Array) -> Array:
        return uniform(Ks.shape[2])

    def _condense(self, Ks: Stack) -> Stack:
        return _average(Ks)
