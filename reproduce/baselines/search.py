"""Cross-validation of a baseline's grid, sharing work along its path."""

import warnings
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from reproduce.baselines.base import Baseline
from reproduce.core.folds import Split
from reproduce.core.stack import Array, Stack, substack

_PATIENCE = 2


def search_grid(
    model: Baseline, Ks: Stack, labels: Array, folds: list[Split]
) -> list[tuple[dict[str, Any], float]]:
    """The grid points tried, each with its accuracy over all held-out samples, from 0 to 1.

    If the model's ``class_weight`` is ``"balanced"``, so is the accuracy. It cannot be a dict.

    A path is left once two values in a row of its second half fall more than a standard error
    below its best: what lies beyond is both overfitted and slow. (In the first half, accuracy can
    dip and recover.) A point is judged by what it predicts, so an unconverged one does not warn.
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
    *names, path = model.grid
    late = model.grid[path][len(model.grid[path]) // 2 :]
    tried = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for values in product(*(model.grid[name] for name in names)):
            fixed = dict(zip(names, values, strict=True))
            walks = [clone(model).set_params(**fixed)._path(*part) for part in parts]
            best, n_worse = 0.0, 0
            for value, *scores in zip(model.grid[path], *walks, strict=True):
                predicted = np.concatenate([each.argmax(axis=1) for each in scores])
                accuracy = float(np.average(predicted == truth, weights=weights))
                tried.append((fixed | {path: value}, accuracy))
                best = max(best, accuracy)
                worse = accuracy < best - np.sqrt(best * (1 - best) / n_effective)
                n_worse = n_worse + 1 if worse and value in late else 0
                if n_worse == _PATIENCE:
                    break
    return tried
