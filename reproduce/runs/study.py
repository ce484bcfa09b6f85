"""Carrying out what a notebook's parameters ask for, and reading the records to show."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from reproduce.core.files import committed_results
from reproduce.core.parameters import check_parameters
from reproduce.core.validation import check_choice
from reproduce.runs.estimators import listed
from reproduce.runs.planning import Study, pick, plan_study, runs_on_page
from reproduce.runs.records import Record, read_record, read_records, to_frame
from reproduce.runs.runner import compute, describe
from reproduce.runs.workers import count_workers, locally

#: Set by a batch in a notebook's kernel, as ``experiment:count``: those runs have been computed.
COMPUTED_BY_BATCH = "_REPRODUCE_COMPUTED"


@dataclass(frozen=True)
class Results:
    """What a page shows.

    ``frame`` has one row for each record of the page's ``experiments``. Its column ``source``
    is ``"book"`` for a committed record and ``"rerun"`` for one of the reader's. It holds the
    ``book`` and ``paper`` scales together, or ``smoke`` alone. ``absent`` names the selected sets
    that the data folder lacks, and ``lacking`` says how to install what other runs needed.
    ``added`` names the reader's own estimators, which are also the last of ``methods``.
    ``changed`` has the records of the runs with ``params``, which are never in ``frame``.
    """

    experiment: str
    scale: str
    frame: pd.DataFrame
    datasets: list[str]
    methods: list[str]
    n_computed: int = 0
    absent: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    changed: list[Record] = field(default_factory=list)
    further: tuple[str, ...] = ()

    @property
    def experiments(self) -> tuple[str, ...]:
        """The page's own experiment, and the ``further`` ones that it shows."""
        return self.experiment, *self.further

    def of(self, experiment: str) -> "Results":
        """The part that is of one of the experiments."""
        check_choice("experiment", experiment, self.experiments)
        runs = runs_on_page([experiment], self.scale)
        sets, names = {run.dataset for run in runs}, {*self.added, *(run.method for run in runs)}
        return replace(
            self,
            experiment=experiment,
            frame=self.frame[self.frame["experiment"] == experiment],
            datasets=[name for name in self.datasets if name in sets],
            methods=[name for name in self.methods if name in names],
            changed=[record for record in self.changed if record["experiment"] == experiment],
            further=(),
        )


def stored_results(
    experiments: str | Sequence[str],
    scale: str = "book",
    datasets: str = "",
    methods: str = "",
    folder: str = "",
) -> Results:
    """The committed records of one or more experiments, and beside them those in ``folder``."""
    first, *further = experiments = listed(experiments)
    page = runs_on_page(experiments, scale)
    sets = pick("datasets", datasets, (run.dataset for run in page))
    names = pick("methods", methods, (run.method for run in page))
    sources = {Path(folder): "rerun"} if folder else {}
    sources[committed_results()] = "book"
    records = [
        record | {"source": source}
        for path, source in sources.items()
        for experiment in experiments
        for record in read_records(path, experiment)
        if (record["scale"] == "smoke") == (scale == "smoke")
        and record["dataset"] in sets
        # A reader may have records of a method that the page once had.
        and (record["method"] in names or (source == "rerun" and not methods))
    ]
    changed = [record for record in records if record.get("changes")]
    frame = to_frame(record for record in records if not record.get("changes"))
    if frame.empty:
        frame["source"] = ""
    return Results(first, scale, frame, sets, names, changed=changed, further=tuple(further))


def _with_guests(results: Results, study: Study) -> Results:
    """The records of a reader's estimators, each under the name of the page's cell."""
    records = [
        read_record(path) | cell.inputs | {"source": "rerun"}
        for cell, run in study.guests.items()
        if (path := run.path(study.folder)).exists()
    ]
    added = list(dict.fromkeys(cell.method for cell in study.guests))
    frame = to_frame([*results.frame.to_dict("records"), *records]) if records else results.frame
    return replace(results, frame=frame, methods=[*results.methods, *added], added=added)


def _carry_out(study: Study, n_workers: int) -> None:
    study.begin()
    work = [(run, study.folder) for run in study.pending]
    failures = compute(work, locally, n_workers, study.seconds)
    study.finish()
    for run, error in failures.items():
        error.add_note(
            f"In the run {describe(run)}. {len(failures)} of {len(work)} runs failed; the "
            f"records of the others are in {study.folder}."
        )
        raise error


def run_study(
    experiment: str,
    *further: str,
    scale: str = "book",
    datasets: str = "",
    methods: str = "",
    repeats: int | None = None,
    n_jobs: int = 1,
    device: str = "cpu",
    results_dir: str | Path = "",
    rerun: str = "none",
    estimators: str = "",
    params: str = "",
) -> Results:
    """Compute what a notebook's parameters ask for, and return the records to show.

    Parameters
    ----------
    experiment, *further
        The experiments that the notebook shows. The first has its name.
    scale
        ``"smoke"`` (bundled data, always computed), ``"book"`` or ``"paper"``.
    datasets, methods
        Comma-separated names of those to compute; empty for all. The results hold the
        whole page anyway, except at the smoke scale.
    repeats
        Repetitions of each cell; None for the experiment's own numbers.
    n_jobs
        Worker processes; -1 for one on each core.
    device
        Where the networks train: ``"cpu"``, ``"cuda"`` or ``"mps"``.
    results_dir
        Where new records go; empty for the reader's rerun folder.
    rerun
        ``"none"`` only reads, ``"missing"`` computes the runs that have no record, and
        ``"all"`` computes every run again.
    estimators
        Your own classifiers, as comma-separated ``module:Class``. Each gets a row in the page's
        table. They are computed again on every call, unless ``rerun`` is ``"missing"``.
    params
        Values at which to fix the paper's method, or those in ``methods``, as in ``"mu=0.9,k=5"``.
        Only those runs are then computed, into records of their own.

    Notes
    -----
    A failed run does not stop the others; the first error is raised once all have been tried.
    An interrupted call resumes when it is repeated.
    """
    check_parameters(of_notebooks_with="rerun")
    n_workers = count_workers(n_jobs)
    study = plan_study(
        experiment,
        *further,
        scale=scale,
        datasets=datasets,
        methods=methods,
        repeats=repeats,
        device=device,
        results_dir=results_dir,
        rerun=rerun,
        estimators=estimators,
        params=params,
    )
    batch_experiment, _, count = os.environ.get(COMPUTED_BY_BATCH, "").partition(":")
    if batch_experiment in study.experiments:
        n_computed = int(count)
    else:
        _carry_out(study, n_workers)
        n_computed = len(study.pending)
    guests = {cell.method.lower() for cell in study.guests}
    methods = ",".join(name for name in listed(methods) if name.lower() not in guests)
    shown = (datasets, methods) if scale == "smoke" else ("", "")  # the book is judged whole
    results = stored_results(study.experiments, scale, *shown, str(study.folder))
    results = replace(results, n_computed=n_computed, absent=study.absent, lacking=study.lacking)
    return _with_guests(results, study)
