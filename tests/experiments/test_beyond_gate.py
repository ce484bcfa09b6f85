import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reproduce.benchmarks.views import CORRUPTIONS, corrupt, detection, without_struck

VIEWS = {"a": slice(0, 2), "b": slice(2, 3), "c": slice(3, 6), "d": slice(6, 7)}


@given(st.sampled_from(list(CORRUPTIONS)), st.integers(2, 30), st.integers(0, 999))
def test_exactly_the_masked_views_change(setting, n, seed):
    X = np.arange(7.0 * n).reshape(n, 7) + 100
    corrupted, struck = corrupt(X, VIEWS, setting, np.random.default_rng(seed))
    kind, count = CORRUPTIONS[setting]
    assert (struck.sum(axis=1) == count).all()
    np.testing.assert_array_equal(corrupted != X, struck.repeat([2, 1, 3, 1], axis=1))
    for mask, columns in zip(struck.T, VIEWS.values(), strict=True):
        for row in corrupted[mask, columns]:
            assert (X[:, columns] == row).all(axis=1).any() == (kind == "swap")


def test_detection_gives_nothing_for_constant_weights_and_all_for_perfect_ones():
    struck = np.tile(np.eye(3, dtype=bool), (2, 1))
    constant = detection(np.tile([0.7, 0.2, 0.1], (6, 1)), struck)
    assert (constant["gate_auc"], constant["gate_ratio"]) == (0.5, 1)
    perfect = detection(np.where(struck, 0.2, 0.4), struck)
    assert (perfect["gate_auc"], perfect["gate_ratio"]) == (1, 0.5)
    assert perfect["gate_by_view"][1].tolist() == [0.4, 0.2, 0.4]


def test_with_linear_kernels_the_told_svm_sees_mean_imputation():
    rng = np.random.default_rng(0)
    X, struck = rng.normal(size=(12, 3)), rng.random((12, 3)) < 0.3
    imputed = np.where(struck, 0, X - np.ma.array(X, mask=struck)[:8].mean(axis=0).data)
    Ks = X[:, None] * X[:8]
    expected = imputed[:, None] * imputed[:8]
    assert without_struck(Ks, Ks[:8], struck, struck[:8]) == pytest.approx(expected)
