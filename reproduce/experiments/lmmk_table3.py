"""What the two columns of LMMK's Table 3 share: every row, and the attempts, on one set."""

from collections.abc import Callable
from functools import partial

from reproduce.benchmarks.image_protocol import ATTEMPTS, Task, count_repeats, in_order, measure
from reproduce.benchmarks.methods import READINGS
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

ROWS = (
    *("kNN-ave", "SVM-ave", "Can-MKL", "DLK", "RMKL", "KNMF-MKL"),
    *("GS-MKL", "MKL-DR", "DMKL", "MKL-TR", *READINGS),
)


def _prepare(run: Run) -> Callable[[], Record]:
    return partial(measure, Task.of(run))


def table3_experiment(name: str, dataset: str) -> Experiment:
    """The experiment of the notebook ``name``."""

    def plan(scale: str, repeats: int | None) -> list[Run]:
        return in_order(
            Run(name, "digits" if scale == "smoke" else dataset, method, "", scale, seed)
            for method in (*ROWS, *ATTEMPTS)
            for seed in range(count_repeats(method, scale, repeats))
        )

    return Experiment(plan, _prepare)
