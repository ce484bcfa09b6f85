"""Checks of labels and of precomputed stacks, each with its remedy."""

from collections import Counter

import numpy as np

from reproduce.core.conforming import check_similarities, check_symmetric
from reproduce.core.errors import InputError
from reproduce.readers import Samples
from reproduce.readers.cells import to_number
from reproduce.readers.samples import count, listing


def check_labels(samples: Samples) -> None:
    """Require classes: not a measurement, not an identifier, and at least two."""
    assert samples.y is not None
    sizes, n = Counter(samples.y), len(samples.y)
    target = f"The target {samples.schema.target!r}" if samples.schema.target else "The target"
    values = [v for label in sizes if (v := to_number(label.replace(",", "."), ".")) is not None]
    if len(values) == len(sizes):
        whole = all(value.is_integer() for value in values)
        codes = whole and min(values) in (0, 1) and max(values) < 1.25 * len(values)
        if whole:
            continuous = len(sizes) > 20 and (2 * len(sizes) > n or not codes)
        else:
            continuous = len(sizes) > min(10, n / 2)
        if continuous:
            raise InputError(
                f"{target} looks continuous: {len(sizes):,} different numbers from "
                f"{min(values):g} to {max(values):g} in {count(n, 'sample')}. These methods "
                "classify. Name a column of classes with --target, or cut the values into a few "
                "ranges. If they are codes of classes, put a letter before each."
            )
        if len(sizes) > 20:
            samples.notes.append(
                f"{target} has {len(sizes)} different numbers, taken as codes of classes. If it "
                "is a score or a count, cut it into a few ranges."
            )
    if len(sizes) < 2:
        raise InputError(f"{target} has only one class, {listing(sizes)}; at least two are needed.")
    alone = [label for label, size in sizes.items() if size == 1]
    if 2 * len(alone) > n or len(sizes) - len(alone) < 2:
        raise InputError(
            f"{target} has {len(sizes):,} different values in {count(n, 'sample')}, too few of "
            "each to learn classes from. Name a column of classes with --target, or add samples."
        )
    if alone:
        samples.notes.append(
            f"These classes have one sample, so they cannot be tested: {listing(alone)}."
        )


def check_stack(samples: Samples, training: bool) -> None:
    """Require finite values and, for training, true kernels or true distances."""
    for index, name in enumerate(samples.schema.names):
        K = samples.X[:, :, index].astype(np.float64)
        if not np.isfinite(K).all():
            row, column = np.argwhere(~np.isfinite(K))[0] + 1
            raise InputError(f"{name!r} is {K[row - 1, column - 1]} at row {row}, column {column}.")
        if not training:
            continue
        check_symmetric(K[:, :, None], [repr(name)], np.arange(len(K)) + 1)
        size = np.abs(K).max()
        if samples.schema.kind == "kernels":
            check_similarities(K[:, :, None], [repr(name)])
        elif np.abs(K.diagonal()).max() > 1e-3 * size or K.min() < -1e-6 * size:
            raise InputError(
                f"{name!r} is no matrix of distances, which has a zero diagonal and nothing "
                "negative. If it is a kernel, leave out --distances."
            )
