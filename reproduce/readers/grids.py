"""Rows of cells from delimited text, a workbook or a DataFrame, each with its line number."""

import csv
import datetime
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.core.text import tidy
from reproduce.readers.content import SMALLER, ZIP, check_cells, parsing, unzipped_size
from reproduce.readers.samples import Request, listing, present, require

Row = tuple[int, list[str]]

_PLAIN = re.compile("[!-~]*")  # nothing to tidy
_RUN_TOGETHER = re.compile(r"(?<!\S)[-+.\d]+( +[-+.\d]+(?!\S)|  +\S)|\S  +[-+.]?\d")


class Exact(str):
    """A number that was stored as one: its point is a decimal point, whatever the text uses."""

    __slots__ = ()


@dataclass(frozen=True)
class Grid:
    """The rows that are not empty.

    If the format declares its columns, the first row names them, and ``nominal`` is the set of
    those that it declares to be categories.
    """

    rows: list[Row]
    delimiter: str | None = None
    nominal: set[str] | None = None


def split_text(text: str) -> Grid:
    """Split on the delimiter that gives the most rows of one width."""
    text = re.sub(r"(?m)^```\w*$", "", text)
    if "#" in text[: 2**16]:  # a stray quotation mark in a comment opens no cell
        text = re.sub(
            r"(?m)^#.*", lambda c: c[0].replace('"', "") if c[0].count('"') % 2 else c[0], text
        )
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = max("\t;|,", key=lambda each: _regularity(text, each))
        regularity = _regularity(text, delimiter)
        mixed = delimiter == "\t" and _RUN_TOGETHER.search(text[: 2**16])
        if regularity < 0.4 or mixed:
            spaced = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text).replace("\t", " ")
            if _regularity(spaced, " ") >= max(0.6, regularity):
                delimiter, text = " ", spaced
    # One more line shows whether a quotation mark is still open at the end.
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=delimiter, skipinitialspace=True)
    last = text.count("\n") + 2
    rows: list[Row] = []
    line = 1
    unclosed = "Line {}: a quotation mark opens a cell and is not closed where the cell ends."
    try:
        for cells in reader:
            if reader.line_num > line:
                swallowed = (part for cell in cells for part in cell.split("\n")[1:])
                width = max(len(cells), len(rows[-1][1]) if rows else 0, 3)
                if reader.line_num == last or (
                    delimiter != " " and any(p.count(delimiter) >= width - 1 for p in swallowed)
                ):
                    raise InputError(unclosed.format(line))
            if not _PLAIN.fullmatch("".join(cells)):
                cells = [tidy(cell) for cell in cells]
            if any(cells):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{unclosed.format(line)[:-1]}, or it is too long ({error}).") from None
    return Grid(rows, delimiter)


def _regularity(text: str, delimiter: str) -> float:
    """The share of the first rows that have the commonest width above 1."""
    lines = (line for line in text[: 2**20].split("\n") if line.strip() and line[0] not in "#!")
    reader = csv.reader(islice(lines, 300), delimiter=delimiter, skipinitialspace=True)
    try:
        widths = Counter(map(len, reader))
    except csv.Error:
        return 0.0
    return max((n / widths.total() for width, n in widths.items() if width > 1), default=0.0)


def split_binary(found: str, content: bytes, request: Request, notes: list[str]) -> Grid:
    """The table in a workbook, or in a Parquet or Stata file."""
    if found == "a workbook":
        return _split_workbook(content, request, notes)
    with parsing():
        if found == "a Stata file":
            frame = _stata(content, request, notes)
        else:
            from pyarrow import parquet

            file = parquet.ParquetFile(io.BytesIO(content))
            check_cells(file.metadata.num_rows, file.metadata.num_columns, request.max_memory)
            frame = file.read(use_threads=False).to_pandas(use_threads=False)
    return split_frame(frame, request)


