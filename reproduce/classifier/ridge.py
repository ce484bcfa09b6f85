"""Kernel ridge regression on the classes' indicators, under a learnt distance."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from reproduce.classifier.distances import Distances
from reproduce.core.stack import Array

_DOUBLE = 2000  # rows up to which the system is solved in double precision
_BLOCK = 2**21  # kernel values at a time


class Metric(NamedTuple):
    """The weights β, whose size sets the kernel's width, and the ridge that goes with them."""

    weights: Array
    ridge: float


def matern(squared: Array) -> tuple[Array, Array]:
    """The kernel (1 + r) exp(-r) with r = √3 d, and exp(-r). It overwrites ``squared``."""
    squared *= 3
    r = np.sqrt(squared, out=squared)
    decay = np.exp(-r)
    r += 1
    r *= decay
    return r, decay


def centred_indicators(labels: Array, shares: Array, dtype: type = np.float64) -> Array:
    """1 for each sample's class and 0 for the others, less the classes' shares."""
    return np.subtract(labels[:, None] == np.arange(len(shares)), shares, dtype=dtype)


def solve(
    distances: Distances, metric: Metric, labels: Array, shares: Array, train: Array, held: Array
) -> tuple[Array, Array]:
    """The coefficients of a fit to ``train`` and then ``held``, and the held-out scores of these.

    One factorisation gives both, since its leading block is that of ``train`` alone.
    """
    rows, n = np.concatenate([train, held]), len(train)
    factor = _factor(distances.among(rows).using(metric.weights), metric, len(rows))
    targets = centred_indicators(labels[rows], shares, factor.dtype.type)
    half = linalg.solve_triangular(factor, targets, lower=True, check_finite=False)
    scores = factor[n:, :n] @ half[:n]
    return linalg.solve_triangular(factor, half, trans="T", lower=True, check_finite=False), scores


def _factor(distances: Distances, metric: Metric, n: int) -> Array:
    """The lower Cholesky factor. The ridge grows if rounding or an indefinite kernel needs that."""
    K = np.zeros((n, n), np.float64 if n <= _DOUBLE else np.float32)
    ridge, step = metric.ridge, max(_BLOCK // n, 1)
    while True:
        for start in range(0, n, step):
            rows, rest = slice(start, start + step), slice(start, None)
            squared = distances.squared(metric.weights, rows, rest)
            K[rows, rest] = matern(squared.astype(K.dtype, copy=False))[0]
        np.fill_diagonal(K, 1 + ridge)
        try:
            return linalg.cho_factor(K.T, lower=True, overwrite_a=True, check_finite=False)[0]
        except linalg.LinAlgError:
            if ridge > n:  # the diagonal dominates, so only NaN can be the cause
                raise
            ridge *= 4
