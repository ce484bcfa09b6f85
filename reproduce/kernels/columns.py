"""One Gaussian kernel for each column of a table as it comes, computed for chosen pairs alone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reproduce.core.interrupts import slices
from reproduce.core.stack import Array
from reproduce.kernels import pairs

_LANES = 32  # a loop is fastest over a multiple of this many samples
_APART = 1e4  # two categories' codes differ by this much, so that their square is always capped


class ColumnKernels:
    """The kernels of :class:`FeatureKernels`, with no stack of them.

    A missing number takes its column's median, and a wild one is clipped. In a column of text or
    categories two values are equal or not, and a missing one is a category of its own.

    Parameters
    ----------
    feature_groups : list or dict of lists of column positions or names, optional
        Columns that share one kernel, on their standardised values. The others stay single.

    Attributes
    ----------
    kernel_names_, kernel_of_ : ndarray
        Each kernel's name, in the order of their first columns, and each column's kernel.
    clipped_ : ndarray
        The positions of the columns that had a wild value.
    """

    def __init__(self, feature_groups: Sequence[Any] | Mapping[str, Any] | None = None) -> None:
        self.feature_groups = feature_groups

    def fit(self, X: Any) -> "ColumnKernels":
        """Learn the categories, fillings and scales. They do not depend on the rows' order."""
        self.kernel_names_, self.kernel_of_ = _grouped(X, self.feature_groups)
        self._levels = _levels(X)
        values = _numbers(X, self._levels)
        ordered = np.sort(values, axis=0)  # with NaN last
        last = np.maximum(np.sum(~np.isnan(ordered), axis=0) - 1, 0)

        def at(ranks: Array) -> Array:
            return np.nan_to_num(np.take_along_axis(ordered, ranks.astype(int)[None], axis=0)[0])

        # One wild value would set a kernel's width, and all others would then look alike.
        low, high = at(np.ceil(0.05 * last)), at(np.floor(0.95 * last))
        margin = np.where(high > low, 2 * (high - low), np.inf)
        margin[list(self._levels)] = np.inf
        self._low, self._high = low - margin, high + margin
        self.clipped_ = np.flatnonzero((at(0 * last) < self._low) | (at(last) > self._high))
        self._median = at(last // 2) / 2 + at((last + 1) // 2) / 2

        centred = self._centred(ordered)
        reach = np.abs(centred).max(axis=0)  # so that no square overflows
        varies = reach > 0
        spread = reach * np.std(centred / np.where(varies, reach, 1), axis=0, ddof=len(values) > 1)
        # A kernel's squared distances have a mean of 1, in equal parts from its columns that vary.
        parts = np.bincount(self.kernel_of_, varies).clip(min=1)[self.kernel_of_]
        self._units = np.where(varies, spread * np.sqrt(2 * parts), np.inf)
        self._caps = np.full(len(reach), np.inf, dtype=np.float32)
        for column in self._levels:
            sizes = np.unique(values[:, column], return_counts=True)[1]
            unequal = sizes @ (len(values) - sizes) / max(len(values) * (len(values) - 1), 1)
            self._units[column] = 1 / _APART
            self._caps[column] = 1 / (unequal * parts[column]) if unequal else 0
        return self

    def _centred(self, values: Array) -> Array:
        centred = values.clip(self._low, self._high) - self._median
        centred[np.isnan(centred)] = 0
        return centred

    def encode(self, X: Any) -> Array:
        """The rows as the other methods take them."""
        scaled = self._centred(_numbers(X, self._levels)) / self._units
        return np.ascontiguousarray(scaled.clip(-1e15, 1e15), dtype=np.float32)

    def _columns(self, kernels: Array) -> tuple[Array, Array]:
        """The columns of these ascending kernels, kernel by kernel, and the bounds between them."""
        wanted = np.zeros(len(self.kernel_names_), dtype=bool)
        wanted[kernels] = True
        columns = np.flatnonzero(wanted[self.kernel_of_])
        columns = columns[np.argsort(self.kernel_of_[columns], kind="stable")]
        return columns, np.append(np.searchsorted(self.kernel_of_[columns], kernels), len(columns))

    def between(self, Z: Array, first: Array, second: Array, kernels: Array) -> Array:
        """These ascending kernels for pairs of Z's rows, of shape (n_pairs, len(kernels))."""
        columns, starts = self._columns(kernels)
        Z = Z if len(kernels) == Z.shape[1] else Z.take(columns, axis=1)
        first, second, caps = first.copy(), second.copy(), self._caps[columns]  # contiguous
        values = np.empty((len(first), len(kernels)), dtype=np.float32)
        for a, b in slices(len(first), len(columns)):
            pairs.between(Z, first[a:b], second[a:b], caps, starts, values[a:b])
        return values

    def combined(self, A: Array, B: Array, weights: Array) -> Array:
        """The weighted sum of the kernels between encoded rows, of shape (len(A), len(B))."""
        columns, starts = self._columns(kernels := np.flatnonzero(weights))
        A, caps = A.take(columns, axis=1), self._caps[columns]
        padded = np.zeros((len(columns), len(B) + -len(B) % _LANES), dtype=np.float32)
        padded[:, : len(B)] = B.take(columns, axis=1).T
        total = np.zeros((len(A), padded.shape[1]), dtype=np.float32)
        factors = weights[kernels].astype(np.float32)
        for a, b in slices(len(A), padded.size):
            pairs.add_kernels(A[a:b], padded, caps, starts, factors, total[a:b])
        return total[:, : len(B)]


def row_keys(X: Any) -> Array:
    """A hash of each row's values, by which rows can be put in an order of their own."""
    factors = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) | 1
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64)
        return (
            sparse.csr_array((pd.util.hash_array(X.data), X.indices, X.indptr), X.shape) @ factors
        )
    values = np.nan_to_num(_numbers(X, _levels(X)) + 0.0, nan=np.pi)  # one zero, and one NaN
    return pd.util.hash_array(values.ravel()).reshape(values.shape) @ factors


