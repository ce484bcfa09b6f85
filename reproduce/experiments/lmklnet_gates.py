"""LMKL-Net's Fig. 4, its variants and design choices, and what our own changes are worth."""

from reproduce.benchmarks import Protocol, Task, load_protocol, networks
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.records import Record, Run

FIGURE_SETS = ("adult-8", "news20", "w7a")
#: One dense multiclass set and one sparse two-class set.
VARIANT_SETS = ("letter", "news20")
#: The networks that the verdicts rest on, which run on every set.
_JUDGED = (
    *(networks.NET, networks.GATELESS, networks.HIDDEN),
    *(networks.CONSTANT, networks.NARROW, networks.WIDE),
)
VARIANTS = (
    *_JUDGED,
    networks.SPARSE,
    networks.UNSCALED,
    networks.UNDECAYED,
    networks.LITERAL,
)

_BOOK_SIZE = {"n_train": 1_000, "n_test": 2_000}
# The design choices get fewer samples, and more epochs to make up the same 200 steps.
_BOOK_CHOICES_SIZE = {"n_train": 300, "n_test": 2_000}
_BOOK_CHOICES_EPOCHS = 100


def _plan(scale: str, repeats: int | None) -> list[Run]:
    every = (*VARIANTS, *networks.CHOICES)
    cells = dict.fromkeys(FIGURE_SETS, _JUDGED) | dict.fromkeys(VARIANT_SETS, every)
    return [
        Run("lmklnet_gates", dataset, method, scale=scale, seed=seed)
        for seed in range(repeats or networks.REPEATS[scale])
        for dataset, methods in ({"breast_cancer": every} if scale == "smoke" else cells).items()
        for method in methods
    ]


def _protocol(run: Run) -> Protocol:
    size = _BOOK_CHOICES_SIZE if run.method in networks.CHOICES else _BOOK_SIZE
    return load_protocol(
        run.dataset, run.scale, kernels="rbf", **size if run.scale == "book" else {}
    )


def _measure(run: Run, task: Task) -> Record:
    if run.method in networks.CHOICES and run.scale == "book":
        return networks.measure_network(run, task, epochs=_BOOK_CHOICES_EPOCHS)
    return networks.measure_network(run, task)


EXPERIMENT = TaskExperiment(_plan, protocol=_protocol, measure=_measure, model_row=networks.NET)
