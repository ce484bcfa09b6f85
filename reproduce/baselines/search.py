"""Cross-validation of a baseline's grid, sharing work along its path."""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from reproduce.baselines.base import Baseline
from reproduce.core.folds import Split
from reproduce.core.stack import Array, Stack, substack

_PATIENCE = 2
_SCHEME = "multi_class"


def search_grid(
    model: Baseline, Ks: Stack, labels: Array, folds: list[Split]
) -> list[tuple[dict[str, Any], float]]:
    """The grid points tried, each with its accuracy over all held-out samples, from 0 to 1.

    If the model's ``class_weight`` is ``"balanced"``, so is the accuracy. It cannot be a dict.

    A path is left once two values in a row of its second half fall more than a standard error
    below its best: what lies beyond is both overfitted and slow. (In the first half, accuracy can
    dip and recover.) A point is judged by what it predicts, so an unconverged one does not warn.

    An SVM's second scheme is slow, so it walks one path, at the first's best other parameters.
    """
    Ks = model._condense(Ks)
    parts, truths = [], []
    for train, held in folds:
        classes, known = np.unique(labels[train], return_inverse=True)
        parts.append((substack(Ks, train, train), known, substack(Ks, held, train)))
        position = np.full(labels.max() + 1, -1)  # a class that the fold lacks is never predicted
        position[classes] = np.arange(len(classes))
        truths.append(position[labels[held]])
    truth = np.concatenate(truths)
    _, tested = np.unique(np.concatenate([labels[held] for _, held in folds]), return_inverse=True)
    weights = model._class_weights(tested)[tested]
    n_effective = weights.sum() ** 2 / (weights @ weights)
    shared: list[dict[Any, Any]] = [{} for _ in parts]
    *names, path = (name for name in model.grid if name != _SCHEME)
    late = model.grid[path][len(model.grid[path]) // 2 :]

    def walk(fixed: dict[str, Any]) -> Iterator[tuple[dict[str, Any], float]]:
        walks = []
        for part, work in zip(parts, shared, strict=True):
            each = clone(model).set_params(**fixed)
            each._shared = work
            walks.append(each._path(*part))
        best, n_worse = 0.0, 0
        for value, *scores in zip(model.grid[path], *walks, strict=True):
            predicted = np.concatenate([each.argmax(axis=1) for each in scores])
            accuracy = float(np.average(predicted == truth, weights=weights))
            yield fixed | {path: value}, accuracy
            best = max(best, accuracy)
            worse = accuracy < best - np.sqrt(best * (1 - best) / n_effective)
            n_worse = n_worse + 1 if worse and value in late else 0
            if n_worse == _PATIENCE:
                return

    schemes = model.grid.get(_SCHEME, ()) if labels.max() > 1 else ()
    first = {_SCHEME: schemes[0]} if schemes else {}
    tried: list[tuple[dict[str, Any], float]] = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for values in product(*(model.grid[name] for name in names)):
            tried += walk(dict(zip(names, values, strict=True)) | first)
        leader = max(tried, key=lambda point: point[1])[0]
        for scheme in schemes[1:]:
            tried += walk({name: leader[name] for name in names} | {_SCHEME: scheme})
    return tried
