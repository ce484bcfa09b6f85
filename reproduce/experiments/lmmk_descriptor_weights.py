"""LMMK's Table 2: its weight on each descriptor of Caltech-101, and each one's own accuracy."""

from reproduce.benchmarks import Task, book_method, evaluate
from reproduce.benchmarks.image_rows import count_repeats, in_order
from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.benchmarks.methods import READINGS
from reproduce.benchmarks.table import TaskExperiment, of_kind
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


def measure(run: Run, task: Task) -> Record:
    if run.method in ALONE:
        task = task.only(task.kernel_names.index(run.setting))
    return evaluate(book_method(ALONE.get(run.method, run.method), task), task)


EXPERIMENT = TaskExperiment(plan, protocol=of_kind("descriptors"), measure=measure)
