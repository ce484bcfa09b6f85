"""``compare``: a reader's estimators on the book's tasks, beside its rows and the papers'."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reproduce.benchmarks import Protocol, load_protocol
from reproduce.benchmarks.guests import guest_runs
from reproduce.benchmarks.loading import changes
from reproduce.benchmarks.methods import method_names
from reproduce.benchmarks.table import TaskExperiment
from reproduce.core.errors import InputError
from reproduce.core.files import committed_results
from reproduce.core.validation import check_number
from reproduce.datasets import locate
from reproduce.report.comparisons import gap
from reproduce.report.latex import to_latex
from reproduce.report.panels import Panels
from reproduce.report.published import published
from reproduce.report.style import BLACK, GREY, RED
from reproduce.report.tables import dataset_title, paragraph
from reproduce.runs.experiment import GuestRun, get_experiment
from reproduce.runs.planning import results_folder
from reproduce.runs.records import Record, Run, read_record, read_records, to_frame
from reproduce.runs.runner import compute, explain
from reproduce.runs.workers import count_workers, locally

#: The pages with a table of methods, and the paper's table behind each. Where two have a row of
#: one name on one task, the earlier page's stands.
_PAGES: dict[str, tuple[str, int] | None] = {
    "lmmk_caltech101": ("lmmk", 1),
    "lmmk_voc": ("lmmk", 3),
    "lmmk_flowers17": ("lmmk", 3),
    "lmmk_mts": ("lmmk", 4),
    "lmklnet_binary": ("lmklnet", 1),
    "lmklnet_multiclass": ("lmklnet", 2),
    "lmklnet_caltech101": ("lmklnet", 0),
    **dict.fromkeys(
        (
            "lmklnet_gates",
            "beyond_svm",
            "beyond_peers",
            "beyond_pretrained",
            "beyond_gate",
            "lmmk_local",
        )
    ),
}
_OWN_METHODS = ("LMMK", "LMKL-Net")
_COLUMNS = ("accuracy", "std", "n_runs", "n_selected", "published", "lead", "low", "high")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What :func:`~reproduce.compare` found.

    Attributes
    ----------
    frame : DataFrame
        A row for each method, yours first. ``accuracy`` and ``std`` are in percent over ``n_runs``
        runs, ``n_selected`` is the mean count of kernels with a weight, and ``published`` is the
        paper's accuracy. ``lead`` is the row's accuracy minus that of ``against`` on the splits
        that they share, with the 95% interval from ``low`` to ``high``. One split gives none.
    against : str or None
    records : DataFrame
        A row for each run. ``source`` is ``"book"`` for a committed one.
    failures : dict
        The exception of each (name, seed) that failed.
    title : str
        The data set, with any change to its protocol.
    """

    frame: pd.DataFrame
    against: str | None
    records: pd.DataFrame
    title: str
    failures: dict[tuple[str, int], Exception] = field(default_factory=dict)

    def _caption(self) -> str:
        lead = f" The lead is over {self.against}, with its 95% interval." if self.against else ""
        return f"Accuracy in percent on {self.title}.{lead}"

    def _failed(self) -> list[str]:
        return [
            f"{name} failed with seed {seed}: {explain(error)}"
            for (name, seed), error in self.failures.items()
        ]

    def __repr__(self) -> str:
        table = self.frame.round(1).to_string(na_rep="")
        return "\n".join([self._caption(), table, *self._failed()])

    def _repr_html_(self) -> str:
        notes = "".join(paragraph(text) for text in (self._caption(), *self._failed()))
        return self.frame.round(1).to_html(na_rep="") + notes

    def to_latex(self) -> str:
        """The frame as a ``booktabs`` table."""
        return to_latex(self.frame.round(1).reset_index(), self._caption())

    def plot(self, ax: Any = None) -> Any:
        """Each method's accuracy with its standard deviation, and the published one.

        It draws on ``ax``, or on a new figure, and returns the axes.
        """
        rows = self.frame.sort_values(["accuracy", "published"], na_position="first")
        panels = Panels(ax, figsize=(7, 1.6 + 0.27 * len(rows)), layout="constrained")
        ax, place = panels.axes.item(), np.arange(len(rows))
        yours = rows.index.isin(self.records.loc[self.records["source"] != "book", "method"])
        for name, chosen, colour, marker in (
            ("yours", yours, RED, "D"),
            ("book", ~yours, BLACK, "o"),
        ):
            if (part := rows[chosen])["accuracy"].notna().any():
                look = {"color": colour, "marker": marker, "ls": "", "label": name}
                ax.errorbar(part["accuracy"], place[chosen], xerr=part["std"].fillna(0), **look)
        if rows["published"].notna().any():
            ax.plot(rows["published"], place, "x", color=GREY, label="published")
        ax.set_yticks(place, rows.index, parse_math=False)
        ax.set(xlabel="accuracy (%), mean ± standard deviation", title=self.title)
        panels.legend(ncols=3)
        return ax


