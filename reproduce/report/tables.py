"""HTML tables and page notes. Every cell is escaped, so text stays text."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape, unescape
from operator import attrgetter

import pandas as pd

from reproduce.datasets import CATALOGUE
from reproduce.datasets.entry import STAND_INS
from reproduce.report.downloads import download_links, to_csv
from reproduce.report.fields import Stacked, as_frame
from reproduce.report.latex import to_latex
from reproduce.report.render import Html
from reproduce.report.verdicts import NOT_MEASURED, Claim
from reproduce.runs.records import ON_ANY_DEVICE

#: The rows of a table of claims, or groups of them under headings.
Claims = Iterable[Claim] | Mapping[str, Iterable[Claim]]


#: What must stay on one line: a mean with its spread and count, and an interval.
_UNBROKEN = re.compile(r"[-+]?[\d.,]+ ± [\d.,]+%?(?: ×\d+)?|\([-+][\d.]+ to [-+][\d.]+\)")


def _markup(cell: object) -> str:
    if cell == NOT_MEASURED:
        return f'<span class="absent">{NOT_MEASURED}</span>'
    if isinstance(cell, Html):
        return cell
    if isinstance(cell, Stacked):
        return " ".join(
            f'<span class="line {kind}{" strong" * bool(strong)}">{escape(text)}</span>'
            for text, kind, strong in cell.lines
        )
    return _UNBROKEN.sub(r'<span class="number">\g<0></span>', escape(str(cell)))


def _plain(cell: object) -> object:
    return unescape(re.sub("<[^>]*>", "", cell)) if isinstance(cell, Html) else cell


def _data_cell(cell: object) -> str:
    """A short cell stays on one line, but an interval may go under its mean."""
    text = (
        max((line.text for line in cell.lines), key=len)
        if isinstance(cell, Stacked)
        else str(_plain(cell))
    )
    kind = "interval" if re.fullmatch(r"\S+ \(\S+ to \S+\)", text) else "short" * (len(text) <= 22)
    return f'<td class="{kind}">{_markup(cell)}</td>' if kind else f"<td>{_markup(cell)}</td>"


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


def _title(title: str, fields: pd.DataFrame, shown: pd.DataFrame, note: str = "") -> str:
    """The line above a table: its title, and its downloads."""
    files = {
        "csv": to_csv(fields, note).encode("utf-8-sig"),
        "tex": to_latex(shown, title, note).encode(),
    }
    return (
        '<p class="table-heading tex2jax_ignore mathjax_ignore">'
        f'<span class="table-title">{escape(title)}</span> {download_links(title, files)}</p>'
    )


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "", title: str = ""
) -> Html:
    """A table under its title and its downloads as CSV and LaTeX, with a note below.

    :func:`~reproduce.report.fields.as_frame` says how the cells become the fields of the CSV.
    """
    rows = list(rows)
    names, plain = [str(_plain(name)) for name in header], [[*map(_plain, row)] for row in rows]
    heading = _title(
        title, as_frame(names, plain), pd.DataFrame(plain, columns=names, dtype=object), note
    )
    markup = _frame(header, ("".join(map(_data_cell, row)) for row in rows), "results")
    return Html(heading + markup + (paragraph(note, "table-note") if note else ""))


def numeric_table(frame: pd.DataFrame, digits: int | Sequence[int], title: str) -> Html:
    """A :func:`table` of a frame's named index and its numbers, with each column's ``digits``."""
    places = [digits] * frame.shape[1] if isinstance(digits, int) else digits
    texts = frame.astype(object)
    for name, count in zip(frame, places, strict=True):
        texts[name] = [NOT_MEASURED if pd.isna(x) else f"{x:.{count}f}" for x in frame[name]]
    texts = texts.reset_index()
    return table(list(texts), texts.to_numpy().tolist(), title=title)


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
    """Records that may share a cell: one source, and one copy of each set."""

    label: str
    frame: pd.DataFrame


def on_one_device(frame: pd.DataFrame) -> pd.DataFrame:
    """Each run once. A device changes only the rounding, and a CPU's record goes first."""
    run = [name for name in (*ON_ANY_DEVICE, "source") if name in frame]
    return frame[frame["device"] == frame.groupby(run, dropna=False)["device"].transform("min")]


def _on_same_seeds(earlier: Sequence[Series], rerun: pd.DataFrame) -> list[Series]:
    """The book's records of these runs, if its means of their cells are over other seeds too."""
    run = [name for name in ON_ANY_DEVICE if name in rerun]
    cell = [name for name in run if name != "seed"]

    def among(frame: pd.DataFrame, fields: list[str]) -> pd.DataFrame:
        return frame[frame.set_index(fields).index.isin(rerun.set_index(fields).index)]

    cells = [among(part.frame, cell) for part in earlier if part.label.startswith("Measured")]
    shared = [among(each, run) for each in cells]
    pairs = zip(shared, cells, strict=True)
    return [Series("Book, on your seeds", few) for few, every in pairs if 0 < len(few) < len(every)]


