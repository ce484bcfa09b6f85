"""The feature selectors that LMMK is compared with, on ``beyond_selection``.

Each is a function of training samples, their labels from 0, ascending numbers of columns and a
seed. For each number it gives the positions of at most that many columns.
"""

import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.special import xlogy
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import f_classif
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import LinearSVC, l1_min_c

from reproduce.core.stack import Array

Selector = Callable[[Array, Array, Sequence[int], int], list[Array]]

_N_TREES = 500
_RELIEF_NEIGHBORS = 10
_L1_PATH = np.geomspace(1.5, 1000, 14)  # multiples of the C below which no column is used


def _best(scores: Array, counts: Sequence[int]) -> list[Array]:
    ranking = np.argsort(-scores, kind="stable")  # NaN comes last
    return [ranking[:count] for count in counts]


def f_test(X: Array, y: Array, counts: Sequence[int], seed: int) -> list[Array]:
    """The columns with the largest F statistic of a one-way analysis of variance."""
    with warnings.catch_warnings(action="ignore"):  # about constant columns
        return _best(f_classif(X, y)[0], counts)


def l1_svm(X: Array, y: Array, counts: Sequence[int], seed: int) -> list[Array]:
    """The largest coefficients of the sparsest L1 linear SVM that uses enough columns."""
    X = scale(X)
    Cs, sizes, chosen = list(l1_min_c(X, y) * _L1_PATH), np.zeros(X.shape[1]), []
    for count in counts:
        while Cs and np.count_nonzero(sizes) < count:
            svm = LinearSVC(penalty="l1", C=Cs.pop(0), tol=1e-3, random_state=seed)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                sizes = np.abs(svm.fit(X, y).coef_).sum(axis=0)
        chosen += _best(sizes, [min(count, int(np.count_nonzero(sizes)))])
    return chosen


def random_forest(X: Array, y: Array, counts: Sequence[int], seed: int) -> list[Array]:
    """The columns whose splits lower a forest's Gini impurity most."""
    forest = RandomForestClassifier(_N_TREES, random_state=seed).fit(X, y)
    return _best(forest.feature_importances_, counts)


def _mutual_information(indicators: Array, codes: Array) -> Array:
    """Between ``codes`` and each column; ``indicators`` has shape (n, n_levels, n_columns)."""
    joint = np.tensordot(np.eye(codes.max() + 1)[codes], indicators, (0, 0)) / len(codes)
    rows, columns = joint.sum(axis=1), joint.sum(axis=0)
    both = xlogy(joint, joint).sum(axis=(0, 1))
    return both - xlogy(rows, rows).sum(axis=0) - xlogy(columns, columns).sum(axis=0)


def mrmr(X: Array, y: Array, counts: Sequence[int], seed: int, cut: float = 0.5) -> list[Array]:
    """mRMR (Peng, Long and Ding, 2005), in its difference form.

    The next column is the one whose mutual information with the class most exceeds its mean
    mutual information with those chosen. A column of more than three values is first cut in
    three, at ``cut`` standard deviations on either side of its mean.
    """
    ordered = np.sort(X, axis=0)
    few = np.count_nonzero(np.diff(ordered, axis=0), axis=0) < 3
    ranks = np.greater(X, ordered[0]).astype(int) + np.equal(X, ordered[-1])
    levels = np.where(few, ranks, np.digitize(scale(X), [-cut, cut]))
    indicators = np.stack([levels == level for level in range(3)], axis=1).astype(np.float64)
    relevance, redundancy = _mutual_information(indicators, y), np.zeros(X.shape[1])
    chosen: list[int] = []
    for step in range(min(counts[-1], X.shape[1])):
        chosen.append(int(np.argmax(relevance - redundancy / max(step, 1))))
        relevance[chosen[-1]] = -np.inf
        redundancy += _mutual_information(indicators, levels[:, chosen[-1]])
    return [np.array(chosen[:count]) for count in counts]


def relieff_scores(X: Array, y: Array) -> Array:
    """How much more each column differs from a sample's nearest misses than from its nearest hits.

    Columns are scaled to a range of 1, and each other class counts by its share of the samples.
    """
    X = minmax_scale(X)
    distances, shares = squareform(pdist(X, "cityblock")), np.bincount(y) / len(y)
    scores = np.zeros(X.shape[1])
    for sample, own in enumerate(y):
        order = np.argsort(distances[sample], kind="stable")
        order = order[order != sample]
        for label, share in enumerate(shares):
            if len(near := order[y[order] == label][:_RELIEF_NEIGHBORS]):
                weight = -1 if label == own else share / (1 - shares[own])
                scores += weight * np.abs(X[near] - X[sample]).mean(axis=0)
    return scores / len(y)


def relieff(X: Array, y: Array, counts: Sequence[int], seed: int) -> list[Array]:
    """ReliefF (Kononenko, 1994), with ten neighbours of each class."""
    return _best(relieff_scores(X, y), counts)


def hsic_lasso(X: Array, y: Array, counts: Sequence[int], seed: int) -> list[Array]:
    """HSIC Lasso (Yamada and others, 2014) by pyHSICLasso: the exact method, not the block one.

    One run gives the whole path, and each number takes the first point with that many columns.
    """
    from pyHSICLasso import HSICLasso

    model = HSICLasso()
    model.input(X, y)
    with (
        redirect_stdout(io.StringIO()),
        np.errstate(divide="ignore", invalid="ignore"),
        # On a singular matrix it names numpy.linalg.linalg, which NumPy 2 lacks.
        patch.object(np.linalg, "linalg", np.linalg, create=True),
    ):
        model.classification(min(counts[-1], X.shape[1] - 1), B=0, n_jobs=1)
    points = [np.flatnonzero(point > 0) for point in model.path.T]
    return [next((p for p in points if len(p) >= n), points[-1])[:n] for n in counts]


PEERS: dict[str, Selector] = {
    "F-test": f_test,
    "L1 SVM": l1_svm,
    "Random forest": random_forest,
    "mRMR": mrmr,
    "ReliefF": relieff,
    "HSIC Lasso": hsic_lasso,
}


def missing_package(method: str) -> str | None:
    """How to get the package that a method needs, if it is not installed."""
    if PEERS.get(method) is not hsic_lasso or find_spec("pyHSICLasso"):
        return None
    return f"{method} needs a package that is not installed: pip install pyHSICLasso"
