"""A table that holds a kernel or distances: a row and a column for each sample."""

from dataclasses import replace

import numpy as np

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.axes import is_symmetric
from reproduce.readers.cells import Column, convert
from reproduce.readers.joining import id_columns
from reproduce.readers.layout import Table
from reproduce.readers.samples import Request, Samples, Schema, listing


def square_columns(table: Table, names: list[str], request: Request) -> dict[str, list[str]]:
    """For each file, which of these columns belongs to each row; nothing if they are features."""
    features = request.transpose is False or request.views or request.series
    if not request.distances and (features or len(names) < len(table.first.cells)):
        return {}
    n, free, found = len(table.first.cells), set(names), {}
    ids = _ids(table)
    for view, own in (table.views or {"": names}).items():
        own = [name for name in own if name in free and not (ids and name == ids.name)]
        by_id = {name.removeprefix(f"{view}:"): name for name in own}
        if ids and set(ids.cells) <= by_id.keys() and len(set(ids.cells)) == n > 2:
            found[view] = [by_id[cell] for cell in ids.cells]
            continue
        values = [table.columns[name].plain for name in own] if len(own) == n > 2 else [None]
        symmetric = all(each is not None for each in values) and is_symmetric(np.array(values))
        if symmetric or (request.distances and len(own) == n):
            found[view] = own
    if request.distances and len(found) < max(len(table.views), 1):
        raise InputError(f"Distances must be square, {n} x {n}, with the same ids on both sides.")
    return found if len(found) == max(len(table.views), 1) else {}


def _ids(table: Table) -> Column | None:
    """The column that names the rows."""
    return next((c for c in id_columns(table) if c.name not in table.aside), None)


def read_matrices(
    table: Table, squares: dict[str, list[str]], request: Request, notes: list[str]
) -> Samples:
    """One kernel or distance for each file."""
    kind = "distances" if request.distances else "kernels"
    names = tuple(view or kind.removesuffix("s") for view in squares)
    columns = [[table.columns[name] for name in own] for own in squares.values()]
    view, first = next(iter(squares.items()))
    schema = Schema(
        kind, names, len(first), against=tuple(n.removeprefix(f"{view}:") for n in first)
    )
    if ids := _ids(table):
        schema = replace(schema, identifier=ids.name)
    notes.append(f"Read it as {kind} between the samples; --no-transpose takes them as features.")
    return Samples(schema, _stack(columns, table, request, notes), None, notes=notes)


def matrices_to_predict(table: Table, request: Request, notes: list[str]) -> Array:
    """New rows against the training samples: by their ids, or else in their order."""
    assert request.trained is not None
    trained, columns = request.trained.whole or request.trained, []
    views = table.views or {"": list(table.columns)}
    unused = {trained.target, *(column.name for column in id_columns(table))}
    for view, own in views.items():
        by_id = {name.removeprefix(f"{view}:"): name for name in own}
        if table.header and trained.header and trained.against:
            own = [by_id[name] for name in trained.against if name in by_id]
        else:
            own = [name for name in own if name not in unused]
        if len(own) != trained.n_samples or len(views) != len(trained.names):
            raise InputError(
                f"The model needs a file for each of {listing(trained.names)}, with a column for "
                f"each of its {trained.n_samples} training samples {listing(trained.against, 3)}."
            )
        columns.append([table.columns[name] for name in own])
    kept = [trained.names.index(name) for name in request.trained.names]
    return _stack([columns[place] for place in kept], table, request, notes)


def _stack(columns: list[list[Column]], table: Table, request: Request, notes: list[str]) -> Array:
    converted = (
        convert(own, ["number"] * len(own), table.delimiter, request, notes) for own in columns
    )
    return np.array([[values for values, _ in each] for each in converted]).T.copy()
