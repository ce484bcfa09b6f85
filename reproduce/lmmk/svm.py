"""LMMK+SVM: LMMK selects and weighs the kernels, and an SVM classifies on their sum."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reproduce.core.folds import Split
from reproduce.core.scoring import scorer
from reproduce.core.search import CS, Choice, Fold, best_svm, checked_grid, usable_folds
from reproduce.core.stack import Array, combine
from reproduce.core.svm import SCHEMES, Machine, column_blocks, solve_svm
from reproduce.core.validation import check_choice, check_number
from reproduce.lmmk.estimator import WeightLearner
from reproduce.lmmk.problem import Problem, Samples, checked_ratios
from reproduce.lmmk.pruning import prune
from reproduce.lmmk.rounds import first_problem, run_rounds


def _unit(samples: Samples, weights: Array) -> float:
    """The mean squared distance between classes, by which the SVM's kernel is divided."""
    return float(weights @ samples.scale) or 1.0


class LMMKSVM(WeightLearner):
    """LMMK+SVM: an SVM on the sparse kernel that :class:`LMMK` learns.

    By default it solves LMMK's program once, and chooses the SVM's C by cross-validation on the
    resulting kernel. Given several ``lam_ratios`` it first chooses among them, learning the
    weights again in each fold. X is a kernel stack of shape (n_samples, n_train, n_kernels).

    Parameters
    ----------
    max_kernels : int, optional
        The most kernels that may keep a weight, as in :class:`LMMK`.
    n_neighbors, mu, impostors, n_rounds, solver
        As in :class:`LMMK`. Rounds after the first fit the kernel more closely to the nearest
        neighbours, and leave fewer kernels, but seldom help the SVM.
    lam_ratios : float or sequence of float in [0, 1)
        Values of λ / λ_max. The best validation score wins, and among equals the fewest kernels.
    Cs : float or sequence of float
        Values of C. The kernel is first scaled to a mean squared distance of 1 between classes.
    cv : int, splitter, or list of (train, validation) positions
        A number means that many shuffled, stratified folds. If nothing can be held out, the
        smallest λ and the middle C are used.
    random_state : int, optional
        Seed of the folds.
    class_weight : "balanced" or dict, optional
        As in scikit-learn. It weighs LMMK's program, and multiplies each class's C.
    scoring : str or callable, optional
        What tuning maximises, as in :class:`LMMKCV`; by default accuracy, with the classes
        weighted. It is given the SVM's scores, which are no probabilities.
    multi_class : {"auto", "ovo", "ovr"}
        Whichever cross-validates better; an SVM for each pair of classes; or one for each class
        against the rest. With many classes ``"ovr"`` is slower, and often more accurate.

    Attributes
    ----------
    weights_, objective_, duality_gap_, objectives_, lam_max_, targets_
        As in :class:`LMMK`.
    best_params_ : dict
        ``n_neighbors``, ``mu`` and ``lam``, as :class:`LMMK` takes them; ``C``; and
        ``multi_class`` if there was a choice.
    cv_results_ : dict of arrays
        For each value of λ, if there were several: ``lam_ratio``, its best ``C``,
        ``mean_test_score``, ``std_test_score`` and ``mean_n_selected``. Otherwise empty.
    support_ : ndarray
        The positions of the support vectors among the training samples.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.pipeline import make_pipeline
    >>> from reproduce import LMMKSVM
    >>> from reproduce.kernels import FeatureKernels
    >>> X, y = load_wine(return_X_y=True)
    >>> model = make_pipeline(FeatureKernels(), LMMKSVM(max_kernels=4)).fit(X[::2], y[::2])
    >>> int((model[-1].weights_ > 0).sum()), model.score(X[1::2], y[1::2]) > 0.9
    (4, True)
    """

    def __init__(
        self,
        max_kernels: int | None = None,
        n_neighbors: int = 3,
        mu: float = 0.5,
        lam_ratios: float | Sequence[float] = 0.001,
        Cs: float | Sequence[float] = CS,
        impostors: str = "all",
        n_rounds: int = 1,
        solver: str = "auto",
        cv: Any = 3,
        random_state: Any = 0,
        class_weight: Any = None,
        scoring: Any = None,
        multi_class: str = "auto",
    ) -> None:
        self.max_kernels = max_kernels
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.lam_ratios = lam_ratios
        self.Cs = Cs
        self.impostors = impostors
        self.n_rounds = n_rounds
        self.solver = solver
        self.cv = cv
        self.random_state = random_state
        self.class_weight = class_weight
        self.scoring = scoring
        self.multi_class = multi_class

    def fit(self, X: Any, y: Any, groups: Any = None) -> "LMMKSVM":
        """Tune on a square training stack, then fit. Each of ``groups`` stays in one fold."""
        for name in ("weights_", "support_"):  # a failed refit must not leave a half-new model
            self.__dict__.pop(name, None)
        check_number("n_neighbors", self.n_neighbors, 1, integer=True)
        check_number("mu", self.mu, 0, 1, above=True)
        check_choice("multi_class", self.multi_class, (*SCHEMES, "auto"))
        ratios, Cs = checked_ratios(self.lam_ratios), checked_grid("Cs", self.Cs, 0, above=True)
        solve = self._checked_solver()
        samples = self._samples(X, y)
        splits = usable_folds(self.cv, samples.labels, groups, self.random_state)

        ratio, self.cv_results_ = ratios[0], {}
        if splits and len(ratios) > 1:
            tried = self.cv_results_ = self._try_ratios(samples, splits, ratios, Cs)
            ranks = np.lexsort((tried["mean_n_selected"], -tried["mean_test_score"].round(12)))
            ratio = ratios[ranks[0]]
        problem = self._problem(samples).at_ratio(ratio)
        self._fit_rounds(problem, self.n_neighbors, solve)

        unit = _unit(samples, self.weights_)
        K = combine(samples.Ks, self.weights_ / unit)
        C, scheme = Cs[len(Cs) // 2], self._schemes()[0]
        if splits and len(Cs) * len(self._schemes()) > 1:
            folds = [Fold.of(K, samples.labels, split) for split in splits]
            C, scheme, _ = self._best_svm(folds, Cs, self._schemes())
        machine = solve_svm(K, samples.labels, C * self.class_weight_, scheme=scheme)
        self.support_, self.n_support_, dual_coef, self.intercept_ = machine
        self.dual_coef_ = dual_coef / unit
        lmmk = {"n_neighbors": self.n_neighbors, "mu": self.mu, "lam": problem.lam}
        self.best_params_ = lmmk | {"C": C}
        if len(self._schemes()) > 1:
            self.best_params_["multi_class"] = scheme
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def decision_function(self, X: Any) -> Array:
        """Each class's votes or, against the rest, its margin; of two, the second's margin."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        """The class with the highest score."""
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def _scores(self, X: Any) -> Array:
        blocks = column_blocks(self._check_predict(X), self.support_)
        machine = Machine(self.support_, self.n_support_, self.dual_coef_, self.intercept_)
        return np.concatenate([machine.scores(combine(part, self.weights_)) for _, part in blocks])

    def _problem(self, samples: Samples) -> Problem:
        return first_problem(samples, self.n_neighbors, self.mu, 0, self.impostors)

    def _schemes(self) -> Sequence[str]:
        if len(self.classes_) == 2:
            return SCHEMES[:1]
        return SCHEMES if self.multi_class == "auto" else [self.multi_class]

    def _best_svm(self, folds: list[Fold], Cs: list[float], schemes: Sequence[str]) -> Choice:
        judge = scorer(self.scoring, self.classes_, self.class_weight_)
        return best_svm(folds, Cs, self.class_weight_, judge, schemes=schemes)

    def _try_ratios(
        self,
        whole: Samples,
        splits: list[Split],
        ratios: list[float],
        Cs: list[float],
    ) -> dict[str, Array]:
        solve = self._checked_solver(rough=True)
        weights = np.zeros((len(ratios), len(splits), self.n_kernels_))
        for fold, (train, _) in enumerate(splits):
            samples = whole.subset(train)
            problem, start = self._problem(samples), None
            for step, ratio in enumerate(ratios):
                rounds = run_rounds(problem.at_ratio(ratio), self.n_rounds, solve, start)
                start = rounds.solutions[0].weights
                last = prune(rounds, self.max_kernels, solve).solutions[-1].weights
                weights[step, fold] = last / _unit(samples, last)

        def folds(step: Array) -> list[Fold]:
            pairs = zip(step, splits, strict=True)
            return [Fold.of(combine(whole.Ks, each), whole.labels, split) for each, split in pairs]

        choices = [self._best_svm(folds(step), Cs, self._schemes()[:1]) for step in weights]
        best_Cs, _, scores = zip(*choices, strict=True)
        return {
            "lam_ratio": np.array(ratios),
            "C": np.array(best_Cs),
            "mean_test_score": np.mean(scores, axis=1),
            "std_test_score": np.std(scores, axis=1),
            "mean_n_selected": np.count_nonzero(weights, axis=2).mean(axis=1),
        }
