"""Checks of labels and of precomputed stacks, each with its remedy."""

from collections import Counter

import numpy as np
from scipy import linalg

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers import Samples
from reproduce.readers.cells import to_number
from reproduce.readers.samples import count, listing

_SPECTRUM_SAMPLES = 2000
# Negative eigenvalues, as shares of the centred kernel's norm: refused, and worth a note.
_INDEFINITE, _ROUNDING = 1e-2, 1e-5


def check_labels(samples: Samples) -> None:
    """Require classes: not a measurement, not an identifier, and at least two."""
    assert samples.y is not None
    sizes, n = Counter(samples.y), len(samples.y)
    target = f"The target {samples.schema.target!r}" if samples.schema.target else "The target"
    values = [v for label in sizes if (v := to_number(label.replace(",", "."), ".")) is not None]
    if len(values) == len(sizes):
        whole = all(value.is_integer() for value in values)
        codes = whole and min(values) in (0, 1) and max(values) < 1.25 * len(values)
        if whole:
            continuous = len(sizes) > 20 and (2 * len(sizes) > n or not codes)
        else:
            continuous = len(sizes) > min(10, n / 2)
        if continuous:
            raise InputError(
                f"{target} looks continuous: {len(sizes):,} different numbers from "
                f"{min(values):g} to {max(values):g} in {count(n, 'sample')}. These methods "
                "classify. Name a column of classes with --target, or cut the values into a few "
                "ranges. If they are codes of classes, put a letter before each."
            )
        if len(sizes) > 20:
            samples.notes.append(
                f"{target} has {len(sizes)} different numbers, taken as codes of classes. If it "
                "is a score or a count, cut it into a few ranges."
            )
    if len(sizes) < 2:
        raise InputError(f"{target} has only one class, {listing(sizes)}; at least two are needed.")
    alone = [label for label, size in sizes.items() if size == 1]
    if 2 * len(alone) > n or len(sizes) - len(alone) < 2:
        raise InputError(
            f"{target} has {len(sizes):,} different values in {count(n, 'sample')}, too few of "
            "each to learn classes from. Name a column of classes with --target, or add samples."
        )
    if alone:
        samples.notes.append(
            f"These classes have one sample, so they cannot be tested: {listing(alone)}."
        )


def check_stack(samples: Samples, training: bool) -> None:
    """Require finite values and, for training, true kernels or true distances."""
    distances = samples.schema.kind == "distances"
    spreads, slight = [], []
    for index, name in enumerate(samples.schema.names):
        K = samples.X[:, :, index].astype(np.float64)
        if not np.isfinite(K).all():
            row, column = np.argwhere(~np.isfinite(K))[0] + 1
            raise InputError(f"{name!r} is {K[row - 1, column - 1]} at row {row}, column {column}.")
        if not training or not (size := np.abs(K).max()):
            continue
        K /= size
        gap = np.abs(K - K.T)
        if gap.max() > 1e-3:
            i, j = np.unravel_index(gap.argmax(), gap.shape)
            raise InputError(
                f"{name!r} is not symmetric: it has {size * K[i, j]:.4g} at row {i + 1}, column "
                f"{j + 1}, and {size * K[j, i]:.4g} the other way round. Check that rows and "
                "columns list the samples in one order, or repair it with (K + K.T) / 2."
            )
        hollow = np.abs(K.diagonal()).max() <= 1e-3
        if distances and not (hollow and K.min() >= -1e-6):
            raise InputError(
                f"{name!r} is no matrix of distances, which has a zero diagonal and nothing "
                "negative. If it is a kernel, leave out --distances."
            )
        if distances:
            continue
        if hollow or K.diagonal().mean() < K.mean() - 1e-6:
            raise InputError(
                f"{name!r} holds distances, not similarities: each sample scores "
                f"{'zero' if hollow else 'lower'} against itself. Pass --distances, which turns "
                "distances D into the kernel exp(-D² / mean D²)."
            )
        spreads.append(size * (K.diagonal().mean() - K.mean()))
        lowest = _negative_share(K, np.finfo(samples.X.dtype).eps)
        if lowest > _INDEFINITE:
            raise InputError(
                f"{name!r} is indefinite: it has a negative eigenvalue of {lowest:.0%} of its "
                "norm, so it is no inner product and squared distances can be negative. Repair "
                "it by clipping the eigenvalues: w, U = np.linalg.eigh(K); "
                "K = (U * w.clip(0)) @ U.T."
            )
        slight += [name] if lowest else []
    if slight:
        samples.notes.append(f"Slightly indefinite, and used as they are: {listing(slight)}.")
    if (spreads := [spread for spread in spreads if spread > 0]) and max(spreads) > 10 * min(
        spreads
    ):
        samples.notes.append(
            f"The kernels' scales differ by a factor of {max(spreads) / min(spreads):.2g}. Each "
            "is rescaled to the same mean distance, and weights refer to the rescaled kernels."
        )


def _negative_share(K: Array, eps: float) -> float:
    """The most negative eigenvalue as a share of the norm; 0 if rounding explains it.

    The kernel is centred first, since a constant part changes no distance and could hide the rest.
    """
    kept = np.linspace(0, len(K) - 1, min(len(K), _SPECTRUM_SAMPLES)).astype(int)
    K = K[np.ix_(kept, kept)]
    K = (K + K.T) / 2
    K = K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()
    norm = np.linalg.norm(K)
    try:  # ten times quicker than the eigenvalue
        linalg.cholesky(K + (_ROUNDING * norm + len(K) * eps) * np.eye(len(K)))
    except linalg.LinAlgError:
        return float(-linalg.eigvalsh(K, subset_by_index=(0, 0))[0] / norm)
    return 0.0
