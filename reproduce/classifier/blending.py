"""From several candidates' scores to probabilities, by a fit to held-out samples."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from reproduce.classifier.losses import usual_sharpness
from reproduce.core.stack import Array

#: The prior standard deviations of each log factor, of the shares' exponent, and of each offset.
_SPREADS = (1.5, 1.0, 0.3)


class Blend(NamedTuple):
    """A factor for each candidate's scores, and an intercept for each class."""

    factors: Array
    intercept: Array

    def logits(self, scores: Array) -> Array:
        """From scores of shape (n_candidates, n_samples, n_classes)."""
        return np.tensordot(self.factors.astype(scores.dtype), scores, axes=1) + self.intercept


def fit_blend(scores: Array, labels: Array, shares: Array) -> Blend:
    """The blend of least cross-entropy. The fewer the samples, the nearer it is to a plain mean."""
    n_candidates, n, n_classes = scores.shape
    usual, truth = usual_sharpness(n_classes) / n_candidates, (np.arange(n), labels)
    spreads = np.repeat(_SPREADS, [n_candidates, 1, n_classes])

    def blend(point: Array) -> Blend:
        logs, exponent, offsets = np.split(point, [n_candidates, n_candidates + 1])
        factors = usual * np.exp(logs)
        return Blend(factors, factors.sum() * shares + exponent * np.log(shares) + offsets)

    def loss(point: Array) -> tuple[float, Array]:
        current = blend(point)
        log_p = log_softmax(current.logits(scores), axis=1)
        errors = np.exp(log_p)
        errors[truth] -= 1
        by_class = errors.sum(axis=0)
        by_factors = np.tensordot(scores, errors.astype(scores.dtype), axes=2) + by_class @ shares
        gradient = np.hstack([by_factors * current.factors, by_class @ np.log(shares), by_class])
        return np.sum((point / spreads) ** 2) / 2 - log_p[
            truth
        ].sum(), gradient + point / spreads**2

    bounds, options = [(-10, 10)] * len(spreads), {"ftol": 1e-6}
    return blend(minimize(loss, np.zeros(len(spreads)), jac=True, bounds=bounds, options=options).x)


def crossed_logits(scores: Array, labels: Array, shares: Array) -> Array:
    """Each half of the samples' logits under the blend that was fitted to the other half."""
    order, logits = np.argsort(labels, kind="stable"), np.empty(scores.shape[1:])
    for one, other in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        logits[one] = fit_blend(scores[:, other], labels[other], shares).logits(scores[:, one])
    return logits
