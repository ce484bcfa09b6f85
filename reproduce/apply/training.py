"""Tuning and training any method, within sizes that keep it quick."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from reproduce.apply.builders import Builder, RowBuilder, is_tabular, new_builder
from reproduce.apply.rows import folds, subsample
from reproduce.baselines import BASELINES
from reproduce.benchmarks.methods import MKL
from reproduce.benchmarks.tuning import tune
from reproduce.classifier import MKLClassifier
from reproduce.core.errors import InputError
from reproduce.core.search import can_train
from reproduce.core.stack import Array, Stack, substack
from reproduce.core.validation import check_number
from reproduce.lmmk import LMMK, LMMKCV, LMMKSVM, LMMKSelector
from reproduce.lmmk.rounds import first_problem
from reproduce.readers import Samples

#: The methods whose weights are LMMK's. ``select`` offers these, and they take ``max_kernels``.
SELECTORS = {"LMMK": LMMK, "LMMK+SVM": LMMKSVM}
#: The methods that are fitted as they come, with no tuning around them.
AS_GIVEN = (MKL, "LMKL-Net")
METHODS = (*AS_GIVEN, *SELECTORS, *BASELINES)
#: The parameters of ``SELECTORS`` that can be fixed while the rest are tuned.
FIXABLE = {"mu", "n_neighbors"}
TUNING_ROWS = 300
_GRID: dict[str, Any] = {
    "n_neighbors": (1, 3, 5),
    "mus": (0.5, 0.7),
    "lam_ratios": (0.0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.3),
}
_TUNED: dict[str, Any] = {"LMMK": {"lam": 0}}
_TUNING_FOLDS = 4
_ROWS_A_CLASS = 6


def method_name(text: str, known: Collection[str] = METHODS) -> str:
    """A method's name as the book prints it, from one in any case and with or without its signs."""
    for name in known:
        if re.sub("[-+]", "", name.lower()) == re.sub("[-+_ ]", "", text.lower()):
            return name
    raise InputError(f"Unknown method {text!r}. Known: {', '.join(known)}.")


def check_max_kernels(max_kernels: int | None, method: str) -> None:
    """Require a positive limit or none, and a method that can keep to it."""
    if max_kernels is not None:
        check_number("--max-kernels", max_kernels, 1, integer=True)
        if method not in (*SELECTORS, MKL):
            raise InputError(f"--max-kernels applies only to {', '.join(SELECTORS)} and {MKL}.")


@dataclass(frozen=True)
class Recipe:
    """A method's name, and the commands' options that shape its training."""

    method: str = "LMMK"
    max_kernels: int | None = None
    class_weight: str | None = None

    @property
    def balanced(self) -> bool:
        return self.class_weight is not None

    def by_selector(self, samples: Samples) -> bool:
        """Whether the tuned method is LMMKSelector, which reads rows and not a stack."""
        return self.method == "LMMK" and is_tabular(samples.schema.kind)

    def new_builder(self, samples: Samples) -> Builder:
        """What makes the tuned method's input."""
        schema = samples.schema
        return (
            RowBuilder(schema.views or None) if self.by_selector(samples) else new_builder(schema)
        )


@dataclass(frozen=True)
class Trained:
    """A fitted estimator. If it was tuned, ``score`` is the best validation score on ``y``."""

    estimator: Any
    score: float | None = None
    y: Array | None = None
    cv_results: dict[str, Array] | None = None


def tuning_rows(y: Array) -> int:
    """How many of these training samples LMMK is tuned on."""
    return min(len(y), max(TUNING_ROWS, _ROWS_A_CLASS * len(set(y))))


def train_lmmk(
    builder: Builder,
    X: Any,
    y: Array,
    groups: Array | None,
    recipe: Recipe,
    progress: bool = False,
    n_jobs: int = -1,
    **fixed: Any,
) -> Trained:
    """One of ``SELECTORS``, tuned and fitted on what the builder made of the training rows."""
    if not isinstance(builder, RowBuilder):
        return _train_on_stack(X, y, groups, recipe, progress, fixed)
    selector = LMMKSelector(
        max_features=recipe.max_kernels,
        feature_groups=builder.views,
        keep="all",  # the reader has left out what should be
        cv=folds(y, groups, _TUNING_FOLDS),
        max_samples=None,
        n_jobs=n_jobs,
        class_weight=recipe.class_weight,
        **fixed,
    )
    tried = selector.fit(X, y).set_params(cv=_TUNING_FOLDS).cv_results_
    return (
        Trained(selector, tried["mean_test_score"].max(), y, tried) if tried else Trained(selector)
    )


