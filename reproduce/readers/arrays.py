"""NumPy and MATLAB files: precomputed kernels or distances, or a matrix of features."""

import io
import struct
import zipfile
import zlib
from math import prod
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory, memory_limit
from reproduce.core.stack import Array
from reproduce.readers.cells import categories
from reproduce.readers.content import MATLAB, NUMPY, decode, tidy, unpack, unzipped_size
from reproduce.readers.samples import (
    LABEL_NAMES,
    Request,
    Samples,
    Schema,
    listing,
    position,
    require,
)
from reproduce.readers.tables import note_gaps

_WAY_OUT = "Save a subsample of the samples, or fewer kernels"


def read_npy(stream: IO[bytes], size: int) -> Array:
    """One array from a seekable stream of ``size`` bytes. Python objects are never loaded."""
    formats = np.lib.format
    old = formats.read_magic(stream) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        stream
    )
    if dtype.hasobject:
        raise InputError(
            "It holds Python objects, and loading those could run code. Save plain arrays, with "
            "labels as numbers or as np.asarray(labels, dtype=str)."
        )
    if prod(shape) * max(dtype.itemsize, 1) > size:
        raise InputError(f"It is cut short: it declares an array of shape {shape}.")
    stream.seek(0)
    return formats.read_array(stream, allow_pickle=False)


def _variables(content: bytes, request: Request) -> dict[str, Any]:
    try:
        if content.startswith(NUMPY):
            return {"array": read_npy(io.BytesIO(content), len(content))}
        if content.startswith(MATLAB):
            return _matlab(content, request)
        check_memory(3 * unzipped_size(content), request.max_memory, "Reading it", _WAY_OUT)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {
                tidy(member.filename[:-4]): read_npy(archive.open(member), member.file_size)
                for member in archive.infolist()
            }
    except (InputError, MemoryError):
        raise
    except Exception as error:  # both libraries let through whatever their parsers raise
        raise InputError(f"It is damaged or cut short ({error}).") from None


def _matlab(content: bytes, request: Request) -> dict[str, Any]:
    if content.startswith(b"MATLAB 7.3"):
        raise InputError("It is in MATLAB's 7.3 format. Save it with save(file, '-v7').")
    # Each variable may be compressed, and the file does not say to what size.
    order, offset, size = "<" if content[126:128] == b"IM" else ">", 128, len(content)
    limit = memory_limit(request.max_memory)
    while offset + 8 <= len(content):
        kind, length = struct.unpack_from(order + "II", content, offset)
        offset += 8
        if kind == 15:
            inflater = zlib.decompressobj()
            for start in range(offset, min(offset + length, len(content)), 2**16):
                size += len(
                    inflater.decompress(content[start : min(start + 2**16, offset + length)])
                )
                if 3 * size > limit:
                    check_memory(3 * size, request.max_memory, "Reading its start", _WAY_OUT)
        offset += length
    variables: dict[str, Any] = {}

    def add(name: str, value: Any) -> None:
        if sparse.issparse(value):
            check_memory(24 * prod(value.shape), request.max_memory, f"Variable {name}", _WAY_OUT)
            variables[name] = value.toarray()
        elif value.dtype.names and value.size == 1:
            for field in value.dtype.names:
                add(field if field not in variables else f"{name}.{field}", value.flat[0][field])
        elif value.dtype != object:
            variables[name] = value
        elif all(np.size(cell) == 1 for cell in value.flat):
            variables[name] = np.array([np.ravel(cell)[0] for cell in value.flat])
        else:
            for index, cell in enumerate(value.flat, start=1):
                add(f"{name}{{{index}}}", cell)

    for name, value in loadmat(io.BytesIO(content)).items():
        if not name.startswith("__"):
            add(name, value)
    return variables


def _as_text(values: Array) -> list[str]:
    items = values.ravel().tolist()
    return [tidy(v.decode(errors="replace") if isinstance(v, bytes) else str(v)) for v in items]


