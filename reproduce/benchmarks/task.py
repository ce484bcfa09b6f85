"""A task is one split of one data set, as kernel stacks. A protocol says how it is made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, ClassVar, NoReturn, Self, TypeVar, cast

import numpy as np
from scipy.io import savemat

from reproduce.core.errors import InputError
from reproduce.core.files import replacing
from reproduce.core.folds import Split, stratified_split
from reproduce.core.stack import Array, Stack, combine
from reproduce.core.validation import as_stack, check_choice, check_number
from reproduce.datasets import Dataset, load, locate
from reproduce.kernels.rbf import RBFStack

#: The training stack, the test stack, and a name for each kernel.
Stacks = tuple[Stack, Stack, Sequence[str]]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MAT_LIMIT = 2**31  # bytes in one variable


@dataclass(frozen=True)
class Protocol(ABC):
    """How the samples of one data set are prepared, split, and turned into kernels.

    A subclass's fields are what ``load_task`` lets a caller change.
    """

    #: The name by which ``load_task(kernels=...)`` chooses this protocol.
    kernels: ClassVar[str]

    dataset: str

    @classmethod
    def standard(cls, dataset: str, scale: str) -> Self:
        """The protocol as the book's tables have it."""
        return cls(dataset)

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type is bool:
                check_choice(each.name, value, (True, False))
            elif each.type is int or (each.type == int | None and value is not None):
                check_number(each.name, value, 1, integer=True)
                object.__setattr__(self, each.name, int(value))

    @property
    def one_split(self) -> bool:
        """Whether every seed gives the same split."""
        return False

    def samples(self) -> Dataset:
        """All samples, as ``X`` and ``y``, after the steps that need no other sample."""
        return load(self.dataset)

    @abstractmethod
    def split(self, seed: int) -> Split:
        """The positions of one repetition's training and test samples in :meth:`samples`."""

    @abstractmethod
    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> Stacks:
        """The kernels, with everything that they learn taken from the training samples."""

    def task(self, seed: int = 0, scale: str = "book") -> "Task":
        """Split the samples and compute the kernels."""
        data, (train, test) = self.samples(), self.split(seed)
        Ks_train, Ks_test, names = self._stacks(data, train, test, seed)
        parts = Ks_train, data.y[train], Ks_test, data.y[test]
        return Task(*parts, train, test, tuple(map(str, names)), self, seed, scale)


@dataclass(frozen=True)
class Given(Protocol):
    """The protocol of a task whose split and kernels are a user's own."""

    kernels = "given"

    dataset: str = "your data"
    only_split: bool = False

    @property
    def one_split(self) -> bool:
        return self.only_split

    def samples(self) -> NoReturn:
        raise InputError(f"A task on {self.dataset} holds its kernels, and cannot make others.")

    def split(self, seed: int) -> NoReturn:
        self.samples()

    def _stacks(self, data: Dataset, train: Array, test: Array, seed: int) -> NoReturn:
        self.samples()


def cached_while_data_stays(function: _Function) -> _Function:
    """Keep the last value of ``function(dataset, ...)``, until the set's files change."""
    latest = lru_cache(maxsize=1)(lambda _files, *arguments: function(*arguments))

    @wraps(function)
    def cached(dataset: str, *others: Any) -> Any:
        return latest(locate(dataset), dataset, *others)

    return cast(_Function, cached)


