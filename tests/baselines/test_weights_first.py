"""The baselines whose weights do not depend on their classifier."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import NMF
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from reproduce.baselines import BASELINES
from reproduce.core import svm


def test_knn_on_linear_kernels_is_euclidean():
    X, y = load_wine(return_X_y=True)
    train, test = scale(X[::2]), scale(X[1::2])
    model = BASELINES["kNN-ave"](5).fit(train[:, None] * train, y[::2])
    expected = KNeighborsClassifier(5).fit(train, y[::2]).predict_proba(test)
    assert model.predict_proba(test[:, None] * train) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_svm_decides_as_scikit_learn_does(n_classes, monkeypatch):
    monkeypatch.setattr(svm, "_SCORE_ENTRIES", 100)
    X = np.random.default_rng(0).normal(size=(90, 3))
    Ks, y = np.exp(-((X[:, None] - X[:60]) ** 2)), np.arange(60) % n_classes
    model = BASELINES["SVM-ave"](C=3).fit(Ks[:60], y)
    peer = SVC(C=3, kernel="precomputed").fit(Ks[:60].mean(axis=2), y)
    expected = peer.decision_function(Ks[60:].mean(axis=2))
    assert model.decision_function(Ks[60:]) == pytest.approx(expected, abs=1e-3)


def test_rmkl_is_the_leading_singular_vector(small):
    vector = np.linalg.svd(small.Ks.reshape(-1, 3), full_matrices=False)[2][0]
    model = BASELINES["RMKL"]().fit(small.Ks, small.y)
    assert model.weights_ == pytest.approx(vector / vector.sum())
    multiples = small.Ks[:, :, :1] * [1, 0, 3]  # equal, once they are on one scale
    assert BASELINES["RMKL"]().fit(multiples, small.y).weights_ == pytest.approx([0.5, 0, 0.5])


@pytest.mark.parametrize("gamma", [0.5, 2])
def test_knmf_is_a_rank_one_factorisation(small, gamma):
    flat = small.Ks.reshape(-1, 3).T
    distances = ((flat[:, None] - flat) ** 2).sum(axis=2)
    between = np.exp(-distances / (gamma * distances[np.triu_indices(3, 1)].mean()))
    factor = NMF(1, init="random", solver="mu", tol=1e-12, random_state=0).fit(between).components_
    model = BASELINES["KNMF-MKL"](gamma=gamma).fit(small.Ks, small.y)
    assert model.weights_ == pytest.approx(factor[0] / factor.sum(), abs=1e-4)


def test_dmkl_is_fishers_direction_between_pairs(small):
    first, second = np.triu_indices(24, 1)
    pairs, same = small.Ks[first, second], small.y[first] == small.y[second]
    scatter = np.cov(pairs[same].T, bias=True) + np.cov(pairs[~same].T, bias=True)
    direction = np.linalg.solve(scatter, pairs[same].mean(axis=0) - pairs[~same].mean(axis=0))
    model = BASELINES["DMKL"](ridge=1e-9).fit(small.Ks, small.y)
    assert model.weights_ == pytest.approx(direction / direction.sum())


def test_dmkl_drops_a_kernel_that_joins_different_classes(small):
    position = np.arange(24) // 3
    misleading = (position[:, None] == position).astype(float)
    Ks = np.dstack([np.eye(24) + (np.arange(24)[:, None] % 3 == np.arange(24) % 3), misleading])
    assert BASELINES["DMKL"]().fit(Ks, np.arange(24) % 3).weights_.tolist() == [1, 0]
