"""How long runs will take, judged by the records of like runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

from reproduce.runs.records import Record, Run


def cost(record: Record) -> float | None:
    """A run's seconds of work. Unlike wall time, CPU time does not depend on the machine's load."""
    names = ("cpu_seconds", "seconds") if record["device"] == "cpu" else ("seconds",)
    values = (record.get(name) for name in names)
    return next((value for value in values if isinstance(value, int | float)), None)


def _cell(run: Run) -> tuple[object, ...]:
    return replace(run, seed=0, copy="", changes="").key


def estimate(runs: Iterable[Run], records: Iterable[Record]) -> dict[Run, float]:
    """Seconds for each run whose cell has a record, of any seed and on any copy of the data."""
    known = defaultdict(list)
    for record in records:
        if (seconds := cost(record)) is not None and not record.get("changes"):
            known[_cell(Run.of(record))].append(seconds)
    return {run: fmean(known[_cell(run)]) for run in runs if _cell(run) in known}
