"""One Gaussian kernel for each column of a table as it comes, computed for chosen pairs alone."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from reproduce.core.interrupts import slices
from reproduce.core.stack import Array
from reproduce.kernels import pairs
from reproduce.kernels.encoding import TableEncoder
from reproduce.kernels.tables import dense, picked

_LANES = 32  # a loop is fastest over a multiple of this many samples
_APART = 1e4  # two categories' codes differ by this much, so that their square is always capped


class ColumnKernels:
    """The kernels of :class:`FeatureKernels`, with no stack of them.

    Parameters
    ----------
    feature_groups : list or dict of lists of column positions or names, optional
        Columns that share one kernel, on their standardised values. The others stay single.

    Attributes
    ----------
    kernel_names_, kernel_of_ : ndarray
        Each kernel's name, in the order of their first columns, and each column's kernel.
    """

    def __init__(self, feature_groups: Sequence[Any] | Mapping[str, Any] | None = None) -> None:
        self.feature_groups = feature_groups

    def fit(self, X: Any, left_out: Sequence[int] | Array = ()) -> Self:
        """Learn the encoding and the widths. The columns ``left_out`` count for nothing."""
        self.encoder_ = TableEncoder().fit(X, left_out)
        self.kernel_names_, self.kernel_of_ = grouped(self.encoder_.names_, self.feature_groups)
        Z, coded = self.encoder_.encode(X, clip=True), self.encoder_.coded
        n = Z.shape[0]
        mean_square = 2 * (mean_variance_axis(Z, 0)[1] if sparse.issparse(Z) else Z.var(axis=0))
        for column in np.flatnonzero(coded):  # two categories are equal, or 1 apart
            sizes = np.unique(Z[:, column], return_counts=True)[1]
            mean_square[column] = sizes @ (n - sizes) / n**2
        varies = mean_square > 0
        # A kernel's squared distances have a mean of 1, in equal parts from its columns that vary.
        parts = np.bincount(self.kernel_of_, varies)[self.kernel_of_]
        factors = 1 / np.where(varies, mean_square * parts * n / max(n - 1, 1), np.inf)
        self._factors = np.where(coded, _APART, np.sqrt(factors))
        self._caps = np.where(coded, factors, np.inf).astype(np.float32)
        return self

    def encode(self, X: Any) -> Any:
        """The rows as the other methods take them. Those of a wide sparse matrix stay sparse."""
        Z = self.encoder_.encode(X)
        if sparse.issparse(Z):
            return Z.multiply(self._factors).tocsr().astype(np.float32)
        return np.ascontiguousarray(Z * self._factors, dtype=np.float32)

    def take(self, kernels: Array) -> tuple[Self, Array]:
        """These ascending kernels alone, and the positions of the columns that they read."""
        part, columns = copy(self), np.flatnonzero(np.isin(self.kernel_of_, kernels))
        part.encoder_, part.kernel_names_ = self.encoder_.take(columns), self.kernel_names_[kernels]
        part.kernel_of_ = np.searchsorted(kernels, self.kernel_of_[columns])
        part._factors, part._caps = self._factors[columns], self._caps[columns]
        return part, columns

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

    def combined(self, A: Any, B: Any, weights: Array) -> Array:
        """The weighted sum of the kernels between encoded rows, of shape (len(A), len(B))."""
        columns, starts = self._columns(kernels := np.flatnonzero(weights))
        A, B = (np.ascontiguousarray(dense(Z[:, columns])) for Z in (A, B))
        padded = np.zeros((len(columns), len(B) + -len(B) % _LANES), dtype=np.float32)
        padded[:, : len(B)], caps = B.T, self._caps[columns]
        total = np.zeros((len(A), padded.shape[1]), dtype=np.float32)
        factors = weights[kernels].astype(np.float32)
        for a, b in slices(len(A), padded.size):
            pairs.add_kernels(A[a:b], padded, caps, starts, factors, total[a:b])
        return total[:, : len(B)]


def grouped(column_names: Array, feature_groups: Any) -> tuple[Array, Array]:
    """The kernels' names, and each column's kernel."""
    n_columns, names = len(column_names), column_names.copy()
    index, leader = pd.Index(column_names), np.full(n_columns, -1)
    groups = [] if feature_groups is None else feature_groups
    if not isinstance(groups, Mapping):
        groups = {f"group{index}": group for index, group in enumerate(groups)}
    for name, group in groups.items():
        members = picked(index, () if isinstance(group, str) else group)
        if not len(members) or (leader[members] >= 0).any():
            raise ValueError(
                f"Each of feature_groups must list columns of X that are in no other group, by "
                f"name or position; {name!r} is {group!r}."
            )
        leader[members], names[min(members)] = min(members), str(name)
    firsts, kernel_of = np.unique(
        np.where(leader < 0, np.arange(n_columns), leader), return_inverse=True
    )
    return names[firsts], kernel_of
