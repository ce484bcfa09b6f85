"""Noticing that a Dask cluster cannot work. Dask itself would wait for ever, and in silence."""

import math
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tqdm import tqdm

from reproduce.core.errors import InputError

MORE_MEMORY = (
    "A run may need 5 GB or more: start fewer workers, or give them a higher --memory-limit "
    "(0 for none)."
)
_CHECK_SECONDS = 5.0  # between two looks at the workers


def wait_minutes() -> float:
    """How long a batch waits for a worker that can work: ``REPRODUCE_WAIT_MINUTES``, else 30."""
    text = os.environ.get("REPRODUCE_WAIT_MINUTES") or "30"
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise InputError(f"REPRODUCE_WAIT_MINUTES must be a number of minutes, not {text!r}.")


def _is_stuck(worker: dict[str, Any]) -> bool:
    """A paused worker still finishes the run in hand, and resumes if that frees enough memory."""
    return worker["status"] == "paused" and not worker["metrics"]["task_counts"].get("executing")


class Watch:
    """Waits for runs to end, and meanwhile keeps an eye on the workers."""

    def __init__(self, client: Any, minutes: float) -> None:
        self._client, self._minutes = client, minutes
        self._checked = -math.inf
        self._stalled_since: float | None = None
        self._stuck: set[str] = set()
        self._reported: set[str] = set()

    def next_finished(self, finished: Any, futures: Iterable[Any]) -> Any:
        """The next future of an ``as_completed``. One that a paused worker held is cancelled.

        Raises ``TimeoutError`` if no worker can work for the allowed number of minutes.
        """
        while not finished.has_ready():
            time.sleep(0.02)
            if time.monotonic() - self._checked > _CHECK_SECONDS:
                self._checked = time.monotonic()
                self._check(futures)
        return next(finished)

    def _check(self, futures: Iterable[Any]) -> None:
        workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        if self._client.status != "running":  # the scheduler is gone, and the futures will tell
            return
        # The scheduler hears of a pause before it hears of the run in hand, so look twice.
        before, self._stuck = self._stuck, {key for key in workers if _is_stuck(workers[key])}
        stuck = sorted(before & self._stuck)
        if stuck:
            self._report({address: workers[address] for address in stuck})
            keys = self._client.processing()
            held = {key for address in stuck for key in keys.get(address, ())}
            self._client.cancel([future for future in futures if future.key in held])
        if len(stuck) < len(workers):
            self._stalled_since = None
        elif workers:
            self._stall("Every worker is paused for lack of memory", MORE_MEMORY)
        else:
            start = f"Start one with `dask worker {self._client.scheduler.address}`."
            self._stall("The cluster has no worker", start)

    def _report(self, paused: dict[str, Any]) -> None:
        for address in paused.keys() - self._reported:
            used, limit = paused[address]["metrics"]["memory"], paused[address]["memory_limit"]
            tqdm.write(
                f"Dask has paused the worker {address}, which holds {used / 1e9:.1f} GB of its "
                f"{limit / 1e9:.1f} GB. {MORE_MEMORY}",
                file=sys.stderr,
            )
        self._reported.update(paused)

    def _stall(self, cause: str, remedy: str) -> None:
        span = f"{self._minutes:g} minutes (REPRODUCE_WAIT_MINUTES)"
        if self._stalled_since is None:
            self._stalled_since = time.monotonic()
            tqdm.write(f"{cause}. {remedy} The batch waits for {span}.", file=sys.stderr)
        elif time.monotonic() - self._stalled_since > 60 * self._minutes:
            raise TimeoutError(
                f"{cause}, and the batch has waited for {span}. {remedy} Then repeat the command "
                "to resume."
            )
