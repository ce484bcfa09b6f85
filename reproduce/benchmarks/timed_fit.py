"""The time and memory of one method on one problem, for ``lmklnet_timing``."""

import gc
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from reproduce.benchmarks import networks
from reproduce.benchmarks.scoring import scores
from reproduce.core.folds import stratified_split
from reproduce.core.stack import Array, Stack
from reproduce.datasets import load
from reproduce.kernels.rbf import RBFBank
from reproduce.runs import provenance
from reproduce.runs.measuring import in_fresh_process, peak_memory
from reproduce.runs.records import Record

SYNTHETIC = "synthetic-aloi-shape"
EXACT = networks.NET
#: The networks that a GPU times on every problem.
NETWORKS = (EXACT, networks.TF32, networks.MIXED, networks.ANCHORED)

N_TEST = 500
N_FEATURES, N_LATENT = 128, 16
BEST_ACCURACY = 0.95
ANCHORS = networks.N_ANCHORS
# Chosen once from small grids, on a draw of the synthetic data that no run uses.
OBSCURE_SETTINGS = {"C": 1.0, "p": 1.25}
UNIFORM_SETTINGS = {"C": 10.0}


@dataclass(frozen=True)
class Trial:
    """What to measure. With 0 ``epochs``, only the memory."""

    dataset: str
    method: str
    n_train: int
    n_classes: int
    epochs: int
    seed: int = 0
    device: str = "cpu"


def synthetic(n_samples: int, n_classes: int, seed: int) -> tuple[Array, Array]:
    """Samples of aloi's shape, 128 features in [0, 1], with the classes in rotation.

    A class is a Gaussian in 16 dimensions, seen through a random map and a sigmoid. The spread is
    such that the nearest true centre is right 95 times in 100, whatever the number of classes.
    """
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n_classes, N_LATENT))
    mixing = rng.normal(size=(N_LATENT, N_FEATURES))
    probe, probe_noise = np.arange(4000) % n_classes, rng.normal(size=(4000, N_LATENT))

    def surplus(spread: float) -> float:
        points = centres[probe] + spread * probe_noise
        nearness = points @ centres.T - (centres**2).sum(axis=1) / 2
        return np.mean(nearness.argmax(axis=1) == probe) - BEST_ACCURACY

    spread = brentq(surplus, 0, 10, xtol=1e-3)
    y = np.arange(n_samples) % n_classes
    latent = centres[y] + spread * rng.normal(size=(n_samples, N_LATENT))
    return expit(latent @ mixing / np.sqrt(N_LATENT * (1 + spread**2))), y


def _stacks(trial: Trial) -> tuple[Stack, Array, Stack, Array]:
    n = trial.n_train
    if trial.dataset == SYNTHETIC:
        X, y = synthetic(n + min(n, N_TEST), trial.n_classes, trial.seed)
        train, test = np.arange(n), np.arange(n, len(y))
    else:
        data = load(trial.dataset)
        X, y = data.X, data.y
        train, rest = stratified_split(y, n, trial.seed)
        test = rest[stratified_split(y[rest], N_TEST, trial.seed)[0]]
    bank = RBFBank().fit(X[train])
    return bank.transform(X[train]), y[train], bank.transform(X[test]), y[test]


def _model(trial: Trial, epochs: int) -> Any:
    if trial.method in networks.NETWORKS:
        from reproduce.lmklnet import LMKLNet

        params = networks.NETWORKS[trial.method]
        return LMKLNet(epochs=epochs, device=trial.device, random_state=trial.seed, **params)
    from reproduce.baselines import BASELINES

    if trial.method == "UNIFORM":
        return BASELINES["SVM-ave"]().set_params(**UNIFORM_SETTINGS)
    passes = {"epochs": epochs, "online_epochs": min(epochs, 5), "random_state": trial.seed}
    return BASELINES["OBSCURE"]().set_params(**OBSCURE_SETTINGS, **passes)


def _cuda_peak() -> int:
    """The most MB that tensors have taken since the last call."""
    import torch

    peak = round(torch.cuda.max_memory_allocated() / 1e6)
    torch.cuda.reset_peak_memory_stats()
    return peak


def measure(trial: Trial) -> Record:
    """Train three times: to load the code, to read the memory, and to read the time.

    The first fit is on a few samples. The second is one epoch long and has no test kernels to
    hold, and it warms the device up at full size. The third scores the test part after each epoch,
    off the clock. A network's epoch ends by fetching its loss, which waits for the device.
    """
    began = time.process_time()
    few, labels = synthetic(32, 2, 0)
    _model(trial, 1).fit(RBFBank().fit_transform(few), labels)
    Ks, y, Ks_test, y_test = _stacks(trial)

    if trial.device == "cuda":
        gc.collect()  # an earlier run's tensors
        _cuda_peak()
    idle, start = peak_memory(reset=True), time.perf_counter()
    if trial.method == "OBSCURE":
        Ks = np.asarray(Ks)  # as in the paper, it keeps all the kernels
    kernel_seconds = time.perf_counter() - start
    model = _model(trial, 1).fit(Ks, y)
    seconds, peak = time.perf_counter() - start, peak_memory()
    values: Record = {
        "n_train": len(y),
        "n_classes": len(np.unique(y)),
        "epochs": trial.epochs,
        "peak_memory_mb": round(peak),
        "training_memory_mb": round(peak - idle, 1),
        "hardware": provenance.hardware(trial.device),
    }
    values |= {"gpu_memory_mb": _cuda_peak()} if trial.device == "cuda" else {}

    if trial.epochs and trial.method == "UNIFORM":
        values |= scores(y_test, model.predict(Ks_test))
        values |= {"curve_seconds": [round(seconds, 4)], "curve_accuracy": [values["accuracy"]]}
    elif trial.epochs:
        del model
        model = _model(trial, trial.epochs).fit(Ks, y, eval_set=(Ks_test, y_test))
        elapsed = kernel_seconds + np.cumsum(model.history_["seconds"])
        seconds = elapsed[-1]
        values |= scores(y_test, model.predict(Ks_test)) | {
            "epoch_seconds": round(np.mean(model.history_["seconds"]), 5),
            "curve_seconds": elapsed.round(4),
            "curve_accuracy": (100 * model.history_["eval_accuracy"]).round(2),
        }
    return values | {
        "seconds": round(seconds, 4),
        "cpu_seconds": round(time.process_time() - began, 4),
        "revision": provenance.revision(),
        "versions": provenance.library_versions(),
        "date": datetime.now(UTC).date().isoformat(),
    }


def measure_apart(trial: Trial) -> Record:
    """:func:`measure` in a new process with one thread."""
    return in_fresh_process(measure, trial, threads=1)
