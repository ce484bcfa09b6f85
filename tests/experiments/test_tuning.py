import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_predict

from reproduce.baselines import BASELINES
from reproduce.baselines.base import Baseline
from reproduce.baselines.search import search_grid
from reproduce.benchmarks import tuning
from reproduce.benchmarks.scoring import reported, scores, selection
from reproduce.benchmarks.tuning import TunedBaseline, baseline_repeats, tune
from reproduce.core.folds import stratified_folds
from reproduce.kernels.rbf import RBFBank


def measure_baseline(name, Ks_train, y_train, Ks_test, y_test, seed):
    model = TunedBaseline(name, seed).fit(Ks_train, y_train)
    return scores(y_test, model.predict(Ks_test)) | selection(model) | reported(model)


def problem(n, n_classes=3):
    y = np.arange(n) % n_classes
    X = np.random.default_rng(0).normal(size=(n, 3))
    X[:, 0] += 2 * y
    return np.exp(-((X[:, None] - X) ** 2) / 4), y


@pytest.mark.filterwarnings("ignore:.*every kernel a weight of 0")
@pytest.mark.parametrize("name", BASELINES)
def test_shared_work_gives_the_accuracies_of_separate_fits(name):
    (Ks, y), model = problem(30), BASELINES[name]()
    # Warm and cold starts agree only as far as both have converged.
    tight = {"tol": 1e-4} if hasattr(model, "_minimise") else {}
    settings = {"random_state": 0, "epochs": 10} | tight
    model.set_params(**{key: settings[key] for key in settings.keys() & model.get_params()})
    *others, path = model.grid
    first = {key: model.grid[key][0] for key in others}
    folds = stratified_folds(y, 2, 0)
    tried = search_grid(model, Ks, y, folds)
    tried = [(params, score) for params, score in tried if first.items() <= params.items()]
    assert [params[path] for params, _ in tried] == list(model.grid[path][: len(tried)])
    for params, score in (tried[2], tried[-1]):
        predicted = cross_val_predict(model.set_params(**params), Ks, y, cv=folds)
        assert score == pytest.approx(np.mean(predicted == y), abs=0.04 if tight else 1e-9)


@pytest.mark.parametrize(
    ("accuracies", "n_tried"),
    [
        ((0.8, 0.2, 0.2, 0.2, 0.9, 0.9, 0.9, 0.9), 8),  # an early dip
        ((0.5, 0.9, 0.9, 0.9, 0.5, 0.5, 0.5, 0.5), 6),  # overfitting
        ((0.5, 0.9, 0.9, 0.9, 0.89, 0.88, 0.88, 0.88), 8),  # noise
    ],
)
def test_a_path_is_left_only_for_a_late_and_clear_fall(accuracies, n_tried):
    class Scripted(Baseline):
        def _path(self, Ks, labels, Ks_new):
            for accuracy in accuracies:
                yield np.eye(2)[(np.arange(100) >= 100 * accuracy).astype(int)]

    Scripted.grid = {"C": tuple(range(8))}
    labels = np.r_[0, 1, np.zeros(100, dtype=int)]
    folds = [(np.arange(2), np.arange(2, 102))]
    assert len(search_grid(Scripted(), np.ones((102, 102, 1)), labels, folds)) == n_tried


def test_wide_kernels_get_the_large_c_that_they_need():
    X = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    y = X[:, 0] * X[:, 1] > 0
    bank = RBFBank((2.0, 3.0)).fit(X[:150])
    parts = bank.transform(X[:150]), y[:150], bank.transform(X[150:]), y[150:]
    record = measure_baseline("UNIFORM", *parts, seed=0)
    assert record["params"]["C"] > 1000
    assert record["accuracy"] > 90
    assert (record["n_test"], record["n_selected"]) == (150, 2)
    assert "note" not in record
    assert json.loads(json.dumps(record)) == record


def test_the_test_labels_choose_nothing():
    Ks, y = problem(60)
    right, wrong = (
        measure_baseline("DMKL", Ks[:40, :40], y[:40], Ks[40:, :40], labels, 0)
        for labels in (y[40:], y[40:][::-1])
    )
    assert (right["params"], right["weights"]) == (wrong["params"], wrong["weights"])
    assert right["accuracy"] > wrong["accuracy"]


