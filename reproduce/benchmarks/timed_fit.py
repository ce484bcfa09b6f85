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
from reproduce.benchmarks.loading import load_protocol, shared_task
from reproduce.benchmarks.scoring import scores
from reproduce.benchmarks.tuning import UNIFORM, best_params, new_baseline
from reproduce.core.stack import Array, Stack
from reproduce.kernels.rbf import RBFBank
from reproduce.runs import provenance
from reproduce.runs.measuring import in_fresh_process, peak_memory
from reproduce.runs.records import Record

SYNTHETIC = "synthetic-aloi-shape"
EXACT = networks.NET
#: The networks that a GPU times on every problem.
NETWORKS = (EXACT, networks.TF32, networks.MIXED, networks.ANCHORED)

#: Test samples of a synthetic problem, and of a real one. They are scored after every epoch.
N_TEST, N_REAL_TEST = 500, 2000
N_FEATURES, N_LATENT = 128, 16
BEST_ACCURACY = 0.95
ANCHORS = networks.N_ANCHORS
# Chosen once from small grids, on a draw of the synthetic data that no run uses.
SYNTHETIC_PARAMS: dict[str, Record] = {"OBSCURE": {"C": 1.0, "p": 1.25}, UNIFORM: {"C": 10.0}}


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
    """A real set has the training part of its table."""
    n = trial.n_train
    if trial.dataset != SYNTHETIC:
        protocol = load_protocol(trial.dataset, kernels="rbf", n_train=n, n_test=N_REAL_TEST)
        task = shared_task(protocol, trial.seed, "paper")
        return task.Ks_train, task.y_train, task.Ks_test, task.y_test
    X, y = synthetic(n + min(n, N_TEST), trial.n_classes, trial.seed)
    bank = RBFBank(scale=False).fit(X[:n])
    return bank.transform(X[:n]), y[:n], bank.transform(X[n:]), y[n:]


def _params(trial: Trial, Ks: Stack, y: Array) -> Record:
    """On a real set, a baseline is tuned as in its table."""
    if trial.method in networks.NETWORKS:
        return networks.NETWORKS[trial.method]
    if trial.dataset == SYNTHETIC:
        return SYNTHETIC_PARAMS[trial.method]
    return best_params(trial.method, Ks, y, trial.seed)


def _model(trial: Trial, params: Record, epochs: int) -> Any:
    if trial.method in networks.NETWORKS:
        from reproduce.lmklnet import LMKLNet

        return LMKLNet(epochs=epochs, device=trial.device, random_state=trial.seed, **params)
    passes = {} if trial.method == UNIFORM else {"epochs": epochs, "online_epochs": min(epochs, 5)}
    return new_baseline(trial.method, trial.seed).set_params(**params, **passes)


def _cuda_peak() -> float:
    """The most MB that torch has had in use since the last call."""
    import torch

    peak = torch.cuda.max_memory_allocated() / 1e6
    torch.cuda.reset_peak_memory_stats()
    return peak


def _cuda_idle() -> float:
    """The MB in use between fits, which are cuBLAS's workspaces. A new peak starts here."""
    gc.collect()
    _cuda_peak()
    return _cuda_peak()


def measure(trial: Trial) -> Record:
    """Train three times: to load the code, to read the memory, and to read the time.

    The first fit is on a few samples. The second is one epoch long and has no test kernels to
    hold, and it warms the device up at full size. The third scores the test part after each epoch,
    off the clock. A network's epoch ends by fetching its loss, which waits for the device.
    """
    began, on_cuda = time.process_time(), trial.device == "cuda"
    Ks, y, Ks_test, y_test = _stacks(trial)
    params = _params(trial, Ks, y)
    few, labels = synthetic(32, 2, 0)
    _model(trial, params, 1).fit(RBFBank(scale=False).fit_transform(few), labels)

    cuda_idle = _cuda_idle() if on_cuda else 0.0
    idle, start = peak_memory(reset=True), time.perf_counter()
    if trial.method == "OBSCURE":
        Ks = np.asarray(Ks)  # as in the paper, it keeps all the kernels
    kernel_seconds = time.perf_counter() - start
    model = _model(trial, params, 1).fit(Ks, y)
    seconds, peak = time.perf_counter() - start, peak_memory()
    values: Record = {
        "n_train": len(y),
        "n_classes": len(np.unique(y)),
        "epochs": trial.epochs,
        "params": params,
        "peak_memory_mb": round(peak),
        "training_memory_mb": round(peak - idle, 1),
        "hardware": provenance.hardware(trial.device),
    }
    values |= {"gpu_memory_mb": round(_cuda_peak() - cuda_idle, 1)} if on_cuda else {}

    if trial.epochs and trial.method == UNIFORM:
        values |= scores(y_test, model.predict(Ks_test))
        values |= {"curve_seconds": [round(seconds, 4)], "curve_accuracy": [values["accuracy"]]}
    elif trial.epochs:
        del model
        model = _model(trial, params, trial.epochs).fit(Ks, y, eval_set=(Ks_test, y_test))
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
