"""Kernels on the columns of a table: one for each column, or one for each group of columns."""

from collections.abc import Mapping, Sequence
from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.utils import Tags, check_array

from reproduce.core.stack import Array, LazyStack, row_blocks
from reproduce.core.validation import check_choice, check_finite
from reproduce.kernels.encoding import TableEncoder
from reproduce.kernels.gaussian import GaussianKernels
from reproduce.kernels.tables import as_table, column_names, dense, part, picked, uninformative

_HELD = 2**23  # entries of a stack of new samples, beyond which it is computed on demand


def _plain(X: Any) -> Array:
    """A finite float64 copy of a table."""
    X = check_array(X, dtype=np.float64, ensure_all_finite=False, copy=True)
    check_finite(X, "X", ("row", "column"))
    return X


class _NewRows(LazyStack):
    """A fitted builder's stack of the rows of X against some of its training samples."""

    def __init__(self, builder: GaussianKernels, X: Any, columns: Array) -> None:
        self.builder, self.X, self.columns = builder, X, columns
        self.shape = (X.shape[0], len(columns), len(builder.bandwidths_))
        self.dtype = np.dtype(np.float64)

    def take(self, rows: Array, columns: Array) -> "_NewRows":
        return _NewRows(self.builder, part(self.X, rows), self.columns[columns])

    def compute(self, rows: Array) -> Array:
        Ks = GaussianKernels.transform(self.builder, part(self.X, rows))
        return Ks.take(self.columns, axis=1)


