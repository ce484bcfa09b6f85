"""MKLClassifier's model in plain form. The tests hold the fast code equal to it."""

import numpy as np
from scipy.special import log_softmax

from reproduce.core.stack import Array


def kernel(D: Array, weights: Array) -> Array:
    """The Matérn kernel of d² = Σ β_m D_m, from squared distances of shape (n, n_train, M)."""
    r = np.sqrt(3 * D @ weights)
    return (1 + r) * np.exp(-r)


def scores(K: Array, K_new: Array, Y: Array, ridge: float, shares: Array) -> Array:
    """Kernel ridge regression on the classes' indicators Y, around the classes' shares."""
    return shares + K_new @ np.linalg.solve(K + ridge * np.eye(len(K)), Y - shares)


def leave_one_out(D: Array, Y: Array, weights: Array, ridge: float) -> float:
    """The cross-entropy of each sample's scores from a fit to all the others."""
    K, total, sharpness = kernel(D, weights), 0.0, 2 + 2 * np.log(Y.shape[1])
    for i in range(len(K)):
        rest = np.arange(len(K)) != i
        held_out = scores(K[rest][:, rest], K[i, rest], Y[rest], ridge, Y.mean(axis=0))
        total -= Y[i] @ log_softmax(sharpness * held_out)
    return total


def likelihood(D: Array, Y: Array, weights: Array, ridge: float) -> float:
    """Y's negative log likelihood under a Gaussian process, for one class and less a constant."""
    covariance, targets = kernel(D, weights) + ridge * np.eye(len(Y)), Y - Y.mean(axis=0)
    misfit = np.trace(targets.T @ np.linalg.solve(covariance, targets))
    return (len(Y) * np.log(misfit) + np.linalg.slogdet(covariance)[1]) / 2


def neighbours(D: Array, Y: Array, weights: Array, ridge: float) -> float:
    """Minus the expected number of samples that a neighbour, drawn by the kernel, gets right."""
    K = kernel(D, weights) - np.eye(len(Y))
    return -np.sum(Y * (K @ Y) / K.sum(axis=1, keepdims=True))
