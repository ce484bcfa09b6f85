"""Passes over a stack, for the solvers that read it at every step.

Such a pass is bound by memory. A training stack is symmetric, so only its lower triangle is read.
Where there are ``gates``, of shape (n_samples, n_kernels), K_m[i, j] is multiplied by both samples'
gates for kernel m. All sums are in float64.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import DTypeLike

from reproduce.core.stack import Array, Stack

_BLOCK_ENTRIES = 2**21


def _rows(Ks: Stack, samples: Array) -> Iterator[tuple[slice, Array, Array]]:
    """Yield ``(run, block, places)``, such that ``block[places]`` is ``Ks[samples[run]]``."""
    from reproduce.core.compiled import read_only

    whole = read_only(Ks) if isinstance(Ks, np.ndarray) and Ks.flags.c_contiguous else None
    step = max(1, _BLOCK_ENTRIES // (Ks.shape[1] * Ks.shape[2]))
    for start in range(0, len(samples), step):
        run = slice(start, start + step)
        if whole is None:
            yield run, read_only(Ks[samples[run]]), np.arange(len(samples[run]))
        else:
            yield run, whole, samples[run]


def _summed(
    Ks: Stack, factors: Array, gates: Array | None, symmetric: bool, dtype: DTypeLike
) -> Array:
    from reproduce.baselines import loops

    # Gates may come from a file, and compiled code does not check its indices.
    if factors.shape != Ks.shape[::2] or (gates is not None and gates.shape != Ks.shape[1:]):
        raise ValueError(f"The weights or gates do not fit a stack of shape {Ks.shape}.")
    K = np.empty(Ks.shape[:2], dtype)
    for run, block, places in _rows(Ks, np.arange(len(Ks))):
        loops.sum_kernels(block, places, factors[run], gates, run.start, symmetric, K)
    return K


def training_kernel(Ks: Stack, weights: Array, dtype: DTypeLike = np.float64) -> Array:
    """The weighted sum of a training stack's kernels."""
    return _summed(Ks, np.tile(weights, (len(Ks), 1)), None, True, dtype)


def gated_kernel(
    Ks: Stack, gates: Array, row_gates: Array | None = None, dtype: DTypeLike = np.float64
) -> Array:
    """The gated sum of the kernels. Rows of other samples than the columns have ``row_gates``."""
    return _summed(Ks, gates if row_gates is None else row_gates, gates, row_gates is None, dtype)


def quadratic_forms(
    Ks: Stack, samples: Array, products: Callable[[slice], Array], gates: Array | None = None
) -> Array:
    """Σ_ij P[i, j] K_m[i, j] over these samples, for each kernel; with gates, for each i too.

    P is symmetric, and ``products(run)`` gives those rows of it, at least up to the diagonal.
    """
    from reproduce.baselines import loops

    forms = np.zeros((1 if gates is None else len(Ks), Ks.shape[2]))
    for run, block, places in _rows(Ks, samples):
        loops.add_forms(block, places, samples, products(run), gates, run.start, forms)
    return forms[0] if gates is None else forms * gates
