"""Newton's method on Eq. 7 with a smoothed hinge: close to the optimum, in a few dozen steps.

The hinge max(0, r) becomes a parabola where |r| < width / 2, as in Huber's loss, and the width
falls from stage to stage. Each pair's distances are held once, in float32, so a gradient costs one
product with that matrix. The Hessian is a sum over the triples inside the band.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reproduce.core.compiled import compiled
from reproduce.core.interrupts import check_interrupt
from reproduce.core.stack import Array

_HESSIAN_ROWS = 3000  # a fuller band is subsampled
_DAMPING = 0.02  # the share of the Hessian's diagonal that is added to it
_FEWEST_ENTERING = 64  # kernels that may gain a weight in one step
_MAX_STEPS = 12  # at one width
_SETTLED = 0.05  # a stage ends once distances move by less than this share of its width
_SWEEPS = 40  # of coordinate descent, for one step


class Triples(NamedTuple):
    """Each sample's pairs with its targets and with its impostors, as rows of a distance matrix.

    ``near`` is padded with -1. ``weight`` is the price of slack for each pair in ``far``, and 0
    where that is padding.
    """

    near: Array
    far: Array
    weight: Array


def minimise_smoothed(
    D: Array,
    triples: Triples,
    cost: Array,
    start: Array,
    widths: Sequence[float],
) -> Array:
    """Minimise cost·x + Σ weight · hinge(1 + D[near]·x - D[far]·x) over x ≥ 0.

    ``D`` is float32, of shape (n_pairs, n_kernels), with columns of like scale. The hinge is
    smoothed over each of ``widths`` in turn.
    """
    x, distances = start.copy(), D @ start.astype(np.float32)
    for width in widths:
        loss, grad_distances, n_in_band = smoothed_loss(distances, *triples, width)
        for _ in range(_MAX_STEPS):
            check_interrupt()
            gradient = cost + grad_distances @ D
            free = _free_kernels(x, gradient)
            stride = n_in_band / min(_HESSIAN_ROWS, 200 + 30 * len(free))
            hessian = _hessian(D, distances, triples, width, free, max(stride, 1.0))
            step = np.zeros(len(x))
            step[free] = _bounded_step(hessian, gradient[free], x[free])
            slope, change = gradient @ step, D @ step.astype(np.float32)
            if slope >= 0:
                break
            length = 1.0
            while True:  # backtrack to the least of a parabola, until Armijo's condition holds
                trial = smoothed_loss(distances + np.float32(length) * change, *triples, width)
                rise = trial[0] - loss + length * (cost @ step)
                if rise <= 0.2 * length * slope or length < 1e-4:
                    break
                length *= max(0.5 * length * slope / (length * slope - rise), 0.1)
            x, distances = (x + length * step).clip(min=0), distances + np.float32(length) * change
            loss, grad_distances, n_in_band = trial
            if np.sqrt(length) * change.std() < _SETTLED * width:
                break
    return x


def _free_kernels(x: Array, gradient: Array) -> Array:
    """The kernels with a weight, and the most promising of those that would gain from one."""
    entering = np.flatnonzero((x == 0) & (gradient < 0))
    best = np.argsort(gradient[entering], kind="stable")
    return np.union1d(np.flatnonzero(x), entering[best[: max(_FEWEST_ENTERING, np.sum(x > 0))]])


def _hessian(
    D: Array, distances: Array, triples: Triples, width: float, free: Array, stride: float
) -> Array:
    """The damped Hessian on the free kernels, estimated from every ``stride``-th triple."""
    rows = _band_rows(D, distances, *triples, width, free.astype(np.uint32), stride)
    hessian = rows.T @ rows
    damping = _DAMPING + (1 - 1 / stride) * len(free) / (2 * max(len(rows), 1))
    one_row = 0.1 * triples.weight[0, 0]  # keeps the step finite if the band is empty
    hessian.flat[:: len(free) + 1] += damping * hessian.diagonal() + one_row
    hessian *= stride / width
    return hessian


@compiled
def smoothed_loss(
    distances: Array, near: Array, far: Array, weight: Array, width: float
) -> tuple[float, Array, int]:
    """The smoothed slack, its gradient in the pairs' distances, and the triples in the band."""
    loss, gradient, n_in_band = np.float64(0), np.zeros_like(distances), np.int64(0)
    beyond, pushes = np.empty((2, far.shape[1]), dtype=np.float32)
    zero, half, one, inverse = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1 / width)
    for i in range(len(near)):
        prices = weight[i]
        for q in range(len(beyond)):
            beyond[q], pushes[q] = distances[np.uintp(far[i, q])], zero
        for pair in near[i]:
            if pair < 0:
                break
            reach, slack, pull, inside = one + distances[pair], zero, zero, np.int32(0)
            for q in range(len(beyond)):
                depth = (reach - beyond[q]) * inverse + half  # 0 and 1 at the band's edges
                slope = depth if depth > zero else zero
                slope = slope if slope < one else one
                force = prices[q] * slope
                slack += force * (depth - half * slope)
                pull += force
                pushes[q] += force
                inside = np.int32(inside + ((force > zero) & (depth <= one)))
            loss += width * slack
            gradient[pair] += pull
            n_in_band += inside
        for q in range(len(beyond)):
            gradient[np.uintp(far[i, q])] -= pushes[q]
    return float(loss), gradient, int(n_in_band)


@compiled
def _band_rows(
    D: Array,
    distances: Array,
    near: Array,
    far: Array,
    weight: Array,
    width: float,
    free: Array,
    stride: float,
) -> Array:
    """√weight (D[far] - D[near]) on the free kernels, for the sampled triples in the band."""
    rows = np.empty((2 * _HESSIAN_ROWS, len(free)), dtype=np.float32)
    n_rows, position = 0, 0.0
    for i in range(len(near)):
        for pair in near[i]:
            if pair < 0:
                break
            while position < far.shape[1] and n_rows < len(rows):
                other, price = far[i, int(position)], weight[i, int(position)]
                position += stride
                if price > 0 and abs(1 + distances[pair] - distances[other]) <= width / 2:
                    root, row, pushed, pulled = np.sqrt(price), rows[n_rows], D[other], D[pair]
                    for m in range(len(free)):
                        row[m] = root * (pushed[free[m]] - pulled[free[m]])
                    n_rows += 1
            position -= far.shape[1]
    return rows[:n_rows]


@compiled
def _bounded_step(hessian: Array, gradient: Array, x: Array) -> Array:
    """Minimise gradient·s + sᵀ hessian s / 2 over s ≥ -x, by coordinate descent."""
    step, slopes, total = np.zeros(len(x)), gradient.astype(np.float32), 0.0
    for _ in range(_SWEEPS):
        gain = 0.0
        for m in range(len(x)):
            new = max(step[m] - slopes[m] / hessian[m, m], -x[m])
            change, row = np.float32(new - step[m]), hessian[m]
            if change != 0:
                step[m] = new
                gain += change * change * row[m]
                for other in range(len(x)):
                    slopes[other] += change * row[other]
        total += gain
        if gain <= 1e-4 * total:
            break
    return step