def series(frame: pd.DataFrame, added: Collection[str] = ()) -> list[Series]:
    """Split records into the book's and the reader's, and further wherever they must not mix.

    The first series is the one that verdicts and figures use. It is the book's if there is one,
    and there always is a first, though it may be empty. The methods in ``added`` are the reader's
    own, which the book lacks: they join the first series, to get a row and a mark beside its own.
    A rerun of only some of the book's seeds comes after a series of the book's on just those.
    """
    found: list[Series] = []
    theirs = frame["method"].isin(added)
    frame, own = frame[~theirs], frame[theirs]
    for source, label in (("book", "Measured"), ("rerun", "Your rerun")):
        rest, first = frame[frame["source"] == source], True
        while not rest.empty:
            part = rest[rest["copy"] == rest.groupby("dataset")["copy"].transform("first")]
            kinds = ", ".join(sorted(set(part["copy"])))
            found += _on_same_seeds(found, part) if source == "rerun" else []
            found.append(Series(label if first else f"{label} ({kinds})", on_one_device(part)))
            rest, first = rest.drop(part.index), False
    found = found or [Series("Measured", frame)]
    if len(own):
        first_frame = found[0].frame
        copies = first_frame.groupby("dataset")["copy"].first()
        joins = own["copy"] == own["dataset"].map(copies).fillna(own["copy"])
        found[0] = Series(found[0].label, pd.concat([first_frame, own[joins]]))
        found += series(own[~joins]) if not joins.all() else []
    return found


def badge(verdict: str, text: str = "") -> Html:
    """A verdict, or a text in its colour. The style sheet adds a sign, for readers of no colour."""
    kind = escape(verdict.replace(" ", "-"))
    return Html(f'<span class="verdict {kind}">{escape(text or verdict)}</span>')


def claim_address(claim: Claim, folder: str) -> str:
    """The address of a claim's evidence, given that of the notebooks' folder."""
    return escape(f"{folder}{claim.page}.html" + (f"#{claim.section}" if claim.section else ""))


def _verdict_table(header: Sequence[str], claims: Claims, link: str | None, title: str) -> Html:
    """On a narrow screen each row becomes a card, whose lines are named by ``data-label``."""
    groups = claims.items() if isinstance(claims, Mapping) else [("", claims)]
    listed = [(heading, list(group)) for heading, group in groups]
    every = [claim for _, group in listed for claim in group]
    columns = [*header, "Conditions"]
    shown = columns if any(claim.conditions or claim.basis for claim in every) else header

    def row(claim: Claim) -> str:
        statement = claim.statement
        if link is not None:
            statement = Html(f'<a href="{claim_address(claim, link)}">{escape(statement)}</a>')
        basis = f'<span class="basis">{escape(claim.basis)}</span>' * bool(claim.basis)
        conditions = Html(f"{escape(claim.conditions)} {basis}".strip())
        cells = statement, claim.published, claim.measured, badge(claim.verdict), conditions
        labelled = zip(shown, map(_markup, cells), strict=False)
        return "".join(f'<td data-label="{label}">{cell}</td>' for label, cell in labelled)

    rows = []
    for heading, group in listed:
        rows += [f'<th colspan="{len(shown)}">{escape(heading)}</th>'] if heading else []
        rows += map(row, group)
    fields = "statement", "published", "measured", "verdict", "conditions", "basis", "page"
    frame = pd.DataFrame(map(attrgetter(*fields), every), columns=[*columns, "Basis", "Page"])
    printed = frame[[*header]].assign(
        Conditions=(frame["Conditions"] + "; " + frame["Basis"]).str.strip("; ")
    )
    return Html(_title(title, frame, printed[[*shown]]) + _frame(shown, rows, "results claims"))


def claims_table(claims: Claims, link: str | None = None, title: str = "Verdicts") -> Html:
    """Claims with their verdicts. ``link`` is the folder of the pages, to link each to its own."""
    return _verdict_table(("Claim", "Published", "Measured", "Verdict"), claims, link, title)


def targets_table(targets: Claims, link: str | None = None, title: str = "Our targets") -> Html:
    """:func:`claims_table` for targets of our own, each with its target in ``published``."""
    return _verdict_table(("Aim", "Target", "Measured", "Outcome"), targets, link, title)
