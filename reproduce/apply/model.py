"""A trained method, with all that it needs to predict a user's file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reproduce.apply import training
from reproduce.apply.builders import Builder, TableBuilder, is_tabular, new_builder
from reproduce.core.errors import InputError
from reproduce.core.stack import Array, Stack
from reproduce.core.validation import check_choice, check_number
from reproduce.readers import Samples, Schema
from reproduce.readers.samples import listing, position

_BLOCK_ENTRIES = 2**22
_UNTUNED = "With -p, λ is not tuned, so noise may keep much weight."


@dataclass
class Model:
    """A method's name, how its training file was read, its kernels' names, and its fitted parts."""

    method: str
    schema: Schema
    kernel_names: tuple[str, ...]
    builder: Builder
    estimator: Any

    def weights(self) -> dict[str, float]:
        """See :func:`shares`. Empty if the method weighs kernels sample by sample."""
        if not hasattr(self.estimator, "weights_"):
            return {}
        return shares(self.kernel_names, self.estimator.weights_)

    def predict(self, samples: Samples) -> pd.DataFrame:
        """Each sample's ``prediction`` and, if the method has them, ``p(class)`` for each class.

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
        X, classes = samples.X, self.estimator.classes_
        first = next(iter(X.values())) if isinstance(X, dict) else X
        n = len(first) if isinstance(first, list) else first.shape[0]
        blocks = stacks(self.builder, X, np.arange(n), self.estimator)
        if hasattr(self.estimator, "predict_proba"):
            p = np.concatenate([self.estimator.predict_proba(Ks) for Ks in blocks])
            columns = {f"p({label})": p[:, index] for index, label in enumerate(classes)}
            frame = pd.DataFrame({"prediction": classes[p.argmax(axis=1)], **columns})
        else:
            labels = np.concatenate([self.estimator.predict(Ks) for Ks in blocks])
            frame = pd.DataFrame({"prediction": labels})
        self._note_accuracy(samples, frame["prediction"].to_numpy())
        if samples.ids is None:
            return frame.set_axis(pd.RangeIndex(1, n + 1, name="row"))
        return frame.set_axis(pd.Index(samples.ids, name=self.schema.identifier))

    def _note_accuracy(self, samples: Samples, predicted: Array) -> None:
        if samples.y is None:
            return
        classes, given = list(self.estimator.classes_), samples.y != ""
        places = {label: position(label, classes) for label in set(samples.y[given])}
        known = {label: classes[place] for label, place in places.items() if place is not None}
        if not known:  # placeholders for labels, or folders that are no classes
            return
        truth = np.array([known.get(label) for label in samples.y[given]], dtype=object)
        accuracy = (predicted[given] == truth).mean()
        samples.notes.append(
            f"Accuracy on the {given.sum():,} samples that have a label: {accuracy:.1%}."
        )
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


def stacks(builder: Builder, X: Any, rows: Array, estimator: Any) -> Iterator[Stack]:
    """These rows against the estimator's training samples, a block at a time."""
    step = max(16, _BLOCK_ENTRIES // (estimator.n_features_in_ * estimator.n_kernels_))
    for start in range(0, len(rows), step):
        yield builder.transform(X, rows[start : start + step])


def labels_of(samples: Samples) -> Array:
    """The labels, which every sample must have."""
    if samples.y is None or (samples.y == "").any():
        raise InputError("Training needs a label for each sample. Read the file without `trained`.")
    return samples.y


def training_rows(samples: Samples, max_rows: int | None, notes: list[str]) -> Array:
    """The rows that a final model trains on."""
    assert samples.y is not None
    if max_rows is not None:
        check_number("--max-rows", max_rows, 2 * len(set(samples.y)), integer=True)
    rows = training.subsample(samples.y, np.arange(len(samples.y)), max_rows)
    if len(rows) < len(samples.y):
        notes.append(
            f"Training uses a stratified subsample of {len(rows):,} of the {len(samples.y):,} "
            "samples; --max-rows changes that."
        )
    return rows


def note_tuning(y: Array, notes: list[str]) -> None:
    """Say so if LMMK is tuned on fewer than these training samples."""
    if (n := training.tuning_rows(y)) < len(y):
        notes.append(f"LMMK is tuned on a stratified subsample of {n:,} training samples.")


def note_clipping(builder: Builder, samples: Samples, notes: list[str]) -> None:
    """Say so if the fitted builder clipped any training value."""
    if clipped := getattr(builder, "clipped", None):
        notes.append(
            "Clipped values that lie far outside the rest of their column, in "
            f"{listing(samples.schema.names[index] for index in clipped)}. If they stand for "
            "missing values, empty those cells."
        )


def fit_model(
    samples: Samples,
    method: str = "LMMK",
    params: dict[str, Any] | None = None,
    *,
    kernels: str | None = None,
    max_kernels: int | None = None,
    max_rows: int | None = None,
    max_memory: float | None = None,
    progress: bool = False,
) -> Model:
    """Train a method, and add to ``samples.notes``.

    Without ``params``, every method but LMKL-Net is tuned by cross-validation. ``kernels`` is
    ``"columns"`` or ``"rbf"``, which is the default for LMKL-Net on rows of features.
    ``max_kernels`` limits the kernels that LMMK or LMMK+SVM keeps.
    """
    labels, method, kind = labels_of(samples), training.method_name(method), samples.schema.kind
    check_choice("kernels", kernels, (None, "columns", "rbf"))
    if kernels is not None and not is_tabular(kind):
        raise InputError("--kernels applies only to tables and LIBSVM files.")
    rbf = kernels == "rbf" or (kernels is None and method == "LMKL-Net" and is_tabular(kind))
    training.check_max_kernels(max_kernels, method)
    limit = {} if max_kernels is None else {"max_kernels": max_kernels}
    estimator = training.new_estimator(method, (params or {}) | limit)
    max_kernels = getattr(estimator, "max_kernels", None)
    if (anchors := getattr(estimator, "anchors", None)) is not None:
        check_number("anchors", anchors, 1, integer=True)
    rows = training_rows(samples, max_rows, samples.notes)
    training.check_job(samples, len(rows), max_memory, method, rbf, anchors, max_kernels)

    y, groups = labels[rows], None if samples.groups is None else samples.groups[rows]
    builder: Any = new_builder(kind, rbf)
    with training.noting_warnings(samples.notes):
        shown = {"progress": progress} if kind == "images" else {}
        Ks = builder.fit(samples.X, rows, **shown)
        note_clipping(builder, samples, samples.notes)
        if method == "LMKL-Net":
            try:
                estimator.set_params(verbose=progress).fit(Ks, y)
            except FloatingPointError as error:
                raise InputError(str(error)) from None
            # The model may be applied on a machine without the device that trained it.
            estimator.set_params(device="auto")
        elif params and method == "LMMK+SVM":
            if "lam_ratios" not in params:
                samples.notes.append(_UNTUNED)
            training.fit_in_folds(estimator, Ks, y, groups)
        elif params:
            if method == "LMMK" and "lam" not in params:
                samples.notes.append(_UNTUNED)
            estimator.fit(Ks, y)
        elif method in training.SELECTORS:
            note_tuning(y, samples.notes)
            estimator, _ = training.train_lmmk(Ks, y, groups, progress, method, max_kernels)
        else:
            estimator = training.train_baseline(method, Ks, y, groups)
    names = tuple(builder.kernels.get_feature_names_out()) if rbf else samples.schema.names
    return Model(method, samples.schema, names, builder, estimator)
