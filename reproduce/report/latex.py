"""Tables as LaTeX that pdfLaTeX sets within the width of a page."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

PREAMBLE = "% Needs \\usepackage{booktabs,graphicx,longtable}\n"

_GREEK = {
    letter: "$\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda") + "$"
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {letter.upper(): _GREEK[letter].title() for letter in "γδθλξπσυφψω"}
#: LaTeX's special characters, and the signs that pdfLaTeX has no glyph for.
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # at the start of a row, \\ would take these as its own
    | {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$", "∞": r"$\infty$"}
    | {"±": r"$\pm$", "ℓ": r"$\ell$", "‖": r"$\|$", "₀": "$_0$", "₁": "$_1$", "₂": "$_2$"}
    | _GREEK
)

#: In characters: the longest line of a heading, and the length from which a cell is prose.
_HEADING, _PROSE = 14, 45
#: The lines of a float, which cannot break across pages.
_MOST_LINES = 44


class Line(NamedTuple):
    """One line of a cell. ``kind`` is its class in the style sheet."""

    text: str
    kind: str = ""
    strong: bool = False


def latex_text(text: object) -> str:
    """Text that LaTeX prints as it stands, with true minus signs."""
    return re.sub(r"(?<![^ (])-(?=\d)", "−", str(text)).translate(_ESCAPES)


def _lines(cell: object) -> list[str]:
    if isinstance(cell, list):
        texts = ((latex_text(line.text), line.strong) for line in cell)
        return [f"\\textbf{{{text}}}" if strong else text for text, strong in texts]
    return ["" if pd.isna(cell) else latex_text(cell)]


def _length(cell: object) -> int:
    return max(len(line.text) for line in cell) if isinstance(cell, list) else len(str(cell))


def _stacked(lines: list[str]) -> str:
    return "\\shortstack{" + "\\\\".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def _set(frame: pd.DataFrame, headings: Iterable[str], columns: str, **options: Any) -> str:
    cells = frame.map(lambda cell: _stacked(_lines(cell))).set_axis([*headings], axis=1)
    return cells.style.hide().to_latex(column_format=columns, hrules=True, **options)


def _floating(tabular: str, caption: str, note: str = "") -> str:
    """A ``tabular`` as a float, shrunk if it is wider than the text."""
    return (
        "\\begin{table}\n\\centering\n"
        + f"\\caption{{{latex_text(caption)}}}\n" * bool(caption)
        + "\\small\n\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
        + f"{tabular.strip()}}}\n"
        + _note(note)
        + "\\end{table}\n"
    )


def _note(text: str) -> str:
    return f"\\par\\smallskip{{\\raggedright\\footnotesize {latex_text(text)}\\par}}\n" * bool(text)


def _figures(frame: pd.DataFrame, caption: str, note: str) -> str:
    """As many floats as the rows need."""
    headings = (textwrap.wrap(str(name), _HEADING, break_long_words=False) for name in frame)
    header = [_stacked([*map(latex_text, lines)]) for lines in headings]
    step = _MOST_LINES // max((len(_lines(cell)) for cell in frame.to_numpy().flat), default=1)
    starts = range(0, max(len(frame), 1), step)
    return "".join(
        _floating(
            _set(frame.iloc[start : start + step], header, "l".ljust(len(header), "c")),
            caption + " (continued)" * bool(start and caption),
            note * (start == starts[-1]),
        )
        for start in starts
    )


def _prose(frame: pd.DataFrame, caption: str, note: str) -> str:
    """A table whose cells wrap, and which breaks across pages."""
    lengths = frame.map(_length).mean().clip(lower=_HEADING) ** 0.5
    share = lengths / lengths.sum()
    columns = "".join(f"p{{\\dimexpr{part:.3f}\\linewidth-2.1\\tabcolsep}}" for part in share)
    headings, title = map(latex_text, frame), latex_text(caption) or None
    table = _set(frame, headings, columns, environment="longtable", caption=title)
    return f"{{\\footnotesize\\sloppy\n{table.strip()}}}\n{_note(note)}"


def to_latex(frame: pd.DataFrame, caption: str = "", note: str = "") -> str:
    """A frame's columns as a ``booktabs`` table. A cell is a value, or a list of lines."""
    frame = frame.astype(object)
    is_prose = any(_length(cell) > _PROSE for cell in frame.to_numpy().flat)
    return PREAMBLE + (_prose if is_prose else _figures)(frame, caption, note)