def random_split(y: Array, n_train: int | None, seed: int) -> Split:
    """A stratified sample of ``n_train``, by default the larger half, and the rest."""
    if n_train is not None and n_train >= len(y):
        raise InputError(f"n_train={n_train} leaves none of the {len(y):,} samples to test on.")
    return stratified_split(y, n_train or (len(y) + 1) // 2, seed)


def at_most(n: int | None, rows: Array, y: Array, seed: int) -> Array:
    """A stratified sample of these rows; all of them if they are few enough."""
    return rows if n is None else rows[stratified_split(y[rows], n, seed)[0]]


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """One split of one data set, as kernel stacks: what stands behind a run of any table.

    To make one from your own stacks, give the first four attributes. The others are optional.

    Attributes
    ----------
    Ks_train : stack of shape (n_train, n_train, n_kernels)
    y_train : ndarray of shape (n_train,)
    Ks_test : stack of shape (n_test, n_train, n_kernels)
    y_test : ndarray of shape (n_test,)
        The stacks are arrays. Those of the LIBSVM sets are lazy: ``Ks[rows]`` computes some rows,
        and ``np.asarray(Ks)`` all.
    train, test : ndarray of int
        The samples' positions in the data set, which is ``protocol.samples()``.
    kernel_names : tuple of str
    protocol : Protocol
    seed : int
    scale : str
    folds : list of (train, validation) positions among the training samples, or None
        Where whole subjects are held out, tuning must hold them out too, with these.
    facts : dict
        What the protocol has to say about this split. Every record of the task repeats it.
    name : str
        What to call the data set, in place of the protocol's name for it.
    X_train, X_test : matrices with a row for each sample, or None
        Your samples' columns, for a classifier that takes no kernels.
    fixed : dict
        Values at which the notebook parameter ``params`` holds the book's method.
    """

    Ks_train: Any
    y_train: Array
    Ks_test: Any
    y_test: Array
    train: Any = None
    test: Any = None
    kernel_names: tuple[str, ...] = ()
    protocol: Protocol = field(default_factory=Given)
    seed: int = 0
    scale: str = "book"
    folds: list[Split] | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    X_train: Any = None
    X_test: Any = None
    fixed: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        n_train, n_test = len(self.y_train), len(self.y_test)
        if self.train is None:
            object.__setattr__(self, "train", np.arange(n_train))
        if self.test is None:
            object.__setattr__(self, "test", n_train + np.arange(n_test))
        if len(self.kernel_names):
            return
        for part in ("Ks_train", "Ks_test"):
            object.__setattr__(self, part, as_stack(getattr(self, part)))
        names = (f"kernel {index + 1}" for index in range(self.Ks_train.shape[2]))
        object.__setattr__(self, "kernel_names", tuple(names))

    @property
    def dataset(self) -> str:
        """The data set's name."""
        return self.name or self.protocol.dataset

    @property
    def nbytes(self) -> int:
        """The size of both stacks as arrays."""
        stacks = self.Ks_train, self.Ks_test
        return sum(int(np.prod(Ks.shape, dtype=np.int64)) * Ks.dtype.itemsize for Ks in stacks)

    def __repr__(self) -> str:
        return (
            f"<Task {self.dataset}, seed {self.seed}: {len(self.y_train):,} training and "
            f"{len(self.y_test):,} test samples, {len(self.kernel_names):,} kernels>"
        )

    def with_stacks(self, Ks_train: Stack, Ks_test: Stack, names: Sequence[str] = ()) -> "Task":
        """The same split with other kernels, which keep their names unless given ``names``."""
        names = tuple(names) or self.kernel_names
        return replace(self, Ks_train=Ks_train, Ks_test=Ks_test, kernel_names=names)

    def only(self, kernel: int) -> "Task":
        """The same split with one of its kernels."""
        Ks_train, Ks_test = (Ks.take([kernel], axis=2) for Ks in (self.Ks_train, self.Ks_test))
        return self.with_stacks(Ks_train, Ks_test, [self.kernel_names[kernel]])

    def combined(self, weights: Array) -> "Task":
        """The same split with one kernel: the weighted sum of these."""
        Ks_train, Ks_test = (
            combine(Ks, weights)[:, :, None] for Ks in (self.Ks_train, self.Ks_test)
        )
        return self.with_stacks(Ks_train, Ks_test, ["combined"])

    def widened(self, factor: float) -> "Task":
        """The same split with the σ of each Gaussian kernel multiplied by ``factor``."""
        Ks_train, Ks_test = (
            RBFStack(Ks.samples, Ks.centres, factor * Ks.sigmas)
            if isinstance(Ks, RBFStack)
            else Ks ** (1 / factor**2)
            for Ks in (self.Ks_train, self.Ks_test)
        )
        return self.with_stacks(Ks_train, Ks_test)

    def save(self, path: str | Path, max_memory: float | None = None) -> None:
        """Write the task as ``.npz`` or as MATLAB's ``.mat``, whichever the name ends in.

        The variables are the first seven attributes, and ``dataset``, ``seed`` and ``protocol``.
        Positions count from 0 in both formats, and nothing is pickled. A lazy task must be
        computed whole, which is refused past ``max_memory`` GB: by default 4, or less if the
        machine has little.
        """
        from reproduce.core.memory import memory_limit, size_text

        path = Path(path).expanduser()
        if (suffix := path.suffix.lower()) not in (".npz", ".mat"):
            raise InputError(f"The name of a task's file must end in .npz or .mat; got {path}.")
        size = f"The kernels of {self.dataset} take {size_text(self.nbytes)}"
        if self.nbytes > (limit := memory_limit(max_memory)):
            raise InputError(
                f"{size}, and the memory limit is {size_text(limit)}. Load a smaller task, as with "
                "n_train=2000 and n_test=2000, or raise the limit with save(path, max_memory=GB)."
            )
        most_rows = max(len(self.y_train), len(self.y_test))
        largest = self.nbytes * most_rows // (len(self.y_train) + len(self.y_test))
        if suffix == ".mat" and largest >= _MAT_LIMIT:
            raise InputError(f"{size}, and a .mat file holds 2 GB a variable. Save it as .npz.")

        names = [each.name for each in fields(self)[:7]] + ["dataset", "seed"]
        variables = {name: np.asarray(getattr(self, name)) for name in names}
        variables["protocol"] = np.asarray(repr(self.protocol))
        for name, values in variables.items():
            if values.dtype.kind in "OU" and values.ndim:  # objects become MATLAB's cell arrays
                variables[name] = values.astype(str).astype(object if suffix == ".mat" else str)
        with replacing(path) as scratch, scratch.open("wb") as stream:
            if suffix == ".mat":
                savemat(stream, variables, oned_as="column")
            else:
                np.savez(stream, **variables)  # type: ignore[arg-type]
