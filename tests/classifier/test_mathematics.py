"""The fast code against the plain form, finite differences and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.feature_selection import f_classif
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge

from reproduce.classifier import losses, reference, ridge
from reproduce.classifier.blending import best_alone, cross_entropy, fit_blend
from reproduce.classifier.distances import NewStackDistances, StackDistances, TableDistances
from reproduce.classifier.learning import objective, separation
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
    D = (Z[:, None] - Z) ** 2
    if kind == "dense":  # a column's ramps are one term
        D = D @ np.eye(8)[distances.term_of]
    return distances, D, np.arange(n) % 3, rng.uniform(0.1, 1, D.shape[2])


@pytest.mark.parametrize("kind", ["dense", "sparse", "stack"])
@pytest.mark.parametrize("loss", ["likelihood", "leave_one_out", "neighbours"])
@pytest.mark.parametrize("seed", range(2))
def test_losses_and_gradients_are_those_of_the_plain_form(kind, loss, seed):
    distances, D, labels, weights = problem(kind, seed)

    def plain(logs):
        return getattr(reference, loss)(
            D[..., :8], np.eye(3)[labels], np.exp(logs[:-1]), np.exp(logs[-1])
        )

    point = np.log([*weights[:8], 0.2])
    value, by_weights, by_ridge = objective(
        distances, Metric(weights, 0.2), labels, getattr(losses, loss)
    )
    assert value == pytest.approx(plain(point))
    assert [*by_weights[:8], by_ridge] == pytest.approx(approx_fprime(point, plain, 1e-6), abs=1e-4)
    assert distances.means == pytest.approx(D.mean(axis=(0, 1)))


@pytest.mark.parametrize("double", [100, 0])
def test_one_factorisation_gives_the_fit_and_the_held_out_scores(monkeypatch, double):
    monkeypatch.setattr(ridge, "_DOUBLE", double)
    monkeypatch.setattr(ridge, "_BLOCK", 100)
    distances, D, labels, weights = problem("dense")
    K, targets = (
        Matern(weights[distances.term_of] ** -0.5, nu=1.5)(distances.Z),
        np.eye(3)[labels] - 1 / 3,
    )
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
    assert blend.parts * blend.link.sharpness == pytest.approx([2, 0, 0.5], abs=0.1)
    assert softmax(blend.link.intercept) == pytest.approx(0.25, abs=0.03)


def test_the_best_candidate_alone_is_not_the_one_with_the_largest_factor():
    rng, shares = np.random.default_rng(0), np.full(3, 1 / 3)
    weak, strong = rng.normal(size=(2, 2000, 3))
    labels = (weak + 2 * strong + rng.gumbel(size=(2000, 3))).argmax(axis=1)
    scores = np.array([0.05 * weak, 0.5 * strong])
    assert fit_blend(scores, labels, shares).parts.argmax() == 0
    assert best_alone(scores, labels, shares).tolist() == [1]


@pytest.mark.parametrize("seed", range(3))
def test_the_blends_gradient(seed):
    rng = np.random.default_rng(seed)
    data = 0.2 * rng.normal(size=(2, 30, 3)), np.arange(30) % 3, np.array([0.05, 0.25, 0.7])
    point = rng.uniform(0.1, 1, 7)
    expected = approx_fprime(point, lambda point: cross_entropy(point, *data)[0], 1e-7)
    assert cross_entropy(point, *data)[1] == pytest.approx(expected, abs=1e-3)


def test_a_rare_class_can_fall_far_below_its_share():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random(4000) < 0.8, 0.001, rng.uniform(0, 0.4, 4000))
    labels = (rng.random(4000) < truth).astype(int)
    shares = np.bincount(labels) / 4000
    scores = np.outer(truth - shares[1] + 0.01 * rng.normal(size=4000), [-1, 1])[None]
    found = softmax(fit_blend(scores, labels, shares).logits(scores), axis=1)[:, 1]
    assert found[truth == 0.001].mean() < 0.005 < shares[1] / 5


@pytest.mark.parametrize("kind", ["dense", "sparse", "stack"])
def test_separation_is_that_of_an_analysis_of_variance(kind):
    distances, _, labels, _ = problem(kind)
    X = np.random.default_rng(0).normal(size=(18, 4))
    F = f_classif(X * (X > 0) if kind == "sparse" else X, labels)[0]
    assert separation(distances, labels)[:4] == pytest.approx(2 * F / (2 * F + 15))


@pytest.mark.parametrize("seed", range(3))
def test_ramps_count_quantiles_and_survive_the_loss_of_other_columns(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.random(61) < 0.5, rng.normal(size=(61, 3))]
    distances, weights = TableDistances(X, NONE), rng.random(8) * [0, 1, 0, 1, 0, 1, 0, 1]
    assert distances.ramped.tolist() == [1] * 6 + [2] * 6 + [3] * 6
    knots = np.argsort(X[:, 1])[::10]
    steps = np.abs(np.subtract.outer(range(7), range(7)))
    assert distances.squared(np.eye(8)[5])[np.ix_(knots, knots)] == pytest.approx(steps)
    (found,) = distances.only(np.array([1, 3])).to_new(X[:, [1, 3]], weights[None, 1::2])
    assert found == pytest.approx(distances.squared(weights), abs=1e-9)
