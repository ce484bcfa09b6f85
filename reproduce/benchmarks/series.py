"""The protocol for multivariate time series: one alignment kernel a channel (§4.5 of LMMK)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.model_selection import GroupKFold

from reproduce.benchmarks.task import Protocol, Stacks, Task, at_most, random_split
from reproduce.core.errors import InputError
from reproduce.core.folds import Split
from reproduce.core.stack import Array
from reproduce.datasets import Dataset, load, uea_sets
from reproduce.kernels import AlignmentKernels

#: Steps to which every series is resampled or averaged. Other sets keep their lengths.
_LENGTHS = {
    "utkinect": 30,
    "auslan": 30,
    "pems-sf": 24,
    "ArticularyWordRecognition": 48,
    "digits": 8,
}
_OFFICIALLY_SPLIT = {entry.name for entry in uea_sets.ENTRIES}


def centre_on_hip(skeleton: Array) -> Array:
    """Joints relative to the hip, which is the first, and the hip relative to where it began."""
    joints = skeleton.reshape(-1, 3, skeleton.shape[1])
    centred = joints - joints[0]
    centred[0] = joints[0] - joints[0, :, :1]
    return centred.reshape(skeleton.shape)


def subject_split(subjects: Array, seed: int) -> Split:
    """The samples of a random half of the subjects, and those of the others."""
    names = np.random.default_rng(seed).permutation(np.unique(subjects))
    first = np.isin(subjects, names[: (len(names) + 1) // 2])
    return np.flatnonzero(first), np.flatnonzero(~first)


@dataclass(frozen=True)
class Series(Protocol):
    """A stratified random half trains. The UEA sets keep their official split.

    Attributes
    ----------
    length
        Steps to which every series is resampled; None to keep their own.
    n_train
        Training series, in place of a half or of the whole official part.
    by_subject
        Whether a random half of the subjects trains, and the others test.
    """

    kernels = "alignment"

    length: int | None = None
    n_train: int | None = None
    by_subject: bool = False

    @classmethod
    def standard(cls, dataset: str, scale: str) -> Self:
        return cls(dataset, _LENGTHS.get(dataset))

    @property
    def one_split(self) -> bool:
        return self.dataset in _OFFICIALLY_SPLIT and not (self.n_train or self.by_subject)

    def samples(self) -> Dataset:
        data = load(self.dataset)
        if self.dataset == "utkinect":
            return replace(data, X=[centre_on_hip(skeleton) for skeleton in data.X])
        if self.dataset == "pems-sf" and self.length and not data.X[0].shape[1] % self.length:
            # Means of the ten-minute readings: by the hour, at the standard length.
            days = [day.reshape(len(day), self.length, -1).mean(axis=2) for day in data.X]
            return replace(data, X=days)
        if self.dataset == "digits":  # rows of pixels as channels, and runs of ten as subjects
            few = np.flatnonzero(data.y < 3)[:60]
            rows = tuple(f"row {row + 1}" for row in range(8))
            return Dataset(
                list(data.X[few].reshape(-1, 8, 8)), data.y[few], rows, np.arange(60) // 10
            )
        return data

    def split(self, seed: int) -> Split:
        data = self.samples()
        if self.by_subject:
            if data.groups is None:
                raise InputError(f"{self.dataset} does not say which subject a series is of.")
            train, test = subject_split(data.groups, seed)
        elif self.dataset in _OFFICIALLY_SPLIT:
            train, test = np.split(np.arange(len(data.y)), [data.n_train or 0])
        else:
            return random_split(data.y, self.n_train, seed)
        return at_most(self.n_train, train, data.y, seed), test

    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> Stacks:
        builder = AlignmentKernels(length=self.length)
        Ks_train = builder.fit_transform([data.X[row] for row in train])
        Ks_test = builder.transform([data.X[row] for row in test])
        return Ks_train, Ks_test, data.names or list(builder.get_feature_names_out())

    def task(self, seed: int = 0, scale: str = "book") -> Task:
        task = super().task(seed, scale)
        if not self.by_subject:
            return task
        subjects = np.asarray(self.samples().groups)[task.train]
        folds = GroupKFold(len(set(subjects))).split(subjects, groups=subjects)
        return replace(task, folds=list(folds))
