"""The network's large matrix products, by the fastest routine at hand.

On x86, torch multiplies with MKL, which leaves an AMD processor's AVX-512 unused. The oneDNN inside
torch uses it. So does NumPy's BLAS, but its threads and torch's get in each other's way. Without
AVX-512, MKL is the faster. The choice rests on no timing, so that a seed gives one result on one
machine.
"""

import platform
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from reproduce.lmklnet.arithmetic import cuda_products

#: Columns from which a block counts as wide.
WIDE = 256
_PIECE_ENTRIES = 2**21  # of a product that is written to a given tensor

#: A function like ``torch.mm``.
MatMul = Callable[..., Tensor]


@cache
def _onednn_is_faster() -> bool:
    # Its public entries take only tensors in its own layout; this one serves torch's compiler.
    if not (torch.backends.mkl.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")):
        return False
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    description = platform.processor()
    with suppress(OSError):
        description += Path("/proc/cpuinfo").read_text()
    return "AuthenticAMD" in description


def _onednn_mm(left: Tensor, right: Tensor, *, out: Tensor | None = None) -> Tensor:
    if out is not None:  # oneDNN returns new memory, which is cheap only in small pieces
        step = max(1, _PIECE_ENTRIES // len(left))
        for columns, piece in zip(right.split(step, 1), out.split(step, 1), strict=True):
            piece.copy_(_onednn_mm(left, columns))
        return out
    if not left.is_contiguous() and left.numel() > right.numel():  # it would copy such a left
        return _onednn_mm(right.T, left.T).T
    # On a weight with gaps between its rows, oneDNN is hundreds of times slower.
    weight = right.T if right.is_contiguous() else right.T.contiguous()
    return torch.ops.mkldnn._linear_pointwise(left, weight, None, "none", [], "")


def _tf32_mm(left: Tensor, right: Tensor, *, out: Tensor | None = None) -> Tensor:
    """TF32 for this product alone: its 10-bit mantissa is too short for squared distances."""
    with cuda_products(tf32=True):
        return torch.mm(left, right, out=out)


def choose_matmul(block: Tensor, tf32: bool = False) -> MatMul:
    """``torch.mm`` or its equal, for products with the block's columns, outside autograd."""
    if tf32 and block.is_cuda:
        return _tf32_mm
    suits = block.is_cpu and block.dtype == torch.float32 and block.shape[-1] >= WIDE
    return _onednn_mm if suits and _onednn_is_faster() else torch.mm


class FirstLayer(torch.autograd.Function):
    """``rows @ weight.T`` by the function ``mm``.

    The weight's gradient is no view, so autograd adds a shared layer's two gradients in place.
    """

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, mm: MatMul) -> Tensor:
        ctx.save_for_backward(rows, weight)
        ctx.mm = mm
        return mm(rows, weight.T)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = ctx.saved_tensors
        grad_rows = ctx.mm(grad_output, weight) if ctx.needs_input_grad[0] else None
        return grad_rows, ctx.mm(grad_output.T, rows), None
