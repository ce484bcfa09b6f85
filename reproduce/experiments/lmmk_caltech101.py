"""LMMK's Table 1: Caltech-101 with 5 to 30 training images a class."""

from reproduce.benchmarks import Protocol, load_protocol
from reproduce.benchmarks.image_rows import ATTEMPTS, count_repeats, in_order, measure
from reproduce.benchmarks.methods import READINGS
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.records import Run

ROWS = (
    *("kNN-ave", "SVM-ave", "DLK", "SimpleMKL", "Lasso-MKL", "RMKL", "KNMF-MKL"),
    *("GS-MKL", "MKL-DR", "DMKL", "MKL-TR", *READINGS),
)
SIZES = (5, 10, 15, 20, 25, 30)
SMOKE_SIZES = (4, 8)
#: The sizes that the paper prints for the SVM wrappers. The book scale runs only those, once.
PRINTED = {"SimpleMKL": (10, 20, 30), "Lasso-MKL": (10, 20, 30), "GS-MKL": SIZES[1:]}


def setting(n_per_class: int) -> str:
    """A training size as records name it."""
    return f"n_per_class={n_per_class}"


def plan(scale: str, repeats: int | None) -> list[Run]:
    """The table's rows at every size, and the attempts at the largest."""
    dataset, sizes = ("digits", SMOKE_SIZES) if scale == "smoke" else ("caltech101", SIZES)
    runs = []
    for size in sizes:
        for method in (*ROWS, *ATTEMPTS) if size == sizes[-1] else ROWS:
            count = count_repeats(method, scale, repeats)
            if scale == "book" and method in PRINTED:
                count = (repeats or 1) * (size in PRINTED[method])
            runs += [
                Run("lmmk_caltech101", dataset, method, setting(size), scale, seed)
                for seed in range(count)
            ]
    return in_order(runs)


def protocol(run: Run) -> Protocol:
    size = int(run.setting.partition("=")[2])
    return load_protocol(run.dataset, kernels="descriptors", n_per_class=size)


EXPERIMENT = TaskExperiment(plan, protocol=protocol, measure=measure, model_row="LMMK")
