"""Three ways to weigh the kernels, crossed with five classifiers, on LMMK's five sets."""

import time

import numpy as np

from reproduce.benchmarks import Protocol, Task, book_method, evaluate, load_protocol
from reproduce.benchmarks.classifiers import CLASSIFIERS, OnKernel
from reproduce.benchmarks.image_rows import ONE_SPLIT
from reproduce.benchmarks.loading import shared_task
from reproduce.benchmarks.methods import AUTOMATIC, DLK_AUTO, LMMK_AUTO
from reproduce.benchmarks.table import TaskExperiment
from reproduce.benchmarks.task import cached_while_data_stays
from reproduce.core.stack import Array
from reproduce.runs.records import Record, Run

SETS = ("caltech101", "flowers17", "voc2007", "utkinect", "auslan")
LMMKS = "LMMK's weights"
#: Each setting's weights are those of this row of the set's table.
WEIGHTS = {"equal weights": None, LMMKS: "LMMK", "DLK's weights": "DLK"}
#: LMMK+auto also runs on this set under a limit on its kernels.
LIMITED, LIMIT = "utkinect", 20
FEW = f"max_kernels={LIMIT}"


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs with the same weights are adjacent, so that they share them."""
    runs = []
    for dataset in ("wine",) if scale == "smoke" else SETS:
        cells = [(method, weights) for weights in WEIGHTS for method in CLASSIFIERS]
        cells += [(name, "") for name in AUTOMATIC] + [(LMMK_AUTO, FEW)] * (dataset == LIMITED)
        count = 1 if scale == "smoke" else 10 if scale == "paper" or dataset == LIMITED else 3
        for seed in range(1 if dataset == ONE_SPLIT else repeats or count):
            runs += [Run("beyond_classifiers", dataset, *cell, scale, seed) for cell in cells]
    return runs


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
    if run.method in AUTOMATIC:
        model = book_method(run.method, task)
        return evaluate(model.set_params(max_kernels=LIMIT) if run.setting else model, task)
    weights, seconds = np.ones(len(task.kernel_names)), 0.0
    if row := WEIGHTS[run.setting]:
        weights, seconds = _weights(run.dataset, row, run.seed, run.scale)
    combined = task.combined(weights / weights.sum())
    record = evaluate(OnKernel(run.method, run.seed), combined, weights=False)
    return record | {"n_selected": np.count_nonzero(weights), "tuning_seconds": seconds}


EXPERIMENT = TaskExperiment(plan, protocol=protocol, measure=measure, model_row=DLK_AUTO)
