"""Reading a column of cells as numbers, dates or text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.grids import Exact
from reproduce.readers.samples import Request, count, excerpt, listing

_UNKNOWN = frozenset(
    ["", "?", "na", "n/a", "nan", "null", "<na>", "nat", "\\n", "#n/a", "#nv", "#div/0!", "#value!"]
) | {"#ref!", "#name?", "#num!", "#null!"}
# These mean "missing" among numbers, but can be categories.
_MISSING = _UNKNOWN | {"-", "--", "–", "—", ".", "none", "missing", "unknown", "n.a."}
# What a laboratory writes for too little to measure.
_UNDETECTED = frozenset(
    ["nd", "n.d.", "n.d", "n/d", "not detected", "undetected", "undetectable", "bdl", "bql", "blq"]
) | {f"<{gap}{limit}" for gap in ("", " ") for limit in ("lod", "loq", "lloq", "dl", "mdl")}
_NO_NUMBER = _MISSING | _UNDETECTED
_QUALIFIED = re.compile(r"([<>≤≥])=? ?(.+)|(\()(.+)\)")

_PLAIN = re.compile(r"[-+.\deE]*", re.ASCII)
_NUMBER = {
    mark: re.compile(
        rf"([+-]?)[$€£¥]? ?(-?)((?:[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][+-]?\d+)? ?([%$€£¥]?)",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_SIGN = re.compile("[%$€£¥]|$")
_QUANTITY = re.compile(
    r"((?:[<>≤≥]=? ?)?[-+]?[\d.,]*\d) ?((?![eE][-+]?\d)(?:[^\W\d_]|°)[\w/°]{0,9})"
)
_DAY, _MONTH = (
    r"(?:[0-2]?\d|3[01])",
    "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*",
)
_DATE = re.compile(
    rf"(\d{{4}}([-/.]){_DAY}\2{_DAY}|{_DAY}([-/.]){_DAY}\3(\d\d){{1,2}}|\d{{4}}-\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ](\d\d){{1,2}}|{_MONTH} \d\d?, \d{{4}})([ T]\d\d?:\d\d.*)?"
    r"|([01]?\d|2[0-3]):[0-5]\d(:\d\d(\.\d+)?)?"
)
_NO_MONTH = re.compile(r"\d{4}-(?!0[1-9]|1[0-2])\d\d")  # as in the season 2012-13
_AS_THE_OTHERS = (
    "as the column's other values are. Correct it, empty the cell, or leave the column out with "
    "--ignore."
)


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers stands for no value, or for too little to measure."""
    return cell.lower() in _NO_NUMBER


def _unqualified(cell: str) -> tuple[str, str]:
    """The sign of a limit such as ``<0.7``, or the bracket of ``(0.44)``, and the number."""
    if cell.endswith("-") and cell[:1].isdigit():  # as ledgers write it
        return "-", "-" + cell[:-1]
    found = _QUALIFIED.fullmatch(cell)
    return (found[1] or found[3], found[2] or found[4]) if found else ("", cell)


def to_number(cell: str, mark: str) -> float | None:
    """A cell's value with this decimal mark, allowing thousands marks, currency and percent."""
    if isinstance(cell, Exact):
        return float(cell)
    found = _NUMBER[mark].fullmatch(cell.replace("−", "-"))
    if found is None:
        return np.inf if cell.lower().lstrip("+-") in ("inf", "infinity", "∞") else None
    sign, inner_sign, digits, exponent, unit = found.groups("")
    if not digits.replace(mark, "").isdigit():
        digits = re.sub(rf"[^\d{mark}]", "", digits)
    value = float((inner_sign or sign) + digits.replace(mark, ".") + exponent)
    return value / 100 if unit == "%" else value


