"""Nine sets of many columns from the scikit-feature collection. The first six measure genes."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from reproduce.core.errors import InputError
from reproduce.datasets.entry import Dataset, Entry, File, new_entry

_ADDRESS = (
    "https://raw.githubusercontent.com/jundongl/scikit-feature/"
    "48cffad4e88ff4b9d2f1c7baffb314d1b3303792/skfeature/data"
)
_CREDIT = "The scikit-feature collection of J. Li and others, Arizona State University, 2018"
_CHECKSUMS = {
    "colon": "ffcdeba03eb67cec403fa1dc9f827c22a6e2c57786bf3e01dfe1b4b3e25e0a2f",
    "leukemia": "eb92382fb77c968864cb0a92a2c77acde7f88ba7fe5fd5a64b98184e3a05269d",
    "lymphoma": "bd834ed911d47ecf2e07625ed77617d514d89ee398fa2e7a787230f7cf5243f8",
    "lung_small": "93c6a65eb1f6f9f95ac897010c337254a57c57e7f8c0c9a7963a0e03de8233f4",
    "GLIOMA": "c31cd32edd770c7a102729839e670e588bc959a591e0eae5a0676c9ca11d4c4f",
    "nci9": "e336aa43eaf3103803252604375a89141043994a54f93222f7ccc12b5b910789",
    "arcene": "779d678207b9a8c0ba8f2f5ecdb2216d9f98bf475ab040e806797efd36331bc5",
    "madelon": "7dc9c9ff8d902651948e2df7f9cb6ed38c5d91e4c4159914cecb1ddbc7def12c",
    "BASEHOCK": "e0452e0f3c0fefdc5cb6352165e4ba4a25c3a2a7b5a5b4d44e103742d6317aa0",
}
NAMES = tuple(_CHECKSUMS)
GENES = NAMES[:6]


def read_wide(path: Path) -> Dataset:
    """A MATLAB file with ``X``, a row for each sample, and the labels ``Y``. No gene is named."""
    try:
        variables = loadmat(path, variable_names=("X", "Y"))
        X, y = np.ascontiguousarray(variables["X"], np.float64), variables["Y"].ravel().astype(int)
    except (MatReadError, KeyError, IndexError, OSError, ValueError) as error:
        raise InputError(f"{path} is no MATLAB file with X and Y ({error}).") from None
    if len(X) != len(y):
        raise InputError(f"{path} has {len(X):,} rows in X, but {len(y):,} labels in Y.")
    return Dataset(X, y)


def _entry(name: str, checksum: str) -> Entry:
    file = File(f"wide/{name}.mat", f"{_ADDRESS}/{name}.mat", f"sha256:{checksum}")
    return new_entry(name, name, _CREDIT, read_wide, file)


ENTRIES = tuple(_entry(*pair) for pair in _CHECKSUMS.items())
