"""From samples to a trained model: what ``fit`` does."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from reproduce.apply import training
from reproduce.apply.builders import (
    Builder,
    InUse,
    RowBuilder,
    TableBuilder,
    is_tabular,
    new_builder,
)
from reproduce.apply.costs import NETWORK_CACHE, Job
from reproduce.apply.imbalance import choose_class_weight, majority_note
from reproduce.apply.model import Model
from reproduce.apply.rows import arranged, groups_of, labels_of, subsample, training_rows
from reproduce.apply.training import Recipe, Trained
from reproduce.benchmarks.methods import MKL
from reproduce.benchmarks.scoring import scores
from reproduce.classifier import MKLClassifier
from reproduce.core.errors import InputError
from reproduce.core.stack import Array, Stack
from reproduce.core.validation import check_choice, check_number
from reproduce.lmmk import LMMKSVM, LMMKSelector
from reproduce.readers import Samples
from reproduce.readers.samples import listing

_ROWS_CHECKED = 1000  # of those that an untuned model was trained on
_UNTUNED = "With these parameters, λ is not tuned, so noise may keep much weight."


def note_shortcuts(
    samples: Samples, builder: Builder, trained: Trained, n_train: int, notes: list[str]
) -> None:
    """Say so if any training value was wild, or LMMK was tuned on only some of the samples."""
    reader = builder.kernels.encoder_ if isinstance(builder, TableBuilder) else trained.estimator
    if len(clipped := getattr(reader, "clipped_", ())):
        notes.append(
            "Drew in values that lie far outside the rest of their column, in "
            f"{listing(samples.schema.columns[index] for index in clipped)}. If they stand for "
            "missing values, empty those cells."
        )
    tuned = not isinstance(trained.estimator, MKLClassifier)
    if tuned and trained.y is not None and (n := len(trained.y)) < n_train:
        notes.append(f"LMMK is tuned on a stratified subsample of {n:,} training samples.")


def fit_model(
    samples: Samples,
    method: str = MKL,
    params: dict[str, Any] | None = None,
    *,
    kernels: str | None = None,
    max_kernels: int | None = None,
    max_rows: int | None = None,
    max_memory: float | None = None,
    progress: bool = False,
    class_weight: str | None = "auto",
    max_minutes: float | None = None,
    folds: str = "auto",
) -> Model:
    """Train a method, and add to ``samples.notes``.

    Every method but LMKL-Net is tuned, though a baseline only without ``params``. ``kernels`` is
    ``"columns"`` or ``"rbf"``, which is the default for LMKL-Net on rows of features without views.
    ``max_kernels`` limits the kernels of MKLClassifier and LMMK's methods. ``class_weight`` is
    ``"balanced"``, None, or ``"auto"`` for the first if the classes are clearly unequal. A job that
    would take over ``max_minutes`` on one core, by default 30, is refused. ``folds`` is
    ``"shuffled"``, ``"stretches"``, or ``"auto"`` to keep related rows together.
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
    tuned = set(params) <= training.FIXABLE if method in training.SELECTORS else not params
    given = (
        None
        if tuned and method not in training.AS_GIVEN
        else training.new_estimator(recipe, params)
    )
    if method == "LMKL-Net":
        _check_network(given, max_memory)
    samples, order, description = arranged(samples, folds)
    if given is None or isinstance(given, MKLClassifier | LMMKSVM):
        notes.append(f"The folds for tuning are {description}.")
    rows = training_rows(samples, order, max_rows, recipe.balanced, notes)
    job = Job(samples, recipe, len(rows), rbf, given)
    job.check(max_memory, max_minutes, progress)

    y, groups = labels[rows], groups_of(samples, rows)
    builder: Any = RowBuilder(schema.views or None) if job.reads_rows else new_builder(schema, rbf)
    with training.noting_warnings(notes):
        shown = {"progress": progress} if schema.kind == "images" else {}
        X = builder.fit(samples.X, rows, **shown)
        if isinstance(given, MKLClassifier):
            trained = training.train_classifier(given, X, y, groups, schema.views or None)
        elif given is not None:
            if method in training.SELECTORS and not {"lam", "lam_ratios"} & set(params):
                notes.append(_UNTUNED)
            trained = Trained(_fit_as_given(given, method, X, y, groups, progress))
        elif method in training.SELECTORS:
            trained = training.train_lmmk(builder, X, y, groups, recipe, progress, **params)
        else:
            trained = training.train_baseline(recipe, X, y, groups)
    del X
    note_shortcuts(samples, builder, trained, len(rows), notes)
    names = tuple(builder.kernels.get_feature_names_out()) if rbf else schema.names
    inclusion = np.array([np.sum(y == c) / np.sum(labels == c) for c in trained.estimator.classes_])
    model = Model(method, schema, names, builder, trained.estimator, len(rows), inclusion)
    notes += _majority_note(model, samples, rows, trained, recipe.balanced)
    return model if rbf else _narrowed(model, samples, rows)


def _narrowed(model: Model, samples: Samples, rows: Array) -> Model:
    """The model without the columns, channels or kernels that have no weight."""
    estimator, schema = model.estimator, model.schema
    if hasattr(estimator, "kernel_weights") or schema.kind == "images":
        return model  # a gate reads every kernel, and an image has every descriptor
    reads_rows = isinstance(model.builder, RowBuilder)
    used = getattr(estimator, "column_weights_", estimator.weights_) > 0
    if isinstance(estimator, LMMKSelector):
        used = estimator.get_support()
    used[0] |= not used.any()
    if used.all():
        return model
    views = () if reads_rows else schema.views
    groups = compress(views or [[name] for name in schema.columns], used)
    samples = samples.only(name for group in groups for name in group)
    builder: Builder = model.builder
    if not reads_rows:  # no kernel depends on another's columns
        builder = new_builder(replace(samples.schema, views=tuple(compress(views, used))))
        builder.fit(samples.X, rows)
    return replace(model, schema=samples.schema, builder=InUse(builder, used, schema.columns))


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
    if isinstance(estimator, LMMKSVM):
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
        where = "when held out" if model.method == MKL else "while tuning"
        return majority_note(model.method, trained.score, trained.y, balanced, where)
    if samples.schema.kind in ("series", "images"):
        return []  # their kernels would have to be computed again
    rows = subsample(labels_of(samples), rows, _ROWS_CHECKED, balanced)
    y = labels_of(samples)[rows]
    found = scores(y, model._predict_rows(samples.X, rows)["prediction"].to_numpy())
    score = found["balanced_accuracy" if balanced else "accuracy"] / 100
    return majority_note(model.method, score, y, balanced, "on its own training samples")
