import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from reproduce.core.folds import stratified_folds, stratified_sample, stratified_split
from reproduce.core.related import related_rows, stack_as_table

seeds = st.integers(0, 10**6)


def parted(truth, groups):
    """How many of the true groups are spread over several of those found."""
    return (pd.Series(groups).groupby(truth).nunique() > 1).sum()


def are_stretches(X, y, **options):
    return related_rows(X, y, **options).description.startswith("stretches")


def patients(rng, n_patients=20, n_rows=4, noise=0.2):
    who = np.repeat(np.arange(n_patients), n_rows)
    X = rng.normal(size=(n_patients, 8))[who] + noise * rng.normal(size=(len(who), 8))
    return X, who % 2, who


def kernels(X):
    return np.exp(-np.square(X[:, None] - X) / (2 * X.var(axis=0)))


FORMS = {
    "array": lambda X: X,
    "sparse": lambda X: sparse.csr_array(X * (X > -1)),
    "untidy": lambda X: pd.DataFrame(X).where(X < 1).assign(t=np.where(X[:, 0] > 0, "u", None)),
    "a kernel a column": lambda X: stack_as_table(kernels(X)),
    "one kernel": lambda X: stack_as_table((X @ X.T)[:, :, None]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shuffled", [False, True])
def test_copies_are_found_by_their_values(form, shuffled):
    rng = np.random.default_rng(0)
    source = np.repeat(np.arange(60), rng.integers(1, 5, 60))
    source = rng.permutation(source) if shuffled else source
    X = FORMS[form](rng.normal(size=(60, 6))[source])
    np.testing.assert_array_equal(related_rows(X, source % 2).groups, pd.factorize(source)[0])


def test_copies_of_answers_on_a_short_scale_are_found_too():
    rng = np.random.default_rng(0)
    source = rng.permutation(np.append(np.arange(100), np.tile(np.arange(15), 4)))
    X = rng.integers(4, size=(100, 6))[source]
    assert not parted(source, related_rows(X, (source < 15) * 1).groups)


@given(seeds, st.integers(1, 3), st.sampled_from(["as drawn", "sorted", "counted"]))
def test_equal_rows_of_a_small_discrete_table_are_independent(seed, n_columns, order):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(200, n_columns))
    codes = X @ 3 ** np.arange(n_columns)
    key = {"as drawn": np.arange(200), "sorted": codes, "counted": rng.permutation(27)[codes]}
    X = X[np.argsort(key[order])]
    assert related_rows(np.hstack([X, -X]), X.sum(axis=1) % 3).groups is None


@given(seeds, st.integers(6, 60), st.sampled_from([1, 4, 100]))
def test_independent_rows_have_no_groups(seed, n, n_columns):
    rng = np.random.default_rng(seed)
    y = np.sort(rng.integers(3, size=n))
    assert related_rows(rng.normal(size=(n, n_columns)) + y[:, None], y).groups is None


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_sorting_by_columns_relates_no_rows(load):
    X, y = load(return_X_y=True)
    orders = [np.arange(len(y)), np.lexsort(X.T), np.lexsort((X[:, 2], X[:, 1] > X[:, 1].mean()))]
    for order in [*orders, *np.argsort(X[:, :4], axis=0).T, np.argsort(-X[:, 2])]:
        assert not are_stretches(X[order], y[order])
    assert "near" not in related_rows(X, y).description
    order = np.argsort(X[::3, 2])
    assert not are_stretches(stack_as_table(kernels(X[::3][order])), y[::3][order])


def test_nor_does_listing_every_combination():
    X = np.indices([3] * 5).reshape(5, -1).T
    words = np.array(["low", "medium", "high"])[X]
    assert related_rows(words, (X.sum(axis=1) > 4) * 1).groups is None


@given(seeds, st.sampled_from([(40, 2), (20, 5), (14, 15), (6, 20)]))
def test_stretches_are_cut_between_unnamed_subjects(seed, shape):
    X, y, who = patients(np.random.default_rng(seed), *shape, noise=0.1)
    groups = related_rows(X, y).groups
    assert 3 <= len(set(groups)) <= 5
    assert not parted(who, groups)
    assert all((np.diff(groups[y == label]) >= 0).all() for label in (0, 1))


@given(seeds, st.sampled_from([(40, 2), (20, 5), (10, 15)]))
def test_shuffled_they_are_found_as_near_copies(seed, shape):
    rng = np.random.default_rng(seed)
    X, y, who = patients(rng, *shape, noise=0.02)
    order = rng.permutation(len(y))
    groups = related_rows(X[order], y[order]).groups
    assert parted(who[order], groups) <= 1 and len(set(groups)) >= 0.8 * shape[0]


def test_a_slight_likeness_in_many_columns_counts():
    rng, who = np.random.default_rng(0), np.arange(80) // 2
    X = rng.normal(size=(40, 200))[who] + 1.2 * rng.normal(size=(80, 200))
    assert are_stretches(X, who % 2)


def test_small_classes_that_lie_far_apart_are_no_near_copies():
    X, _, who = patients(np.random.default_rng(0), 6, 12, noise=0.02)
    assert related_rows(X, who).groups is None


@given(seeds)
def test_a_recording_is_found_by_its_order_or_its_clock(seed):
    rng = np.random.default_rng(seed)
    X, time = rng.normal(size=(300, 4)).cumsum(axis=0), np.arange(300)
    y, order = time // 25 % 2, rng.permutation(300)
    assert are_stretches(np.column_stack([time, X]), y)
    assert are_stretches(np.column_stack([X[:, 0], rng.normal(size=(300, 20))]), y)
    assert are_stretches(X, y, subjects=time.clip(min=1))  # ids that repeat by accident
    assert not are_stretches(X[order], y[order])
    by_clock = related_rows(X[order], y[order], clock=time[order]).groups
    np.testing.assert_array_equal(by_clock, related_rows(X, y).groups[order])


def test_subjects_that_share_a_row_are_joined_unless_all_do():
    X, y, who = patients(np.random.default_rng(0))
    X[8] = X[0]
    groups = related_rows(X, y, who).groups
    assert (len(set(groups)), groups[8], parted(who, groups)) == (19, groups[0], 0)
    X[::4] = np.nan
    assert len(set(related_rows(X, y, who).groups)) == 20


def test_the_option_overrules():
    X, y, who = patients(np.random.default_rng(0), noise=10)
    assert related_rows(X, y, who, "shuffled").groups is None
    groups = related_rows(X, y, who, "stretches").groups
    assert (len(set(groups)), parted(who, groups)) == (5, 0)
    with pytest.raises(ValueError, match="folds must"):
        related_rows(X, y, folds="blocks")


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=1), st.integers(2, 5))
def test_folds_test_every_group_once_and_whole(rows, n_folds):
    y, groups = np.array(rows * 2).T
    folds = stratified_folds(y, n_folds, 0, groups)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(y)))
    assert not any(set(groups[train]) & set(groups[held]) for train, held in folds)
    alone = stratified_folds(y, n_folds, 0, -np.arange(len(y)))
    np.testing.assert_equal(alone, stratified_folds(y, n_folds, 0))


def test_groups_with_a_rare_class_are_spread_over_the_folds():
    groups, y = np.arange(200) // 4, np.zeros(200, dtype=int)
    y[:20:4] = 1
    assert [y[held].sum() for _, held in stratified_folds(y, 5, 0, groups)] == [1] * 5


def test_a_subsample_keeps_rare_classes_and_is_otherwise_stratified():
    y = np.repeat([0, 1, 2], [49_000, 960, 40])
    assert np.bincount(y[stratified_sample(y, 1500, 0)]).tolist() == [1360, 100, 40]
    y = np.repeat([0, 1], [700, 300])
    np.testing.assert_array_equal(stratified_sample(y, 100, 0), stratified_split(y, 100, 0)[0])
