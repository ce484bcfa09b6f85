"""Kernels from the layers of pretrained networks, which §4.2 of LMMK suggests and never tries."""

import io
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score

from reproduce.baselines.average import AverageKNN, AverageSVM
from reproduce.benchmarks.image_kernels import (
    classic_distances,
    image_set,
    image_split,
    kernels_from,
)
from reproduce.benchmarks.image_protocol import ONE_SPLIT, WITH_SVM, LMMKFits, Task
from reproduce.benchmarks.scoring import selection
from reproduce.benchmarks.tuning import tune
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import Array, Stack, substack
from reproduce.lmmk import LMMKCV, LMMKSVM
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

SETS = ("caltech101", "flowers17", "voc2007")
SINGLE_KNN, SINGLE_SVM = "kNN (best single kernel)", "SVM (best single kernel)"
METHODS = ("kNN-ave", SINGLE_KNN, "LMMK", "SVM-ave", SINGLE_SVM, WITH_SVM)

#: The layers that give a kernel each.
LAYERS = {
    "DINOv2": tuple(f"block {n} {token}" for token in ("class", "patches") for n in (6, 9, 12)),
    "ResNet": ("stage 2", "stage 3", "stage 4"),
}
#: What the names of the smoke scale's kernels begin with, since its networks are not trained.
RANDOM = "random "

_REPEATS = {"smoke": 1, "book": 3, "paper": 10}
_GRID: dict[str, Any] = {"n_neighbors": (1, 3, 5, 9), "mus": (0.5,), "lam_ratios": (0, 0.01, 0.1)}
_TUNING_CLASSES = 25
_SHORTLIST = 3


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Runs that share a set and a split are adjacent, so that they share the kernels."""
    return [
        Run("beyond_pretrained", dataset, method, "", scale, seed)
        for dataset in (("digits",) if scale == "smoke" else SETS)
        for seed in range(1 if dataset == ONE_SPLIT else repeats or _REPEATS[scale])
        for method in METHODS
    ]


def save_random_networks(folder: Path) -> dict[str, Path]:
    """Write a tiny, untrained network of each family, for use where nothing can be downloaded."""
    import torch
    from transformers import Dinov2Config, Dinov2Model, ResNetConfig, ResNetModel

    with torch.random.fork_rng(devices=[]), redirect_stderr(io.StringIO()):
        torch.default_generator.manual_seed(0)
        networks = {
            "DINOv2": Dinov2Model(
                Dinov2Config(hidden_size=8, num_attention_heads=1, image_size=28)
            ),
            "ResNet": ResNetModel(
                ResNetConfig(embedding_size=8, hidden_sizes=[16] * 4, depths=[1] * 4)
            ),
        }
        for family, network in networks.items():
            network.save_pretrained(folder / family)
    return {family: folder / family for family in networks}


def layer_distances(
    images: Sequence[bytes], models: Mapping[str, str | Path], **options: Any
) -> dict[str, Array]:
    """The Euclidean distances between the images' unit-length features, in each of ``LAYERS``."""
    from reproduce.descriptors.pretrained import as_views, pretrained_features

    distances = {}
    for family, model in models.items():
        features = pretrained_features(images, model, **options)
        X, views = as_views({layer: features[layer] for layer in LAYERS[family]})
        for layer, columns in views.items():
            squared = np.maximum(2 - 2 * (X[:, columns] @ X[:, columns].T), 0)
            np.fill_diagonal(squared, 0)
            distances[f"{family} {layer}"] = np.sqrt(squared, out=squared)
    return distances


@lru_cache(maxsize=1)
def _distances(dataset: str, device: str) -> dict[str, Array]:
    from reproduce.descriptors.pretrained import DINOV2, RESNET

    images = image_set(dataset).X
    if dataset in SETS:
        deep = layer_distances(images, {"DINOv2": DINOV2, "ResNet": RESNET}, device=device)
    else:
        with tempfile.TemporaryDirectory() as folder:
            models = save_random_networks(Path(folder))
            deep = layer_distances(images, models, size=42, device=device, progress=False)
        deep = {RANDOM + name: matrix for name, matrix in deep.items()}
    return deep | classic_distances(dataset)


