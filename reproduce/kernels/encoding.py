"""From a table as it comes to numbers that a kernel can take."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from reproduce.core.stack import Array
from reproduce.kernels.tables import categories, column_names, dense, numbers

_FENCE = 7  # times the upper quartile of the deviations: 8 standard deviations of a Gaussian
_WIDE = 512  # columns


class TableEncoder:
    """Fills, squashes and standardises the columns of a table.

    A missing number takes its column's median. One wild value would set a kernel's width, and all
    others would then look alike. So each column has fences, and beyond them its values grow as a
    logarithm, which keeps their order. A text becomes its position among the training categories,
    or -1 if it is new.

    The fences and the unit come from the values that differ from the median. So a column of mostly
    zeros has fences too, and its other values are not magnified. A wide sparse matrix stays sparse.

    Attributes
    ----------
    levels_ : list
        Each column's sorted categories, or None if it holds numbers.
    centre_, low_, high_, unit_ : ndarray
        Each column's median, fences and standard deviation within them; the last is infinite for
        a column that never varies.
    softness_ : ndarray
        How much further a value goes for each factor of e beyond its fence.
    clipped_ : ndarray
        The positions of the columns that had a value beyond a fence.
    """

    def fit(self, X: Any, left_out: Sequence[int] | Array = ()) -> Self:
        """Learn from rows in any order. The columns ``left_out`` will be constant."""
        self.names_, self.levels_ = column_names(X), categories(X)
        self.sparse_ = sparse.issparse(X) and X.shape[1] > max(_WIDE, 2 * X.nnz / X.shape[0])
        values = self._numbers(X)
        if not self.sparse_:
            values.sort(axis=0)
        self.centre_, reach, spread = (_of_sparse if self.sparse_ else _of_dense)(values)
        self.softness_ = np.maximum(spread, reach / 2)
        margin, coded = _FENCE * reach, self.coded
        self.centre_[coded], margin[coded], self.softness_[coded] = 0, np.inf, 1
        margin[list(left_out)] = self.softness_[list(left_out)] = 0
        self.low_, self.high_ = self.centre_ - margin, self.centre_ + margin
        self.unit_ = np.where(self.softness_ > 0, self.softness_, np.inf)
        _, columns = self._cells(values)
        self.clipped_ = np.setdiff1d(columns[self._wild(values)], left_out)
        return self

    @property
    def coded(self) -> Array:
        """Which columns hold categories."""
        return np.array([levels is not None for levels in self.levels_], dtype=bool)

    def squash(self, X: Any, clip: bool = False) -> Any:
        """The rows, filled and squashed, in their own units. Widths are measured with ``clip``."""
        values = self._numbers(X)
        cells, columns = self._cells(values)
        gaps = np.isnan(cells)
        cells[gaps] = self.centre_[columns[gaps]]
        wild = self._wild(values)
        far, columns = cells[wild], columns[wild]
        fence, softness = far.clip(self.low_[columns], self.high_[columns]), self.softness_[columns]
        with np.errstate(over="ignore", divide="ignore"):
            excess = np.nan_to_num((far - fence) / softness)
        cells[wild] = fence + (not clip) * softness * np.sign(excess) * np.log1p(np.abs(excess))
        return values

    def encode(self, X: Any, clip: bool = False) -> Any:
        """:meth:`squash`, with the numbers standardised."""
        values = self.squash(X, clip)
        cells, _ = self._cells(values)
        cells -= self._each(self.centre_, values)
        cells /= self._each(self.unit_, values)
        return values

    def indicators(self, Z: Any) -> Any:
        """Encoded rows, with each column of categories spread over one column for each."""
        if not self.coded.any():
            return Z
        return np.column_stack(
            [
                column if levels is None else column[:, None] == np.arange(len(levels))
                for column, levels in zip(Z.T, self.levels_, strict=True)
            ]
        ).astype(np.float64)

    def unseen(self, X: pd.DataFrame) -> dict[str, list[str]]:
        """The categories that training never saw, for each column that has any."""
        coded = self.take(np.flatnonzero(self.coded))
        pairs = zip(coded.names_, coded._numbers(X[coded.names_]).T < 0, strict=True)
        return {name: sorted(set(X[name][new])) for name, new in pairs if new.any()}

    def take(self, columns: Array) -> Self:
        """The encoder of a table of these columns alone."""
        part = copy(self)
        for name in ("names_", "centre_", "low_", "high_", "unit_", "softness_"):
            setattr(part, name, getattr(self, name)[columns])
        part.levels_ = [self.levels_[column] for column in columns]
        part.clipped_ = np.flatnonzero(np.isin(columns, self.clipped_))
        return part

    def _numbers(self, X: Any) -> Any:
        values = numbers(X, self.levels_)
        return sparse.csr_matrix(values) if self.sparse_ else dense(values)

    def _cells(self, values: Any) -> tuple[Array, Array]:
        """The stored values, not copied, and the column of each."""
        if self.sparse_:
            return values.data, values.indices
        return values, np.broadcast_to(np.arange(values.shape[1]), values.shape)

    def _wild(self, values: Any) -> Array:
        cells, _ = self._cells(values)
        return (cells < self._each(self.low_, values)) | (cells > self._each(self.high_, values))

    def _each(self, by_column: Array, values: Any) -> Array:
        return by_column[values.indices] if self.sparse_ else by_column


def _of_dense(ordered: Array) -> tuple[Array, Array, Array]:
    """Each sorted column's median, upper quartile of deviations, and spread within its fences."""

    def quantile(columns: Array, share: float, rounded: Any = np.floor) -> Array:
        last = np.maximum(np.sum(~np.isnan(columns), axis=0) - 1, 0)  # NaN is sorted last
        ranks = rounded(share * last).astype(int)[None]
        return np.nan_to_num(np.take_along_axis(columns, ranks, axis=0)[0])

    centre = quantile(ordered, 0.5) / 2 + quantile(ordered, 0.5, np.ceil) / 2
    deviations = np.nan_to_num(ordered - centre)
    reach = quantile(np.sort(np.where(deviations, np.abs(deviations), np.nan), axis=0), 0.75)
    deviations.clip(-_FENCE * reach, _FENCE * reach, out=deviations)
    deviations /= np.where(reach > 0, reach, 1)  # so that no square overflows
    return centre, reach, reach * deviations.std(axis=0)


def _of_sparse(values: Any) -> tuple[Array, Array, Array]:
    """The same for columns whose median is taken to be zero."""
    sizes = pd.Series(np.abs(values.data)).where(values.data != 0).groupby(values.indices)
    quartiles = sizes.quantile(0.75, interpolation="lower").reindex(range(values.shape[1]))
    reach, deviations = np.nan_to_num(quartiles), values.copy()
    deviations.data = np.nan_to_num(values.data / quartiles.to_numpy()[values.indices])
    deviations.data.clip(-_FENCE, _FENCE, out=deviations.data)
    return np.zeros(len(reach)), reach, reach * np.sqrt(mean_variance_axis(deviations, 0)[1])
