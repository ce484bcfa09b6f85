"""One judge for every method."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_consistent_length, column_or_1d

from reproduce.benchmarks.task import Task
from reproduce.core.stack import Array
from reproduce.runs.records import Record

#: The fields of a record that are copied from a fitted model's attributes, if it has them.
_REPORTED = {
    "params": "best_params_",
    "note": "tuning_note_",
    "tuning_seconds": "tuning_seconds_",
    "lam_max": "lam_max_",
    "objectives": "objectives_",
    "duality_gap": "duality_gap_",
}


def scores(y_true: Array, y_predicted: Array) -> Record:
    """Accuracy, mean accuracy per test class, and the test set's majority rate, in percent."""
    _, labels, counts = np.unique(y_true, return_inverse=True, return_counts=True)
    correct = np.asarray(y_true) == np.asarray(y_predicted)
    return {
        "n_test": len(labels),
        "accuracy": float(round(100 * correct.mean(), 4)),
        "balanced_accuracy": float(round(100 * np.mean(np.bincount(labels, correct) / counts), 4)),
        "majority_rate": float(round(100 * counts.max() / len(labels), 4)),
    }


def selection(model: Any) -> Record:
    """A fitted model's kernel weights and the count of non-zero ones, if it has any.

    They are its ``weights_``, or those of a search's best estimator or of a pipeline's step.
    """
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        return next(filter(None, (selection(step) for _, step in reversed(model.steps))), {})
    weights = np.asarray(getattr(model, "weights_", None))
    if weights.ndim != 1 or weights.dtype.kind not in "biuf" or not np.isfinite(weights).all():
        return {}
    return {
        "n_selected": int(np.count_nonzero(weights)),
        "weights": [float(f"{weight:.6g}") for weight in weights.astype(float)],
    }


def _plain(value: Any) -> Any:
    """JSON's types. What has none, such as an estimator among a search's parameters, is text."""
    text = json.dumps(
        value, skipkeys=True, default=lambda x: x.tolist() if hasattr(x, "tolist") else repr(x)
    )
    return json.loads(text, parse_constant=str)


def judge(predicted: Any, task: Task) -> Record:
    """The scores of predicted test labels. On a fixed split, ``hits`` tells which were right."""
    predicted = column_or_1d(predicted)
    check_consistent_length(predicted, task.y_test)
    record = {"n_train": len(task.y_train), **scores(task.y_test, predicted), **task.facts}
    if task.protocol.one_split:
        record["hits"] = base64.b64encode(np.packbits(predicted == task.y_test).tobytes()).decode()
    return record


def read_hits(record: Mapping[str, Any]) -> Array:
    """For each test sample of a record that has ``hits``, 1 if it was classified correctly."""
    packed = np.frombuffer(base64.b64decode(record["hits"]), dtype=np.uint8)
    return np.unpackbits(packed, count=int(record["n_test"]))


def reported(model: Any) -> Record:
    """What a fitted model says of its tuning and of its solution."""
    found = {field: getattr(model, name, None) for field, name in _REPORTED.items()}
    return {field: _plain(value) for field, value in found.items() if value is not None}


def evaluate(model: Any, task: Task, *, weights: bool = True, **fit_params: Any) -> Record:
    """Fit a classifier to a task's training part, and score it on the test part.

    Every accuracy in the book's tables of methods, and of ``compare``, comes from here. The model
    is fitted in place, and any tuning is its own business.

    Returns
    -------
    dict
        The fields of a record: ``accuracy`` and ``balanced_accuracy`` in percent, the sizes, the
        tuned ``params``, and the kernels' ``weights`` unless those are not wanted.
    """
    model.fit(task.Ks_train, task.y_train, **fit_params)
    record = judge(model.predict(task.Ks_test), task)
    return record | (selection(model) if weights else {}) | reported(model)
