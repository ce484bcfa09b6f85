"""The baselines that end in an SVM on a weighted sum of the kernels."""

from collections.abc import Callable, Iterator

import numpy as np

from reproduce.baselines.base import Grid, MarginBaseline, T
from reproduce.core.search import svm_path
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.svm import SCHEMES, Machine, column_blocks, solve_svm
from reproduce.core.validation import check_choice

# An average of wide kernels is nearly constant, and needs a C far above the usual 1,000.
C_GRID = (0.01, 0.1, 1.0, 10.0, 100.0, 1e3, 1e4, 1e5)
SVM_GRID: Grid = {"multi_class": SCHEMES, "C": C_GRID}


class SVMBaseline(MarginBaseline):
    """A baseline that ends in an SVM on the kernel ``Ks @ weights_``."""

    C: float
    multi_class: str = "ovo"  # for a subclass that has no such parameter

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("multi_class", self.multi_class, SCHEMES)

    def _classifier(self, K: Array, labels: Array) -> Machine:
        """The final SVMs."""
        return solve_svm(K, labels, self._prices(labels), scheme=self.multi_class)

    def _learnt(self, learn: Callable[[], T]) -> T:
        """``learn()``, which must not depend on the scheme of the final SVMs."""
        return self._once(
            repr([getattr(self, name) for name in self.grid if name != "multi_class"]), learn
        )

    def _prices(self, labels: Array) -> float | Array:
        """C, for each class if they are weighted."""
        return self.C if self.class_weight is None else self.C * self._class_weights(labels)

    def _keep(self, machine: Machine) -> None:
        self.support_, self.n_support_, self.dual_coef_, self.intercept_ = machine

    def _machine(self) -> Machine:
        return Machine(self.support_, self.n_support_, self.dual_coef_, self.intercept_)

    def _scores(self, Ks: Stack) -> Array:
        machine = self._machine()
        blocks = column_blocks(Ks, machine.support)
        return np.concatenate([machine.scores(combine(part, self.weights_)) for _, part in blocks])


class WeightsFirstSVM(SVMBaseline):
    """A baseline that chooses its kernel weights without the SVM, and so without regard to C."""

    def _weigh(self, Ks: Stack, labels: Array) -> Array:
        raise NotImplementedError

    def _fit(self, Ks: Stack, labels: Array) -> None:
        self.weights_ = self._weigh(Ks, labels)
        self._keep(self._classifier(combine(Ks, self.weights_), labels))

    def _path(self, Ks: Stack, labels: Array, Ks_new: Stack) -> Iterator[Array]:
        weights = self._weigh(Ks, labels)
        K, K_new = combine(Ks, weights), combine(Ks_new, weights)
        prices = (self._prices(labels) for _ in self._walk())
        return svm_path(K, labels, K_new, prices, self.multi_class)
