"""The one encoder of tables, and the builders that read tables through it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reproduce import LMMK, LMMKSelector
from reproduce.baselines import AverageSVM
from reproduce.kernels import FeatureKernels, RBFBank, ViewKernels
from reproduce.kernels.encoding import TableEncoder

MODELS = {
    "selector": lambda **options: LMMKSelector(1, **options),
    "columns": lambda **options: make_pipeline(FeatureKernels(), LMMK(**options)),
    "views": lambda **options: make_pipeline(ViewKernels([[0], [1, 2]]), LMMK(**options)),
    "bank": lambda **options: make_pipeline(RBFBank(), AverageSVM(1e3, **options)),
}
every_reader = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)


def among_noise(column):
    noise = np.random.default_rng(1).normal(size=(len(column), 2))
    return pd.DataFrame({"useful": column, "a": noise[:, 0], "b": noise[:, 1]})


@given(st.integers(0, 999), st.floats(0, 0.97), st.booleans())
def test_the_squash_keeps_the_order_and_stays_small(seed, share_of_zeros, as_sparse):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=200) * (rng.random(200) > share_of_zeros)
    x[:14] = [*rng.normal(size=10), 1e4, 2e4, -1e9, 1e300]
    X = (
        sparse.hstack([x[:, None], sparse.csr_array((200, 600))], "csr")
        if as_sparse
        else x[:, None]
    )
    Z = TableEncoder().fit(X).encode(X)
    assert sparse.issparse(Z) == as_sparse
    z = Z[:, [0]].toarray().ravel() if as_sparse else Z.ravel()
    assert (np.sign(z[:, None] - z) == np.sign(x[:, None] - x)).all()
    assert np.abs(z).max() < 1e3


def test_tame_numbers_give_the_papers_kernels_on_standardised_columns():
    X = np.random.default_rng(0).normal(size=(40, 4)) * [1e-3, 1, 50, 1e6] + 7
    plain = FeatureKernels(scale=False).fit_transform(X)
    np.testing.assert_array_equal(FeatureKernels().fit_transform(X), plain)
    for builder in (RBFBank(), ViewKernels([[0, 3], [1, 2]])):
        found = np.asarray(builder.fit_transform(X))
        by_hand = make_pipeline(StandardScaler(), builder.set_params(scale=False))
        np.testing.assert_allclose(found, np.asarray(by_hand.fit_transform(X)), atol=1e-6)


@every_reader
@pytest.mark.parametrize("wild", [[9999], [-999] * 6, [1e200]])
@pytest.mark.parametrize("mostly_zero", [False, True])
def test_wild_values_do_not_hide_a_column(make, wild, mostly_zero):
    rng = np.random.default_rng(0)
    y = np.arange(400) % (12 if mostly_zero else 2) == 1
    x = y * rng.integers(3, 6, 400) if mostly_zero else 6 * y + rng.normal(size=400)
    x, wild = x.astype(float), wild[: 2 if mostly_zero else None]
    x[2 : 2 + len(wild)] = wild
    X = among_noise(x)
    right = make().fit(X[:200], y[:200]).predict(X[200:]) == y[200:]
    assert min(right[y[200:]].mean(), right[~y[200:]].mean()) > 0.9


@every_reader
@pytest.mark.parametrize("amounts", [(20, 300, 3000), (20, 1e6, 1e7)])
def test_classes_in_a_tail_stay_apart(make, amounts):
    y = np.array([1, 2, *[0] * 23] * 24)
    X = among_noise(np.array(amounts)[y] * np.random.default_rng(0).normal(1, 0.1, len(y)))
    predicted = make(class_weight="balanced").fit(X[:300], y[:300]).predict(X[300:])
    assert all(np.mean(predicted[y[300:] == label] == label) > 0.8 for label in range(3))


@every_reader
def test_codes_match_whether_or_not_a_blank_made_them_floats(make):
    codes = np.random.default_rng(0).integers(1, 4, 60)
    model = make().fit(among_noise(pd.Categorical(codes)), codes == 2)
    with_blank = np.r_[np.nan, codes[1:]]
    for column in (with_blank, pd.Categorical(with_blank)):
        assert (model.predict(among_noise(column)) == (codes == 2))[1:].all()


def test_a_word_among_a_few_codes_is_one_more_category():
    frame = pd.DataFrame({"doses": ["none", "1", "2"], "age": ["31", None, "45"]})
    assert TableEncoder().fit(frame).levels_ == [["1", "2", "none"], None]


def test_case_is_ignored_unless_it_told_categories_apart():
    encoder = TableEncoder().fit(pd.DataFrame({"gene": ["AA", "Aa"], "hue": ["blue", "red"]}))
    new = pd.DataFrame({"gene": ["aa", "Aa"], "hue": ["RED", "mauve"]})
    assert encoder.encode(new).tolist() == [[-1, 1], [1, -1]]
    assert encoder.unseen(new) == {"gene": ["aa"], "hue": ["mauve"]}


@every_reader
def test_a_stray_mark_is_a_gap_and_a_stray_word_is_named(make):
    y = np.arange(60) % 2
    texts = (20 * y + np.random.default_rng(0).normal(size=60)).round(3).astype(str)
    texts[7] = "?"
    assert make().fit(among_noise(texts)[:40], y[:40]).score(among_noise(texts)[40:], y[40:]) > 0.9
    texts[7] = "high"
    with pytest.raises(ValueError, match="'useful' of X holds numbers, but has 'high' at row 7"):
        make().fit(among_noise(texts), y)


@every_reader
def test_an_arrow_table_keeps_its_names_and_its_dates(make):
    y = np.arange(60) % 2
    days = pd.to_timedelta(300 * y + np.random.default_rng(0).integers(30, size=60), "D")
    table = pa.table(among_noise((pd.Timestamp("2020-01-01") + days).date))
    model = make().fit(table, y)
    assert model.score(table, y) == 1
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(table.select([1, 0, 2]))


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_row_number_is_not_selected_unless_it_is_kept(shuffled):
    rows = np.random.default_rng(0).permutation(80) if shuffled else np.arange(80)
    X, y = among_noise(rows).to_numpy(), rows // 40
    for keep, expected in (((), False), ([0], True), ("all", True)):
        assert LMMKSelector(1, keep=keep).fit(X, y).get_support()[0] == expected
        lmmk = make_pipeline(FeatureKernels(keep=keep), LMMK(mu=1)).fit(X, y)[-1]
        assert (lmmk.weights_[0] > 0) == expected
    with pytest.raises(ValueError, match="keep must list columns"):
        LMMKSelector(keep=["absent"]).fit(X, y)
