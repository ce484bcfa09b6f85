import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from reproduce import LMMK
from reproduce.kernels import FeatureKernels, ViewKernels

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=list("abcd"))


@pytest.mark.parametrize(("bandwidth", "delta"), [("mean_squared", 14 / 3), ("mean", 2)])
def test_three_points_by_hand(bandwidth, delta):
    """The training distances are 1, 2 and 3; the new sample does not change δ."""
    builder = FeatureKernels(bandwidth).fit([[0], [1], [3]])
    assert builder.bandwidths_ == pytest.approx([delta])
    assert builder.transform([[5]]).ravel() == pytest.approx(np.exp(-np.array([25, 16, 4]) / delta))


@given(unit=st.floats(1e-8, 1e8), shift=st.floats(-100, 100))
def test_units_do_not_matter(unit, shift):
    expected = FeatureKernels().fit_transform(TABLE)
    np.testing.assert_allclose(FeatureKernels().fit_transform((TABLE + shift) * unit), expected)


def test_a_constant_column_gives_a_constant_kernel():
    builder = FeatureKernels().fit(TABLE.assign(b=0.1))
    assert (builder.transform(TABLE)[:, :, 1] == 1).all()


def test_names():
    pipeline = make_pipeline(FeatureKernels(), LMMK()).fit(TABLE, TABLE["c"] > 0)
    assert pipeline[:-1].get_feature_names_out()[pipeline[-1].weights_.argmax()] == "c"
    assert FeatureKernels().fit(TABLE.to_numpy()).get_feature_names_out()[3] == "x3"
    views = ViewKernels({"left": ["a", "b"], "right": slice(2, 4)}).fit(TABLE)
    assert views.get_feature_names_out(TABLE.columns).tolist() == ["left", "right"]


def test_the_training_table_is_copied():
    X = TABLE.to_numpy(copy=True)
    builder = FeatureKernels()
    expected = builder.fit_transform(X)
    X[:] = 0
    np.testing.assert_array_equal(builder.transform(TABLE.to_numpy()), expected)


def test_every_way_to_give_a_view_agrees():
    X, Z = TABLE.to_numpy(), TABLE.to_numpy()[:5] + 1
    expected = FeatureKernels().fit(X).transform(Z)
    np.testing.assert_allclose(
        ViewKernels([0, [1], slice(2, 3), [3]]).fit(X).transform(Z), expected
    )

    pair = ViewKernels([[0, 1]], scale=False).fit(X).transform(Z)
    for view in ([True, True, False, False], range(2), lambda A, B: cdist(A[:, :2], B[:, :2])):
        np.testing.assert_allclose(ViewKernels([view], scale=False).fit(X).transform(Z), pair)
    given = ViewKernels("precomputed").fit(cdist(X[:, :2], X[:, :2]))
    np.testing.assert_allclose(given.transform(cdist(Z[:, :2], X[:, :2])), pair)


def test_distance_functions_take_any_samples():
    def length(A, B):
        return [[abs(len(a) - len(b)) for b in B] for a in A]

    Ks = ViewKernels([length]).fit_transform(["a", "b", "three"])
    assert Ks[0, :, 0] == pytest.approx([1, 1, np.exp(-1.5)])


def test_precomputed_distances_cross_validate():
    X, y = TABLE.to_numpy(), TABLE["a"] > 0
    given = make_pipeline(ViewKernels("precomputed"), LMMK())
    expected = cross_val_score(make_pipeline(FeatureKernels(), LMMK()), X, y, cv=2)
    assert cross_val_score(given, np.abs(X[:, None] - X), y, cv=2).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("builder", "X", "message"),
    [
        (
            FeatureKernels(scale=False),
            TABLE.mask(TABLE.eq(TABLE.iloc[3, 2])),
            "NaN at row 3, column 2",
        ),
        (FeatureKernels("median"), TABLE, "bandwidth must"),
        (ViewKernels([["a", "z"]]), TABLE, "'view0' must pick.*'z'"),
        (ViewKernels([[9]]), TABLE, "4 columns"),
        (ViewKernels([]), TABLE, "views must"),
        (ViewKernels([lambda A, B: np.ones(3)]), TABLE, r"shape \(20, 20\); got \(3,\)"),
        (ViewKernels("precomputed"), TABLE.abs(), r"got \(20, 4, 1\)"),
        (ViewKernels("precomputed"), -np.eye(3), "negative distance"),
    ],
)
def test_bad_input_names_the_cause(builder, X, message):
    with pytest.raises(ValueError, match=message):
        builder.fit(X)


@pytest.mark.parametrize("builder", [FeatureKernels(), ViewKernels([[0], [1, 2]])])
def test_many_new_rows_are_predicted_in_blocks(builder, monkeypatch):
    X = np.random.default_rng(0).normal(size=(8000, 3))
    model = make_pipeline(builder, LMMK()).fit(X[:50], X[:50, 0] > 0)
    whole = builder.transform(X)
    expected = model[-1].predict(whole)
    monkeypatch.setattr("reproduce.kernels.features._HELD", 2**15)
    monkeypatch.setattr("reproduce.core.stack._BLOCK_ENTRIES", 2**15)
    tracemalloc.start()
    predicted, peak = model.predict(X), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (predicted == expected).all() and peak < whole.nbytes / 3
    cut = np.ix_([7, 2], [4, 0, 9])
    np.testing.assert_array_equal(builder.transform(X)[cut], whole[cut])
