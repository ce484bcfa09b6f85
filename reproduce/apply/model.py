"""A trained method, with all that it needs to predict a user's file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from reproduce.apply.imbalance import are_unequal, majority_note
from reproduce.apply.loading import load_samples
from reproduce.apply.rows import take
from reproduce.benchmarks.scoring import scores
from reproduce.core.errors import InputError
from reproduce.core.scoring import unweighted
from reproduce.core.stack import Array
from reproduce.readers import Request, Samples, Schema
from reproduce.readers.samples import listing, position

_BLOCK_ENTRIES = 2**22


@dataclass
class Model:
    """A method's name, how its training file was read, its kernels' names, and its pipeline.

    ``schema`` has only the columns that the model uses, and ``pipeline`` is scikit-learn's.
    ``n_train`` counts the samples that it learnt from, if that is known, and ``inclusion`` is the
    share of each class's rows that they were. ``against`` has their positions in the file: a
    pipeline on precomputed kernels or distances takes the values against just these.
    """

    method: str
    schema: Schema
    kernel_names: tuple[str, ...]
    pipeline: Pipeline
    n_train: int | None = None
    inclusion: Array | None = None
    against: Array | None = None

    @property
    def estimator(self) -> Any:
        """The pipeline's last step."""
        return self.pipeline[-1]

    def weights(self) -> dict[str, float]:
        """See :func:`shares`. Empty if the method weighs kernels sample by sample."""
        if not hasattr(self.estimator, "weights_"):
            return {}
        return shares(self.kernel_names, self.estimator.weights_)

    def predict(self, samples: Samples | pd.DataFrame) -> pd.DataFrame:
        """Each sample's ``prediction`` and, for each class, ``p(class)`` or ``score(class)``.

        Methods that end in a margin have scores. The others have probabilities, which hold for the
        training file's class shares; under class weights the prediction need not be the likeliest.

        The samples are a DataFrame, or come from ``load_samples(path, Request(trained=schema))``
        with the model's schema, or are the training samples. The index is the DataFrame's own, or
        the file's identifier, or else counts the samples from 1. This adds to ``samples.notes``.
        """
        if not isinstance(samples, Samples):
            frame = self.predict(load_samples(samples, Request(trained=self.schema)))
            same = isinstance(samples, pd.DataFrame) and len(samples) == len(frame)
            return frame.set_axis(samples.index) if same else frame
        samples = samples.only(self.schema.columns)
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
        estimator = self.estimator
        kind = "p" if hasattr(estimator, "predict_proba") else "score"
        score = getattr(estimator, "predict_proba" if kind == "p" else "decision_function")
        classes, parts, predicted = estimator.classes_, [], []
        for block in blocks(self.pipeline, X, rows, self.against):
            values = score(block)
            parts.append(np.column_stack([-values, values]) if values.ndim == 1 else values)
            weighted = kind == "p" and estimator.class_weight is not None
            predicted.append(estimator.predict(block) if weighted else classes[parts[-1].argmax(1)])
        values = np.concatenate(parts)
        if kind == "p" and self.inclusion is not None:
            values = unweighted(values, self.inclusion)
        columns = {f"{kind}({label})": values[:, index] for index, label in enumerate(classes)}
        return pd.DataFrame({"prediction": np.concatenate(predicted), **columns})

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
        if self.schema.kind != "table":
            return
        encoder = next(step.encoder_ for step in self.pipeline if hasattr(step, "encoder_"))
        for name, new in encoder.unseen(samples.X).items():
            samples.notes.append(
                f"In column {name!r}, training never saw {listing(new)}; such values are equally "
                "far from every category."
            )


def shares(names: tuple[str, ...], weights: Array) -> dict[str, float]:
    """Each kernel's share of the total weight, largest first."""
    total = weights.sum() or 1
    return {names[m]: float(weights[m] / total) for m in np.argsort(-weights, kind="stable")}


def blocks(pipeline: Pipeline, X: Any, rows: Array, against: Array | None) -> Iterator[Any]:
    """These rows as the pipeline's last step takes them, a block at a time."""
    n_kernels = getattr(pipeline[-1], "n_kernels_", 1)  # rows have none
    step = max(16, _BLOCK_ENTRIES // (pipeline[-1].n_features_in_ * n_kernels))
    for start in range(0, len(rows), step):
        yield pipeline[:-1].transform(take(X, rows[start : start + step], against))
