"""The classifier for tables, views and kernel stacks."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from reproduce.classifier.blending import Link
from reproduce.classifier.distances import (
    Distances,
    NewStackDistances,
    StackDistances,
    TableDistances,
)
from reproduce.classifier.learning import candidates
from reproduce.classifier.ridge import Metric, matern
from reproduce.classifier.training import train
from reproduce.core.estimator import StackClassifier, class_weights, training_labels
from reproduce.core.folds import stratified_sample
from reproduce.core.search import can_train, usable_folds
from reproduce.core.stack import Array, substack
from reproduce.core.validation import check_choice, check_number
from reproduce.kernels.columns import grouped
from reproduce.kernels.tables import as_table, part, uninformative
from reproduce.lmmk import LMMK, LMMKSelector
from reproduce.lmmk.subjects import subject_column, table_groups

_BLOCK, _FEWEST_ROWS = 2**21, 128  # kernel values, and new rows, at a time
_SELECTING_ROWS = 600  # of a stack


class MKLClassifier(StackClassifier):
    """Kernel ridge regression on a learnt distance, with calibrated probabilities.

    The squared distance is Σ β_m D_m, where D_m is that in column m of a table, or under kernel m
    of a stack. There are three candidates for β: equal weights, weights that are learnt gently, and
    weights that neighbours select and that are learnt until few are left. Held-out folds decide how
    much each one counts, and turn their scores into probabilities. Nothing needs tuning.

    Parameters
    ----------
    kernels : {"columns", "precomputed"}
        Whether X is a table, as :class:`LMMKSelector` takes it, or a kernel stack of shape
        (n_samples, n_train, n_kernels).
    feature_groups : list or dict of lists of column positions or names, optional
        The views of a table. Each starts with the weight of one single column, has one entry in
        ``weights_``, and counts as one for ``max_kernels``.
    max_kernels : int, optional
        The most columns, views or kernels to use. LMMK selects them first, again in each fold.
    class_weight : "balanced" or dict, optional
        :meth:`predict` multiplies the probabilities by these. They change no probability.
    cv : int, splitter, or list of (train, validation) positions
        As in :class:`LMMKSelector`, which also says how a table's related rows stay together. Folds
        are used until 800 samples have been held out.
    batch_size : int
        The most rows in a step of learning the weights. Fewer are quicker, and noisier.
    random_state : int, optional
        Seed of the folds and the batches.
    keep : list of column names or positions, or "all"
        As in :class:`LMMKSelector`.

    Attributes
    ----------
    weights_, kernel_names_ : ndarray
        The share of the mean squared distance, and a name, for each column, view or kernel.
    column_weights_ : ndarray
        The same for each column, also inside a view.
    held_out_score_, held_out_ : float and ndarray
        The accuracy on the training samples at these positions, with the classes weighted, of a
        model that was fitted without them. It is NaN if none could be held out.
    clipped_, left_out_ : ndarray
        For a table, as in :class:`LMMKSelector`.

    Examples
    --------
    >>> import numpy as np
    >>> from reproduce import MKLClassifier
    >>> X = np.random.default_rng(0).normal(size=(3000, 20))
    >>> y = X[:, 4] * X[:, 9] > 0  # neither column says anything alone
    >>> model = MKLClassifier().fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.9, sorted(model.kernel_names_[model.weights_ > 0.1])
    (True, ['x4', 'x9'])
    """

    def __init__(
        self,
        kernels: str = "columns",
        *,
        feature_groups: Any = None,
        max_kernels: int | None = None,
        class_weight: Any = None,
        cv: Any = 4,
        batch_size: int = 500,
        random_state: Any = 0,
        keep: Any = (),
    ) -> None:
        self.kernels = kernels
        self.feature_groups = feature_groups
        self.max_kernels = max_kernels
        self.class_weight = class_weight
        self.cv = cv
        self.batch_size = batch_size
        self.random_state = random_state
        self.keep = keep

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        accepted = tags.input_tags
        accepted.pairwise = self.kernels == "precomputed"
        accepted.allow_nan = accepted.sparse = accepted.string = not accepted.pairwise
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit. ``groups`` names each sample's subject or the like, which stays in one fold."""
        self.__dict__.pop("weights_", None)  # a failed refit must not leave a half-new model
        check_choice("kernels", self.kernels, ("columns", "precomputed"))
        if self.max_kernels is not None:
            check_number("max_kernels", self.max_kernels, 1, integer=True)
        check_number("batch_size", self.batch_size, 10, integer=True)
        seed = int(check_random_state(self.random_state).randint(2**31))
        read: Callable[..., Any] = self._table if self.kernels == "columns" else self._stack
        X, labels, groups, distances, view_of = read(X, y, groups)
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels)
        source, means = distances.source, distances.means
        varies = means[: len(view_of)] > 0
        start = np.zeros(len(means))
        start[: len(view_of)] = varies / np.bincount(view_of, varies).clip(min=1)[view_of]
        if isinstance(distances, StackDistances):  # a table's columns have their units already
            start /= np.where(varies, means, 1)
        limited = self.max_kernels is not None and self.max_kernels < len(self.kernel_names_)

        def learn(rows: Array) -> list[Metric]:
            allowed = self._selected(X, labels, rows, seed)[view_of[source]] if limited else 1
            among = distances if len(rows) == len(labels) else distances.among(rows)
            return candidates(among, labels[rows], start * allowed, view_of, self.batch_size, seed)

        folds = usable_folds(self.cv, labels, groups, seed)
        fit = train(distances, labels, learn, folds, seed, anew=limited)
        self._coef, self._link = fit.coef, tuple(fit.link)
        self._distances: TableDistances | NewStackDistances
        if isinstance(distances, StackDistances):
            self._distances, self._metrics = NewStackDistances(distances, fit.metrics), fit.metrics
        else:
            used = fit.metrics.any(axis=0)
            self._columns = np.union1d(source[used], source[used.argmax()])  # at least one
            self._distances = distances.only(self._columns)
            self._metrics = fit.metrics[:, np.isin(source, self._columns)]
            self.encoder_ = self._distances.encoder
        self.held_out_, self.held_out_score_, truth = fit.held, np.nan, labels[fit.held]
        if len(truth):
            right = self._winners(fit.held_logits) == truth
            self.held_out_score_ = float(np.average(right, weights=self.class_weight_[truth]))
        self.column_weights_ = np.bincount(source, fit.shares @ _parts(distances, fit.metrics))
        self.weights_ = np.bincount(view_of, self.column_weights_)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, which holds for the class shares of the training samples."""
        return softmax(self._logits(X), axis=1)

    def predict(self, X: Any) -> Array:
        """The most probable class, once the classes are weighted."""
        winners = self._winners(self._logits(X))
        return self.classes_[winners]

    def _winners(self, logits: Array) -> Array:
        return (logits + np.log(self.class_weight_)).argmax(axis=1)

    def _logits(self, X: Any) -> Array:
        check_is_fitted(self)
        table = isinstance(self._distances, TableDistances)
        X = as_table(self, X, reset=False) if table else self._check_predict(X)
        logits, link = np.zeros((X.shape[0], len(self.classes_))), Link(*self._link)
        step = max(_BLOCK // max(self._coef.shape[1], X.shape[1]), _FEWEST_ROWS)
        for start in range(0, len(logits), step):
            rows = slice(start, start + step)
            new = part(X, rows, self._columns) if table else X[rows]
            found = self._distances.to_new(new, self._metrics)
            for squared, coef in zip(found, self._coef, strict=True):
                logits[rows] += matern(squared.astype(coef.dtype, copy=False))[0] @ coef
            logits[rows] = link.logits(logits[rows])
        return logits

    def _table(self, X: Any, y: Any, groups: Any) -> tuple[Any, Array, Any, Distances, Array]:
        if getattr(X, "ndim", 2) == 3:
            raise ValueError("X has three axes. For a kernel stack, set kernels='precomputed'.")
        X = as_table(self, X, reset=True)
        self.classes_, labels = training_labels(self, y)
        naming, subjects = subject_column(X, labels, self.keep)
        self.left_out_ = np.union1d(uninformative(X, self.keep), naming).astype(int)
        if groups is None and isinstance(self.cv, Integral):
            groups = table_groups(X, labels, self.left_out_, subjects, int(self.cv))
        check_consistent_length(labels, groups)
        distances = TableDistances(X, self.left_out_)
        self.clipped_ = distances.encoder.clipped_
        self.kernel_names_, view_of = grouped(distances.encoder.names_, self.feature_groups)
        return X, labels, groups, distances, view_of

    def _stack(self, X: Any, y: Any, groups: Any) -> tuple[Any, Array, Any, Distances, Array]:
        if self.feature_groups is not None:
            raise ValueError("feature_groups names columns of a table, and a stack has none.")
        Ks, labels = self._check_fit(X, y)
        self.kernel_names_ = np.array([f"kernel{m}" for m in range(self.n_kernels_)], dtype=object)
        return Ks, labels, groups, StackDistances(Ks), np.arange(self.n_kernels_)

    def _selected(self, X: Any, labels: Array, rows: Array, seed: int) -> Array:
        """Which columns, views or kernels may be used, as LMMK finds from these rows."""
        if not can_train(labels[rows]):
            raise ValueError("Every class has one member, so LMMK cannot select for max_kernels.")
        class_weight = dict(enumerate(self.class_weight_)) if self.class_weight else None
        selector: Any
        if self.kernels == "columns":
            selector = LMMKSelector(self.max_kernels, feature_groups=self.feature_groups)
            selector.set_params(class_weight=class_weight, random_state=seed, keep=self.keep)
            return selector.fit(part(X, rows), labels[rows]).weights_ > 0
        if len(rows) > (size := max(_SELECTING_ROWS, 3 * len(self.classes_))):
            rows = rows[stratified_sample(labels[rows], size, seed)]
        selector = LMMK(max_kernels=self.max_kernels, lam=0, n_rounds=1, class_weight=class_weight)
        return selector.fit(substack(X, rows, rows), labels[rows]).weights_ > 0


def _parts(distances: Distances, metrics: Array) -> Array:
    """Each kernel's share of the mean squared distance, for each row of weights."""
    parts = metrics * distances.means
    return parts / np.where(parts.any(axis=1), parts.sum(axis=1), 1)[:, None]
