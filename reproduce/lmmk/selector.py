"""LMMK as a scikit-learn feature selector."""

import warnings
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from reproduce.core.estimator import class_weights, training_labels
from reproduce.core.folds import Split, balanced_sample, stratified_sample
from reproduce.core.interrupts import in_threads
from reproduce.core.neighbors import sharpness, vote, without_selves
from reproduce.core.related import group_codes
from reproduce.core.scoring import scorer, unweighted
from reproduce.core.search import can_train, usable_folds
from reproduce.core.stack import Array
from reproduce.core.validation import check_n_jobs, check_number, check_ratio
from reproduce.kernels.columns import ColumnKernels
from reproduce.kernels.encoding import TableEncoder
from reproduce.kernels.tables import as_table, dense, part, row_keys, uninformative
from reproduce.lmmk import sizing, stability
from reproduce.lmmk.elimination import Program, Step, sizes_up_to
from reproduce.lmmk.subjects import subject_column, table_groups

_MOST_FEATURES = 100  # that cross-validation tries, unless max_features says otherwise
_VOTERS = (1, 3, 5, 9, 15, 25, 51, 101, 201, 301)
_IMBALANCE, _FEWEST_ROWS = 4, 300  # with class weights, larger classes are cut to this ratio
_SMALL_CLASS = 50  # up to here the nearest targets are no different from random ones
_PROBES = 300  # samples on which the two kinds of target are compared
_BLOCK = 2**21  # distances at a time


class _Rows(NamedTuple):
    """Kernels, the training rows that they encoded, their labels, and each class's weight."""

    kernels: ColumnKernels
    Z: Any
    labels: Array
    class_weight: Array

    def take(self, rows: Array) -> "_Rows":
        return self._replace(Z=self.Z[rows], labels=self.labels[rows])

    def votes(self, Z: Any, weights: Array, ks: list[int]) -> list[Array]:
        """The weighted class shares of other encoded rows, for each number of voters."""
        distances, n_classes = -self.kernels.combined(Z, self.Z, weights), len(self.class_weight)
        return [vote(distances, self.labels, n_classes, k, self.class_weight) for k in ks]

    def own_votes(self, probes: Array, weights: Array, k: int) -> Array:
        """The same for some of these rows, none of which votes for itself."""
        distances = without_selves(-self.kernels.combined(self.Z[probes], self.Z, weights), probes)
        return vote(distances, self.labels, len(self.class_weight), k, self.class_weight)


