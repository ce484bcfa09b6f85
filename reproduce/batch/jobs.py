"""A batch: several notebooks, each at every point of a grid of parameters.

The runs of all the notebooks are computed first, in one queue, so that cores stay busy across
notebooks and a run that two of them need is done once. Each notebook is then executed on the
records.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from difflib import get_close_matches
from inspect import signature
from pathlib import Path
from typing import Any

from reproduce.batch.notebook import Notebook, book_notebooks, execute_notebook, find_notebook
from reproduce.core.errors import InputError
from reproduce.runs.experiment import get_experiment
from reproduce.runs.planning import Study, plan_study
from reproduce.runs.records import Run
from reproduce.runs.runner import Backend, compute, describe, explain
from reproduce.runs.study import COMPUTED_BY_BATCH
from reproduce.runs.workers import count_workers, in_workers

_STUDY_PARAMETERS = tuple(signature(plan_study).parameters)[1:]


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


def _check_names(given: Sequence[str], declared: Sequence[str], owner: str) -> None:
    for name in given:
        if name not in declared:
            guess = "".join(f" Did you mean {c!r}?" for c in get_close_matches(name, declared, 1))
            raise InputError(
                f"{name!r} is not a parameter of {owner}.{guess} "
                f"Declared: {', '.join(declared) or 'none'}."
            )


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


def plan_batch(
    names: Sequence[str], parameters: dict[str, Any], grid: Sequence[dict[str, Any]] = ({},)
) -> list[Job]:
    """One job for each notebook and point of the grid. Nothing is computed or written.

    A notebook that is named must declare every parameter. ``"all"`` stands for the book's
    notebooks, each of which takes those that it declares.
    """
    varied = list(dict.fromkeys(name for point in grid for name in point))
    if twice := [name for name in varied if name in parameters]:
        raise InputError(f"{twice[0]!r} is set both by -p and by the grid.")
    notebooks = []
    for name in names:
        group = [find_notebook(each) for each in (book_notebooks() if name == "all" else [name])]
        declared = list(dict.fromkeys(key for notebook in group for key in notebook.defaults))
        _check_names([*parameters, *varied], declared, "any notebook" if name == "all" else name)
        notebooks += group
    jobs = {}
    for notebook in notebooks:
        for point in grid:
            taken = {k: v for k, v in (parameters | point).items() if k in notebook.defaults}
            if (key := Job(notebook, taken).file_name) not in jobs:
                jobs[key] = _plan_job(notebook, taken)
    return list(jobs.values())


def expected_seconds(jobs: Sequence[Job]) -> dict[Run, float]:
    """The expected time of those pending runs that resemble a stored one."""
    return {run: time for job in jobs if job.study for run, time in job.study.seconds.items()}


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
