"""Every method takes kernels of any size, and repairs an indefinite one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from reproduce import LMMK, LMMKSVM, LMKLNet
from reproduce.baselines import BASELINES
from reproduce.core import conforming
from reproduce.kernels import FeatureKernels

Y = np.arange(50) % 2
X = np.random.default_rng(0).normal(size=(50, 3)) + np.outer(Y, [3, 0, 0])
STACK = FeatureKernels().fit(X[:30]).transform(X)
QUICK = {"random_state": 0, "epochs": 3, "max_iter": 3, "hidden": 4, "ridge": 0.1}
MODELS = [
    model.set_params(**{key: QUICK[key] for key in QUICK.keys() & model.get_params()})
    for model in (LMMK(), LMMKSVM(), LMKLNet(), *(b() for b in BASELINES.values()))
]
every_method = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def scores(model, Ks):
    model = clone(model).fit(Ks[:30], Y[:30])
    return (getattr(model, "predict_proba", None) or model.decision_function)(Ks[30:])


@every_method
def test_a_kernels_size_changes_nothing(model):
    assert scores(model, STACK * [1 / 64, 1, 1024]) == pytest.approx(scores(model, STACK))


@every_method
def test_an_indefinite_kernel_loses_its_negative_eigenvalues(model):
    K = np.tanh(X @ X[:30].T + 1)
    values, vectors = np.linalg.eigh(K[:30])
    clipped = K @ (vectors * (values > 0) @ vectors.T)
    assert clipped[:30] == pytest.approx((vectors * values.clip(0)) @ vectors.T)
    expected = scores(model, np.dstack([STACK, clipped]))
    assert scores(model, np.dstack([STACK, K])) == pytest.approx(expected)


def test_a_constant_part_hides_neither_a_kernel_nor_its_flaw():
    for useful in (STACK[:, :, 0] + 1000, np.outer(X[:, 0] + 100, X[:30, 0] + 100)):
        Ks = np.dstack([useful, STACK[:, :, 1:]])
        assert BASELINES["SimpleMKL"]().fit(Ks[:30], Y[:30]).score(Ks[30:], Y[30:]) >= 0.85
    box = 1000.0 + (np.abs(X[:, :1] - X[:, 0]) < 1)
    assert LMMK().fit(np.dstack([np.eye(50), box]), Y).repaired_.tolist() == [1]


@given(st.integers(0, 999), st.sampled_from([np.float32, np.float64]))
def test_the_papers_kernels_pass_untouched_and_others_are_scaled_once(seed, dtype):
    rng = np.random.default_rng(seed)
    points = rng.standard_cauchy(size=(20, 4)).round()
    Ks = FeatureKernels(scale=False).fit_transform(points).astype(dtype)
    assert np.shares_memory(LMMK()._check_fit(Ks, Y[:20])[0], Ks)
    Ks = Ks * 10 ** rng.uniform(-6, 6, 4)
    assert (conforming.scales(Ks / conforming.scales(Ks)) == 1).all()


def test_one_that_is_too_large_to_repair_is_refused(monkeypatch):
    monkeypatch.setattr(conforming, "_MOST_REPAIRED", 10)
    with pytest.raises(ValueError, match=r"Kernel 0 .* is indefinite.*clip"):
        LMMK().fit(np.tanh(X @ X.T + 1), Y)


def test_a_checkpoint_from_before_kernels_were_scaled_ends_as_it_began(monkeypatch, tmp_path):
    Ks, y, model = STACK[:30] * [3, 1, 1], Y[:30], LMKLNet(4, 3, random_state=0)
    with monkeypatch.context() as earlier:
        earlier.setattr(conforming, "has_unit_diagonal", lambda block: True)
        expected = clone(model).fit(Ks, y).predict_proba(Ks)
        with pytest.raises(TimeoutError):
            model.fit(Ks, y, checkpoint=tmp_path / "old.pt", timeout=0)
    found = model.fit(Ks, y, checkpoint=tmp_path / "old.pt").predict_proba(Ks)
    np.testing.assert_array_equal(found, expected)
    assert model.fit(Ks, y, checkpoint=tmp_path / "new.pt").kernel_scales_[0] == pytest.approx(3)