def is_number(cell: str) -> bool:
    """Whether a cell is a number or a limit, with either decimal mark."""
    cell = _unqualified(cell)[1]
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def shown_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read with only one."""
    for cell in cells:
        if ("." in cell or "," in cell) and not isinstance(cell, Exact):
            point, comma = (to_number(_unqualified(cell)[1], mark) for mark in ".,")
            if (point is None) != (comma is None):
                return "." if comma is None else ","
    return None


def may_be_misspelt(text: str) -> bool:
    """Whether other capitals would mean the same. They do not in codes such as ``Aa`` or ``mM``."""
    letters = "".join(filter(str.isalpha, text.casefold()))
    return letters == "no" or (len(letters) > 2 and letters[::2] != letters[1::2])


def categories(
    cells: Sequence[str], what: str, notes: list[str], literals: Iterable[str] = ()
) -> Array:
    """Text, empty where unknown, with one spelling for each number and stray capitals mended.

    ``literals`` are real values, whatever they look like.
    """
    tally = Counter(cells)
    gaps = _UNKNOWN - {literal.lower() for literal in literals}
    spelling = {cell: "" if cell.lower() in gaps else str(cell) for cell in tally}
    if unknown := [cell for cell in tally if cell and not spelling[cell]]:
        notes.append(
            f"In {what}, took {listing(unknown)} as missing; --literal keeps a real value."
        )
    given = [cell for cell in tally if spelling[cell]]
    # Programs write an exponent with its sign, so 3E2 is a code.
    number = re.compile(r"[+-]?(0|[1-9]\d{0,20})([.,]\d{0,20})?([eE][+-]\d\d?)?", re.ASCII)
    for cell in filter(number.fullmatch, given):
        value = Decimal(cell.replace(",", ".")) + 0
        if value == value.to_integral_value() and not re.search(r",\d{3}$", cell):
            spelling[cell] = str(int(value))
        elif "e" in cell.lower():
            spelling[cell] = f"{value.normalize():f}"
    usual: dict[str, str] = {}
    for cell, n in tally.most_common():
        key = cell.casefold().rstrip(".")
        other = usual.setdefault(key, cell)
        if other != cell and spelling[cell] and may_be_misspelt(cell):
            if 3 * n <= tally[other]:  # two common spellings may be two things
                spelling[cell] = spelling[other]
                notes.append(f"In {what}, took {cell!r} ({count(n, 'time')}) as {other!r}.")
            else:
                notes.append(f"In {what}, {cell!r} and {other!r} count as different values.")
    return np.array([spelling[cell] for cell in cells], dtype=object)


@dataclass(frozen=True)
class Column:
    """A column's cells, and their lines in the file."""

    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    def fault(self, cell: str, problem: str) -> InputError:
        """An error at the first cell with this content."""
        line = self.lines[self.cells.index(cell)]
        return InputError(f"Line {line}, column {self.name!r}: {excerpt(cell)!r} {problem}")

    def take(self, rows: Sequence[int]) -> "Column":
        """These rows, with an empty cell for each -1."""
        cells = [self.cells[row] if row >= 0 else "" for row in rows]
        return Column(self.name, cells, [self.lines[row] for row in rows])

    @cached_property
    def plain(self) -> Array | None:
        """The values, if all are finite numbers as programs write them: the usual, quick case."""
        if _PLAIN.fullmatch("".join(self.cells)):
            with suppress(ValueError):
                values = np.array([float(cell or "nan") for cell in self.cells])
                return None if np.isinf(values).any() else values
        return None

    @cached_property
    def bare(self) -> tuple["Column", str]:
        """The cells without a unit such as kg, and that unit, if they all have the same."""
        tally = {} if self.plain is not None else Counter(self.cells)
        found = {cell: match for cell in tally if (match := _QUANTITY.fullmatch(cell))}
        if len(units := {match[2] for match in found.values()}) != 1:
            return self, ""
        cells = [found[cell][1] if cell in found else cell for cell in self.cells]
        return replace(self, cells=cells), units.pop()

    def guess_type(self, mark: str | None = None) -> str:
        """``"number"`` with any unit, ``"date"`` or ``"text"``, by what most of the cells are."""
        if self.plain is not None:
            return "number"
        tally = Counter(cell for cell in self.cells[:5000] if not is_missing(cell))
        tally = tally or Counter(cell for cell in self.cells if not is_missing(cell))
        if 2 * sum(n for cell, n in tally.items() if _DATE.fullmatch(cell)) > tally.total():
            return "text" if any(map(_NO_MONTH.fullmatch, self.cells)) else "date"
        marks = mark or ".,"
        odd = [cell for cell in tally if all(to_number(cell, m) is None for m in marks)]
        words = [cell for cell in odd if not (_unqualified(cell)[0] and is_number(cell))]
        # Such as 1, 2, 3, "4+". Beside a few whole numbers, "<1" is a grade too.
        grades = [tally[c] for c in (words if any(map(shown_mark, zip(tally))) else odd)]
        graded = (
            len(tally) <= 12 and min(grades, default=0) > 1 and 10 * sum(grades) > tally.total()
        )
        if 2 * sum(map(tally.__getitem__, words)) < tally.total() and not graded:
            return "number"
        bare, unit = self.bare
        measured = unit and len(words) > 5 and bare.guess_type(mark) == "number"
        return f"number {unit}" if measured else "text"

    def is_assay(self, training: bool) -> bool:
        """Whether any cell says that there was too little to measure."""
        # Models of format 1 took n.d. as missing; a later one remembers an assay.
        words = _UNDETECTED if training else _UNDETECTED - {"n.d."}
        cells = set(self.cells) if self.plain is None else ()
        return any(cell.lower() in words or cell.startswith(("<", "≤")) for cell in cells)

    def numbers(
        self, mark: str | None, delimiter: str | None, unit: str = "", assay: bool = False
    ) -> tuple[Array, str]:
        """Floats, NaN where missing, and their unit or sign, which must be ``unit`` if given.

        With no ``mark``, a cell that needs one is refused. A value below a limit is half of it.
        Brackets mark a negative number, or in an ``assay`` an uncertain one.
        """
        if self.plain is not None and unit != "%" and (mark == "." if mark else delimiter != ";"):
            return self.plain, unit
        values, signs = np.full(len(self.cells), np.nan), dict[str, str]()
        for index, cell in enumerate(self.cells):
            if is_missing(cell):
                continue
            qualifier, digits = _unqualified(cell)
            value = to_number(digits, mark or ".")
            if value is None and is_number(cell):
                raise self.fault(cell, f"does not fit the decimal mark {mark!r} used elsewhere.")
            if value is None:
                raise self.fault(cell, f"is not a number, {_AS_THE_OTHERS}")
            if not np.isfinite(value):
                raise self.fault(cell, "is infinite. Correct it, or empty the cell.")
            doubtful = mark is None and ("," in cell or delimiter == ";")
            if doubtful and value != to_number(digits, ","):
                raise self.fault(
                    cell,
                    "may have a decimal mark or a thousands mark, and the file does not tell "
                    "which. Give --decimal point or --decimal comma.",
                )
            if qualifier in ("<", "≤"):
                value = min(value, value / 2)
            values[index] = -abs(value) if qualifier == "(" and not assay else value
            if value and not (unit and isinstance(cell, Exact)):
                signs.setdefault(_SIGN.findall(cell)[0], cell)
        if assay and not (values < 0).any():
            values[[cell.lower() in _UNDETECTED for cell in self.cells]] = 0
        unit = unit or max(signs, default="")
        for sign, cell in signs.items():
            if sign != unit and (sign or unit == "%"):
                raise self.fault(cell, f"is not in {unit}, {_AS_THE_OTHERS}")
        return values, unit

    def dates(self, order: str, notes: list[str]) -> tuple[Array, str]:
        """Days since 1970, and ``"day"`` or ``"month"`` if the cells put that first.

        ``order`` decides where the cells themselves do not.
        """
        given = [cell for cell in dict.fromkeys(self.cells) if not is_missing(cell)]
        parts = {cell: re.match(r"(\d\d?)([-/.])(\d\d?)\2", cell) for cell in given}
        open_ended = {cell: found for cell, found in parts.items() if found}
        day = [c for c, found in open_ended.items() if int(found[1]) > 12 or found[2] == "."]
        month = [cell for cell, found in open_ended.items() if int(found[3]) > 12]
        if day and month:
            raise self.fault(month[0], f"has the month first, but {day[0]!r} has the day first.")
        order = "day" if day else "month" if month else order
        for cell, found in open_ended.items():
            if not order and int(found[1]) != int(found[3]):
                raise self.fault(
                    cell,
                    "may have the day or the month first, and no other date tells which. Write "
                    "dates as YYYY-MM-DD, or leave the column out with --ignore.",
                )

        def spelt(cell: str) -> str:
            if found := open_ended.get(cell):
                first, second = found.group(3, 1) if order == "day" else found.group(1, 3)
                return f"{first}/{second}/{cell[found.end() :]}"
            return f"1970-01-01 {cell}" if ":" in cell[:3] else cell

        text = [spelt(cell) if _DATE.fullmatch(cell) else "" for cell in given]
        stamps = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
        if stamps.hasnans:
            raise self.fault(given[np.argmax(stamps.isna())], f"is not a date, {_AS_THE_OTHERS}")
        short = [
            ":" not in cell[:3] and not re.search(r"\d{4}", cell.split(":")[0]) for cell in given
        ]
        if len(years := stamps.year[short]):
            notes.append(
                f"In column {self.name!r}, took years of two digits as {years.min()} to "
                f"{years.max()}. If any is in the wrong century, write four digits."
            )
        seconds = stamps.tz_localize(None).to_numpy("datetime64[us]").astype(np.float64) / 1e6
        days = dict(zip(given, seconds / 86400, strict=True))
        return np.array([days.get(cell, np.nan) for cell in self.cells]), order


