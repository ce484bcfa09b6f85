import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

from reproduce.core.stack import LazyStack, substack
from reproduce.kernels import RBFBank


def by_definition(X_new, X):
    sigmas = np.arange(1, 11) / 10 * pdist(X).max()
    return np.exp(-cdist(X_new, X, "sqeuclidean")[:, :, None] / (2 * sigmas**2))


@given(st.integers(0, 999), st.integers(2, 12), st.sampled_from([1e-200, 1.0, 1e200]))
def test_matches_the_definition_in_any_units_and_far_from_the_origin(seed, n, unit):
    X, X_new = np.split(np.random.default_rng(seed).normal(size=(n + 3, 4)), [n])
    Ks = RBFBank(scale=False).fit((X + 1e7) * unit).transform((X_new + 1e7) * unit)
    np.testing.assert_allclose(np.asarray(Ks), by_definition(X_new, X), atol=1e-6)


@pytest.mark.parametrize("n_features", [30, 2000])
@pytest.mark.parametrize("new_form", [sparse.coo_array, np.asarray])
def test_sparse_features_with_empty_rows(n_features, new_form):
    X = sparse.random(300, n_features, density=0.03, random_state=0).toarray()
    X[[0, 299]] = 0
    bank = RBFBank(scale=False).fit(sparse.csc_matrix(X[:280]))
    assert sparse.issparse(bank.centres_) == (n_features == 2000)
    assert bank.max_distance_ == pytest.approx(pdist(X[:280]).max())
    Ks = bank.transform(new_form(X[280:]))
    np.testing.assert_allclose(np.asarray(Ks), by_definition(X[280:], X[:280]), atol=1e-6)


def test_the_stack_stays_lazy_through_folds_and_pickle():
    X = np.random.default_rng(0).random((400, 3))
    Ks = RBFBank(scale=False).fit_transform(X)
    stored = pickle.dumps(Ks)
    assert len(stored) < 50_000
    part = substack(pickle.loads(stored), [5, 2], [7, 0, 9])
    assert isinstance(part, LazyStack)
    expected = by_definition(X[[5, 2]], X)[:, [7, 0, 9]]
    np.testing.assert_allclose(np.asarray(part), expected, atol=1e-6)


def test_equal_samples_give_kernels_of_one():
    assert (np.asarray(RBFBank().fit_transform(np.full((3, 2), 7.0))) == 1).all()


def test_widths_and_names():
    bank = RBFBank(widths=[0.25, 2], scale=False).fit([[0.0], [4.0]])
    assert bank.sigmas_.tolist() == [1, 8]
    assert bank.get_feature_names_out().tolist() == ["rbf 0.25", "rbf 2"]


@pytest.mark.parametrize("widths", [[], [0], [np.nan], 0.5, "wide", [[1]]])
def test_bad_widths(widths):
    with pytest.raises(ValueError, match="widths must be"):
        RBFBank(widths).fit([[0.0], [1.0]])


def test_bad_features():
    with pytest.raises(ValueError, match="NaN"):
        RBFBank(scale=False).fit([[0.0], [np.nan]])
    with pytest.raises(ValueError, match="2 features"):
        RBFBank(scale=False).fit([[0.0], [1.0]]).transform([[0.0, 1.0]])