@dataclass
class _Book:
    """What the book has on one protocol: records, the papers' accuracies, and its repetitions."""

    records: list[Record] = field(default_factory=list)
    published: dict[str, float] = field(default_factory=dict)
    repeats: int = 0


def _consult_book(protocol: Protocol, scale: str) -> _Book:
    book, known = _Book(), method_names()
    for page, table in _PAGES.items():
        spec = get_experiment(page)
        assert isinstance(spec, TaskExperiment)
        for shown in dict.fromkeys((scale, "book", "paper")):
            runs = (run for run in spec.plan(shown, None) if run.dataset == protocol.dataset)
            cells = [run for run in spec.cells(list(runs)) if spec.protocol(run) == protocol]
            if not cells or shown == "smoke":
                continue
            book.repeats, setting = book.repeats or len(cells), cells[0].setting
            taken = {record["method"] for record in book.records}
            book.records += [
                record | {"source": "book", "scale": scale}
                for record in read_records(committed_results(), page, protocol.dataset)
                if (record["scale"], record["setting"], record["device"]) == (shown, setting, "cpu")
                and record["method"] in set(known) - taken
            ]
            if table:
                rows = published(*table)
                rows = rows[(rows["dataset"] == protocol.dataset) & (rows["setting"] == setting)]
                book.published |= dict(zip(rows["method"], rows["accuracy"], strict=True))
    return book


def _row(records: pd.DataFrame, rival: pd.DataFrame | None) -> dict[str, float]:
    accuracy = records["accuracy"].astype(float)
    row = {"accuracy": accuracy.mean(), "std": accuracy.std(), "n_runs": len(records)}
    row["n_selected"] = records["n_selected"].astype(float).mean()
    if rival is not None and (lead := gap(records, rival)):
        row |= {"lead": lead.mean} | ({"low": lead.low, "high": lead.high} if lead.n > 1 else {})
    return row


def _summary(
    records: pd.DataFrame, names: list[str], papers: Mapping[str, float], against: str | None
) -> pd.DataFrame:
    cells = {name: records[records["method"] == name] for name in (*names, *papers)}
    rows = [
        _row(cell, cells[against] if against and name != against else None)
        | {"published": papers.get(name, np.nan)}
        for name, cell in cells.items()
    ]
    return pd.DataFrame(rows, pd.Index(list(cells), name="method"), list(_COLUMNS))


def _measure(
    runs: Mapping[GuestRun, str], folder: Path, n_workers: int
) -> tuple[list[Record], dict[tuple[str, int], Exception]]:
    """The records of the runs under their names, computing those that are not stored."""
    missing = [(run, folder) for run in runs if not run.path(folder).exists()]
    failed: Mapping[Run, Exception] = compute(missing, locally, n_workers, {})
    records = [
        read_record(run.path(folder)) | {"method": name, "source": "rerun"}
        for run, name in runs.items()
        if run not in failed
    ]
    return records, {(name, run.seed): failed[run] for run, name in runs.items() if run in failed}


