"""What every method assumes of its kernels: symmetric inner products, all on one scale."""

from collections.abc import Sequence

import numpy as np

from reproduce.core.errors import InputError
from reproduce.core.stack import Array, LazyStack, Stack, diagonal, row_blocks, substack

_PROBE, _SPECTRUM = 64, 32  # samples on which the checks look, and of those for the eigenvalues
# A Gaussian of a distance that is not Euclidean, as in the LMMK paper, stays below this share.
_NEGATIVE_SHARE = 0.2
_MOST_REPAIRED = 5000  # samples, whose eigenvectors take about a minute
_FLATTEST = 10  # the largest ratio of a kernel's mean diagonal to its variance, once it is scaled
_ROUNDING = 1e-5


def probe(Ks: Stack) -> tuple[Array, Array]:
    """A square stack on a few of its samples, and their positions."""
    rows = np.linspace(0, len(Ks) - 1, min(len(Ks), _PROBE)).astype(int)
    return np.asarray(substack(Ks, rows, rows)), rows


def check_symmetric(Ks: Array, names: Sequence[str], rows: Array) -> None:
    """Require square matrices that equal their transposes. ``rows`` numbers their samples."""
    wrong = np.abs(Ks - Ks.transpose(1, 0, 2)) > 1e-3 * np.abs(Ks).max(axis=(0, 1))
    if wrong.any():
        i, j, m = np.unravel_index(wrong.argmax(), wrong.shape)
        raise InputError(
            f"{names[m]} is not symmetric: it has {Ks[i, j, m]:.4g} at row {rows[i]}, column "
            f"{rows[j]}, and {Ks[j, i, m]:.4g} the other way round. Rows and columns must list the "
            "samples in one order. If these are features, put a builder first; if the kernels lie "
            "on the first axis, move it last; otherwise repair it with (K + K.T) / 2."
        )


def check_similarities(Ks: Array, names: Sequence[str]) -> None:
    """Refuse square matrices in which a sample scores zero against itself, or less than others."""
    own, size, mean = np.einsum("iim->im", Ks), np.abs(Ks).max(axis=(0, 1)), Ks.mean(axis=(0, 1))
    hollow = np.abs(own).max(axis=0) < 1e-3 * size
    if (wrong := hollow | (own.mean(axis=0) < mean - 0.05 * np.abs(mean))).any():
        raise InputError(
            f"{names[wrong.argmax()]} holds distances rather than similarities: each sample scores "
            f"{'zero' if hollow[wrong.argmax()] else 'lower'} against itself. Give --distances to "
            "a command, or in Python turn them into kernels with ViewKernels('precomputed')."
        )


def check_distances(Ds: Array, names: Sequence[str]) -> None:
    """Require square matrices with a zero diagonal and nothing negative."""
    own, size = np.abs(np.einsum("iim->im", Ds)).max(axis=0), np.abs(Ds).max(axis=(0, 1))
    if (wrong := (own > 1e-3 * size) | (Ds.min(axis=(0, 1)) < -1e-6 * size)).any():
        raise InputError(
            f"{names[wrong.argmax()]} is no matrix of distances, which has a zero diagonal and "
            "nothing negative. If it is a kernel, leave out --distances."
        )


def indefinite(block: Array) -> Array:
    """The positions of the kernels with negative squared distances or large negative eigenvalues.

    They are centred first, since a constant part changes no distance and could hide the rest.
    """
    own, size = np.einsum("iim->im", block), np.abs(block).max(axis=(0, 1))
    negative = (own[:, None] + own - 2 * block).min(axis=(0, 1)) < -1e-3 * size
    step = -(-len(block) // _SPECTRUM)
    block = block[::step, ::step] - block[::step, ::step].mean(axis=0, dtype=np.float64)
    spectra = np.linalg.eigvalsh((block - block.mean(axis=1, keepdims=True)).T)
    total = np.maximum(np.abs(spectra).sum(axis=1), len(block) * _ROUNDING * size)
    return np.flatnonzero(negative | (-spectra.clip(max=0).sum(axis=1) > _NEGATIVE_SHARE * total))


def projections(Ks: Stack, kernels: Array) -> Array:
    """For each of these kernels, the projection on its eigenvectors of positive eigenvalue."""
    if len(kernels) and len(Ks) > _MOST_REPAIRED:
        raise InputError(
            f"Kernel {kernels[0]} (counted from 0) is indefinite, and too large to repair here. "
            "Clip its eigenvalues: w, U = np.linalg.eigh(K); K = (U * w.clip(0)) @ U.T."
        )
    found = np.empty((len(kernels), len(Ks), len(Ks)))
    for projection, kernel in zip(found, kernels, strict=True):
        values, vectors = np.linalg.eigh(Ks[:, :, kernel].astype(np.float64))
        np.matmul(vectors * (values > 0), vectors.T, out=projection)
    return found


def repaired(Ks: Stack, kernels: Array, projections: Array) -> Stack:
    """The stack without these kernels' negative parts. New samples are treated as the old were."""
    if len(kernels):
        Ks = np.array(Ks)
        for kernel, projection in zip(kernels, projections, strict=True):
            Ks[:, :, kernel] = Ks[:, :, kernel] @ projection
    return Ks


def _is_one(values: Array) -> Array:
    return np.abs(values - 1) < _ROUNDING


def has_unit_diagonal(block: Array) -> bool:
    """Whether every sample scores 1 against itself, as under the papers' kernels."""
    return bool(_is_one(np.einsum("iim->im", block)).all())


def scales(Ks: Stack) -> Array:
    """What to divide each kernel by, for a mean diagonal of 1.

    A nearly constant kernel, such as a linear one far from the origin, would still be lost, and is
    magnified further. A kernel whose diagonal, or mean squared distance, is already 1 is left.
    """
    own = diagonal(Ks).mean(axis=0)
    total = sum(block.sum(axis=(0, 1), dtype=np.float64) for _, block in row_blocks(Ks))
    variance = own - total / len(Ks) ** 2
    varies = variance > 8 * np.finfo(Ks.dtype).eps * np.abs(own)
    found = np.where(varies, np.clip(own, variance / 2, _FLATTEST * variance), np.abs(own))
    left = _is_one(own) | _is_one(2 * variance) | _is_one(found) | (found == 0)
    return np.where(left, 1, found)


class _Scaled(LazyStack):
    def __init__(self, Ks: Stack, scales: Array) -> None:
        self.Ks, self.scales = Ks, scales
        self.shape, self.dtype = Ks.shape, Ks.dtype

    def take(self, rows: Array, columns: Array) -> "_Scaled":
        return _Scaled(substack(self.Ks, rows, columns), self.scales)

    def compute(self, rows: Array) -> Array:
        return self.Ks[rows] / self.scales.astype(self.dtype)


def scaled(Ks: Stack, scales: Array) -> Stack:
    """``Ks / scales``, without a copy."""
    return Ks if (scales == 1).all() else _Scaled(Ks, scales)
