"""What the λ path costs, and how well a few kernels predict for each way of choosing them."""

from functools import cached_property, lru_cache

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from threadpoolctl import threadpool_limits

from reproduce.benchmarks import Protocol, Task, evaluate, load_protocol
from reproduce.benchmarks.loading import shared_task
from reproduce.benchmarks.planted import planted_stack
from reproduce.benchmarks.series import Series
from reproduce.benchmarks.table import TaskExperiment
from reproduce.core.stack import Array
from reproduce.lmmk import LMMK, LMMKSVM, LMMKPath, lmmk_path
from reproduce.runs.measuring import best_time
from reproduce.runs.records import Record, Run

OURS, WEIGHTED, BY_LAMBDA = "LMMK", "LMMK+SVM", "λ alone"
INFORMATION, FOREST = "mutual information", "random forest"
METHODS = (OURS, WEIGHTED, BY_LAMBDA, INFORMATION, FOREST)
EVERY_KERNEL, TIMING = "all kernels", "timing"
_SEGMENTS, _TREES, _FINE_PATH = 6, 300, 40

#: Repetitions at book scale, and the numbers of kernels allowed. The paper scale has 10 throughout.
SETS = {
    "utkinect": (10, (1, 2, 3, 5, 8, 12, 20)),
    "auslan": (2, (1, 2, 3, 5, 8, 12)),
    "digits": (5, (1, 2, 3, 5, 8, 12, 20)),
}


def plan(scale: str, repeats: int | None) -> list[Run]:
    """A setting is ``"timing"``, or the kernels allowed, as in ``"n=5"``. Splits stay adjacent."""
    sets = {"wine": (1, (1, 3))} if scale == "smoke" else SETS
    runs = []
    for dataset, (count, budgets) in sets.items():
        cells = [(method, f"n={n}") for method in METHODS for n in budgets] + [(EVERY_KERNEL, "")]
        runs.append(Run("beyond_path", dataset, OURS, TIMING, scale))
        for seed in range(repeats or (10 if scale == "paper" else count)):
            runs += [Run("beyond_path", dataset, *cell, scale, seed) for cell in cells]
    return runs


def protocol(run: Run) -> Protocol:
    return load_protocol(run.dataset, run.scale)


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


@lru_cache(maxsize=1)
def _selectors(protocol: Protocol, seed: int, scale: str) -> Selectors:
    return Selectors(shared_task(protocol, seed, scale))


def measure(run: Run, task: Task) -> Record:
    if run.setting == TIMING:
        return time_path(task.Ks_train, task.y_train)
    n_kernels = len(task.kernel_names)
    n = int(run.setting.removeprefix("n=") or n_kernels)
    if run.method == WEIGHTED:
        model = LMMKSVM(n, random_state=run.seed, multi_class="ovo")
        record, kept = evaluate(model, task, weights=False), np.flatnonzero(model.weights_)
    else:
        selectors = _selectors(task.protocol, task.seed, task.scale)
        kept = np.arange(n) if run.method == EVERY_KERNEL else selectors.choose(run.method, n)
        average = task.combined(np.bincount(kept, minlength=n_kernels) / len(kept))
        # Given a single kernel, LMMK+SVM is a plain SVM, so every row has the same tuning of C.
        svm = LMMKSVM(mu=1, random_state=run.seed, multi_class="ovo")
        record = evaluate(svm, average, weights=False)
    return record | {"max_kernels": n, "n_selected": len(kept), "selected": np.sort(kept)}


EXPERIMENT = TaskExperiment(
    plan,
    protocol=protocol,
    measure=measure,
    benchmark=lambda run: run.setting == TIMING,
    settable=lambda run: (),
    model_row=EVERY_KERNEL,
)
