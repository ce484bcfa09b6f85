"""Classifiers on one precomputed kernel: libsvm's SVMs, and kernel ridge in the same form."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from sklearn import config_context
from sklearn.svm import SVC

from reproduce.core.interrupts import interruptible
from reproduce.core.stack import Array, LazyStack, Stack, row_blocks, substack

#: An SVM for each pair of classes, or for each class against the rest. Two classes need just one.
SCHEMES = ("ovo", "ovr")
#: Each class against the rest by least squares, with a ridge of 1 / C.
RIDGE = "ridge"

_MAX_STEPS = 10**7  # libsvm's own limit; scikit-learn warns on reaching it
_SCORE_ENTRIES = 2**22
_QUICK_SAMPLES = 100  # on no more than these, libsvm is done before Ctrl-C is missed


class Machine(NamedTuple):
    """The SVMs of a multi-class problem. Support vectors are grouped by class, ``n_support`` each.

    One against the rest, ``dual_coef`` has a row of signed dual variables for each class. One
    against one it has a row fewer, in libsvm's layout: for classes a < b, row b - 1 on a's vectors
    and row a on b's, where a positive decision is a vote for a.
    """

    support: Array
    n_support: Array
    dual_coef: Array
    intercept: Array

    def groups(self) -> list[slice]:
        """Where each class lies among the support vectors."""
        ends = np.cumsum(self.n_support)
        return [slice(end - size, end) for end, size in zip(ends, self.n_support, strict=True)]

    def reaches(self, C: float | Array) -> bool:
        """Whether a dual variable is at its bound. If none is, a larger C changes nothing."""
        bounds = np.repeat(np.broadcast_to(C, len(self.n_support)), self.n_support)
        return bool((np.abs(self.dual_coef) >= bounds).any())

    def scores(self, K: Array) -> Array:
        """Class scores from kernel values against the support vectors.

        One against the rest they are the decisions. Otherwise they are the votes, with ties broken
        by the summed decisions; for two classes, half the decision and its negative.
        """
        n_classes = len(self.n_support)
        if len(self.dual_coef) == n_classes:
            return K @ self.dual_coef.T + self.intercept
        if n_classes == 2:
            return np.outer(K @ self.dual_coef[0] + self.intercept, [0.5, -0.5])
        n_parts = min(len(K), 1 + len(K) * n_classes**2 // _SCORE_ENTRIES)
        return np.concatenate([self._votes(part) for part in np.array_split(K, n_parts)])

    def _votes(self, K: Array) -> Array:
        halves = np.stack([self.dual_coef[:, group] @ K[:, group].T for group in self.groups()])
        votes, margins = np.zeros((2, len(halves), len(K)))
        first_pair = 0
        for a in range(len(halves) - 1):
            decisions = halves[a, a:] + halves[a + 1 :, a]
            decisions += self.intercept[first_pair : first_pair + len(decisions), None]
            first_pair += len(decisions)
            votes[a] += (decisions > 0).sum(axis=0)
            votes[a + 1 :] += decisions <= 0
            margins[a] += decisions.sum(axis=0)
            margins[a + 1 :] -= decisions
        return (votes + margins / (3 * (np.abs(margins) + 1))).T


def solve_svm(
    K: Array, labels: Array, C: float | Array, tol: float = 1e-3, scheme: str = "ovo"
) -> Machine:
    """Train on the kernel ``K``. ``C`` is one price, or one for each label that occurs."""
    return solve_counting(K, labels, C, tol, scheme)[0]


def solve_counting(
    K: Array, labels: Array, C: float | Array, tol: float = 1e-3, scheme: str = "ovo"
) -> tuple[Machine, float]:
    """:func:`solve_svm`, and the steps that libsvm took on the hardest SVM, for each sample."""
    classes, labels = np.unique(labels, return_inverse=True)
    prices = np.broadcast_to(C, len(classes))[labels]
    if scheme == RIDGE:
        return _ridge(K, labels, prices), 0
    if scheme == "ovo" or len(classes) == 2:
        svc = _libsvm(K, labels, prices, tol)
        sign = -1 if len(classes) == 2 else 1  # scikit-learn flips the binary case
        signed = sign * svc.dual_coef_, sign * svc.intercept_
        steps = svc.n_iter_.max() * len(classes) / (2 * len(K))
        return Machine(svc.support_, svc.n_support_, *signed), steps

    svcs = [_libsvm(K, labels == label, prices, tol) for label in range(len(classes))]
    dual_coef = np.zeros((len(classes), len(K)))
    for row, svc in zip(dual_coef, svcs, strict=True):
        row[svc.support_] = svc.dual_coef_[0]
    by_class = np.argsort(labels, kind="stable")
    support = by_class[np.flatnonzero(dual_coef[:, by_class].any(axis=0))]
    n_support = np.bincount(labels[support], minlength=len(classes))
    intercept = np.concatenate([svc.intercept_ for svc in svcs])
    steps = max(svc.n_iter_[0] for svc in svcs) / len(K)
    return Machine(support, n_support, dual_coef[:, support], intercept), steps


def _ridge(K: Array, labels: Array, prices: Array) -> Machine:
    """Minimise Σ price × error² + ‖w‖² for targets of ±1, with a free intercept."""
    targets = 2 * np.eye(labels.max() + 1)[labels] - 1
    # LU rather than Cholesky, since a kernel made from a distance can be indefinite.
    factors = interruptible(lambda: lu_factor((K + np.diag(1 / prices)).T, overwrite_a=True))
    solved, ones = lu_solve(factors, targets), lu_solve(factors, np.ones(len(K)))
    intercept = solved.sum(axis=0) / ones.sum()
    support = np.argsort(labels, kind="stable")
    dual_coef = (solved - np.outer(ones, intercept))[support].T
    return Machine(support, np.bincount(labels), dual_coef, intercept)


def _libsvm(K: Array, labels: Array, prices: Array, tol: float) -> SVC:
    def fit() -> SVC:
        svc = SVC(C=1, kernel="precomputed", tol=tol, max_iter=_MAX_STEPS, random_state=0)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return svc.fit(K, labels, sample_weight=prices)

    return interruptible(fit) if len(K) > _QUICK_SAMPLES else fit()


def column_blocks(Ks: Stack, columns: Array) -> Iterator[tuple[slice, Array]]:
    """Blocks of rows of ``Ks[:, columns]``. A lazy stack computes no other column."""
    if isinstance(Ks, LazyStack):
        return row_blocks(substack(Ks, np.arange(len(Ks)), columns))
    return ((rows, block.take(columns, axis=1)) for rows, block in row_blocks(Ks))
