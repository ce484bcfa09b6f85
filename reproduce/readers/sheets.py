"""The file that ``--labels`` names: a list of labels, or a sheet of samples with their ids."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.text import tidy
from reproduce.readers.cells import Column
from reproduce.readers.content import NUMPY, binary_format, parsing, text_of, unpack
from reproduce.readers.grids import Row, split_binary, split_text
from reproduce.readers.joining import id_columns, matching_ids, numbers_rows
from reproduce.readers.layout import Table, without_comments
from reproduce.readers.samples import LABEL_NAMES, Request, listing, present
from reproduce.readers.variables import as_text, read_npy

_LABELS = "--labels"  # the name of their column in a table
_CLS = re.compile(r"\s*\d+\s+\d+\s+1\s*\n#(.*)\n")  # GSEA's counts, and its names of the classes


def read_labels(request: Request, sizes: Sequence[int], notes: list[str]) -> list[str]:
    """The labels of samples that have no ids, as many as one of ``sizes``."""
    labels, rows = _open(request, notes)
    return _in_order(labels, _sheet(rows, set()), sizes, (), request, notes)


def with_labels(table: Table, request: Request, notes: list[str]) -> Table:
    """The table with a column of labels, and with the other columns of their sheet aside."""
    labels, rows = _open(request, notes)
    ours = [table.named(request.series, "--series")] if request.series else id_columns(table)
    sheet = _sheet(rows, {cell for column in ours for cell in column.cells})
    if sheet and not request.series:
        ours = id_columns(table, sheet)
    if sheet is None or not (pair := matching_ids(ours, _keys(sheet))):
        units = ours[0].cells if request.series else range(len(table.first.cells))
        places, distinct = pd.factorize(pd.Series(units))
        ids = ours[0].cells if ours else ()
        labels = _in_order(labels, sheet, [len(distinct)], ids, request, notes)
        column = Column(_LABELS, [labels[place] for place in places], table.first.lines)
        return replace(
            table, columns=table.columns | {_LABELS: column}, target=_LABELS, aside=[_LABELS]
        )
    key, theirs = pair
    column, rows_of = _labels_in(sheet, theirs, request, notes), dict[str, int]()
    for row, name in enumerate(theirs.cells):
        earlier = column.cells[rows_of.setdefault(name, row)]
        if name and earlier != column.cells[row]:
            raise InputError(
                f"Line {theirs.lines[row]} of --labels gives {name!r} the label "
                f"{column.cells[row]!r}, and an earlier one {earlier!r}. Keep one."
            )
    rows_of.pop("", None)
    if absent := [name for name in dict.fromkeys(key.cells) if name not in rows_of]:
        notes.append(f"--labels has no line for {listing(absent)}.")
    others = [
        c
        for k, c in sheet.columns.items()
        if k not in table.columns and k not in (theirs.name, column.name)
    ]
    order = [rows_of.get(name, -1) for name in key.cells]
    added = {c.name: c.take(order) for c in (*others, replace(column, name=_LABELS))}
    return replace(
        table,
        columns=table.columns | added,
        target=_LABELS,
        keys=[*table.keys, key.name],
        aside=added.keys(),
    )


def _open(request: Request, notes: list[str]) -> tuple[list[str], list[Row]]:
    """The file read as one label a line, and as rows of cells."""
    assert request.labels is not None
    content = unpack(request.labels, request.max_memory)
    if content.startswith(NUMPY):
        with parsing():
            return as_text(read_npy(io.BytesIO(content), len(content))), []
    if (found := binary_format(content)) == "a file of arrays":
        raise InputError("--labels takes text, a table or one array in .npy.")
    if found:
        rows = split_binary(found, content, replace(request, sheet=None), notes).rows
        return [" ".join(cells) for _, cells in rows], rows
    text = text_of(content, request, notes)
    if head := _CLS.match(text):
        names, labels = head[1].split(), tidy(text[head.end() :]).split()
        codes = {str(code): name for code, name in enumerate(names)}
        coded = set(labels) <= codes.keys() and not set(labels) <= set(names)
        return [codes[label] for label in labels] if coded else labels, []
    rows, lines = without_comments(split_text(text).rows, set(), notes), text.split("\n")
    labels = [tidy(lines[line - 1].replace('"', "")) for line, _ in rows]
    return (labels[0].replace(",", " ").split(), []) if len(labels) == 1 else (labels, rows)


def _sheet(rows: list[Row], ids: set[str]) -> Table | None:
    """The rows as a table, if they have several columns."""
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 0
    title = rows and rows[0][1][0] not in ("", *ids) and not any(rows[0][1][1:])
    rows = rows[1:] if title and len(rows[0][1]) != width - 1 else rows
    if width < 2 or len(rows) < 2:
        return None
    first = rows[0][1]
    first = [""] * (width - len(first)) + first[:width]  # R writes no name above its row names
    below = [[*cells, *[""] * width][:width] for _, cells in rows[1:]]
    recurs = any(cell in others for cell, *others in zip(first, *below, strict=True))
    header = not first[0] or not (recurs or ids.intersection(first))
    names = [(header and cell) or f"column {n}" for n, cell in enumerate(first, start=1)]
    lines = [line for line, _ in rows[header:]]
    cells = zip(*(below if header else [first, *below]), strict=True)
    columns = {
        name: Column(name, list(each), lines) for name, each in zip(names, cells, strict=True)
    }
    return Table(columns, header, None)


def _keys(sheet: Table) -> list[Column]:
    """The columns in which most cells differ."""
    return [c for c in sheet.columns.values() if 2 * len(set(c.cells)) > len(c.cells) - 1]


def _labels_in(sheet: Table, key: Column | None, request: Request, notes: list[str]) -> Column:
    others = [
        name
        for name, column in sheet.columns.items()
        if not (key and name == key.name) and any(column.cells)
    ]
    named = present([request.target] if request.target else LABEL_NAMES, others)
    if len(others) == 1:
        return sheet.columns[others[0]]
    if not others:
        raise InputError("--labels has ids, but no labels beside them.")
    if not named:
        raise InputError(f"Name one of --labels' columns with --target: {listing(others, 40)}.")
    notes.append(f"Took the labels from column {named[0]!r} of --labels.")
    return sheet.columns[named[0]]


def _in_order(
    labels: list[str],
    sheet: Table | None,
    sizes: Sequence[int],
    ids: Sequence[str],
    request: Request,
    notes: list[str],
) -> list[str]:
    """Labels that no id joins to the samples, so that they must be in the samples' order."""
    if sheet is not None:
        counter = sheet.first if numbers_rows(sheet.first) else None
        unique = [c for c in id_columns(sheet) if len(set(c.cells)) > 0.9 * len(c.cells)]
        if theirs := next((column for column in unique if column is not counter), None):
            raise InputError(
                f"The lines of --labels name {listing(theirs.cells, 3)}, which are not this file's "
                f"samples, {listing(ids, 3) or 'as these have no ids'}. Give one label a line, or "
                "--transpose if each column is a sample."
            )
        if counter or present([request.target or "", *LABEL_NAMES], list(sheet.columns)):
            labels = list(_labels_in(sheet, counter, request, notes).cells)
    if len(labels) not in sizes and len(labels) - 1 in sizes and labels[0] not in labels[1:]:
        notes.append(f"Took the first line of the labels, {labels.pop(0)!r}, as a heading.")
    if len(labels) not in sizes:
        remedy = "If each column is a sample, give --transpose."
        if request.transpose:
            remedy = f"If any of {listing(ids)} is no sample, leave it out with --ignore."
        raise InputError(
            f"It has {sizes[0]} samples, but --labels has {len(labels)} labels. {remedy}"
        )
    return labels
