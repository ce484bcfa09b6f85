"""The compiled global alignment recursion.

Series are packed end to end as (total time, channels), with series s at ``starts[s]:starts[s+1]``,
and are already divided by √2 σ. The local kernel is then κ = g / (2 - g), g = exp(-(x - y)²).

The textbook table T[i, j] = κ (T[i-1, j] + T[i, j-1] + T[i-1, j-1]) overflows from 406 steps. We
tabulate T[i, j] ρ^(i+j) instead, with ρ = √2 - 1. As 2ρ + ρ² = 1 and κ ≤ 1, that is the chance
that a random walk survives to (i, j): it cannot overflow, and an entry lost to underflow changes
the result by no more than its own size. So a result far above the underflow limit is exact. Any
other is computed again in logarithms.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from reproduce.core.compiled import compiled
from reproduce.core.stack import Array

_LANES = 64  # independent (pair, channel) problems in the innermost, vectorised loop
_RHO = math.sqrt(2) - 1
_FLUSH, _TRUSTED = 1e-300, 1e-280
_LOG2_E = 1 / math.log(2)
# 2^f on [-1/2, 1/2], interpolated at Chebyshev points: the relative error is 2e-14.
_POWER = tuple(
    np.polynomial.Chebyshev.interpolate(np.exp2, 9, domain=[-0.5, 0.5])
    .convert(kind=np.polynomial.Polynomial)
    .coef
)


@intrinsic
def _power_of_two(context: Any, exponent: Any) -> Any:
    """2.0 ** exponent for an int32 in the normal range, by writing the exponent's bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = context.get_value_type(types.int64)
        biased = builder.add(builder.sext(arguments[0], wide), wide(1023))
        return builder.bitcast(builder.shl(biased, wide(52)), context.get_value_type(types.float64))

    return types.float64(types.int32), generate


@compiled
def _gaussian(difference: float) -> float:
    """exp(-difference²) in plain arithmetic, which vectorises where the library's exp does not."""
    t = difference * difference * -_LOG2_E
    t = t if t > -1000.0 else -1000.0
    whole = np.rint(t)
    f = t - whole
    c, f2 = _POWER, f * f
    even = c[0] + f2 * (c[2] + f2 * (c[4] + f2 * (c[6] + f2 * c[8])))
    odd = c[1] + f2 * (c[3] + f2 * (c[5] + f2 * (c[7] + f2 * c[9])))
    return (even + f * odd) * _power_of_two(np.int32(whole))  # type: ignore[call-arg]


