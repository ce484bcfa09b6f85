"""Runs on a Dask cluster, whose workers need share no disk with the client.

Records come back as values. A worker reads a data set from its own data folder if the checksum
there is the client's. Otherwise the client sends it the files, which it keeps in its cache.
"""

import threading
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from reproduce.batch.stalls import MORE_MEMORY, Watch, wait_minutes
from reproduce.core.errors import InputError
from reproduce.core.files import cache_folder, data_folder
from reproduce.datasets import data_checksum, locate
from reproduce.runs.experiment import execute, variable
from reproduce.runs.records import Record, Run
from reproduce.runs.runner import Backend
from reproduce.runs.workers import Outcomes

_CHUNK = 2**24
_MAX_DELIVERIES = 3  # of one set to one worker, before its runs count as failed

# Runs seed global generators and measure the whole process, so they must not share one.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _NeedsData:
    worker: str


def _received(checksum: str) -> Path:
    return cache_folder() / "received" / checksum


def _execute_on_worker(run: Run, checksum: str) -> Record | _NeedsData:
    import torch
    from distributed import get_worker

    worker = get_worker()
    with _ONE_AT_A_TIME, threadpool_limits(worker.state.nthreads):
        torch.set_num_threads(worker.state.nthreads)  # Dask's nanny sets OMP_NUM_THREADS to 1
        for folder in (data_folder(), _received(checksum)):
            with variable("REPRODUCE_DATA", str(folder)):
                if data_checksum(run.dataset) == checksum:
                    return execute(run)
    return _NeedsData(worker.address)


def _receive(checksum: str, name: str, transfer: str, chunk: bytes) -> None:
    """On a worker: add a chunk to a file. An empty one completes it."""
    path = _received(checksum) / name
    scratch = path.with_name(f".{transfer}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with scratch.open("ab") as stream:
            stream.write(chunk)
    except OSError as error:
        scratch.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error
    if not chunk:
        scratch.replace(path)


def _send(client: Any, worker: str, dataset: str, checksum: str) -> None:
    located = locate(dataset)
    for file, path in zip(located.copy.files, located.paths, strict=True):
        deliver = partial(client.run, _receive, checksum, file.path, uuid.uuid4().hex)
        with path.open("rb") as stream:
            while chunk := stream.read(_CHUNK):
                deliver(chunk, workers=[worker])
        deliver(b"", workers=[worker])


def _on_cluster(client: Any, minutes: float, runs: Sequence[Run], n_workers: int) -> Outcomes:
    """Do the runs on all the workers, or one after another if ``n_workers`` is 1."""
    from distributed import KilledWorker, as_completed

    checksums = {dataset: data_checksum(dataset) or "" for dataset in {run.dataset for run in runs}}
    deliveries: dict[tuple[str, str], int] = {}
    errors: dict[tuple[str, str], Exception] = {}
    waiting, finished = deque(runs), as_completed(loop=client.loop)
    submitted: dict[Any, tuple[Run, dict[tuple[str, str], int]]] = {}
    watch = Watch(client, minutes)
    while waiting or submitted:
        known = dict(deliveries)
        while waiting and (n_workers != 1 or not submitted):
            run = waiting.popleft()
            future = client.submit(_execute_on_worker, run, checksums[run.dataset], pure=False)
            submitted[future] = run, known
            finished.add(future)
        future = watch.next_finished(finished, submitted)
        run, known = submitted.pop(future)
        try:
            outcome = future.result()
        except KilledWorker as error:
            outcome = ChildProcessError(
                f"{error.allowed_failures + 1} workers ended during this run, most likely for lack "
                f"of memory or at their job's time limit. {MORE_MEMORY}"
            )
        except Exception as error:
            outcome = error
        if client.status != "running":
            raise ConnectionError("The scheduler is gone. Repeat the command to resume.")
        if future.cancelled():  # taken back from a paused worker
            waiting.appendleft(run)
            continue
        if not isinstance(outcome, _NeedsData):
            yield run, outcome
            continue
        key = outcome.worker, run.dataset
        count = deliveries.get(key, 0)
        if count == known.get(key, 0):  # else the files were sent after this run was
            if count == _MAX_DELIVERIES:
                cause = errors.get(key, "its checksum differs on arrival")
                yield run, OSError(f"{run.dataset} could not be sent to {key[0]}: {cause}")
                continue
            deliveries[key] = count + 1
            try:
                _send(client, outcome.worker, run.dataset, checksums[run.dataset])
            except OSError as error:  # if the worker has died, another will take the run
                errors[key] = error
        waiting.appendleft(run)


@contextmanager
def connect(address: str) -> Iterator[Backend]:
    """The backend that hands runs to the scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the `cluster` extra: pip install '.[cluster]'."
        ) from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    minutes = wait_minutes()
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    try:
        yield partial(_on_cluster, client, minutes)
    finally:
        with suppress(OSError):
            client.close()
