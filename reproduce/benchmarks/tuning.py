"""Tuning and scoring the baselines, within limits that depend on a problem's size alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reproduce.baselines import BASELINES
from reproduce.baselines.base import Baseline
from reproduce.baselines.search import search_grid
from reproduce.benchmarks.scoring import scores, selection
from reproduce.core.folds import Split, stratified_folds, stratified_split
from reproduce.core.stack import Array, Stack, substack
from reproduce.core.validation import check_choice
from reproduce.runs.records import Record

_ALIASES = {"UNIFORM": "SVM-ave"}
_FOLDS, _FEWER_FOLDS = 5, 3
_FEWER_REPEATS = 2  # the fewest that give an interval
_CLASS_COST = 20  # a class counts as at least this many samples, since classes are paired
_MIN_PER_CLASS = 6  # a tuning sample keeps this many of an average class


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


@dataclass(frozen=True)
class Tuned:
    """A baseline fitted to all training samples with the best ``params`` of its grid.

    ``note`` is a sentence on what cost took from the search, or empty.
    """

    model: Baseline
    params: dict[str, Any]
    note: str


def _limits(name: str) -> _Limits:
    check_choice("name", name, [*BASELINES, *_ALIASES])
    return _LIMITS.get(_ALIASES.get(name, name), _Limits(1500, 3000))


def tune(
    name: str, Ks: Stack, y: Array, seed: int | None = 0, folds: Sequence[Split] | None = None
) -> Tuned:
    """Cross-validate a baseline's grid on these training samples, and fit the best point.

    ``folds``, pairs of (train, validation) positions, replace the stratified ones. Of equally good
    points the first wins, which is the most regularised. If nothing can be held out, as when no
    class has two samples, the method keeps its defaults.
    """
    limits, cuts = _limits(name), []
    model = BASELINES[_ALIASES.get(name, name)]()
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    Ks, labels = model._check_fit(Ks, y)

    n_train, _, n_kernels = Ks.shape
    n_tuning = int(min(limits.tuning, np.sqrt(limits.entries / n_kernels)))
    n_tuning = min(n_train, max(n_tuning, _MIN_PER_CLASS * len(model.classes_)))
    kept = stratified_split(labels, n_tuning, seed)[0]
    labels = labels[kept]
    if folds is None:
        n_folds = _FOLDS if n_train <= limits.all_folds else _FEWER_FOLDS
        folds = stratified_folds(labels, n_folds, seed)
        cuts += [f"with {n_folds} folds rather than {_FOLDS}"] if n_folds < _FOLDS else []
    else:
        folds = [(_among(kept, train), _among(kept, held)) for train, held in folds]
    cuts += [f"on {n_tuning:,} of the training samples"] if n_tuning < n_train else []

    params: dict[str, Any] = {}
    folds = [(train, held) for train, held in folds if len(held) and len(set(labels[train])) > 1]
    if folds:
        sample = substack(Ks, kept, kept) if n_tuning < n_train else Ks
        params, _ = max(search_grid(model, sample, labels, folds), key=lambda point: point[1])
        del sample
    model.set_params(**params).fit(Ks, y)

    notes = [f"to limit cost, tuned {', '.join(cuts)}"] if cuts else []
    notes += [] if getattr(model, "converged_", True) else ["the solver stopped unconverged"]
    return Tuned(model, params, "; ".join(notes).capitalize() + "." if notes else "")


def _among(kept: Array, positions: Array) -> Array:
    """Where those of ``positions`` that were kept now lie."""
    return np.flatnonzero(np.isin(kept, positions))


def measure_baseline(
    name: str, Ks_train: Stack, y_train: Array, Ks_test: Stack, y_test: Array, seed: int
) -> Record:
    """Tune a baseline on the training part, and score it on the test part."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* stopped before it converged")  # the note says so
        tuned = tune(name, Ks_train, y_train, seed)
    return {
        "n_train": len(y_train),
        **scores(y_test, tuned.model.predict(Ks_test)),
        **selection(tuned.model),
        "params": tuned.params,
        **({"note": tuned.note} if tuned.note else {}),
    }


def baseline_repeats(name: str, n_train: int, n_classes: int, wanted: int) -> int:
    """How many of the ``wanted`` repetitions a baseline's cost allows at this size."""
    size = max(n_train, _CLASS_COST * n_classes)
    return wanted if size <= _limits(name).all_repeats else min(wanted, _FEWER_REPEATS)
