"""Finding the table in a grid: its header, and which rows are data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from reproduce.core.errors import InputError
from reproduce.readers.cells import Column, is_missing, is_number
from reproduce.readers.grids import Grid, Row
from reproduce.readers.samples import LABEL_NAMES, Request, count, listing, require

SAMPLE_ID = "sample id"  # the name of a transposed table's first row, if that names its samples
_PREAMBLE = 60  # rows in which the header is sought
_FURTHER_HEADERS = 4  # lines of units, types or roles under the names
_CHROMOSOME = re.compile(r"(?i)#?chr(om(osome)?)?")  # names, even where they look like numbers
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average)\b[^\d]{0,12}", re.I)


@dataclass(frozen=True)
class Table:
    """Named columns of cells.

    Attributes
    ----------
    units
        The row of words under the header, if there is one.
    target
        The column that the file itself, or ``--labels``, gives as the labels.
    keys
        The columns by which it was joined to another file.
    aside
        The columns that came with ``--labels``, which are no features.
    skipped
        The folded names of the file's columns that a transposed table did not take as samples.
    views
        The columns from each file, if there were several.
    """

    columns: dict[str, Column]
    header: bool
    delimiter: str | None
    nominal: Collection[str] = ()
    units: Sequence[str] = ()
    target: str | None = None
    keys: Collection[str] = ()
    aside: Collection[str] = ()
    skipped: Collection[str] = ()
    views: dict[str, list[str]] = field(default_factory=dict)

    @property
    def first(self) -> Column:
        """The first column."""
        return next(iter(self.columns.values()))

    def take(self, rows: Sequence[int]) -> "Table":
        """These rows."""
        return replace(self, columns={k: column.take(rows) for k, column in self.columns.items()})

    def named(self, name: str, option: str) -> Column:
        """The column that the user gave with an option."""
        names = list(self.columns)
        return self.columns[names[require(name, names, option)]]

    def roles(self, request: Request) -> set[str]:
        """The columns that an option keeps from being features or labels."""
        ignored = (name for name in request.ignore if name.casefold() not in self.skipped)
        roles = {self.named(name, "--ignore").name for name in ignored}
        for option in ("groups", "series", "time"):
            if (name := getattr(request, option)) is not None:
                roles.add(self.named(name, f"--{option}").name)
        return roles


def without_comments(rows: list[Row], known: set[str], notes: list[str]) -> list[Row]:
    """Skip the lines that begin with ``#``, ``!`` or ``%``, but not a header or ids that do.

    ``known`` are names to expect, folded.
    """
    marked = {line for line, c in rows if c[0].startswith(("#", "!", "%")) and not is_missing(c[0])}
    plain = [row for row in rows if row[0] not in marked]
    if not marked or not plain:
        return rows
    start, first = plain[0]
    width = Counter(len(cells) for _, cells in plain[:100]).most_common(1)[0][0]
    below = [cells for _, cells in plain[1:100] if len(cells) == len(first)]
    recurs = any(c and c in other for c, *other in zip(first, *below, strict=True))
    headless = len(first) == width and (recurs or 2 * sum(map(is_number, first)) >= width)
    ids = len(plain) == 1 or sum(line > start for line in marked) > len(plain)

    def hits(cells: list[str]) -> int:
        return len(known & {cell.casefold() for cell in cells})

    def is_comment(line: int, cells: list[str]) -> bool:
        if line < start and cells[0] == "#" and len(cells) == width + 1:  # as NumPy writes names
            cells.pop(0)
        if len(cells) < width or not any(cells[1:] or [ids]):
            return True
        if line < start:
            return not (ids or hits(cells) > hits(first) or (headless and not hits(first[1:])))
        return cells[0][1:2] == " " or not (ids or any(map(is_number, cells[1:])))

    comments = {line for line, cells in rows if line in marked and is_comment(line, cells)}
    if comments:
        notes.append(f"Skipped line {listing(sorted(comments))}, which looks like a comment.")
    return [row for row in rows if row[0] not in comments]


def transposed_table(grid: Grid, known: set[str], ignore: Sequence[str], notes: list[str]) -> Table:
    """The table whose columns are the grid's rows, each named by its first cell."""
    stems = {re.sub(r" \(\d+\)$", "", name) for name in known}
    asked = [row for row in grid.rows if row[1][0][:1] == "!" and row[1][0].casefold() in stems]
    others = [row for row in grid.rows if row not in asked]
    every = [*without_comments(others, known, notes), *asked]
    width = Counter(len(cells) for _, cells in every[-100:]).most_common(1)[0][0]
    rows = [row for row in every if any(row[1][1:]) or row[1][0].casefold() in known]
    rows = [row for row in rows if row[1][0].casefold() not in {"total", "sum"} - known]
    rows = [row for row in rows if len(row[1]) >= min(width - 1, 3)]
    if skipped := sorted({line for line, _ in every} - {line for line, _ in rows}):
        notes.append(f"Skipped line {listing(skipped)}, which looks like a title or a total.")
    if not rows:
        raise InputError("It has no rows of data.")
    if len(first := rows[0][1]) == width - 1:  # R writes no name above its row names
        first.insert(0, "")
    _check_widths(rows, width, width)
    header = not all(is_number(cells[0]) for _, cells in rows)
    given = [cell for cell in first[1:] if cell]
    ids = len(set(given)) == len(given) and not (first[0] and any(map(is_number, given)))
    if ids and first[0].casefold() not in {*known, *LABEL_NAMES}:
        first[0] = SAMPLE_ID
    # Beside the samples there may be columns of words, such as a gene's description.
    places = [i for i in range(header, width) if any(is_number(c[i]) for _, c in rows[1:])]
    places = places or [i for i in range(header, width) if any(c[i] for _, c in rows)]
    ignored = {name.casefold() for name in ignore}
    places = [i for i in places if first[i].casefold() not in ignored]
    places = [i for i in places if not _CHROMOSOME.fullmatch(first[i])]
    if words := [first[i] for i in sorted({*range(header, width)} - {*places}) if first[i]]:
        notes.append(f"Skipped the file's column {listing(words)}, which is no sample.")
    if not places:
        raise InputError("No column is left as a sample.")
    notes.append("Took each column as a sample. In messages, a line is one of the file's columns.")
    columns, seen, lines = {}, Counter[str](), [place + 1 for place in places]
    for number, (_, cells) in enumerate(rows, start=1):
        name = (header and str(cells[0])) or f"column {number}"
        seen[name] += 1
        name += f" ({seen[name]})" if seen[name] > 1 else ""  # gene symbols repeat
        columns[name] = Column(name, [cells[place] for place in places], lines)
    return Table(columns, header, grid.delimiter, skipped={word.casefold() for word in words})


