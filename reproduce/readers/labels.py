"""Finding the labels, in a table or in a file of their own, and a table's groups."""

import io
import re
from collections import Counter
from collections.abc import Sequence

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.core.text import decode, tidy
from reproduce.readers.cells import Column, categories, to_number
from reproduce.readers.content import NUMPY, parsing, unpack
from reproduce.readers.grids import split_text
from reproduce.readers.layout import SAMPLE_ID, Table
from reproduce.readers.samples import LABEL_NAMES, Request, listing, present
from reproduce.readers.variables import as_text, read_npy


def read_labels(
    request: Request, sizes: Sequence[int], notes: list[str], ids: Sequence[str] = ()
) -> list[str]:
    """One label a line, as many as one of ``sizes``; or lines that start with the ids."""
    assert request.labels is not None
    content = unpack(request.labels, request.max_memory)
    if content.startswith(NUMPY):
        with parsing():
            labels = as_text(read_npy(io.BytesIO(content), len(content)))
    else:
        text = decode(content, request.encoding, notes)
        rows = [cells for _, cells in split_text(text).rows if len(cells) > 1]
        matched = {cells[0] for cells in rows}.intersection(ids)
        if len(set(ids)) == len(ids) and 2 * len(matched) > min(len(ids), len(rows)):
            return _labels_by_id(rows, ids, request, notes)
        labels = [tidy(line) for line in text.replace('"', "").split("\n") if line.strip()]
        if len(labels) == 1:
            labels = labels[0].replace(",", " ").split()
        elif len(rows) == len(set(labels)) == len(labels):
            raise InputError(
                f"The lines of --labels start with {listing((cells[0] for cells in rows), 3)}, "
                f"which are not this file's samples, {listing(ids, 3) or 'as these have no ids'}. "
                "Give one label a line, or --transpose if each column is a sample."
            )
        elif len(labels) not in sizes and len(labels) - 1 in sizes and labels[0] not in labels[1:]:
            notes.append(f"Took the first line of the labels, {labels.pop(0)!r}, as a heading.")
    if len(labels) not in sizes:
        raise InputError(
            f"It has {sizes[0]} samples, but --labels has {len(labels)} labels. If each column is "
            "a sample, give --transpose."
        )
    return labels


def _labels_by_id(
    rows: list[list[str]], ids: Sequence[str], request: Request, notes: list[str]
) -> list[str]:
    """From rows of an id and a label, or from the target's column in a sheet of samples."""
    # Places count from the end, since R writes no name above its row names.
    header, place = rows[0], -1
    if len(rows[-1]) > 2:
        if not (named := present([request.target] if request.target else LABEL_NAMES, header)):
            raise InputError(f"Name one of --labels' columns with --target: {listing(header, 40)}.")
        place = header.index(named[0]) - len(header)
        notes.append(f"Took the labels from column {named[0]!r} of --labels.")
    by_id = {cells[0]: cells[place] for cells in rows if len(cells) == len(rows[-1])}
    if absent := [name for name in ids if name not in by_id]:
        notes.append(f"--labels has no line for {listing(absent)}.")
    return [by_id.get(name, "") for name in ids]


def table_labels(
    table: Table, taken: set[str], request: Request, notes: list[str]
) -> tuple[str | None, Array]:
    """The name of the column of labels, unless they have a file of their own, and the labels."""
    if request.labels is None:
        target = _target(table, taken, request, notes)
        cells = table.columns[target].cells
        return target, categories(cells, f"column {target!r}", notes, request.literals)
    if request.series:
        keys = table.named(request.series, "--series").cells
        ids = list(dict.fromkeys(keys))
        by_key = dict(zip(ids, read_labels(request, [len(ids)], notes, ids), strict=True))
        labels = [by_key[key] for key in keys]
    else:
        ids = list(next(iter(table.columns.values())).cells)
        labels = read_labels(request, [len(ids)], notes, ids)
    return None, categories(labels, "the labels", notes, request.literals)


def _target(table: Table, taken: set[str], request: Request, notes: list[str]) -> str:
    names = list(table.columns)
    # A column y beside a column x is a coordinate.
    usual = [name for name in LABEL_NAMES if name != "y" or not present(["x"], names)]
    wanted = [request.target] if request.target else usual
    named = present(wanted, names)
    if not named and request.transpose is None and not (request.series or request.ucr):
        _refuse_other_layouts(table, wanted, request)
    if request.target is not None:
        if (target := table.named(request.target, "--target").name) in taken:
            raise InputError(f"{request.target!r} is the target, so it cannot have another role.")
        return target
    free = [name for name in names if name not in taken]
    if request.ucr:
        unnamed = [name for name in free if name != SAMPLE_ID][:1]
    elif request.transpose:  # the last row is a measurement like the others
        texts = [n for n in free if n != SAMPLE_ID and table.columns[n].guess_type() == "text"]
        unnamed = [name for name in texts if name not in table.columns[name].cells]
    else:
        unnamed = free[-1:]
    named = [name for name in named if name in free]
    if not named and len(unnamed) != 1:
        raise InputError("It is not clear where the labels are. Give --target or --labels.")
    target = (named or unnamed)[0]
    notes.append(f"Took column {target!r} as the labels; --target names another.")
    return target


def table_groups(table: Table, request: Request, notes: list[str]) -> Array | None:
    """Each row's value in the column that ``request.groups`` names."""
    if request.groups is None:
        return None
    column = table.named(request.groups, "--groups")
    groups = categories(column.cells, f"column {column.name!r}", notes, request.literals)
    if "" in groups:
        cell = column.cells[list(groups).index("")]
        raise column.fault(cell, "names no group. With --groups every row needs one.")
    return groups


def _refuse_other_layouts(table: Table, wanted: list[str], request: Request) -> None:
    """With no column named as the labels, refuse a table whose last column is unlikely to be."""
    columns = list(table.columns.values())
    first, last = columns[0], columns[-1]
    if len(columns) < 4:
        return
    heads = [cell.casefold() for cell in (*table.units[:1], *first.cells)]
    in_a_row = any(heads.count(name.casefold()) == 1 for name in wanted)
    row_names = first.guess_type() == "text" and 2 * len(set(heads)) > len(heads)
    words = len(table.units) >= len(columns) and all(table.units[1 : len(columns)])
    numbered = len({re.sub(r"\d", "", column.name) for column in columns[-3:]}) == 1
    measured = last.guess_type() == "number" and not _are_codes(last)
    guessed = request.target is None and table.header
    if in_a_row or (guessed and row_names and (words or numbered or measured)):
        raise InputError(
            "No column is named as the labels, and it looks as if each column were a sample. If "
            "so, give --transpose. If each row is one, name the column of labels with --target."
        )
    labelled = _are_codes(first) or first.guess_type() == "text"
    if not (request.target or table.header) and labelled and measured:
        raise InputError(
            "It has no header, and the labels seem to come first. If each row is a series, as in "
            "the UCR archive, give --ucr. If the columns are features, give --target 'column 1'."
        )


def _are_codes(column: Column) -> bool:
    """Whether most cells hold one of a few whole numbers."""
    tally = Counter(column.cells)
    values = ((to_number(cell, "."), n) for cell, n in tally.items())
    whole = [n for value, n in values if value is not None and not value % 1]
    return 2 * sum(whole) > tally.total() >= 2 * len(whole) > 2
