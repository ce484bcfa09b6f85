"""LMMK and six other feature selectors, on nine wide sets and three planted ones.

A run is one round of five folds, at every number of columns. The runs of ``TIMING`` repeat one
selection for all the methods in one process, side by side.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

from threadpoolctl import threadpool_limits

from reproduce.benchmarks import selection_protocol as protocol
from reproduce.benchmarks.selection_peers import missing_package, mrmr
from reproduce.benchmarks.selection_protocol import PLANTED, SELECTORS
from reproduce.datasets import wide
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

TIMING = "timing"
#: The setting in which mRMR cuts the one continuous set of genes further from each column's mean.
WIDER_CUT = "cut at 1 s.d."
_REPEATS = {"smoke": 1, "book": 3, "paper": 10}
_SMOKE_SET, _SMOKE_SHAPE, _SMOKE_COUNTS = "synthetic XOR", (30, 6), (2,)


def plan(scale: str, repeats: int | None) -> list[Run]:
    """The three larger sets have one round at book scale, and are too large for HSIC Lasso."""
    if scale == "smoke":
        methods = *SELECTORS, TIMING
        return [Run("beyond_selection", _SMOKE_SET, method, "", scale) for method in methods]
    runs = []
    for seed in range(repeats or _REPEATS[scale]):
        for name, method in product([*wide.NAMES, *PLANTED], SELECTORS):
            too_costly = method == "HSIC Lasso" or (seed and scale == "book" and not repeats)
            if name in (*wide.GENES, *PLANTED) or not too_costly:
                runs.append(Run("beyond_selection", name, method, "", scale, seed))
        runs.append(Run("beyond_selection", "GLIOMA", "mRMR", WIDER_CUT, scale, seed))
    return runs + [Run("beyond_selection", name, TIMING, "", scale) for name in wide.GENES]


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
            selector = partial(mrmr, cut=1) if run.setting == WIDER_CUT else SELECTORS[run.method]
            return protocol.cross_validate(selector, X, y, run.seed, counts)

    return work


EXPERIMENT = Experiment(
    plan,
    prepare,
    benchmark=lambda run: run.method == TIMING,
    lacks=lambda run: missing_package(run.method),
)
