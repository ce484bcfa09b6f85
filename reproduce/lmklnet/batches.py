"""Batches of a kernel stack on the device, as float32 blocks (n_rows, n_kernels, n_columns).

With the columns last, a block is the first layer's input as it stands. Every batch is written to
the same buffer, because fresh memory of this size costs about as much as the arithmetic on it.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from reproduce.core.devices import to_device
from reproduce.core.stack import Array, LazyStack, Stack
from reproduce.kernels.rbf import RBFStack
from reproduce.lmklnet.distances import Fill, squared_distances

_CACHE_BYTES = 2**28
_CPU_CACHE_ENTRIES = 2**18


def cache_sized(block: Tensor) -> Iterator[slice]:
    """Runs of rows that stay in a CPU's cache through several passes; elsewhere, all rows."""
    entries = _CPU_CACHE_ENTRIES * torch.get_num_threads()
    step = max(1, entries // block[0].numel()) if block.is_cpu else len(block)
    return (slice(start, start + step) for start in range(0, len(block), step))


def _fits(n_bytes: float, device: torch.device, cache_size: float | None, average: bool) -> bool:
    if cache_size is not None:
        return n_bytes <= cache_size * 1e6
    if device.type == "cuda":  # torch 2.4 takes an index or None, but no device without an index
        return n_bytes <= torch.cuda.mem_get_info(device.index)[0] / 4
    if average and n_bytes > _CACHE_BYTES:  # computing it costs more than the rest of a step
        from reproduce.core.memory import memory_limit

        return n_bytes <= memory_limit(None) / 2
    return n_bytes <= _CACHE_BYTES


def _cached(fill: Fill, shape: tuple[int, ...], device: torch.device) -> Fill:
    """``fill`` served from a copy on the device."""
    whole = torch.empty(shape, dtype=torch.float32, device=device)
    for start in range(0, len(whole), 128):
        part = whole[start : start + 128]
        fill(start + np.arange(len(part)), part)
    return lambda rows, out: torch.index_select(whole, 0, to_device(rows, device), out=out)


def _from_host(Ks: Stack, columns: Array | slice) -> Fill:
    def fill(rows: Array, out: Tensor) -> None:
        host = out
        if not out.is_cpu:  # torch does not reuse pinned memory until the copy from it has ended
            host = torch.empty(out.shape, dtype=out.dtype, pin_memory=out.is_cuda)
        entries = Ks.compute(rows) if isinstance(Ks, LazyStack) else (Ks[row] for row in rows)
        with np.errstate(over="ignore"):  # reported once it reaches the loss or the scores
            for target, row in zip(host.numpy(), entries, strict=True):
                target[...] = row[columns].T
        if not out.is_cpu:
            out.copy_(host, non_blocking=out.is_cuda)

    return fill


def _averaged(fill: Fill, n_kernels: int) -> Fill:
    def fill_average(rows: Array, out: Tensor) -> None:
        block = out.new_empty(len(rows), n_kernels, out.shape[2])
        fill(rows, block)
        torch.mean(block, dim=1, keepdim=True, out=out)

    return fill_average


def _from_distances(
    fill_distances: Fill, Ks: RBFStack, device: torch.device, average: bool
) -> Fill:
    rates = -0.5 / math.log(2) / Ks.sigmas[:, None] ** 2  # torch's exp2 is faster than its exp
    factors = torch.tensor(rates, dtype=torch.float32, device=device)

    def fill(rows: Array, out: Tensor) -> None:
        distances = out.new_empty(len(rows), Ks.shape[1])
        fill_distances(rows, distances)
        for part in cache_sized(out.expand(-1, len(factors), -1)):
            if average:
                kernels = (distances[part, None] * factors).exp2_()
                torch.mean(kernels, dim=1, keepdim=True, out=out[part])
            else:
                torch.mul(distances[part, None], factors, out=out[part]).exp2_()

    return fill


class Batches:
    """``batches[rows]`` is the block of these rows, valid until the next one is asked for.

    Parameters
    ----------
    Ks
        An array, a memory map or a lazy stack. An ``RBFStack`` is computed on the device.
    columns
        The increasing positions of the columns to keep.
    average
        Whether to give the mean of the kernels alone, as a block with one kernel.
    cache_size
        As for ``LMKLNet``. What is kept, if it fits, is the average kernel, or the distances
        between sparse samples, or a stack that the device cannot compute.
    """

    def __init__(
        self,
        Ks: Stack,
        columns: Array,
        device: torch.device,
        *,
        average: bool,
        cache_size: float | None = None,
    ) -> None:
        def cached(fill: Fill, shape: tuple[int, ...]) -> Fill:
            fits = _fits(4 * math.prod(shape), device, cache_size, average)
            return _cached(fill, shape, device) if fits else fill

        self.device = device
        self._shape = (len(Ks), 1 if average else Ks.shape[2], len(columns))
        self._buffer = torch.empty((0, *self._shape[1:]), dtype=torch.float32, device=device)
        kept = columns if len(columns) < Ks.shape[1] else slice(None)
        if isinstance(Ks, LazyStack) and kept is columns:
            Ks, kept = Ks.take(np.arange(len(Ks)), columns), slice(None)
        if isinstance(Ks, RBFStack):
            distances = squared_distances(Ks, device)
            if sparse.issparse(Ks.samples) and not average:
                distances = cached(distances, Ks.shape[:2])
            self._fill = _from_distances(distances, Ks, device, average)
        else:
            self._fill = _from_host(Ks, kept)
            if average:
                self._fill = _averaged(self._fill, Ks.shape[2])
        if average or not isinstance(Ks, RBFStack):
            self._fill = cached(self._fill, self._shape)

    def __len__(self) -> int:
        return self._shape[0]

    def __getitem__(self, rows: Array) -> Tensor:
        if len(rows) > len(self._buffer):
            self._buffer = self._buffer.new_empty((len(rows), *self._shape[1:]))
        block = self._buffer[: len(rows)]
        self._fill(rows, block)
        return block
