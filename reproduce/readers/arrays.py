"""Samples from a file's named arrays: kernels or distances, features, views or series.

The number of labels tells which arrays hold samples, and along which axis.
"""

import re
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.stack import Array
from reproduce.readers.axes import Arrays, as_rows, as_series, as_stack
from reproduce.readers.cells import categories
from reproduce.readers.samples import (
    LABEL_NAMES,
    Request,
    Samples,
    Schema,
    listing,
    present,
    require,
)
from reproduce.readers.series import series_samples
from reproduce.readers.sheets import read_labels
from reproduce.readers.subjects import SUBJECT_NAME
from reproduce.readers.variables import WAY_OUT, as_text, read_variables

_LABEL_NAMES = (*LABEL_NAMES, "gt", "gnd", "truth")
_HELD_OUT = re.compile(r"(?i)test|valid|(^.?|_)(te|ts|val)(\b|_)")
_TITLES = ("names", "kernel_names", "feature_names")


def read_arrays(contents: dict[str, bytes], request: Request, notes: list[str]) -> Samples:
    """Samples from NumPy or MATLAB files, each under its name. An error lists what they hold."""
    found: dict[str, Array | None] = {}
    for file, content in contents.items():
        for name, value in read_variables(content, request.max_memory).items():
            vector = value is None or value.size == max(value.shape, default=1)
            if len(contents) > 1 and (name == "array" or not vector):
                name = file if name == "array" else f"{file}.{name}"
            earlier = found.get(name)
            if not (earlier is None or value is None or as_text(earlier) == as_text(value)):
                raise InputError(f"The files differ in {name!r}. Give their samples one order.")
            found[name] = value
    ignored = {list(found)[require(name, list(found), "--ignore")] for name in request.ignore}
    found = {name: value for name, value in found.items() if name not in ignored}
    if objects := [name for name, value in found.items() if value is None]:
        notes.append(
            f"Skipped {listing(objects)}: MATLAB's strings, tables and other objects cannot be "
            "read. Save labels as cellstr(labels), and a table as table2array(T)."
        )
    arrays = {name: value for name, value in found.items() if value is not None}
    try:
        return _samples(arrays, bool(objects), request, notes)
    except InputError as error:
        inventory = ", ".join(f"{name} {value.shape}" for name, value in arrays.items())
        raise InputError(f"{error} It holds {inventory[:400] or 'nothing'}.") from None


def _samples(arrays: Arrays, skipped: bool, request: Request, notes: list[str]) -> Samples:
    trained = request.trained
    target = request.target or (trained.target if trained else None)
    named = present([target] if target else _LABEL_NAMES, list(arrays))
    arrays = arrays | {name: _from_one_hot(arrays[name]) for name in named[:1]}
    vectors = {k: v for k, v in arrays.items() if v.ndim in (1, 2) and v.size == max(v.shape)}
    n_cells = sum(map(np.size, vectors.values()))
    check_memory(200 * n_cells, request.max_memory, "Reading its labels", WAY_OUT)
    real = {k: v for k, v in arrays.items() if v.dtype.kind in "biuf" and v.size}
    numeric = {name: value for name, value in real.items() if value.ndim in (2, 3)}
    if trained is not None and not numeric:  # one new sample
        numeric = {name: value[None] for name, value in real.items() if value.ndim == 1}
    # Beside matrices in a cell array, a vector is a view of one column.
    cells = {_cell_array(name) for name in numeric if name not in vectors}
    blocks = {name: value for name, value in numeric.items() if _cell_array(name) in cells}
    if trained is None:
        if not blocks:
            raise InputError("It has no matrix or stack of real numbers.")
        largest = _cell_array(max(blocks, key=lambda name: blocks[name].size))
        shapes = [value.shape for name, value in blocks.items() if _cell_array(name) == largest]
        sizes = [*chain(*shapes), len(shapes)] if len(shapes) > 3 else [*chain(*shapes)]
        target, labels = _labels(vectors, sizes, skipped, request, notes)
        blocks = {k: v for k, v in blocks.items() if k not in (target, request.groups)}
        kind, blocks = _for_training(blocks, labels, request)
    else:
        kind, target, labels = trained.kind, trained.target, []
        blocks = _for_prediction(numeric, blocks, trained)

    schema = Schema(kind, (), 0, target=target, variables=tuple(blocks))
    read = {"table": as_rows, "series": as_series}.get(kind, as_stack)
    X, schema = read(blocks, len(labels), schema, request, notes)
    used = [*blocks, target]
    for title in _TITLES:
        given = as_text(vectors.get(title, np.empty(0)))
        if len(given) == len(set(given)) == len(schema.names):
            schema = replace(schema, names=tuple(given))
            used.append(title)
    if trained is not None and target in vectors and vectors[target].size == len(X):
        labels = as_text(vectors[target])
    y = categories(labels, "the labels", notes, request.literals) if labels else None
    if trained is None and y is not None and not all(y):
        raise InputError(f"The label of sample {list(y).index('') + 1} is missing.")
    groups, subject = None, request.groups
    if subject is None and trained is None:
        repeating = (k for k, v in vectors.items() if v.size == len(X) > len(np.unique(v)) > 2)
        subject = next((k for k in repeating if k != target and SUBJECT_NAME.fullmatch(k)), None)
    if subject is not None:
        used.append(subject := _vector(subject, vectors, [len(X)], "--groups"))
        groups = np.array(as_text(vectors[subject]))
    if unused := [name for name in arrays if name not in used]:
        notes.append(f"Did not use the variable {listing(unused)}.")

    if kind == "series":
        places = [f"Series {index + 1}" for index in range(len(X))]
        samples = series_samples(list(X), y, groups, places, request, notes)
        schema = trained or replace(schema, n_samples=len(X))
        return replace(samples, schema=schema, grouped_by=subject)
    if trained is not None:
        X = X[..., _matching(schema, trained, notes)]
    schema = trained or replace(schema, n_samples=len(X))
    if kind == "table":
        X = pd.DataFrame(X, columns=list(schema.columns))
    return Samples(schema, X, y, groups, notes=notes, grouped_by=subject)


