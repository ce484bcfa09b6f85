"""A reader's records paired with the book's, and whether they agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import median, stdev
from typing import Any

import numpy as np
import pandas as pd

from reproduce.core.files import committed_results
from reproduce.core.text import count
from reproduce.runs.experiment import GUEST, get_experiment, is_benchmark
from reproduce.runs.records import Record, Run, read_records
from reproduce.runs.runner import describe

#: Points of accuracy by which a recomputed record may differ.
TOLERANCE = 0.01
#: Training amplifies the rounding in which processors differ, until two runs are as unlike as
#: those of two seeds. So a network may differ by this many of its standard deviations over seeds:
#: the difference of two runs has √2 of them, and seldom exceeds twice that.
NETWORK_SPREADS = 3
#: A few seeds can agree by chance, so it may always differ by this many points or test samples.
NETWORK_TOLERANCE, NETWORK_SAMPLES = 1.0, 3
#: These baselines' descent amplifies rounding too, so they are compared as networks are.
_LIKE_NETWORKS = ("LMKL",)
#: The share of the largest kernel weight by which a weight may differ.
WEIGHT_TOLERANCE = 0.01


def _is_network(record: Record) -> bool:
    run = Run.of(record)
    return get_experiment(run.experiment).uses_device(run) or run.method in _LIKE_NETWORKS


def seed_spread(record: Record, records: Iterable[Record]) -> float:
    """The standard deviation over seeds of a network's accuracy, or 0 if nothing measures it.

    That of its own cell rests on few seeds, so it is taken as at least the median over all the
    networks with the same set and training size. The record itself is left out: an edit would
    otherwise widen the tolerance that is there to catch it.
    """
    if not _is_network(record):
        return 0
    run, cells = Run.of(record), defaultdict(list)
    for other in records:
        alike = all(other.get(name) == record.get(name) for name in ("dataset", "copy", "n_train"))
        accuracy: Any = other.get("accuracy")
        measured = isinstance(accuracy, int | float) and np.isfinite(accuracy)
        if alike and measured and Run.of(other) != run and _is_network(other):
            cells[replace(Run.of(other), seed=0)].append(accuracy)
    spreads = {cell: stdev(values) for cell, values in cells.items() if len(values) > 1}
    return max(median(spreads.values() or [0]), spreads.get(replace(run, seed=0), 0))


def _close(stored: Any, fresh: Any, allowed: float) -> bool:
    old, new = np.asarray(stored), np.asarray(fresh)
    if old.dtype.kind not in "iuf" or new.dtype.kind not in "iuf":
        return stored == fresh
    return old.shape == new.shape and bool(np.all(np.abs(old - new) <= allowed + 1e-9))


def differences(
    stored: Record, fresh: Record, tolerance: float | None = None, spread: float = 0
) -> list[str]:
    """Where two records of one run disagree on sizes, accuracies or kernel weights.

    ``spread`` is the :func:`seed_spread` of a network.
    """
    network = _is_network(fresh)
    if tolerance is None:
        samples = 100 * NETWORK_SAMPLES / fresh.get("n_test", np.inf)
        loose = max(NETWORK_SPREADS * spread, NETWORK_TOLERANCE, samples)
        tolerance = loose if network else TOLERANCE
    allowed = {"n_train": 0.0, "n_test": 0.0, "majority_rate": TOLERANCE, "accuracy": tolerance}
    if not network:  # one sample of a rare class moves the balanced accuracy by many points
        largest = np.abs(fresh.get("weights") or 0).max()
        allowed |= {
            "balanced_accuracy": tolerance,
            "mean_average_precision": tolerance,
            "n_selected": 0.0,
            "weights": WEIGHT_TOLERANCE * largest,
        }
    return [
        "the weights differ"
        if name == "weights"
        else f"{name} is stored as {stored.get(name)}, but recomputed as {fresh.get(name)} "
        f"(tolerance {limit:.3g})"
        for name, limit in allowed.items()
        if not _close(stored.get(name), fresh.get(name), limit)
    ]


@dataclass(frozen=True)
class Matches:
    """Reruns against the book's records of the same runs, seed for seed.

    ``unlike`` has a line for each that differs. ``n_unpaired`` have no counterpart.
    """

    n_paired: int
    unlike: list[str]
    n_unpaired: int

    def __str__(self) -> str:
        sentences = []
        if self.n_paired:
            n_alike = self.n_paired - len(self.unlike)
            sentences.append(f"{n_alike} of {count(self.n_paired, 'run')} match the book's.")
        if self.n_unpaired:
            sentences.append(
                f"The book has nothing to set against {count(self.n_unpaired, 'run')}: timings, "
                "or runs of another seed, size or copy of the data."
            )
        return " ".join(sentences)

    def lines(self, most: int = 20) -> list[str]:
        """The summary, and then the first of the runs that differ. Nothing without reruns."""
        rest = [f"and {len(self.unlike) - most} more"] * (len(self.unlike) > most)
        return [*filter(None, [str(self)]), *self.unlike[:most], *rest]


def paired(reruns: Sequence[Record]) -> list[tuple[Record, Record | None]]:
    """Each of a reader's records, with the book's of the same run from whichever device.

    A run with changes is paired with the run without them: the book's, or else the reader's.
    """

    def by_run(records: Iterable[Record]) -> dict[Run, Record]:
        in_order = sorted(records, key=lambda record: record["device"] == "cpu")  # the last stays
        return {replace(Run.of(record), device=""): record for record in in_order}

    places = {(record["experiment"], record["dataset"]) for record in reruns}
    book = by_run(record for place in places for record in _in_book(*place))
    either = by_run(reruns) | book
    runs = (replace(Run.of(record), device="", changes="") for record in reruns)
    return [
        (record, (either if record.get("changes") else book).get(run))
        for record, run in zip(reruns, runs, strict=True)
    ]


def _in_book(experiment: str, dataset: str) -> list[Record]:
    return read_records(committed_results(), experiment, dataset)


def reruns_in(frame: pd.DataFrame) -> list[Record]:
    """The rows whose ``source`` is ``"rerun"``, as records."""
    return [row.dropna().to_dict() for _, row in frame[frame["source"] == "rerun"].iterrows()]


def match_reruns(records: Iterable[Record]) -> Matches:
    """Set a reader's records against the book's. Those of other methods or params do not count."""
    reruns = [
        record
        for record in records
        if record["experiment"] != GUEST
        and record["scale"] != "smoke"
        and not record.get("changes")
    ]
    pairs = [(new, old) for new, old in paired(reruns) if old and not is_benchmark(Run.of(new))]
    unlike, in_book = [], cache(_in_book)
    for new, old in pairs:
        spread = seed_spread(old, in_book(old["experiment"], old["dataset"]))
        if found := differences(old, new, spread=spread):
            unlike.append(f"{describe(Run.of(new))}: {'; '.join(found)}")
    return Matches(len(pairs), unlike, len(reruns) - len(pairs))
