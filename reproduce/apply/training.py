"""The scikit-learn pipeline that the commands train, for each method and kind of samples."""

import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline

from reproduce.apply.rows import TUNING_FOLDS, folds, groups_of, labels_of, take, testable
from reproduce.apply.steps import MarkCategories, kernel_steps
from reproduce.apply.tuning import tune_lmmk
from reproduce.baselines import BASELINES
from reproduce.benchmarks.tuning import tune
from reproduce.classifier import MKLClassifier
from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.core.validation import check_number
from reproduce.lmmk import LMMK, LMMKSVM, LMMKSelector
from reproduce.readers import Samples, Schema
from reproduce.readers.samples import listing

MKL, NETWORK = "MKLClassifier", "LMKL-Net"
#: The methods whose weights are LMMK's. ``select`` offers these, and they take ``max_kernels``.
SELECTORS = {"LMMK": LMMK, "LMMK+SVM": LMMKSVM}
METHODS = (MKL, NETWORK, *SELECTORS, *BASELINES)


def method_name(text: str, known: Collection[str] = METHODS) -> str:
    """A method's name as the book prints it, from one in any case and with or without its signs."""
    for name in known:
        if re.sub("[-+]", "", name.lower()) == re.sub("[-+_ ]", "", text.lower()):
            return name
    raise InputError(f"Unknown method {text!r}. Known: {', '.join(known)}.")


@dataclass(frozen=True)
class Recipe:
    """A method's name, the commands' options that shape its training, and its fixed ``params``."""

    method: str = "LMMK"
    max_kernels: int | None = None
    class_weight: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    rbf: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        if self.max_kernels is not None:
            check_number("--max-kernels", self.max_kernels, 1, integer=True)
            if self.method not in (*SELECTORS, MKL):
                raise InputError(f"--max-kernels applies only to {', '.join(SELECTORS)} and {MKL}.")

    @property
    def balanced(self) -> bool:
        return self.class_weight is not None

    def reads_rows(self, schema: Schema) -> bool:
        """Whether the estimator takes the rows of a table themselves, and no stack."""
        return self.method in (MKL, "LMMK") and schema.tabular and not self.rbf

    def pipeline(self, schema: Schema) -> Pipeline:
        """The unfitted pipeline for samples of this schema."""
        if self.reads_rows(schema):
            return make_pipeline(MarkCategories(), self.estimator(schema))
        return make_pipeline(*kernel_steps(schema, self.rbf, self.progress), self.estimator(schema))

    def estimator(self, schema: Schema) -> Any:
        """Its last step. The reader has already left out the columns that should be."""
        model: Any
        if self.method == NETWORK:
            from reproduce.lmklnet import LMKLNet

            model = LMKLNet(verbose=self.progress)
        elif self.method == MKL:
            model = MKLClassifier("columns" if self.reads_rows(schema) else "precomputed")
        elif self.reads_rows(schema):
            model = LMMKSelector(cv=TUNING_FOLDS, max_samples=None, n_jobs=-1)
        else:
            model = LMMK(lam=0) if self.method == "LMMK" else (SELECTORS | BASELINES)[self.method]()
        known = model.get_params()
        if unknown := set(self.params) - set(known):
            raise InputError(
                f"{type(model).__name__} has no parameter {min(unknown)!r}. It has "
                f"{', '.join(known)}."
            )
        options: dict[str, Any] = {"random_state": 0, "class_weight": self.class_weight}
        options |= dict.fromkeys(("max_kernels", "max_features"), self.max_kernels)
        if self.reads_rows(schema):
            options |= {"feature_groups": schema.views or None, "keep": "all"}
        given = {name: value for name, value in options.items() if name in known}
        return model.set_params(**{**given, **self.params})


@dataclass(frozen=True)
class Trained:
    """A fitted pipeline, and ``X``, which its last step was fitted to.

    If it held any samples out, ``score`` is its best score on such, and ``y`` their labels.
    """

    pipeline: Pipeline
    X: Any
    score: float | None = None
    y: Array | None = None
    cv_results: Mapping[str, Array] = field(default_factory=dict)


def train(samples: Samples, rows: Array, recipe: Recipe) -> Trained:
    """Fit the recipe's pipeline to these rows, and tune all that the recipe does not fix."""
    pipeline, y = recipe.pipeline(samples.schema), labels_of(samples)[rows]
    X = pipeline[:-1].fit_transform(take(samples.X, rows, against=rows))
    model, groups = pipeline[-1], groups_of(samples, rows)
    match model:
        case MKLClassifier():
            if samples.seen is not None:
                model.set_params(cv=testable(folds(y, groups, model.cv), samples.seen[rows]))
            held = model.fit(X, y, groups).held_out_
            return Trained(pipeline, X, model.held_out_score_ if len(held) else None, y[held])
        case LMMKSelector():
            tried = model.fit(X, y, groups).cv_results_
        case LMMK() | LMMKSVM():
            tried = tune_lmmk(model, X, y, groups, recipe.params, recipe.progress)
        case _ if recipe.method == NETWORK:
            # The model may be applied on a machine without the device that trained it.
            model.fit(X, y).set_params(device="auto")
            return Trained(pipeline, X)
        case _:
            splits = None if samples.groups is None else folds(y, groups)
            tuned = tune(model, X, y, 0, splits, fixed=recipe.params)
            if tuned.note:
                warnings.warn(f"{recipe.method}: {tuned.note}", stacklevel=2)
            return Trained(make_pipeline(*pipeline[:-1], tuned.model), X, tuned.score, y)
    return Trained(pipeline, X, tried["mean_test_score"].max() if tried else None, y, tried)


def wild_values_note(pipeline: Pipeline, schema: Schema) -> list[str]:
    """A note if any training value lay beyond its column's fences."""
    reader = getattr(pipeline[-2], "encoder_", None) or pipeline[-1]
    if not len(clipped := getattr(reader, "clipped_", ())):
        return []
    return [
        "Drew in values that lie far outside the rest of their column, in "
        f"{listing(schema.columns[index] for index in clipped)}. If they stand for missing values, "
        "empty those cells."
    ]


@contextmanager
def noting_warnings(notes: list[str]) -> Iterator[None]:
    """Turn the block's warnings into notes, each once, in an order that threads cannot change."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    notes.extend(sorted({str(warning.message) for warning in caught}))
