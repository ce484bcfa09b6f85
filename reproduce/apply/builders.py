"""Kernel stacks from each kind of user's file.

A builder's ``fit(X, rows)`` learns every scale and filling from these rows of X alone, and returns
their square stack. ``transform(X, rows)`` gives other rows, or those of another file, against them.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from reproduce.core.errors import InputError
from reproduce.core.stack import Array, Stack
from reproduce.kernels import AlignmentKernels, FeatureKernels, RBFBank, ViewKernels
from reproduce.readers import Schema


class Builder(Protocol):
    def fit(self, X: Any, rows: Array) -> Stack: ...

    def transform(self, X: Any, rows: Array) -> Stack: ...


def _fences(columns: Array) -> Array:
    """Each column's (low, high) limits: twice the width of its middle 90% beyond either end.

    One wild value would set a Gaussian kernel's width, and all others would then look alike.
    """
    low = np.quantile(columns, 0.05, axis=0, method="higher")
    high = np.quantile(columns, 0.95, axis=0, method="lower")
    margin = np.where(high > low, 2 * (high - low), np.inf)
    return np.array([low - margin, high + margin])


def _statistics(columns: Array) -> Array:
    """A row for each of these complete columns: its median and spread once clipped, and fences."""
    low, high = _fences(columns)
    rows = np.ascontiguousarray(columns.clip(low, high).T)
    median = np.median(rows, axis=1)
    rows -= median[:, None]
    reach = np.abs(rows).max(axis=1)  # so that no square overflows
    spread = reach * np.std(rows / np.where(reach > 0, reach, 1)[:, None], axis=1)
    return np.column_stack([median, np.where(reach > 0, spread, 1), low, high])


class TableBuilder:
    """One kernel for each column or view, or with ``rbf`` the lazy bank on all columns.

    Numbers are standardised. A missing one takes the median, and a wild one is clipped;
    ``clipped`` lists the kernels that had any. A text column has one indicator for each category.
    """

    def __init__(self, rbf: bool, views: Sequence[Sequence[str]] = ()) -> None:
        self.rbf, self.views = rbf, views

    def fit(self, X: pd.DataFrame, rows: Array) -> Stack:
        encoded = self.learn(X, rows)
        grouped = self.levels or self.views
        self.kernels = (
            RBFBank() if self.rbf else ViewKernels(self.groups) if grouped else FeatureKernels()
        )
        return self.kernels.fit_transform(encoded)

    def transform(self, X: pd.DataFrame, rows: Array) -> Stack:
        return self.kernels.transform(self.encode(X, rows))

    def learn(self, X: pd.DataFrame, rows: Array) -> Array:
        """Learn the encoding from these rows, and return them encoded.

        ``groups`` then lists the columns of the encoded matrix that make up each kernel.
        """
        numbers = X.select_dtypes(include="floating")
        self.levels = {name: sorted(set(X[name].iloc[rows])) for name in X if name not in numbers}
        values = numbers.to_numpy(np.float64)[rows]
        gaps = np.isnan(values)
        found = _statistics(np.where(gaps, 0, values))
        for index in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
            found[index] = _statistics(values[~gaps[:, index], index, None])[0]
        self.statistics = dict(zip(numbers, found.tolist(), strict=True))
        wild = set(numbers.columns[((values < found[:, 2]) | (values > found[:, 3])).any(axis=0)])
        views, places = self.views or [[name] for name in X], self._places(X)
        self.clipped = [index for index, view in enumerate(views) if not wild.isdisjoint(view)]
        self.groups = [[place for name in view for place in places[name]] for view in views]
        return self.encode(X, rows)

    def encode(self, X: pd.DataFrame, rows: Array) -> Array:
        """These rows as a matrix of standardised numbers and indicators."""
        places = self._places(X)
        encoded = np.empty((len(rows), sum(map(len, places.values()))))
        median, spread, low, high = np.reshape(list(self.statistics.values()), (-1, 4)).T
        values = X.iloc[rows][list(self.statistics)].to_numpy(np.float64).clip(low, high)
        numeric = [places[name].start for name in self.statistics]
        encoded[:, numeric] = np.nan_to_num((values - median) / spread)
        for name, levels in self.levels.items():
            codes = self.codes(name, X[name].iloc[rows])
            encoded[:, places[name]] = codes[:, None] == np.arange(len(levels))
        return encoded

    def _places(self, X: pd.DataFrame) -> dict[str, range]:
        names = X.columns.tolist()
        ends = accumulate((len(self.levels.get(name, [0])) for name in names), initial=0)
        return {name: range(*span) for name, span in zip(names, pairwise(ends), strict=True)}

    def codes(self, name: str, column: pd.Series) -> Array:
        """Each text's position among the training categories, in any case; -1 for a new one."""
        exact = {level: index for index, level in enumerate(self.levels[name])}
        folded = {level.casefold(): index for level, index in exact.items()}
        return np.array([exact.get(text, folded.get(text.casefold(), -1)) for text in column])


