"""Weka's ARFF, as Weka reads it: commas and blanks both separate, and ``%`` starts a comment."""

import datetime
import re
from typing import NamedTuple

from reproduce.core.errors import InputError
from reproduce.core.text import tidy
from reproduce.readers.content import check_cells
from reproduce.readers.grids import Exact, Grid
from reproduce.readers.samples import Request, excerpt

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")
_NUMERIC = ("numeric", "real", "integer")
# Java's letters for the parts of a date, longest first, and Python's.
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_PARTS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M"}
_DATE_PARTS |= {
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "EEEE": "%A",
    "EEE": "%a",
    "XXX": "%z",
    "Z": "%z",
}


class _Attribute(NamedTuple):
    """``values`` are the declared categories, or a date's format."""

    name: str
    kind: str
    values: list[str]

    def cell(self, token: str) -> str:
        if token == "?":
            return ""
        text = _unquoted(token)
        if self.kind in _NUMERIC:
            return Exact(repr(float(text)).removesuffix(".0"))
        if self.kind == "date" and self.values:
            return str(datetime.datetime.strptime(text, self.values[0]))
        if self.kind == "nominal" and text not in self.values:
            raise ValueError(text)
        return text

    @property
    def absent(self) -> str:
        """The value that a sparse row leaves out."""
        if self.kind == "nominal":
            return self.values[0]
        return Exact("0") if self.kind in _NUMERIC else ""


def split_arff(text: str, request: Request) -> Grid:
    """Dense or sparse rows, of any attributes but relational ones."""
    lines = ((n, _tokens(line)) for n, line in enumerate(text.split("\n"), start=1))
    attributes = []
    for number, tokens in lines:
        keyword = "".join(tokens[:1]).lower()
        if keyword == "@data":
            break
        if keyword not in ("", "@relation"):
            attributes.append(_attribute(tokens, number))
    else:
        raise InputError("It has no @data line.")
    check_cells(text.count("\n") - number, len(attributes), request.max_memory)
    rows, absent = [(0, [each.name for each in attributes])], [a.absent for a in attributes]
    for number, tokens in lines:
        try:
            rows += [(number, _cells(tokens, attributes, absent))] if tokens else []
        except (ValueError, IndexError):
            raise InputError(
                f"Line {number} does not fit the header: it needs a number, a date or a declared "
                f"value for each of the {len(attributes):,} attributes."
            ) from None
    return Grid(rows, nominal={each.name for each in attributes if each.kind == "nominal"})


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] in "'\"":
        token = re.sub(r"\\(.)", lambda sign: " " if sign[1] in "ntr" else sign[1], token[1:-1])
    return tidy(token)


def _attribute(tokens: list[str], number: int) -> _Attribute:
    if tokens[0].lower() != "@attribute" or len(tokens) < 3:
        raise InputError(f"Line {number}: expected @attribute with a name and a type, or @data.")
    name, kind, *rest = map(_unquoted, tokens[1:])
    kind = kind.lower().partition("[")[0]  # KEEL adds a range
    if kind == "{" and len(rest) > 1:
        return _Attribute(name, "nominal", rest[:-1])
    if kind == "date" and rest:
        parts = "|".join(["'[^']*'", *_DATE_PARTS])
        form = re.sub(parts, lambda part: _DATE_PARTS.get(part[0], part[0][1:-1]), " ".join(rest))
        return _Attribute(name, kind, [form])
    if kind not in (*_NUMERIC, "string", "date"):
        raise InputError(
            f"Line {number}: attributes of the type {excerpt(kind)!r} cannot be read. For series, "
            "use the .ts file of the same set."
        )
    return _Attribute(name, kind, [])


def _cells(tokens: list[str], attributes: list[_Attribute], absent: list[str]) -> list[str]:
    if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):  # the row's weight
        tokens = tokens[:-3]
    if (tokens[0], tokens[-1]) != ("{", "}"):
        return [each.cell(token) for each, token in zip(attributes, tokens, strict=True)]
    cells = absent.copy()
    for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not index.isdecimal():
            raise ValueError(index)
        cells[int(index)] = attributes[int(index)].cell(token)
    return cells
