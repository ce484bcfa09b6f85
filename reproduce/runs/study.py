"""Carrying out what a notebook's parameters ask for, and reading the records to show."""

import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import pandas as pd

from reproduce.core.files import committed_results
from reproduce.core.parameters import check_parameters
from reproduce.runs.estimators import listed
from reproduce.runs.planning import Study, names_on_page, pick, plan_study
from reproduce.runs.records import read_record, read_records, to_frame
from reproduce.runs.runner import compute, describe
from reproduce.runs.workers import count_workers, locally

#: Set by a batch in a notebook's kernel, as ``experiment:count``: those runs have been computed.
COMPUTED_BY_BATCH = "_REPRODUCE_COMPUTED"


@dataclass(frozen=True)
class Results:
    """What a page shows.

    ``frame`` has one row for each record of the page. Its column ``source``
    is ``"book"`` for a committed record and ``"rerun"`` for one of the reader's. It holds the
    ``book`` and ``paper`` scales together, or ``smoke`` alone. ``absent`` names the selected sets
    that the data folder lacks, and ``lacking`` says how to install what other runs needed.
    ``added`` names the reader's own estimators, which are also the last of ``methods``.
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


def stored_results(
    experiment: str, scale: str = "book", datasets: str = "", methods: str = "", folder: str = ""
) -> Results:
    """The committed records of an experiment, and beside them those in ``folder`` if given."""
    sets, names = names_on_page(experiment, scale)
    sets, names = pick("datasets", datasets, sets), pick("methods", methods, names)
    sources = {Path(folder): "rerun"} if folder else {}
    sources[committed_results()] = "book"
    frame = to_frame(
        record | {"source": source}
        for path, source in sources.items()
        for record in read_records(path, experiment)
        if (record["scale"] == "smoke") == (scale == "smoke")
        and record["dataset"] in sets
        and record["method"] in names
    )
    if frame.empty:
        frame["source"] = ""
    return Results(experiment, scale, frame, sets, names)


def _with_guests(results: Results, study: Study) -> Results:
    """The records of a reader's estimators, each under the name of the page's cell."""
    records = [
        read_record(path) | asdict(cell) | {"source": "rerun"}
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
    *,
    scale: str = "book",
    datasets: str = "",
    methods: str = "",
    repeats: int | None = None,
    n_jobs: int = 1,
    device: str = "cpu",
    results_dir: str | Path = "",
    rerun: str = "none",
    estimators: str = "",
) -> Results:
    """Compute what a notebook's parameters ask for, and return the records to show.

    Parameters
    ----------
    experiment
        The notebook's name.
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

    Notes
    -----
    A failed run does not stop the others; the first error is raised once all have been tried.
    An interrupted call resumes when it is repeated.
    """
    check_parameters(of_notebooks_with="rerun")
    n_workers = count_workers(n_jobs)
    study = plan_study(
        experiment,
        scale=scale,
        datasets=datasets,
        methods=methods,
        repeats=repeats,
        device=device,
        results_dir=results_dir,
        rerun=rerun,
        estimators=estimators,
    )
    batch_experiment, _, count = os.environ.get(COMPUTED_BY_BATCH, "").partition(":")
    if batch_experiment == experiment:
        n_computed = int(count)
    else:
        _carry_out(study, n_workers)
        n_computed = len(study.pending)
    guests = {cell.method.lower() for cell in study.guests}
    methods = ",".join(name for name in listed(methods) if name.lower() not in guests)
    shown = (datasets, methods) if scale == "smoke" else ("", "")  # the book is judged whole
    results = stored_results(experiment, scale, *shown, str(study.folder))
    results = replace(results, n_computed=n_computed, absent=study.absent, lacking=study.lacking)
    return _with_guests(results, study)
