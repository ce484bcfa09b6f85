import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.optimize import minimize
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline

from reproduce.baselines import BASELINES
from reproduce.baselines.discriminant import (
    Classes,
    fisher_directions,
    kernel_scatters,
    trace_ratio,
)
from reproduce.kernels import FeatureKernels


def laplacians(y):
    """Of the graph within classes, and of the complete graph."""
    same = (y[:, None] == y) / np.bincount(y)[y]
    return np.eye(len(y)) - same, np.eye(len(y)) - 1 / len(y)


def test_dlk_reaches_the_optimum(small):
    _, centring = laplacians(small.y)
    centred = [centring @ K @ centring for K in small.Ks.T]
    traces = np.trace(centred, axis1=1, axis2=2)
    sizes = np.bincount(small.y)
    H = np.eye(3)[small.y] * np.sqrt(24 / sizes) - np.sqrt(sizes / 24)
    shares = cp.Variable(3, nonneg=True)
    K = sum(shares[m] * centred[m] / traces[m] for m in range(3))
    value = cp.matrix_frac(H, np.eye(24) + K / 0.01)
    optimum = cp.Problem(cp.Minimize(value), [cp.sum(shares) == 1]).solve()

    model = BASELINES["DLK"](ridge=0.01, tol=1e-6).fit(small.Ks, small.y)
    assert model.objective_ == pytest.approx(optimum, rel=1e-4)
    weights = shares.value / traces
    assert model.weights_ == pytest.approx(weights / weights.sum(), abs=0.01)


def test_dlk_ignores_scale_and_constant_kernels(small):
    plain = BASELINES["DLK"]().fit(small.Ks, small.y)
    Ks = np.dstack([small.Ks * [1, 100, 0.1], np.ones((24, 24))])
    rescaled = BASELINES["DLK"]().fit(Ks, small.y)
    assert rescaled.weights_[3] == 0
    assert rescaled.embedding_ == pytest.approx(plain.embedding_, abs=1e-6)


def test_fisher_directions_solve_the_full_eigenproblem(small):
    K, (within, total) = small.Ks.sum(axis=2), laplacians(small.y)
    ridge = 0.01 * np.eye(24)
    values, vectors = eigh(K @ within @ K + ridge, K @ total @ K + ridge, subset_by_index=(0, 1))
    A, shares = fisher_directions(K, Classes(small.y), 0.01)
    assert shares[::-1] == pytest.approx(values)
    assert np.abs(A[:, ::-1]) == pytest.approx(np.abs(vectors), abs=1e-6)


def summed_shares(small, weights, ridge):
    K = small.Ks @ weights / np.linalg.norm(weights)
    return fisher_directions(K, Classes(small.y), ridge)[1].sum()


def test_mkl_dr_steps_along_its_objectives_gradient(small, differences):
    weights, classes = np.array([2, 1, 2]) / 3, Classes(small.y)
    A, shares = fisher_directions(small.Ks @ weights, classes, 0.5)
    within, between = kernel_scatters(small.Ks, A, shares, classes, 0.5)
    expected = differences(lambda weights: summed_shares(small, weights, 0.5), weights)
    assert 2 * (within - between) @ weights == pytest.approx(expected, abs=1e-6)


def test_mkl_dr_reaches_a_general_optimisers_minimum(small):
    ridge = 0.1 * (small.Ks.sum(axis=2) / np.sqrt(3)).var(axis=0).sum()
    peer = minimize(lambda w: summed_shares(small, w, ridge), np.ones(3), bounds=[(0, None)] * 3)
    model = BASELINES["MKL-DR"](ridge=0.1, tol=1e-8).fit(small.Ks, small.y)
    assert model.objective_ == pytest.approx(peer.fun / 2, rel=1e-4)
    assert model.weights_ == pytest.approx(peer.x / peer.x.sum(), abs=0.01)


def test_trace_ratio_on_a_linear_kernel_is_the_best_projection_of_the_features(small):
    X, (within, total) = small.X, laplacians(small.y)
    W, B = X.T @ within @ X, X.T @ (total - within) @ X
    point = trace_ratio(X[:, None] * X, Classes(small.y), 0.1, np.ones(3), 0, 1e-10)
    V = X.T @ point.solution
    assert pytest.approx(np.eye(V.shape[1]), abs=1e-6) == V.T @ V
    assert point.value == pytest.approx(np.trace(V.T @ B @ V) / (np.trace(V.T @ W @ V) + 0.2))
    # No projection does better if the positive eigenvalues at this ratio sum to ratio × ridge.
    values, vectors = eigh(B - point.value * W)
    assert values[values > 0].sum() == pytest.approx(0.2 * point.value)
    assert subspace_angles(V, vectors[:, values > 0]).max() < 1e-6


def test_trace_ratio_gradient(small, differences):
    def at(weights, guess=0):
        return trace_ratio(small.Ks, Classes(small.y), 0.1, weights, guess, 1e-10)

    weights = np.array([0.5, 0.2, 0.3])
    expected = differences(lambda weights: at(weights).value, weights)
    assert at(weights).gradient == pytest.approx(expected, rel=1e-4)
    assert at(weights, guess=1e4).value == pytest.approx(at(weights).value)


def test_mkl_tr_beats_every_point_of_a_mesh(small):
    model = BASELINES["MKL-TR"](ridge=0.1, tol=1e-4).fit(small.Ks, small.y)
    mesh = [np.array([a, b, 8 - a - b]) / 8 for a in range(9) for b in range(9 - a)]
    best = max(trace_ratio(small.Ks, Classes(small.y), 0.1, w, 0, 1e-8).value for w in mesh)
    assert best <= model.objective_ <= 1.01 * best
    assert model.weights_[2] < 1e-3


def test_the_trace_ratio_chooses_a_ridge_that_suits_wine():
    X, y = load_wine(return_X_y=True)
    model = make_pipeline(FeatureKernels(), BASELINES["MKL-TR"]()).fit(X[::3], y[::3])
    assert model.score(X[1::3], y[1::3]) > 0.9
    assert BASELINES["MKL-TR"]().fit(np.eye(2), [0, 1]).predict(np.eye(2)).tolist() == [0, 1]
