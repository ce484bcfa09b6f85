"""What the λ path costs, and how well a few kernels predict for each way of choosing them."""

from functools import lru_cache

import numpy as np

from reproduce.benchmarks import Protocol, Task, evaluate, load_protocol
from reproduce.benchmarks.few_kernels import (
    BY_LAMBDA,
    FOREST,
    INFORMATION,
    OURS,
    Selectors,
    time_path,
)
from reproduce.benchmarks.loading import shared_task
from reproduce.benchmarks.table import TaskExperiment
from reproduce.lmmk import LMMKSVM
from reproduce.runs.records import Record, Run

WEIGHTED = "LMMK+SVM"
METHODS = (OURS, WEIGHTED, BY_LAMBDA, INFORMATION, FOREST)
EVERY_KERNEL, TIMING = "all kernels", "timing"

#: Repetitions at book scale, and the numbers of kernels allowed. The paper scale has 10 throughout.
SETS = {
    "utkinect": (10, (1, 2, 3, 5, 8, 12, 20)),
    "auslan": (2, (1, 2, 3, 5, 8, 12)),
    "digits": (5, (1, 2, 3, 5, 8, 12, 20)),
}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is ``"timing"``, or the kernels allowed, as in ``"n=5"``. Splits stay adjacent."""
    sets = {"wine": (1, (1, 3))} if scale == "smoke" else SETS
    runs = []
    for dataset, (count, budgets) in sets.items():
        cells = [(method, f"n={n}") for method in METHODS for n in budgets] + [(EVERY_KERNEL, "")]
        runs.append(Run("beyond_path", dataset, OURS, TIMING, scale))
        for seed in range(repeats or (10 if scale == "paper" else count)):
            runs += [Run("beyond_path", dataset, *cell, scale, seed) for cell in cells]
    return runs


def protocol(run: Run) -> Protocol:
    return load_protocol(run.dataset, run.scale)


@lru_cache(maxsize=1)
def _selectors(protocol: Protocol, seed: int, scale: str) -> Selectors:
    return Selectors(shared_task(protocol, seed, scale))


def measure(run: Run, task: Task) -> Record:
    if run.setting == TIMING:
        return time_path(task.Ks_train, task.y_train)
    n_kernels = len(task.kernel_names)
    n = int(run.setting.removeprefix("n=") or n_kernels)
    if run.method == WEIGHTED:
        model = LMMKSVM(n, random_state=run.seed, multi_class="ovo")
        record, kept = evaluate(model, task, weights=False), np.flatnonzero(model.weights_)
    else:
        selectors = _selectors(task.protocol, task.seed, task.scale)
        kept = np.arange(n) if run.method == EVERY_KERNEL else selectors.choose(run.method, n)
        average = task.combined(np.bincount(kept, minlength=n_kernels) / len(kept))
        # Given a single kernel, LMMK+SVM is a plain SVM, so every row has the same tuning of C.
        svm = LMMKSVM(mu=1, random_state=run.seed, multi_class="ovo")
        record = evaluate(svm, average, weights=False)
    return record | {"max_kernels": n, "n_selected": len(kept), "selected": np.sort(kept)}


EXPERIMENT = TaskExperiment(
    plan,
    protocol=protocol,
    measure=measure,
    benchmark=lambda run: run.setting == TIMING,
    settable=lambda run: (),
    model_row=EVERY_KERNEL,
)
