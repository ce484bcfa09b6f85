"""Choosing hyper-parameters on the image sets, from training images alone.

The ``paper`` scale searches every grid in every run. The ``book`` scale economises, by rules that
depend on the set and the method and never on the clock. A search is remembered on disk, because
several pages and repetitions need the same one.
"""

import inspect
import time
import warnings
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from reproduce.baselines import BASELINES
from reproduce.baselines.search import search_grid
from reproduce.benchmarks.image_kernels import (
    classic_distances,
    image_set,
    image_split,
    kernels_from,
)
from reproduce.core.files import cache_folder
from reproduce.core.folds import stratified_folds, stratified_split
from reproduce.core.stack import Array
from reproduce.lmmk import LMMKCV

WIDE_GRID = "LMMK (wide grid)"
#: The methods that call an SVM in a loop.
WRAPPERS = ("SimpleMKL", "Lasso-MKL", "Can-MKL", "GS-MKL")

# k goes beyond the paper's 5 to kNN-ave's 15, since the best number of voters can lie there.
_KS, _RATIOS = (1, 3, 5, 9, 15), (0.0, 0.001, 0.01, 0.03, 0.1, 0.3)
_LMMK_GRIDS: dict[str, dict[str, Any]] = {
    "LMMK": {"n_neighbors": _KS, "mus": (0.5, 0.7), "lam_ratios": _RATIOS},
    "LMMK (nearest)": {
        "n_neighbors": _KS,
        "mus": (0.5, 0.7, 0.9, 0.99, 1.0),  # on VOC, even 0.99 zeroes all the weights
        "lam_ratios": _RATIOS,
        "impostors": "nearest",
    },
    WIDE_GRID: {
        "n_neighbors": (1, 5, 15, 30),
        "mus": (0.01, 0.1, 0.5, 1.0),
        "lam_ratios": (0.0, 0.01, 0.1),
    },
}
_SMOKE_GRID: dict[str, Any] = {"n_neighbors": (1, 3), "mus": (0.9,), "lam_ratios": (0.0, 0.1)}
_SAMPLE, _SLOW_SAMPLE, _WRAPPER_CLASSES = 1515, 750, 25


@dataclass(frozen=True)
class Search:
    """The settings that a search tried, best first; its CPU seconds; and how it economised."""

    ranking: list[dict[str, Any]]
    seconds: float
    note: str


def estimator(method: str, seed: int) -> Any:
    """A baseline with its defaults, seeded if it draws random numbers."""
    model = BASELINES[method]()
    return model.set_params(random_state=seed) if "random_state" in model.get_params() else model


def tuning_sample(method: str, dataset: str, y: Array, seed: int) -> Array:
    """The positions, among training images with the labels ``y``, that the book scale tunes on.

    Caltech-101 loses whole classes, which keeps the number of neighbours that an image has.
    """
    slow = method in (*WRAPPERS, "MKL-TR")
    if dataset != "caltech101":
        return stratified_split(y, _SLOW_SAMPLE if slow else len(y), seed)[0]
    if method == "LMMK (nearest)":  # the μ that it needs grows with the number of classes
        return np.arange(len(y))
    classes = np.random.default_rng(seed).permutation(np.unique(y))
    n_classes = (_SLOW_SAMPLE if slow else _SAMPLE) * len(classes) // len(y)
    n_classes = _WRAPPER_CLASSES if method in WRAPPERS else n_classes
    return np.flatnonzero(np.isin(y, classes[:n_classes]))


def search(
    method: str,
    dataset: str,
    scale: str,
    seed: int,
    n_per_class: int | None = None,
    descriptor: str | None = None,
) -> Search:
    """Cross-validate a method's grid for one repetition, on all kernels or on one descriptor's."""
    economical = scale != "paper"
    once = economical and (dataset == "caltech101" or method == WIDE_GRID)
    seed = 0 if once else seed
    train, _ = image_split(dataset, seed, n_per_class)
    y = image_set(dataset).y
    kept = train[tuning_sample(method, dataset, y[train], seed)] if economical else train
    n_folds = 3 if economical and dataset != "flowers17" else 5

    if method in _LMMK_GRIDS:
        grid = _LMMK_GRIDS[method] | (_SMOKE_GRID if scale == "smoke" else {})
        model = LMMKCV(**grid, cv=n_folds, random_state=seed)
    else:
        model = estimator(method, seed)
    distances = classic_distances(dataset)
    distances = {descriptor: distances[descriptor]} if descriptor else distances
    code = inspect.getsource(inspect.getmodule(model) or type(model))
    rows = [matrix[kept[:8]].tobytes() for matrix in distances.values()]
    key = joblib.hash((code, repr(model), getattr(model, "grid", None), rows))
    remembered = joblib.Memory(cache_folder() / "tuning", verbose=0).cache(
        _rank, ignore=["model", "distances"]
    )
    ranking, seconds = remembered(key, model, distances, kept, y[kept], n_folds, seed)

    cuts = ["once, in the first run"] * once
    if len(kept) < len(train):
        whole = dataset == "caltech101"
        cuts.append("on a sample of the classes" if whole else f"on {len(kept)} training images")
    return Search(ranking, seconds, f"Tuned {', '.join(cuts)}." if cuts else "")


def _rank(
    key: str, model: Any, distances: Any, kept: Array, y: Array, n_folds: int, seed: int
) -> tuple[list[dict[str, Any]], float]:
    """``key`` stands for the model and the distances in the cache."""
    began = time.process_time()
    Ks, _ = kernels_from(distances, kept, kept[:1])
    if isinstance(model, LMMKCV):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            tried = model.fit(Ks, y).cv_results_
        order = np.lexsort((tried["mean_n_selected"], -tried["mean_test_score"].round(12)))
        names = ("n_neighbors", "mu", "lam_ratio")
        ranking = [{name: tried[name][index].item() for name in names} for index in order]
    else:
        labels = np.unique(y, return_inverse=True)[1]
        points = search_grid(model, Ks, labels, stratified_folds(labels, n_folds, seed))
        ranking = [params for params, _ in sorted(points, key=lambda point: -point[1])]
    return ranking, round(time.process_time() - began, 2)
