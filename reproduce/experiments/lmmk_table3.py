"""What the two columns of LMMK's Table 3 share: every row, and the attempts, on one set."""

from reproduce.benchmarks.image_rows import ATTEMPTS, count_repeats, in_order, measure
from reproduce.benchmarks.methods import READINGS
from reproduce.benchmarks.table import TaskExperiment, of_kind
from reproduce.runs.records import Run

ROWS = (
    *("kNN-ave", "SVM-ave", "Can-MKL", "DLK", "RMKL", "KNMF-MKL"),
    *("GS-MKL", "MKL-DR", "DMKL", "MKL-TR", *READINGS),
)


def table3_experiment(name: str, dataset: str) -> TaskExperiment:
    """The experiment of the notebook ``name``."""

    def plan(scale: str, repeats: int | None) -> list[Run]:
        return in_order(
            Run(name, "digits" if scale == "smoke" else dataset, method, "", scale, seed)
            for method in (*ROWS, *ATTEMPTS)
            for seed in range(count_repeats(method, scale, repeats))
        )

    return TaskExperiment(plan, protocol=of_kind("descriptors"), measure=measure, model_row="LMMK")
