"""Kernel stacks: arrays, memory maps or lazy stacks of shape (n_samples, n_train, n_kernels)."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]

_BLOCK_ENTRIES = 2**21


class LazyStack(ABC):
    """A kernel stack that computes its entries on demand.

    A subclass sets ``shape`` and ``dtype`` and implements :meth:`take` and :meth:`compute`.
    ``Ks[np.ix_(rows, columns)]``, which is how scikit-learn cuts folds, stays lazy. Any other
    index computes the rows that it needs, and ``np.asarray(Ks)`` computes everything.
    """

    shape: tuple[int, int, int]
    dtype: np.dtype
    ndim = 3

    @abstractmethod
    def take(self, rows: Array, columns: Array) -> "LazyStack":
        """The lazy sub-stack at these integer positions."""

    @abstractmethod
    def compute(self, rows: Array) -> Array:
        """The entries of these rows, of shape (len(rows), n_train, n_kernels)."""

    def quickened(self, max_bytes: float) -> "LazyStack":
        """An equal stack that may keep this much in memory, to give its rows sooner."""
        return self

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        first, *rest = key if isinstance(key, tuple) else (key,)
        if first is Ellipsis:
            return np.asarray(self)[key]
        rows = np.arange(len(self))[first]
        if len(rest) == 1 and rows.shape[1:] == (1,) and np.shape(rest[0])[:-1] == (1,):
            return self.take(rows.ravel(), np.ravel(rest[0]))
        entries = self.compute(np.ravel(rows))
        # Index the computed rows by the same kind of key, so that NumPy orders the axes alike.
        if isinstance(first, slice):
            return entries[:, *rest]
        return entries[np.arange(rows.size).reshape(rows.shape), *rest]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        entries = np.empty(self.shape, dtype=dtype or self.dtype)
        for rows, block in row_blocks(self):
            entries[rows] = block
        return entries


Stack = Array | LazyStack


def row_blocks(Ks: Stack) -> Iterator[tuple[slice, Array]]:
    """Yield ``(rows, Ks[rows])`` in blocks of about 16 MB."""
    n_samples, n_train, n_kernels = Ks.shape
    step = max(1, _BLOCK_ENTRIES // (n_train * n_kernels))
    for start in range(0, n_samples, step):
        rows = slice(start, min(start + step, n_samples))
        yield rows, Ks[rows]


def substack(Ks: Stack, rows: ArrayLike, columns: ArrayLike) -> Stack:
    """The stack at these integer positions: a copy of an array, a lazy view of a lazy stack."""
    return Ks[np.ix_(np.asarray(rows), np.asarray(columns))]


def combine(Ks: Stack, weights: Array) -> Array:
    """The weighted sum of the kernels, in float64, of shape (n_samples, n_train)."""
    selected = np.flatnonzero(weights)
    few = 8 * len(selected) < len(weights)
    combined = np.empty(Ks.shape[:2])
    for rows, block in row_blocks(Ks):
        kernels, factors = (block[:, :, selected], weights[selected]) if few else (block, weights)
        combined[rows] = np.tensordot(kernels.astype(np.float64, copy=False), factors, axes=1)
    return combined


def diagonal(Ks: Stack) -> Array:
    """Each training sample's kernel values with itself, in float64, of shape (n, n_kernels)."""
    parts = np.array_split(np.arange(len(Ks)), -(-len(Ks) // 64))
    blocks = (np.asarray(substack(Ks, part, part)) for part in parts)
    return np.concatenate([np.einsum("iim->im", block) for block in blocks], dtype=np.float64)
