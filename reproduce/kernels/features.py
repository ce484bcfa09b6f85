"""Kernels on the columns of a table: one for each column, or one for each group of columns."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from reproduce.core.stack import Array, row_blocks
from reproduce.core.validation import check_finite
from reproduce.kernels.gaussian import GaussianKernels

Distance = Callable[[Any, Any], Any]


def _table(builder: GaussianKernels, X: Any, *, reset: bool) -> Array:
    """A finite float64 copy of X, with the columns of the training table."""
    X = validate_data(builder, X, reset=reset, dtype=np.float64, ensure_all_finite=False, copy=True)
    check_finite(X, "X", ("row", "column"))
    return X


class FeatureKernels(GaussianKernels):
    """One Gaussian kernel for each column, so that kernel weights select features.

    Parameters
    ----------
    bandwidth : {"mean_squared", "mean"}
        δ in exp(-D² / δ): the mean over training pairs of D², which makes the kernel independent
        of the column's unit, or of D, as LMMK's Eq. 11 has it.

    Attributes
    ----------
    bandwidths_ : ndarray of shape (n_kernels,)
        Each δ; infinite for a constant column.
    """

    def __init__(self, bandwidth: str = "mean_squared") -> None:
        self.bandwidth = bandwidth

    def _learn(self, X: Any) -> Array:
        self.X_fit_ = _table(self, X, reset=True)
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        self.kernel_names_ = np.array(getattr(self, "feature_names_in_", numbered), dtype=object)
        return self._between(self.X_fit_)

    def _squared_distances(self, X: Any) -> Array:
        return self._between(_table(self, X, reset=False))

    def _between(self, X: Array) -> Array:
        squared = np.empty((len(X), *self.X_fit_.shape))
        for rows, block in row_blocks(squared):  # Ctrl-C can come between blocks
            np.square(np.subtract(X[rows, None], self.X_fit_, out=block), out=block)
        return squared


class ViewKernels(GaussianKernels):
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

    Attributes
    ----------
    bandwidths_ : ndarray of shape (n_kernels,)
        Each δ; infinite for a constant view.
    """

    def __init__(
        self, views: Sequence[Any] | Mapping[str, Any] | str, bandwidth: str = "mean_squared"
    ) -> None:
        self.views = views
        self.bandwidth = bandwidth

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
            self.X_fit_ = self._samples(X, reset=True)
            squared, names = self._between(self.X_fit_), list(self._named_views())
        self.kernel_names_ = np.array(names, dtype=object)
        return squared

    def _squared_distances(self, X: Any) -> Array:
        if not self._precomputed:
            return self._between(self._samples(X, reset=False))
        squared = _squares(X)
        if squared.shape[1:] != (self.n_features_in_, len(self.bandwidths_)):
            raise ValueError(
                f"Expected distances of shape (n_samples, {self.n_features_in_}, "
                f"{len(self.bandwidths_)}), as in training; got {squared.shape}."
            )
        return squared

    def _samples(self, X: Any, *, reset: bool) -> Any:
        """A table; or, if every view is a function, whatever the functions take."""
        anything = all(map(callable, self._named_views().values()))
        return X if anything else _table(self, X, reset=reset)

    def _between(self, X: Any) -> Array:
        views = self._named_views()
        squared = np.empty((len(X), len(self.X_fit_), len(views)))
        for index, (name, view) in enumerate(views.items()):
            if not callable(view):
                columns = self._columns(name, view)
                squared[:, :, index] = cdist(X[:, columns], self.X_fit_[:, columns], "sqeuclidean")
                continue
            distances = np.asarray(view(X, self.X_fit_))
            if distances.shape != squared.shape[:2]:
                raise ValueError(
                    f"View {name!r} should give distances of shape {squared.shape[:2]}; got "
                    f"{distances.shape}."
                )
            squared[:, :, index] = _squares(distances, f"View {name!r}")[:, :, 0]
        return squared

    def _columns(self, name: str, view: Any) -> Array:
        positions = np.arange(self.n_features_in_)
        by_name = dict(zip(getattr(self, "feature_names_in_", ()), positions, strict=False))
        if not isinstance(view, slice):
            listed = [view] if isinstance(view, str | Integral) else list(view)
            view = [by_name.get(column, column) for column in listed]
        try:
            columns = positions[view]
        except (IndexError, TypeError):
            columns = positions[:0]
        if not len(columns):
            raise ValueError(
                f"View {name!r} must pick from X's {len(positions)} columns; got {view!r}."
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