def _stata(content: bytes, request: Request, notes: list[str]) -> pd.DataFrame:
    """Value labels stand for their codes, unless only some values have one, as in 99 "Refused"."""
    trained = request.trained
    types = dict(zip(trained.columns, trained.types, strict=False)) if trained else {}
    with pd.read_stata(io.BytesIO(content), iterator=True) as file:
        frame, known = file.read(convert_categoricals=False), file.value_labels()
        sets = zip(frame, file._lbllist, strict=True)  # pandas has no public list of these
    for name, labels in [(name, known[title]) for name, title in sets if title in known]:
        codes = frame[name].dropna()
        if types.get(name, "text" if codes.isin(labels).all() else "number") == "text":
            frame[name] = codes.map(labels).fillna(codes.map(as_cell)).astype("category")
        elif named := [f"{code} ({labels[code]})" for code in labels if (codes == code).any()]:
            notes.append(f"In column {name!r}, {listing(named)} is a number; see --missing.")
    return frame


def _split_workbook(content: bytes, request: Request, notes: list[str]) -> Grid:
    """The sheet that was asked for, else the visible one with the most cells."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum, load_workbook

    if content.startswith(ZIP):
        check_memory(6 * unzipped_size(content), request.max_memory, "This workbook", SMALLER)
    with parsing():
        book = load_workbook(io.BytesIO(content))
        shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        titles = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]
        if request.sheet is not None:
            titles = [book.sheet_names[require(request.sheet, book.sheet_names, "--sheet")]]
        sheets = {title: _sheet(book.get_sheet_by_name(title), request) for title in titles}
    if not sheets:
        raise InputError("The workbook has no visible sheet. Name one with --sheet.")
    title = max(sheets, key=lambda name: sum(sum(map(bool, cells)) for _, cells in sheets[name]))
    if others := [name for name in sheets if name != title and sheets[name]]:
        notes.append(f"Read the largest sheet, {title!r}, not {listing(others)}; --sheet chooses.")
    return Grid(sheets[title])


def _sheet(sheet: Any, request: Request) -> list[Row]:
    if sheet.end is None:
        return []
    check_cells(sheet.end[0] + 1, sheet.end[1] + 1, request.max_memory, a_cell=50)
    values = np.array(sheet.to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        title = left == sheet.start[1] and (values[top : top + 1] != "").sum() == 1
        block = values[top : bottom + 1, left : (left if title else right) + 1]
        block[:] = block[:1, :1]
    filled = values != ""
    lines = np.flatnonzero(filled.any(axis=1))
    values = values[lines][:, filled.any(axis=0)]
    rows = zip((lines + 1).tolist(), ([*map(as_cell, row)] for row in values), strict=True)
    return [row for row in rows if any(row[1])]


def split_frame(frame: pd.DataFrame, request: Request) -> Grid:
    """Lines count as they would in a CSV file. An index that says anything comes first."""
    check_cells(len(frame), len(frame.columns), request.max_memory)
    if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        index = frame.index.to_frame(index=False)
        index.columns = [name or "row id" for name in frame.index.names]
        index = index.loc[:, ~index.columns.isin(list(frame)) & ~index.columns.duplicated()]
        frame = pd.concat([index, frame.reset_index(drop=True)], axis=1)
    levels = (name if isinstance(name, tuple) else [name] for name in frame)
    names = [tidy(":".join(map(str, parts)).rstrip(":")) for parts in levels]
    values = frame.astype(object).where(frame.notna(), None).to_numpy(copy=True)
    for place in np.flatnonzero(frame.dtypes == "object"):
        if not any(map(pd.api.types.is_list_like, values[:, place])):
            continue
        if not present(request.ignore, [names[place]]):
            raise InputError(
                f"Column {names[place]!r} holds lists, not one value in each cell. Spread them "
                "over columns, or leave it out with --ignore."
            )
        values[:, place] = None
    rows = [(line, [*map(as_cell, row)]) for line, row in enumerate(values, start=2)]
    return Grid([(1, names), *rows], nominal=set(compress(names, frame.dtypes == "category")))


def as_cell(value: Any) -> str:
    """A stored value as text."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Exact(str(value).removesuffix(".0"))
    if isinstance(value, datetime.timedelta):
        return Exact(repr(value.total_seconds() / 86400))
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return "" if value is None else tidy(str(value))
