"""LMMK's Table 4: selecting the channels of multivariate time series."""

from reproduce.benchmarks.methods import READINGS
from reproduce.benchmarks.table import TaskExperiment, of_kind
from reproduce.benchmarks.tuning import baseline_repeats
from reproduce.runs.records import Run

BASELINE_ROWS = ("kNN-ave", "SVM-ave", "DLK", "RMKL", "KNMF-MKL", "MKL-DR", "DMKL", "MKL-TR")

#: Training samples, classes, and repetitions at book scale. The paper scale has 10 throughout.
SETS = {"utkinect": (100, 10, 10), "auslan": (1283, 95, 3), "pems-sf": (220, 7, 3)}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs that share a split are adjacent, so that they share its kernels."""
    methods = (*BASELINE_ROWS, *READINGS)
    if scale == "smoke":
        seeds = range(repeats or 1)
        return [Run("lmmk_mts", "digits", m, "", scale, seed) for seed in seeds for m in methods]
    runs = []
    for dataset, (n_train, n_classes, book_repeats) in SETS.items():
        wanted = repeats or (book_repeats if scale == "book" else 10)
        for seed in range(wanted):
            for method in methods:
                limited = method in BASELINE_ROWS and scale == "book" and not repeats
                if not limited or seed < baseline_repeats(method, n_train, n_classes, wanted):
                    runs.append(Run("lmmk_mts", dataset, method, "", scale, seed))
    return runs


EXPERIMENT = TaskExperiment(plan, protocol=of_kind("alignment"), model_row="LMMK")
