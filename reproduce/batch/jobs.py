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

from reproduce.batch.notebook import Notebook, book_notebooks, execute_notebook, find_notebook
from reproduce.core.errors import InputError
from reproduce.core.files import committed_results
from reproduce.core.parameters import check_names
from reproduce.runs.estimators import listed
from reproduce.runs.experiment import get_experiment
from reproduce.runs.matching import Matches, match_reruns
from reproduce.runs.planning import Study, names_on_page, plan_study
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
    """How a job ended. ``path`` is the executed notebook, unless it could not be started."""

    job: Job
    path: Path | None
    errors: list[str]


def _has_experiment(notebook: Notebook) -> bool:
    try:
        get_experiment(notebook.name)
    except InputError:
        return False
    return True


def _plan_job(notebook: Notebook, parameters: dict[str, Any]) -> Job:
    if not _has_experiment(notebook):
        return Job(notebook, parameters)
    values = notebook.defaults | parameters
    try:
        n_workers = count_workers(values.get("n_jobs", 1))
        chosen = {name: values[name] for name in _STUDY_PARAMETERS if name in values}
        return Job(notebook, parameters, plan_study(notebook.name, **chosen), n_workers)
    except (ValueError, OSError) as error:
        return Job(notebook, parameters, error=str(error))


def _names(notebook: Notebook, values: dict[str, Any]) -> dict[str, set[str]]:
    """The sets and the methods on a notebook's page, in lower case."""
    scale = (notebook.defaults | values).get("scale", "book")
    found = names_on_page(notebook.name, scale) if _has_experiment(notebook) else ([], [])
    return {key: set(map(str.lower, each)) for key, each in zip(_FILTERS, found, strict=True)}


def _own_share(
    notebook: Notebook, batch: Sequence[Notebook], values: dict[str, Any]
) -> dict[str, Any] | None:
    """A notebook's parameters, less the names that only others in the batch know.

    None if it knows none of them. A name that no notebook knows stays, to be refused.
    """
    taken = {key: value for key, value in values.items() if key in notebook.defaults}
    for key in _FILTERS:
        if (asked := listed(taken.get(key))) and _has_experiment(notebook):
            known = set().union(*(_names(other, values)[key] for other in batch))
            foreign = known - _names(notebook, values)[key]
            if not (own := [name for name in asked if name.lower() not in foreign]):
                return None
            taken[key] = ",".join(own)
    return taken


def plan_batch(
    names: Sequence[str], parameters: dict[str, Any], grid: Sequence[dict[str, Any]] = ({},)
) -> list[Job]:
    """One job for each notebook and point of the grid. Nothing is computed or written.

    A notebook that is named must declare every parameter. ``"all"`` stands for the book's
    notebooks, each of which takes those that it declares. Of the sets and the methods that are
    named, each notebook gets those that it has, and one that has none is left out.
    """
    varied = list(dict.fromkeys(name for point in grid for name in point))
    if twice := [name for name in varied if name in parameters]:
        raise InputError(f"{twice[0]!r} is set both by -p and by the grid.")
    notebooks = []
    for name in names:
        group = [find_notebook(each) for each in (book_notebooks() if name == "all" else [name])]
        declared = list(dict.fromkeys(key for notebook in group for key in notebook.defaults))
        check_names([*parameters, *varied], declared, "any notebook" if name == "all" else name)
        notebooks += group
    jobs = {}
    for notebook in notebooks:
        for point in grid:
            taken = _own_share(notebook, notebooks, parameters | point)
            if taken is not None and (key := Job(notebook, taken).file_name) not in jobs:
                jobs[key] = _plan_job(notebook, taken)
    return list(jobs.values())


def expected_seconds(jobs: Sequence[Job]) -> dict[Run, float]:
    """The expected time of those pending runs that resemble a stored one."""
    return {run: time for job in jobs if job.study for run, time in job.study.seconds.items()}


def matches(jobs: Sequence[Job]) -> Matches:
    """How the reader's records of the runs that the jobs select agree with the book's."""
    studies = (job.study for job in jobs if job.study and job.study.folder != committed_results())
    selected = dict.fromkeys((study.folder, study.experiment) for study in studies)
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
        path = out / job.file_name
        environment = {COMPUTED_BY_BATCH: computed} if job.study else {}
        if error := execute_notebook(job.notebook, job.parameters, path, environment):
            errors.append(error)
        yield Outcome(job, path, errors)
    for study in studies:
        study.finish()
