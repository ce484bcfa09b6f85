import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from reproduce.lmklnet import batches, products
from reproduce.lmklnet.network import Architecture, Network
from reproduce.lmklnet.pooling import GatedSum
from reproduce.lmklnet.reference import ReferenceNetwork


def equation_9(K, state, rescale):
    """One sample's probabilities and gate, from its (N, M) kernel values, in plain NumPy."""

    def norm(name, x):
        z = (x - state[f"{name}.running_mean"]) / np.sqrt(state[f"{name}.running_var"] + 1e-5)
        return np.maximum(z * state[f"{name}.weight"] + state[f"{name}.bias"], 0)

    first = state.get("gate_first", state["first"])
    columns = [state["gate_last"] @ norm("gate_norm", first @ k) + state["gate_bias"] for k in K.T]
    h = softmax(np.stack(columns, axis=1))
    mixture = (h * K).mean(axis=1) * (K.size if rescale else 1)
    hidden = norm("norm", state["first"] @ mixture)
    hidden = np.maximum(state["second"] @ hidden + state["second_bias"], 0)
    return softmax(state["last"] @ hidden + state["last_bias"]), h


@pytest.mark.parametrize(
    "params", [{}, {"shared": False}, {"rescale": False}, {"anchors": 9}], ids=str
)
def test_forward_pass_is_equation_9(blobs, small, params):
    Ks, y, Ks_test, _ = blobs
    model = small(**params).fit(Ks, y)
    assert ("gate_first" in model.state_) == (not model.shared)
    blocks = np.asarray(Ks_test, dtype=float)[:, model.anchors_]
    results = [equation_9(K, model.state_, model.rescale) for K in blocks]
    probabilities, gates = map(np.array, zip(*results, strict=True))
    assert probabilities.std(axis=0).min() > 1e-3
    np.testing.assert_allclose(model.predict_proba(Ks_test), probabilities, atol=2e-5)
    np.testing.assert_allclose(model.kernel_weights(Ks_test), gates.sum(axis=1), atol=2e-5)


REFERENCE_NAMES = {
    **{"g.0.weight": "first", "g.1.weight": "norm.weight", "g.1.bias": "norm.bias"},
    **{"g.3.weight": "second", "g.3.bias": "second_bias"},
    **{"g.5.weight": "last", "g.5.bias": "last_bias"},
    **{"gate.1.weight": "gate_norm.weight", "gate.1.bias": "gate_norm.bias"},
    **{"gate.3.weight": "gate_last", "gate.3.bias": "gate_bias"},
}


@given(st.integers(3, 6), *[st.integers(2, 5)] * 3, st.booleans(), st.integers(0, 999))
def test_the_tuned_network_has_the_references_outputs_and_gradients(b, m, n, width, shared, seed):
    rng = np.random.default_rng(seed)
    tuned = Network(Architecture(n, m, 3, width, shared, "attention", "mlp", True)).double()
    plain = ReferenceNetwork(n, 3, width, shared).double()
    names = REFERENCE_NAMES | {"gate.0.weight": "first" if shared else "gate_first"}
    theirs = [weight for _, weight in plain.named_parameters()]
    ours = [tuned.get_parameter(names[name]) for name, _ in plain.named_parameters()]
    assert len(ours) == len(list(tuned.parameters()))
    for our, their in zip(ours, theirs, strict=True):
        our.data = their.data = torch.tensor(rng.normal(size=our.shape))
    block, grad_output = torch.tensor(rng.random((b, m, n))), torch.tensor(rng.normal(size=(b, 3)))
    found, expected = tuned(block), plain(block)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        torch.autograd.grad(found, ours, grad_output),
        torch.autograd.grad(expected, theirs, grad_output),
    )
    torch.testing.assert_close(tuned.eval()(block), plain.eval()(block))
    torch.testing.assert_close(tuned.attention(block), plain.h(block))


