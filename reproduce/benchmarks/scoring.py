"""One judge for every method."""

from typing import Any

import numpy as np

from reproduce.core.stack import Array
from reproduce.runs.records import Record


def scores(y_true: Array, y_predicted: Array) -> Record:
    """Accuracy, mean accuracy per test class, and the test set's majority rate, in percent."""
    _, labels, counts = np.unique(y_true, return_inverse=True, return_counts=True)
    correct = np.asarray(y_true) == np.asarray(y_predicted)
    return {
        "n_test": len(labels),
        "accuracy": round(100 * correct.mean(), 4),
        "balanced_accuracy": round(100 * np.mean(np.bincount(labels, correct) / counts), 4),
        "majority_rate": round(100 * counts.max() / len(labels), 4),
    }


def selection(model: Any) -> Record:
    """A fitted model's kernel weights and the count of non-zero ones, if it has any."""
    if not hasattr(model, "weights_"):
        return {}
    return {
        "n_selected": int(np.count_nonzero(model.weights_)),
        "weights": [float(f"{weight:.6g}") for weight in model.weights_],
    }
