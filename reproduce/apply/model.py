"""A trained method, with all that it needs to predict a user's file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reproduce.apply import training
from reproduce.apply.builders import Builder, TableBuilder, is_tabular, new_builder
from reproduce.apply.costs import NETWORK_CACHE, Job
from reproduce.apply.imbalance import are_unequal, choose_class_weight, majority_note
from reproduce.apply.rows import groups_of, in_order, labels_of, subsample, training_rows
from reproduce.apply.training import Recipe, Trained
from reproduce.baselines.auto import DLKAuto
from reproduce.benchmarks.scoring import scores
from reproduce.core.errors import InputError
from reproduce.core.stack import Array, Stack
from reproduce.core.validation import check_choice, check_number
from reproduce.lmmk import LMMKSVM, LMMKSelector
from reproduce.readers import Samples, Schema
from reproduce.readers.samples import listing, position

_BLOCK_ENTRIES = 2**22
_ROWS_CHECKED = 1000  # of those that an untuned model was trained on
_UNTUNED = "With -p, λ is not tuned, so noise may keep much weight."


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


def note_shortcuts(
    samples: Samples, builder: Builder, trained: Trained, n_train: int, notes: list[str]
) -> None:
    """Say so if any training value was clipped, or LMMK was tuned on only some of the samples."""
    clipped = getattr(builder, "clipped", getattr(trained.estimator, "clipped_", ()))
    if len(clipped):
        notes.append(
            "Clipped values that lie far outside the rest of their column, in "
            f"{listing(samples.schema.names[index] for index in clipped)}. If they stand for "
            "missing values, empty those cells."
        )
    if trained.y is not None and (n := len(trained.y)) < n_train:
        notes.append(f"LMMK is tuned on a stratified subsample of {n:,} training samples.")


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
    class_weight: str | None = "auto",
    max_minutes: float | None = None,
) -> Model:
    """Train a method, and add to ``samples.notes``.

    Without ``params``, every method but LMKL-Net is tuned by cross-validation. ``kernels`` is
    ``"columns"`` or ``"rbf"``, which is the default for LMKL-Net on rows of features without views.
    ``max_kernels`` limits the kernels that LMMK's methods keep. ``class_weight`` is
    ``"balanced"``, None, or ``"auto"`` for the first if the classes are clearly unequal. A job that
    would take over ``max_minutes`` on one core, by default 30, is refused.
    """
    labels, method, schema = labels_of(samples), training.method_name(method), samples.schema
    params, notes = params or {}, samples.notes
    check_choice("kernels", kernels, (None, "columns", "rbf"))
    if kernels is not None and not is_tabular(schema.kind):
        raise InputError("--kernels applies only to tables and LIBSVM files.")
    plain = method == "LMKL-Net" and is_tabular(schema.kind) and not schema.views
    rbf = kernels == "rbf" or (kernels is None and plain)
    training.check_max_kernels(max_kernels, method)
    if "class_weight" in params:
        class_weight = "balanced" if params["class_weight"] == "balanced" else None
    recipe = Recipe(method, max_kernels, choose_class_weight(class_weight, labels, notes))
    given = (
        training.new_estimator(recipe, params) if params or method in training.AS_GIVEN else None
    )
    if method == "LMKL-Net":
        _check_network(given, max_memory)
    rows = training_rows(samples, in_order(samples), max_rows, recipe.balanced, notes)
    job = Job(samples, recipe, len(rows), rbf, given)
    job.check(max_memory, max_minutes, progress)

    y, groups = labels[rows], groups_of(samples, rows)
    builder: Any = recipe.new_builder(samples) if job.by_selector else new_builder(schema, rbf)
    with training.noting_warnings(notes):
        shown = {"progress": progress} if schema.kind == "images" else {}
        X = builder.fit(samples.X, rows, **shown)
        if given is not None:
            if method in training.SELECTORS and not {"lam", "lam_ratios"} & set(params):
                notes.append(_UNTUNED)
            trained = Trained(_fit_as_given(given, method, X, y, groups, progress))
        elif method in training.SELECTORS:
            trained = training.train_lmmk(builder, X, y, groups, recipe, progress)
        else:
            trained = training.train_baseline(recipe, X, y, groups)
    del X
    note_shortcuts(samples, builder, trained, len(rows), notes)
    names = tuple(builder.kernels.get_feature_names_out()) if rbf else schema.names
    model = Model(method, schema, names, builder, trained.estimator, len(rows))
    notes += _majority_note(model, samples, rows, trained, recipe.balanced)
    return model


def _check_network(network: Any, max_memory: float | None) -> None:
    """Check the sizes that the job's costs are worked out from."""
    for name in ("anchors", "hidden", "epochs"):
        if name != "anchors" or network.anchors is not None:
            check_number(name, getattr(network, name), 1, integer=True)
    if max_memory is not None and network.cache_size is None:
        network.set_params(cache_size=NETWORK_CACHE / 1e6)


def _fit_as_given(
    estimator: Any, method: str, Ks: Stack, y: Array, groups: Array | None, progress: bool
) -> Any:
    if isinstance(estimator, LMMKSVM | DLKAuto):
        return training.fit_in_folds(estimator, Ks, y, groups)
    if method != "LMKL-Net":
        return estimator.fit(Ks, y)
    try:
        estimator.set_params(verbose=progress).fit(Ks, y)
    except FloatingPointError as error:
        raise InputError(str(error)) from None
    # The model may be applied on a machine without the device that trained it.
    return estimator.set_params(device="auto")


def _majority_note(
    model: Model, samples: Samples, rows: Array, trained: Trained, balanced: bool
) -> list[str]:
    """Judged by the tuning folds or, for a model that was not tuned, by its own training rows."""
    if trained.score is not None and trained.y is not None:
        return majority_note(model.method, trained.score, trained.y, balanced, "while tuning")
    if samples.schema.kind in ("series", "images"):
        return []  # their kernels would have to be computed again
    rows = subsample(labels_of(samples), rows, _ROWS_CHECKED, balanced)
    y = labels_of(samples)[rows]
    found = scores(y, model._predict_rows(samples.X, rows)["prediction"].to_numpy())
    score = found["balanced_accuracy" if balanced else "accuracy"] / 100
    return majority_note(model.method, score, y, balanced, "on its own training samples")
