"""The peers and the protocol of the page beyond_selection."""

import numpy as np
import pytest
from pyHSICLasso import HSICLasso
from sklearn.metrics import mutual_info_score
from skrebate import ReliefF

from reproduce.benchmarks import selection_peers as peers
from reproduce.benchmarks import selection_protocol as protocol
from reproduce.datasets import Dataset


@pytest.fixture
def shifted():
    """Three classes that show in columns 3 and 7, and a constant column."""
    y = np.arange(45) % 3
    X = np.random.default_rng(0).normal(size=(45, 12))
    X[:, 3] += 4 * (y == 0)
    X[:, 7] += 4 * (y == 1)
    X[:, 0] = 1
    return X, y


@pytest.mark.parametrize("name", peers.PEERS)
def test_every_peer_finds_shifted_columns(name, shifted, monkeypatch):
    monkeypatch.setattr(peers, "_N_TREES", 30)
    two, four = peers.PEERS[name](*shifted, (2, 4), 0)
    assert (set(two), len(set(four))) == ({3, 7}, 4)


def test_mrmr_is_the_greedy_rule_on_scikit_learns_mutual_information():
    rng = np.random.default_rng(1)
    y = rng.integers(3, size=60)
    X = np.where(rng.random((60, 9)) < 0.5, y[:, None], rng.integers(3, size=(60, 9)))
    X[:, 8] = X[:, 8] > 0
    chosen = []

    def merit(column):
        shared = [mutual_info_score(X[:, column], X[:, other]) for other in chosen]
        return mutual_info_score(X[:, column], y) - np.mean(shared or 0)

    while len(chosen) < 9:
        chosen.append(max(set(range(9)) - set(chosen), key=merit))
    assert peers.mrmr(2.0 * X - 2, y, [9], 0)[0].tolist() == chosen


def test_where_mrmr_cuts_decides_which_column_it_sees():
    """Column 0 marks the class in every row, mostly faintly; column 1 strongly, in half of them."""
    y = np.array([0] * 8 + [1] * 8)
    near = np.where(y, 1, -1) * np.tile([0.7, 0.71, 0.72, 0.73, 0.74, 0.75, 0.76, 2], 2)
    far = np.where(y, 1, -1) * np.tile([0.01, 0.02, 0.03, 0.04, 3, 3, 3, 3], 2)
    chosen = [peers.mrmr(np.c_[near, far], y, [1], 0, cut)[0].item() for cut in (0.5, 1)]
    assert chosen == [0, 1]


def test_a_long_set_is_cut_to_a_stratified_draw_of_distinct_rows(monkeypatch):
    X, y = np.arange(1000.0)[:, None], (np.arange(1000) < 200).astype(int)
    monkeypatch.setattr(protocol, "load", lambda name: Dataset(X, y))
    (rows, labels), (others, _) = protocol.table("madelon", 0), protocol.table("madelon", 1)
    assert (len(np.unique(rows)), labels.sum()) == (500, 100)
    assert (labels == (rows[:, 0] < 200)).all() and {*rows.flat} != {*others.flat}


def test_relieff_by_hand():
    """Column 0 is the class. In column 1 a hit differs by 1, and a miss by 1/2 on average."""
    X = np.array([[0, 0], [0, 5], [2, 0], [2, 5.0]])
    assert peers.relieff_scores(X, np.array([0, 0, 1, 1])) == pytest.approx([1, -0.5])


def test_relieff_agrees_with_skrebate():
    X, y = protocol.planted_table("synthetic XOR", 0, (60, 5))
    theirs = ReliefF(n_neighbors=10).fit(X, y).feature_importances_
    assert peers.relieff_scores(X, y) == pytest.approx(theirs)


def test_a_point_of_the_path_is_what_hsic_lasso_selects_at_that_size(shifted):
    model = HSICLasso()
    model.input(*shifted)
    model.classification(3, B=0, n_jobs=1)
    assert set(peers.hsic_lasso(*shifted, (3, 6), 0)[0]) == set(model.get_index())


def test_selection_sees_no_held_out_sample():
    """Among 3,000 columns of noise, some fit any 40 labels well, but predict no new one."""
    X, y = np.random.default_rng(0).normal(size=(40, 3000)), np.arange(40) % 2
    leaked = peers.f_test(X, y, [20], 0)
    assert protocol.cross_validate(lambda *_: leaked, X, y, 0, (20,))["accuracy"] > 90
    assert protocol.cross_validate(peers.f_test, X, y, 0, (20,))["accuracy"] < 70


@pytest.mark.parametrize(("name", "n_planted"), protocol.PLANTED.items())
def test_the_planted_columns_predict_and_the_others_do_not(name, n_planted):
    X, y = protocol.planted_table(name, 0)

    def accuracy(X):
        return np.mean(protocol.classify(X[:140], y[:140], X[140:], 0) == y[140:])

    assert accuracy(X[:, n_planted:]) < 0.7 < 0.8 < accuracy(X[:, :n_planted])
