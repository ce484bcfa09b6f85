"""From a notebook's parameters to its records: what to compute, and what to read."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
from joblib import cpu_count

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import committed_results, rerun_folder, write_text
from reproduce.core.validation import check_choice, check_n_jobs, check_number
from reproduce.datasets import CATALOGUE, locate
from reproduce.runs.estimates import estimate
from reproduce.runs.experiment import get_experiment
from reproduce.runs.records import Run, read_records, to_frame
from reproduce.runs.runner import compute, describe
from reproduce.runs.workers import Outcomes, in_this_process, in_workers

SCALES = ("smoke", "book", "paper")
DEVICES = ("cpu", "cuda", "mps")

#: Set by a batch in a notebook's kernel, as ``experiment:count``: those runs have been computed.
COMPUTED_BY_BATCH = "_REPRODUCE_COMPUTED"


@dataclass(frozen=True)
class Study:
    """A notebook's parameters, resolved against the data folder and the stored records.

    ``planned`` is every run that the parameters select, and ``pending`` those to compute now.
    ``absent`` names the selected sets that the data folder lacks. ``seconds`` has the expected
    time of the pending runs that resemble a stored one. ``lacking`` says how to install what the
    runs that had to be left out need.

    Under ``rerun="all"`` a record's presence does not show that its run is done. The file
    ``marker`` then exists from :meth:`begin` to :meth:`finish`, and a study that finds it left
    behind does not repeat the ``n_resumed`` runs whose records are newer.
    """

    experiment: str
    scale: str
    folder: Path
    planned: list[Run]
    pending: list[Run]
    absent: list[str]
    seconds: dict[Run, float] = field(default_factory=dict)
    marker: Path | None = None
    n_resumed: int = 0
    lacking: list[str] = field(default_factory=list)

    def begin(self) -> None:
        """Note the start of the work, which also shows early that the folder can be written."""
        if self.marker is not None and not self.marker.exists():
            write_text(self.marker, "An unfinished rerun. Delete this file to start it afresh.\n")
        elif self.pending:
            self.folder.mkdir(parents=True, exist_ok=True)

    def finish(self) -> None:
        """Note that every run has been tried."""
        if self.marker is not None:
            self.marker.unlink(missing_ok=True)


@dataclass(frozen=True)
class Results:
    """What a page shows.

    ``frame`` has one row for each record of the selected sets and methods. Its column ``source``
    is ``"book"`` for a committed record and ``"rerun"`` for one of the reader's. It holds the
    ``book`` and ``paper`` scales together, or ``smoke`` alone. ``absent`` and ``lacking`` are as
    in :class:`Study`.
    """

    experiment: str
    scale: str
    frame: pd.DataFrame
    datasets: list[str]
    methods: list[str]
    n_computed: int = 0
    absent: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _select(parameter: str, text: str | Sequence[str] | None, known: list[str]) -> list[str]:
    """The known names that a comma-separated list picks, in any case; all if it is empty."""
    names = text if isinstance(text, list | tuple) else str(text or "").split(",")
    spelling = {name.lower(): name for name in known}
    wanted = [name for name in (str(name).strip() for name in names) if name]
    for name in wanted:
        if name.lower() not in spelling:
            raise InputError(f"Unknown name {name!r} in {parameter}. Known: {', '.join(known)}.")
    return _unique(spelling[name.lower()] for name in wanted)


def _shown_plan(experiment: str, scale: str) -> list[Run]:
    scales = ("smoke",) if scale == "smoke" else ("book", "paper")
    return [run for each in scales for run in get_experiment(experiment).plan(each, None)]


def _marker(runs: list[Run], folder: Path) -> Path:
    """Named after the runs and the code, so that an edit to either starts the work afresh."""
    digest = hashlib.sha256(repr(runs).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return folder / f".rerun-{digest.hexdigest()[:16]}.partial"


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except (FileNotFoundError, NotADirectoryError):
        return None


def count_workers(n_jobs: int | None) -> int:
    """The processes that ``n_jobs`` asks for: -1 is one on each core, -2 all cores but one."""
    check_n_jobs(n_jobs)
    n_jobs = n_jobs or 1
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


def plan_study(
    experiment: str,
    *,
    scale: str = "book",
    datasets: str = "",
    methods: str = "",
    repeats: int | None = None,
    device: str = "cpu",
    results_dir: str | Path = "",
    rerun: str = "none",
) -> Study:
    """Work out which runs the parameters ask for, without computing or writing anything.

    A run that its experiment plans on an accelerator is left out unless ``device`` is one.
    """
    rerun = "none" if rerun is None else rerun  # papermill reads `-p rerun None` as None
    check_choice("scale", scale, SCALES)
    check_choice("rerun", rerun, ("none", "missing", "all"))
    check_choice("device", device, DEVICES)
    if repeats is not None:
        check_number("repeats", repeats, 1, integer=True)
    folder = Path(str(results_dir)).expanduser().resolve() if results_dir else rerun_folder()
    if scale == "smoke":
        if folder.is_relative_to(committed_results()):
            raise InputError(f"Runs at smoke scale are never stored in {committed_results()}.")
        rerun = "all" if rerun == "none" else rerun

    spec = get_experiment(experiment)
    shown = _shown_plan(experiment, scale)
    named_sets = _select("datasets", datasets, _unique(run.dataset for run in shown))
    named_methods = _select("methods", methods, _unique(run.method for run in shown))
    planned = [
        replace(run, device=device) if spec.uses_device(run) else run
        for run in spec.plan(scale, repeats)
        if (not named_sets or run.dataset in named_sets)
        and (not named_methods or run.method in named_methods)
        and (run.device == "cpu" or device != "cpu")
    ]
    if rerun == "none":
        return Study(experiment, scale, folder, planned, [], [])
    if not planned:
        raise InputError(f"{experiment} has no run of these data sets and methods at {scale=}.")

    copies, errors = {}, {}
    for name in _unique(run.dataset for run in planned):
        try:
            copies[name] = locate(name).copy.kind if name in CATALOGUE else "synthetic"
        except MissingDataError as error:
            errors[name] = str(error)
    # A set that was asked for by name must be there. Otherwise, do what the data allows.
    if errors and (named_sets or not copies):
        raise MissingDataError("\n".join(errors.values()))
    pending = [replace(run, copy=copies[run.dataset]) for run in planned if run.dataset in copies]
    stored = read_records(folder, experiment) + read_records(committed_results(), experiment)
    marker, n_resumed = None, 0
    if rerun == "missing":
        done = set(map(Run.of, stored))
    else:
        marker = _marker(pending, folder)
        began = _modified(marker)
        done = {run for run in pending if began and (_modified(run.path(folder)) or 0) > began}
        n_resumed = len(done)
    pending = [run for run in pending if run not in done]
    lacking = _unique(filter(None, map(spec.lacks, pending)))
    if lacking and all(map(spec.lacks, planned)):
        raise InputError("\n".join(lacking))
    pending = [run for run in pending if not spec.lacks(run)]
    absent, seconds = list(errors), estimate(pending, stored)
    return Study(
        experiment, scale, folder, planned, pending, absent, seconds, marker, n_resumed, lacking
    )


def stored_results(
    experiment: str, scale: str = "book", datasets: str = "", methods: str = "", folder: str = ""
) -> Results:
    """The committed records of an experiment, and beside them those in ``folder`` if given."""
    shown = _shown_plan(experiment, scale)
    sets, names = _unique(run.dataset for run in shown), _unique(run.method for run in shown)
    sets = _select("datasets", datasets, sets) or sets
    names = _select("methods", methods, names) or names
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


def _locally(runs: Sequence[Run], n_workers: int) -> Outcomes:
    return in_workers(runs, n_workers) if n_workers > 1 else in_this_process(runs)


def _carry_out(study: Study, n_workers: int) -> None:
    study.begin()
    work = [(run, study.folder) for run in study.pending]
    failures = compute(work, _locally, n_workers, study.seconds)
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
) -> Results:
    """Compute what a notebook's parameters ask for, and return the records to show.

    Parameters
    ----------
    experiment
        The notebook's name.
    scale
        ``"smoke"`` (bundled data, always computed), ``"book"`` or ``"paper"``.
    datasets, methods
        Comma-separated names; empty for all.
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

    Notes
    -----
    A failed run does not stop the others; the first error is raised once all have been tried.
    An interrupted call resumes when it is repeated.
    """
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
    )
    batch_experiment, _, count = os.environ.get(COMPUTED_BY_BATCH, "").partition(":")
    if batch_experiment == experiment:
        n_computed = int(count)
    else:
        _carry_out(study, n_workers)
        n_computed = len(study.pending)
    results = stored_results(experiment, scale, datasets, methods, str(study.folder))
    return replace(results, n_computed=n_computed, absent=study.absent, lacking=study.lacking)
