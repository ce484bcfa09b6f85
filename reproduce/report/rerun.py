"""What a results page says of reruns: how they match the book, and how to make them."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import pandas as pd

from reproduce.core.files import committed_results
from reproduce.core.text import count, duration
from reproduce.datasets import CATALOGUE
from reproduce.datasets.recipes import way_to_get
from reproduce.report.differences import gap
from reproduce.report.evidence import dataset_title
from reproduce.report.render import Html, paragraph, table
from reproduce.runs.estimates import estimate
from reproduce.runs.matching import match_reruns, paired, reruns_in
from reproduce.runs.planning import plan_study
from reproduce.runs.records import Record, Run, read_records
from reproduce.runs.study import Results

_MOST_UNFOLDED = 12


def _row(pairs: Sequence[tuple[Record, Record | None]]) -> dict[str, Any]:
    """One cell of a reader's runs. Where the book has some of its seeds, those are compared."""
    first, both = pairs[0][0], [(new, old) for new, old in pairs if old]
    yours = pd.DataFrame([new for new, _ in both or pairs])
    book = pd.DataFrame([old for _, old in both], columns=yours.columns)
    details = first["setting"], first.get("changes"), "paper's size" * (first["scale"] == "paper")
    measure, unit = ("accuracy", "%") if "accuracy" in first else ("seconds", "s")
    row = {
        "Set": dataset_title(first["dataset"], first["copy"]),
        "Method": first["method"],
        "Setting": ", ".join(filter(None, details)) or None,
        "Runs": len(yours),
        f"Yours, {unit}": yours[measure].mean(),
        f"Book, {unit}": book[measure].mean() if both else None,
    }
    if both and measure == "accuracy":
        lead = gap(yours, book.assign(source="book"))
        row["Difference"] = lead if first.get("changes") or lead is None else lead.mean
    return row


def _rerun_table(reruns: Sequence[Record], scale: str) -> str:
    """A row for each cell of the reader's, those with ``params`` first. A long table is folded."""
    cells = defaultdict(list)
    for new, old in sorted(paired(reruns), key=lambda pair: not pair[0].get("changes")):
        cells[replace(Run.of(new), seed=0, device="")].append((new, old))
    frame = pd.DataFrame(map(_row, cells.values())).dropna(axis=1, how="all")
    note = "Means over the same seeds. No verdict rests on these rows."
    if changed := any(cell.changes for cell in cells):
        note += (
            " A run with your params is paired with the same run without them, which is your own "
            "where the book has none. Their difference has its 95% interval."
        )
    if scale == "smoke":
        note += " The smoke scale only tests the code."
    formats = {"Difference": "+z.1f", "Yours, s": ".3g", "Book, s": ".3g"}
    shown = table(frame, "Your runs beside the book's", note, formats)
    if len(frame) <= _MOST_UNFOLDED or changed:
        return shown
    return f"<details><summary>Your runs, cell by cell</summary>{shown}</details>"


def rerun_note(results: Results) -> Html:
    """The reader's own records, and how they match the book's; nothing if there are none."""
    if not (reruns := [*reruns_in(results.frame), *results.changed]):
        return Html()
    note = ""
    if lines := match_reruns(r for r in reruns if r["method"] not in results.added).lines():
        unlike = "".join(f"<li>{escape(line)}</li>" for line in lines[1:])
        note = paragraph(f"Your rerun: {lines[0]}", "matches")
        note += f'<ul class="tex2jax_ignore mathjax_ignore">{unlike}</ul>' * bool(unlike)
    return Html(note + _rerun_table(reruns, results.scale))


def _provenance_note(results: Results) -> Html:
    """What this execution of a page recomputed, and what it read."""
    n_committed = (results.frame["source"] == "book").sum()
    n_own = len(results.frame) - n_committed + len(results.changed)
    text = (
        f"For its tables, this page computed {results.n_computed} runs when it was executed. "
        f"It shows {n_committed} committed records and {n_own} from your own results folder."
    )
    if results.absent:
        text += f" Skipped for want of data: {', '.join(results.absent)}."
    return paragraph(" ".join([text, *results.lacking]), "table-note")


def _commands(results: Results, parameters: Mapping[str, Any], records: list[Record]) -> str:
    """A sentence on the cost of a rerun, and the commands that do it."""
    planned = plan_study(*results.experiments, **parameters).planned
    seconds = estimate(planned, records)
    sets = list(dict.fromkeys(run.dataset for run in seconds or planned))
    if seconds and {run.dataset for run in planned} - set(sets):
        parameters = {**parameters, "datasets": ",".join(sets)}  # the others have no record
    runs = [run for run in planned if run.dataset in sets]
    fetched = [name for name in sets if name in CATALOGUE and CATALOGUE[name].copies[0].files]
    command = ["reproduce", "run", results.experiment, "-p", "rerun", "all"]
    command += [word for name, value in parameters.items() for word in ("-p", name, str(value))]
    lines = [shlex.join(["reproduce", "data", "fetch", *fetched])] if fetched else []
    text = f"{count(len(runs), 'run')}, whose time is not recorded"
    if seconds:
        which = "" if len(seconds) == len(runs) else f" the {len(seconds):,} with a record take"
        text = f"{count(len(runs), 'run')},{which} {duration(sum(seconds.values()))} on one core"
    code = escape("\n".join([*lines, shlex.join(command)]))
    return f'({text}):</p><div class="highlight"><pre>{code}</pre></div>'


def _link(path: str) -> str:
    return f'<a href="../{path}"><code>{path}</code></a>'


def rerun_section(results: Results, short: Mapping[str, Any] | None = None, **whole: Any) -> Html:
    """The commands that recompute a page, their time by its records, and where these lie.

    ``short`` has the notebook parameters of a quicker rerun, such as ``{"repeats": 1}``, and
    ``whole`` any that the full one needs.
    """
    records = [r for name in results.experiments for r in read_records(committed_results(), name)]
    text = "<p>This recomputes the page "
    text += _commands(results, whole, records)
    if short:
        text += f"<p>This is a shorter check {_commands(results, short, records)}"
    text += "<p>"
    if larger := [r for r in records if r["scale"] == "paper" and whole.get("scale") != "paper"]:
        text += (
            f"That leaves out the {count(len(larger), 'record')} at the paper's size, for which "
            "there is <code>-p scale paper</code>. "
        )
    if private := sorted({r["dataset"] for r in records if not way_to_get(r["dataset"])}):
        text += (
            f"Our copies of {escape(', '.join(private))} cannot be downloaded, so you get the "
            "official files. There your results will differ, and may take longer. "
        )
    text += (
        "The times are those of the recorded fits. Downloading the data, building its kernels and "
        "this page's worked run come on top. Your results then appear on the page, beside ours. "
        f"Where you have downloaded the notebook, <code>papermill {results.experiment}.ipynb "
        "out.ipynb</code> takes the same <code>-p</code> options."
    )
    for name in results.experiments:
        text += f" The runs of {_link(f'reproduce/experiments/{name}.py')} are "
        recorded = any(record["experiment"] == name for record in records)
        text += f"recorded in {_link(f'book/results/{name}')}." if recorded else "not recorded."
    return Html(
        f'<div class="rerun tex2jax_ignore mathjax_ignore">{text}</p></div>'
        + _provenance_note(results)
    )
