"""The time and memory of ``reproduce select``, as a user meets them: a new process on a CSV file.

The peer does the same job with scikit-learn: it selects columns for a kNN classifier by forward
search, once in each of five outer folds and once on all rows. It runs inside this process, so it
is spared the start-up and the reading of the file.
"""

import io
import json
import runpy
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reproduce.core.stack import Array
from reproduce.runs.experiment import Experiment
from reproduce.runs.measuring import in_fresh_process, peak_memory
from reproduce.runs.records import Record, Run

SELECT, PEER = "reproduce select", "forward selection"
_SHAPES = ("1000x30", "10000x30", "100x8", "250x30", "62x2000", "250x120", "1500x10", "5000x10")
_INFORMATIVE = 5


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is the table's rows and columns, as in ``"1000x30"``."""
    cells = [*((SELECT, shape) for shape in _SHAPES), (PEER, "1000x30")]
    if scale == "smoke":
        cells = [(SELECT, "30x3"), (PEER, "30x3")]
    seeds = range(repeats or 1)
    return [Run("select_speed", "synthetic", *cell, scale, s) for s in seeds for cell in cells]


def _as_main(path: Path) -> tuple[dict[str, Any], Record]:
    sys.argv[1:] = ["select", str(path), "--json"]
    with redirect_stdout(io.TextIOWrapper(printed := io.BytesIO(), write_through=True)):
        try:
            runpy.run_module("reproduce", run_name="__main__")
        except SystemExit as ended:
            if ended.code:
                raise
        result = json.loads(printed.getvalue())
    costs = {"cpu_seconds": round(time.process_time(), 2), "peak_memory_mb": round(peak_memory())}
    return result, costs


def _command(path: Path) -> tuple[dict[str, Any], Record]:
    """What ``select`` prints, and the costs of a process that does nothing else."""
    start = time.perf_counter()
    result, costs = in_fresh_process(_as_main, path)
    return result, costs | {"seconds": round(time.perf_counter() - start, 2)}


def _select(X: Array, y: Array) -> tuple[Record, list[int]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(path, index=False)
        result, costs = _command(path)
    kept = [int(name[1:]) for name, weight in result["weights"].items() if weight]
    return {"accuracy": result["accuracy"], **costs}, kept


def _peer(X: Array, y: Array) -> tuple[Record, list[int]]:
    search = SequentialFeatureSelector(KNeighborsClassifier(), tol=1e-3, cv=4)
    model = make_pipeline(StandardScaler(), search, KNeighborsClassifier())
    outer = StratifiedKFold(5, shuffle=True, random_state=0)
    n_jobs = -1 if len(y) > 100 else 1  # workers take seconds to start
    accuracy = 100 * cross_val_score(model, X, y, cv=outer, n_jobs=n_jobs).mean()
    model.fit(X, y)
    return {"accuracy": round(accuracy, 4)}, search.get_support(indices=True).tolist()


def _table(setting: str, seed: int) -> tuple[Array, Array]:
    """Three classes that depend on the first five columns, among columns of noise."""
    n_rows, n_columns = map(int, setting.split("x"))
    return make_classification(
        n_rows,
        n_columns,
        n_informative=min(_INFORMATIVE, n_columns),
        n_redundant=0,
        n_classes=3,
        shuffle=False,
        random_state=seed,
    )


@cache
def _warm_up() -> None:
    """The first run after installing compiles code, and keeps it on disk."""
    _select(*_table("30x3", 0))


def prepare(run: Run) -> Callable[[], Record]:
    X, y = _table(run.setting, run.seed)
    n_rows, n_columns = X.shape
    n_informative = min(_INFORMATIVE, n_columns)
    if run.method == SELECT and run.scale != "smoke":
        _warm_up()

    def work() -> Record:
        values, kept = (_select if run.method == SELECT else _peer)(X, y)
        return values | {
            "n_rows": n_rows,
            "n_columns": n_columns,
            "n_selected": len(kept),
            "n_informative": n_informative,
            "n_informative_selected": sum(column < n_informative for column in kept),
        }

    return work


EXPERIMENT = Experiment(plan, prepare, benchmark=True)
