"""Recomputing a sample of the stored records from the data."""

import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import cache_folder, data_folder
from reproduce.datasets import CATALOGUE, data_checksum, image_sets, locate
from reproduce.runs.estimates import cost
from reproduce.runs.experiment import execute, get_experiment, is_benchmark
from reproduce.runs.records import Record, Run, read_records
from reproduce.runs.runner import explain
from reproduce.runs.workers import Worker, thread_limits

#: Points of accuracy by which a recomputed record may differ.
TOLERANCE = 0.01
#: Training amplifies the rounding in which processors differ, so a network may differ by this
#: many points, or by this many test samples if that is more.
NETWORK_TOLERANCE, NETWORK_SAMPLES = 1.0, 3
#: So does the descent of these baselines, which are compared as networks are.
_LIKE_NETWORKS = ("LMKL",)
#: The share of the largest kernel weight by which a weight may differ.
WEIGHT_TOLERANCE = 0.01

#: The most that one record may have cost, as a share of the budget.
_SHARE = 0.25
#: Describing a set's images takes longer than any usual budget. Their records are checked only on
#: request, and keep these folders of the user's cache.
_IMAGE_SETS = {entry.name for entry in image_sets.ENTRIES}
_IMAGE_CACHES = ("descriptors", "pretrained")


@dataclass(frozen=True)
class Check:
    """A record's file and how it differs. ``differences`` is None if time ran out."""

    run: Run
    path: Path
    differences: list[str] | None


def has_data() -> bool:
    """Whether the data folder holds any set of the catalogue."""
    for name in CATALOGUE:
        try:
            if locate(name).paths:
                return True
        except MissingDataError:
            continue
    return False


def _fresh_cost(record: Record) -> float:
    """A run's seconds on an empty cache, where it cannot reuse another run's tuning."""
    return (cost(record) or 0) + record.get("tuning_seconds", 0)


def candidates(
    folder: Path, experiments: Sequence[str], budget: float
) -> tuple[list[Record], Counter[str]]:
    """The records that can be checked here, and the number left out for each reason."""

    checksum = cache(data_checksum)

    def obstacle(record: Record) -> str | None:
        if is_benchmark(Run.of(record)):
            return "timings"
        if get_experiment(record["experiment"]).lacks(Run.of(record)):
            return "whose package is not installed"
        if record["device"] != "cpu":
            return "measured on a GPU"
        if checksum(record["dataset"]) is None:
            return "whose data is missing"
        if checksum(record["dataset"]) != record.get("data_checksum"):
            return "measured on another copy of the data"
        if record["dataset"] in _IMAGE_SETS and not experiments:
            return "on images (name their notebook to check them)"
        return "too long for the budget" if _fresh_cost(record) > _SHARE * budget else None

    for experiment in experiments:
        get_experiment(experiment)
    usable, left_out = [], Counter[str]()
    for name in dict.fromkeys(experiments) or (None,):
        for record in read_records(folder, name):
            if not Run.of(record).path(folder).is_file():
                raise InputError(
                    f"A record in {folder} was renamed, or its inputs were edited: by its content "
                    f"it would be {Run.of(record).path(folder)}."
                )
            if reason := obstacle(record):
                left_out[reason] += 1
            else:
                usable.append(record)
    return usable, left_out


def sample_order(records: Sequence[Record], seed: int) -> list[Record]:
    """A seeded random order in which the experiments take turns."""
    groups = defaultdict(list)
    for record in random.Random(seed).sample(records, len(records)):
        groups[record["experiment"]].append(record)
    return [record for record in chain(*zip_longest(*groups.values())) if record is not None]


def _close(stored: Any, fresh: Any, allowed: float) -> bool:
    old, new = np.asarray(stored), np.asarray(fresh)
    if old.dtype.kind not in "iuf" or new.dtype.kind not in "iuf":
        return stored == fresh
    return old.shape == new.shape and bool(np.all(np.abs(old - new) <= allowed + 1e-9))


def differences(stored: Record, fresh: Record, tolerance: float | None = None) -> list[str]:
    """Where two records of one run disagree on sizes, accuracies or kernel weights."""
    run = Run.of(fresh)
    network = get_experiment(run.experiment).uses_device(run) or run.method in _LIKE_NETWORKS
    if tolerance is None:
        samples = 100 * NETWORK_SAMPLES / fresh.get("n_test", np.inf)
        tolerance = max(NETWORK_TOLERANCE, samples) if network else TOLERANCE
    allowed = {"n_train": 0.0, "n_test": 0.0, "majority_rate": TOLERANCE, "accuracy": tolerance}
    if not network:  # one sample of a rare class moves the balanced accuracy by many points
        largest = np.abs(fresh.get("weights") or 0).max()
        allowed |= {
            "balanced_accuracy": tolerance,
            "n_selected": 0.0,
            "weights": WEIGHT_TOLERANCE * largest,
        }
    return [
        "the weights differ"
        if name == "weights"
        else f"{name} is stored as {stored.get(name)}, but recomputed as {fresh.get(name)}"
        for name, limit in allowed.items()
        if not _close(stored.get(name), fresh.get(name), limit)
    ]


def verify(
    records: Sequence[Record], folder: Path, budget: float, tolerance: float | None = None
) -> Iterator[Check]:
    """Recompute the records in order, on one thread and an empty cache, for ``budget`` seconds.

    A record's cost leaves out the building of its kernels. So a run that takes far longer than
    its record says is given up, together with the rest of that experiment on that set.
    """
    deadline = time.monotonic() + budget
    given_up = set()
    with tempfile.TemporaryDirectory() as scratch:
        if any(record["dataset"] in _IMAGE_SETS for record in records):
            for name in _IMAGE_CACHES:
                (cache_folder() / name).mkdir(parents=True, exist_ok=True)
                (Path(scratch) / name).symlink_to(cache_folder() / name, target_is_directory=True)
        folders = {"REPRODUCE_CACHE": scratch, "REPRODUCE_DATA": str(data_folder())}
        with Worker(thread_limits(1) | folders) as worker:
            for record in records:
                run, seconds = Run.of(record), _fresh_cost(record)
                left = deadline - time.monotonic()
                if seconds >= left or (run.experiment, run.dataset) in given_up:
                    continue
                future = worker.submit(execute, run)
                if not wait([future], min(left, 2 * seconds + budget / 3)).done:
                    worker.stop()
                    given_up.add((run.experiment, run.dataset))
                    found = None
                elif isinstance(fresh := worker.outcome(future), Exception):
                    found = [f"the run fails: {explain(fresh)}"]
                else:
                    found = differences(record, fresh, tolerance)
                yield Check(run, run.path(folder), found)
