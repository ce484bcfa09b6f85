"""Tables as CSV, and links that carry a file within the page."""

import base64
import re
from html import escape

import pandas as pd

from reproduce.core.text import spreadsheet_safe

_TYPES = {
    "csv": "text/csv;charset=utf-8",
    "tex": "application/x-tex;charset=utf-8",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}


def to_csv(frame: pd.DataFrame, note: str = "") -> str:
    """A frame's columns as CSV. No text in it runs as a formula in a spreadsheet.

    A note stands at the top of a last column, so that every row has the same fields.
    """
    if note:
        frame = pd.concat([frame, pd.Series([note], name="Note on the table")], axis=1)
    safe = frame.astype(object).map(spreadsheet_safe).rename(columns=spreadsheet_safe)
    return safe.to_csv(index=False, lineterminator="\n")


def data_url(content: bytes, suffix: str) -> str:
    """A file as an address, which needs neither a server nor a second file."""
    return f"data:{_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"


def download_links(title: str, files: dict[str, bytes]) -> str:
    """A link for each file, given by its suffix. The files are named after the title."""
    stem = "-".join(re.findall(r"[^\W_]+", title.lower().replace("'s", ""))[:10]) or "table"
    links = []
    for suffix, content in files.items():
        kind = "LaTeX" if suffix == "tex" else suffix.upper()
        links.append(
            f'<a download="{stem}.{suffix}" aria-label="Download as {kind}: {escape(title[:80])}" '
            f'href="{data_url(content, suffix)}">{kind}</a>'
        )
    return f'<span class="downloads">{" ".join(links)}</span>'
