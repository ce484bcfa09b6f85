"""The squared distance Σ β_m D_m among training samples, from a table or from a kernel stack."""

from copy import copy
from typing import Any, Self, TypeVar

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot
from sklearn.utils.sparsefuncs import mean_variance_axis

from reproduce.core.stack import Array, Stack, combine, diagonal, row_blocks, substack
from reproduce.kernels.encoding import TableEncoder

T = TypeVar("T")

_MOST_INDICATORS = 512  # more categories than this are stored sparse
_RAMPS = 6  # for each column of numbers
_RAMPED_COLUMNS, _RAMPED_CELLS = 100, 2**21  # a table with more numbers has no ramps
_BLOCK = 2**22  # values at a time
_HELD = 2**25  # entries of a lazy stack that are kept, rather than computed in every step
_LANDMARKS = 500
_ROUNDING = 1e-5


class TableDistances:
    """D_m is the squared difference in encoded column m. No stack of them is ever built.

    A table of few columns has a second term for each: the squared differences in the ramps between
    its quantiles. Like a tree's splits, these see thresholds, and care little for skew. ``source``
    holds each term's column, and ``means`` its mean over the pairs of training rows.
    """

    def __init__(self, X: Any, left_out: Array) -> None:
        self.encoder = encoder = TableEncoder().fit(X, left_out)
        encoded, n_columns = encoder.encode(X), len(encoder.levels_)
        self.ramped, self.knots = _ramps(encoded, np.flatnonzero(~encoder.coded))
        self.source = np.tile(np.arange(n_columns), 2 if len(self.ramped) else 1)
        widths = [1 if levels is None else len(levels) for levels in encoder.levels_]
        self.term_of = np.append(np.repeat(np.arange(n_columns), widths), n_columns + self.ramped)
        self.Z = self._features(encoded)
        self.means = self.mean_distances()

    def _features(self, encoded: Any) -> Any:
        """A column for each number, each category and each ramp."""
        if sparse.issparse(encoded):
            return encoded
        if len(self.term_of) - len(self.ramped) - encoded.shape[1] <= _MOST_INDICATORS:
            return self._dense_features(encoded)
        parts = np.array_split(encoded, 1 + len(encoded) * len(self.term_of) // _BLOCK)
        return sparse.vstack([sparse.csr_matrix(self._dense_features(part)) for part in parts])

    def _dense_features(self, encoded: Array) -> Array:
        low, high = self.knots
        ramps = np.clip((encoded[:, self.ramped] - low) / (high - low), 0, 1)
        return np.hstack([self.encoder.indicators(encoded), ramps])

    def among(self, rows: Array) -> Self:
        """The distances among these training rows alone."""
        return _changed(self, Z=self.Z[rows])

    def rough(self) -> Self:
        """The same in single precision."""
        return _changed(self, Z=self.Z.astype(np.float32))

    def using(self, weights: Array) -> Self:
        """Quicker distances among the training rows, for weights that are zero where these are."""
        kept = np.flatnonzero(weights[self.term_of])
        if len(kept) == len(self.term_of):
            return self
        return _changed(self, Z=self.Z[:, kept], term_of=self.term_of[kept])

    def only(self, columns: Array) -> Self:
        """The distances in these ascending columns alone, which know nothing of the others."""
        terms, ramps = np.isin(self.source, columns), np.isin(self.ramped, columns)
        part = self.using(terms)
        return _changed(
            part,
            encoder=self.encoder.take(columns),
            ramped=np.searchsorted(columns, self.ramped[ramps]),
            knots=self.knots[:, ramps],
            source=np.searchsorted(columns, self.source[terms]),
            term_of=np.searchsorted(np.flatnonzero(terms), part.term_of),
            means=self.means[terms],
        )

    def mean_distances(self) -> Array:
        """Each D_m's mean over the pairs of these rows."""
        Z = self.Z
        variances = mean_variance_axis(Z, 0)[1] if sparse.issparse(Z) else Z.var(axis=0)
        return np.bincount(self.term_of, 2 * variances * (variances > 1e-20), len(self.source))

    def squared(self, weights: Array, rows: Any = None, others: Any = slice(None)) -> Array:
        """Σ β_m D_m among all training rows, or from some to others."""
        if rows is None:
            return self._between(self.Z, self.Z, weights)
        return self._between(self.Z[rows], self.Z[others], weights)

    def to_new(self, X: Any, metrics: Array) -> list[Array]:
        """The same from new rows to all training rows, for each row of weights."""
        new = self._features(self.encoder.encode(X))
        return [self._between(new, self.Z, weights) for weights in metrics]

    def gradient(self, grad_output: Array) -> Array:
        """Σ_ij G_ij D_m,ij for each m, where G is symmetric."""
        laplacian, sums = np.diag(grad_output.sum(axis=1)) - grad_output, np.zeros(self.Z.shape[1])
        if sparse.issparse(self.Z):
            Z, filled = self.Z.tocsc(), np.unique(self.Z.indices)
            for columns in np.array_split(filled, 1 + len(filled) * len(laplacian) // _BLOCK):
                block = Z[:, columns]
                sums[columns] = np.ravel(block.multiply(laplacian @ block).sum(axis=0))
        else:
            sums = np.einsum("ij,ij->j", self.Z, laplacian @ self.Z)
        return 2 * np.bincount(self.term_of, sums, len(self.source))

    def _between(self, A: Any, B: Any, weights: Array) -> Array:
        factors = weights[self.term_of].astype(B.dtype)
        if sparse.issparse(B):
            A = sparse.csr_matrix(A)
            products = safe_sparse_dot(A.multiply(factors).tocsr(), B.T, dense_output=True)
            return _from_products(products, A.power(2) @ factors, B.power(2) @ factors)
        first = A * np.sqrt(factors)
        second = first if B is A else B * np.sqrt(factors)  # one array needs half the product
        return _from_products(first @ second.T, *(row_norms(Z, True) for Z in (first, second)))


class StackDistances:
    """D_m is the squared distance in kernel m's feature space, as in Eq. 9 of LMMK."""

    dtype: type = np.float64

    def __init__(self, Ks: Stack) -> None:
        self.Ks, self.own, self.source = Ks, diagonal(Ks), np.arange(Ks.shape[2])
        self.means = self.mean_distances()

    def among(self, rows: Array) -> Self:
        """The distances among these training samples alone."""
        Ks = substack(self.Ks, rows, rows)
        held = np.asarray(Ks) if np.prod(Ks.shape) <= _HELD else Ks
        return _changed(self, Ks=held, own=self.own[rows])

    def rough(self) -> Self:
        """The same, given in single precision."""
        return _changed(self, dtype=np.float32)

    def using(self, weights: Array) -> Self:
        """These very distances: a sum of kernels skips those without weight by itself."""
        return self

    def mean_distances(self) -> Array:
        """Each D_m's mean over the pairs of these samples."""
        total = sum(block.sum(axis=(0, 1), dtype=np.float64) for _, block in row_blocks(self.Ks))
        own = self.own.mean(axis=0)
        variances = own - total / len(self.Ks) ** 2
        return 2 * variances * (variances > 8 * np.finfo(self.Ks.dtype).eps * np.abs(own))

    def squared(self, weights: Array, rows: Any = slice(None), others: Any = slice(None)) -> Array:
        """Σ β_m D_m from some training samples to others."""
        own = self.own @ weights
        rows, others = np.arange(len(own))[rows], np.arange(len(own))[others]
        whole = len(rows) == len(others) == len(own)
        K = combine(self.Ks if whole else substack(self.Ks, rows, others), weights)
        return _from_products(K, own[rows], own[others]).astype(self.dtype, copy=False)

    def gradient(self, grad_output: Array) -> Array:
        """Σ_ij G_ij D_m,ij for each m, where G is symmetric."""
        G, blocks = grad_output.astype(np.float64), row_blocks(self.Ks)
        products = sum(np.tensordot(G[rows], block, axes=2) for rows, block in blocks)
        return 2 * (G.sum(axis=1) @ self.own - products)


class OneDistance:
    """A single D among the training samples, which is held whole."""

    source = np.zeros(1, dtype=int)

    def __init__(self, D: Array, mean: float) -> None:
        self.D, self.means = D, np.array([mean])

    def among(self, rows: Array) -> Self:
        """The distances among these training samples alone."""
        return _changed(self, D=self.D[np.ix_(rows, rows)])

    def using(self, weights: Array) -> Self:
        """These very distances."""
        return self

    def squared(self, weights: Array, rows: Any = slice(None)) -> Array:
        """β D from some training samples to all."""
        return self.D[rows] * float(weights[0])

    def gradient(self, grad_output: Array) -> Array:
        """Σ_ij G_ij D_ij."""
        return np.array([np.vdot(grad_output, self.D)])


class NewStackDistances:
    """The distances from new samples, whose stack lacks their values against themselves.

    Where that value is not the same for all training samples, it is estimated: the squared length
    of the sample's projection on some of them, plus what such a projection usually misses.
    """

    def __init__(self, training: StackDistances, metrics: Array) -> None:
        self.own = metrics @ training.own.T
        varies = np.ptp(self.own, axis=1) > _ROUNDING * self.own.max(axis=1)
        n = len(training.own)
        self.landmarks = np.linspace(0, n - 1, min(n, _LANDMARKS)).astype(int)
        self.inverses: list[Array | None] = [None] * len(metrics)
        for index in np.flatnonzero(varies):
            K = combine(substack(training.Ks, self.landmarks, self.landmarks), metrics[index])
            values, vectors = linalg.eigh(K)
            floor = _ROUNDING * self.own[index].mean()
            self.inverses[index] = vectors / (np.abs(values) + floor) @ vectors.T

    def to_new(self, Ks: Stack, metrics: Array) -> list[Array]:
        """Σ β_m D_m from new samples to all training samples, for each row of weights."""
        found = []
        for weights, own, inverse in zip(metrics, self.own, self.inverses, strict=True):
            K = combine(Ks, weights)
            new = np.full(len(K), own.mean())
            if inverse is not None:
                known = K[:, self.landmarks]
                new = np.sum(known @ inverse * known, axis=1) + np.mean(1 / inverse.diagonal())
            found.append(_from_products(K, new, own))
        return found


Distances = TableDistances | StackDistances


def _changed(thing: T, **attributes: Any) -> T:
    thing = copy(thing)
    vars(thing).update(attributes)
    return thing


def _ramps(encoded: Any, numbers: Array) -> tuple[Array, Array]:
    """Each ramp's column, and its two ends. A column that would have just one has none."""
    most = min(_RAMPED_COLUMNS, _RAMPED_CELLS / encoded.shape[0])
    if sparse.issparse(encoded) or not 0 < len(numbers) <= most:
        return numbers[:0], np.empty((2, 0))
    knots = np.quantile(encoded[:, numbers], np.linspace(0, 1, _RAMPS + 1), 0, method="nearest").T
    rises = np.diff(knots) > _ROUNDING
    columns, steps = np.nonzero(rises & (rises.sum(axis=1, keepdims=True) > 1))
    return numbers[columns], np.array([knots[columns, steps], knots[columns, steps + 1]])


def _from_products(products: Array, first: Array, second: Array) -> Array:
    products *= -2
    products += first[:, None]
    products += second
    return np.maximum(products, 0, out=products)
