"""LMMK and LMMK+SVM against himalaya and EasyMKL, on the same kernels and splits.

Every run is on one thread, and its time covers tuning, the final fit and the prediction. The
runs of ``TIMING`` repeat the first split's work for all the methods in one process, side by side.
"""

import time
from functools import cache

from threadpoolctl import threadpool_limits

from reproduce.benchmarks import Protocol, Task, book_method, evaluate, load_protocol, load_task
from reproduce.benchmarks.mkl_peers import missing_package
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.records import Record, Run

OURS, PEERS, REFERENCE = ("LMMK+SVM", "LMMK"), ("himalaya", "EasyMKL"), "SVM-ave"
METHODS = (*OURS, *PEERS, REFERENCE)
TIMING = "timing"

#: Random splits at book scale, and 10 at paper scale. None for a set with a split of its own.
SETS = {
    "utkinect": 10,
    "auslan": 1,
    "NATOPS": None,
    "JapaneseVowels": None,
    "ArticularyWordRecognition": None,
    "mfeat": 3,
}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs that share a split are adjacent, so that they share its kernels."""
    sets = {"digits": 1} if scale == "smoke" else SETS
    runs = []
    for dataset, n_splits in sets.items():
        seeds = range(1 if n_splits is None else repeats or (10 if scale == "paper" else n_splits))
        runs += [Run("beyond_peers", dataset, m, "", scale, s) for s in seeds for m in METHODS]
    timed = [dataset for dataset in sets if dataset != "auslan" or scale == "paper"]
    return runs + [Run("beyond_peers", dataset, TIMING, "", scale) for dataset in timed]


def protocol(run: Run) -> Protocol:
    return load_protocol(run.dataset, kernels="views" if run.dataset == "mfeat" else "alignment")


def _methods(run: Run) -> list[str]:
    if run.method != TIMING:
        return [run.method]
    return [method for method in METHODS if not missing_package(method)]


@cache
def _warm_up(method: str) -> None:
    """Import and compile off the clock, and load the libraries whose threads are then capped."""
    task = load_task("wine", scale="smoke", n_train=18, n_test=3)
    evaluate(book_method(method, task), task)


def measure(run: Run, task: Task) -> Record:
    times = {}
    with threadpool_limits(1):
        for method in _methods(run):
            start = time.process_time()
            record = evaluate(book_method(method, task), task)
            times[method] = round(time.process_time() - start, 4)
    return {"n_train": len(task.y_train), "times": times} if run.method == TIMING else record


EXPERIMENT = TaskExperiment(
    plan,
    protocol=protocol,
    measure=measure,
    warm_up=lambda run: list(map(_warm_up, _methods(run))),
    benchmark=lambda run: run.method == TIMING,
    lacks=lambda run: missing_package(run.method),
    model_row="LMMK",
)
