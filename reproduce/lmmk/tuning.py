"""The grids and folds of the estimators that tune themselves."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, check_random_state

from reproduce.core.folds import Split, stratified_folds
from reproduce.core.related import group_codes
from reproduce.core.stack import Array
from reproduce.core.validation import check_number


def checked_grid(name: str, values: Any, *limits: float, **kind: bool) -> list[Any]:
    """One number or several, each within ``check_number``'s limits, in ascending order."""
    listed = np.ravel(values).tolist()
    if not listed:
        raise ValueError(f"{name} must hold at least one value.")
    for value in listed:
        check_number(f"Each of {name}", value, *limits, **kind)
    return sorted(set(listed))


def checked_ratios(lam_ratios: Any) -> list[float]:
    """Values of λ / λ_max in [0, 1), in ascending order."""
    ratios = checked_grid("lam_ratios", lam_ratios, 0, 1)
    if ratios[-1] == 1:
        raise ValueError("lam_ratios must be below 1, where every weight is zero.")
    return ratios


def can_train(labels: Array) -> bool:
    """Whether these samples form a triple: two classes, one of them with two members."""
    return 1 < len(set(labels)) < len(labels)


def usable_folds(cv: Any, labels: Array, groups: Any, random_state: Any) -> list[Split]:
    """The folds of ``cv`` on which LMMK can train and be scored, which may be none."""
    if not isinstance(cv, Integral):
        splitter = check_cv(cv, labels, classifier=True)
        folds = list(splitter.split(labels[:, None], labels, groups))
    else:
        check_number("cv", cv, 2, integer=True)
        seed = random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        check_number("random_state", seed, 0, integer=True)
        check_consistent_length(labels, groups)
        codes = None if groups is None else group_codes(groups)
        folds = stratified_folds(labels, int(cv), int(seed), codes)
    return [(train, held) for train, held in folds if len(held) and can_train(labels[train])]
