"""Tuning and training any method on a stack, within sizes that keep it quick."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from reproduce.baselines import BASELINES
from reproduce.benchmarks.tuning import tune
from reproduce.core.errors import InputError
from reproduce.core.folds import Split, stratified_folds, stratified_split
from reproduce.core.memory import check_memory, memory_limit
from reproduce.core.stack import Array, Stack, substack
from reproduce.core.validation import check_number
from reproduce.lmmk import LMMK, LMMKCV, LMMKSVM, problem
from reproduce.lmmk.rounds import first_problem
from reproduce.lmmk.tuning import can_train
from reproduce.readers import Samples

#: The methods whose weights are LMMK's. ``select`` offers these, and they take ``max_kernels``.
SELECTORS = {"LMMK": LMMK, "LMMK+SVM": LMMKSVM}
METHODS = (*SELECTORS, "LMKL-Net", *BASELINES)
TUNING_ROWS = 300
_GRID: dict[str, Any] = {
    "n_neighbors": (1, 3, 5),
    "mus": (0.5, 0.7),
    "lam_ratios": (0.0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.3),
}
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
        if method not in SELECTORS:
            raise InputError(f"--max-kernels applies only to {' and '.join(SELECTORS)}.")


def subsample(y: Array, rows: Array, most: int | None) -> Array:
    """A stratified sample of at most ``most`` of these rows."""
    if most is None or len(rows) <= most:
        return rows
    return rows[stratified_split(y[rows], most, 0)[0]]


def folds(y: Array, groups: Array | None, n_folds: int) -> list[Split]:
    """Stratified folds that keep each group whole."""
    if groups is None or len(set(groups)) < 2:
        return stratified_folds(y, n_folds, 0)
    n_folds = min(n_folds, len(set(groups)))
    stratify = np.unique(y, return_counts=True)[1].max() >= n_folds
    splitter = StratifiedGroupKFold(n_folds) if stratify else GroupKFold(n_folds)
    with warnings.catch_warnings(action="ignore"):  # about classes smaller than n_folds
        return [split for split in splitter.split(y, y, groups) if len(split[1])]


def tuning_rows(y: Array) -> int:
    """How many of these training samples LMMK is tuned on."""
    return min(len(y), max(TUNING_ROWS, _ROWS_A_CLASS * len(set(y))))


def train_lmmk(
    Ks: Stack,
    y: Array,
    groups: Array | None,
    progress: bool = False,
    method: str = "LMMK",
    max_kernels: int | None = None,
) -> tuple[Any, dict[str, Array] | None]:
    """One of ``SELECTORS`` fitted to all samples after tuning on some, and the ``cv_results_``.

    The search knows nothing of ``max_kernels``, which limits the final fit alone.
    """
    kept = subsample(y, np.arange(len(y)), tuning_rows(y))
    splits = folds(y[kept], None if groups is None else groups[kept], _TUNING_FOLDS)
    if not any(can_train(y[kept][train]) for train, _ in splits):
        warnings.warn(f"Too few samples to tune {method} on; it keeps its defaults.", stacklevel=2)
        untuned = LMMK(lam=0) if method == "LMMK" else LMMKSVM()
        return untuned.set_params(max_kernels=max_kernels).fit(Ks, y), None
    Ks = np.asarray(Ks)
    sample = Ks if len(kept) == len(y) else substack(Ks, kept, kept), y[kept]
    if method == "LMMK+SVM":
        tried = LMMKSVM(lam_ratios=_GRID["lam_ratios"], cv=splits).fit(*sample).cv_results_
        tried["on_path"] = np.ones(len(tried["lam_ratio"]), dtype=bool)
        model = LMMKSVM(max_kernels, lam_ratios=sparsest_good_ratio(tried, len(splits)))
        return fit_in_folds(model, Ks, y, groups), tried
    search = LMMKCV(**_GRID, cv=splits, n_jobs=-1, verbose=progress).fit(*sample)
    del sample
    k, mu = search.n_neighbors_, search.best_params_["mu"]
    # λ grows with the square of the number of samples, so carry over its share of λ_max.
    whole = problem.Samples(Ks, np.unique(y, return_inverse=True)[1])
    lam_max = max(first_problem(whole, k, mu, 0, "all").lam_max, 0)
    ratio = sparsest_good_ratio(search.cv_results_, len(splits))
    return LMMK(k, mu, ratio * lam_max, max_kernels=max_kernels).fit(Ks, y), search.cv_results_


def fit_in_folds(model: LMMKSVM, Ks: Stack, y: Array, groups: Array | None) -> LMMKSVM:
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


def new_estimator(method: str, params: dict[str, Any]) -> Any:
    """An unfitted estimator with the user's parameters and a fixed seed."""
    estimator: Any
    if method == "LMKL-Net":
        from reproduce.lmklnet import LMKLNet

        estimator = LMKLNet()
    else:
        estimator = {**SELECTORS, **BASELINES}[method]()
    known = estimator.get_params()
    if unknown := set(params) - set(known):
        raise InputError(f"{method} has no parameter {min(unknown)!r}. It has {', '.join(known)}.")
    return estimator.set_params(**({"random_state": 0} if "random_state" in known else {}) | params)


