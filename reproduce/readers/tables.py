"""From grids of cells to features, labels and groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.identifiers import IDENTIFIER
from reproduce.core.memory import check_memory
from reproduce.core.stack import Array
from reproduce.readers.cells import Column, categories, convert, is_number
from reproduce.readers.content import A_COLUMN, check_cells
from reproduce.readers.grids import Grid
from reproduce.readers.joining import join_views
from reproduce.readers.labels import table_groups, table_labels
from reproduce.readers.layout import Table, find_table, transposed_table
from reproduce.readers.leaks import left_out
from reproduce.readers.matrices import matrices_to_predict, read_matrices, square_columns
from reproduce.readers.samples import Request, Samples, Schema, count, listing, position
from reproduce.readers.series import gather_steps, rows_as_series
from reproduce.readers.sheets import with_labels
from reproduce.readers.subjects import is_identifier, with_subjects

MAX_CATEGORIES = 100


def find_in(grid: Grid, request: Request, notes: list[str]) -> Table:
    """The table in a grid, with its rows as the samples or steps."""
    request = _as_in_training(request)
    known = [request.target, request.groups, request.series, request.time]
    known += [*request.ignore, *request.keep]
    if (trained := request.trained) is not None:
        known += [trained.target, trained.identifier, *(trained.whole or trained).columns]
    if not grid.rows:
        raise InputError("It is empty.")
    if request.ucr and not request.transpose:
        _pad_series(grid, request)
    width = len(grid.rows if request.transpose else grid.rows[-1][1])
    check_memory(A_COLUMN * width, request.max_memory, f"Reading {width:,} features", "Save fewer")
    names = {name.casefold() for name in known if name}
    if request.transpose:
        return transposed_table(grid, names, request.ignore, notes)
    return find_table(grid, names, notes)


def read_tables(tables: dict[str, Table], request: Request, notes: list[str]) -> Samples:
    """The samples in a table, or in one for each view: rows, series, or a matrix of them all."""
    request = _as_in_training(request)
    if sum(map(bool, (request.series, request.ucr, request.views or len(tables) > 1))) > 1:
        raise InputError("Give only one of --series, --ucr, and --views or several files.")
    if request.time and not request.series:
        raise InputError("--time needs --series, the column that names each row's series.")
    table = join_views(tables, request, notes) if len(tables) > 1 else tables.popitem()[1]
    if request.labels is not None and request.trained is None:
        table = with_labels(table, request, notes)
    table = _without_missing(table, request)
    if request.ucr:
        return rows_as_series(table, request, notes)
    if request.trained is not None:
        samples = _for_prediction(table, request, notes)
    else:
        samples, table = _for_training(table, request, notes)
    if request.series:
        return gather_steps(samples, table, request)
    return with_subjects(samples, list(table.columns.values()), table, request)


def _without_missing(table: Table, request: Request) -> Table:
    given = (*request.missing, *(request.trained.missing if request.trained else ()))
    if not (codes := {*given, *(f"{code}.0" for code in given)}):
        return table
    columns = {
        name: replace(column, cells=["" if cell in codes else cell for cell in column.cells])
        for name, column in table.columns.items()
    }
    return replace(table, columns=columns)


def _pad_series(grid: Grid, request: Request) -> None:
    """Fill up the rows of short series, which would pass for titles or for damage."""
    width = max(len(cells) for _, cells in grid.rows)
    check_cells(len(grid.rows), width, request.max_memory, a_cell=50)
    for _, cells in grid.rows:
        end = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
        if end > 1 and is_number(cells[end - 1]):
            cells[end:] = ["NaN"] * (width - end)


def _as_in_training(request: Request) -> Request:
    if (trained := request.trained) is None:
        return request
    if request.transpose is None and not trained.variables:  # an array's axes say nothing here
        request = replace(request, transpose=trained.transpose)
    if not request.ucr and trained.series:
        request = replace(
            request, series=request.series or trained.series, time=request.time or trained.time
        )
    request = replace(request, ucr=request.ucr or (trained.ucr and not request.series))
    if (trained.kind == "series") != bool(request.series or request.ucr):
        raise InputError("--series or --ucr is needed if, and only if, the model is one of series.")
    return request


def _for_training(table: Table, request: Request, notes: list[str]) -> tuple[Samples, Table]:
    """The samples, and the table without the rows that have no label."""
    roles = table.roles(request)
    target, y = table_labels(table, roles, request, notes)
    taken = {target, *roles, *table.aside}
    others = [name for name in table.columns if name not in taken]
    squares = square_columns(table, others, request)
    labelled = (y != "") | bool(request.series)  # a series needs its label only once
    if not labelled.any():
        raise InputError(f"Column {target!r} is empty. Name the labels with --target.")
    if not labelled.all():
        lines = np.array(table.first.lines)[~labelled]
        notes.append(f"Dropped {count(len(lines), 'row')} with no label: line {listing(lines)}.")
        y, table = y[labelled], table.take(np.flatnonzero(labelled).tolist())
    if squares:
        kept = {view: np.array(names)[labelled].tolist() for view, names in squares.items()}
        samples = read_matrices(table, kept, request, notes)
    else:
        samples = _features(table, others, request, notes)
    samples.y, samples.groups = y, table_groups(table, request, notes)
    samples.schema = replace(
        samples.schema,
        target=target,
        header=table.header,
        transpose=bool(request.transpose),
        series=request.series,
        time=request.time,
        files=tuple(table.views),
    )
    return samples, table


def _features(table: Table, names: list[str], request: Request, notes: list[str]) -> Samples:
    """Those of these columns that hold numbers, dates or categories."""
    wanted, n = {table.named(name, "--keep").name for name in request.keep}, len(table.first.cells)
    candidates, identifiers = [], []
    for column in map(table.columns.__getitem__, names):
        first = column is table.first
        named = column.name in table.keys or is_identifier(column, first and table.header)
        if column.name in wanted or not named:
            candidates.append(column)
        else:
            identifiers.append(column.name)
    if identifiers:
        notes.append(left_out(identifiers, IDENTIFIER))
    kinds = [
        "text" if c.name in table.nominal else c.guess_type(request.decimal) for c in candidates
    ]
    features, types, constant = {}, {}, []
    converted = convert(candidates, kinds, table.delimiter, request, notes)
    for name, (values, kind) in zip((c.name for c in candidates), converted, strict=True):
        distinct = len(set(values) if kind == "text" else np.unique(values[~np.isnan(values)]))
        if distinct < 2:
            constant.append(name)
        elif request.series and not kind.startswith("number"):
            notes.append(f"Left out column {name!r}, since a channel holds numbers.")
        elif kind == "text" and distinct > min(MAX_CATEGORIES, max(n / 2, 5)):
            identifiers += [name] if distinct == n else []
            notes.append(
                f"Left out column {name!r}: its {distinct:,} different texts look like names, "
                "remarks or numbers in mixed units, not categories."
            )
        else:
            features[name], types[name] = values, kind
    if constant:
        notes.append(f"Left out column {listing(constant)}, which is empty or never varies.")
    if not features:
        raise InputError("No column is left to learn from.")
    schema = Schema("table", tuple(features), n, tuple(types.values()))
    schema = replace(schema, identifier=next(iter(identifiers), None))
    views = {view: [c for c in columns if c in features] for view, columns in table.views.items()}
    if views := {view: columns for view, columns in views.items() if columns}:
        schema = replace(schema, names=tuple(views), views=tuple(map(tuple, views.values())))
    return Samples(schema, pd.DataFrame(features), None, notes=notes)


def _for_prediction(table: Table, request: Request, notes: list[str]) -> Samples:
    trained = request.trained
    assert trained is not None
    names, columns = list(table.columns), list(table.columns.values())
    if trained.kind in ("kernels", "distances"):
        X: Array | pd.DataFrame = matrices_to_predict(table, request, notes)
        found = _by_name(names, columns, [], trained)
    else:
        if not table.header and trained.header:
            raise InputError(
                f"Line {columns[0].lines[0]}: there is no header, and columns are matched by name. "
                f"The model needs {listing(trained.columns)}."
            )
        if not (table.header or trained.header or trained.files) and trained.target:
            whole = (*(trained.whole or trained).columns, trained.target)
            numbers = [int(name.split()[-1]) for name in whole]
            if len(names) < max(numbers):  # the labels are absent, so later columns have moved up
                names = [f"column {n + (n >= numbers[-1])}" for n in range(1, len(names) + 1)]
        found = _by_name(names, columns, trained.columns, trained)
        needed = [found[name] for name in trained.columns]
        converted = convert(needed, list(trained.types), table.delimiter, request, notes)
        X = pd.DataFrame({k: v for k, (v, _) in zip(trained.columns, converted, strict=True)})
        used = {request.series, request.time, *(column.name for column in found.values())}
        if unused := [name for name in table.columns if name not in used]:
            notes.append(f"The model does not use the column {listing(unused)}.")
    y, ids = (
        found[name].cells if name in found else None
        for name in (trained.target, trained.identifier)
    )
    labels = None if y is None else categories(y, "the labels", notes, request.literals)
    return Samples(trained, X, labels, ids=ids and [str(cell) for cell in ids], notes=notes)


def _by_name(
    names: list[str], columns: list[Column], needed: Sequence[str], trained: Schema
) -> dict[str, Column]:
    """The columns that a model needs, and its labels and identifier if they are there."""
    places, found = {name: index for index, name in enumerate(names)}, {}
    for name in filter(None, (*needed, trained.target, trained.identifier)):
        if (place := places[name] if name in places else position(name, names)) is not None:
            found[name] = columns[place]
        elif name in needed:
            raise InputError(
                f"It lacks the column {name!r}, which the model was trained with. It has "
                f"{listing(names, 40)}. --transpose and --no-transpose say which way it lies."
            )
    return found
