"""What the methods that call an SVM in a loop share: its value and gradient, and the fit."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from reproduce.baselines.base import Grid, in_memory
from reproduce.baselines.descent import Point, Result
from reproduce.baselines.svm import SVM_GRID, SVMBaseline
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.svm import Machine, solve_svm

_BLOCK_ENTRIES = 2**17  # small enough to stay in the processor's cache


class SVMProblem:
    """The SVM's optimal value J as a function of the kernel, summed over all pairs of classes.

    With a the signed dual variables of a pair, J = Σ_pairs (‖a‖₁ - aᵀ K a / 2).
    """

    def __init__(self, Ks: Stack, labels: Array, C: float | Array, tol: float) -> None:
        self.Ks, self.labels, self.C = Ks, labels, C
        self.tol = min(tol / 10, 1e-3)  # gradients are only as exact as the dual variables
        self.bounded = False  # whether C has limited any solution so far

    def solve(self, K: Array) -> Machine:
        """The SVMs on this kernel."""
        machine = solve_svm(K, self.labels, self.C, self.tol)
        self.bounded |= machine.reaches(self.C)
        return machine

    def __call__(self, weights: Array) -> Point:
        """J on the kernel ``Ks @ weights``; its gradient is -Σ_pairs aᵀ K_m a / 2."""
        machine = self.solve(combine(self.Ks, weights))
        gradient = -self.forms(machine).sum(axis=0) / 2
        return Point(weights, dual_sum(machine) + gradient @ weights, gradient, machine)

    def forms(self, machine: Machine, gates: Array | None = None) -> Array:
        """Each support vector's term in Σ_pairs aᵀ K_m a, of shape (n_support, n_kernels).

        With ``gates``, of shape (n_train, n_kernels), K_m[i, j] is multiplied by both samples'
        gates for kernel m.
        """
        support = machine.support
        own = np.repeat(np.arange(len(machine.n_support)), machine.n_support)
        # against[i, b] is vector i's dual variable in the SVM of its class and class b.
        others = np.arange(len(machine.n_support)) != own[:, None]
        against = np.zeros(others.shape)
        against[others] = machine.dual_coef.T.ravel()
        forms = np.empty((len(support), self.Ks.shape[2]))
        column_gates = None if gates is None else gates[support]
        step = max(8, _BLOCK_ENTRIES // forms.size)
        for group, label in zip(machine.groups(), range(others.shape[1]), strict=True):
            for first in range(group.start, group.stop, step):
                rows = slice(first, min(first + step, group.stop))
                products = against[rows][:, own] * against[:, label]
                products[:, group] = against[rows] @ against[group].T
                block = self.Ks[support[rows]].take(support, axis=1)
                block = block if column_gates is None else block * column_gates
                forms[rows] = (products[:, None] @ block.astype(np.float64, copy=False))[:, 0]
        return forms if column_gates is None else forms * column_gates


def dual_sum(machine: Machine) -> float:
    """The sum of all dual variables."""
    return float(np.abs(machine.dual_coef).sum())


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
        point, self.n_iter_, self.converged_ = self._minimise(problem, start)
        self.weights_, self.objective_ = point.weights, float(point.value)
        final = point.solution
        if self.multi_class != "ovo":
            final = self._classifier(combine(problem.Ks, self.weights_), labels)
        self._keep(final)
        return point.solution.reaches(problem.C) or final.reaches(problem.C)

    def _path(self, Ks: Stack, labels: Array, Ks_new: Stack) -> Iterator[Array]:
        start, binding = None, True
        for _ in self._walk():
            if binding:
                binding = self._train(Ks, labels, start)
                scores = self._scores(Ks_new)
                start = self.weights_ if self.weights_.any() else None
            yield scores
