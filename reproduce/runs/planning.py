"""From a notebook's parameters to the runs that must be computed."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import committed_results, rerun_folder, write_text
from reproduce.core.validation import check_choice, check_number
from reproduce.datasets import CATALOGUE, locate
from reproduce.runs.changes import parse_changes, spelt
from reproduce.runs.estimates import estimate
from reproduce.runs.estimators import import_estimators, listed
from reproduce.runs.experiment import GuestRun, get_experiment, is_benchmark, lacks, settable
from reproduce.runs.provenance import source_digest
from reproduce.runs.records import Record, Run, read_records

SCALES = ("smoke", "book", "paper")
DEVICES = ("cpu", "cuda", "mps")
#: Each paper has its own name for this method, and either picks it.
_SYNONYMS = {"SVM-ave": "uniform", "UNIFORM": "svm-ave"}
#: The rows that ``params`` changes, unless ``methods`` names others.
PAPERS_METHODS = ("LMMK", "LMKL-Net")


@dataclass(frozen=True)
class Study:
    """A notebook's parameters, resolved against the data folder and the stored records.

    ``planned`` is every run that the parameters select, and ``pending`` those to compute now.
    ``absent`` names the selected sets that the data folder lacks. ``seconds`` has the expected
    time of the pending runs that resemble a stored one. ``lacking`` says how to install what the
    runs that had to be left out need. ``guests`` maps the page's cells that a reader's estimators
    fill to the runs that fill them.

    Under ``rerun="all"`` a record's presence does not show that its run is done. The file
    ``marker`` then exists from :meth:`begin` to :meth:`finish`, and a study that finds it left
    behind does not repeat the ``n_resumed`` runs whose records are newer.
    """

    experiments: tuple[str, ...]
    folder: Path
    planned: list[Run]
    pending: list[Run] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    seconds: dict[Run, float] = field(default_factory=dict)
    marker: Path | None = None
    n_resumed: int = 0
    lacking: list[str] = field(default_factory=list)
    guests: dict[Run, GuestRun] = field(default_factory=dict)

    def begin(self) -> None:
        """Note the start of the work, which also shows early that the folder can be written."""
        for run in set(self.pending) & set(self.guests.values()):  # none must be resumed from
            run.path(self.folder).unlink(missing_ok=True)
        if self.marker is not None and not self.marker.exists():
            write_text(self.marker, "An unfinished rerun. Delete this file to start it afresh.\n")
        elif self.pending:
            self.folder.mkdir(parents=True, exist_ok=True)

    def finish(self) -> None:
        """Note that every run has been tried."""
        if self.marker is not None:
            self.marker.unlink(missing_ok=True)


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def spellings(known: Sequence[str]) -> dict[str, str]:
    """For each way to ask for one of the known names, in lower case, that name."""
    synonyms = {_SYNONYMS[name]: name for name in known if name in _SYNONYMS}
    return synonyms | {name.lower(): name for name in known}


def pick(parameter: str, text: str | Sequence[str] | None, known: Iterable[str]) -> list[str]:
    """The known names that a comma-separated list picks, in any case; all if it is empty."""
    known = _unique(known)
    spelling = spellings(known)
    for name in listed(text):
        if name.lower() not in spelling:
            raise InputError(f"Unknown name {name!r} in {parameter}. Known: {', '.join(known)}.")
    return _unique(spelling[name.lower()] for name in listed(text) or known)


def _plan(experiments: Sequence[str], scale: str, repeats: int | None = None) -> list[Run]:
    return [run for name in experiments for run in get_experiment(name).plan(scale, repeats)]


def runs_on_page(experiments: Sequence[str], scale: str) -> list[Run]:
    """The runs that a page can show: ``book`` and ``paper`` go together."""
    scales = ("smoke",) if scale == "smoke" else ("book", "paper")
    return [run for each in scales for run in _plan(experiments, each)]


def results_folder(results_dir: str | Path, scale: str, own: bool) -> Path:
    """Where new records go. Those of the smoke scale, or of a reader's ``own``, are no book's."""
    folder = Path(str(results_dir)).expanduser().resolve() if results_dir else rerun_folder()
    if (scale == "smoke" or own) and folder.is_relative_to(committed_results()):
        kind = "of your own estimators or params" if own else "at smoke scale"
        raise InputError(f"Runs {kind} are never stored in {committed_results()}.")
    return folder


def _on_device(runs: Iterable[Run], device: str) -> list[Run]:
    """A run that its experiment plans on an accelerator is left out unless ``device`` is one."""
    return [
        replace(run, device=device) if get_experiment(run.experiment).uses_device(run) else run
        for run in runs
        if run.device == "cpu" or device != "cpu"
    ]


def _changed(runs: Sequence[Run], values: dict[str, Any], named: bool) -> list[Run]:
    """The runs that take the values, with them. The papers' methods go before any not ``named``."""
    taking = [run for run in runs if values.keys() <= set(settable(run))]
    if not taking:
        known = _unique(name for run in runs for name in settable(run))
        raise InputError(
            f"None of the methods selected on this page takes {' with '.join(values)}. "
            f"In params they take: {', '.join(known) or 'nothing'}."
        )
    principal = [run for run in taking if run.method in PAPERS_METHODS and not named]
    return [replace(run, changes=spelt(values)) for run in principal or taking]


