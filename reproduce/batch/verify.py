"""Recomputing a sample of the stored records from the data."""

import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest
from operator import itemgetter
from pathlib import Path

from reproduce.batch.notebook import book_notebooks, find_notebook
from reproduce.core.errors import InputError, MissingDataError
from reproduce.core.files import cache_folder, data_folder
from reproduce.datasets import CATALOGUE, image_sets, locate, timeseries, uea_sets
from reproduce.runs.estimates import cost
from reproduce.runs.experiment import GUEST, execute, get_experiment, is_benchmark, lacks
from reproduce.runs.matching import differences, seed_spread
from reproduce.runs.records import Record, Run, read_records
from reproduce.runs.runner import explain
from reproduce.runs.workers import Worker, thread_limits

#: The most that one record may have cost, as a share of the budget.
_SHARE = 0.25
#: Records that cost at most this share go first.
_QUICK_SHARE = 0.05
#: The most records in a page's turn, and the share of the budget that their work may take.
_TURN, _TURN_SHARE = 6, 0.02
#: A record's cost leaves out its kernels, which matters for time series: aligning two of them in
#: all their channels takes about this many seconds.
_ALIGNMENT_SECONDS = 1e-4
_SERIES_SETS = {entry.name for entry in (*timeseries.ENTRIES, *uea_sets.ENTRIES)}
#: Describing a set's images takes longer than any usual budget. Their records are checked only on
#: request, and keep these folders of the user's cache.
_IMAGE_SETS = {entry.name for entry in image_sets.ENTRIES}
_IMAGE_CACHES = ("descriptors", "pretrained")

#: A data set and a seed.
_Split = tuple[str, int]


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


def _kernel_cost(record: Record) -> float:
    if record["dataset"] not in _SERIES_SETS:
        return 0
    n_train = record.get("n_train", 0)
    return _ALIGNMENT_SECONDS * n_train * (n_train + record.get("n_test", 0))


def _fresh_cost(record: Record) -> float:
    """A run's seconds on an empty cache, where it cannot reuse another run's tuning or kernels."""
    return (cost(record) or 0) + record.get("tuning_seconds", 0) + _kernel_cost(record)


def _experiments(page: str) -> tuple[str, ...]:
    """Those that a notebook shows, or the one of that name."""
    names = (page in book_notebooks() and find_notebook(page).experiments) or (page,)
    get_experiment(names[0])
    return names


def candidates(
    folder: Path, pages: Sequence[str], budget: float
) -> tuple[list[Record], Counter[str]]:
    """The records that can be checked here, and the number left out for each reason."""

    find = cache(locate)

    def obstacle(record: Record) -> str | None:
        if record["experiment"] == GUEST:
            return "of your own estimators"
        if is_benchmark(Run.of(record)):
            return "timings"
        if lacks(Run.of(record)):
            return "whose package is not installed"
        if record["device"] != "cpu":
            return "measured on a GPU"
        try:
            name = record["dataset"]
            if name in CATALOGUE and not find(name, record["copy"]).is_behind(record):
                return "measured on another copy of the data"
        except MissingDataError:
            return "whose data is missing"
        if record["dataset"] in _IMAGE_SETS and not experiments:
            return "on images (name their notebook to check them)"
        return "too long for the budget" if _fresh_cost(record) > _SHARE * budget else None

    experiments = [name for page in pages for name in _experiments(page)]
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


def _turns(records: Iterable[Record], seconds: float) -> list[list[Record]]:
    """One split's records, which share its kernels, in turns of about ``seconds`` of work."""
    turns: list[list[Record]] = []
    for record in records:
        for turn in turns:
            if len(turn) < _TURN and sum(cost(one) or 0 for one in (*turn, record)) <= seconds:
                turn.append(record)
                break
        else:
            turns.append([record])
    return turns


def _rounds(records: Sequence[Record], rank: Mapping[_Split, float], budget: float) -> list[Record]:
    """The records in rounds, each with one turn of every page. The fullest turns go first."""
    splits = defaultdict(list)
    for record in records:
        splits[record["experiment"], rank[_split(record)]].append(record)
    pages: dict[str, list[tuple[int, float, list[Record]]]] = defaultdict(list)
    for (page, place), group in splits.items():
        pages[page] += [(n, place, t) for n, t in enumerate(_turns(group, _TURN_SHARE * budget))]
    queues = ([turn for *_, turn in sorted(page, key=itemgetter(0, 1))] for page in pages.values())
    order: list[Record] = []
    for one_round in zip_longest(*queues, fillvalue=[]):
        order += chain(*sorted(one_round, key=len, reverse=True))
    return order


def _split(record: Record) -> _Split:
    return record["dataset"], record["seed"]


def sample_order(records: Sequence[Record], seed: int, budget: float = 60) -> list[Record]:
    """A seeded random order that checks many records, from all pages, within ``budget`` seconds.

    The quick records come first. The pages take turns, and all go through the splits in one
    order, so that they find each other's kernels in the cache.
    """
    generator = random.Random(seed)
    rank = {split: generator.random() for split in sorted(set(map(_split, records)))}
    quick: list[Record] = []
    slow: list[Record] = []
    for record in generator.sample(records, len(records)):
        (quick if _fresh_cost(record) <= _QUICK_SHARE * budget else slow).append(record)
    return _rounds(quick, rank, budget) + _rounds(slow, rank, budget)


def verify(
    records: Sequence[Record], folder: Path, budget: float, tolerance: float | None = None
) -> Iterator[Check]:
    """Recompute the records in order, on one thread and an empty cache, for ``budget`` seconds.

    A run that takes far longer than expected is given up, together with the rest of that
    experiment on that set.
    """
    stored = [record for record in read_records(folder) if record["experiment"] != GUEST]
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
                    found = differences(record, fresh, tolerance, seed_spread(record, stored))
                yield Check(run, run.path(folder), found)
