"""Cross-validation of a baseline's grid, sharing work between its points."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from reproduce.baselines.base import Baseline
from reproduce.core.folds import Split
from reproduce.core.search import Fold, walk
from reproduce.core.stack import Array, Stack

_SCHEME = "multi_class"


def search_grid(
    model: Baseline, Ks: Stack, labels: Array, splits: list[Split]
) -> list[tuple[dict[str, Any], float]]:
    """The grid points tried, each with its accuracy over all held-out samples, from 0 to 1.

    If the model's ``class_weight`` is ``"balanced"``, so is the accuracy. It cannot be a dict.
    An SVM's second scheme is slow, so it walks one path, at the first's best other parameters.
    """
    Ks = model._condense(Ks)
    folds = [Fold.of(Ks, labels, split) for split in splits]
    truth = np.concatenate([fold.labels_held for fold in folds])
    tested, among_tested = np.unique(truth, return_inverse=True)
    weights = np.zeros(labels.max() + 1)
    weights[tested] = model._class_weights(among_tested)
    *names, last = (name for name in model.grid if name != _SCHEME)
    shared: dict[int, dict[Any, Any]] = defaultdict(dict)

    def path(fixed: dict[str, Any], fold: Fold) -> Iterator[Array]:
        each = clone(model).set_params(**fixed)
        vars(each)["grid"] = model.grid  # which ``tune`` may have narrowed
        if type(model).__module__.startswith(__package__):  # a subclass may fit other stacks
            each._shared = shared[id(fold)]
        return each._path(fold.Ks, fold.labels, fold.Ks_held)

    def accuracy(scores: list[Array]) -> float:
        return float(np.average(np.vstack(scores).argmax(axis=1) == truth, weights=weights[truth]))

    def along(fixed: dict[str, Any]) -> list[tuple[dict[str, Any], float]]:
        values = model.grid[last]
        judged = walk(values, folds, partial(path, fixed), accuracy, weights, patience=2)
        return [(fixed | {last: value}, each) for value, each in zip(values, judged, strict=False)]

    schemes = model.grid.get(_SCHEME, ()) if labels.max() > 1 else ()
    first = {_SCHEME: schemes[0]} if schemes else {}
    tried = []
    for values in product(*(model.grid[name] for name in names)):
        tried += along(dict(zip(names, values, strict=True)) | first)
    leader = max(tried, key=lambda point: point[1])[0]
    for scheme in schemes[1:]:
        tried += along({name: leader[name] for name in names} | {_SCHEME: scheme})
    return tried
