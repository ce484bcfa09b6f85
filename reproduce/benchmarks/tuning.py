"""Choosing hyper-parameters by cross-validation on training samples alone.

:func:`rank` is the one search. What it may see is limited by a problem's size alone, never by the
clock: here for most sets, and in ``image_tuning`` for the image sets.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from reproduce.baselines import BASELINES
from reproduce.baselines.base import Baseline
from reproduce.baselines.search import search_grid
from reproduce.core.estimator import StackClassifier
from reproduce.core.folds import Split, balanced_sample, stratified_folds, stratified_split
from reproduce.core.search import usable_folds
from reproduce.core.stack import Array, Stack, substack
from reproduce.core.validation import check_choice
from reproduce.lmmk import LMMKCV

UNIFORM = "UNIFORM"
_ALIASES = {UNIFORM: "SVM-ave"}
_FOLDS, _FEWER_FOLDS = 5, 3
_FEWER_REPEATS = 2  # the fewest that give an interval
_CLASS_COST = 20  # a class counts as at least this many samples, since classes are paired
_MIN_PER_CLASS = 6  # a tuning sample keeps this many of an average class
_MAX_CLASSES = 150  # of more, a search sees a random choice


@dataclass(frozen=True)
class _Limits:
    """The training sizes above which a method gets fewer folds, a sample, fewer repetitions.

    ``entries`` bounds the size of the tuning sample's stack, for problems with many kernels.
    """

    all_folds: int
    tuning: int
    all_repeats: float = np.inf
    entries: float = 2**27


_LIMITS = {
    "kNN-ave": _Limits(5000, 5000, entries=np.inf),
    "SVM-ave": _Limits(2000, 5000, entries=np.inf),
    **dict.fromkeys(("RMKL", "KNMF-MKL", "DMKL"), _Limits(1500, 3000)),
    "DLK": _Limits(1500, 1500, 4000),
    "MKL-DR": _Limits(500, 1500, 2000),
    "MKL-TR": _Limits(500, 800, 2000),
    **dict.fromkeys(("SimpleMKL", "Lasso-MKL", "Can-MKL", "GS-MKL"), _Limits(500, 1000, 2000)),
    **dict.fromkeys(("SPG-GMKL", "LMKL", "Lp-MKL", "OBSCURE", "UFO-MKL"), _Limits(500, 1500, 4000)),
}
_OTHER_LIMITS = _Limits(1500, 3000)


@dataclass(frozen=True)
class Search:
    """The settings that a search tried, best first, and a sentence on how it economised.

    ``score`` is the best setting's cross-validated score. ``seconds`` is the search's CPU time, if
    runs share it and so do not all pay for it.
    """

    ranking: list[dict[str, Any]]
    note: str = ""
    seconds: float | None = None
    score: float | None = None


@dataclass(frozen=True)
class Tuned:
    """A baseline fitted to all training samples with the best ``params`` of its grid.

    ``note`` is a sentence on what cost took from the search, or empty. ``score`` is the
    cross-validated score of ``params``, if there was anything to hold out.
    """

    model: Baseline
    params: dict[str, Any]
    note: str
    score: float | None = None


def _limits(name: str | Baseline) -> _Limits:
    if isinstance(name, Baseline):  # those of its nearest class that the tables have
        limits = {BASELINES[known]: each for known, each in _LIMITS.items()}
        return next(filter(None, map(limits.get, type(name).__mro__)), _OTHER_LIMITS)
    check_choice("name", name, [*BASELINES, *_ALIASES])
    return _LIMITS.get(_ALIASES.get(name, name), _OTHER_LIMITS)


def new_baseline(name: str, seed: int | None) -> Baseline:
    """A baseline with its defaults, seeded if it draws random numbers."""
    _limits(name)
    model = BASELINES[_ALIASES.get(name, name)]()
    return model.set_params(random_state=seed) if "random_state" in model.get_params() else model


def rank(model: Any, Ks: Stack, labels: Array, folds: list[Split]) -> Search:
    """The points of a baseline's or an ``LMMKCV``'s grid, by their score on the folds.

    Of equally good points the first is the most regularised, or for LMMK the sparsest.
    """
    if not isinstance(model, LMMKCV):
        tried = sorted(search_grid(model, Ks, labels, folds), key=lambda point: -point[1])
        return Search([params for params, _ in tried], score=tried[0][1])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        table = clone(model).set_params(cv=folds).fit(Ks, labels).cv_results_
    order = np.lexsort((table["mean_n_selected"], -table["mean_test_score"].round(12)))
    names = ("n_neighbors", "mu", "lam_ratio")
    ranking = [{name: table[name][index].item() for name in names} for index in order]
    return Search(ranking, score=float(table["mean_test_score"][order[0]]))


def _search_within(
    limits: _Limits,
    model: Baseline,
    Ks: Stack,
    y: Array,
    seed: int | None,
    folds: Sequence[Split] | None,
) -> Search:
    """If nothing can be held out, as when no class has two samples, the defaults stand."""
    Ks, labels = model._check_fit(Ks, y)
    cuts = []
    n_train, _, n_kernels = Ks.shape
    classes = np.random.default_rng(seed).permutation(len(model.classes_))[:_MAX_CLASSES]
    members = np.flatnonzero(np.isin(labels, classes))
    n_tuning = int(min(limits.tuning, np.sqrt(limits.entries / n_kernels)))
    n_tuning = min(len(members), max(n_tuning, _MIN_PER_CLASS * len(classes)))
    if model.class_weight:  # a rare class must not dwindle
        kept = members[balanced_sample(labels[members], n_tuning, seed)]
    else:
        kept = members[stratified_split(labels[members], n_tuning, seed)[0]]
    labels = labels[kept]
    if folds is None:
        n_folds = _FOLDS if n_train <= limits.all_folds else _FEWER_FOLDS
        folds = stratified_folds(labels, n_folds, seed)
        cuts += [f"with {n_folds} folds rather than {_FOLDS}"] if n_folds < _FOLDS else []
    else:
        folds = [(_among(kept, train), _among(kept, held)) for train, held in folds]
    cuts += [f"on {n_tuning:,} of the training samples"] if n_tuning < n_train else []
    cuts += [f"from {len(classes)} of the classes"] if len(members) < n_train else []

    note = f"To limit cost, tuned {', '.join(cuts)}." if cuts else ""
    folds = usable_folds(folds, labels)
    if not folds:
        return Search([{}], note)
    sample = substack(Ks, kept, kept) if n_tuning < n_train else Ks
    return replace(rank(model, sample, labels, folds), note=note)


def _among(kept: Array, positions: Array) -> Array:
    """Where those of ``positions`` that were kept now lie."""
    return np.flatnonzero(np.isin(kept, positions))


def best_params(name: str, Ks: Stack, y: Array, seed: int) -> dict[str, Any]:
    """The point of a baseline's grid that :func:`tune` would fit."""
    return _search_within(_limits(name), new_baseline(name, seed), Ks, y, seed, None).ranking[0]


