"""From a grid of cells to features, labels and groups."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.cells import Column, categories, shown_mark
from reproduce.readers.grids import Grid
from reproduce.readers.layout import Table, find_table
from reproduce.readers.samples import (
    LABEL_NAMES,
    Request,
    Samples,
    Schema,
    count,
    listing,
    position,
    require,
)

MAX_CATEGORIES = 100
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|unnamed: 0|#)|.*[a-z]I[dD]")


def read_table(grid: Grid, request: Request, notes: list[str]) -> Samples:
    """The samples in a CSV file or a sheet."""
    trained = request.trained
    known = [request.target, request.groups, *request.ignore]
    if trained is not None:
        known += [trained.target, trained.identifier, *trained.names]
    table = find_table(grid, {name.casefold() for name in known if name}, notes)
    if trained is not None:
        return _for_prediction(table, grid, request, trained, notes)

    roles = {require(name, table.names, "--ignore") for name in request.ignore}
    group = None if request.groups is None else require(request.groups, table.names, "--groups")
    roles |= set() if group is None else {group}
    target = _find_target(table, request, roles, notes)
    y = categories(
        table.columns[target], f"column {table.names[target]!r}", notes, request.literals
    )
    labelled = y != ""
    if not labelled.any():
        raise InputError(f"Column {table.names[target]!r} is empty. Name the labels with --target.")
    if not labelled.all():
        lines = list(compress(table.lines, ~labelled))
        notes.append(f"Dropped {count(len(lines), 'row')} with no label: line {listing(lines)}.")
    lines = list(compress(table.lines, labelled))
    keep = labelled.tolist()
    columns = [
        Column(name, tuple(compress(cells, keep)), lines)
        for name, cells in zip(table.names, table.columns, strict=True)
    ]
    groups = None
    if group is not None:
        what = f"column {table.names[group]!r}"
        groups = categories(columns[group].cells, what, notes, request.literals)
        if (groups == "").any():
            cell = columns[group].cells[int(np.argmax(groups == ""))]
            raise columns[group].fault(cell, "names no group. With --groups every row needs one.")

    roles.add(target)
    candidates = [column for index, column in enumerate(columns) if index not in roles]
    first = columns[0] if table.header else None
    wanted = {table.names[require(name, table.names, "--keep")] for name in request.keep}
    identifiers = [c for c in candidates if c.name not in wanted and _is_identifier(c, c is first)]
    for column in identifiers:
        candidates.remove(column)
        hint = " If it is a feature, pass it as --keep."
        if group is None and len(set(column.cells)) < len(lines):
            hint = " Its values repeat: if they are subjects, pass it as --groups."
        notes.append(f"Left out column {column.name!r}, which looks like an identifier.{hint}")
    types = [column.guess_type() for column in candidates]
    features, kept = {}, []
    for column, (values, kind) in zip(
        candidates, _convert(candidates, types, grid, request, notes), strict=True
    ):
        distinct = pd.Series(values).nunique()
        if distinct < 2:
            notes.append(f"Left out column {column.name!r}, which is empty or never varies.")
        elif kind == "text" and distinct > min(MAX_CATEGORIES, max(len(lines) / 2, 5)):
            identifiers += [column] if distinct == len(lines) else []
            notes.append(
                f"Left out column {column.name!r}: its {distinct:,} different texts look like "
                "names or remarks, not categories."
            )
        else:
            features[column.name] = values
            kept.append(kind)
    if not features:
        raise InputError(" ".join(["No column is left to learn from.", *notes]))
    for prefix, reading in (("text", "categories"), ("date", "dates or times, in days")):
        if names := [n for n, kind in zip(features, kept, strict=True) if kind.startswith(prefix)]:
            notes.append(f"Read as {reading}: {listing(names)}.")
    X = pd.DataFrame(features)
    note_gaps(X, notes)
    identifier = identifiers[0].name if identifiers else None
    schema = Schema(
        "table",
        tuple(features),
        len(X),
        tuple(kept),
        table.names[target],
        identifier,
        table.header,
        request.literals,
    )
    return Samples(schema, X, y[labelled], groups, notes=notes)


def _find_target(table: Table, request: Request, taken: set[int], notes: list[str]) -> int:
    if request.target is not None:
        target = require(request.target, table.names, "--target")
        if target in taken:
            raise InputError(f"{request.target!r} is the target, so it cannot have another role.")
        return target
    free = [index for index in range(len(table.names)) if index not in taken]
    if not free:
        raise InputError("No column is left for the labels.")
    # A column y beside a column x is a coordinate.
    usual = [name for name in LABEL_NAMES if name != "y" or position("x", table.names) is None]
    named = [index for name in usual if (index := position(name, table.names)) in free]
    target = named[0] if named and named[0] is not None else free[-1]
    notes.append(f"Took column {table.names[target]!r} as the labels; --target names another.")
    return target


def _is_identifier(column: Column, first: bool) -> bool:
    """Named as one, or numbering the rows: such a column gives away a file sorted by class."""
    if _ID_NAME.fullmatch(column.name):
        return True
    numbers = column.plain
    if numbers is None or len(numbers) < 10 or (numbers % 1).any():
        return False
    if first and re.fullmatch(r"column 1|index|row|n[or]\.?", column.name, re.IGNORECASE):
        return len(set(numbers)) == len(numbers)
    steps = np.diff(numbers)
    return bool((steps > 0).all() and (steps == 1).mean() > 0.8)


def _convert(
    columns: list[Column], types: list[str], grid: Grid, request: Request, notes: list[str]
) -> list[tuple[Array, str]]:
    """Each column's values, and its type with the decimal mark or date order that it showed."""
    marks = [
        shown_mark(column.cells) if kind.startswith("number") else None
        for column, kind in zip(columns, types, strict=True)
    ]
    shown = set(marks) - {None}
    common = next(iter(shown)) if len(shown) == 1 else None
    if "," in shown and request.decimal is None:
        notes.append("Read commas in numbers as decimal marks.")
    converted = []
    for column, kind, mark in zip(columns, types, marks, strict=True):
        if kind == "text":
            what = f"column {column.name!r}"
            converted.append((categories(column.cells, what, notes, request.literals), kind))
        elif kind.startswith("date"):
            days, order = column.dates(kind.removeprefix("date").strip())
            converted.append((days, f"date {order}".strip()))
        else:
            mark = request.decimal or mark or common or kind.removeprefix("number") or None
            converted.append((column.numbers(mark, grid.delimiter), f"number{mark or ''}"))
    return converted


