"""The protocol for several views of each sample, of which some may be made corrupt."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from reproduce.benchmarks.task import Protocol, Stacks, random_split
from reproduce.core.folds import Split
from reproduce.core.stack import Array
from reproduce.core.validation import check_choice
from reproduce.datasets import Dataset, load, mfeat
from reproduce.kernels import ViewKernels
from reproduce.runs.records import Record

#: Each corruption's kind, and how many views of every sample it strikes.
CORRUPTIONS = {
    "clean": ("noise", 0),
    "one noisy": ("noise", 1),
    "one swapped": ("swap", 1),
    "three noisy": ("noise", 3),
}
#: Each set's views. Those of ``digits``, for the smoke scale, are bands of the image.
VIEWS: dict[str, Mapping[str, slice]] = {
    "mfeat": mfeat.VIEWS,
    "digits": {f"band {band + 1}": slice(16 * band, 16 * band + 16) for band in range(4)},
}


def corrupt(
    X: Array, views: Mapping[str, slice], corruption: str, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Standardised samples with views replaced at random, and the (sample, view) mask of those.

    A noisy view is standard normal. A swapped view is the true one of another of these samples.
    """
    kind, count = CORRUPTIONS[corruption]
    struck = rng.random((len(X), len(views))).argsort(axis=1) < count
    corrupted = X.copy()
    for mask, columns in zip(struck.T, views.values(), strict=True):
        rows = np.flatnonzero(mask)
        if kind == "noise":
            corrupted[rows, columns] = rng.standard_normal(X[rows, columns].shape)
        else:
            corrupted[rows, columns] = X[
                (rows + rng.integers(1, len(X), len(rows))) % len(X), columns
            ]
    return corrupted, struck


def detection(weights: Array, struck: Array) -> Record:
    """How a gate's (sample, view) weights tell corrupt views from sound ones.

    Each view is compared with itself, so a constant dislike of one view earns nothing.
    """
    pairs = list(zip(weights.T, struck.T, strict=True))
    corrupt_share = np.mean([weight[mask].mean() for weight, mask in pairs])
    sound_share = np.mean([weight[~mask].mean() for weight, mask in pairs])
    return {
        "gate_auc": round(np.mean([roc_auc_score(mask, -weight) for weight, mask in pairs]), 4),
        "gate_ratio": round(corrupt_share / sound_share, 4),
        "gate_by_view": np.array([weights[mask].mean(axis=0) for mask in struck.T]).round(4),
    }


def without_struck(Ks: Array, training: Array, rows: Array, columns: Array) -> Array:
    """``Ks`` with each corrupt view moved to the centre of the sound ones, in its kernel's space.

    ``rows`` and ``columns`` mask the corrupt views of Ks's samples and of the training samples,
    whose own stack is ``training``.
    """
    shares = ~columns / (~columns).sum(axis=0)
    row_means, column_means = (np.einsum("ijm,jm->im", K, shares) for K in (Ks, training))
    centred = Ks - row_means[:, None] - column_means + (column_means * shares).sum(axis=0)
    return centred * ~rows[:, None] * ~columns


@dataclass(frozen=True)
class Views(Protocol):
    """One Gaussian kernel for each view's standardised columns, on a stratified random split.

    Attributes
    ----------
    n_train
        Training samples; None for half.
    corruption
        ``"clean"``, ``"one noisy"``, ``"one swapped"`` or ``"three noisy"``: what happens to
        some views of every sample, chosen at random.
    """

    kernels = "views"

    n_train: int | None = None
    corruption: str = "clean"

    @classmethod
    def standard(cls, dataset: str, scale: str) -> Self:
        return cls(dataset, 500 if dataset == "mfeat" else None)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("corruption", self.corruption, CORRUPTIONS)

    @property
    def views(self) -> Mapping[str, slice]:
        """The columns of each view."""
        return VIEWS[self.dataset]

    def samples(self) -> Dataset:
        data = load(self.dataset)
        if self.dataset != "digits":
            return data
        few = np.flatnonzero(data.y < 3)[:80]
        return Dataset(data.X[few], data.y[few], data.names)

    def split(self, seed: int) -> Split:
        return random_split(self.samples().y, self.n_train, seed)

    def corrupted(self, seed: int) -> list[tuple[Array, Array]]:
        """What :func:`corrupt` makes of the standardised training part, and of the test part."""
        X, parts = self.samples().X, self.split(seed)
        scaler, rng = StandardScaler().fit(X[parts[0]]), np.random.default_rng(seed)
        return [
            corrupt(scaler.transform(X[part]), self.views, self.corruption, rng) for part in parts
        ]

    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> Stacks:
        (X_train, _), (X_test, _) = self.corrupted(seed)
        builder = ViewKernels(self.views, scale=False)
        return builder.fit_transform(X_train), builder.transform(X_test), list(self.views)
