"""Eq. 9 in ordinary torch: slower than ``Network``, but easy to check against the paper."""

from torch import Tensor, nn


class ReferenceNetwork(nn.Module):
    """Fig. 1, or with ``shared`` Fig. 2, for N training samples."""

    def __init__(self, N: int, n_classes: int, width: int = 256, shared: bool = True) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(N, width, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, N),
        )
        self.g = nn.Sequential(
            self.gate[0] if shared else nn.Linear(N, width, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, n_classes),
        )

    def h(self, K: Tensor) -> Tensor:
        """Eq. 10: the same layers for each kernel, then one softmax over all M × N entries."""
        n_samples, M, N = K.shape
        logits = self.gate(K.reshape(n_samples * M, N))
        return logits.reshape(n_samples, M * N).softmax(dim=1).reshape(n_samples, M, N)

    def forward(self, K: Tensor) -> Tensor:
        """Eq. 9: the class scores of samples whose kernel values K have shape (n_samples, M, N)."""
        _, M, N = K.shape
        weights = self.h(K) * M * N  # the rescaling, which is ours
        return self.g((weights * K).mean(dim=1))
