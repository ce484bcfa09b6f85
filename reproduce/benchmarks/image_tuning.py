"""What a search on the image sets may see, and the memory of its result.

The ``paper`` scale searches every grid in every run. The ``book`` scale economises, by rules that
depend on the set and the method. A search is remembered on disk, because several pages and
repetitions need the same one.
"""

import time
import warnings
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from reproduce.benchmarks.images import Images, kernels_from
from reproduce.benchmarks.task import Task
from reproduce.benchmarks.tuning import Search, new_baseline, rank
from reproduce.core.files import cache_folder
from reproduce.core.folds import stratified_folds, stratified_split
from reproduce.core.stack import Array, substack
from reproduce.lmmk import LMMKCV
from reproduce.runs import provenance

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
_PRETRAINED_GRID: dict[str, Any] = {
    "n_neighbors": (1, 3, 5, 9),
    "mus": (0.5,),
    "lam_ratios": (0, 0.01, 0.1),
}
_PRETRAINED_CLASSES = 25


def _some_classes(y: Array, n_classes: int, seed: int) -> Array:
    """Losing whole classes keeps the number of neighbours that an image has."""
    classes = np.random.default_rng(seed).permutation(np.unique(y))
    return np.flatnonzero(np.isin(y, classes[:n_classes]))


def tuning_sample(method: str, dataset: str, y: Array, seed: int) -> Array:
    """The positions, among training images with the labels ``y``, that the book scale tunes on."""
    slow = method in (*WRAPPERS, "MKL-TR")
    if dataset != "caltech101":
        return stratified_split(y, _SLOW_SAMPLE if slow else len(y), seed)[0]
    if method == "LMMK (nearest)":  # the μ that it needs grows with the number of classes
        return np.arange(len(y))
    n_classes = (_SLOW_SAMPLE if slow else _SAMPLE) * len(np.unique(y)) // len(y)
    return _some_classes(y, _WRAPPER_CLASSES if method in WRAPPERS else n_classes, seed)


def search(
    method: str, protocol: Images, scale: str, seed: int, descriptors: tuple[str, ...] = ()
) -> Search:
    """Cross-validate a method's grid for one repetition, on all kernels or on those named."""
    dataset, economical = protocol.dataset, scale != "paper"
    once = economical and (dataset == "caltech101" or method == WIDE_GRID)
    seed = 0 if once else seed
    (train, _), y = protocol.split(seed), protocol.samples().y
    kept = train[tuning_sample(method, dataset, y[train], seed)] if economical else train
    n_folds = 3 if economical and dataset != "flowers17" else 5

    if method in _LMMK_GRIDS:
        model = LMMKCV(**_LMMK_GRIDS[method] | (_SMOKE_GRID if scale == "smoke" else {}))
    else:
        model = new_baseline(method, seed)
    distances = protocol.distances()
    distances = {name: distances[name] for name in descriptors or distances}
    rows = [matrix[kept[:8]].tobytes() for matrix in distances.values()]
    settings = model.get_params(), getattr(model, "grid", None)
    key = joblib.hash((provenance.source_digest(), method, settings, rows))
    remembered = joblib.Memory(cache_folder() / "tuning", verbose=0).cache(
        _rank, ignore=["model", "distances"]
    )
    ranking, seconds = remembered(key, model, distances, kept, y[kept], n_folds, seed)

    cuts = ["once, in the first run"] * once
    if len(kept) < len(train):
        whole = dataset == "caltech101"
        cuts.append("on a sample of the classes" if whole else f"on {len(kept)} training images")
    return Search(ranking, f"Tuned {', '.join(cuts)}." if cuts else "", seconds)


def _rank(
    key: str, model: Any, distances: Any, kept: Array, y: Array, n_folds: int, seed: int
) -> tuple[list[dict[str, Any]], float]:
    """``key`` stands for the code, the model and the distances in the cache."""
    began = time.process_time()
    Ks, _ = kernels_from(distances, kept, kept[:1])
    labels = np.unique(y, return_inverse=True)[1]
    ranking = rank(model, Ks, labels, stratified_folds(labels, n_folds, seed)).ranking
    return ranking, round(time.process_time() - began, 2)


def search_pretrained(task: Task) -> Search:
    """LMMK's best setting among many kernels: a smaller grid, at book scale on fewer classes."""
    Ks, y, note = task.Ks_train, task.y_train, ""
    if task.scale == "book" and len(np.unique(y)) > _PRETRAINED_CLASSES:
        kept = _some_classes(y, _PRETRAINED_CLASSES, task.seed)
        Ks, y = substack(Ks, kept, kept), y[kept]
        note = f"Tuned on {_PRETRAINED_CLASSES} of the classes."
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        found = LMMKCV(**_PRETRAINED_GRID, cv=3, random_state=task.seed).fit(Ks, y)
    best = {name: found.best_params_[name] for name in ("n_neighbors", "mu")}
    return Search([best | {"lam_ratio": found.best_params_["lam"] / found.lam_max_}], note)