def tune(
    name: str | Baseline,
    Ks: Stack,
    y: Array,
    seed: int | None = 0,
    folds: Sequence[Split] | None = None,
    class_weight: str | None = None,
    max_tuning: int | None = None,
    search: Search | None = None,
    fixed: Mapping[str, Any] | None = None,
) -> Tuned:
    """Cross-validate a baseline's grid on these training samples, and fit the best point.

    The baseline is given by its name in the tables, or as an object, which is cloned. ``folds``,
    pairs of (train, validation) positions, replace the stratified ones. ``max_tuning`` lowers the
    most samples that the search sees. A finished ``search`` replaces it altogether. Parameters
    in ``fixed`` keep those values, and the others are still tuned.
    """
    model = new_baseline(name, seed) if isinstance(name, str) else clone(name)
    if class_weight is not None:
        model.set_params(class_weight=class_weight)
    fixed = fixed or {}
    searched = clone(model.set_params(**fixed))
    held = {key: (value,) for key, value in fixed.items() if key in model.grid}
    vars(searched)["grid"] = model.grid | held
    searched._check_parameters()
    limits = _limits(name)
    limits = replace(limits, tuning=min(limits.tuning, max_tuning or limits.tuning))
    search = search or _search_within(limits, searched, Ks, y, seed, folds)
    model.set_params(**search.ranking[0]).fit(Ks, y)
    remark = "" if getattr(model, "converged_", True) else "The solver stopped unconverged."
    return Tuned(model, search.ranking[0], f"{search.note} {remark}".strip(), search.score)


class TunedBaseline(StackClassifier):
    """A baseline, or its name in the tables, that calls :func:`tune` when it is fitted.

    ``search``, if given, is called for the search, in place of one on the samples of ``fit``.
    """

    def __init__(
        self,
        name: str | Baseline,
        random_state: int | None = 0,
        cv: Sequence[Split] | None = None,
        search: Callable[[], Search] | None = None,
    ) -> None:
        self.name, self.random_state, self.cv, self.search = name, random_state, cv, search

    def fit(self, Ks: Any, y: Any) -> Self:
        """Tune, then fit ``best_estimator_`` to all the samples."""
        found = self.search() if self.search else None
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* stopped before it converged")  # the note says so
            tuned = tune(self.name, Ks, y, self.random_state, self.cv, search=found)
        self.best_estimator_, self.best_params_ = tuned.model, tuned.params
        self.classes_, self.weights_ = tuned.model.classes_, tuned.model.weights_
        self.tuning_note_, self.tuning_seconds_ = tuned.note or None, found and found.seconds
        return self

    def predict(self, Ks: Any) -> Array:
        """The labels of new samples."""
        return self.best_estimator_.predict(Ks)


def baseline_repeats(name: str, n_train: int, n_classes: int, wanted: int) -> int:
    """How many of the ``wanted`` repetitions a baseline's cost allows at this size."""
    size = max(n_train, _CLASS_COST * n_classes)
    return wanted if size <= _limits(name).all_repeats else min(wanted, _FEWER_REPEATS)
