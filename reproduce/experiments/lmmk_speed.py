"""LMMK's solver and alignment kernel against their peers, and their growth (§3.3).

All but the tuning runs on one thread, and each peer is timed in the same run as its rival.
A round includes the checks of the input and the choice of neighbours.
"""

import time
import tracemalloc
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.optimize import linprog
from threadpoolctl import threadpool_limits

from reproduce.benchmarks import load_protocol, load_task, selection_peers
from reproduce.benchmarks.images import DESCRIPTORS_OF
from reproduce.benchmarks.planted import planted_stack
from reproduce.core.errors import InputError
from reproduce.core.estimator import encode_labels
from reproduce.core.stack import Array
from reproduce.datasets import load, wide
from reproduce.kernels import AlignmentKernels, FeatureKernels, ViewKernels, global_alignment
from reproduce.lmmk import LMMK, LMMKCV, LMMKSelector
from reproduce.lmmk.problem import Samples
from reproduce.lmmk.rounds import first_problem
from reproduce.runs.experiment import Experiment
from reproduce.runs.measuring import best_time, in_fresh_process, peak_memory
from reproduce.runs.records import Record, Run

SOLVER, ALIGNMENT, SELECTOR = "LMMK", "alignment kernel", "LMMKSelector"
BOTH = "LMMK and its kernels"
_N_FEATURES = 20


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is the benchmark's name and then its sizes, as in ``"long 3000"``."""
    if scale == "smoke":
        real, shapes = "digits", ["large 90 4 6", "wide 14 40 2"]
        shapes += ["samples 30 4 3", "samples 60 4 3", "kernels 30 4 3", "kernels 30 8 3"]
        series = ["channels 2 3 10", "long 50"]
        shapes += ["noise 20 70", "tuned 12 3 2"]
        tables, genes = ["table 30 40"], []
        both = [("digits", "series"), ("digits", "images")]
    else:
        real, shapes = "utkinect", ["large 3060 10 102", "wide 267 963 7"]
        shapes += [f"samples {n} 10 10" for n in (400, 700, 1250, 2250, 4000)]
        shapes += [f"kernels 600 {m} 10" for m in (10, 18, 32, 56, 100)]
        series = ["channels 1 100 100", "channels 22 22 100", "channels 60 13 100", "long 3000"]
        shapes += ["noise 400 500", "tuned 267 963 7"]
        sizes = ("200 2000", "200 20000", "2000 2000", "500 100", "5000 100", "50000 100")
        tables, genes = [f"table {size}" for size in sizes], list(wide.GENES)
        both = [("utkinect", "series"), ("auslan", "series"), ("flowers17", "images")]
    cells = [
        (real, SOLVER, "peers"),
        *((name, BOTH, setting) for name, setting in both),
        *(("synthetic", SOLVER, setting) for setting in shapes),
        *(("synthetic", ALIGNMENT, setting) for setting in series),
        *(("synthetic", SELECTOR, setting) for setting in tables),
        *((name, SELECTOR, "genes") for name in genes),
    ]
    seeds = range(repeats or 1)
    return [Run("lmmk_speed", *cell, scale, seed) for seed in seeds for cell in cells]


def _shape(Ks: Array, model: Any) -> Record:
    return {"n_train": len(Ks), "n_kernels": Ks.shape[2], "n_classes": len(model.classes_)}


def _solved(Ks: Array, model: Any, seconds: float) -> Record:
    found = {"n_selected": np.count_nonzero(model.weights_), "duality_gap": model.duality_gap_}
    return _shape(Ks, model) | found | {"seconds": seconds}


def _round(Ks: Array, y: Array) -> Record:
    LMMK(n_rounds=1).fit(*planted_stack(12, 70, 2))  # compile, or load the compiled code
    seconds, model = best_time(lambda: LMMK(n_rounds=1).fit(Ks, y))
    sizes = {"objective": model.objective_, "stack_mb": Ks.nbytes / 1e6}
    return _solved(Ks, model, seconds) | sizes


def _highs(Ks: Array, y: Array, presolve: bool) -> tuple[float, Any]:
    """The time and the optimum of HiGHS on the full dual, which has few rows."""

    def solve() -> float:
        default, samples = LMMK(), Samples(Ks, encode_labels(y)[1])
        problem = first_problem(samples, default.n_neighbors, default.mu, default.lam, "all")
        A, options = problem.rows(problem.triples()), {"presolve": presolve}
        dual = linprog(-np.ones(len(A)), A.T, problem.cost, bounds=(0, problem.mu), options=options)
        if not dual.success:
            raise RuntimeError(f"HiGHS failed: {dual.message}")
        return -dual.fun

    return best_time(solve, tries=2)


