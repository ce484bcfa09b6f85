"""LMKL-Net §4.3: training time and memory, as the samples and the classes grow.

``python -m reproduce.experiments.lmklnet_timing`` measures the networks on a GPU, as the first
stage of ``reproduce gpu`` does. It needs no data.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from reproduce.benchmarks.networks import ANCHORED, HIDDEN, SEPARATE, trains_network
from reproduce.benchmarks.timed_fit import EXACT, NETWORKS, SYNTHETIC, Trial, measure, measure_apart
from reproduce.runs.deadline import TimedWorker, compute_in_time
from reproduce.runs.experiment import Experiment
from reproduce.runs.planning import results_folder
from reproduce.runs.records import Record, Run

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
    """Lower precisions, and the largest problems of the ``book`` scale, wait for a GPU.

    So do Fig. 1's network and the other reading of Fig. 2, which get the first problem alone.
    """
    runs = []
    for seed in range(repeats or 1):
        for problem in _problems(scale):
            on_cpu = METHODS if problem in _PROBLEMS[scale] else ()
            layouts = (SEPARATE, HIDDEN) if problem == _problems(scale)[0] else ()
            for method in dict.fromkeys((*on_cpu, *NETWORKS, *layouts)):
                device = "cpu" if method in on_cpu else "cuda"
                runs.append(
                    Run(NAME, problem.dataset, method, problem.setting, scale, seed, "", device)
                )
    return runs


def prepare(run: Run) -> Callable[[], Record]:
    """Only main memory needs a process of its own: a GPU counts its memory itself."""
    problem = next(each for each in _problems(run.scale) if each.setting == run.setting)
    trial = Trial(run.dataset, run.method, *problem[:3], run.seed, run.device)
    apart = run.device == "cpu" and run.scale != "smoke"
    return partial(measure_apart if apart else measure, trial)


EXPERIMENT = Experiment(plan, prepare, trains_network, benchmark=True)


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
    deadline = time.time() + _TIME_LIMIT

    from reproduce.core.devices import resolve_device

    try:
        folder = results_folder(options.results_dir, options.scale, guests=False)
        resolve_device(options.device)
        folder.mkdir(parents=True, exist_ok=True)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    planned = filter(trains_network, plan(options.scale, None))
    runs = [replace(run, device=options.device, copy="synthetic") for run in planned]
    with TimedWorker(deadline) as worker:
        missing = [run for run in runs if not run.path(folder).exists()]
        return compute_in_time(missing, folder, worker)


if __name__ == "__main__":
    sys.exit(main())
