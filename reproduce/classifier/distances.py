"""The squared distance Σ β_m D_m among training samples, from a table or from a kernel stack."""

from copy import copy
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.sparsefuncs import mean_variance_axis

from reproduce.core.stack import Array, Stack, combine, diagonal, row_blocks, substack
from reproduce.kernels.encoding import TableEncoder

_MOST_INDICATORS = 512  # more categories than this are stored sparse
_BLOCK = 2**22  # values at a time
_HELD = 2**25  # entries of a lazy stack that are kept, rather than computed in every step
_LANDMARKS = 500
_ROUNDING = 1e-5


class TableDistances:
    """D_m is the squared difference in encoded column m. No stack of them is ever built.

    ``means`` holds each D_m's mean over the pairs of training rows.
    """

    def __init__(self, X: Any, left_out: Array) -> None:
        self.encoder = TableEncoder().fit(X, left_out)
        widths = [1 if levels is None else len(levels) for levels in self.encoder.levels_]
        self.column_of = np.repeat(np.arange(len(widths)), widths)
        self.Z = Z = self._encode(X)
        variances = mean_variance_axis(Z, 0)[1] if sparse.issparse(Z) else Z.var(axis=0)
        self.means = np.bincount(self.column_of, 2 * variances * (variances > 1e-20))

    def _encode(self, X: Any) -> Any:
        Z, encoder = self.encoder.encode(X), self.encoder
        if len(self.column_of) - Z.shape[1] <= _MOST_INDICATORS:
            return encoder.indicators(Z)
        parts = np.array_split(Z, 1 + len(Z) * len(self.column_of) // _BLOCK)
        return sparse.vstack([sparse.csr_matrix(encoder.indicators(part)) for part in parts])

    def among(self, rows: Array) -> Self:
        """The distances among these training rows alone."""
        part = copy(self)
        part.Z = self.Z[rows]
        return part

    def only(self, columns: Array) -> Self:
        """The distances in these ascending columns alone, which know nothing of the others."""
        part, kept = copy(self), np.isin(self.column_of, columns)
        part.encoder, part.means = self.encoder.take(columns), self.means[columns]
        part.Z, part.column_of = self.Z[:, kept], np.searchsorted(columns, self.column_of[kept])
        return part

    def squared(self, weights: Array, rows: Any = slice(None), others: Any = slice(None)) -> Array:
        """Σ β_m D_m from some training rows to others."""
        return self._between(self.Z[rows], self.Z[others], weights)

    def to_new(self, X: Any, metrics: Array) -> list[Array]:
        """The same from new rows to all training rows, for each row of weights."""
        new = self._encode(X)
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
        return 2 * np.bincount(self.column_of, sums)

    def _between(self, A: Any, B: Any, weights: Array) -> Array:
        factors = weights[self.column_of]
        if sparse.issparse(B):
            A = sparse.csr_matrix(A)
            weighted = A.multiply(factors).tocsr()
            first, second = A.power(2) @ factors, B.power(2) @ factors
        else:
            weighted = A * factors
            first, second = (np.einsum("ij,ij,j->i", Z, Z, factors) for Z in (A, B))
        return _from_products(safe_sparse_dot(weighted, B.T, dense_output=True), first, second)


class StackDistances:
    """D_m is the squared distance in kernel m's feature space, as in Eq. 9 of LMMK."""

    def __init__(self, Ks: Stack) -> None:
        self.Ks, self.own = Ks, diagonal(Ks)
        total = sum(block.sum(axis=(0, 1), dtype=np.float64) for _, block in row_blocks(Ks))
        own = self.own.mean(axis=0)
        variances = own - total / len(Ks) ** 2
        self.means = 2 * variances * (variances > 8 * np.finfo(Ks.dtype).eps * np.abs(own))

    def among(self, rows: Array) -> Self:
        """The distances among these training samples alone."""
        part, Ks = copy(self), substack(self.Ks, rows, rows)
        part.Ks, part.own = np.asarray(Ks) if np.prod(Ks.shape) <= _HELD else Ks, self.own[rows]
        return part

    def squared(self, weights: Array, rows: Any = slice(None), others: Any = slice(None)) -> Array:
        """Σ β_m D_m from some training samples to others."""
        own = self.own @ weights
        rows, others = np.arange(len(own))[rows], np.arange(len(own))[others]
        whole = len(rows) == len(others) == len(own)
        K = combine(self.Ks if whole else substack(self.Ks, rows, others), weights)
        return _from_products(K, own[rows], own[others])

    def gradient(self, grad_output: Array) -> Array:
        """Σ_ij G_ij D_m,ij for each m, where G is symmetric."""
        blocks = row_blocks(self.Ks)
        products = sum(np.tensordot(grad_output[rows], block, axes=2) for rows, block in blocks)
        return 2 * (grad_output.sum(axis=1) @ self.own - products)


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


def _from_products(products: Array, first: Array, second: Array) -> Array:
    products *= -2
    products += first[:, None]
    products += second
    return np.maximum(products, 0, out=products)