def find_table(grid: Grid, known: set[str], notes: list[str]) -> Table:
    """Separate the data from titles, units and totals. ``known`` are names to expect, folded."""
    rows = grid.rows
    if grid.nominal is not None:
        return Table(_columns(rows[0], rows[1:], True), True, None, grid.nominal)
    rows = without_comments(rows, known, notes)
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
        if 2 * _tally(names, numeric)[0] > len(names):
            notes.append(f"Took line {rows[start][0]} as names, although most of it is numbers.")
    else:
        names, data = [""] * width, rows[start:]
        notes.append(
            f"Line {data[0][0]} looks like data, not names, so the columns are called "
            "'column 1', 'column 2' and so on."
        )
    if not data:
        raise InputError(f"Line {rows[start][0]} has names, but no data follow.")
    further: list[Row] = []
    while header and len(further) < _FURTHER_HEADERS and _describes_columns(data, numeric, further):
        further.append(data.pop(0))
    skipped = [(row, "units, or more of the header") for row in further]
    while len(data) > 1 and _is_footer(data, filled):
        skipped.append((data.pop(), "a total or a footnote"))
    kept = []
    for row in data:
        if header and row[1] == names:
            skipped.append((row, "the header again"))
        else:
            kept.append(row)
    for reason in dict.fromkeys(reason for _, reason in skipped):
        lines = sorted(row[0] for row, each in skipped if each == reason)
        notes.append(f"Skipped line {listing(lines)}, which looks like {reason}.")
    if len(kept) > 1 and all(len(cells) == len(names) + 1 for _, cells in kept):
        firsts = {cells[0] for _, cells in kept}
        if len(firsts) == len(kept) and all(cells[-1] for _, cells in kept):
            names.insert(0, "")  # R writes no name above its row names
            notes.append("The header is one name short; took the first column as row names.")
    roles = (
        zip(names, cells, strict=False)
        for _, cells in further
        if cells[0] != "class" or not any(cells[1:])
    )
    return Table(
        _columns((rows[start][0], names), kept, header),
        header,
        grid.delimiter,
        units=further[0][1] if further else (),
        target=next((name for name, role in chain(*roles) if name and role == "class"), None),
    )


