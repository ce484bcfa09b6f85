"""Which columns, channels or descriptors matter, and how well they predict held-out samples."""

import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn.metrics import confusion_matrix
from tqdm import tqdm

from reproduce.apply import training
from reproduce.apply.builders import new_builder
from reproduce.apply.model import (
    labels_of,
    note_clipping,
    note_tuning,
    shares,
    stacks,
    training_rows,
)
from reproduce.benchmarks.scoring import scores
from reproduce.core.errors import InputError
from reproduce.core.folds import Split
from reproduce.core.stack import Array
from reproduce.lmmk import stability
from reproduce.lmmk.tuning import can_train
from reproduce.readers import Samples

FORMAT_VERSION = 1
MAX_ROWS = 1500
MAJORITY = "majority class"
_FOLDS = 5
_MOST_TESTED = 2000  # in a fold
_RESAMPLES, _FEWEST_RESAMPLES = 40, 10
_THREADS = 4  # the memory check allows for this many copies of a resample


@dataclass(frozen=True)
class Selection:
    """What ``reproduce select --json`` prints; the manual describes each field."""

    n_samples: int
    n_tested: int
    n_folds: int
    classes: list[str]
    accuracy: float
    balanced_accuracy: float
    baselines: dict[str, dict[str, float]]
    weights: dict[str, float]
    folds_selected: dict[str, int]
    params: dict[str, float]
    path: list[dict[str, float]]
    confusion: list[list[int]]
    notes: list[str]
    format: int = FORMAT_VERSION
    method: str = "LMMK"
    max_kernels: int | None = None
    stability: dict[str, float] = field(default_factory=dict)
    n_resamples: int = 0

    def stable(self) -> list[str]:
        """The kernels that most resamples selected, with or without a weight in the final fit."""
        return [name for name, share in self.stability.items() if share >= stability.THRESHOLD]

    def shown(self) -> list[str]:
        """The kernels that a report lists: those with a weight, and then other stable ones."""
        stable = set(self.stable())
        return [name for name, weight in self.weights.items() if weight or name in stable]

    def stability_summary(self) -> str:
        """A sentence on how many kernels are stable."""
        if not self.n_resamples:
            return "There was too little to resample."
        return (
            f"{len(self.stable())} of {len(self.weights)} are stable: selected in at least "
            f"{stability.THRESHOLD:.0%} of {self.n_resamples} resamples."
        )

    def scores(self) -> dict[str, dict[str, float]]:
        """``accuracy`` and ``balanced_accuracy`` of the method and of each baseline."""
        own = {"accuracy": self.accuracy, "balanced_accuracy": self.balanced_accuracy}
        return {self.method: own, **self.baselines}


def select(
    samples: Samples,
    *,
    method: str = "LMMK",
    max_kernels: int | None = None,
    max_rows: int | None = None,
    max_memory: float | None = None,
    progress: bool = False,
) -> Selection:
    """Tune LMMK and fit its weights, and score that whole procedure by outer cross-validation.

    Scales, fillings and hyper-parameters are learnt again in each fold, from its training part.
    ``method`` is LMMK or LMMK+SVM, and ``max_kernels`` the most kernels that it may keep.
    """
    method = training.method_name(method, training.SELECTORS)
    training.check_max_kernels(max_kernels, method)
    y, names, notes = labels_of(samples), samples.schema.names, list(samples.notes)
    max_rows = max(MAX_ROWS, 6 * len(set(y))) if max_rows is None else max_rows
    rows = training_rows(samples, max_rows, notes)
    training.check_job(samples, len(rows), max_memory, method, max_kernels=max_kernels)
    note_tuning(y[rows], notes)
    splits = [
        (training.subsample(y, train, max_rows), training.subsample(y, test, _MOST_TESTED))
        for train, test in _outer_folds(samples)
    ]
    truth = np.concatenate([y[test] for _, test in splits])
    if any(len(test) == _MOST_TESTED for _, test in splits) and len(truth) < len(y):
        notes.append(f"Accuracy is measured on a stratified subsample of {len(truth):,} samples.")
    if samples.schema.kind == "images" and len(rows) == len(y):
        samples = _as_distances(samples, progress)

    bar = tqdm(desc="Selecting", total=len(splits) + 1, unit="fit", disable=not progress)
    with bar, training.noting_warnings(notes):
        outcomes = []
        for split in splits:
            outcomes.append(_one_fold(samples, split, method, max_kernels))
            bar.update()
        builder = new_builder(samples.schema.kind)
        Ks = np.asarray(builder.fit(samples.X, rows))
        note_clipping(builder, samples, notes)
        groups = None if samples.groups is None else samples.groups[rows]
        lmmk, tried = training.train_lmmk(Ks, y[rows], groups, False, method, max_kernels)
        params = getattr(lmmk, "best_params_", None) or {
            name: getattr(lmmk, name) for name in ("n_neighbors", "mu", "lam")
        }
        resampled = _resampled(lmmk, params["lam"], Ks, y[rows], groups)
        bar.update()

    predicted = {
        name: np.concatenate([labels[name] for labels, _ in outcomes]) for name in outcomes[0][0]
    }
    scored = {
        name: {k: float(v) for k, v in scores(truth, labels).items() if k.endswith("accuracy")}
        for name, labels in predicted.items()
    }
    own = scored.pop(method)
    if own["balanced_accuracy"] < scored[MAJORITY]["balanced_accuracy"] + 100 / len(truth) ** 0.5:
        notes.append(f"{method} does little better than guessing here, so its weights mean little.")
    weights, classes = shares(names, lmmk.weights_), lmmk.classes_.tolist()
    kept = dict(zip(names, np.sum([each for _, each in outcomes], axis=0).tolist(), strict=True))
    often = dict(zip(names, resampled.frequencies.tolist(), strict=True)) if resampled else {}
    return Selection(
        n_samples=len(y),
        n_tested=len(truth),
        n_folds=len(splits),
        classes=classes,
        accuracy=own["accuracy"],
        balanced_accuracy=own["balanced_accuracy"],
        baselines=scored,
        weights={name: float(f"{weight:.6g}") for name, weight in weights.items()},
        folds_selected={name: kept[name] for name in weights},
        params=params,
        path=_path(tried),
        confusion=confusion_matrix(truth, predicted[method], labels=classes).tolist(),
        notes=notes,
        method=method,
        max_kernels=max_kernels,
        stability={name: often[name] for name in weights if often},
        n_resamples=len(resampled.weights) if resampled else 0,
    )


