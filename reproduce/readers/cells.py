"""Reading a column of cells as numbers, dates or text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from reproduce.core.errors import InputError
from reproduce.core.stack import Array
from reproduce.readers.grids import Exact
from reproduce.readers.samples import count, excerpt, listing

_UNKNOWN = frozenset(
    ["", "?", "na", "n/a", "nan", "null", "<na>", "nat", "\\n", "#n/a", "#nv", "#div/0!", "#value!"]
) | {"#ref!", "#name?", "#num!", "#null!"}
# These mean "missing" among numbers, but can be categories.
_MISSING = _UNKNOWN | {"-", "--", "–", "—", ".", "none", "missing", "unknown", "n.a.", "n.d."}

_PLAIN = re.compile(r"[-+.\deE]*", re.ASCII)
_NUMBER = {
    mark: re.compile(
        rf"([+-]?)[$€£¥]? ?(-?)((?:[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][+-]?\d+)? ?([%$€£¥]?)",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d{4}-\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ](\d\d){1,2}|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d\d?:\d\d.*)?"
    r"|\d\d?:\d\d(:\d\d(\.\d+)?)?"
)


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers stands for no value."""
    return cell.lower() in _MISSING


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
    """Whether a cell is a number with either decimal mark."""
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def shown_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read with only one."""
    for cell in cells:
        if ("." in cell or "," in cell) and not isinstance(cell, Exact):
            point, comma = to_number(cell, "."), to_number(cell, ",")
            if (point is None) != (comma is None):
                return "." if comma is None else ","
    return None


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
    number = re.compile(r"[+-]?(0|[1-9]\d{0,20})([.,]\d{0,20})?([eE][+-]?\d\d?)?", re.ASCII)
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
        if other != cell and spelling[cell] and len(key) > 1 and not is_number(cell):
            # Two common spellings may be two things, as the genotypes AA and aa are.
            if 3 * n <= tally[other]:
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

    @cached_property
    def plain(self) -> Array | None:
        """The values, if all are finite numbers as programs write them: the usual, quick case."""
        if _PLAIN.fullmatch("".join(self.cells)):
            with suppress(ValueError):
                values = np.array([float(cell or "nan") for cell in self.cells])
                return None if np.isinf(values).any() else values
        return None

    def guess_type(self) -> str:
        """``"number"``, ``"date"`` or ``"text"``, by what most of the cells are."""
        if self.plain is not None:
            return "number"
        tally = Counter(cell for cell in self.cells[:5000] if not is_missing(cell))
        tally = tally or Counter(cell for cell in self.cells if not is_missing(cell))
        if 2 * sum(n for cell, n in tally.items() if _DATE.fullmatch(cell)) > tally.total():
            return "date"
        words = [n for cell, n in tally.items() if not is_number(cell)]
        if words and len(tally) <= 12 and min(words) > 1 and 10 * sum(words) > tally.total():
            return "text"  # grades such as 1, 2, 3, "4+"
        return "number" if 2 * sum(words) < tally.total() else "text"

    def numbers(self, mark: str | None, delimiter: str | None) -> Array:
        """Floats, NaN where missing. With no ``mark``, a cell that needs one is refused."""
        if self.plain is not None and (mark == "." or (mark is None and delimiter != ";")):
            return self.plain
        values = np.full(len(self.cells), np.nan)
        for index, cell in enumerate(self.cells):
            if is_missing(cell):
                continue
            value = to_number(cell, mark or ".")
            if value is None and is_number(cell):
                raise self.fault(cell, f"does not fit the decimal mark {mark!r} used elsewhere.")
            if value is None:
                raise self.fault(
                    cell,
                    "is not a number, as the column's other values are. Correct it, empty the "
                    "cell, or leave the column out with --ignore.",
                )
            if not np.isfinite(value):
                raise self.fault(cell, "is infinite. Correct it, or empty the cell.")
            doubtful = mark is None and ("," in cell or delimiter == ";")
            if doubtful and value != to_number(cell, ","):
                raise self.fault(
                    cell,
                    "may have a decimal mark or a thousands mark, and nothing else in the file "
                    "tells which. Give --decimal point or --decimal comma.",
                )
            values[index] = value
        return values

    def dates(self, order: str) -> tuple[Array, str]:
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
            raise self.fault(
                given[int(np.argmax(stamps.isna()))],
                "is not a date, as the column's other values are. Correct it, empty the cell, or "
                "leave the column out with --ignore.",
            )
        seconds = stamps.tz_localize(None).to_numpy("datetime64[ms]").astype(np.float64) / 1000
        days = dict(zip(given, seconds / 86400, strict=True))
        return np.array([days.get(cell, np.nan) for cell in self.cells]), order
