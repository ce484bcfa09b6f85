"""LMKL-Net's Fig. 4, its variants and design choices, and what our own changes are worth."""

from reproduce.benchmarks import Protocol, load_protocol, networks
from reproduce.benchmarks.table import TaskExperiment
from reproduce.runs.records import Run

FIGURE_SETS = ("adult-8", "news20", "w7a")
#: One dense multiclass set and one sparse two-class set.
VARIANT_SETS = ("letter", "news20")
#: The sets on which the design choices are compared: two of each of the paper's tables.
CHOICE_SETS = ("adult-8", "news20", "covtype", "letter")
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


def _plan(scale: str, repeats: int | None) -> list[Run]:
    every = (*VARIANTS, *networks.CHOICES)
    cells: dict[str, tuple[str, ...]] = dict.fromkeys(FIGURE_SETS, _JUDGED)
    cells |= dict.fromkeys(VARIANT_SETS, VARIANTS)
    cells |= {name: (*cells.get(name, ()), *networks.CHOICES) for name in CHOICE_SETS}
    return [
        Run("lmklnet_gates", dataset, method, scale=scale, seed=seed)
        for seed in range(repeats or networks.REPEATS[scale])
        for dataset, methods in ({"breast_cancer": every} if scale == "smoke" else cells).items()
        for method in methods
    ]


def _protocol(run: Run) -> Protocol:
    size = _BOOK_SIZE if run.scale == "book" else {}
    return load_protocol(run.dataset, run.scale, kernels="rbf", **size)


EXPERIMENT = TaskExperiment(_plan, protocol=_protocol, model_row=networks.NET)
