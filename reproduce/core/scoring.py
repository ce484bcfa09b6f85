"""What tuning maximises."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from reproduce.core.stack import Array

#: A score from held-out labels and their class scores, of shape (n, n_classes).
Scorer = Callable[[Array, Array], float]


def unweighted(shares: Array, class_weight: Array) -> Array:
    """The probabilities behind rows of shares in which each class counted so many times."""
    if not np.ptp(class_weight):
        return shares
    odds = shares / np.where(class_weight > 0, class_weight, np.inf)
    return odds / odds.sum(axis=1, keepdims=True)


class _Scored(ClassifierMixin, BaseEstimator):
    """Stands before scikit-learn's scorers for a model whose class scores are its input."""

    def __init__(self, classes: Array, class_weight: Array) -> None:
        self.classes = self.classes_ = classes
        self.class_weight = class_weight

    def predict(self, scores: Array) -> Array:
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, scores: Array) -> Array:
        return unweighted(scores, self.class_weight)

    def decision_function(self, scores: Array) -> Array:
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def scorer(scoring: Any, classes: Array, class_weight: Array | None = None) -> Scorer:
    """A function of held-out labels and their (n, n_classes) weighted shares; larger is better.

    ``scoring`` is a name or a scorer of scikit-learn's. None is accuracy, with each sample counted
    as often as its class's weight.
    """
    weight = np.ones(len(classes)) if class_weight is None else class_weight
    if scoring is None:
        return lambda labels, scores: np.average(scores.argmax(1) == labels, weights=weight[labels])
    if scoring == "balanced_accuracy":  # scikit-learn's is slow, and warns if a class is absent
        return lambda labels, scores: np.average(
            scores.argmax(1) == labels, weights=1 / np.bincount(labels)[labels]
        )
    if not (isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be None, a scorer or the name of one; got {scoring!r}.")
    model, judge = _Scored(np.array(classes.tolist()), weight), get_scorer(scoring)

    def score(labels: Array, scores: Array) -> float:
        if np.isnan(value := judge(model, scores, model.classes_[labels])):
            raise ValueError(
                f"scoring={scoring!r} is undefined on a fold, which may lack a class. Use fewer "
                "folds, or scoring='balanced_accuracy'."
            )
        return float(value)

    return score
