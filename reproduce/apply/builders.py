"""Kernel stacks from each kind of user's file.

A builder's ``fit(X, rows)`` learns every scale and filling from these rows of X alone, and returns
their square stack. ``transform(X, rows)`` gives other rows, or those of another file, against them.
"""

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


class RowBuilder:
    """The rows of a table or a LIBSVM file themselves, which LMMKSelector takes for a stack.

    ``views`` lists the columns of each kernel, if some have several.
    """

    def __init__(self, views: Any = None) -> None:
        self.views = views

    def fit(self, X: Any, rows: Array) -> Any:
        return _rows(X, rows)

    def transform(self, X: Any, rows: Array) -> Any:
        return _rows(X, rows)


def _rows(X: Any, rows: Array) -> Any:
    """What a reader took for text is marked as categories, however much it looks like numbers."""
    if not isinstance(X, pd.DataFrame):
        return X[rows]
    texts = X.select_dtypes(exclude="number").columns
    return X.iloc[rows].astype(dict.fromkeys(texts, "category")) if len(texts) else X.iloc[rows]


class TableBuilder:
    """Kernels on the rows of a table or a LIBSVM file."""

    def __init__(self, kernels: FeatureKernels | ViewKernels | RBFBank) -> None:
        self.kernels = kernels

    def fit(self, X: Any, rows: Array) -> Stack:
        return self.kernels.fit_transform(_rows(X, rows))

    def transform(self, X: Any, rows: Array) -> Stack:
        return self.kernels.transform(_rows(X, rows))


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


class InUse:
    """Gives an estimator all that it expects, from a builder that knows only the part in use.

    ``used`` masks the kernels of a stack, or the ``columns`` of rows. The rest have no weight.
    """

    def __init__(self, builder: Builder, used: Array, columns: tuple[str, ...]) -> None:
        self.builder, self.used, self.columns = builder, used, columns

    def transform(self, X: Any, rows: Array) -> Any:
        known = self.builder.transform(X, rows)
        if isinstance(known, pd.DataFrame):
            return known.reindex(columns=list(self.columns))
        if sparse.issparse(known):
            return known @ sparse.eye_array(len(self.used), format="csr")[self.used]
        Ks = np.zeros((*known.shape[:2], len(self.used)), dtype=known.dtype)
        Ks[:, :, self.used] = known
        return Ks


_OTHERS: dict[str, type[Builder]] = {
    "series": SeriesBuilder,
    "kernels": KernelBuilder,
    "distances": DistanceBuilder,
    "images": ImageBuilder,
}
BUILDERS = (RowBuilder, TableBuilder, InUse, *_OTHERS.values())


def is_tabular(kind: str) -> bool:
    """Whether samples of this kind are rows of features, which the RBF bank needs."""
    return kind in ("table", "libsvm")


def new_builder(schema: Schema, rbf: bool = False) -> Any:
    """The builder for samples of this schema."""
    if not is_tabular(schema.kind):
        return _OTHERS[schema.kind]()
    if rbf:
        return TableBuilder(RBFBank())
    return TableBuilder(ViewKernels(schema.views) if schema.views else FeatureKernels())
