"""himalaya and MKLpy's EasyMKL as tuned classifiers over kernel stacks, for ``beyond_peers``.

Neither is a dependency. MKLpy is under the GPL, and is only called, through its documented
interface.
"""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.svm import SVC

from reproduce.benchmarks.task import Task
from reproduce.core.errors import InputError
from reproduce.core.estimator import encode_labels
from reproduce.core.folds import stratified_folds, stratified_split
from reproduce.core.stack import Array, combine

#: The package that each peer needs, under the name by which it is imported and installed.
PACKAGES = {"himalaya": "himalaya", "EasyMKL": "MKLpy"}
N_FOLDS = 5
#: At book scale, EasyMKL's search on AUSLAN sees six samples of each class.
AUSLAN_TUNING = 570

_Machines = tuple[Array, list[SVC]]


def missing_package(method: str) -> str | None:
    """How to get the package that a method needs, if it is not installed."""
    package = PACKAGES.get(method)
    if package is None or find_spec(package):
        return None
    return f"{method} needs a package that is not installed: pip install {package}"


def new_peer(method: str, task: Task) -> "Himalaya | EasyMKL":
    """A peer, unfitted and seeded for this task."""
    if remedy := missing_package(method):
        raise InputError(remedy)
    if method == "himalaya":
        return Himalaya(task.seed, n_iter=5) if task.scale == "smoke" else Himalaya(task.seed)
    sampled = (task.dataset, task.scale) == ("auslan", "book")
    return EasyMKL(task.seed, AUSLAN_TUNING if sampled else None)


def _kernels_first(Ks: Array, dtype: type) -> Array:
    return np.ascontiguousarray(np.moveaxis(Ks, 2, 0), dtype)


class Himalaya(BaseEstimator):
    """Multiple-kernel ridge regression on one-hot labels; the largest output wins.

    himalaya's random search tries ``n_iter`` weight vectors, 100 by its default, each with every
    ridge of ``ALPHAS``. All classes share the winner. The search is in float32, which is faster.
    The winner is fitted again in float64: under a small ridge, rounding in the float32 model makes
    its predictions much worse than its own cross-validation.
    """

    ALPHAS = np.logspace(-6, 2, 9)

    def __init__(self, seed: int = 0, n_iter: int = 100) -> None:
        self.seed, self.n_iter = seed, n_iter

    def fit(self, Ks: Array, y: Array) -> Self:
        """Tune by cross-validation, and fit to all the samples."""
        from himalaya.kernel_ridge import KernelRidge, MultipleKernelRidgeCV

        self.classes_, y = encode_labels(y)
        options = {"n_iter": self.n_iter, "alphas": self.ALPHAS, "local_alpha": False}
        search = MultipleKernelRidgeCV(
            kernels="precomputed",
            solver_params=options | {"progress_bar": False},
            fit_intercept=True,
            cv=stratified_folds(y, N_FOLDS, self.seed),
            random_state=self.seed,
        )
        targets = np.eye(y.max() + 1)[y]
        with np.errstate(divide="ignore"):  # it takes the log of weights that underflow
            search.fit(_kernels_first(Ks, np.float32), targets)
        scaled = np.exp(search.deltas_[:, 0], dtype=np.float64)  # the weights over the ridge
        self.weights_, alpha = scaled / scaled.sum(), float(f"{1 / scaled.sum():.3g}")
        self.best_params_ = {"alpha": alpha}
        self._model = KernelRidge(alpha, kernel="precomputed", fit_intercept=True)
        self._model.fit(combine(Ks, self.weights_), targets)
        return self

    def predict(self, Ks: Array) -> Array:
        """The class of each new sample."""
        return self.classes_[self._model.predict(combine(Ks, self.weights_)).argmax(axis=1)]


class EasyMKL(BaseEstimator):
    """EasyMKL with an SVM, each class against the rest, tuned on the grid of MKLpy's manual.

    With more than ``n_tuning`` training samples, the search sees a stratified sample of that
    many. ``weights_`` is the mean of the classes' weight vectors.
    """

    # Of equally good points the first wins, so the manual's first example comes first.
    LAMS, CS = (0.1, 0.2, 0.0, 1.0), (100.0, 1.0, 0.01)

    def __init__(self, seed: int = 0, n_tuning: int | None = None) -> None:
        self.seed, self.n_tuning = seed, n_tuning

    def fit(self, Ks: Array, y: Array) -> Self:
        """Tune by cross-validation, and fit to all the samples."""
        self.classes_, y = encode_labels(y)
        if self.n_tuning and self.n_tuning < len(y):
            self.tuning_note_ = f"To limit cost, tuned on {self.n_tuning} of the training samples."
        kept = stratified_split(y, self.n_tuning or len(y), self.seed)[0]
        correct = sum(
            self.correct_on_fold(Ks, y, kept[train], kept[held])
            for train, held in stratified_folds(y[kept], N_FOLDS, self.seed)
        )
        lam, C = list(product(self.LAMS, self.CS))[np.argmax(correct)]
        self._machines = _each_class(_tensors(Ks), y, lam, [C])
        self.weights_ = np.mean([weights for weights, _ in self._machines], axis=0)
        self.best_params_ = {"lam": lam, "C": C}
        return self

    def predict(self, Ks: Array) -> Array:
        """The class of each new sample."""
        return self.classes_[_winners(self._machines, Ks)[0]]

    def correct_on_fold(self, Ks: Array, y: Array, train: Array, held: Array) -> Array:
        """How many held-out samples each (λ, C) gets right."""
        kernels, Ks_held = _tensors(Ks[np.ix_(train, train)]), Ks[np.ix_(held, train)]
        fitted = (_each_class(kernels, y[train], lam, self.CS) for lam in self.LAMS)
        winners = np.array([_winners(machines, Ks_held) for machines in fitted])
        return (np.unique(y[train])[winners] == y[held]).sum(axis=-1)


def _each_class(kernels: list[Any], y: Array, lam: float, Cs: Sequence[float]) -> list[_Machines]:
    """EasyMKL's weights for each class against the rest, with an SVM for each C.

    This predicts what MKLpy's own multiclass ``fit`` does. But that would learn the weights again
    for every C, and its memory grows with the classes, to over 19 GB on AUSLAN.
    """
    from MKLpy.algorithms import EasyMKL as Original

    machines = []
    for label in np.unique(y):
        signs = np.where(y == label, 1, -1)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch's, about .T
            solution = Original(lam=lam).combine_kernels(kernels, signs)
        svms = [SVC(C=C, kernel="precomputed").fit(solution.ker_matrix.numpy(), signs) for C in Cs]
        machines.append((solution.weights.double().numpy(), svms))
    return machines


def _winners(machines: list[_Machines], Ks: Array) -> Array:
    """The position of the class with the largest margin, for each C and sample."""
    margins = []
    for weights, svms in machines:
        K = combine(Ks, weights)
        margins.append([svm.decision_function(K) for svm in svms])
    return np.argmax(margins, axis=0)


def _tensors(Ks: Array) -> list[Any]:
    import torch

    return list(torch.from_numpy(_kernels_first(Ks, np.float64)))
