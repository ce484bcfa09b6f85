"""Training the network with Adam, and running it over a stack."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from reproduce.core.devices import to_device
from reproduce.core.stack import Array
from reproduce.lmklnet.batches import Batches
from reproduce.lmklnet.losses import LOSSES
from reproduce.lmklnet.network import Network

#: Training samples from which batch norm takes the statistics that predictions use.
CALIBRATION_SIZE = 2048
#: The label of an evaluation sample whose class was not in the training set.
UNSEEN = -1


@dataclass(frozen=True)
class Schedule:
    """The estimator's parameters that steer training."""

    epochs: int
    batch_size: int
    lr: float
    lr_decay: bool
    group_sparsity: float
    mixed_precision: bool
    loss: str = "cross_entropy"
    weight_decay: float = 0.0
    tf32: bool = False
    class_weight: list[float] | None = None  # one for each class


def even_batches(rows: Array, batch_size: int) -> list[Array]:
    """Batches of near-equal size. None has one row alone, on which batch norm is undefined."""
    return np.array_split(rows, max(1, min(math.ceil(len(rows) / batch_size), len(rows) // 2)))


@torch.no_grad()
def map_batches(function: Callable[[Tensor], Tensor], batches: Batches, batch_size: int) -> Tensor:
    """``function`` of every row's block, in order."""
    parts = even_batches(np.arange(len(batches)), batch_size)
    return torch.cat([function(batches[rows]) for rows in parts])


class Trainer:
    """A network in training: its optimiser, its data, and the history of the epochs done.

    Each epoch's order depends on the seed and its number alone, so a resumed run is the same run.
    """

    def __init__(
        self, network: Network, batches: Batches, labels: Array, schedule: Schedule, seed: int
    ) -> None:
        self.network, self.batches, self.schedule = network.to(batches.device), batches, schedule
        self.labels, self.seed = torch.tensor(labels, device=batches.device).long(), seed
        fused = batches.device.type in ("cpu", "cuda")
        self.optimizer = torch.optim.Adam(
            network.parameters(), schedule.lr, weight_decay=schedule.weight_decay, fused=fused
        )
        self.criterion = LOSSES[schedule.loss]
        weights = schedule.class_weight or [1.0] * network.architecture.n_classes
        self.class_weight = torch.tensor(weights, dtype=torch.float32, device=batches.device)
        self.history: list[dict[str, float]] = []

    def _shuffled(self, epoch: int) -> Array:
        return np.random.default_rng([self.seed, epoch]).permutation(len(self.batches))

    def _logits(self, rows: Array) -> Tensor:
        return self.network(self.batches[rows], self.schedule.mixed_precision, self.schedule.tf32)

    @torch.enable_grad()
    def train_epoch(self) -> Tensor:
        """Take the next epoch's steps; return its mean loss and accuracy, still on the device."""
        schedule, epoch = self.schedule, len(self.history)
        parts = even_batches(self._shuffled(epoch + 1), schedule.batch_size)
        totals = torch.zeros(2, device=self.batches.device)
        self.network.train()
        for step, rows in enumerate(parts):
            lr, progress = schedule.lr, (epoch + step / len(parts)) / schedule.epochs
            if schedule.lr_decay:
                lr *= (1 + math.cos(math.pi * progress)) / 2
            self.optimizer.param_groups[0]["lr"] = lr
            labels = self.labels[to_device(rows, self.batches.device)]
            logits = self._logits(rows)
            loss = (self.criterion(logits, labels) * self.class_weight[labels]).mean()
            loss.backward()
            self.optimizer.step()
            self.optimizer.zero_grad()
            self.network.constrain(lr * schedule.group_sparsity)
            totals[0] += loss.detach() * len(rows)
            totals[1] += (logits.argmax(dim=1) == labels).sum()
        return totals / len(self.batches)

    @torch.no_grad()
    def calibrate(self) -> None:
        """Measure batch norm's statistics under the present weights, ready to predict.

        A kernel's columns share a large mean, so a small step can move the first layer's output by
        many of its standard deviations, and running averages would be out of date.
        """
        self.network.train()
        norms = [module for module in self.network.modules() if isinstance(module, nn.BatchNorm1d)]
        for norm in norms:
            norm.reset_running_stats()
        parts = even_batches(self._shuffled(0)[:CALIBRATION_SIZE], self.schedule.batch_size)
        for count, rows in enumerate(parts, start=1):
            for norm in norms:
                norm.momentum = 1 / count  # a plain mean; None would wait for the device each time
            self._logits(rows)
        self.network.eval()

    def run_epoch(self, evaluation: tuple[Batches, Array] | None) -> None:
        """Train for one epoch, and add it to the history."""
        start = time.perf_counter()
        loss, accuracy = self.train_epoch().tolist()
        entry = {"loss": loss, "accuracy": accuracy, "seconds": time.perf_counter() - start}
        if not math.isfinite(loss):
            raise self.divergence("The training loss", len(self.history) + 1)
        if evaluation is not None:
            entry |= self._evaluate(*evaluation)
        self.history.append(entry)

    def divergence(self, what: str, epoch: int) -> FloatingPointError:
        """The error to raise when a value is no longer finite."""
        return FloatingPointError(
            f"{what} became NaN or infinite in epoch {epoch}, so training stopped. Lower lr (now "
            f"{self.schedule.lr:g}), or scale the kernels so that their entries are near 1."
        )

    def _evaluate(self, batches: Batches, labels: Array) -> dict[str, float]:
        self.calibrate()
        logits = map_batches(self.network, batches, self.schedule.batch_size).cpu()
        truth = torch.tensor(labels).long()
        seen = truth != UNSEEN
        return {
            "eval_loss": self.criterion(logits[seen], truth[seen]).mean().item(),
            "eval_accuracy": (logits.argmax(dim=1) == truth).double().mean().item(),
        }
