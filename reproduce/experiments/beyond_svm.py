"""LMMK+SVM on the time series of Table 4, and on UTKinect with whole subjects held out.

On the random halves, LMMK and SVM-ave are the runs of ``lmmk_mts``, and are not repeated here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from reproduce.benchmarks.scoring import scores, selection
from reproduce.benchmarks.tuning import tune
from reproduce.core.folds import Split
from reproduce.core.stack import Array
from reproduce.datasets import load
from reproduce.experiments.lmmk_mts import LENGTH, SETS, series_of, split_kernels
from reproduce.kernels import AlignmentKernels
from reproduce.lmmk import LMMKCV, LMMKSVM
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

METHOD, RIVALS = "LMMK+SVM", ("LMMK", "SVM-ave")
SUBJECTS = "subjects held out"

#: The most kernels that LMMK+SVM may keep.
LIMITS = {"utkinect": 20, "auslan": 16, "digits": 4}

_SMOKE_GROUPS = 6


def plan(scale: str, repeats: int | None) -> list[Run]:
    """The setting is empty for the random halves."""
    if scale == "smoke":
        counts, by_subject = {"digits": 1}, "digits"
    else:
        counts = {name: SETS[name][2] if scale == "book" else 10 for name in ("utkinect", "auslan")}
        by_subject = "utkinect"
    runs = []
    for dataset, count in counts.items():
        cells = [(METHOD, "")]
        cells += [(method, SUBJECTS) for method in (METHOD, *RIVALS) if dataset == by_subject]
        for seed in range(repeats or count):
            runs += [Run("beyond_svm", dataset, *cell, scale, seed) for cell in cells]
    return runs


def subject_split(subjects: Array, seed: int) -> Split:
    """The samples of a random half of the subjects, and those of the others."""
    names = np.random.default_rng(seed).permutation(np.unique(subjects))
    first = np.isin(subjects, names[: (len(names) + 1) // 2])
    return np.flatnonzero(first), np.flatnonzero(~first)


def _subject_kernels(dataset: str, seed: int) -> tuple[Array, Array, Array, Array, list[Split]]:
    """As ``split_kernels``, and then tuning folds that each hold out one training subject."""
    X, y = series_of(dataset)
    subjects = load(dataset).groups
    if subjects is None:  # the smoke set has none, so runs of consecutive samples stand in
        subjects = np.arange(len(y)) * _SMOKE_GROUPS // len(y)
    train, test = subject_split(subjects, seed)
    folds = list(GroupKFold(len(set(subjects[train]))).split(train, groups=subjects[train]))
    builder = AlignmentKernels(length=LENGTH[dataset])
    Ks_train = builder.fit_transform([X[index] for index in train])
    return Ks_train, y[train], builder.transform([X[index] for index in test]), y[test], folds


def prepare(run: Run) -> Callable[[], Record]:
    tuning: dict[str, Any] = {"random_state": run.seed}
    if run.setting == SUBJECTS:
        Ks_train, y_train, Ks_test, y_test, tuning["cv"] = _subject_kernels(run.dataset, run.seed)
    else:
        Ks_train, y_train, Ks_test, y_test = split_kernels(run.dataset, run.seed)

    def work() -> Record:
        model: Any
        if run.method == "SVM-ave":
            tuned = tune(run.method, Ks_train, y_train, run.seed, tuning["cv"])
            model, params = tuned.model, tuned.params
        else:
            limit = LIMITS[run.dataset]
            model = LMMKSVM(limit, **tuning) if run.method == METHOD else LMMKCV(**tuning)
            params = model.fit(Ks_train, y_train).best_params_
        predicted = model.predict(Ks_test)
        measured = scores(y_test, predicted) | selection(model)
        return {"n_train": len(y_train), **measured, "params": params}

    return work


EXPERIMENT = Experiment(plan, prepare)
