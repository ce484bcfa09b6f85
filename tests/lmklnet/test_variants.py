import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.metrics import hinge_loss

from reproduce.lmklnet.losses import LOSSES

ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "tanh": np.tanh,
    "sigmoid": expit,
}


def forward(K, model):
    """One sample's probabilities and kernel weights, from its (N, M) values, in plain NumPy."""
    state, activation = model.state_, ACTIVATIONS[model.activation]

    def norm(name, x):
        z = (x - state[f"{name}.running_mean"]) / np.sqrt(state[f"{name}.running_var"] + 1e-5)
        return z * state[f"{name}.weight"] + state[f"{name}.bias"]

    H = norm("gate_norm", K.T @ state["first"].T)
    h = softmax(activation(H) @ state["gate_last"].T + state["gate_bias"])
    if model.gate == "hidden":
        hidden = (h * H).mean(axis=0) * h.size
    else:
        hidden = state["first"] @ (h * K.T).mean(axis=0) * h.size
    hidden = activation(state["second"] @ activation(norm("norm", hidden)) + state["second_bias"])
    for i in range(model.extra_layers):
        hidden = activation(state[f"extra.{i}"] @ hidden + state[f"extra_bias.{i}"])
    return softmax(state["last"] @ hidden + state["last_bias"]), h.sum(axis=1)


@pytest.mark.parametrize(
    "params",
    [
        *({"activation": name} for name in ("elu", "tanh", "sigmoid")),
        *({"gate": "hidden"}, {"gate": "hidden", "anchors": 9, "mixed_precision": True}),
        *({"extra_layers": 2}, {"loss": "hinge"}, {"loss": "squared"}, {"weight_decay": 0.01}),
    ],
    ids=str,
)
def test_each_variant_learns_and_is_its_formula(blobs, small, params):
    Ks, y, Ks_test, y_test = blobs
    model = small(epochs=15, **params).fit(Ks, y)
    assert model.score(Ks_test, y_test) > 0.9
    assert model.history_["loss"][-1] != small(epochs=15).fit(Ks, y).history_["loss"][-1]
    blocks = np.asarray(Ks_test, dtype=float)[:, model.anchors_]
    probabilities, weights = zip(*(forward(K, model) for K in blocks), strict=True)
    np.testing.assert_allclose(model.predict_proba(Ks_test), probabilities, atol=2e-5)
    np.testing.assert_allclose(model.kernel_weights(Ks_test), weights, atol=2e-5)
    assert not hasattr(model, "weights_")


@given(st.integers(1, 6), st.integers(3, 5), st.integers(0, 999))
def test_the_losses_against_scikit_learn_and_numpy(n, n_classes, seed):
    rng = np.random.default_rng(seed)
    logits, y = 2 * rng.normal(size=(n, n_classes)), rng.integers(n_classes, size=n)
    expected = {
        "hinge": hinge_loss(y, logits, labels=np.arange(n_classes)),
        "squared": np.linalg.norm(logits - np.eye(n_classes)[y]) ** 2 / n,
    }
    for name, value in expected.items():
        assert LOSSES[name](torch.tensor(logits), torch.tensor(y)).mean().item() == pytest.approx(
            value
        )


def test_class_weights_move_only_the_decision_where_the_kernels_say_nothing(small, tmp_path):
    Ks, y = np.ones((40, 40, 1)), np.array(["common"] * 30 + ["rare"] * 10)
    for class_weight, expected in [(None, 1 / 4), ("balanced", 1 / 2), ({y[-1]: 9}, 3 / 4)]:
        model = small(class_weight=class_weight, epochs=60, batch_size=40, lr=0.05)
        for _ in range(2):  # the second fit reads the checkpoint
            model.fit(Ks, y, checkpoint=tmp_path / f"{expected}.pt")
        assert model._shares(Ks[:1])[0, 1] == pytest.approx(expected, abs=0.03)
        assert model.predict_proba(Ks[:1])[0, 1] == pytest.approx(1 / 4, abs=0.03)
    assert model.predict(Ks[:1]) == ["rare"]
    with pytest.raises(ValueError, match="class_weight must be"):
        small(class_weight={"rare": -1}).fit(Ks, y)


def test_weight_decay_shrinks_the_weights(blobs, small):
    plain, decayed = (small(weight_decay=x).fit(*blobs[:2]).state_["second"] for x in (0, 1))
    assert np.linalg.norm(decayed) < 0.9 * np.linalg.norm(plain)


@pytest.mark.parametrize(
    "params",
    [
        {"gate": "hidden", "shared": False},
        {"gate": "hidden", "head": "nonnegative"},
        {"extra_layers": 1, "head": "nonnegative"},
    ],
    ids=str,
)
def test_options_that_contradict_each_other_are_refused(blobs, small, params):
    with pytest.raises(ValueError, match=r"shared=True|head='mlp'"):
        small(**params).fit(*blobs[:2])


def test_class_weights_name_classes_that_are_digits_as_text(small):
    Ks, y = np.eye(6)[:, :, None], np.array(["1", "2", "10"] * 2)
    model = small(class_weight={"2": 5, "10": 0}, epochs=1).fit(Ks, y)
    assert dict(zip(model.classes_, model.class_weight_, strict=True)) == {"1": 1, "10": 0, "2": 5}
    with pytest.raises(ValueError, match="above 0 for some class"):
        small(class_weight=dict.fromkeys(y, 0)).fit(Ks, y)
