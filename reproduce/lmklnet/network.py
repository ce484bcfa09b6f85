"""The network of Eq. 9. Its input is a block of shape (n_samples, n_kernels, n_columns)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, linear, relu

from reproduce.lmklnet.agreement import AgreementGate
from reproduce.lmklnet.pooling import GatedSum
from reproduce.lmklnet.products import FirstLayer, choose_matmul

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": relu,
    "elu": elu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
}


@dataclass(frozen=True)
class Architecture:
    """The sizes of the data, and the estimator's parameters that shape the network."""

    n_columns: int
    n_kernels: int
    n_classes: int
    hidden: int
    shared: bool
    gate: str
    head: str
    rescale: bool
    activation: str = "relu"
    extra_layers: int = 0


def _bfloat16_linear(*inputs: Tensor) -> Tensor:
    """By casts, since torch 2.4 has no autocast on MPS."""
    return linear(*(tensor.bfloat16() for tensor in inputs))


class Network(nn.Module):
    """f(z) = g(mean_m h(K(z)) ⊗ K(z)), with the gate h and the classifier g.

    A layer that feeds a batch norm has no bias, since the norm would remove it. Weights start at
    zero, until :meth:`initialise` or ``load_state_dict`` sets them.
    """

    signs: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.activation = ACTIVATIONS[shape.activation]
        self._scratch: Tensor | None = None

        def zeros(*size: int) -> nn.Parameter:
            return nn.Parameter(torch.zeros(size))

        if shape.head == "mlp":
            self.first = zeros(shape.hidden, shape.n_columns)
            self.norm = nn.BatchNorm1d(shape.hidden)
            self.second, self.second_bias = zeros(shape.hidden, shape.hidden), zeros(shape.hidden)
            self.last, self.last_bias = zeros(shape.n_classes, shape.hidden), zeros(shape.n_classes)
            extra = range(shape.extra_layers)
            self.extra = nn.ParameterList(zeros(shape.hidden, shape.hidden) for _ in extra)
            self.extra_bias = nn.ParameterList(zeros(shape.hidden) for _ in extra)
        else:
            self.first = zeros(shape.n_classes, shape.n_columns)
            self.norm = nn.BatchNorm1d(shape.n_classes)
            self.register_buffer("signs", torch.ones_like(self.first))
        if shape.gate == "attention":
            shared = shape.shared and shape.head == "mlp"
            self.gate_first = None if shared else zeros(shape.hidden, shape.n_columns)
            self.gate_norm = nn.BatchNorm1d(shape.hidden)
            self.gate_last = zeros(shape.n_columns, shape.hidden)
            self.gate_bias = zeros(shape.n_columns)
        elif shape.gate == "hidden":
            self.gate_first = None
            self.gate_norm = nn.BatchNorm1d(shape.hidden)
            self.gate_last, self.gate_bias = zeros(shape.hidden, shape.hidden), zeros(shape.hidden)
        elif shape.gate == "constant":
            self.gate_logits = zeros(shape.n_kernels)
        elif shape.gate == "agreement":
            self.agreement = AgreementGate(shape.n_kernels, shape.n_columns)
        self.float()

    @torch.no_grad()
    def initialise(self, column_labels: Tensor, seed: int) -> None:
        """Draw Gaussian weights of variance 1 / fan-in; the classifier's three layers first."""
        generator = torch.Generator().manual_seed(seed)
        for weight in self.parameters():
            if weight.ndim == 2:
                weight.normal_(std=weight.shape[1] ** -0.5, generator=generator)
        if self.architecture.head == "nonnegative":
            self.signs.copy_(2 * (column_labels == torch.arange(len(self.signs))[:, None]) - 1)
            self.first.abs_()

    @torch.no_grad()
    def constrain(self, shrinkage: float) -> None:
        """Project on the constraints; take ``shrinkage`` off each first-layer column's RMS."""
        if self.architecture.head == "nonnegative":
            self.first.clamp_(min=0)
            self.norm.weight.clamp_(min=0)
        if shrinkage:
            sizes = self.first.square().mean(dim=0).sqrt().clamp(min=1e-30)
            self.first.mul_(relu(1 - shrinkage / sizes))

    def _gate_features(self, block: Tensor, mixed_precision: bool, tf32: bool) -> Tensor:
        """The gate's first layer and its batch norm, with a row for each sample and kernel."""
        first = self.first if self.gate_first is None else self.gate_first
        rows = block.flatten(0, 1)
        if mixed_precision:
            return self.gate_norm(_bfloat16_linear(rows, first).to(first.dtype))
        return self.gate_norm(FirstLayer.apply(rows, first, choose_matmul(block, tf32)))

    def _gate_softmax(self, features: Tensor, mixed_precision: bool) -> Tensor:
        """The gate's last layer, and a softmax over all of each sample's outputs."""
        layer = _bfloat16_linear if mixed_precision else linear
        logits = layer(self.activation(features), self.gate_last, self.gate_bias)
        shape = (-1, self.architecture.n_kernels, logits.shape[1])
        return logits.view(shape).flatten(1).softmax(dim=1, dtype=features.dtype).view(shape)

    def attention(self, block: Tensor, mixed_precision: bool = False) -> Tensor:
        """Eq. 10's h, of the block's shape. Each sample's entries sum to 1.

        The ``"hidden"`` gate has an entry for each hidden unit instead of each column.
        """
        if self.architecture.gate == "none":
            return torch.full_like(block, 1 / block[0].numel())
        if self.architecture.gate == "constant":
            return (self.gate_logits.softmax(dim=0)[:, None] / block.shape[2]).expand_as(block)
        if self.architecture.gate == "agreement":
            return (self.agreement(block)[0][:, :, None] / block.shape[2]).expand_as(block)
        features = self._gate_features(block, mixed_precision, tf32=False)
        return self._gate_softmax(features, mixed_precision)

    def _mixture(self, block: Tensor, mixed_precision: bool, tf32: bool) -> Tensor:
        """Σ_m h ⊗ K times n_columns: under a uniform gate, the average kernel.

        The ``"hidden"`` gate mixes the first layer's outputs in the same way.
        """
        if self.architecture.gate == "none":
            return block[:, 0] if block.shape[1] == 1 else block.mean(dim=1)
        if self.architecture.gate == "constant":
            return self.gate_logits.softmax(dim=0)[None].matmul(block)[:, 0]
        if self.architecture.gate == "agreement":
            return self.agreement(block)[1]
        features = self._gate_features(block, mixed_precision, tf32)
        if self.architecture.gate == "hidden":
            attention = self._gate_softmax(features, mixed_precision)
            return (attention * features.view_as(attention)).sum(dim=1) * features.shape[1]
        if mixed_precision:
            return (self._gate_softmax(features, True) * block).sum(dim=1) * block.shape[2]
        if self._scratch is None or len(self._scratch) < len(block):
            self._scratch = torch.empty_like(block)
        hidden, scratch = self.activation(features), self._scratch[: len(block)]
        mm, scale = choose_matmul(block, tf32), block.shape[2]
        return GatedSum.apply(hidden, self.gate_last, self.gate_bias, block, scratch, mm, scale)

    def forward(self, block: Tensor, mixed_precision: bool = False, tf32: bool = False) -> Tensor:
        """The classes' logits. The options do the gate's products in bfloat16, or in TF32."""
        shape = self.architecture
        mixture = self._mixture(block, mixed_precision, tf32)
        if not shape.rescale:
            mixture = mixture / (mixture.shape[1] * shape.n_kernels)
        if shape.head == "nonnegative":
            return self.norm(linear(mixture, self.first * self.signs))
        if shape.gate != "hidden":
            mixture = FirstLayer.apply(mixture, self.first, choose_matmul(block))
        hidden = self.activation(self.norm(mixture))
        hidden = self.activation(linear(hidden, self.second, self.second_bias))
        for weight, bias in zip(self.extra, self.extra_bias, strict=True):
            hidden = self.activation(linear(hidden, weight, bias))
        return linear(hidden, self.last, self.last_bias)
