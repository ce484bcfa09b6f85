"""Squared distances from a batch of an ``RBFStack``'s samples to its centres, on the device."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.extmath import row_norms
from torch import Tensor
from torch.nn.functional import embedding_bag

from reproduce.core.devices import to_device
from reproduce.core.stack import Array
from reproduce.kernels.rbf import RBFStack

#: Writes the entries of the given rows to the given tensor.
Fill = Callable[[Array, Tensor], object]

_DENSE_ENTRIES = 2**26  # of sparse samples written out in full, at a time


def squared_distances(Ks: RBFStack, device: torch.device) -> Fill:
    """Sparse samples use SciPy on the CPU, and on MPS, where torch 2.4 has no sparse product."""
    if not sparse.issparse(Ks.samples):
        return _dense(Ks, device)
    if device.type not in ("cpu", "mps"):
        return _sparse(Ks, device)
    return lambda rows, out: out.copy_(
        torch.from_numpy(Ks.squared_distances(rows).astype(np.float32))
    )


def _dense(Ks: RBFStack, device: torch.device) -> Fill:
    samples, centres = (
        torch.tensor(X, dtype=torch.float32, device=device) for X in (Ks.samples, Ks.centres)
    )
    norms = centres.square().sum(dim=1)

    def fill(rows: Array, out: Tensor) -> None:
        batch = samples[to_device(rows, device)]
        torch.addmm(norms, batch, centres.T, alpha=-2, out=out)
        out.add_(batch.square().sum(dim=1, keepdim=True)).clamp_(min=0)

    return fill


def _sparse(Ks: RBFStack, device: torch.device) -> Fill:
    """The sparse centres times a few samples written out in full.

    ``embedding_bag`` is that product, with a centre as a bag of features. Unlike cuSPARSE's, it
    adds in a fixed order, so that a seed gives one result.
    """

    def floats(values: Array) -> Tensor:
        return to_device(values.astype(np.float32), device)

    def integers(values: Array) -> Tensor:
        return to_device(values.astype(np.int64), device)

    used = np.union1d(Ks.centres.indices, [0])  # other features add nothing to a product
    samples, centres = Ks.samples[:, used], Ks.centres[:, used]
    features, offsets = integers(centres.indices), integers(centres.indptr[:-1])
    values = floats(-2 * centres.data)
    sample_norms, norms = (floats(row_norms(X, squared=True)) for X in (Ks.samples, Ks.centres))
    step = max(1, _DENSE_ENTRIES // len(used))

    def fill(rows: Array, out: Tensor) -> None:
        for start in range(0, len(rows), step):
            batch = samples[rows[start : start + step]].tocoo()
            dense = out.new_zeros(len(used), batch.shape[0])
            dense[integers(batch.col), integers(batch.row)] = floats(batch.data)
            sums = embedding_bag(features, dense, offsets, mode="sum", per_sample_weights=values)
            out[start : start + step] = sums.T
        out.add_(norms).add_(sample_norms[integers(rows), None]).clamp_(min=0)

    return fill