@compiled
def _advance(
    x: Array, y: Array, taper: Array, offset: int, above: Array, row: Array, g: Array
) -> None:
    """Fill a run of one table row from the row above, for all lanes.

    ``y`` starts at the run's first cell, and ``above`` and ``row`` one cell earlier. ``offset``
    is j - i at that first cell, and ``g`` is scratch space. Short loops overlap better in the
    processor than one long one.
    """
    banded = taper[0] > 0
    for cell in range(len(y) // _LANES):
        first = np.uintp(cell * _LANES)
        for lane in range(_LANES):
            g[lane] = _gaussian(x[lane] - y[first + np.uintp(lane)])
        if banded:
            away = float(abs(offset + cell))
            for lane in range(_LANES):
                window = 1.0 - away * taper[lane]
                g[lane] *= window if window > 1e-12 else 0.0
        for lane in range(_LANES):
            left = first + np.uintp(lane)
            here = left + np.uintp(_LANES)
            paths = above[here] + row[left] + _RHO * above[left]
            value = _RHO * paths * g[lane] / (2.0 - g[lane])
            row[here] = value if value > _FLUSH else 0.0


@compiled
def _in_logarithms(x: Array, y: Array, band: int, abandoned: Array) -> float:
    """log T[n, m] for one pair of single channels, with no limit on its range."""
    above, row = np.full(len(y) + 1, -np.inf), np.full(len(y) + 1, -np.inf)
    above[0] = 0.0
    width = band if band else len(x) + len(y)
    for i in range(len(x)):
        if abandoned[0]:
            break
        first = max(0, i - width + 1)
        row[first] = -np.inf
        for j in range(first, min(len(y), i + width)):
            log_g = -((x[i] - y[j]) ** 2)
            if band:
                log_g += math.log(1.0 - abs(i - j) / band)
            a, b, c = above[j + 1], row[j], above[j]
            top = max(a, b, c)
            paths = math.exp(a - top) + math.exp(b - top) + math.exp(c - top)
            row[j + 1] = top + log_g + math.log(paths / (2.0 - math.exp(log_g)))
        above, row = row, above
    return above[len(y)]


@compiled
def log_alignments(
    X: Array,
    x_starts: Array,
    Y: Array,
    y_starts: Array,
    a: Array,
    b: Array,
    bands: Array,
    abandoned: Array,
) -> Array:
    """log GA between series ``a[p]`` of X and ``b[p]`` of Y, of shape (n_pairs, n_channels).

    ``bands[p]`` is the order of the triangular band, which must exceed the difference in length,
    or all are 0 for none. Lanes are padded to their longest, so neighbouring pairs should be of
    like size. If another thread sets ``abandoned[0]``, it returns at once, with no valid result.
    """
    n_channels = X.shape[1]
    n_jobs = len(a) * n_channels
    longest_x = longest_y = 0
    for p in range(len(a)):
        longest_x = max(longest_x, x_starts[a[p] + 1] - x_starts[a[p]])
        longest_y = max(longest_y, y_starts[b[p] + 1] - y_starts[b[p]])
    x, y = np.zeros(longest_x * _LANES), np.zeros(longest_y * _LANES)
    above, row = np.zeros((longest_y + 1) * _LANES), np.zeros((longest_y + 1) * _LANES)
    n, m = np.zeros(_LANES, dtype=np.int64), np.zeros(_LANES, dtype=np.int64)
    taper, ends, scratch = np.zeros(_LANES), np.zeros(_LANES), np.zeros(_LANES)
    out = np.empty(n_jobs)
    for job in range(0, n_jobs, _LANES):
        n_lanes = min(_LANES, n_jobs - job)
        n_rows = n_cells = width = 0
        shortest = longest_x
        for lane in range(n_lanes):
            p, channel = divmod(job + lane, n_channels)
            x_first, y_first = x_starts[a[p]], y_starts[b[p]]
            n[lane], m[lane] = x_starts[a[p] + 1] - x_first, y_starts[b[p] + 1] - y_first
            for i in range(n[lane]):
                x[i * _LANES + lane] = X[x_first + i, channel]
            for j in range(m[lane]):
                y[j * _LANES + lane] = Y[y_first + j, channel]
            taper[lane] = 1.0 / bands[p] if bands[p] else 0.0
            n_rows, n_cells = max(n_rows, n[lane]), max(n_cells, m[lane])
            shortest = min(shortest, n[lane])
            width = max(width, bands[p] if bands[p] else longest_x + longest_y)

        above[: (n_cells + 1) * _LANES] = 0.0
        row[: (n_cells + 1) * _LANES] = 0.0
        above[:_LANES] = 1.0
        for i in range(n_rows):
            if abandoned[0]:
                return out.reshape(len(a), n_channels)
            first, last = max(0, i - width + 1), min(n_cells, i + width)
            start, stop = first * _LANES, last * _LANES
            row[start : start + _LANES] = 0.0
            x_i, run = x[i * _LANES :], y[start:stop]
            _advance(x_i, run, taper, first - i, above[start:], row[start:], scratch)
            if i + 1 >= shortest:
                for lane in range(n_lanes):
                    if n[lane] == i + 1:
                        ends[lane] = row[m[lane] * _LANES + lane]
            above, row = row, above

        for lane in range(n_lanes):
            if ends[lane] > _TRUSTED:
                out[job + lane] = math.log(ends[lane]) - (n[lane] + m[lane]) * math.log(_RHO)
            else:
                out[job + lane] = _in_logarithms(
                    x[lane : n[lane] * _LANES : _LANES],
                    y[lane : m[lane] * _LANES : _LANES],
                    bands[(job + lane) // n_channels],
                    abandoned,
                )
    return out.reshape(len(a), n_channels)
