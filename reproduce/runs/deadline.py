"""A backend for the runner that stops within a time budget."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import Any

from reproduce.runs.experiment import execute
from reproduce.runs.records import Run
from reproduce.runs.runner import describe, explain, store
from reproduce.runs.workers import Outcomes, Worker

_DEADLINE = "_REPRODUCE_DEADLINE"
# Seconds before the budget ends at which a run should save its state, and at which it is killed.
_SAVE, _KILL = 6.0, 3.0


def time_left() -> float | None:
    """Seconds until a run that can resume should save itself and raise ``TimeoutError``."""
    deadline = os.environ.get(_DEADLINE)
    return max(float(deadline) - _SAVE - time.time(), 0.0) if deadline else None


class TimedWorker(Worker):
    """One process, whose work ends a little before ``deadline``, a value of ``time.time()``."""

    def __init__(self, deadline: float) -> None:
        super().__init__({_DEADLINE: str(deadline)})
        self._end = deadline - _KILL

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The call's value or its exception; raises ``TimeoutError`` when the time is up."""
        outcome: Any = TimeoutError("The time is up.")
        if time.time() < self._end:
            future = self.submit(function, *arguments)
            if wait([future], self._end - time.time()).done:
                outcome = self.outcome(future)
        if isinstance(outcome, Exception):
            self.stop()  # after an error of CUDA's, a process cannot use the device again
        if isinstance(outcome, TimeoutError):
            raise outcome
        return outcome

    def backend(self, runs: Sequence[Run], n_workers: int) -> Outcomes:
        """Do the runs in order, one at a time."""
        for run in runs:
            yield run, self.call(execute, run)


def compute_in_time(runs: Sequence[Run], folder: Path, worker: TimedWorker) -> int:
    """Store the runs' records until time is up, with a line for each; return 1 if any failed."""
    n_done = n_failed = 0
    try:
        for run, outcome in store(runs, dict.fromkeys(runs, (folder,)), worker.backend, 1):
            if isinstance(outcome, Exception):
                n_failed += 1
                print(f"Failed: {describe(run)}: {explain(outcome)}", flush=True)
            else:
                n_done += 1
                print(f"{describe(run)}: {outcome['seconds']:.1f} s", flush=True)
    except TimeoutError:
        print("Time is up. Repeat the command to go on.")
    print(f"{n_done} of {len(runs)} runs are done and {n_failed} failed. Records are in {folder}.")
    return int(n_failed > 0)
