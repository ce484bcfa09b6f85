"""A synthetic set whose classes have sub-clusters, as §1 of LMMK describes."""

import numpy as np

from reproduce.datasets.entry import Copy, Dataset, Entry

XOR = "synthetic-xor"


def _xor() -> Dataset:
    """Four Gaussian clusters at the corners (±1, ±1), opposite ones in one class; then noise.

    The clusters have a standard deviation of 0.4, so the best possible accuracy is 98.8%. Neither
    of the first two columns says anything about the class by itself.
    """
    rng = np.random.default_rng(0)
    corners = np.tile([[1, 1], [1, -1], [-1, -1], [-1, 1]], (1500, 1))
    X = rng.standard_normal((len(corners), 100))
    X[:, :2] = corners + 0.4 * X[:, :2]
    names = ("x", "y", *(f"noise {column + 1}" for column in range(98)))
    return Dataset(X, (corners[:, 0] != corners[:, 1]).astype(int), names)


ENTRIES = (Entry(XOR, "Synthetic XOR", "made by this package", (Copy("synthetic", (), _xor),)),)
