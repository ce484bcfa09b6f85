import numpy as np
import pytest
import torch

from reproduce.core.errors import InputError
from reproduce.kernels import RBFBank
from reproduce.lmklnet import checkpoint
from reproduce.lmklnet.training import Trainer


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.pt"


@pytest.fixture
def epochs_run(monkeypatch):
    """The epochs begun so far. The fourth is interrupted after it has changed the weights."""
    begun, train_epoch = [], Trainer.train_epoch

    def interrupted(trainer):
        begun.append(len(trainer.history))
        totals = train_epoch(trainer)
        if len(begun) == 4:
            raise KeyboardInterrupt
        return totals

    monkeypatch.setattr(Trainer, "train_epoch", interrupted)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    return begun


def test_a_resumed_fit_equals_an_uninterrupted_one(blobs, small, path, epochs_run):
    Ks, y, Ks_test, y_test = blobs
    with pytest.raises(KeyboardInterrupt):
        small(anchors=9).fit(Ks, y, eval_set=(Ks_test, y_test), checkpoint=path)
    resumed = small(anchors=9).fit(Ks, y, eval_set=(Ks_test, y_test), checkpoint=str(path))
    assert epochs_run == [0, 1, 2, 3, 3, 4, 5]
    whole = small(anchors=9).fit(Ks, y, eval_set=(Ks_test, y_test))
    np.testing.assert_array_equal(resumed.predict_proba(Ks_test), whole.predict_proba(Ks_test))
    np.testing.assert_array_equal(resumed.history_["eval_loss"], whole.history_["eval_loss"])


def test_a_timeout_saves_every_epoch_done(blobs, small, path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 1e9)
    Ks, y, Ks_test, _ = blobs
    for epoch in (1, 2, 3):
        with pytest.raises(TimeoutError, match=f"epoch {epoch} of 4"):
            small(epochs=4).fit(Ks, y, checkpoint=path, timeout=0)
    resumed = small(epochs=4, cache_size=0).fit(Ks, y, checkpoint=path, timeout=0)
    whole = small(epochs=4).fit(Ks, y, timeout=999)
    np.testing.assert_array_equal(resumed.predict_proba(Ks_test), whole.predict_proba(Ks_test))


def test_a_checkpoint_without_the_later_settings_resumes_with_their_defaults(blobs, small, path):
    Ks, y, Ks_test, _ = blobs
    with pytest.raises(TimeoutError):
        small().fit(Ks, y, checkpoint=path, timeout=0)
    state = torch.load(path, weights_only=True)
    for name in ("activation", "extra_layers", "loss", "weight_decay"):
        del state["inputs"][name]
    torch.save(state, path)
    with pytest.raises(InputError, match="activation='relu', not 'tanh'"):
        small(activation="tanh").fit(Ks, y, checkpoint=path)
    resumed, whole = small().fit(Ks, y, checkpoint=path), small().fit(Ks, y)
    assert resumed.history_["seconds"][0] == state["history"][0]["seconds"]
    np.testing.assert_array_equal(resumed.predict_proba(Ks_test), whole.predict_proba(Ks_test))


def test_an_unseeded_fit_resumes_with_its_own_anchors(blobs, small, path):
    Ks, y, Ks_test, _ = blobs
    a, b = (small(random_state=None, anchors=9).fit(Ks, y, checkpoint=path) for _ in range(2))
    np.testing.assert_array_equal(a.predict_proba(Ks_test), b.predict_proba(Ks_test))


def test_other_data_or_settings_are_refused(blobs, small, path):
    Ks, y, Ks_test, y_test = blobs
    small().fit(Ks, y, checkpoint=path)
    saved, X = path.read_bytes(), Ks.samples.copy()
    X[7, 1] += 0.01
    for model, data, extra, message in [
        (small(lr=0.5), (Ks, y), {}, "lr=0.01, not 0.5"),
        (small(random_state=1), (Ks, y), {}, "random_state=0, not 1"),
        (small(), (Ks, y[::-1]), {}, "other training data"),
        (small(), (RBFBank((0.1, 0.3, 1)).fit_transform(X), y), {}, "other training data"),
        (small(), (Ks, y), {"eval_set": (Ks_test, y_test)}, "other evaluation data"),
    ]:
        with pytest.raises(InputError, match=message):
            model.fit(*data, checkpoint=path, **extra)
    assert path.read_bytes() == saved


def test_one_changed_entry_of_an_array_is_noticed(blobs, small, path):
    Ks, y = np.asarray(blobs[0]), blobs[1]
    small().fit(Ks, y, checkpoint=path)
    Ks[31, 31, 2] += 0.01
    with pytest.raises(InputError, match="other training data"):
        small().fit(Ks, y, checkpoint=path)


class Touches:
    """Creates a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_foreign_and_damaged_files_are_refused_and_kept(blobs, small, path):
    def refused(message):
        content = path.read_bytes()
        with pytest.raises(InputError, match=message):
            small().fit(*blobs[:2], checkpoint=path)
        assert path.read_bytes() == content

    model = small().fit(*blobs[:2], checkpoint=path)
    sound, state = path.read_bytes(), torch.load(path, weights_only=True)
    weights = model.state_["first"].tobytes()
    for content in (b"", b"notes", sound[:-50], sound.replace(weights, weights[::-1])):
        path.write_bytes(content)
        refused("damaged")
    torch.save(state | {"format": 2}, path)
    refused("format 2")
    torch.save(state | {"seed": Touches(path.with_name("ran"))}, path)
    refused("damaged")
    assert not path.with_name("ran").exists()


def test_an_unwritable_path_fails_before_training(blobs, small, path, epochs_run):
    path.touch()
    with pytest.raises(OSError, match="inner"):
        small().fit(*blobs[:2], checkpoint=path / "inner.pt")
    assert not epochs_run