class LMMKSelector(ClassifierMixin, SelectorMixin, BaseEstimator):
    """Select the columns of a table under which samples lie closest to their own class.

    Each column gets a Gaussian kernel, and :class:`LMMK`'s program, with its hinge smoothed, weighs
    them all together. The lightest fifth is then dropped and the rest weighed again, until
    ``n_features`` are left. So a column is judged by what it adds to the others.

    X is any table that :class:`~reproduce.kernels.FeatureKernels` takes, and needs no scaling. Of a
    large sparse matrix, only the few thousand columns that do best alone are weighed together. The
    selector is also a classifier: a vote of the nearest samples under the selected columns.

    Parameters
    ----------
    n_features : int, optional
        How many columns, or groups, to select. By default cross-validation chooses the fewest whose
        nearest neighbours score within one standard error of the best. Among over 20 columns that
        is averaged over bootstrap draws of the folds, so that it owes little to the seed.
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
        A number means that many stratified folds, which keep copies of a row together, and the rows
        of a subject that a column names. If rows that follow each other are alike, the folds are
        stretches of the table; otherwise the rows' order makes no difference. ``groups`` in
        :meth:`fit`, or a splitter, overrules all that. With over 20 columns, a table of under 300
        rows gets up to five rounds of such folds. Unused if ``n_features`` is given.
    max_samples : int or None
        A longer table is cut to a random sample of this size, in which rare classes are kept first.
        Time grows with its square.
    n_jobs : int
        Threads for the folds; -1 for one on each core.
    random_state : int, optional
        Seed of the folds and the samples.
    keep : list of column names or positions, or "all"
        A column that only numbers the rows, names subjects or keeps the time is left out, unless
        it is listed here.
    lam : float, optional
        λ itself, in place of ``lam_ratio``.

    Attributes
    ----------
    weights_, kernel_names_ : ndarray
        β and a name for each column, or group. Those that are not selected have exactly 0. So can a
        selected one, if ``n_features`` asks for more than are of any use.
    ranking_ : ndarray
        Each column's rank: 1 if it is selected, and then 2, 3 and so on, back through the order
        in which they were dropped. The columns of a group share one.
    n_features_ : int
        How many were selected.
    cv_results_ : dict of arrays
        For each ``n_features`` tried: ``mean_test_score``, ``std_test_score`` and
        ``mean_n_selected``. Empty if none was.
    best_params_ : dict
        ``mu``, ``lam``, and the ``n_neighbors`` that vote in :meth:`predict`.
    local_ : bool
        Whether the targets were each sample's nearest. If a class has over 50 samples, targets
        drawn at random from the class are tried too, and kept unless they select clearly worse.
    clipped_, left_out_ : ndarray
        The positions of the columns that had a wild value, and of those that were left out.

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
        keep: Any = (),
        lam: float | None = None,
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
        self.keep = keep
        self.lam = lam

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        accepted = tags.input_tags
        accepted.allow_nan = accepted.sparse = accepted.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    @property
    def encoder_(self) -> TableEncoder:
        """What reads the selected columns."""
        return self._kernels.encoder_

    def fit(self, X: Any, y: Any, groups: Any = None) -> "LMMKSelector":
        """Select. ``groups`` names each sample's subject or the like, which stays in one fold."""
        self.__dict__.pop("weights_", None)  # a failed refit must not leave a half-new model
        self._check_parameters()
        X = as_table(self, X, reset=True)
        self.classes_, labels = training_labels(self, y)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        naming, subjects = subject_column(X, labels, self.keep)
        self.left_out_ = np.union1d(uninformative(X, self.keep), naming).astype(int)
        if groups is None and self.n_features is None and isinstance(self.cv, Integral):
            groups = table_groups(X, labels, self.left_out_, subjects, int(self.cv))
        chosen, rows = self._sample(X, labels, groups)
        self.kernel_names_ = rows.kernels.kernel_names_
        self.clipped_ = rows.kernels.encoder_.clipped_
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels)
        vote_weights = self.class_weight_ * np.bincount(labels) / np.bincount(rows.labels)

        n_kernels, n_features, folds = len(self.kernel_names_), self.n_features, []
        if n_features is None:
            n_features = min(self.max_features or _MOST_FEATURES, n_kernels)
            folds = self._folds(labels, groups, chosen, n_features)
        elif n_features > n_kernels:
            warnings.warn(
                f"n_features={n_features}, but there are only {n_kernels}; all are selected.",
                stacklevel=2,
            )
        self.cv_results_: dict[str, Array] = {}
        n_features, n_neighbors = min(n_features, n_kernels), _usual_voters(rows)
        with threadpool_limits(1):  # the solver's matrices are too small to gain from more
            sizes = sizes_up_to(n_features) if folds else [n_features]
            program, path = self._better_path(rows, sizes)
            self.local_, last = program.local, path[0]
            if folds:
                best, tuned = self._tune(rows, folds, sizes)
                last, ratios = path[best], vote_weights / rows.class_weight
                if ratios.max() < 2 * ratios.min():  # else it was tuned for other class shares
                    n_neighbors = tuned
        self._kept = last.kept
        if not last.weights.any():
            warnings.warn(
                "No column keeps the classes apart, so those selected mean little.", stacklevel=2
            )
        elif self.n_features is None:
            self._kept = np.flatnonzero(last.weights)
        self.n_features_ = len(self._kept)
        self.ranking_ = _ranks(last.order, self._kept, n_kernels)[rows.kernels.kernel_of_]
        self.best_params_ = {"n_neighbors": n_neighbors, "mu": self.mu, "lam": program.lam}
        self._kernels, self._columns = rows.kernels.take(self._kept)
        self._Z, self._labels = dense(rows.Z[:, self._columns]), rows.labels
        self._class_weight, voters = vote_weights, rows._replace(class_weight=vote_weights)
        self._sharpness = sharpness(
            partial(voters.own_votes, weights=last.weights, k=n_neighbors),
            rows.labels,
            self.class_weight_,
            vote_weights / self.class_weight_,
            self._seed,
        )
        self.weights_ = last.weights
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns."""
        check_is_fitted(self)
        selected = part(as_table(self, X, reset=False), slice(None), self._columns)
        plain = _get_output_config("transform", self)["dense"] == "default"
        return selected.to_numpy() if plain and isinstance(selected, pd.DataFrame) else selected

    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, from the nearest training samples under the selected columns.

        It holds for the class shares of the whole training table, whatever ``class_weight`` is.
        """
        return unweighted(self._votes(X) ** self._sharpness, self.class_weight_)

    def predict(self, X: Any) -> Array:
        """The most probable class, once the classes are weighted."""
        winners = self._votes(X).argmax(axis=1)
        return self.classes_[winners]

    def _votes(self, X: Any) -> Array:
        check_is_fitted(self)
        X, ks = as_table(self, X, reset=False), [int(self.best_params_["n_neighbors"])]
        rows = _Rows(self._kernels, self._Z, self._labels, self._class_weight)
        step = max(_BLOCK // max(self._Z.shape), 1)
        parts = (part(X, slice(at, at + step), self._columns) for at in range(0, X.shape[0], step))
        encoded = map(self._kernels.encode, parts)
        return np.concatenate([rows.votes(Z, self.weights_[self._kept], ks)[0] for Z in encoded])

    def stability(
        self, X: Any, y: Any, groups: Any = None, n_resamples: int = 40
    ) -> stability.Stability:
        """Select again on random halves of the training table, as :func:`lmmk_stability` does.

        A half may keep up to ``n_features_`` columns, and λ / λ_max is at least 0.05. Rows that
        a fold would keep together stay in one half.
        """
        check_is_fitted(self)
        check_number("n_resamples", n_resamples, 1, integer=True)
        X, (_, labels) = as_table(self, X, reset=False), training_labels(self, y)
        if groups is None:
            _, subjects = subject_column(X, labels, self.keep)
            groups = table_groups(X, labels, self.left_out_, subjects)
        chosen, rows = self._sample(X, labels, groups)
        codes = _among(groups, chosen)
        halves = stability.random_halves(rows.labels, codes, None, check_random_state(self._seed))

        def weights(half: Array) -> Array:
            lam_ratio = max(self.lam_ratio, stability.LAM_RATIO)
            program = self._program(rows.take(half), lam_ratio, self.local_, self.n_features_)
            return next(program.eliminate([self.n_features_])).weights

        with threadpool_limits(1):
            found = in_threads(weights, list(islice(halves, n_resamples)), self.n_jobs)
        return stability.Stability(np.array(found))

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._columns)

    def _check_parameters(self) -> None:
        for name, least in (("n_features", 1), ("max_features", 1), ("max_samples", 4)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, integer=True)
        check_number("n_neighbors", self.n_neighbors, 1, integer=True)
        check_number("mu", self.mu, 0, 1, above=True)
        check_ratio("lam_ratio", self.lam_ratio)
        check_number("lam", self.lam or 0, 0)
        check_n_jobs(self.n_jobs)

    def _sample(self, X: Any, labels: Array, groups: Any) -> tuple[Array, _Rows]:
        """The rows to learn from, in an order that their values decide: positions, and encoded."""
        check_consistent_length(X, labels, groups)
        ties = () if groups is None else (group_codes(groups),)
        chosen = np.lexsort((*ties, row_keys(X), labels))
        class_weight = class_weights(self.class_weight, self.classes_, labels)
        if self.max_samples is not None and len(chosen) > self.max_samples:
            size = max(self.max_samples, 2 * len(self.classes_))
            if self.class_weight is None:
                chosen = chosen[stratified_sample(labels[chosen], size, self._seed)]
            else:
                chosen = chosen[balanced_sample(labels[chosen], size, self._seed)]
                class_weight *= np.bincount(labels) / np.bincount(labels[chosen])
        if not can_train(labels[chosen]):
            raise ValueError("Every class has one member, so no sample has a target neighbour.")
        table, labels = part(X, chosen), labels[chosen]
        kernels = ColumnKernels(self.feature_groups).fit(table, self.left_out_)
        class_weight /= class_weight[labels].mean()
        return chosen, _Rows(kernels, kernels.encode(table), labels, class_weight)

    def _folds(self, labels: Array, groups: Any, chosen: Array, n_columns: int) -> list[Split]:
        """The folds of ``cv``, as positions among the chosen rows."""
        if isinstance(self.cv, Integral):
            seeds = self._seed + np.arange(sizing.n_repeats(len(chosen), n_columns))
            draw = partial(usable_folds, self.cv, labels[chosen], _among(groups, chosen))
            folds = [fold for seed in seeds for fold in draw(seed)]
        else:
            given = usable_folds(self.cv, labels, groups, self._seed)
            among = [[np.flatnonzero(np.isin(chosen, part)) for part in fold] for fold in given]
            folds = usable_folds(among, labels[chosen], None, self._seed)
        if not folds:
            message = "Too few samples to cross-validate; every column with a weight is selected."
            warnings.warn(message, stacklevel=3)
        return folds

    def _program(self, rows: _Rows, lam_ratio: float, local: bool, n_wanted: int) -> Program:
        if self.class_weight is not None:  # triples with the rare classes must not be too few
            sizes = np.bincount(rows.labels, minlength=len(rows.class_weight))
            size = max(_FEWEST_ROWS, sizes.clip(max=_IMBALANCE * sizes[sizes > 0].min()).sum())
            rows = rows.take(balanced_sample(rows.labels, size, self._seed))
            kept = np.bincount(rows.labels, minlength=len(sizes))
            rows = rows._replace(class_weight=rows.class_weight * sizes / kept.clip(min=1))
        return Program(
            *rows,
            n_neighbors=self.n_neighbors,
            mu=self.mu,
            lam_ratio=lam_ratio,
            seed=self._seed,
            local=local,
            n_wanted=n_wanted,
            lam=self.lam,
        )

    def _better_path(self, rows: _Rows, sizes: list[int]) -> tuple[Program, list[Step]]:
        """Eliminate with random targets, unless the nearest give clearly better neighbours."""
        kinds = [True] if np.bincount(rows.labels).max() <= _SMALL_CLASS else [True, False]
        programs = [self._program(rows, self.lam_ratio, local, sizes[0]) for local in kinds]
        paths = [list(program.eliminate(sizes)) for program in programs]
        if len(paths) == 1:
            return programs[0], paths[0]
        probes = balanced_sample(rows.labels, _PROBES, self._seed)
        even = rows._replace(class_weight=len(rows.labels) / np.bincount(rows.labels))

        def leave_one_out(step: Step) -> float:
            votes = even.own_votes(probes, step.weights, _usual_voters(even))
            return np.mean(votes.argmax(axis=1) == rows.labels[probes])

        local, other = (max(map(leave_one_out, path)) for path in paths)
        standard_error = np.sqrt(other * (1 - other) / len(probes))
        winner = 0 if local > other + standard_error else 1
        return programs[winner], paths[winner]

    def _scores(self, rows: _Rows, fold: Split, step: Step, ks: list[int]) -> list[float]:
        train, held = rows.take(fold[0]), fold[1]
        parts = np.array_split(held, min(1 + len(held) * len(fold[0]) // _BLOCK, len(held)))
        votes = [train.votes(rows.Z[each], step.weights, ks) for each in parts]
        score = scorer(self.scoring, self.classes_, rows.class_weight)
        return [score(rows.labels[held], each) for each in np.concatenate(votes, axis=1)]

    def _on_fold(self, rows: _Rows, sizes: list[int], fold: Split) -> tuple[list[Step], Array]:
        train = rows.take(fold[0])
        steps = list(self._program(train, self.lam_ratio, self.local_, sizes[0]).eliminate(sizes))
        ks = [_usual_voters(train)]
        return steps, np.ravel([self._scores(rows, fold, step, ks) for step in steps])

    def _tune(self, rows: _Rows, folds: list[Split], sizes: list[int]) -> tuple[int, int]:
        """The position in ``sizes``, and then the number of voters, that the folds favour."""
        found = in_threads(partial(self._on_fold, rows, sizes), folds, self.n_jobs)
        paths, scores = [path for path, _ in found], np.array([each for _, each in found])
        n_folds = min(int(self.cv), len(folds)) if isinstance(self.cv, Integral) else len(folds)
        best, error = sizing.choose(sizes, scores, n_folds)
        n_selected = [[np.count_nonzero(step.weights) for step in path] for path in paths]
        self.cv_results_ = {
            "n_features": np.array(sizes),
            "mean_test_score": scores.mean(axis=0),
            "std_test_score": scores.std(axis=0),
            "mean_n_selected": np.mean(n_selected, axis=0),
        }
        ks = [k for k in _VOTERS if k <= max(len(rows.labels) // 4, 1)][::-1]
        by_fold = zip(folds, paths, strict=True)
        by_k = np.mean([self._scores(rows, fold, path[best], ks) for fold, path in by_fold], axis=0)
        return best, ks[np.argmax(by_k >= by_k.max() - error / 2 - 1e-12)]


def _ranks(order: Array, kept: Array, n_kernels: int) -> Array:
    """1 for the kept, and one last rank for the kernels that never took part."""
    dropped = order[~np.isin(order, kept)]
    ranks = np.full(n_kernels, len(dropped) + 2)
    ranks[dropped], ranks[kept] = np.arange(len(dropped)) + 2, 1
    return ranks


def _among(groups: Any, rows: Array) -> Array | None:
    return None if groups is None else group_codes(groups)[rows]


def _usual_voters(rows: _Rows) -> int:
    """An odd number near half the square root of a class's size, and more if weights differ."""
    odd = 2 * int(np.sqrt(len(rows.labels) / len(rows.class_weight)) / 4) + 1
    widened = round(odd * rows.class_weight.max() / rows.class_weight.min())
    rarest = np.sum(rows.labels == rows.class_weight.argmax())
    # Among more voters than a rare class has members, it would only tie with a second rare one.
    most = rarest * (3 if len(rows.class_weight) == 2 else 1)
    return max(odd, 3, int(min(widened, most, len(rows.labels) // 4)))
