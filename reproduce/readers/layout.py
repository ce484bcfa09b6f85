"""Finding the table in a grid: its header, and which rows are data."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from reproduce.core.errors import InputError
from reproduce.readers.cells import is_missing, is_number
from reproduce.readers.grids import Grid, Row
from reproduce.readers.samples import LABEL_NAMES, count, listing

_PREAMBLE = 60  # rows in which the header is sought
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average)\b[^\d]{0,12}", re.I)


@dataclass(frozen=True)
class Table:
    """Named columns of cells, and each row's line in the file."""

    names: list[str]
    columns: list[tuple[str, ...]]
    lines: list[int]
    header: bool


def find_table(grid: Grid, known: set[str], notes: list[str]) -> Table:
    """Separate the data from titles, units and totals. ``known`` are names to expect, folded."""
    rows = grid.rows
    if not rows:
        raise InputError("It is empty.")
    body = [cells for _, cells in rows[min(len(rows) // 2, _PREAMBLE) :][:100]]
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [cells for cells in body if len(cells) == width]
    numeric = []
    for index, column in enumerate(zip(*body, strict=True)):
        given = [cell for cell in column if not is_missing(cell)]
        if 2 * sum(map(is_number, given)) > len(given):
            numeric.append(index)
    filled = sorted(sum(map(bool, cells)) for cells in body)[len(body) // 2]

    start, header = _find_header(rows, numeric, filled, known)
    if start:
        notes.append(f"Skipped {count(start, 'line')} above the table, at line {rows[start][0]}.")
    if header:
        names, data = list(rows[start][1]), rows[start + 1 :]
    else:
        names, data = [""] * width, rows[start:]
        notes.append(
            f"Line {data[0][0]} looks like data, not names, so the columns are called "
            "'column 1', 'column 2' and so on."
        )
    if not data:
        raise InputError(f"Line {rows[start][0]} has names, but no data follow.")
    skipped = []
    if header and len(data) > 1 and _are_units(data[0][1], numeric):
        skipped.append((data.pop(0), "units"))
    while len(data) > 1 and _is_footer(data, filled):
        skipped.append((data.pop(), "a total or a footnote"))
    kept = []
    for row in data:
        if header and row[1] == names:
            skipped.append((row, "the header again"))
        elif row[1][0].startswith("# ") or (row[1][0].startswith("#") and len(row[1]) < width):
            skipped.append((row, "a comment"))
        else:
            kept.append(row)
    for reason in dict.fromkeys(reason for _, reason in skipped):
        lines = sorted(row[0] for row, each in skipped if each == reason)
        notes.append(f"Skipped line {listing(lines)}, which looks like {reason}.")
    if not kept:
        raise InputError("It has no rows of data.")
    if len(kept) > 1 and all(len(cells) == len(names) + 1 for _, cells in kept):
        firsts = {cells[0] for _, cells in kept}
        if len(firsts) == len(kept) and all(cells[-1] for _, cells in kept):
            names.insert(0, "")  # R writes no name above its row names
            notes.append("The header is one name short; took the first column as row names.")
    return _columns(names, kept, header, rows[start][0])


def _tally(cells: list[str], numeric: list[int]) -> tuple[int, int]:
    """How many numbers, and how many words, a row has in the columns of numbers."""
    given = [cells[i] for i in numeric if i < len(cells) and not is_missing(cells[i])]
    numbers = sum(map(is_number, given))
    return numbers, len(given) - numbers


def _are_units(cells: list[str], numeric: list[int]) -> bool:
    numbers, words = _tally(cells, numeric)
    return not numbers and words > (len(numeric) > 2)


def _find_header(
    rows: list[Row], numeric: list[int], filled: int, known: set[str]
) -> tuple[int, bool]:
    """The position of the table's first row, and whether that row holds names."""
    wide = [
        index
        for index, (_, cells) in enumerate(rows[:_PREAMBLE])
        if sum(map(bool, cells)) > 0.6 * filled and not (cells[0][:1] == "#" and len(cells) == 1)
    ] or [0]
    hits = [len(known & {cell.casefold() for cell in rows[index][1]}) for index in wide]
    if max(hits) > 1:
        return wide[hits.index(max(hits))], True
    candidates = []
    for index in wide:
        numbers, words = _tally(rows[index][1], numeric)
        if words <= numbers:
            break
        candidates.append(index)
    if not candidates:
        return wide[0], _are_names(rows, wide[0], numeric, known)

    def merit(index: int) -> tuple[int, bool, bool]:
        """Of two full rows of words the second is units, unless a gap parts it from the first."""
        line, cells = rows[index]
        joined = index + 1 < len(rows) and rows[index + 1][0] == line + 1
        named = any(cell.casefold() in known or cell.casefold() in LABEL_NAMES for cell in cells)
        return len(set(cells) - {""}), named, joined

    return max(candidates, key=merit), True


def _are_names(rows: list[Row], start: int, numeric: list[int], known: set[str]) -> bool:
    """Whether a row that could be data is a header: of years, wavelengths or words above words."""
    cells = rows[start][1]
    below = [other for _, other in rows[start + 1 : start + 5000] if len(other) == len(cells)]
    if not below:
        return not any(map(is_number, cells))
    if _tally(cells, numeric)[1] or (not cells[0] and all(other[0] for other in below)):
        return True
    numbers = [cells[i] for i in numeric if i < len(cells)]
    counting = all(cell.isdecimal() and len(cell) < 9 for cell in numbers) and len(numbers) > 2
    if counting and all(int(b) - int(a) == 1 for a, b in pairwise(numbers)):
        return True
    novel, recurring = 0, 0
    for index, (cell, column) in enumerate(zip(cells, zip(*below, strict=True), strict=True)):
        if index in numeric or is_missing(cell):
            continue
        if cell in column:
            recurring += 1
        elif cell.casefold() in known or cell.casefold() in LABEL_NAMES:
            return True
        else:
            novel += 2 * len(set(column)) <= len(column)
    return novel > recurring or not (numeric or recurring)


def _is_footer(data: list[Row], filled: int) -> bool:
    cells = data[-1][1]
    index, first = next((index, cell) for index, cell in enumerate(cells) if cell)
    if filled > 2 and sum(map(bool, cells)) == 1 and " " in first and not is_number(first):
        return True
    above = (other[index] for _, other in data[:-1] if index < len(other))
    return bool(_SUMMARY.fullmatch(first)) and first not in above


def _columns(names: list[str], rows: list[Row], header: bool, header_line: int) -> Table:
    needed = max((index + 1 for index, name in enumerate(names) if name), default=len(names))
    for line, cells in rows:
        if len(cells) < needed or any(cells[len(names) :]):
            cause = "The line is cut short, or lacks a separator"
            if len(cells) > needed:
                cause = "A separator inside a value, a decimal comma too, needs quotation marks"
            raise InputError(
                f"Line {line} has {count(len(cells), 'cell')}, but the table has "
                f"{count(needed, 'column')}. {cause}."
            )
    padded = (cells[: len(names)] + [""] * (len(names) - len(cells)) for _, cells in rows)
    found: dict[str, tuple[str, ...]] = {}
    for index, (name, column) in enumerate(zip(names, zip(*padded, strict=True), strict=True)):
        if name or any(column) or (not header and index < len(names) - 1):
            name = str(name) or f"column {index + 1}"
            if name in found:
                raise InputError(f"Line {header_line}: two columns are named {name!r}. Rename one.")
            found[name] = column
    return Table(list(found), list(found.values()), [line for line, _ in rows], header)
