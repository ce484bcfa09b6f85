"""The compiled pivots of :mod:`reproduce.lmmk.simplex`.

A vertex of a problem in C columns has C tight constraints, one in each *slot*. ``slots[j]`` is a
row's index, or ``-1 - column`` for a column that is held still. ``edges[j]`` is the direction
that loosens slot j at unit rate and keeps the others tight.
"""

import numpy as np

from reproduce.core.compiled import compiled, helper
from reproduce.core.stack import Array

_NEVER = 1e300


@helper
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@helper
def _add(total: Array, factor: float, values: Array) -> None:
    for index in range(len(total)):
        total[index] += factor * values[index]


@helper
def _clear(values: Array) -> None:
    for index in range(len(values)):
        values[index] = 0.0


@helper
def _price(
    slots: Array, edges: Array, lengths: Array, gradient: Array, x: Array, w: Array, tol: float
) -> tuple[int, float, float]:
    """The slot whose edge descends most steeply, with its sign and slope; -1 at the optimum.

    Columns held at a non-zero start go first, even along a flat edge, so that the end is a vertex.
    """
    best, best_score, best_sign, best_slope = -1, 0.0, 0.0, 0.0
    best_held = False
    for j in range(len(slots)):
        slope, sign = _dot(edges[j], gradient), 1.0
        held = slots[j] < 0 and x[-1 - slots[j]] > 0
        if slots[j] >= 0 and slope > 0:
            slope, sign = w[slots[j]] - slope, -1.0
        elif held and slope > -tol:
            slope, sign = -slope, -1.0
        if held or slope < -tol:
            score = slope * slope / lengths[j]
            if (held and not best_held) or (held == best_held and score > best_score):
                best, best_score, best_sign, best_slope, best_held = j, score, sign, slope, held
    return best, best_sign, best_slope


@helper
def _walk(steps: Array, gains: Array, need: float, limit: float, order: Array) -> tuple[int, bool]:
    """Pass kinks at steps up to ``limit``, nearest first, until their gains add up to ``need``.

    Returns how many were passed, and whether the next one stopped the walk. ``order`` lists them
    and then that one. This is a weighted quickselect.
    """
    high = 0
    for t in range(len(steps)):
        order[high] = t
        high += steps[t] <= limit
    low, n_within = 0, high
    while low < high:
        middle = (low + high) // 2
        order[middle], order[high - 1] = order[high - 1], order[middle]
        pivot, split, gain = order[high - 1], low, 0.0
        for place in range(low, high - 1):
            t = order[place]
            if steps[t] < steps[pivot] or (steps[t] == steps[pivot] and t < pivot):
                order[place], order[split] = order[split], t
                split += 1
                gain += gains[t]
        order[high - 1], order[split] = order[split], pivot
        if split > low and gain >= need:
            high = split
        elif gain + gains[pivot] >= need:
            return split, True
        else:
            need, low = need - gain - gains[pivot], split + 1
    return low, low < n_within  # true only through rounding in the sums


@helper
def _gain_within(steps: Array, gains: Array, limit: float) -> float:
    gain = 0.0
    for t in range(len(steps)):
        gain += gains[t] if steps[t] <= limit else 0.0
    return gain


@helper
def _rates(columns: Array, direction: Array, moving: Array, rates: Array) -> None:
    """``rates = direction @ columns`` over the ``moving`` columns, four at a time."""
    _clear(rates)
    whole = len(moving) - len(moving) % 4
    for first in range(0, whole, 4):
        a, b, c, d = moving[first], moving[first + 1], moving[first + 2], moving[first + 3]
        fa, fb, fc, fd = direction[a], direction[b], direction[c], direction[d]
        ca, cb, cc, cd = columns[a], columns[b], columns[c], columns[d]
        for t in range(len(rates)):
            rates[t] += fa * ca[t] + fb * cb[t] + fc * cc[t] + fd * cd[t]
    for place in range(whole, len(moving)):
        _add(rates, direction[moving[place]], columns[moving[place]])


