"""Computing runs within a time budget."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from itertools import groupby
from pathlib import Path
from typing import Any

from joblib import cpu_count

from reproduce.core.threads import thread_limits
from reproduce.runs.experiment import is_benchmark
from reproduce.runs.records import Run, write_record
from reproduce.runs.runner import describe, explain
from reproduce.runs.workers import Worker, share_out

_DEADLINE = "_REPRODUCE_DEADLINE"
# Seconds before the budget ends at which a run should save its state, and at which it is killed.
_SAVE, _KILL = 6.0, 3.0


def time_left() -> float | None:
    """Seconds until a run that can resume should save itself and raise ``TimeoutError``."""
    deadline = os.environ.get(_DEADLINE)
    return max(float(deadline) - _SAVE - time.time(), 0.0) if deadline else None


class TimedWorker(Worker):
    """One of ``n_workers`` processes whose work ends a little before ``deadline``, a time."""

    def __init__(self, deadline: float, n_workers: int = 1) -> None:
        super().__init__(thread_limits(cpu_count() // n_workers) | {_DEADLINE: str(deadline)})
        self.end = deadline - _KILL

    def outcome(self, future: Future) -> Any:
        outcome = super().outcome(future)
        if isinstance(outcome, Exception):
            self.stop()  # after an error of CUDA's, a process cannot use the device again
        return outcome

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The call's value or its exception; raises ``TimeoutError`` when the time is up."""
        future = self.submit(function, *arguments)
        if not wait([future], self.end - time.time()).done:
            self.stop()
            raise TimeoutError("The time is up.")
        return self.outcome(future)


def compute_in_time(
    runs: Sequence[Run],
    folder: Path,
    workers: Sequence[TimedWorker],
    after_record: Callable[[], object] = lambda: None,
) -> int:
    """Store the runs' records until time is up, with a line for each; return 1 if any failed.

    The runs begin in their order. No other run overlaps a benchmark.
    """
    n_done = n_failed = 0
    for timed, group in groupby(runs, is_benchmark):
        for run, outcome in share_out([*group], workers[:1] if timed else workers, workers[0].end):
            if isinstance(outcome, TimeoutError):  # it has saved itself
                continue
            if isinstance(outcome, Exception):
                n_failed += 1
                print(f"Failed: {describe(run)}: {explain(outcome)}", flush=True)
            else:
                n_done += 1
                write_record(outcome, folder)
                after_record()
                print(f"{describe(run)}: {outcome['seconds']:.1f} s", flush=True)
    if n_done + n_failed < len(runs):
        print("Time is up. Repeat the command to go on.")
    print(f"{n_done} of {len(runs)} runs are done and {n_failed} failed. Records are in {folder}.")
    return int(n_failed > 0)
