"""The gate's last layer, its softmax and the weighted sum over kernels, as one step.

Autograd would allocate seven tensors of a block's size here, and pass over each in main memory.
This step uses one scratch tensor, which holds in turn the logits, the attention, and the logits'
gradient, and it does the entry-wise work on a few rows at a time.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from reproduce.lmklnet.batches import cache_sized
from reproduce.lmklnet.products import MatMul


class GatedSum(torch.autograd.Function):
    """x[b, i] = s Σ_m h[b, m, i] block[b, m, i], for h[b] = softmax(hidden[b] @ weight.T + bias).

    s is ``scale``. ``hidden`` has one row for each sample and kernel. ``scratch`` has the shape of
    ``block``; neither may change between the forward and the backward pass.
    """

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        block: Tensor,
        scratch: Tensor,
        mm: MatMul,
        scale: float,
    ) -> Tensor:
        ctx.mm, ctx.scale = mm, scale
        mm(hidden, weight.T, out=scratch.flatten(0, 1))
        pooled = block.new_empty(len(block), block.shape[2])
        for part in cache_sized(block):
            logits = scratch[part].add_(bias).flatten(1)
            torch.softmax(logits, dim=1, out=logits)
            torch.sum(scratch[part] * block[part], dim=1, out=pooled[part]).mul_(scale)
        ctx.save_for_backward(hidden, weight, block, scratch, pooled)
        return pooled

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        # d logits[b, m, i] = h[b, m, i] (s g[b, i] block[b, m, i] - g[b] · x[b]), g = grad_output
        hidden, weight, block, scratch, pooled = ctx.saved_tensors
        grad_bias = weight.new_zeros(len(weight))
        for part in cache_sized(block):
            grad = grad_output[part, None]
            offsets = -torch.linalg.vecdot(grad, pooled[part, None])[..., None]
            factors = (block[part] * (grad * ctx.scale)).add_(offsets)
            grad_bias += scratch[part].mul_(factors).sum(dim=(0, 1))
        grad_logits = scratch.flatten(0, 1)
        grad_hidden, grad_weight = ctx.mm(grad_logits, weight), ctx.mm(grad_logits.T, hidden)
        return grad_hidden, grad_weight, grad_bias, None, None, None, None
