"""Two measures of how well a kernel K suits the labels, each with its gradient by K."""

import numpy as np
from scipy import linalg
from scipy.special import log_softmax

from reproduce.classifier.ridge import centred_indicators
from reproduce.core.stack import Array


def usual_sharpness(n_classes: int) -> float:
    """About the factor that turns ridge scores into logits."""
    return 2 + 2 * float(np.log(n_classes))


def _inverse(K: Array) -> tuple[Array, float]:
    """The inverse of a positive definite matrix, and the logarithm of its determinant."""
    factor = linalg.cholesky(K, lower=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, 2 * np.log(factor.diagonal()).sum()


def likelihood(K: Array, labels: Array) -> tuple[float, Array]:
    """The indicators' negative log likelihood under a Gaussian process of the best amplitude.

    It is that of one class, on average. ``labels`` count from 0, and leave no number out.
    """
    n, (inverse, log_determinant) = len(K), _inverse(K)
    targets = centred_indicators(labels, np.bincount(labels) / n)
    coef = inverse @ targets
    misfit = np.vdot(targets, coef)
    return (n * np.log(misfit) + log_determinant) / 2, (inverse - n / misfit * coef @ coef.T) / 2


def leave_one_out(K: Array, labels: Array) -> tuple[float, Array]:
    """The summed cross-entropy of the scores that each sample gets from a fit to all others."""
    shares, (inverse, _) = np.bincount(labels) / len(K), _inverse(K)
    indicators, sharpness = np.eye(len(shares))[labels], usual_sharpness(len(shares))
    coef, pivots = inverse @ (indicators - shares), inverse.diagonal()[:, None]
    log_p = log_softmax(sharpness * (indicators - coef / pivots), axis=1)
    by_residual = sharpness * (np.exp(log_p) - indicators) / pivots
    by_pivot = np.sum(by_residual * coef / pivots, axis=1)
    gradient = inverse @ by_residual @ coef.T - inverse * by_pivot @ inverse
    return -np.vdot(indicators, log_p), (gradient + gradient.T) / 2
