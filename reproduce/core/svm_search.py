"""Choosing an SVM's C and scheme by cross-validation on one kernel."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from reproduce.core.folds import Split
from reproduce.core.scoring import Scorer
from reproduce.core.stack import Array
from reproduce.core.svm import RIDGE, SCHEMES, solve_counting

#: Values of C for a kernel whose squared distances are about 1.
CS = (0.1, 1.0, 10.0, 100.0, 1000.0)


def spread(K: Array) -> float:
    """The mean squared distance between a kernel's samples, or 1 if they coincide."""
    return float(2 * (K.diagonal().mean() - K.mean())) if np.ptp(K) else 1.0


class Fold(NamedTuple):
    """One kernel, cut into a part to train on and a part to score."""

    K: Array
    labels: Array
    K_held: Array
    labels_held: Array

    @classmethod
    def of(cls, K: Array, labels: Array, split: Split) -> "Fold":
        train, held = split
        return cls(K[np.ix_(train, train)], labels[train], K[np.ix_(held, train)], labels[held])

    def score(self, Cs: Array, scheme: str, scorer: Scorer, effort: float) -> tuple[float, bool]:
        """The held-out score under each class's C, and whether a larger C is worth trying."""
        present = np.unique(self.labels)
        machine, steps = solve_counting(self.K, self.labels, Cs[present], scheme=scheme)
        known = machine.scores(self.K_held[:, machine.support])
        scores = np.full((len(known), len(Cs)), known.min() - 1)  # for classes that the fold lacks
        scores[:, present] = known
        binding = scheme == RIDGE or machine.reaches(Cs[present])
        return scorer(self.labels_held, scores), steps <= effort and binding


class Choice(NamedTuple):
    """An SVM's settings, and their score on each fold."""

    C: float
    scheme: str
    scores: Array


def best_svm(
    folds: list[Fold],
    Cs: Sequence[float],
    class_weight: Array,
    scorer: Scorer,
    effort: float = np.inf,
    schemes: Sequence[str] = SCHEMES,
) -> Choice:
    """The first of the best schemes, each at its own best C."""
    same = len(class_weight) == 2 and "ovo" in schemes
    distinct = [scheme for scheme in schemes if not (same and scheme == "ovr")]
    choices = [_best_C(folds, Cs, class_weight, scorer, effort, scheme) for scheme in distinct]
    return max(choices, key=lambda choice: choice.scores.mean().round(12))


def _best_C(
    folds: list[Fold],
    Cs: Sequence[float],
    class_weight: Array,
    scorer: Scorer,
    effort: float,
    scheme: str,
) -> Choice:
    """The smallest C with the best mean score.

    The search ends once no larger C can change an SVM or, in the grid's upper half, once the score
    is a standard error below the best: what lies beyond is both overfitted and slow. A fold also
    stops once libsvm needs more than ``effort`` steps a sample.
    """
    weights = class_weight[np.concatenate([fold.labels_held for fold in folds])]
    n_effective = weights.sum() ** 2 / (weights @ weights)
    scores, going = np.zeros(len(folds)), np.ones(len(folds), dtype=bool)
    chosen, best = Cs[0], scores - np.inf
    for C in Cs:
        for index in np.flatnonzero(going):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                found = folds[index].score(C * class_weight, scheme, scorer, effort)
            scores[index], going[index] = found
        if scores.mean() > best.mean() + 1e-12:
            chosen, best = C, scores.copy()
        error = np.sqrt(abs(best.mean() * (1 - best.mean())) / n_effective)
        if Cs[len(Cs) // 2] <= C and scores.mean() < best.mean() - error:
            break
    return Choice(chosen, scheme, best)
