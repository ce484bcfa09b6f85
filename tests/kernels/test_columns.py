"""ColumnKernels against the builders that make whole stacks."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from reproduce.kernels import FeatureKernels, ViewKernels
from reproduce.kernels.columns import ColumnKernels


def assert_gives(kernels, X, Ks, rng):
    Z, weights = kernels.encode(X), rng.random(Ks.shape[2])
    first, second = rng.integers(len(X), size=(2, 50))
    pairs = kernels.between(Z, first, second, np.arange(Ks.shape[2]))
    np.testing.assert_allclose(pairs, Ks[first, second], atol=1e-5)
    np.testing.assert_allclose(kernels.combined(Z, Z, weights), Ks @ weights, atol=1e-4)


@given(seed=st.integers(0, 2**31), n_columns=st.integers(1, 45))
def test_numbers_in_any_unit(seed, n_columns):
    rng = np.random.default_rng(seed)
    X = rng.random((30, n_columns)) * 10.0 ** rng.integers(-9, 9, n_columns)
    X[:, 1:2] = 7
    assert_gives(ColumnKernels().fit(X), X, FeatureKernels().fit_transform(X), rng)


def test_groups_categories_and_missing_values():
    rng = np.random.default_rng(0)
    X, codes = rng.random((31, 3)), rng.integers(3, size=31)
    X[0, 1] = np.median(X[1:, 1])
    frame = pd.DataFrame(X).assign(text=np.array(["a", "b", None])[codes])
    frame.iloc[0, 1] = np.nan
    plain = np.c_[X / X.std(axis=0), np.eye(3)[codes]]
    Ks = ViewKernels([[0, 2], [1], [3, 4, 5]]).fit_transform(plain)
    assert_gives(ColumnKernels([[2, 0]]).fit(frame), frame, Ks, rng)
