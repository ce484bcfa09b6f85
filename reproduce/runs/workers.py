"""Worker processes on this machine."""

import math
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, suppress
from typing import Any, Self

from joblib import cpu_count, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor

from reproduce.core.threads import thread_limits
from reproduce.core.validation import check_n_jobs
from reproduce.runs.experiment import execute
from reproduce.runs.records import Record, Run

#: Each run as it ends, with its record or the reason why it has none.
Outcomes = Generator[tuple[Run, Record | Exception], None, None]


def count_workers(n_jobs: int | None) -> int:
    """The processes that ``n_jobs`` asks for: -1 is one on each core, -2 all cores but one."""
    check_n_jobs(n_jobs)
    return effective_n_jobs(n_jobs or 1)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when it is gone, even if it was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    with suppress(ImportError):  # `reproduce gpu` runs without it
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed process leaks
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a process keeps the number of a dead parent
        threading.Thread(target=watch, daemon=True).start()


class Worker:
    """One of joblib's processes, for one call at a time, started when first needed.

    A shared pool would lose every run in flight when the system kills one of its processes for
    memory, and could not tell which run was to blame.
    """

    def __init__(self, environment: dict[str, str]) -> None:
        self._environment = environment
        self._executor: ProcessPoolExecutor | None = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        """Start a call."""
        if self._executor is None:
            # loky replaces a process that has grown, as one does by loading data. The next call
            # goes to the new process, so nothing is lost, but a thread of loky's warns.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
            self._executor = ProcessPoolExecutor(
                1, env=self._environment, initializer=_serve, initargs=(os.getpid(),)
            )
        return self._executor.submit(function, *arguments)

    def outcome(self, future: Future) -> Any:
        """The call's value, or its exception."""
        try:
            return future.result()
        except BrokenExecutor as error:
            self.stop()
            death = ChildProcessError("The worker process died, most likely for lack of memory.")
            death.__cause__ = error
            return death
        except Exception as error:
            return error

    def stop(self) -> None:
        """End the process, whatever it is doing. The next call starts a new one."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def in_this_process(runs: Sequence[Run]) -> Outcomes:
    """Do the runs in order."""
    for run in runs:
        outcome: Record | Exception
        try:
            outcome = execute(run)
        except Exception as error:
            outcome = error
        yield run, outcome


def share_out(runs: Sequence[Run], workers: Sequence[Worker], end: float = math.inf) -> Outcomes:
    """Give the next run to whichever worker is free. None is begun or awaited after ``end``."""
    waiting, idle = deque(runs), list(reversed(workers))
    busy: dict[Future, tuple[Worker, Run]] = {}
    while (waiting or busy) and (left := end - time.time()) > 0:
        while waiting and idle:
            worker, run = idle.pop(), waiting.popleft()
            busy[worker.submit(execute, run)] = worker, run
        for future in wait(busy, min(left, threading.TIMEOUT_MAX), FIRST_COMPLETED).done:
            worker, run = busy.pop(future)
            idle.append(worker)
            yield run, worker.outcome(future)


def in_workers(runs: Sequence[Run], n_workers: int) -> Outcomes:
    """Do the runs in processes that divide the cores among them."""
    n_workers = min(n_workers, len(runs))
    with ExitStack() as stack:
        workers = [Worker(thread_limits(cpu_count() // n_workers)) for _ in range(n_workers)]
        yield from share_out(runs, [*map(stack.enter_context, workers)])


def locally(runs: Sequence[Run], n_workers: int) -> Outcomes:
    """Do the runs on this machine, with no further process if one worker is enough."""
    return in_workers(runs, n_workers) if n_workers > 1 else in_this_process(runs)
