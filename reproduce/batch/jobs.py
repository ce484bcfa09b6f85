"""A batch: several notebooks, each at every point of a grid of parameters.

The runs of all the notebooks are computed first, in one queue, so that cores stay busy across
notebooks and a run that two of them need is done once. Each notebook is then executed on the
records.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from inspect import signature
from pathlib import Path
from typing import Any

from reproduce.batch.notebook import Notebook, execute_notebook, find_notebook, whole_book
from reproduce.core.errors import InputError
from reproduce.core.files import committed_results
from reproduce.core.parameters import check_names
from reproduce.core.validation import check_choice
from reproduce.runs.changes import parse_changes
from reproduce.runs.estimators import listed
from reproduce.runs.experiment import settable
from reproduce.runs.matching import Matches, match_reruns
from reproduce.runs.planning import SCALES, Study, plan_study, runs_on_page, spellings
from reproduce.runs.records import Run, read_records
from reproduce.runs.runner import Backend, compute, describe, explain
from reproduce.runs.study import COMPUTED_BY_BATCH
from reproduce.runs.workers import count_workers, in_workers

_STUDY_PARAMETERS = tuple(signature(plan_study).parameters)[1:]
_FILTERS = ("datasets", "methods")


@dataclass(frozen=True)
class Job:
    """One execution of a notebook.

    ``study`` is None if the notebook has no experiment, or if ``error`` says why it cannot run.
    """

    notebook: Notebook
    parameters: dict[str, Any]
    study: Study | None = None
    n_workers: int = 1
    error: str | None = None

    @property
    def pending(self) -> list[Run]:
        """The runs to compute for it."""
        return self.study.pending if self.study else []

    @property
    def label(self) -> str:
        """The notebook's name and the parameters that were given."""
        return " ".join([self.notebook.name, *(f"{k}={v}" for k, v in self.parameters.items())])

    @property
    def file_name(self) -> str:
        """Readable, and different for each notebook and set of parameters."""
        given = sorted(self.parameters.items())
        digest = hashlib.sha256(repr((str(self.notebook.path), given)).encode()).hexdigest()[:8]
        words = [self.notebook.name, *(str(value) for name, value in given if "dir" not in name)]
        readable = re.sub(r"\W+", "-", " ".join(words), flags=re.ASCII)
        return f"{readable[:80].strip('-')}-{digest}.ipynb"


@dataclass(frozen=True)
class Outcome:
    """How a job ended. ``path`` is the executed notebook, if there is one."""

    job: Job
    path: Path | None
    errors: list[str]


def _plan_job(notebook: Notebook, parameters: dict[str, Any]) -> Job:
    if not notebook.experiments:
        return Job(notebook, parameters)
    values = notebook.defaults | parameters
    try:
        n_workers = count_workers(values.get("n_jobs", 1))
        chosen = {name: values[name] for name in _STUDY_PARAMETERS if name in values}
        return Job(notebook, parameters, plan_study(*notebook.experiments, **chosen), n_workers)
    except (ValueError, OSError) as error:
        return Job(notebook, parameters, error=str(error))


def _names(notebook: Notebook, scale: str) -> dict[str, set[str]]:
    """What the page's sets, methods and params can be called, in lower case."""
    if notebook.experiments:
        check_choice("scale", scale, SCALES)
    runs, declared = runs_on_page(notebook.experiments, scale), "params" in notebook.defaults
    return {
        "datasets": {run.dataset.lower() for run in runs},
        "methods": set(spellings([run.method for run in runs])),
        "params": {name for run in runs for name in settable(run) if declared},
    }


