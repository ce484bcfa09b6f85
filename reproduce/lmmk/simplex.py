"""A simplex method for ``min g·x + Σ_t w_t max(0, b_t - a_t·x)`` over ``x ≥ 0``.

It works on the few weights rather than on the many slack variables. As in Barrodale and Roberts's
method for least absolute deviations, one step passes any number of kinks. Edges are chosen by
steepness. Only the non-zero columns and the most promising others take part at any one time.
"""

from dataclasses import dataclass

import numpy as np

from reproduce.core.interrupts import slices
from reproduce.core.stack import Array
from reproduce.lmmk.pivots import pivot

_MAX_REFRESHES = 500


@dataclass(frozen=True)
class Vertex:
    """A solution ``x``, its dual ``alpha``, and the tight rows and free columns that define it."""

    x: Array
    alpha: Array
    tight: Array
    free: Array


def minimise_hinges(g: Array, A: Array, b: Array, w: Array, start: Array) -> Vertex:
    """Solve the problem from any ``start ≥ 0``.

    It must be bounded, with columns of like scale. ``b`` should be in general position, since
    nothing else prevents cycling. If the pivots run out, the last point is returned.
    """
    x = start.copy()
    tight, free = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
    side = np.where(b > A @ x, 1.0, -1.0)
    alpha = w * (side > 0)
    reduced = g - alpha @ A
    tol = 1e-11 * max(float(np.median(w)), 1e-3 * float(np.abs(g).max()))
    for _ in range(_MAX_REFRESHES):
        idle = np.setdiff1d(np.flatnonzero(x == 0), free, assume_unique=True)
        promising = idle[np.argsort(reduced[idle], kind="stable")[: max(32, len(free) // 2)]]
        held = np.setdiff1d(np.flatnonzero(x), free, assume_unique=True)
        active = np.concatenate([free, held, promising])

        # Each refresh rebuilds from the data what the pivots only update.
        rows = np.ascontiguousarray(A.take(active, axis=1))
        slots = np.concatenate([tight, -1 - np.arange(len(free), len(active))])
        normals = np.eye(len(active))
        normals[: len(tight)] = rows[tight]
        edges = np.ascontiguousarray(np.linalg.inv(normals).T)
        rooted = rows * np.sqrt(w / w.sum())[:, None]
        gram = rooted.T @ rooted
        lengths = np.maximum(np.einsum("jm,jm->j", edges @ gram, edges), 1e-12)
        point = x[active]
        gradient = g[active] - (w * (side > 0)) @ rows
        state = rows, np.ascontiguousarray(rows.T), w, gram, slots, edges, lengths, point
        residuals = b - rows @ point
        optimal = any(
            pivot(*state, residuals, side, gradient, tol, last - first)
            for first, last in slices(100 + 2 * len(active), rows.size + 4 * gram.size)
        )

        x[active] = point
        tight, free = slots[slots >= 0], np.delete(active, -1 - slots[slots < 0])
        alpha = w * (side > 0)
        reduced = g - alpha @ A
        alpha[tight] = np.linalg.solve(A[np.ix_(tight, free)].T, reduced[free])
        reduced -= alpha[tight] @ A[tight]
        if optimal and not (np.delete(reduced, active) < -tol).any():
            break
    return Vertex(x, alpha, tight, free)
