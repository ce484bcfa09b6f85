"""The global alignment kernel of Cuturi (ICML 2011), channel by channel."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from reproduce.core.interrupts import interruptible
from reproduce.core.stack import Array
from reproduce.core.validation import check_finite, check_n_jobs, check_number
from reproduce.kernels.cache import cached
from reproduce.kernels.gaussian import GaussianKernels

_FEWEST_STEPS = 12  # with no more than this and twice as many channels, the axes look swapped
_CELLS_PER_TASK = 3e7
_CELLS_WORTH_CACHING = 1e9  # about a second
_CACHE_VERSION = 1  # part of the cache key: raise it when the recursion's results change

Packed = tuple[Array, Array]  # values of shape (total time, channels), and where each series starts


def global_alignment(
    A: Any, B: Any, sigma: float | Sequence[float], band: int | None = None, *, n_jobs: int = 1
) -> Array:
    """The normalised global alignment kernel between two sets of series, for each channel.

    The local kernel is g / (2 - g) with g = exp(-(x - y)² / (2 σ²)), and the result is
    GA(x, y) / √(GA(x, x) GA(y, y)). Series may be of any length.

    Parameters
    ----------
    A, B : array of shape (n, channels, time), or list of (channels, time) arrays
    sigma : float, or one float for each channel
    band : int, optional
        Order of the triangular band: g is multiplied by max(0, 1 - abs(i - j) / band). For each
        pair the band is widened by their difference in length, in all three terms, so that the
        kernel stays in (0, 1]. None or 0 means no band.
    n_jobs : int
        Threads; -1 for one on each core.

    Returns
    -------
    ndarray of shape (len(A), len(B), channels)
    """
    _check_options(band, n_jobs)
    first = _pack(_as_series(A, "A"))
    n_channels = first[0].shape[1]
    second = None if B is A else _pack(_as_series(B, "B", n_channels))
    log_kernel = _log_kernel(first, second, _sigmas(sigma, n_channels), band or 0, n_jobs=n_jobs)
    return np.exp(log_kernel, out=log_kernel)


class AlignmentKernels(GaussianKernels):
    """One kernel for each channel of a time series, so that kernel weights select channels.

    Channels are standardised with the training samples' statistics. With k the normalised
    :func:`global_alignment` kernel, D² = -log k goes into exp(-D² / δ). The input is an array of
    shape (n, channels, time), or a list of (channels, time) arrays of unequal length.

    Parameters
    ----------
    sigma : float or one for each channel, optional
        Width of the local kernel, in standard deviations. By default σ² is the median length of
        the training series.
    band : int, optional
        As in :func:`global_alignment`.
    length : int, optional
        Resample every series to this many steps first, by linear interpolation.
    bandwidth : {"mean_squared", "mean"}
        As in :class:`FeatureKernels`.
    cache : bool
        Keep results that take more than about a second in the cache folder.
    n_jobs : int
        Threads; -1 for one on each core.

    Attributes
    ----------
    sigmas_ : ndarray of shape (channels,)
        Each σ, in the channel's own unit; infinite for a constant channel.
    bandwidths_ : ndarray of shape (channels,)
        Each δ.
    """

    def __init__(
        self,
        sigma: float | Sequence[float] | None = None,
        band: int | None = None,
        length: int | None = None,
        bandwidth: str = "mean_squared",
        cache: bool = True,
        n_jobs: int = 1,
    ) -> None:
        self.sigma = sigma
        self.band = band
        self.length = length
        self.bandwidth = bandwidth
        self.cache = cache
        self.n_jobs = n_jobs

    def _learn(self, X: Any) -> Array:
        _check_options(self.band, self.n_jobs)
        if self.length is not None:
            check_number("length", self.length, 1, integer=True)
        values, starts = self.values_, self.starts_ = self._packed(X, None)
        sigma = np.sqrt(np.median(np.diff(starts))) if self.sigma is None else self.sigma
        spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
        self.sigmas_ = _sigmas(sigma, len(spread)) * spread
        self.kernel_names_ = np.array([f"channel{m}" for m in range(len(spread))], dtype=object)
        return self._between((values, starts), None)

    def _squared_distances(self, X: Any) -> Array:
        return self._between(self._packed(X, len(self.sigmas_)), (self.values_, self.starts_))

    def _packed(self, X: Any, n_channels: int | None) -> Packed:
        series = _as_series(X, "X", n_channels)
        shape, *other_shapes = {one.shape for one in series}
        if not (n_channels or other_shapes) and shape[1] <= min(_FEWEST_STEPS, shape[0] / 2):
            warnings.warn(
                f"X is read as {shape[0]} channels of {shape[1]} steps. If it has tslearn's shape, "
                "(n, time, channels), pass np.swapaxes(X, 1, 2).",
                stacklevel=4,
            )
        return _pack([_resample(one, self.length) for one in series] if self.length else series)

    def _between(self, first: Packed, second: Packed | None) -> Array:
        inputs = (first, second, self.sigmas_, int(self.band or 0), _CACHE_VERSION)
        if self.cache and first[0].size * len(self.values_) > _CELLS_WORTH_CACHING:
            log_kernel = cached(_log_kernel, *inputs, n_jobs=self.n_jobs)
        else:
            log_kernel = _log_kernel(*inputs, n_jobs=self.n_jobs)
        log_kernel[:, :, np.isinf(self.sigmas_)] = 0  # or a constant channel would measure length
        return np.negative(log_kernel, out=log_kernel)


def _check_options(band: int | None, n_jobs: int) -> None:
    if band is not None:
        check_number("band", band, 0, integer=True)
    check_n_jobs(n_jobs)


def _sigmas(sigma: Any, n_channels: int) -> Array:
    if np.shape(sigma) not in ((), (n_channels,)):
        raise ValueError(f"sigma must be one number or {n_channels}; got shape {np.shape(sigma)}.")
    for value in np.ravel(sigma).tolist():
        check_number("sigma", value, 0, above=True)
    return np.broadcast_to(np.asarray(sigma, dtype=np.float64), n_channels)


def _as_series(X: Any, name: str, n_channels: int | None = None) -> list[Array]:
    """Finite (channels, time) arrays that agree in their number of channels."""
    series = [np.asarray(one, dtype=np.float64) for one in X]
    if not series:
        raise ValueError(f"{name} holds no series.")
    for index, one in enumerate(series):
        if one.ndim != 2 or not one.size or len(one) != (n_channels := n_channels or len(one)):
            raise ValueError(
                f"Expected series of shape ({n_channels or 'channels'}, time); series {index} of "
                f"{name} has shape {one.shape}. If time is the first axis, transpose each series."
            )
        check_finite(one, f"Series {index} of {name}", ("channel", "step"))
    return series


def _resample(series: Array, length: int) -> Array:
    position = np.linspace(0, series.shape[1] - 1, length)
    before = position.astype(int)
    after = np.minimum(before + 1, series.shape[1] - 1)
    return series[:, before] + (position - before) * (series[:, after] - series[:, before])


def _pack(series: list[Array]) -> Packed:
    starts = np.cumsum([0, *(one.shape[1] for one in series)], dtype=np.int64)
    return np.ascontiguousarray(np.concatenate(series, axis=1).T), starts


def _log_kernel(
    first: Packed,
    second: Packed | None,
    sigmas: Array,
    band: int,
    cache_version: int = _CACHE_VERSION,
    n_jobs: int = 1,
) -> Array:
    """log k for every pair and channel. Without ``second``, of ``first`` with itself."""
    from reproduce.kernels import recursion  # Numba is slow to import

    X, Y = ((values / (np.sqrt(2) * sigmas), starts) for values, starts in (first, second or first))
    x_lengths, y_lengths = np.diff(X[1]), np.diff(Y[1])
    out = np.zeros((len(x_lengths), len(y_lengths), len(sigmas)))

    abandoned = np.zeros(1, dtype=bool)

    def align(*arguments: Array) -> Array:
        return interruptible(lambda: recursion.log_alignments(*arguments, abandoned))

    def own(side: Packed, series: Array, bands: Array) -> Array:
        """log GA(s, s) for each listed series under its band, computing each such term once."""
        base = int(bands.max()) + 1
        terms, which = np.unique(series * base + bands, return_inverse=True)
        distinct, distinct_bands = np.divmod(terms, base)
        return align(*side, *side, distinct, distinct, distinct_bands)[which]

    # A task is a tile of series of like length, which keeps padding and repeated terms few.
    x_order, y_order = np.argsort(x_lengths, kind="stable"), np.argsort(y_lengths, kind="stable")
    cells = len(sigmas) * x_lengths.mean() * y_lengths.mean()
    edge = int(np.clip(np.sqrt(_CELLS_PER_TASK / cells), 32, 512))

    def fill(top: int, left: int) -> None:
        tile = np.meshgrid(x_order[top : top + edge], y_order[left : left + edge], indexing="ij")
        mirrored = second is None and top == left
        wanted = np.triu_indices(len(tile[0]), 1) if mirrored else slice(None)
        a, b = (side[wanted].ravel() for side in tile)
        if not len(a):
            return
        bands = (band + np.abs(x_lengths[a] - y_lengths[b])) * (band > 0)
        selves = own(X, a, bands) + own(Y, b, bands) if band else x_own[a] + y_own[b]
        log_k = align(*X, *Y, a, b, bands) - selves / 2
        # Equal series must be at distance 0, not at a rounding error that δ would then magnify.
        log_k[log_k > -1e-13 * (1 + np.abs(selves))] = 0
        out[a, b] = log_k
        if second is None:
            out[b, a] = log_k

    try:
        if not band:
            x_own = own(X, np.arange(len(x_lengths)), np.zeros_like(x_lengths))
            y_own = own(Y, np.arange(len(y_lengths)), np.zeros_like(y_lengths)) if second else x_own
        Parallel(n_jobs, require="sharedmem")(
            delayed(fill)(top, left)
            for top in range(0, len(x_order), edge)
            for left in range(0 if second else top, len(y_order), edge)
        )
    finally:
        abandoned[0] = True  # after Ctrl-C, this stops the threads that are still aligning
    return out