class _TableKernels(GaussianKernels, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Gaussian kernels whose widths no wild value can set."""

    scale: bool
    encoder_: TableEncoder | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        accepted = tags.input_tags
        accepted.allow_nan = accepted.sparse = accepted.string = self.scale
        return tags

    def transform(self, X: Any) -> Any:
        """The stack of new samples against the training samples.

        If that is larger than both theirs and 64 MB, it is a lazy stack, which the classifiers read
        a block at a time. ``np.asarray`` computes all of it.
        """
        if hasattr(self, "X_fit_"):
            X, n_train = as_table(self, X, reset=False), len(self.X_fit_)
            if X.shape[0] > max(n_train, _HELD / (n_train * len(self.bandwidths_))):
                return _NewRows(copy(self), X.copy(), np.arange(n_train))
        return super().transform(X)

    def _encoded(self, X: Any, clip: bool = False) -> Array:
        raise NotImplementedError

    def _learn_table(self, X: Any, left_out: Sequence[int] | Array = ()) -> None:
        """Keep the training rows, with their wild values clipped until the widths are known."""
        self.encoder_ = TableEncoder().fit(dense(X), left_out) if self.scale else None
        self.X_fit_ = self._encoded(X, clip=True)

    def _fit(self, X: Any, y: Any) -> Array:
        check_choice("scale", self.scale, (True, False))
        self.encoder_ = None
        self.__dict__.pop("X_fit_", None)
        Ks = super()._fit(X, y)
        if self.encoder_ is None or not len(self.encoder_.clipped_):
            return Ks
        del Ks
        self.X_fit_ = self._encoded(as_table(self, X, reset=False))
        return self.transform(X)


class FeatureKernels(_TableKernels):
    """One Gaussian kernel for each column, so that kernel weights select features.

    X is an array, a sparse matrix or a DataFrame. A missing number takes its column's median, a
    wild one is drawn in without losing its order, and text or a ``Categorical`` is compared by
    equality.

    Parameters
    ----------
    bandwidth : {"mean_squared", "mean"}
        δ in exp(-D² / δ): the mean over training pairs of D², which makes the kernel independent
        of the column's unit, or of D, as LMMK's Eq. 11 has it.
    scale : bool
        False takes finite numbers exactly as they are, as the paper does.
    keep : list of column names or positions, or "all"
        When it is fitted with labels, as in a pipeline, a column that only numbers the rows or
        keeps the time gets a constant kernel, unless it is listed here.

    Attributes
    ----------
    bandwidths_ : ndarray of shape (n_kernels,)
        Each δ; infinite for a constant column.
    left_out_ : ndarray
        The positions of the columns that only number the rows or keep the time.
    """

    def __init__(self, bandwidth: str = "mean_squared", scale: bool = True, keep: Any = ()) -> None:
        self.bandwidth = bandwidth
        self.scale = scale
        self.keep = keep

    def _fit(self, X: Any, y: Any) -> Array:
        X = as_table(self, X, reset=True)
        self.left_out_ = uninformative(X, self.keep if self.scale and y is not None else "all")
        return super()._fit(X, y)

    def _encoded(self, X: Any, clip: bool = False) -> Array:
        return _plain(X) if self.encoder_ is None else self.encoder_.squash(X, clip)

    def _learn(self, X: Any) -> Array:
        self._learn_table(X, self.left_out_)
        self.kernel_names_ = column_names(X)
        return self._between(self.X_fit_)

    def _squared_distances(self, X: Any) -> Array:
        return self._between(self._encoded(as_table(self, X, reset=False)))

    def _between(self, X: Array) -> Array:
        squared = np.empty((len(X), *self.X_fit_.shape))
        coded = np.flatnonzero([] if self.encoder_ is None else self.encoder_.coded)
        for rows, block in row_blocks(squared):  # Ctrl-C can come between blocks
            np.square(np.subtract(X[rows, None], self.X_fit_, out=block), out=block)
            block[:, :, coded] = block[:, :, coded] > 0
        return squared


class ViewKernels(_TableKernels):
    """One Gaussian kernel for each view of the samples: a group of columns, or a distance.

    Parameters
    ----------
    views : list, dict or "precomputed"
        A view is a slice, a mask, or a list of column positions or names, compared by Euclidean
        distance; or a function ``distance(A, B)`` that gives the (len(A), len(B)) distances
        between two sets of samples. A dictionary names its views. With ``"precomputed"``, X is
        a stack of distances of shape (n_samples, n_train, n_views).
    bandwidth : {"mean_squared", "mean"}
        As in :class:`FeatureKernels`.
    scale : bool
        Whether the groups of columns are read as :class:`FeatureKernels` reads them, and then
        standardised. Turn it off where a view's columns share a unit that matters.

    Attributes
    ----------
    bandwidths_ : ndarray of shape (n_kernels,)
        Each δ; infinite for a constant view.
    """

    def __init__(
        self,
        views: Sequence[Any] | Mapping[str, Any] | str,
        bandwidth: str = "mean_squared",
        scale: bool = True,
    ) -> None:
        self.views = views
        self.bandwidth = bandwidth
        self.scale = scale

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed
        return tags

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.views, str) and self.views == "precomputed"

    def _named_views(self) -> dict[str, Any]:
        if isinstance(self.views, str) or not hasattr(self.views, "__len__") or not len(self.views):
            raise ValueError(
                "views must be 'precomputed', or a non-empty list or dictionary of column groups "
                f"or distance functions; got {self.views!r}."
            )
        if isinstance(self.views, Mapping):
            return {str(name): view for name, view in self.views.items()}
        return {f"view{index}": view for index, view in enumerate(self.views)}

    def _learn(self, X: Any) -> Array:
        if self._precomputed:
            squared = _squares(X)
            if squared.shape[0] != squared.shape[1]:
                raise ValueError(
                    "Expected training distances of shape (n_train, n_train, n_views); got "
                    f"{squared.shape}."
                )
            self.n_features_in_ = len(squared)
            names = [f"view{index}" for index in range(squared.shape[2])]
        else:
            views = self._named_views()
            if not all(map(callable, views.values())):
                self._learn_table(as_table(self, X, reset=True))
            self.samples_ = self._for_functions(X)
            squared, names = self._between(X, clip=True), list(views)
        self.kernel_names_ = np.array(names, dtype=object)
        return squared

    def _squared_distances(self, X: Any) -> Array:
        if not self._precomputed:
            return self._between(X)
        squared = _squares(X)
        if squared.shape[1:] != (self.n_features_in_, len(self.bandwidths_)):
            raise ValueError(
                f"Expected distances of shape (n_samples, {self.n_features_in_}, "
                f"{len(self.bandwidths_)}), as in training; got {squared.shape}."
            )
        return squared

    def _encoded(self, X: Any, clip: bool = False) -> Array:
        return _plain(X) if self.encoder_ is None else self.encoder_.encode(X, clip)

    def _for_functions(self, X: Any) -> Any:
        """If every view is a function, X may be whatever they take. Otherwise they get numbers."""
        functions = list(map(callable, self._named_views().values()))
        return X if all(functions) else _plain(X) if any(functions) else None

    def _between(self, X: Any, clip: bool = False) -> Array:
        views, samples = self._named_views(), self._for_functions(X)
        if samples is X:
            squared = np.empty((len(X), len(self.samples_), len(views)))
        else:
            X = self._encoded(as_table(self, X, reset=False), clip)
            squared = np.empty((len(X), len(self.X_fit_), len(views)))
        for index, (name, view) in enumerate(views.items()):
            if not callable(view):
                columns = self._columns(name, view)
                pair = [each[:, columns] for each in (X, self.X_fit_)]
                if self.encoder_ is not None:
                    pair = list(map(self.encoder_.take(columns).indicators, pair))
                squared[:, :, index] = cdist(*pair, "sqeuclidean")
                continue
            distances = np.asarray(view(samples, self.samples_))
            if distances.shape != squared.shape[:2]:
                raise ValueError(
                    f"View {name!r} should give distances of shape {squared.shape[:2]}; got "
                    f"{distances.shape}."
                )
            squared[:, :, index] = _squares(distances, f"View {name!r}")[:, :, 0]
        return squared

    def _columns(self, name: str, view: Any) -> Array:
        names = pd.Index(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        if not len(columns := picked(names, [view] if isinstance(view, str | Integral) else view)):
            raise ValueError(
                f"View {name!r} must pick from X's {len(names)} columns; got {view!r}."
            )
        return columns

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """The views' names, which do not depend on ``input_features``."""
        return super().get_feature_names_out()


def _squares(distances: Any, what: str = "The stack of distances") -> Array:
    floats = (np.float64, np.float32)
    distances = check_array(distances, dtype=floats, allow_nd=True, ensure_all_finite=False)
    distances = np.atleast_3d(distances)
    if distances.ndim != 3:
        raise ValueError(f"{what} should have 2 or 3 axes; got shape {distances.shape}.")
    check_finite(distances, what, ("row", "column", "view"))
    if distances.min() < -1e-6 * distances.max():
        place = tuple(map(int, np.unravel_index(distances.argmin(), distances.shape)))
        raise ValueError(f"{what} has a negative distance at (row, column, view) = {place}.")
    return np.square(distances, order="C")
