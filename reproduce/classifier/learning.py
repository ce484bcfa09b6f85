"""Learning the distance: a few candidates, from equal weights to very unequal ones."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from reproduce.classifier.distances import Distances, OneDistance
from reproduce.classifier.losses import leave_one_out, likelihood, neighbours
from reproduce.classifier.ridge import Metric, matern
from reproduce.core.stack import Array

Loss = Callable[[Array, Array], tuple[float, Array]]

_NEAR = 0.8  # the share of a batch that surrounds one row
_MOST_REPEATS = 8  # how many times the usual steps a long table gets
#: The least and the largest value of the mean squared distance and of the ridge.
_BOUNDS = np.log([[0.02, 1e-3], [200.0, 30.0]])
_FEWEST_KEPT = 40  # columns or kernels, when the lightest are dropped
_MOST_HELD = 2000  # rows whose distances are computed once, if only their size is learnt
_MOMENTUM, _MEMORY, _LONGEST_STEP = 0.7, 0.9, 3


class Descent(NamedTuple):
    """How one candidate is learnt, by Adam on the logarithms of the weights.

    It starts at the mean squared distance ``size``, and at ``ridge``, which move at
    ``overall_rate``. ``prior`` is the precision of a Gaussian that holds the weights near their
    first proportions. If ``pooled``, all share one step size, so that the few with a large gradient
    leave the many behind. The lightest are dropped on the way, until the share ``kept`` is left.
    """

    loss: Loss
    n_steps: int
    size: float = 1.0
    ridge: float = 0.3
    rate: float = 0.0
    overall_rate: float = 0.4
    prior: float = 0.0
    pooled: bool = False
    kept: float = 1.0


EQUAL = Descent(leave_one_out, n_steps=8, size=0.5, ridge=0.1)
BY_VIEW = Descent(likelihood, n_steps=12, rate=0.4, prior=0.3)
GENTLE = Descent(leave_one_out, n_steps=16, rate=0.25, prior=1.0)
SELECT = Descent(neighbours, n_steps=6, size=100, rate=0.4, overall_rate=0, pooled=True, kept=0.12)
SHARP = Descent(likelihood, n_steps=10, size=3.0, rate=0.3, pooled=True)


def objective(
    distances: Distances | OneDistance, metric: Metric, labels: Array, loss: Loss
) -> tuple[float, Array, float]:
    """The loss, and its gradients by the logarithms of the weights and of the ridge."""
    K, decay = matern(distances.squared(metric.weights))
    np.fill_diagonal(K, 1 + metric.ridge)
    np.fill_diagonal(decay, 0)
    value, by_kernel = loss(K, labels)
    by_weights = -1.5 * distances.gradient(by_kernel * decay)
    return value, by_weights * metric.weights, float(np.trace(by_kernel)) * metric.ridge


def candidates(
    distances: Distances, labels: Array, start: Array, view_of: Array, batch_size: int, seed: int
) -> list[Metric]:
    """The weights ``start`` in their given proportions, and those that are learnt from them."""
    rng, distances, own = np.random.default_rng(seed), distances.rough(), distances.source

    def learn(weights: Array, descent: Descent, tied: Array = own) -> Metric:
        size = weights @ distances.means
        metric = Metric(weights * descent.size / (size or 1), descent.ridge)
        if not size:
            return metric
        if descent.rate or len(labels) > _MOST_HELD:
            return _descend(distances, labels, metric, descent, tied, batch_size, rng)
        whole = OneDistance(distances.using(weights).squared(metric.weights), descent.size)
        unit = Metric(np.ones(1), metric.ridge)
        factor, ridge = _descend(whole, labels, unit, descent, whole.source, batch_size, rng)
        return Metric(metric.weights * factor, ridge)

    found = [learn(start, EQUAL, 0 * own)]
    if 0 < view_of.max() < own.max():
        found.append(learn(start, BY_VIEW, view_of[own]))
    start = found[-1].weights
    if np.count_nonzero(start) > len(labels):
        found.append(learn(start * separation(distances, labels) ** 2, EQUAL, 0 * own))
    else:
        tied = np.arange(len(own)) if len(labels) > batch_size else own  # a column's two terms
        found.append(learn(_over_all_terms(distances, start), GENTLE, tied))
    return [*found, learn(learn(start, SELECT).weights, SHARP)]


def separation(distances: Distances, labels: Array) -> Array:
    """The share of each D_m's variance that lies between the classes."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    within = sum(len(rows) * distances.among(rows).mean_distances() for rows in members)
    total = len(labels) * distances.mean_distances()
    return np.clip((total - within) / np.where(total > 0, total, np.inf), 0, 1)


