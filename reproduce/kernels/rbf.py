"""LMKL-Net's bank of Gaussian kernels, computed a block of rows at a time."""

from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.extmath import row_norms, safe_sparse_dot
from sklearn.utils.validation import check_is_fitted

from reproduce.core.stack import Array, LazyStack
from reproduce.core.validation import check_choice
from reproduce.kernels.encoding import TableEncoder
from reproduce.kernels.tables import as_table, dense

#: The paper's widths, as fractions of the largest distance between training samples.
PAPER_WIDTHS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)

_BLOCK_ROWS = 256


class RBFStack(LazyStack):
    """The kernels exp(-‖x - c‖² / (2 σ²)) for x in ``samples``, c in ``centres``, σ in ``sigmas``.

    ``samples`` and ``centres`` are both dense or both CSR. Entries are float32.
    """

    _kept: Array | None = None  # all the squared distances

    def __init__(self, samples: Any, centres: Any, sigmas: Array) -> None:
        self.samples, self.centres, self.sigmas = samples, centres, sigmas
        self.shape = (samples.shape[0], centres.shape[0], len(sigmas))
        self.dtype = np.dtype(np.float32)
        self._transposed = centres.T.tocsr() if sparse.issparse(centres) else centres.T
        self._norms = row_norms(centres, squared=True)

    def take(self, rows: Array, columns: Array) -> "RBFStack":
        return RBFStack(self.samples[rows], self.centres[columns], self.sigmas)

    def squared_distances(self, rows: Array | slice) -> Array:
        """From these samples to every centre, in float64."""
        samples = self.samples[rows]
        distances = safe_sparse_dot(-2 * samples, self._transposed, dense_output=True)
        distances += row_norms(samples, squared=True)[:, None]
        distances += self._norms
        return np.maximum(distances, 0, out=distances)

    def distance_blocks(self) -> Iterator[tuple[slice, Array]]:
        """Yield ``(rows, squared_distances(rows))`` for all rows, a few at a time."""
        for start in range(0, len(self), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            yield rows, self.squared_distances(rows)

    def quickened(self, max_bytes: float) -> "RBFStack":
        if self._kept is not None or 4 * len(self) * self.shape[1] > max_bytes:
            return self
        quick = copy(self)
        quick._kept = np.empty(self.shape[:2], dtype=np.float32)
        for rows, distances in self.distance_blocks():
            quick._kept[rows] = distances
        return quick

    def compute(self, rows: Array) -> Array:
        distances = self.squared_distances(rows) if self._kept is None else self._kept[rows]
        distances = distances.astype(np.float32, copy=False).reshape(-1, 1)
        entries = np.dot(distances, (-0.5 / self.sigmas**2).astype(np.float32)[None])
        return np.exp(entries, out=entries).reshape(len(rows), *self.shape[1:])


def _largest_distance(X: Any) -> float:
    blocks = RBFStack(X, X, np.ones(1)).distance_blocks()
    return float(np.sqrt(max(distances.max() for _, distances in blocks)))


class RBFBank(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Gaussian kernels of several widths on all features together, as a lazy stack.

    Kernel m is exp(-d² / (2 σ_m²)), where d is the Euclidean distance and σ_m is ``widths[m]``
    times the largest distance between training samples. The stack holds the features alone, so
    its size is not limited by memory; ``np.asarray`` computes all of it.

    Parameters
    ----------
    widths : sequence of float, default=(0.1, 0.2, ..., 1.0)
        The default is that of the LMKL-Net paper, §4.
    scale : bool, default=True
        Whether the columns are read as :class:`FeatureKernels` reads them, and then standardised.
        False takes finite numbers exactly as they are, as the paper does.

    Attributes
    ----------
    max_distance_ : float
        The largest distance between training samples, or 1 if they are all equal.
    sigmas_ : ndarray of shape (n_kernels,)
        The widths, in the units of the features once they are scaled.

    Examples
    --------
    >>> Ks = RBFBank().fit_transform([[0.0, 0.0], [3.0, 4.0]])
    >>> Ks.shape
    (2, 2, 10)
    >>> round(float(Ks[0, 1, -1]), 4)
    0.6065
    """

    def __init__(self, widths: Any = PAPER_WIDTHS, scale: bool = True) -> None:
        self.widths = widths
        self.scale = scale

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = tags.input_tags.string = self.scale
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the training samples, of shape (n_train, n_features), and learn the widths."""
        widths = self._checked_widths()
        check_choice("scale", self.scale, (True, False))
        table = as_table(self, X, reset=True)
        self.encoder_ = TableEncoder().fit(table) if self.scale else None
        X = self._encoded(table, clip=True)
        # Dense products are the faster unless most of many features are zero.
        if sparse.issparse(X) and (X.shape[1] <= 512 or 10 * X.nnz > X.shape[0] * X.shape[1]):
            X = X.toarray()
        # Distances come from inner products, which lose digits far from the origin.
        self.offset_ = None if sparse.issparse(X) else X.mean(axis=0)
        self.unit_ = 1.0
        centred = self._normalised(X)
        self.unit_ = float(abs(centred).max()) or 1.0
        self.centres_ = centred / self.unit_
        self.max_distance_ = self.unit_ * _largest_distance(self.centres_) or 1.0
        self.sigmas_ = widths * self.max_distance_
        if self.encoder_ is not None and len(self.encoder_.clipped_):
            self.centres_ = self._normalised(self._encoded(table))
        return self

    def transform(self, X: Any) -> RBFStack:
        """The lazy stack against the training samples, of shape (n, n_train, n_kernels)."""
        check_is_fitted(self)
        X = self._encoded(as_table(self, X, reset=False))
        return RBFStack(self._normalised(X), self.centres_, self.sigmas_ / self.unit_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The kernels' names, such as ``rbf 0.1``."""
        check_is_fitted(self)
        names = [f"rbf {sigma / self.max_distance_:g}" for sigma in self.sigmas_]
        return np.array(names, dtype=object)

    def _encoded(self, X: Any, clip: bool = False) -> Any:
        if self.encoder_ is None:
            return check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
        return self.encoder_.indicators(self.encoder_.encode(X, clip))

    def _normalised(self, X: Any) -> Any:
        if self.offset_ is not None:
            return (dense(X) - self.offset_) / self.unit_
        X = sparse.csr_matrix(X) / self.unit_
        X.sum_duplicates()
        return X

    def _checked_widths(self) -> Array:
        message = f"widths must be a list of positive, finite numbers; got {self.widths!r}."
        try:
            widths = np.array(self.widths, dtype=np.float64)
        except (TypeError, ValueError):
            raise ValueError(message) from None
        if widths.ndim != 1 or not widths.size or not (np.isfinite(widths) & (widths > 0)).all():
            raise ValueError(message)
        return widths