def _describes_columns(data: list[Row], numeric: list[int], above: list[Row]) -> bool:
    """Whether the first row of data has words where numbers belong, or like no other row's."""
    cells, below = data[0][1], [other for _, other in data[1:5000]]
    numbers, words = _tally(cells, numeric)
    if numbers or not below:
        return False
    if words > (len(numeric) > 2) or set(cells) == {"", "-"}:
        return True
    columns = zip(cells, *(other for other in below if len(other) >= len(cells)), strict=False)
    given = [(cell, set(other)) for cell, *other in columns if not is_missing(cell)]
    few = sum(2 * len(other) <= len(below) for _, other in given)
    return few + 2 * words > (not above) and not any(cell in other for cell, other in given)


def _tally(cells: list[str], numeric: list[int]) -> tuple[int, int]:
    """How many numbers, and how many words, a row has in the columns of numbers."""
    given = [cells[i] for i in numeric if i < len(cells) and not is_missing(cells[i])]
    numbers = sum(map(is_number, given))
    return numbers, len(given) - numbers


def _find_header(
    rows: list[Row], numeric: list[int], filled: int, known: set[str]
) -> tuple[int, bool]:
    """The position of the table's first row, and whether that row holds names."""
    filled_in = (sum(map(bool, cells)) for _, cells in rows[:_PREAMBLE])
    wide = [index for index, n in enumerate(filled_in) if n > 0.6 * filled] or [0]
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
            novel += 2 * len(set(column)) <= len(column) and not all(map(is_missing, column))
    return novel > recurring or not (numeric or recurring)


def _is_footer(data: list[Row], filled: int) -> bool:
    cells = data[-1][1]
    index, first = next((index, cell) for index, cell in enumerate(cells) if cell)
    if filled > 2 and sum(map(bool, cells)) == 1 and " " in first and not is_number(first):
        return True
    above = (other[index] for _, other in data[:-1] if index < len(other))
    return bool(_SUMMARY.fullmatch(first)) and first not in above


def _check_widths(rows: list[Row], needed: int, most: int) -> None:
    for line, cells in rows:
        if len(cells) < needed or any(cells[most:]):
            cause = "The line is cut short, or lacks a separator"
            if len(cells) > needed:
                cause = "A separator inside a value, a decimal comma too, needs quotation marks"
            raise InputError(
                f"Line {line} has {count(len(cells), 'cell')}, but the table has "
                f"{count(needed, 'column')}. {cause}."
            )


def _columns(head: Row, rows: list[Row], header: bool) -> dict[str, Column]:
    if not rows:
        raise InputError("It has no rows of data.")
    names, lines = head[1], [line for line, _ in rows]
    needed = max((index + 1 for index, name in enumerate(names) if name), default=len(names))
    _check_widths(rows, needed, len(names))
    found: dict[str, Column] = {}
    for index, name in enumerate(names):
        column = [cells[index] if index < len(cells) else "" for _, cells in rows]
        if name or any(column) or (not header and index < len(names) - 1):
            name = str(name) or f"column {index + 1}"
            if name in found:
                raise InputError(
                    f"Line {head[0]}: two columns are named {name!r}. Rename one, or give "
                    "--transpose if each column is a sample."
                )
            found[name] = Column(name, column, lines)
    return found
