"""LMMK as a scikit-learn feature selector."""

import warnings
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import (
    ClassifierTags,
    Tags,
    check_array,
    check_consistent_length,
    check_random_state,
)
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from reproduce.core.estimator import class_weights, training_labels
from reproduce.core.folds import Split, balanced_sample, stratified_split
from reproduce.core.interrupts import in_threads
from reproduce.core.neighbors import vote
from reproduce.core.scoring import Scorer, scorer
from reproduce.core.stack import Array
from reproduce.core.validation import check_n_jobs, check_number
from reproduce.kernels.columns import ColumnKernels, row_keys
from reproduce.lmmk import stability
from reproduce.lmmk.elimination import Program, Step, sizes_up_to
from reproduce.lmmk.tuning import can_train, usable_folds

_MOST_FEATURES = 100  # that cross-validation tries, unless max_features says otherwise
_VOTERS = (1, 3, 5, 9, 15, 25, 51, 101, 201, 301)
_IMBALANCE, _FEWEST_ROWS = 4, 300  # with class weights, larger classes are cut to this ratio
_SMALL_CLASS = 50  # up to here the nearest targets are no different from random ones
_PROBES = 300  # samples on which the two kinds of target are compared
_BLOCK = 2**21  # distances at a time


class _Rows(NamedTuple):
    """Encoded training rows, their labels, and the weight of each class among them."""

    Z: Array
    labels: Array
    class_weight: Array

    def take(self, rows: Array) -> "_Rows":
        return _Rows(self.Z[rows], self.labels[rows], self.class_weight)