@given(*[st.integers(1, 5)] * 4, st.integers(0, 999), st.sampled_from([1, 30, 10**6]))
def test_fused_step_has_autograds_value_and_gradients(monkeypatch, b, m, n, h, seed, cache):
    monkeypatch.setattr(batches, "_CPU_CACHE_ENTRIES", cache)
    rng = np.random.default_rng(seed)
    shapes = [(b * m, h), (n, h), (n,), (b, m, n), (b, n)]
    hidden, weight, bias, block, grad_output = (torch.tensor(rng.normal(size=s)) for s in shapes)
    inputs = [x.requires_grad_() for x in (hidden, weight, bias)]
    gate = (hidden @ weight.T + bias).view(b, -1).softmax(dim=1).view(b, m, n)
    plain = n * (gate * block).sum(dim=1)
    fused = GatedSum.apply(*inputs, block, torch.empty_like(block), torch.mm, n)
    torch.testing.assert_close(fused, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(x, inputs, grad_output) for x in (fused, plain))
    )


needs_onednn = pytest.mark.skipif(
    not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="this torch has no oneDNN"
)


@needs_onednn
@pytest.mark.parametrize("params", [{"shared": True}, {"shared": False}, {"gate": "none"}])
def test_onednns_products_train_the_same_network(monkeypatch, blobs, small, params):
    Ks, y, Ks_test, _ = blobs
    assert products.choose_matmul(torch.zeros(len(y))) is torch.mm
    expected = small(device="cpu", **params).fit(Ks, y).predict_proba(Ks_test)
    monkeypatch.setattr(products, "WIDE", 1)
    monkeypatch.setattr(products, "_onednn_is_faster", lambda: True)
    assert products.choose_matmul(torch.zeros(1)) is not torch.mm
    assert products.choose_matmul(torch.zeros(1).double()) is torch.mm
    found = small(device="cpu", **params).fit(Ks, y).predict_proba(Ks_test)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@needs_onednn
@given(*[st.integers(1, 7)] * 3, st.integers(1, 30), *[st.booleans()] * 2)
def test_onednns_product_is_right_in_any_layout(monkeypatch, m, k, n, piece, turn_left, turn_right):
    monkeypatch.setattr(products, "_PIECE_ENTRIES", piece)
    left, right = torch.arange(1.0 * m * k).view(k, m).T, torch.arange(1.0 * k * n).view(n, k).T
    left = left if turn_left else left.contiguous()
    right = right if turn_right else right.contiguous()
    out = torch.full((m, n), torch.nan)
    products._onednn_mm(left, right, out=out)
    assert torch.equal(out, left @ right)
    assert torch.equal(products._onednn_mm(left, right), out)


def test_without_a_gate_only_the_average_kernel_matters(blobs, small):
    Ks, y, Ks_test, _ = blobs
    model = small(gate="none").fit(Ks, y)
    single = small(gate="none").fit(np.mean(Ks, axis=2), y)
    expected = single.predict_proba(np.mean(Ks_test, axis=2))
    np.testing.assert_allclose(model.predict_proba(Ks_test), expected, atol=1e-3)
    np.testing.assert_allclose(model.weights_, 1 / 3)


def test_constant_gate_and_nonnegative_head_are_equation_6(blobs, small):
    Ks, y, Ks_test, y_test = blobs
    model = small(gate="constant", head="nonnegative", epochs=20).fit(Ks, y)
    state = model.state_
    scale = state["norm.weight"] / np.sqrt(state["norm.running_var"] + 1e-5)
    alpha = scale[:, None] * state["first"]
    assert alpha.min() == 0 < alpha.max()
    signs = np.where(y == np.arange(3)[:, None], 1, -1)
    bias = state["norm.bias"] - scale * state["norm.running_mean"]
    scores = np.asarray(Ks_test) @ model.weights_ @ (alpha * signs).T + bias
    np.testing.assert_allclose(model.predict_proba(Ks_test), softmax(scores, axis=1), atol=1e-5)
    np.testing.assert_allclose(model.kernel_weights(Ks_test), [model.weights_] * 30, atol=1e-6)
    assert np.ptp(model.weights_) > 0.01
    assert model.score(Ks_test, y_test) > 0.9


def test_group_sparsity_drops_training_samples_entirely(blobs, small):
    Ks, y, Ks_test, y_test = blobs
    model = small(group_sparsity=0.5, epochs=60).fit(Ks, y)
    dropped = np.setdiff1d(np.arange(45), model.support_)
    assert 0 < len(dropped) < 45
    changed = np.asarray(Ks_test)
    changed[:, dropped] = 9
    np.testing.assert_allclose(
        model.predict_proba(changed), model.predict_proba(Ks_test), atol=1e-5
    )
    assert model.score(Ks_test, y_test) > 0.9
