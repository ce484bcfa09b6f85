"""What the descriptors cost to compute, and what our shortcuts in matching cost in accuracy."""

import io
import shutil
import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from reproduce.benchmarks.images import DESCRIPTORS_OF, Images, image_set
from reproduce.core.files import replacing
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import Array
from reproduce.kernels import ViewKernels
from reproduce.runs.experiment import Experiment
from reproduce.runs.records import Record, Run

EXTRACTION = "extraction"
SETS = ("caltech101", "voc2007", "flowers17")
MATCHED = ("SIFT-Dist", "GB-Dist", "GB", "SS-Dist")
#: The ways to match: ours; without its approximations; and without the whitening either.
AS_USED, EXACT, PLAIN = "as used", "all points, unrounded", "all points, raw descriptors"
#: Classes, and training images of each, on which they are compared.
SUBSETS = {"smoke": (2, 5), "book": (25, 10), "paper": (101, 15)}
SVM_C, FOLDS = 100.0, 5


def plan(scale: str, repeats: int | None) -> list[Run]:
    """Everything here is deterministic, so there is one repetition."""
    smoke = scale == "smoke"
    costs = ("digits",) if smoke else SETS if scale == "book" else ()
    return [
        *(Run("image_descriptors", dataset, EXTRACTION, "", scale) for dataset in costs),
        *(
            Run("image_descriptors", "digits" if smoke else "caltech101", name, setting, scale)
            for name in (MATCHED[:1] if smoke else MATCHED)
            for setting in (AS_USED, EXACT, PLAIN)
        ),
    ]


def _extraction(dataset: str) -> Callable[[], Record]:
    """From encoded images to matrices, in an empty cache. The usual cache then keeps the result."""
    from reproduce.descriptors.extraction import default_folder, distance_matrices

    images, names = image_set(dataset).X, DESCRIPTORS_OF[dataset]
    train, _ = Images.standard(dataset, "book").split(0)

    def work() -> Record:
        with tempfile.TemporaryDirectory() as empty:
            distance_matrices(images, names, train, cache_dir=empty)
            shutil.copytree(empty, default_folder(), copy_function=_keep, dirs_exist_ok=True)
        return {"n_train": len(train), "n_images": len(images), "n_descriptors": len(names)}

    return work


def _keep(source: str, target: str) -> None:
    """Copy atomically, since another process may be reading the cache."""
    if Path(source).suffix:  # not the lock
        with replacing(Path(target)) as scratch:
            shutil.copyfile(source, scratch)


@lru_cache(maxsize=1)
def _points(dataset: str, scale: str, name: str) -> tuple[list[Any], Array]:
    """The points and labels of a random subset of the first repetition's training images."""
    from reproduce.descriptors import DESCRIPTORS, load_image

    data, (n_classes, per_class) = image_set(dataset), SUBSETS[scale]
    train, _ = Images(dataset, per_class).split(0)
    classes = np.random.default_rng(0).permutation(np.unique(data.y[train]))[:n_classes]
    rows = train[np.isin(data.y[train], classes)]
    describe = DESCRIPTORS[name].describe
    return [describe(load_image(io.BytesIO(data.X[row]))) for row in rows], data.y[rows]


def _distances(points: list[Any], name: str, setting: str) -> Array:
    from reproduce.descriptors import DESCRIPTORS, matching

    descriptor, placed = DESCRIPTORS[name], name.endswith("-Dist")
    vocabulary = descriptor.vocabulary(points)
    if setting == AS_USED:
        packed = np.array([descriptor.values(each, vocabulary) for each in points])
        return descriptor.distance(packed, packed)
    if setting == PLAIN:  # still centred, so that displacement weighs the same against them
        vocabulary["axes"] = np.eye(len(vocabulary["origin"]))
    return matching.plain_matching([matching.coordinates(p, vocabulary, placed) for p in points])


def _matching(run: Run) -> Callable[[], Record]:
    points, y = _points(run.dataset, run.scale, run.method)

    def work() -> Record:
        distances = _distances(points, run.method, run.setting)
        K = ViewKernels("precomputed").fit_transform(distances)[:, :, 0]
        labels = np.unique(y, return_inverse=True)[1]
        svm, folds = SVC(C=SVM_C, kernel="precomputed"), stratified_folds(labels, FOLDS, 0)
        nearest = (distances + np.diag(np.full(len(y), np.inf))).argmin(axis=1)
        pairs = np.triu_indices(len(y), 1)
        record = {
            "n_train": len(y),
            "n_classes": len(set(y)),
            "accuracy": round(100 * np.mean(cross_val_predict(svm, K, y, cv=folds) == y), 4),
            "knn_accuracy": round(100 * np.mean(y[nearest] == y), 4),
            "mean_points": round(np.mean([len(each.values) for each in points]), 1),
        }
        if run.setting == EXACT:
            used = _distances(points, run.method, AS_USED)
            record["rank_correlation"] = round(stats.spearmanr(used[pairs], distances[pairs])[0], 4)
        return record

    return work


def prepare(run: Run) -> Callable[[], Record]:
    return _extraction(run.dataset) if run.method == EXTRACTION else _matching(run)


EXPERIMENT = Experiment(plan, prepare, benchmark=lambda run: run.method == EXTRACTION)
