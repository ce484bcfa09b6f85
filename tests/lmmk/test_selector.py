"""LMMKSelector on planted tables, and its program against LMMK's on the whole stack."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from reproduce.kernels import FeatureKernels
from reproduce.kernels.columns import ColumnKernels
from reproduce.lmmk import LMMKSelector, elimination, sizing, solver
from reproduce.lmmk.problem import Samples
from reproduce.lmmk.rounds import first_problem


def shifted(n, n_columns, seed=0):
    """Three classes, which differ in columns 1, 3 and 5."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, n_columns)), np.arange(n) % 3
    X[:, [1, 3, 5]] += 2.5 * np.eye(3)[y]
    return X, y


def messy(n=120):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["age", "noise", "more noise"])
    frame["colour"] = rng.choice(["red", "green", "blue"], n)
    frame["town"] = pd.Categorical(rng.integers(4, size=n))
    frame["count"] = pd.array(rng.integers(9, size=n), dtype="Int64")
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(99, size=n), "D")
    frame["same"] = 1.0
    y = np.where((frame["age"] > 0) ^ (frame["colour"] == "red"), "yes", "no")
    frame = frame.mask(rng.random(frame.shape) < 0.03)
    frame.loc[0, "age"] = 1e200
    return frame, y


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([LMMKSelector(cv=2, max_features=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_features", [3, None])
def test_finds_the_planted_columns_among_many(n_features):
    X, y = shifted(90, 700)
    selector = LMMKSelector(n_features, max_features=8, cv=3).fit(X, y)
    chosen = set(selector.get_support(indices=True))
    assert chosen == set(np.flatnonzero(selector.weights_)) <= {1, 3, 5}
    assert len(chosen) >= (n_features or 2)
    new, truth = shifted(300, 700, seed=1)
    assert np.mean(selector.predict(new) == truth) > 0.8


def test_the_ranking_puts_weaker_columns_before_noise():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = rng.normal(size=(200, 12))
    X[:, [9, 2, 6]] += np.outer(y, [3, 1.8, 1])
    ranking = LMMKSelector(1, feature_groups=[[0, 1]]).fit(X, y).ranking_
    assert ranking[[9, 2, 6]].tolist() == [1, 2, 3]
    assert ranking[0] == ranking[1]
    assert sorted(ranking[1:]) == list(range(1, 12))


def test_finds_columns_that_act_only_together():
    X = np.random.default_rng(1).normal(size=(300, 60))
    assert LMMKSelector(2).fit(X, X[:, 7] * X[:, 40] > 0).get_support(True).tolist() == [7, 40]


@pytest.mark.parametrize("working_set", [512, 40])
def test_its_program_is_lmmks(monkeypatch, working_set):
    """Also when the kernels do not all fit in the working set."""
    monkeypatch.setattr(elimination, "_WORKING_SET", working_set)
    X, y = shifted(45, 90)
    kernels, class_weight = ColumnKernels().fit(X), np.array([1, 2, 0.5])
    options = {"n_neighbors": 3, "mu": 0.5, "lam_ratio": 0.05, "seed": 0}
    program = elimination.Program(kernels, kernels.encode(X), y, class_weight, **options)
    samples = Samples(FeatureKernels().fit_transform(X), y, class_weight)
    problem = first_problem(samples, 3, 0.5, 0, "all").at_ratio(0.05)
    assert program.lam == pytest.approx(problem.lam, rel=1e-4)
    weights, _ = program._solve_all(1)
    expected = solver._smoothed(problem, None, [elimination._WIDTH] * 4).weights
    assert expected.any()
    np.testing.assert_allclose(weights, expected, atol=0.03 * expected.max())


def test_a_messy_frame_with_pandas_output():
    frame, y = messy()
    selector = LMMKSelector(2).set_output(transform="pandas").fit(frame, y)
    pd.testing.assert_frame_equal(selector.transform(frame), frame[["age", "colour"]])
    assert selector.clipped_.tolist() == [0]
    assert np.mean(selector.predict(frame) == y) > 0.85
    assert len(selector.predict(frame.assign(colour="mauve"))) == len(y)
    with pytest.raises(ValueError, match="'age' of X holds numbers, but has 'old' at row 0"):
        selector.predict(frame.assign(age="old"))
    with pytest.raises(ValueError, match="'noise' of X contains infinity"):
        selector.fit(frame.assign(noise=np.inf), y)


def test_groups_of_columns_stay_together():
    frame, y = messy()
    groups = {"looks": ["colour", "town"], "junk": [1, 2]}
    selector = LMMKSelector(2, feature_groups=groups).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["age", "colour", "town"]
    assert selector.kernel_names_[selector.weights_ > 0].tolist() == ["age", "looks"]
    for wrong in ([[0, 1], [1, 2]], [["nothing"]], [[99]], [[]], [0, 0, 1]):
        with pytest.raises(ValueError, match="Each of feature_groups"):
            LMMKSelector(feature_groups=wrong).fit(frame, y)


@pytest.mark.parametrize("options", [{}, {"max_samples": 60, "class_weight": "balanced"}])
def test_neither_row_order_nor_storage_matters(options):
    X, y = load_wine(return_X_y=True)
    X = np.round((X - X.mean(axis=0)) / X.std(axis=0))  # many ties
    order = np.random.default_rng(0).permutation(len(y))
    first = LMMKSelector(**options).fit(X, y)
    second = LMMKSelector(**options, n_jobs=2).fit(sparse.csr_array(X[order]), y[order])
    np.testing.assert_array_equal(first.weights_, second.weights_)
    assert first.best_params_ == second.best_params_


def test_gives_as_many_as_asked_but_constant_columns_last():
    X, y = shifted(30, 60)
    X[:, 10:15] = 0
    assert LMMKSelector(55).fit(X, y).get_support().tolist() == X.any(axis=0).tolist()
    with pytest.warns(UserWarning, match="only 60; all are selected"):
        assert LMMKSelector(61).fit(X, y).get_support().all()


def test_a_rare_class_is_found_with_class_weights():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 5)), rng.random(3000) < 0.05
    X[:, 2] += 1.5 * y  # the best AUC is Φ(1.5 / √2) = 0.856, and balanced accuracy Φ(0.75) = 0.77
    selector = LMMKSelector(class_weight="balanced", max_samples=500).fit(X[:1500], y[:1500])
    assert selector.weights_.argmax() == 2
    assert roc_auc_score(y[1500:], selector.predict_proba(X[1500:])[:, 1]) > 0.8
    assert balanced_accuracy_score(y[1500:], selector.predict(X[1500:])) > 0.72


def test_in_a_grid_search_and_with_groups_of_samples():
    X, y = shifted(60, 12)
    pipeline = make_pipeline(LMMKSelector(), SVC())
    search = GridSearchCV(pipeline, {"lmmkselector__n_features": [1, 3]}, cv=2).fit(X, y)
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["x1", "x3", "x5"]
    groups = np.arange(60) // 6
    selector = LMMKSelector(cv=GroupKFold(3), scoring="neg_log_loss").fit(X, y, groups)
    assert (selector.cv_results_["mean_test_score"] < 0).all()
    assert {1, 3, 5} >= set(selector.stability(X, y, groups, 10).stable()) != set()


def test_never_holds_the_stack():
    X, y = shifted(100, 4000)
    tracemalloc.start()
    LMMKSelector(5).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 100 * 4000 * 8 / 5


@pytest.mark.parametrize("seed", range(3))
def test_one_shifted_column_beats_noise_in_a_long_table(seed):
    """On one column alone, the very nearest neighbours are close whatever the column holds."""
    X, y = np.random.default_rng(seed).normal(size=(1000, 6)), np.arange(1000) % 2
    X[:, 3] += y
    assert LMMKSelector(1).fit(X, y).get_support(indices=True).tolist() == [3]


def test_it_cross_validates_as_a_classifier_on_rows_sorted_by_class():
    assert cross_val_score(LMMKSelector(4), *load_wine(return_X_y=True), cv=3).min() > 0.85


def test_a_subsample_keeps_the_rare_class_without_being_asked():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, 8)), np.arange(20_000) % 500 == 0
    X[:, [2, 5]] += 4 * y[:, None]
    selector = LMMKSelector(2, max_samples=400).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [2, 5]
    assert selector.predict_proba(X)[:, 1].mean() == pytest.approx(0.002, rel=0.5)
    assert selector.predict(X)[y].mean() > 0.7


