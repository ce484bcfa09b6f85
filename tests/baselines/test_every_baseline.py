"""What all seventeen baselines promise."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from reproduce.baselines import BASELINES, RECONSTRUCTIONS, base
from reproduce.kernels.rbf import RBFBank

ITERATIVE = [name for name, kind in BASELINES.items() if "max_iter" in kind().get_params()]
# With a small ridge these fit the training set through the noise kernels too.
FIRM = {"DLK": {"ridge": 0.1}, "MKL-DR": {"ridge": 10}}
FIRM["LMKL"] = {"max_iter": 3000}  # it takes 100 to 250 steps here, as the rounding falls
UNTUNED = {"MKL-TR": {"ridge": 1e-3}}  # for the tests that make many fits


def scores(model, Ks):
    return (getattr(model, "predict_proba", None) or model.decision_function)(Ks)


def make(name, **params):
    model = BASELINES[name]()
    params = {"random_state": 0, "epochs": 20} | params
    return model.set_params(**{key: params[key] for key in params.keys() & model.get_params()})


def blobs(n, n_classes, seed):
    """Only the first two of four features carry the class."""
    y = np.arange(n) % n_classes
    X = np.random.default_rng(seed).normal(size=(n, 4))
    X[:, :2] = 0.15 * X[:, :2] + np.column_stack([y % 2, y // 2])
    return X, y


def stack(A, B):
    return np.exp(-((A[:, None] - B) ** 2))


@pytest.fixture(params=BASELINES)
def name(request):
    return request.param


def test_the_names_are_the_papers():
    assert len(BASELINES) == len(set(BASELINES.values())) == 17
    for name, kind in BASELINES.items():
        assert kind.__doc__.startswith("A reconstruction") == (name in RECONSTRUCTIONS)
        assert name in kind.__doc__.splitlines()[0]


def test_importing_compiles_nothing():
    code = "import reproduce.baselines, sys; print({'numba', 'cvxpy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.filterwarnings("ignore")  # several checks fit pure noise
def test_scikit_learn_conventions(name):
    results = check_estimator(
        make(name, max_iter=3, **UNTUNED.get(name, {})), on_skip=None, on_fail=None
    )
    assert [result for result in results if result["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [2, 4])
def test_new_samples_with_named_classes(name, n_classes):
    (X, y), (X_new, y_new) = blobs(48, n_classes, 0), blobs(40, n_classes, 1)
    names = np.array(["walk", "sit", "wave", "clap"])
    model = make(name, **FIRM.get(name, {})).fit(stack(X, X), names[y])
    floor = 0.6 if name == "kNN-ave" else 0.85  # equal weights let the noise move its neighbours
    assert model.score(stack(X_new, X), names[y_new]) >= floor
    assert model.weights_.shape == (4,)
    assert (model.weights_ >= 0).all()
    # The first four ignore the labels, and a gate can tell classes apart through any kernel.
    if name not in ("kNN-ave", "SVM-ave", "RMKL", "KNMF-MKL", "LMKL", "GS-MKL"):
        assert model.weights_[0] > model.weights_[2:].max()
    stored = vars(model).copy()
    assert stored.pop("class_weight") is None
    for attribute, value in stored.items():
        values = value.values() if attribute == "history_" else [value]
        assert all(isinstance(each, np.ndarray) or np.isscalar(each) for each in values), attribute


def test_a_lazy_stack_is_as_good_as_an_array(name, monkeypatch):
    (X, y), (X_new, _) = blobs(70, 3, 0), blobs(9, 3, 1)
    bank = RBFBank((0.1, 0.3)).fit(X)
    Ks, Ks_new = bank.transform(X), bank.transform(X_new)
    expected = scores(make(name).fit(np.asarray(Ks), y), np.asarray(Ks_new))
    monkeypatch.setattr(base, "_MEMORY_BYTES", 0)
    monkeypatch.setattr("reproduce.core.stack._BLOCK_ENTRIES", 4000)
    assert scores(make(name).fit(Ks, y), Ks_new) == pytest.approx(expected, abs=1e-3)


@settings(max_examples=12)
@given(
    kinds=st.lists(
        st.sampled_from(["rbf", "zero", "ones", "eye", "linear", "indefinite"]),
        min_size=1,
        max_size=3,
    ),
    y=st.lists(st.integers(0, 3), min_size=2, max_size=9).filter(lambda y: len(set(y)) > 1),
    scale=st.sampled_from([1e-4, 1.0, 1e3]),
)
def test_degenerate_kernels_and_tiny_classes(kinds, y, scale):
    x = np.sin(np.arange(len(y)) // 2)  # every sample has a twin
    rbf = np.exp(-((x[:, None] - x) ** 2))
    kernels = {
        "rbf": rbf,
        "zero": 0 * rbf,
        "ones": rbf**0,
        "eye": np.eye(len(y)),
        "linear": np.outer(x, x),
        "indefinite": rbf - 0.05 * np.eye(len(y)),
    }
    Ks = scale * np.stack([kernels[kind] for kind in kinds], axis=-1)
    for name in BASELINES:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            warnings.simplefilter("error", RuntimeWarning)
            model = make(name, max_iter=10, **UNTUNED.get(name, {})).fit(Ks, y)
            assert np.isfinite(scores(model, Ks)).all(), name
        assert np.isfinite(model.weights_).all(), name
        assert (model.weights_ >= 0).all(), name


@pytest.mark.parametrize("name", ITERATIVE)
def test_stopping_early_warns(name, small):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter or tol"):
        model = make(name, max_iter=1, tol=1e-8).fit(small.Ks, small.y)
    assert not model.converged_


def test_every_numeric_parameter_is_checked(name, small):
    model = make(name)
    for parameter in model.get_params().keys() - {"random_state"}:
        for value in (-1, np.nan, "many"):
            with pytest.raises(ValueError, match=f"^{parameter} must be"):
                clone(model).set_params(**{parameter: value}).fit(small.Ks, small.y)
