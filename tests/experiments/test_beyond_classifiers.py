"""The classifiers that follow given weights."""

import numpy as np
import pytest

from reproduce import load_task
from reproduce.baselines import AverageKNN
from reproduce.benchmarks import evaluate
from reproduce.experiments.beyond_classifiers import CLASSIFIERS, HublessKNN, OnKernel


def test_a_sample_in_a_crowd_loses_its_pull():
    """From 2.9, the squared distances to 0, 1 and 5 are 8.41, 3.61 and 4.41. Those points' own
    means are 13, 8.5 and 20.5, and taking off half of them leaves 1.91, -0.64 and -5.84."""
    x, y = np.array([0.0, 1.0, 5.0]), ["a", "a", "b"]
    K, new = np.outer(x, x)[:, :, None], 2.9 * x[None, :, None]
    assert AverageKNN(1).fit(K, y).predict(new) == ["a"]
    assert HublessKNN(1).fit(K, y).predict(new) == ["b"]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_does_not_depend_on_the_kernels_scale(name):
    task = load_task("wine")
    small, large = (
        evaluate(OnKernel(name), task.combined(np.full(13, weight))) for weight in (2**-10, 4)
    )
    assert small == large
    assert small["accuracy"] > 90