def _peers(run: Run) -> Record:
    task = load_task(run.dataset, run.seed, kernels="alignment")
    Ks, y = task.Ks_train, task.y_train
    ours = _round(Ks, y)
    reference = LMMK(n_rounds=1, solver="cvxpy")
    reference.fit(*planted_stack(12, 2, 2))  # import cvxpy
    cvxpy_seconds, _ = best_time(lambda: reference.fit(Ks, y), tries=2)
    highs_seconds, highs_objective = min(_highs(Ks, y, presolve) for presolve in (True, False))
    return ours | {
        "cvxpy_seconds": cvxpy_seconds,
        "cvxpy_objective": reference.objective_,
        "highs_seconds": highs_seconds,
        "highs_objective": highs_objective,
    }


def _with_kernels(build: Callable[[], Array], y: Array) -> Record:
    """The processor time to build a training stack, and that of LMMK's default fit to it."""
    kernel_seconds, Ks = best_time(build, tries=3, clock=time.process_time)
    LMMK().fit(Ks, y)  # the code is compiled for each type of stack
    seconds, model = best_time(lambda: LMMK().fit(Ks, y), tries=3, clock=time.process_time)
    return _shape(Ks, model) | {"kernel_seconds": kernel_seconds, "seconds": seconds}


def _series(run: Run) -> Record:
    protocol: Any = load_protocol(run.dataset, kernels="alignment")
    data, (train, _) = protocol.samples(), protocol.split(run.seed)
    X = [data.X[row] for row in train]
    builder = AlignmentKernels(length=protocol.length, cache=False)
    builder.fit(X[:2])  # compile, or load the compiled code
    return _with_kernels(lambda: builder.fit_transform(X), data.y[train])


def _images(run: Run) -> Record:
    """Describing the images is off the clock: its time grows as N, and it is no kernel yet."""
    from reproduce.descriptors import compare, describe_images

    protocol = load_protocol(run.dataset, kernels="descriptors")
    data, (train, _) = protocol.samples(), protocol.split(run.seed)
    images = [data.X[row] for row in train]
    values, _ = describe_images(images, DESCRIPTORS_OF[run.dataset], progress=False)
    compare({name: each[:2] for name, each in values.items()})  # compile
    builder = ViewKernels("precomputed")
    return _with_kernels(lambda: builder.fit_transform(compare(values, n_jobs=1)), data.y[train])


def _large(seed: int, *shape: int) -> Record:
    Ks, y = planted_stack(*shape, seed=seed)
    with threadpool_limits(1):
        ours = _round(Ks, y)
        w = np.ones(Ks.shape[2])
        product = min(
            best_time(lambda: Ks @ w)[0], best_time(lambda: Ks.reshape(-1, len(w)) @ w)[0]
        )
    return ours | {"product_seconds": product, "peak_memory_mb": round(peak_memory())}


def _in_products(Ks: Array, y: Array) -> Record:
    w = np.ones(Ks.shape[2])
    return _round(Ks, y) | {"product_seconds": best_time(lambda: Ks.reshape(-1, len(w)) @ w)[0]}


def _wide(run: Run, *shape: int) -> Record:
    return _in_products(*planted_stack(*shape, seed=run.seed))


def _shifted_table(seed: int, n_rows: int, n_columns: int) -> tuple[Array, Array]:
    """Two classes, which differ by one standard deviation in each of the first five columns."""
    X, y = np.random.default_rng(seed).normal(size=(n_rows, n_columns)), np.arange(n_rows) % 2
    X[:, :5] += y[:, None]
    return X, y


def _noise(run: Run, *shape: int) -> Record:
    X, y = _shifted_table(run.seed, *shape)
    return _in_products(FeatureKernels(scale=False).fit_transform(X), y)


def _tuned(run: Run, *shape: int) -> Record:
    Ks, y = planted_stack(*shape, seed=run.seed)
    LMMK().fit(*planted_stack(12, 70, 2))  # compile, or load the compiled code
    seconds, model = best_time(lambda: LMMKCV(n_jobs=2).fit(Ks, y), tries=1)
    return _solved(Ks, model, seconds)


def _selection(X: Array, y: Array) -> Record:
    LMMKSelector(1).fit(*_shifted_table(0, 30, 5))  # compile, or load the compiled code
    seconds, _ = best_time(lambda: LMMKSelector(_N_FEATURES).fit(X, y), tries=2)
    return {"n_train": len(y), "n_kernels": X.shape[1], "seconds": seconds}


def _table(seed: int, *shape: int) -> Record:
    return _selection(*_shifted_table(seed, *shape)) | {"peak_memory_mb": peak_memory()}


def _genes(run: Run) -> Record:
    data = load(run.dataset)
    theirs, _ = best_time(
        lambda: selection_peers.hsic_lasso(data.X, data.y, [_N_FEATURES], run.seed), 2, patience=8
    )
    return _selection(data.X, data.y) | {"hsic_seconds": theirs}