def _cell_array(name: str) -> str:
    return name.partition("{")[0]


def _from_one_hot(values: Array) -> Array:
    """Classes counted from 1, if each sample has one 1 among zeros; otherwise the same values."""
    if values.ndim == 2 and min(values.shape) > 1 and values.dtype.kind in "biuf":
        for rows in (values, values.T):
            if ((rows == 1).sum(axis=1) == 1).all() and np.isin(rows, (0, 1, -1)).all():
                return np.asarray(rows.argmax(axis=1) + 1)
    return values


def _vector(name: str, vectors: Arrays, sizes: list[int], option: str) -> str:
    fitting = [each for each, values in vectors.items() if values.size in sizes]
    if not (found := present([name], fitting)):
        raise InputError(f"{option} names {name!r}, which is no variable with one value a sample.")
    return found[0]


def _labels(
    vectors: Arrays, sizes: list[int], skipped: bool, request: Request, notes: list[str]
) -> tuple[str | None, list[str]]:
    """The variable that holds the labels, if one does, and the labels."""
    if request.labels is not None:
        return None, read_labels(request, sizes, notes)
    if request.target is not None:
        target = _vector(request.target, vectors, sizes, "--target")
        return target, as_text(vectors[target])
    fitting = {k: as_text(v) for k, v in vectors.items() if v.size in sizes and v.size > 1}
    usual = present(_LABEL_NAMES, list(fitting))
    repeating = {tuple(v): name for name, v in reversed(fitting.items()) if len(set(v)) < len(v)}
    if not usual and (len(repeating) != 1 or skipped):
        raise InputError(
            "It is not clear where the labels are. Name a variable with one for each sample with "
            "--target, or a file of one label a line with --labels."
        )
    target = [*usual, *repeating.values()][0]
    notes.append(f"Took variable {target!r} as the labels; --target names another.")
    return target, fitting[target]


