import numpy as np
import pytest
from scipy.stats import norm

from reproduce.datasets import load
from reproduce.experiments import Results
from reproduce.experiments.lmmk_local import BASELINE_ROWS, METHODS
from reproduce.report import lmmk_local
from reproduce.runs.records import Run, new_record, to_frame


def test_only_the_two_columns_together_know_the_class():
    data = load("synthetic-xor")
    wrong_side = norm.cdf(-1 / 0.4)
    accuracy = np.mean((data.X[:, 0] * data.X[:, 1] < 0) == data.y)
    assert accuracy == pytest.approx(1 - 2 * wrong_side * (1 - wrong_side), abs=0.004)
    assert np.abs(np.corrcoef(data.y, data.X.T)[0, 1:]).max() < 0.05


@pytest.mark.parametrize(("knn", "verdict"), [(60, "reproduced"), (99, "not reproduced")])
def test_the_best_baseline_decides_and_the_forest_is_none(knn, verdict):
    means = dict.fromkeys(BASELINE_ROWS, 50) | {"LMMK": 90, "kNN-ave": knn, "Random forest": 100}
    sizes = {"n_train": 300, "n_test": 600, "source": "book"}
    frame = to_frame(
        new_record(
            Run("", "synthetic-xor", name, "noise=58", seed=seed), sizes | {"accuracy": mean}
        )
        for name, mean in means.items()
        for seed in range(5)
    )
    results = Results("lmmk_local", "book", frame, ["synthetic-xor"], list(METHODS))
    assert [claim.verdict for claim in lmmk_local.claims(results)] == ["not measured", verdict]
