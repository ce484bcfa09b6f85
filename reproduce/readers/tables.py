"""From a grid of cells to features, labels and groups."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.readers.cells import Column, categories, convert, is_number
from reproduce.readers.content import A_COLUMN, check_cells
from reproduce.readers.features import finish_table
from reproduce.readers.grids import Grid
from reproduce.readers.labels import table_groups, table_labels
from reproduce.readers.layout import Table, find_table, transposed_table
from reproduce.readers.leaks import check_subjects, is_identifier
from reproduce.readers.samples import Request, Samples, Schema, count, listing, position
from reproduce.readers.series import gather_steps, rows_as_series

MAX_CATEGORIES = 100


def read_table(grid: Grid, request: Request, notes: list[str]) -> Samples:
    """The samples in a table: its rows, its columns, or series."""
    known = [request.target, request.groups, request.series, request.time, *request.ignore]
    if (trained := request.trained) is not None:
        known += [trained.target, trained.identifier, *trained.columns]
        request = _as_in_training(request, trained)
    if sum(map(bool, (request.series, request.ucr, request.views))) > 1:
        raise InputError("Give only one of --series, --ucr and --views.")
    if request.time and not request.series:
        raise InputError("--time needs --series, the column that names each row's series.")
    if not grid.rows:
        raise InputError("It is empty.")
    if request.ucr and not request.transpose:
        _pad_series(grid, request)
    width = len(grid.rows if request.transpose else grid.rows[-1][1])
    check_memory(A_COLUMN * width, request.max_memory, f"Reading {width:,} features", "Save fewer")
    find = transposed_table if request.transpose else find_table
    table = find(grid, {name.casefold() for name in known if name}, notes)
    del grid
    if request.ucr:
        return rows_as_series(table, request, notes)
    samples = (_for_prediction if trained else _for_training)(table, request, notes)
    if request.series:
        return gather_steps(samples, table, request)
    return finish_table(samples, request)


def _pad_series(grid: Grid, request: Request) -> None:
    """Fill up the rows of short series, which would pass for titles or for damage."""
    width = max(len(cells) for _, cells in grid.rows)
    check_cells(len(grid.rows), width, request.max_memory, a_cell=50)
    for _, cells in grid.rows:
        end = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
        if end > 1 and is_number(cells[end - 1]):
            cells[end:] = ["NaN"] * (width - end)


def _as_in_training(request: Request, trained: Schema) -> Request:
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


def _for_training(table: Table, request: Request, notes: list[str]) -> Samples:
    roles = table.roles(request)
    target, y = table_labels(table, roles, request, notes)
    labelled = (y != "") | bool(request.series)  # a series needs its label only once
    if not labelled.any():
        raise InputError(f"Column {target!r} is empty. Name the labels with --target.")
    first = next(iter(table.columns.values()))
    if not labelled.all():
        lines = list(compress(first.lines, ~labelled))
        notes.append(f"Dropped {count(len(lines), 'row')} with no label: line {listing(lines)}.")
        y, kept = y[labelled], labelled.tolist()
        lines = list(compress(first.lines, kept))
        columns = {
            k: Column(k, list(compress(v.cells, kept)), lines) for k, v in table.columns.items()
        }
        table = replace(table, columns=columns)

    wanted = {table.named(name, "--keep").name for name in request.keep}
    others = {k: v for k, v in table.columns.items() if k not in roles and k != target}
    if not (request.groups or request.series):
        check_subjects(list(others.values()), wanted, y, notes)
    candidates, identifiers = [], []
    for name, column in others.items():
        if name not in wanted and is_identifier(column, table.header and name == first.name):
            identifiers.append(name)
            hint = "If it is a feature, pass it as --keep."
            if request.groups is None and len(set(column.cells)) < len(y):
                hint = "Its values repeat: if they are subjects, pass it as --groups."
            notes.append(f"Left out column {name!r}, which looks like an identifier. {hint}")
        else:
            candidates.append(column)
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
        elif kind == "text" and distinct > min(MAX_CATEGORIES, max(len(y) / 2, 5)):
            identifiers += [name] if distinct == len(y) else []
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
    for prefix, reading in (("text", "categories"), ("date", "dates or times, in days")):
        if names := [name for name, kind in types.items() if kind.startswith(prefix)]:
            notes.append(f"Read as {reading}: {listing(names)}.")
    schema = Schema(
        "table",
        tuple(features),
        len(y),
        tuple(types.values()),
        target,
        identifier=identifiers[0] if identifiers else None,
        header=table.header,
        transpose=bool(request.transpose),
        series=request.series,
        time=request.time,
    )
    return Samples(
        schema, pd.DataFrame(features), y, table_groups(table, request, notes), notes=notes
    )


def _for_prediction(table: Table, request: Request, notes: list[str]) -> Samples:
    trained = request.trained
    assert trained is not None
    names, columns = list(table.columns), list(table.columns.values())
    if not table.header and trained.header:
        raise InputError(
            f"Line {columns[0].lines[0]}: there is no header, and columns are matched by name. "
            f"The model needs {listing(trained.columns)}."
        )
    if not (table.header or trained.header) and trained.target:
        numbers = [int(name.split()[-1]) for name in (*trained.columns, trained.target)]
        if len(names) < max(numbers):  # the labels are absent, so later columns have moved up
            names = [f"column {n + (n >= numbers[-1])}" for n in range(1, len(names) + 1)]
    places = {name: index for index, name in enumerate(names)}
    found = {}
    for name in filter(None, (*trained.columns, trained.target, trained.identifier)):
        if (place := places[name] if name in places else position(name, names)) is not None:
            found[name] = columns[place]
        elif name in trained.columns:
            raise InputError(
                f"It lacks the column {name!r}, which the model was trained with. It has "
                f"{listing(names, 40)}. --transpose and --no-transpose say which way it lies."
            )
    needed = [found[name] for name in trained.columns]
    converted = convert(needed, list(trained.types), table.delimiter, request, notes)
    X = pd.DataFrame(dict(zip(trained.columns, (values for values, _ in converted), strict=True)))
    used = {request.series, request.time, *(column.name for column in found.values())}
    if unused := [name for name in table.columns if name not in used]:
        notes.append(f"The model does not use the column {listing(unused)}.")
    y, ids = (
        found[name].cells if name in found else None
        for name in (trained.target, trained.identifier)
    )
    labels = None if y is None else categories(y, "the labels", notes, request.literals)
    return Samples(trained, X, labels, ids=ids and [str(cell) for cell in ids], notes=notes)
