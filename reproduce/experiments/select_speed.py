"""The time and memory of ``reproduce select``, as a user meets them: a new process on a CSV file.

The peer does the same job with scikit-learn: it selects columns for a kNN classifier by forward
search, once in each of five outer folds and once on all rows. It runs inside this process, so it
is spared the start-up and the reading of the file.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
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
from reproduce.runs import provenance
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

SELECT, PEER = "reproduce select", "forward selection"
_INFORMATIVE = 5


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is the table's rows and columns, as in ``"1000x30"``."""
    cells = [(SELECT, "1000x30"), (PEER, "1000x30"), (SELECT, "10000x30")]
    cells += [(SELECT, "250x30"), (SELECT, "250x120")]
    if scale == "smoke":
        cells = [(SELECT, "30x3"), (PEER, "30x3")]
    seeds = range(repeats or 1)
    return [Run("select_speed", "synthetic", *cell, scale, s) for s in seeds for cell in cells]


def _command(path: Path) -> tuple[dict[str, Any], Record]:
    """What ``select`` prints, and its process's costs."""
    command = [sys.executable, "-m", "reproduce", "select", str(path), "--json"]
    out, errors = path.with_suffix(".json"), path.with_suffix(".log")
    start = time.perf_counter()
    with out.open("wb") as stdout, errors.open("wb") as stderr:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        with provenance.sampled(process.pid) as usage:
            process.wait()
    seconds = round(time.perf_counter() - start, 2)
    if process.returncode:
        raise ChildProcessError(errors.read_text(errors="replace"))
    costs = {"seconds": seconds, "cpu_seconds": round(usage.cpu_seconds, 2)}
    return json.loads(out.read_bytes()), costs | {"peak_memory_mb": usage.peak_memory_mb}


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


def prepare(run: Run) -> Callable[[], Record]:
    """Three classes that depend on the first five columns, among columns of noise."""
    n_rows, n_columns = map(int, run.setting.split("x"))
    n_informative = min(_INFORMATIVE, n_columns)
    X, y = make_classification(
        n_rows,
        n_columns,
        n_informative=n_informative,
        n_redundant=0,
        n_classes=3,
        shuffle=False,
        random_state=run.seed,
    )
    if run.method == SELECT and run.scale != "smoke":
        _select(X[:: n_rows // 30, :3], y[:: n_rows // 30])  # the first run ever compiles code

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