@pytest.fixture
def searches(monkeypatch):
    """The stack and folds of every search."""
    seen = []

    def spy(model, Ks, labels, folds):
        seen.append((Ks, folds))
        return search_grid(model, Ks, labels, folds)

    monkeypatch.setattr(tuning, "search_grid", spy)
    return seen


def test_a_smaller_search_is_noted_and_the_fit_is_whole(monkeypatch, searches):
    limits = replace(tuning._LIMITS["RMKL"], all_folds=20, tuning=30)
    monkeypatch.setitem(tuning._LIMITS, "RMKL", limits)
    tuned = tune("RMKL", *problem(60))
    assert tuned.note == (
        "To limit cost, tuned with 3 folds rather than 5, on 30 of the training samples."
    )
    ((Ks, folds),) = searches
    assert (Ks.shape, len(folds)) == ((30, 30, 3), 3)
    assert tuned.model.n_features_in_ == 60


def test_the_callers_folds_may_lack_a_class(searches):
    Ks, y = problem(30)
    folds = [(np.flatnonzero(y != 1), np.flatnonzero(y == 1)), (np.arange(20), np.arange(20, 30))]
    tune("kNN-ave", Ks, y, folds=folds)
    assert [len(held) for _, held in searches[0][1]] == [10, 10]
    assert {score for _, score in search_grid(BASELINES["kNN-ave"](), Ks, y, folds[:1])} == {0}


@pytest.mark.filterwarnings("error")
def test_an_unconverged_fit_is_in_the_record(monkeypatch):
    kind = BASELINES["SimpleMKL"]
    monkeypatch.setitem(BASELINES, "SimpleMKL", lambda: kind(tol=1e-9, max_iter=1))
    Ks, y = problem(30)
    record = measure_baseline("SimpleMKL", Ks, y, Ks, y, 0)
    assert record["note"] == "The solver stopped unconverged."


def test_classes_of_one_sample_keep_the_defaults():
    Ks, y = problem(4, n_classes=4)
    tuned = tune("SVM-ave", Ks, y)
    assert tuned.params == {}
    assert tuned.model.predict(Ks).tolist() == y.tolist()


def test_of_very_many_classes_a_search_sees_whole_ones(searches, monkeypatch):
    monkeypatch.setattr(tuning, "_MAX_CLASSES", 4)
    tuned = tune("kNN-ave", *problem(100, n_classes=10))
    assert "on 40 of the training samples, from 4 of the classes" in tuned.note
    assert len(tuned.model.classes_) == 10


def test_only_slow_methods_at_large_sizes_lose_repetitions():
    assert {baseline_repeats(name, 100, 10, 10) for name in BASELINES} == {10}
    assert baseline_repeats("UNIFORM", 20_000, 2, 3) == 3
    assert baseline_repeats("MKL-TR", 3060, 102, 10) == 2
    assert baseline_repeats("MKL-TR", 3060, 102, 1) == 1
    assert baseline_repeats("SimpleMKL", 2000, 1000, 3) == 2


def test_fixed_parameters_are_held_and_the_others_tuned(searches):
    tuned = tune("Lp-MKL", *problem(30), fixed={"C": 3.0, "tol": 0.05})
    assert type(tuned.model) is BASELINES["Lp-MKL"]
    assert (tuned.model.C, tuned.model.tol, len(tuned.model.grid["C"])) == (3, 0.05, 8)
    assert tuned.params["p"] in tuned.model.grid["p"]
    with pytest.raises(ValueError, match="p must"):
        tune("Lp-MKL", *problem(30), fixed={"p": 0.5})
    assert len(searches) == 1


def test_the_second_scheme_learns_no_weights_again(monkeypatch):
    kind, (Ks, y), calls = BASELINES["SimpleMKL"], problem(30), []
    minimise = kind._minimise
    monkeypatch.setattr(kind, "_minimise", lambda *given: calls.append(given) or minimise(*given))
    tried = search_grid(kind(), Ks, y, stratified_folds(y, 2, 0)[:1])
    assert {params["multi_class"] for params, _ in tried} == {"ovo", "ovr"}
    assert len(calls) == len({problem.C[0] for _, problem, _ in calls}) > 1


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match=r"'kNN-ave'.*got 'EasyMKL'"):
        tune("EasyMKL", *problem(6))
