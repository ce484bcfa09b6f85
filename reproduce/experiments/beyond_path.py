"""What the λ path costs, and how well a few kernels predict for each way of choosing them."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from threadpoolctl import threadpool_limits

from reproduce.benchmarks.planted import planted_stack
from reproduce.benchmarks.scoring import scores
from reproduce.core.folds import stratified_split
from reproduce.core.stack import Array, combine
from reproduce.datasets import load
from reproduce.experiments.lmmk_mts import series_of, split_kernels
from reproduce.kernels import FeatureKernels
from reproduce.lmmk import LMMK, LMMKSVM, LMMKPath, lmmk_path
from reproduce.runs.experiment import Experiment
from reproduce.runs.provenance import best_time
from reproduce.runs.records import Record, Run

OURS, WEIGHTED, BY_LAMBDA = "LMMK", "LMMK+SVM", "λ alone"
INFORMATION, FOREST = "mutual information", "random forest"
METHODS = (OURS, WEIGHTED, BY_LAMBDA, INFORMATION, FOREST)
EVERY_KERNEL, TIMING = "all kernels", "timing"

#: Repetitions at book scale, and the numbers of kernels allowed. The paper scale has 10 throughout.
SETS = {
    "utkinect": (10, (1, 2, 3, 5, 8, 12, 20)),
    "auslan": (2, (1, 2, 3, 5, 8, 12)),
    "digits": (5, (1, 2, 3, 5, 8, 12, 20)),
}

#: The sets that are tables, with their numbers of training and test rows.
_TABLES = {"digits": (300, 600), "wine": (45, 45)}
_SEGMENTS, _TREES, _FINE_PATH = 6, 300, 40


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


def summaries(series: Array) -> Array:
    """Each channel's mean over six stretches of time, and its spread, minimum and maximum."""
    steps = np.linspace(0, series.shape[1] - 1, 5 * _SEGMENTS)
    even = np.array([np.interp(steps, np.arange(len(channel)), channel) for channel in series])
    means = even.reshape(len(series), _SEGMENTS, -1).mean(axis=2)
    return np.c_[means, series.std(axis=1), series.min(axis=1), series.max(axis=1)]


class Selectors:
    """One split's kernels, and the ways to choose some of them from its training part."""

    def __init__(self, dataset: str, seed: int) -> None:
        self.seed = seed
        if dataset in _TABLES:
            data, (n_train, n_test) = load(dataset), _TABLES[dataset]
            train, rest = stratified_split(data.y, n_train, seed)
            test = rest[stratified_split(data.y[rest], n_test, seed)[0]]
            builder = FeatureKernels()
            self.Ks, self.y = builder.fit_transform(data.X[train]), data.y[train]
            self.Ks_test, self.y_test = builder.transform(data.X[test]), data.y[test]
            self.features = data.X[train, :, None]
        else:
            self.Ks, self.y, self.Ks_test, self.y_test = split_kernels(dataset, seed)
            X, y = series_of(dataset)
            train, _ = stratified_split(y, len(self.y), seed)
            self.features = np.array([summaries(X[index]) for index in train])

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


_selectors = lru_cache(maxsize=1)(Selectors)


def _accuracy(run: Run, split: Selectors) -> Record:
    n = int(run.setting.removeprefix("n=") or split.Ks.shape[2])
    if run.method == WEIGHTED:
        model = LMMKSVM(n, random_state=run.seed).fit(split.Ks, split.y)
        kept, predicted = np.flatnonzero(model.weights_), model.predict(split.Ks_test)
    else:
        kept = np.arange(n) if run.method == EVERY_KERNEL else split.choose(run.method, n)
        equal = np.bincount(kept, minlength=split.Ks.shape[2]) / len(kept)
        # Given a single kernel, LMMK+SVM is a plain SVM, so every row has the same tuning of C.
        model = LMMKSVM(mu=1, random_state=run.seed).fit(combine(split.Ks, equal), split.y)
        predicted = model.predict(combine(split.Ks_test, equal))
    return {
        "n_train": len(split.y),
        **scores(split.y_test, predicted),
        "max_kernels": n,
        "n_selected": len(kept),
        "selected": np.sort(kept),
    }


def _timing(Ks: Array, y: Array) -> Record:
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


def prepare(run: Run) -> Callable[[], Record]:
    split = _selectors(run.dataset, run.seed)
    return lambda: _timing(split.Ks, split.y) if run.setting == TIMING else _accuracy(run, split)


EXPERIMENT = Experiment(plan, prepare, benchmark=lambda run: run.setting == TIMING)
