"""Kernels from the layers of pretrained networks, which §4.2 of LMMK suggests and never tries."""

from importlib.util import find_spec

from reproduce.benchmarks import Protocol, Task, book_method, evaluate, load_protocol
from reproduce.benchmarks.image_methods import BestSingleKernel
from reproduce.benchmarks.image_rows import ONE_SPLIT
from reproduce.benchmarks.methods import WITH_SVM
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.records import Record, Run

SETS = ("caltech101", "flowers17", "voc2007")
SINGLE_KNN, SINGLE_SVM = "kNN (best single kernel)", "SVM (best single kernel)"
METHODS = ("kNN-ave", SINGLE_KNN, "LMMK", "SVM-ave", SINGLE_SVM, WITH_SVM)

_REPEATS = {"smoke": 1, "book": 3, "paper": 10}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs that share a set and a split are adjacent, so that they share the kernels."""
    return [
        Run("beyond_pretrained", dataset, method, "", scale, seed)
        for dataset in (("digits",) if scale == "smoke" else SETS)
        for seed in range(1 if dataset == ONE_SPLIT else repeats or _REPEATS[scale])
        for method in METHODS
    ]


def protocol(run: Run) -> Protocol:
    return load_protocol(run.dataset, kernels="pretrained", device=run.device)


def measure(run: Run, task: Task) -> Record:
    if run.method in (SINGLE_KNN, SINGLE_SVM):
        model = BestSingleKernel("kNN-ave" if run.method == SINGLE_KNN else "SVM-ave", run.seed)
        record = evaluate(model, task) | {"alone": model.alone_.round(2)}
    else:
        record = evaluate(book_method(run.method, task), task)
    return record | {"kernels": task.kernel_names}


def _lacks(run: Run) -> str | None:
    if find_spec("transformers"):
        return None
    return "Pretrained networks need the `deep` extra, which is: pip install transformers"


EXPERIMENT = TaskExperiment(
    plan,
    protocol=protocol,
    measure=measure,
    uses_device=lambda run: True,
    lacks=_lacks,
    model_row="LMMK",
)
