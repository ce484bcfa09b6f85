"""A quick experiment that logs each start, and waits, fails or dies when files tell it to."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from reproduce.benchmarks.scoring import scores
from reproduce.core.folds import stratified_split
from reproduce.datasets import load
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Run

NAME = __name__.rpartition(".")[2]


def plan(scale, repeats):
    return [
        Run(NAME, dataset, method, scale=scale, seed=seed, device=device)
        for dataset in ("wine", "auslan")
        for method, device in (("mean", "cpu"), ("median", "cpu"), ("network", "cuda"))
        for seed in range(repeats or 2)
    ]


def prepare(run):
    control, name = Path(os.environ["TOY_CONTROL"]), f"{run.method}-{run.seed}"
    with (control / "log").open("a") as log:
        log.write(f"{run.dataset} {name} {os.getpid()} {os.environ.get('OMP_NUM_THREADS')}\n")
    while (control / f"hold-{name}").exists():
        time.sleep(0.01)
    if (control / f"fail-{name}").exists():
        raise ArithmeticError("told to fail")
    if (control / f"die-{name}").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    data = load(run.dataset)
    X = np.array([np.ravel(sample) for sample in data.X])
    train, test = stratified_split(data.y, len(X) // 2, run.seed)

    def work():
        classes, centre = np.unique(data.y), np.mean if run.method == "mean" else np.median
        centres = np.array([centre(X[train][data.y[train] == c], axis=0) for c in classes])
        predicted = classes[np.linalg.norm(X[test, None] - centres, axis=2).argmin(axis=1)]
        weights = {"weights": X[train].std(axis=0)[:3]}
        return {"n_train": len(train)} | scores(data.y[test], predicted) | weights

    return work


EXPERIMENT = Experiment(plan, prepare, lambda run: run.method == "network", NAME != "toy")
