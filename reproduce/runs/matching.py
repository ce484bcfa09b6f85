"""Whether two records of one run agree, and how many of a reader's reruns match the book's."""

from collections import defaultdict
from collections.abc import Iterable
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


def match_reruns(reruns: Iterable[Record]) -> Matches:
    """Set a reader's records against the committed ones, from whichever device."""

    @cache
    def book(experiment: str, dataset: str) -> dict[Run, Record]:
        records = read_records(committed_results(), experiment, dataset)
        return {replace(Run.of(record), device=""): record for record in reversed(records)}

    n_paired, unlike, n_unpaired = 0, [], 0
    for rerun in reruns:
        run = Run.of(rerun)
        if run.experiment == GUEST or run.scale == "smoke":
            continue
        known = book(run.experiment, run.dataset)
        stored = known.get(replace(run, device=""))
        if stored is None or is_benchmark(run):
            n_unpaired += 1
            continue
        n_paired += 1
        if found := differences(stored, rerun, spread=seed_spread(stored, known.values())):
            unlike.append(f"{describe(run)}: {'; '.join(found)}")
    return Matches(n_paired, unlike, n_unpaired)


def match_frame(frame: pd.DataFrame) -> Matches:
    """:func:`match_reruns` for the rows whose ``source`` is ``"rerun"``."""
    rows = frame[frame["source"] == "rerun"].iterrows()
    return match_reruns(row.dropna().to_dict() for _, row in rows)
