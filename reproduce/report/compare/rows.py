"""The rows of one set: which are read, which are computed, and their summary."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reproduce.benchmarks.guests import guest_runs
from reproduce.report.compare.sets import DataSet
from reproduce.report.differences import gap
from reproduce.runs.experiment import GuestRun
from reproduce.runs.records import Record, Run, read_record, to_frame
from reproduce.runs.runner import compute
from reproduce.runs.workers import Outcomes, locally

_COLUMNS = ("accuracy", "std", "n_runs", "n_selected", "published", "lead", "low", "high")


@dataclass
class Rows:
    """A set's committed records that are shown, and the further runs, each with its row's name.

    Only the records on ``copy`` can be paired with each other.
    """

    data: DataSet
    committed: list[Record]
    published: dict[str, float]
    copy: str
    runs: dict[GuestRun, str] = field(default_factory=dict)

    @classmethod
    def planned(
        cls, data: DataSet, own: Mapping[str, Any], wanted: Collection[str], only: bool
    ) -> "Rows":
        """The runs of ``own``, and those of the book's ``wanted`` methods that it lacks."""
        shown = [each for each in data.book.records if not only or each["method"] in wanted]
        papers = {k: value for k, value in data.book.published.items() if not only or k in wanted}
        have = {(record["method"], record["seed"]) for record in shown}
        if not own and have.issuperset(product(wanted, data.seeds)):  # then no data is needed
            return cls(data, shown, papers, shown[0]["copy"] if shown else "")
        splits = data.splits()
        shown = [r for r in shown if r["copy"] == splits.copy or r["method"] not in wanted]
        have = {(record["method"], record["seed"]) for record in shown}
        runs = [
            (run, name)
            for name, model in {**own, **{method: method for method in wanted}}.items()
            for run in guest_runs(name, model, splits)
            if (name, run.seed) not in have
        ]
        runs.sort(key=lambda pair: pair[0].seed)  # so that adjacent runs share their kernels
        return cls(data, shown, papers, splits.copy, dict(runs))

    def paired(self) -> list[str]:
        """The methods that will have runs on ``copy``."""
        committed = (each["method"] for each in self.committed if each["copy"] == self.copy)
        return [*self.runs.values(), *committed]

    def records(self, outcomes: Mapping[Run, Record | Exception]) -> pd.DataFrame:
        """A row for each run that succeeded, and for each committed one."""
        computed = [
            record | {"dataset": self.data.name, "method": name, "source": "rerun"}
            for run, name in self.runs.items()
            if not isinstance(record := outcomes[run], Exception)
        ]
        frame = to_frame([*computed, *self.committed])
        return frame.assign(source=frame.get("source"), paired=frame["copy"] == self.copy)

    def summary(self, records: pd.DataFrame, against: str | None) -> pd.DataFrame:
        """A row for each method, as :class:`Comparison` describes it."""
        names = dict.fromkeys([*self.runs.values(), *records["method"], *self.published])
        rival = records[(records["method"] == against) & records["paired"]]
        rows = []
        for name in names:
            cell = records[records["method"] == name]
            accuracy = cell["accuracy"].astype(float)
            row = {"accuracy": accuracy.mean(), "std": accuracy.std(), "n_runs": len(cell)}
            row["n_selected"] = cell["n_selected"].astype(float).mean()
            row["published"] = self.published.get(name, np.nan)
            if name != against and (lead := gap(cell[cell["paired"]], rival)):
                row["lead"] = lead.mean
                row |= {"low": lead.low, "high": lead.high} if lead.n > 1 else {}
            rows.append(row)
        return pd.DataFrame(rows, pd.Index(list(names), name="method"), list(_COLUMNS))


def measure(runs: Sequence[Run], folder: Path, n_workers: int) -> dict[Run, Record | Exception]:
    """Each run's record or failure. Those that the folder lacks are computed, and stored there."""
    outcomes: dict[Run, Record | Exception] = {
        run: read_record(run.path(folder)) for run in runs if run.path(folder).exists()
    }

    def keeping(missing: Sequence[Run], width: int) -> Outcomes:
        """Another call may be writing to the folder, so no new record is read back from it."""
        with closing(locally(missing, width)) as arriving:
            for run, outcomes[run] in arriving:
                yield run, outcomes[run]

    compute([(run, folder) for run in runs if run not in outcomes], keeping, n_workers, {})
    return outcomes
