"""The agreement gate, which is ours: it weighs a kernel by how well the other kernels bear it out.

The paper's gate scores each kernel's values alone, so it cannot see a view that is plausible but
belongs to another sample. This one compares the kernels' rows with each other.
"""

import torch
from torch import Tensor, nn

from reproduce.lmklnet.batches import cache_sized

_N_STATISTICS = 4
_CLIP = 4.0  # standard deviations, so that no outlying statistic takes all the weight
# Adam moves a parameter by about the learning rate in a step. Without this factor the classifier
# fits the training samples, and the gradient vanishes, before the gate has moved.
_LOGIT_SCALE = 10.0


def row_statistics(block: Tensor, means: Tensor) -> Tensor:
    """Four numbers for each sample and kernel, from its row less the columns' ``means``.

    They are the row's mean and largest correlation with the sample's other rows (0 if all are
    negative), its log standard deviation, and its mean. Each row is first capped at its second
    largest value, or a training sample's match with itself would set it apart from new samples.
    """
    _, n_kernels, n_columns = block.shape
    cap = block.topk(min(2, n_columns), dim=2).values[:, :, -1:]
    rows = torch.minimum(block, cap).sub_(means)
    row_mean = rows.mean(dim=2)
    rows -= row_mean[:, :, None]
    covariance = rows @ rows.mT / n_columns
    std = (covariance.diagonal(dim1=1, dim2=2) + 1e-10).sqrt()
    correlation = covariance / (std[:, :, None] * std[:, None])
    correlation.diagonal(dim1=1, dim2=2).zero_()
    mean_correlation = correlation.sum(dim=2) / max(n_kernels - 1, 1)
    return torch.stack([mean_correlation, correlation.amax(dim=2), std.log(), row_mean], dim=2)


class _ColumnMeans(nn.BatchNorm1d):
    """The mean over samples that a batch norm would subtract, so that it is calibrated as one."""

    def forward(self, block: Tensor) -> Tensor:
        assert self.running_mean is not None and self.momentum is not None
        if not self.training:
            return self.running_mean.view(block.shape[1:])
        means = block.mean(dim=0)
        self.running_mean.lerp_(means.flatten(), self.momentum)
        return means


class AgreementGate(nn.Module):
    """A softmax over the kernels, linear in their standardised :func:`row_statistics`.

    The kernels share the four slopes, and each has a bias. All start at zero: the average kernel.
    """

    def __init__(self, n_kernels: int, n_columns: int) -> None:
        super().__init__()
        self.means = _ColumnMeans(n_kernels * n_columns, affine=False)
        self.norm = nn.BatchNorm1d(n_kernels * _N_STATISTICS, affine=False)
        self.slopes = nn.Parameter(torch.zeros(_N_STATISTICS))
        self.bias = nn.Parameter(torch.zeros(n_kernels))

    def forward(self, block: Tensor) -> tuple[Tensor, Tensor]:
        """The weights, (n_samples, n_kernels), and the centred mixture, (n_samples, n_columns).

        Without centring, a shift of weight between kernels of different means would itself move
        the mixture.
        """
        means = self.means(block)
        statistics = torch.cat([row_statistics(block[part], means) for part in cache_sized(block)])
        standard = self.norm(statistics.flatten(1)).view_as(statistics).clamp(-_CLIP, _CLIP)
        weights = (_LOGIT_SCALE * (standard @ self.slopes + self.bias)).softmax(dim=1)
        mixture = (weights[:, None] @ block)[:, 0] - weights @ means
        return weights, mixture - mixture.mean(dim=1, keepdim=True)
