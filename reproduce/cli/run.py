"""``reproduce run``."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from reproduce.core.text import count, duration

if TYPE_CHECKING:
    from reproduce.batch.jobs import Job

_SHOWN_ERRORS = 5


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "run",
        help="rerun notebooks in a batch",
        description="Compute the runs that the parameters ask for, then execute the notebooks "
        "with papermill. Repeat an interrupted command to resume it.",
        epilog="example: reproduce run lmmk_mts -p datasets utkinect -p rerun all -p n_jobs -1",
    )
    parser.add_argument("notebooks", nargs="+", metavar="NOTEBOOK", help="a name, a path, or `all`")
    parser.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter, as with papermill",
    )
    parser.add_argument(
        "--grid", type=Path, metavar="FILE", help="YAML lists of values; every combination is run"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="estimate each notebook's work, but do none"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="compute on this Dask cluster")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="folder for the executed notebooks (default: notebooks/ in your rerun folder)",
    )
    parser.set_defaults(handler=_run)


def _work(jobs: Sequence["Job"]) -> str:
    from reproduce.batch.jobs import expected_seconds

    runs, seconds = {run for job in jobs for run in job.pending}, expected_seconds(jobs)
    text = f"{count(len(runs), 'run')} to compute"
    if seconds:
        text += f", {duration(sum(seconds.values()))} on one core"
    if unknown := len(runs) - len(seconds):
        text += f" ({unknown} with no record to estimate from)"
    return text


def _announce(job: "Job") -> str:
    if job.error:
        return f"{job.label}: cannot run: {job.error}"
    if job.study is None:
        return f"{job.label}: only executes"
    text = f"{job.label}: {_work([job])}"
    if job.study.n_resumed:
        text += f"; resumes after {count(job.study.n_resumed, 'run')}"
    if job.study.absent:
        text += f"; skips {', '.join(job.study.absent)} for want of data"
    return "; ".join([text, *job.study.lacking])


def _list_work(jobs: Sequence["Job"]) -> None:
    for job in jobs:
        print(_announce(job))
    print(f"In all: {count(len(jobs), 'notebook')}, {_work(jobs)}.")


def _carry_out(jobs: Sequence["Job"], out: Path, scheduler: str | None) -> int:
    from reproduce.batch.jobs import matches, run_batch

    for job in jobs:
        print(_announce(job), file=sys.stderr)
    outcomes = []
    for outcome in run_batch(jobs, out, scheduler):
        outcomes.append(outcome)
        print(f"{len(outcomes)}/{len(jobs)} notebooks", file=sys.stderr)
    for outcome in outcomes:
        kept = f" -> {outcome.path}" if outcome.path else ""
        print(f"{'FAILED' if outcome.errors else 'ok':6} {outcome.job.label}{kept}")
        for error in outcome.errors[:_SHOWN_ERRORS]:
            print("       " + error.replace("\n", "\n       "))
        if len(outcome.errors) > _SHOWN_ERRORS:
            print(f"       and {len(outcome.errors) - _SHOWN_ERRORS} more")
    n_failed = sum(bool(outcome.errors) for outcome in outcomes)
    print(f"{count(len(jobs), 'notebook')}: {len(jobs) - n_failed} succeeded, {n_failed} failed.")
    for line in matches(jobs).lines():
        print(line)
    for folder in sorted({job.study.folder for job in jobs if job.study and job.pending}):
        print(f"New records go to {folder}.")
    return n_failed


def _run(options: argparse.Namespace) -> int:
    from reproduce.batch.grid import read_grid
    from reproduce.batch.jobs import plan_batch
    from reproduce.core.files import rerun_folder
    from reproduce.core.parameters import parse_value

    parameters = {name: parse_value(value) for name, value in options.parameters}
    grid = read_grid(options.grid) if options.grid else [{}]
    jobs = plan_batch(options.notebooks, parameters, grid)
    if options.dry_run:
        _list_work(jobs)
        failed = any(job.error for job in jobs)
    else:
        out = options.out or rerun_folder() / "notebooks"
        failed = _carry_out(jobs, out, options.scheduler) > 0
    idle = [job for job in jobs if job.study and not job.pending and not job.study.n_resumed]
    if len(idle) == len(jobs):
        print("Nothing to compute: `-p rerun missing` fills gaps, and `-p rerun all` recomputes.")
    return int(failed)
