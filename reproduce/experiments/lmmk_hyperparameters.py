"""LMMK's Fig. 2: accuracy and sparsity as one of λ, μ and k varies and the others stay tuned."""

from reproduce.benchmarks import Task, book_method, evaluate
from reproduce.benchmarks.image_rows import ONE_SPLIT, count_repeats, in_order
from reproduce.benchmarks.methods import READINGS, settable
from reproduce.benchmarks.table import TaskExperiment, of_kind
from reproduce.runs.records import Record, Run

SWEEPS: dict[str, tuple[float, ...]] = {
    "lam": (0, 2, 4, 6, 8, 10, 12, 14),
    "lam_ratio": (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 1),
    "mu": (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
    "n_neighbors": (1, 2, 3, 4, 5, 7, 10, 15, 20, 30),
}
_SMOKE_SWEEPS = {"lam": (0, 14), "lam_ratio": (0.1, 1), "mu": (0.5, 1), "n_neighbors": (1, 10)}
#: The setting at which all three are tuned, as in Table 3.
TUNED = "tuned"


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Every point under both readings. VOC's one split is swept once at book scale."""
    smoke = scale == "smoke"
    sweeps = _SMOKE_SWEEPS if smoke else SWEEPS
    points = [f"{name}={value}" for name, values in sweeps.items() for value in values]

    def count(dataset: str) -> int:
        once = scale == "book" and dataset == ONE_SPLIT
        return count_repeats("LMMK", scale, repeats or int(once))

    return in_order(
        Run("lmmk_hyperparameters", dataset, method, point, scale, seed)
        for dataset in (("digits",) if smoke else ("flowers17", "voc2007"))
        for method in READINGS
        for point in (TUNED, *points)
        for seed in range(count(dataset))
    )


def measure(run: Run, task: Task) -> Record:
    model = book_method(run.method, task)
    if run.setting != TUNED:
        name, _, value = run.setting.partition("=")
        model.set_params(fixed={name: int(value) if name == "n_neighbors" else float(value)})
    return evaluate(model, task)


EXPERIMENT = TaskExperiment(
    plan,
    protocol=of_kind("descriptors"),
    measure=measure,
    settable=lambda run: settable(run) if run.setting == TUNED else (),
)