@lru_cache(maxsize=1)
def _split(dataset: str, seed: int, device: str) -> tuple[Array, Array, Array, Array]:
    train, test = image_split(dataset, seed)
    Ks_train, Ks_test = kernels_from(_distances(dataset, device), train, test)
    y = image_set(dataset).y
    return Ks_train, y[train], Ks_test, y[test]


def nearest_neighbour_scores(Ks: Array, y: Array) -> Array:
    """Each Gaussian kernel's leave-one-out accuracy with one neighbour, in percent."""
    hits = np.zeros(Ks.shape[2])
    for index, row in enumerate(Ks):
        others = row.copy()
        others[index] = -np.inf
        hits += y[others.argmax(axis=0)] == y[index]
    return 100 * hits / len(y)


def _best_single(task: Task) -> Record:
    """A shortlist by leave-one-out accuracy; then cross-validation with the run's classifier."""
    Ks, y, seed = task.Ks_train, task.y_train, task.run.seed
    name = "kNN-ave" if task.run.method == SINGLE_KNN else "SVM-ave"
    alone = nearest_neighbour_scores(Ks, y)
    judge = AverageSVM() if name == "SVM-ave" else AverageKNN(n_neighbors=5)
    folds = stratified_folds(np.unique(y, return_inverse=True)[1], 3, seed)
    shortlist = np.argsort(-alone, kind="stable")[:_SHORTLIST]
    best = max(shortlist, key=lambda m: cross_val_score(judge, Ks.take([m], 2), y, cv=folds).mean())
    tuned = tune(name, Ks.take([best], axis=2), y, seed)
    return task.judge(tuned.model.predict(task.Ks_test.take([best], axis=2))) | {
        "n_selected": 1,
        "weights": np.eye(len(alone))[best],
        "params": tuned.params,
        "alone": alone.round(2),
    }


def _lmmk(task: Task) -> Record:
    """The book scale tunes on a sample of the classes, which keeps an image's neighbours."""
    Ks: Stack = task.Ks_train
    y, run = task.y_train, task.run
    classes, note = np.random.default_rng(run.seed).permutation(np.unique(y)), {}
    if run.scale == "book" and len(classes) > _TUNING_CLASSES:
        kept = np.flatnonzero(np.isin(y, classes[:_TUNING_CLASSES]))
        Ks, y = substack(Ks, kept, kept), y[kept]
        note = {"note": f"Tuned on {_TUNING_CLASSES} of the classes."}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        search = LMMKCV(**_GRID, cv=3, random_state=run.seed).fit(Ks, y)
    best = search.best_params_
    ratio = best["lam"] / search.lam_max_
    params = {"n_neighbors": best["n_neighbors"], "mu": best["mu"], "lam_ratio": ratio}
    return LMMKFits(task).measure(params) | note


def measure(task: Task) -> Record:
    """Tune the run's method on the training images, and score it on the test images."""
    method, seed = task.run.method, task.run.seed
    if method in (SINGLE_KNN, SINGLE_SVM):
        return _best_single(task)
    if method == "LMMK":
        return _lmmk(task)
    model: Any
    if method == WITH_SVM:
        model = LMMKSVM(random_state=seed).fit(task.Ks_train, task.y_train)
        params = model.best_params_
    else:
        tuned = tune(method, task.Ks_train, task.y_train, seed)
        model, params = tuned.model, tuned.params
    return task.judge(model.predict(task.Ks_test)) | selection(model) | {"params": params}


def prepare(run: Run) -> Callable[[], Record]:
    task = Task(run, None, *_split(run.dataset, run.seed, run.device))
    names = list(_distances(run.dataset, run.device))
    return lambda: measure(task) | {"kernels": names}


def _lacks(run: Run) -> str | None:
    if find_spec("transformers"):
        return None
    return "Pretrained networks need the `deep` extra, which is: pip install transformers"


EXPERIMENT = Experiment(plan, prepare, uses_device=lambda run: True, lacks=_lacks)
