"""The SVMs of all pairs of classes, from a warm start, which libsvm cannot take.

This is sequential minimal optimisation, with the second-order choice of Fan, Chen and Lin (2005).
A pair's SVM maximises y·a - aᵀ K a / 2 over Σ a = 0 and low ≤ a ≤ high, where y is 1 for the first
class and -1 for the second, and a has y's signs.

``K`` is float32. That hides the last bits of its sums, which vary between processors and would
break the ties between steps differently on each.
"""

import numpy as np

from reproduce.core.compiled import compiled, helper
from reproduce.core.stack import Array

# The rows of ``state``, which has a column for each of a pair's ``samples``.
_A, _LOW, _HIGH, _SLOPE, _NORM, _SETTLED = range(6)


@compiled
def solve_pairs(
    K: Array,
    by_class: Array,
    starts: Array,
    prices: Array,
    tol: float,
    max_steps: int,
    against: Array,
    intercept: Array,
) -> bool:
    """Improve ``against`` in place; return whether every SVM met ``tol`` within ``max_steps``.

    Class c is ``by_class[starts[c]:starts[c + 1]]``, and its C is ``prices[c]``. ``against[i, b]``
    is sample i's variable in the SVM of its own class and class b.
    """
    samples, state, pair = np.empty(len(K), np.uintp), np.empty((6, len(K))), 0
    for first in range(len(prices)):
        for second in range(first + 1, len(prices)):
            n = 0
            for own, other, y in ((first, second, 1.0), (second, first, -1.0)):
                for place in range(starts[own], starts[own + 1]):
                    i, bound = by_class[place], y * prices[own]
                    samples[n], state[_A, n], state[_NORM, n] = i, against[i, other], K[i, i]
                    state[_LOW, n], state[_HIGH, n] = min(bound, 0.0), max(bound, 0.0)
                    state[_SLOPE, n], state[_SETTLED, n] = y, 0.0
                    n += 1
            _settle(K, samples, state, n, 0, n)
            _, top, bottom = _extremes(state, n)
            while top - bottom >= tol and max_steps > 0:
                n_active = _shrink(samples, state, n, top, bottom)
                max_steps -= _steps(K, samples, state, n_active, tol, 100 + n // 2)
                _settle(K, samples, state, n_active, n_active, n)
                _, top, bottom = _extremes(state, n)
            for t in range(n):
                against[samples[t], second if state[_HIGH, t] > 0 else first] = state[_A, t]
            intercept[pair] = (top + bottom) / 2
            pair += 1
    return max_steps > 0


@helper
def _settle(K: Array, samples: Array, state: Array, n_moved: int, start: int, stop: int) -> None:
    """Bring the slopes from ``start`` to ``stop`` up to date with the first variables."""
    for s in range(n_moved):
        i, change = samples[s], state[_A, s] - state[_SETTLED, s]
        if change != 0:
            state[_SETTLED, s] = state[_A, s]
            for t in range(np.uintp(start), np.uintp(stop)):
                state[_SLOPE, t] -= change * K[i, samples[t]]


@helper
def _extremes(state: Array, n: int) -> tuple[int, float, float]:
    """The steepest variable that can rise, its slope, and the least slope of one that can fall."""
    steepest, top, bottom = 0, -np.inf, np.inf
    for t in range(n):
        rising = state[_SLOPE, t] if state[_A, t] < state[_HIGH, t] else -np.inf
        falling = state[_SLOPE, t] if state[_A, t] > state[_LOW, t] else np.inf
        if rising > top:
            steepest, top = t, rising
        if falling < bottom:
            bottom = falling
    return steepest, top, bottom


@helper
def _shrink(samples: Array, state: Array, n: int, top: float, bottom: float) -> int:
    """Bring forward the variables that could now take part in a step, and count them."""
    n_active = 0
    for t in range(n):
        if bottom <= state[_SLOPE, t] <= top:
            samples[t], samples[n_active] = samples[n_active], samples[t]
            for row in range(len(state)):
                state[row, t], state[row, n_active] = state[row, n_active], state[row, t]
            n_active += 1
    return n_active


@helper
def _steps(K: Array, samples: Array, state: Array, n: int, tol: float, max_steps: int) -> int:
    """Raise one of the first ``n`` variables and lower another, repeatedly; count the steps."""
    for n_steps in range(max_steps):
        up, top, bottom = _extremes(state, n)
        if top - bottom < tol:
            return n_steps
        i, down, gain, step = samples[up], 0, 0.0, 0.0
        for t in range(n):
            gap = max(top - state[_SLOPE, t], 0.0) if state[_A, t] > state[_LOW, t] else 0.0
            curvature = max(state[_NORM, up] + state[_NORM, t] - 2.0 * K[i, samples[t]], 1e-12)
            if gap * gap > gain * curvature:
                down, step = t, gap / curvature
                gain = gap * step
        above, below = state[_HIGH, up] - state[_A, up], state[_A, down] - state[_LOW, down]
        j, step = samples[down], min(step, above, below)
        state[_A, up] = state[_HIGH, up] if step == above else state[_A, up] + step
        state[_A, down] = state[_LOW, down] if step == below else state[_A, down] - step
        for t in range(n):
            state[_SLOPE, t] -= step * (np.float64(K[i, samples[t]]) - K[j, samples[t]])
    return max_steps
