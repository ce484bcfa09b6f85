"""LMMK's solver and alignment kernel against their peers, and their growth (§3.3).

Everything runs on one thread, and each peer is timed in the same run as the code it is compared
with. A round includes the checks of the input and the choice of neighbours.
"""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from reproduce.benchmarks import lmmk_peers, load_task
from reproduce.benchmarks.planted import planted_stack
from reproduce.core.estimator import encode_labels
from reproduce.core.stack import Array
from reproduce.kernels import global_alignment
from reproduce.lmmk import LMMK
from reproduce.lmmk.problem import Samples
from reproduce.lmmk.rounds import first_problem
from reproduce.runs.experiment import Experiment
from reproduce.runs.measuring import best_time, in_fresh_process, peak_memory
from reproduce.runs.records import Record, Run

SOLVER, ALIGNMENT = "LMMK", "alignment kernel"
_HIGHS_LIMIT = {"smoke": 10, "book": 150, "paper": 7200}  # seconds, on the wide problem
_HIGHS_BYTES = 120  # the memory that it takes, through SciPy, for each entry of the constraints


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is the benchmark's name and then its sizes, as in ``"long 3000"``."""
    if scale == "smoke":
        real, shapes = "digits", ["large 90 4 6", "wide 14 40 2"]
        shapes += ["samples 30 4 3", "samples 60 4 3", "kernels 30 4 3", "kernels 30 8 3"]
        series = ["channels 2 3 10", "long 50"]
    else:
        real, shapes = "utkinect", ["large 3060 10 102", "wide 267 963 7"]
        shapes += [f"samples {n} 10 10" for n in (400, 700, 1250, 2250, 4000)]
        shapes += [f"kernels 600 {m} 10" for m in (10, 18, 32, 56, 100)]
        series = ["channels 1 100 100", "channels 22 22 100", "channels 60 13 100", "long 3000"]
    cells = [
        (real, SOLVER, "peers"),
        *(("synthetic", SOLVER, setting) for setting in shapes),
        *(("synthetic", ALIGNMENT, setting) for setting in series),
    ]
    seeds = range(repeats or 1)
    return [Run("lmmk_speed", *cell, scale, seed) for seed in seeds for cell in cells]


def _round(Ks: Array, y: Array) -> Record:
    LMMK(n_rounds=1).fit(*planted_stack(12, 2, 2))  # compile, or load the compiled code
    seconds, model = best_time(lambda: LMMK(n_rounds=1).fit(Ks, y))
    return {
        "n_train": len(y),
        "n_kernels": Ks.shape[2],
        "n_classes": len(model.classes_),
        "n_selected": np.count_nonzero(model.weights_),
        "seconds": seconds,
        "objective": model.objective_,
        "duality_gap": model.duality_gap_,
        "stack_mb": Ks.nbytes / 1e6,
    }


def _highs(Ks: Array, y: Array, presolve: bool, limit: float = np.inf) -> tuple[float, Any]:
    def solve() -> float | None:
        default, samples = LMMK(), Samples(Ks, encode_labels(y)[1])
        problem = first_problem(samples, default.n_neighbors, default.mu, default.lam, "all")
        return lmmk_peers.highs_objective(problem, presolve, limit)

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


def _large(seed: int, *shape: int) -> Record:
    Ks, y = planted_stack(*shape, seed=seed)
    with threadpool_limits(1):
        ours = _round(Ks, y)
        w = np.ones(Ks.shape[2])
        product = min(
            best_time(lambda: Ks @ w)[0], best_time(lambda: Ks.reshape(-1, len(w)) @ w)[0]
        )
    return ours | {"product_seconds": product, "peak_memory_mb": round(peak_memory())}


def _wide(run: Run, *shape: int) -> Record:
    Ks, y = planted_stack(*shape, seed=run.seed)
    ours, limit = _round(Ks, y), _HIGHS_LIMIT[run.scale]
    n_entries = LMMK().n_neighbors * Ks.size * (1 - 1 / ours["n_classes"])
    if (needed := _HIGHS_BYTES * n_entries) > psutil.virtual_memory().available:
        return ours | {"note": f"HiGHS was not run: it needs about {needed / 1e9:.0f} GB."}
    seconds, objective = _highs(Ks, y, False, limit)
    return ours | {"highs_seconds": seconds, "highs_objective": objective, "highs_limit": limit}


def _growth(run: Run, *shape: int) -> Record:
    Ks, y = planted_stack(*shape, seed=run.seed)
    ours = _round(Ks, y)
    tracemalloc.start()
    try:
        LMMK(n_rounds=1).fit(Ks, y)
        return ours | {"working_mb": tracemalloc.get_traced_memory()[1] / 1e6}
    finally:
        tracemalloc.stop()


def _walks(seed: int, *shape: int) -> Array:
    """Random walks along the last axis, of about unit spread."""
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-1) / np.sqrt(shape[-1] / 2)


def _channels(run: Run, n_channels: int, n_series: int, length: int) -> Record:
    A, B = _walks(run.seed, 2, n_series, n_channels, length)
    sigma = float(np.sqrt(length))
    for kernel in (global_alignment, lmmk_peers.tslearn_alignment):  # compile
        kernel(A[:2, :1], B[:2, :1], sigma)
    seconds, ours = best_time(lambda: global_alignment(A, B, sigma))
    tslearn_seconds, theirs = best_time(
        lambda: lmmk_peers.tslearn_alignment(A, B, sigma), patience=5
    )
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
    theirs = [lmmk_peers.log_space_alignment(*one) for one in zip(x, y, sigmas, strict=True)]
    return {"length": length, "difference": np.abs(ours - theirs).max()}


def prepare(run: Run) -> Callable[[], Record]:
    name, *words = run.setting.split()
    sizes = list(map(int, words))
    benchmarks: dict[str, Callable[..., Record]] = {
        "peers": _peers,
        "wide": _wide,
        "samples": _growth,
        "kernels": _growth,
        "channels": _channels,
        "long": _long,
    }

    def work() -> Record:
        if name == "large":  # in a new process, whose peak memory is then the benchmark's alone
            return in_fresh_process(_large, run.seed, *sizes)
        with threadpool_limits(1):
            return benchmarks[name](run, *sizes)

    return work


EXPERIMENT = Experiment(plan, prepare, benchmark=True)
