"""The compiled loops of :mod:`reproduce.kernels.columns`, all in float32.

Kernel m is exp(-Σ min(difference², cap)) over the columns from ``starts[m]`` to ``starts[m + 1]``.
"""

import numpy as np

from reproduce.core.compiled import compiled
from reproduce.core.stack import Array

_TAYLOR = tuple(np.cumprod([1, *(-1 / (32 * np.arange(1, 6)))]).astype(np.float32))
_FAR = np.float32(16)


@compiled
def _decay(s: np.float32) -> np.float32:
    """exp(-s) to within 2e-6, as exp(-s / 32)³². Unlike the library's exp, it vectorises."""
    s, c = s if s < _FAR else _FAR, _TAYLOR
    value = c[0] + s * (c[1] + s * (c[2] + s * (c[3] + s * (c[4] + s * c[5]))))
    for _ in range(5):
        value *= value
    return value


@compiled
def _capped_square(difference: np.float32, cap: np.float32) -> np.float32:
    square = difference * difference
    return square if square < cap else cap


@compiled
def between(Z: Array, first: Array, second: Array, caps: Array, starts: Array, out: Array) -> None:
    """Each kernel for each pair of Z's rows."""
    for pair in range(len(first)):
        a, b, squared = Z[first[pair]], Z[second[pair]], out[pair]
        if len(squared) == len(caps):
            for m in range(len(caps)):
                squared[m] = _capped_square(a[m] - b[m], caps[m])
            continue
        for m in range(len(squared)):
            squared[m] = 0
            for column in range(starts[m], starts[m + 1]):
                squared[m] += _capped_square(a[column] - b[column], caps[column])
    flat = out.reshape(-1)
    for index in range(len(flat)):
        flat[index] = _decay(flat[index])


@compiled
def add_kernels(
    A: Array, columns: Array, caps: Array, starts: Array, weights: Array, out: Array
) -> None:
    """Add the weighted kernels between A's rows and other samples, given by their ``columns``."""
    squared = np.zeros(columns.shape[1], dtype=np.float32)
    for i in range(len(A)):
        total = out[i]
        for m in range(len(weights)):
            weight = weights[m]
            for column in range(starts[m], starts[m + 1]):
                value, others, cap = A[i, column], columns[column], caps[column]
                for j in range(len(squared)):
                    squared[j] += _capped_square(value - others[j], cap)
            for j in range(len(squared)):
                total[j] += weight * _decay(squared[j])
                squared[j] = 0
