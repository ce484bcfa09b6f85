"""LMMKCV's options, and the warnings about input that would mislead an estimator."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from reproduce import LMMK, LMMKCV
from reproduce.benchmarks.planted import planted_stack
from reproduce.kernels import AlignmentKernels, FeatureKernels


def test_search_keeps_to_its_limit_and_its_score():
    options = {"max_kernels": 2, "class_weight": "balanced", "scoring": "neg_log_loss"}
    model = LMMKCV((3,), (0.5,), (0, 0.1), cv=2, **options).fit(*planted_stack(40, 6, 2))
    assert 0 < np.count_nonzero(model.weights_) <= 2
    assert model.best_score_ < 0


def test_a_pipeline_names_its_output():
    X = np.random.default_rng(0).normal(size=(20, 3))
    pipeline = make_pipeline(FeatureKernels(), LMMK()).fit(X, X[:, 0] > 0)
    assert len(pipeline.get_feature_names_out()) == pipeline.transform(X).shape[1]


def test_misleading_input_is_warned_of():
    Ks, _ = planted_stack(60, 3, 2)
    with pytest.warns(UserWarning, match="looks continuous"):
        LMMK(mu=1, lam=0).fit(Ks, np.arange(60).clip(max=50))
    with pytest.warns(UserWarning, match="40 channels of 3 steps"):
        AlignmentKernels().fit(np.random.default_rng(0).normal(size=(4, 40, 3)))
