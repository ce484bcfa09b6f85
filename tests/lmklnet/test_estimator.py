import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from reproduce.core.stack import LazyStack, substack
from reproduce.kernels import RBFBank
from reproduce.lmklnet import LMKLNet
from reproduce.lmklnet.training import even_batches


@parametrize_with_checks([LMKLNet(hidden=16, epochs=15, lr=0.02, device="cpu", random_state=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "params",
    [{}, {"shared": False}, {"anchors": 9}, {"mixed_precision": True}, {"lr_decay": False}],
    ids=str,
)
def test_learns(blobs, small, params):
    Ks, y, Ks_test, y_test = blobs
    model = small(**params).fit(Ks, y)
    assert model.score(Ks_test, y_test) > 0.9
    assert model.history_["loss"][-1] < model.history_["loss"][0] / 2
    if params:
        assert model.history_["loss"][-1] != small().fit(Ks, y).history_["loss"][-1]


def test_the_seed_decides_everything_and_global_state_is_untouched(blobs, small):
    Ks, y, Ks_test, _ = blobs
    before = torch.get_rng_state()
    a, b, c = (small(random_state=seed, anchors=9).fit(Ks, y) for seed in (1, 1, 2))
    restored = pickle.loads(pickle.dumps(b))
    np.testing.assert_array_equal(a.predict_proba(Ks_test), restored.predict_proba(Ks_test))
    assert not np.array_equal(a.anchors_, c.anchors_)
    assert np.bincount(y[a.anchors_]).tolist() == [3, 3, 3]
    assert torch.equal(before, torch.get_rng_state())
    assert np.float32(1e-30) * np.float32(1e-10) > 0


def test_history_scores_the_evaluation_set_without_changing_the_fit(blobs, small):
    Ks, y, Ks_test, y_test = blobs
    names = np.array(["a", "b", "c", "new"])
    y_test = np.where(np.arange(30) < 3, 3, np.minimum(y_test, 1))  # no c, and an unseen class
    model = small().fit(Ks, names[y], eval_set=(Ks_test, names[y_test]))
    history, probabilities = model.history_, model.predict_proba(Ks_test)
    assert {len(values) for values in history.values()} == {6}
    assert history["eval_accuracy"][-1] == pytest.approx(model.score(Ks_test, names[y_test]))
    expected = log_loss(y_test[3:], probabilities[3:], labels=range(3))
    assert history["eval_loss"][-1] == pytest.approx(expected, rel=1e-4)
    np.testing.assert_array_equal(probabilities, small().fit(Ks, y).predict_proba(Ks_test))


class Watched(LazyStack):
    """A lazy stack that notes the shape of each block it is asked for."""

    def __init__(self, entries, asked):
        self.entries, self.asked = entries, asked
        self.shape, self.dtype = entries.shape, entries.dtype

    def take(self, rows, columns):
        return Watched(substack(self.entries, rows, columns), self.asked)

    def compute(self, rows):
        self.asked.append((len(rows), self.shape[1]))
        return self.entries[rows]


@pytest.mark.parametrize("room", [0, None])
@pytest.mark.parametrize("params", [{}, {"anchors": 9}, {"gate": "none"}], ids=str)
def test_every_kind_of_stack_gives_the_same_fit(blobs, small, tmp_path, room, params):
    Ks, y, Ks_test, _ = blobs
    np.save(tmp_path / "Ks.npy", np.asarray(Ks))
    mapped, asked = np.load(tmp_path / "Ks.npy", mmap_mode="r"), []
    expected = small(epochs=2, cache_size=room, **params).fit(Ks, y).predict_proba(Ks_test)
    for stack in (np.asarray(Ks, dtype=float), mapped, Watched(mapped, asked)):
        model = small(epochs=2, cache_size=room, **params).fit(stack, y)
        np.testing.assert_allclose(model.predict_proba(np.asarray(Ks_test)), expected, atol=1e-3)
    if room == 0:  # after the check of symmetry, which looks at a corner of bounded size
        assert set(asked[1:]) == {(15, params.get("anchors", 45))}


@pytest.mark.parametrize("room", [0, None])
def test_sparse_features_with_all_zero_rows(small, room):
    X = sparse.random(30, 900, density=0.02, random_state=0).toarray()
    X[:3], y = 0, np.arange(30) % 2
    lazy, dense = (RBFBank().fit_transform(form(X)) for form in (sparse.csr_array, np.asarray))
    assert sparse.issparse(lazy.samples)
    a, b = (small(epochs=2, cache_size=room).fit(Ks, y).predict_proba(Ks) for Ks in (lazy, dense))
    np.testing.assert_allclose(a, b, atol=1e-3, equal_nan=False)


@given(st.integers(2, 600), st.integers(2, 300))
def test_batches_cover_all_rows_and_none_is_single(n, size):
    parts = even_batches(np.arange(n), size)
    assert np.concatenate(parts).tolist() == list(range(n))
    assert all(2 <= len(part) <= max(size, 3) for part in parts)


@pytest.mark.parametrize(("n", "batch_size"), [(17, 16), (3, 2), (2, 256)])
def test_awkward_sizes(blobs, small, n, batch_size):
    Ks, y = substack(blobs[0], range(n), range(n)), blobs[1][:n]
    model = small(batch_size=batch_size, epochs=20, anchors=99).fit(Ks, y)
    assert model.score(Ks, y) == 1
    assert model.predict(Ks[:1]).tolist() == [y[0]]


def test_grid_search_over_a_pipeline_and_over_a_lazy_stack(blobs, small):
    Ks, y, _, _ = blobs
    search = GridSearchCV(small(), {"lr": [1e-9, 0.02]}, cv=2, error_score="raise").fit(Ks, y)
    assert search.best_params_ == {"lr": 0.02}
    search = GridSearchCV(make_pipeline(RBFBank(), small()), {"lmklnet__lr": [0.02]}, cv=2)
    assert search.fit(Ks.samples, y).best_score_ > 0.9


def test_progress_bar_only_on_request(blobs, small, capsys):
    small().fit(*blobs[:2])
    assert capsys.readouterr() == ("", "")
    small(verbose=True).fit(*blobs[:2])
    assert "6/6" in capsys.readouterr().err


def test_a_nan_loss_stops_training_and_leaves_no_model(blobs, small):
    Ks, y, Ks_test, _ = blobs
    model = small().fit(Ks, y)
    with pytest.raises(FloatingPointError, match=r"loss became NaN .* epoch 1,.* Lower lr"):
        model.set_params(lr=1e30).fit(Ks, y)
    with pytest.raises(NotFittedError):
        model.predict(Ks_test)


def test_overflow_in_prediction_is_an_error(blobs, small):
    Ks_test = np.asarray(blobs[2], dtype=float)
    Ks_test[4] = 1e300
    with pytest.raises(ValueError, match="Row 4"):
        small().fit(*blobs[:2]).predict(Ks_test)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("hidden", 0), ("epochs", 1.5), ("batch_size", 1), ("lr", 0), ("anchors", 0)],
        *[("gate", None), ("head", "svm"), ("shared", "no"), ("group_sparsity", -1)],
        *[("device", "gpu"), ("device", "cuda:x"), ("tf32", 1), ("cache_size", -1)],
        *[("activation", "step"), ("extra_layers", -1), ("loss", "l1"), ("weight_decay", -1)],
    ],
)
def test_bad_parameters(blobs, small, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        small(**{name: value}).fit(*blobs[:2])


def test_bad_evaluation_sets(blobs, small):
    Ks, y, Ks_test, y_test = blobs
    for eval_set, message in [
        ([(Ks_test, y_test)], "one pair"),
        ((Ks_test, y_test[1:]), r"\(29, 45, 3\)"),
        ((Ks_test, y_test.astype(str)), "None of the labels"),
    ]:
        with pytest.raises(ValueError, match=message):
            small().fit(Ks, y, eval_set=eval_set)
