"""Class weights move the decision, and leave the probabilities true."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.pipeline import make_pipeline

from reproduce import LMMK, LMMKCV, LMKLNet, LMMKSelector
from reproduce.apply import Request, fit_model, load_samples
from reproduce.baselines import DLK, AverageKNN
from reproduce.core.scoring import scorer
from reproduce.kernels import FeatureKernels, RBFBank


def events(n, seed, shift=1.5):
    """One sample in twenty is an event, ``shift`` standard deviations out."""
    y = np.arange(n) % 20 == 0
    return np.random.default_rng(seed).normal(size=(n, 2)) + np.outer(y, [shift, 0]), y


@pytest.mark.parametrize(
    ("model", "n"),
    [
        (make_pipeline(FeatureKernels(), LMMK(class_weight="balanced")), 400),
        (make_pipeline(FeatureKernels(), AverageKNN(class_weight={True: 19})), 400),
        (make_pipeline(RBFBank(), LMKLNet(8, 15, 32, 0.01, gate="none", random_state=0)), 400),
        (LMMKSelector(1, class_weight="balanced", max_samples=600), 2000),
    ],
    ids=["LMMK", "kNN-ave", "LMKL-Net", "a subsample"],
)
def test_their_mean_is_the_rate_of_events(model, n):
    if "lmklnet" in model.get_params():
        model[-1].set_params(class_weight="balanced")
    X, y = events(2000, 1)
    model.fit(*events(n, 0))
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.05, abs=0.03)
    assert model.predict(X)[y].mean() > 0.5


@pytest.mark.parametrize(
    "model",
    [
        LMMK(class_weight="balanced"),
        LMMKCV(n_neighbors=[3], mus=[0.5], lam_ratios=[0], cv=2, class_weight="balanced"),
        AverageKNN(class_weight="balanced"),
        DLK(class_weight={True: 12}),
    ],
    ids=lambda model: type(model).__name__,
)
def test_an_evident_event_is_as_likely_as_bayes_rule_makes_it(model):
    """The vote is as wide as the rare class is large, so it always includes some of the others."""
    X, y = events(2000, 1, shift=4)
    found = make_pipeline(FeatureKernels(), model).fit(*events(300, 0, shift=4)).predict_proba(X)
    bayes = expit(4 * X[:, 0] - 4**2 / 2 - np.log(19))
    assert found[y, 1].mean() == pytest.approx(bayes[y].mean(), abs=0.1)


def test_so_it_is_for_a_file_of_which_the_rare_class_was_kept_first(tmp_path):
    for name, seed in (("old", 0), ("new", 1)):
        X, y = events(2000, seed)
        pd.DataFrame(X).add_prefix("x").assign(label=1 * y).to_csv(tmp_path / name, index=False)
    model = fit_model(load_samples(tmp_path / "old"), "kNN-ave", {"n_neighbors": 15}, max_rows=500)
    found = model.predict(load_samples(tmp_path / "new", Request(trained=model.schema)))
    assert found["p(1)"].mean() == pytest.approx(0.05, abs=0.03)
    assert (found["prediction"][y] == "1").mean() > 0.5


def test_a_scorer_of_probabilities_gets_the_true_ones():
    """Even votes, where class 1 counts nine times, are odds of nine to one."""
    score = scorer("neg_log_loss", np.array([0, 1]), np.array([1.0, 9]))
    assert score(np.array([0, 1]), np.full((2, 2), 0.5)) == pytest.approx(np.log(0.9 * 0.1) / 2)
