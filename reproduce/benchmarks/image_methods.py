"""The classifiers that only the image pages need."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score

from reproduce.baselines.average import AverageKNN, AverageSVM
from reproduce.benchmarks.scoring import selection
from reproduce.benchmarks.tuning import Search, TunedBaseline
from reproduce.core.estimator import StackClassifier
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import Array, combine
from reproduce.lmmk import LMMK
from reproduce.lmmk.problem import Samples
from reproduce.lmmk.rounds import first_problem

_SHORTLIST = 3


class SearchedLMMK(StackClassifier):
    """LMMK at the best setting of a search that may have seen other samples.

    λ grows with the samples, so it is carried over as a share of λ_max. A setting that would select
    no kernel here gives way to the next. ``fixed`` then overrules the chosen ``n_neighbors``,
    ``mu`` or ``lam_ratio``, or gives ``lam`` itself.
    """

    def __init__(
        self,
        search: Callable[[], Search],
        impostors: str = "all",
        fixed: Mapping[str, Any] | None = None,
    ) -> None:
        self.search, self.impostors, self.fixed = search, impostors, fixed

    def fit(self, Ks: Any, y: Any) -> Self:
        """Choose the setting, and learn the weights."""
        found = self.search()
        self.tuning_note_, self.tuning_seconds_ = found.note or None, found.seconds
        self.classes_, labels = np.unique(y, return_inverse=True)
        samples = Samples(Ks, labels)
        problem = cache(partial(first_problem, samples, mu=1, lam=0, impostors=self.impostors))

        def lam_max(params: Mapping[str, Any]) -> float:
            return replace(problem(params["n_neighbors"]), mu=params["mu"]).lam_max

        params = next((each for each in found.ranking if lam_max(each) > 0), found.ranking[0])
        params = {**params, **(self.fixed or {})}
        self.lam_max_ = lam_max(params)
        lam = params.get("lam", params["lam_ratio"] * max(self.lam_max_, 0))
        self.best_params_ = {"n_neighbors": params["n_neighbors"], "mu": params["mu"], "lam": lam}
        self.weights_, self.model_ = np.zeros(Ks.shape[2]), None
        self.majority_ = self.classes_[np.bincount(labels).argmax()]
        if lam < self.lam_max_:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self.model_ = model = LMMK(**self.best_params_, impostors=self.impostors).fit(Ks, y)
            self.weights_ = model.weights_
            self.objectives_, self.duality_gap_ = model.objectives_, model.duality_gap_
        return self

    def predict(self, Ks: Any) -> Array:
        """The labels of new samples. With no kernel, all are equally near: the largest class."""
        return np.full(len(Ks), self.majority_) if self.model_ is None else self.model_.predict(Ks)


class SearchedLMMKSVM(StackClassifier):
    """A tuned SVM on the kernel of ``lmmk``, whose weights were tuned for its kNN."""

    def __init__(self, lmmk: SearchedLMMK, random_state: int = 0) -> None:
        self.lmmk, self.random_state = lmmk, random_state

    def fit(self, Ks: Any, y: Any) -> Self:
        """Learn the weights, then tune and fit the SVM. With no weight, it takes the average."""
        lmmk = clone(self.lmmk).fit(Ks, y)
        self.tuning_note_, self.tuning_seconds_ = lmmk.tuning_note_, lmmk.tuning_seconds_
        self.classes_, self.weights_ = lmmk.classes_, np.array(selection(lmmk)["weights"])
        self.svm_ = TunedBaseline("SVM-ave", self.random_state).fit(self._kernel(Ks), y)
        self.best_params_ = self.svm_.best_params_
        return self

    def predict(self, Ks: Any) -> Array:
        """The labels of new samples."""
        return self.svm_.predict(self._kernel(Ks))

    def _kernel(self, Ks: Any) -> Array:
        weights = self.weights_ if self.weights_.any() else np.ones(len(self.weights_))
        return combine(Ks, weights / weights.sum())


def nearest_neighbour_scores(Ks: Array, y: Array) -> Array:
    """Each Gaussian kernel's leave-one-out accuracy with one neighbour, in percent."""
    hits = np.zeros(Ks.shape[2])
    for index, row in enumerate(Ks):
        others = row.copy()
        others[index] = -np.inf
        hits += y[others.argmax(axis=0)] == y[index]
    return 100 * hits / len(y)


class BestSingleKernel(StackClassifier):
    """``"kNN-ave"`` or ``"SVM-ave"`` on the one kernel that suits it best.

    The leave-one-out accuracies ``alone_`` give a shortlist, and cross-validation decides.
    """

    def __init__(self, name: str, random_state: int = 0) -> None:
        self.name, self.random_state = name, random_state

    def fit(self, Ks: Any, y: Any) -> Self:
        """Choose the kernel, then tune and fit the classifier on it."""
        self.alone_ = nearest_neighbour_scores(Ks, y)
        judge = AverageSVM() if self.name == "SVM-ave" else AverageKNN(n_neighbors=5)
        folds = stratified_folds(y, 3, self.random_state)
        self.kernel_ = max(
            np.argsort(-self.alone_, kind="stable")[:_SHORTLIST],
            key=lambda m: cross_val_score(judge, Ks.take([m], axis=2), y, cv=folds).mean(),
        )
        self.model_ = TunedBaseline(self.name, self.random_state)
        self.best_params_ = self.model_.fit(Ks.take([self.kernel_], axis=2), y).best_params_
        self.classes_, self.weights_ = self.model_.classes_, np.eye(Ks.shape[2])[self.kernel_]
        return self

    def predict(self, Ks: Any) -> Array:
        """The labels of new samples."""
        return self.model_.predict(Ks.take([self.kernel_], axis=2))
