"""The SVM step: libsvm on one precomputed kernel, one class against another."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from reproduce.core.interrupts import interruptible
from reproduce.core.stack import Array, LazyStack, Stack, row_blocks, substack

_MAX_STEPS = 10**7  # libsvm's own limit; scikit-learn warns on reaching it
_SCORE_ENTRIES = 2**22
_QUICK_SAMPLES = 100  # on no more than these, libsvm is done before Ctrl-C is missed


class Machine(NamedTuple):
    """The SVMs of all pairs of classes, in libsvm's layout.

    Support vectors are grouped by class, ``n_support`` of each. For classes a < b, the signed
    dual variables are row b - 1 of ``dual_coef`` on a's vectors and row a on b's. A positive
    decision is a vote for a.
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

        They are the votes, with ties broken by the summed decisions; for two classes, half the
        decision and its negative.
        """
        n_classes = len(self.n_support)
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


def solve_svm(K: Array, labels: Array, C: float | Array, tol: float = 1e-3) -> Machine:
    """Train on the kernel ``K``. ``C`` is one price, or one for each label that occurs."""
    return solve_counting(K, labels, C, tol)[0]


def solve_counting(
    K: Array, labels: Array, C: float | Array, tol: float = 1e-3
) -> tuple[Machine, int]:
    """:func:`solve_svm`, and the steps that libsvm took on the hardest pair of classes."""
    svc = SVC(kernel="precomputed", tol=tol, max_iter=_MAX_STEPS, random_state=0)
    if isinstance(C, np.ndarray):
        svc.class_weight = dict(zip(np.unique(labels), C, strict=True))
    else:
        svc.C = C

    def fit() -> SVC:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return svc.fit(K, labels)

    svc = interruptible(fit) if len(K) > _QUICK_SAMPLES else fit()
    sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn flips the binary case
    machine = Machine(svc.support_, svc.n_support_, sign * svc.dual_coef_, sign * svc.intercept_)
    return machine, int(svc.n_iter_.max())


def column_blocks(Ks: Stack, columns: Array) -> Iterator[tuple[slice, Array]]:
    """Blocks of rows of ``Ks[:, columns]``. A lazy stack computes no other column."""
    if isinstance(Ks, LazyStack):
        return row_blocks(substack(Ks, np.arange(len(Ks)), columns))
    return ((rows, block.take(columns, axis=1)) for rows, block in row_blocks(Ks))
