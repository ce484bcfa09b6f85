"""From samples to a trained model: what ``fit`` does."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from reproduce.apply import training
from reproduce.apply.costs import NETWORK_CACHE, Job
from reproduce.apply.imbalance import choose_class_weight, majority_note
from reproduce.apply.model import Model
from reproduce.apply.rows import arranged, labels_of, subsample, take, training_rows
from reproduce.apply.steps import RestoreUnused
from reproduce.apply.training import MKL, NETWORK, Recipe, Trained
from reproduce.benchmarks.scoring import scores
from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.core.validation import check_choice
from reproduce.lmmk import LMMKSelector
from reproduce.readers import Samples

_ROWS_CHECKED = 1000  # of those that an untuned model was trained on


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

    Every method but LMKL-Net is tuned, in all that ``params`` does not fix. ``kernels`` is
    ``"columns"`` or ``"rbf"``, which is the default for LMKL-Net on rows of features without views.
    ``max_kernels`` limits the kernels of MKLClassifier and LMMK's methods. ``class_weight`` is
    ``"balanced"``, None, or ``"auto"`` for the first if the classes are clearly unequal. A job that
    would take over ``max_minutes`` on one core, by default 30, is refused. ``folds`` is
    ``"shuffled"``, ``"stretches"``, or ``"auto"`` to keep related rows together.
    """
    labels, method, schema = labels_of(samples), training.method_name(method), samples.schema
    params, notes = dict(params or {}), samples.notes
    check_choice("kernels", kernels, (None, "columns", "rbf"))
    if kernels is not None and not schema.tabular:
        raise InputError("--kernels applies only to tables and LIBSVM files.")
    rbf = kernels == "rbf" if kernels else method == NETWORK and schema.tabular and not schema.views
    limit = params.pop("max_kernels", None)
    if "class_weight" in params:
        class_weight = "balanced" if params["class_weight"] == "balanced" else None
    if method == NETWORK and max_memory is not None:
        params.setdefault("cache_size", NETWORK_CACHE / 1e6)
    weighing = choose_class_weight(class_weight, labels, notes)
    recipe = Recipe(
        method, limit if max_kernels is None else max_kernels, weighing, params, rbf, progress
    )
    samples, order, description = arranged(samples, folds)
    if method != NETWORK:
        notes.append(f"The folds for tuning are {description}.")
    rows = training_rows(samples, order, max_rows, recipe.balanced, notes)
    Job(samples, recipe, len(rows)).check(max_memory, max_minutes, progress)

    try:
        with training.noting_warnings(notes):
            trained = replace(training.train(samples, rows, recipe), X=None)
    except FloatingPointError as error:  # a network that diverged
        raise InputError(str(error)) from None
    pipeline, y = trained.pipeline, labels[rows]
    names = tuple(pipeline[-2].get_feature_names_out()) if rbf else schema.names
    inclusion = np.array([np.sum(y == c) / np.sum(labels == c) for c in pipeline.classes_])
    model = Model(method, schema, names, pipeline, len(rows), inclusion, against=rows)
    notes += training.wild_values_note(pipeline, schema)
    notes += _majority_note(model, samples, rows, trained, recipe.balanced)
    return model if rbf else _narrowed(model, samples, rows, recipe)


def _narrowed(model: Model, samples: Samples, rows: Array, recipe: Recipe) -> Model:
    """The model without the columns, channels or kernels that have no weight."""
    estimator, schema = model.estimator, model.schema
    if hasattr(estimator, "kernel_weights") or schema.kind == "images":
        return model  # a gate reads every kernel, and an image has every descriptor
    used = getattr(estimator, "column_weights_", estimator.weights_) > 0
    if isinstance(estimator, LMMKSelector):
        used = estimator.get_support()
    used[0] |= not used.any()
    if used.all():
        return model
    views = () if recipe.reads_rows(schema) else schema.views
    groups = compress(views or [[name] for name in schema.columns], used)
    samples = samples.only(name for group in groups for name in group)
    # No kernel depends on another's columns.
    steps = recipe.pipeline(replace(samples.schema, views=tuple(compress(views, used))))[:-1]
    steps.fit(take(samples.X, rows, against=rows))
    pipeline = make_pipeline(*steps, RestoreUnused(used, schema.columns), estimator)
    return replace(model, schema=samples.schema, pipeline=pipeline)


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
