"""LMMK's Table 4: selecting the channels of multivariate time series."""

from collections.abc import Callable

import numpy as np

from reproduce.benchmarks.methods import READINGS
from reproduce.benchmarks.scoring import scores, selection
from reproduce.benchmarks.tuning import baseline_repeats, measure_baseline
from reproduce.core.folds import stratified_split
from reproduce.core.stack import Array
from reproduce.datasets import load
from reproduce.kernels import AlignmentKernels
from reproduce.lmmk import LMMKCV
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

BASELINE_ROWS = ("kNN-ave", "SVM-ave", "DLK", "RMKL", "KNMF-MKL", "MKL-DR", "DMKL", "MKL-TR")

#: Training samples, classes, and repetitions at book scale. The paper scale has 10 throughout.
SETS = {"utkinect": (100, 10, 10), "auslan": (1283, 95, 3), "pems-sf": (220, 7, 3)}

#: Steps to which every series is resampled or averaged.
LENGTH = {"utkinect": 30, "auslan": 30, "pems-sf": 24, "digits": 8}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs that share a split are adjacent, so that they share its kernels."""
    methods = (*BASELINE_ROWS, *READINGS)
    if scale == "smoke":
        seeds = range(repeats or 1)
        return [Run("lmmk_mts", "digits", m, "", scale, seed) for seed in seeds for m in methods]
    runs = []
    for dataset, (n_train, n_classes, book_repeats) in SETS.items():
        wanted = repeats or (book_repeats if scale == "book" else 10)
        for seed in range(wanted):
            for method in methods:
                limited = method in BASELINE_ROWS and scale == "book" and not repeats
                if not limited or seed < baseline_repeats(method, n_train, n_classes, wanted):
                    runs.append(Run("lmmk_mts", dataset, method, "", scale, seed))
    return runs


def centre_on_hip(skeleton: Array) -> Array:
    """Joints relative to the hip, which is the first, and the hip relative to where it began."""
    joints = skeleton.reshape(-1, 3, skeleton.shape[1])
    centred = joints - joints[0]
    centred[0] = joints[0] - joints[0, :, :1]
    return centred.reshape(skeleton.shape)


def series_of(dataset: str) -> tuple[list[Array], Array]:
    """A set's series and labels, after the steps that need no other sample."""
    data = load(dataset)
    if dataset == "utkinect":
        return [centre_on_hip(skeleton) for skeleton in data.X], data.y
    if dataset == "pems-sf":  # hourly means of the ten-minute readings
        return [day.reshape(len(day), LENGTH[dataset], -1).mean(axis=2) for day in data.X], data.y
    if dataset == "digits":  # each row of pixels is a channel
        few = np.flatnonzero(data.y < 3)[:60]
        return list(data.X[few].reshape(-1, 8, 8)), data.y[few]
    return data.X, data.y


def split_kernels(dataset: str, seed: int) -> tuple[Array, Array, Array, Array]:
    """Training stack and labels, then test stack and labels, for one stratified half split."""
    X, y = series_of(dataset)
    train, test = stratified_split(y, (len(y) + 1) // 2, seed)
    builder = AlignmentKernels(length=LENGTH[dataset])
    Ks_train = builder.fit_transform([X[index] for index in train])
    return Ks_train, y[train], builder.transform([X[index] for index in test]), y[test]


def prepare(run: Run) -> Callable[[], Record]:
    Ks_train, y_train, Ks_test, y_test = split_kernels(run.dataset, run.seed)

    def lmmk() -> Record:
        model = LMMKCV(impostors=READINGS[run.method], random_state=run.seed)
        predicted = model.fit(Ks_train, y_train).predict(Ks_test)
        return {
            "n_train": len(y_train),
            **scores(y_test, predicted),
            **selection(model),
            "params": model.best_params_,
            "lam_max": model.lam_max_,
            "objectives": model.objectives_,
            "duality_gap": model.duality_gap_,
        }

    if run.method in READINGS:
        return lmmk
    return lambda: measure_baseline(run.method, Ks_train, y_train, Ks_test, y_test, run.seed)


EXPERIMENT = Experiment(plan, prepare)
