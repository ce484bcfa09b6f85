"""From the cells that a table shows to fields that hold one number each."""

import re
from collections.abc import Sequence
from decimal import Decimal
from string import Formatter
from typing import NamedTuple, Self

import pandas as pd

from reproduce.report.verdicts import NOT_MEASURED

Fields = dict[str, Decimal | str]

_NUMBER = r"[-+−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?"
#: "91.7", "91.7%", "3.1 s", "91.7 ± 3.8", "91.7 ± 3.8 ×10", "+1.2 (-0.3 to +2.7)".
_CELL = re.compile(
    rf"(?P<value>{_NUMBER})(?: ± (?P<std>{_NUMBER}))?(?P<unit>%|×| (?:ms|s|min|h|MB|GB))?"
    rf"(?: \((?:(?P<low>{_NUMBER}) to (?P<high>{_NUMBER})|one split)\))?(?: ×(?P<runs>\d+))?"
)
_BLANKS = ("", "–", NOT_MEASURED)
_TEXT = "note"


class Text(str):
    """A cell that stays text even if it looks like a number, such as a user's class label."""


class Numbers(str):
    """A cell's text, with the numbers in it by name. :func:`numbers` makes one."""

    fields: Fields


class Line(NamedTuple):
    """One line of a cell. ``kind`` is its class in the style sheet."""

    text: str
    kind: str = ""
    strong: bool = False


class Stacked(Numbers):
    """A cell of several lines, such as our figure over the published one."""

    lines: Sequence[Line]

    @classmethod
    def of(cls, lines: Sequence[Line], fields: Fields) -> Self:
        """The cell that shows these lines, and has these fields in a CSV file."""
        cell = cls(" ".join(line.text for line in lines))
        cell.lines, cell.fields = lines, fields
        return cell


def _decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", "").replace("−", "-"))


def numbers(template: str, *value: float | Decimal, **named: float) -> Numbers:
    """A cell of several numbers, as in ``numbers("{:.1f} of {total}", 9.6, total=60)``.

    In a download, the unnamed number keeps the column's heading and each named one gets a column.
    """
    cell = Numbers(template.format(*value, **named))
    cell.fields = {}
    for _, name, spec, _ in Formatter().parse(template):
        if name is not None:
            shown = format(named[name] if name else value[0], spec or "")
            cell.fields[name.replace("_", " ")] = _decimal(shown.removesuffix("%"))
    return cell


def fields(cell: object) -> Fields:
    """A cell's numbers by name, with the digits that the table shows; or else its text."""
    if isinstance(cell, Numbers):
        return cell.fields
    if isinstance(cell, Text):
        return {_TEXT: cell}
    if (text := str(cell).replace("\N{NO-BREAK SPACE}", " ")) in _BLANKS:
        return {}
    if not (match := _CELL.fullmatch(text)):
        return {_TEXT: text}
    parts = match.groupdict()
    unit = (parts.pop("unit") or "").strip()
    return {unit if name == "value" else name: _decimal(v) for name, v in parts.items() if v}


def as_frame(header: Sequence[str], rows: Sequence[Sequence[object]]) -> pd.DataFrame:
    """A table with one number in each field. Its first column names the rows, so it stays text."""
    columns = [pd.Series([str(row[0]) for row in rows], name=str(header[0]), dtype=object)]
    for index, heading in enumerate(header[1:], start=1):
        cells = [fields(row[index]) for row in rows]
        names = sorted({name: 0 for cell in cells for name in cell} or [""], key=_TEXT.__eq__)
        for name in names:
            plain = not name or names == [_TEXT] or (name == "%" and name in heading)
            label = str(heading) if plain else f"{heading} ({name})"
            columns.append(pd.Series([cell.get(name) for cell in cells], name=label, dtype=object))
    return pd.concat(columns, axis=1)