class SparseBuilder:
    """Like :class:`TableBuilder`, for LIBSVM rows. The RBF bank gets them sparse, and unclipped."""

    def __init__(self, rbf: bool) -> None:
        self.kernels = RBFBank() if rbf else FeatureKernels()

    def fit(self, X: sparse.csr_array, rows: Array) -> Stack:
        largest = abs(X[rows]).max(axis=0).toarray().ravel()
        self.units = np.where(largest > 0, largest, 1.0)
        scaled = self._scaled(X, rows)
        self.fences = None if isinstance(self.kernels, RBFBank) else _fences(scaled)
        kept = self._clipped(scaled)
        changed = () if self.fences is None else (kept != scaled).any(axis=0)
        self.clipped: list[int] = np.flatnonzero(changed).tolist()
        return self.kernels.fit_transform(kept)

    def transform(self, X: sparse.csr_array, rows: Array) -> Stack:
        return self.kernels.transform(self._clipped(self._scaled(X, rows)))

    def _scaled(self, X: sparse.csr_array, rows: Array) -> Any:
        X = sparse.csr_matrix(X[rows])
        X.data = X.data / self.units[X.indices]
        return X if isinstance(self.kernels, RBFBank) else X.toarray()

    def _clipped(self, scaled: Any) -> Any:
        return scaled if self.fences is None else scaled.clip(*self.fences)


class SeriesBuilder:
    """One alignment kernel for each channel. A channel with no value takes the training mean."""

    def fit(self, X: list[Array], rows: Array) -> Stack:
        values = np.concatenate([X[row] for row in rows], axis=1)
        self.means = np.ma.masked_invalid(values).mean(axis=1, keepdims=True).filled(0)
        self.kernels = AlignmentKernels(cache=False, n_jobs=-1)
        return self.kernels.fit_transform(self._filled(X, rows))

    def transform(self, X: list[Array], rows: Array) -> Stack:
        # These may come from a file, and compiled code does not check its indices.
        values, starts = self.kernels.values_, self.kernels.starts_
        if starts[0] or starts[-1] != len(values) or (starts[1:] <= starts[:-1]).any():
            raise InputError("The model's training series are damaged.")
        return self.kernels.transform(self._filled(X, rows))

    def _filled(self, X: list[Array], rows: Array) -> list[Array]:
        return [np.where(np.isnan(X[row]), self.means, X[row]) for row in rows]


class KernelBuilder:
    """Precomputed kernels, each scaled to a mean squared distance of 1 among training samples."""

    def fit(self, X: Array, rows: Array) -> Stack:
        self.columns = rows
        Ks = X[np.ix_(rows, rows)]
        own = np.einsum("iim->im", Ks).mean(axis=0, dtype=np.float64)
        spread = 2 * (own - Ks.mean(axis=(0, 1), dtype=np.float64))
        varies = spread > 8 * np.finfo(Ks.dtype).eps * np.abs(own)
        self.units = np.where(varies, spread, np.inf)
        return np.divide(Ks, self.units, out=Ks, casting="same_kind")

    def transform(self, X: Array, rows: Array) -> Stack:
        return X[np.ix_(rows, self.columns)] / self.units


class DistanceBuilder:
    """One Gaussian kernel for each precomputed distance."""

    def fit(self, X: Array, rows: Array) -> Stack:
        self.columns, self.kernels = rows, ViewKernels("precomputed")
        return self.kernels.fit_transform(X[np.ix_(rows, rows)])

    def transform(self, X: Array, rows: Array) -> Stack:
        return self.kernels.transform(X[np.ix_(rows, self.columns)])


class ImageBuilder:
    """One Gaussian kernel for each descriptor, under that descriptor's distance."""

    edition = 1  # of the descriptors, for the models that were saved without this attribute

    def fit(self, X: dict[str, Array], rows: Array, progress: bool = False) -> Stack:
        from reproduce.descriptors.classic import EDITION
        from reproduce.descriptors.extraction import compare

        self.training = {name: values[rows] for name, values in X.items()}
        self.edition, self.kernels = EDITION, ViewKernels("precomputed")
        return self.kernels.fit_transform(compare(self.training, progress=progress, cache=True))

    def transform(self, X: dict[str, Array], rows: Array) -> Stack:
        from reproduce.descriptors.extraction import compare

        new = {name: X[name][rows] for name in self.training}
        return self.kernels.transform(compare(new, self.training, edition=self.edition))


_OTHERS: dict[str, type[Builder]] = {
    "series": SeriesBuilder,
    "kernels": KernelBuilder,
    "distances": DistanceBuilder,
    "images": ImageBuilder,
}
BUILDERS = (TableBuilder, SparseBuilder, *_OTHERS.values())


def is_tabular(kind: str) -> bool:
    """Whether samples of this kind are rows of features, which the RBF bank needs."""
    return kind in ("table", "libsvm")


def new_builder(schema: Schema, rbf: bool = False) -> Any:
    """The builder for samples of this schema."""
    if schema.kind == "table":
        return TableBuilder(rbf, schema.views)
    return SparseBuilder(rbf) if schema.kind == "libsvm" else _OTHERS[schema.kind]()
