import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from reproduce.apply import fit_model, select, selection
from reproduce.apply.imbalance import are_unequal, majority_note


def patients(n, seed):
    """About one in twenty has an event, whose odds rise with age."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.uniform(1, 85, n), "mass": rng.normal(size=n)})
    table["flag"] = rng.integers(2, size=n)
    return table.assign(event=(rng.random(n) < expit(table["age"] / 14 - 7.2)).astype(int))


def lead_over_a_weighted_linear_model(load, method, seed):
    """In AUC, and in balanced accuracy."""
    train, test = patients(600, 2 * seed), patients(2000, 2 * seed + 1)
    model = fit_model(samples := load(train), method)
    assert any("The classes are unequal" in note for note in samples.notes)
    predictions = model.predict(new := load(test, trained=model.schema))
    assert "Balanced accuracy" in new.notes[-1]

    peer = LogisticRegression(class_weight="balanced").fit(train.iloc[:, :3], train["event"])
    theirs, y = peer.decision_function(test.iloc[:, :3]), test["event"]
    found = balanced_accuracy_score(y, predictions["prediction"].astype(int))
    return (
        roc_auc_score(y, predictions.iloc[:, -1]) - roc_auc_score(y, theirs),
        found - balanced_accuracy_score(y, theirs > 0),
    )


def test_lmmk_comes_close_to_a_weighted_linear_model(load):
    """With some 30 events to learn from, one draw can be 7 points off, so this takes a mean."""
    leads = [lead_over_a_weighted_linear_model(load, "LMMK", seed) for seed in range(5)]
    assert np.mean(leads, axis=0).min() > -0.03


@pytest.mark.parametrize("method", ["LMMK+SVM", "SVM-ave"])
def test_so_do_the_svms(load, method):
    assert min(lead_over_a_weighted_linear_model(load, method, 0)) > -0.05


def test_without_weights_fit_and_predict_say_that_the_majority_does_as_well(load):
    model = fit_model(samples := load(patients(300, 0)), class_weight="none")
    model.predict(new := load(patients(300, 1), trained=model.schema))
    assert not any("unequal" in note for note in samples.notes)
    for notes in (samples.notes, new.notes):
        assert "no better than always predicting the majority class" in notes[-1]


@pytest.mark.parametrize("params", [None, {"C": 1e-3}])
def test_so_does_a_baseline_tuned_or_not(load, params):
    fit_model(samples := load(patients(200, 0)), "SVM-ave", params, class_weight=None)
    assert "SVM-ave does no better than" in samples.notes[-1]


def test_select_finds_the_events_and_their_cause(load, monkeypatch):
    monkeypatch.setattr(selection, "_RESAMPLES", 10)
    result = select(load(patients(500, 0)), max_rows=150)
    (_, (missed, found)) = result.confusion
    assert (result.class_weight, next(iter(result.weights))) == ("balanced", "age")
    assert found > 2 * missed
    assert result.baselines["majority class"]["accuracy"] > 90
    assert result.baselines["SVM-ave"]["balanced_accuracy"] > 65


@pytest.mark.usefixtures("without_rivals")
def test_a_subsample_for_testing_keeps_the_events_and_the_true_shares(load, monkeypatch):
    monkeypatch.setattr(selection, "_RESAMPLES", 10)
    monkeypatch.setattr(selection, "_MOST_TESTED", 200)
    y = np.arange(1000) % 50 == 0
    result = select(load(patients(1000, 0).assign(event=y * 1)), max_rows=40, class_weight="none")
    assert np.sum(result.confusion, axis=1).tolist() == [180, 20]
    assert result.baselines["majority class"] == {"accuracy": 98, "balanced_accuracy": 50}


@pytest.mark.parametrize("class_weight", ["auto", "none"])
def test_probabilities_are_true_after_weights_and_a_subsample(load, class_weight):
    train = patients(4000, 0)
    model = fit_model(load(train), max_rows=400, class_weight=class_weight)
    risk = model.predict(load(patients(1000, 1), trained=model.schema))["p(1)"]
    assert risk.mean() == pytest.approx(train["event"].mean(), rel=0.3)


def test_when_classes_are_unequal():
    sizes = [(30, 10), (29, 10), (30, 30, 1), (30, 30, 2)]
    found = [are_unequal(np.repeat(range(len(each)), each)) for each in sizes]
    assert found == [True, False, False, True]


def test_two_standard_errors_above_the_majority():
    """Of 90 and 10 samples, accuracy has an error of 3 points; 36 are as good for the balanced."""
    y = np.repeat([0, 1], [90, 10])
    for balanced, edge in ((False, 0.96), (True, 0.5 + 1 / 6)):
        assert majority_note("It", edge - 0.001, y, balanced, "here")
        assert not majority_note("It", edge + 0.001, y, balanced, "here")
