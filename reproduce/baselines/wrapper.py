"""What the methods that call an SVM in a loop share: its value and gradient, and the fit."""

import warnings
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from reproduce.baselines.base import Grid, in_memory
from reproduce.baselines.descent import Point, Result
from reproduce.baselines.passes import quadratic_forms, training_kernel
from reproduce.baselines.svm import SVM_GRID, SVMBaseline
from reproduce.core.interrupts import slices
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.svm import MAX_STEPS, UNCONVERGED, Machine


class Duals(NamedTuple):
    """The SVMs of all pairs of classes, in the terms of :func:`smo.solve_pairs`."""

    against: Array
    intercept: Array

    def total(self) -> float:
        """The sum of all dual variables."""
        return float(np.abs(self.against).sum())


class SVMProblem:
    """The SVM's optimal value J as a function of the kernel, summed over all pairs of classes.

    With a the signed dual variables of a pair, J = Σ_pairs (‖a‖₁ - aᵀ K a / 2). Each solve starts
    from the last one's solution.
    """

    def __init__(self, Ks: Stack, labels: Array, C: float | Array, tol: float) -> None:
        sizes = np.bincount(labels)
        self.Ks, self.labels, self.C = Ks, labels, np.full(len(sizes), C, dtype=np.float64)
        self.tol = min(tol / 10, 1e-3)  # gradients are only as exact as the dual variables
        self.bounded = False  # whether C has limited any solution so far
        self._by_class, self._starts = np.argsort(labels, kind="stable"), np.r_[0, sizes.cumsum()]
        self._last = np.zeros((len(labels), len(sizes)))

    def solve(self, K: Array) -> Duals:
        """The SVMs on this float32 kernel."""
        from reproduce.baselines.smo import solve_pairs

        n_pairs = len(self.C) * (len(self.C) - 1) // 2
        duals = Duals(self._last.copy(), np.empty(n_pairs))
        if not any(
            solve_pairs(K, self._by_class, self._starts, self.C, self.tol, last - first, *duals)
            for first, last in slices(MAX_STEPS + 100 * n_pairs, 2 * len(K) / len(self.C))
        ):
            warnings.warn(UNCONVERGED, ConvergenceWarning, stacklevel=2)
        self._last = duals.against
        self.bounded = self.bounded or bool((np.abs(self._last) >= self.C[self.labels, None]).any())
        return duals

    def __call__(self, weights: Array) -> Point:
        """J on the kernel ``Ks @ weights``; its gradient is -Σ_pairs aᵀ K_m a / 2."""
        duals = self.solve(training_kernel(self.Ks, weights, np.float32))
        gradient = -self.forms(duals) / 2
        return Point(weights, duals.total() + float(gradient @ weights), gradient, duals)

    def forms(self, duals: Duals, gates: Array | None = None) -> Array:
        """Σ_pairs aᵀ K_m a for each kernel; with ``gates``, each sample's term in it."""
        from reproduce.baselines.loops import pair_products

        support = np.flatnonzero(duals.against.any(axis=1))
        against, labels = duals.against[support], self.labels[support].astype(np.uintp)
        return quadratic_forms(
            self.Ks, support, lambda run: pair_products(against, labels, run.start, run.stop), gates
        )

    def machine(self, duals: Duals) -> Machine:
        """The same SVMs in libsvm's layout."""
        support = self._by_class[np.flatnonzero(duals.against[self._by_class].any(axis=1))]
        others = np.arange(len(self.C)) != self.labels[support, None]
        dual_coef = duals.against[support][others].reshape(len(support), len(self.C) - 1).T
        n_support = np.bincount(self.labels[support], minlength=len(self.C))
        return Machine(support, n_support, dual_coef, duals.intercept)


class Wrapper(SVMBaseline):
    """A baseline that minimises the SVM's value over the kernel weights.

    All pairs of classes share one set of weights, whatever the scheme of the final SVMs.
    """

    grid: ClassVar[Grid] = SVM_GRID
    tol: float
    max_iter: int

    def _minimise(self, problem: SVMProblem, start: Array | None) -> Result:
        """Solve from the weights ``start``, or from the method's own start if that is None."""
        raise NotImplementedError

    def _fit(self, Ks: Stack, labels: Array) -> None:
        self._train(Ks, labels, None)

    def _train(self, Ks: Stack, labels: Array, start: Array | None) -> bool:
        """Fit from the weights ``start``; return whether C limits the solution."""
        problem = SVMProblem(in_memory(Ks), labels, self._prices(labels), self.tol)
        point, self.n_iter_, self.converged_ = self._learnt(lambda: self._minimise(problem, start))
        self.weights_, self.objective_ = point.weights, float(point.value)
        final = pairs = problem.machine(point.solution)
        if self.multi_class != "ovo":
            final = self._classifier(combine(problem.Ks, self.weights_), labels)
        self._keep(final)
        return pairs.reaches(problem.C) or final.reaches(problem.C)

    def _path(self, Ks: Stack, labels: Array, Ks_new: Stack) -> Iterator[Array]:
        start, binding = None, True
        for _ in self._walk():
            if binding:
                binding = self._train(Ks, labels, start)
                scores = self._scores(Ks_new)
                start = self.weights_ if self.weights_.any() else None
            yield scores