def train_baseline(method: str, Ks: Stack, y: Array, groups: Array | None) -> Any:
    """A baseline fitted with the best point of its grid."""
    tuned = tune(method, Ks, y, 0, None if groups is None else folds(y, groups, _TUNING_FOLDS))
    if tuned.note:
        warnings.warn(f"{method}: {tuned.note}", stacklevel=2)
    return tuned.model


@contextmanager
def noting_warnings(notes: list[str]) -> Iterator[None]:
    """Turn the block's warnings into notes, each once."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    notes.extend(dict.fromkeys(str(warning.message) for warning in caught))


def check_job(
    samples: Samples,
    n_train: int,
    max_memory: float | None,
    method: str = "LMMK",
    rbf: bool = False,
    anchors: int | None = None,
    max_kernels: int | None = None,
) -> None:
    """Work out the memory that training needs, and refuse if it is over the limit."""
    kind, n_kernels = samples.schema.kind, 10 if rbf else len(samples.schema.names)
    held = samples.X.nbytes if kind in ("kernels", "distances") else 0
    copies = {"distances": 2, "images": 3}.get(kind, 1)

    def needed(n: int) -> float:
        stack = n * n * n_kernels * (4 if rbf else 8)
        if method == "LMKL-Net":
            columns = min(anchors or n, n)
            working = 256 * (columns * (24 * n_kernels + 40) + 24 * n) + min(stack, 2**28)
            return held + working + (0 if rbf else copies * stack)
        if method in SELECTORS:  # the tuning sample, and a copy of a fold of it on each thread
            working = 4 * 8 * min(n, TUNING_ROWS) ** 2 * n_kernels + 32 * n_kernels**2
            working += 0 if max_kernels is None else 3 * stack // 2  # two steps of dropping
            return held + copies * stack + working + 40 * n * n
        return held + (copies + 2) * stack + 100 * n * n

    limit = memory_limit(max_memory)
    fitting = (int(n_train * 0.9**step) for step in range(150))
    rows = next((n for n in fitting if n >= 20 and needed(n) <= limit), None)
    ways = [f"Train on a subsample with --max-rows {rows}" if rows else "Keep fewer columns"]
    if kind in ("table", "libsvm"):
        ways.append(
            "use a lazy stack and anchors with `reproduce fit --method LMKL-Net --kernels rbf "
            "-p anchors 500`"
        )
    job = f"{method} on {n_train:,} samples with {n_kernels:,} kernels"
    check_memory(needed(n_train), max_memory, job, ", or ".join(ways))
