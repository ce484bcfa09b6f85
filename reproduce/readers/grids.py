"""Rows of cells from delimited text or a workbook, each with its line number."""

import csv
import datetime
import io
import re
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory
from reproduce.readers.content import tidy, unzipped_size
from reproduce.readers.samples import Request, listing, require

Row = tuple[int, list[str]]

_PLAIN = re.compile("[!-~]*")  # nothing to tidy


class Exact(str):
    """A workbook's number, whose point is a decimal point whatever the text cells use."""


@dataclass(frozen=True)
class Grid:
    """The rows that are not empty. ``delimiter`` is None for a workbook."""

    rows: list[Row]
    delimiter: str | None


def split_text(text: str) -> Grid:
    """Split on the delimiter that gives the most rows of one width."""
    text = re.sub(r"(?m)^```\w*$", "", text)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = max("\t;|,", key=lambda each: _regularity(text, each))
        if _regularity(text, delimiter) < 0.4:
            spaced = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text).replace("\t", " ")
            if _regularity(spaced, " ") > 0.6:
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
    lines = (line for line in text[: 2**20].split("\n") if line.strip() and line[0] != "#")
    reader = csv.reader(islice(lines, 300), delimiter=delimiter, skipinitialspace=True)
    try:
        widths = Counter(map(len, reader))
    except csv.Error:
        return 0.0
    return max((n / widths.total() for width, n in widths.items() if width > 1), default=0.0)


def split_workbook(content: bytes, request: Request, notes: list[str]) -> Grid:
    """The sheet that was asked for, else the visible one with the most cells."""
    import openpyxl

    way_out = "Keep a subsample of its rows"
    check_memory(6 * unzipped_size(content), request.max_memory, "This workbook", way_out)
    sheets: dict[str, list[list[tuple[int, int, str]]]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            chosen = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if request.sheet is not None:
                titles = [sheet.title for sheet in book.worksheets]
                chosen = [book.worksheets[require(request.sheet, titles, "--sheet")]]
            for sheet in chosen:
                sheet.reset_dimensions()  # some programs declare a wrong size
                filled = (
                    [(line, i, _cell(value)) for i, value in enumerate(row) if value is not None]
                    for line, row in enumerate(sheet.iter_rows(values_only=True), start=1)
                )
                sheets[sheet.title] = [row for row in filled if any(cell for *_, cell in row)]
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise InputError(f"The workbook is damaged ({error}).") from None
    if not sheets:
        raise InputError("The workbook has no visible sheet. Name one with --sheet.")
    title = max(sheets, key=lambda name: sum(map(len, sheets[name])))
    if others := [name for name in sheets if name != title and sheets[name]]:
        notes.append(f"Read the largest sheet, {title!r}, not {listing(others)}; --sheet chooses.")
    used = sorted({index for row in sheets[title] for _, index, cell in row if cell})
    check_memory(50 * len(used) * len(sheets[title]), request.max_memory, "This sheet", way_out)
    rows = []
    for row in sheets[title]:
        cells = {index: cell for _, index, cell in row}
        rows.append((row[0][0], [cells.get(index, "") for index in used]))
    return Grid(rows, None)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Exact(repr(value).removesuffix(".0"))
    if isinstance(value, datetime.timedelta):
        return Exact(repr(value.total_seconds() / 86400))
    return tidy(str(value))
