"""The fast code against the plain form, finite differences and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge

from reproduce.classifier import losses, reference, ridge
from reproduce.classifier.blending import fit_blend
from reproduce.classifier.distances import NewStackDistances, StackDistances, TableDistances
from reproduce.classifier.learning import objective
from reproduce.classifier.ridge import Metric, solve

NONE = np.array([], dtype=int)


def problem(kind, seed=0, n=18):
    """Distances, the same as an explicit stack, labels, and weights."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    if kind == "sparse":
        X = sparse.hstack([X * (X > 0), sparse.csr_array((n, 600))], format="csr")
    if kind == "stack":
        distances, Z = StackDistances(X[:, None] * X), X
    else:
        distances = TableDistances(X, NONE)
        Z = distances.Z
    Z = Z.toarray() if kind == "sparse" else Z
    return distances, (Z[:, None] - Z) ** 2, np.arange(n) % 3, rng.uniform(0.1, 1, Z.shape[1])


@pytest.mark.parametrize("kind", ["dense", "sparse", "stack"])
@pytest.mark.parametrize("loss", ["likelihood", "leave_one_out"])
@pytest.mark.parametrize("seed", range(2))
def test_losses_and_gradients_are_those_of_the_plain_form(kind, loss, seed):
    distances, D, labels, weights = problem(kind, seed)

    def plain(logs):
        return getattr(reference, loss)(
            D[..., :4], np.eye(3)[labels], np.exp(logs[:4]), np.exp(logs[4])
        )

    point = np.log([*weights[:4], 0.2])
    value, by_weights, by_ridge = objective(
        distances, Metric(weights, 0.2), labels, getattr(losses, loss)
    )
    assert value == pytest.approx(plain(point))
    assert [*by_weights[:4], by_ridge] == pytest.approx(approx_fprime(point, plain, 1e-6), abs=1e-4)
    assert distances.means == pytest.approx(D.mean(axis=(0, 1)))


@pytest.mark.parametrize("double", [100, 0])
def test_one_factorisation_gives_the_fit_and_the_held_out_scores(monkeypatch, double):
    monkeypatch.setattr(ridge, "_DOUBLE", double)
    monkeypatch.setattr(ridge, "_BLOCK", 100)
    distances, D, labels, weights = problem("dense")
    K, targets = Matern(weights**-0.5, nu=1.5)(distances.Z), np.eye(3)[labels] - 1 / 3
    assert reference.kernel(D, weights) == pytest.approx(K)
    rows, model = np.arange(18), KernelRidge(alpha=0.2, kernel="precomputed")
    coef, held = solve(
        distances, Metric(weights, 0.2), labels, np.full(3, 1 / 3), rows[:12], rows[12:]
    )
    assert coef == pytest.approx(model.fit(K, targets).dual_coef_, abs=1e-4)
    assert held == pytest.approx(
        model.fit(K[:12, :12], targets[:12]).predict(K[12:, :12]), abs=1e-4
    )


def test_a_new_samples_own_linear_kernel_is_recovered():
    old, new = np.split(np.random.default_rng(0).normal(size=(50, 3)), [40])
    weights = np.array([[1, 2, 0.5]])
    distances = NewStackDistances(StackDistances(old[:, None] * old), weights)
    (found,) = distances.to_new(new[:, None] * old, weights)
    assert found == pytest.approx(cdist(new, old, "sqeuclidean", w=weights[0]), abs=1e-3)


def test_the_blend_recovers_planted_factors():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 6000, 4))
    labels = (2 * scores[0] + 0.5 * scores[2] + rng.gumbel(size=(6000, 4))).argmax(axis=1)
    blend = fit_blend(scores, labels, np.full(4, 0.25))
    assert blend.factors == pytest.approx([2, 0, 0.5], abs=0.1)
    assert softmax(blend.intercept) == pytest.approx(0.25, abs=0.03)