def compare(
    estimators: Mapping[str, Any],
    dataset: str,
    repeats: int | None = None,
    against: str | None = None,
    *,
    scale: str = "book",
    n_jobs: int | None = 1,
    results_dir: str | Path = "",
    **protocol: Any,
) -> Comparison:
    """Run classifiers on the book's tasks, and set them beside its rows and the paper's.

    Each run's record is stored as it ends, so a repeated call resumes. A record is reused only for
    the same parameters, code, protocol and data. A run that fails is named in a warning and in
    the result's ``failures``, and the others go on.

    Parameters
    ----------
    estimators : dict
        Classifiers by name. Each run fits a clone to a task's ``Ks_train``, so any tuning must be
        part of ``fit``, as in a ``GridSearchCV``. A ``random_state`` of None gets the run's seed.
        A text, such as ``"SVM-ave"``, stands for the book's method of that name.
    dataset : str
        As in :func:`load_task`.
    repeats : int, optional
        The runs of each estimator, with seeds from 0. The default is the table's own number, or 10.
    against : str, optional
        The row that leads are measured from. The default is the paper's own method or, where the
        book has no record of it, the first of several estimators. A method of the book that has no
        record on this task is run too.
    scale : {"book", "paper"}
    n_jobs : int
        Worker processes; -1 for one on each core.
    results_dir : path, optional
        Where the records go. The default is your rerun folder.
    **protocol
        As in :func:`load_task`. Only rows that were measured under the same protocol are shown.

    Returns
    -------
    Comparison
    """
    if not isinstance(estimators, Mapping) or not all(isinstance(key, str) for key in estimators):
        raise InputError('estimators must map names to classifiers, as in {"Mine": MyMKL()}.')
    n_workers, folder = count_workers(n_jobs), results_folder(results_dir, scale, guests=True)
    chosen = load_protocol(dataset, scale, **protocol)
    copy, book = locate(chosen.dataset).copy.kind, _consult_book(chosen, scale)
    if repeats is None:
        repeats = book.repeats or (1 if chosen.one_split else 10)
    check_number("repeats", repeats, 1, integer=True)

    theirs = list(dict.fromkeys(record["method"] for record in book.records))
    own = {
        f"{name} (yours)" if name in (*theirs, *book.published) and model != name else name: model
        for name, model in estimators.items()
        if not (model == name and name in theirs)
    }
    if against is None:
        first = list(own)[:1] if len(own) > 1 else []
        against = next((name for name in (*_OWN_METHODS, *first) if name in (*theirs, *own)), None)
    elif against not in (*theirs, *own):
        own[against] = against
    if strangers := sorted({record["copy"] for record in book.records} - {copy}):
        warnings.warn(
            f"The book's rows are on the {strangers[0]} copy of {chosen.dataset}, and yours is the "
            f"{copy} one, so they cannot be paired with your runs. To measure one of the book's "
            'methods on your copy, add it to the estimators, as in {"LMMK here": "LMMK"}.',
            stacklevel=2,
        )

    runs = {
        run: name
        for name, model in own.items()
        for run in guest_runs(name, model, chosen, list(range(repeats)), scale)
    }
    by_seed = dict(sorted(runs.items(), key=lambda pair: pair[0].seed))  # to share the kernels
    measured, failures = _measure(by_seed, folder, n_workers)
    records = to_frame([*measured, *book.records])
    records["source"] = [record["source"] for record in (*measured, *book.records)]
    title = ", ".join(filter(None, (dataset_title(chosen.dataset, copy), changes(chosen, scale))))
    frame = _summary(records, [*own, *theirs], book.published, against)
    result = Comparison(frame, against, records, title, failures)
    if failures:
        warnings.warn("\n".join(result._failed()), stacklevel=2)
    return result