def _is_vector(values: Array) -> bool:
    return values.ndim in (1, 2) and values.size == max(values.shape)


def _label_file(request: Request, n_samples: int | None, notes: list[str]) -> list[str]:
    assert request.labels is not None
    with request.labels.open("rb") as stream:
        content = unpack(stream, request.max_memory)
    if content.startswith(NUMPY):
        return _as_text(_variables(content, request)["array"])
    cells = [tidy(line).strip('"') for line in decode(content, notes).split("\n") if line.strip()]
    if len(cells) == 1:
        return cells[0].replace(",", " ").split()
    if len(cells) - 1 == n_samples and cells[0] not in cells[1:]:
        notes.append(f"Took the first line of the labels, {cells[0]!r}, as a heading.")
        return cells[1:]
    return cells


def read_arrays(content: bytes, request: Request, notes: list[str]) -> Samples:
    """Samples from a stack, from several matrices of one shape, or from a feature matrix."""
    variables = _variables(content, request)
    inventory = ", ".join(f"{name} {value.shape}" for name, value in variables.items())
    inventory = f"It holds {inventory[:400] or 'nothing'}."
    known = list(variables)
    for name in request.ignore:
        variables.pop(known[require(name, known, "--ignore")], None)
    vectors = {name: value for name, value in variables.items() if _is_vector(value)}
    trained = request.trained
    blocks = {
        name: np.atleast_2d(value)
        for name, value in variables.items()
        if value.dtype.kind in "biuf" and value.ndim in (1, 2, 3) and value.size
        if name not in vectors or (trained and value.ndim == 2 and _is_new_row(value, trained))
    }
    if not blocks:
        raise InputError(f"It has no matrix or stack of real numbers. {inventory}")
    vectors = {name: value for name, value in vectors.items() if name not in blocks}

    if trained is None:
        stacks = {name: value for name, value in blocks.items() if _square_side(value)}
        tabular = not stacks
        n_samples = n_train = max(map(_square_side, stacks.values()), default=0)
    else:
        tabular, n_samples, n_train = trained.kind == "table", 0, trained.n_samples
    if tabular:
        name = max(blocks, key=lambda each: blocks[each].size)
        if blocks[name].ndim != 2 or request.distances:
            raise InputError(f"Kernels and distances must be square, and none is. {inventory}")
        used, X = [name], blocks[name].astype(np.float64)
        if np.isinf(X).any():
            raise InputError(f"Row {np.isinf(X).any(axis=1).argmax() + 1} of {name} has infinity.")
        names = [f"column {index + 1}" for index in range(X.shape[1])]
        notes.append(f"Read {name} {X.shape} as one row of features for each sample.")
    else:
        used, X, names = _stack(blocks, n_train, request, inventory, notes)
    n_samples = len(X)

    def vector(name: str, option: str) -> list[str]:
        name = known[require(name, known, option)]
        if name not in vectors or vectors[name].size != n_samples:
            raise InputError(f"{option} needs one value for each of {n_samples}. {inventory}")
        used.append(name)
        return _as_text(vectors[name])

    for title in ("names", "kernel_names", "feature_names"):
        if title in vectors and len(set(given := _as_text(vectors[title]))) == len(names):
            names = given if len(given) == len(names) else names
            used.append(title)
    groups = None if request.groups is None else np.array(vector(request.groups, "--groups"))
    target, labels = request.target, None
    fitting = [name for name, v in vectors.items() if v.size == n_samples and name not in used]
    if trained is not None:
        target = trained.target if trained.target in fitting else None
    elif target is None and request.labels is None:
        usual = [fitting[i] for name in LABEL_NAMES if (i := position(name, fitting)) is not None]
        if not usual and len(fitting) != 1:
            raise InputError(
                f"It is not clear where the {n_samples} labels are. Name a variable with --target, "
                f"or a file of one label a line with --labels. {inventory}"
            )
        target = (usual or fitting)[0]
        notes.append(f"Took variable {target!r} as the labels; --target names another.")
    if request.labels is not None:
        labels = _label_file(request, n_samples, notes)
        if len(labels) != n_samples:
            raise InputError(f"It has {n_samples} samples, but --labels has {len(labels)} labels.")
    elif target is not None:
        labels = vector(target, "--target")
    y = None if labels is None else categories(labels, "the labels", notes, request.literals)
    if trained is None and y is not None and not all(y):
        raise InputError(f"The label of sample {list(y).index('') + 1} is missing.")
    if unused := [name for name in variables if name not in used]:
        notes.append(f"Did not use the variable {listing(unused)}.")

    if trained is not None:
        moved = any(
            new != old and new in trained.names
            for new, old in zip(names, trained.names, strict=False)
        )
        if set(trained.names) <= set(names):
            if unused := [name for name in names if name not in trained.names]:
                notes.append(f"The model does not use {listing(unused)}.")
            X = X[..., [names.index(name) for name in trained.names]]
        elif len(names) == len(trained.names) and not moved:
            notes.append("The names differ from the training file's; matched them by position.")
        else:
            raise InputError(
                f"It has {len(names)} kernels or columns; the model needs {len(trained.names)}: "
                f"{listing(trained.names)}, not {listing(names)}."
            )
        if "text" in trained.types:
            raise InputError("The model was trained on a table with text; give such a table.")
        names = list(trained.names)
    if tabular:
        X = pd.DataFrame(X, columns=names)
        note_gaps(X, notes)
    kind = "table" if tabular else "distances" if request.distances else "kernels"
    types = ("number",) * len(names) if tabular else ()
    schema = trained or Schema(
        kind, tuple(names), n_samples, types, target, literals=request.literals
    )
    return Samples(schema, X, y, groups, notes=notes)


