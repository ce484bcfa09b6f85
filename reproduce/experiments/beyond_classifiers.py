"""Weights crossed with classifiers on LMMK's five sets, and MKLClassifier there and on tables."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from reproduce.baselines.average import AverageKNN
from reproduce.benchmarks import Protocol, Task, book_method, evaluate, load_protocol
from reproduce.benchmarks.image_rows import ONE_SPLIT
from reproduce.benchmarks.loading import shared_task
from reproduce.benchmarks.methods import MKL
from reproduce.benchmarks.table import TaskExperiment
from reproduce.benchmarks.table_peers import PEERS, prepare_table
from reproduce.benchmarks.task import cached_while_data_stays
from reproduce.benchmarks.tuning import rank
from reproduce.core.estimator import StackClassifier
from reproduce.core.folds import stratified_folds
from reproduce.core.scoring import scorer
from reproduce.core.search import CS, Fold, best_svm, spread
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.svm import RIDGE, solve_svm
from reproduce.datasets import keel, libsvm, wide
from reproduce.datasets.synthetic import XOR
from reproduce.runs.records import Record, Run

SETS = ("caltech101", "flowers17", "voc2007", "utkinect", "auslan")
LMMKS = "LMMK's weights"
#: Each setting's weights are those of this row of the set's table.
WEIGHTS = {"equal weights": None, LMMKS: "LMMK", "DLK's weights": "DLK"}
#: MKLClassifier also runs on this set under a limit on its kernels.
LIMITED, LIMIT = "utkinect", 20
FEW = f"max_kernels={LIMIT}"
#: The setting of the runs that read a table's columns, and the groups of those tables.
COLUMNS = "columns"
TABLES = {"KEEL": keel.NAMES, "wide": wide.NAMES, "XOR": (XOR,)}
LARGE = (*libsvm.BINARY, *libsvm.MULTICLASS)

KNN, HUBLESS = "kNN", "kNN, hubs discounted"
MACHINES = {
    "SVM, one against one": "ovo",
    "SVM, one against the rest": "ovr",
    "Kernel ridge": RIDGE,
}
CLASSIFIERS = (KNN, HUBLESS, *MACHINES)
_HUB_NEIGHBORS = 10


class HublessKNN(AverageKNN):
    """kNN that discounts hubs: training samples that lie near very many others.

    From every squared distance to a training sample, it takes half of that sample's mean squared
    distance to its own ten nearest.
    """

    def _fit(self, Ks: Stack, labels: Array) -> None:
        super()._fit(Ks, labels)
        distances = self.norms_[:, None] + self.norms_ - 2 * combine(Ks, self.weights_)
        self.norms_ -= np.sort(distances, axis=1)[:, 1 : 1 + _HUB_NEIGHBORS].mean(axis=1) / 2


class OnKernel(StackClassifier):
    """One of ``CLASSIFIERS`` on a stack of one kernel, tuned on three folds."""

    def __init__(self, name: str, random_state: int = 0) -> None:
        self.name, self.random_state = name, random_state

    def fit(self, Ks: Any, y: Any) -> Self:
        """Choose k or C, then fit to all the samples."""
        Ks, labels = self._check_fit(Ks, y)
        splits = stratified_folds(labels, 3, self.random_state)
        if self.name not in MACHINES:
            knn = HublessKNN() if self.name == HUBLESS else AverageKNN()
            self.best_params_ = rank(knn, Ks, labels, splits).ranking[0]
            self.knn_ = knn.set_params(**self.best_params_).fit(Ks, labels)
            return self
        K, scheme = Ks[:, :, 0], MACHINES[self.name]
        self.unit_ = spread(K)
        K, equal = K / self.unit_, np.ones(len(self.classes_))
        folds = [Fold.of(K, labels, split) for split in splits]
        C = best_svm(folds, CS, equal, scorer(None, self.classes_), schemes=[scheme]).C
        self.best_params_, self.machine_ = {"C": C}, solve_svm(K, labels, C, scheme=scheme)
        return self

    def predict(self, Ks: Any) -> Array:
        """The labels of new samples."""
        if self.name not in MACHINES:
            return self.classes_[self.knn_.predict(self._check_predict(Ks))]
        K = self._check_predict(Ks)[:, self.machine_.support, 0] / self.unit_
        return self.classes_[self.machine_.scores(K).argmax(axis=1)]


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs with the same weights are adjacent, so that they share them."""
    runs = []
    for dataset in ("wine",) if scale == "smoke" else SETS:
        cells = [(method, weights) for weights in WEIGHTS for method in CLASSIFIERS]
        cells += [(MKL, "")] + [(MKL, FEW)] * (dataset == LIMITED)
        count = 1 if scale == "smoke" else 10 if scale == "paper" or dataset == LIMITED else 3
        for seed in range(1 if dataset == ONE_SPLIT else repeats or count):
            runs += [Run("beyond_classifiers", dataset, *cell, scale, seed) for cell in cells]
    return runs + _on_columns(scale, repeats)


def _on_columns(scale: str, repeats: int | None) -> list[Run]:
    cells = [("wine", method, 0) for method in (MKL, *PEERS)]
    if scale != "smoke":
        seeds = range(repeats or (10 if scale == "paper" else 3))
        sets = [name for group in TABLES.values() for name in group]
        cells = [
            (name, method, seed) for seed in seeds for name in sets for method in (MKL, *PEERS)
        ]
        cells += [(name, MKL, seed) for seed in range(repeats or 1) for name in LARGE]
    return [Run("beyond_classifiers", name, how, COLUMNS, scale, seed) for name, how, seed in cells]


def protocol(run: Run) -> Protocol:
    return load_protocol(run.dataset, run.scale)


@cached_while_data_stays
def _weights(dataset: str, row: str, seed: int, scale: str) -> tuple[Array, float]:
    """A row's weights, and about the seconds that they take on an empty cache."""
    task, began = shared_task(load_protocol(dataset, scale), seed, scale), time.process_time()
    model = book_method(row, task).fit(task.Ks_train, task.y_train)
    searched = getattr(model, "tuning_seconds_", None) or 0
    return model.weights_, round(max(time.process_time() - began, searched), 2)


def measure(run: Run, task: Task) -> Record:
    if run.method == MKL:
        model = book_method(run.method, task)
        return evaluate(model.set_params(max_kernels=LIMIT) if run.setting else model, task)
    weights, seconds = np.ones(len(task.kernel_names)), 0.0
    if row := WEIGHTS[run.setting]:
        weights, seconds = _weights(run.dataset, row, run.seed, run.scale)
    combined = task.combined(weights / weights.sum())
    record = evaluate(OnKernel(run.method, run.seed), combined, weights=False)
    return record | {"n_selected": np.count_nonzero(weights), "tuning_seconds": seconds}


class _WithTables(TaskExperiment):
    """The runs on columns need no kernels, and so have no task."""

    def cells(self, runs: Sequence[Run]) -> list[Run]:
        return [run for run in super().cells(runs) if not run.setting]

    def _prepare(self, run: Run) -> Callable[[], Record]:
        if run.setting != COLUMNS:
            return super()._prepare(run)
        large = load_protocol(run.dataset, "paper") if run.dataset in LARGE else None
        return prepare_table(run, large)


EXPERIMENT = _WithTables(plan, protocol=protocol, measure=measure, model_row=MKL)