def _for_training(blocks: Arrays, labels: list[str], request: Request) -> tuple[str, Arrays]:
    """The kind of the samples, and the arrays that hold them."""
    n, n_classes = len(labels), len(set(labels))
    if len(blocks) == n and any(value.shape != (n, n) for value in blocks.values()):
        raise InputError(
            "It seems to have a matrix for each sample. Save series as one array of shape "
            "(series, channels, time), with NaN after the end of the shorter ones."
        )
    cells = {_cell_array(name) for name, value in blocks.items() if n in value.shape}
    blocks = {name: value for name, value in blocks.items() if _cell_array(name) in cells}
    if short := [name for name, value in blocks.items() if n not in value.shape]:
        raise InputError(
            f"{short[0]} does not have {n} samples, as the labels do. Fill those that it lacks "
            "with NaN, or leave it out with --ignore."
        )
    # A test set as large as the training set is no view of it.
    shapes = {value.shape for name, value in blocks.items() if not _HELD_OUT.search(name)}
    blocks = {k: v for k, v in blocks.items() if not (_HELD_OUT.search(k) and v.shape in shapes)}
    matrices = {name: value for name, value in blocks.items() if value.ndim == 2}
    for name, value in list(matrices.items()):  # the labels again, one-hot, would be the best view
        rows = value if len(value) == n else value.T
        if len(matrices) > 1 and rows.shape[1] == n_classes == len(np.unique(rows, axis=0)):
            del matrices[name]
    views = {_cell_array(name) for name, value in matrices.items() if value.shape != (n, n)}
    squares = {
        name: value
        for name, value in blocks.items()
        if (n, n) in (value.shape[:2], value.shape[-2:]) and _cell_array(name) not in views
    }
    if squares and not (request.time or request.views) and request.transpose is None:
        return "distances" if request.distances else "kernels", squares
    if request.distances:
        raise InputError(f"Distances must be square, {n} x {n}, and none is.")
    cubes = {name: value for name, value in blocks.items() if value.ndim == 3}
    if matrices and not cubes and not request.time:
        return "table", matrices
    if len(cubes) != 1 or request.views:
        raise InputError(
            f"Expected matrices of features for {n} samples, or else one array of series with "
            "three axes, to which --views does not apply. Leave out other arrays with --ignore."
        )
    return "series", cubes


def _for_prediction(numeric: Arrays, blocks: Arrays, trained: Schema) -> Arrays:
    """The arrays that training used, else those of the right shape."""
    if trained.variables and set(trained.variables) <= numeric.keys():
        return {name: numeric[name] for name in trained.variables}
    # One new sample is a vector, so vectors count if there is nothing else.
    blocks = blocks or {name: value for name, value in numeric.items() if name != trained.target}
    if trained.kind == "series":
        fitting = {name: value for name, value in blocks.items() if value.ndim == 3}
    elif trained.kind == "table":
        widths = {len(trained.columns), *map(len, trained.views)}
        fitting = {k: v for k, v in blocks.items() if widths & set(v.shape)} or blocks
    else:  # kernels are matched by name
        return {k: v for k, v in blocks.items() if trained.n_samples in v.shape[1:]}
    if len(fitting) > 1 and not trained.variables:  # the model does not know its array's name
        fitting = dict([max(fitting.items(), key=lambda item: item[1].size)])
    if len(fitting) != (len(trained.variables) or 1):
        raise InputError(
            f"The model was trained on {listing(trained.variables) or 'one array'}. Give the same "
            "names, or leave out the other arrays with --ignore."
        )
    return fitting


def _matching(schema: Schema, trained: Schema, notes: list[str]) -> list[int]:
    """Where the model's columns or kernels are: by name, or if all are new, by position."""
    if "text" in trained.types:
        raise InputError("The model was trained on a table with text; give such a table.")
    names = schema.columns
    places, wanted = {name: index for index, name in enumerate(names)}, set(trained.columns)
    if trained.variables and "column 1" in places and len(names) != len(wanted):
        raise InputError(
            f"It has {len(names)} columns; the model needs {len(wanted)}. --transpose and "
            "--no-transpose say which way it lies."
        )
    if wanted <= places.keys():
        if unused := [name for name in names if name not in wanted]:
            notes.append(f"The model does not use {listing(unused)}.")
        return [places[name] for name in trained.columns]
    moved = any(a != b and a in wanted for a, b in zip(names, trained.columns, strict=False))
    if moved or (len(names), len(schema.views)) != (len(wanted), len(trained.views)):
        raise InputError(
            f"It has {len(names)} kernels or columns; the model needs {len(wanted)}: "
            f"{listing(trained.columns)}, not {listing(names)}. A text variable `names` names them."
        )
    notes.append("The names differ from the training file's; matched them by position.")
    return list(range(len(names)))
