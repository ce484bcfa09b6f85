"""What the cells of a table hold, be it an array, a sparse matrix or a DataFrame."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from reproduce.core.identifiers import bookkeeping_columns
from reproduce.core.stack import Array

#: Each column's sorted categories, or None if it holds numbers.
Levels = Sequence[list[str] | None]

_BLANK = r"(?i)\W*|na|n/a|nan|null|none"  # among numbers, these stand for a missing one
_MOST_CODES = 10  # more numbers than this, among a few words, are a measurement


def as_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A pandas DataFrame, a CSR matrix or an array, with the columns of the estimator's own."""
    if hasattr(X, "to_pandas"):  # polars or Arrow
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame) or X.empty:
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    return validate_data(estimator, X, reset=reset, skip_check_array=True)


def column_names(X: Any) -> Array:
    """A DataFrame's names if all are text, and otherwise x0, x1 and so on."""
    named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    return np.array(X.columns if named else [f"x{m}" for m in range(X.shape[1])], dtype=object)


def categories(X: Any) -> Levels:
    """A column holds categories if it is a ``Categorical``, or text that is not mainly numbers."""
    if not isinstance(X, pd.DataFrame):
        return [None] * X.shape[1] if X.dtype.kind in "biuf" else categories(pd.DataFrame(X))
    return [
        None if dtype.kind in "biufmM" else _levels(X.iloc[:, position])
        for position, dtype in enumerate(X.dtypes)
    ]


def _levels(column: pd.Series) -> list[str] | None:
    levels = sorted(set(_texts(column)))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return levels
    n_numbers = pd.to_numeric(pd.Series(levels), errors="coerce").count()
    n_words = sum(map(bool, levels)) - n_numbers
    measured = not n_words or n_numbers > max(_MOST_CODES, n_words)
    return None if measured or _holds_dates(column) else levels


def _holds_dates(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("date", "datetime")


def _texts(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "").astype(str)


def _floats(column: pd.Series) -> Array:
    """Numbers, with NaN for a missing one. Dates and durations are counted in days."""
    if _holds_dates(column):
        column = pd.to_datetime(column)
    if column.dtype.kind in "mM":
        return np.where(column.isna(), np.nan, column.dt.as_unit("us").array.asi8 / 86_400e6)
    texts = _texts(column)
    values = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(np.float64)
    if (words := np.isnan(values) & ~texts.str.fullmatch(_BLANK).to_numpy(bool)).any():
        raise ValueError(
            f"Column {column.name!r} of X holds numbers, but has {texts[words].iloc[0]!r} at row "
            f"{texts.index[words][0]}. Replace that by a number or by NaN, which counts as "
            "missing; or train with the column as a pandas Categorical."
        )
    return values


def _codes(column: pd.Series, levels: list[str]) -> Array:
    """Each value's position among the levels, or -1.

    1.0 matches the level 1, and "Red" the level "red", unless training told such spellings apart.
    """

    def key(text: str) -> float | str:
        with suppress(ValueError):
            return float(text)
        return text.casefold()

    exact = {level: index for index, level in enumerate(levels)}
    loose = {key(level): index for level, index in exact.items()}
    loose = loose if len(loose) == len(exact) else {}
    which, texts = pd.factorize(_texts(column))
    return np.array([exact.get(text, loose.get(key(text), -1)) for text in texts])[which]


def numbers(X: Any, levels: Levels) -> Any:
    """A copy of X as floats: NaN for a missing number, and a category's position or -1."""
    if sparse.issparse(X):
        values = sparse.csr_matrix(X, dtype=np.float64, copy=True)
        values.sum_duplicates()
        infinite = values.indices[np.isinf(values.data)]
    else:
        frame, values = pd.DataFrame(X, copy=False), np.empty(X.shape)
        kinds = zip(frame.dtypes, levels, strict=True)
        plain = np.array([dtype.kind in "biuf" and known is None for dtype, known in kinds], bool)
        values[:, plain] = frame.loc[:, plain].to_numpy(dtype=np.float64, na_value=np.nan)
        for position in np.flatnonzero(~plain).tolist():
            column, known = frame.iloc[:, position], levels[position]
            values[:, position] = _floats(column) if known is None else _codes(column, known)
        infinite = np.flatnonzero(np.isinf(values).any(axis=0))
    if len(infinite):
        raise ValueError(
            f"Column {column_names(X)[infinite[0]]!r} of X contains infinity. Replace it by NaN, "
            "which counts as missing."
        )
    return values


def uninformative(X: Any, keep: Any) -> Array:
    """The positions of the columns that only identify the rows or keep the time.

    ``keep`` lists exceptions, by name or position, or is ``"all"``.
    """
    if isinstance(keep, str) and keep == "all":
        return np.array([], dtype=int)
    names, kept = column_names(X), {keep} if isinstance(keep, str) else set(keep)
    if unknown := kept - {*names, *range(len(names))}:
        raise ValueError(
            f"keep must list columns of X, by name or position; got {unknown.pop()!r}."
        )
    levels = categories(X)
    values, columns = numbers(X, levels), np.arange(len(names))
    if sparse.issparse(values):
        columns = np.flatnonzero(2 * values.getnnz(axis=0) > values.shape[0])
        values = values[:, columns].toarray()
    if not len(columns):
        return columns
    values[:, [levels[column] is not None for column in columns.tolist()]] = np.nan
    found = columns[list(bookkeeping_columns(values, names[columns].tolist()))]
    found = np.array([m for m in found if kept.isdisjoint((m, names[m]))], dtype=int)
    return found if len(found) < len(names) else found[:0]


def row_keys(X: Any) -> Array:
    """A hash of each row's values, by which rows can be put in an order of their own."""
    factors = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) | 1
    values = numbers(X, categories(X))
    cells = values.data if sparse.issparse(values) else values.ravel()
    hashes = pd.util.hash_array(np.nan_to_num(cells + 0.0, nan=np.pi))  # one zero, and one NaN
    if sparse.issparse(values):
        return sparse.csr_array((hashes, values.indices, values.indptr), X.shape) @ factors
    return hashes.reshape(X.shape) @ factors


def picked(names: pd.Index, group: Any) -> Array:
    """The positions of a slice, a mask, or a list of names or positions; none if any is wrong."""
    try:
        if not isinstance(group, slice):
            group = [names.get_loc(m) if isinstance(m, str) else m for m in group]
        return np.arange(len(names))[group]
    except (KeyError, IndexError, TypeError, ValueError):
        return np.arange(0)


def part(X: Any, rows: Any, columns: Any = slice(None)) -> Any:
    """Some rows and columns of a table, by position."""
    return X.iloc[rows, columns] if isinstance(X, pd.DataFrame) else X[rows][:, columns]


def dense(X: Any) -> Any:
    """An array in place of a sparse matrix; anything else as it is."""
    return X.toarray() if sparse.issparse(X) else X