def note_gaps(X: pd.DataFrame, notes: list[str]) -> None:
    """Say how missing values will be treated."""
    for gaps, treatment in (
        (X.isna().sum(), "take the median of the training rows"),
        ((X.select_dtypes(exclude="number") == "").sum(), "form a category of their own"),
    ):
        if gaps.any():
            notes.append(
                f"Missing values {treatment}: {count(int(gaps.sum()), 'cell')} in "
                f"{listing(gaps.index[gaps > 0])}."
            )


def _for_prediction(
    table: Table, grid: Grid, request: Request, trained: Schema, notes: list[str]
) -> Samples:
    names = table.names
    if not table.header and trained.header:
        raise InputError(
            f"Line {table.lines[0]}: there is no header, and columns are matched by name. The "
            f"model needs {listing(trained.names)}."
        )
    if not table.header:
        numbers = [int(name.split()[-1]) for name in (*trained.names, trained.target or "0")]
        if len(names) < max(numbers):  # the labels are absent, so later columns have moved up
            names = [f"column {n + (n >= numbers[-1])}" for n in range(1, len(names) + 1)]
    places = [position(name, names) for name in trained.names]
    if absent := [name for name, place in zip(trained.names, places, strict=True) if place is None]:
        raise InputError(
            f"It lacks the column {listing(absent)}, which the model was trained with. It has "
            f"{listing(names, 40)}."
        )
    columns = [Column(names[i], table.columns[i], table.lines) for i in places if i is not None]
    converted = _convert(columns, list(trained.types), grid, request, notes)
    X = pd.DataFrame(dict(zip(trained.names, (values for values, _ in converted), strict=True)))
    note_gaps(X, notes)
    target, identifier = (
        position(name, names) if name else None for name in (trained.target, trained.identifier)
    )
    used = {*places, target, identifier}
    if unused := [name for index, name in enumerate(names) if index not in used]:
        notes.append(f"The model does not use the column {listing(unused)}.")
    y = None
    if target is not None:
        y = categories(table.columns[target], "the labels", notes, request.literals)
    ids = None if identifier is None else [str(cell) for cell in table.columns[identifier]]
    return Samples(trained, X, y, ids=ids, notes=notes)
