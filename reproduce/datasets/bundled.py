"""Sets that scikit-learn ships, for the ``smoke`` scale."""

from functools import partial

from sklearn import datasets

from reproduce.datasets.entry import Copy, Dataset, Entry


def _read(name: str) -> Dataset:
    bunch = getattr(datasets, f"load_{name}")()
    return Dataset(bunch.data, bunch.target, names=tuple(map(str, bunch.feature_names)))


ENTRIES = tuple(
    Entry(name, name, "UCI, through scikit-learn", (Copy("bundled", (), partial(_read, name)),))
    for name in ("breast_cancer", "digits", "iris", "wine")
)
