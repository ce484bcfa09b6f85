"""Tables as CSV and LaTeX, and links that carry a file within the page."""

import base64
import re
from html import escape
from numbers import Number

import pandas as pd

from reproduce.core.text import spreadsheet_safe

_TYPES = {
    "csv": "text/csv;charset=utf-8",
    "tex": "application/x-tex;charset=utf-8",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}

#: LaTeX's special characters, and the signs in our tables that pdfLaTeX has no glyph for.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # at the start of a row, \\ would take these as its own
    | {"λ": r"$\lambda$", "μ": r"$\mu$", "β": r"$\beta$", "σ": r"$\sigma$", "δ": r"$\delta$"}
    | {"γ": r"$\gamma$", "ρ": r"$\rho$", "τ": r"$\tau$", "χ": r"$\chi$", "α": r"$\alpha$"}
    | {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$", "∞": r"$\infty$"}
)


def to_csv(frame: pd.DataFrame) -> str:
    """A frame's columns as CSV. No text in it runs as a formula in a spreadsheet."""
    safe = frame.astype(object).map(spreadsheet_safe).rename(columns=spreadsheet_safe)
    return safe.to_csv(index=False, lineterminator="\n")


def latex_text(text: object) -> str:
    """Text that LaTeX prints as it stands."""
    return str(text).translate(_LATEX)


def _latex_field(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"${value}$" if isinstance(value, Number) else latex_text(value)


def to_latex(frame: pd.DataFrame, caption: str = "") -> str:
    """A frame's columns as a ``booktabs`` table, which floats if it has a caption."""
    frame = frame.astype(object)
    numeric = (all(isinstance(v, Number) for v in column.dropna()) for _, column in frame.items())
    header, *rows = (
        " & ".join(map(_latex_field, row)) + r" \\"
        for row in (frame.columns, *frame.itertuples(index=False))
    )
    lines = [r"\begin{tabular}{" + "".join("r" if right else "l" for right in numeric) + "}"]
    lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    if caption:
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{_latex_field(caption)}}}"]
        lines = [*opening, *lines, r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{booktabs}", *lines, ""])


def data_url(content: bytes, suffix: str) -> str:
    """A file as an address, which needs neither a server nor a second file."""
    return f"data:{_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"


def download_links(title: str, files: dict[str, bytes]) -> str:
    """A link for each file, given by its suffix. The files are named after the title."""
    stem = "-".join(re.findall(r"[^\W_]+", title.lower())[:10]) or "table"
    links = []
    for suffix, content in files.items():
        kind = "LaTeX" if suffix == "tex" else suffix.upper()
        links.append(
            f'<a download="{stem}.{suffix}" aria-label="Download as {kind}: {escape(title[:80])}" '
            f'href="{data_url(content, suffix)}">{kind}</a>'
        )
    return f'<span class="downloads">{" ".join(links)}</span>'