def _shares(
    batch: Sequence[Notebook], values: dict[str, Any]
) -> Iterator[tuple[Notebook, dict[str, Any]]]:
    """Each notebook with its parameters, less the names that only others in the batch know.

    One that knows none of them is left out. A name that no notebook knows stays, to be refused.
    """
    pages = [_names(notebook, values.get("scale", "book")) for notebook in batch]
    fixed = parse_changes(values.get("params")).keys()
    for notebook, page in zip(batch, pages, strict=True):
        foreign = {key: set().union(*(each[key] for each in pages)) - page[key] for key in page}
        taken = {key: value for key, value in values.items() if key in notebook.defaults}
        filters = [key for key in _FILTERS if listed(taken.get(key)) and notebook.experiments]
        for key in filters:
            taken[key] = ",".join(n for n in listed(taken[key]) if n.lower() not in foreign[key])
        idle = not notebook.path and not page["datasets"] and len(batch) > 1  # no run at this scale
        if all(taken[key] for key in filters) and not fixed & foreign["params"] and not idle:
            yield notebook, taken


def plan_batch(
    names: Sequence[str], parameters: dict[str, Any], grid: Sequence[dict[str, Any]] = ({},)
) -> list[Job]:
    """One job for each notebook and point of the grid. Nothing is computed or written.

    A notebook that is named must declare every parameter. ``"all"`` stands for the book's
    notebooks and experiments, each of which takes those that it declares. Of the sets and the
    methods that are named, each gets those that it has, and one that has none is left out.
    """
    varied = list(dict.fromkeys(name for point in grid for name in point))
    if twice := [name for name in varied if name in parameters]:
        raise InputError(f"{twice[0]!r} is set both by -p and by the grid.")
    notebooks = []
    for name in names:
        group = whole_book() if name == "all" else [find_notebook(name)]
        declared = list(dict.fromkeys(key for notebook in group for key in notebook.defaults))
        check_names([*parameters, *varied], declared, "any notebook" if name == "all" else name)
        notebooks += group
    shares = [Job(*share) for point in grid for share in _shares(notebooks, parameters | point)]
    distinct = {job.file_name: job for job in shares}.values()
    in_order = sorted(distinct, key=lambda job: notebooks.index(job.notebook))
    return [_plan_job(job.notebook, job.parameters) for job in in_order]


def expected_seconds(jobs: Sequence[Job]) -> dict[Run, float]:
    """The expected time of those pending runs that resemble a stored one."""
    return {run: time for job in jobs if job.study for run, time in job.study.seconds.items()}


def matches(jobs: Sequence[Job]) -> Matches:
    """How the reader's records of the runs that the jobs select agree with the book's."""
    studies = (job.study for job in jobs if job.study and job.study.folder != committed_results())
    selected = dict.fromkeys((s.folder, name) for s in studies for name in s.experiments)
    planned = {replace(run, copy="") for job in jobs if job.study for run in job.study.planned}
    records = (record for place in selected for record in read_records(*place))
    return match_reruns(r for r in records if replace(Run.of(r), copy="") in planned)


def run_batch(jobs: Sequence[Job], out: Path, scheduler: str | None = None) -> Iterator[Outcome]:
    """Compute the runs, then execute the notebooks into ``out``, yielding each as it ends."""
    studies = [job.study for job in jobs if job.study]
    with ExitStack() as stack:
        backend: Backend = in_workers
        n_workers = max((job.n_workers for job in jobs), default=1)
        if scheduler is not None:
            from reproduce.batch.cluster import connect

            backend = stack.enter_context(connect(scheduler))
            n_workers = -1
        out.mkdir(parents=True, exist_ok=True)
        for study in studies:
            study.begin()
        work = [(run, study.folder) for study in studies for run in study.pending]
        failures = compute(work, backend, n_workers, expected_seconds(jobs))
    for job in jobs:
        if job.error:
            yield Outcome(job, None, [job.error])
            continue
        failed = [run for run in job.pending if run in failures]
        errors = [f"{describe(run)}: {explain(failures[run])}" for run in failed]
        computed = f"{job.notebook.name}:{len(job.pending) - len(failed)}"
        path = out / job.file_name if job.notebook.path else None
        environment = {COMPUTED_BY_BATCH: computed} if job.study else {}
        if path and (error := execute_notebook(job.notebook, job.parameters, path, environment)):
            errors.append(error)
        yield Outcome(job, path, errors)
    for study in studies:
        study.finish()