@helper
def _exchange(
    edges: Array, lengths: Array, gram: Array, j: int, normal: Array, image: Array
) -> None:
    """Update the edges, and their squared lengths under ``gram``, as slot j takes ``normal``."""
    edge = edges[j]
    scale = 1.0 / _dot(edge, normal)
    _clear(image)
    for m in range(len(edge)):
        edge[m] *= scale
        if edge[m] != 0:
            _add(image, edge[m], gram[m])
    lengths[j] = max(_dot(edge, image), 1e-12)
    for other in range(len(edges)):
        if other != j:
            share = _dot(edges[other], normal)
            change = share * (share * lengths[j] - 2 * _dot(edges[other], image))
            lengths[other] = max(lengths[other] + change, 1e-12)
            _add(edges[other], -share, edge)


@compiled
def pivot(
    rows: Array,
    columns: Array,
    w: Array,
    gram: Array,
    slots: Array,
    edges: Array,
    lengths: Array,
    x: Array,
    residuals: Array,
    side: Array,
    gradient: Array,
    tol: float,
    max_pivots: int,
) -> bool:
    """Pivot in place; return whether the optimum was reached within ``max_pivots``.

    ``columns`` is ``rows`` transposed. ``side`` is 1 for a violated row, -1 for a satisfied one
    and 0 for one in a slot. ``gradient`` is that of the linear term and the violated rows.
    """
    n_columns, n_rows = columns.shape
    rates, steps, gains = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    order, moving = np.empty(n_rows + 1, dtype=np.int64), np.empty(n_columns, dtype=np.int64)
    direction, normal = np.empty(n_columns), np.empty(n_columns)
    reach = 1e-3
    for _ in range(max_pivots):
        j, sign, slope = _price(slots, edges, lengths, gradient, x, w, tol)
        if j < 0:
            return True
        size = 0.0
        for m in range(n_columns):
            direction[m] = sign * edges[j, m]
            size = max(size, abs(direction[m]))
        for other in range(n_columns):
            if other != j and slots[other] < 0:
                direction[-1 - slots[other]] = 0.0

        # The step ends where a column reaches 0, or earlier, where the slope stops being negative.
        step, blocker, n_moving = _NEVER / 2, -1, 0
        for m in range(n_columns):
            if direction[m] != 0:
                moving[n_moving] = m
                n_moving += 1
            if direction[m] < -1e-10 * size and x[m] < -direction[m] * step:
                step, blocker = x[m] / -direction[m], m
        _rates(columns, direction, moving[:n_moving], rates)
        for t in range(n_rows):
            closing = side[t] * rates[t]
            distance = side[t] * residuals[t]
            distance = distance if distance > 0 else 0.0
            steps[t] = distance / closing if closing > 1e-10 * size else _NEVER
            gains[t] = w[t] * closing
        need = -slope - tol
        limit = min(reach / size, step)
        while limit < step and _gain_within(steps, gains, limit) <= need + tol:
            limit = min(8 * limit, step) if limit * size < 1e6 else step
        n_passed, stopped = _walk(steps, gains, need, limit, order)
        if stopped:
            step = steps[order[n_passed]]
        elif blocker < 0:
            return True  # a ray that is flat up to rounding

        reach = max(2 * step * size, reach / 4, 1e-9)
        _add(residuals, -step, rates)
        for m in range(n_columns):
            x[m] = max(x[m] + step * direction[m], 0.0)
        for place in range(n_passed):
            t = order[place]
            _add(gradient, side[t] * w[t], rows[t])
            side[t] = -side[t]
        if slots[j] >= 0:
            side[slots[j]] = -sign
            if sign < 0:
                _add(gradient, -w[slots[j]], rows[slots[j]])
        _clear(normal)
        if stopped:
            t = order[n_passed]
            if side[t] > 0:
                _add(gradient, w[t], rows[t])
            slots[j], side[t], residuals[t] = t, 0.0, 0.0
            _add(normal, 1.0, rows[t])
        else:
            slots[j], x[blocker], normal[blocker] = -1 - blocker, 0.0, 1.0
        _exchange(edges, lengths, gram, j, normal, direction)
    return False
