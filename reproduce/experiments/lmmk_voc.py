"""LMMK's Table 3 on PASCAL VOC 2007, and four of its rows under VOC's own measure.

That measure ranks all the test images for each class, and takes the average precision. An image
has a flag for each class: 1 if it shows the class, -1 if not, and 0 if it does not count.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.metrics import precision_recall_curve

from reproduce.benchmarks.images import DESCRIPTORS_OF, kernels_from
from reproduce.benchmarks.methods import WITH_SVM, book_method
from reproduce.benchmarks.task import Task, cached_while_data_stays
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import Array, combine, substack
from reproduce.core.svm import solve_svm
from reproduce.datasets import locate
from reproduce.datasets.image_sets import read_voc2007
from reproduce.experiments.lmmk_table3 import table3_experiment
from reproduce.runs.records import Record, Run

_TABLE = table3_experiment("lmmk_voc", "voc2007")
#: For each row, the method of Table 3 that it adapts.
RANKERS = {f"{name} (all images)": name for name in ("kNN-ave", "LMMK", "SVM-ave", WITH_SVM)}
_NEIGHBORS, _CS, _FOLDS = (10, 30, 100, 300), (0.1, 1.0, 10.0, 100.0), 3

#: Scores of new images for each class, from the training kernel, its flags, the new images'
#: kernel, and one parameter.
Ranker = Callable[[Array, Array, Array, float], Array]


def average_precisions(flags: Array, scores: Array) -> Array:
    """For each class, in percent: the mean of the best precisions at recalls of 0, 0.1, … and 1."""
    found = []
    for truth, score in zip(flags.T, scores.T, strict=True):
        precision, recall, _ = precision_recall_curve(truth[truth != 0], score[truth != 0])
        reached = recall[:-1] >= np.arange(11)[:, None] / 10  # the last point ranks no image
        found.append(100 * (precision[:-1] * reached).max(axis=1).mean())
    return np.array(found)


def neighbour_scores(K: Array, flags: Array, K_new: Array, k: float) -> Array:
    """Votes of the k nearest images. Nearer ones count more, so that few scores tie."""
    nearest = np.argsort(np.diag(K) - 2 * K_new, axis=1, kind="stable")[:, : int(k)]
    return np.einsum("j,ijc->ic", np.linspace(1, 1 / k, nearest.shape[1]), flags[nearest] == 1)


def svm_scores(K: Array, flags: Array, K_new: Array, C: float) -> Array:
    """The margins of an SVM for each class."""
    machines = [solve_svm(K, shown, C) for shown in (flags == 1).T]
    return np.column_stack([each.scores(K_new[:, each.support])[:, 1] for each in machines])


@cached_while_data_stays
def every_voc_image(dataset: str) -> tuple[Array, Array, Array, Array]:
    """The training stack and flags, then the test ones."""
    from reproduce.descriptors import distance_matrices

    data = read_voc2007(*locate(dataset).paths, every_image=True)
    train, test = np.split(np.arange(len(data.y)), [data.n_train or 0])
    distances = distance_matrices(data.X, DESCRIPTORS_OF[dataset], train)
    Ks_train, Ks_test = kernels_from(distances, train, test)
    return Ks_train, data.y[train], Ks_test, data.y[test]


def _all_images(task: Task) -> tuple[Array, Array, Array, Array]:
    if task.dataset == "voc2007":
        return every_voc_image(task.dataset)
    classes = np.unique(task.y_train)
    train, test = (np.where(y[:, None] == classes, 1, -1) for y in (task.y_train, task.y_test))
    return task.Ks_train, train, task.Ks_test, test


def measure_ranker(method: str, task: Task) -> Record:
    """One of ``RANKERS`` on all the set's images, tuned by its mean average precision.

    LMMK needs one label an image, so it learns its weights on the images that show one class.
    """
    Ks, flags, Ks_test, truth = _all_images(task)
    name, weights, labels = RANKERS[method], np.ones(Ks.shape[2]), flags.argmax(axis=1)
    if name.startswith("LMMK"):
        single = np.flatnonzero((flags == 1).sum(axis=1) == 1)
        lmmk = book_method("LMMK", task).fit(substack(Ks, single, single), labels[single])
        weights = lmmk.weights_ if lmmk.weights_.any() else weights
    K, K_test = (combine(stack, weights / weights.sum()) for stack in (Ks, Ks_test))
    ranker: Ranker = svm_scores if "SVM" in name else neighbour_scores
    parameter, grid = ("C", _CS) if "SVM" in name else ("n_neighbors", _NEIGHBORS)

    def validated(value: float) -> float:
        return sum(
            average_precisions(
                flags[held], ranker(K[np.ix_(fit, fit)], flags[fit], K[np.ix_(held, fit)], value)
            ).mean()
            for fit, held in stratified_folds(labels, _FOLDS, task.seed)
        )

    best = max(grid, key=validated)
    precisions = average_precisions(truth, ranker(K, flags, K_test, best))
    return {
        "n_train": len(flags),
        "n_test": len(truth),
        "mean_average_precision": round(precisions.mean(), 4),
        "average_precisions": precisions.round(4),
        "n_selected": np.count_nonzero(weights),
        "params": {parameter: best},
    }


def plan(scale: str, repeats: int | None) -> list[Run]:
    """The table's runs, then one of each ranker."""
    runs = list(_TABLE.plan(scale, repeats))
    return runs + [replace(runs[0], method=method) for method in RANKERS]


def warm_up(run: Run) -> None:
    if run.method in RANKERS and run.scale != "smoke":
        every_voc_image(run.dataset)


def measure(run: Run, task: Task) -> Record:
    return measure_ranker(run.method, task) if run.method in RANKERS else _TABLE.measure(run, task)


EXPERIMENT = replace(_TABLE, plan=plan, measure=measure, warm_up=warm_up)
