"""LMKL-Net §4.3: training time and memory on aloi, and as the samples and the classes grow."""

import gc
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from reproduce.benchmarks.loading import load_protocol, shared_task
from reproduce.benchmarks.networks import (
    ANCHORED,
    HIDDEN,
    MIXED,
    NET,
    NETWORKS,
    SEPARATE,
    TF32,
    trains_network,
)
from reproduce.benchmarks.scoring import scores
from reproduce.benchmarks.tuning import UNIFORM, best_params, new_baseline
from reproduce.core.stack import Array, Stack
from reproduce.kernels.rbf import RBFBank
from reproduce.runs.experiment import Experiment
from reproduce.runs.measuring import in_fresh_process, peak_memory
from reproduce.runs.records import Record, Run

SYNTHETIC = "synthetic-aloi-shape"
METHODS = (NET, ANCHORED, "OBSCURE", UNIFORM)
#: The networks that a GPU times on every problem.
ON_A_GPU = (NET, TF32, MIXED, ANCHORED)
PAPER_SIZE, PAPER_CLASSES = 20_000, 1000

#: Test samples of a synthetic problem, and of a real one. They are scored after every epoch.
N_TEST, N_REAL_TEST = 500, 2000
N_FEATURES, N_LATENT = 128, 16
BEST_ACCURACY = 0.95
# Chosen once from small grids, on a draw of the synthetic data that no run uses.
SYNTHETIC_PARAMS: dict[str, Record] = {"OBSCURE": {"C": 1.0, "p": 1.25}, UNIFORM: {"C": 10.0}}


class Problem(NamedTuple):
    """A size, and the epochs that every method gets at it; 0 to measure the memory alone."""

    n_train: int
    n_classes: int
    epochs: int
    dataset: str = SYNTHETIC

    @property
    def setting(self) -> str:
        return f"n={self.n_train}, classes={self.n_classes}, epochs={self.epochs}"


def _cross(sizes: Sequence[int], epochs: int) -> list[Problem]:
    """Every number of classes at the first size, and the other sizes with 10 classes."""
    by_classes = [Problem(sizes[0], classes, epochs) for classes in (1000, 2, 10, 100)]
    return by_classes + [Problem(size, 10, epochs) for size in sizes[1:]]


#: The paper's own problem.
ALOI = Problem(PAPER_SIZE, PAPER_CLASSES, 50, "aloi")

_PROBLEMS = {
    "smoke": [Problem(20, 2, 3), Problem(60, 2, 3), Problem(60, 10, 3), Problem(90, 10, 0)],
    "book": [
        Problem(2000, 1000, 30),
        *(Problem(2000, classes, 15) for classes in (2, 10, 100)),
        *(Problem(size, 10, 30) for size in (600, 200)),
        Problem(6000, 1000, 0),
    ],
    "paper": [ALOI, *_cross((PAPER_SIZE, 6000, 2000), 50)],
}
_GPU_PROBLEMS = {"book": _cross((PAPER_SIZE, 6000), 10)}


def _problems(scale: str) -> list[Problem]:
    return _GPU_PROBLEMS.get(scale, []) + _PROBLEMS[scale]


def _plan(scale: str, repeats: int | None) -> list[Run]:
    """Lower precisions, and the largest problems of the ``book`` scale, wait for a GPU.

    So do Fig. 1's network and the other reading of Fig. 2, which get the first problem alone.
    """
    runs, name = [], "lmklnet_timing"
    for seed in range(repeats or 1):
        for problem in _problems(scale):
            on_cpu = METHODS if problem in _PROBLEMS[scale] else ()
            layouts = (SEPARATE, HIDDEN) if problem == _problems(scale)[0] else ()
            for method in dict.fromkeys((*on_cpu, *ON_A_GPU, *layouts)):
                device = "cpu" if method in on_cpu else "cuda"
                runs.append(
                    Run(name, problem.dataset, method, problem.setting, scale, seed, "", device)
                )
    return runs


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


