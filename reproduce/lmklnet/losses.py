"""The training losses: from logits (n_samples, n_classes) and labels, each sample's loss."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy


def _one_hot(logits: Tensor, labels: Tensor) -> Tensor:
    return (labels[:, None] == torch.arange(logits.shape[1], device=logits.device)).type_as(logits)


def hinge(logits: Tensor, labels: Tensor) -> Tensor:
    """Crammer and Singer's: by how much the true class fails to lead every other by 1."""
    targets = _one_hot(logits, labels)
    return (logits + 1 - targets).amax(dim=1) - (logits * targets).sum(dim=1)


def squared(logits: Tensor, labels: Tensor) -> Tensor:
    """The squared distance from the one-hot label."""
    return (logits - _one_hot(logits, labels)).square().sum(dim=1)


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross_entropy": partial(cross_entropy, reduction="none"),
    "hinge": hinge,
    "squared": squared,
}
