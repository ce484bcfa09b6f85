"""The data and the rivals of the pages on the λ path, stability and pretrained kernels."""

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from reproduce import load_task
from reproduce.benchmarks import series
from reproduce.benchmarks.image_methods import nearest_neighbour_scores
from reproduce.benchmarks.planted import planted_series, planted_stack, with_decoys
from reproduce.datasets import Dataset
from reproduce.experiments import beyond_path
from reproduce.kernels import FeatureKernels


def test_no_subject_is_on_both_sides():
    subjects = np.arange(199) % 10
    halves = set()
    for seed in range(5):
        train, test = series.subject_split(subjects, seed)
        assert sorted([*train, *test]) == list(range(199))
        assert len(set(subjects[train])) == len(set(subjects[test])) == 5
        halves.add(frozenset(subjects[train]))
    assert len(halves) > 1


def test_only_planted_channels_know_the_class():
    X, y = planted_series(4000, 3, [1, 0.5])
    between = np.var([X[y == label].mean(axis=0) for label in range(4)], axis=0).mean(axis=1)
    assert between == pytest.approx([1, 0.25, 0], rel=0.25, abs=0.01)


def test_a_decoy_is_its_kernel_in_another_order():
    Ks, _ = planted_stack(12, 2, 2)
    real, decoys = np.split(with_decoys(Ks, 0), 2, axis=2)
    np.testing.assert_array_equal(real, Ks)
    assert not np.allclose(decoys, Ks)
    np.testing.assert_allclose(*(np.linalg.eigvalsh(each.T) for each in (decoys, Ks)))


def test_a_channels_summaries():
    found = beyond_path.summaries(np.arange(30.0)[None])
    assert found[0] == pytest.approx([2, 7, 12, 17, 22, 27, np.std(range(30)), 0, 29])


def test_every_selector_finds_the_one_channel_that_matters(monkeypatch):
    X, y = planted_series(48, 4, [3])
    monkeypatch.setattr(series, "load", lambda name: Dataset(list(X[:, [1, 2, 0, 3]]), y))
    monkeypatch.setattr(beyond_path, "_TREES", 30)
    split = beyond_path.Selectors(load_task("auslan"))
    for method in set(beyond_path.METHODS) - {beyond_path.WEIGHTED}:
        assert split.choose(method, 1).tolist() == [2]


def test_a_kernels_score_alone_is_scikit_learns_leave_one_out():
    y = np.arange(15) % 3
    X = np.random.default_rng(0).normal(size=(15, 2)) + np.outer(y, [3, 0])
    nearest = KNeighborsClassifier(1)
    expected = [
        100 * cross_val_score(nearest, X[:, [m]], y, cv=LeaveOneOut()).mean() for m in (0, 1)
    ]
    assert nearest_neighbour_scores(FeatureKernels().fit_transform(X), y) == pytest.approx(expected)