def _stacks(run: Run, problem: Problem) -> tuple[Stack, Array, Stack, Array]:
    """A real set has the training part of its table."""
    n = problem.n_train
    if run.dataset != SYNTHETIC:
        protocol = load_protocol(run.dataset, kernels="rbf", n_train=n, n_test=N_REAL_TEST)
        task = shared_task(protocol, run.seed, "paper")
        return task.Ks_train, task.y_train, task.Ks_test, task.y_test
    X, y = synthetic(n + min(n, N_TEST), problem.n_classes, run.seed)
    bank = RBFBank(scale=False).fit(X[:n])
    return bank.transform(X[:n]), y[:n], bank.transform(X[n:]), y[n:]


def _params(run: Run, Ks: Stack, y: Array) -> Record:
    """On a real set, a baseline is tuned as in its table."""
    if run.method in NETWORKS:
        return NETWORKS[run.method]
    if run.dataset == SYNTHETIC:
        return SYNTHETIC_PARAMS[run.method]
    return best_params(run.method, Ks, y, run.seed)


def _model(run: Run, params: Record, epochs: int) -> Any:
    if run.method in NETWORKS:
        from reproduce.lmklnet import LMKLNet

        return LMKLNet(epochs=epochs, device=run.device, random_state=run.seed, **params)
    passes = {} if run.method == UNIFORM else {"epochs": epochs, "online_epochs": min(epochs, 5)}
    return new_baseline(run.method, run.seed).set_params(**params, **passes)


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


def measure(run: Run, problem: Problem) -> Record:
    """Train three times: to load the code, to read the memory, and to read the time.

    The first fit is on a few samples. The second is one epoch long and has no test kernels to
    hold, and it warms the device up at full size. The third scores the test part after each epoch,
    off the clock. A network's epoch ends by fetching its loss, which waits for the device.
    """
    began, on_cuda = time.process_time(), run.device == "cuda"
    Ks, y, Ks_test, y_test = _stacks(run, problem)
    params = _params(run, Ks, y)
    few, labels = synthetic(32, 2, 0)
    _model(run, params, 1).fit(RBFBank(scale=False).fit_transform(few), labels)

    cuda_idle = _cuda_idle() if on_cuda else 0.0
    idle, start = peak_memory(reset=True), time.perf_counter()
    if run.method == "OBSCURE":
        Ks = np.asarray(Ks)  # as in the paper, it keeps all the kernels
    kernel_seconds = time.perf_counter() - start
    model = _model(run, params, 1).fit(Ks, y)
    seconds, peak = time.perf_counter() - start, peak_memory()
    values: Record = {
        "n_train": len(y),
        "n_classes": len(np.unique(y)),
        "epochs": problem.epochs,
        "params": params,
        "peak_memory_mb": round(peak),
        "training_memory_mb": round(peak - idle, 1),
    }
    values |= {"gpu_memory_mb": round(_cuda_peak() - cuda_idle, 1)} if on_cuda else {}

    if problem.epochs and run.method == UNIFORM:
        values |= scores(y_test, model.predict(Ks_test))
        values |= {"curve_seconds": [round(seconds, 4)], "curve_accuracy": [values["accuracy"]]}
    elif problem.epochs:
        del model
        model = _model(run, params, problem.epochs).fit(Ks, y, eval_set=(Ks_test, y_test))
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
    }


def _prepare(run: Run) -> Callable[[], Record]:
    """Only main memory needs a process of its own: a GPU counts its memory itself."""
    problem = next(p for p in _problems(run.scale) if p.setting == run.setting)
    if run.device == "cpu" and run.scale != "smoke":
        return partial(in_fresh_process, measure, run, problem, threads=1)
    return partial(measure, run, problem)


EXPERIMENT = Experiment(_plan, _prepare, trains_network, benchmark=True)
