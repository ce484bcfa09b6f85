"""DLK+auto: DLK weighs the kernels, and cross-validation chooses the classifier."""

from numbers import Integral
from typing import Any

from sklearn.model_selection import check_cv

from reproduce.baselines.discriminant import DLK
from reproduce.baselines.search import search_grid
from reproduce.baselines.svm import SVMBaseline
from reproduce.core.folds import stratified_folds
from reproduce.core.scoring import scorer
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.svm import RIDGE, SCHEMES, solve_svm
from reproduce.core.svm_search import CS, Fold, best_svm, spread
from reproduce.core.validation import check_number


class DLKAuto(SVMBaseline):
    """DLK+auto: the kernel that DLK learns, under the classifier that cross-validates best on it.

    The candidates are those of :class:`LMMKAuto`. It is ours, and no baseline of either paper. Use
    it for accuracy, and ``LMMKAuto`` where the number of kernels must be limited.

    Parameters
    ----------
    dlk_ridge : float, optional
        DLK's λ. By default it is the one of DLK's grid under which DLK itself validates best.
    cv : int, splitter, or list of (train, validation) positions
        A number means that many shuffled, stratified folds. If nothing can be held out, it trains
        SVMs between pairs of classes, with the middle C.
    random_state : int
        Seed of the folds.
    class_weight : "balanced" or dict, optional
        As in scikit-learn. It multiplies each class's C, and weighs the validation accuracy.

    Attributes
    ----------
    weights_ : ndarray of shape (n_kernels,)
        They sum to 1.
    best_params_ : dict
        ``dlk_ridge``; ``classifier``, which is ``"ovo"``, ``"ovr"`` or ``"ridge"``; and its ``C``.

    Examples
    --------
    >>> from reproduce import DLKAuto, load_task
    >>> task = load_task("wine")
    >>> DLKAuto().fit(task.Ks_train, task.y_train).score(task.Ks_test, task.y_test) > 0.9
    True
    """

    def __init__(
        self,
        dlk_ridge: float | None = None,
        cv: Any = 3,
        random_state: int = 0,
        class_weight: Any = None,
    ) -> None:
        self.dlk_ridge = dlk_ridge
        self.cv = cv
        self.random_state = random_state
        self.class_weight = class_weight

    def _fit(self, Ks: Stack, labels: Array) -> None:
        if self.dlk_ridge is not None:
            check_number("dlk_ridge", self.dlk_ridge, 0, above=True)
        if isinstance(self.cv, Integral):
            check_number("cv", self.cv, 2, integer=True)
            check_number("random_state", self.random_state, 0, integer=True)
            splits = stratified_folds(labels, int(self.cv), self.random_state)
        else:
            splits = check_cv(self.cv, labels, classifier=True).split(labels[:, None], labels)
        splits = [(fit, held) for fit, held in splits if len(held) and len(set(labels[fit])) > 1]
        dlk = DLK()
        if self.dlk_ridge is not None:
            dlk.ridge = self.dlk_ridge
        elif splits:
            tried = search_grid(dlk, Ks, labels, splits)
            dlk.ridge = max(tried, key=lambda point: point[1])[0]["ridge"]
        self.weights_ = dlk.fit(Ks, labels).weights_
        K, prices = combine(Ks, self.weights_), self._class_weights(labels)
        unit = spread(K)
        K /= unit
        accuracy = scorer(None, self.classes_, prices)
        C, scheme = CS[len(CS) // 2], SCHEMES[0]
        if folds := [Fold.of(K, labels, split) for split in splits]:
            C, scheme, _ = best_svm(folds, CS, prices, accuracy, schemes=[*SCHEMES, RIDGE])
        machine = solve_svm(K, labels, C * prices, scheme=scheme)
        self._keep(machine._replace(dual_coef=machine.dual_coef / unit))
        self.best_params_ = {"dlk_ridge": dlk.ridge, "classifier": scheme, "C": C}
