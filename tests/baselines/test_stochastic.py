import cvxpy as cp
import numpy as np
import pytest

from reproduce.baselines import BASELINES
from reproduce.kernels import RBFBank


def primal_optimum(small, p, alpha):
    """The least objective at C = 1, over explicit weight vectors."""
    own = np.eye(small.y.max() + 1)[small.y]
    Ws = [cp.Variable(own.shape) for _ in small.roots]
    scores = sum(root.T @ W for root, W in zip(small.roots, Ws, strict=True))
    loss = cp.max(scores + 1 - own, axis=1) - cp.sum(cp.multiply(own, scores), axis=1)
    norms = cp.Variable(3, nonneg=True)
    value = cp.pnorm(norms, p) ** 2 / 48 + alpha * cp.sum(norms) + cp.mean(loss)
    return cp.Problem(
        cp.Minimize(value), [cp.hstack([cp.norm(W, "fro") for W in Ws]) <= norms]
    ).solve()


def objective(model, small, p, alpha):
    A = model.dual_coef_
    norms = model.weights_ * np.sqrt(np.einsum("ci,ijm,cj->m", A, small.Ks, A))
    scores, own = small.Ks @ model.weights_ @ A.T, np.eye(len(A))[small.y]
    loss = (scores + 1 - own).max(axis=1) - (own * scores).sum(axis=1)
    return np.linalg.norm(norms, p) ** 2 / 48 + alpha * norms.sum() + loss.mean()


@pytest.mark.parametrize(("p", "online_epochs"), [(1.1, 5), (1.5, 5), (2, 5), (1.5, 0)])
def test_obscure_reaches_the_optimum(small, p, online_epochs):
    model = BASELINES["OBSCURE"](C=1, p=p, epochs=1000, online_epochs=online_epochs, random_state=0)
    reached = objective(model.fit(small.Ks, small.y), small, p, 0)
    assert reached == pytest.approx(primal_optimum(small, p, 0), rel=0.01)


@pytest.mark.filterwarnings("ignore:pnorm with p=.* is being approximated")
@pytest.mark.parametrize("alpha", [0, 0.01, 0.05])
def test_ufo_reaches_the_optimum(small, alpha):
    p = 1 / (1 - 1 / (2 * np.log(3)))
    model = BASELINES["UFO-MKL"](C=1, alpha=alpha, epochs=1000, random_state=0)
    reached = objective(model.fit(small.Ks, small.y), small, p, alpha)
    assert reached == pytest.approx(primal_optimum(small, p, alpha), rel=0.01)


@pytest.mark.filterwarnings("ignore:pnorm with p=.* is being approximated")
@pytest.mark.parametrize("name", ["OBSCURE", "UFO-MKL"])
def test_two_classes_reach_the_optimum(small, name):
    small.y = small.labels[2]
    p, alpha = (1.25, 0) if name == "OBSCURE" else (1 / (1 - 1 / (2 * np.log(3))), 1e-3)
    model = BASELINES[name](C=1, epochs=1000, random_state=0).fit(small.Ks, small.y)
    optimum = primal_optimum(small, p, alpha)
    assert objective(model, small, p, alpha) == pytest.approx(optimum, rel=0.01)


def test_ufo_drops_the_noise_kernel_and_then_all(small):
    model = BASELINES["UFO-MKL"](C=1, alpha=0.1, random_state=0).fit(small.Ks, small.labels[2])
    assert (model.weights_ > 0).tolist() == [True, True, False]
    with pytest.warns(UserWarning, match="every kernel a weight of 0"):
        model.set_params(alpha=5).fit(small.Ks, small.y)


def test_history_watches_without_interfering(small):
    Ks, names = small.Ks[:, :16], np.array(list("abc"))[small.y]
    model = BASELINES["OBSCURE"](epochs=7, online_epochs=2, random_state=0)
    unwatched = model.fit(Ks[:16], names[:16]).dual_coef_
    assert "eval_accuracy" not in model.history_
    history = model.fit(Ks[:16], names[:16], eval_set=(Ks[16:], names[16:])).history_
    assert np.array_equal(model.dual_coef_, unwatched)
    assert history["online"].tolist() == [True] * 2 + [False] * 7
    assert history["eval_accuracy"][-1] == model.score(Ks[16:], names[16:])
    assert (history["seconds"] > 0).all()
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        model.fit(Ks[:16], names[:16], eval_set=(Ks[16:], names[17:]))


def test_hundreds_of_classes():
    rng = np.random.default_rng(0)
    y = np.arange(900) % 300
    X = rng.normal(size=(300, 30))[y] + 0.2 * rng.normal(size=(900, 30))
    Ks = np.dstack([X[:, :15] @ X[:600, :15].T, X[:, 15:] @ X[:600, 15:].T])
    model = BASELINES["OBSCURE"](epochs=10, random_state=0).fit(Ks[:600], y[:600])
    assert model.score(Ks[600:], y[600:]) > 0.9


@pytest.mark.parametrize("name", ["OBSCURE", "UFO-MKL"])
def test_a_lazy_stack_computes_a_row_only_for_a_visit_with_a_loss(name, monkeypatch):
    y = np.arange(60) % 3
    X = 4 * np.eye(3)[y] + np.random.default_rng(0).normal(size=(60, 3))
    Ks = RBFBank((0.1, 0.3)).fit_transform(X)
    expected = BASELINES[name](epochs=50, random_state=0).fit(np.asarray(Ks), y)
    rows, compute = [], Ks.compute
    monkeypatch.setattr(Ks, "compute", lambda some: rows.extend(some) or compute(some))
    monkeypatch.setattr("reproduce.baselines.base._MEMORY_BYTES", 0)
    found = BASELINES[name](epochs=50, random_state=0).fit(Ks, y)
    np.testing.assert_allclose(found.dual_coef_, expected.dual_coef_, rtol=1e-5)
    np.testing.assert_allclose(found.history_["loss"], expected.history_["loss"], atol=1e-5)
    assert 0 < len(rows) < 50 * 60 / 4
