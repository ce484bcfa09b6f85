"""MKLClassifier and scikit-learn's usual classifiers, on the columns of a table."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from reproduce.benchmarks.scoring import scores
from reproduce.benchmarks.task import Protocol, at_most, random_split
from reproduce.classifier import MKLClassifier
from reproduce.classifier.blending import fit_blend
from reproduce.core.estimator import encode_labels
from reproduce.core.folds import stratified_folds
from reproduce.core.stack import Array
from reproduce.datasets import load
from reproduce.runs.records import Record, Run

#: From training rows, their labels, test rows and a seed: the predictions and the probabilities.
Method = Callable[[Any, Array, Any, int], tuple[Array, Array]]

MOST_TRAINED, _MOST_TESTED = 400, 2000
_FOLDS, _TREES = 3, 200
_WIDE = 500  # columns
#: A forest can give the true class a probability of 0, which would make its log loss infinite.
_LEAST_PROBABILITY = 1e-3


def log_loss(probabilities: Array, labels: Array) -> float:
    """The mean negative logarithm of the true class's probability, which has a floor."""
    of_truth = probabilities[np.arange(len(labels)), labels]
    return float(-np.log(of_truth.clip(min=_LEAST_PROBABILITY)).mean())


def _applied(model: Any, X: Any, labels: Array, new: Any) -> tuple[Array, Array]:
    probabilities = model.fit(X, labels).predict_proba(new)
    return probabilities.argmax(axis=1), probabilities


def _ours(X: Any, labels: Array, new: Any, seed: int) -> tuple[Array, Array]:
    return _applied(MKLClassifier(random_state=seed), X, labels, new)


def _logistic(X: Any, labels: Array, new: Any, seed: int) -> tuple[Array, Array]:
    search = GridSearchCV(
        LogisticRegression(max_iter=2000),
        {"C": np.logspace(-3, 2, 6)},
        scoring=lambda model, X, labels: -log_loss(model.predict_proba(X), labels),
        cv=stratified_folds(labels, _FOLDS, seed),
    )
    scaler = StandardScaler().fit(X)
    return _applied(search, scaler.transform(X), labels, scaler.transform(new))


def _svm(X: Any, labels: Array, new: Any, seed: int) -> tuple[Array, Array]:
    """Tuned for accuracy. Its probabilities are fitted to held-out margins, as ours are."""
    scaler, folds = StandardScaler().fit(X), stratified_folds(labels, _FOLDS, seed)
    Z, shares = scaler.transform(X), np.bincount(labels) / len(labels)
    own, others = (euclidean_distances(A, Z, squared=True) for A in (Z, scaler.transform(new)))
    searches = {}
    for gamma in np.array([1, 0.3, 3, 0.1, 0.03]) / X.shape[1]:
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": [1, 10, 100, 0.3]}, cv=folds)
        searches[gamma] = search.fit(np.exp(-gamma * own), labels)
    gamma = max(searches, key=lambda gamma: searches[gamma].best_score_)
    K, K_new, svm = np.exp(-gamma * own), np.exp(-gamma * others), searches[gamma].best_estimator_

    def margins(train: Array, rows: Array) -> Array:
        found = svm.fit(K[np.ix_(train, train)], labels[train]).decision_function(rows[:, train])
        return np.outer(found, [-0.5, 0.5]) if found.ndim == 1 else found / len(shares)

    held_out = np.concatenate([margins(train, K[held]) for train, held in folds])
    blend = fit_blend(held_out[None], np.concatenate([labels[held] for _, held in folds]), shares)
    logits = blend.logits(margins(np.arange(len(K)), K_new)[None])
    return svm.predict(K_new), softmax(logits, axis=1)


def _trees(kind: Any, X: Any, labels: Array, new: Any, seed: int) -> tuple[Array, Array]:
    return _applied(kind(_TREES, random_state=seed), X, labels, new)


def _boosting(X: Any, labels: Array, new: Any, seed: int) -> tuple[Array, Array]:
    """The histogram kind is slow on a wide table, and its leaves are too large for so few rows."""
    model = ensemble.HistGradientBoostingClassifier(random_state=seed)
    if X.shape[1] > _WIDE or len(X) < 100:
        model = ensemble.GradientBoostingClassifier(max_features=_WIDE, random_state=seed)
    return _applied(model, X, labels, new)


PEERS: dict[str, Method] = {
    "logistic regression": _logistic,
    "RBF SVM": _svm,
    "random forest": partial(_trees, ensemble.RandomForestClassifier),
    "extra trees": partial(_trees, ensemble.ExtraTreesClassifier),
    "gradient boosting": _boosting,
}


def prepare_table(run: Run, protocol: Protocol | None = None) -> Callable[[], Record]:
    """The work of one run, on the protocol's split or else on two thirds of the rows at most."""
    data = load(run.dataset)
    labels = encode_labels(data.y)[1]
    if protocol is None:
        train, test = random_split(labels, min(2 * len(labels) // 3, MOST_TRAINED), run.seed)
        test = at_most(_MOST_TESTED, test, labels, run.seed)
    else:
        train, test = protocol.split(run.seed)
    train = np.random.default_rng(run.seed).permutation(train)  # the split is random, too
    method = PEERS.get(run.method, _ours)

    def work() -> Record:
        with threadpool_limits(1):
            predicted, probabilities = method(data.X[train], labels[train], data.X[test], run.seed)
        loss = round(log_loss(probabilities, labels[test]), 4)
        return {"n_train": len(train), **scores(labels[test], predicted), "log_loss": loss}

    return work
