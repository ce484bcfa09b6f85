"""From a notebook's parameters to the runs that must be computed."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import committed_results, rerun_folder, write_text
from reproduce.core.validation import check_choice, check_number
from reproduce.datasets import CATALOGUE, locate
from reproduce.runs.estimates import estimate
from reproduce.runs.estimators import import_estimators, listed
from reproduce.runs.experiment import Experiment, GuestRun, get_experiment
from reproduce.runs.provenance import source_digest
from reproduce.runs.records import Run, read_records

SCALES = ("smoke", "book", "paper")
DEVICES = ("cpu", "cuda", "mps")
#: Each paper has its own name for this method, and either picks it.
_SYNONYMS = {"SVM-ave": "uniform", "UNIFORM": "svm-ave"}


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


def pick(parameter: str, text: str | Sequence[str] | None, known: Iterable[str]) -> list[str]:
    """The known names that a comma-separated list picks, in any case; all if it is empty."""
    known = _unique(known)
    spelling = {_SYNONYMS[name]: name for name in known if name in _SYNONYMS}
    spelling |= {name.lower(): name for name in known}
    for name in listed(text):
        if name.lower() not in spelling:
            raise InputError(f"Unknown name {name!r} in {parameter}. Known: {', '.join(known)}.")
    return _unique(spelling[name.lower()] for name in listed(text) or known)


def names_on_page(experiment: str, scale: str) -> tuple[list[str], list[str]]:
    """The sets and the methods that a page shows: ``book`` and ``paper`` go together."""
    scales = ("smoke",) if scale == "smoke" else ("book", "paper")
    runs = [run for each in scales for run in get_experiment(experiment).plan(each, None)]
    return _unique(run.dataset for run in runs), _unique(run.method for run in runs)


def results_folder(results_dir: str | Path, scale: str, guests: bool) -> Path:
    """Where new records go. Those of the smoke scale and of a reader's estimators are no book's."""
    folder = Path(str(results_dir)).expanduser().resolve() if results_dir else rerun_folder()
    if (scale == "smoke" or guests) and folder.is_relative_to(committed_results()):
        kind = "of your own estimators" if guests else "at smoke scale"
        raise InputError(f"Runs {kind} are never stored in {committed_results()}.")
    return folder


def _on_device(spec: Experiment, runs: Iterable[Run], device: str) -> list[Run]:
    """A run that its experiment plans on an accelerator is left out unless ``device`` is one."""
    possible = (run for run in runs if run.device == "cpu" or device != "cpu")
    return [replace(run, device=device) if spec.uses_device(run) else run for run in possible]


def _find_data(runs: Sequence[Run], required: bool) -> tuple[dict[str, str], list[str]]:
    """The kind of copy of each set that is present, and the sets that are absent.

    Unless all are ``required``, it is enough that one is present.
    """
    copies, errors = {}, {}
    for name in _unique(run.dataset for run in runs):
        try:
            copies[name] = locate(name).copy.kind if name in CATALOGUE else "synthetic"
        except MissingDataError as error:
            errors[name] = str(error)
    if errors and (required or not copies):
        raise MissingDataError("\n".join(errors.values()))
    return copies, list(errors)


def _marker(runs: Sequence[Run], folder: Path) -> Path:
    """Named after the runs and the code, so that an edit to either starts the work afresh."""
    digest = hashlib.sha256((repr(runs) + source_digest()).encode())
    return folder / f".rerun-{digest.hexdigest()[:16]}.partial"


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _without_finished(study: Study, again: bool) -> Study:
    """Drop the runs that have a record or, if all are to be done ``again``, a new record."""
    folder, marker = study.folder, None
    stored = [
        record
        for experiment in _unique(run.experiment for run in study.pending)
        for place in (folder, committed_results())
        for record in read_records(place, experiment)
    ]
    if again:
        marker = _marker(study.pending, folder)
        began = _modified(marker)
        pending = [run for run in study.pending if not 0 < began < _modified(run.path(folder))]
    else:
        done = {Run.of(record).key for record in stored}
        pending = [run for run in study.pending if run.key not in done]
    n_resumed = len(study.pending) - len(pending) if again else 0
    seconds = estimate(pending, stored)
    return replace(study, pending=pending, marker=marker, n_resumed=n_resumed, seconds=seconds)


def _without_impossible(study: Study, spec: Experiment) -> Study:
    """Drop the runs that need a package which is absent. It is an error if all do."""
    lacking = _unique(filter(None, map(spec.lacks, study.pending)))
    if lacking and all(map(spec.lacks, [*study.planned, *study.guests.values()])):
        raise InputError("\n".join(lacking))
    pending = [run for run in study.pending if not spec.lacks(run)]
    seconds = {run: study.seconds[run] for run in pending if run in study.seconds}
    return replace(study, pending=pending, seconds=seconds, lacking=lacking)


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
    estimators: str = "",
) -> Study:
    """Work out which runs the parameters ask for, without computing or writing anything."""
    rerun = "none" if rerun is None else rerun  # papermill reads `-p rerun None` as None
    check_choice("scale", scale, SCALES)
    check_choice("rerun", rerun, ("none", "missing", "all"))
    check_choice("device", device, DEVICES)
    if repeats is not None:
        check_number("repeats", repeats, 1, integer=True)
    rerun = "all" if (scale, rerun) == ("smoke", "none") else rerun
    folder = results_folder(results_dir, scale, bool(listed(estimators)))

    spec, (sets, names) = get_experiment(experiment), names_on_page(experiment, scale)
    own = import_estimators(estimators, names)
    sets, names = pick("datasets", datasets, sets), pick("methods", methods, [*names, *own])
    runs = [run for run in spec.plan(scale, repeats) if run.dataset in sets]
    planned = _on_device(spec, (run for run in runs if run.method in names), device)
    if rerun == "none" and not own:
        return Study(experiment, scale, folder, planned, [], [])

    wanted, cells = [] if rerun == "none" else planned, spec.cells(runs) if own else []
    if not wanted and not cells:
        raise InputError(f"{experiment} has no run of these data sets and methods at {scale=}.")
    copies, absent = _find_data([*wanted, *cells], required=bool(listed(datasets)))
    wanted, cells = (
        [replace(run, copy=copies[run.dataset]) for run in group if run.dataset in copies]
        for group in (wanted, cells)
    )
    guests = spec.guest_runs(own, cells) if own else {}
    pending = [*wanted, *guests.values()]
    study = Study(experiment, scale, folder, planned, pending, absent, guests=guests)
    study = _without_finished(study, again=rerun == "all")
    if rerun != "missing":  # nothing can tell whether a reader's code has changed
        study = replace(study, pending=list(dict.fromkeys([*study.pending, *guests.values()])))
    return _without_impossible(study, spec)
