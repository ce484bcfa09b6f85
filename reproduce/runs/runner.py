"""Computing runs, and storing each record as it arrives."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

from reproduce.runs.experiment import GUEST, is_benchmark
from reproduce.runs.records import Run, write_record
from reproduce.runs.workers import Outcomes

#: ``backend(runs, n_workers)`` does the runs. With one worker, no two overlap.
Backend = Callable[[Sequence[Run], int], Outcomes]


def describe(run: Run) -> str:
    """A run's name in messages."""
    method = run.method.rpartition(" #")[0] if run.experiment == GUEST else run.method
    parts = (run.experiment, run.dataset, method, run.changes, run.setting, f"seed {run.seed}")
    return ", ".join(filter(None, parts))


def explain(error: BaseException) -> str:
    """An error's message, with its type unless it was written for the user."""
    plain = isinstance(error, ValueError | OSError) and str(error)
    return str(error) if plain else f"{type(error).__name__}: {error}"


def compute(
    work: Sequence[tuple[Run, Path]],
    backend: Backend,
    n_workers: int,
    seconds: Mapping[Run, float],
) -> dict[Run, Exception]:
    """Do each run once, store its record in every folder it is paired with; return the failures.

    Only this process writes, so workers need no access to the folders. A record that cannot be
    written stops the work. Benchmarks go last, one at a time. The progress bar weighs each run
    by its expected ``seconds``, which makes the time left meaningful when runs differ in size.
    """
    folders = defaultdict(set)
    for run, folder in work:
        folders[run].add(folder)
    if not folders:
        return {}
    from tqdm import tqdm  # not at the top: `reproduce gpu` runs without it

    typical = median(seconds.values()) if seconds else 1.0
    weights = {run: max(1, round(1000 * seconds.get(run, typical))) for run in folders}
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # red in a notebook
    failures: dict[Run, Exception] = {}
    timed = [run for run in folders if is_benchmark(run)]
    others = [run for run in folders if not is_benchmark(run)]
    done = 0
    with tqdm(
        desc=f"0/{len(folders)} runs",
        total=sum(weights.values()),
        bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} left",
        smoothing=0,
        miniters=1,
        file=stream,
    ) as bar:
        for runs, width in ((others, n_workers), (timed, 1)):
            with closing(backend(runs, width)) as outcomes:
                for run, outcome in outcomes:
                    if isinstance(outcome, Exception):
                        failures[run] = outcome
                        bar.write(f"Failed: {describe(run)}: {explain(outcome)}", file=stream)
                    else:
                        for folder in folders[run]:
                            write_record(outcome, folder)
                    done += 1
                    bar.set_description_str(f"{done}/{len(folders)} runs", refresh=False)
                    bar.update(weights[run])
    return failures
