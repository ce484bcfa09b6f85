"""What a results page says of reruns: how they match the book, and how to make them."""

import shlex
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from reproduce.core.files import committed_results
from reproduce.core.text import count
from reproduce.datasets import CATALOGUE
from reproduce.datasets.entry import STAND_INS
from reproduce.report.tables import Html, dataset_title, paragraph, table
from reproduce.runs.estimates import estimate
from reproduce.runs.matching import effects, match_reruns, reruns_in
from reproduce.runs.planning import plan_study
from reproduce.runs.records import Record, read_records
from reproduce.runs.study import Results


def duration(seconds: float) -> str:
    """A time in words, no more exact than an estimate deserves."""
    if seconds < 90:
        return f"about {count(max(1, int(float(f'{seconds:.1g}'))), 'second')}"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {seconds / 3600:.2g} hours" if seconds < 36e4 else f"{seconds / 3600:,.0f} hours"


def _effects_table(records: Sequence[Record]) -> Html:
    """A row for each cell that was run with ``params``, beside the same runs without."""
    rows = [
        (
            ", ".join(filter(None, [dataset_title(row.dataset, row.copy), row.setting])),
            row.method + " at the paper's size" * (row.scale == "paper"),
            row.changes.replace(",", ", "),
            row.runs,
            f"{row.unchanged:.1f}",
            f"{row.changed:.1f}",
            f"{row.difference:+.1f}"
            + f" ({row.low:+.1f} to {row.high:+.1f})" * (row.low < row.high),
        )
        for row in effects(records).itertuples()
    ]
    header = ["Set", "Method", "Your params", "Runs", "Unchanged, %", "Changed, %", "Difference"]
    note = (
        "Accuracy on the same splits and seeds, and the paired difference with its 95% interval. "
        "The unchanged runs are the book's, or yours where it has none. No verdict uses these."
    )
    return table(header, rows, note, "The method with your params") if rows else Html()


def rerun_note(results: Results) -> Html:
    """How the reader's reruns match the book's records, and what ``params`` changed; or nothing."""
    reruns = reruns_in(results.frame[~results.frame["method"].isin(results.added)])
    note = ""
    if lines := match_reruns(reruns).lines():
        unlike = "".join(f"<li>{escape(line)}</li>" for line in lines[1:])
        note = paragraph(f"Your rerun: {lines[0]}", "matches")
        note += f'<ul class="tex2jax_ignore mathjax_ignore">{unlike}</ul>' * bool(unlike)
    return Html(note + _effects_table([*reruns, *results.changed]))


def _provenance_note(results: Results) -> Html:
    """What this execution of a page recomputed, and what it read."""
    sources = results.frame["source"]
    text = (
        f"For its tables, this page computed {results.n_computed} runs when it was executed. "
        f"It shows {(sources == 'book').sum()} committed records and {(sources == 'rerun').sum()} "
        "from your own results folder."
    )
    if results.scale == "smoke":
        text += " This is the smoke scale: it tests the code, and says nothing about the paper."
    if results.absent:
        text += f" Skipped for want of data: {', '.join(results.absent)}."
    return paragraph(text, "table-note")


def _commands(results: Results, parameters: Mapping[str, Any], records: list[Record]) -> str:
    """A sentence on the cost of a rerun, and the commands that do it."""
    planned = plan_study(*results.experiments, **parameters).planned
    seconds = estimate(planned, records)
    sets = list(dict.fromkeys(run.dataset for run in seconds or planned))
    if seconds and {run.dataset for run in planned} - set(sets):
        parameters = {**parameters, "datasets": ",".join(sets)}  # the others have no record
    runs = [run for run in planned if run.dataset in sets]
    fetched = [name for name in sets if name in CATALOGUE and CATALOGUE[name].copies[0].files]
    notebook = f"notebooks/{results.experiment}.ipynb"
    command = ["papermill", notebook, "out.ipynb", "-p", "rerun", "all"]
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
    text = "<p>In the project's folder, this recomputes the page "
    text += _commands(results, whole, records)
    if short:
        text += f"<p>This is a shorter check {_commands(results, short, records)}"
    text += "<p>"
    if larger := [r for r in records if r["scale"] == "paper" and whole.get("scale") != "paper"]:
        text += (
            f"That leaves out the {count(len(larger), 'record')} at the paper's size, for which "
            "there is <code>-p scale paper</code>. "
        )
    if any(record["copy"] in STAND_INS for record in records):
        text += (
            "The fetch command gets the official files, whereas some of our records are of "
            "stand-ins. On those sets your results will differ, and may take longer. "
        )
    text += (
        "The times are those of the recorded fits. Downloading the data, building its "
        "kernels and this page's worked run come on top. Your results appear beside ours in "
        "<code>out.ipynb</code>."
    )
    for name in results.experiments:
        text += f" The runs of {_link(f'reproduce/experiments/{name}.py')} are "
        recorded = any(record["experiment"] == name for record in records)
        text += f"recorded in {_link(f'book/results/{name}')}." if recorded else "not recorded."
    return Html(
        f'<div class="rerun tex2jax_ignore mathjax_ignore">{text}</p></div>'
        + _provenance_note(results)
    )
