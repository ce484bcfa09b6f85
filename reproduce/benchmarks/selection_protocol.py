"""How a feature selector is judged: in each fold it selects, and one tuned SVM then classifies."""

import time
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.preprocessing import StandardScaler
from sklearn.utils import resample

from reproduce.benchmarks.scoring import scores
from reproduce.benchmarks.selection_peers import PEERS, Selector
from reproduce.core.estimator import encode_labels
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import Array
from reproduce.core.svm import solve_svm
from reproduce.datasets import load
from reproduce.runs.records import Record

COUNTS, TIMED_COUNT = (5, 10, 20, 50), 20
N_FOLDS = 5
#: The planted sets, and how many of their first columns the class depends on.
PLANTED = {"synthetic XOR": 2, "synthetic clusters": 5, "synthetic additive": 10}
PLANTED_SHAPE = (200, 100)
#: A round draws this many rows from a longer set. It tunes 20 SVMs for each method.
MOST_ROWS = 500

# Of equally good points the first wins, so the usual ones come first.
_GAMMAS, _CS = (1.0, 0.25, 4.0), (10.0, 1.0, 100.0)
_TUNING_FOLDS = 4


def lmmk(X: Array, y: Array, counts: Sequence[int], seed: int) -> list[Array]:
    """``LMMKSelector`` with its defaults, fitted anew for each number of columns."""
    from reproduce import LMMKSelector

    return [LMMKSelector(count).fit(X, y).get_support(indices=True) for count in counts]


SELECTORS: dict[str, Selector] = {"LMMK": lmmk, **PEERS}


def planted_table(
    name: str, seed: int, shape: tuple[int, int] = PLANTED_SHAPE
) -> tuple[Array, Array]:
    """Two classes that depend on the first ``PLANTED[name]`` columns, among Gaussian noise.

    The class is whether two columns agree in sign; or one of eight clusters at the corners of a
    cube in five columns, four to a class; or the sign of the sum of ten columns.
    """
    n_planted = PLANTED[name]
    X = np.random.default_rng(seed).normal(size=shape)
    if name == "synthetic clusters":
        X[:, :n_planted], y = make_classification(
            len(X),
            n_planted,
            n_informative=n_planted,
            n_redundant=0,
            n_clusters_per_class=4,
            class_sep=2.0,
            random_state=seed,
        )
        return X, y
    combine = np.prod if name == "synthetic XOR" else np.sum
    return X, (combine(X[:, :n_planted], axis=1) > 0).astype(int)


def table(dataset: str, seed: int) -> tuple[Array, Array]:
    """A set's samples, and its labels from 0. The seed draws a planted or a shortened set."""
    if dataset in PLANTED:
        return planted_table(dataset, seed)
    data = load(dataset)
    X, y = data.X, encode_labels(data.y)[1]
    if len(y) > MOST_ROWS:
        X, y = resample(X, y, replace=False, n_samples=MOST_ROWS, stratify=y, random_state=seed)
    return X, y


def _predict(K: Array, y: Array, K_new: Array, C: float) -> Array:
    machine = solve_svm(K, y, C)
    return np.unique(y)[machine.scores(K_new[:, machine.support]).argmax(axis=1)]


def classify(X: Array, y: Array, X_new: Array, seed: int) -> Array:
    """The predictions of an RBF SVM on standardised columns, tuned on folds of ``X``."""
    scaler = StandardScaler().fit(X)
    X, X_new = scaler.transform(X), scaler.transform(X_new)
    D, D_new = (cdist(each, X, "sqeuclidean") / X.shape[1] for each in (X, X_new))
    folds = stratified_folds(y, _TUNING_FOLDS, seed)

    def n_correct(point: tuple[float, float]) -> int:
        K, C = np.exp(-point[0] * D), point[1]
        return sum(
            np.sum(_predict(K[np.ix_(a, a)], y[a], K[np.ix_(b, a)], C) == y[b]) for a, b in folds
        )

    gamma, C = max(product(_GAMMAS, _CS), key=n_correct)
    return _predict(np.exp(-gamma * D), y, np.exp(-gamma * D_new), C)


def cross_validate(
    selector: Selector, X: Array, y: Array, seed: int, counts: Sequence[int] = COUNTS
) -> Record:
    """One round of stratified folds.

    The scores are those at ``TIMED_COUNT`` columns, or else at the most. For each of ``counts``,
    ``accuracies`` has the share of all held-out samples, and ``columns`` what each fold selected.
    """
    folds = stratified_folds(y, N_FOLDS, seed)
    predicted = np.full((len(counts), len(y)), -1)
    columns: list[list[list[int]]] = [[] for _ in counts]
    for train, test in folds:
        for index, kept in enumerate(selector(X[train], y[train], counts, seed)):
            kept = np.sort(kept)
            columns[index].append(kept.tolist())
            predicted[index, test] = classify(X[train][:, kept], y[train], X[test][:, kept], seed)
    tested = np.concatenate([test for _, test in folds])
    scored = [scores(y[tested], each[tested]) for each in predicted]
    main = counts.index(TIMED_COUNT) if TIMED_COUNT in counts else -1
    return {
        "n_train": len(folds[0][0]),
        "n_columns": X.shape[1],
        **scored[main],
        "counts": list(counts),
        "accuracies": [each["accuracy"] for each in scored],
        "columns": columns,
    }


def side_by_side(methods: Sequence[str], X: Array, y: Array, count: int = TIMED_COUNT) -> Record:
    """The CPU seconds that each method takes to select ``count`` columns in the first fold."""
    train = stratified_folds(y, N_FOLDS, 0)[0][0]
    X, y, times = X[train], y[train], {}
    for method in methods:
        start = time.process_time()
        SELECTORS[method](X, y, [count], 0)
        times[method] = round(time.process_time() - start, 4)
    return {"n_train": len(y), "n_columns": X.shape[1], "times": times}
