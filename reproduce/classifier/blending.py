"""From several candidates' scores to probabilities, by a fit to held-out samples."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from reproduce.classifier.losses import usual_sharpness
from reproduce.core.stack import Array

#: The prior standard deviations of each log factor, the power, the shares' exponent, each offset.
_SPREADS = (1.5, 1.0, 1.0, 0.3)


class Link(NamedTuple):
    """From ridge scores to logits.

    A score plus its class's share estimates a probability P, but can be negative. The logit is
    ``sharpness`` times P, which suits common classes, and ``power`` times a logarithm of P that is
    smooth through zero, which lets a rare class fall far below its share.
    """

    shares: Array
    sharpness: float
    power: float
    intercept: Array

    def logits(self, scores: Array) -> Array:
        """From scores of shape (n_samples, n_classes)."""
        P = scores + self.shares
        return self.sharpness * P + self.power * _soft_log(P, self.shares) + self.intercept


class Blend(NamedTuple):
    """How much each candidate's scores count in their mean, and the link from that mean."""

    parts: Array
    link: Link

    def logits(self, scores: Array) -> Array:
        """From scores of shape (n_candidates, n_samples, n_classes)."""
        return self.link.logits(np.tensordot(self.parts, scores, axes=1))


def _soft_log(P: Array, shares: Array) -> Array:
    """About log P where P is well above half of its class's share."""
    return np.arcsinh(2 * P / shares) + np.log(shares / 4)


def _blend(point: Array, n_candidates: int, shares: Array) -> Blend:
    factors = np.exp(point[:n_candidates]) * usual_sharpness(len(shares)) / n_candidates
    (power, exponent), offsets = point[n_candidates : -len(shares)], point[-len(shares) :]
    link = Link(shares, factors.sum(), power, exponent * np.log(shares) + offsets)
    return Blend(factors / factors.sum(), link)


def cross_entropy(point: Array, scores: Array, labels: Array, shares: Array) -> tuple[float, Array]:
    """The loss, with its prior, of the blend at this point; and its gradient."""
    spreads = np.repeat(_SPREADS, [len(scores), 1, 1, len(shares)])
    (parts, link), truth = _blend(point, len(scores), shares), (np.arange(len(labels)), labels)
    mean = np.tensordot(parts, scores, axes=1)
    P = mean + shares
    logs = _soft_log(P, shares)
    log_p = log_softmax(link.sharpness * P + link.power * logs + link.intercept, axis=1)
    errors = np.exp(log_p)
    errors[truth] -= 1
    by_P = errors * (link.sharpness + link.power / np.sqrt(P**2 + shares**2 / 4))
    by_parts = np.tensordot(scores, by_P, axes=2) - np.vdot(mean, by_P)
    by_factors, by_class = parts * (by_parts + link.sharpness * np.vdot(errors, P)), errors.sum(0)
    gradient = np.hstack([by_factors, np.vdot(errors, logs), by_class @ np.log(shares), by_class])
    return np.sum((point / spreads) ** 2) / 2 - log_p[truth].sum(), gradient + point / spreads**2


def fit_blend(scores: Array, labels: Array, shares: Array) -> Blend:
    """The blend of least cross-entropy. The fewer the samples, the nearer it is to a plain mean."""
    bounds = [(-10, 10)] * len(scores) + [(0, 10)] + [(-10, 10)] * (1 + len(shares))
    start, data = np.zeros(len(bounds)), (scores.astype(np.float64), labels, shares)
    best = minimize(cross_entropy, start, data, jac=True, bounds=bounds, options={"ftol": 1e-6})
    return _blend(best.x, len(scores), shares)


def best_alone(scores: Array, labels: Array, shares: Array) -> Array:
    """The position of the candidate of least cross-entropy, which need not lead a blend."""
    losses = []
    for alone in scores[:, None]:
        log_p = log_softmax(fit_blend(alone, labels, shares).logits(alone), axis=1)
        losses.append(-log_p[np.arange(len(labels)), labels].sum())
    return np.argmin(losses, keepdims=True)


def crossed_logits(scores: Array, labels: Array, shares: Array) -> Array:
    """Each half of the samples' logits under the blend that was fitted to the other half."""
    order, logits = np.argsort(labels, kind="stable"), np.empty(scores.shape[1:])
    for one, other in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        logits[one] = fit_blend(scores[:, other], labels[other], shares).logits(scores[:, one])
    return logits
