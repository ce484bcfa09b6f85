"""Five classifiers of one kernel, which tune themselves. Any kernel weights can go before them."""

from typing import Any, Self

import numpy as np

from reproduce.baselines.average import AverageKNN
from reproduce.benchmarks.tuning import rank
from reproduce.core.estimator import StackClassifier
from reproduce.core.folds import stratified_folds
from reproduce.core.scoring import scorer
from reproduce.core.search import CS, Fold, best_svm, spread
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.svm import RIDGE, solve_svm

KNN, HUBLESS = "kNN", "kNN, hubs discounted"
MACHINES = {
    "SVM, one against one": "ovo",
    "SVM, one against the rest": "ovr",
    "Kernel ridge": RIDGE,
}
CLASSIFIERS = (KNN, HUBLESS, *MACHINES)
_HUB_NEIGHBORS = 10


class HublessKNN(AverageKNN):
    """kNN that discounts hubs: training samples that lie near very many others.

    From every squared distance to a training sample, it takes half of that sample's mean squared
    distance to its own ten nearest.
    """

    def _fit(self, Ks: Stack, labels: Array) -> None:
        super()._fit(Ks, labels)
        distances = self.norms_[:, None] + self.norms_ - 2 * combine(Ks, self.weights_)
        self.norms_ -= np.sort(distances, axis=1)[:, 1 : 1 + _HUB_NEIGHBORS].mean(axis=1) / 2


class OnKernel(StackClassifier):
    """One of ``CLASSIFIERS`` on a stack of one kernel, tuned on three folds."""

    def __init__(self, name: str, random_state: int = 0) -> None:
        self.name, self.random_state = name, random_state

    def fit(self, Ks: Any, y: Any) -> Self:
        """Choose k or C, then fit to all the samples."""
        Ks, labels = self._check_fit(Ks, y)
        splits = stratified_folds(labels, 3, self.random_state)
        if self.name not in MACHINES:
            knn = HublessKNN() if self.name == HUBLESS else AverageKNN()
            self.best_params_ = rank(knn, Ks, labels, splits).ranking[0]
            self.knn_ = knn.set_params(**self.best_params_).fit(Ks, labels)
            return self
        K, scheme = Ks[:, :, 0], MACHINES[self.name]
        self.unit_ = spread(K)
        K, equal = K / self.unit_, np.ones(len(self.classes_))
        folds = [Fold.of(K, labels, split) for split in splits]
        C = best_svm(folds, CS, equal, scorer(None, self.classes_), schemes=[scheme]).C
        self.best_params_, self.machine_ = {"C": C}, solve_svm(K, labels, C, scheme=scheme)
        return self

    def predict(self, Ks: Any) -> Array:
        """The labels of new samples."""
        if self.name not in MACHINES:
            return self.classes_[self.knn_.predict(self._check_predict(Ks))]
        K = self._check_predict(Ks)[:, self.machine_.support, 0] / self.unit_
        return self.classes_[self.machine_.scores(K).argmax(axis=1)]