def test_transform_takes_the_dates_that_fit_took():
    frame, _ = messy()
    frame = frame[["day", "noise"]]
    for column in ("day", "noise"):
        y = frame[column] > frame[column].median()
        np.testing.assert_array_equal(LMMKSelector(1).fit_transform(frame, y), frame[[column]])


def test_a_large_sparse_matrix_is_never_written_out(monkeypatch):
    monkeypatch.setattr(elimination, "_SCREENED", 2**14)
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    X = sparse.random_array((100, 50_000), density=1e-3, format="lil", rng=rng)
    X[:, [40_000]] = (y * (rng.random(100) < 0.95))[:, None]
    tracemalloc.start()
    selector = LMMKSelector(1).fit(X := X.tocsr(), y)
    score, peak = selector.score(X, y), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.get_support(indices=True).tolist() == [40_000]
    assert score > 0.9 and sparse.issparse(selector.transform(X))
    assert peak < 100 * 50_000 * 4


def test_weighted_probabilities_hold_for_two_events_in_a_thousand():
    X, y = np.random.default_rng(0).normal(size=(20_000, 3)), np.arange(20_000) % 500 == 0
    X[:, 1] += 4 * y
    selector = LMMKSelector(1, class_weight="balanced", max_samples=500).fit(X, y)
    assert selector.predict_proba(X)[:, 1].mean() == pytest.approx(0.002, rel=0.35)


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(0, 20))
def test_the_number_kept_is_where_the_scores_stop_rising(seed, knee):
    sizes, rng = elimination.sizes_up_to(100), np.random.default_rng(seed)
    by_fold = rng.normal(size=(5, 1)) / 30 + rng.normal(size=(5, 21)) / 1000
    assert sizing.steady_size(sizes, 0.9 - 0.3 * (np.arange(21) > knee) + by_fold, 5) == knee


def test_scores_that_rise_slowly_give_much_the_same_number_for_any_folds():
    """As on genes. The fewest within a standard error, taken once, differ over tenfold here."""
    sizes, rng = np.array(elimination.sizes_up_to(100)), np.random.default_rng(0)
    draws = 0.7 + 0.02 * np.log(sizes) + rng.normal(size=(20, 25, 21)) * 0.08
    kept = [sizes[sizing.steady_size(sizes, scores, 5)] for scores in draws]
    assert max(kept) <= 3 * min(kept)
    once = [sizes[(mean > mean.max() - 0.04).nonzero()[0][-1]] for mean in draws[:, :5].mean(1)]
    assert max(once) > 10 * min(once)


@pytest.mark.parametrize("k", [0, 1, 10, 39])
def test_ties_between_targets_go_to_the_lower_position(k):
    distances = np.random.default_rng(k).integers(3, size=(40, 40)).astype(np.float32)
    np.fill_diagonal(distances, np.inf)
    expected = [set(sorted(range(40), key=row.__getitem__)[:k]) for row in distances]
    assert [set(row) for row in elimination._smallest(distances, k)] == expected
