"""Putting arrays' axes in the order of rows of features, of series, or of a kernel stack.

Each function gives X and its schema. In training, ``n`` is the number of labels.
"""

from dataclasses import replace

import numpy as np

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.stack import Array
from reproduce.readers.samples import Request, Schema, listing
from reproduce.readers.variables import WAY_OUT

Arrays = dict[str, Array]


def as_rows(
    blocks: Arrays, n: int, schema: Schema, request: Request, notes: list[str]
) -> tuple[Array, Schema]:
    """One row of features for each sample. Several matrices are views."""
    trained, parts, turned = request.trained, {}, request.transpose
    if turned is None:
        turned = trained.transpose if trained else any(len(v) != n for v in blocks.values())
    size = sum(value.size for value in blocks.values())
    check_memory(40 * size, request.max_memory, "Holding these features", WAY_OUT)
    widths = [len(view) for view in trained.views] if trained and len(blocks) > 1 else []
    for index, (name, values) in enumerate(blocks.items()):
        if trained is None:
            turn = values.shape[1] == n and (turned or len(values) != n)
        else:
            width = widths[index] if widths else len(trained.columns)
            turn = turned and len(values) == width
        parts[name] = values.T if turn else values
        if values.ndim != 2 or np.isinf(values).any():
            raise InputError(f"{name} must be a matrix, with no infinite value.")
        notes.append(f"Read {name} {values.shape} as one {'column' if turn else 'row'} a sample.")
    lengths, found = zip(*(part.shape for part in parts.values()), strict=True)
    if len(set(lengths)) > 1 or (widths and widths != list(found)):
        raise InputError(f"The model needs views of {listing(widths)} columns, of equal length.")
    X = np.hstack(list(parts.values()), dtype=np.float64)
    names = tuple(f"column {index + 1}" for index in range(X.shape[1]))
    schema = replace(schema, names=names, types=("number",) * len(names), transpose=turned)
    if len(parts) == 1:
        return X, schema
    views = (tuple(f"{k}:{i + 1}" for i in range(v.shape[1])) for k, v in parts.items())
    return X, replace(schema, names=tuple(parts), views=tuple(views))


def as_series(
    blocks: Arrays, n: int, schema: Schema, request: Request, notes: list[str]
) -> tuple[Array, Schema]:
    """(series, channels, time), from an array whose first or last axis counts the series."""
    [(name, values)], trained, last = blocks.items(), request.trained, request.transpose
    if last is None:
        last = trained.transpose if trained else len(values) != n
    axes = ["1", "2"] if last else ["2", "3"]
    if values.ndim != 3 or (trained is None and values.shape[-last] != n):
        raise InputError(f"{name} must have three axes, with the series along the first or last.")
    lengths = {axis: values.shape[int(axis) - 1] for axis in reversed(axes)}
    time = request.time or max(lengths, key=lambda axis: lengths[axis])
    if trained is not None and request.time is None:
        fitting = [a for a, b in (axes[::-1], axes) if lengths[b] == len(trained.names)]
        time = trained.time if trained.time in fitting else [*fitting, time][0]
    if time not in axes:
        raise InputError(f"For an array, --time is the number of an axis: {' or '.join(axes)}.")
    X = np.moveaxis(values, (-last, int(time) - 1), (0, 2))
    notes.append(
        "Read {} as {} series of {} channels and {} steps; --time {} takes the other axis as "
        "time.".format(name, *X.shape, axes[axes[0] == time])
    )
    names = tuple(f"channel {index + 1}" for index in range(X.shape[1]))
    return X, replace(schema, names=names, transpose=last, time=time)


def as_stack(
    blocks: Arrays, n: int, schema: Schema, request: Request, notes: list[str]
) -> tuple[Array, Schema]:
    """All kernels as one stack, with the kernels last."""
    trained, parts, names, first = request.trained, [], [], False
    n = trained.n_samples if trained else n
    for name, values in blocks.items():
        if values.ndim == 2:
            parts.append(values[:, :, None])
            names.append(name)
            continue
        if values.shape[1:] != (n, n):
            first = values.shape[1] != n
        elif trained is not None:
            first = len(trained.names) != n or trained.transpose
        else:  # with as many kernels as samples, symmetry tells
            first = len(values) != n or not is_symmetric(values)
        if first:
            notes.append(f"Took the first axis of {name} {values.shape} as the kernels.")
        parts.append(np.moveaxis(values, 0, -1) if first else values)
        stem = name if len(blocks) > 1 else "kernel"
        names += [f"{stem} {index + 1}" for index in range(parts[-1].shape[2])]
    if len({len(part) for part in parts}) != 1 or any(part.shape[1] != n for part in parts):
        raise InputError(
            f"Expected new samples against the {n} training samples, of shape (n, {n}, n_kernels), "
            "with a row for each new sample."
        )
    dtype = np.result_type(np.float32, *parts)
    needed = 3 * dtype.itemsize * sum(part.size for part in parts)
    check_memory(needed, request.max_memory, "Holding these kernels", WAY_OUT)
    X = np.concatenate(parts, axis=2, dtype=dtype)
    if trained is None and not is_symmetric(X[:50, :50]):
        notes.append(
            "Took the square arrays as kernels. For features give --transpose or --no-transpose, "
            "and for series --time AXIS."
        )
    return X, replace(schema, names=tuple(names), transpose=first)


def is_symmetric(Ks: Array) -> bool:
    """Whether a stack is symmetric in its first two axes, but for rounding."""
    return np.allclose(Ks, Ks.swapaxes(0, 1), rtol=1e-3, atol=1e-6, equal_nan=True)
