"""The time and memory of one method on one problem, for ``lmklnet_timing``."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from reproduce.benchmarks.scoring import scores
from reproduce.core.folds import stratified_split
from reproduce.core.stack import Array, Stack
from reproduce.datasets import load
from reproduce.kernels.rbf import RBFBank
from reproduce.runs import provenance
from reproduce.runs.records import Record
from reproduce.runs.workers import thread_limits

SYNTHETIC = "synthetic-aloi-shape"
EXACT, ANCHORED, MIXED = "LMKL-Net", "LMKL-Net (anchors)", "LMKL-Net (mixed precision)"
NETWORKS = (EXACT, ANCHORED, MIXED)

N_TEST = 500
N_FEATURES, N_LATENT = 128, 16
BEST_ACCURACY = 0.95
ANCHORS = 500
# Chosen once from small grids, on a draw of the synthetic data that no run uses.
OBSCURE_SETTINGS = {"C": 1.0, "p": 1.25}
UNIFORM_SETTINGS = {"C": 10.0}


@dataclass(frozen=True)
class Task:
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


def _stacks(task: Task) -> tuple[Stack, Array, Stack, Array]:
    n = task.n_train
    if task.dataset == SYNTHETIC:
        X, y = synthetic(n + min(n, N_TEST), task.n_classes, task.seed)
        train, test = np.arange(n), np.arange(n, len(y))
    else:
        data = load(task.dataset)
        X, y = data.X, data.y
        train, rest = stratified_split(y, n, task.seed)
        test = rest[stratified_split(y[rest], N_TEST, task.seed)[0]]
    bank = RBFBank().fit(X[train])
    return bank.transform(X[train]), y[train], bank.transform(X[test]), y[test]


def _model(task: Task, epochs: int) -> Any:
    if task.method in NETWORKS:
        from reproduce.lmklnet import LMKLNet

        return LMKLNet(
            epochs=epochs,
            anchors=ANCHORS if task.method == ANCHORED else None,
            mixed_precision=task.method == MIXED,
            device=task.device,
            random_state=task.seed,
        )
    from reproduce.baselines import BASELINES

    if task.method == "UNIFORM":
        return BASELINES["SVM-ave"]().set_params(**UNIFORM_SETTINGS)
    passes = {"epochs": epochs, "online_epochs": min(epochs, 5), "random_state": task.seed}
    return BASELINES["OBSCURE"]().set_params(**OBSCURE_SETTINGS, **passes)


def peak_memory(reset: bool = False) -> float:
    """The most that this process has held in main memory, in MB. Only Linux can ``reset`` it.

    This is the system's own high-water mark. Unlike ``provenance.sampled``, it misses no brief
    peak and runs no thread beside the fit that is being timed.
    """
    if sys.platform == "linux":
        # getrusage would not do: there a process inherits the peak of its parent.
        with suppress(OSError):
            if reset:
                Path("/proc/self/clear_refs").write_text("5")
        if found := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
            return int(found[1]) * 1024 / 1e6
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / per_megabyte


def _graphics_card(device: str) -> Record:
    import torch

    if device != "cuda":
        return {"hardware": f"{device} on {provenance.processor()}"}
    return {
        "hardware": torch.cuda.get_device_name(),
        "gpu_memory_mb": round(torch.cuda.max_memory_allocated() / 1e6),
    }


def measure(task: Task) -> Record:
    """Train three times: to load the code, to read the memory, and to read the time.

    The first fit is on a few samples. The second is one epoch long and has no test kernels to
    hold, and it warms the device up at full size. The third scores the test part after each epoch,
    off the clock. A network's epoch ends by fetching its loss, which waits for the device.
    """
    began = time.process_time()
    few, labels = synthetic(32, 2, 0)
    _model(task, 1).fit(RBFBank().fit_transform(few), labels)
    Ks, y, Ks_test, y_test = _stacks(task)

    idle, start = peak_memory(reset=True), time.perf_counter()
    if task.method == "OBSCURE":
        Ks = np.asarray(Ks)  # as in the paper, it keeps all the kernels
    kernel_seconds = time.perf_counter() - start
    model = _model(task, 1).fit(Ks, y)
    seconds, peak = time.perf_counter() - start, peak_memory()
    values: Record = {
        "n_train": len(y),
        "n_classes": len(np.unique(y)),
        "epochs": task.epochs,
        "peak_memory_mb": round(peak),
        "training_memory_mb": round(peak - idle, 1),
        "hardware": provenance.processor(),
    }
    values |= _graphics_card(task.device) if task.device != "cpu" else {}

    if task.epochs and task.method == "UNIFORM":
        values |= scores(y_test, model.predict(Ks_test))
        values |= {"curve_seconds": [round(seconds, 4)], "curve_accuracy": [values["accuracy"]]}
    elif task.epochs:
        del model
        model = _model(task, task.epochs).fit(Ks, y, eval_set=(Ks_test, y_test))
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


def measure_apart(task: Task) -> Record:
    """:func:`measure` in a new process, which has one thread if it trains on the CPU."""
    command = [sys.executable, "-m", __name__, json.dumps(asdict(task))]
    package_home = str(Path(__file__).parents[2])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_home]))
    limits = thread_limits(1) if task.device == "cpu" else {}
    listen, keep_alive = os.pipe()
    try:
        done = subprocess.run(
            command,
            stdin=listen,
            capture_output=True,
            text=True,
            env=os.environ | limits | {"PYTHONPATH": path},
        )
    finally:
        os.close(listen)
        os.close(keep_alive)
    if done.returncode:
        last_words = done.stderr.strip().splitlines()[-1:] or ["most likely for lack of memory"]
        raise ChildProcessError(
            f"The measuring process ended with status {done.returncode}: {last_words[0]}"
        )
    return json.loads(done.stdout.splitlines()[-1])


def _end_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes
    os._exit(1)


if __name__ == "__main__":
    if os.name == "posix":
        threading.Thread(target=_end_with_parent, daemon=True).start()
    measured = measure(Task(**json.loads(sys.argv[1])))
    print(json.dumps(measured, default=lambda array: array.tolist()))