def convert(
    columns: list[Column],
    types: list[str],
    delimiter: str | None,
    request: Request,
    notes: list[str],
) -> list[tuple[Array, str]]:
    """Each column's values, and its type with the decimal mark, unit or date order it showed."""
    units = [kind.partition(" ")[2] if kind.startswith("number") else "" for kind in types]
    columns = [
        column.bare[0] if unit and column.bare[1] == unit else column
        for column, unit in zip(columns, units, strict=True)
    ]
    marks = [
        shown_mark(column.cells) if kind.startswith("number") else None
        for column, kind in zip(columns, types, strict=True)
    ]
    # A comma may part a list, as in "1,2". It speaks for other columns only between semicolons.
    shown = set(marks) - {None}
    common = shown.pop() if shown == {"."} or (shown == {","} and delimiter == ";") else None
    if "," in marks and request.decimal is None:
        names = [column.name for column, mark in zip(columns, marks, strict=True) if mark == ","]
        notes.append(f"Read commas as decimal marks in {listing(names)}; --decimal overrules that.")
    converted, measured, assays, bracketed = [], [], [], []
    for column, kind, mark, unit in zip(columns, types, marks, units, strict=True):
        if kind == "text":
            values = categories(column.cells, f"column {column.name!r}", notes, request.literals)
        elif kind.startswith("date"):
            values, order = column.dates(kind.partition(" ")[2], notes)
            kind = f"date {order}"
        else:
            remembered = kind.split()[0].removeprefix("number")
            assay = "<" in remembered or column.is_assay(training=request.trained is None)
            mark = request.decimal or mark or common or remembered.strip("<")
            values, unit = column.numbers(mark or None, delimiter, unit, assay)
            kind = f"number{mark}{'<' * assay} {unit}"
            if assay:
                assays.append(column.name)
            elif column.plain is None and any(cell.startswith("(") for cell in column.cells):
                bracketed.append(column.name)
            measured += [f"{column.name} ({'1% is 0.01' if unit == '%' else unit})"] if unit else []
        converted.append((values, kind.strip()))
    for names, reading in (
        (measured, "Read as numbers, without their unit"),
        (assays, "Took a value below a limit as half of it, and one not detected as 0"),
        (bracketed, "Took numbers in brackets as negative"),
    ):
        notes += [f"{reading}: {listing(names)}."] if names else []
    return converted
