"""The compiled inner loops of OBSCURE and UFO-MKL: visits to a run of training samples.

Both methods move a dual vector θ, with one block θ_m for each kernel, and score with w_m = u_m θ_m.
They share these arrays, which a visit changes in place:

``coef``, of shape (n_classes, n_train)
    θ's coefficients on the training samples.
``partial``, of shape (n_classes, n_train, n_kernels)
    θ_m's score for every class and sample. Keeping it makes a visit without a loss independent of
    n_train, and an update independent of n_classes. Of two classes only the first is there, since
    the second's scores are its negatives.
``squares``, of shape (n_kernels,)
    ‖θ_m‖².

``block[places[k]]`` is the row of kernel values of ``samples[k]``. Each loop returns its summed
loss. Only a visit with a loss reads its row, so one sample may be tried with an empty ``block``: if
the row is needed, the loop changes nothing and returns NaN.
"""

import numpy as np

from reproduce.core.compiled import compiled
from reproduce.core.stack import Array


@compiled
def link(squares: Array, q: float, shrinkage: float, weights: Array) -> float:
    """Fill ``weights`` with (v_m / ‖θ_m‖) (v_m / ‖v‖_q)^(q-2), and return ‖v‖_q.

    v_m is ‖θ_m‖ less ``shrinkage``, or 0.
    """
    top = np.sqrt(max(squares.max(), 0.0)) - shrinkage
    weights[:] = 0.0
    if top <= 0:
        return 0.0
    total = 0.0
    for m in range(len(squares)):
        norm = np.sqrt(max(squares[m], 0.0))
        if norm > shrinkage:
            share = (norm - shrinkage) / top  # at most 1, so that no power overflows
            power = share ** (q - 2)
            weights[m] = power * (norm - shrinkage) / norm
            total += power * share * share
    size = total ** (1 / q)
    weights /= size ** (q - 2)
    return top * size


@compiled
def _loss(partial: Array, sample: int, label: int, weights: Array, scale: float) -> tuple:
    """The multiclass hinge loss of a sample, and the best wrong class."""
    own, best, rival = 0.0, -np.inf, 0
    for candidate in range(len(partial)):
        score = 0.0
        for m in range(len(weights)):
            score += partial[candidate, sample, m] * weights[m]
        if len(partial) == 1:
            return max(0.0, 1 - scale * (-2 if label else 2) * score), 1 - label
        if candidate == label:
            own = score
        elif score > best:
            best, rival = score, candidate
    return max(0.0, 1 - scale * (own - best)), rival


@compiled
def _update(state: tuple, row: Array, sample: int, label: int, rival: int, step: float) -> None:
    """Move θ towards the sample in its own class, and away from it in the rival's."""
    coef, partial, squares = state
    coef[label, sample] += step
    coef[rival, sample] -= step
    values = row.ravel()
    if len(partial) == 1:
        signed, first = -step if label else step, partial[0].ravel()
        for m in range(len(squares)):
            squares[m] += 2 * signed * (2 * partial[0, sample, m] + signed * row[sample, m])
        for index in range(len(values)):
            first[index] += signed * values[index]
        return
    for m in range(len(squares)):
        lead = partial[label, sample, m] - partial[rival, sample, m]
        squares[m] += 2 * step * (lead + step * row[sample, m])
    up, down = partial[label].ravel(), partial[rival].ravel()
    for index in range(len(values)):
        change = step * values[index]
        up[index] += change
        down[index] -= change


@compiled
def rescale(state: tuple, factor: float) -> None:
    """Multiply θ by ``factor``."""
    coef, partial, squares = state
    coef *= factor
    partial *= factor
    squares *= factor * factor


@compiled
def obscure_online(
    block: Array, places: Array, samples: Array, labels: Array, state: tuple, q: float, step: float
) -> float:
    """OBSCURE's first stage: a p-norm perceptron with a margin."""
    _, partial, squares = state
    weights = np.empty_like(squares)
    link(squares, q, 0.0, weights)
    total = 0.0
    for k, sample in enumerate(samples):
        loss, rival = _loss(partial, sample, labels[sample], weights, 1 / q)
        if loss > 0 and not len(block):
            return np.nan
        if loss > 0:
            total += loss
            _update(state, block[places[k]], sample, labels[sample], rival, step)
            link(squares, q, 0.0, weights)
    return total


@compiled
def obscure_batch(
    block: Array,
    places: Array,
    samples: Array,
    labels: Array,
    state: tuple,
    clock: Array,
    q: float,
    lam: float,
    radius: float,
    reach: float,
) -> float:
    """OBSCURE's second stage: proximal stochastic mirror descent inside a ball.

    ``clock`` holds the number of visits, the accumulated proximal weight, and a factor by which θ
    is still to be multiplied: shrinking θ at every visit then costs nothing. ``reach`` bounds the
    norm of a loss's subgradient.
    """
    _, partial, squares = state
    visits, proximal, scale = clock
    weights = np.empty_like(squares)
    norm = link(squares, q, 0.0, weights)
    total = 0.0
    for k, sample in enumerate(samples):
        visits += 1
        loss, rival = _loss(partial, sample, labels[sample], weights, scale / q)
        if loss > 0 and not len(block):
            return np.nan
        curvature = lam * visits + proximal
        slope = lam / q * scale * norm + (reach if loss > 0 else 0.0)
        proximal += (np.sqrt(curvature**2 + q * (slope / radius) ** 2) - curvature) / 2
        step = q / (lam * visits + proximal)
        scale *= 1 - step * lam / q
        if scale < 1e-30:
            rescale(state, scale)
            norm, scale = norm * scale, 1.0
        if loss > 0:
            total += loss
            _update(state, block[places[k]], sample, labels[sample], rival, step / scale)
            norm = link(squares, q, 0.0, weights)
            if scale * norm > q * radius:
                scale = q * radius / norm
    clock[0], clock[1], clock[2] = visits, proximal, scale
    return total


@compiled
def ufo(
    block: Array,
    places: Array,
    samples: Array,
    labels: Array,
    state: tuple,
    clock: Array,
    q: float,
    lam: float,
    alpha: float,
) -> float:
    """UFO-MKL: dual averaging, with each kernel's block soft-thresholded.

    ``clock`` holds the number of visits.
    """
    _, partial, squares = state
    weights = np.empty_like(squares)
    total = 0.0
    for k, sample in enumerate(samples):
        link(squares, q, alpha * clock[0], weights)
        loss, rival = _loss(partial, sample, labels[sample], weights, 1 / (lam * max(clock[0], 1)))
        if loss > 0 and not len(block):
            return np.nan
        if loss > 0:
            total += loss
            _update(state, block[places[k]], sample, labels[sample], rival, 1.0)
        clock[0] += 1
    return total
