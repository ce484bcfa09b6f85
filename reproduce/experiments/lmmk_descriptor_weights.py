"""LMMK's Table 2: its weight on each descriptor of Caltech-101, and each one's own accuracy."""

from collections.abc import Callable
from functools import partial

from reproduce.benchmarks.image_kernels import DESCRIPTORS_OF
from reproduce.benchmarks.image_protocol import (
    Task,
    count_repeats,
    in_order,
    measure,
    measure_baseline,
)
from reproduce.benchmarks.methods import READINGS
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

#: The classifiers of the one kernel that the setting names, and the baselines that they are.
ALONE = {"kNN": "kNN-ave", "SVM": "SVM-ave"}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Both readings on all descriptors, and both classifiers on each."""
    dataset = "digits" if scale == "smoke" else "caltech101"
    cells = [(method, "") for method in READINGS]
    cells += [(method, name) for method in ALONE for name in DESCRIPTORS_OF[dataset]]
    return in_order(
        Run("lmmk_descriptor_weights", dataset, method, name, scale, seed)
        for method, name in cells
        for seed in range(count_repeats("kNN-ave" if method == "kNN" else method, scale, repeats))
    )


def prepare(run: Run) -> Callable[[], Record]:
    task = Task.of(run)
    if run.method in ALONE:
        return partial(measure_baseline, task, ALONE[run.method], run.setting)
    return partial(measure, task)


EXPERIMENT = Experiment(plan, prepare)
