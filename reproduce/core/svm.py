"""Classifiers on one precomputed kernel: libsvm's SVMs, and kernel ridge in the same form."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import _libsvm

from reproduce.core.interrupts import interruptible
from reproduce.core.stack import Array, LazyStack, Stack, row_blocks, substack

#: An SVM for each pair of classes, or for each class against the rest. Two classes need just one.
SCHEMES = ("ovo", "ovr")
#: Each class against the rest by least squares, with a ridge of 1 / C.
RIDGE = "ridge"

MAX_STEPS = 10**7  # libsvm's own limit
UNCONVERGED = "An SVM reached its limit of steps before it converged. Lower C."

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
    K = np.ascontiguousarray(K, dtype=np.float64)
    if scheme == "ovo" or len(classes) == 2:
        machine, steps = _pairs(K, labels, prices, tol)
        return machine, steps * len(classes) / (2 * len(K))

    solved = [_pairs(K, labels == label, prices, tol) for label in range(len(classes))]
    dual_coef, intercept = np.zeros((len(classes), len(K))), np.zeros(len(classes))
    for label, (rest, _) in enumerate(solved):  # a positive decision is a vote for the rest
        dual_coef[label, rest.support], intercept[label] = -rest.dual_coef[0], -rest.intercept[0]
    by_class = np.argsort(labels, kind="stable")
    support = by_class[np.flatnonzero(dual_coef[:, by_class].any(axis=0))]
    n_support = np.bincount(labels[support], minlength=len(classes))
    machine = Machine(support, n_support, dual_coef[:, support], intercept)
    return machine, max(steps for _, steps in solved) / len(K)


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


def _pairs(K: Array, labels: Array, prices: Array, tol: float) -> tuple[Machine, int]:
    """An SVM for each pair of classes, and the most steps that one took.

    This is the call that ``SVC.fit`` makes. On a hundred samples its checks take ten times as long.
    """
    _libsvm.set_verbosity_wrap(0)
    fit = partial(
        _libsvm.fit,
        K,
        labels.astype(np.float64),
        kernel="precomputed",
        tol=tol,
        sample_weight=prices.astype(np.float64),
        cache_size=200,
        max_iter=MAX_STEPS,
    )
    found = interruptible(fit) if len(K) > _QUICK_SAMPLES else fit()
    support, _, n_support, dual_coef, intercept, _, _, unfinished, steps = found
    if unfinished:
        warnings.warn(UNCONVERGED, ConvergenceWarning, stacklevel=2)
    return Machine(support, n_support, dual_coef, intercept), steps.max()


def column_blocks(Ks: Stack, columns: Array) -> Iterator[tuple[slice, Array]]:
    """Blocks of rows of ``Ks[:, columns]``. A lazy stack computes no other column."""
    if isinstance(Ks, LazyStack):
        return row_blocks(substack(Ks, np.arange(len(Ks)), columns))
    return ((rows, block.take(columns, axis=1)) for rows, block in row_blocks(Ks))
