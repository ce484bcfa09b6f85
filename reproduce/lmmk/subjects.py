"""Which rows of a table belong together, as its own columns and its order show."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from reproduce.core.related import N_STRETCHES, related_rows
from reproduce.core.stack import Array
from reproduce.kernels.tables import categories, column_names, dense, numbers


def subject_column(X: Any, labels: Array, keep: Any) -> tuple[list[int], Array | None]:
    """The position of a column that only names subjects, if any; and each row's subject, or None.

    Only a DataFrame has them. ``keep`` is as in :class:`LMMKSelector`.
    """
    check_consistent_length(X, labels)
    kept = {keep} if isinstance(keep, str) else set(keep)
    if not isinstance(X, pd.DataFrame) or "all" in kept or X.shape[1] == 1:
        return [], None
    from reproduce.readers.subjects import find_subjects  # readers are slow to import

    names = pd.Index(column_names(X))
    free = [m for m, name in enumerate(names) if kept.isdisjoint((m, name))]
    if not (found := find_subjects(X.set_axis(names, axis=1).iloc[:, free], labels)):
        return [], None
    name, subjects, measured = found
    return [] if measured else [names.get_loc(name)], subjects


def table_groups(
    X: Any, labels: Array, left_out: Array, subjects: Array | None, n_folds: int = N_STRETCHES
) -> Array | None:
    """Each row's group, or None. A row number or clock that was left out gives a second order."""
    values, clock = numbers(X, categories(X)), None
    if len(left_out):
        others = pd.DataFrame(dense(values[:, left_out]))
        clock = others[others.nunique().idxmax()].to_numpy()
        values = values[:, np.setdiff1d(np.arange(X.shape[1]), left_out)]
    n_stretches = max(n_folds, N_STRETCHES)
    return related_rows(values, labels, subjects, n_stretches=n_stretches, clock=clock).groups
