"""The splits, kernels and networks that all of LMKL-Net's experiments share (§4)."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from reproduce.benchmarks.scoring import scores
from reproduce.core.files import cache_folder
from reproduce.core.folds import Split, stratified_split
from reproduce.core.stack import Array
from reproduce.datasets import Dataset, load
from reproduce.kernels.rbf import RBFBank, RBFStack
from reproduce.runs.records import Record, Run

NET, ANCHORED, GATELESS = "LMKL-Net", "LMKL-Net (anchors)", "LMKL-Net (no gate)"
SEPARATE = "LMKL-Net (separate layers)"
UNSCALED, UNDECAYED = "LMKL-Net (no rescaling)", "LMKL-Net (no decay)"
LITERAL = "LMKL-Net (literal)"
CONSTANT, SPARSE = "LMKL-Net (constant gate)", "LMKL-Net (group sparsity)"
NARROW, WIDE = "LMKL-Net (width 64)", "LMKL-Net (width 1024)"

N_ANCHORS = 500

#: How each network differs from ``LMKLNet``'s defaults.
NETWORKS: dict[str, dict[str, Any]] = {
    NET: {},
    ANCHORED: {"anchors": N_ANCHORS},
    GATELESS: {"gate": "none"},
    SEPARATE: {"shared": False},
    UNSCALED: {"rescale": False},
    UNDECAYED: {"lr_decay": False},
    LITERAL: {"rescale": False, "lr_decay": False},
    CONSTANT: {"gate": "constant", "head": "nonnegative"},
    SPARSE: {"group_sparsity": 0.5},
    NARROW: {"hidden": 64},
    WIDE: {"hidden": 1024},
}


@dataclass(frozen=True)
class Size:
    """The most training and test samples that a scale allows, its epochs and its repetitions."""

    n_train: int
    n_test: int
    epochs: int
    repeats: int


SIZES = {
    "smoke": Size(60, 60, 8, 1),
    "book": Size(4_000, 5_000, 50, 3),
    "paper": Size(20_000, 10_000, 200, 3),
}


@dataclass(frozen=True)
class Problem:
    """One repetition's kernels and labels.

    ``test_repeats`` is the percentage of test rows whose features equal a training row's.
    """

    Ks_train: RBFStack
    y_train: Array
    Ks_test: RBFStack
    y_test: Array
    test_repeats: float


def split(data: Dataset, size: Size, seed: int) -> Split:
    """The official split, else a stratified 70/30; then a stratified sample of each part."""
    if data.n_train is None:
        train, test = stratified_split(data.y, round(0.7 * len(data.y)), seed)
    else:
        train, test = np.split(np.arange(len(data.y)), [data.n_train])
    return (
        train[stratified_split(data.y[train], size.n_train, seed)[0]],
        test[stratified_split(data.y[test], size.n_test, seed)[0]],
    )


def _row_keys(X: Any) -> list[bytes]:
    X = sparse.csr_matrix(X)
    rows = map(slice, X.indptr[:-1], X.indptr[1:])
    return [X.indices[row].astype(np.int64).tobytes() + X.data[row].tobytes() for row in rows]


def make_problem(dataset: str, size: Size, seed: int) -> Problem:
    """The paper's ten RBF kernels on one split, with widths from its training part."""
    data = load(dataset)
    train, test = split(data, size, seed)
    X_train, X_test = data.X[train], data.X[test]
    bank, seen = RBFBank().fit(X_train), set(_row_keys(X_train))
    repeats = round(100 * float(np.mean([key in seen for key in _row_keys(X_test)])), 2)
    return Problem(
        bank.transform(X_train), data.y[train], bank.transform(X_test), data.y[test], repeats
    )


def trains_network(run: Run) -> bool:
    """Whether the run's method is one of the networks."""
    return run.method in NETWORKS


def _checkpoint(run: Run) -> Path | None:
    """Runs at the paper's size take hours on a CPU, so they resume if interrupted."""
    if run.scale != "paper":
        return None
    return run.path(cache_folder() / "checkpoints").with_suffix(".pt")


def _gate_summary(weights: Array, y: Array) -> Record:
    """Mean and standard deviation of the samples' kernel weights: by class if there are two."""
    classes = np.unique(y)
    groups = {str(label): y == label for label in classes} if len(classes) == 2 else {"all": ...}
    return {
        "gate_mean": {name: weights[rows].mean(axis=0).round(5) for name, rows in groups.items()},
        "gate_std": {name: weights[rows].std(axis=0).round(5) for name, rows in groups.items()},
    }


def network_work(run: Run, size: Size, curves: bool = False) -> Callable[[], Record]:
    """Prepare to train and score the run's network; with ``curves``, after every epoch."""
    from reproduce.lmklnet import LMKLNet  # pages that only read records need no torch

    problem = make_problem(run.dataset, size, run.seed)
    params = {"epochs": size.epochs, **NETWORKS[run.method]}
    if run.scale == "smoke" and "anchors" in params:
        params["anchors"] = size.n_train // 2

    def work() -> Record:
        checkpoint = _checkpoint(run)
        resumed = checkpoint is not None and checkpoint.exists()
        model = LMKLNet(device=run.device, random_state=run.seed, **params).fit(
            problem.Ks_train,
            problem.y_train,
            eval_set=(problem.Ks_test, problem.y_test) if curves else None,
            checkpoint=checkpoint,
        )
        history = model.history_
        record = {
            "n_train": len(problem.y_train),
            **scores(problem.y_test, model.predict(problem.Ks_test)),
            "test_repeats": problem.test_repeats,
            "params": params,
            "train_accuracy": round(100 * history["accuracy"][-1], 4),
            "n_columns": len(model.support_),
        }
        if run.method == NET and not curves:
            record |= _gate_summary(model.kernel_weights(problem.Ks_test), problem.y_test)
        if curves:
            record["curves"] = {
                "train_loss": history["loss"].round(4),
                "test_loss": history["eval_loss"].round(4),
                "train_accuracy": (100 * history["accuracy"]).round(2),
                "test_accuracy": (100 * history["eval_accuracy"]).round(2),
            }
        if resumed:  # this process did only part of the work
            record |= {"seconds": round(history["seconds"].sum(), 4), "cpu_seconds": None}
        if checkpoint is not None:
            checkpoint.unlink(missing_ok=True)
        return record

    return work
