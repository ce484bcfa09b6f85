"""The protocols for tables of features: a kernel for each width, or one for each column."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.model_selection import GroupKFold

from reproduce.benchmarks.task import Protocol, Stacks, Task, at_most, random_split
from reproduce.core.errors import InputError
from reproduce.core.folds import Split
from reproduce.core.stack import Array
from reproduce.datasets import Dataset
from reproduce.datasets.synthetic import XOR
from reproduce.kernels import FeatureKernels, RBFBank

#: The most training and test samples of LMKL-Net's tables at each scale.
RBF_SIZES = {"smoke": (60, 60), "book": (4_000, 5_000), "paper": (20_000, 10_000)}
_GROUP_FOLDS = 3


def _row_keys(X: Any) -> list[bytes]:
    X = sparse.csr_matrix(X)
    rows = map(slice, X.indptr[:-1], X.indptr[1:])
    return [X.indices[row].astype(np.int64).tobytes() + X.data[row].tobytes() for row in rows]


@dataclass(frozen=True)
class Widths(Protocol):
    """LMKL-Net's ten RBF kernels on all features together, as lazy stacks (§4).

    The split is the official one, else a stratified 70/30. A task's ``facts["test_repeats"]`` is
    the percentage of test rows whose features equal a training row's. Where the samples have
    groups, tuning holds out whole ones.

    Attributes
    ----------
    n_train, n_test
        The most samples of each part, drawn within the classes; None for all.
    """

    kernels = "rbf"

    n_train: int | None = None
    n_test: int | None = None

    @classmethod
    def standard(cls, dataset: str, scale: str) -> Self:
        return cls(dataset, *RBF_SIZES[scale])

    def split(self, seed: int) -> Split:
        data = self.samples()
        if data.n_train is None:
            train, test = random_split(data.y, round(0.7 * len(data.y)), seed)
        else:
            train, test = np.split(np.arange(len(data.y)), [data.n_train])
        return at_most(self.n_train, train, data.y, seed), at_most(self.n_test, test, data.y, seed)

    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> Stacks:
        bank = RBFBank(scale=False).fit(data.X[train])
        names = list(bank.get_feature_names_out())
        return bank.transform(data.X[train]), bank.transform(data.X[test]), names

    def task(self, seed: int = 0, scale: str = "book") -> Task:
        task, data = super().task(seed, scale), self.samples()
        if data.groups is not None:
            folds = GroupKFold(_GROUP_FOLDS).split(task.train, groups=data.groups[task.train])
            task = replace(task, folds=list(folds))
        seen = set(_row_keys(data.X[task.train]))
        repeats = np.mean([key in seen for key in _row_keys(data.X[task.test])])
        return replace(task, facts={"test_repeats": round(100 * float(repeats), 2)})


@dataclass(frozen=True)
class Columns(Protocol):
    """One Gaussian kernel for each column, on the official split or else a stratified random one.

    Attributes
    ----------
    n_train
        Training samples; None for the official part, or half.
    n_test
        The most test samples; None for all the rest.
    n_columns
        How many of the first columns to keep; None for all.
    """

    kernels = "columns"

    n_train: int | None = None
    n_test: int | None = None
    n_columns: int | None = None

    @classmethod
    def standard(cls, dataset: str, scale: str) -> Self:
        if scale == "smoke":
            return cls(dataset, 45, 45)
        return cls(dataset, 300, 600) if dataset in ("digits", XOR) else cls(dataset)

    def samples(self) -> Dataset:
        data, kept = super().samples(), slice(self.n_columns)
        if self.n_columns is None:
            return data
        return replace(data, X=data.X[:, kept], names=data.names and data.names[kept])

    def split(self, seed: int) -> Split:
        data = self.samples()
        if data.n_train is None:
            train, rest = random_split(data.y, self.n_train, seed)
        else:
            train, rest = np.split(np.arange(len(data.y)), [data.n_train])
            train = at_most(self.n_train, train, data.y, seed)
        return train, at_most(self.n_test, rest, data.y, seed)

    @property
    def one_split(self) -> bool:
        return self.samples().n_train is not None and not (self.n_train or self.n_test)

    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> Stacks:
        from reproduce.core.memory import memory_limit, size_text

        size = 8 * len(train) * (len(train) + len(test)) * data.X.shape[1]
        if size > (limit := memory_limit(None)):
            raise InputError(
                f"One kernel for each column of {self.dataset} would take {size_text(size)}, and "
                f"the memory limit is {size_text(limit)}. Lower n_train and n_test."
            )
        X_train, X_test = (
            X.toarray() if sparse.issparse(X) else X for X in (data.X[train], data.X[test])
        )
        builder = FeatureKernels(scale=False)
        Ks_train, Ks_test = builder.fit_transform(X_train), builder.transform(X_test)
        return Ks_train, Ks_test, data.names or list(builder.get_feature_names_out())
