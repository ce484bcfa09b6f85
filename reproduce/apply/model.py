"""A trained method, with all that it needs to predict a user's file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reproduce.apply.builders import Builder, TableBuilder
from reproduce.apply.imbalance import are_unequal, majority_note
from reproduce.benchmarks.scoring import scores
from reproduce.core.errors import InputError
from reproduce.core.stack import Array, Stack
from reproduce.lmmk import LMMKSelector
from reproduce.readers import Samples, Schema
from reproduce.readers.samples import listing, position

_BLOCK_ENTRIES = 2**22


@dataclass
class Model:
    """A method's name, how its training file was read, its kernels' names, and its fitted parts.

    ``estimator`` takes what ``builder.transform`` gives. ``n_train`` counts the samples that it
    learnt from; it is None in a model that was saved without it.
    """

    method: str
    schema: Schema
    kernel_names: tuple[str, ...]
    builder: Builder
    estimator: Any
    n_train: int | None = None

    def weights(self) -> dict[str, float]:
        """See :func:`shares`. Empty if the method weighs kernels sample by sample."""
        if not hasattr(self.estimator, "weights_"):
            return {}
        return shares(self.kernel_names, self.estimator.weights_)

    def predict(self, samples: Samples) -> pd.DataFrame:
        """Each sample's ``prediction`` and, for each class, ``p(class)`` or ``score(class)``.

        Methods that end in a margin have scores, and the others probabilities.

        The samples come from ``load_samples(path, Request(trained=model.schema))``, or are the
        training samples. The index is the file's identifier, or else counts the samples from 1.
        This adds to ``samples.notes``.
        """
        if not samples.schema.matches(self.schema):
            raise InputError(
                "These samples were not read for this model, so their columns may differ from its "
                "own. Read them with load_samples(path, Request(trained=model.schema))."
            )
        self._note_new_categories(samples)
        X = samples.X
        first = next(iter(X.values())) if isinstance(X, dict) else X
        n = len(first) if isinstance(first, list) else first.shape[0]
        frame = self._predict_rows(X, np.arange(n))
        self._note_accuracy(samples, frame["prediction"].to_numpy())
        if samples.ids is None:
            return frame.set_axis(pd.RangeIndex(1, n + 1, name="row"))
        return frame.set_axis(pd.Index(samples.ids, name=self.schema.identifier))

    def _predict_rows(self, X: Any, rows: Array) -> pd.DataFrame:
        kind = "p" if hasattr(self.estimator, "predict_proba") else "score"
        score = getattr(self.estimator, "predict_proba" if kind == "p" else "decision_function")
        values = np.concatenate(list(map(score, blocks(self.builder, X, rows, self.estimator))))
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        classes = self.estimator.classes_
        columns = {f"{kind}({label})": values[:, index] for index, label in enumerate(classes)}
        return pd.DataFrame({"prediction": classes[values.argmax(axis=1)], **columns})

    def _note_accuracy(self, samples: Samples, predicted: Array) -> None:
        if samples.y is None:
            return
        classes, given = list(self.estimator.classes_), samples.y != ""
        places = {label: position(label, classes) for label in sorted(set(samples.y[given]))}
        known = {label: classes[place] for label, place in places.items() if place is not None}
        if not known:
            if places and self.schema.kind != "images":  # whose folders need not be classes
                samples.notes.append(
                    f"None of the file's labels, {listing(places)}, is one of the model's, "
                    f"{listing(classes)}, so there is no accuracy. If they look garbled, give "
                    "--encoding."
                )
            return
        truth = np.array([known.get(label, label) for label in samples.y[given]], dtype=object)
        found = scores(truth, predicted[given])
        samples.notes.append(
            f"Accuracy on the {given.sum():,} samples that have a label: {found['accuracy']:.1f}%."
        )
        seen = np.isin(truth, classes)
        weighted = getattr(self.estimator, "class_weight", None) is not None
        if weighted or are_unequal(truth[seen]):
            samples.notes.append(
                f"Balanced accuracy, the mean over the classes, is {found['balanced_accuracy']:.1f}"
                f"%. Always predicting the majority class would have an accuracy of "
                f"{found['majority_rate']:.1f}%."
            )
        if len(known) > 1:
            score = found["balanced_accuracy" if weighted else "accuracy"] / 100
            samples.notes += majority_note("The model", score, truth, weighted, "here")
        if new := sorted(places.keys() - known.keys()):
            samples.notes.append(f"Training never saw {listing(new)}; these labels count as wrong.")

    def _note_new_categories(self, samples: Samples) -> None:
        if isinstance(self.builder, TableBuilder):
            for name in self.builder.levels:
                column = samples.X[name]
                if new := sorted(set(column[self.builder.codes(name, column) < 0])):
                    samples.notes.append(
                        f"In column {name!r}, training never saw {listing(new)}; such values are "
                        "equally far from every category."
                    )


def shares(names: tuple[str, ...], weights: Array) -> dict[str, float]:
    """Each kernel's share of the total weight, largest first."""
    total = weights.sum() or 1
    return {names[m]: float(weights[m] / total) for m in np.argsort(-weights, kind="stable")}


def blocks(builder: Builder, X: Any, rows: Array, estimator: Any) -> Iterator[Stack]:
    """These rows as the estimator takes them, a block at a time."""
    n_kernels = 1 if isinstance(estimator, LMMKSelector) else estimator.n_kernels_
    step = max(16, _BLOCK_ENTRIES // (estimator.n_features_in_ * n_kernels))
    for start in range(0, len(rows), step):
        yield builder.transform(X, rows[start : start + step])
