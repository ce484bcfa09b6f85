"""Tuning LMMK and LMMK+SVM on a stack: on a sample of the rows, and for few kernels."""

import warnings
from collections.abc import Collection

import numpy as np
from sklearn.base import clone

from reproduce.apply.rows import folds, subsample
from reproduce.core.search import can_train
from reproduce.core.stack import Array, Stack, substack
from reproduce.lmmk import LMMK, LMMKCV, LMMKSVM
from reproduce.lmmk.rounds import first_problem

TUNING_ROWS, _ROWS_A_CLASS = 300, 6
_NEIGHBORS, _MUS, _LAM_RATIOS = (1, 3, 5), (0.5, 0.7), (0.0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.3)


def tuning_rows(y: Array) -> int:
    """How many of these training samples LMMK is tuned on."""
    return min(len(y), max(TUNING_ROWS, _ROWS_A_CLASS * len(set(y))))


def tune_lmmk(
    model: LMMK | LMMKSVM,
    Ks: Stack,
    y: Array,
    groups: Array,
    fixed: Collection[str],
    progress: bool = False,
) -> dict[str, Array]:
    """Tune all but the ``fixed`` parameters, and fit. Gives the search's ``cv_results_``, if any.

    ``max_kernels`` limits the final fit alone.
    """
    kept = subsample(y, np.arange(len(y)), tuning_rows(y), model.class_weight is not None)
    splits, tried = folds(y[kept], groups[kept]), {}
    if not (tunable := any(can_train(y[kept][train]) for train, _ in splits)):
        warnings.warn("Too few samples to tune on; the defaults are kept.", stacklevel=2)
    elif len(kept) < len(y):
        message = f"LMMK is tuned on a stratified subsample of {len(kept):,} training samples."
        warnings.warn(message, stacklevel=2)
    Ks = np.asarray(Ks)

    def searched(search: LMMKCV | LMMKSVM) -> dict[str, Array]:
        sample = Ks if len(kept) == len(y) else substack(Ks, kept, kept)
        return search.set_params(cv=splits, max_kernels=None).fit(sample, y[kept]).cv_results_

    if isinstance(model, LMMKSVM):
        ratios = model.lam_ratios if "lam_ratios" in fixed else _LAM_RATIOS
        if tunable and (tried := searched(clone(model).set_params(lam_ratios=ratios))):
            tried["on_path"] = np.ones(len(tried["lam_ratio"]), dtype=bool)
            model.set_params(lam_ratios=sparsest_good_ratio(tried, len(splits)))
        model.fit(Ks, y, groups)
        return tried
    if tunable:
        tried = searched(search := _search_around(model, fixed).set_params(verbose=progress))
        k, mu = search.n_neighbors_, search.best_params_["mu"]
        model.set_params(n_neighbors=k, mu=mu)
        if "lam" not in fixed:  # λ grows with the square of the samples, and so does λ_max
            lam_max = first_problem(model._samples(Ks, y), k, mu, 0, model.impostors).lam_max
            model.set_params(lam=sparsest_good_ratio(tried, len(splits)) * max(lam_max, 0))
    model.fit(Ks, y)
    return tried


def _search_around(model: LMMK, fixed: Collection[str]) -> LMMKCV:
    shared = ("impostors", "n_rounds", "solver", "class_weight")
    return LMMKCV(
        n_neighbors=[model.n_neighbors] if "n_neighbors" in fixed else _NEIGHBORS,
        mus=[model.mu] if "mu" in fixed else _MUS if model.impostors == "all" else None,
        lam_ratios=_LAM_RATIOS[:1] if "lam" in fixed else _LAM_RATIOS,
        n_jobs=-1,
        **{name: getattr(model, name) for name in shared},
    )


def sparsest_good_ratio(tried: dict[str, Array], n_folds: int) -> float:
    """The λ / λ_max that keeps the fewest kernels within one standard error of the best score.

    The best score alone often goes, by chance, to a λ that keeps every kernel.
    """
    path = {name: values[tried["on_path"]] for name, values in tried.items()}
    scores = path["mean_test_score"]
    error = path["std_test_score"][scores.argmax()] / np.sqrt(max(n_folds - 1, 1))
    good = scores >= scores.max() - error - 1e-12
    return float(path["lam_ratio"][np.where(good, path["mean_n_selected"], np.inf).argmin()])
