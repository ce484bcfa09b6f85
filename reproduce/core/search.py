"""Cross-validation along a path of values: the one search, and the folds that it can use."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, check_random_state

from reproduce.core.folds import Split, stratified_folds
from reproduce.core.related import group_codes
from reproduce.core.scoring import Scorer
from reproduce.core.stack import Array, Stack, substack
from reproduce.core.svm import RIDGE, SCHEMES, solve_counting
from reproduce.core.validation import check_number

#: Values of C for a kernel whose squared distances are about 1.
CS = (0.1, 1.0, 10.0, 100.0, 1000.0)


def checked_grid(name: str, values: Any, *limits: float, **kind: bool) -> list[Any]:
    """One number or several, each within ``check_number``'s limits, in ascending order."""
    listed = np.ravel(values).tolist()
    if not listed:
        raise ValueError(f"{name} must hold at least one value.")
    for value in listed:
        check_number(f"Each of {name}", value, *limits, **kind)
    return sorted(set(listed))


def can_train(labels: Array) -> bool:
    """Whether these samples have two classes, one of them with two members."""
    return 1 < len(set(labels)) < len(labels)


def usable_folds(cv: Any, labels: Array, groups: Any = None, random_state: Any = 0) -> list[Split]:
    """The folds of ``cv`` on which a method can train and be scored, which may be none."""
    if not isinstance(cv, Integral):
        splitter = check_cv(cv, labels, classifier=True)
        folds = list(splitter.split(labels[:, None], labels, groups))
    else:
        check_number("cv", cv, 2, integer=True)
        seed = random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        check_number("random_state", seed, 0, integer=True)
        check_consistent_length(labels, groups)
        codes = None if groups is None else group_codes(groups)
        folds = stratified_folds(labels, int(cv), int(seed), codes)
    return [(train, held) for train, held in folds if len(held) and can_train(labels[train])]


class Fold(NamedTuple):
    """A kernel or a stack, cut into a part to train on and a part to score.

    ``labels`` are positions in ``classes``, which are those that the first part has.
    """

    Ks: Any
    labels: Array
    classes: Array
    Ks_held: Any
    labels_held: Array

    @classmethod
    def of(cls, Ks: Stack, labels: Array, split: Split) -> "Fold":
        train, held = split
        classes, known = np.unique(labels[train], return_inverse=True)
        return cls(
            substack(Ks, train, train), known, classes, substack(Ks, held, train), labels[held]
        )

    def widened(self, scores: Array, n_classes: int) -> Array:
        """Scores for all classes. One that the fold lacks is never predicted."""
        wide = np.full((len(scores), n_classes), scores.min() - 1.0)
        wide[:, self.classes] = scores
        return wide


def walk(
    values: Sequence[Any],
    folds: list[Fold],
    path: Callable[[Fold], Iterator[Array]],
    judge: Callable[[list[Array]], Any],
    class_weight: Array,
    patience: int,
) -> list[Any]:
    """What ``judge`` makes of the folds' held-out class scores, at each value that is worth trying.

    ``path(fold)`` yields those scores for one value after another. The walk ends once ``patience``
    values in a row of its second half are judged, on average, more than a standard error below the
    best: what lies beyond is both overfitted and slow. (In the first half, accuracy can dip and
    recover.) A value is judged by what it predicts, so an unconverged fit does not warn.
    """
    weights = class_weight[np.concatenate([fold.labels_held for fold in folds])]
    n_effective = weights.sum() ** 2 / (weights @ weights)
    judged, best, n_worse = [], -np.inf, 0
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for scores in zip(*map(path, folds), strict=True):
            pairs = zip(folds, scores, strict=True)
            judged.append(judge([fold.widened(each, len(class_weight)) for fold, each in pairs]))
            score = np.mean(judged[-1])
            best = max(best, score)
            worse = score < best - np.sqrt(abs(best * (1 - best)) / n_effective)
            n_worse = n_worse + 1 if worse and len(judged) > len(values) // 2 else 0
            if n_worse == patience:
                break
    return judged


def svm_path(
    K: Array, labels: Array, K_held: Array, Cs: Iterable[Any], scheme: str, effort: float = np.inf
) -> Iterator[Array]:
    """The class scores of ``K_held`` under each of the ascending ``Cs``, one or one for each class.

    They stay as they are once no larger C can change an SVM, or once libsvm has needed more than
    ``effort`` steps a sample.
    """
    going = True
    for C in Cs:
        if going:
            machine, steps = solve_counting(K, labels, C, scheme=scheme)
            scores = machine.scores(K_held[:, machine.support])
            going = steps <= effort and (scheme == RIDGE or machine.reaches(C))
        yield scores


def spread(K: Array) -> float:
    """The mean squared distance between a kernel's samples, or 1 if they coincide."""
    return float(2 * (K.diagonal().mean() - K.mean())) if np.ptp(K) else 1.0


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
    """The first of the best schemes on one kernel, at its smallest best C."""

    def path(scheme: str, fold: Fold) -> Iterator[Array]:
        prices = (C * class_weight[fold.classes] for C in Cs)
        return svm_path(fold.Ks, fold.labels, fold.Ks_held, prices, scheme, effort)

    def judge(scores: list[Array]) -> Array:
        return np.array(list(map(scorer, (fold.labels_held for fold in folds), scores)))

    tried = []
    for scheme in schemes:
        if not (scheme == "ovr" and "ovo" in schemes and len(class_weight) == 2):
            judged = walk(Cs, folds, partial(path, scheme), judge, class_weight, patience=1)
            tried += [Choice(C, scheme, scores) for C, scores in zip(Cs, judged, strict=False)]
    return max(tried, key=lambda choice: choice.scores.mean().round(12))