def _texts(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "").astype(str)


def _as_floats(column: pd.Series) -> Array:
    if column.dtype.kind in "mM":
        return np.where(column.isna(), np.nan, column.dt.as_unit("us").array.asi8)
    return column.astype(object).where(column.notna(), np.nan).to_numpy(dtype=np.float64)


def _levels(X: Any) -> dict[int, pd.Index]:
    """The sorted categories of each column that does not hold numbers."""
    if not isinstance(X, pd.DataFrame):
        return {} if X.dtype.kind in "biuf" else _levels(pd.DataFrame(X))
    levels = {}
    for position, dtype in enumerate(X.dtypes):
        if dtype.kind in "biufmM":
            continue
        column = X.iloc[:, position]
        if not isinstance(dtype, pd.CategoricalDtype):
            with suppress(ValueError, TypeError):
                _as_floats(column)
                continue
        levels[position] = pd.Index(sorted(set(_texts(column))))
    return levels


def _numbers(X: Any, levels: dict[int, pd.Index]) -> Array:
    """X as floats, with NaN for a missing number, and a category's position or -1 if it is new."""
    if sparse.issparse(X):
        X = X.toarray()
    frame = pd.DataFrame(X)
    plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    plain[list(levels)] = False
    values = np.empty(frame.shape)
    values[:, plain] = frame.loc[:, plain].to_numpy(dtype=np.float64, na_value=np.nan)
    for position in np.flatnonzero(~plain).tolist():
        column = frame.iloc[:, position]
        if position in levels:
            values[:, position] = levels[position].get_indexer(_texts(column))
            continue
        try:
            values[:, position] = _as_floats(column)
        except (ValueError, TypeError) as error:
            message = f"Column {column.name!r} held numbers in training, but now: {error}."
            raise ValueError(message) from None
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise ValueError(
            f"Column {frame.columns[infinite.argmax()]!r} of X contains infinity. Replace it by "
            "NaN, which counts as missing."
        )
    return values


def _grouped(X: Any, feature_groups: Any) -> tuple[Array, Array]:
    """The kernels' names, and each column's kernel."""
    n_columns = X.shape[1]
    named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    names = np.array(X.columns if named else [f"x{m}" for m in range(n_columns)], dtype=object)
    positions, leader = pd.Series(range(n_columns), names.copy()), np.full(n_columns, -1)
    groups = [] if feature_groups is None else feature_groups
    if not isinstance(groups, Mapping):
        groups = {f"group{index}": group for index, group in enumerate(groups)}
    for name, group in groups.items():
        members = []
        if not isinstance(group, str | Integral):
            with suppress(KeyError, IndexError, TypeError):
                listed = range(n_columns)[group] if isinstance(group, slice) else group
                members = [
                    positions[m] if isinstance(m, str) else range(n_columns)[m] for m in listed
                ]
        if not members or (leader[members] >= 0).any():
            raise ValueError(
                f"Each of feature_groups must list columns of X that are in no other group, by "
                f"name or position; {name!r} is {group!r}."
            )
        leader[members], names[min(members)] = min(members), str(name)
    firsts, kernel_of = np.unique(
        np.where(leader < 0, np.arange(n_columns), leader), return_inverse=True
    )
    return names[firsts], kernel_of
