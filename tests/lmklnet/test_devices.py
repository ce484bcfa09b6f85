from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from reproduce.core.devices import resolve_device
from reproduce.kernels import RBFBank
from reproduce.kernels.rbf import RBFStack
from reproduce.lmklnet import batches, distances, products, selftest
from reproduce.lmklnet.arithmetic import own_arithmetic
from reproduce.lmklnet.network import Architecture, Network
from reproduce.lmklnet.training import Schedule, Trainer, map_batches


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(1, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_auto_takes_cuda_then_mps_then_the_cpu(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(cuda))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert resolve_device("auto").type == expected
    for absent in [f"cuda:{cuda}"] + ["cuda"] * (not cuda) + ["mps"] * (not mps):
        with pytest.raises(ValueError, match=f"'{absent}' is not available"):
            resolve_device(absent)


class HostArithmetic(TorchDispatchMode):
    """Collects the operations on CPU tensors, other than scalars and transfers."""

    def __init__(self):
        super().__init__()
        self.found, self.count = set(), 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        tensors = [x for x in tree_leaves((args, kwargs, result)) if torch.is_tensor(x)]
        name = function.overloadpacket.__name__
        staging = name in ("lift_fresh", "empty", "detach")
        transfer = staging or (name in ("copy_", "_to_copy") and result.is_meta)
        if not transfer and any(x.is_cpu and x.ndim for x in tensors):
            self.found.add(name)
        self.count += 1
        return result


@pytest.mark.parametrize(
    ("source", "room", "gate", "head"),
    [
        ("dense", 0, "attention", "mlp"),
        ("sparse", 0, "attention", "nonnegative"),
        ("sparse", None, "none", "mlp"),
        ("dense", 0, "hidden", "mlp"),
        ("array", 0, "constant", "nonnegative"),
        ("array", None, "attention", "mlp"),
    ],
)
def test_no_tensor_is_left_on_the_cpu(source, room, gate, head):
    X = sparse.random(8, 900, density=0.02, random_state=0)
    Ks = RBFBank().fit_transform(X if source == "sparse" else X.toarray())
    Ks, meta = np.asarray(Ks) if source == "array" else Ks, torch.device("meta")
    data = batches.Batches(Ks, np.arange(5), meta, average=gate == "none", cache_size=room)
    network = Network(Architecture(5, 10, 2, 4, False, gate, head, True))
    trainer = Trainer(network, data, np.arange(8) % 2, Schedule(1, 8, 0.1, True, 0.1, False), 0)
    with HostArithmetic() as host:
        outputs = [trainer.train_epoch()]
        trainer.calibrate()
        outputs += [map_batches(f, data, 8) for f in (network, network.attention)]
    assert host.count > 100
    assert not host.found
    moments = [state["exp_avg"] for state in trainer.optimizer.state.values()]
    assert len(moments) == len(list(network.parameters()))
    assert all(x.is_meta for x in [*outputs, *moments, *network.state_dict().values()])


@given(st.integers(1, 9), st.sampled_from([0, 0.05, 0.6]), st.sampled_from([1, 50, 999]), st.data())
def test_the_devices_sparse_distances_are_euclidean(monkeypatch, n, density, entries, data):
    monkeypatch.setattr(distances, "_DENSE_ENTRIES", entries)
    X = sparse.random(n + 7, 20, density, "csr", random_state=data.draw(st.integers(0, 999)))
    rows = np.array(data.draw(st.lists(st.integers(0, 6), min_size=1, max_size=8)))
    out = torch.empty(len(rows), n)
    distances._sparse(RBFStack(X[:7], X[7:], np.ones(1)), out.device)(rows, out)
    expected = cdist(X[rows].toarray(), X[7:].toarray(), "sqeuclidean")
    np.testing.assert_allclose(out, expected, atol=1e-5)


@pytest.mark.parametrize("setting", ["none", "ieee", "tf32"])
def test_tf32_is_on_for_the_gates_five_products_alone(monkeypatch, request, setting):
    """Whatever the user has set, which stands again afterwards."""
    seen, cuda = [], torch.backends.cuda.matmul

    class Products(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if function.overloadpacket.__name__ in ("mm", "addmm"):
                seen.append(cuda.fp32_precision)
            return function(*args, **(kwargs or {}))

    request.addfinalizer(partial(setattr, cuda, "fp32_precision", cuda.fp32_precision))
    cuda.fp32_precision = setting
    monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
    assert products.choose_matmul(torch.zeros(1)) is torch.mm
    network = Network(Architecture(5, 3, 2, 4, True, "attention", "mlp", True))
    with own_arithmetic(), Products():
        network(torch.ones(4, 3, 5), tf32=True).sum().backward()
    assert seen.count("tf32") == 5 < len(seen)
    assert cuda.fp32_precision == setting


def test_free_memory_is_asked_for_by_index_as_torch_2_4_needs(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", {None: (400, 999), 1: (40, 999)}.__getitem__)
    assert batches._fits(100, torch.device("cuda"), None, False)
    assert not batches._fits(100, torch.device("cuda:1"), None, False)


def test_the_average_kernel_of_the_papers_size_is_kept_if_the_memory_limit_allows(monkeypatch):
    n_bytes, cpu = 4 * 20_000**2, torch.device("cpu")
    monkeypatch.setattr("reproduce.core.memory.memory_limit", lambda _: 4e9)
    assert batches._fits(n_bytes, cpu, None, True)
    assert not batches._fits(n_bytes, cpu, None, False)
    assert not batches._fits(n_bytes, cpu, 1500, True)
    monkeypatch.setattr("reproduce.core.memory.memory_limit", lambda _: 3e9)
    assert not batches._fits(n_bytes, cpu, None, True)


@pytest.mark.parametrize("device", ["cpu", "cuda", "mps"])
@pytest.mark.parametrize("test", selftest.TESTS)
def test_the_device_tests(test, device):
    if test is selftest.no_step_waits_for_the_device and device != "cuda":
        pytest.skip("only CUDA reports its waits")
    try:
        resolve_device(device)
    except ValueError:
        pytest.skip(f"no {device} device")
    test(torch.device(device))


def test_the_device_tests_notice_products_that_are_slightly_wrong(monkeypatch, capsys):
    def faulty(left, right, out=None):
        return torch.mm(left, right, out=out).mul_(1.05 if left.dtype == torch.float32 else 1)

    monkeypatch.setattr("reproduce.lmklnet.network.choose_matmul", lambda *_: faulty)
    assert not selftest.run_device_tests("cpu")
    assert "in_float64: FAILED" in capsys.readouterr().out
