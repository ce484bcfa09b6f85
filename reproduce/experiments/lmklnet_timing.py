"""LMKL-Net §4.3: training time and memory, as the samples and the classes grow.

``python -m reproduce.experiments.lmklnet_timing`` measures the networks on a GPU. It needs only
torch, NumPy, SciPy, scikit-learn and pandas, and no data.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from reproduce.benchmarks.timed_fit import (
    ANCHORED,
    EXACT,
    NETWORKS,
    SYNTHETIC,
    Trial,
    measure,
    measure_apart,
)
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run, new_record, write_record

NAME = "lmklnet_timing"
METHODS = (EXACT, ANCHORED, "OBSCURE", "UNIFORM")
PAPER_SIZE, PAPER_CLASSES = 20_000, 1000

_TIME_LIMIT = 570  # seconds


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


_PROBLEMS = {
    "smoke": [Problem(20, 2, 3), Problem(60, 2, 3), Problem(60, 10, 3), Problem(90, 10, 0)],
    "book": [
        Problem(2000, 1000, 30),
        *(Problem(2000, classes, 15) for classes in (2, 10, 100)),
        *(Problem(size, 10, 30) for size in (600, 200)),
        Problem(6000, 1000, 0),
    ],
    "paper": [
        *_cross((PAPER_SIZE, 6000, 2000), 50),
        Problem(PAPER_SIZE, PAPER_CLASSES, 50, "aloi"),
    ],
}
_GPU_PROBLEMS = {"book": _cross((PAPER_SIZE, 6000), 10)}


def _problems(scale: str) -> list[Problem]:
    return _GPU_PROBLEMS.get(scale, []) + _PROBLEMS[scale]


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Mixed precision, and the largest problems of the ``book`` scale, wait for a GPU."""
    runs = []
    for seed in range(repeats or 1):
        for problem in _problems(scale):
            on_cpu = METHODS if problem in _PROBLEMS[scale] else ()
            for method in dict.fromkeys((*on_cpu, *NETWORKS)):
                device = "cpu" if method in on_cpu else "cuda"
                runs.append(
                    Run(NAME, problem.dataset, method, problem.setting, scale, seed, "", device)
                )
    return runs


def prepare(run: Run) -> Callable[[], Record]:
    """At ``smoke`` scale, whose figures mean nothing, runs do without a process of their own."""
    problem = next(each for each in _problems(run.scale) if each.setting == run.setting)
    trial = Trial(run.dataset, run.method, *problem[:3], run.seed, run.device)
    return partial(measure if run.scale == "smoke" else measure_apart, trial)


EXPERIMENT = Experiment(plan, prepare, lambda run: run.method in NETWORKS, benchmark=True)


def _within(seconds: float, work: Callable[[], Record]) -> Record:
    """The work's value, or a ``TimeoutError``. Abandoned work ends with this process."""
    future: Future[Record] = Future()

    def attempt() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=attempt, daemon=True).start()
    return future.result(seconds)


def main(arguments: Sequence[str] | None = None) -> int:
    """Record the networks' runs that ``--results-dir`` lacks, the paper's size first."""
    parser = argparse.ArgumentParser(
        prog=f"python -m reproduce.experiments.{NAME}",
        description="Time LMKL-Net on a GPU. Stops within ten minutes; repeat it to go on.",
    )
    parser.add_argument("--device", choices=("cuda", "mps", "cpu"), default="cuda")
    parser.add_argument("--scale", choices=("smoke", "book"), default="book")
    parser.add_argument("--results-dir", type=Path, default=Path("reruns"), metavar="DIR")
    options = parser.parse_args(arguments)
    deadline = time.monotonic() + _TIME_LIMIT

    from reproduce.core.files import committed_results
    from reproduce.lmklnet.devices import resolve_device

    folder = options.results_dir.resolve()
    if options.scale == "smoke" and folder.is_relative_to(committed_results()):
        parser.error(f"Runs at smoke scale are never stored in {committed_results()}.")
    try:
        resolve_device(options.device)
        folder.mkdir(parents=True, exist_ok=True)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    runs = [
        replace(run, device=options.device, copy="synthetic")
        for run in plan(options.scale, None)
        if run.method in NETWORKS
    ]
    n_failed = 0
    for run in runs:
        if run.path(folder).exists():
            continue
        try:
            values = _within(deadline - time.monotonic(), prepare(run))
        except TimeoutError:
            print("Time is up. Repeat the command to measure the rest.")
            break
        except ChildProcessError as error:
            print(f"{run.method}, {run.setting}: {error}", file=sys.stderr)
            n_failed += 1
            continue
        write_record(new_record(run, values | {"data_checksum": ""}), folder)
        print(f"{run.method}, {run.setting}: {values['seconds']} s", flush=True)
    print(
        f"{sum(run.path(folder).exists() for run in runs)} of {len(runs)} records are in {folder}."
    )
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
