"""The memory and time that a job will take, worked out before it starts.

The times are rough. They come from formulas fitted to runs on one core of an AMD EPYC, and depend
on the job's size alone, so that every machine accepts the same jobs.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reproduce.apply.rows import labels_of
from reproduce.apply.training import MKL, NETWORK, SELECTORS, Recipe
from reproduce.apply.tuning import TUNING_ROWS, tuning_rows
from reproduce.classifier.training import MOST_SOLVED
from reproduce.core.errors import InputError
from reproduce.core.memory import check_memory, memory_limit
from reproduce.core.text import count, duration
from reproduce.core.validation import check_number
from reproduce.lmmk.sizing import n_repeats
from reproduce.readers import Samples

#: Minutes on one core past which a job is refused.
MAX_MINUTES = 30.0
#: Bytes of kernel values that LMKL-Net keeps under a limit of the user's own.
NETWORK_CACHE = 2**28
#: The most fits of LMMKSelector that ``select`` runs at once.
SELECTOR_THREADS = 3
_LONG_SECONDS = 60
_FEWEST_ROWS = 20

# Seconds to tune a baseline on 1,000 samples of a few kernels and classes.
_BASELINE_SECONDS = {
    **{"kNN-ave": 0.1, "SVM-ave": 0.5, "RMKL": 0.8, "KNMF-MKL": 2.5, "DMKL": 2.5},
    **{"DLK": 4, "MKL-DR": 8, "MKL-TR": 25, "GS-MKL": 40, "LMKL": 15, "Lp-MKL": 3, "SPG-GMKL": 6},
}
_OTHER_BASELINE_SECONDS, _BASELINE_TUNING_ROWS = 10, 1500
_ALIGNMENT_CELL, _ALIGNMENT_LANES = 2e-9, 64
_IMAGE_PAIR = 1e-4
_BATCH = 500  # MKLClassifier's default
_NETWORK_PRODUCT = 5e-11


@dataclass(frozen=True)
class Job:
    """Training by ``recipe`` on up to ``n_train`` of the samples.

    ``selecting`` adds the outer folds and the resamples of ``select``.
    """

    samples: Samples
    recipe: Recipe
    n_train: int
    selecting: bool = False

    @property
    def n_kernels(self) -> int:
        return 10 if self.recipe.rbf else len(self.samples.schema.names)

    @cached_property
    def n_classes(self) -> int:
        return len(set(labels_of(self.samples)))

    @cached_property
    def network(self) -> Any:
        """The unfitted LMKL-Net, with the sizes checked that its costs are worked out from."""
        network = self.recipe.estimator(self.samples.schema)
        for name in ["hidden", "epochs"] + ([] if network.anchors is None else ["anchors"]):
            check_number(name, getattr(network, name), 1, integer=True)
        return network

    @property
    def reads_rows(self) -> bool:
        return self.recipe.reads_rows(self.samples.schema)

    @property
    def by_selector(self) -> bool:
        """Whether LMMKSelector does the job."""
        return self.reads_rows and self.recipe.method != MKL

    @property
    def width(self) -> float:
        """The stored values of a row, or the kernels of a pair."""
        X = self.samples.X
        return X.size / X.shape[0] if self.reads_rows else self.n_kernels

    def check(self, max_memory: float | None, max_minutes: float | None, announce: bool) -> None:
        """Refuse a job that is over a limit. If asked, print the estimate for a long one."""
        max_minutes = MAX_MINUTES if max_minutes is None else max_minutes
        check_number("--max-minutes", max_minutes, 0, above=True)
        kernels = count(self.n_kernels, "kernel")
        job = f"{self.recipe.method} on {self.n_train:,} samples with {kernels}"
        ways = self._ways_out(self.memory, memory_limit(max_memory))
        check_memory(self.memory(self.n_train), max_memory, job, ways)

        seconds = self.seconds(self.n_train)
        estimate = f"{job} may take {duration(seconds)} on one core"
        if seconds > 60 * max_minutes:
            raise InputError(
                f"{estimate}, and the limit is {max_minutes:g} minutes. "
                f"{self._ways_out(self.seconds, 60 * max_minutes)}, or raise the limit with "
                "--max-minutes N."
            )
        if announce and seconds > _LONG_SECONDS:
            ways = self._ways_out(self.seconds, seconds / 4)
            print(
                f"note: {estimate}. To shorten that, {ways[0].lower()}{ways[1:]}.", file=sys.stderr
            )

    def _ways_out(self, cost: Callable[[int], float], limit: float) -> str:
        kind, n_classes = self.samples.schema.kind, self.n_classes
        sizes = (int(self.n_train * 0.9**step) for step in range(150))
        fewest = max(_FEWEST_ROWS, 2 * n_classes)
        rows = next((n for n in sizes if n >= fewest and cost(n) <= limit), None)
        ways = [f"train on a subsample with --max-rows {rows}"] if rows else []
        if kind == "series":
            ways.append("resample the series to fewer steps (half the steps is 4 times as quick)")
        if n_classes > 50:
            ways.append(f"merge some of the {n_classes:,} classes")
        ways = ways or [f"keep fewer {'columns' if self.samples.schema.tabular else 'kernels'}"]
        if self.recipe.method == NETWORK:
            ways.append("set -p anchors 500 and a smaller -p epochs")
        elif self.samples.schema.tabular and not self.selecting and self.recipe.method != MKL:
            ways.append(f"use the default method, {MKL}, which builds no stack")
        text = ", or ".join(ways)
        return text[0].upper() + text[1:]

    def memory(self, n: int) -> float:
        """Bytes, beyond the libraries' own, to train on ``n`` samples."""
        kind, n_kernels = self.samples.schema.kind, self.n_kernels
        held = self.samples.X.nbytes if kind in ("kernels", "distances") else 0
        copies = {"distances": 2, "images": 3}.get(kind, 1)
        stack = n * n * n_kernels * (4 if self.recipe.rbf else 8)
        if self.by_selector:
            one = 40 * n * n_kernels + min(stack, 2**28)
            return SELECTOR_THREADS * (one + 60 * n * n) if self.selecting else 2 * one
        if self.recipe.method == MKL:
            system = 4 * min(n, MOST_SOLVED) ** 2 + 80 * min(n, _BATCH) ** 2
            system += 24 * n * self.n_classes
            if self.reads_rows:
                return system + 40 * n * self.width
            return system + held + (0 if self.recipe.rbf else (copies + 1) * stack)
        if self.recipe.method == NETWORK:
            columns = min(self.network.anchors or n, n)
            working = 256 * (columns * (24 * n_kernels + 40) + 24 * n) + min(stack, NETWORK_CACHE)
            return held + working + (0 if self.recipe.rbf else copies * stack)
        if self.recipe.method in SELECTORS:  # the tuning sample, and a fold of it on each thread
            working = 4 * 8 * min(n, TUNING_ROWS) ** 2 * n_kernels + 32 * n_kernels**2
            working += 3 * stack // 2 * (self.recipe.max_kernels is not None)  # while dropping
            return held + copies * stack + working + 40 * n * n
        return held + (copies + 2) * stack + 100 * n * n

    def seconds(self, n: int) -> float:
        """Processor time to train on ``n`` samples."""
        if not self.selecting:
            return self._kernel_seconds(n, n / 2) + self._training_seconds(n)
        n_all = len(labels_of(self.samples))
        n_fold, n_tested = min(n, 0.8 * n_all), min(0.2 * n_all, 2000)
        fold = self._training_seconds(n_fold) + self._baseline_seconds("SVM-ave", n_fold, 1)
        fold += self._classifier_seconds(n_fold) / 2
        if self.samples.schema.kind != "images" or n < n_all:  # or they are matched once for all
            fold += self._kernel_seconds(n_fold, n_fold / 2 + n_tested)
        if self.by_selector:
            resamples = 3 * _selector_seconds(n / 2, self.n_kernels, self.n_classes)
        else:
            resamples = 40 * _lmmk_seconds(min(n / 2, TUNING_ROWS), self.n_kernels)
        return 5 * fold + self._kernel_seconds(n, n / 2) + self._training_seconds(n) + resamples

    def _kernel_seconds(self, n: float, n_others: float) -> float:
        kind, n_pairs = self.samples.schema.kind, n * n_others
        if kind == "series":
            steps = np.mean([one.shape[1] for one in self.samples.X])
            tables = max(n_pairs * self.n_kernels, _ALIGNMENT_LANES) + _ALIGNMENT_LANES
            return float(_ALIGNMENT_CELL * tables * steps**2)
        return _IMAGE_PAIR * n_pairs if kind == "images" else 0  # other kernels are soon built

    def _training_seconds(self, n: float) -> float:
        method, n_kernels = self.recipe.method, self.n_kernels
        if method == NETWORK:
            from reproduce.core.devices import resolve_device

            if resolve_device((given := self.network).device).type != "cpu":
                return 0
            passes = 0.4 if given.gate == "none" else n_kernels
            size = n * min(given.anchors or n, n) * passes * given.hidden
            return _NETWORK_PRODUCT * size * given.epochs
        if method == MKL:
            selecting = 5 * _selector_seconds(min(n, 1500), n_kernels, self.n_classes) / 4
            return self._classifier_seconds(n) + selecting * (self.recipe.max_kernels is not None)
        if method not in SELECTORS:
            return self._baseline_seconds(method, n, n_kernels)
        if self.by_selector:
            rounds = 1 if self.selecting else n_repeats(int(n), n_kernels)
            return rounds * _selector_seconds(n, n_kernels, self.n_classes)
        n_tuning = min(n, tuning_rows(labels_of(self.samples)))
        n_fits = 48 if method == "LMMK" else 12
        seconds = n_fits * _lmmk_seconds(0.75 * n_tuning, n_kernels) + _lmmk_seconds(n, n_kernels)
        return seconds + (method != "LMMK") * self._baseline_seconds("SVM-ave", n, 1)

    def _classifier_seconds(self, n: float) -> float:
        """Some 300 steps on a batch, and then a factorisation for each block."""
        entry = 1e-10 * self.width if self.reads_rows else 5e-9 * self.width
        blocks = n * min(n, MOST_SOLVED) * (6e-12 * min(n, MOST_SOLVED) + entry)
        return 300 * min(n, _BATCH) ** 2 * (8e-8 + entry) + blocks

    def _baseline_seconds(self, method: str, n: float, n_kernels: int) -> float:
        n_classes = self.n_classes
        rate = _BASELINE_SECONDS.get(method, _OTHER_BASELINE_SECONDS)
        rate *= (1 + n_kernels / 20) * (1 + (n_classes / 100) ** 2)
        n_tuning = min(n, max(_BASELINE_TUNING_ROWS, 6 * n_classes))
        return rate * ((n_tuning / 1000) ** 2 + (n / 1000) ** 2.5 / 20)


def _lmmk_seconds(n: float, n_kernels: int) -> float:
    """Three rounds of LMMK: passes over the stack, and algebra on the kernels with a weight."""
    return 0.02 + 4e-8 * n * n * (n_kernels + 5) + 5e-6 * min(n_kernels, 3 * n) ** 2


def _selector_seconds(n: float, n_kernels: int, n_classes: int) -> float:
    """A tuned LMMKSelector: solves on a bounded number of pairs, and votes among all of them."""
    n_pairs = min(n * n / 2, 24_000) + 10 * n
    solves = n_pairs * (1.5e-5 + 2e-7 * min(n_kernels, 1000) + 5e-8 * n_kernels)
    return solves + 0.01 * n_classes + 1e-7 * n * n * (1 + min(n_kernels, 100) / 30)
