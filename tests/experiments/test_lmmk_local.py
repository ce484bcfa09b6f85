import numpy as np
import pytest
from scipy.stats import norm

from reproduce.datasets import load


def test_only_the_two_columns_together_know_the_class():
    data = load("synthetic-xor")
    wrong_side = norm.cdf(-1 / 0.4)
    accuracy = np.mean((data.X[:, 0] * data.X[:, 1] < 0) == data.y)
    assert accuracy == pytest.approx(1 - 2 * wrong_side * (1 - wrong_side), abs=0.004)
    assert np.abs(np.corrcoef(data.y, data.X.T)[0, 1:]).max() < 0.05
