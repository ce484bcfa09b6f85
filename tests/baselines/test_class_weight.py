import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from reproduce.baselines import BASELINES
from reproduce.baselines.search import search_grid
from reproduce.core.folds import stratified_folds
from reproduce.core.svm import solve_svm


def rare(n, seed):
    """One sample in ten is an event, 1.5 standard deviations out: 77% is the best possible."""
    y = (np.arange(n) % 10 == 0).astype(int)
    return np.random.default_rng(seed).normal(size=(n, 2)) + np.outer(y, [1.5, 0]), y


def stack(A, B):
    return np.exp(-((A[:, None] - B) ** 2) / 8)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", BASELINES)
def test_weights_find_more_of_a_rare_class(name):
    (X, y), (X_new, y_new) = rare(200, 0), rare(600, 1)
    model = BASELINES[name]()
    quick = {"random_state": 0, "epochs": 30, "max_iter": 5, "C": 1, "ridge": 0.1}
    model.set_params(**{key: quick[key] for key in quick.keys() & model.get_params()})
    found = []
    for class_weight in (None, "balanced"):
        model.set_params(class_weight=class_weight).fit(stack(X, X), y)
        predicted = model.predict(stack(X_new, X))
        found.append(predicted[y_new == 1].mean())
    assert found[1] > found[0] + 0.15
    assert balanced_accuracy_score(y_new, predicted) > 0.65


def test_the_weighted_svm_and_its_search_are_scikit_learns():
    X, y = rare(120, 0)
    Ks, K = stack(X, X), stack(X, X).mean(axis=2)
    model = BASELINES["SVM-ave"](1.0, "balanced")
    svc = SVC(kernel="precomputed", class_weight="balanced")
    expected = svc.fit(K, y).decision_function(K)
    assert model.fit(Ks, y).decision_function(Ks) == pytest.approx(expected, abs=1e-2)

    folds, predicted = stratified_folds(y, 3, 0), np.empty_like(y)
    for train, held in folds:
        predicted[held] = svc.fit(K[np.ix_(train, train)], y[train]).predict(K[np.ix_(held, train)])
    tried = {point["C"]: score for point, score in search_grid(model, Ks, y, folds)}
    assert tried[1.0] == pytest.approx(balanced_accuracy_score(y, predicted))


def test_each_class_has_its_own_bound():
    """Two points a distance of 1 apart have dual variables of 2."""
    K, y = np.array([[0.0, 0], [0, 1]]), np.array([0, 1])
    for C, binding in (([3.0, 9.0], False), ([9.0, 1.0], True), ([1.0, 9.0], True)):
        assert solve_svm(K, y, np.array(C)).reaches(np.array(C)) == binding