def _is_new_row(values: Array, trained: Schema) -> bool:
    width = len(trained.names) if trained.kind == "table" else trained.n_samples
    return values.shape == (1, width)


def _square_side(values: Array) -> int:
    """The number of samples, if the array is square on its first two or last two axes."""
    return values.shape[1] if values.shape[1] in (values.shape[0], *values.shape[2:]) else 0


def _stack(
    blocks: dict[str, Array], n_train: int, request: Request, inventory: str, notes: list[str]
) -> tuple[list[str], Array, list[str]]:
    """The variables used, their kernels as one stack with kernels last, and the kernels' names."""
    trained = request.trained
    parts, names = {}, []
    for name, values in blocks.items():
        if values.shape[1] != n_train or not (trained or _square_side(values)):
            continue
        if values.ndim == 2:
            parts[name] = values[:, :, None]
            names.append(name)
            continue
        if trained is not None:
            first = values.shape[0] == len(trained.names) != values.shape[2]
        elif len(set(values.shape)) == 1:  # as many kernels as samples: symmetry tells
            first = not np.allclose(values, values.transpose(1, 0, 2), equal_nan=True)
        else:
            first = values.shape[0] != n_train
        if first:
            notes.append(f"Took the first axis of {name} {values.shape} as the kernels.")
        parts[name] = np.moveaxis(values, 0, -1) if first else values
        stem = name if len(blocks) > 1 else "kernel"
        names += [f"{stem} {index + 1}" for index in range(parts[name].shape[2])]
    if trained is not None and not parts:  # (kernels, new samples, training samples)
        for name, values in blocks.items():
            if values.ndim == 3 and values.shape[::2] == (len(trained.names), n_train):
                parts = {name: np.moveaxis(values, 0, -1)}
                names = list(trained.names)
    if len({len(part) for part in parts.values()}) != 1:
        raise InputError(
            f"Expected new samples against the {n_train} training samples, of shape "
            f"(n, {n_train}, n_kernels). {inventory}"
        )
    dtype = np.result_type(np.float32, *parts.values())
    needed = 3 * dtype.itemsize * sum(part.size for part in parts.values())
    check_memory(needed, request.max_memory, "Holding these kernels", _WAY_OUT)
    return list(parts), np.concatenate(list(parts.values()), axis=2, dtype=dtype), names
