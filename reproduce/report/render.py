"""A frame of numbers as a table in HTML, CSV and LaTeX. Text in it stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reproduce.report.downloads import download_links, to_csv
from reproduce.report.latex import Line, to_latex
from reproduce.report.verdicts import Difference


class Html(str):
    """Markup that a notebook displays as such."""

    def _repr_html_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return "<formatted output: open the notebook to see it>"


@dataclass(frozen=True)
class Spread:
    """A mean, with its standard deviation over ``runs`` repetitions."""

    mean: float
    std: float
    runs: int

    def __format__(self, spec: str) -> str:
        spec = spec or ".1f"
        return f"{self.mean:{spec}}" + f" ± {self.std:{spec}}" * (self.runs > 1)

    def __str__(self) -> str:
        return format(self)


def spread(values: pd.Series) -> Spread | None:
    """The cell for some repetitions, as in ``frame.groupby("Method")["accuracy"].agg(spread)``."""
    values = values.dropna().astype(float)
    return Spread(values.mean(), values.std(), len(values)) if len(values) else None


class Cell(NamedTuple):
    """The lines that a cell shows, and its fields in a CSV file. The first field has no name."""

    lines: Sequence[Line]
    fields: Mapping[str, Any]


def _cell(value: Any, spec: str | None, missing: str) -> Cell:
    if isinstance(value, Cell):
        return value
    if pd.isna(value):
        return Cell([Line(missing, "absent")], {})
    text, fields = str(value), {"": value}
    if isinstance(value, Spread):
        text = format(value, spec or "")
        fields = {"": value.mean, "std": value.std, "runs": value.runs}
    elif isinstance(value, Difference):
        fields = {"": value.mean, "low": value.low, "high": value.high}
    elif isinstance(value, bool | np.bool_):
        text = "yes" if value else "no"
    elif isinstance(value, Real):
        text = format(value, spec or (",d" if isinstance(value, Integral) else ",.1f"))
    return Cell([Line(text)], fields)


#: What must stay on one line: a mean with its spread, and an interval.
_UNBROKEN = re.compile(r"[-+]?[\d.,]+ ± [\d.,]+%?|\([-+][\d.]+ to [-+][\d.]+\)")


def markup(text: str) -> str:
    """Text as HTML in which no figure is broken across lines."""
    return _UNBROKEN.sub(r'<span class="number">\g<0></span>', escape(text))


def _data_cell(lines: Sequence[Line]) -> str:
    """A short cell stays on one line, but an interval may go under its mean."""
    text = max((line.text for line in lines), key=len)
    kind = "interval" if re.fullmatch(r"\S+ \(\S+ to \S+\)", text) else "short" * (len(text) <= 22)
    shown = (
        f'<span class="line {line.kind}{" strong" * bool(line.strong)}">{markup(line.text)}</span>'
        if line.kind or line.strong
        else markup(line.text)
        for line in lines
    )
    return f'<td class="{kind}">{" ".join(shown)}</td>'


def paragraph(text: str, css_class: str = "") -> Html:
    """Computed prose."""
    return Html(f'<p class="{css_class} tex2jax_ignore mathjax_ignore">{escape(text)}</p>')


def html_table(header: Iterable[str], rows: Iterable[str], css_class: str = "") -> str:
    """Rows of markup under plain headings."""
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in header)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div class="results{css_class} tex2jax_ignore mathjax_ignore"><table class="table">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def heading(title: str, fields: pd.DataFrame, shown: pd.DataFrame, note: str = "") -> str:
    """The line above a table: its title, its ``fields`` as CSV, and what is ``shown`` as LaTeX."""
    files = {
        "csv": to_csv(fields, note).encode("utf-8-sig"),
        "tex": to_latex(shown, title, note).encode(),
    }
    return (
        '<p class="table-heading tex2jax_ignore mathjax_ignore">'
        f'<span class="table-title">{escape(title)}</span> {download_links(title, files)}</p>'
    )


def _fields(name: str, cells: Sequence[Cell]) -> pd.DataFrame:
    """One column of a table as columns of one number each, to six digits."""

    def rounded(value: Any) -> Any:
        if not isinstance(value, float | np.floating):
            return value
        return float(f"{value:.6g}") if np.isfinite(value) else None

    fields = pd.DataFrame([{"": None, **cell.fields} for cell in cells], dtype=object)
    fields = fields.map(rounded).convert_dtypes()
    return fields.rename(columns=lambda field: f"{name} ({field})" if field else name)


def _columns(
    frame: pd.DataFrame | pd.Series, formats: str | Mapping[str, str] | None, missing: str
) -> tuple[list[str], list[list[Cell]]]:
    frame = pd.DataFrame(frame)
    levels = (name for name in frame.index.names if name is not None)
    columns: list[Any] = [(name, frame.index.get_level_values(name), None) for name in levels]
    for label, values in frame.items():
        name = ", ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        spec = formats.get(name) if isinstance(formats, Mapping) else formats
        columns.append((name, values, spec))
    header = [str(name) for name, *_ in columns]
    return header, [[_cell(each, spec, missing) for each in values] for _, values, spec in columns]


def as_lines(frame: pd.DataFrame, formats: Mapping[str, str] | None = None) -> pd.DataFrame:
    """The lines that :func:`table` shows in each cell, as ``to_latex`` takes them."""
    header, cells = _columns(frame, formats, missing="")
    rows = [[cell.lines for cell in row] for row in zip(*cells, strict=True)]
    return pd.DataFrame(rows, columns=header)


def table(
    frame: pd.DataFrame | pd.Series,
    title: str,
    note: str = "",
    formats: str | Mapping[str, str] | None = None,
    missing: str = "–",
) -> Html:
    """A table under its title and its downloads, with a note below.

    Parameters
    ----------
    frame
        Numbers, text, and the values of :func:`spread` and of the paired differences. The named
        levels of the index come first. The levels of a column's name are joined by commas.
    formats
        A format such as ``".3g"`` for every column, or for some by name. The rest show whole
        numbers as they are, and others with one decimal.
    missing
        What an empty cell shows.
    """
    header, cells = _columns(frame, formats, missing)
    rows = [[cell.lines for cell in row] for row in zip(*cells, strict=True)]
    fields = pd.concat(map(_fields, header, cells), axis=1)
    return Html(
        heading(title, fields, pd.DataFrame(rows, columns=header), note)
        + html_table(header, ("".join(map(_data_cell, row)) for row in rows))
        + paragraph(note, "table-note") * bool(note)
    )