def _guests(
    estimators: dict[str, Any], runs: Sequence[Run], experiments: Sequence[str]
) -> dict[Run, GuestRun]:
    """A row for each estimator, in every table of methods that these experiments fill."""
    guests: dict[Run, GuestRun] = {}
    for name in experiments if estimators else ():
        own_runs = [run for run in runs if run.experiment == name]
        guests |= get_experiment(name).guest_runs(estimators, own_runs)
    if estimators and not guests:
        raise InputError("This page has no table of methods to which estimators could be added.")
    return guests


def _find_data(runs: Sequence[Run], required: bool) -> tuple[dict[str, str], list[str]]:
    """The kind of copy of each set that is present, and the sets that are absent.

    Unless all are ``required``, it is enough that one is present.
    """
    copies, errors = {}, {}
    for name in _unique(run.dataset for run in runs):
        try:
            copies[name] = locate(name).kind if name in CATALOGUE else "synthetic"
        except MissingDataError as error:
            errors[name] = str(error)
    if errors and (required or not copies):
        raise MissingDataError("\n".join(errors.values()))
    return copies, list(errors)


def _unrecorded(runs: Iterable[Run], stored: Iterable[Record]) -> list[Run]:
    """A GPU's record stands for the CPU's run too, unless it is a timing."""
    done = set(map(Run.of, stored))
    done |= {replace(r, device="cpu") for r in done if r.device != "cpu" and not is_benchmark(r)}
    keys = {run.key for run in done}  # a guest's run is of another class than its record's
    return [run for run in runs if run.key not in keys]


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _resumed(study: Study) -> Study:
    """Drop the runs whose records are newer than the marker of an unfinished rerun.

    It is named after the runs and the code, so that an edit to either starts the work afresh.
    """
    digest = hashlib.sha256((repr(study.pending) + source_digest()).encode())
    marker = study.folder / f".rerun-{digest.hexdigest()[:16]}.partial"
    began = _modified(marker)
    left = [run for run in study.pending if not 0 < began < _modified(run.path(study.folder))]
    return replace(study, pending=left, marker=marker, n_resumed=len(study.pending) - len(left))


def _with_pending(study: Study, wanted: Sequence[Run], rerun: str) -> Study:
    """What is left to do of the wanted runs and the guests' runs, and how long it should take."""
    guests: list[Run] = list(study.guests.values())
    stored = [
        record
        for experiment in _unique(run.experiment for run in (*wanted, *guests))
        for place in (study.folder, committed_results())
        for record in read_records(place, experiment)
    ]
    study = replace(study, pending=list(wanted) if rerun == "all" else _unrecorded(wanted, stored))
    study = _resumed(study) if rerun == "all" else study
    # A changed run is read against its unchanged twin, which the book may lack on this copy.
    twins = _unrecorded((replace(run, changes="") for run in wanted if run.changes), stored)
    # Nothing can tell whether a reader's code has changed.
    guests = _unrecorded(guests, stored) if rerun == "missing" else guests
    pending = list(dict.fromkeys([*study.pending, *twins, *guests]))
    lacking = _unique(filter(None, map(lacks, pending)))
    if lacking and not study.guests and all(map(lacks, study.planned)):
        raise InputError("\n".join(lacking))
    pending = [run for run in pending if not lacks(run)]
    return replace(study, pending=pending, seconds=estimate(pending, stored), lacking=lacking)


def plan_study(
    *experiments: str,
    scale: str = "book",
    datasets: str = "",
    methods: str = "",
    repeats: int | None = None,
    device: str = "cpu",
    results_dir: str | Path = "",
    rerun: str = "none",
    estimators: str = "",
    params: str = "",
) -> Study:
    """Work out which runs the parameters ask for, without computing or writing anything."""
    rerun = "none" if rerun is None else rerun  # papermill reads `-p rerun None` as None
    check_choice("scale", scale, SCALES)
    check_choice("rerun", rerun, ("none", "missing", "all"))
    check_choice("device", device, DEVICES)
    if repeats is not None:
        check_number("repeats", repeats, 1, integer=True)
    values = parse_changes(params)
    if rerun == "none":
        rerun = "all" if scale == "smoke" else "missing" if values else rerun
    folder = results_folder(results_dir, scale, own=bool(listed(estimators) or values))

    page = runs_on_page(experiments, scale)
    names = _unique(run.method for run in page)
    own = import_estimators(estimators, names)
    sets = pick("datasets", datasets, (run.dataset for run in page))
    names = pick("methods", methods, [*names, *own])
    runs = [run for run in _plan(experiments, scale, repeats) if run.dataset in sets]
    planned = _on_device((run for run in runs if run.method in names), device)
    planned = _changed(planned, values, named=bool(listed(methods))) if values else planned
    if rerun == "none" and not own:
        return Study(experiments, folder, planned)

    wanted = [] if rerun == "none" else planned
    if not (needed := runs if own else wanted):
        raise InputError(f"This page has no run of these data sets and methods at {scale=}.")
    copies, absent = _find_data(needed, required=bool(listed(datasets)))
    wanted, runs = (
        [replace(run, copy=copies[run.dataset]) for run in group if run.dataset in copies]
        for group in (wanted, runs)
    )
    guests = _guests(own, runs, experiments)
    study = Study(experiments, folder, planned, absent=absent, guests=guests)
    return _with_pending(study, wanted, rerun)