def _over_all_terms(distances: Distances, weights: Array) -> Array:
    """Each column's share of the distance, divided equally among its terms."""
    source, means = distances.source, distances.means
    shares = np.bincount(source, weights * means) / np.bincount(source, means > 0).clip(min=1)
    return shares[source] / np.where(means > 0, means, np.inf)


def _descend(
    distances: Distances | OneDistance,
    labels: Array,
    metric: Metric,
    descent: Descent,
    tied: Array,
    batch_size: int,
    rng: np.random.Generator,
) -> Metric:
    """Move the overall size, the ridge, and one factor for all weights with the same ``tied``."""
    start, means, n_batches = metric.weights, distances.means, max(len(labels) / batch_size, 1)
    repeats, n_started = min(n_batches, _MOST_REPEATS), np.count_nonzero(start)
    n_steps = round(descent.n_steps * repeats)
    point = np.concatenate([np.log([float(start @ means), metric.ridge]), np.zeros(tied.max() + 1)])
    overall, factors = point[:2], point[2:]
    rates = np.repeat([descent.overall_rate, descent.rate], [2, len(factors)]) / np.sqrt(repeats)
    first, second = np.zeros((2, len(point)))
    for step in range(1, n_steps + 1):
        distances = distances.using(start)
        batch, classes = _batch(distances, labels, metric.weights, batch_size, rng)
        if not classes.any():
            continue
        try:
            _, by_weights, by_ridge = objective(batch, metric, classes, descent.loss)
        except linalg.LinAlgError:  # the distance is not quite Euclidean
            overall[1] += 1
        else:
            shares = np.bincount(tied, metric.weights * means) / (metric.weights @ means)
            by_factors = n_batches * (np.bincount(tied, by_weights) - by_weights.sum() * shares)
            by_factors += descent.prior * (factors - factors.mean())
            gradient = np.concatenate([[by_weights.sum(), by_ridge], by_factors])
            squares = gradient**2
            if descent.pooled:
                squares[2:] = shares @ squares[2:]
            first += (1 - _MOMENTUM) * (gradient - first)
            second += (1 - _MEMORY) * (squares - second)
            spread = np.sqrt(second / (1 - _MEMORY**step)) + 1e-8
            move = np.clip(first / (1 - _MOMENTUM**step) / spread, -_LONGEST_STEP, _LONGEST_STEP)
            point -= rates * move * min(1, 2 * (1 - (step - 1) / n_steps))
            overall.clip(_BOUNDS[0], _BOUNDS[1], out=overall)
        weights, (size, ridge) = start * np.exp(factors)[tied], np.exp(overall)
        n_kept = max(round(n_started * descent.kept ** (step / n_steps)), _FEWEST_KEPT)
        if n_kept < n_started:
            heavy = weights >= np.partition(weights, -n_kept)[-n_kept]
            start, weights = start * heavy, weights * heavy
        metric = Metric(weights * size / (weights @ means), float(ridge))
    return metric


def _batch(
    distances: Distances | OneDistance,
    labels: Array,
    weights: Array,
    size: int,
    rng: np.random.Generator,
) -> tuple[Distances | OneDistance, Array]:
    """Some rows, and their labels counted anew.

    Most are the nearest to one row of a random class. So they lie as densely as all the rows do,
    and the width and the ridge that suit them suit the final fit.
    """
    if len(labels) > size:
        centre = rng.choice(np.flatnonzero(labels == rng.choice(np.unique(labels))), 1)
        order, n_near = np.argsort(distances.squared(weights, centre)[0]), int(_NEAR * size)
        rows = np.append(order[:n_near], rng.choice(order[n_near:], size - n_near, replace=False))
        distances, labels = distances.among(rows), labels[rows]
    return distances, np.unique(labels, return_inverse=True)[1]
