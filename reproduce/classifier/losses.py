"""Measures of how well a kernel K suits the labels, each with its gradient by K."""

import numpy as np
from scipy import linalg
from scipy.special import log_softmax

from reproduce.classifier.ridge import centred_indicators
from reproduce.core.stack import Array

_NO_VOTES = 1e-30


def usual_sharpness(n_classes: int) -> float:
    """About the factor that turns ridge scores into logits."""
    return 2 + 2 * float(np.log(n_classes))


def _inverse(K: Array) -> tuple[Array, float]:
    """The inverse of a positive definite matrix, and the logarithm of its determinant."""
    factor = linalg.cholesky(K, lower=True, check_finite=False)
    lower = linalg.get_lapack_funcs("potri", [factor])(factor, lower=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, 2 * np.log(factor.diagonal()).sum()


def likelihood(K: Array, labels: Array) -> tuple[float, Array]:
    """The indicators' negative log likelihood under a Gaussian process of the best amplitude.

    It is that of one class, on average. ``labels`` count from 0, and leave no number out.
    """
    n, (inverse, log_determinant) = len(K), _inverse(K)
    targets = centred_indicators(labels, np.bincount(labels) / n, K.dtype.type)
    coef = inverse @ targets
    misfit = np.vdot(targets, coef)
    return (n * np.log(misfit) + log_determinant) / 2, (
        inverse - float(n / misfit) * coef @ coef.T
    ) / 2


def leave_one_out(K: Array, labels: Array) -> tuple[float, Array]:
    """The summed cross-entropy of the scores that each sample gets from a fit to all others."""
    shares, (inverse, _) = np.bincount(labels) / len(K), _inverse(K)
    indicators, sharpness = np.eye(len(shares), dtype=K.dtype)[labels], usual_sharpness(len(shares))
    coef, pivots = inverse @ (indicators - shares.astype(K.dtype)), inverse.diagonal()[:, None]
    log_p = log_softmax(sharpness * (indicators - coef / pivots), axis=1)
    by_residual = sharpness * (np.exp(log_p) - indicators) / pivots
    by_pivot = np.sum(by_residual * coef / pivots, axis=1)
    gradient = inverse @ by_residual @ coef.T - inverse * by_pivot @ inverse
    return -np.vdot(indicators, log_p), (gradient + gradient.T) / 2


def neighbours(K: Array, labels: Array) -> tuple[float, Array]:
    """Minus the share of its own class in the others' vote, weighted by K, summed over samples."""
    same, votes = labels[:, None] == labels, K.copy()
    np.fill_diagonal(votes, 0)
    total = votes.sum(axis=1, keepdims=True) + _NO_VOTES
    right = np.sum(votes * same, axis=1, keepdims=True) / total
    gradient = (right - same) / total
    np.fill_diagonal(gradient, 0)
    return -right.sum(), (gradient + gradient.T) / 2
