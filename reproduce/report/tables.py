"""HTML tables and page notes. Every cell is escaped, so text stays text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd

from reproduce.datasets import CATALOGUE
from reproduce.datasets.entry import STAND_INS
from reproduce.report.verdicts import NOT_MEASURED, Claim
from reproduce.runs.study import Results

#: The rows of a table of claims, or groups of them under headings.
Claims = Iterable[Claim] | Mapping[str, Iterable[Claim]]


class Html(str):
    """Markup that a notebook displays as such, and that :func:`table` does not escape again."""

    def _repr_html_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return "<formatted output: open the notebook to see it>"


def _markup(cell: object) -> str:
    if cell == NOT_MEASURED:
        return f'<span class="absent">{NOT_MEASURED}</span>'
    return cell if isinstance(cell, Html) else escape(str(cell))


def _data_cell(cell: object) -> str:
    short = ' class="short"' if len(str(cell)) <= 22 else ""  # a figure reads badly on two lines
    return f"<td{short}>{_markup(cell)}</td>"


def paragraph(text: str, css_class: str = "") -> Html:
    """Computed prose."""
    return Html(f'<p class="{css_class} tex2jax_ignore mathjax_ignore">{escape(text)}</p>')


def _frame(header: Sequence[str], rows: Iterable[str], css_class: str) -> Html:
    head = "".join(f'<th scope="col">{_markup(cell)}</th>' for cell in header)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return Html(
        f'<div class="{css_class} tex2jax_ignore mathjax_ignore"><table class="table">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> Html:
    """A table that scrolls sideways on a narrow screen, with a note under it."""
    markup = _frame(header, ("".join(map(_data_cell, row)) for row in rows), "results")
    return Html(markup + (paragraph(note, "table-note") if note else ""))


def mean_and_spread(values: pd.Series, digits: int = 1) -> str:
    """Mean ± standard deviation over repetitions; the bare value for one."""
    values = values.dropna()
    if values.empty:
        return NOT_MEASURED
    spread = f" ± {values.std():.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{spread}"


def dataset_title(name: str, copy: str = "") -> str:
    """A set's name in tables, marked if the copy is a stand-in."""
    title = CATALOGUE[name].title if name in CATALOGUE else name
    return f"{title} ({copy})" if copy in STAND_INS else title


@dataclass(frozen=True)
class Series:
    """Records that may share a cell: one source, one copy of each set, one device per method."""

    label: str
    frame: pd.DataFrame


def series(frame: pd.DataFrame) -> list[Series]:
    """Split records into the book's and the reader's, and further wherever they must not mix.

    The first series is the one that verdicts and figures use. It is the book's if there is one,
    and there always is a first, though it may be empty.
    """
    found = []
    for source, label in (("book", "Measured"), ("rerun", "Your rerun")):
        rest, first = frame[frame["source"] == source], True
        while not rest.empty:
            part = rest[rest["copy"] == rest.groupby("dataset")["copy"].transform("first")]
            devices = part.groupby(["dataset", "method"])["device"].transform("first")
            part = part[part["device"] == devices]
            kinds = ", ".join(sorted({*part["copy"], *part["device"]}))
            found.append(Series(label if first else f"{label} ({kinds})", part))
            rest, first = rest.drop(part.index), False
    return found or [Series("Measured", frame)]


def badge(verdict: str, text: str = "") -> Html:
    """A verdict, or a text in its colour. The style sheet adds a sign, for readers of no colour."""
    kind = escape(verdict.replace(" ", "-"))
    return Html(f'<span class="verdict {kind}">{escape(text or verdict)}</span>')


def _verdict_table(header: Sequence[str], claims: Claims, link: str | None) -> Html:
    """On a narrow screen each row becomes a card, whose lines are named by ``data-label``."""

    def row(claim: Claim) -> str:
        statement = claim.statement
        if link is not None:
            statement = Html(f'<a href="{link}{claim.page}.html">{escape(statement)}</a>')
        cells = statement, claim.published, claim.measured, badge(claim.verdict)
        labelled = zip(header, map(_markup, cells), strict=True)
        return "".join(f'<td data-label="{label}">{cell}</td>' for label, cell in labelled)

    rows = []
    for heading, group in claims.items() if isinstance(claims, Mapping) else [("", claims)]:
        rows += [f'<th colspan="{len(header)}">{escape(heading)}</th>'] if heading else []
        rows += map(row, group)
    return _frame(header, rows, "results claims")


def claims_table(claims: Claims, link: str | None = None) -> Html:
    """Claims with their verdicts. ``link`` is the folder of the pages, to link each to its own."""
    return _verdict_table(("Claim", "Published", "Measured", "Verdict"), claims, link)


def targets_table(targets: Claims, link: str | None = None) -> Html:
    """:func:`claims_table` for targets of our own, each with its target in ``published``."""
    return _verdict_table(("Aim", "Target", "Measured", "Outcome"), targets, link)


def provenance_note(results: Results) -> Html:
    """What this execution of a page recomputed, and what it read."""
    sources = results.frame["source"]
    text = (
        f"This page computed {results.n_computed} runs when it was executed. It shows "
        f"{(sources == 'book').sum()} committed records and {(sources == 'rerun').sum()} from "
        "your own results folder."
    )
    if results.scale == "smoke":
        text += " This is the smoke scale: it tests the code, and says nothing about the paper."
    if results.absent:
        text += f" Skipped for want of data: {', '.join(results.absent)}."
    return paragraph(text, "table-note")
