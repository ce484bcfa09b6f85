"""What each method costs, tuned as in its table, and what each command costs from start to end."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

from scipy.linalg import eigh
from sklearn.datasets import load_wine
from sklearn.svm import SVC

from reproduce.baselines import BASELINES
from reproduce.benchmarks import load_protocol, load_task, methods
from reproduce.benchmarks.loading import shared_task
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

METHODS = (*methods.READINGS, methods.WITH_SVM, "LMKL-Net", methods.MKL, *BASELINES)
#: The training samples of the small task and of the large one.
SIZES = {"wine": 89, "mfeat": 1000}
_FIT = "fit wine.csv --target target --out wine.model"
COMMANDS = (
    "--help",
    "select wine.csv --target target",
    _FIT,
    "predict wine.model wine.csv",
    "results",
    "run all -p rerun all --dry-run",
)


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A command's run has the command's first word as its method."""
    if scale == "smoke":
        return [Run("costs", "wine", "SVM-ave", "", scale), _command_run(COMMANDS[0], scale)]
    runs = [Run("costs", dataset, method, "", scale) for dataset in SIZES for method in METHODS]
    return runs + [_command_run(command, scale) for command in COMMANDS]


def _command_run(command: str, scale: str) -> Run:
    return Run("costs", "wine", f"reproduce {command.split()[0]}", "", scale)


def _method(run: Run) -> Callable[[], Record]:
    """The record also has the CPU time of the two units, on the average kernel."""
    task = shared_task(load_protocol(run.dataset, n_train=SIZES[run.dataset]), 0, run.scale)
    methods.measure(run, load_task("iris", n_train=15))  # to import and compile, off the clock
    K = task.Ks_train[:].mean(axis=2)
    units = {
        "svm_seconds": lambda: SVC(C=10, kernel="precomputed").fit(K, task.y_train),
        "eigh_seconds": lambda: eigh(K, driver="evd"),
    }
    count = 1 + 500 // len(K)
    timed = {
        name: timeit.timeit(unit, timer=time.process_time, number=count) / count
        for name, unit in units.items()
    }
    return lambda: methods.measure(run, task) | timed


def _command(run: Run) -> Callable[[], Record]:
    command = next(each for each in COMMANDS if _command_run(each, run.scale).method == run.method)
    folder = tempfile.TemporaryDirectory()
    load_wine(as_frame=True).frame.to_csv(Path(folder.name, "wine.csv"), index=False)

    def call(arguments: str) -> float:
        program, before = [sys.executable, "-m", "reproduce", *arguments.split()], os.times()
        subprocess.run(program, cwd=folder.name, check=True, capture_output=True)
        return sum(os.times()[2:4]) - sum(before[2:4])

    if "wine.csv" in command:  # to have a model, and to compile
        call(_FIT if "wine.model" in command else command)

    def work() -> Record:
        with folder:
            return {"command": f"reproduce {command}", "cpu_seconds": round(call(command), 2)}

    return work


def prepare(run: Run) -> Callable[[], Record]:
    return _method(run) if run.method in METHODS else _command(run)


EXPERIMENT = Experiment(plan, prepare, benchmark=True)
