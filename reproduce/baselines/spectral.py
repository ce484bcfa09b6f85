"""RMKL, KNMF-MKL and DMKL: weights from the statistics of the kernels' entries, then an SVM."""

from typing import Any, ClassVar

import numpy as np
from scipy.linalg import eigh

from reproduce.baselines.base import Grid, uniform
from reproduce.baselines.descent import nonnegative_quadratic
from reproduce.baselines.svm import SVM_GRID, WeightsFirstSVM
from reproduce.core.stack import Array, Stack, row_blocks


def _gram(Ks: Stack) -> Array:
    """The inner products of the flattened kernels."""
    gram = np.zeros((Ks.shape[2],) * 2)
    for _, block in row_blocks(Ks):
        entries = block.reshape(-1, len(gram)).astype(np.float64, copy=False)
        gram += entries.T @ entries
    return gram


def _pair_moments(Ks: Stack, labels: Array) -> tuple[Array, Array, Array]:
    """The count, sum and summed outer products of the pairs within classes, and of those across."""
    n_kernels = Ks.shape[2]
    counts, sums = np.zeros(2), np.zeros((2, n_kernels))
    squares = np.zeros((2, n_kernels, n_kernels))
    positions = np.arange(len(labels))
    for rows, block in row_blocks(Ks):
        later, same = positions[rows, None] < positions, labels[rows, None] == labels
        for kind, chosen in enumerate((later & same, later & ~same)):
            pairs = block[chosen].astype(np.float64, copy=False)
            counts[kind] += len(pairs)
            sums[kind] += pairs.sum(axis=0)
            squares[kind] += pairs.T @ pairs
    return counts, sums, squares


def _leading_weights(matrix: Array) -> Array:
    """The leading eigenvector of a symmetric, non-negative matrix, scaled to sum to 1."""
    vector = np.abs(eigh(matrix)[1][:, -1]) * matrix.any(axis=0)
    return vector / vector.sum() if vector.any() else uniform(len(matrix))


class RMKL(WeightsFirstSVM):
    """RMKL (Gu and others, 2012): the leading singular direction of the flattened kernels.

    The labels play no part in the weights.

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
        return _leading_weights(self._once("gram", lambda: _gram(Ks)))


class KNMFMKL(WeightsFirstSVM):
    """A reconstruction of KNMF-MKL (Gu and others, 2015): kernel NMF of the flattened kernels.

    The weights are the best non-negative factor of rank one in the space of a Gaussian kernel
    between kernels. At rank one NMF's multiplicative updates are the power method, so the factor
    is that Gaussian matrix's leading eigenvector.

    Parameters
    ----------
    C
        The price of a margin violation.
    gamma
        The Gaussian's width, as a multiple of the mean squared distance between kernels.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    grid: ClassVar[Grid] = {"gamma": (4.0, 2.0, 1.0, 0.5, 0.25), **SVM_GRID}

    def __init__(
        self,
        C: float = 10.0,
        gamma: float = 1.0,
        class_weight: Any = None,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.multi_class = multi_class

    def _weigh(self, Ks: Stack, labels: Array) -> Array:
        gram = self._once("gram", lambda: _gram(Ks))
        norms = np.diag(gram)
        distances = np.maximum(norms[:, None] + norms - 2 * gram, 0)
        if distances.max() <= 1e-12 * norms.max():
            return uniform(len(gram))
        width = self.gamma * distances.sum() / (len(gram) * (len(gram) - 1))
        return _leading_weights(np.exp(-distances / width))


class DMKL(WeightsFirstSVM):
    """DMKL (Wang, Gu and Tuia, 2016): Fisher's discriminant between two kinds of pair.

    A pair of training samples is a vector of kernel values. The weights are the non-negative
    direction that best separates pairs within a class from pairs across classes. They are equal
    if no kernel is larger within classes than across them.

    Parameters
    ----------
    C
        The price of a margin violation.
    ridge
        Added to the pairs' covariance, as a multiple of its mean diagonal entry.
    class_weight
        ``"balanced"``, or a weight for each class, as in scikit-learn.
    multi_class
        The final SVMs: ``"ovo"`` for each pair of classes, ``"ovr"`` for each against the rest.
    """

    grid: ClassVar[Grid] = {"ridge": (100.0, 1.0, 1e-2, 1e-4), **SVM_GRID}

    def __init__(
        self,
        C: float = 10.0,
        ridge: float = 0.01,
        class_weight: Any = None,
        multi_class: str = "ovo",
    ) -> None:
        self.C = C
        self.ridge = ridge
        self.class_weight = class_weight
        self.multi_class = multi_class

    def _weigh(self, Ks: Stack, labels: Array) -> Array:
        n_kernels = Ks.shape[2]
        counts, sums, squares = self._once("pairs", lambda: _pair_moments(Ks, labels))
        if not counts.all():
            return uniform(n_kernels)
        means = sums / counts[:, None]
        moments = (squares / counts[:, None, None]).sum(axis=0)
        scatter = moments - means.T @ means
        # The second term keeps the matrix definite in spite of rounding.
        ridge = self.ridge * max(np.trace(scatter), 0) / n_kernels + 1e-12 * np.trace(moments)
        scatter += (ridge or 1) * np.eye(n_kernels)
        weights = nonnegative_quadratic(scatter, means[0] - means[1])
        return weights / weights.sum() if weights.any() else uniform(n_kernels)
