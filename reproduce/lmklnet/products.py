"""The network's large matrix products, by the fastest routine at hand.

On x86, torch multiplies with MKL. On an AMD processor NumPy's BLAS is faster for wide blocks. Its
own threads would spin while torch's work, so each of torch's number of threads gets a part of the
product instead. The choice rests on no timing, so that a seed gives one result on one machine.
"""

import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.autograd.function import once_differentiable

#: Columns from which a block counts as wide.
WIDE = 2500

#: A function like ``torch.mm``.
MatMul = Callable[..., Tensor]

_pools = cache(ThreadpoolController)


@cache
def _has_mkl_on_amd() -> bool:
    description = platform.processor()
    with suppress(OSError):
        description += Path("/proc/cpuinfo").read_text()
    return torch.backends.mkl.is_available() and "AuthenticAMD" in description


def _numpy_mm(left: Tensor, right: Tensor, *, out: Tensor | None = None) -> Tensor:
    out = left.new_empty(len(left), right.shape[1]) if out is None else out
    left, right, n_parts = left.detach(), right.detach(), torch.get_num_threads()
    if out.shape[0] >= out.shape[1]:
        parts = [left.tensor_split(n_parts), [right] * n_parts, out.tensor_split(n_parts)]
    else:
        parts = [[left] * n_parts, right.tensor_split(n_parts, 1), out.tensor_split(n_parts, 1)]

    def multiply(*operands: Tensor) -> None:
        with np.errstate(all="ignore"):  # an overflow is reported once it reaches the loss
            np.matmul(*(operand.numpy() for operand in operands))

    with _pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(n_parts) as threads:
        list((threads.map if n_parts > 1 else map)(multiply, *parts))
    return out


def _tf32_mm(left: Tensor, right: Tensor, *, out: Tensor | None = None) -> Tensor:
    """TF32 for this product alone: its 10-bit mantissa is too short for squared distances."""
    was_allowed = torch.backends.cuda.matmul.allow_tf32
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        return torch.mm(left, right, out=out)
    finally:
        torch.backends.cuda.matmul.allow_tf32 = was_allowed


def choose_matmul(block: Tensor, tf32: bool = False) -> MatMul:
    """``torch.mm`` or its equal, for products with the block's columns, outside autograd."""
    if tf32 and block.is_cuda:
        return _tf32_mm
    suits = block.is_cpu and block.shape[-1] >= WIDE and _has_mkl_on_amd()
    return _numpy_mm if suits else torch.mm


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