def _as_distances(samples: Samples, progress: bool) -> Samples:
    """Match the images once for all folds. A pair's distance depends on no other image."""
    from reproduce.descriptors.extraction import compare

    distances = compare(samples.X, progress=progress, cache=True)
    return replace(samples, schema=replace(samples.schema, kind="distances"), X=distances)


def _resampled(
    lmmk: Any, lam: float, Ks: Array, y: Array, groups: Array | None
) -> stability.Stability | None:
    """LMMK on halves of the samples; None if the halves are too small or too few.

    λ has a floor, since the one that predicts best may be so small that noise is always selected.
    """
    tuned = lam / lmmk.lam_max_ if lmmk.lam_max_ > 0 else 0.0
    try:
        found = stability.lmmk_stability(
            Ks,
            y,
            groups=groups,
            n_resamples=_RESAMPLES,
            max_samples=training.tuning_rows(y),
            lam_ratio=max(tuned, stability.LAM_RATIO),
            max_kernels=lmmk.max_kernels,
            n_neighbors=lmmk.n_neighbors,
            mu=lmmk.mu,
            n_rounds=lmmk.n_rounds,
            n_jobs=min(cpu_count(), _THREADS),
        )
    except stability.CannotResampleError as error:
        warnings.warn(str(error), stacklevel=2)
        return None
    if len(found.weights) < _FEWEST_RESAMPLES:
        warnings.warn(
            f"There are too few {'samples' if groups is None else 'groups'} to resample: with only "
            f"{len(found.weights)} different halves, noise could be selected in all.",
            stacklevel=2,
        )
        return None
    return found


def _outer_folds(samples: Samples) -> list[Split]:
    assert samples.y is not None
    y, groups = samples.y, samples.groups
    if groups is not None and len(set(groups)) < 2:
        raise InputError("--groups names only one group, so none can be held out.")
    splits = training.folds(y, groups, _FOLDS)
    if not all(can_train(y[train]) for train, _ in splits):
        raise InputError(
            f"There are too few {'samples' if groups is None else 'groups'} to hold any out: what "
            "is left must have two classes, one of them with two samples."
        )
    return splits


def _one_fold(
    samples: Samples, split: Split, method: str, max_kernels: int | None
) -> tuple[dict[str, Array], Array]:
    """Each method's predictions for the held-out rows, and 1 for each kernel that LMMK kept."""
    assert samples.y is not None
    train, test = split
    y, groups = samples.y[train], None if samples.groups is None else samples.groups[train]
    builder = new_builder(samples.schema.kind)
    Ks = np.asarray(builder.fit(samples.X, train))
    lmmk, _ = training.train_lmmk(Ks, y, groups, False, method, max_kernels)
    mean = Ks.mean(axis=2)
    rivals = {m: training.train_baseline(m, mean, y, groups) for m in ("kNN-ave", "SVM-ave")}
    parts: dict[str, list[Any]] = {name: [] for name in (method, *rivals)}
    for block in map(np.asarray, stacks(builder, samples.X, test, lmmk)):
        parts[method].append(lmmk.predict(block))
        mean = block.mean(axis=2)
        for name, rival in rivals.items():
            parts[name].append(rival.predict(mean))
    parts[MAJORITY] = [np.full(len(test), Counter(sorted(y)).most_common(1)[0][0], dtype=object)]
    labels = {name: np.concatenate(blocks) for name, blocks in parts.items()}
    return labels, (lmmk.weights_ > 0).astype(int)


def _path(tried: dict[str, Array] | None) -> list[dict[str, float]]:
    if tried is None:
        return []
    return [
        {
            "lam_ratio": float(tried["lam_ratio"][index]),
            "n_selected": round(float(tried["mean_n_selected"][index]), 2),
            "accuracy": round(100 * float(tried["mean_test_score"][index]), 4),
        }
        for index in np.flatnonzero(tried["on_path"])
    ]
