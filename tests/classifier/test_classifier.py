import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from scipy.special import expit
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from reproduce import MKLClassifier, compare
from reproduce.classifier import estimator, learning, training
from reproduce.kernels import FeatureKernels, RBFBank


def xor(n, n_columns=8, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, n_columns))
    return X, X[:, 1] * X[:, 3] > 0


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([MKLClassifier(cv=2)])
def test_estimator_checks(monkeypatch, estimator, check):
    for name in ("EQUAL", "GENTLE", "SELECT", "SHARP"):
        monkeypatch.setattr(learning, name, getattr(learning, name)._replace(n_steps=2))
    check(estimator)


@pytest.mark.parametrize("max_kernels", [None, 2])
@pytest.mark.parametrize("builder", [None, FeatureKernels()])
def test_finds_columns_that_act_only_together(builder, max_kernels):
    model = MKLClassifier("precomputed" if builder else "columns", max_kernels=max_kernels, cv=2)
    assert make_pipeline(builder, model).fit(*xor(160)).score(*xor(400, seed=1)) > 0.88
    assert model.weights_.sum() == pytest.approx(1)
    assert model.weights_[[1, 3]].sum() > 0.8
    assert np.count_nonzero(model.weights_) == (max_kernels or 8)


def test_finds_a_few_shifted_columns_among_thousands():
    y = np.arange(260) % 2
    X = np.random.default_rng(0).normal(size=(260, 1500))
    X[:, :10] += 1.3 * y[:, None]
    model = MKLClassifier().fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.9
    assert set(np.argsort(-model.weights_)[:5]) < set(range(10))


def test_a_lazy_stack_is_cut_by_cross_validation():
    X, y = xor(90, 4)
    Ks = RBFBank().fit_transform(X[:, [1, 3]])
    assert cross_val_score(MKLClassifier("precomputed", cv=2), Ks, y, cv=2).mean() > 0.75
    with pytest.raises(ValueError, match="kernels='precomputed'"):
        MKLClassifier().fit(Ks, y)


@pytest.mark.parametrize("most_indicators", [512, 0])
def test_a_messy_frame_with_views(monkeypatch, most_indicators):
    monkeypatch.setattr("reproduce.classifier.distances._MOST_INDICATORS", most_indicators)
    X, _ = xor(220, 5)
    frame = pd.DataFrame(X * [1e9, 1, 1e-9, 1, 0], columns=list("abcde"))
    frame["colour"] = np.random.default_rng(1).choice(["red", "green", "blue"], len(X))
    y = np.where((X[:, 2] > 0) ^ (frame["colour"] == "red"), "yes", "no")
    frame.loc[::7, "a"] = np.nan
    model = MKLClassifier(feature_groups={"one": ["a", "b"], "two": ["c", "d"]}, cv=2)
    assert model.fit(frame[:120], y[:120]).score(frame[120:], y[120:]) > 0.88
    assert model.kernel_names_.tolist() == ["one", "two", "e", "colour"]
    assert model.weights_[0] < 0.1 < model.weights_[1]
    assert model.weights_[2] == 0
    assert model.column_weights_[2] > 5 * model.column_weights_[3]


def test_sparse_input_stays_sparse():
    y = np.arange(120) % 2
    X = sparse.hstack([sparse.csr_array(np.eye(2)[y]), sparse.random(120, 3000, 0.003, rng=0)])
    model = MKLClassifier(cv=2).fit(X.tocsr()[:60], y[:60])
    assert sparse.issparse(model._distances.Z)
    assert model.score(X.tocsr()[60:], y[60:]) > 0.95


@pytest.mark.parametrize("shift", [0, -3])
def test_probabilities_are_near_the_true_ones_and_weights_move_only_the_decision(shift):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 2))
    truth = expit(2 * X[:, 0] + shift)
    y = rng.random(1500) < truth
    model = MKLClassifier(class_weight="balanced", cv=2, batch_size=100).fit(X[:500], y[:500])
    found = model.predict_proba(X[500:])[:, 1]
    assert np.abs(found - truth[500:]).mean() < 0.07
    assert (model.predict(X[500:]) == (found > y[:500].mean())).all()


@pytest.mark.parametrize("max_kernels", [None, 3])
def test_noise_gets_no_credit(max_kernels):
    X, y = np.random.default_rng(0).normal(size=(120, 300)), np.arange(120) % 2
    model = MKLClassifier(max_kernels=max_kernels, cv=2).fit(X[:80], y[:80])
    assert model.held_out_score_ < 0.65
    assert model.predict_proba(X[80:]).max(axis=1).mean() < 0.65


def test_groups_are_routed_and_held_out_whole():
    rng, subjects = np.random.default_rng(0), np.arange(120) % 30
    X, y = rng.normal(size=(30, 5))[subjects] + 0.01 * rng.normal(size=(120, 5)), subjects // 15
    assert MKLClassifier().fit(X, y, groups=np.arange(120)).held_out_score_ > 0.9
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(MKLClassifier(cv=GroupKFold(3)).set_fit_request(groups=True))
        found = cross_validate(
            model, X, y, cv=GroupKFold(2), params={"groups": subjects}, return_estimator=True
        )
    assert np.mean([each[-1].held_out_score_ for each in found["estimator"]]) < 0.75


def test_a_long_table_is_learnt_in_batches_and_solved_in_blocks(monkeypatch):
    monkeypatch.setattr(training, "MOST_BLENDED", 200)
    monkeypatch.setattr(training, "MOST_SOLVED", 250)
    monkeypatch.setattr(training, "_ENOUGH_HELD", 100)
    model = MKLClassifier(batch_size=60).fit(*xor(600))
    assert model.score(*xor(500, seed=1)) > 0.93
    assert model.held_out_score_ > 0.88
    assert len(model._coef) == 1
    assert model._coef.all(), "every row takes part"


def test_predicting_needs_memory_for_a_block_alone(monkeypatch):
    model, (new, _) = MKLClassifier(cv=2).fit(*xor(100)), xor(10_000)
    whole = model.predict_proba(new)
    monkeypatch.setattr(estimator, "_BLOCK", 20_000)
    tracemalloc.start()
    in_blocks = model.predict_proba(new)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert in_blocks == pytest.approx(whole)
    assert peak < 8 * 100 * len(new) / 3


@pytest.mark.parametrize(
    ("X", "y"), [(np.ones((9, 2)), [0, 1, 1] * 3), ([[0.0], [1]], [0, 1]), (np.eye(3), [0, 0, 1])]
)
def test_degenerate_tables_give_probabilities(X, y):
    assert MKLClassifier().fit(X, y).predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_in_compare():
    mine = {"Columns": MKLClassifier(), "Stack": MKLClassifier("precomputed")}
    frame = compare(mine, "iris", repeats=1).frame
    assert (frame.loc[list(mine), "accuracy"] > 88).all()
