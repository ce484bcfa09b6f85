"""Which columns, channels or descriptors matter, and how well they predict held-out samples."""

import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.metrics import confusion_matrix
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from reproduce.apply import training
from reproduce.apply.costs import SELECTOR_THREADS, Job
from reproduce.apply.imbalance import are_unequal, choose_class_weight
from reproduce.apply.judging import Judge
from reproduce.apply.model import blocks, shares
from reproduce.apply.rivals import ADDITIVE, Rivals
from reproduce.apply.rows import arranged, groups_of, labels_of, subsample, testable, training_rows
from reproduce.apply.rows import folds as inner_folds
from reproduce.apply.training import MKL, Recipe, Trained
from reproduce.apply.tuning import tuning_rows
from reproduce.core.errors import InputError
from reproduce.core.folds import Split, stratified_folds
from reproduce.core.interrupts import in_threads
from reproduce.core.related import unit_name
from reproduce.core.search import can_train
from reproduce.core.stack import Array
from reproduce.lmmk import LMMKSelector, stability
from reproduce.readers import Samples

FORMAT_VERSION = 1
MAX_ROWS = 1500
MAJORITY = "majority class"
_FOLDS = 5
_MOST_TESTED = 10_000
_RESAMPLES, _FEWEST_RESAMPLES = 40, 10
_MOST_INSIDE = 10  # columns of a view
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
    params: dict[str, Any]
    path: list[dict[str, float]]
    confusion: list[list[int]]
    notes: list[str]
    format: int = FORMAT_VERSION
    method: str = "LMMK"
    max_kernels: int | None = None
    stability: dict[str, float] = field(default_factory=dict)
    n_resamples: int = 0
    class_weight: str | None = None
    folds: str = "shuffled"
    inside: dict[str, dict[str, float]] = field(default_factory=dict)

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

    def inside_rows(self) -> list[tuple[str, str, float]]:
        """A view, a column and its share, for each entry of ``inside``."""
        return [(view, *pair) for view, found in self.inside.items() for pair in found.items()]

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
    class_weight: str | None = "auto",
    max_minutes: float | None = None,
    folds: str = "auto",
) -> Selection:
    """Tune LMMK and fit its weights, and score that whole procedure by outer cross-validation.

    Scales, fillings and hyper-parameters are learnt again in each fold, from its training part.
    ``method`` is LMMK or LMMK+SVM, and ``max_kernels`` the most that it may keep.
    ``class_weight``, ``max_minutes`` and ``folds`` are as in :func:`fit_model`.
    """
    method = training.method_name(method, training.SELECTORS)
    y, names, notes = labels_of(samples), samples.schema.names, list(samples.notes)
    recipe = Recipe(method, max_kernels, choose_class_weight(class_weight, y, notes))
    max_rows = max(MAX_ROWS, 6 * len(set(y))) if max_rows is None else max_rows
    samples, order, description = arranged(samples, folds)
    rows = training_rows(samples, order, max_rows, recipe.balanced, notes)
    job = Job(samples, recipe, len(rows), selecting=True)
    job.check(max_memory, max_minutes, progress)
    whole = _outer_folds(samples, order, max_rows, description)
    outer = [(train, subsample(y, test, _MOST_TESTED // len(whole))) for train, test in whole]
    held, tested = (np.concatenate([test for _, test in each]) for each in (whole, outer))
    truth, judge = y[tested], Judge(y[held], y[tested], groups_of(samples, tested))
    if len(tested) < len(held):
        notes.append(
            f"Accuracy is measured on a subsample of {len(truth):,} samples, which keeps rare "
            "classes. Each class counts by its share of the file."
        )
    if samples.schema.kind == "images" and len(rows) == len(y):
        samples = _as_distances(samples, progress)

    if job.by_selector:
        recipe = replace(recipe, params={"n_jobs": 1})

    def task(split: Split | None) -> Any:
        if split is None:
            outcome: Any = _final_fit(samples, rows, recipe)
        else:
            outcome = _one_fold(samples, split, max_rows, recipe)
        bar.update()
        return outcome

    # The selector needs little memory, so its fits go side by side. Stacks go one at a time.
    n_threads = min(cpu_count(), SELECTOR_THREADS) if job.by_selector else 1
    bar = tqdm(desc="Selecting", total=len(outer) + 1, unit="fit", disable=not progress)
    with bar, training.noting_warnings(notes), threadpool_limits(1):
        (trained, resampled, inside), *outcomes = in_threads(task, [None, *outer], n_threads)

    predicted = {
        name: np.concatenate([labels[name] for labels, _ in outcomes]) for name in outcomes[0][0]
    }
    # The whole file's largest class: that of a training part tends to be rare in its fold.
    largest = Counter(sorted(y)).most_common(1)[0][0]
    predicted[MAJORITY] = np.full(len(truth), largest, dtype=object)
    scored = {name: judge.scores(labels) for name, labels in predicted.items()}
    notes += training.wild_values_note(trained.pipeline, samples.schema)
    notes += judge.notes(predicted[method], scored, recipe)
    notes += judge.cost_note(predicted, recipe.balanced)
    own, lmmk = scored.pop(method), trained.pipeline[-1]
    scored.pop(ADDITIVE, None)
    weights, classes = shares(names, lmmk.weights_), lmmk.classes_.tolist()
    kept = dict(zip(names, np.sum([each for _, each in outcomes], axis=0).tolist(), strict=True))
    often = dict(zip(names, resampled.frequencies.tolist(), strict=True)) if resampled else {}
    return Selection(
        n_samples=len(y),
        n_tested=len(truth),
        n_folds=len(outer),
        classes=classes,
        accuracy=own["accuracy"],
        balanced_accuracy=own["balanced_accuracy"],
        baselines=scored,
        weights={name: float(f"{weight:.6g}") for name, weight in weights.items()},
        folds_selected={name: kept[name] for name in weights},
        params=_params(lmmk),
        path=_path(trained),
        confusion=confusion_matrix(truth, predicted[method], labels=classes).tolist(),
        notes=notes,
        method=method,
        max_kernels=max_kernels,
        stability={name: often[name] for name in weights if often},
        n_resamples=len(resampled.weights) if resampled else 0,
        class_weight=recipe.class_weight,
        folds=description,
        inside=inside,
    )


def _params(lmmk: Any) -> dict[str, Any]:
    names = ("n_neighbors", "mu", "lam")
    return getattr(lmmk, "best_params_", None) or {name: getattr(lmmk, name) for name in names}


def _final_fit(
    samples: Samples, rows: Array, recipe: Recipe
) -> tuple[Trained, stability.Stability | None, dict[str, dict[str, float]]]:
    trained = training.train(samples, rows, recipe)
    lmmk = trained.pipeline[-1]
    resampled = _resampled(lmmk, trained.X, labels_of(samples)[rows], groups_of(samples, rows))
    return replace(trained, X=None), resampled, _inside_views(samples, rows, lmmk.weights_ > 0)


def _inside_views(samples: Samples, rows: Array, selected: Array) -> dict[str, dict[str, float]]:
    """For each selected view, its columns' largest shares of MKLClassifier's weight on it."""
    schema = samples.schema
    views = dict(compress(zip(schema.names, schema.views, strict=False), selected))
    if not any(len(view) > 1 for view in views.values()):
        return {}
    model = training.train(samples, rows, Recipe(MKL)).pipeline[-1]
    weights = pd.Series(model.column_weights_, schema.columns)
    ranked = {name: shares(view, weights[list(view)].to_numpy()) for name, view in views.items()}
    return {
        name: {column: float(f"{found[column]:.6g}") for column in islice(found, _MOST_INSIDE)}
        for name, found in ranked.items()
        if len(found) > 1
    }


def _as_distances(samples: Samples, progress: bool) -> Samples:
    """Match the images once for all folds. A pair's distance depends on no other image."""
    from reproduce.descriptors.extraction import compare

    distances = compare(samples.X, progress=progress, cache=True)
    return replace(samples, schema=replace(samples.schema, kind="distances"), X=distances)


def _resampled(lmmk: Any, X: Any, y: Array, groups: Array) -> stability.Stability | None:
    """LMMK on halves of the samples; None if the halves are too small or too few.

    On a stack λ has a floor: the one that predicts best may be so small that noise always stays.
    """
    try:
        if isinstance(lmmk, LMMKSelector):
            found = lmmk.stability(X, y, groups=groups, n_resamples=_RESAMPLES)
        else:
            tuned = _params(lmmk)["lam"] / lmmk.lam_max_ if lmmk.lam_max_ > 0 else 0.0
            shared = ("max_kernels", "n_neighbors", "mu", "n_rounds", "class_weight")
            found = stability.lmmk_stability(
                X,
                y,
                groups=groups,
                n_resamples=_RESAMPLES,
                max_samples=tuning_rows(y),
                lam_ratio=max(tuned, stability.LAM_RATIO),
                n_jobs=min(cpu_count(), _THREADS),
                **{name: getattr(lmmk, name) for name in shared},
            )
    except stability.CannotResampleError as error:
        warnings.warn(str(error), stacklevel=2)
        return None
    if len(found.weights) < _FEWEST_RESAMPLES:
        warnings.warn(
            f"There are too few {unit_name(groups)} to resample: with only "
            f"{len(found.weights)} different halves, noise could be selected in all.",
            stacklevel=2,
        )
        return None
    return found


def _outer_folds(samples: Samples, order: Array, max_rows: int, description: str) -> list[Split]:
    """Five, or fewer if each would still train on ``max_rows`` samples that are just as good."""
    y, groups = labels_of(samples)[order], None if samples.groups is None else samples.groups[order]
    n_folds = _FOLDS
    if groups is None and not are_unequal(y) and len(y) > max_rows >= MAX_ROWS:
        n_folds = min(ceil(len(y) / (len(y) - max_rows)), _FOLDS)
    splits = stratified_folds(y, n_folds, 0, groups)
    if not all(can_train(y[train]) for train, _ in splits):
        remedy = f" The folds are {description}; --folds shuffled takes the rows as independent."
        raise InputError(
            f"There are too few {unit_name(groups)} to hold any out: what is left must have two "
            f"classes, one of them with two samples.{'' if groups is None else remedy}"
        )
    return testable([(order[train], order[test]) for train, test in splits], samples.seen)


def _one_fold(
    samples: Samples, split: Split, max_rows: int, recipe: Recipe
) -> tuple[dict[str, Array], Array]:
    """Each method's predictions for the held-out rows, and 1 for each kernel that LMMK kept."""
    (train, test), labels = split, labels_of(samples)
    train = subsample(labels, train, max_rows, recipe.balanced)
    y, groups = labels[train], groups_of(samples, train)
    if recipe.reads_rows(samples.schema):  # one round: a steadier number would score no better
        recipe = replace(recipe, params={**recipe.params, "cv": inner_folds(y, groups)})
    trained = training.train(samples, train, recipe)
    rivals = Rivals(lmmk := trained.pipeline[-1], trained.X, y, groups, recipe)
    parts = [
        {recipe.method: lmmk.predict(block), **rivals.predict(block)}
        for block in blocks(trained.pipeline, samples.X, test, against=train)
    ]
    predicted = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return predicted, (lmmk.weights_ > 0).astype(int)


def _path(trained: Trained) -> list[dict[str, float]]:
    if not (tried := trained.cv_results):
        return []
    columns = tried["mean_n_selected"], tried["mean_test_score"]
    if isinstance(lmmk := trained.pipeline[-1], LMMKSelector):
        points = [(lmmk.lam_ratio, *point) for point in zip(*columns, strict=True)]
    else:
        points = np.column_stack([tried["lam_ratio"], *columns])[tried["on_path"]].tolist()
    return [
        {
            "lam_ratio": ratio,
            "n_selected": round(float(n_selected), 2),
            "accuracy": round(100 * float(score), 4),
        }
        for ratio, n_selected, score in points
    ]
