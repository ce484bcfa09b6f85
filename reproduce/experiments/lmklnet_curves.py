"""LMKL-Net's Figs. 3 and 5: loss and accuracy over 200 epochs, for both architectures."""

from reproduce.benchmarks import Protocol, Task, load_protocol
from reproduce.benchmarks.networks import NET, REPEATS, SEPARATE, measure_network
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.records import Record, Run

BINARY_SETS = ("adult-8", "news20", "w7a")
MULTICLASS_SETS = ("covtype", "letter", "protein")

_BOOK_SIZE = {"n_train": 600, "n_test": 600}


def _plan(scale: str, repeats: int | None) -> list[Run]:
    sets = ("breast_cancer", "wine") if scale == "smoke" else BINARY_SETS + MULTICLASS_SETS
    return [
        Run("lmklnet_curves", dataset, method, scale=scale, seed=seed)
        for seed in range(repeats or REPEATS[scale])
        for method in (NET, SEPARATE)
        for dataset in sets
    ]


def _protocol(run: Run) -> Protocol:
    size = _BOOK_SIZE if run.scale == "book" else {}
    return load_protocol(run.dataset, run.scale, kernels="rbf", **size)


def _measure(run: Run, task: Task) -> Record:
    return measure_network(run, task, curves=True, epochs=12 if run.scale == "smoke" else 200)


EXPERIMENT = TaskExperiment(_plan, protocol=_protocol, measure=_measure)
