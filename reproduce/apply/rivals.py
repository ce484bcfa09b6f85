"""The methods that ``select`` scores beside LMMK, in the same folds."""

from typing import Any

import numpy as np
from sklearn.base import clone

from reproduce.apply.rows import folds
from reproduce.apply.training import Recipe
from reproduce.baselines import AverageKNN, AverageSVM
from reproduce.baselines.search import search_grid
from reproduce.baselines.svm import C_GRID
from reproduce.classifier import MKLClassifier
from reproduce.core.estimator import class_weights, encode_labels
from reproduce.core.scoring import scorer
from reproduce.core.search import Fold, best_svm, usable_folds
from reproduce.core.stack import Array, combine
from reproduce.kernels.columns import ColumnKernels
from reproduce.kernels.tables import part
from reproduce.lmmk import LMMKSelector

#: An SVM on LMMK's own kernel. It is not reported; it shows whether the kernels act together.
ADDITIVE = "additive"
ON_SELECTED, ON_ALL = "MKLClassifier, selected", "MKLClassifier, all"
_BATCH = 200
_FOLDS = 3
_EFFORT = 10  # libsvm's steps a sample, past which a tenfold C would take seconds
_ADDITIVE_C = 10.0


class Rivals:
    """MKLClassifier, kNN-ave and SVM-ave, fitted on the input ``X`` that ``lmmk`` was fitted on."""

    def __init__(self, lmmk: Any, X: Any, y: Array, groups: Array, recipe: Recipe) -> None:
        self._columns = None
        if isinstance(lmmk, LMMKSelector):
            self._columns = ColumnKernels(lmmk.feature_groups).fit(X)
            self._encoded = self._columns.encode(X)
        self._equal = np.full(len(lmmk.weights_), 1 / len(lmmk.weights_))
        self._learnt = lmmk.weights_ / (lmmk.weights_.sum() or 1)

        K, (classes, labels) = self._summed(X, self._equal), encode_labels(y)
        knn = AverageKNN(class_weight=recipe.class_weight)
        svm = AverageSVM(class_weight=recipe.class_weight)
        if splits := usable_folds(folds(y, groups, _FOLDS), labels):
            tried = search_grid(knn, K[:, :, None], labels, splits)
            knn.set_params(**max(tried, key=lambda point: point[1])[0])
            weights = class_weights(recipe.class_weight, classes, labels)
            parts = [Fold.of(K, labels, split) for split in splits]
            judge = scorer(None, classes, weights)
            svm.C, svm.multi_class, _ = best_svm(parts, C_GRID, weights, judge, _EFFORT)
        self._models = {"kNN-ave": knn.fit(K, y), "SVM-ave": svm.fit(K, y)}
        self._kept = lmmk.get_support() if self._columns else lmmk.weights_ > 0
        first = folds(y, groups)[:1]  # one fold, to be quick
        model = MKLClassifier("columns" if self._columns else "precomputed", cv=first, keep="all")
        model.set_params(class_weight=recipe.class_weight, batch_size=_BATCH)
        views = getattr(lmmk, "feature_groups", None)
        self._on_all = clone(model).set_params(feature_groups=views).fit(X, y, groups)
        if self._kept.all() or not self._kept.any():
            self._kept, self._on_selected = np.ones_like(self._kept), self._on_all
        else:
            self._on_selected = model.fit(self._selected(X), y, groups)
        self._additive = None
        if recipe.method == "LMMK":
            additive = AverageSVM(_ADDITIVE_C, recipe.class_weight)
            self._additive = additive.fit(self._summed(X, self._learnt), y)

    def predict(self, X: Any) -> dict[str, Array]:
        """Each method's labels for new input."""
        K = self._summed(X, self._equal)
        predicted = {
            ON_SELECTED: self._on_selected.predict(self._selected(X)),
            ON_ALL: self._on_all.predict(X),
            **{name: model.predict(K) for name, model in self._models.items()},
        }
        if self._additive is not None:
            predicted[ADDITIVE] = self._additive.predict(self._summed(X, self._learnt))
        return predicted

    def _selected(self, X: Any) -> Any:
        return X[:, :, self._kept] if X.ndim == 3 else part(X, slice(None), self._kept)

    def _summed(self, X: Any, weights: Array) -> Array:
        if self._columns is None:
            return combine(X, weights)
        K = self._columns.combined(self._columns.encode(X), self._encoded, weights)
        return K.astype(np.float64)