class LMMKSelector(SelectorMixin, BaseEstimator):
    """Select the columns of a table under which samples lie closest to their own class.

    Each column gets a Gaussian kernel, and :class:`LMMK`'s program, with its hinge smoothed, weighs
    them all together. The lightest fifth is then dropped and the rest weighed again, until
    ``n_features`` are left. So a column is judged by what it adds to the others.

    X is an array, a sparse matrix or a DataFrame, and needs no scaling. A missing number takes its
    column's median, a wild one is clipped, and text or a ``Categorical`` is compared by equality.
    The result does not depend on the order of the rows.

    Parameters
    ----------
    n_features : int, optional
        How many columns, or groups, to select. By default cross-validation chooses the fewest whose
        nearest neighbours score within one standard error of the best.
    max_features : int, optional
        The most that cross-validation may choose; by default 100.
    feature_groups : list or dict of lists of column positions or names, optional
        Columns that are kept or dropped together, and count as one. The others stay single.
    n_neighbors, mu
        As in :class:`LMMK`: each sample's targets, and the weight of pushing against pulling.
    lam_ratio : float in [0, 1)
        λ / λ_max.
    class_weight, scoring
        As in :class:`LMMKCV`. With a rare class, use ``class_weight="balanced"``.
    cv : int, splitter, or list of (train, validation) positions
        A number means that many shuffled, stratified folds. Unused if ``n_features`` is given.
    max_samples : int or None
        A longer table is cut to a random sample of this size: stratified, or with ``class_weight``
        as even as the classes allow. Time grows with its square.
    n_jobs : int
        Threads for the folds; -1 for one on each core.
    random_state : int, optional
        Seed of the folds and the samples.

    Attributes
    ----------
    weights_, kernel_names_ : ndarray
        β and a name for each column, or group. Those that are not selected have exactly 0. So can a
        selected one, if ``n_features`` asks for more than are of any use.
    n_features_ : int
        How many were selected.
    cv_results_ : dict of arrays
        For each ``n_features`` tried, ``mean_test_score`` and ``std_test_score``; and, as in
        :class:`LMMKCV`, ``lam_ratio``, ``mean_n_selected`` and ``on_path``. Empty if none was.
    best_params_ : dict
        ``mu``, ``lam``, and the ``n_neighbors`` that vote in :meth:`predict`.
    local_ : bool
        Whether the targets were each sample's nearest. If a class has over 50 samples, targets
        drawn at random from the class are tried too, and kept unless they select clearly worse.
    clipped_ : ndarray
        The positions of the columns that had a wild value.

    Examples
    --------
    >>> import numpy as np
    >>> from reproduce.lmmk import LMMKSelector
    >>> X = np.random.default_rng(0).normal(size=(200, 30))
    >>> y = X[:, 4] * X[:, 9] > 0  # neither column says anything alone
    >>> LMMKSelector().fit(X, y).get_feature_names_out()
    array(['x4', 'x9'], dtype=object)
    """

    def __init__(
        self,
        n_features: int | None = None,
        *,
        max_features: int | None = None,
        feature_groups: Any = None,
        n_neighbors: int = 10,
        mu: float = 0.5,
        lam_ratio: float = 0.001,
        class_weight: Any = None,
        scoring: Any = None,
        cv: Any = 5,
        max_samples: int | None = 1500,
        n_jobs: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.n_features = n_features
        self.max_features = max_features
        self.feature_groups = feature_groups
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.lam_ratio = lam_ratio
        self.class_weight = class_weight
        self.scoring = scoring
        self.cv = cv
        self.max_samples = max_samples
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags()  # for predict_proba
        accepted = tags.input_tags
        accepted.allow_nan = accepted.sparse = accepted.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def fit(self, X: Any, y: Any, groups: Any = None) -> "LMMKSelector":
        """Select. ``groups`` names each sample's subject or the like, for a splitter in ``cv``."""
        self.__dict__.pop("weights_", None)  # a failed refit must not leave a half-new model
        self._check_parameters()
        X = self._table(X, reset=True)
        self.classes_, labels = training_labels(self, y)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        chosen, class_weight = self._sample(X, labels, groups)
        table = _take(X, chosen)
        self._kernels = ColumnKernels(self.feature_groups).fit(table)
        self.kernel_names_, self.clipped_ = self._kernels.kernel_names_, self._kernels.clipped_
        rows = _Rows(self._kernels.encode(table), labels[chosen], class_weight)
        self._Z, self._labels, self._class_weight = rows  # a saved model holds plain arrays
        score = scorer(self.scoring, self.classes_, class_weight)

        n_kernels, n_features, folds = len(self.kernel_names_), self.n_features, []
        if n_features is None:
            n_features = min(self.max_features or _MOST_FEATURES, n_kernels)
            folds = self._folds(labels, groups, chosen)
        elif n_features > n_kernels:
            warnings.warn(
                f"n_features={n_features}, but there are only {n_kernels}; all are selected.",
                stacklevel=2,
            )
        self.cv_results_: dict[str, Array] = {}
        n_features, n_neighbors = min(n_features, n_kernels), _usual_voters(rows)
        with threadpool_limits(1):  # the solver's matrices are too small to gain from more
            sizes = sizes_up_to(n_features) if folds else [n_features]
            program, path = self._better_path(sizes)
            self.local_, last = program.local, path[0]
            if folds:
                best, n_neighbors = self._tune(folds, sizes, score)
                last = path[best]
        self._kept = last.kept
        if not last.weights.any():
            warnings.warn(
                "No column keeps the classes apart, so those selected mean little.", stacklevel=2
            )
        elif self.n_features is None:
            self._kept = np.flatnonzero(last.weights)
        self.n_features_ = len(self._kept)
        self.best_params_ = {"n_neighbors": n_neighbors, "mu": self.mu, "lam": program.lam}
        self.weights_ = last.weights
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the nearest training samples under the selected columns."""
        check_is_fitted(self)
        X, k = self._table(X, reset=False), int(self.best_params_["n_neighbors"])
        step = max(_BLOCK // max(self._rows.Z.shape), 1)
        parts = (_take(X, slice(start, start + step)) for start in range(0, X.shape[0], step))
        encoded = map(self._kernels.encode, parts)
        return np.concatenate([self._votes(Z, self._rows, self.weights_, [k])[0] for Z in encoded])

    def predict(self, X: Any) -> Array:
        """The class with the largest share in :meth:`predict_proba`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def stability(
        self, X: Any, y: Any, groups: Any = None, n_resamples: int = 40
    ) -> stability.Stability:
        """Select again on random halves of the training table, as :func:`lmmk_stability` does.

        A half may keep up to ``n_features_`` columns, and λ / λ_max is at least 0.05.
        """
        check_is_fitted(self)
        check_number("n_resamples", n_resamples, 1, integer=True)
        X, (_, labels) = self._table(X, reset=False), training_labels(self, y)
        chosen, class_weight = self._sample(X, labels, groups)
        rows = _Rows(self._kernels.encode(_take(X, chosen)), labels[chosen], class_weight)
        codes = None if groups is None else stability.group_codes(np.asarray(groups)[chosen])
        halves = stability.random_halves(rows.labels, codes, None, check_random_state(self._seed))

        def weights(half: Array) -> Array:
            lam_ratio = max(self.lam_ratio, stability.LAM_RATIO)
            program = self._program(rows.take(half), lam_ratio, self.local_)
            return next(program.eliminate([self.n_features_])).weights

        with threadpool_limits(1):
            found = in_threads(weights, list(islice(halves, n_resamples)), self.n_jobs)
        return stability.Stability(np.array(found))

    @property
    def _rows(self) -> _Rows:
        return _Rows(self._Z, self._labels, self._class_weight)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(self._kernels.kernel_of_, self._kept)

    def _check_parameters(self) -> None:
        for name, least in (("n_features", 1), ("max_features", 1), ("max_samples", 4)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, integer=True)
        check_number("n_neighbors", self.n_neighbors, 1, integer=True)
        check_number("mu", self.mu, 0, 1, above=True)
        check_number("lam_ratio", self.lam_ratio, 0, 1)
        if self.lam_ratio == 1:
            raise ValueError("lam_ratio must be below 1, where every weight is zero.")
        check_n_jobs(self.n_jobs)

    def _table(self, X: Any, *, reset: bool) -> Any:
        if not isinstance(X, pd.DataFrame) or X.empty:
            X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _sample(self, X: Any, labels: Array, groups: Any) -> tuple[Array, Array]:
        """The rows to learn from, in an order that their values decide, and their class weights."""
        check_consistent_length(X, labels, groups)
        ties = () if groups is None else (stability.group_codes(groups),)
        chosen = np.lexsort((*ties, row_keys(X), labels))
        class_weight = class_weights(self.class_weight, self.classes_, labels)
        if self.max_samples is not None and len(chosen) > self.max_samples:
            size = max(self.max_samples, 2 * len(self.classes_))
            if self.class_weight is None:
                chosen = chosen[stratified_split(labels[chosen], size, self._seed)[0]]
            else:
                chosen = chosen[balanced_sample(labels[chosen], size, self._seed)]
                class_weight *= np.bincount(labels) / np.bincount(labels[chosen])
        if not can_train(labels[chosen]):
            raise ValueError("Every class has one member, so no sample has a target neighbour.")
        return chosen, class_weight / class_weight[labels[chosen]].mean()

    def _folds(self, labels: Array, groups: Any, chosen: Array) -> list[Split]:
        """The folds of ``cv``, as positions among the chosen rows."""
        if isinstance(self.cv, Integral):
            folds = usable_folds(self.cv, labels[chosen], groups, self._seed)
        else:
            given = usable_folds(self.cv, labels, groups, self._seed)
            among = [[np.flatnonzero(np.isin(chosen, part)) for part in fold] for fold in given]
            folds = usable_folds(among, labels[chosen], None, self._seed)
        if not folds:
            message = "Too few samples to cross-validate; every column with a weight is selected."
            warnings.warn(message, stacklevel=3)
        return folds

    def _program(self, rows: _Rows, lam_ratio: float, local: bool) -> Program:
        if self.class_weight is not None:  # triples with the rare classes must not be too few
            sizes = np.bincount(rows.labels, minlength=len(rows.class_weight))
            size = max(_FEWEST_ROWS, sizes.clip(max=_IMBALANCE * sizes[sizes > 0].min()).sum())
            rows = rows.take(balanced_sample(rows.labels, size, self._seed))
            kept = np.bincount(rows.labels, minlength=len(sizes))
            rows = rows._replace(class_weight=rows.class_weight * sizes / kept.clip(min=1))
        return Program(
            self._kernels,
            *rows,
            n_neighbors=self.n_neighbors,
            mu=self.mu,
            lam_ratio=lam_ratio,
            seed=self._seed,
            local=local,
        )

    def _better_path(self, sizes: list[int]) -> tuple[Program, list[Step]]:
        """Eliminate with random targets, unless the nearest give clearly better neighbours."""
        rows = self._rows
        kinds = [True] if np.bincount(rows.labels).max() <= _SMALL_CLASS else [True, False]
        programs = [self._program(rows, self.lam_ratio, local) for local in kinds]
        paths = [list(program.eliminate(sizes)) for program in programs]
        if len(paths) == 1:
            return programs[0], paths[0]
        probes = balanced_sample(rows.labels, _PROBES, self._seed)
        truth, even = rows.labels[probes], len(rows.labels) / np.bincount(rows.labels)
        k = _usual_voters(rows._replace(class_weight=even))

        def leave_one_out(step: Step) -> float:
            distances = -self._kernels.combined(rows.Z[probes], rows.Z, step.weights)
            distances[np.arange(len(probes)), probes] = distances.max() + 1
            return np.mean(vote(distances, rows.labels, len(even), k, even).argmax(1) == truth)

        local, other = (max(map(leave_one_out, path)) for path in paths)
        standard_error = np.sqrt(other * (1 - other) / len(probes))
        winner = 0 if local > other + standard_error else 1
        return programs[winner], paths[winner]

    def _votes(self, Z: Array, rows: _Rows, weights: Array, ks: list[int]) -> list[Array]:
        """The class shares of the encoded rows Z, for each number of voters."""
        distances = -self._kernels.combined(Z, rows.Z, weights)
        return [vote(distances, rows.labels, len(self.classes_), k, rows.class_weight) for k in ks]

    def _scores(self, fold: Split, step: Step, ks: list[int], score: Scorer) -> list[float]:
        train, held = map(self._rows.take, fold)
        parts = np.array_split(held.Z, min(1 + len(held.Z) * len(train.Z) // _BLOCK, len(held.Z)))
        votes = np.concatenate(
            [self._votes(part, train, step.weights, ks) for part in parts], axis=1
        )
        return [score(held.labels, each) for each in votes]

    def _on_fold(self, sizes: list[int], score: Scorer, fold: Split) -> tuple[list[Step], Array]:
        train = self._rows.take(fold[0])
        steps = list(self._program(train, self.lam_ratio, self.local_).eliminate(sizes))
        ks = [_usual_voters(train)]
        return steps, np.ravel([self._scores(fold, step, ks, score) for step in steps])

    def _tune(self, folds: list[Split], sizes: list[int], score: Scorer) -> tuple[int, int]:
        """The position in ``sizes``, and then the number of voters, that the folds favour."""
        found = in_threads(partial(self._on_fold, sizes, score), folds, self.n_jobs)
        paths, scores = [path for path, _ in found], np.array([each for _, each in found])
        mean, spread = scores.mean(axis=0), scores.std(axis=0)
        error = spread[mean.argmax()] / np.sqrt(max(len(folds) - 1, 1))
        best = np.flatnonzero(mean >= mean.max() - error - 1e-12)[-1]
        n_selected = [[np.count_nonzero(step.weights) for step in path] for path in paths]
        self.cv_results_ = {
            "n_features": np.array(sizes),
            "mean_test_score": mean,
            "std_test_score": spread,
            "lam_ratio": np.full(len(sizes), self.lam_ratio),
            "mean_n_selected": np.mean(n_selected, axis=0),
            "on_path": np.ones(len(sizes), dtype=bool),
        }
        ks = [k for k in _VOTERS if k <= max(len(self._rows.Z) // 4, 1)][::-1]
        by_fold = zip(folds, paths, strict=True)
        by_k = np.mean(
            [self._scores(fold, path[best], ks, score) for fold, path in by_fold], axis=0
        )
        return best, ks[np.argmax(by_k >= by_k.max() - error / 2 - 1e-12)]


def _take(X: Any, rows: Array | slice) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def _usual_voters(rows: _Rows) -> int:
    """An odd number near half the square root of a class's size, and more if weights differ."""
    odd = 2 * int(np.sqrt(len(rows.Z) / len(rows.class_weight)) / 4) + 1
    widened = round(odd * rows.class_weight.max() / rows.class_weight.min())
    rarest = np.sum(rows.labels == rows.class_weight.argmax())
    return max(odd, 3, int(min(widened, 3 * rarest, len(rows.Z) // 4)))
