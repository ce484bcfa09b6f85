"""Synthetic data in which the kernels that matter are known."""

from collections.abc import Sequence

import numpy as np

from reproduce.core.stack import Array
from reproduce.kernels import ViewKernels

_N_CLASSES, _LENGTH, _N_HARMONICS = 4, 20, 4


def planted_stack(*shape: int, seed: int = 0) -> tuple[Array, Array]:
    """A training stack and its labels; ``shape`` counts the samples, kernels and classes.

    Each kernel is Gaussian on an 8-dimensional view, in which a class is a unit Gaussian around
    its own random centre. The centres' spread falls from view to view, so that a few views are
    informative, most are close to noise, and the classes overlap.
    """
    n_samples, n_kernels, n_classes = shape
    rng = np.random.default_rng(seed)
    y = np.arange(n_samples) % n_classes
    spread = 0.8 / np.sqrt(np.arange(1, n_kernels + 1))
    centres = rng.normal(size=(n_classes, n_kernels, 8)) * spread[:, None]
    X = (centres[y] + rng.normal(size=(n_samples, n_kernels, 8))).reshape(n_samples, -1)
    views = [slice(start, start + 8) for start in range(0, 8 * n_kernels, 8)]
    return ViewKernels(views, scale=False).fit_transform(X), y


def planted_series(
    n_samples: int, n_channels: int, strengths: Sequence[float], seed: int = 0
) -> tuple[Array, Array]:
    """Series of shape (n_samples, n_channels, 20) in four classes, and their labels.

    Every channel is a smooth random curve of unit variance. Channel m < ``len(strengths)`` also
    carries a curve that depends on the class, ``strengths[m]`` times as large, and played at a
    pace that varies from sample to sample. The other channels know nothing of the class.
    """
    rng = np.random.default_rng(seed)
    y, time = np.arange(n_samples) % _N_CLASSES, np.linspace(0, 1, _LENGTH)
    harmonics = np.arange(1, _N_HARMONICS + 1)[:, None]

    def curves(amplitudes: Array, times: Array) -> Array:
        waves = np.cos(np.pi * harmonics * times[..., None, :])
        return amplitudes @ waves * np.sqrt(2 / _N_HARMONICS)

    X = curves(rng.normal(size=(n_samples, n_channels, _N_HARMONICS)), time)
    shapes = rng.normal(size=(_N_CLASSES, len(strengths), _N_HARMONICS))
    shapes -= shapes.mean(axis=0)
    shapes /= np.sqrt(np.mean(shapes**2, axis=(0, 2), keepdims=True))
    paces = np.exp(rng.uniform(-0.3, 0.3, size=(n_samples, 1)))
    X[:, : len(strengths)] += np.array(strengths)[:, None] * curves(shapes[y], time**paces)
    return X, y


def with_decoys(Ks: Array, seed: int) -> Array:
    """The kernels, and then a copy of each whose samples are shuffled in an order of its own."""
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(len(Ks)) for _ in range(Ks.shape[2])]
    return np.dstack([Ks, *(Ks[:, :, m][np.ix_(order, order)] for m, order in enumerate(orders))])
