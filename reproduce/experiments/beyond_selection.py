"""LMMK and six other feature selectors, on six sets of genes and three planted ones.

A run is one round of five folds, at every number of columns. The runs of ``TIMING`` repeat one
selection for all the methods in one process, side by side.
"""

from collections.abc import Callable

from threadpoolctl import threadpool_limits

from reproduce.benchmarks import selection_protocol as protocol
from reproduce.benchmarks.selection_peers import missing_package
from reproduce.benchmarks.selection_protocol import PLANTED, SELECTORS
from reproduce.datasets import wide
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

TIMING = "timing"
_REPEATS = {"smoke": 1, "book": 3, "paper": 10}
_SMOKE_SET, _SMOKE_SHAPE, _SMOKE_COUNTS = "synthetic XOR", (30, 6), (2,)


def plan(scale: str, repeats: int | None) -> list[Run]:
    sets = [_SMOKE_SET] if scale == "smoke" else [*wide.GENES, *PLANTED]
    seeds = range(repeats or _REPEATS[scale])
    cells = [(dataset, method, seed) for seed in seeds for dataset in sets for method in SELECTORS]
    cells += [(dataset, TIMING, 0) for dataset in (sets if scale == "smoke" else wide.GENES)]
    return [Run("beyond_selection", name, method, "", scale, seed) for name, method, seed in cells]


def prepare(run: Run) -> Callable[[], Record]:
    smoke, small = run.scale == "smoke", protocol.planted_table(_SMOKE_SET, run.seed, _SMOKE_SHAPE)
    X, y = small if smoke else protocol.table(run.dataset, run.seed)
    installed = [method for method in SELECTORS if not missing_package(method)]
    if run.method == TIMING:  # import and compile off the clock
        protocol.side_by_side(installed, *small, *_SMOKE_COUNTS)

    def work() -> Record:
        with threadpool_limits(1):
            if run.method == TIMING:
                return protocol.side_by_side(installed, X, y, *(_SMOKE_COUNTS if smoke else ()))
            counts = _SMOKE_COUNTS if smoke else protocol.COUNTS
            return protocol.cross_validate(SELECTORS[run.method], X, y, run.seed, counts)

    return work


EXPERIMENT = Experiment(
    plan,
    prepare,
    benchmark=lambda run: run.method == TIMING,
    lacks=lambda run: missing_package(run.method),
)
