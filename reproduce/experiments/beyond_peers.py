"""LMMK and LMMK+SVM against himalaya and EasyMKL, on the same kernels and splits.

Every run is on one thread, and its time covers tuning, the final fit and the prediction. The
runs of ``TIMING`` repeat the first split's work for all the methods in one process, side by side.
"""

import time
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from reproduce.benchmarks.mkl_peers import EasyMKL, Himalaya, missing_package
from reproduce.benchmarks.planted import planted_stack
from reproduce.benchmarks.scoring import scores, selection
from reproduce.benchmarks.tuning import measure_baseline
from reproduce.core.errors import InputError
from reproduce.core.estimator import encode_labels
from reproduce.core.folds import stratified_split
from reproduce.core.stack import Array
from reproduce.datasets import data_checksum, load, mfeat
from reproduce.experiments import lmmk_mts
from reproduce.kernels import AlignmentKernels, ViewKernels
from reproduce.lmmk import LMMKCV, LMMKSVM
from reproduce.runs.experiment import Experiment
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
#: Steps to which series are resampled, beside those of Table 4. Other sets keep their length.
LENGTH = {"ArticularyWordRecognition": 48}
MFEAT_TRAIN = 500
#: At book scale, EasyMKL's search on AUSLAN sees six samples of each class.
AUSLAN_TUNING = 570

Parts = tuple[Array, Array, Array, Array]


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs that share a split are adjacent, so that they share its kernels."""
    sets = {"digits": 1} if scale == "smoke" else SETS
    runs = []
    for dataset, n_splits in sets.items():
        seeds = range(1 if n_splits is None else repeats or (10 if scale == "paper" else n_splits))
        runs += [Run("beyond_peers", dataset, m, "", scale, s) for s in seeds for m in METHODS]
    timed = [dataset for dataset in sets if dataset != "auslan" or scale == "paper"]
    return runs + [Run("beyond_peers", dataset, TIMING, "", scale) for dataset in timed]


def split_kernels(dataset: str, seed: int) -> Parts:
    """Training stack and labels, then test stack and labels."""
    if dataset in lmmk_mts.LENGTH:
        return lmmk_mts.split_kernels(dataset, seed)
    data = load(dataset)
    if dataset == "mfeat":
        train, test = stratified_split(data.y, MFEAT_TRAIN, seed)
        views = make_pipeline(StandardScaler(), ViewKernels(mfeat.VIEWS))
        Ks_train = views.fit_transform(data.X[train])
        return Ks_train, data.y[train], views.transform(data.X[test]), data.y[test]
    n, builder = data.n_train, AlignmentKernels(length=LENGTH.get(dataset))
    return builder.fit_transform(data.X[:n]), data.y[:n], builder.transform(data.X[n:]), data.y[n:]


@lru_cache(maxsize=1)
def _numbered_split(dataset: str, seed: int, _checksum: str | None) -> Parts:
    """:func:`split_kernels` with the labels as numbers from 0, which the peers need."""
    Ks_train, y_train, Ks_test, y_test = split_kernels(dataset, seed)
    _, labels = encode_labels(np.concatenate([y_train, y_test]))
    return Ks_train, labels[: len(y_train)], Ks_test, labels[len(y_train) :]


def measure(method: str, parts: Parts, run: Run) -> Record:
    """Tune and fit a method on the training part, and score it on the test part."""
    if method == REFERENCE:
        return measure_baseline(method, *parts, run.seed)
    Ks_train, y_train, Ks_test, y_test = parts
    sampled = (method, run.dataset, run.scale) == ("EasyMKL", "auslan", "book")
    model: Any = {
        "LMMK+SVM": LMMKSVM(random_state=run.seed),
        "LMMK": LMMKCV(random_state=run.seed),
        "himalaya": Himalaya(run.seed, n_iter=5) if run.scale == "smoke" else Himalaya(run.seed),
        "EasyMKL": EasyMKL(run.seed, AUSLAN_TUNING if sampled else None),
    }[method]
    predicted = model.fit(Ks_train, y_train).predict(Ks_test)
    note = f"To limit cost, tuned on {AUSLAN_TUNING} of the training samples."
    return {
        "n_train": len(y_train),
        **scores(y_test, predicted),
        **selection(model),
        "params": model.best_params_,
        **({"note": note} if sampled else {}),
    }


@cache
def _warm_up(method: str) -> None:
    """Import and compile off the clock, and load the libraries whose threads are then capped."""
    Ks, y = planted_stack(12, 2, 2)
    measure(method, (Ks, y, Ks, y), Run("beyond_peers", "synthetic", method, scale="smoke"))


def _side_by_side(methods: list[str], parts: Parts, run: Run) -> Record:
    times = {}
    for method in methods:
        start = time.process_time()
        measure(method, parts, run)
        times[method] = round(time.process_time() - start, 4)
    return {"n_train": len(parts[1]), "times": times}


def prepare(run: Run) -> Callable[[], Record]:
    if remedy := missing_package(run.method):
        raise InputError(remedy)
    parts = _numbered_split(run.dataset, run.seed, data_checksum(run.dataset))
    installed = [method for method in METHODS if not missing_package(method)]
    for method in installed if run.method == TIMING else [run.method]:
        _warm_up(method)

    def work() -> Record:
        with threadpool_limits(1):
            if run.method == TIMING:
                return _side_by_side(installed, parts, run)
            return measure(run.method, parts, run)

    return work


EXPERIMENT = Experiment(
    plan,
    prepare,
    benchmark=lambda run: run.method == TIMING,
    lacks=lambda run: missing_package(run.method),
)
