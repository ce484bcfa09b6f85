"""MKLClassifier's time and memory on synthetic tables, each beside a yardstick, on one thread."""

import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from reproduce.benchmarks.methods import MKL
from reproduce.benchmarks.scoring import scores
from reproduce.classifier import MKLClassifier
from reproduce.classifier.training import MOST_SOLVED
from reproduce.core.stack import Array
from reproduce.runs.experiment import Experiment
from reproduce.runs.measuring import costs
from reproduce.runs.records import Record, Run

FOREST, CHOLESKY = "a forest of 200 trees", "one Cholesky factorisation"
#: Each table's rows and columns, and what its fit is timed against.
SHAPES = {"400x30": FOREST, "200x20000": FOREST, "20000x20": CHOLESKY, "100000x20": ""}
#: The first model also predicts these numbers of rows, for the memory that it then takes.
PREDICTED = (10_000, 100_000)
_USEFUL, _TESTED = 8, 2_000


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is the table's shape."""
    shapes, seeds = ["40x8"] if scale == "smoke" else SHAPES, range(repeats or 1)
    return [Run("classifier_speed", "synthetic", MKL, s, scale, n) for n in seeds for s in shapes]


def _table(n_rows: int, n_columns: int, seed: list[int]) -> tuple[Array, Array]:
    """Gaussian columns. The class depends on the first few, alone and in pairs, and on noise."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    useful = X[:, :_USEFUL]
    signal = np.sin(useful * (1 + np.roll(useful, 1, axis=1))).sum(axis=1)
    return X, signal + 0.3 * rng.standard_normal(n_rows) > 0


def _yardstick(name: str, X: Array, y: Array) -> float:
    work: Callable[[], object] = partial(RandomForestClassifier(200, random_state=0).fit, X, y)
    if name == CHOLESKY:
        K = np.full((MOST_SOLVED, MOST_SOLVED), 0.5, dtype=np.float32, order="F")
        np.fill_diagonal(K, 1)
        work = partial(linalg.cho_factor, K, lower=True, overwrite_a=True, check_finite=False)
    with costs() as spent:
        work()
    return spent["cpu_seconds"]


def _memory_to_predict(model: MKLClassifier, X: Array) -> float:
    """The peak in MB, beyond the rows themselves."""
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6, 1)


def _measure(run: Run) -> Record:
    n_rows, n_columns = map(int, run.setting.split("x"))
    X, y = _table(n_rows, n_columns, [run.seed, 0])  # a shorter table has a longer one's first rows
    new, truth = _table(_TESTED, n_columns, [run.seed, 1])
    with threadpool_limits(1):
        with costs() as record:
            model = MKLClassifier(random_state=run.seed).fit(X, y)
        record |= {"n_train": n_rows, **scores(truth, model.predict(new))}
        if name := SHAPES.get(run.setting):
            record |= {"yardstick": name, "yardstick_seconds": _yardstick(name, X, y)}
        if run.setting == next(iter(SHAPES)):
            tables = (_table(n, n_columns, [run.seed, 2])[0] for n in PREDICTED)
            record["predict_mb"] = [_memory_to_predict(model, rows) for rows in tables]
    return record


EXPERIMENT = Experiment(plan, prepare=lambda run: partial(_measure, run), benchmark=True)