def _lacks(run: Run) -> str | None:
    return selection_peers.missing_package("HSIC Lasso") if run.setting == "genes" else None


def _growth(run: Run, *shape: int) -> Record:
    Ks, y = planted_stack(*shape, seed=run.seed)
    ours = _round(Ks, y)
    tracemalloc.start()
    try:
        LMMK(n_rounds=1).fit(Ks, y)
        return ours | {"working_mb": tracemalloc.get_traced_memory()[1] / 1e6}
    finally:
        tracemalloc.stop()


def tslearn_alignment(A: Array, B: Array, sigma: float) -> Array:
    """tslearn's normalised alignment kernel for each channel. It overflows on long series."""
    if not find_spec("tslearn"):
        raise InputError("This benchmark needs tslearn, from the `test` extra.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about optional packages that are not needed here
        from tslearn.metrics import cdist_gak

    channels = range(A.shape[1])
    return np.stack([cdist_gak(A[:, m, :, None], B[:, m, :, None], sigma) for m in channels], -1)


def log_space_alignment(x: Array, y: Array, sigma: float, band: int = 0) -> float:
    """log of the normalised alignment kernel of two single channels, in plain NumPy."""
    width = band + abs(len(x) - len(y)) if band else np.inf

    def log_alignment(x: Array, y: Array) -> float:
        # Anti-diagonal d of the table holds T[i, d - i] at position i.
        older, old = np.full((2, len(x) + 1), -np.inf)
        older[0] = 0
        for d in range(2, len(x) + len(y) + 1):
            i = np.arange(max(1, d - len(y)), min(len(x), d - 1) + 1)
            i = i[np.abs(2 * i - d) < width]
            log_g = -((x[i - 1] - y[d - i - 1]) ** 2) / (2 * sigma**2)
            log_g += np.log1p(-np.abs(2 * i - d) / width)
            new = np.full(len(x) + 1, -np.inf)
            paths = np.logaddexp(np.logaddexp(old[i], old[i - 1]), older[i - 1])
            new[i] = log_g - np.log(2 - np.exp(log_g)) + paths
            older, old = old, new
        return old[-1]

    return log_alignment(x, y) - (log_alignment(x, x) + log_alignment(y, y)) / 2


def _walks(seed: int, *shape: int) -> Array:
    """Random walks along the last axis, of about unit spread."""
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-1) / np.sqrt(shape[-1] / 2)


def _channels(run: Run, n_channels: int, n_series: int, length: int) -> Record:
    A, B = _walks(run.seed, 2, n_series, n_channels, length)
    sigma = float(np.sqrt(length))
    for kernel in (global_alignment, tslearn_alignment):  # compile
        kernel(A[:2, :1], B[:2, :1], sigma)
    seconds, ours = best_time(lambda: global_alignment(A, B, sigma))
    tslearn_seconds, theirs = best_time(lambda: tslearn_alignment(A, B, sigma), patience=5)
    return {
        "n_kernels": n_channels,
        "length": length,
        "n_cells": ours.size * length**2,
        "seconds": seconds,
        "tslearn_seconds": tslearn_seconds,
        "difference": np.abs(ours - theirs).max(),
    }


def _long(run: Run, length: int) -> Record:
    """One channel for each of three widths; the smallest is for series that hardly align."""
    x, y = _walks(run.seed, 2, 3, length)
    sigmas = np.sqrt(length) * np.array([1, 0.3, 0.1])
    ours = np.log(global_alignment([x], [y], sigmas)[0, 0])
    theirs = [log_space_alignment(*one) for one in zip(x, y, sigmas, strict=True)]
    return {"length": length, "difference": np.abs(ours - theirs).max()}


def prepare(run: Run) -> Callable[[], Record]:
    name, *words = run.setting.split()
    sizes = list(map(int, words))
    benchmarks: dict[str, Callable[..., Record]] = {
        "peers": _peers,
        "series": _series,
        "images": _images,
        "wide": _wide,
        "noise": _noise,
        "tuned": _tuned,
        "genes": _genes,
        "samples": _growth,
        "kernels": _growth,
        "channels": _channels,
        "long": _long,
    }

    def work() -> Record:
        if name == "table":  # in a new process, like the next
            return in_fresh_process(_table, run.seed, *sizes, threads=1)
        if name == "large":  # in a new process, whose peak memory is then the benchmark's alone
            return in_fresh_process(_large, run.seed, *sizes)
        with threadpool_limits(1):
            return benchmarks[name](run, *sizes)

    return work


EXPERIMENT = Experiment(plan, prepare, benchmark=True, lacks=_lacks)