def _train_on_stack(
    Ks: Stack, y: Array, groups: Array | None, recipe: Recipe, progress: bool, fixed: dict[str, Any]
) -> Trained:
    """Tune on some samples and fit to all. ``max_kernels`` limits the final fit alone."""
    kept = subsample(y, np.arange(len(y)), tuning_rows(y), recipe.balanced)
    splits = folds(y[kept], None if groups is None else groups[kept], _TUNING_FOLDS)
    model: Any = SELECTORS[recipe.method](**_TUNED.get(recipe.method, {}), **fixed)
    model.set_params(max_kernels=recipe.max_kernels, class_weight=recipe.class_weight)
    if not any(can_train(y[kept][train]) for train, _ in splits):
        message = f"Too few samples to tune {recipe.method} on; it keeps its defaults."
        warnings.warn(message, stacklevel=2)
        return Trained(model.fit(Ks, y))
    Ks = np.asarray(Ks)
    sample = Ks if len(kept) == len(y) else substack(Ks, kept, kept), y[kept]
    if isinstance(model, LMMKSVM):
        search = LMMKSVM(mu=model.mu, lam_ratios=_GRID["lam_ratios"], cv=splits)
        search.set_params(class_weight=recipe.class_weight, **fixed)
        tried = search.fit(*sample).cv_results_
        tried["on_path"] = np.ones(len(tried["lam_ratio"]), dtype=bool)
        model.set_params(lam_ratios=sparsest_good_ratio(tried, len(splits)))
        fit_in_folds(model, Ks, y, groups)
    else:
        cv = LMMKCV(
            **_GRID, cv=splits, n_jobs=-1, verbose=progress, class_weight=recipe.class_weight
        )
        cv.set_params(**{"mus" if name == "mu" else name: [each] for name, each in fixed.items()})
        tried, k, mu = cv.fit(*sample).cv_results_, cv.n_neighbors_, cv.best_params_["mu"]
        del sample
        # λ grows with the square of the number of samples, so carry over its share of λ_max.
        lam_max = max(first_problem(model._samples(Ks, y), k, mu, 0, "all").lam_max, 0)
        lam = sparsest_good_ratio(tried, len(splits)) * lam_max
        model.set_params(n_neighbors=k, mu=mu, lam=lam).fit(Ks, y)
    return Trained(model, tried["mean_test_score"].max(), y[kept], tried)


def train_classifier(
    model: MKLClassifier, X: Any, y: Array, groups: Array | None, views: Any = None
) -> Trained:
    """Fit to rows or to a stack. The reader has left out what should be, and found the groups."""
    if X.ndim == 3:
        model.set_params(kernels="precomputed")
    else:
        model.set_params(feature_groups=views, keep="all")
    model.fit(X, y, np.arange(len(y)) if groups is None or len(set(groups)) == 1 else groups)
    held = model.held_out_
    return Trained(model, model.held_out_score_, y[held]) if len(held) else Trained(model)


def fit_in_folds(model: LMMKSVM, Ks: Stack, y: Array, groups: Array | None) -> Any:
    """Fit with folds that keep each group whole. The fitted model does not hold on to them."""
    n_folds = model.cv
    check_number("cv", n_folds, 2, integer=True)
    if groups is not None:
        model.set_params(cv=folds(y, groups, n_folds))
    return model.fit(Ks, y).set_params(cv=n_folds)


def sparsest_good_ratio(tried: dict[str, Array], n_folds: int) -> float:
    """The λ / λ_max that keeps the fewest kernels within one standard error of the best score.

    The best score alone often goes, by chance, to a λ that keeps every kernel.
    """
    path = {name: values[tried["on_path"]] for name, values in tried.items()}
    scores = path["mean_test_score"]
    error = path["std_test_score"][scores.argmax()] / np.sqrt(max(n_folds - 1, 1))
    good = scores >= scores.max() - error - 1e-12
    return float(path["lam_ratio"][np.where(good, path["mean_n_selected"], np.inf).argmin()])


def new_estimator(recipe: Recipe, params: dict[str, Any]) -> Any:
    """An unfitted estimator with the recipe's options, a fixed seed and the user's parameters."""
    method = recipe.method
    estimator: Any
    if method == "LMKL-Net":
        from reproduce.lmklnet import LMKLNet

        estimator = LMKLNet()
    else:
        estimator = {MKL: MKLClassifier, **SELECTORS, **BASELINES}[method]()
    known = estimator.get_params()
    if unknown := set(params) - set(known):
        raise InputError(f"{method} has no parameter {min(unknown)!r}. It has {', '.join(known)}.")
    given = {"random_state": 0, "class_weight": recipe.class_weight}
    limit = {} if recipe.max_kernels is None else {"max_kernels": recipe.max_kernels}
    return estimator.set_params(**{k: v for k, v in given.items() if k in known} | params | limit)


def train_baseline(recipe: Recipe, Ks: Stack, y: Array, groups: Array | None) -> Trained:
    """A baseline fitted with the best point of its grid."""
    splits = None if groups is None else folds(y, groups, _TUNING_FOLDS)
    tuned = tune(recipe.method, Ks, y, 0, splits, class_weight=recipe.class_weight)
    if tuned.note:
        warnings.warn(f"{recipe.method}: {tuned.note}", stacklevel=2)
    return Trained(tuned.model, tuned.score, y)


@contextmanager
def noting_warnings(notes: list[str]) -> Iterator[None]:
    """Turn the block's warnings into notes, each once, in an order that threads cannot change."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    notes.extend(sorted({str(warning.message) for warning in caught}))
