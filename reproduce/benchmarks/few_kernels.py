"""Ways to choose a few of a task's kernels from its training part, and what the λ path costs."""

from functools import cached_property

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from threadpoolctl import threadpool_limits

from reproduce.benchmarks.planted import planted_stack
from reproduce.benchmarks.series import Series
from reproduce.benchmarks.task import Task
from reproduce.core.stack import Array
from reproduce.lmmk import LMMK, LMMKPath, lmmk_path
from reproduce.runs.measuring import best_time
from reproduce.runs.records import Record

OURS, BY_LAMBDA, INFORMATION, FOREST = "LMMK", "λ alone", "mutual information", "random forest"

_SEGMENTS, _TREES, _FINE_PATH = 6, 300, 40


def summaries(series: Array) -> Array:
    """Each channel's mean over six stretches of time, and its spread, minimum and maximum."""
    steps = np.linspace(0, series.shape[1] - 1, 5 * _SEGMENTS)
    even = np.array([np.interp(steps, np.arange(len(channel)), channel) for channel in series])
    means = even.reshape(len(series), _SEGMENTS, -1).mean(axis=2)
    return np.c_[means, series.std(axis=1), series.min(axis=1), series.max(axis=1)]


class Selectors:
    """The ways to choose kernels on one task. Each ranking is worked out once, when needed."""

    def __init__(self, task: Task) -> None:
        self.Ks, self.y, self.seed = task.Ks_train, task.y_train, task.seed
        X = task.protocol.samples().X
        if isinstance(task.protocol, Series):
            self.features = np.array([summaries(X[row]) for row in task.train])
        else:
            self.features = X[task.train]

    @cached_property
    def information(self) -> Array:
        """Each feature's mutual information with the class."""
        flat = self.features.reshape(len(self.y), -1)
        return mutual_info_classif(flat, self.y, random_state=self.seed)

    @cached_property
    def importance(self) -> Array:
        """Each feature's importance in a random forest."""
        forest = RandomForestClassifier(_TREES, random_state=self.seed)
        return forest.fit(self.features.reshape(len(self.y), -1), self.y).feature_importances_

    @cached_property
    def path(self) -> LMMKPath:
        """A path with points close enough to meet most counts of kernels."""
        ratios = np.linspace(0, 1, _FINE_PATH, endpoint=False) ** 2
        return lmmk_path(self.Ks, self.y, lam_ratios=[*ratios, 0.999])

    def choose(self, method: str, n: int) -> Array:
        """The positions of at most n kernels."""
        if method == OURS:
            return np.flatnonzero(LMMK(max_kernels=n).fit(self.Ks, self.y).weights_)
        if method == BY_LAMBDA:  # the smallest λ of those that keep the most within the limit
            counts = self.path.n_selected
            point = np.argmax(np.where(counts <= n, counts, -counts))
            weights = self.path.weights[point]
            return np.argsort(-weights, kind="stable")[: min(n, counts[point])]
        merits = self.information if method == INFORMATION else self.importance
        return np.argsort(-merits.reshape(self.Ks.shape[2], -1).sum(axis=1), kind="stable")[:n]


def time_path(Ks: Array, y: Array) -> Record:
    """The default path, a cold fit at each of its points, and a fit with LMMK's defaults."""
    with threadpool_limits(1):
        lmmk_path(*planted_stack(12, 2, 2))  # compile, or load the compiled code
        seconds, path = best_time(lambda: lmmk_path(Ks, y), patience=5)
        cold_seconds, cold = best_time(
            lambda: [LMMK(lam=lam, n_rounds=1).fit(Ks, y) for lam in path.lams]
        )
        default_seconds, _ = best_time(lambda: LMMK().fit(Ks, y), patience=2)
    weights = np.array([model.weights_ for model in cold])
    objectives = np.array([model.objective_ for model in cold])
    return {
        "n_train": len(y),
        "n_kernels": Ks.shape[2],
        "seconds": seconds,
        "fit_seconds": cold_seconds / len(cold),
        "default_fit_seconds": default_seconds,
        "objective_difference": np.abs(path.objectives / objectives - 1).max(),
        "n_same_selection": np.all((path.weights > 0) == (weights > 0), axis=1).sum(),
        "lam_ratios": path.lam_ratios.round(6),
        "path_n_selected": path.n_selected,
        "path_shares": (path.weights / path.weights.sum(axis=1, keepdims=True)).round(4),
    }
